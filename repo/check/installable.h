/* Asks the resolvers whether packages install on each distribution in specs/distros.yaml. */
#pragma once

#include "builder/base/progress.h"
#include "builder/base/specs.h"
#include "builder/model/package.h"

/*
 * `indexes` holds a Packages file and a primary.xml, and `targets` holds package names. Fails if a
 * target cannot be installed. Two cases give only a notice: a target that lacks nothing but a newer
 * glibc, and a stack in a repository without any driver.
 */
GS_MUST_CHECK bool gs_installable_check(const GsSpecs *specs,
					const char *const indexes[GS_FORMAT_COUNT],
					const GPtrArray *targets, GsProgress *progress,
					GError **error);
