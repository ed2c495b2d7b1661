/*
 * dpkg and rpm sort the version 1.0rc3 above 1.0, and 1.0~rc3 below it. This module gives a release
 * candidate's packages the second form.
 */
#pragma once

#include "builder/plan/task.h"

/* Rewrites the versions of the tasks' groups. `offered` is that of GsPlanOptions. */
void gs_candidate_versions_lower(const GPtrArray *tasks, const GPtrArray *offered);
