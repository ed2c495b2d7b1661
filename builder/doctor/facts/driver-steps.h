/* Declares the steps of doctor_gather_driver() that have files of their own. */
#pragma once

#include "builder/doctor/facts/gather.h"

bool doctor_is_in_compat_folder(const char *path);
/* This needs the loaded module's version. It returns the path of a compat libcuda that wins. */
const char *doctor_gather_compat_library(DoctorHost *host);
void doctor_gather_outside(DoctorHost *host);
