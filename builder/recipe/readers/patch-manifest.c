/*
 * This reader follows payload/install_manifest of a CUDA patch, which has lines of the form
 * "copy SOURCE CUDADIR DESTINATION".
 */
#include "builder/base/array.h"
#include "builder/base/glob.h"
#include "builder/base/text.h"
#include "builder/recipe/readers/readers-private.h"

enum {
	MAX_LINES = 1000,
	/* Each further wildcard multiplies the cost of a match that fails. */
	MAX_WILDCARDS = 3
};

/* Returns the end of `path`, from the file or folder that the glob matches; or NULL. */
static const char *matched_part(const char *glob, const char *path)
{
	for (const char *start = path; start;) {
		const char *slash = strchr(start, '/');
		g_autofree char *above =
			g_strndup(path, slash ? (size_t)(slash - path) : strlen(path));

		if (gs_glob_match(glob, above, NULL))
			return start;
		start = slash ? slash + 1 : NULL;
	}
	return NULL;
}

static bool is_usable(const GPtrArray *words)
{
	unsigned wildcards = 0;

	if (words->len != 4 || !g_str_equal(words->pdata[0], "copy") ||
	    !g_str_equal(words->pdata[2], "CUDADIR"))
		return false;
	for (const char *at = words->pdata[1]; *at; at++)
		wildcards += *at == '*' || *at == '{';
	return wildcards <= MAX_WILDCARDS;
}

GS_MUST_CHECK static bool follow_line(const GPtrArray *from, const GPtrArray *words,
				      GHashTable *placed, GHashTable *used, GError **error)
{
	if (!is_usable(words))
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "expected: copy SOURCE CUDADIR DESTINATION");
	g_autofree char *glob = gs_input_clean_path("payload", words->pdata[1], error);

	if (!glob)
		return false;

	g_autofree char *relative = g_strconcat("./", words->pdata[3], NULL);
	g_autofree char *folder = gs_input_clean_path("", relative, error);
	bool found = false;

	if (!folder)
		return false;
	/* A destination may name the copy itself, instead of the folder that it goes into. */
	if (g_str_equal(gs_path_name(folder), gs_path_name(glob)))
		folder[gs_path_name(folder) - folder] = '\0';
	gs_array_foreach (GsEntry, entry, from) {
		const char *part = matched_part(glob, entry->path);

		if (!part)
			continue;
		g_autofree char *path = g_build_filename(folder, part, NULL);
		GsEntry *moved = gs_entry_copy_to(entry, path);

		g_hash_table_replace(placed, moved->path, moved);
		g_hash_table_add(used, entry);
		found = true;
	}
	return found || gs_fail(error, GS_ERROR_BAD_INPUT, "nothing matches %s", glob);
}

bool gs_read_patch_manifest(GsReading *reading, GError **error)
{
	static const char name[] = "payload/install_manifest";
	g_auto(GStrv) lines = gs_reading_lines(reading, name, error);
	g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) placed =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)gs_entry_free);

	if (!lines)
		return false;
	if (g_strv_length(lines) > MAX_LINES)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "%s is past the limit of %d lines", name,
			       MAX_LINES);
	for (size_t i = 0; lines[i]; i++) {
		g_autoptr(GPtrArray) words = gs_text_words(lines[i]);

		if (words->len > 0 && *(char *)words->pdata[0] != '#' &&
		    !follow_line(reading->entries, words, placed, used, error))
			return gs_fail_in(error, "%s line %zu", name, i + 1);
	}
	gs_reading_replace(reading, gs_tree_from_table(placed), used,
			   "not in the patch's manifest");
	return true;
}
