/* This module decides which kernels a host with prebuilt modules must not take yet. */
#pragma once

#include "builder/doctor/pkgmgr/policy.h"

/* Returns a copy of the host that goes by the package manager's index instead of the catalog. */
DoctorHost *doctor_host_with_kmods(const DoctorHost *host, DoctorKmods offered);
/* Tells whether the holds cover kernels at all. */
bool doctor_holds_cover_kernels(const DoctorHost *host, const DoctorHolds *holds);
/* Tells whether the host has that very build of a kernel. */
bool doctor_kernel_is_installed(const DoctorHost *host, const DoctorKernel *offered);
/* Tells whether a kernel on offer is held back. */
bool doctor_kernel_is_held(const DoctorHost *host, const DoctorHolds *holds,
			   const DoctorKernel *kernel);
/*
 * Returns the newest held kernel of each flavour, unless a later one is free to come. As root it
 * also records them for `check`.
 */
DoctorKernelList doctor_note_waiting_kernels(const DoctorHost *host, const DoctorHolds *holds,
					     DoctorKernelList offered);
