/*
 * Declares the questions that gpu-doctor's commands ask about a host. For example, with
 * report/report.h:
 *
 *	DoctorHost *host = doctor_host_gather("");
 *	DoctorReport report = doctor_check_install(host, &request);
 *
 *	doctor_log_overrides(&report);
 *	doctor_print_findings(stderr, &report, DOCTOR_WARN);
 *	return doctor_exit_status(&report);
 */
#pragma once

#include "builder/doctor/compat/ranking.h"
#include "builder/doctor/rules/findings.h"

#define DOCTOR_WRONG_ARCHITECTURE "wrong-architecture"

/* A package that is about to be unpacked. */
typedef struct {
	const char *name, *version;
	/* Whether it takes the place of an installed version, and which, if that is known. */
	bool replaces;
	const char *old_version;
	/* Its installed size. When this is 0, the catalog is asked. */
	long long bytes;
} DoctorIncoming;

typedef DOCTOR_ARRAY(DoctorIncoming) DoctorIncomings;

typedef struct {
	/* The stacks to install with a driver, and the toolkits without, as series or releases. */
	DoctorStrings stacks, toolkits;
	/* Without a version, stacks get the installed driver, or else the one that fits best. */
	DoctorDriver driver;
	/* Unless this is set, `driver.prebuilt` is taken to be what the host would choose. */
	bool names_modules;
	/* The caller will add the packages that doctor_fabric_packages() names. */
	bool brings_parts;

	/* Only a package manager's hook knows these, because it sees every package that changes. */
	bool sees_all_changes;
	DoctorStrings added, removed; /* names of all packages, ours or not */
	/* The programs that would leave with another packager's driver or toolkit. */
	DoctorStrings dependants;

	/* When the caller lists the packages, room is checked for these and no others. */
	bool lists_packages;
	DoctorIncomings packages;
} DoctorRequest;

/* Judges whether the request may be installed on the host. */
DoctorReport doctor_check_install(const DoctorHost *host, const DoctorRequest *request);
/* Judges whether our installed driver drives the cards and, if so, whether it has their parts. */
DoctorReport doctor_check_kept_driver(const DoctorHost *host, bool brings_parts);
/* Judges whether what is installed on the host works. */
DoctorReport doctor_check_health(const DoctorHost *host);
/* Judges only whether that kernel has its headers. */
DoctorReport doctor_check_headers(const DoctorHost *host, const char *release);
/* Judges only whether the kernels that those words name have the installed driver's module. */
DoctorReport doctor_check_new_kernels(const DoctorHost *host, DoctorStrings words);
/* Judges only whether Secure Boot lets the kernels load their modules. */
DoctorReport doctor_check_secure_boot(const DoctorHost *host);

typedef struct {
	/* A folder, which need not exist yet. */
	const char *path;
	/* With 0 bytes only write access is asked for. */
	long long bytes;
} DoctorNeed;

typedef DOCTOR_ARRAY(DoctorNeed) DoctorNeeds;

/*
 * Reads the file systems afresh, and refuses where one lacks room or write access. Needs on one
 * file system add up.
 */
DoctorReport doctor_check_room(const DoctorHost *host, DoctorNeeds needs);

typedef struct {
	bool fits;
	/* When none fits, this is the closest. It has no version when none is offered. */
	DoctorDriver driver;
	/* When none fits, this has a line for each offered driver, then what would fit. */
	const char *why_not;
} DoctorChoice;

/*
 * Chooses the offered driver and module flavour that fit the cards, the kernel that boots next and
 * `stacks`, which may be empty. compat/ranking.h decides among several. With no NVIDIA GPU the
 * kernel alone has to fit. `wanted` narrows the choice to a branch or a version, and may be NULL.
 */
DoctorChoice doctor_choose_driver(const DoctorHost *host, DoctorStrings stacks, const char *wanted);
/* Returns the lines that explain a choice that does not fit. */
const char *doctor_why_none_fits(DoctorChoice choice);
/* Returns the parts of a driver that this host needs, by their names in compat/parts.h. */
DoctorStrings doctor_needed_parts(const DoctorHost *host);
/* Returns the architectures with cards that the release drives, but not with that flavour. */
DoctorStrings doctor_cards_left_out(const DoctorHost *host, DoctorDriver driver);

/* Everything that is known to suit a host, whatever its repository offers. */
typedef struct {
	/* Driver branches, by module flavour, and the earliest release that knows every card. */
	DoctorStrings proprietary, open;
	const char *first_driver;
	DoctorStrings series;
	/* A clause that says why no branch suits the host, or NULL when one does. */
	const char *obstacle;
} DoctorFits;

/* Judges the host as it will be after its next boot, without its overrides. */
DoctorFits doctor_what_fits(const DoctorHost *host);
/* Returns false only when the tables are sure that `driver` is too old for that toolkit version. */
bool doctor_driver_runs_stack(const DoctorHost *host, const char *driver, const char *stack);

/* Returns that kernel's headers package, then any meta-package that brings later kernels' too. */
DoctorStrings doctor_header_packages(const DoctorHost *host, const char *release);
/* Returns what must follow such a package on a command line, with a blank in front, or "". */
const char *doctor_header_options(const char *package);
/* Returns the command that installs those packages. */
const char *doctor_headers_command(const DoctorHost *host, const char *release);

#define DOCTOR_BUILD_TOOLS "dkms gcc make"

/* A repository that has dkms where the distribution does not, and the command that enables it. */
typedef struct {
	const char *name, *command;
} DoctorDkmsSource;

/* The result has no command unless dkms is missing, and that repository is too. */
DoctorDkmsSource doctor_missing_dkms_source(const DoctorHost *host);
/* Returns "sudo apt install PACKAGES", or this host's equivalent. */
const char *doctor_install_command(const DoctorHost *host, const char *packages);
const char *doctor_reinstall_command(const DoctorHost *host, const char *packages);
const char *doctor_upgrade_command(const DoctorHost *host, DoctorStrings packages);
const char *doctor_remove_command(const DoctorHost *host, DoctorStrings packages);
/* Returns our installed packages of that CUDA series, with its add-ons. */
DoctorStrings doctor_series_packages(const DoctorHost *host, const char *series);
