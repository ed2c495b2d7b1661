/* This module finds the scripts of hooks and of frames in specs/scripts. */
#pragma once

#include "builder/base/specs.h"
#include "builder/model/package.h"

/*
 * Returns the template of a phase in a hook's folder, or the frame in a format's folder. It returns
 * NULL if the folder has none for that phase.
 */
const GsSpecFile *gs_hooks_find_script(const GsSpecs *specs, const char *folder, GsPhase phase);

/* Fails if the hook has no script for any phase. */
GS_MUST_CHECK bool gs_hooks_check_exists(const GsSpecs *specs, const char *hook, GError **error);
