#include "builder/recipe/recipes.h"

#include "builder/base/array.h"
#include "builder/base/glob.h"
#include "builder/base/text.h"
#include "builder/recipe/declarations.h"
#include "builder/recipe/readers/readers.h"
#include "builder/recipe/references.h"
#include "builder/recipe/schema.h"
#include "builder/recipe/spelling.h"

enum {
	MAX_ANCESTORS = 16
};

struct GsRecipes {
	const GsSpecs *specs;
	GsYaml *formats;
	/* The set that each recipe's `known_facts` borrows. */
	GHashTable *known_facts;
	/* Each GsRecipe that is in force. The two lists below borrow from this one. */
	GPtrArray *all;
	GPtrArray *downloads;
	GPtrArray *products;
};

static void recipe_free(GsRecipe *recipe)
{
	g_free(recipe->name);
	gs_yaml_free(recipe->root);
	g_clear_pointer(&recipe->optional_facts, g_hash_table_unref);
	g_free(recipe);
}

static bool is_recipe_file(const GsSpecFile *file)
{
	return gs_glob_match("recipes/**/*.{yaml,yml}", file->path, NULL) ||
	       (file->from_lab && gs_glob_match("*.{yaml,yml}", file->path, NULL) &&
		!gs_glob_match("{formats,distros,link-targets}.yaml", file->path, NULL));
}

/* A lab's recipes come after the built-in ones, so the last of a name is in force. */
static GsRecipe *find_last(const GPtrArray *recipes, const char *name, const GsRecipe *before)
{
	GsRecipe *found = NULL;

	gs_array_foreach (GsRecipe, recipe, recipes) {
		if (recipe == before)
			break;
		if (g_str_equal(recipe->name, name))
			found = recipe;
	}
	return found;
}

/* Returns a GsRecipe for each file as it is written, even one that a lab has replaced. */
GS_MUST_CHECK static GPtrArray *parse_all(const GsSpecs *specs, GError **error)
{
	g_autoptr(GPtrArray) parsed = gs_array_new(recipe_free);

	gs_array_foreach (const GsSpecFile, file, gs_specs_all(specs)) {
		if (!is_recipe_file(file))
			continue;

		const char *name = gs_path_name(file->path);
		GsRecipe *recipe = g_new(GsRecipe, 1);

		*recipe = (GsRecipe){ .name = g_strndup(name, strrchr(name, '.') - name),
				      .root = gs_yaml_parse(file, error),
				      .from_lab = file->from_lab };
		g_ptr_array_add(parsed, recipe);
		if (!recipe->root || !gs_schema_check_recipe(recipe->root, error))
			return NULL;

		const GsRecipe *namesake = find_last(parsed, recipe->name, recipe);

		if (namesake && namesake->from_lab == recipe->from_lab) {
			gs_yaml_fail(recipe->root, error, "%s has the same name",
				     namesake->root->origin);
			return NULL;
		}
	}
	return g_steal_pointer(&parsed);
}

/* Returns a copy of the recipe's root, merged with those of its ancestors. */
GS_MUST_CHECK static GsYaml *inherit(const GPtrArray *parsed, const GsRecipe *recipe, int depth,
				     GError **error)
{
	const GsYaml *extends = gs_yaml_get(recipe->root, "extends");

	if (!extends)
		return gs_yaml_merge(recipe->root, NULL);

	const GsRecipe *parent = find_last(
		parsed, extends->text, g_str_equal(extends->text, recipe->name) ? recipe : NULL);

	if (!parent || depth > MAX_ANCESTORS) {
		gs_yaml_fail(extends, error,
			     parent ? "extending '%s' goes round in a circle"
				    : "there is no recipe '%s' to extend",
			     extends->text);
		return NULL;
	}
	g_autoptr(GsYaml) inherited = inherit(parsed, parent, depth + 1, error);

	if (!inherited)
		return NULL;
	return gs_yaml_merge(recipe->root, inherited);
}

static void merge_each_package(GsYaml *root)
{
	const GsYaml *packages = gs_yaml_get(root, "packages");

	for (unsigned i = 0; packages && i < packages->children->len; i++) {
		g_autoptr(GsYaml) own = packages->children->pdata[i];

		packages->children->pdata[i] =
			gs_yaml_merge(own, gs_yaml_get(root, "each-package"));
	}
}

static bool fail_unknown(const GPtrArray *known, const char *kind, const GsYaml *name,
			 GError **error)
{
	GsSpelling spelling = { .typed = name->text };

	gs_array_foreach (const GsRecipe, recipe, known)
		gs_spelling_consider(&spelling, recipe->name);
	gs_spelling_fail(&spelling, kind, error);
	return gs_spec_fail_at(name->origin, name->line, error);
}

