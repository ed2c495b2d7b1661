/* Which driver this host is to have, and which toolkit updates it therefore cannot take. */
#pragma once

#include "builder/doctor/rules/checks.h"

/* What the administrator asked for with `gpu-doctor driver`. */
typedef struct {
	/* A branch or a version, and a flavour; NULL leaves each to gpu-doctor. */
	const char *version, *module;
	bool follow;
} DoctorPreference;

typedef struct {
	const char *series;
	/* The releases after the newest at hand that the driver runs, which it does not. */
	DoctorStrings too_new;
} DoctorHeldStack;

typedef struct {
	/* Without a version, there is no driver to hold or to choose. */
	DoctorDriver driver;
	/*
	 * An installed driver satisfies every stack, so only its own updates need barring, and a
	 * request for another branch can reach the guard. Until then all others are barred.
	 */
	bool installed;
	bool follow;
	DOCTOR_ARRAY(DoctorHeldStack) stacks;
} DoctorHolds;

/* These return false after printing the cause. */
bool doctor_preference_read(const DoctorHost *host, DoctorPreference *preference);
/* An empty wish leaves no file. */
bool doctor_preference_write(const DoctorHost *host, DoctorPreference preference);

/* Ours; without a version when there is none. */
DoctorDriver doctor_installed_driver(const DoctorHost *host);
/* The best driver within the wish, for the cards, the kernel and the installed stacks. */
DoctorChoice doctor_choose_within(const DoctorHost *host, DoctorPreference preference);
/* The same, but passing over a wish that the repository no longer offers. */
DoctorChoice doctor_standing_choice(const DoctorHost *host, DoctorPreference preference);
DoctorHolds doctor_holds_plan(const DoctorHost *host, DoctorPreference preference);
