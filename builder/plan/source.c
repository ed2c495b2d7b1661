#include "builder/plan/source.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

GsWhole *gs_whole_new(const GsRecipe *product)
{
	GsWhole *whole = g_new(GsWhole, 1);

	*whole = (GsWhole){ product, gs_facts_new(), g_ptr_array_new(), g_ptr_array_new(), NULL };
	return whole;
}

const char *gs_whole_name(const GsWhole *whole)
{
	const GsComponent *first = gs_array_at(whole->components, 0);

	return first ? gs_listing_name(first->listing) : whole->product->name;
}

void gs_whole_free(GsWhole *whole)
{
	if (!whole)
		return;
	g_hash_table_unref(whole->facts);
	g_ptr_array_unref(whole->tree);
	g_ptr_array_unref(whole->components);
	g_free(whole);
}

static bool defines(const GsComponent *component, const char *name)
{
	return *gs_component_fact(component, name) != '\0';
}

/* The first component's facts stand; among the others, the later wins. */
static void add_facts(GsWhole *whole, const GsComponent *component)
{
	const GsComponent *first = whole->components->pdata[0];
	GHashTableIter iterator;
	void *name;
	void *value;

	for (g_hash_table_iter_init(&iterator, component->facts);
	     g_hash_table_iter_next(&iterator, &name, &value);)
		if (!g_hash_table_contains(whole->facts, name) ||
		    (defines(component, name) && !defines(first, name)))
			gs_facts_set(whole->facts, name, value);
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
static void remove_covered(GsWhole *whole, const GsComponent *overlay)
{
	g_autoptr(GHashTable) covered =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) before = g_steal_pointer(&whole->tree);

	gs_array_foreach (const GsEntry, entry, overlay->entries) {
		char *library = library_key(entry);

		g_hash_table_add(covered, g_strdup(entry->path));
		if (library)
			g_hash_table_add(covered, library);
	}
	whole->tree = g_ptr_array_sized_new(before->len);
	gs_array_foreach (GsEntry, entry, before) {
		g_autofree char *library = library_key(entry);

		if (!g_hash_table_contains(covered, entry->path) &&
		    !(library && g_hash_table_contains(covered, library)))
			g_ptr_array_add(whole->tree, entry);
	}
}

static void add_component(GsWhole *whole, const GsComponent *component)
{
	if (component->role == GS_ROLE_OVERLAY)
		remove_covered(whole, component);
	g_ptr_array_add(whole->components, (GsComponent *)component);
	g_ptr_array_extend(whole->tree, component->entries, NULL, NULL);
	add_facts(whole, component);
	if (!whole->licence)
		whole->licence = component->licence;
}

static GsWhole *find_fellow_parts(const GPtrArray *wholes, const GsComponent *part)
{
	static const char *const identifying[] = { "version", "cuda", "name" };

	gs_array_foreach (GsWhole, whole, wholes) {
		const GsComponent *first = whole->components->pdata[0];
		bool same = first->role == GS_ROLE_PART && first->product == part->product;

		for (size_t i = 0; same && i < G_N_ELEMENTS(identifying); i++)
			same = g_str_equal(gs_component_fact(first, identifying[i]),
					   gs_component_fact(part, identifying[i]));
		if (same)
			return whole;
	}
	return NULL;
}

/* A part that did not change between releases lists them all in its fact `versions`. */
static void share_part(GPtrArray *wholes, const GsComponent *part)
{
	g_autoptr(GPtrArray) versions = gs_text_words(gs_component_fact(part, "versions"));

	gs_array_foreach (GsWhole, whole, wholes) {
		const GsComponent *first = whole->components->pdata[0];

		if (first->role == GS_ROLE_PART && first->product == part->product &&
		    gs_strings_contain(versions, gs_component_fact(first, "version")) &&
		    !g_ptr_array_find(whole->components, part, NULL))
			add_component(whole, part);
	}
}

static bool lies_on(const GsComponent *overlay, const GsWhole *whole)
{
	const GsComponent *base = whole->components->pdata[0];

	if (overlay->product != whole->product)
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

static void lay_over(GPtrArray *wholes, const GsComponent *overlay, GsReporter *reporter)
{
	bool used = false;

	gs_array_foreach (GsWhole, whole, wholes)
		if (lies_on(overlay, whole)) {
			add_component(whole, overlay);
			used = true;
		}
	if (!used)
		gs_report_notice(reporter, "%s waits for the %s%s%s that it belongs to",
				 gs_listing_name(overlay->listing), overlay->product->name,
				 defines(overlay, "applies_to") ? " " : "",
				 gs_component_fact(overlay, "applies_to"));
}

static bool has_what_it_awaits(const GsWhole *whole)
{
	const GsComponent *base = whole->components->pdata[0];

	gs_array_foreach (const GsComponent, component, whole->components)
		if (defines(component, gs_component_fact(base, "awaits")))
			return true;
	return !defines(base, "awaits");
}

static void remove_incomplete(GPtrArray *wholes, GsReporter *reporter)
{
	for (unsigned i = wholes->len; i-- > 0;) {
		const GsWhole *whole = wholes->pdata[i];

		if (has_what_it_awaits(whole))
			continue;
		gs_report_notice(reporter, "%s waits for another download, with its %s",
				 gs_whole_name(whole),
				 gs_component_fact(whole->components->pdata[0], "awaits"));
		g_ptr_array_remove_index(wholes, i);
	}
}

GPtrArray *gs_assemble(const GPtrArray *components, GsReporter *reporter)
{
	GPtrArray *wholes = gs_array_new(gs_whole_free);
	g_autoptr(GPtrArray) overlays = g_ptr_array_new();

	gs_array_foreach (GsComponent, component, components) {
		if (!component->product)
			continue;
		if (component->role == GS_ROLE_OVERLAY) {
			g_ptr_array_add(overlays, component);
			continue;
		}
		GsWhole *whole = component->role == GS_ROLE_PART
					 ? find_fellow_parts(wholes, component)
					 : NULL;

		if (!whole)
			g_ptr_array_add(wholes, whole = gs_whole_new(component->product));
		add_component(whole, component);
	}
	gs_array_foreach (const GsComponent, component, components)
		if (component->role == GS_ROLE_PART)
			share_part(wholes, component);
	gs_array_sort(overlays, (GCompareFunc)compare_order);
	gs_array_foreach (const GsComponent, overlay, overlays)
		lay_over(wholes, overlay, reporter);
	remove_incomplete(wholes, reporter);
	gs_array_foreach (GsWhole, whole, wholes)
		gs_tree_sort(whole->tree);
	return wholes;
}
