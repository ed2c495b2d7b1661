/*
 * A scan makes two passes. The first finds the files, and hands those that the stat cache does not
 * know to the readers. The second takes the results in the order of the paths, on one thread, so
 * that nothing depends on which reader was the faster.
 */
#include "builder/scan/scan.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/fact-names.h"
#include "builder/scan/absent-archives.h"
#include "builder/scan/checksums.h"
#include "builder/scan/hints.h"
#include "builder/scan/nested-downloads.h"
#include "builder/scan/search.h"
#include "builder/scan/sniff.h"
#include "builder/store/readers.h"

enum {
	/* From this size on, the stat cache also remembers that a file was skipped. */
	SLOW_TO_READ = 1 << 20
};

struct GsScan {
	const GsScanner *scanner;
	/* These are the scanner's, or NULL for packages that are published as they are. */
	const GsRecipes *recipes;
	GsNestingPatterns *patterns;
	GsChecksums *checksums;
	/* For a skipped file, the stat cache holds this prefix and the reason in place of an id. */
	char *skip_prefix;
	GsReaders *readers;
	/* This owns the GsFound of each searched path, and the next borrows those not collected. */
	GPtrArray *searched;
	GPtrArray *uncollected;
	/* This leads from the GsFound of each download to its Input. */
	GHashTable *inputs;

	/* While collecting, this has a GsDownload for each path so far. */
	GPtrArray *downloads;
	/* And this has a string "PATH: CAUSE" for each bad file in a folder. */
	GPtrArray *unusable;
};

/* A file or an unpacked folder that may be a download. */
typedef struct {
	const GsScan *scan;
	const GsFound *found;
	char stamp[GS_SHA256_SIZE];
	/* Either the stat cache knows its id or why it is skipped, or it is read. */
	char *known_id;
	char *known_reason;
	GsReadJob *reading;
	/* The reader sets these. */
	GsFileDigests digests;
	bool is_unrelated;
} Input;

static void input_free(Input *input)
{
	g_free(input->known_id);
	g_free(input->known_reason);
	g_free(input);
}

GsScan *gs_scan_new(const GsScanner *scanner, GError **error)
{
	const GsSpecs *specs = gs_recipes_specs(scanner->recipes);
	g_autoptr(GsScan) scan = g_new(GsScan, 1);

	*scan = (GsScan){
		.scanner = scanner,
		.recipes = scanner->import_as_is ? NULL : scanner->recipes,
		.patterns = gs_nested_downloads_load(specs, error),
		.skip_prefix = g_strdup_printf("skipped by %s: ", gs_specs_digest(specs)),
		.readers = gs_readers_new(scanner->store, &scanner->options),
		.searched = gs_array_new(gs_found_free),
		.uncollected = g_ptr_array_new(),
		.inputs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)input_free),
	};
	if (scan->patterns)
		scan->checksums = gs_checksums_new(specs, scanner->options.progress, error);
	return scan->checksums ? g_steal_pointer(&scan) : NULL;
}

void gs_scan_free(GsScan *scan)
{
	if (!scan)
		return;
	gs_readers_free(scan->readers);
	g_hash_table_unref(scan->inputs);
	g_ptr_array_unref(scan->uncollected);
	g_ptr_array_unref(scan->searched);
	g_free(scan->skip_prefix);
	gs_checksums_free(scan->checksums);
	gs_nesting_patterns_free(scan->patterns);
	g_free(scan);
}

static bool is_named_like_download(const GsScan *scan, const char *path)
{
	return scan->recipes ? gs_sniff_name(scan->recipes, path)
			     : g_str_has_suffix(path, ".deb") || g_str_has_suffix(path, ".rpm");
}

/* Runs on a reader. A file in a folder is imported only if its name or its content is a download's.
 */
GS_MUST_CHECK static GsListing *read_input(GsStore *store, const char *path,
					   const GsImportOptions *options, void *data,
					   GError **error)
{
	Input *input = data;
	const GsScan *scan = input->scan;

	input->is_unrelated = scan->recipes && input->found->depth > 0 &&
			      S_ISREG(input->found->status.st_mode) &&
			      !is_named_like_download(scan, path) &&
			      !gs_sniff_content(scan->recipes, scan->patterns, path, error);
	if (input->is_unrelated)
		return NULL;
	gs_file_digests_start(&input->digests, path);

	GsListing *listing = scan->recipes
				     ? gs_store_import(store, path, scan->patterns, options, error)
				     : scan->scanner->import_as_is(store, path, options, error);

	if (!listing)
		gs_file_digests_cancel(&input->digests);
	gs_file_digests_wait(&input->digests);
	return listing;
}

