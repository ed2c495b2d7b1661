#include "repo/sync/incoming.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/http-client.h"
#include "builder/base/text.h"
#include "builder/recipe/fact-names.h"
#include "builder/scan/hints.h"
#include "builder/scan/nested-downloads.h"
#include "builder/store/readers.h"
#include "repo/sync/offers.h"

#include <sys/stat.h>
#include <unistd.h>

/* No download comes near this. It holds only where a server does not tell the size. */
#define MAX_DOWNLOAD_SIZE (UINT64_C(32) << 30)

typedef struct {
	const GsSync *sync;
	GsNestingPatterns *patterns;
	GsReaders *readers;
	/* One for each of the lock's downloads. It is NULL unless that was fetched and is new. */
	GsReadJob **readings;
} Incoming;

static char *incoming_folder(const GsRepository *repository)
{
	return g_build_filename(gs_repository_folder(repository), ".incoming", NULL);
}

/* Recipes read a file's name, so it keeps NVIDIA's, in a folder of its own. */
static char *folder_for(const GsRepository *repository, const GsLockedDownload *download)
{
	g_autofree char *incoming = incoming_folder(repository);
	char key[GS_SHA256_SIZE];

	gs_digest_data(GS_SHA256, download->url, strlen(download->url), key);
	return g_build_filename(incoming, key, NULL);
}

static GsDownload *find_download(const GPtrArray *downloads, const char *id)
{
	gs_array_foreach (GsDownload, download, downloads)
		if (download->listing && g_str_equal(download->id, id))
			return download;
	return NULL;
}

static bool is_missing(const GsSync *sync, const GsLockedDownload *locked)
{
	return !*locked->sha256 || (!gs_store_has_listing(sync->scanner.store, locked->sha256) &&
				    !find_download(sync->downloads, locked->sha256));
}

GPtrArray *gs_incoming_missing(const GsSync *sync)
{
	GPtrArray *missing = g_ptr_array_new();

	gs_array_foreach (GsLockedDownload, locked, sync->lock->downloads)
		if (is_missing(sync, locked))
			g_ptr_array_add(missing, locked);
	return missing;
}

static GsReadJob **reading_of(const Incoming *self, const GsLockedDownload *locked)
{
	unsigned index = 0;

	g_ptr_array_find(self->sync->lock->downloads, locked, &index);
	return &self->readings[index];
}

GS_MUST_CHECK static GsListing *import(GsStore *store, const char *path,
				       const GsImportOptions *options, void *patterns,
				       GError **error)
{
	return gs_store_import(store, path, patterns, options, error);
}

GS_MUST_CHECK static bool fetch_into(GsFetcher *fetcher, const GsLabFile *lab,
				     GsLockedDownload *download, const char *path, GError **error)
{
	g_autofree char *address = gs_lab_file_address(lab, download->url);
	g_autofree char *shown = gs_url_without_password(address);
	const GsFetch fetch = { address, shown, path,
				download->size ? download->size : MAX_DOWNLOAD_SIZE };
	const char *expected = *download->sha256 ? download->sha256 : NULL;
	char sha256[GS_SHA256_SIZE];
	struct stat status;

	if (!gs_fetcher_get(fetcher, &fetch, expected, sha256, error))
		return false;
	if (expected && !g_str_equal(sha256, expected))
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "%s: its SHA-256 is %s, but %s says %s. It has been changed or "
			       "damaged, or is an error page\n"
			       "The next run fetches it again.",
			       shown, sha256,
			       download->is_digest_published ? "NVIDIA" : lab->lock_path, expected);
	if (stat(path, &status) < 0)
		return gs_fail_errno(error, "cannot read %s", path);
	memcpy(download->sha256, sha256, sizeof sha256);
	download->size = status.st_size;
	return true;
}

/* Runs on a fetching thread. A download is handed to the readers only once its digest is checked.
 */
GS_MUST_CHECK static bool fetch_one(GsFetcher *fetcher, void *item, void *context, GError **error)
{
	const Incoming *self = context;
	GsLockedDownload *download = item;
	g_autofree char *folder = folder_for(self->sync->repository, download);
	g_autofree char *path = g_build_filename(folder, download->name, NULL);
	struct stat status;

	if (!gs_folder_create(folder, error) ||
	    !fetch_into(fetcher, self->sync->lab, download, path, error)) {
		if (stat(path, &status) == 0 && status.st_size == 0)
			unlink(path);
		rmdir(folder);
		return false;
	}
	/* A digest that was unknown until now may be one that the store has. */
	if (is_missing(self->sync, download))
		*reading_of(self, download) =
			gs_readers_add(self->readers, path, download->size, import, self->patterns);
	return true;
}

static int compare_largest_first(const GsLockedDownload *a, const GsLockedDownload *b)
{
	return (a->size < b->size) - (a->size > b->size);
}

