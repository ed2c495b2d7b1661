#include "builder/recipe/declarations.h"

#include "builder/base/array.h"
#include "builder/recipe/fact-names.h"
#include "builder/recipe/readers/readers.h"

static void add_name(GHashTable *names, const char *name)
{
	if (!g_hash_table_contains(names, name))
		g_hash_table_add(names, g_strdup(name));
}

/* The list ends with NULL. */
static void add_names(GHashTable *names, const char *const *list)
{
	for (; *list; list++)
		add_name(names, *list);
}

static GHashTable *set_of(const char *const *list)
{
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	add_names(names, list);
	return names;
}

GHashTable *gs_declarations_of_engine(void)
{
	return set_of((const char *[]){ GS_DOWNLOAD_FACTS, GS_READER_FACTS, GS_LOCAL_FACTS, NULL });
}

static const GPtrArray *values_of(const GsYaml *map)
{
	return map ? map->children : NULL;
}

/* `owner` is a recipe, a package or a format, and may be NULL. */
static void add_definitions(GHashTable *names, const GsYaml *owner)
{
	const GPtrArray *definitions = values_of(gs_yaml_get(owner, "facts"));

	gs_array_foreach (const GsYaml, definition, definitions)
		add_name(names, definition->key);
}

static void add_package(GHashTable *names, const GsYaml *package)
{
	const char *offer = gs_yaml_text(package, "offer");

	add_definitions(names, package);
	if (offer)
		g_hash_table_add(names, g_strconcat(GS_FACT_PREFIX_OFFERED, offer, NULL));
}

void gs_declarations_add_recipe(GHashTable *names, const GsYaml *root)
{
	add_definitions(names, root);
	add_package(names, gs_yaml_get(root, "each-package"));
	gs_array_foreach (const GsYaml, package, values_of(gs_yaml_get(root, "packages")))
		add_package(names, package);
}

void gs_declarations_add_formats(GHashTable *names, const GsYaml *formats)
{
	gs_array_foreach (const GsYaml, format, formats->children)
		add_definitions(names, format);
}

static void add_readers(GHashTable *names, const GsYaml *download)
{
	gs_yaml_foreach (name, gs_yaml_get(download, "readers")) {
		const GsReader *reader = gs_reader_find(name->text, NULL);

		if (reader)
			add_names(names, reader->facts);
	}
}

static void add_if_offer(void *name, void *value G_GNUC_UNUSED, void *names)
{
	if (g_str_has_prefix(name, GS_FACT_PREFIX_OFFERED))
		add_name(names, name);
}

/* A `for-each` product also gets the facts of the downloads of the product that it names. */
static bool feeds(const GsRecipe *download, const GsRecipe *product)
{
	const char *fed = gs_yaml_text(download->root, "product");

	return fed && (g_str_equal(fed, product->name) ||
		       g_strcmp0(fed, gs_yaml_text(product->root, "for-each")) == 0);
}

GHashTable *gs_declarations_optional(const GsRecipe *recipe, const GPtrArray *downloads,
				     GHashTable *known)
{
	GHashTable *names = set_of((const char *[]){ GS_DOWNLOAD_FACTS, NULL });

	add_readers(names, recipe->root);
	g_hash_table_foreach(known, add_if_offer, names);
	if (!gs_yaml_get(recipe->root, "group"))
		return names;
	gs_array_foreach (const GsRecipe, download, downloads)
		if (feeds(download, recipe)) {
			add_definitions(names, download->root);
			add_readers(names, download->root);
		}
	return names;
}
