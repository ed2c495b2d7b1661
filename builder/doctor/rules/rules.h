/* The rules. Each looks at report->host and adds findings; none reads a file. */
#pragma once

#include "builder/doctor/base/version.h"
#include "builder/doctor/rules/checks.h"

/* One kind of card that this host's driver has to serve. */
typedef struct {
	const char *id, *label;
	const DoctorRow *chip; /* NULL: not in the tables */
} DoctorCard;

typedef DOCTOR_ARRAY(DoctorCard) DoctorCards;

/* cards.c */
DoctorCards doctor_cards(const DoctorHost *host);
void doctor_rule_gpu_present(DoctorReport *report, const char *remedy);
void doctor_rule_cards(DoctorReport *report);
void doctor_rule_driver_fits_cards(DoctorReport *report, DoctorDriver driver);

/* stacks.c. Versions are full ones. */
const char *doctor_resolve_stack(const DoctorHost *host, const char *stack, const char *driver);
void doctor_rule_stack_fits_cards(DoctorReport *report, const char *stack, DoctorLevel worst);
void doctor_rule_stack_fits_driver(DoctorReport *report, const char *stack, const char *driver,
				   DoctorLevel worst);
void doctor_rule_stack_fits_glibc(DoctorReport *report, const char *stack);
void doctor_rule_stack_fits_system(DoctorReport *report, const char *stack);
void doctor_rule_cudnn_fits(DoctorReport *report, const char *cudnn, const char *series);

/* modules.c */
void doctor_rule_driver_fits_kernels(DoctorReport *report, DoctorDriver driver);
void doctor_rule_module_can_build(DoctorReport *report, const DoctorRequest *request);
void doctor_rule_secure_boot(DoctorReport *report);
const char *doctor_rebuild_command(const DoctorHost *host, const DoctorKernel *kernel);

/* system.c */
void doctor_rule_system(DoctorReport *report);
void doctor_rule_disk_space(DoctorReport *report, const DoctorRequest *request, bool adds_driver);
void doctor_rule_display(DoctorReport *report, const DoctorRequest *request);
void doctor_rule_installed_display(DoctorReport *report);

/* leftovers.c. `stacks` are those about to be installed. */
void doctor_rule_runfile_driver(DoctorReport *report);
void doctor_rule_foreign_driver(DoctorReport *report, const DoctorRequest *request);
void doctor_rule_other_toolkits(DoctorReport *report, DoctorStrings stacks);
const DoctorToolkit *doctor_toolkit_at(const DoctorHost *host, const char *path);

/* running.c */
void doctor_rule_driver_runs(DoctorReport *report);
void doctor_rule_fabric_manager(DoctorReport *report, const char *driver, DoctorLevel level);

/* paths.c */
void doctor_rule_paths(DoctorReport *report);
/* Whether the entry has to do with CUDA, by its folder's name. */
bool doctor_is_cuda_entry(const DoctorPathEntry *entry);

/* choice.c */
typedef enum {
	DOCTOR_MISFIT,
	DOCTOR_MIGHT_FIT,
	DOCTOR_FITS
} DoctorFit;

DoctorFit doctor_driver_fit(const DoctorHost *host, DoctorDriver driver, DoctorStrings stacks);
DoctorFit doctor_stack_fit(const DoctorHost *host, const char *stack);
/* The best of `candidates`, fitting or not; without a version when there are none. */
DoctorDriver doctor_best_driver(const DoctorHost *host, DoctorDrivers candidates,
				DoctorStrings stacks);
/* What would work here in place of `stacks` and a refused driver, as a remedy; or NULL. */
const char *doctor_alternative(const DoctorHost *host, DoctorStrings stacks);
