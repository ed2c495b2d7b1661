#include "builder/plan/cache-lookup.h"

#include "builder/base/array.h"
#include "builder/plan/source-summary.h"

static void add_facts(GsDigest *digest, GHashTable *facts)
{
	g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(facts), (GCompareFunc)strcmp);

	for (const GList *name = names; name; name = name->next) {
		gs_digest_add_field(digest, name->data);
		gs_digest_add_field(digest, g_hash_table_lookup(facts, name->data));
	}
	gs_digest_add_field(digest, NULL);
}

/* All that the job's result depends on, but for the specs: those key the whole memo. */
static void make_key(const GsProductJob *job, char *key)
{
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);

	gs_summary_digest_files(job->source, key);
	gs_digest_add_field(digest, key);
	gs_digest_add_field(digest, job->source->product->name);
	gs_array_foreach (const GsComponent, component, job->source->components)
		add_facts(digest, component->facts);
	add_facts(digest, job->facts);
	gs_digest_finish(digest, key);
}

bool gs_plan_cache_find_group(const GsPlanOptions *options, const GsProductJob *job, GsGroup *group,
			      GPtrArray *offers)
{
	char key[GS_SHA256_SIZE];
	const char *content_hash;
	const char *name;
	json_t *catalogs;
	json_t *catalog;
	json_t *offered;

	make_key(job, key);

	json_t *known = gs_plan_cache_get(options->cache, key);

	if (!known || json_unpack(known, "[s o o]", &content_hash, &catalogs, &offered) < 0)
		return false;
	g_strlcpy(group->content_hash, content_hash, sizeof group->content_hash);
	json_object_foreach (catalogs, name, catalog) {
		GsPackage *package = gs_package_new();

		package->name = g_strdup(name);
		gs_json_to_strings(catalog, package->catalog);
		g_ptr_array_add(group->packages[GS_DEB], package);
	}
	if (!options->is_built(group, options->context)) {
		g_ptr_array_set_size(group->packages[GS_DEB], 0);
		return false;
	}
	gs_json_to_strings(offered, offers);
	return true;
}

void gs_plan_cache_add_group(const GsPlanOptions *options, const GsProductJob *job,
			     const GsGroup *group, const GPtrArray *offers)
{
	char key[GS_SHA256_SIZE];
	json_t *catalogs = json_object();

	make_key(job, key);
	gs_array_foreach (const GsPackage, package, group->packages[GS_DEB])
		json_object_set_new(catalogs, package->name,
				    gs_json_from_strings(package->catalog));

	g_autoptr(json_t) known =
		json_pack("[s o o]", group->content_hash, catalogs, gs_json_from_strings(offers));

	gs_plan_cache_set(options->cache, key, known);
}