/* Returns the size of the download. */
static uint64_t make_stamp(const GsScan *scan, const GsFound *found, char *stamp)
{
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);

	if (!scan->recipes)
		gs_digest_add_field(digest, GS_AS_IS_ID_PREFIX);

	uint64_t size = gs_stat_cache_stamp(digest, found->path, &found->status);

	if (S_ISREG(found->status.st_mode))
		gs_checksums_stamp(scan->checksums, digest, found->path, found->status.st_size);
	gs_digest_finish(digest, stamp);
	return size;
}

/* Takes the result from the stat cache if the file is unchanged, and else has it read. */
static void look_up_or_queue(GsScan *scan, const GsFound *found)
{
	const GsScanner *scanner = scan->scanner;
	Input *input = g_new(Input, 1);

	*input = (Input){ .scan = scan, .found = found };
	g_hash_table_insert(scan->inputs, (GsFound *)found, input);

	uint64_t size = make_stamp(scan, found, input->stamp);
	const char *id =
		scanner->stat_cache ? gs_stat_cache_find(scanner->stat_cache, input->stamp) : NULL;

	if (id && found->depth > 0 && g_str_has_prefix(id, scan->skip_prefix)) {
		input->known_reason = g_strdup(id + strlen(scan->skip_prefix));
	} else if (id && gs_store_has_listing(scanner->store, id)) {
		input->known_id = g_strdup(id);
	} else {
		if (S_ISREG(found->status.st_mode))
			gs_checksums_want(scan->checksums, found->path, size, &input->digests);
		input->reading =
			gs_readers_add(scan->readers, found->path, size, read_input, input);
	}
}

static void queue_found(GsScan *scan, const GsFound *found)
{
	if (!found->error && !found->skipped && !found->children)
		look_up_or_queue(scan, found);
	gs_array_foreach (const GsFound, child, found->children)
		queue_found(scan, child);
}

static GsFound *search_and_queue(GsScan *scan, const char *path)
{
	GsFound *found = gs_search(path, scan->recipes, scan->scanner->must_reach_all);

	g_ptr_array_add(scan->searched, found);
	queue_found(scan, found);
	return found;
}

void gs_scan_read_ahead(GsScan *scan, const char *path)
{
	g_ptr_array_add(scan->uncollected, search_and_queue(scan, path));
}

/* Returns the download of this scan that has the listing with this id, or NULL. */
static GsDownload *find_earlier_copy(const GsScan *scan, const char *id)
{
	gs_array_foreach (GsDownload, download, scan->downloads)
		if (download->listing && g_str_equal(download->id, id))
			return download;
	return NULL;
}

GS_MUST_CHECK static bool identify(const GsScan *scan, GsDownload *download, GsListing *listing,
				   GError **error)
{
	const GsScanner *scanner = scan->scanner;

	if (!scan->recipes)
		return true;
	if (scanner->cuda)
		gs_facts_set(listing->hints, GS_HINT_CUDA, scanner->cuda);
	return gs_download_identify(download, listing, scanner->recipes, scanner->store, error);
}

/*
 * Identifies a known download again if its hints have changed: --cuda corrects an earlier run, or
 * the redistrib JSON of a later release lists it too. `checked` is NULL unless it was read again.
 */
GS_MUST_CHECK static bool update_hints(const GsScan *scan, GsDownload *download,
				       const GsListing *checked, GError **error)
{
	const GsScanner *scanner = scan->scanner;

	if (!scan->recipes || (!checked && !scanner->cuda))
		return true;

	GsDownload *earlier = find_earlier_copy(scan, download->id);
	g_autoptr(GsListing) stored = NULL;

	if (!earlier) {
		stored = gs_store_load_listing(scanner->store, download->id, error);
		if (!stored)
			return false;
	}
	GsListing *known = earlier ? earlier->listing : stored;
	const char *cuda = g_hash_table_lookup(known->hints, GS_HINT_CUDA);
	bool cuda_differs = scanner->cuda && g_strcmp0(cuda, scanner->cuda) != 0;
	bool has_new_hints = checked && gs_hints_merge(known->hints, checked->hints);

	if (!cuda_differs && !has_new_hints)
		return true;
	if (!identify(scan, earlier ? earlier : download, known, error))
		return false;
	download->listing = g_steal_pointer(&stored);
	return true;
}

