/* What the names of packages and of their files say. */
#pragma once

#include "builder/model/package.h"

/* "8.0" for gpu-stack-8.0 and for every gpu-stack-8.0-*; otherwise NULL. */
char *gs_name_stack(const char *package);
/* Whether users ask for it by name, so that it must install: a stack, its toolkit, the release. */
bool gs_name_is_entry_point(const char *package);

/* Below deb/ or rpm/. `version` has its release. */
char *gs_name_pool_path(GsFormat format, const char *package, const char *version);
