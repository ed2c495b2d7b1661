/*
 * This module gives access to the files of specs/, which are built into the program. A lab's own
 * folder can add files and replace them.
 */
#pragma once

#include "builder/base/error.h"
#include "builder/base/json.h"

typedef struct {
	/* The path is relative to specs/. */
	char *path;
	/* Messages use this name: the path on disk for a lab's file, else "specs/<path>". */
	char *origin;
	GBytes *content;
	/* This is the content with LF line ends and no byte order mark. */
	char *text;
	bool from_lab;
} GsSpecFile;

typedef struct GsSpecs GsSpecs;

/* Loads the built-in files, then those in `lab_folder` unless it is NULL. */
GS_MUST_CHECK GsSpecs *gs_specs_open(const char *lab_folder, GError **error);
/* Returns the lab's files as a JSON object: their percent-encoded paths, and content in base64. */
json_t *gs_specs_copy_lab_files(const GsSpecs *specs);
/* Loads the built-in files, then such a copy of `lab_folder` unless the copy is NULL. */
GsSpecs *gs_specs_open_copy(const char *lab_folder, json_t *copy);
void gs_specs_free(GsSpecs *specs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsSpecs, gs_specs_free)

/* Returns the lab's file at this path, else the built-in one. Fails if there is neither. */
GS_MUST_CHECK const GsSpecFile *gs_specs_get(const GsSpecs *specs, const char *path,
					     GError **error);
/*
 * Returns every GsSpecFile: the built-in ones, even if replaced, and then the lab's. Each part is
 * sorted by path.
 */
const GPtrArray *gs_specs_all(const GsSpecs *specs);
/* Returns a SHA-256 that changes whenever any file or the program's version does. */
const char *gs_specs_digest(const GsSpecs *specs);
