/*
 * This probe finds the PCI ids of the cards that a driver supports. A driver's lists also name the
 * cards that it has dropped, and those are left out.
 */
#include "builder/base/array.h"
#include "builder/base/json.h"
#include "builder/recipe/readers/probes-private.h"

static void add_matches(GHashTable *ids, const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *id = g_match_info_fetch(match, 1);

		g_hash_table_add(ids, g_ascii_strdown(id, -1));
	}
}

static void add_from_json(GHashTable *ids, char *text)
{
	g_autoptr(json_t) document = json_loads(text, 0, NULL);
	g_autoptr(GString) current = g_string_new(NULL);
	json_t *chip;
	size_t i;

	json_array_foreach (json_object_get(document, "chips"), i, chip) {
		const char *id = gs_json_text(chip, "devid");

		if (id && !json_object_get(chip, "legacybranch"))
			g_string_append_printf(current, "%s\n", id);
	}
	add_matches(ids, "^0x([[:xdigit:]]{4})$", current->str);
}

/* In a row, the device's id may be followed by those of a board. */
static void add_from_appendix(GHashTable *ids, char *text)
{
	char *start = strstr(text, "Device PCI ID");
	char *legacy = start ? strstr(start, "Below are the legacy GPUs") : NULL;

	if (!legacy)
		return;
	*legacy = '\0';
	add_matches(ids,
		    "^(?:<td>| {2,8}\\S.{0,60}? {2,})(?:0x)?([0-9A-F]{4})"
		    "(?: (?:0x)?[0-9A-F]{4}){0,2}(?:</td>| {2,}\\S{1,3} *$| *$)",
		    start);
}

bool gs_probe_supported_gpus(const GPtrArray *tree, GsStore *store, char **value, GError **error)
{
	static const struct {
		const char *glob;
		void (*add)(GHashTable *ids, char *text);
	} lists[] = { { "**/supported-gpus.json", add_from_json },
		      { "**/supportedchips.html", add_from_appendix },
		      { "{,docs/,usr/share/doc/,var/*/*/usr/share/doc/*nvidia*/}README.txt",
			add_from_appendix } };
	g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(lists) && g_hash_table_size(ids) == 0; i++) {
		const GsEntry *file = gs_tree_find_file(tree, lists[i].glob);

		if (!file)
			continue;

		g_autofree char *text = gs_entry_read(file, store, NULL, error);

		if (!text)
			return false;
		lists[i].add(ids, text);
	}
	g_autofree void **keys = g_hash_table_get_keys_as_array(ids, NULL);

	for (void **key = keys; *key; key++)
		g_ptr_array_add(sorted, *key);
	gs_array_sort(sorted, (GCompareFunc)strcmp);
	*value = gs_strings_join(sorted, " ");
	return true;
}
