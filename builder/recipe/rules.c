#include "builder/recipe/rules.h"

#include "builder/base/array.h"
#include "builder/base/glob.h"
#include "builder/model/links.h"
#include "builder/model/package.h"
#include "builder/recipe/facts.h"
#include "builder/recipe/items.h"
#include "builder/recipe/template.h"

/* A rule whose condition holds, with its facts filled in once for all entries. */
typedef struct {
	const GsYaml *yaml;
	GPtrArray *globs;
	const GsYaml *tags;
	const GsYaml *also_tags;
	/* 32 or 64, or 0 if the rule has no `elf`. */
	unsigned elf_bits;
	char *to;
} Rule;

static void rule_free(Rule *rule)
{
	g_ptr_array_unref(rule->globs);
	g_free(rule->to);
	g_free(rule);
}

GS_MUST_CHECK static bool add_rule(const GsYaml *yaml, GsScope *scope, void *rules, GError **error)
{
	Rule *rule = g_new(Rule, 1);
	const char *elf = gs_yaml_text(yaml, "elf");

	*rule = (Rule){ .yaml = yaml,
			.globs = gs_array_new(g_free),
			.tags = gs_yaml_get(yaml, "tag"),
			.also_tags = gs_yaml_get(yaml, "also-tag"),
			.elf_bits = elf ? g_ascii_strtoull(elf, NULL, 10) : 0,
			.to = gs_template_expand_key(yaml, "to", "$path", scope, error) };
	g_ptr_array_add(rules, rule);
	if (!gs_yaml_get(yaml, "from"))
		g_ptr_array_add(rule->globs, g_strdup("**"));
	return rule->to && gs_items_expand(gs_yaml_get(yaml, "from"), scope, rule->globs, error);
}

bool gs_entry_has_tag(const GsEntry *entry, const GsYaml *tags)
{
	gs_yaml_foreach (tag, tags)
		gs_array_foreach (const char, own, entry->tags)
			if (gs_glob_match(tag->text, own, NULL))
				return true;
	return tags == NULL;
}

static const Rule *find_rule(const GPtrArray *rules, const GsEntry *entry, GHashTable *by_path,
			     GsCaptures *captures)
{
	const GsEntry *file = gs_links_follow(by_path, entry);
	unsigned bits = file && file->member && file->member->elf ? file->member->elf->bits : 0;

	gs_array_foreach (const Rule, rule, rules) {
		if ((rule->elf_bits && rule->elf_bits != bits) ||
		    !gs_entry_has_tag(entry, rule->tags) ||
		    !gs_entry_has_tag(entry, rule->also_tags))
			continue;
		gs_array_foreach (const char, glob, rule->globs)
			if (gs_glob_match(glob, entry->path, captures))
				return rule;
	}
	return NULL;
}

char *gs_path_place(const char *root, const char *path, const GsYaml *rule, GError **error)
{
	g_autofree char *joined =
		*path == '/' || !root ? g_strdup(path) : g_strconcat(root, "/", path, NULL);
	g_autoptr(GString) clean = g_string_sized_new(strlen(joined));
	char *rest = joined;
	bool is_absolute = *joined == '/';

	for (const char *part; (part = strsep(&rest, "/"));) {
		if (g_str_equal(part, "..") || strchr(part, '\n')) {
			g_string_truncate(clean, 0);
			break;
		}
		if (*part && !g_str_equal(part, ".")) {
			if (clean->len > 0 || is_absolute)
				g_string_append_c(clean, '/');
			g_string_append(clean, part);
		}
	}
	if (clean->len > 0)
		return g_string_free(g_steal_pointer(&clean), FALSE);
	if (rule)
		gs_yaml_fail(rule, error, "'%s' is no usable path", path);
	else
		gs_fail(error, GS_ERROR_BAD_INPUT, "'%s' is no usable path", path);
	return NULL;
}

void gs_entry_apply_attributes(GsEntry *entry, const GsYaml *rule)
{
	const char *mode = gs_yaml_text(rule, "mode");

	entry->rule = rule;
	if (entry->type != GS_FILE)
		return;
	entry->is_config |= gs_yaml_is_yes(rule, "config");
	if (mode) {
		entry->mode = g_ascii_strtoull(mode, NULL, 8);
		entry->mode_is_granted = true;
	}
}

GS_MUST_CHECK static bool check_forbidden(const GsEntry *entry, const GString *text, GsScope *scope,
					  GError **error)
{
	const GsYaml *pattern = gs_yaml_get(entry->rule, "forbid");

	if (!pattern)
		return true;

	g_autoptr(GRegex) regex = gs_regex_compile(pattern, scope, error);
	g_autoptr(GMatchInfo) match = NULL;

	if (!regex)
		return false;
	if (!g_regex_match_full(regex, text->str, text->len, 0, 0, &match, NULL))
		return true;

	g_autofree char *found = g_match_info_fetch(match, 0);

	return gs_fail(error, GS_ERROR_BAD_INPUT, "%s holds '%s', which %s:%u does not fill in",
		       entry->origin, found, pattern->origin, pattern->line);
}

