/* The digests of one file. Those that are wanted can be taken while the file is imported. */
#pragma once

#include "builder/base/digest.h"

#include <stdatomic.h>

enum {
	GS_DIGEST_KIND_COUNT = GS_SHA512 + 1
};

/* It starts as zeros. */
typedef struct {
	bool is_wanted[GS_DIGEST_KIND_COUNT];
	/* A digest is empty until it is known. */
	char hex[GS_DIGEST_KIND_COUNT][GS_SHA512_SIZE];
	const char *path;
	GThread *thread;
	atomic_bool is_cancelled;
} GsFileDigests;

/* Takes the wanted digests on a thread of its own. Those that cannot be read stay empty. */
void gs_file_digests_start(GsFileDigests *digests, const char *path);
/* Lets the wait end soon. The digests that are not yet taken stay empty. */
void gs_file_digests_cancel(GsFileDigests *digests);
void gs_file_digests_wait(GsFileDigests *digests);
