#include "builder/scan/redistrib.h"

#include "builder/base/array.h"
#include "builder/base/json.h"

static void archive_free(GsRedistribArchive *archive)
{
	g_free(archive->component);
	g_free(archive->platform);
	g_free(archive->variant);
	g_free(archive->relative_path);
	g_free(archive->sha256);
	g_free(archive->size);
	g_free(archive);
}

void gs_redistrib_free(GsRedistrib *index)
{
	if (!index)
		return;
	g_ptr_array_unref(index->archives);
	g_ptr_array_unref(index->components);
	g_free(index->label);
	g_free(index);
}

static char *copy_field(const json_t *leaf, const char *key)
{
	const json_t *value = json_object_get(leaf, key);

	if (json_is_integer(value))
		return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
	return g_strdup(json_is_string(value) ? json_string_value(value) : "");
}

/* Returns false for an object that is no archive, such as a platform that has variants. */
static bool add_archive(GsRedistrib *index, const char *component, const char *platform,
			const char *variant, const json_t *leaf)
{
	if (!json_object_get(leaf, "relative_path"))
		return false;

	GsRedistribArchive *archive = g_new(GsRedistribArchive, 1);

	*archive = (GsRedistribArchive){ .component = g_strdup(component),
					 .platform = g_strdup(platform),
					 .variant = g_strdup(variant),
					 .relative_path = copy_field(leaf, "relative_path"),
					 .sha256 = copy_field(leaf, "sha256"),
					 .size = copy_field(leaf, "size") };
	g_ptr_array_add(index->archives, archive);
	return true;
}

static void add_component(GsRedistrib *index, const char *name, json_t *component)
{
	const char *platform, *variant;
	json_t *builds, *build;

	g_ptr_array_add(index->components, g_strdup(name));
	if (add_archive(index, name, "", "", component))
		return;
	json_object_foreach (component, platform, builds)
		if (!add_archive(index, name, platform, "", builds))
			json_object_foreach (builds, variant, build)
				add_archive(index, name, platform, variant, build);
}

GsRedistrib *gs_redistrib_parse(const char *text, GError **error)
{
	json_error_t problem;
	g_autoptr(json_t) root = json_loads(text, 0, &problem);
	g_autoptr(GsRedistrib) index = g_new(GsRedistrib, 1);
	const char *name;
	json_t *component;

	*index = (GsRedistrib){ g_strdup(gs_json_text(root, "release_label")), gs_array_new(g_free),
				gs_array_new(archive_free) };
	if (!root) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "line %d is not JSON: %s", problem.line,
			problem.text);
		return NULL;
	}
	json_object_foreach (root, name, component)
		if (json_is_object(component))
			add_component(index, name, component);
	if (index->archives->len == 0) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "it lists no archive");
		return NULL;
	}
	return g_steal_pointer(&index);
}
