/* Declares the parts of doctor_rule_card_state(). */
#pragma once

#include "builder/doctor/rules/rules.h"

/* card-findings.c */

/* Returns a name such as "GPU at 0000:3b:00.0", with the model's if that is known. */
const char *doctor_card_at(const DoctorCardStatus *card);
/*
 * Adds a finding about a card, which is NULL when it is not on the bus. In a container, a card that
 * was not given to it is left out, and one that may not have been only warns.
 */
void doctor_add_card_finding(DoctorReport *report, const DoctorCardStatus *card, const char *id,
			     DoctorLevel level, const char *message, const char *remedy);
/* `id` is the card's address, or its index where NVML gives no address. */
const char *doctor_reset_remedy(const char *id);
/* Refuses a card that is off the bus. `evidence` is a clause. */
void doctor_report_off_bus(DoctorReport *report, const DoctorCardStatus *card, const char *name,
			   const char *evidence);

/* logged.c */

void doctor_rule_kernel_log(DoctorReport *report);

/* module-files.c */

/* Checks for the GSP firmware, for nvidia-uvm and for an empty module. */
void doctor_rule_module_files(DoctorReport *report);

/* device-nodes.c */

/* Returns NULL when /dev has nothing of that name. */
const DoctorDeviceNode *doctor_device_node(const DoctorHost *host, const char *name);
/* Whether there are as many numbered nodes as cards that the driver holds. */
bool doctor_has_node_for_each_card(const DoctorHost *host);
/* Returns the commands, one a line, that make those nodes and load what they need. */
const char *doctor_nodes_command(const DoctorHost *host, DoctorStrings names);
