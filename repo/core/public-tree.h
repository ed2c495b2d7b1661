/* Takes public/ from one manifest to the next, in an order that clients can use at every step. */
#pragma once

#include "repo/core/manifest.h"
#include "repo/core/transaction.h"

/* Stages a file of public/ and lists it in the manifest. */
GS_MUST_CHECK bool gs_public_tree_stage(GsTransaction *transaction, GsManifest *manifest,
					const char *path, const void *data, size_t len,
					GError **error);

/*
 * Adds the steps to `transaction`. Every file of `next` that is not in public/ must be staged.
 * `signed_text` is `next` as it is to be published.
 */
GS_MUST_CHECK bool gs_public_tree_switch(GsTransaction *transaction, const GsManifest *current,
					 const GsManifest *next, GBytes *signed_text,
					 GError **error);

/* Adds the step that installs one staged file. */
GS_MUST_CHECK bool gs_public_tree_install(GsTransaction *transaction, const GsPublicFile *file,
					  GError **error);
/* Adds the steps that make every link again. The channels' indexes must exist or be staged. */
GS_MUST_CHECK bool gs_public_tree_relink(GsTransaction *transaction, const GsManifest *manifest,
					 GError **error);