GS_MUST_CHECK static bool check_download(const GsRecipes *recipes, const GsYaml *root,
					 GError **error)
{
	const GsYaml *product = gs_yaml_get(root, "product");

	if (product && !gs_recipes_product(recipes, product->text))
		return fail_unknown(recipes->products, "product", product, error);
	if (product && gs_yaml_get(root, "skip"))
		return gs_yaml_fail(product, error, "a recipe with 'skip' feeds no product");
	gs_yaml_foreach (name, gs_yaml_get(root, "also"))
		if (!gs_recipes_download(recipes, name->text))
			return fail_unknown(recipes->downloads, "download recipe", name, error);
	gs_yaml_foreach (reader, gs_yaml_get(root, "readers"))
		if (!gs_reader_find(reader->text, error))
			return gs_spec_fail_at(reader->origin, reader->line, error);
	return true;
}

GS_MUST_CHECK static bool check_product(const GsYaml *root, GError **error)
{
	const GsYaml *packages = gs_yaml_get(root, "packages");

	if (!packages)
		return gs_yaml_fail(root, error, "a product needs 'packages'");
	/* This is how a misspelt id shows in a recipe that extends another. */
	gs_array_foreach (const GsYaml, package, packages->children)
		if (!gs_yaml_get(package, "name"))
			return gs_yaml_fail(package, error,
					    "'name' is missing from the package '%s'",
					    package->key);
	gs_yaml_foreach (rule, gs_yaml_get(root, "split")) {
		const GsYaml *package = gs_yaml_get(rule, "package");

		if (!package && !gs_yaml_get(rule, "drop") && !gs_yaml_get(rule, "refuse"))
			return gs_yaml_fail(rule, error,
					    "the rule needs 'package', 'drop' or 'refuse'");
		if (package && !gs_yaml_get(packages, package->text))
			return gs_yaml_fail(package, error, "'%s' is not among 'packages'",
					    package->text);
	}
	return true;
}

static bool is_extended(const GPtrArray *parsed, const GsRecipe *recipe)
{
	gs_array_foreach (const GsRecipe, other, parsed)
		if (g_strcmp0(gs_yaml_text(other->root, "extends"), recipe->name) == 0)
			return true;
	return false;
}

/* A recipe that is neither a download's nor a product's serves only to be extended. */
static bool is_abstract(const GsRecipe *recipe)
{
	return !gs_yaml_get(recipe->root, "match") && !gs_yaml_get(recipe->root, "group");
}

GS_MUST_CHECK static bool check_purpose(const GsRecipes *recipes, const GsRecipe *recipe,
					const GPtrArray *parsed, GError **error)
{
	const GsYaml *root = recipe->root;

	if (recipe->from_lab && is_abstract(recipe) && !is_extended(parsed, recipe))
		return gs_yaml_fail(root, error,
				    "'match' is missing, so the recipe would fit no download");
	if (gs_yaml_get(root, "match") && !check_download(recipes, root, error))
		return false;
	return !gs_yaml_get(root, "group") || check_product(root, error);
}

static int priority_of(const GsRecipe *recipe)
{
	const char *text = gs_yaml_text(recipe->root, "priority");

	return text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
}

static int compare_trial_order(const GsRecipe *a, const GsRecipe *b)
{
	return a->from_lab != b->from_lab ? b->from_lab - a->from_lab
					  : priority_of(b) - priority_of(a);
}

GS_MUST_CHECK static bool load_formats(GsRecipes *recipes, GError **error)
{
	const GsSpecFile *file = gs_specs_get(recipes->specs, "formats.yaml", error);

	if (!file)
		return false;
	recipes->formats = gs_yaml_parse(file, error);
	return recipes->formats && gs_schema_check_formats(recipes->formats, error);
}

/* Fills the lists with the recipes that are in force. */
GS_MUST_CHECK static bool resolve(GsRecipes *recipes, const GPtrArray *parsed, GError **error)
{
	gs_array_foreach (const GsRecipe, own, parsed) {
		if (find_last(parsed, own->name, NULL) != own)
			continue;

		GsYaml *root = inherit(parsed, own, 0, error);

		if (!root)
			return false;
		merge_each_package(root);

		GsRecipe *recipe = g_new(GsRecipe, 1);

		*recipe = (GsRecipe){ .name = g_strdup(own->name),
				      .root = root,
				      .from_lab = own->from_lab };
		g_ptr_array_add(recipes->all, recipe);
		if (gs_yaml_get(root, "match"))
			g_ptr_array_add(recipes->downloads, recipe);
		if (gs_yaml_get(root, "group"))
			g_ptr_array_add(recipes->products, recipe);
	}
	gs_array_sort(recipes->downloads, (GCompareFunc)compare_trial_order);
	return true;
}

/* Returns the set of facts of the engine, the formats and the built-in recipes. */
static GHashTable *common_facts(const GsRecipes *recipes, const GPtrArray *parsed)
{
	GHashTable *names = gs_declarations_of_engine();

	gs_declarations_add_formats(names, recipes->formats);
	gs_array_foreach (const GsRecipe, recipe, parsed)
		if (!recipe->from_lab)
			gs_declarations_add_recipe(names, recipe->root);
	return names;
}

