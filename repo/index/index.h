/* Writes a snapshot's signed apt and yum indexes from the fragments of its packages. */
#pragma once

#include "builder/sign/signer.h"
#include "repo/core/manifest.h"
#include "repo/index/fragments.h"

/* Where the indexes go, and the signer, snapshot number and date that they get. */
typedef struct {
	GsTransaction *transaction;
	GsManifest *manifest;
	GsSigner *signer;
	unsigned snapshot;
	int64_t time;
} GsIndexTarget;

/* Stages the signed indexes of a snapshot, and lists them in the manifest. */
GS_MUST_CHECK bool gs_index_write(const GsIndexFragments *fragments, const GsIndexTarget *target,
				  GError **error);
/* Returns one index as it is published, in gzip. */
GBytes *gs_index_compressed(const GsIndexFragments *fragments, GsIndexKind kind);
