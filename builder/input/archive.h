/* This module reads tar, cpio, ar and zip archives member by member, through libarchive. */
#pragma once

#include "builder/input/input.h"
#include "builder/input/peek-stream.h"

typedef enum {
	GS_ARCHIVE_TAR,
	GS_ARCHIVE_CPIO,
	GS_ARCHIVE_AR
} GsArchiveKind;

typedef struct GsArchive GsArchive;

/* Opens an uncompressed archive. It borrows `from`. */
GS_MUST_CHECK GsArchive *gs_archive_open(GsSource *from, GsArchiveKind kind, GError **error);
/*
 * Opens a zip by its path. A zip cannot be streamed, because only the directory at its end tells
 * links from files.
 */
GS_MUST_CHECK GsArchive *gs_archive_open_zip(const char *path, GError **error);
void gs_archive_free(GsArchive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsArchive, gs_archive_free)

/*
 * Sets *member to the next member, or to NULL at the end. The member is valid until the next call,
 * and its names are not yet cleaned. A device or another special file is an error.
 */
GS_MUST_CHECK bool gs_archive_next(GsArchive *archive, const GsInputMember **member,
				   GError **error);
/* Returns the current member's content, as a source that the archive owns. */
GsSource *gs_archive_content(GsArchive *archive);

struct archive;
/*
 * Returns whether a tar ended without its end marker. libarchive takes a tar that is cut between
 * two members for a complete one, so call this after the last member.
 */
bool gs_tar_lacks_end(struct archive *reader);
