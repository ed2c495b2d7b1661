#include "repo/publish/own-packages.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/plan/plan.h"
#include "builder/recipe/fact-names.h"
#include "repo/core/keys.h"
#include "repo/publish/top-files.h"

static const char *const own_products[] = { "doctor", "release", "catalog", NULL };

bool gs_build_is_own(const GsBuild *build)
{
	return g_strv_contains(own_products, build->product);
}

/* Returns the catalog lines of the groups and the builds, sorted and without repeats. */
static GBytes *catalog_text(const GPtrArray *groups, const GPtrArray *builds)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new();
	GString *text = g_string_new(NULL);
	const char *previous = NULL;

	gs_array_foreach (const GsGroup, group, groups)
		gs_array_foreach (const GsPackage, package, group->packages[GS_DEB])
			g_ptr_array_extend(lines, package->catalog, NULL, NULL);
	gs_array_foreach (const GsBuild, build, builds)
		g_ptr_array_extend(lines, build->catalog, NULL, NULL);
	gs_array_sort(lines, (GCompareFunc)strcmp);
	gs_array_foreach (const char, line, lines) {
		if (g_strcmp0(line, previous) != 0)
			g_string_append_printf(text, "%s\n", line);
		previous = line;
	}
	return g_string_free_to_bytes(text);
}

/* An older gpu-stack must not lower the version, or clients would stop upgrading these packages. */
static const char *own_packages_version(const GsRecords *records)
{
	const char *version = GS_VERSION;

	gs_array_foreach (const GsBuild, build, records->builds)
		if (gs_build_is_own(build) && gs_version_compare(build->version, version) > 0)
			version = build->version;
	return version;
}

bool gs_own_packages_plan(GsRepository *repository, GPtrArray *groups, const GPtrArray *builds,
			  GError **error)
{
	const GsRecipes *recipes = gs_repository_recipes(repository, error);

	if (!recipes)
		return false;

	g_autoptr(GHashTable) facts = gs_top_files_facts(repository);
	g_autoptr(GBytes) catalog = catalog_text(groups, builds);
	g_autoptr(GBytes) armored = gs_keys_public(repository, true);
	g_autoptr(GBytes) binary = gs_keys_public(repository, false);

	gs_facts_set(facts, GS_FACT_VERSION,
		     own_packages_version(gs_repository_records(repository)));
	for (const char *const *product = own_products; *product; product++) {
		g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);

		if (g_str_equal(*product, "release")) {
			g_hash_table_insert(files, "keys/gpu-stack.asc", armored);
			g_hash_table_insert(files, "keys/gpu-stack.gpg", binary);
		} else if (g_str_equal(*product, "catalog")) {
			g_hash_table_insert(files, "catalog", catalog);
		}
		GsGroup *group = gs_plan_product(recipes, *product, facts, files, error);

		if (!group)
			return false;
		g_ptr_array_add(groups, group);
	}
	return true;
}
