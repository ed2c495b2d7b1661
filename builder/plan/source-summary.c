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
} Sketch;

struct GsSketches {
	const GsRecipes *recipes;
	GsStore *store;
	GsMemo *memo;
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

static void sketch_free(Sketch *sketch)
{
	g_ptr_array_unref(sketch->component.entries);
	g_hash_table_unref(sketch->component.facts);
	g_free(sketch);
}

GsSketches *gs_sketches_new(const GsRecipes *recipes, GsStore *store, GsMemo *memo)
{
	GsSketches *sketches = g_new(GsSketches, 1);

	*sketches = (GsSketches){ recipes, store, memo, gs_array_new(download_free),
				  gs_array_new(sketch_free) };
	return sketches;
}

void gs_sketches_free(GsSketches *sketches)
{
	if (!sketches)
		return;
	g_ptr_array_unref(sketches->all);
	g_ptr_array_unref(sketches->downloads);
	g_free(sketches);
}

const GPtrArray *gs_sketches_all(const GsSketches *sketches)
{
	return sketches->all;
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

static Sketch *sketch_new(const GsSketches *sketches, Download *download, size_t position,
			  json_t *described)
{
	const char *product;
	const char *digest;
	int role;
	int count;
	json_t *facts;

	if (json_unpack(described, "[s i o i s]", &product, &role, &facts, &count, &digest) < 0)
		return NULL;

	Sketch *sketch = g_new(Sketch, 1);

	*sketch =
		(Sketch){ .component = { .listing = download->label,
					 .product = gs_recipes_product(sketches->recipes, product),
					 .role = role,
					 .entries = gs_tree_new(),
					 .facts = gs_facts_new() },
			  .download = download,
			  .position = position,
			  .file_count = count };
	gs_json_to_table(facts, sketch->component.facts);
	g_strlcpy(sketch->files_digest, digest, sizeof sketch->files_digest);
	return sketch;
}

/* Adds nothing, and returns false, if the description is missing or damaged. */
static bool add_described(GsSketches *sketches, Download *download, json_t *described)
{
	g_autoptr(GPtrArray) added = gs_array_new(sketch_free);
	GsInputContainer outermost = { 0 };
	json_t *components;
	json_t *component;
	size_t position;

	if (!described || json_unpack(described, "[s o]", &outermost.name, &components) < 0)
		return false;
	json_array_foreach (components, position, component) {
		Sketch *sketch = sketch_new(sketches, download, position, component);

		if (!sketch)
			return false;
		g_ptr_array_add(added, sketch);
	}
	gs_listing_add_container(download->label, &outermost, -1);
	g_ptr_array_extend_and_steal(sketches->all, g_steal_pointer(&added));
	return true;
}

static Download *add_download(GsSketches *sketches, const char *id)
{
	Download *download = g_new0(Download, 1);

	download->label = gs_listing_new();
	g_strlcpy(download->label->id, id, sizeof download->label->id);
	g_ptr_array_add(sketches->downloads, download);
	return download;
}

static bool load_files(const GsSketches *sketches, Download *download, GError **error)
{
	if (download->components)
		return true;
	download->listing = gs_store_load_listing(sketches->store, download->label->id, error);
	if (!download->listing)
		return false;
	download->components = gs_components_identify(sketches->recipes, sketches->store,
						      download->listing, error);
	return download->components || gs_fail_in(error, "%s", gs_listing_name(download->listing));
}

bool gs_sketches_add_stored(GsSketches *sketches, const char *id, GError **error)
{
	Download *download = add_download(sketches, id);
	g_autofree char *key = gs_store_listing_stamp(sketches->store, id);

	if (add_described(sketches, download, gs_memo_get(sketches->memo, key)))
		return true;
	if (!load_files(sketches, download, error))
		return false;

	g_autoptr(json_t) described = describe_download(download->components);

	gs_memo_set(sketches->memo, key, described);
	return add_described(sketches, download, described) ||
	       gs_fail(error, GS_ERROR_BAD_INPUT, "%s: a fact is not UTF-8",
		       gs_listing_name(download->listing));
}

void gs_sketches_add_identified(GsSketches *sketches, GPtrArray *components)
{
	Download *download =
		add_download(sketches, ((const GsComponent *)components->pdata[0])->listing->id);
	g_autoptr(json_t) described = describe_download(components);

	download->components = g_ptr_array_ref(components);
	add_described(sketches, download, described);
}

size_t gs_sketch_count_files(const GsWhole *whole)
{
	size_t count = 0;

	gs_array_foreach (const Sketch, sketch, whole->components)
		count += sketch->file_count;
	return count;
}

void gs_sketch_digest_files(const GsWhole *whole, char *hex)
{
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);

	gs_array_foreach (const Sketch, sketch, whole->components)
		gs_digest_add_field(digest, sketch->files_digest);
	gs_digest_finish(digest, hex);
}

GsWhole *gs_sketch_fill_in(GsSketches *sketches, const GsWhole *whole, GError **error)
{
	g_autoptr(GPtrArray) components = g_ptr_array_new();

	gs_array_foreach (const Sketch, sketch, whole->components) {
		if (!load_files(sketches, sketch->download, error))
			return NULL;
		g_ptr_array_add(components,
				gs_array_at(sketch->download->components, sketch->position));
	}
	g_autoptr(GPtrArray) wholes = gs_assemble(components, NULL);

	if (wholes->len == 0) {
		gs_fail(error, GS_ERROR_FAILED,
			"%s is not what store/plans.json says; delete that file",
			gs_whole_name(whole));
		return NULL;
	}
	return g_ptr_array_steal_index(wholes, 0);
}
