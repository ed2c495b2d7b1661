#include "repo/core/manifest.h"

#include "builder/base/array.h"
#include "builder/base/text.h"

#include <stdlib.h>

#define SNAPSHOTS "snapshots/"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

enum {
	LONGEST_NAME = 64,
	LONGEST_PATH = 400
};

static void file_free(GsPublicFile *file)
{
	g_free(file->path);
	g_free(file);
}

static void name_free(GsSnapshotName *name)
{
	g_free(name->name);
	g_free(name);
}

GsManifest *gs_manifest_new(void)
{
	GsManifest *manifest = g_new0(GsManifest, 1);

	manifest->signers = gs_array_new(g_free);
	manifest->keys = gs_array_new(g_free);
	manifest->names = gs_array_new(name_free);
	manifest->files =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)file_free);
	return manifest;
}

GsManifest *gs_manifest_copy(const GsManifest *manifest)
{
	GsManifest *copy = gs_manifest_new();
	GHashTableIter each;
	const GsPublicFile *file;

	copy->serial = manifest->serial;
	copy->is_subset = manifest->is_subset;
	memcpy(copy->channels, manifest->channels, sizeof copy->channels);
	gs_array_foreach (const char, signer, manifest->signers)
		gs_strings_add(copy->signers, signer);
	gs_array_foreach (const char, key, manifest->keys)
		gs_strings_add(copy->keys, key);
	gs_array_foreach (const GsSnapshotName, name, manifest->names)
		gs_manifest_set_name(copy, name->name, name->snapshot);
	g_hash_table_iter_init(&each, manifest->files);
	while (g_hash_table_iter_next(&each, NULL, (void **)&file))
		gs_manifest_set_file(copy, file->path, file->sha256, file->size, file->snapshot);
	return copy;
}

void gs_manifest_free(GsManifest *manifest)
{
	if (!manifest)
		return;
	g_ptr_array_unref(manifest->signers);
	g_ptr_array_unref(manifest->keys);
	g_ptr_array_unref(manifest->names);
	g_hash_table_unref(manifest->files);
	g_free(manifest);
}

bool gs_format_check(uint64_t format, unsigned known, GError **error)
{
	return format <= known ||
	       gs_fail(error, GS_ERROR_FAILED,
		       "it has format %" G_GUINT64_FORMAT ", and gpu-stack " GS_VERSION
		       " knows formats up to %u; use a newer gpu-stack",
		       format, known);
}

static GsPublicKind kind_of(const char *path)
{
	if (!strchr(path, '/'))
		return GS_PUBLIC_TOP;
	return g_str_has_prefix(path, SNAPSHOTS) ? GS_PUBLIC_INDEX : GS_PUBLIC_PACKAGE;
}

/* A top file must have a dot in its name, so that it cannot replace a folder or the manifest. */
static bool is_in_known_folder(const char *path)
{
	if (kind_of(path) == GS_PUBLIC_TOP)
		return strchr(path, '.') != NULL;
	if (kind_of(path) == GS_PUBLIC_PACKAGE)
		return g_str_has_prefix(path, "deb/pool/") ||
		       g_str_has_prefix(path, "rpm/packages/");

	const char *number = path + strlen(SNAPSHOTS);
	size_t digits = strspn(number, G_CSET_DIGITS);

	return digits > 0 && digits < 10 && *number != '0' &&
	       (g_str_has_prefix(number + digits, "/deb/dists/") ||
		g_str_has_prefix(number + digits, "/rpm/repodata/"));
}

bool gs_manifest_check_path(const char *path, GError **error)
{
	size_t len = strspn(path, NAME_CHARACTERS "+~/");

	return (path[len] == '\0' && len < LONGEST_PATH && g_ascii_isalnum(*path) &&
		!strstr(path, "/.") && !strstr(path, "//") && path[len - 1] != '/' &&
		is_in_known_folder(path)) ||
	       gs_fail(error, GS_ERROR_BAD_INPUT, "\"%s\" cannot be the name of a published file",
		       path);
}

bool gs_manifest_parse_number(const char *text, unsigned *number)
{
	uint64_t value = 0;
	bool parsed = g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &value, NULL);

	*number = value;
	return parsed;
}

GS_MUST_CHECK static bool parse_file(GsManifest *manifest, char **words, GError **error)
{
	uint64_t size;
	unsigned snapshot;

	if (strlen(words[1]) != GS_SHA256_SIZE - 1 ||
	    words[1][strspn(words[1], G_CSET_DIGITS "abcdef")] ||
	    !g_ascii_string_to_unsigned(words[2], 10, 0, G_MAXINT64, &size, NULL) ||
	    !gs_manifest_parse_number(words[3], &snapshot) ||
	    !gs_manifest_check_path(words[4], error))
		return false;
	gs_manifest_set_file(manifest, words[4], words[1], size, snapshot);
	return true;
}

