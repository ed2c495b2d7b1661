#include "repo/sync/lab-file.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/text.h"
#include "builder/recipe/spelling.h"

#define ARCHITECTURES "architectures"
#define JETSON "jetson|jetpack|tegra|l4t|orin|xavier|thor|nano|^tx[12]|^[ai]gx|^linux-aarch64"

enum {
	MAX_SIZE = 256 << 10,
	MAX_REQUIREMENTS = 1000
};

static void requirement_free(GsRequirement *requirement)
{
	g_free(requirement->product);
	g_free(requirement->wanted);
	g_free(requirement);
}

void gs_lab_file_free(GsLabFile *lab)
{
	if (!lab)
		return;
	g_ptr_array_unref(lab->requirements);
	gs_yaml_free(lab->root);
	g_free(lab->lock_path);
	g_free(lab->path);
	g_free(lab);
}

/* A key with nothing after it, as when its items are commented out, counts as missing. */
static const GsYaml *value_of(const GsYaml *map, const char *key)
{
	const GsYaml *value = gs_yaml_get(map, key);

	return value && gs_text_matches(value->text, "(?i)^(|~|null)\\z") ? NULL : value;
}

GS_MUST_CHECK static bool check_keys(const GsYaml *map, const char *const *keys, GError **error)
{
	gs_array_foreach (const GsYaml, value, map->children) {
		g_autofree char *all = g_strjoinv(", ", (char **)keys);
		GsSpelling spelling = { .typed = value->key };

		if (g_strv_contains(keys, value->key))
			continue;
		for (const char *const *key = keys; *key; key++)
			gs_spelling_consider(&spelling, *key);
		if (spelling.nearest)
			return gs_yaml_fail(value, error,
					    "there is no key '%s'; did you mean '%s'?", value->key,
					    spelling.nearest);
		return gs_yaml_fail(value, error, "there is no key '%s' here; the keys are %s",
				    value->key, all);
	}
	return true;
}

/* Leaves *set alone if the map names none. */
GS_MUST_CHECK static bool read_architectures(const GsYaml *map, GsArchitectureSet *set,
					     GError **error)
{
	GsArchitectureSet named = { 0 };

	gs_yaml_foreach (item, value_of(map, ARCHITECTURES)) {
		GsArchitecture architecture;

		if (gs_text_matches(item->text, "(?i)" JETSON))
			return gs_yaml_fail(item, error,
					    "'%s' is Jetson, which is another platform and is not "
					    "served; %s means Arm servers, such as Grace",
					    item->text, gs_architectures[GS_AARCH64].name);
		if (!gs_architecture_parse(item->text, &architecture))
			return gs_yaml_fail(item, error,
					    "expected a list of architectures, such as [%s, %s]",
					    gs_architectures[GS_X86_64].name,
					    gs_architectures[GS_AARCH64].name);
		named.has[architecture] = true;
	}
	if (gs_architecture_set_count(named) > 0)
		*set = named;
	return true;
}

/* `wanted` is NULL if the file has a list or a map in its place. */
GS_MUST_CHECK static GsRequirement *require(GsLabFile *lab, const char *product, const char *wanted,
					    const GsYaml *place, GError **error)
{
	g_autofree char *version = g_strstrip(g_ascii_strdown(wanted ? wanted : "", -1));
	const char *example = g_str_equal(product, GS_DRIVER) ? "580 or 580.95.05"
			      : g_str_equal(product, GS_CUDA) ? "12.9 or 12.9.1"
							      : "9, 9.10";

	if (!gs_text_matches(version, "^(\\d{1,6}(\\.\\d{1,6}){0,4}|" GS_LATEST ")\\z")) {
		gs_yaml_fail(place, error,
			     "%s needs one version, such as %s, or " GS_LATEST "%s%s%s", product,
			     example, *version ? ", not '" : "", *version ? wanted : "",
			     *version ? "'" : "");
		return NULL;
	}
	if (lab->requirements->len == MAX_REQUIREMENTS) {
		gs_yaml_fail(place, error, "it is past the limit of %d versions", MAX_REQUIREMENTS);
		return NULL;
	}

	GsRequirement *requirement = g_new(GsRequirement, 1);

	*requirement = (GsRequirement){ .product = g_ascii_strdown(product, -1),
					.wanted = g_steal_pointer(&version),
					.place = place };
	g_ptr_array_add(lab->requirements, requirement);
	return requirement;
}

