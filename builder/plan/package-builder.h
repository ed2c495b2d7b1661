/* One package of one format while it is being planned, and the steps that complete it. */
#pragma once

#include "builder/model/package.h"
#include "builder/recipe/scope.h"

typedef struct {
	/* Its map in the product recipe. */
	const GsNode *recipe;
	GsScope *scope;
	/* GsEntry, at their installed paths. */
	GPtrArray *entries;
	GsPackage *package;
	/* Its `when` fails, or it would be empty. */
	bool is_left_out;
	/* GsElf, borrowed: the files that `scan` names. */
	GPtrArray *scanned;
} GsDraft;

/* Adds the entries that `files` describes, but for paths in `taken`. `licence` may be NULL. */
bool gs_draft_add_files(GsDraft *draft, GHashTable *taken, const char *root, const GsEntry *licence,
			GError **error);

/*
 * Checks the entries and turns them into the package's files, with their folders. `occupied` holds
 * the path of every file and link of the group.
 */
bool gs_draft_finish_files(GsDraft *draft, GHashTable *occupied, const GsNode *format,
			   GError **error);

/* Finds the ELF files to scan, and sets the fact glibc. */
bool gs_draft_scan(GsDraft *draft, GError **error);
/* `drafts` are those of the group, all scanned. */
bool gs_draft_relate(GsDraft *draft, const GPtrArray *drafts, const GsNode *format, GError **error);

bool gs_draft_write_scripts(GsDraft *draft, GsFormat format, GError **error);
