#include "repo/core/lineage.h"

#include "builder/base/array.h"
#include "repo/core/names.h"

typedef struct {
	unsigned serial;
	/* The highest snapshot number so far. */
	unsigned snapshot;
	/* The digest of the manifest's text, without the line for the lineage itself. */
	char sha256[GS_SHA256_SIZE];
} State;

struct GsLineage {
	/* Its keys are State, in the order of their serials. Two branches may share a serial. */
	GTree *states;
	/* Maps "PACKAGE VERSION" to the highest release. */
	GTree *releases;
};

static int compare_states(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const State *left = a, *right = b;

	if (left->serial != right->serial)
		return left->serial < right->serial ? -1 : 1;
	return strcmp(left->sha256, right->sha256);
}

static int compare_names(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

#define tree_foreach(node, tree)                                                                   \
	for (GTreeNode *node = g_tree_node_first(tree); node; (node) = g_tree_node_next(node))

GsLineage *gs_lineage_new(void)
{
	GsLineage *lineage = g_new(GsLineage, 1);

	*lineage = (GsLineage){ g_tree_new_full(compare_states, NULL, g_free, NULL),
				g_tree_new_full(compare_names, NULL, g_free, NULL) };
	return lineage;
}

void gs_lineage_free(GsLineage *lineage)
{
	if (!lineage)
		return;
	g_tree_unref(lineage->states);
	g_tree_unref(lineage->releases);
	g_free(lineage);
}

static void add_state(GsLineage *lineage, const State *state)
{
	g_tree_insert(lineage->states, g_memdup2(state, sizeof *state), NULL);
}

static bool has_state(const GsLineage *lineage, GTreeNode *state)
{
	return g_tree_lookup_node(lineage->states, g_tree_node_key(state)) != NULL;
}

void gs_lineage_add_release(GsLineage *lineage, const char *package, const char *version,
			    unsigned release)
{
	if (release > gs_lineage_release(lineage, package, version))
		g_tree_insert(lineage->releases, g_strconcat(package, " ", version, NULL),
			      GUINT_TO_POINTER(release));
}

unsigned gs_lineage_release(const GsLineage *lineage, const char *package, const char *version)
{
	g_autofree char *key = g_strconcat(package, " ", version, NULL);

	return GPOINTER_TO_UINT(g_tree_lookup(lineage->releases, key));
}

GS_MUST_CHECK static bool read_line(GsLineage *lineage, char **words)
{
	State state = { 0 };
	unsigned release;

	if (g_strcmp0(words[0], "release") == 0) {
		if (g_strv_length(words) != 4 || !gs_manifest_parse_number(words[3], &release))
			return false;
		gs_lineage_add_release(lineage, words[1], words[2], release);
	} else if (g_strcmp0(words[0], "state") == 0) {
		if (g_strv_length(words) != 4 ||
		    !gs_manifest_parse_number(words[1], &state.serial) ||
		    !gs_manifest_parse_number(words[2], &state.snapshot) ||
		    g_strlcpy(state.sha256, words[3], GS_SHA256_SIZE) != GS_SHA256_SIZE - 1)
			return false;
		add_state(lineage, &state);
	}
	return true;
}

bool gs_lineage_read(GsLineage *lineage, const char *text, size_t len, GError **error)
{
	g_autofree char *copy = g_strndup(len ? text : "", len);
	char *rest = copy;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		g_auto(GStrv) words = g_strsplit(line, " ", 5);

		if (!read_line(lineage, words))
			return gs_fail(error, GS_ERROR_BAD_INPUT,
				       "\"%.80s\" is not a line of " GS_LINEAGE_NAME, line);
	}
	return true;
}

char *gs_lineage_text(const GsLineage *lineage)
{
	GString *text = g_string_new(NULL);

	tree_foreach (node, lineage->states) {
		const State *state = g_tree_node_key(node);

		g_string_append_printf(text, "state %u %u %s\n", state->serial, state->snapshot,
				       state->sha256);
	}
	tree_foreach (node, lineage->releases)
		g_string_append_printf(text, "release %s %u\n", (char *)g_tree_node_key(node),
				       GPOINTER_TO_UINT(g_tree_node_value(node)));
	return g_string_free(text, FALSE);
}

void gs_lineage_add_manifest(GsLineage *lineage, const GsManifest *manifest)
{
	g_autoptr(GsManifest) rest = gs_manifest_copy(manifest);
	g_autoptr(GPtrArray) files = gs_manifest_files(manifest);
	State state = { manifest->serial, gs_manifest_last_snapshot(manifest), "" };

	gs_array_foreach (const GsPublicFile, file, files) {
		g_auto(GStrv) parts = gs_name_split_deb(file->path);
		unsigned release;

		if (parts && gs_manifest_parse_number(parts[2], &release))
			gs_lineage_add_release(lineage, parts[0], parts[1], release);
	}
	if (manifest->is_subset || manifest->serial == 0)
		return;
	g_hash_table_remove(rest->files, GS_LINEAGE_NAME);

	g_autofree char *text = gs_manifest_text(rest);

	gs_digest_data(GS_SHA256, text, strlen(text), state.sha256);
	add_state(lineage, &state);
}

void gs_lineage_merge(GsLineage *lineage, const GsLineage *other)
{
	g_autofree char *text = gs_lineage_text(other);

	gs_ignore_failure(gs_lineage_read(lineage, text, strlen(text), NULL));
}

unsigned gs_lineage_first_serial(const GsLineage *lineage)
{
	GTreeNode *first = g_tree_node_first(lineage->states);

	return first ? ((const State *)g_tree_node_key(first))->serial : 0;
}

bool gs_lineage_continues(const GsLineage *lineage, const GsLineage *other)
{
	GTreeNode *latest = g_tree_node_last(other->states);

	return latest && has_state(lineage, latest);
}

unsigned gs_lineage_common_snapshot(const GsLineage *lineage, const GsLineage *other)
{
	unsigned highest = 0;

	tree_foreach (node, other->states)
		if (has_state(lineage, node))
			highest = MAX(highest, ((const State *)g_tree_node_key(node))->snapshot);
	return highest;
}

unsigned gs_lineage_last_snapshot(const GsLineage *lineage)
{
	return gs_lineage_common_snapshot(lineage, lineage);
}