GS_MUST_CHECK static bool add_addon(GsLabFile *lab, const GsRequirement *stack, const char *product,
				    const char *wanted, const GsYaml *place, GError **error)
{
	if (!gs_text_matches(product, "(?i)^[a-z][a-z\\d_-]{0,39}\\z"))
		return gs_yaml_fail(
			place, error,
			"expected add-ons with their versions, such as {cudnn: 9, nccl: "
			"latest}, with a blank after each colon");
	if (gs_text_matches(product, "(?i)^(cuda|(nvidia-)?drivers?)\\z"))
		return gs_yaml_fail(place, error,
				    "%s is not an add-on; name it under 'stacks' or 'drivers'",
				    product);

	GsRequirement *addon = require(lab, product, wanted, place, error);

	if (!addon)
		return false;
	addon->stack = stack;
	addon->architectures = stack->architectures;
	return true;
}

/* An add-on that is named without a version, as in [cudnn, nccl], is the latest. */
GS_MUST_CHECK static bool add_addons(GsLabFile *lab, const GsRequirement *stack, const GsYaml *with,
				     GError **error)
{
	gs_yaml_foreach (item, with) {
		if (item->kind != GS_YAML_MAP) {
			if (!add_addon(lab, stack, item->text, GS_LATEST, item, error))
				return false;
			continue;
		}
		gs_array_foreach (const GsYaml, addon, item->children)
			if (!add_addon(lab, stack, addon->key, addon->text, addon, error))
				return false;
	}
	return true;
}

/* An item of `drivers` or `stacks` is a version, or a map that has one under the product's name. */
GS_MUST_CHECK static bool add_item(GsLabFile *lab, const char *product, const GsYaml *item,
				   GsArchitectureSet architectures, GError **error)
{
	bool is_stack = g_str_equal(product, GS_CUDA);
	const char *const keys[] = { product, ARCHITECTURES, is_stack ? "with" : NULL, NULL };
	const GsYaml *version = item->kind == GS_YAML_MAP ? gs_yaml_get(item, product) : item;

	if ((item->kind == GS_YAML_MAP && !check_keys(item, keys, error)) ||
	    !read_architectures(item, &architectures, error))
		return false;
	if (!version)
		return gs_yaml_fail(item, error, "a %s needs the key '%s'",
				    is_stack ? "stack" : product, product);

	GsRequirement *line = require(lab, product, version->text, version, error);

	if (!line)
		return false;
	line->architectures = architectures;
	gs_architecture_foreach_in (each, architectures)
		lab->architectures.has[each] = true;
	return add_addons(lab, line, value_of(item, "with"), error);
}

GS_MUST_CHECK static bool check_mirrors(const GsYaml *mirrors, GError **error)
{
	if (mirrors && mirrors->kind != GS_YAML_MAP)
		return gs_yaml_fail(mirrors, error,
				    "mirrors must be a map, such as {\"https://\": http://cache/}");
	gs_array_foreach (const GsYaml, mirror, mirrors ? mirrors->children : NULL) {
		if (!gs_text_matches(mirror->key, "^https?://[!-~]*\\z"))
			return gs_yaml_fail(
				mirror, error,
				"'%s' is not the start of an address, such as \"https://\"",
				mirror->key);
		if (!gs_text_matches(mirror->text, "(?i)^(https?://[!-.0-~]|file:///)[!-~]*\\z"))
			return gs_yaml_fail(
				mirror, error,
				"a mirror must start with http://, https:// or file:///, "
				"and have no blank");
	}
	return true;
}

GS_MUST_CHECK static bool check_paths(const GsYaml *paths, GError **error)
{
	gs_yaml_foreach (item, paths)
		if (!item->text || !*item->text)
			return gs_yaml_fail(item, error, "expected the path of a file or folder");
	return true;
}

