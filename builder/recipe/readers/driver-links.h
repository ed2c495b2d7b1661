/* This module makes the links beside a driver's libraries, for both readers of drivers. */
#pragma once

#include "builder/model/tree.h"

/* Says whether the entry's type is that of a library for the loader, which an X module is not. */
bool gs_driver_is_library(const GsEntry *entry);
/* Returns a link beside the file, with its tags. */
GsEntry *gs_driver_link_to(const GsEntry *file, const char *name);
/* Returns the link that ldconfig would make for the file, or NULL. `soname` may be NULL. */
GsEntry *gs_driver_soname_link(const GsEntry *file, const char *soname);
