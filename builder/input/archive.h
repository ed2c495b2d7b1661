/* Uncompressed archives, member by member, through libarchive. */
#pragma once

#include "builder/input/input.h"
#include "builder/input/peek-stream.h"

typedef enum {
	GS_ARCHIVE_TAR,
	GS_ARCHIVE_CPIO,
	GS_ARCHIVE_AR
} GsArchiveKind;

typedef struct GsArchive GsArchive;

/* Borrows `from`. */
GS_MUST_CHECK GsArchive *gs_archive_open(GsSource *from, GsArchiveKind kind, GError **error);
/* Only the directory at a zip's end tells links from files, so it cannot be streamed. */
GS_MUST_CHECK GsArchive *gs_archive_open_zip(const char *path, GError **error);
void gs_archive_free(GsArchive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsArchive, gs_archive_free)

/*
 * *member is NULL at the end, and else valid until the next call. Its names are as the archive has
 * them, not yet clean. Devices are refused.
 */
GS_MUST_CHECK bool gs_archive_next(GsArchive *archive, const GsInputMember **member,
				   GError **error);
/* The current file's bytes. */
GsSource *gs_archive_content(GsArchive *archive);

struct archive;
/* libarchive takes a tar that stops between two members for a whole one. Ask after its last. */
bool gs_tar_lacks_end(struct archive *reader);