/* The largest go first, since they take longest both to fetch and to read. */
GS_MUST_CHECK static bool fetch_missing(Incoming *self, GError **error)
{
	const GsSync *sync = self->sync;
	GsProgress *progress = gs_repository_progress(sync->repository);
	const GsParallelFetch options = { fetch_one, self, GS_MAX_CONNECTIONS, sync->patience,
					  progress };
	g_autoptr(GPtrArray) first = g_ptr_array_new();
	g_autoptr(GPtrArray) rest = g_ptr_array_new();
	g_autofree char *incoming = incoming_folder(sync->repository);
	uint64_t total = 0;

	gs_array_foreach (const GsLockedDownload, download, sync->missing)
		total += download->size;
	/* One that outweighs all the others would arrive last if it shared the link with them. */
	gs_array_foreach (GsLockedDownload, download, sync->missing)
		g_ptr_array_add(download->size > total / 2 ? first : rest, download);
	gs_array_sort(rest, (GCompareFunc)compare_largest_first);
	gs_progress_step(progress, "fetching", total);

	bool fetched = gs_fetch_in_parallel(&options, first, error) &&
		       gs_fetch_in_parallel(&options, rest, error);

	gs_progress_step(progress, NULL, 0);
	rmdir(incoming);
	return fetched || gs_fail_in(error, "nothing was published");
}

static GHashTable *hints_for(const GsLockFile *lock, GsLockedDownload *download)
{
	GHashTable *hints = gs_facts_new();
	g_autofree char *major = g_strndup(download->cuda, strcspn(download->cuda, "."));

	gs_facts_set(hints, GS_HINT_NAME, download->name);
	/* Where the name has it, the hint would only read as a --cuda that nobody gave. */
	if (*major && !strstr(download->name, "cuda"))
		gs_facts_set(hints, GS_HINT_CUDA, major);
	gs_array_foreach (const GsLockEntry, entry, lock->entries)
		if (gs_entry_is_toolkit(entry) &&
		    g_ptr_array_find(entry->downloads, download, NULL))
			gs_hints_add_release(hints, entry->release);
	return hints;
}

GS_MUST_CHECK static GsListing *take_listing(const Incoming *self, const GsLockedDownload *locked,
					     GError **error)
{
	g_autoptr(GsListing) listing =
		gs_readers_take(self->readers, *reading_of(self, locked), error);

	if (listing && !g_str_equal(listing->id, locked->sha256)) {
		gs_fail(error, GS_ERROR_FAILED, "it changed while it was read");
		return NULL;
	}
	return g_steal_pointer(&listing);
}

/* A listing that the store has is saved again only if its hints grow. */
GS_MUST_CHECK static bool add_download(const Incoming *self, GsLockedDownload *locked,
				       const char *path, GError **error)
{
	const GsScanner *scanner = &self->sync->scanner;
	g_autoptr(GHashTable) hints = hints_for(self->sync->lock, locked);
	GsDownload *download = find_download(self->sync->downloads, locked->sha256);

	if (download)
		return !gs_hints_merge(download->listing->hints, hints) ||
		       gs_download_identify(download, download->listing, scanner->recipes,
					    scanner->store, error);

	bool is_stored = gs_store_has_listing(scanner->store, locked->sha256);
	g_autoptr(GsListing) listing =
		is_stored ? gs_store_load_listing(scanner->store, locked->sha256, error)
			  : take_listing(self, locked, error);

	if (!listing)
		return false;
	download = gs_downloads_add(self->sync->downloads, path);
	memcpy(download->id, locked->sha256, sizeof download->id);
	if (!gs_hints_merge(listing->hints, hints) && is_stored)
		return true;
	download->listing = g_steal_pointer(&listing);
	return gs_download_identify(download, download->listing, scanner->recipes, scanner->store,
				    error);
}

/* The lock's order decides the store's packs and the first error, whatever arrived first. */
GS_MUST_CHECK static bool add_downloads(const Incoming *self, GError **error)
{
	const GsSync *sync = self->sync;

	gs_array_foreach (GsLockedDownload, locked, sync->lock->downloads) {
		g_autofree char *folder = folder_for(sync->repository, locked);
		g_autofree char *path = g_build_filename(folder, locked->name, NULL);

		if (gs_sync_is_dry_run(sync) && is_missing(sync, locked))
			continue;
		if (add_download(self, locked, path, error))
			continue;
		/* Nothing vouches for it, so the next run must not take it for fetched. */
		if (!locked->is_digest_published)
			gs_ignore_failure(gs_path_remove(folder, NULL));
		return gs_fail_in(error, "nothing was published: %s", locked->url);
	}
	return true;
}

bool gs_incoming_receive(const GsSync *sync, GError **error)
{
	const GsScanner *scanner = &sync->scanner;
	g_autoptr(GsNestingPatterns) patterns =
		gs_nested_downloads_load(gs_recipes_specs(scanner->recipes), error);

	if (!patterns)
		return false;

	g_autofree GsReadJob **readings = g_new0(GsReadJob *, sync->lock->downloads->len);
	g_autoptr(GsReaders) readers = gs_readers_new(scanner->store, &scanner->options);
	Incoming self = { sync, patterns, readers, readings };

	gs_readers_start(readers);
	return (gs_sync_is_dry_run(sync) || fetch_missing(&self, error)) &&
	       add_downloads(&self, error);
}

bool gs_incoming_clear(const GsSync *sync, bool all, GError **error)
{
	g_autofree char *incoming = incoming_folder(sync->repository);

	if (all)
		return gs_path_remove(incoming, error);
	gs_array_foreach (const GsLockedDownload, locked, sync->lock->downloads) {
		g_autofree char *folder = folder_for(sync->repository, locked);

		if (locked->is_digest_published && !gs_path_remove(folder, error))
			return false;
	}
	rmdir(incoming);
	return true;
}