/* Sets the error only when there is more to say than that the line is wrong. */
GS_MUST_CHECK static bool parse_line(GsManifest *manifest, char **words, GError **error)
{
	unsigned count = g_strv_length(words), number;
	GsChannel channel;

	if (count == 5 && g_str_equal(words[0], "file"))
		return parse_file(manifest, words, error);
	if (count == 2 && g_str_equal(words[0], "format"))
		return gs_manifest_parse_number(words[1], &number) &&
		       gs_format_check(number, GS_MANIFEST_FORMAT, error);
	if (count == 2 && g_str_equal(words[0], "serial"))
		return gs_manifest_parse_number(words[1], &manifest->serial);
	if (count == 1 && g_str_equal(words[0], "excerpt")) {
		manifest->is_subset = true;
		return true;
	}
	if (count == 3 && g_str_equal(words[0], "channel"))
		return gs_channel_parse(words[1], &channel) &&
		       gs_manifest_parse_number(words[2], &manifest->channels[channel]);
	if (count == 3 && g_str_equal(words[0], "key")) {
		gs_strings_add(manifest->keys, words[1]);
		if (g_str_equal(words[2], "signs"))
			gs_strings_add(manifest->signers, words[1]);
		return true;
	}
	if (count == 3 && g_str_equal(words[0], "name") && gs_snapshot_name_is_valid(words[1]) &&
	    gs_manifest_parse_number(words[2], &number)) {
		gs_manifest_set_name(manifest, words[1], number);
		return true;
	}
	return count == 0;
}

/* A complete manifest has a serial, a signer, and every snapshot that it refers to. */
static bool is_complete(const GsManifest *manifest)
{
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
		if (manifest->channels[channel] &&
		    !gs_manifest_has_snapshot(manifest, manifest->channels[channel]))
			return false;
	gs_array_foreach (const GsSnapshotName, name, manifest->names)
		if (!gs_manifest_has_snapshot(manifest, name->snapshot))
			return false;
	return manifest->serial > 0 && manifest->signers->len > 0;
}

GsManifest *gs_manifest_parse(GBytes *text, GError **error)
{
	g_autoptr(GsManifest) manifest = gs_manifest_new();
	size_t len;
	const char *data = g_bytes_get_data(text, &len);
	g_autofree char *copy = g_strndup(len ? data : "", len);
	char *rest = copy;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		g_auto(GStrv) words = g_strsplit(line, " ", 6);
		g_autoptr(GError) cause = NULL;

		if (parse_line(manifest, words, &cause))
			continue;
		if (cause)
			g_propagate_error(error, g_steal_pointer(&cause));
		else
			gs_fail(error, GS_ERROR_BAD_INPUT, "\"%.80s\" is no line of a manifest",
				line);
		return NULL;
	}
	if (!g_str_has_prefix(copy, "format ") || !is_complete(manifest)) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "it is not a whole manifest");
		return NULL;
	}
	return g_steal_pointer(&manifest);
}

char *gs_manifest_text(const GsManifest *manifest)
{
	GString *text = g_string_new(NULL);
	g_autoptr(GPtrArray) files = gs_manifest_files(manifest);

	g_string_printf(text, "format %d\nserial %u\n", GS_MANIFEST_FORMAT, manifest->serial);
	if (manifest->is_subset)
		g_string_append(text, "excerpt\n");
	gs_array_foreach (const char, key, manifest->keys)
		g_string_append_printf(text, "key %s %s\n", key,
				       gs_strings_contain(manifest->signers, key) ? "signs"
										  : "retired");
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
		if (manifest->channels[channel])
			g_string_append_printf(text, "channel %s %u\n", gs_channel_names[channel],
					       manifest->channels[channel]);
	gs_array_foreach (const GsSnapshotName, name, manifest->names)
		g_string_append_printf(text, "name %s %u\n", name->name, name->snapshot);
	gs_array_foreach (const GsPublicFile, file, files)
		g_string_append_printf(text, "file %s %" G_GUINT64_FORMAT " %u %s\n", file->sha256,
				       file->size, file->snapshot, file->path);
	return g_string_free(text, FALSE);
}

bool gs_manifest_equal(const GsManifest *a, const GsManifest *b)
{
	if (g_hash_table_size(a->files) != g_hash_table_size(b->files))
		return false;

	g_autofree char *left = gs_manifest_text(a);
	g_autofree char *right = gs_manifest_text(b);

	return g_str_equal(left, right);
}

void gs_manifest_set_file(GsManifest *manifest, const char *path, const char *sha256, uint64_t size,
			  unsigned snapshot)
{
	GsPublicFile *file = g_new(GsPublicFile, 1);

	*file = (GsPublicFile){ g_strdup(path), kind_of(path), "", size, snapshot };
	g_strlcpy(file->sha256, sha256, sizeof file->sha256);
	if (file->kind == GS_PUBLIC_INDEX)
		file->snapshot = strtoul(path + strlen(SNAPSHOTS), NULL, 10);
	g_hash_table_replace(manifest->files, file->path, file);
}

const GsPublicFile *gs_manifest_file(const GsManifest *manifest, const char *path)
{
	return g_hash_table_lookup(manifest->files, path);
}

