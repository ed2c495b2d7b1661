/* The files of specs/, built into the program, with a lab's own folder laid over them. */
#pragma once

#include "builder/base/error.h"

typedef struct {
	/* Relative to specs/. */
	char *path;
	/* For messages: the place on disk for a lab's file, else "specs/<path>". */
	char *origin;
	GBytes *content;
	/* The content as text, with LF line ends and no byte order mark. */
	char *text;
	bool from_lab;
} GsSpecFile;

typedef struct GsSpecs GsSpecs;

/* `lab_folder` may be NULL. */
GS_MUST_CHECK GsSpecs *gs_specs_open(const char *lab_folder, GError **error);
void gs_specs_free(GsSpecs *specs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSpecs, gs_specs_free)

/* The lab's file if it has one at this path, else the built-in one. */
GS_MUST_CHECK const GsSpecFile *gs_specs_get(const GsSpecs *specs, const char *path,
					     GError **error);
/* Every GsSpecFile: the built-in ones by path, even if replaced, then the lab's by path. */
const GPtrArray *gs_specs_all(const GsSpecs *specs);
/* Changes whenever any file does, or the program's version. */
const char *gs_specs_digest(const GsSpecs *specs);
