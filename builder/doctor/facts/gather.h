/* Declares the steps of doctor_host_gather() in order. Each may use what earlier ones found. */
#pragma once

#include "builder/doctor/base/files.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/facts/host-files.h"

void doctor_gather_tables(DoctorHost *host);
void doctor_gather_settings(DoctorHost *host);
void doctor_gather_distribution(DoctorHost *host);
void doctor_gather_place(DoctorHost *host);
void doctor_gather_architecture(DoctorHost *host);
void doctor_gather_system(DoctorHost *host);
void doctor_gather_named_cards(DoctorHost *host);
void doctor_gather_bus(DoctorHost *host);
void doctor_gather_kernels(DoctorHost *host);
void doctor_gather_path_entries(DoctorHost *host);
void doctor_gather_libraries(DoctorHost *host);
void doctor_gather_driver(DoctorHost *host);
void doctor_gather_card_state(DoctorHost *host);
void doctor_gather_fabric(DoctorHost *host);
void doctor_gather_configuration(DoctorHost *host);
void doctor_gather_secure_boot(DoctorHost *host);
void doctor_gather_toolkits(DoctorHost *host);
void doctor_gather_moves(DoctorHost *host);
/* Replaces the bus, and what follows from it, where the setting `gpus` applies. */
void doctor_use_named_cards(DoctorHost *host);

/* These are the steps of doctor_gather_health(). */
void doctor_gather_kernel_log(DoctorHost *host);
/* Looks for the GSP firmware and for nvidia-uvm. */
void doctor_gather_module_files(DoctorHost *host);
void doctor_gather_module_signers(DoctorHost *host);
void doctor_gather_integrity(DoctorHost *host);
void doctor_gather_build_tools(DoctorHost *host);
void doctor_gather_subscription(DoctorHost *host);
