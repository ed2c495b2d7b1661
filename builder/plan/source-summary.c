#include "builder/plan/source-summary.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

typedef struct {
	/* Only the id and the name. */
	GsListing *label;
	/* Both NULL until the files are needed. */
	GsListing *listing;
	GPtrArray *components;
} Download;

typedef struct {
	GsComponent component;
	Download *download;
	/* Among the download's components. */
	size_t position;
	size_t file_count;
	char files_digest[GS_SHA256_SIZE];
} Summary;

struct GsSummaries {
	const GsRecipes *recipes;
	GsStore *store;
	GsPlanCache *cache;
	GPtrArray *downloads;
	GPtrArray *all;
};

static void download_free(Download *download)
{
	g_clear_pointer(&download->components, g_ptr_array_unref);
	gs_listing_free(download->listing);
	gs_listing_free(download->label);
	g_free(download);
}

static void summary_free(Summary *summary)
{
	g_ptr_array_unref(summary->component.entries);
	g_hash_table_unref(summary->component.facts);
	g_free(summary);
}

GsSummaries *gs_summaries_new(const GsRecipes *recipes, GsStore *store, GsPlanCache *cache)
{
	GsSummaries *summaries = g_new(GsSummaries, 1);

	*summaries = (GsSummaries){ recipes, store, cache, gs_array_new(download_free),
				    gs_array_new(summary_free) };
	return summaries;
}

void gs_summaries_free(GsSummaries *summaries)
{
	if (!summaries)
		return;
	g_ptr_array_unref(summaries->all);
	g_ptr_array_unref(summaries->downloads);
	g_free(summaries);
}

const GPtrArray *gs_summaries_all(const GsSummaries *summaries)
{
	return summaries->all;
}

static json_t *describe_component(const GsComponent *component)
{
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	char hex[GS_SHA256_SIZE];

	g_ptr_array_extend(entries, component->entries, NULL, NULL);
	gs_tree_sort(entries);
	gs_array_foreach (const GsEntry, entry, entries) {
		gs_digest_add_field(digest, entry->path);
		gs_digest_add_field(digest, entry->member ? entry->member->sha256 : entry->link);
		if (entry->generated)
			gs_digest_update(digest, g_bytes_get_data(entry->generated, NULL),
					 g_bytes_get_size(entry->generated));
	}
	gs_digest_finish(digest, hex);
	return json_pack("[s i o i s]", component->product ? component->product->name : "",
			 component->role, gs_json_from_table(component->facts), entries->len, hex);
}

static json_t *describe_download(const GPtrArray *components)
{
	json_t *described = json_array();

	gs_array_foreach (const GsComponent, component, components)
		json_array_append_new(described, describe_component(component));
	return json_pack("[s o]",
			 gs_listing_name(((const GsComponent *)components->pdata[0])->listing),
			 described);
}

static Summary *summary_new(const GsSummaries *summaries, Download *download, size_t position,
			    json_t *described)
{
	const char *product;
	const char *digest;
	int role;
	int count;
	json_t *facts;

	if (json_unpack(described, "[s i o i s]", &product, &role, &facts, &count, &digest) < 0)
		return NULL;

	Summary *summary = g_new(Summary, 1);

	*summary = (Summary){ .component = { .listing = download->label,
					     .product = gs_recipes_product(summaries->recipes,
									   product),
					     .role = role,
					     .entries = gs_tree_new(),
					     .facts = gs_facts_new() },
			      .download = download,
			      .position = position,
			      .file_count = count };
	gs_json_to_table(facts, summary->component.facts);
	g_strlcpy(summary->files_digest, digest, sizeof summary->files_digest);
	return summary;
}

/* Adds nothing, and returns false, if the description is missing or damaged. */
static bool add_described(GsSummaries *summaries, Download *download, json_t *described)
{
	g_autoptr(GPtrArray) added = gs_array_new(summary_free);
	GsInputContainer outermost = { 0 };
	json_t *components;
	json_t *component;
	size_t position;

	if (!described || json_unpack(described, "[s o]", &outermost.name, &components) < 0)
		return false;
	json_array_foreach (components, position, component) {
		Summary *summary = summary_new(summaries, download, position, component);

		if (!summary)
			return false;
		g_ptr_array_add(added, summary);
	}
	gs_listing_add_container(download->label, &outermost, -1);
	g_ptr_array_extend_and_steal(summaries->all, g_steal_pointer(&added));
	return true;
}

static Download *add_download(GsSummaries *summaries, const char *id)
{
	Download *download = g_new0(Download, 1);

	download->label = gs_listing_new();
	g_strlcpy(download->label->id, id, sizeof download->label->id);
	g_ptr_array_add(summaries->downloads, download);
	return download;
}

static bool load_files(const GsSummaries *summaries, Download *download, GError **error)
{
	if (download->components)
		return true;
	download->listing = gs_store_load_listing(summaries->store, download->label->id, error);
	if (!download->listing)
		return false;
	download->components = gs_components_identify(summaries->recipes, summaries->store,
						      download->listing, error);
	return download->components || gs_fail_in(error, "%s", gs_listing_name(download->listing));
}

bool gs_summaries_add_stored(GsSummaries *summaries, const char *id, GError **error)
{
	Download *download = add_download(summaries, id);
	g_autofree char *key = gs_store_listing_stamp(summaries->store, id);

	if (add_described(summaries, download, gs_plan_cache_get(summaries->cache, key)))
		return true;
	if (!load_files(summaries, download, error))
		return false;

	g_autoptr(json_t) described = describe_download(download->components);

	gs_plan_cache_set(summaries->cache, key, described);
	return add_described(summaries, download, described) ||
	       gs_fail(error, GS_ERROR_BAD_INPUT, "%s: a fact is not UTF-8",
		       gs_listing_name(download->listing));
}

void gs_summaries_add_identified(GsSummaries *summaries, GPtrArray *components)
{
	Download *download =
		add_download(summaries, ((const GsComponent *)components->pdata[0])->listing->id);
	g_autoptr(json_t) described = describe_download(components);

	download->components = g_ptr_array_ref(components);
	add_described(summaries, download, described);
}

size_t gs_summary_count_files(const GsSourceTree *source)
{
	size_t count = 0;

	gs_array_foreach (const Summary, summary, source->components)
		count += summary->file_count;
	return count;
}

void gs_summary_digest_files(const GsSourceTree *source, char *hex)
{
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);

	gs_array_foreach (const Summary, summary, source->components)
		gs_digest_add_field(digest, summary->files_digest);
	gs_digest_finish(digest, hex);
}

GsSourceTree *gs_summary_fill_in(GsSummaries *summaries, const GsSourceTree *source, GError **error)
{
	g_autoptr(GPtrArray) components = g_ptr_array_new();

	gs_array_foreach (const Summary, summary, source->components) {
		if (!load_files(summaries, summary->download, error))
			return NULL;
		g_ptr_array_add(components,
				gs_array_at(summary->download->components, summary->position));
	}
	g_autoptr(GPtrArray) sources = gs_source_trees_assemble(components, NULL);

	if (sources->len == 0) {
		gs_fail(error, GS_ERROR_FAILED,
			"%s is not what store/plans.json says; delete that file",
			gs_source_tree_name(source));
		return NULL;
	}
	return g_ptr_array_steal_index(sources, 0);
}