static void declare_facts(GsRecipes *recipes, const GPtrArray *parsed)
{
	recipes->known_facts = common_facts(recipes, parsed);
	gs_array_foreach (const GsRecipe, recipe, parsed)
		if (recipe->from_lab)
			gs_declarations_add_recipe(recipes->known_facts, recipe->root);
	gs_array_foreach (GsRecipe, recipe, recipes->all) {
		recipe->known_facts = recipes->known_facts;
		recipe->optional_facts =
			gs_declarations_optional(recipe, recipes->downloads, recipes->known_facts);
	}
}

GS_MUST_CHECK static bool check_references(const GsRecipes *recipes, const GPtrArray *parsed,
					   GError **error)
{
	g_autoptr(GHashTable) common = common_facts(recipes, parsed);
	g_autoptr(GsReferences) references = gs_references_new(recipes->specs, common);

	gs_array_foreach (const GsRecipe, recipe, recipes->all) {
		const char *fed = gs_yaml_text(recipe->root, "product");

		if (!is_abstract(recipe) &&
		    !gs_references_check_recipe(references, recipe,
						fed ? gs_recipes_product(recipes, fed) : NULL,
						error))
			return false;
	}
	return gs_references_check_formats(references, recipes->formats, recipes->known_facts,
					   error) &&
	       gs_references_finish(references, error);
}

static bool has_lab_files(const GsSpecs *specs)
{
	gs_array_foreach (const GsSpecFile, file, gs_specs_all(specs))
		if (file->from_lab)
			return true;
	return false;
}

GsRecipes *gs_recipes_load(const GsSpecs *specs, GError **error)
{
	g_autoptr(GPtrArray) parsed = parse_all(specs, error);

	if (!parsed)
		return NULL;

	g_autoptr(GsRecipes) recipes = g_new(GsRecipes, 1);

	*recipes = (GsRecipes){ .specs = specs,
				.all = gs_array_new(recipe_free),
				.downloads = g_ptr_array_new(),
				.products = g_ptr_array_new() };
	if (!load_formats(recipes, error) || !resolve(recipes, parsed, error))
		return NULL;
	gs_array_foreach (const GsRecipe, recipe, recipes->all)
		if (!check_purpose(recipes, recipe, parsed, error))
			return NULL;
	declare_facts(recipes, parsed);
	/* The built-in files agree with each other, as each test with --specs shows. */
	if (has_lab_files(specs) && !check_references(recipes, parsed, error))
		return NULL;
	return g_steal_pointer(&recipes);
}

void gs_recipes_free(GsRecipes *recipes)
{
	if (!recipes)
		return;
	gs_yaml_free(recipes->formats);
	g_clear_pointer(&recipes->known_facts, g_hash_table_unref);
	g_ptr_array_unref(recipes->downloads);
	g_ptr_array_unref(recipes->products);
	g_ptr_array_unref(recipes->all);
	g_free(recipes);
}

const GsSpecs *gs_recipes_specs(const GsRecipes *recipes)
{
	return recipes->specs;
}

const GPtrArray *gs_recipes_downloads(const GsRecipes *recipes)
{
	return recipes->downloads;
}

const GPtrArray *gs_recipes_products(const GsRecipes *recipes)
{
	return recipes->products;
}

const GsRecipe *gs_recipes_product(const GsRecipes *recipes, const char *name)
{
	return find_last(recipes->products, name, NULL);
}

const GsRecipe *gs_recipes_download(const GsRecipes *recipes, const char *name)
{
	return find_last(recipes->downloads, name, NULL);
}

const GsYaml *gs_recipes_format(const GsRecipes *recipes, GsFormat format)
{
	return gs_yaml_get(recipes->formats, gs_format_names[format]);
}

static bool has_name(const GsRecipe *recipe, const char *file_name)
{
	g_autofree char *lower = g_ascii_strdown(file_name, -1);

	gs_yaml_foreach (glob, gs_yaml_get(recipe->root, "names"))
		if (gs_glob_match(glob->text, lower, NULL))
			return true;
	return false;
}

bool gs_recipes_expect_name(const GsRecipes *recipes, const char *file_name)
{
	gs_array_foreach (const GsRecipe, recipe, recipes->downloads)
		if (has_name(recipe, file_name))
			return true;
	return false;
}

const char *gs_recipes_reason_to_skip(const GsRecipes *recipes, const char *file_name)
{
	gs_array_foreach (const GsRecipe, recipe, recipes->downloads) {
		if (!has_name(recipe, file_name))
			continue;
		/* A lab's recipe takes what the built-in ones would skip. */
		if (recipe->from_lab || gs_yaml_text(recipe->root, "skip"))
			return gs_yaml_text(recipe->root, "skip");
	}
	return NULL;
}
