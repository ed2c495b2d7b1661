/* Files on their way from a download to a package. A tree is a GPtrArray of GsEntry. */
#pragma once

#include "builder/base/yaml.h"
#include "builder/store/store.h"

typedef struct {
	/* Relative to the tree; absolute once a rule has placed it elsewhere. */
	char *path;
	GsFileType type;
	/*
	 * 0755 for programs, libraries and scripts, else 0644: archives are too often saved with
	 * wrong modes. A setuid or setgid bit is kept, and refused unless a rule sets the mode.
	 */
	uint32_t mode;
	char *link;
	/* A file's content is one of these two. */
	const GsMember *member;
	GBytes *generated;
	/* Strings that rules can test, such as a manifest's type. */
	GPtrArray *tags;
	/* For messages and `inspect`: the path in the download, or a manifest's line. */
	char *origin;
	/* The rule or item that placed it last, or NULL. */
	const GsYaml *rule;
	bool mode_is_granted;
	bool is_config;
} GsEntry;

GPtrArray *gs_tree_new(void);
GsEntry *gs_entry_new(const char *path, GsFileType type, const char *origin);
GsEntry *gs_entry_new_from_member(const char *path, const GsMember *member);
GsEntry *gs_entry_new_generated(const char *path, GBytes *content, const char *origin);
GsEntry *gs_entry_copy(const GsEntry *entry);
void gs_entry_free(GsEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsEntry, gs_entry_free)

bool gs_entry_same_content(const GsEntry *a, const GsEntry *b);

enum {
	GS_MAX_TEXT_SIZE = 16 << 20
};

/* A file's content with a NUL after it; refuses one over GS_MAX_TEXT_SIZE. `len` may be NULL. */
GS_MUST_CHECK char *gs_entry_read(const GsEntry *entry, GsStore *store, size_t *len,
				  GError **error);

/* By path, keeping the order of equals. */
void gs_tree_sort(GPtrArray *tree);

/* The first file that the glob matches, or NULL. */
const GsEntry *gs_tree_find_file(const GPtrArray *tree, const char *glob);

/* The clean path that a relative link leads to, or NULL if it is absolute or climbs out. */
char *gs_link_resolve(const char *link_path, const char *target);
