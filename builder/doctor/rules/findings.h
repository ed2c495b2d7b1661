/* Collects findings into a report, applies the host's overrides, and derives the verdict. */
#pragma once

#include "builder/doctor/compat/ranking.h"
#include "builder/doctor/facts/host.h"

typedef enum {
	DOCTOR_INFO,
	DOCTOR_WARN,
	DOCTOR_REFUSE
} DoctorLevel;

typedef struct {
	const char *id;
	DoctorLevel level;
	const char *message;
	/* The first line is a sentence, and any others are commands to paste. It is never NULL. */
	const char *remedy;
	bool cured_by_reboot;
	/* Set on a module-option or module-blocked that will not keep CUDA from starting. */
	bool harmless_at_boot;
	const char *overridden_by; /* where this refusal was turned into a warning */
} DoctorFinding;

/* A driver or a toolkit of the host's, and what the security bulletins say of it. */
typedef struct {
	/* The version may be NULL, and only a toolkit has a path. */
	const char *product, *version, *path;
	DoctorAssessment assessment;
} DoctorAssessedRelease;

typedef struct {
	const DoctorHost *host;
	DOCTOR_ARRAY(DoctorFinding) findings;
	/* What NVML said, or NULL when it was not asked. */
	const struct DoctorLive *live;
	/* What alone was checked, such as "Secure Boot", or NULL. */
	const char *only;
	/* Only a health check looks at the installed releases, and fills in the next two. */
	bool is_health_check;
	DOCTOR_ARRAY(DoctorAssessedRelease) assessed;
	DoctorLifeCycle life_cycle;
} DoctorReport;

/* Returns every finding id. docs/findings.md explains each. */
DoctorStrings doctor_finding_ids(void);
bool doctor_has_finding(const DoctorReport *report, const char *id);

/*
 * Adds a finding, once, and applies the host's overrides. Returns it, valid until the next one is
 * added.
 */
DoctorFinding *doctor_add_finding(DoctorReport *report, const char *id, DoctorLevel level,
				  const char *message, const char *remedy);
/* Adds a warning of a risk that a lab may accept. The host's overrides make it information. */
void doctor_add_risk(DoctorReport *report, const char *id, const char *message, const char *remedy);
/* Returns a sentence that says how to accept it. */
const char *doctor_how_to_accept(const char *id);
size_t doctor_count_findings(const DoctorReport *report, DoctorLevel level);

const char *doctor_level_name(DoctorLevel level);
/* Returns "ok", "warn" or "refuse". */
const char *doctor_verdict(const DoctorReport *report);
/* Returns 0 without a refusal, 3 when a reboot cures every refusal, and 1 otherwise. */
int doctor_exit_status(const DoctorReport *report);
