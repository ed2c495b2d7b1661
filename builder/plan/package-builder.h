/* One package of one format while it is being planned, and the steps that complete it. */
#pragma once

#include "builder/model/package.h"
#include "builder/recipe/scope.h"

typedef struct {
	/* Its map in the product recipe. */
	const GsYaml *recipe;
	GsScope *scope;
	/* GsEntry, at their installed paths. */
	GPtrArray *entries;
	GsPackage *package;
	/* Its `when` fails, or it would be empty. */
	bool is_left_out;
	/* GsElf, borrowed: the files that `scan` names. */
	GPtrArray *scanned;
} GsPackageBuilder;

/* Adds the entries that `files` describes, but for paths in `taken`. `licence` may be NULL. */
GS_MUST_CHECK bool gs_package_builder_add_files(GsPackageBuilder *builder, GHashTable *taken,
						const char *root, const GsEntry *licence,
						GError **error);

/*
 * Checks the entries and turns them into the package's files, with their folders. `occupied` holds
 * the path of every file and link of the group.
 */
GS_MUST_CHECK bool gs_package_builder_finish_files(GsPackageBuilder *builder, GHashTable *occupied,
						   const GsYaml *format, GError **error);

/* Finds the ELF files to scan, and sets the fact glibc. */
GS_MUST_CHECK bool gs_package_builder_scan(GsPackageBuilder *builder, GError **error);
/* `builders` are those of the group, all scanned. */
GS_MUST_CHECK bool gs_package_builder_relate(GsPackageBuilder *builder, const GPtrArray *builders,
					     const GsYaml *format, GError **error);

GS_MUST_CHECK bool gs_package_builder_write_scripts(GsPackageBuilder *builder, GsFormat format,
						    GError **error);
