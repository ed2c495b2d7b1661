/* Declares the rules. Each looks at report->host and adds findings, and none reads a file. */
#pragma once

#include "builder/doctor/base/version.h"
#include "builder/doctor/rules/advice.h"

#define DOCTOR_MIGRATE "gpu-doctor migrate\nsudo gpu-doctor migrate --apply"

/* One kind of card that this host's driver has to serve. */
typedef struct {
	const char *id, *label;
	const DoctorRow *chip; /* NULL when the tables lack it */
} DoctorCard;

typedef DOCTOR_ARRAY(DoctorCard) DoctorCards;

/* cards.c */

/* Returns each kind of card once, without those that are passed through or older than CUDA. */
DoctorCards doctor_cards(const DoctorHost *host);
/* Refuses, with that remedy, a host that has no such card. */
void doctor_rule_gpu_present(DoctorReport *report, const char *remedy);
/* Reports cards that are left out or unknown, and pairs that no one driver serves. */
void doctor_rule_cards(DoctorReport *report);
void doctor_rule_driver_fits_cards(DoctorReport *report, DoctorDriver driver);

/* stacks.c. The rules take a `stack` as a full version, and `worst` caps their findings' level. */

/*
 * Returns the release that a series stands for, from the repository or else from the tables. A full
 * version is returned as it is. `driver` may be NULL.
 */
const char *doctor_resolve_stack(const DoctorHost *host, const char *stack, const char *driver);
void doctor_rule_stack_fits_cards(DoctorReport *report, const char *stack, DoctorLevel worst);
void doctor_rule_stack_fits_driver(DoctorReport *report, const char *stack, const char *driver,
				   DoctorLevel worst);
void doctor_rule_stack_fits_glibc(DoctorReport *report, const char *stack);
/* Checks that the tables know the stack, and that gcc and glibc suit it. */
void doctor_rule_stack_fits_system(DoctorReport *report, const char *stack);
void doctor_rule_cudnn_fits(DoctorReport *report, const char *cudnn, const char *series);

/* modules.c */

/* With prebuilt modules, only whether the next kernel has them. */
void doctor_rule_driver_fits_kernels(DoctorReport *report, DoctorDriver driver);
/* Checks for a kernel, its headers, its compiler and dkms. */
void doctor_rule_module_can_build(DoctorReport *report, const DoctorRequest *request);
/* Returns the commands, one a line, that build the module for that kernel. */
const char *doctor_rebuild_command(const DoctorHost *host, const DoctorKernel *kernel);

/* secure-boot.c */

/* Checks the key that will sign the modules of a driver that is about to be installed. */
void doctor_rule_signing_key(DoctorReport *report, bool prebuilt);
/* Returns the commands, one a line, that have shim enrol a certificate at the next boot. */
const char *doctor_enrol_command(const DoctorHost *host, const char *certificate);
/* Checks who signed the modules of the running and the next kernel. */
void doctor_rule_module_signatures(DoctorReport *report);

/* system.c */

/* Checks the settings, the shipped tables, the distribution and the architecture. */
void doctor_rule_system(DoctorReport *report);
/* Checks that NVIDIA has those stacks and that driver, which may be NULL, for the architecture. */
void doctor_rule_releases_exist(DoctorReport *report, DoctorStrings stacks, const char *driver);

/* display.c */

/* Checks what a new driver would do to the display. */
void doctor_rule_display(DoctorReport *report, const DoctorRequest *request);
/* Checks what the installed driver does to the display. */
void doctor_rule_installed_display(DoctorReport *report);

/* foreign.c */

void doctor_rule_foreign_driver(DoctorReport *report, const DoctorRequest *request,
				const char *driver);
void doctor_rule_dependants(DoctorReport *report, DoctorStrings dependants);

/* leftovers.c */

void doctor_rule_runfile_driver(DoctorReport *report);
/* Reports toolkits and cuDNNs that are not ours. `stacks` are those about to be installed. */
void doctor_rule_other_toolkits(DoctorReport *report, DoctorStrings stacks);
/* Returns the installed toolkit that contains `path`, or NULL. */
const DoctorToolkit *doctor_toolkit_at(const DoctorHost *host, const char *path);

/* running.c */

/* Checks that the installed driver works now, and that it will after the next boot. */
void doctor_rule_driver_runs(DoctorReport *report);

/* card-state.c */

/* Checks what each card needs in order to start and to answer, and what the kernel has logged. */
void doctor_rule_card_state(DoctorReport *report);

/* device-nodes.c */

void doctor_rule_device_nodes(DoctorReport *report);

/* configuration.c */

/* Checks what surrounds the installed driver. */
void doctor_rule_configuration(DoctorReport *report);
/* Checks what would surround a new driver, which may have no version. */
void doctor_rule_configuration_allows(DoctorReport *report, DoctorDriver driver);

/* fabric.c */

/* Checks that the installed driver has the services that its NVLink fabric needs. */
void doctor_rule_fabric(DoctorReport *report);
/* Checks that it will have them after an install that keeps it. */
void doctor_rule_fabric_kept(DoctorReport *report, const DoctorRequest *request);
/* Checks that a new driver will have them. */
void doctor_rule_fabric_allows(DoctorReport *report, const DoctorRequest *request,
			       const char *driver);

/* paths.c */

void doctor_rule_paths(DoctorReport *report);
/* Whether the entry has to do with CUDA, by its folder's name. */
bool doctor_is_cuda_entry(const DoctorPathEntry *entry);

/* choice.c */

/* What the rules make of a driver or a stack: a refusal, a warning or neither. */
typedef enum {
	DOCTOR_MISFIT,
	DOCTOR_MIGHT_FIT,
	DOCTOR_FITS
} DoctorFit;

/* Tries a driver against the cards, the kernels and `stacks`. */
DoctorFit doctor_driver_fit(const DoctorHost *host, DoctorDriver driver, DoctorStrings stacks);
/* Returns the messages with which that trial refuses it, with the modules that the host takes. */
DoctorStrings doctor_driver_refusals(const DoctorHost *host, DoctorDriver driver,
				     DoctorStrings stacks);
/* Returns the parts that the host cannot do without, and would not have with that driver. */
DoctorStrings doctor_parts_lacking(const DoctorHost *host, DoctorDriver driver);
/* Tries a stack against the cards and glibc. */
DoctorFit doctor_stack_fit(const DoctorHost *host, const char *stack);
/* Tries a stack against a driver. */
DoctorFit doctor_stack_fit_on(const DoctorHost *host, const char *stack, const char *driver);
/* Returns those of `drivers` that are of the branch or release `wanted`, or all if it is NULL. */
DoctorDrivers doctor_drivers_matching(DoctorDrivers drivers, const char *wanted);
/* Returns the best of `candidates`, fitting or not. It has no version when there are none. */
DoctorDriver doctor_best_driver(const DoctorHost *host, DoctorDrivers candidates,
				DoctorStrings stacks);
