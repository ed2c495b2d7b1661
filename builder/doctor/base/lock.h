/* Keeps two programs from changing the driver at once. The lock is held until the process ends. */
#pragma once

#include <stdbool.h>

#include "builder/doctor/base/attributes.h"

/* Waits for the lock, and says so. Returns false after printing the cause. */
DOCTOR_MUST_CHECK bool doctor_lock(void);
/* Returns false at once, and silently, if the lock is not to be had. */
DOCTOR_MUST_CHECK bool doctor_try_lock(void);
