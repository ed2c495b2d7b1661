/* Plans a product that comes from no download, as plan.h declares. */
#include "builder/base/text.h"
#include "builder/plan/plan.h"
#include "builder/plan/product.h"
#include "builder/recipe/architecture-facts.h"
#include "builder/recipe/fact-names.h"

static void add_given_file(void *path, void *content, void *tree)
{
	g_ptr_array_add(tree, gs_entry_new_generated(path, content, path));
}

GsGroup *gs_plan_product(const GsRecipes *recipes, const char *product, GHashTable *facts,
			 GHashTable *files, GError **error)
{
	g_autoptr(GHashTable) names = gs_facts_new();
	const GsProductJob job = { .recipes = recipes,
				   .product = gs_recipes_product(recipes, product),
				   .download_facts = names,
				   .facts = facts };
	const char *named = facts ? g_hash_table_lookup(facts, GS_FACT_ARCHITECTURE) : NULL;
	GsArchitecture architecture = GS_X86_64;
	g_autoptr(GPtrArray) entries = gs_tree_new();

	if (!job.product) {
		gs_fail(error, GS_ERROR_SPEC, "there is no product recipe '%s'", product);
		return NULL;
	}
	if (named && !gs_architecture_parse(named, &architecture)) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "'%s' is not an architecture", named);
		return NULL;
	}
	gs_facts_add_architecture(names, architecture);
	if (files)
		g_hash_table_foreach(files, add_given_file, entries);
	gs_tree_sort(entries);

	const GsSourceTree source = { .entries = entries };
	g_autoptr(GsGroup) group = gs_product_begin(&job, error);

	if (!group || !gs_product_complete(&job, &source, group, error))
		return NULL;
	return g_steal_pointer(&group);
}
