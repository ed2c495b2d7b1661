#include "builder/scan/checksums.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/text.h"
#include "builder/base/tsv.h"
#include "builder/scan/checksum-files.h"

#include <sys/stat.h>

#define KNOWN_DOWNLOADS "known-downloads.tsv"

enum {
	MAX_CHECKSUM_FILE_SIZE = 4 << 20,
	DIGEST_KIND_COUNT = GS_SHA512 + 1
};

static const char *const digest_names[DIGEST_KIND_COUNT] = { "MD5", "SHA-1", "SHA-256", "SHA-512" };

struct GsChecksums {
	GsProgress *progress;
	/* GsExpectedChecksum */
	GPtrArray *known;
	/* An array of GsExpectedChecksum by folder. */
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

static const GPtrArray *expected_beside(GsChecksums *self, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	GPtrArray *expected = g_hash_table_lookup(self->by_folder, folder);

	if (expected)
		return expected;
	expected = gs_expected_checksums_new();
	g_hash_table_insert(self->by_folder, g_strdup(folder), expected);
	/* A folder that may be entered but not listed has no checksum files for us. */
	g_autoptr(GPtrArray) names = gs_folder_list(folder, NULL);

	gs_array_foreach (const char, name, names) {
		g_autofree char *file = g_build_filename(folder, name, NULL);
		g_autofree char *content = NULL;
		struct stat status;
		size_t len;

		if (!gs_is_checksum_file(name) || stat(file, &status) != 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		if (status.st_size > MAX_CHECKSUM_FILE_SIZE ||
		    !g_file_get_contents(file, &content, &len, NULL) ||
		    !gs_expected_checksums_parse(expected, name, content, len))
			gs_progress_notice(self->progress,
					   "%s is not used: no checksum can be read in it", file);
	}
	return expected;
}

static bool is_named(const char *path, const GsExpectedChecksum *checksum)
{
	return g_ascii_strcasecmp(gs_path_name(path), checksum->name) == 0;
}

void gs_checksums_stamp(GsChecksums *checksums, GsDigest *stamp, const char *path, uint64_t size)
{
	const GPtrArray *expected = expected_beside(checksums, path);

	gs_array_foreach (const GsExpectedChecksum, checksum, expected) {
		if (!is_named(path, checksum) && checksum->size != size)
			continue;
		gs_digest_add_field(stamp, checksum->digest);
		gs_digest_add_field(stamp, checksum->release);
	}
}

typedef struct {
	const char *path;
	GsListing *listing;
	/* Each is taken when first needed, since all but SHA-256 cost another reading. */
	char digests[DIGEST_KIND_COUNT][GS_SHA512_SIZE];
	GPtrArray *verified;
	GPtrArray *releases;
} Subject;

static bool test_claim(Subject *subject, const GsExpectedChecksum *checksum, bool *holds,
		       GError **error)
{
	char *digest = subject->digests[checksum->kind];
	bool size_fits = checksum->size == subject->listing->size;

	if (!*digest && (size_fits || (checksum->size == 0 && is_named(subject->path, checksum))) &&
	    !gs_digest_file(checksum->kind, subject->path, digest, NULL, error))
		return false;
	*holds = (size_fits || checksum->size == 0) && g_str_equal(digest, checksum->digest);
	if (!*holds)
		return true;
	g_autofree char *text =
		g_strdup_printf("%s in %s", digest_names[checksum->kind], checksum->source);

	gs_strings_add(subject->verified, text);
	if (checksum->is_official)
		gs_facts_set(subject->listing->hints, "name", checksum->name);
	if (checksum->release)
		gs_strings_add(subject->releases, checksum->release);
	return true;
}

/* Sets *refuted to a claim about this name that fails, unless any claim holds. */
static bool test_claims(Subject *subject, const GPtrArray *expected,
			const GsExpectedChecksum **refuted, GError **error)
{
	bool any_holds = false;

	*refuted = NULL;
	gs_array_foreach (const GsExpectedChecksum, checksum, expected) {
		bool holds;

		if (!test_claim(subject, checksum, &holds, error))
			return false;
		any_holds |= holds;
		if (is_named(subject->path, checksum))
			*refuted = checksum;
	}
	if (any_holds)
		*refuted = NULL;
	return true;
}

static bool refuse(const Subject *subject, const GsExpectedChecksum *checksum, GError **error)
{
	if (checksum->size != 0 && checksum->size != subject->listing->size)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "it has %" G_GUINT64_FORMAT " bytes, but %s says %" G_GUINT64_FORMAT
			       "; fetch it again",
			       subject->listing->size, checksum->source, checksum->size);
	return gs_fail(error, GS_ERROR_BAD_INPUT,
		       "its %s checksum is %s, but %s says %s; fetch it again",
		       digest_names[checksum->kind], subject->digests[checksum->kind],
		       checksum->source, checksum->digest);
}

static GPtrArray *releases_of(const GsListing *listing)
{
	const char *words = g_hash_table_lookup(listing->hints, "releases");

	return gs_text_words(words ? words : "");
}

/* Returns whether any was new. */
static bool add_releases(GsListing *listing, const GPtrArray *more)
{
	g_autoptr(GPtrArray) releases = releases_of(listing);
	unsigned before = releases->len;

	gs_array_foreach (const char, release, more)
		gs_strings_add(releases, release);
	if (releases->len == before)
		return false;
	gs_array_sort(releases, (GCompareFunc)gs_version_compare);

	g_autofree char *words = gs_strings_join(releases, " ");

	gs_facts_set(listing->hints, "releases", words);
	gs_facts_set(listing->hints, "release", releases->pdata[releases->len - 1]);
	return true;
}

bool gs_checksums_merge_hints(GsListing *known, const GsListing *checked)
{
	g_autoptr(GPtrArray) releases = releases_of(checked);
	const char *name = g_hash_table_lookup(checked->hints, "name");
	bool gains_name = name && !g_hash_table_contains(known->hints, "name");

	if (gains_name)
		gs_facts_set(known->hints, "name", name);
	return add_releases(known, releases) || gains_name;
}

static void record(const Subject *subject)
{
	GsContainer *container = subject->listing->containers->pdata[0];

	if (*container->verified)
		g_ptr_array_insert(subject->verified, 0, g_strdup(container->verified));
	g_free(container->verified);
	container->verified = gs_strings_join(subject->verified, ", ");
	add_releases(subject->listing, subject->releases);
}

bool gs_checksums_check(GsChecksums *checksums, const char *path, GsListing *listing,
			GError **error)
{
	g_autoptr(GPtrArray) verified = gs_array_new(g_free);
	g_autoptr(GPtrArray) releases = gs_array_new(g_free);
	Subject subject = { path, listing, { "" }, verified, releases };
	const GsExpectedChecksum *refuted;

	g_strlcpy(subject.digests[GS_SHA256], listing->id, GS_SHA256_SIZE);
	if (!test_claims(&subject, expected_beside(checksums, path), &refuted, error) ||
	    (refuted && !refuse(&subject, refuted, error)) ||
	    !test_claims(&subject, checksums->known, &refuted, error))
		return false;
	/* NVIDIA reissues files under one name, and people repack them; neither keeps the size. */
	if (refuted && refuted->size == listing->size)
		return refuse(&subject, refuted, error);
	if (refuted)
		g_ptr_array_add(
			verified,
			g_strdup("but it is not the file of this name in " KNOWN_DOWNLOADS));
	record(&subject);
	return true;
}
