/* The readers and probes that readers.c lists, and what they share. docs/downloads.md has each. */
#pragma once

#include "builder/recipe/readers/readers.h"

GS_MUST_CHECK bool gs_read_cuda_manifest(GsComponent *component, GsStore *store, GError **error);
GS_MUST_CHECK bool gs_read_driver_manifest(GsComponent *component, GsStore *store, GError **error);
GS_MUST_CHECK bool gs_read_patch_manifest(GsComponent *component, GsStore *store, GError **error);
GS_MUST_CHECK bool gs_read_library_links(GsComponent *component, GsStore *store, GError **error);
GS_MUST_CHECK bool gs_read_toolkit_links(GsComponent *component, GsStore *store, GError **error);

GS_MUST_CHECK bool gs_probe_supported_gpus(const GPtrArray *tree, GsStore *store, char **value,
					   GError **error);
GS_MUST_CHECK bool gs_probe_built_for_cuda(const GPtrArray *tree, GsStore *store, char **value,
					   GError **error);

/* The lines of the first file that the glob matches. */
GS_MUST_CHECK char **gs_reader_lines(const GPtrArray *tree, const char *glob, GsStore *store,
				     GError **error);

/*
 * Takes `entries` in place of the component's. Each former entry that is not in the set `used` is
 * dropped under the name `rule`.
 */
void gs_reader_replace(GsComponent *component, GPtrArray *entries, GHashTable *used,
		       const char *rule);

/* A copy of the entry at another path. */
GsEntry *gs_entry_copy_to(const GsEntry *entry, const char *path);
/* A sorted tree of copies of the table's values (GsEntry). */
GPtrArray *gs_reader_collect(GHashTable *entries);
