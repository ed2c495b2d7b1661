/* The upstream that reads a bundle. */
#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/input/archive.h"
#include "repo/transfer/upstream.h"

#include <archive.h>
#include <archive_entry.h>

enum {
	BUFFER_SIZE = 256 << 10
};

typedef struct {
	GsUpstream upstream;
	const char *path;
	const char *incoming;
	const GsRepositoryOptions *options;
	struct archive *tar;
} Bundle;

/* Names are only looked up in the signed manifest; none is ever used as a path. */
static const char *name_of(struct archive_entry *entry)
{
	const char *name = archive_entry_pathname(entry);
	const char *slash = name ? strchr(name, '/') : NULL;

	return slash ? slash + 1 : "";
}

static bool fail_reading(const Bundle *self, GError **error)
{
	const char *cause = archive_error_string(self->tar);

	return gs_fail(error, GS_ERROR_BAD_INPUT, "it is damaged or cut short (%s)",
		       cause ? cause : "it ends early");
}

/* Starts a pass, and returns the manifest's entry. libarchive seeks over what is not read. */
GS_MUST_CHECK static struct archive_entry *rewind_tar(Bundle *self, GError **error)
{
	struct archive_entry *entry;

	archive_read_free(self->tar);
	self->tar = archive_read_new();
	archive_read_support_format_tar(self->tar);
	if (archive_read_open_filename(self->tar, self->path, BUFFER_SIZE) != ARCHIVE_OK ||
	    /* The top folder comes first. */
	    archive_read_next_header(self->tar, &entry) != ARCHIVE_OK ||
	    archive_read_next_header(self->tar, &entry) != ARCHIVE_OK ||
	    !g_str_equal(name_of(entry), GS_MANIFEST_NAME)) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "it cannot be read as a gpu-stack bundle");
		return NULL;
	}
	return entry;
}

GS_MUST_CHECK static GBytes *read_file(GsUpstream *upstream, const char *name, uint64_t limit,
				       GError **error)
{
	Bundle *self = (Bundle *)upstream;
	struct archive_entry *entry = rewind_tar(self, error);

	if (!entry)
		return NULL;
	while (!g_str_equal(name_of(entry), name)) {
		if (archive_read_next_header(self->tar, &entry) != ARCHIVE_OK) {
			fail_reading(self, error);
			return NULL;
		}
	}
	if ((uint64_t)archive_entry_size(entry) > limit) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "%s: it is larger than it should be", name);
		return NULL;
	}
	size_t len = archive_entry_size(entry);
	g_autofree char *data = g_malloc(len);

	if (archive_read_data(self->tar, data, len) != (ssize_t)len) {
		fail_reading(self, error);
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&data), len);
}

GS_MUST_CHECK static bool receive_entry(const Bundle *self, const GsPublicFile *file,
					GError **error)
{
	g_autofree char *path = g_build_filename(self->incoming, file->sha256, NULL);
	g_autoptr(GsSink) out = NULL;
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);
	g_autofree char *buffer = g_malloc(BUFFER_SIZE);
	char sha256[GS_SHA256_SIZE];

	if (!self->options->dry_run) {
		out = gs_sink_new_atomic_file(path, error);
		if (!out)
			return false;
	}
	for (uint64_t left = file->size; left > 0;) {
		ssize_t count = archive_read_data(self->tar, buffer, MIN(left, BUFFER_SIZE));

		if (count <= 0)
			return fail_reading(self, error);
		if (out && !gs_sink_write(out, buffer, count, error))
			return false;
		gs_digest_update(digest, buffer, count);
		gs_progress_advance(self->options->progress, count);
		left -= count;
	}
	gs_digest_finish(digest, sha256);
	return gs_public_file_check(file, sha256, error) && (!out || gs_sink_finish(out, error));
}

GS_MUST_CHECK static bool receive(GsUpstream *upstream, const GPtrArray *files, GError **error)
{
	Bundle *self = (Bundle *)upstream;
	g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
	struct archive_entry *entry;
	int status;

	if (!rewind_tar(self, error))
		return false;
	gs_array_foreach (GsPublicFile, file, files)
		g_hash_table_insert(wanted, file->path, file);
	while ((status = archive_read_next_header(self->tar, &entry)) == ARCHIVE_OK) {
		const GsPublicFile *file = g_hash_table_lookup(wanted, name_of(entry));

		if (file && !receive_entry(self, file, error))
			return false;
		g_hash_table_remove(wanted, name_of(entry));
	}
	if (status != ARCHIVE_EOF || gs_tar_lacks_end(self->tar))
		return fail_reading(self, error);
	gs_array_foreach (const GsPublicFile, file, files)
		if (g_hash_table_contains(wanted, file->path))
			return gs_fail(error, GS_ERROR_BAD_INPUT,
				       "neither it nor the replica has %s; if it was made with "
				       "--since, import the earlier bundle first",
				       file->path);
	return true;
}

static void bundle_free(GsUpstream *upstream)
{
	archive_read_free(((Bundle *)upstream)->tar);
	g_free(upstream);
}

GsUpstream *gs_upstream_new_bundle(const char *path, const char *incoming,
				   const GsRepositoryOptions *options)
{
	Bundle *self = g_new(Bundle, 1);

	*self = (Bundle){
		{ read_file, receive, bundle_free, true }, path, incoming, options, NULL
	};
	return &self->upstream;
}
