/* Streams the members of a download, nested containers included. Nothing is run or unpacked. */
#pragma once

#include "builder/base/digest.h"
#include "builder/base/progress.h"
#include "builder/input/nesting.h"

/* Each is far above any real download. docs/downloads.md states them. */
enum {
	GS_MAX_NESTING = 8,
	GS_MAX_MEMBERS = 250000,
	GS_MAX_PATH_LENGTH = 1024,
	/* Members may add up to GS_FREE_EXPANSION plus this many times the download's size. */
	GS_MAX_EXPANSION = 100
};
#define GS_FREE_EXPANSION (UINT64_C(8) << 30)

typedef enum {
	GS_FILE,
	GS_FOLDER,
	GS_SYMLINK,
	GS_HARDLINK
} GsFileType;

typedef struct {
	/* Relative and clean: no empty, "." or ".." part, no control character, no final slash. */
	const char *path;
	GsFileType type;
	uint32_t mode;
	uint64_t size;
	/* A symlink's target as written, or the clean path of the earlier member a hard link
	 * shares. */
	const char *link;
} GsInputMember;

typedef struct {
	/* The download's file name, or the member's path in the enclosing container. */
	const char *name;
	/* driver-runfile, makeself, tar, zip, deb, rpm or folder */
	const char *format;
	/* A runfile's label, or "NAME VERSION ARCHITECTURE" of a deb or rpm; else empty. */
	const char *label;
} GsInputContainer;

/* A nested container is entered and left between two members of the one around it. */
typedef struct GsInputVisitor GsInputVisitor;
struct GsInputVisitor {
	bool (*enter)(GsInputVisitor *self, const GsInputContainer *container, GError **error);
	/* For GS_FILE, `content` yields exactly member->size bytes or fails; else it is NULL. */
	bool (*member)(GsInputVisitor *self, const GsInputMember *member, GsSource *content,
		       GError **error);
	/* `verified` names the checks that passed, such as "MD5, gzip CRC-32". */
	bool (*leave)(GsInputVisitor *self, const char *verified, GError **error);
};

typedef struct {
	/* Of the whole file; for a folder, of its members' paths, links and contents. */
	char sha256[GS_SHA256_SIZE];
	uint64_t size;
} GsInputIdentity;

/*
 * Reads a file or an unpacked folder once, from start to end, and advances the reporter by the
 * bytes read from disk. What is no container at all fails with GS_ERROR_UNRECOGNISED. Messages name
 * the cause and any nested member; the caller adds `path`.
 */
GS_MUST_CHECK bool gs_input_read(const char *path, const GsNestingPatterns *patterns,
				 GsInputVisitor *visitor, GsProgress *progress,
				 GsInputIdentity *identity, GError **error);

/* `prefix` (clean, maybe empty) and `name` as one clean path. Refuses a name that could escape. */
GS_MUST_CHECK char *gs_input_clean_path(const char *prefix, const char *name, GError **error);
