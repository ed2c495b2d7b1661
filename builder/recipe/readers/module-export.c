/*
 * This reader takes the facts from the description in a file of `gpu-doctor module --export`, and
 * holds each module against them. docs/repository-format.md has the format.
 */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/fact-names.h"
#include "builder/recipe/readers/readers-private.h"
#include "builder/store/modinfo.h"

#define DESCRIPTION "gpu-stack-modules.txt"
#define FORMAT "1"

static const struct {
	const char *key, *pattern, *fact;
} lines[] = {
	{ "driver", "^\\d+(\\.\\d+)+$", GS_FACT_VERSION },
	{ "flavour", "^(open|proprietary)$", GS_FACT_FLAVOUR },
	{ "modules", "^nvidia[a-z-]*( nvidia[a-z-]*){0,15}$", GS_FACT_MODULES },
	{ "distribution", "^[a-z][a-z0-9._-]*$", GS_FACT_DISTRIBUTION },
	{ "packages", "^(deb|rpm)$", GS_FACT_KERNEL_FORMAT },
	{ "kernel", "^\\d+\\.\\d[\\w.+-]*$", GS_FACT_KERNEL },
	{ "kernel-version", "^(\\d[\\w.+:~-]*)?$", NULL },
};

static const char *field(GHashTable *table, const char *key)
{
	const char *value = g_hash_table_lookup(table, key);

	return value ? value : "";
}

GS_MUST_CHECK static bool read_description(GsReading *reading, GHashTable *said, GError **error)
{
	g_auto(GStrv) text = gs_reading_lines(reading, DESCRIPTION, error);

	if (!text)
		return false;
	for (char **line = text; *line; line++) {
		g_auto(GStrv) pair = g_strsplit(*line, "=", 2);

		if (!pair[0] || !pair[1])
			continue;
		if (g_hash_table_contains(said, g_strstrip(pair[0])))
			return gs_fail(error, GS_ERROR_BAD_INPUT, "line %td repeats an earlier key",
				       line - text + 1);
		gs_facts_set(said, pair[0], g_strstrip(pair[1]));
	}
	if (!g_str_equal(field(said, "format"), FORMAT))
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "it is damaged, or its format needs a newer gpu-stack");
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		const char *value = g_hash_table_lookup(said, lines[i].key);

		if (!value || !g_regex_match_simple(lines[i].pattern, value, G_REGEX_RAW, 0))
			return gs_fail(error, GS_ERROR_BAD_INPUT, "it has no valid line '%s='",
				       lines[i].key);
		if (lines[i].fact && !gs_reading_set_fact(reading, lines[i].fact, value, error))
			return false;
	}
	return true;
}

/* gpu-doctor makes the same text for a host's kernel, in doctor_prebuilt_package(). */
static char *kernel_id(GHashTable *said)
{
	static const char *const keys[] = { "distribution", "kernel", "kernel-version" };
	g_autoptr(GPtrArray) parts = gs_array_new(g_free);

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (*field(said, keys[i]))
			g_ptr_array_add(parts, g_strcanon(g_ascii_strdown(field(said, keys[i]), -1),
							  G_CSET_a_2_z G_CSET_DIGITS, '.'));
	return gs_strings_join(parts, "-");
}

GS_MUST_CHECK static bool expect(const char *what, const char *found, const char *stated,
				 GError **error)
{
	g_autofree char *shown = gs_text_printable(*found ? found : "(none)");

	return g_str_equal(found, stated) ||
	       gs_fail(error, GS_ERROR_BAD_INPUT, "it is for %s %s, but " DESCRIPTION " says %s",
		       what, shown, stated);
}

/* Only nvidia.ko has a version in every driver, and a licence that tells the flavour. */
GS_MUST_CHECK static bool check_module(GsStore *store, const GsEntry *entry, bool is_main,
				       GHashTable *said, GError **error)
{
	g_autoptr(GHashTable) info = gs_modinfo_read(store, entry->member, error);

	if (!info)
		return false;

	const char *magic = field(info, "vermagic"), *version = field(info, "version");
	g_autofree char *kernel = g_strndup(magic, strcspn(magic, " "));
	const char *flavour = strstr(field(info, "license"), "MIT") ? "open" : "proprietary";

	return expect("kernel", kernel, field(said, "kernel"), error) &&
	       (!(is_main || *version) ||
		expect("driver", version, field(said, "driver"), error)) &&
	       (!is_main || expect("the flavour", flavour, field(said, "flavour"), error));
}

bool gs_read_module_export(GsReading *reading, GError **error)
{
	g_autoptr(GHashTable) said = gs_facts_new();
	g_autoptr(GPtrArray) listed = gs_array_new(g_free);

	if (!read_description(reading, said, error))
		return gs_fail_in(error, DESCRIPTION);

	g_autoptr(GPtrArray) modules = gs_text_words(field(said, "modules"));
	g_autofree char *id = kernel_id(said);
	const GsArchitectureInfo *architecture =
		&gs_architectures[gs_reading_architecture(reading)];

	gs_strings_add(modules, "nvidia");
	gs_array_foreach (const char, name, modules) {
		char *path = g_strdup_printf("modules/%s.ko", name);
		const GsEntry *entry = gs_tree_find_file(reading->entries, path);

		g_ptr_array_add(listed, path);
		if (!entry)
			return gs_fail(error, GS_ERROR_BAD_INPUT, "it has no file %s", path);
		if (!check_module(reading->store, entry, g_str_equal(name, "nvidia"), said, error))
			return gs_fail_in(error, "%s", path);
		if (entry->member->elf->machine != architecture->elf_machine)
			return gs_fail(error, GS_ERROR_BAD_INPUT,
				       "%s is not for %s, as another module is", path,
				       architecture->name);
	}
	/* Whatever is in that folder gets the repository's signature. */
	gs_array_foreach (const GsEntry, entry, reading->entries)
		if (g_str_has_prefix(entry->path, "modules/") &&
		    !gs_strings_contain(listed, entry->path))
			return gs_fail(error, GS_ERROR_BAD_INPUT, DESCRIPTION " does not list %s",
				       entry->origin);
	return gs_reading_set_fact(reading, GS_FACT_KERNEL_ID, id, error);
}
