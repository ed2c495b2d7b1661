#include "repo/sync/by-hand.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/fact-names.h"
#include "repo/sync/offers.h"

/* Sets *found if a download among the `files` is of the entry's product and version. */
GS_MUST_CHECK static bool find_in_files(const GsSync *sync, const GsLockEntry *entry, bool *found,
					GError **error)
{
	const char *product = gs_entry_is_toolkit(entry) ? "toolkit" : entry->product;
	const GsScanner *scanner = &sync->scanner;

	gs_array_foreach (const GsDownload, download, sync->downloads) {
		g_autoptr(GsListing) listing = NULL;
		g_autoptr(GPtrArray) loaded = NULL;

		if (!download->skipped && !download->listing && !gs_id_is_as_is(download->id) &&
		    gs_store_has_listing(scanner->store, download->id)) {
			listing = gs_store_load_listing(scanner->store, download->id, error);
			loaded = listing ? gs_components_identify(scanner->recipes, scanner->store,
								  listing, error)
					 : NULL;
			if (!loaded)
				return false;
		}
		gs_array_foreach (const GsComponent, component,
				  loaded ? loaded : download->components) {
			const char *version = gs_component_fact(component, GS_FACT_VERSION);

			*found |= gs_component_gives(component, product, entry->architecture) &&
				  *version &&
				  (g_str_equal(entry->wanted, GS_LATEST) ||
				   gs_version_within(version, entry->wanted) ||
				   gs_version_within(entry->wanted, version));
		}
	}
	return true;
}

bool gs_by_hand_fail(const GsSync *sync, size_t index, GError **error)
{
	const GsLockEntry *entry = sync->lock->entries->pdata[index];
	const GsRequirement *line = sync->requirements->pdata[index];
	const GsYaml *by_hand =
		gs_yaml_get(gs_sources_product(gs_sources_for(sync->sources, entry->architecture),
					       entry->product),
			    "by-hand");
	g_autofree char *what = gs_lock_entry_describe(entry, entry->wanted);

	if (!gs_yaml_text(by_hand, "file"))
		return gs_yaml_fail(line->place, error, "%s is not among the 'files'", what);

	g_autofree char *versioned =
		gs_sources_fill(gs_yaml_text(by_hand, "file"), "version",
				g_str_equal(entry->wanted, GS_LATEST) ? "" : entry->wanted);
	g_autofree char *file = gs_sources_fill(versioned, "series", entry->stack);

	return gs_yaml_fail(
		line->place, error,
		"%s %s, so it must come by hand.\nFrom %s\nfetch %s\nand name it, or its "
		"folder, under 'files'.",
		what, gs_yaml_text(by_hand, "why"), gs_yaml_text(by_hand, "page"), file);
}

/* Tells whether the line of the entry at `index` has something on any architecture. */
static bool has_any(const GsSync *sync, size_t index)
{
	for (size_t i = 0; i < sync->lock->entries->len; i++) {
		const GsLockEntry *entry = sync->lock->entries->pdata[i];

		if (sync->requirements->pdata[i] == sync->requirements->pdata[index] &&
		    !entry->is_absent && !entry->is_waiting)
			return true;
	}
	return false;
}

static bool waits_for_toolkit(const GsSync *sync, size_t index)
{
	const GsLockEntry *entry = sync->lock->entries->pdata[index];
	const GsRequirement *line = sync->requirements->pdata[index];

	return line->stack &&
	       gs_lock_file_entry(sync->lock, GS_CUDA, line->stack->wanted, "", entry->architecture)
		       ->is_waiting;
}

bool gs_by_hand_require(const GsSync *sync, const GsSnapshot *current, GError **error)
{
	const GPtrArray *entries = sync->lock->entries;

	for (size_t i = 0; i < entries->len; i++) {
		GsLockEntry *entry = entries->pdata[i];
		bool found = !entry->is_by_hand ||
			     (current && gs_entry_is_among(entry, current->builds));

		if (!found && !find_in_files(sync, entry, &found, error))
			return false;
		entry->is_waiting = !found || waits_for_toolkit(sync, i);
	}
	for (size_t i = 0; i < entries->len; i++) {
		const GsLockEntry *entry = entries->pdata[i];
		g_autoptr(GError) lack = NULL;

		if (!entry->is_waiting || waits_for_toolkit(sync, i))
			continue;
		if (!has_any(sync, i))
			return gs_by_hand_fail(sync, i, error);
		gs_by_hand_fail(sync, i, &lack);
		gs_progress_notice(gs_repository_progress(sync->repository),
				   "%s Until then it is left out.",
				   g_strdelimit(lack->message, "\n", ' '));
	}
	return true;
}