/* Applies the rule's `replace` and `append`. */
GS_MUST_CHECK static bool edit_text(GString *text, const GsYaml *rule, GsScope *scope,
				    GError **error)
{
	const GsYaml *replacements = gs_yaml_get(rule, "replace");
	g_autofree char *addition = gs_template_expand_key(rule, "append", "", scope, error);

	if (!addition)
		return false;
	gs_array_foreach (const GsYaml, replacement, replacements ? replacements->children : NULL) {
		g_autofree char *value = gs_template_expand(replacement, scope, error);

		if (!value)
			return false;
		g_string_replace(text, replacement->key, value, 0);
	}
	if (*addition && text->len > 0 && text->str[text->len - 1] != '\n')
		g_string_append_c(text, '\n');
	g_string_append(text, addition);
	return true;
}

static bool reads_content(const GsYaml *rule)
{
	return gs_yaml_get(rule, "replace") || gs_yaml_get(rule, "append") ||
	       gs_yaml_get(rule, "forbid");
}

GS_MUST_CHECK static bool edit_content(GsEntry *entry, GsScope *scope, GError **error)
{
	if (entry->type != GS_FILE || !reads_content(entry->rule))
		return true;

	size_t len;
	g_autofree char *original =
		gs_entry_read(entry, gs_scope_context(scope)->store, &len, error);

	if (!original)
		return false;

	g_autoptr(GString) text = g_string_new_len(original, len);

	if (!edit_text(text, entry->rule, scope, error) ||
	    !check_forbidden(entry, text, scope, error))
		return false;
	/* An unchanged file stays in the store. */
	if (text->len != len || memcmp(text->str, original, len) != 0) {
		g_bytes_unref(entry->generated);
		entry->generated = g_string_free_to_bytes(g_steal_pointer(&text));
		entry->member = NULL;
	}
	return true;
}

static bool fail_unplaced(const GsYaml *rules, const GsEntry *entry, GError **error)
{
	return gs_fail(
		error, GS_ERROR_BAD_INPUT,
		"%s: no rule under '%s' in %s places %s; a recipe in --specs DIR can add one",
		entry->origin, rules->key, rules->origin, entry->path);
}

/* Fills in either move->placed or move->dropped_by. */
GS_MUST_CHECK static bool follow_rule(GsMove *move, const Rule *rule, const GsCaptures *captures,
				      const char *root, GsScope *scope, GError **error)
{
	const GsEntry *entry = move->original;

	if (gs_yaml_get(rule->yaml, "refuse")) {
		g_autofree char *message =
			gs_template_expand_key(rule->yaml, "refuse", NULL, scope, error);

		if (!message)
			return false;
		return gs_fail(error, GS_ERROR_BAD_INPUT, "%s: %s", entry->origin, message);
	}
	move->dropped_by = gs_yaml_text(rule->yaml, "drop");
	if (move->dropped_by)
		return true;

	g_autofree char *to = gs_captures_expand(captures, rule->to, entry->path);
	char *path = gs_path_place(root, to, rule->yaml, error);

	if (!path)
		return false;
	move->placed = gs_entry_copy(entry);
	g_free(move->placed->path);
	move->placed->path = path;
	gs_entry_apply_attributes(move->placed, rule->yaml);
	return edit_content(move->placed, scope, error);
}

static void move_clear(void *move)
{
	gs_entry_free(((GsMove *)move)->placed);
}

GPtrArray *gs_rules_apply(const GsYaml *rules, const GPtrArray *tree, const char *root,
			  GsScope *scope, GPtrArray *dropped, GError **error)
{
	static const Rule keep = { .to = "$path" };
	g_autoptr(GPtrArray) active = gs_array_new(rule_free);
	g_autoptr(GHashTable) by_path = gs_links_index(tree);
	g_autoptr(GArray) moves = g_array_sized_new(FALSE, FALSE, sizeof(GsMove), tree->len);

	g_array_set_clear_func(moves, move_clear);
	if (!gs_items_visit(rules, scope, add_rule, active, error))
		return NULL;
	gs_array_foreach (const GsEntry, entry, tree) {
		GsCaptures captures = { 0 };
		const Rule *rule = rules ? find_rule(active, entry, by_path, &captures) : &keep;

		if (!rule && entry->type == GS_FOLDER)
			continue;
		if (!rule) {
			fail_unplaced(rules, entry, error);
			return NULL;
		}
		g_array_append_vals(moves, &(GsMove){ .original = entry }, 1);
		if (!follow_rule(&g_array_index(moves, GsMove, moves->len - 1), rule, &captures,
				 root, scope, error))
			return NULL;
	}
	if (!gs_links_mend(moves, error))
		return NULL;

	GPtrArray *placed = gs_tree_new();

	for (unsigned i = 0; i < moves->len; i++) {
		GsMove *move = &g_array_index(moves, GsMove, i);

		if (move->placed)
			g_ptr_array_add(placed, g_steal_pointer(&move->placed));
		else
			gs_dropped_add(dropped, move->original->origin, move->dropped_by);
	}
	return placed;
}