bool gs_manifest_holds(const GsManifest *manifest, const GsPublicFile *file)
{
	const GsPublicFile *own = gs_manifest_file(manifest, file->path);

	return own && g_str_equal(own->sha256, file->sha256);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const GsPublicFile *)a)->path, ((const GsPublicFile *)b)->path);
}

/* Returns the files in the order of their paths: all, or only the indexes of a `snapshot`. */
static GPtrArray *list_files(const GsManifest *manifest, const unsigned *snapshot)
{
	GPtrArray *files = g_ptr_array_new();
	GHashTableIter each;
	GsPublicFile *file;

	g_hash_table_iter_init(&each, manifest->files);
	while (g_hash_table_iter_next(&each, NULL, (void **)&file))
		if (!snapshot || (file->kind == GS_PUBLIC_INDEX && file->snapshot == *snapshot))
			g_ptr_array_add(files, file);
	gs_array_sort(files, compare_paths);
	return files;
}

GPtrArray *gs_manifest_files(const GsManifest *manifest)
{
	return list_files(manifest, NULL);
}

GPtrArray *gs_manifest_indexes(const GsManifest *manifest, unsigned snapshot)
{
	return list_files(manifest, &snapshot);
}

bool gs_public_file_check(const GsPublicFile *file, const char *sha256, GError **error)
{
	return g_str_equal(sha256, file->sha256) ||
	       gs_fail(error, GS_ERROR_BAD_INPUT, "%s: its SHA-256 is not the one that was signed",
		       file->path);
}

bool gs_public_file_is_hashed(const GsPublicFile *file)
{
	return file->kind == GS_PUBLIC_INDEX && strstr(file->path, file->sha256);
}

const char *gs_public_file_inner_path(const GsPublicFile *file)
{
	return file->kind == GS_PUBLIC_INDEX ? strchr(file->path + strlen(SNAPSHOTS), '/') + 1
					     : file->path;
}

static int compare_numbers(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

GArray *gs_manifest_snapshots(const GsManifest *manifest)
{
	GArray *numbers = g_array_new(FALSE, FALSE, sizeof(unsigned));
	GHashTableIter each;
	const GsPublicFile *file;

	g_hash_table_iter_init(&each, manifest->files);
	while (g_hash_table_iter_next(&each, NULL, (void **)&file))
		if (file->kind == GS_PUBLIC_INDEX &&
		    g_str_equal(gs_public_file_inner_path(file), "deb/dists/stable/InRelease"))
			g_array_append_val(numbers, file->snapshot);
	g_array_sort(numbers, compare_numbers);
	return numbers;
}

unsigned gs_manifest_last_snapshot(const GsManifest *manifest)
{
	return MAX(manifest->channels[GS_STABLE], manifest->channels[GS_TESTING]);
}

bool gs_manifest_has_snapshot(const GsManifest *manifest, unsigned number)
{
	g_autofree char *path = g_strdup_printf(SNAPSHOTS "%u/deb/dists/stable/InRelease", number);

	return gs_manifest_file(manifest, path) != NULL;
}

unsigned gs_manifest_find_channel(const GsManifest *manifest, GsChannel channel, GError **error)
{
	if (!manifest->channels[channel])
		gs_fail(error, GS_ERROR_FAILED, "nothing has been published to %s",
			gs_channel_names[channel]);
	return manifest->channels[channel];
}

unsigned gs_manifest_find_snapshot(const GsManifest *manifest, const char *name, GError **error)
{
	GsChannel channel;
	unsigned number;

	if (gs_channel_parse(name, &channel))
		return gs_manifest_find_channel(manifest, channel, error);
	if (!gs_manifest_parse_number(name, &number))
		number = gs_manifest_named(manifest, name);
	if (gs_manifest_has_snapshot(manifest, number))
		return number;
	gs_fail(error, GS_ERROR_FAILED,
		"there is no snapshot \"%s\"; `gpu-stack snapshot` lists them", name);
	return 0;
}

bool gs_snapshot_name_is_valid(const char *name)
{
	size_t len = strspn(name, NAME_CHARACTERS);
	GsChannel channel;

	return name[len] == '\0' && len <= LONGEST_NAME && g_ascii_isalnum(*name) &&
	       strspn(name, G_CSET_DIGITS) < len && !gs_channel_parse(name, &channel);
}

static GsSnapshotName *find_name(const GsManifest *manifest, const char *name)
{
	gs_array_foreach (GsSnapshotName, each, manifest->names)
		if (g_str_equal(each->name, name))
			return each;
	return NULL;
}

unsigned gs_manifest_named(const GsManifest *manifest, const char *name)
{
	const GsSnapshotName *found = find_name(manifest, name);

	return found ? found->snapshot : 0;
}

void gs_manifest_set_name(GsManifest *manifest, const char *name, unsigned snapshot)
{
	g_ptr_array_remove(manifest->names, find_name(manifest, name));
	if (snapshot)
		g_ptr_array_add(manifest->names,
				g_memdup2(&(GsSnapshotName){ g_strdup(name), snapshot },
					  sizeof(GsSnapshotName)));
}
