#include "builder/recipe/references.h"

#include "builder/base/array.h"
#include "builder/recipe/declarations.h"
#include "builder/recipe/fact-names.h"
#include "builder/recipe/facts.h"
#include "builder/recipe/hooks.h"
#include "builder/recipe/readers/probes.h"
#include "builder/recipe/schema.h"
#include "builder/recipe/spelling.h"
#include "builder/recipe/template.h"

/* A use of a fact that one recipe could not supply. */
typedef struct {
	/* "FILE:LINE NAME" */
	char *place;
	GError *error;
} Doubt;

struct GsReferences {
	const GsSpecs *specs;
	GHashTable *common_facts;
	/* Each Doubt, in the order of the checks. */
	GPtrArray *doubts;
	/* The set of places at which some recipe could supply the fact. */
	GHashTable *supplied;
	/* The set of regular expressions that have compiled. Recipes inherit many of them. */
	GHashTable *valid_patterns;
};

/* The check of one recipe, or of formats.yaml. */
typedef struct {
	GsReferences *references;
	/* Each GsFactUse that has been met. */
	GPtrArray *uses;
	/* The sets of facts that it may name beside the common ones. Any may be NULL. */
	GHashTable *facts[3];
} Check;

static void doubt_free(Doubt *doubt)
{
	g_free(doubt->place);
	g_clear_error(&doubt->error);
	g_free(doubt);
}

static GHashTable *string_set_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

GsReferences *gs_references_new(const GsSpecs *specs, GHashTable *common_facts)
{
	GsReferences *references = g_new(GsReferences, 1);

	*references = (GsReferences){ .specs = specs,
				      .common_facts = common_facts,
				      .doubts = gs_array_new(doubt_free),
				      .supplied = string_set_new(),
				      .valid_patterns = string_set_new() };
	return references;
}

void gs_references_free(GsReferences *references)
{
	if (!references)
		return;
	g_ptr_array_unref(references->doubts);
	g_hash_table_unref(references->supplied);
	g_hash_table_unref(references->valid_patterns);
	g_free(references);
}

static bool has_tags(const GsYaml *text)
{
	return strstr(text->text, "{{") != NULL;
}

GS_MUST_CHECK static bool check_pattern(const Check *check, const char *pattern, GError **error)
{
	if (g_hash_table_contains(check->references->valid_patterns, pattern))
		return true;

	g_autoptr(GRegex) regex = gs_regex_new(pattern, error);

	if (!regex)
		return false;
	g_hash_table_add(check->references->valid_patterns, g_strdup(pattern));
	return true;
}

/* `folder` is a hook's or a format's. */
GS_MUST_CHECK static bool list_script_uses(const Check *check, const char *folder, GError **error)
{
	const GsSpecs *specs = check->references->specs;

	for (GsPhase phase = 0; phase < GS_PHASE_COUNT; phase++) {
		const GsSpecFile *script = gs_hooks_find_script(specs, folder, phase);

		if (script && !gs_template_list_file_uses(script->path, specs, check->uses, error))
			return false;
	}
	return true;
}

GS_MUST_CHECK static bool check_hook(const Check *check, const char *item, GError **error)
{
	g_autofree char *hook = g_strstrip(g_strdup(item));

	/* Empty items vanish. */
	if (!*hook)
		return true;
	return gs_hooks_check_exists(check->references->specs, hook, error) &&
	       list_script_uses(check, hook, error);
}

GS_MUST_CHECK static bool check_specs_glob(const Check *check, const char *glob, GError **error)
{
	/* A wildcard may stand for files that a lab adds later. */
	if (strpbrk(glob, "*?[{"))
		return true;
	return gs_specs_get(check->references->specs, glob, error) != NULL;
}

/* Checks what a text without tags refers to. The caller adds the text's place to the error. */
GS_MUST_CHECK static bool check_target(const Check *check, const char *text, GsTextKind kind,
				       GError **error)
{
	switch (kind) {
	case GS_TEXT_LITERAL_REGEX:
	case GS_TEXT_REGEX:
		return check_pattern(check, text, error);
	case GS_TEXT_TEMPLATE_PATH:
		return gs_template_list_file_uses(text, check->references->specs, check->uses,
						  error);
	case GS_TEXT_SPECS_GLOB:
		return check_specs_glob(check, text, error);
	case GS_TEXT_HOOK:
		return check_hook(check, text, error);
	case GS_TEXT_PROBE:
		return gs_probe_find(text, error) != NULL;
	case GS_TEXT_HINT:
		return gs_fact_check_hint(text, error);
	default:
		return true;
	}
}

GS_MUST_CHECK static bool check_table(const Check *check, const GsYaml *path, const GsYaml *source,
				      GError **error)
{
	const GsYaml *column = gs_yaml_get(source, "column");
	g_autoptr(GsTsv) table = gs_tsv_load(check->references->specs, path->text, error);

	if (!table)
		return gs_spec_fail_at(path->origin, path->line, error);
	return gs_fact_check_columns(source, table, path->text,
				     column && !has_tags(column) ? column->text : NULL, error);
}

static void add_use(const Check *check, const GsYaml *name)
{
	GsFactUse *use = g_new(GsFactUse, 1);

	*use = (GsFactUse){ .name = g_strdup(name->text),
			    .origin = name->origin,
			    .line = name->line };
	g_ptr_array_add(check->uses, use);
}

