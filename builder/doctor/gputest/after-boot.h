/* This module decides whether the GPU is tested after a boot, and keeps the result for `check`. */
#pragma once

#include "builder/doctor/gputest/plan.h"

/* Reads test-after-boot from the settings file. The default is yes. */
bool gputest_after_boot_is_wanted(void);
/* Tells whether this driver, these GPUs and this stack have passed already. */
bool gputest_after_boot_has_passed(const GputestSettings *settings);
/* Stores the result. A failure to write it is printed, and is not fatal. */
void gputest_after_boot_record(const GputestSettings *settings, GputestJobs jobs);
