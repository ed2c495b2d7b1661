/* This module finds an installed toolkit, and loads its libraries as a program would. */
#pragma once

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/gputest/job.h"

/* Returns `path` made absolute with its links followed, or NULL unless it is a folder. */
const char *gputest_real_folder(const char *path);
/*
 * Returns the real folder of `wanted`, which is a version, a path, or NULL for the shell's default.
 * Returns NULL if there is none.
 */
const char *gputest_stack_folder(const char *wanted);
/* Returns "8.0" for /usr/local/cuda-8.0, and NULL when the name gives no series. */
const char *gputest_stack_series(const char *folder);
/* Returns the folder of the stack's libraries. */
const char *gputest_stack_libraries(const char *folder);
/* Returns the soname of each major version of lib`name` in the stack, oldest first. */
DoctorStrings gputest_stack_sonames(const char *folder, const char *name);
/* Returns the name of the stack's package that ends in `suffix`. `series` may be NULL. */
const char *gputest_stack_package(const char *series, const char *suffix);

/*
 * Returns 0 if the stack in `folder` is the shell's default. Otherwise it starts gpu-doctor again
 * with `arguments` in that stack's environment, and returns only if that fails, with a negative
 * errno.
 */
DOCTOR_MUST_CHECK int gputest_stack_enter(const char *folder, char **arguments);

/* Returns the real path of the library that holds `function`, or "" if it is unknown. */
const char *gputest_file_of(void *function);

/* Loads the job's soname through the loader's search path, or fails the job. For workers only. */
void *gputest_open_library(GputestJob *job);
/*
 * Returns the function `name` and makes it the job's step. Skips the job when the library is too
 * old to have it.
 */
void *gputest_library_call(GputestJob *job, void *library, const char *name);
/* Passes the job, naming the file that holds `function` if that is not the stack's own. */
void gputest_pass_library(GputestJob *job, void *function, const char *version, const char *work);

/* Calls `name`, which returns an int, with the parenthesised parameter `types`. */
#define GPUTEST_CALL(job, library, name, types, ...)                                               \
	((int(*) types)gputest_library_call(job, library, #name))(__VA_ARGS__) /* NOLINT */