GS_MUST_CHECK static bool check_text(const GsYaml *text, GsTextKind kind, const GsYaml *map,
				     void *context, GError **error)
{
	const Check *check = context;

	if (kind == GS_TEXT_FACT_NAME) {
		add_use(check, text);
		return true;
	}
	if (kind == GS_TEXT_CONDITION)
		return gs_template_list_condition_uses(text, check->uses, error);
	if (kind >= GS_TEXT_TEMPLATE && has_tags(text))
		return gs_template_list_uses(text, check->references->specs, check->uses, error);
	if (kind == GS_TEXT_TABLE_PATH)
		return check_table(check, text, map, error);
	if (!check_target(check, text->text, kind, error))
		return gs_spec_fail_at(text->origin, text->line, error);
	return true;
}

/* The value of the fact `awaits` is the name of another fact. */
static void list_awaited(const Check *check, const GsYaml *download)
{
	const GsYaml *definition = gs_yaml_get(gs_yaml_get(download, "facts"), GS_FACT_AWAITS);

	gs_yaml_foreach (source, definition) {
		const GsYaml *name = source->text ? source : gs_yaml_get(source, "value");

		/* After a regular expression, $1 to $9 are filled in. */
		if (name && *name->text && !has_tags(name) && !strchr(name->text, '$'))
			add_use(check, name);
	}
}

static bool can_supply(const Check *check, const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(check->facts); i++)
		if (check->facts[i] && g_hash_table_contains(check->facts[i], name))
			return true;
	return false;
}

/* Takes `place`. */
static void add_doubt(const Check *check, const GsFactUse *use, char *place)
{
	GsSpelling spelling = { .typed = use->name };
	Doubt *doubt = g_new0(Doubt, 1);

	gs_spelling_consider_keys(&spelling, check->references->common_facts);
	for (size_t i = 0; i < G_N_ELEMENTS(check->facts); i++)
		gs_spelling_consider_keys(&spelling, check->facts[i]);
	doubt->place = place;
	if (spelling.nearest)
		gs_spelling_fail(&spelling, "fact", &doubt->error);
	else
		gs_fail(&doubt->error, GS_ERROR_SPEC,
			"there is no fact '%s'; if it is optional, declare it in the recipe's "
			"facts as %s: \"\"",
			use->name, use->name);
	gs_spec_fail_at(use->origin, use->line, &doubt->error);
	g_ptr_array_add(check->references->doubts, doubt);
}

static void sort_out_uses(const Check *check)
{
	gs_array_foreach (const GsFactUse, use, check->uses) {
		if (g_hash_table_contains(check->references->common_facts, use->name))
			continue;

		char *place = g_strdup_printf("%s:%u %s", use->origin, use->line, use->name);

		if (can_supply(check, use->name))
			g_hash_table_add(check->references->supplied, place);
		else
			add_doubt(check, use, place);
	}
}

static bool is_format_name(const char *text)
{
	for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++)
		if (g_str_equal(text, gs_format_names[format]))
			return true;
	return false;
}

/* A misspelt format would never be equal, and so would silently leave an item out. */
GS_MUST_CHECK static bool check_format_operands(const Check *check, GError **error)
{
	gs_array_foreach (const GsFactUse, use, check->uses)
		if (use->operand && g_str_equal(use->name, GS_FACT_FORMAT) &&
		    !is_format_name(use->operand)) {
			gs_fail(error, GS_ERROR_SPEC, "the format is deb or rpm, never '%s'",
				use->operand);
			return gs_spec_fail_at(use->origin, use->line, error);
		}
	return true;
}

bool gs_references_check_recipe(GsReferences *references, const GsRecipe *recipe,
				const GsRecipe *product, GError **error)
{
	g_autoptr(GPtrArray) uses = gs_fact_uses_new();
	g_autoptr(GHashTable) own = string_set_new();
	Check check = { references,
			uses,
			{ own, recipe->optional_facts, product ? product->optional_facts : NULL } };

	gs_declarations_add_recipe(own, recipe->root);
	if (!gs_schema_visit_recipe(recipe->root, check_text, &check, error))
		return false;
	list_awaited(&check, recipe->root);
	sort_out_uses(&check);
	/* A recipe's own fact of that name may have any value. */
	return g_hash_table_contains(own, GS_FACT_FORMAT) || check_format_operands(&check, error);
}

bool gs_references_check_formats(GsReferences *references, const GsYaml *formats,
				 GHashTable *known_facts, GError **error)
{
	g_autoptr(GPtrArray) uses = gs_fact_uses_new();
	Check check = { references, uses, { known_facts } };

	if (!gs_schema_visit_formats(formats, check_text, &check, error))
		return false;
	for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++)
		if (!list_script_uses(&check, gs_format_names[format], error))
			return false;
	sort_out_uses(&check);
	return check_format_operands(&check, error);
}

bool gs_references_finish(GsReferences *references, GError **error)
{
	gs_array_foreach (Doubt, doubt, references->doubts)
		if (!g_hash_table_contains(references->supplied, doubt->place)) {
			g_propagate_error(error, g_steal_pointer(&doubt->error));
			return false;
		}
	return true;
}
