/* Compares the files and links of public/ with the manifest, and looks at who may read them. */
#pragma once

#include "repo/core/repository.h"

/*
 * Returns a new array that borrows each GsPublicFile that is missing or has another digest. Unless
 * `problems` is NULL, it gains a message for each.
 */
GPtrArray *gs_verify_digests(GsRepository *repository, GPtrArray *problems);
/* Returns a message, or NULL. `name` is where a client finds the file, maybe through a link. */
char *gs_verify_file(const GsRepository *repository, const char *name, const GsPublicFile *file);
/* Appends a message for each file that a channel or a snapshot does not show as it should. */
void gs_verify_links(GsRepository *repository, GPtrArray *problems);
/* A lab may have closed public/ on purpose, so this gives only notices. */
void gs_verify_modes(GsRepository *repository);
