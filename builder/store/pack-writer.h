/* Writes one pack: hashes and compresses on other threads while the caller reads on. */
#pragma once

#include "builder/store/pack.h"

typedef struct GsIntake GsIntake;

/* Contents whose SHA-256 is a key of `stored` are left out. It must not change meanwhile. */
GsIntake *gs_intake_new(const char *path, GsCodec codec, unsigned jobs, GHashTable *stored,
			GError **error);

enum {
	GS_MAGIC_SIZE = 4
};

/*
 * Takes `size` bytes. `magic` gets the first ones at once; `sha256` is filled in by another thread,
 * so it must outlive the intake. Either may be NULL.
 */
bool gs_intake_add(GsIntake *intake, GsSource *content, uint64_t size, char *magic, char *sha256,
		   GError **error);
/* A pack without blobs is not written. */
GsPack *gs_intake_finish(GsIntake *intake, GError **error);
void gs_intake_free(GsIntake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsIntake, gs_intake_free)
