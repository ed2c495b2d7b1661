/* Asks gpu-doctor's rules about a host, in this process. */
#pragma once

#include <stdio.h>

#include "builder/doctor/facts/host.h"

typedef enum {
	ASK_HEALTH,
	ASK_STACK,
	ASK_DRIVER,
	/* These two make no report. */
	ASK_CHOICE,
	ASK_MIGRATION,
	QUESTIONS
} Question;

/* Gathers every fact that any question needs. */
const DoctorHost *gather_host(const char *root);
/* Prints the report as text and as metrics to nowhere, and as JSON to `json` unless that is NULL.
 */
void examine_host(const DoctorHost *host, Question question, FILE *json);
