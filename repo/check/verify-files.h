/* Compares the files and links of public/ with the manifest. */
#pragma once

#include "repo/core/repository.h"

/*
 * Returns a new array that borrows each GsPublicFile that is missing or has another digest. Unless
 * `problems` is NULL, it gains a message for each.
 */
GPtrArray *gs_verify_digests(GsRepository *repository, GPtrArray *problems);
/* Appends a message for each file that a channel or a snapshot does not show as it should. */
void gs_verify_links(GsRepository *repository, GPtrArray *problems);
