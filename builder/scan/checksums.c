#include "builder/scan/checksums.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/glob.h"
#include "builder/base/text.h"
#include "builder/base/tsv.h"
#include "builder/recipe/fact-names.h"
#include "builder/scan/checksum-files.h"
#include "builder/scan/hints.h"

#include <sys/stat.h>

#define KNOWN_DOWNLOADS "known-downloads.tsv"

enum {
	MAX_CHECKSUM_FILE_SIZE = 4 << 20
};

static const char *const digest_names[GS_DIGEST_KIND_COUNT] = { "MD5", "SHA-1", "SHA-256",
								"SHA-512" };

struct GsChecksums {
	GsProgress *progress;
	/* These (GsExpectedChecksum) are the rows of known-downloads.tsv. */
	GPtrArray *known;
	/* This maps a folder to an array of the GsExpectedChecksum that its files state. */
	GHashTable *by_folder;
};

GsChecksums *gs_checksums_new(const GsSpecs *specs, GsProgress *progress, GError **error)
{
	g_autoptr(GsTsv) table = gs_tsv_load(specs, KNOWN_DOWNLOADS, error);

	if (!table)
		return NULL;
	GsChecksums *self = g_new(GsChecksums, 1);

	*self = (GsChecksums){ progress, gs_expected_checksums_new(),
			       g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						     (GDestroyNotify)g_ptr_array_unref) };
	for (size_t row = 0; row < gs_tsv_rows(table); row++)
		gs_expected_checksums_add(
			self->known, KNOWN_DOWNLOADS, gs_tsv_cell(table, row, "file"),
			gs_tsv_cell(table, row, "digest"), gs_tsv_cell(table, row, "bytes"));
	return self;
}

void gs_checksums_free(GsChecksums *checksums)
{
	if (!checksums)
		return;
	g_ptr_array_unref(checksums->known);
	g_hash_table_unref(checksums->by_folder);
	g_free(checksums);
}