/* Both come from outside the content, and recipes take facts from them. */
static void keep_name_and_hints(const GsStore *store, GsListing *listing)
{
	g_autoptr(GsListing) stored = gs_store_load_listing(store, listing->id, NULL);
	GsContainer *outermost = listing->containers->pdata[0];

	if (!stored)
		return;
	g_free(outermost->name);
	outermost->name = g_strdup(gs_listing_name(stored));
	g_hash_table_unref(listing->hints);
	listing->hints = g_hash_table_ref(stored->hints);
}

/* An rpm's content leaves out its signatures, so one that was signed again is the same download. */
static void give_as_is_id(GsListing *listing)
{
	const GsContainer *container = listing->containers->pdata[0];
	const GsMember *content = container->members->pdata[0];

	g_snprintf(listing->id, sizeof listing->id, GS_AS_IS_ID_PREFIX "%s", content->sha256);
}

GS_MUST_CHECK static bool take_download(const GsScan *scan, GsDownload *download, Input *input,
					GError **error)
{
	const GsScanner *scanner = scan->scanner;
	g_autoptr(GsListing) listing = gs_readers_take(scan->readers, input->reading, error);

	if (!listing)
		return false;
	if (S_ISREG(input->found->status.st_mode) &&
	    !gs_checksums_check(scan->checksums, download->path, &input->digests, listing, error)) {
		gs_store_discard(scanner->store);
		return false;
	}
	if (!scan->recipes)
		give_as_is_id(listing);
	memcpy(download->id, listing->id, sizeof download->id);
	if ((gs_store_has_listing(scanner->store, listing->id) && !scanner->renews_listings) ||
	    find_earlier_copy(scan, listing->id))
		return update_hints(scan, download, listing, error);
	if (scanner->renews_listings)
		keep_name_and_hints(scanner->store, listing);
	if (!identify(scan, download, listing, error)) {
		gs_store_discard(scanner->store);
		return false;
	}
	download->listing = g_steal_pointer(&listing);
	return true;
}

/*
 * Depth 0 is the command line, and 1 is a folder named there. Deeper folders may hold all sorts of
 * files, so even a damaged download is skipped there.
 */
static bool may_skip(const GsScan *scan, const char *path, unsigned depth, const GError *failure)
{
	if (g_error_matches(failure, GS_ERROR, GS_ERROR_UNWANTED))
		return true;
	if (depth == 0 || failure->domain != GS_ERROR)
		return false;
	if (failure->code == GS_ERROR_FOREIGN)
		return true;
	return !is_named_like_download(scan, path) &&
	       (failure->code == GS_ERROR_UNRECOGNISED ||
		(failure->code == GS_ERROR_BAD_INPUT && depth > 1));
}

static void record_skipped(const GsScan *scan, GsDownload *download, const Input *input,
			   const GError *failure)
{
	g_autofree char *note = g_strconcat(scan->skip_prefix, failure->message, NULL);
	/* What is wrong with an unrelated file does not matter, so the stat cache may keep it. */
	bool is_lasting = !gs_error_is_io(failure) &&
			  (failure->code != GS_ERROR_BAD_INPUT || input->is_unrelated);

	download->skipped = g_strdup(failure->message);
	if (scan->scanner->stat_cache && input->found->status.st_size >= SLOW_TO_READ && is_lasting)
		gs_stat_cache_add(scan->scanner->stat_cache, input->stamp, note);
}

GS_MUST_CHECK static bool fill_in(const GsScan *scan, GsDownload *download, Input *input,
				  GError **error)
{
	if (input->known_reason) {
		download->skipped = g_steal_pointer(&input->known_reason);
		return true;
	}
	if (input->known_id) {
		g_strlcpy(download->id, input->known_id, sizeof download->id);
		return update_hints(scan, download, NULL, error);
	}
	if (!take_download(scan, download, input, error))
		return false;
	if (scan->scanner->stat_cache)
		gs_stat_cache_add(scan->scanner->stat_cache, input->stamp, download->id);
	return true;
}

