/* Writes a tar file whose members share one top folder and one time. */
#pragma once

#include "builder/base/digest.h"

typedef struct GsTar GsTar;

/* The file appears at `path` only when gs_tar_finish() succeeds. `top` must outlive the tar. */
GS_MUST_CHECK GsTar *gs_tar_new(const char *path, const char *top, int64_t time, GError **error);
void gs_tar_free(GsTar *tar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsTar, gs_tar_free)

/* Adds a member of `size` bytes, and writes the SHA-256 of all of `content` to `sha256`. */
GS_MUST_CHECK bool gs_tar_add_file(GsTar *tar, const char *name, GsSource *content, uint64_t size,
				   char *sha256, GError **error);
GS_MUST_CHECK bool gs_tar_add_link(GsTar *tar, const char *name, const char *target,
				   GError **error);
/* Completes the file, and gives its SHA-256 and size. */
GS_MUST_CHECK bool gs_tar_finish(GsTar *tar, char *sha256, uint64_t *size, GError **error);
