/* What a download holds, without the bytes: those are in the store, by SHA-256. */
#pragma once

#include "builder/input/input.h"

typedef struct {
	/* 32 or 64 */
	unsigned bits;
	/* ET_EXEC, ET_DYN, ... and EM_X86_64, ... of <elf.h> */
	unsigned type;
	unsigned machine;
	/* NULL where the file has none. */
	char *soname;
	/* The newest GLIBC_x.y it needs, as "x.y". */
	char *glibc;
	GPtrArray *needed;
} GsElf;

typedef struct {
	char *path;
	/* Never GS_HARDLINK: a hard link is one more file with the same content. */
	GsFileType type;
	uint32_t mode;
	char *link;
	uint64_t size;
	char sha256[GS_SHA256_SIZE];
	/* Starts with "#!". */
	bool is_script;
	/* NULL unless an ELF file. */
	GsElf *elf;
} GsMember;

typedef struct {
	char *name;
	char *format;
	char *label;
	char *verified;
	/* Index of the enclosing container, or -1. */
	int parent;
	/* GsMember, sorted by path; nested containers are not among them. */
	GPtrArray *members;
} GsContainer;

typedef struct {
	/* The download's SHA-256. */
	char id[GS_SHA256_SIZE];
	uint64_t size;
	/* GsContainer, the download itself first. */
	GPtrArray *containers;
	/* Text by name, known from outside the content: --cuda, or a redistrib JSON beside it. */
	GHashTable *hints;
} GsListing;

GsElf *gs_elf_new(void);
void gs_elf_free(GsElf *elf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsElf, gs_elf_free)

void gs_member_free(GsMember *member);

GsListing *gs_listing_new(void);
GsContainer *gs_listing_add_container(GsListing *listing, const GsInputContainer *from, int parent);
/* The file name it was read under. */
const char *gs_listing_name(const GsListing *listing);
void gs_listing_free(GsListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsListing, gs_listing_free)

GS_MUST_CHECK bool gs_listing_save(const GsListing *listing, const char *path, GError **error);
GS_MUST_CHECK GsListing *gs_listing_load(const char *path, GError **error);
