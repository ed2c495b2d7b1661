/*
 * A tree is a GPtrArray of GsEntry. It holds the files that rules move on their way from a download
 * to a package.
 */
#pragma once

#include "builder/base/yaml.h"
#include "builder/store/store.h"

typedef struct {
	/* The path is relative to the tree, or absolute once a rule has placed it elsewhere. */
	char *path;
	GsFileType type;
	/*
	 * The mode is 0755 for programs, libraries and scripts and else 0644, because archives are
	 * often saved with wrong modes. A setuid or setgid bit is kept, and is an error later
	 * unless a rule sets the mode.
	 */
	uint32_t mode;
	char *link;
	/* A file's content is one of these two. */
	const GsMember *member;
	GBytes *generated;
	/* Tags are strings that rules can test, such as a manifest's type. */
	GPtrArray *tags;
	/* Messages and `inspect` show this: the path in the download, or a manifest's line. */
	char *origin;
	/* This is the rule or item that placed the entry last, or NULL. */
	const GsYaml *rule;
	/* A rule set the mode, so it may have a setuid or setgid bit. */
	bool mode_is_granted;
	bool is_config;
} GsEntry;

GPtrArray *gs_tree_new(void);
GsEntry *gs_entry_new(const char *path, GsFileType type, const char *origin);
/* The entry borrows the member, so the listing must outlive it. */
GsEntry *gs_entry_new_from_member(const char *path, const GsMember *member);
/* The entry takes a reference of its own to the content. */
GsEntry *gs_entry_new_generated(const char *path, GBytes *content, const char *origin);
GsEntry *gs_entry_copy(const GsEntry *entry);
void gs_entry_free(GsEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsEntry, gs_entry_free)

/* Returns whether both have the same type, and the same bytes or link target. */
bool gs_entry_same_content(const GsEntry *a, const GsEntry *b);

enum {
	GS_MAX_TEXT_SIZE = 16 << 20
};

/*
 * Returns a copy of a file's content, followed by a NUL. Fails for a stored file larger than
 * GS_MAX_TEXT_SIZE. `len` may be NULL.
 */
GS_MUST_CHECK char *gs_entry_read(const GsEntry *entry, GsStore *store, size_t *len,
				  GError **error);

/* Sorts by path. Entries with the same path keep their order. */
void gs_tree_sort(GPtrArray *tree);

/* Returns the first regular file that the glob matches, or NULL. */
const GsEntry *gs_tree_find_file(const GPtrArray *tree, const char *glob);

/* Returns the clean path that a link leads to, or NULL if it is absolute or leaves the tree. */
char *gs_link_resolve(const char *link_path, const char *target);
