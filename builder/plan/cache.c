#include "builder/plan/cache.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/json.h"
#include "builder/base/text.h"

/*
 * The file is the JSON array ["DIGEST",{"KEY":SUMMARY,...}]. The digest covers the specs and the
 * text after it, since a wrong summary would be published. Summaries are arrays of their structs'
 * fields, which keeps the file quick to read.
 */
struct GsPlanCache {
	char *path;
	const GsRecipes *recipes;
	json_t *summaries;
	bool changed;
};

enum {
	/* The length of ["DIGEST", */
	PREFIX_LENGTH = GS_SHA256_SIZE + 3
};

/* Returns the file's text for that text of the summaries. */
static char *add_digest(const GsPlanCache *cache, const char *summaries)
{
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);
	char hex[GS_SHA256_SIZE];

	gs_digest_add_field(digest, gs_specs_digest(gs_recipes_specs(cache->recipes)));
	gs_digest_add_field(digest, summaries);
	gs_digest_finish(digest, hex);
	return g_strdup_printf("[\"%s\",%s]", hex, summaries);
}

/* Returns NULL unless the file is intact and was made with these specs. */
static json_t *read_summaries(const GsPlanCache *cache)
{
	g_autofree char *text = NULL;

	if (!g_file_get_contents(cache->path, &text, NULL, NULL) || strlen(text) <= PREFIX_LENGTH)
		return NULL;

	g_autofree char *summaries =
		g_strndup(text + PREFIX_LENGTH, strlen(text) - PREFIX_LENGTH - 1);
	g_autofree char *expected = add_digest(cache, summaries);

	return g_str_equal(text, expected) ? json_loads(summaries, 0, NULL) : NULL;
}

GsPlanCache *gs_plan_cache_load(const char *path, const GsRecipes *recipes)
{
	GsPlanCache *cache = g_new(GsPlanCache, 1);

	*cache = (GsPlanCache){ .path = g_strdup(path), .recipes = recipes };
	cache->summaries = read_summaries(cache);
	if (!cache->summaries)
		cache->summaries = json_object();
	return cache;
}

bool gs_plan_cache_save(const GsPlanCache *cache, GError **error)
{
	if (!cache->changed)
		return true;

	g_autofree char *summaries = json_dumps(cache->summaries, JSON_COMPACT);
	g_autofree char *text = add_digest(cache, summaries);

	return gs_file_write(cache->path, text, strlen(text), error);
}

void gs_plan_cache_free(GsPlanCache *cache)
{
	if (!cache)
		return;
	json_decref(cache->summaries);
	g_free(cache->path);
	g_free(cache);
}

static json_t *find(const GsPlanCache *cache, const char *key)
{
	return cache ? json_object_get(cache->summaries, key) : NULL;
}

static void add(GsPlanCache *cache, const char *key, json_t *summary)
{
	if (!cache || json_equal(find(cache, key), summary))
		return;
	json_object_set(cache->summaries, key, summary);
	cache->changed = true;
}

static bool parse_component(const GsPlanCache *cache, json_t *stored, GsDownloadSummary *download)
{
	const char *product, *files_digest;
	int role, file_count;
	json_t *stored_facts, *stored_parts;

	if (json_unpack(stored, "[s i o o i s !]", &product, &role, &stored_facts, &stored_parts,
			&file_count, &files_digest) < 0)
		return false;

	GHashTable *facts = gs_facts_new();
	GPtrArray *parts = gs_array_new(g_free);

	gs_json_to_table(stored_facts, facts);
	gs_json_to_strings(stored_parts, parts);
	gs_download_summary_add(download, gs_recipes_product(cache->recipes, product), role, facts,
				parts, file_count, files_digest);
	return true;
}

GsDownloadSummary *gs_plan_cache_find_download(const GsPlanCache *cache, const char *key)
{
	const char *id, *name;
	json_t *components;

	if (json_unpack(find(cache, key), "[s s o !]", &id, &name, &components) < 0 ||
	    json_array_size(components) == 0)
		return NULL;

	g_autoptr(GsDownloadSummary) download = gs_download_summary_new(id, name);

	for (size_t i = 0; i < json_array_size(components); i++)
		if (!parse_component(cache, json_array_get(components, i), download))
			return NULL;
	return g_steal_pointer(&download);
}

void gs_plan_cache_add_download(GsPlanCache *cache, const char *key,
				const GsDownloadSummary *download)
{
	json_t *components = json_array();

	gs_array_foreach (const GsComponentSummary, component, download->components)
		json_array_append_new(
			components, json_pack("[s i o o i s]",
					      component->product ? component->product->name : "",
					      component->role, gs_json_from_table(component->facts),
					      gs_json_from_strings(component->parts),
					      (int)component->file_count, component->files_digest));

	g_autoptr(json_t) summary = json_pack("[s s o]", download->id, download->name, components);

	add(cache, key, summary);
}

GsGroupSummary *gs_plan_cache_find_group(const GsPlanCache *cache, const char *key)
{
	const char *name, *version, *content_hash, *package;
	json_t *offers, *offer;

	if (json_unpack(find(cache, key), "[s s s o !]", &name, &version, &content_hash, &offers) <
		    0 ||
	    !json_is_object(offers))
		return NULL;

	GsGroupSummary *group = gs_group_summary_new(name, version, content_hash);

	json_object_foreach (offers, package, offer)
		gs_group_summary_add(group, package, json_string_value(offer));
	return group;
}

void gs_plan_cache_add_group(GsPlanCache *cache, const char *key, const GsGroupSummary *group)
{
	json_t *offers = json_object();

	gs_array_foreach (const GsPackageSummary, package, group->packages)
		json_object_set_new(offers, package->name, json_pack("s?", package->offer));

	g_autoptr(json_t) summary =
		json_pack("[s s s o]", group->name, group->version, group->content_hash, offers);

	add(cache, key, summary);
}