GS_MUST_CHECK static bool collect_download(GsScan *scan, const GsFound *found, GError **error)
{
	Input *input = g_hash_table_lookup(scan->inputs, found);
	GsDownload *download = gs_downloads_add(scan->downloads, found->path);
	g_autoptr(GError) failure = NULL;

	if (fill_in(scan, download, input, &failure))
		return true;
	if (input->is_unrelated || may_skip(scan, found->path, found->depth, failure)) {
		record_skipped(scan, download, input, failure);
		return true;
	}
	/* The scan goes on, so that one run names all of a folder's bad files. */
	if (found->depth > 0 && (g_error_matches(failure, GS_ERROR, GS_ERROR_BAD_INPUT) ||
				 g_error_matches(failure, GS_ERROR, GS_ERROR_UNRECOGNISED))) {
		g_ptr_array_add(scan->unusable,
				g_strdup_printf("%s: %s", found->path, failure->message));
		return true;
	}
	g_propagate_prefixed_error(error, g_steal_pointer(&failure), "%s: ", found->path);
	return false;
}

GS_MUST_CHECK static bool collect_found(GsScan *scan, const GsFound *found, GError **error);

GS_MUST_CHECK static bool collect_folder(GsScan *scan, const GsFound *folder, GError **error)
{
	unsigned before = scan->downloads->len;

	gs_array_foreach (const GsFound, child, folder->children)
		if (!collect_found(scan, child, error))
			return false;
	if (folder->depth == 0)
		return true;
	/* One line stands for a folder of other files, but a download that is left out is named. */
	for (unsigned i = before; i < scan->downloads->len; i++) {
		const GsDownload *download = scan->downloads->pdata[i];

		if (!download->skipped || is_named_like_download(scan, download->path))
			return true;
	}
	g_ptr_array_set_size(scan->downloads, before);
	gs_downloads_add(scan->downloads, folder->path)->skipped =
		g_strdup("no download was found in this folder");
	return true;
}

GS_MUST_CHECK static bool collect_found(GsScan *scan, const GsFound *found, GError **error)
{
	if (found->error) {
		g_propagate_error(error, g_error_copy(found->error));
		return false;
	}
	if (S_ISLNK(found->status.st_mode) && scan->scanner->must_reach_all &&
	    (found->depth == 1 || is_named_like_download(scan, found->path))) {
		g_ptr_array_add(scan->unusable,
				g_strdup_printf("%s: %s", found->path, found->skipped));
		return true;
	}
	if (found->skipped) {
		gs_downloads_add(scan->downloads, found->path)->skipped = g_strdup(found->skipped);
		return true;
	}
	return found->children ? collect_folder(scan, found, error)
			       : collect_download(scan, found, error);
}

static GsFound *take_or_search(GsScan *scan, const char *path)
{
	gs_array_foreach (GsFound, found, scan->uncollected)
		if (g_str_equal(found->path, path)) {
			g_ptr_array_remove(scan->uncollected, found);
			return found;
		}
	return search_and_queue(scan, path);
}

GPtrArray *gs_scan_collect(GsScan *scan, char *const *paths, GError **error)
{
	g_autoptr(GPtrArray) wanted = g_ptr_array_new();
	g_autoptr(GPtrArray) downloads = gs_downloads_new();
	g_autoptr(GPtrArray) unusable = gs_array_new(g_free);

	scan->downloads = downloads;
	scan->unusable = unusable;
	for (; *paths; paths++)
		g_ptr_array_add(wanted, take_or_search(scan, *paths));
	gs_array_foreach (const GsFound, found, wanted)
		if (!collect_found(scan, found, error))
			return NULL;
	if (unusable->len == 0) {
		if (scan->recipes)
			gs_note_absent_archives(scan->scanner, scan->checksums, downloads);
		return g_steal_pointer(&downloads);
	}

	g_autofree char *causes = gs_strings_join(unusable, "\n");

	gs_fail(error, GS_ERROR_BAD_INPUT,
		"%u of the files must be replaced, or moved out of the folder:\n%s", unusable->len,
		causes);
	return NULL;
}

GPtrArray *gs_scan_paths(const GsScanner *scanner, char *const *paths, GError **error)
{
	g_autoptr(GsScan) scan = gs_scan_new(scanner, error);

	return scan ? gs_scan_collect(scan, paths, error) : NULL;
}
