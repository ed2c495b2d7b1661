#include "repo/sync/resolve.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "repo/sync/choice.h"
#include "repo/sync/common-release.h"
#include "repo/sync/companions.h"

/* Returns the version of that component in the toolkit, or empty text. */
static char *version_in(const GsLockEntry *toolkit, const char *component)
{
	g_autofree char *prefix = g_strconcat(component, "-", NULL);

	gs_array_foreach (const GsLockedDownload, download, toolkit->downloads)
		if (g_str_has_prefix(download->name, prefix))
			return gs_archive_version(download->url);
	return g_strdup("");
}

static GsNvswitch preference_for(const GsResolver *resolver, const GsLookup *lookup)
{
	return g_str_equal(lookup->entry->product, GS_DRIVER)
		       ? gs_companions_preference(resolver->lab, lookup->sources)
		       : GS_NVSWITCH_NO;
}

GS_MUST_CHECK static bool keep(const GsResolver *resolver, const GsLookup *lookup, GError **error)
{
	if (g_str_equal(lookup->entry->product, GS_DRIVER) &&
	    preference_for(resolver, lookup) == GS_NVSWITCH_NO)
		return gs_companions_copy_without(lookup->lock, lookup->entry, lookup->earlier,
						  error);
	return gs_lock_entry_copy(lookup->lock, lookup->entry, lookup->earlier, error);
}

/*
 * Chooses the newest driver that has its essential companion, even below a locked one that has
 * none. Without --update it is no newer than the locked one.
 */
GS_MUST_CHECK static bool choose_for_nvswitch(const GsResolver *resolver, GsLookup *lookup,
					      GError **error)
{
	const char *ceiling = resolver->update ? NULL : lookup->floor;
	bool had_it = gs_entry_has_essential(lookup->earlier, lookup->sources);

	if (!gs_companions_newest_driver(lookup->sources, lookup->entry->wanted, ceiling,
					 &lookup->chosen, error))
		return false;
	lookup->needs_companion = lookup->chosen != NULL;
	if (lookup->chosen && !had_it)
		lookup->floor = NULL;
	else if (!lookup->chosen && (had_it || ceiling))
		lookup->chosen = g_strdup(lookup->floor);
	return true;
}

GS_MUST_CHECK static bool add_companions(const GsResolver *resolver, const GsLookup *lookup,
					 GError **error)
{
	GsLockEntry *entry = lookup->entry;
	const char *consequence, *name = gs_companions_essential(lookup->sources, &consequence);
	g_autofree char *what = gs_lock_entry_describe(entry, entry->release);
	g_autofree char *other = NULL;

	if (!gs_companions_add(lookup->sources, lookup->lock, entry, lookup->earlier, error) ||
	    (!gs_entry_has_essential(entry, lookup->sources) &&
	     !gs_companions_newest_driver(lookup->sources, entry->wanted, NULL, &other, error)))
		return gs_fail_in(error, "the %s of %s%s", name, what,
				  gs_companions_want_fabric_manager(lookup->sources)
					  ? " ('nvswitch: no' does without it)"
					  : "");
	if (other)
		gs_progress_notice(
			resolver->progress,
			"NVIDIA has no %s for %s, so %s. It has one for %s, which %s takes", name,
			what, consequence, other,
			entry->is_for_nvswitch ? "--update" : "'nvswitch: yes' in the lab's file");
	else if (entry->is_for_nvswitch && !gs_entry_has_essential(entry, lookup->sources))
		gs_progress_notice(resolver->progress, "NVIDIA has no %s for %s, so %s", name, what,
				   consequence);
	return true;
}

