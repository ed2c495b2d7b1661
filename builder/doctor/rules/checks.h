/*
 * The questions gpu-doctor answers, for its commands:
 *
 *	DoctorHost *host = doctor_host_gather("");
 *	DoctorReport report = doctor_check_install(host, &request);
 *
 *	doctor_log_overrides(&report);
 *	doctor_print_findings(stderr, &report, DOCTOR_WARN);
 *	return doctor_exit_status(&report);
 */
#pragma once

#include <stdio.h>

#include "builder/doctor/rules/findings.h"

typedef struct {
	/* Series or full versions: of meta-packages, and of toolkits that come without one. */
	DoctorStrings stacks, toolkits;
	/* Without a version, stacks get the installed driver, or else the one that fits best. */
	DoctorDriver driver;

	/* Only a package manager's hook knows the rest. */
	bool whole_transaction;
	DoctorStrings added, removed; /* names of all packages, ours or not */
	long long bytes_needed;	      /* 0: estimate it, and at most warn */
} DoctorRequest;

/* May this be installed here? */
DoctorReport doctor_check_install(const DoctorHost *host, const DoctorRequest *request);
/* Is what is installed healthy? */
DoctorReport doctor_check_health(const DoctorHost *host);

typedef struct {
	bool fits;
	/* When none fits, the one that comes closest; without a version when none is offered. */
	DoctorDriver driver;
	/* When none fits: a line for each driver offered, then what to add to the repository. */
	const char *why_not;
} DoctorChoice;

/*
 * The newest offered driver and module flavour that fit the cards, the kernel that boots next and
 * `stacks`, which may be empty. One that is known to fit goes before a newer one that only might.
 * With no NVIDIA GPU the kernel alone decides. `wanted` narrows the choice to a branch or a
 * version, and may be NULL.
 */
DoctorChoice doctor_choose_driver(const DoctorHost *host, DoctorStrings stacks, const char *wanted);
/* All that is known to suit a host, whatever its repository offers. */
typedef struct {
	/* Driver branches, by module flavour, and the earliest release that knows every card. */
	DoctorStrings proprietary, open;
	const char *first_driver;
	DoctorStrings series;
	/* Why there are no branches, as a clause about the host; else NULL. */
	const char *obstacle;
} DoctorFits;

DoctorFits doctor_what_fits(const DoctorHost *host);
/* False only when the tables are sure that `driver` is too old for that toolkit version. */
bool doctor_driver_runs_stack(const DoctorHost *host, const char *driver, const char *stack);

/* The headers of that kernel, then the meta-package that keeps them coming, if there is one. */
DoctorStrings doctor_header_packages(const DoctorHost *host, const char *release);
/* The command that makes dkms installable where it needs EPEL and that is missing; else NULL. */
const char *doctor_epel_command(const DoctorHost *host);
/* "sudo apt install PACKAGES", or this host's equivalent. */
const char *doctor_install_command(const DoctorHost *host, const char *packages);

/* The findings of `least` and above, worst first, and after a refusal how to override it. */
void doctor_print_findings(FILE *out, const DoctorReport *report, DoctorLevel least);
/* Appends each overridden refusal to this file, where it may be written; never below --root. */
#define DOCTOR_OVERRIDE_LOG "/var/log/gpu-stack-overrides.log"
void doctor_log_overrides(const DoctorReport *report);
