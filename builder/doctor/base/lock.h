/* Keeps two programs from changing the driver at once. The lock is held until the process ends. */
#pragma once

#include <stdbool.h>

#include "builder/doctor/base/attributes.h"

/*
 * Waits for the lock of the system below `root`, and says so. Returns false after printing the
 * cause.
 */
DOCTOR_MUST_CHECK bool doctor_lock(const char *root);
/* Returns false at once, and silently, if this machine's lock is not to be had. */
DOCTOR_MUST_CHECK bool doctor_try_lock(void);
/* Lets children inherit the lock, so that after a kill the next run waits for them too. */
void doctor_share_lock(void);
