#include "builder/base/specs.h"

#include "builder/base/array.h"
#include "builder/base/digest.h"
#include "builder/base/file.h"
#include "builder/base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

enum {
	MAX_LAB_FILE_SIZE = 16 << 20,
	MAX_LAB_FILES = 10000,
	MAX_LAB_DEPTH = 16
};

__asm__(".pushsection .rodata\n"
	"gs_specs_tar: .incbin \"build/specs.tar\"\n"
	"gs_specs_tar_end:\n"
	".popsection");
extern const char gs_specs_tar[] __attribute__((visibility("hidden")));
extern const char gs_specs_tar_end[] __attribute__((visibility("hidden")));

struct GsSpecs {
	GPtrArray *files;
	GHashTable *by_path;
	char digest[GS_SHA256_SIZE];
};

static void file_free(GsSpecFile *file)
{
	g_free(file->path);
	g_free(file->origin);
	g_free(file->text);
	g_bytes_unref(file->content);
	g_free(file);
}

static void add_file(GsSpecs *specs, const char *path, const char *lab_folder, char *data,
		     size_t len)
{
	GsSpecFile *file = g_new(GsSpecFile, 1);

	*file = (GsSpecFile){
		.path = g_strdup(path),
		.origin = g_build_filename(lab_folder ? lab_folder : "specs", path, NULL),
		.content = g_bytes_new_take(data, len),
		.text = gs_text_from_file(data, len),
		.from_lab = lab_folder != NULL,
	};
	g_ptr_array_add(specs->files, file);
	g_hash_table_replace(specs->by_path, file->path, file);
}

static void add_built_in(GsSpecs *specs)
{
	struct archive *tar = archive_read_new();
	struct archive_entry *entry;

	archive_read_support_format_tar(tar);
	archive_read_open_memory(tar, gs_specs_tar,
				 (uintptr_t)gs_specs_tar_end - (uintptr_t)gs_specs_tar);
	while (archive_read_next_header(tar, &entry) == ARCHIVE_OK) {
		if (archive_entry_filetype(entry) != AE_IFREG)
			continue;

		size_t len = archive_entry_size(entry);
		char *data = g_malloc(len + 1);

		archive_read_data(tar, data, len);
		add_file(specs, archive_entry_pathname(entry) + strlen("./"), NULL, data, len);
	}
	archive_read_free(tar);
}

GS_MUST_CHECK static bool add_lab_path(GsSpecs *specs, const char *lab_folder, const char *path,
				       int depth, GError **error)
{
	g_autofree char *full = g_build_filename(lab_folder, path, NULL);
	struct stat status;

	if (stat(full, &status) < 0)
		return gs_fail_errno(error, "cannot read %s", full);
	if (depth > MAX_LAB_DEPTH || specs->files->len >= MAX_LAB_FILES ||
	    (S_ISREG(status.st_mode) && status.st_size > MAX_LAB_FILE_SIZE))
		return gs_fail(
			error, GS_ERROR_SPEC,
			"%s: a specs folder may hold %d files of %d MiB each, %d folders deep",
			full, MAX_LAB_FILES, MAX_LAB_FILE_SIZE >> 20, MAX_LAB_DEPTH);
	if (depth > 0 && S_ISREG(status.st_mode)) {
		char *data;
		size_t len;

		if (!g_file_get_contents(full, &data, &len, error))
			return false;
		add_file(specs, path, lab_folder, data, len);
		return true;
	}
	g_autoptr(GPtrArray) names = gs_folder_list(full, error);

	if (!names)
		return false;
	gs_array_foreach (const char, name, names) {
		g_autofree char *child = g_build_filename(path, name, NULL);

		/* Version control, macOS and editors leave these behind. */
		if (name[0] == '.' || g_str_has_suffix(name, "~"))
			continue;
		if (!add_lab_path(specs, lab_folder, child, depth + 1, error))
			return false;
	}
	return true;
}

static GsSpecs *new_built_in(void)
{
	GsSpecs *specs = g_new0(GsSpecs, 1);

	specs->files = gs_array_new(file_free);
	specs->by_path = g_hash_table_new(g_str_hash, g_str_equal);
	add_built_in(specs);
	return specs;
}

static void set_digest(GsSpecs *specs)
{
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);

	gs_digest_add_field(digest, GS_VERSION);
	gs_array_foreach (const GsSpecFile, file, specs->files) {
		size_t len;
		const void *data = g_bytes_get_data(file->content, &len);

		gs_digest_add_field(digest, file->path);
		gs_digest_update(digest, &len, sizeof len);
		gs_digest_update(digest, data, len);
	}
	gs_digest_finish(digest, specs->digest);
}

GsSpecs *gs_specs_open(const char *lab_folder, GError **error)
{
	g_autoptr(GsSpecs) specs = new_built_in();

	if (lab_folder && !add_lab_path(specs, lab_folder, "", 0, error))
		return NULL;
	set_digest(specs);
	return g_steal_pointer(&specs);
}

json_t *gs_specs_copy_lab_files(const GsSpecs *specs)
{
	json_t *copy = json_object();

	gs_array_foreach (const GsSpecFile, file, specs->files) {
		if (!file->from_lab)
			continue;

		g_autofree char *path = g_uri_escape_string(file->path, "/", FALSE);
		g_autofree char *text = g_base64_encode(g_bytes_get_data(file->content, NULL),
							g_bytes_get_size(file->content));

		json_object_set_new(copy, path, json_string(text));
	}
	return copy;
}

GsSpecs *gs_specs_open_copy(const char *lab_folder, json_t *copy)
{
	GsSpecs *specs = new_built_in();
	const char *key;
	json_t *text;

	json_object_foreach (copy, key, text) {
		g_autofree char *path = g_uri_unescape_string(key, NULL);
		size_t len;

		if (!path || !json_is_string(text))
			continue;

		char *data = (char *)g_base64_decode(json_string_value(text), &len);

		add_file(specs, path, lab_folder, data, len);
	}
	set_digest(specs);
	return specs;
}

void gs_specs_free(GsSpecs *specs)
{
	if (!specs)
		return;
	g_hash_table_unref(specs->by_path);
	g_ptr_array_unref(specs->files);
	g_free(specs);
}

const GsSpecFile *gs_specs_get(const GsSpecs *specs, const char *path, GError **error)
{
	const GsSpecFile *file = g_hash_table_lookup(specs->by_path, path);

	if (!file)
		gs_fail(error, GS_ERROR_SPEC, "the specs hold no file %s", path);
	return file;
}

const GPtrArray *gs_specs_all(const GsSpecs *specs)
{
	return specs->files;
}

const char *gs_specs_digest(const GsSpecs *specs)
{
	return specs->digest;
}
