#include "builder/recipe/schema.h"

#include "builder/base/array.h"

typedef struct Shape Shape;

typedef struct {
	/* Blank-separated; "*" is any key. */
	const char *keys;
	const Shape *shape;
} Field;

struct Shape {
	/* For messages. */
	const char *description;
	bool may_be_text;
	/* When text, a regular expression that it must match. */
	const char *pattern;
	/* When a list, each item has this same shape. */
	bool may_be_list;
	/* When a map; ends with an empty field. */
	const Field *fields;
};

#define FIELDS(...)                                                                                \
	.fields = (const Field[])                                                                  \
	{                                                                                          \
		__VA_ARGS__,                                                                       \
		{                                                                                  \
			0                                                                          \
		}                                                                                  \
	}
#define CHOICE(description, pattern)                                                               \
	&(const Shape)                                                                             \
	{                                                                                          \
		description, true, "^(" pattern ")$", false, NULL                                  \
	}

static const Shape text = { "text", .may_be_text = true };
static const Shape texts = { "text, or a list of texts", .may_be_text = true, .may_be_list = true };
static const Shape text_map = { "a map of texts", FIELDS({ "*", &text }) };
static const Shape flag = { "yes or no", .may_be_text = true,
			    .pattern = "(?i)^(yes|no|true|false)$" };
static const Shape mode = { "an octal mode such as 0755", .may_be_text = true,
			    .pattern = "^0?[0-7]{3,4}$" };

static const Shape source = {
	"text, a source such as {file: ..., find: ...}, or a list of them",
	.may_be_text = true,
	.may_be_list = true,
	FIELDS({ "file path name folder label text exists table probe hint fail value", &text },
	       { "find column when called", &text }, { "all", &flag }, { "where", &text_map },
	       { "agree", &source }),
};
static const Shape facts = { "a map of facts", FIELDS({ "*", &source }) };

static const Shape rules = {
	"a list of rules such as {from: ..., to: ...}",
	.may_be_list = true,
	FIELDS({ "from tag also-tag", &texts },
	       { "when drop refuse to package append forbid", &text },
	       { "elf", CHOICE("32 or 64", "32|64") }, { "mode", &mode }, { "replace", &text_map },
	       { "config", &flag }),
};

static const Shape items = {
	"a list of texts or of {value: ..., when: ...}",
	.may_be_text = true,
	.may_be_list = true,
	FIELDS({ "value when each", &text }),
};

static const Shape files = {
	"a list of files such as {to: ..., template: ...}",
	.may_be_list = true,
	FIELDS({ "to when each template text copy link licence", &text }, { "mode", &mode },
	       { "folder config", &flag }),
};

static const Shape package = {
	"a map that describes a package",
	FIELDS({ "name summary description licence-name maintainer section when offer", &text },
	       { "keep-empty large-files", &flag }, { "facts", &facts }, { "files", &files },
	       { "pre-depends depends recommends suggests provides conflicts replaces", &items },
	       { "scan hooks triggers catalog", &items }),
};

static const Shape recipe = {
	"a map of keys such as match and facts",
	FIELDS({ "extends summary label product group version root", &text },
	       { "match unless format names readers licence", &texts },
	       { "priority", CHOICE("a whole number", "-?[0-9]{1,6}") },
	       { "role", CHOICE("base, part or overlay", "base|part|overlay") },
	       { "joins for-each", CHOICE("toolkit", "toolkit") }, { "facts", &facts },
	       { "unwrap layout split", &rules }, { "each-package", &package },
	       { "packages", &(const Shape){ "a map of packages", FIELDS({ "*", &package }) } }),
};

static const Shape format = {
	"a map that describes a format",
	FIELDS({ "facts", &facts }, { "libraries", &text_map }, { "unowned-folders", &texts }),
};
static const Shape formats = { "a map of deb and rpm", FIELDS({ "deb rpm", &format }) };

static bool lists_key(const char *keys, const char *key)
{
	size_t len = strlen(key);

	for (const char *at = keys; len > 0 && (at = strstr(at, key)); at += len)
		if ((at == keys || at[-1] == ' ') && (at[len] == ' ' || !at[len]))
			return true;
	return g_str_equal(keys, "*");
}

static bool fail_unknown_key(const GsYaml *node, const Shape *shape, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (const Field *field = shape->fields; field->keys; field++)
		g_string_append_printf(known, " %s", field->keys);
	return gs_yaml_fail(node, error, "unknown key '%s'; the keys here are:%s", node->key,
			    known->str);
}

static bool check(const GsYaml *node, const Shape *shape, const char *key, bool in_list,
		  GError **error)
{
	if (node->kind == GS_YAML_TEXT && shape->may_be_text &&
	    (!shape->pattern || g_regex_match_simple(shape->pattern, node->text, 0, 0)))
		return true;
	if (node->kind == GS_YAML_LIST && shape->may_be_list && !in_list) {
		gs_yaml_foreach (item, node)
			if (!check(item, shape, key, true, error))
				return false;
		return true;
	}
	if (node->kind != GS_YAML_MAP || !shape->fields)
		return gs_yaml_fail(node, error, "%s must be %s", key, shape->description);
	gs_array_foreach (const GsYaml, child, node->children) {
		const Field *field = shape->fields;

		while (field->keys && !lists_key(field->keys, child->key))
			field++;
		if (!(field->keys ? check(child, field->shape, child->key, false, error)
				  : fail_unknown_key(child, shape, error)))
			return false;
	}
	return true;
}

bool gs_schema_check_recipe(const GsYaml *root, GError **error)
{
	return check(root, &recipe, "a recipe", false, error);
}

bool gs_schema_check_formats(const GsYaml *root, GError **error)
{
	return check(root, &formats, "this file", false, error);
}
