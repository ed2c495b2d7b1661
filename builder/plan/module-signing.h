/* Signs the kernel modules of a source tree, before the product's rules place them. */
#pragma once

#include "builder/plan/source-tree.h"
#include "builder/sign/module-key.h"

/*
 * Puts a signed entry in the place of each *.ko file. Returns a tree that owns those entries, and
 * must outlive `source`.
 */
GS_MUST_CHECK GPtrArray *gs_sign_modules(GsSourceTree *source, GsStore *store,
					 const GsModuleKey *key, const char *kernel,
					 GError **error);
