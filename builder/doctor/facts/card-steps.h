/* Declares the steps of doctor_gather_card_state(). */
#pragma once

#include "builder/doctor/facts/gather.h"

void doctor_gather_device_nodes(DoctorHost *host);
/* Names the cards that the driver has not named, after a like card or from pci.ids. */
void doctor_name_gpus(DoctorHost *host);
