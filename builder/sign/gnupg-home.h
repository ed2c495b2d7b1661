/* This module makes a temporary GnuPG home. */
#pragma once

#include "builder/base/temporary-folder.h"

GS_MUST_CHECK GsTemporaryFolder *gs_gnupg_home_new(GError **error);
/*
 * Writes the home's gpg.conf, which freezes gpg's clock at `time`. With 0, gpg uses the real clock.
 */
GS_MUST_CHECK bool gs_gnupg_home_set_time(const GsTemporaryFolder *home, int64_t time,
					  GError **error);
