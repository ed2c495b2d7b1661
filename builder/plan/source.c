#include "builder/plan/source.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

GsSourceTree *gs_source_tree_new(const GsRecipe *product)
{
	GsSourceTree *source = g_new(GsSourceTree, 1);

	*source = (GsSourceTree){ product, gs_facts_new(), g_ptr_array_new(), g_ptr_array_new(),
				  NULL };
	return source;
}

const char *gs_source_tree_name(const GsSourceTree *source)
{
	const GsComponent *first = gs_array_at(source->components, 0);

	return first ? gs_listing_name(first->listing) : source->product->name;
}

void gs_source_tree_free(GsSourceTree *source)
{
	if (!source)
		return;
	g_hash_table_unref(source->facts);
	g_ptr_array_unref(source->tree);
	g_ptr_array_unref(source->components);
	g_free(source);
}

static bool defines(const GsComponent *component, const char *name)
{
	return *gs_component_fact(component, name) != '\0';
}

/* The first component's facts stand; among the others, the later wins. */
static void add_facts(GsSourceTree *source, const GsComponent *component)
{
	const GsComponent *first = source->components->pdata[0];
	GHashTableIter iterator;
	void *name;
	void *value;

	for (g_hash_table_iter_init(&iterator, component->facts);
	     g_hash_table_iter_next(&iterator, &name, &value);)
		if (!g_hash_table_contains(source->facts, name) ||
		    (defines(component, name) && !defines(first, name)))
			gs_facts_set(source->facts, name, value);
}

/* Names the library that the entry is a release of, or NULL. */
static char *library_key(const GsEntry *entry)
{
	const GsElf *elf = entry->member ? entry->member->elf : NULL;

	if (!elf || !elf->soname || !gs_version_within(gs_path_name(entry->path), elf->soname))
		return NULL;
	return g_strdup_printf("%.*s/%s", (int)(gs_path_name(entry->path) - entry->path),
			       entry->path, elf->soname);
}

/* A patch's library also takes the place of the older release, which has another file name. */
static void remove_covered(GsSourceTree *source, const GsComponent *overlay)
{
	g_autoptr(GHashTable) covered =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) before = g_steal_pointer(&source->tree);

	gs_array_foreach (const GsEntry, entry, overlay->entries) {
		char *library = library_key(entry);

		g_hash_table_add(covered, g_strdup(entry->path));
		if (library)
			g_hash_table_add(covered, library);
	}
	source->tree = g_ptr_array_sized_new(before->len);
	gs_array_foreach (GsEntry, entry, before) {
		g_autofree char *library = library_key(entry);

		if (!g_hash_table_contains(covered, entry->path) &&
		    !(library && g_hash_table_contains(covered, library)))
			g_ptr_array_add(source->tree, entry);
	}
}

static void add_component(GsSourceTree *source, const GsComponent *component)
{
	if (component->role == GS_ROLE_OVERLAY)
		remove_covered(source, component);
	g_ptr_array_add(source->components, (GsComponent *)component);
	g_ptr_array_extend(source->tree, component->entries, NULL, NULL);
	add_facts(source, component);
	if (!source->licence)
		source->licence = component->licence;
}

static GsSourceTree *find_fellow_parts(const GPtrArray *sources, const GsComponent *part)
{
	static const char *const identifying[] = { "version", "cuda", "name" };

	gs_array_foreach (GsSourceTree, source, sources) {
		const GsComponent *first = source->components->pdata[0];
		bool same = first->role == GS_ROLE_PART && first->product == part->product;

		for (size_t i = 0; same && i < G_N_ELEMENTS(identifying); i++)
			same = g_str_equal(gs_component_fact(first, identifying[i]),
					   gs_component_fact(part, identifying[i]));
		if (same)
			return source;
	}
	return NULL;
}

/* A part that did not change between releases lists them all in its fact `versions`. */
static void share_part(GPtrArray *sources, const GsComponent *part)
{
	g_autoptr(GPtrArray) versions = gs_text_words(gs_component_fact(part, "versions"));

	gs_array_foreach (GsSourceTree, source, sources) {
		const GsComponent *first = source->components->pdata[0];

		if (first->role == GS_ROLE_PART && first->product == part->product &&
		    gs_strings_contain(versions, gs_component_fact(first, "version")) &&
		    !g_ptr_array_find(source->components, part, NULL))
			add_component(source, part);
	}
}

static bool lies_on(const GsComponent *overlay, const GsSourceTree *source)
{
	const GsComponent *base = source->components->pdata[0];

	if (overlay->product != source->product)
		return false;
	if (defines(overlay, "cuda") &&
	    !g_str_equal(gs_component_fact(overlay, "cuda"), gs_component_fact(base, "cuda")))
		return false;
	if (!defines(overlay, "applies_to"))
		return overlay->listing == base->listing;
	return gs_version_within(gs_component_fact(base, "version"),
				 gs_component_fact(overlay, "applies_to"));
}

static int compare_order(const GsComponent *a, const GsComponent *b)
{
	return gs_version_compare(gs_component_fact(a, "order"), gs_component_fact(b, "order"));
}

static void lay_over(GPtrArray *sources, const GsComponent *overlay, GsProgress *progress)
{
	bool used = false;

	gs_array_foreach (GsSourceTree, source, sources)
		if (lies_on(overlay, source)) {
			add_component(source, overlay);
			used = true;
		}
	if (!used)
		gs_progress_notice(progress, "%s waits for the %s%s%s that it belongs to",
				   gs_listing_name(overlay->listing), overlay->product->name,
				   defines(overlay, "applies_to") ? " " : "",
				   gs_component_fact(overlay, "applies_to"));
}

static bool has_what_it_awaits(const GsSourceTree *source)
{
	const GsComponent *base = source->components->pdata[0];

	gs_array_foreach (const GsComponent, component, source->components)
		if (defines(component, gs_component_fact(base, "awaits")))
			return true;
	return !defines(base, "awaits");
}

static void remove_incomplete(GPtrArray *sources, GsProgress *progress)
{
	for (unsigned i = sources->len; i-- > 0;) {
		const GsSourceTree *source = sources->pdata[i];

		if (has_what_it_awaits(source))
			continue;
		gs_progress_notice(progress, "%s waits for another download, with its %s",
				   gs_source_tree_name(source),
				   gs_component_fact(source->components->pdata[0], "awaits"));
		g_ptr_array_remove_index(sources, i);
	}
}

GPtrArray *gs_source_trees_assemble(const GPtrArray *components, GsProgress *progress)
{
	GPtrArray *sources = gs_array_new(gs_source_tree_free);
	g_autoptr(GPtrArray) overlays = g_ptr_array_new();

	gs_array_foreach (GsComponent, component, components) {
		if (!component->product)
			continue;
		if (component->role == GS_ROLE_OVERLAY) {
			g_ptr_array_add(overlays, component);
			continue;
		}
		GsSourceTree *source = component->role == GS_ROLE_PART
					       ? find_fellow_parts(sources, component)
					       : NULL;

		if (!source)
			g_ptr_array_add(sources, source = gs_source_tree_new(component->product));
		add_component(source, component);
	}
	gs_array_foreach (const GsComponent, component, components)
		if (component->role == GS_ROLE_PART)
			share_part(sources, component);
	gs_array_sort(overlays, (GCompareFunc)compare_order);
	gs_array_foreach (const GsComponent, overlay, overlays)
		lay_over(sources, overlay, progress);
	remove_incomplete(sources, progress);
	gs_array_foreach (GsSourceTree, source, sources)
		gs_tree_sort(source->tree);
	return sources;
}
