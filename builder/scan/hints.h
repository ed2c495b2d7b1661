/* This module keeps what is known of a download from outside its content. That only ever grows. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Adds the CUDA release of an index that lists the download. Returns whether it was new. */
bool gs_hints_add_release(GHashTable *hints, const char *release);
/* Adds the releases and the missing hints of `more`. Returns whether any was new. */
bool gs_hints_merge(GHashTable *hints, GHashTable *more);