GS_MUST_CHECK static bool check_yes_or_no(const GsYaml *value, GError **error)
{
	return !value || gs_text_matches(value->text, "(?i)^(yes|true|no|false)\\z") ||
	       gs_yaml_fail(value, error, "%s must be yes or no", value->key);
}

GS_MUST_CHECK static bool read_root(GsLabFile *lab, GError **error)
{
	static const char *const keys[] = { ARCHITECTURES, "drivers",	 "stacks",
					    "files",	   "as-is",	 "mirrors",
					    "nvswitch",	   "advisories", NULL };
	const GsYaml *root = lab->root;
	/* It is not this machine's, so that a file gives the same everywhere. */
	GsArchitectureSet architectures = { .has[GS_X86_64] = true };

	if (root->kind != GS_YAML_MAP)
		return gs_yaml_fail(root, error, "expected keys such as 'drivers:' and 'stacks:'");
	if (!check_keys(root, keys, error) || !check_mirrors(value_of(root, "mirrors"), error) ||
	    !check_yes_or_no(value_of(root, "nvswitch"), error) ||
	    !check_yes_or_no(value_of(root, "advisories"), error))
		return false;
	if (!read_architectures(root, &architectures, error) ||
	    !check_paths(gs_lab_file_files(lab), error) ||
	    !check_paths(gs_lab_file_as_is(lab), error))
		return false;
	gs_yaml_foreach (item, value_of(root, "drivers"))
		if (!add_item(lab, GS_DRIVER, item, architectures, error))
			return false;
	gs_yaml_foreach (item, value_of(root, "stacks"))
		if (!add_item(lab, GS_CUDA, item, architectures, error))
			return false;
	return true;
}

GsLabFile *gs_lab_file_parse(const char *path, GBytes *content, GError **error)
{
	g_autoptr(GsLabFile) lab = g_new(GsLabFile, 1);
	g_auto(GStrv) stem =
		g_regex_split_simple("\\.ya?ml\\z", path, G_REGEX_RAW | G_REGEX_CASELESS, 0);

	*lab = (GsLabFile){ .path = g_strdup(path),
			    .lock_path = g_strconcat(stem[0], ".lock", NULL),
			    .requirements = gs_array_new(requirement_free) };
	lab->root = gs_yaml_parse(&(GsSpecFile){ .origin = lab->path, .content = content }, error);
	return lab->root && read_root(lab, error) ? g_steal_pointer(&lab) : NULL;
}

GsLabFile *gs_lab_file_load(const char *path, GError **error)
{
	g_autoptr(GBytes) content = gs_file_read(path, MAX_SIZE, error);

	return content ? gs_lab_file_parse(path, content, error) : NULL;
}

const GsYaml *gs_lab_file_files(const GsLabFile *lab)
{
	return value_of(lab->root, "files");
}

const GsYaml *gs_lab_file_as_is(const GsLabFile *lab)
{
	return value_of(lab->root, "as-is");
}

char *gs_lab_file_path(const GsLabFile *lab, const GsYaml *item)
{
	g_autofree char *folder = g_path_get_dirname(lab->path);

	if (g_str_has_prefix(item->text, "~/"))
		return g_build_filename(g_get_home_dir(), item->text + 2, NULL);
	return g_path_is_absolute(item->text) ? g_strdup(item->text)
					      : g_build_filename(folder, item->text, NULL);
}

char *gs_lab_file_address(const GsLabFile *lab, const char *url)
{
	const GsYaml *mirrors = value_of(lab->root, "mirrors");
	const GsYaml *best = NULL;

	gs_array_foreach (const GsYaml, mirror, mirrors ? mirrors->children : NULL)
		if (g_str_has_prefix(url, mirror->key) &&
		    (!best || strlen(mirror->key) > strlen(best->key)))
			best = mirror;
	if (!best)
		return g_strdup(url);

	const char *rest = url + strlen(best->key);
	/* People leave the final slash off either side. */
	bool lacks_slash = g_str_has_suffix(best->key, "/") && !g_str_has_suffix(best->text, "/");

	if (*rest == '/' && g_str_has_suffix(best->text, "/"))
		rest++;
	return g_strconcat(best->text, lacks_slash ? "/" : "", rest, NULL);
}
