/*
 * This module walks a download's nested containers. It picks the reader for each format, and checks
 * the names and limits of every member before the visitor gets it.
 */
#pragma once

#include "builder/input/archive.h"

/* A walk holds the state of reading one download. */
typedef struct {
	const GsNestingPatterns *patterns;
	GsInputVisitor *visitor;
	/* This counts the containers and layers of compression around the current position. */
	unsigned depth;
	uint64_t member_count;
	/* Members may expand to this many more bytes. */
	uint64_t bytes_left;
} GsWalk;

/* A reader says with this which of its members are containers to open, rather than files. */
typedef enum {
	GS_NEST_NOTHING,
	/* Runfiles are opened, and archives whose path matches GS_PATTERN_ARCHIVE. */
	GS_NEST_DOWNLOADS,
	/*
	 * Debs and rpms whose path matches GS_PATTERN_PACKAGE are opened. Their members join the
	 * enclosing container, below the package's path.
	 */
	GS_NEST_PACKAGES,
	/* The same debs and rpms are opened, but each becomes a container of its own. */
	GS_NEST_SEPARATE_PACKAGES,
	/* The two tar files of a .conda archive are opened, and their members appear at the top. */
	GS_NEST_CONDA,
} GsNesting;

/* A level stands for one open container, to which a reader adds members. */
typedef struct {
	GsWalk *walk;
	/* The name is NULL if the members join those of the enclosing container. */
	const char *name;
	/* This is put before each member's path. */
	const char *prefix;
	/* These strings name the checks that passed. */
	GPtrArray *verified;
} GsLevel;

/* Borrows the patterns and the visitor. The download's size sets the limit of expansion. */
GsWalk gs_walk_start(const GsNestingPatterns *patterns, GsInputVisitor *visitor,
		     uint64_t download_size);

/* These tell the visitor that a container begins and ends, unless the level has no name. */
GS_MUST_CHECK bool gs_level_enter(const GsLevel *level, const char *format, const char *label,
				  GError **error);
GS_MUST_CHECK bool gs_level_leave(const GsLevel *level, GError **error);
/* Cleans the member's names, applies the limits and hands it to the visitor or a reader. */
GS_MUST_CHECK bool gs_level_add(const GsLevel *level, const GsInputMember *member,
				GsSource *content, GsNesting nesting, GError **error);
/* Calls gs_level_add() for each member of the archive. */
GS_MUST_CHECK bool gs_level_add_all(const GsLevel *level, GsArchive *archive, GsNesting nesting,
				    GError **error);
/* Adds the members of an archive that may be compressed, and reads `from` to its end. */
GS_MUST_CHECK bool gs_level_add_payload(const GsLevel *level, GsSource *from, GsArchiveKind kind,
					GsNesting nesting, GError **error);

/* Recognises the container by its first bytes, and reads it. */
GS_MUST_CHECK bool gs_container_read(const GsLevel *level, GsPeekStream *stream, GError **error);

/* Each format has a test of its first bytes, and a reader. */
enum {
	GS_SNIFF_SIZE = 4096
};

bool gs_is_runfile(const uint8_t *data, size_t len);
GS_MUST_CHECK bool gs_runfile_read(const GsLevel *level, GsPeekStream *stream, GError **error);
bool gs_is_deb(const uint8_t *data, size_t len);
GS_MUST_CHECK bool gs_deb_read(const GsLevel *level, GsPeekStream *stream, GError **error);
bool gs_is_rpm(const uint8_t *data, size_t len);
GS_MUST_CHECK bool gs_rpm_read(const GsLevel *level, GsPeekStream *stream, GError **error);

static inline bool gs_starts_with(const uint8_t *data, size_t len, const char *magic)
{
	return len >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}
