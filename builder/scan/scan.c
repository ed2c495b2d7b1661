#include "builder/scan/scan.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/text.h"
#include "builder/scan/checksums.h"
#include "builder/scan/nested-downloads.h"

#include <glob.h>
#include <sys/stat.h>

enum {
	/* How far below a named folder downloads are looked for. */
	MAX_FOLDER_DEPTH = 4,
	SLOW_TO_READ = 1 << 20
};

typedef struct {
	const GsScanner *scanner;
	const GsNestingPatterns *patterns;
	GsChecksums *checksums;
	/* GsDownload */
	GPtrArray *downloads;
	/* What is remembered of a skipped file starts like this, and ends with the reason. */
	const char *skip_mark;
	/* Strings: "PATH: CAUSE" */
	GPtrArray *unusable;
} Import;

static void download_free(GsDownload *download)
{
	g_clear_pointer(&download->components, g_ptr_array_unref);
	gs_listing_free(download->listing);
	g_free(download->skipped);
	g_free(download->path);
	g_free(download);
}

static GsDownload *add_download(Import *import, const char *path)
{
	GsDownload *download = g_new0(GsDownload, 1);

	download->path = g_strdup(path);
	g_ptr_array_add(import->downloads, download);
	return download;
}

/* The one of this run that holds the listing, or NULL. */
static GsDownload *find_holder(const Import *import, const char *id)
{
	gs_array_foreach (GsDownload, download, import->downloads)
		if (download->listing && g_str_equal(download->id, id))
			return download;
	return NULL;
}

static bool identify(const GsScanner *scanner, GsDownload *download, GsListing *listing,
		     GError **error)
{
	if (scanner->cuda)
		gs_facts_set(listing->hints, "cuda", scanner->cuda);

	GPtrArray *components =
		gs_components_identify(scanner->recipes, scanner->store, listing, error);

	if (!components)
		return false;
	g_clear_pointer(&download->components, g_ptr_array_unref);
	download->components = components;
	return true;
}

/*
 * More may be known of a download than when it was first read: --cuda corrects an earlier run, or
 * the redistrib JSON of a later release lists it too. `checked` is NULL unless it was read again.
 */
static bool revisit(const Import *import, GsDownload *download, const GsListing *checked,
		    GError **error)
{
	const GsScanner *scanner = import->scanner;

	if (!checked && !scanner->cuda)
		return true;

	GsDownload *holder = find_holder(import, download->id);
	g_autoptr(GsListing) stored =
		holder ? NULL : gs_store_load_listing(scanner->store, download->id, error);
	GsListing *known = holder ? holder->listing : stored;

	if (!known)
		return false;

	const char *cuda = g_hash_table_lookup(known->hints, "cuda");

	if (!(checked && gs_checksums_merge_hints(known, checked)) &&
	    (!scanner->cuda || g_strcmp0(cuda, scanner->cuda) == 0))
		return true;
	if (!identify(scanner, holder ? holder : download, known, error))
		return false;
	download->listing = g_steal_pointer(&stored);
	return true;
}

static bool read_download(const Import *import, GsDownload *download, const struct stat *status,
			  GError **error)
{
	const GsScanner *scanner = import->scanner;
	GsProgress *progress = scanner->options.progress;
	bool is_file = S_ISREG(status->st_mode);

	gs_progress_step(progress, gs_path_name(download->path), is_file ? status->st_size : 0);

	g_autoptr(GsListing) listing = gs_store_import(scanner->store, download->path,
						       import->patterns, &scanner->options, error);

	gs_progress_step(progress, NULL, 0);
	if (!listing)
		return false;
	memcpy(download->id, listing->id, sizeof download->id);
	if (!is_file || gs_checksums_check(import->checksums, download->path, listing, error)) {
		if (gs_store_has_listing(scanner->store, listing->id) ||
		    find_holder(import, listing->id))
			return revisit(import, download, listing, error);
		if (identify(scanner, download, listing, error)) {
			download->listing = g_steal_pointer(&listing);
			return true;
		}
	}
	gs_store_discard(scanner->store);
	return false;
}

