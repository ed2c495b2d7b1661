/* This module makes a temporary GnuPG home, which is removed however the program ends. */
#pragma once

#include "builder/base/error.h"

typedef struct GsGnupgHome GsGnupgHome;

GS_MUST_CHECK GsGnupgHome *gs_gnupg_home_new(GError **error);
const char *gs_gnupg_home_path(const GsGnupgHome *home);
/*
 * Writes the home's gpg.conf, which freezes gpg's clock at `time`. With 0, gpg uses the real clock.
 */
GS_MUST_CHECK bool gs_gnupg_home_set_time(GsGnupgHome *home, int64_t time, GError **error);
void gs_gnupg_home_free(GsGnupgHome *home);
