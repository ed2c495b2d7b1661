/*
 * A repository belongs to the owner of its records/, and is shared if that folder is setgid and
 * writable for its group. Before there are records, the repository's folder decides both.
 */
#pragma once

#include "builder/base/error.h"

bool gs_owner_shares(const char *folder);
/* Tells whether what this process creates in the folder will suit its owner. */
bool gs_owner_is_suited(const char *folder);
/*
 * Makes what this process creates from now on suit the owner and the group. Root becomes the owner
 * for good, and keeps only its right to read every file. Call it before starting threads.
 */
GS_MUST_CHECK bool gs_owner_adopt(const char *folder, GError **error);
/* Checks that no change can stop half way for lack of a permission. */
GS_MUST_CHECK bool gs_owner_check_writable(const char *folder, GError **error);
