/* A GnuPG home in the temporary folder. Whatever ends the program also removes it. */
#pragma once

#include "builder/base/error.h"

typedef struct GsGnupgHome GsGnupgHome;

GS_MUST_CHECK GsGnupgHome *gs_gnupg_home_new(GError **error);
const char *gs_gnupg_home_path(const GsGnupgHome *home);
/* Makes gpg believe that it is `time`; 0 gives it the real clock. */
GS_MUST_CHECK bool gs_gnupg_home_set_time(GsGnupgHome *home, int64_t time, GError **error);
void gs_gnupg_home_free(GsGnupgHome *home);