bool gs_is_checksum_file(const char *name)
{
	return g_regex_match_simple("\\.(md5|sha1|sha256|sha512)(sums?)?(\\.txt)?$|"
				    "^(md5|sha1|sha256|sha512|check)sums?\\b|redistrib.*\\.json$",
				    name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* In NVIDIA's own layout an archive is in COMPONENT/PLATFORM/, and its JSON above those. */
static char *folder_of_indexes(const char *folder)
{
	g_autofree char *absolute = g_canonicalize_filename(folder, NULL);

	return g_str_has_prefix(gs_path_name(absolute), "linux-")
		       ? g_canonicalize_filename("../..", absolute)
		       : NULL;
}

static void read_checksum_files(GsChecksums *self, const char *folder, const char *glob,
				GPtrArray *expected)
{
	/* A folder that may be entered but not listed has no checksum files for us. */
	g_autoptr(GPtrArray) names = gs_folder_list(folder, NULL);

	gs_array_foreach (const char, name, names) {
		g_autofree char *file = g_build_filename(folder, name, NULL);
		g_autofree char *content = NULL;
		struct stat status;
		size_t len;

		if (!gs_glob_match(glob, name, NULL) || !gs_is_checksum_file(name) ||
		    stat(file, &status) != 0 || !S_ISREG(status.st_mode))
			continue;
		if (status.st_size > MAX_CHECKSUM_FILE_SIZE ||
		    !g_file_get_contents(file, &content, &len, NULL) ||
		    !gs_expected_checksums_parse(expected, name, content, len))
			gs_progress_notice(self->progress,
					   "%s is not used: no checksum can be read in it", file);
	}
}

const GPtrArray *gs_checksums_beside(GsChecksums *self, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	GPtrArray *expected = g_hash_table_lookup(self->by_folder, folder);

	if (expected)
		return expected;

	g_autofree char *above = folder_of_indexes(folder);

	expected = gs_expected_checksums_new();
	g_hash_table_insert(self->by_folder, g_strdup(folder), expected);
	read_checksum_files(self, folder, "*", expected);
	if (above)
		read_checksum_files(self, above, "*redistrib*.json", expected);
	return expected;
}

static bool is_named(const char *path, const GsExpectedChecksum *checksum)
{
	return g_ascii_strcasecmp(gs_path_name(path), checksum->name) == 0;
}

void gs_checksums_stamp(GsChecksums *checksums, GsDigest *stamp, const char *path, uint64_t size)
{
	const GPtrArray *expected = gs_checksums_beside(checksums, path);

	gs_array_foreach (const GsExpectedChecksum, checksum, expected) {
		if (!is_named(path, checksum) && checksum->size != size)
			continue;
		gs_digest_add_field(stamp, checksum->digest);
		gs_digest_add_field(stamp, checksum->release);
	}
}

static bool may_match(const GsExpectedChecksum *checksum, const char *path, uint64_t size)
{
	return checksum->size == size || (checksum->size == 0 && is_named(path, checksum));
}

void gs_checksums_want(GsChecksums *checksums, const char *path, uint64_t size,
		       GsFileDigests *digests)
{
	const GPtrArray *lists[] = { gs_checksums_beside(checksums, path), checksums->known };

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		gs_array_foreach (const GsExpectedChecksum, checksum, lists[i])
			if (checksum->kind != GS_SHA256 && may_match(checksum, path, size))
				digests->is_wanted[checksum->kind] = true;
}

typedef struct {
	const char *path;
	GsListing *listing;
	GsFileDigests *digests;
	GPtrArray *verified;
} Verification;

/* Sets *matches, and on a match notes what the checksum tells of the download. */
GS_MUST_CHECK static bool test_checksum(Verification *verification,
					const GsExpectedChecksum *checksum, bool *matches,
					GError **error)
{
	char *digest = verification->digests->hex[checksum->kind];
	bool size_fits = checksum->size == verification->listing->size;

	if (!*digest && may_match(checksum, verification->path, verification->listing->size) &&
	    !gs_digest_file(checksum->kind, verification->path, digest, NULL, error))
		return false;
	*matches = (size_fits || checksum->size == 0) && g_str_equal(digest, checksum->digest);
	if (!*matches)
		return true;
	g_autofree char *text =
		g_strdup_printf("%s in %s", digest_names[checksum->kind], checksum->source);

	gs_strings_add(verification->verified, text);
	if (checksum->is_official)
		gs_facts_set(verification->listing->hints, GS_HINT_NAME, checksum->name);
	if (checksum->release)
		gs_hints_add_release(verification->listing->hints, checksum->release);
	return true;
}

/*
 * Sets *mismatch to a failed checksum for the download's name, or to NULL if any checksum matches.
 */
GS_MUST_CHECK static bool test_checksums(Verification *verification, const GPtrArray *expected,
					 const GsExpectedChecksum **mismatch, GError **error)
{
	bool any_matches = false;

	*mismatch = NULL;
	gs_array_foreach (const GsExpectedChecksum, checksum, expected) {
		bool matches;

		if (!test_checksum(verification, checksum, &matches, error))
			return false;
		any_matches |= matches;
		if (is_named(verification->path, checksum))
			*mismatch = checksum;
	}
	if (any_matches)
		*mismatch = NULL;
	return true;
}

static bool fail_mismatch(const Verification *verification, const GsExpectedChecksum *checksum,
			  GError **error)
{
	if (checksum->size != 0 && checksum->size != verification->listing->size)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "it has %" G_GUINT64_FORMAT " bytes, but %s says %" G_GUINT64_FORMAT
			       "; fetch it again",
			       verification->listing->size, checksum->source, checksum->size);
	return gs_fail(error, GS_ERROR_BAD_INPUT,
		       "its %s checksum is %s, but %s says %s; fetch it again",
		       digest_names[checksum->kind], verification->digests->hex[checksum->kind],
		       checksum->source, checksum->digest);
}

static void record_in_listing(const Verification *verification)
{
	GsContainer *container = verification->listing->containers->pdata[0];

	if (*container->verified)
		g_ptr_array_insert(verification->verified, 0, g_strdup(container->verified));
	g_free(container->verified);
	container->verified = gs_strings_join(verification->verified, ", ");
}

bool gs_checksums_check(GsChecksums *checksums, const char *path, GsFileDigests *digests,
			GsListing *listing, GError **error)
{
	g_autoptr(GPtrArray) verified = gs_array_new(g_free);
	Verification verification = { path, listing, digests, verified };
	const GsExpectedChecksum *mismatch;

	g_strlcpy(digests->hex[GS_SHA256], listing->id, GS_SHA256_SIZE);
	if (!test_checksums(&verification, gs_checksums_beside(checksums, path), &mismatch, error))
		return false;
	if (mismatch)
		return fail_mismatch(&verification, mismatch, error);
	if (!test_checksums(&verification, checksums->known, &mismatch, error))
		return false;
	/* NVIDIA reissues files under one name, and people repack them; neither keeps the size. */
	if (mismatch && mismatch->size == listing->size)
		return fail_mismatch(&verification, mismatch, error);
	if (mismatch)
		g_ptr_array_add(
			verified,
			g_strdup("but it is not the file of this name in " KNOWN_DOWNLOADS));
	record_in_listing(&verification);
	return true;
}
