#include "repo/sync/incoming.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/http-client.h"
#include "builder/base/text.h"
#include "builder/recipe/fact-names.h"
#include "builder/scan/hints.h"
#include "builder/scan/nested-downloads.h"

#include <sys/stat.h>
#include <unistd.h>

/* No download comes near this. It holds only where a server does not tell the size. */
#define MAX_DOWNLOAD_SIZE (UINT64_C(32) << 30)

typedef struct {
	GsRepository *repository;
	const GsLabFile *lab;
} Fetching;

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

static bool is_missing(GsStore *store, const GPtrArray *downloads, const GsLockedDownload *locked)
{
	return !*locked->sha256 || (!gs_store_has_listing(store, locked->sha256) &&
				    !find_download(downloads, locked->sha256));
}

GPtrArray *gs_incoming_missing(GsRepository *repository, const GsLockFile *lock,
			       const GPtrArray *downloads)
{
	GPtrArray *missing = g_ptr_array_new();

	gs_array_foreach (GsLockedDownload, locked, lock->downloads)
		if (is_missing(gs_repository_store(repository), downloads, locked))
			g_ptr_array_add(missing, locked);
	return missing;
}

GS_MUST_CHECK static bool fetch_into(GsFetcher *fetcher, const Fetching *fetching,
				     GsLockedDownload *download, const char *path, GError **error)
{
	g_autofree char *address = gs_lab_file_address(fetching->lab, download->url);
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
			       "damaged, or is an error page",
			       shown, sha256,
			       download->is_digest_published ? "NVIDIA" : fetching->lab->lock_path,
			       expected);
	if (stat(path, &status) < 0)
		return gs_fail_errno(error, "cannot read %s", path);
	memcpy(download->sha256, sha256, sizeof sha256);
	download->size = status.st_size;
	return true;
}

GS_MUST_CHECK static bool fetch_one(GsFetcher *fetcher, void *item, void *context, GError **error)
{
	const Fetching *fetching = context;
	GsLockedDownload *download = item;
	g_autofree char *folder = folder_for(fetching->repository, download);
	g_autofree char *path = g_build_filename(folder, download->name, NULL);
	struct stat status;

	if (gs_folder_create(folder, error) && fetch_into(fetcher, fetching, download, path, error))
		return true;
	if (stat(path, &status) == 0 && status.st_size == 0)
		unlink(path);
	rmdir(folder);
	return false;
}

static int compare_largest_first(const GsLockedDownload *a, const GsLockedDownload *b)
{
	return (a->size < b->size) - (a->size > b->size);
}

bool gs_incoming_fetch(GsRepository *repository, const GsLabFile *lab, const GPtrArray *missing,
		       unsigned patience, GError **error)
{
	GsProgress *progress = gs_repository_progress(repository);
	Fetching fetching = { repository, lab };
	const GsParallelFetch options = { fetch_one, &fetching, GS_MAX_CONNECTIONS, patience,
					  progress };
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	g_autofree char *incoming = incoming_folder(repository);
	uint64_t total = 0;

	gs_array_foreach (GsLockedDownload, download, missing) {
		g_ptr_array_add(sorted, download);
		total += download->size;
	}
	/* The run then does not end with one connection on the largest file. */
	gs_array_sort(sorted, (GCompareFunc)compare_largest_first);
	gs_progress_step(progress, "fetching", total);

	bool fetched = gs_fetch_in_parallel(&options, sorted, error);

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
		if (g_str_equal(entry->product, GS_CUDA) &&
		    g_ptr_array_find(entry->downloads, download, NULL))
			gs_hints_add_release(hints, entry->release);
	return hints;
}

GS_MUST_CHECK static GsListing *import(const GsScanner *scanner, const char *path,
				       const GsLockedDownload *locked, GError **error)
{
	g_autoptr(GsNestingPatterns) patterns =
		gs_nested_downloads_load(gs_recipes_specs(scanner->recipes), error);

	if (!patterns)
		return NULL;
	gs_progress_step(scanner->options.progress, locked->name, locked->size);

	g_autoptr(GsListing) listing =
		gs_store_import(scanner->store, path, patterns, &scanner->options, error);

	gs_progress_step(scanner->options.progress, NULL, 0);
	if (listing && !g_str_equal(listing->id, locked->sha256)) {
		gs_fail(error, GS_ERROR_FAILED, "it changed while it was read");
		return NULL;
	}
	return g_steal_pointer(&listing);
}

/* A listing that the store has is saved again only if its hints grow. */
GS_MUST_CHECK static bool read_one(const GsScanner *scanner, const GsLockedDownload *locked,
				   const char *path, GHashTable *hints, GPtrArray *downloads,
				   GError **error)
{
	GsDownload *download = find_download(downloads, locked->sha256);

	if (download)
		return !gs_hints_merge(download->listing->hints, hints) ||
		       gs_download_identify(download, download->listing, scanner->recipes,
					    scanner->store, error);

	bool is_stored = gs_store_has_listing(scanner->store, locked->sha256);
	g_autoptr(GsListing) listing =
		is_stored ? gs_store_load_listing(scanner->store, locked->sha256, error)
			  : import(scanner, path, locked, error);

	if (!listing)
		return false;
	download = gs_downloads_add(downloads, path);
	memcpy(download->id, locked->sha256, sizeof download->id);
	if (!gs_hints_merge(listing->hints, hints) && is_stored)
		return true;
	download->listing = g_steal_pointer(&listing);
	return gs_download_identify(download, download->listing, scanner->recipes, scanner->store,
				    error);
}

bool gs_incoming_read(GsRepository *repository, const GsScanner *scanner, const GsLockFile *lock,
		      GPtrArray *downloads, GError **error)
{
	gs_array_foreach (GsLockedDownload, locked, lock->downloads) {
		g_autofree char *folder = folder_for(repository, locked);
		g_autofree char *path = g_build_filename(folder, locked->name, NULL);
		g_autoptr(GHashTable) hints = hints_for(lock, locked);

		if (gs_repository_options(repository)->dry_run &&
		    is_missing(scanner->store, downloads, locked))
			continue;
		if (read_one(scanner, locked, path, hints, downloads, error))
			continue;
		/* Nothing vouches for it, so the next run must not take it for fetched. */
		if (!locked->is_digest_published)
			gs_ignore_failure(gs_path_remove(folder, NULL));
		return gs_fail_in(error, "nothing was published: %s", locked->url);
	}
	return true;
}

bool gs_incoming_clear(GsRepository *repository, const GsLockFile *lock, bool all, GError **error)
{
	g_autofree char *incoming = incoming_folder(repository);

	if (all)
		return gs_path_remove(incoming, error);
	gs_array_foreach (const GsLockedDownload, locked, lock->downloads) {
		g_autofree char *folder = folder_for(repository, locked);

		if (locked->is_digest_published && !gs_path_remove(folder, error))
			return false;
	}
	rmdir(incoming);
	return true;
}