static bool looks_like_download(const Import *import, const char *path)
{
	const char *name = gs_path_name(path);

	return gs_recipes_expect_name(import->scanner->recipes, name) &&
	       !g_regex_match_simple("\\.(txt|md|pdf|log|json|asc|sig|sh|cu|py|dmg|yaml)$", name,
				     G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Depth 0 is the command line, 1 a folder named there. Further down is a lot of anything. */
static bool may_skip(const Import *import, const char *path, unsigned depth, const GError *failure)
{
	if (depth == 0 || failure->domain != GS_ERROR)
		return false;
	if (failure->code == GS_ERROR_FOREIGN)
		return true;
	return !looks_like_download(import, path) &&
	       (failure->code == GS_ERROR_UNRECOGNISED ||
		(failure->code == GS_ERROR_BAD_INPUT && depth > 1));
}

static void skip(const Import *import, GsDownload *download, const char *stamp,
		 const struct stat *status, const GError *failure)
{
	g_autofree char *note = g_strconcat(import->skip_mark, failure->message, NULL);

	download->skipped = g_strdup(failure->message);
	if (import->scanner->stat_cache && status->st_size >= SLOW_TO_READ &&
	    failure->code != GS_ERROR_BAD_INPUT)
		gs_stat_cache_add(import->scanner->stat_cache, stamp, note);
}

static void make_stamp(const Import *import, const char *path, const struct stat *status,
		       char *stamp)
{
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);

	gs_stat_cache_stamp(digest, path, status);
	if (S_ISREG(status->st_mode))
		gs_checksums_stamp(import->checksums, digest, path, status->st_size);
	gs_digest_finish(digest, stamp);
}

static bool import_download(Import *import, const char *path, const struct stat *status,
			    unsigned depth, GError **error)
{
	const GsScanner *scanner = import->scanner;
	GsDownload *download = add_download(import, path);
	g_autoptr(GError) failure = NULL;
	char stamp[GS_SHA256_SIZE];

	make_stamp(import, path, status, stamp);

	const char *id =
		scanner->stat_cache ? gs_stat_cache_find(scanner->stat_cache, stamp) : NULL;

	if (id && depth > 0 && g_str_has_prefix(id, import->skip_mark)) {
		download->skipped = g_strdup(id + strlen(import->skip_mark));
	} else if (id && gs_store_has_listing(scanner->store, id)) {
		g_strlcpy(download->id, id, sizeof download->id);
		revisit(import, download, NULL, &failure);
	} else if (read_download(import, download, status, &failure) && scanner->stat_cache) {
		gs_stat_cache_add(scanner->stat_cache, stamp, download->id);
	}
	if (!failure)
		return true;
	if (may_skip(import, path, depth, failure)) {
		skip(import, download, stamp, status, failure);
		return true;
	}
	/* Reading on names all of a folder's bad files in one run. */
	if (depth > 0 && (g_error_matches(failure, GS_ERROR, GS_ERROR_BAD_INPUT) ||
			  g_error_matches(failure, GS_ERROR, GS_ERROR_UNRECOGNISED))) {
		g_ptr_array_add(import->unusable,
				g_strdup_printf("%s: %s", path, failure->message));
		return true;
	}
	g_propagate_prefixed_error(error, g_steal_pointer(&failure), "%s: ", path);
	return false;
}

static bool holds(const char *folder, const char *pattern)
{
	g_autoptr(GString) escaped = g_string_new(NULL);
	glob_t found = { 0 };

	for (; *folder; folder++)
		g_string_append_printf(escaped, "%s%c", strchr("\\*?[]{},", *folder) ? "\\" : "",
				       *folder);
	g_string_append_printf(escaped, "/%s", pattern);
	bool any = glob(escaped->str, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;

	globfree(&found);
	return any;
}

/* Only the globs that need no search of the whole tree are tried. */
static bool fits_folder(const GsYaml *recipe, const char *folder)
{
	bool takes_folders = !gs_yaml_get(recipe, "format");
	bool tried = false;

	gs_yaml_foreach (format, gs_yaml_get(recipe, "format"))
		takes_folders |= g_str_equal(format->text, "folder");
	gs_yaml_foreach (pattern, takes_folders ? gs_yaml_get(recipe, "match") : NULL) {
		if (strstr(pattern->text, "**"))
			continue;
		if (!holds(folder, pattern->text))
			return false;
		tried = true;
	}
	return tried;
}

static bool is_unpacked_download(const Import *import, const char *folder)
{
	gs_array_foreach (const GsRecipe, recipe, gs_recipes_downloads(import->scanner->recipes))
		if (fits_folder(recipe->root, folder))
			return true;
	return false;
}

static bool import_path(Import *import, const char *path, unsigned depth, GError **error);

static bool import_folder(Import *import, const char *path, unsigned depth, GError **error)
{
	g_autoptr(GPtrArray) names = gs_folder_list(path, depth == 0 ? error : NULL);
	unsigned before = import->downloads->len;

	gs_array_foreach (const char, name, names) {
		g_autofree char *child = g_build_filename(path, name, NULL);

		if (*name != '.' && !import_path(import, child, depth + 1, error))
			return false;
	}
	if (depth == 0)
		return names != NULL;
	for (unsigned i = before; i < import->downloads->len; i++)
		if (!((GsDownload *)import->downloads->pdata[i])->skipped)
			return true;
	g_ptr_array_set_size(import->downloads, before);
	add_download(import, path)->skipped = g_strdup("no download was found in this folder");
	return true;
}

/* Why something in a folder is not even opened, or NULL. */
static const char *reason_to_pass(const char *path, const struct stat *status, unsigned depth)
{
	if (S_ISREG(status->st_mode))
		return gs_is_checksum_file(gs_path_name(path)) ? "it is read for its checksums"
							       : NULL;
	if (!S_ISDIR(status->st_mode))
		return "it is neither a file nor a folder";
	if (holds(path, "{public/,}gpu-stack.asc"))
		return "it is a gpu-stack repository";
	if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
		return "it is a link to a folder; name it to have it read";
	return depth >= MAX_FOLDER_DEPTH ? "it is too deep; name it to have it read" : NULL;
}

static bool import_path(Import *import, const char *path, unsigned depth, GError **error)
{
	struct stat status;

	if (stat(path, &status) < 0 && (depth == 0 || lstat(path, &status) < 0))
		return gs_fail_errno(error, "%s", path);
	/* A shell's * names checksum files too. */
	const char *reason =
		depth > 0 || S_ISREG(status.st_mode) ? reason_to_pass(path, &status, depth) : NULL;

	if (reason) {
		add_download(import, path)->skipped = g_strdup(reason);
		return true;
	}
	if (S_ISDIR(status.st_mode) && !is_unpacked_download(import, path))
		return import_folder(import, path, depth, error);
	return import_download(import, path, &status, depth, error);
}

GPtrArray *gs_scan_paths(const GsScanner *scanner, char *const *paths, GError **error)
{
	const GsSpecs *specs = gs_recipes_specs(scanner->recipes);
	g_autoptr(GsNestingPatterns) patterns = gs_nested_downloads_load(specs, error);

	if (!patterns)
		return NULL;

	g_autoptr(GsChecksums) checksums =
		gs_checksums_new(specs, scanner->options.progress, error);

	if (!checksums)
		return NULL;

	g_autoptr(GPtrArray) downloads = gs_array_new(download_free);
	g_autofree char *skip_mark = g_strdup_printf("skipped by %s: ", gs_specs_digest(specs));
	g_autoptr(GPtrArray) unusable = gs_array_new(g_free);
	Import import = { scanner, patterns, checksums, downloads, skip_mark, unusable };

	for (; *paths; paths++)
		if (!import_path(&import, *paths, 0, error))
			return NULL;
	if (unusable->len == 0)
		return g_steal_pointer(&downloads);

	g_autofree char *causes = gs_strings_join(unusable, "\n");

	gs_fail(error, GS_ERROR_BAD_INPUT,
		"%u of the files must be replaced, or moved out of the folder:\n%s", unusable->len,
		causes);
	return NULL;
}