/* Gives the lookup's entry its release and downloads, or marks it as absent. */
GS_MUST_CHECK static bool finish_entry(const GsResolver *resolver, const GsLookup *lookup,
				       GError **error)
{
	GsLockEntry *entry = lookup->entry;
	const char *locked =
		lookup->earlier && *lookup->earlier->release ? lookup->earlier->release : NULL;
	g_autoptr(GError) failure = NULL;
	bool is_behind = false;

	if (!gs_lookup_take(lookup, &is_behind, &failure)) {
		if (locked || !g_error_matches(failure, GS_ERROR, GS_ERROR_NOT_FOUND)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
		entry->is_absent = true;
		entry->is_by_hand = false;
		entry->why_absent = g_strdup(failure->message);
		return true;
	}
	if (locked && is_behind) {
		/* A stale cache must not take a fleet back. */
		gs_progress_notice(resolver->progress,
				   "NVIDIA no longer lists %s %s%s, which stays in the lock",
				   entry->product, locked, entry->where);
		return keep(resolver, lookup, error);
	}
	if (locked && gs_version_compare(entry->release, locked) > 0)
		entry->replaced = g_strdup(locked);
	return preference_for(resolver, lookup) == GS_NVSWITCH_NO || entry->is_by_hand ||
	       add_companions(resolver, lookup, error);
}

/* Takes a new entry from the earlier lock, or else adds its lookup to `open`. It owns `given`. */
GS_MUST_CHECK static bool keep_or_open(const GsResolver *resolver, GsLookup *given, GPtrArray *open,
				       GError **error)
{
	g_autoptr(GsLookup) lookup = given;
	const GsLockEntry *earlier = lookup->earlier;
	GsLockEntry *entry = lookup->entry;

	entry->is_for_nvswitch = preference_for(resolver, lookup) == GS_NVSWITCH_YES;
	/* Saying `nvswitch: yes` changes what a driver's line means. */
	if (earlier && !resolver->update && (earlier->is_for_nvswitch || !entry->is_for_nvswitch))
		return keep(resolver, lookup, error);
	lookup->floor = earlier && *earlier->release ? earlier->release : NULL;
	if (entry->is_for_nvswitch && !choose_for_nvswitch(resolver, lookup, error))
		return false;
	g_ptr_array_add(open, g_steal_pointer(&lookup));
	return true;
}

/* Adds the line's entry to `entries`, and to the lock unless an equal line has. */
GS_MUST_CHECK static bool begin_entry(const GsResolver *resolver, GsLockFile *lock,
				      const GsRequirement *line, GsArchitecture architecture,
				      GPtrArray *entries, GPtrArray *open, GError **error)
{
	const GsLockEntry *toolkit =
		line->stack
			? gs_lock_file_entry(lock, GS_CUDA, line->stack->wanted, "", architecture)
			: NULL;
	const char *cuda = !toolkit ? "" : *toolkit->release ? toolkit->release : toolkit->wanted;
	GsSources *sources = gs_sources_for(resolver->sources, architecture);
	const GsYaml *source = gs_sources_product(sources, line->product);
	const char *updates = toolkit ? gs_yaml_text(source, "updates") : NULL;
	g_autofree char *series = gs_version_series(cuda);
	/* A patch belongs to one release of the toolkit, and any other add-on to its series. */
	const char *stack = updates ? cuda : series;
	const GsLockEntry *equal =
		gs_lock_file_entry(lock, line->product, line->wanted, stack, architecture);

	if (equal)
		g_ptr_array_add(entries, (GsLockEntry *)equal);
	if (equal || (toolkit && toolkit->is_absent))
		return true;

	GsLockEntry *entry =
		gs_lock_file_add_entry(lock, line->product, line->wanted, stack, architecture);
	GsLookup *lookup = g_new(GsLookup, 1);

	*lookup = (GsLookup){ .sources = sources,
			      .source = source,
			      .recipes = resolver->recipes,
			      .lock = lock,
			      .entry = entry,
			      .earlier = gs_lock_file_entry(resolver->earlier, line->product,
							    line->wanted, stack, architecture),
			      .series = g_strdup(series),
			      .patched = updates ? version_in(toolkit, updates) : NULL };
	if (gs_architecture_set_next(resolver->lab->architectures, GS_X86_64 + 1) <
	    GS_ARCHITECTURE_COUNT) {
		g_free(entry->where);
		entry->where = g_strconcat(" on ", gs_architectures[architecture].name, NULL);
	}
	g_ptr_array_add(entries, entry);
	return keep_or_open(resolver, lookup, open, error);
}

/* A line may be absent on some of its architectures, but not on all. */
GS_MUST_CHECK static bool require_any(const GPtrArray *entries, GError **error)
{
	const GsLockEntry *first = entries->pdata[0];

	gs_array_foreach (const GsLockEntry, entry, entries)
		if (!entry->is_absent)
			return true;
	if (first->why_absent)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "%s", first->why_absent);

	g_autofree char *what = gs_lock_entry_describe(first, first->wanted);

	return gs_fail(error, GS_ERROR_BAD_INPUT,
		       "the lock says that NVIDIA has no %s; --update looks again", what);
}

GS_MUST_CHECK static bool resolve_line(const GsResolver *resolver, GsLockFile *lock,
				       const GsRequirement *line, GError **error)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	g_autoptr(GPtrArray) open = gs_array_new(gs_lookup_free);
	const char *locked = NULL;

	gs_architecture_foreach_in (each, line->architectures)
		if (!begin_entry(resolver, lock, line, each, entries, open, error))
			return false;
	/* Those that are still open have no release yet. */
	gs_array_foreach (const GsLockEntry, entry, entries)
		if (*entry->release)
			locked = entry->release;
	if (!gs_common_release_choose(open, locked, resolver->progress, error))
		return false;
	gs_array_foreach (const GsLookup, lookup, open)
		if (!finish_entry(resolver, lookup, error))
			return false;
	gs_common_release_note_lack(entries, resolver->progress);
	return require_any(entries, error);
}

/* A download without a published digest keeps the one that it first had. */
GS_MUST_CHECK static bool check_digests(const GsResolver *resolver, const GsLockFile *lock,
					GError **error)
{
	gs_array_foreach (GsLockedDownload, download, lock->downloads) {
		const GsLockedDownload *earlier =
			gs_lock_file_download(resolver->earlier, download->url);

		if (earlier && !*download->sha256) {
			memcpy(download->sha256, earlier->sha256, GS_SHA256_SIZE);
			download->is_digest_published = earlier->is_digest_published;
		}
		if (earlier && !g_str_equal(earlier->sha256, download->sha256))
			return gs_fail(
				error, GS_ERROR_BAD_INPUT,
				"the digest of %s has changed: %s has %s, and NVIDIA now says "
				"%s\nIf you trust the new file, delete its entry from the lock.",
				download->name, resolver->lab->lock_path, earlier->sha256,
				download->sha256);
		if (earlier)
			download->size = earlier->size;
	}
	return true;
}

GsLockFile *gs_resolve(const GsResolver *resolver, GPtrArray *requirements, GError **error)
{
	g_autoptr(GsLockFile) lock = gs_lock_file_new();

	gs_array_foreach (GsRequirement, line, resolver->lab->requirements) {
		if (!resolve_line(resolver, lock, line, error)) {
			gs_fail_in(error, "%s:%u", line->place->origin, line->place->line);
			return NULL;
		}
		while (lock->entries->len > requirements->len)
			g_ptr_array_add(requirements, line);
	}
	return check_digests(resolver, lock, error) ? g_steal_pointer(&lock) : NULL;
}
