#include "builder/base/yaml.h"

#include "builder/base/array.h"

#include <yaml.h>

enum {
	MAX_DEPTH = 32
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

static GsYaml *value_new(GsYamlKind kind, const char *origin, unsigned line)
{
	GsYaml *yaml = g_new(GsYaml, 1);

	*yaml = (GsYaml){
		.kind = kind, .origin = origin, .line = line, .children = gs_array_new(gs_yaml_free)
	};
	return yaml;
}

void gs_yaml_free(GsYaml *yaml)
{
	if (!yaml)
		return;
	g_ptr_array_unref(yaml->children);
	g_free(yaml->key);
	g_free(yaml->text);
	g_free(yaml);
}

GS_MUST_CHECK static bool next_event(yaml_parser_t *parser, const char *origin, yaml_event_t *event,
				     GError **error)
{
	if (yaml_parser_parse(parser, event))
		return true;

	/* libyaml says what it expected, but the usual cause is a line that is out of step. */
	bool is_in_block =
		parser->context && g_str_has_prefix(parser->context, "while parsing a block");

	return gs_fail(error, GS_ERROR_SPEC, "%s:%zu: not valid YAML: %s%s", origin,
		       parser->problem_mark.line + 1, parser->problem,
		       is_in_block ? "; check the line's indentation" : "");
}

GS_MUST_CHECK static bool parse_children(yaml_parser_t *parser, GsYaml *parent, int depth,
					 GError **error);

/* Leaves *out NULL at the end of the enclosing list, map or stream. */
GS_MUST_CHECK static bool parse_value(yaml_parser_t *parser, const char *origin, int depth,
				      GsYaml **out, GError **error)
{
	g_auto(yaml_event_t) event = { 0 };

	if (!next_event(parser, origin, &event, error))
		return false;

	unsigned line = event.start_mark.line + 1;

	switch (event.type) {
	case YAML_SCALAR_EVENT:
		*out = value_new(GS_YAML_TEXT, origin, line);
		(*out)->text = g_strdup((const char *)event.data.scalar.value);
		return true;
	case YAML_SEQUENCE_START_EVENT:
	case YAML_MAPPING_START_EVENT:
		*out = value_new(event.type == YAML_MAPPING_START_EVENT ? GS_YAML_MAP
									: GS_YAML_LIST,
				 origin, line);
		return parse_children(parser, *out, depth + 1, error);
	case YAML_ALIAS_EVENT:
		return gs_fail(error, GS_ERROR_SPEC,
			       "%s:%u: aliases are not supported; quote text that starts with *",
			       origin, line);
	case YAML_STREAM_START_EVENT:
	case YAML_DOCUMENT_START_EVENT:
	case YAML_DOCUMENT_END_EVENT:
		return parse_value(parser, origin, depth, out, error);
	default:
		return true;
	}
}

GS_MUST_CHECK static bool parse_children(yaml_parser_t *parser, GsYaml *parent, int depth,
					 GError **error)
{
	if (depth > MAX_DEPTH)
		return gs_yaml_fail(parent, error, "nested more than %d deep", MAX_DEPTH);
	for (;;) {
		g_autoptr(GsYaml) first = NULL;
		g_autoptr(GsYaml) value = NULL;

		if (!parse_value(parser, parent->origin, depth, &first, error))
			return false;
		if (!first)
			return true;
		if (parent->kind == GS_YAML_LIST) {
			g_ptr_array_add(parent->children, g_steal_pointer(&first));
			continue;
		}
		if (first->kind != GS_YAML_TEXT)
			return gs_yaml_fail(
				first, error,
				"a key must be text; quote a value that starts with {{");
		if (gs_yaml_get(parent, first->text))
			return gs_yaml_fail(first, error, "the key '%s' is repeated", first->text);
		if (!parse_value(parser, parent->origin, depth, &value, error) || !value)
			return false;
		value->key = g_steal_pointer(&first->text);
		value->line = first->line;
		g_ptr_array_add(parent->children, g_steal_pointer(&value));
	}
}

/* libyaml's messages do not name these characters, and an editor does not show the first two. */
static void name_stray_character(const char *data, size_t len, const yaml_parser_t *parser,
				 GError **error)
{
	static const char *const strays[][2] = { { "^[^#]*\t", "a tab; YAML takes blanks" },
						 { "^[^#]*\xc2\xa0", "a no-break space" },
						 { "^```", "a Markdown fence" } };
	g_autofree char *text = g_strndup(data ? data : "", len);
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	for (size_t i = 0; lines[i] && i <= parser->problem_mark.line; i++)
		for (size_t j = 0; j < G_N_ELEMENTS(strays); j++)
			if (parser->error && error && i + 1 >= parser->problem_mark.line &&
			    g_regex_match_simple(strays[j][0], lines[i], G_REGEX_RAW, 0)) {
				g_autofree char *message = (*error)->message;

				(*error)->message = g_strdup_printf("%s (line %zu has %s)", message,
								    i + 1, strays[j][1]);
				return;
			}
}

GsYaml *gs_yaml_parse(const GsSpecFile *file, GError **error)
{
	g_auto(yaml_parser_t) parser = { 0 };
	g_autoptr(GsYaml) root = NULL;
	g_autoptr(GsYaml) second = NULL;
	size_t len;
	const unsigned char *data = g_bytes_get_data(file->content, &len);

	yaml_parser_initialize(&parser);
	/* An empty GBytes may have no data at all, which libyaml asserts against. */
	yaml_parser_set_input_string(&parser, data ? data : (const void *)"", len);
	if (!parse_value(&parser, file->origin, 0, &root, error) ||
	    !parse_value(&parser, file->origin, 0, &second, error)) {
		name_stray_character((const char *)data, len, &parser, error);
		return NULL;
	}
	if (!root || second) {
		gs_fail(error, GS_ERROR_SPEC, "%s:%u: expected exactly one YAML document%s",
			file->origin, second ? second->line : 1, root ? "" : ", but it is empty");
		return NULL;
	}
	return g_steal_pointer(&root);
}

const GsYaml *gs_yaml_get(const GsYaml *map, const char *key)
{
	if (map && map->kind == GS_YAML_MAP)
		gs_array_foreach (const GsYaml, child, map->children)
			if (g_str_equal(child->key, key))
				return child;
	return NULL;
}

const char *gs_yaml_text(const GsYaml *map, const char *key)
{
	const GsYaml *yaml = gs_yaml_get(map, key);

	return yaml ? yaml->text : NULL;
}

bool gs_yaml_is_yes(const GsYaml *map, const char *key)
{
	const char *text = gs_yaml_text(map, key);

	return text &&
	       (g_ascii_strcasecmp(text, "yes") == 0 || g_ascii_strcasecmp(text, "true") == 0);
}

const GsYaml *gs_yaml_item(const GsYaml *yaml, size_t index)
{
	if (yaml && yaml->kind == GS_YAML_LIST)
		return gs_array_at(yaml->children, index);
	return index == 0 ? yaml : NULL;
}

GsYaml *gs_yaml_merge(const GsYaml *own, const GsYaml *inherited)
{
	bool as_list = inherited && (own->kind == GS_YAML_LIST || inherited->kind == GS_YAML_LIST);
	GsYaml *merged = value_new(as_list ? GS_YAML_LIST : own->kind, own->origin, own->line);

	merged->key = g_strdup(own->key);
	if (merged->kind == GS_YAML_TEXT) {
		merged->text = g_strdup(own->text);
	} else if (merged->kind == GS_YAML_LIST) {
		gs_yaml_foreach (item, own)
			g_ptr_array_add(merged->children, gs_yaml_merge(item, NULL));
		gs_yaml_foreach (item, inherited)
			g_ptr_array_add(merged->children, gs_yaml_merge(item, NULL));
	} else {
		gs_array_foreach (const GsYaml, child, own->children)
			g_ptr_array_add(merged->children,
					gs_yaml_merge(child, gs_yaml_get(inherited, child->key)));
		if (inherited && inherited->kind == GS_YAML_MAP)
			gs_array_foreach (const GsYaml, child, inherited->children)
				if (!gs_yaml_get(own, child->key))
					g_ptr_array_add(merged->children,
							gs_yaml_merge(child, NULL));
	}
	return merged;
}

bool(gs_yaml_fail)(const GsYaml *yaml, GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	return gs_fail(error, GS_ERROR_SPEC, "%s:%u: %s", yaml->origin, yaml->line, text);
}

bool gs_spec_fail_at(const char *origin, unsigned line, GError **error)
{
	if (error && g_error_matches(*error, GS_ERROR, GS_ERROR_SPEC))
		gs_fail_in(error, "%s:%u", origin, line);
	return false;
}
