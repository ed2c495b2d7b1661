/*
 * This target fuzzes recipes: YAML and its schema, then facts, conditions, templates, globs, rules
 * and relations.
 */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/model/package.h"
#include "builder/recipe/rules.h"
#include "builder/recipe/schema.h"
#include "builder/recipe/template.h"

static void expand_all(const GsYaml *yaml, GsScope *scope)
{
	g_autofree char *text = yaml->text ? gs_template_expand(yaml, scope, NULL) : NULL;

	if (text)
		gs_relation_free(gs_relation_parse(text, NULL));
	gs_array_foreach (const GsYaml, child, yaml->children)
		expand_all(child, scope);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static GsSpecs *specs;
	g_autoptr(GBytes) content = g_bytes_new(data, size);
	g_autofree char *text = gs_text_from_file(data, size);
	GsSpecFile file = { "input.yaml", "input.yaml", content, text, true };
	g_autoptr(GsYaml) root = gs_yaml_parse(&file, NULL);

	if (!root || !gs_schema_check_recipe(root, NULL))
		return 0;
	g_autoptr(GPtrArray) tree = gs_tree_new();
	g_autoptr(GPtrArray) dropped = gs_array_new(gs_dropped_free);
	g_autoptr(GHashTable) facts = gs_facts_new();
	GsEntry *link = gs_entry_new("lib64/libcudart.so", GS_SYMLINK, "link");

	link->link = g_strdup("../include/cudnn.h");
	g_ptr_array_add(tree, gs_entry_new_generated("include/cudnn.h", content, "file"));
	g_ptr_array_add(tree, link);
	gs_facts_set(facts, "version", "8.0.61");
	gs_facts_set(facts, "format", "deb");
	specs = specs ? specs : gs_specs_open(NULL, NULL);
	GsScopeContext context = { .specs = specs,
				   .tree = tree,
				   .file_name = "cuda_8.0.61.run",
				   .top_folder = "cuda",
				   .label = "label",
				   .hints = facts };
	g_autoptr(GsScope) known = gs_scope_new(&context, facts, NULL);
	g_autoptr(GsScope) scope = gs_scope_nest(known, gs_yaml_get(root, "facts"));
	g_autoptr(GPtrArray) placed =
		gs_rules_apply(gs_yaml_get(root, "layout"), tree, NULL, scope, dropped, NULL);

	expand_all(root, scope);
	gs_array_foreach (const GsEntry, entry, placed)
		g_assert(!strstr(entry->path, "/../"));
	return 0;
}
