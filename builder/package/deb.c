/*
 * This file writes debs. A deb is an ar archive of a version, a control tar and a data tar.
 * libarchive makes the tar headers, and the files' contents come from the store, already
 * compressed.
 */
#include "builder/base/array.h"
#include "builder/package/output.h"
#include "builder/package/payload.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>

/* An ar header has ten digits for a member's size. */
#define MAX_MEMBER_SIZE UINT64_C(9999999999)

typedef struct archive Archive;
typedef struct archive_entry ArchiveEntry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_write_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveEntry, archive_entry_free)

static const char *const script_names[GS_PHASE_COUNT] = { "preinst", "postinst", "prerm",
							  "postrm" };

typedef struct {
	GsPayload *payload;
	/*
	 * libarchive writes zeros in place of a content that it was not given. This many are still
	 * to come, and are dropped because the stored pieces take their place.
	 */
	uint64_t zeros_due;
} TarOutput;

static la_ssize_t tar_write(Archive *tar G_GNUC_UNUSED, void *context, const void *data, size_t len)
{
	TarOutput *out = context;
	size_t zeros = MIN(len, out->zeros_due);

	out->zeros_due -= zeros;
	gs_payload_add_bytes(out->payload, (const char *)data + zeros, len - zeros);
	return len;
}

static ArchiveEntry *entry_new(const char *name, unsigned mode, uint64_t size, int64_t time)
{
	ArchiveEntry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, mode);
	archive_entry_set_size(entry, size);
	archive_entry_set_mtime(entry, time, 0);
	archive_entry_set_uname(entry, "root");
	archive_entry_set_gname(entry, "root");
	return entry;
}

GS_MUST_CHECK static bool add_tar_entry(Archive *tar, TarOutput *out, const GsFile *file,
					int64_t time, GString *md5sums, GError **error)
{
	static const unsigned types[] = {
		[GS_FILE] = AE_IFREG, [GS_FOLDER] = AE_IFDIR, [GS_SYMLINK] = AE_IFLNK
	};
	g_autofree char *name = g_strconcat(".", file->path, NULL);
	g_autoptr(ArchiveEntry) entry =
		entry_new(name, types[file->type] | file->mode, file->size, time);
	char md5[GS_MD5_SIZE];

	archive_entry_set_symlink(entry, file->link);
	if (archive_write_header(tar, entry) != ARCHIVE_OK)
		return gs_fail(error, GS_ERROR_FAILED, "%s: %s", file->path,
			       archive_error_string(tar));
	if (file->type != GS_FILE)
		return true;
	if (!gs_payload_add_file(out->payload, file, md5, error))
		return false;
	out->zeros_due = file->size;
	if (md5sums && !file->is_config)
		g_string_append_printf(md5sums, "%s  %s\n", md5, file->path + 1);
	return true;
}

/* The format is GNU tar, because dpkg rejects pax headers and ustar has no long names. */
GS_MUST_CHECK static GsPayload *make_tar(const GPtrArray *files, GsCodec codec,
					 const GsWriteOptions *options, GString *md5sums,
					 GError **error)
{
	static const GsFile top = { .path = "/", .type = GS_FOLDER, .mode = 0755 };
	g_autoptr(GsPayload) payload = gs_payload_new(options->store, codec);
	TarOutput out = { payload, 0 };
	g_autoptr(Archive) tar = archive_write_new();

	archive_write_set_format_gnutar(tar);
	archive_write_set_bytes_per_block(tar, 0);
	archive_write_open(tar, &out, NULL, tar_write, NULL);
	if (!add_tar_entry(tar, &out, &top, options->time, NULL, error))
		return NULL;
	/*
	 * Links come last, as with dpkg-deb, so a library is in place before the link to it moves.
	 */
	for (int links = 0; links <= 1; links++)
		gs_array_foreach (const GsFile, file, files)
			if ((file->type == GS_SYMLINK) == links &&
			    !add_tar_entry(tar, &out, file, options->time, md5sums, error))
				return NULL;
	archive_write_close(tar);
	gs_payload_close(payload);
	return g_steal_pointer(&payload);
}

static void add_control_file(GPtrArray *files, const char *name, uint32_t mode, const char *text)
{
	if (!text || !*text)
		return;

	GsFile *file = g_new(GsFile, 1);

	*file = (GsFile){ .path = g_strconcat("/", name, NULL),
			  .type = GS_FILE,
			  .mode = mode,
			  .size = strlen(text),
			  .generated = g_bytes_new(text, strlen(text)) };
	g_ptr_array_add(files, file);
}

/* The control tar is always gzip, because dpkg before 1.17.6 reads no other. */
GS_MUST_CHECK static GsPayload *make_control_tar(const GsPackage *package,
						 const GsWriteOptions *options, const char *md5sums,
						 GError **error)
{
	g_autoptr(GPtrArray) files = gs_array_new(gs_file_free);
	g_autofree char *control = gs_deb_control(package, options);
	g_autoptr(GString) conffiles = g_string_new(NULL);
	g_autoptr(GString) triggers = g_string_new(NULL);

	gs_array_foreach (const GsFile, file, package->files)
		if (file->is_config)
			g_string_append_printf(conffiles, "%s\n", file->path);
	gs_array_foreach (const char, line, package->triggers)
		g_string_append_printf(triggers, "%s\n", line);
	add_control_file(files, "control", 0644, control);
	add_control_file(files, "conffiles", 0644, conffiles->str);
	add_control_file(files, "md5sums", 0644, md5sums);
	add_control_file(files, "triggers", 0644, triggers->str);
	for (GsPhase phase = 0; phase < GS_PHASE_COUNT; phase++)
		if (script_names[phase])
			add_control_file(files, script_names[phase], 0755, package->scripts[phase]);
	return make_tar(files, GS_GZIP, options, NULL, error);
}

/* This writes the ar archive to `file`. As a sink, it takes the current member's data. */
typedef struct {
	GsSink sink;
	Archive *ar;
	GsSink *file;
	GError *file_error;
} ArOutput;

static la_ssize_t ar_emit(Archive *ar G_GNUC_UNUSED, void *context, const void *data, size_t len)
{
	ArOutput *out = context;

	if (!out->file_error && gs_sink_write(out->file, data, len, &out->file_error))
		return len;
	return -1;
}

static bool ar_fail(const ArOutput *out, GError **error)
{
	if (!out->file_error)
		return gs_fail(error, GS_ERROR_IO, "%s", archive_error_string(out->ar));
	g_propagate_error(error, g_error_copy(out->file_error));
	return false;
}

GS_MUST_CHECK static bool ar_write_data(GsSink *sink, const void *data, size_t len, GError **error)
{
	ArOutput *out = (ArOutput *)sink;

	if (archive_write_data(out->ar, data, len) != (la_ssize_t)len)
		return ar_fail(out, error);
	return true;
}

/* Writes one ar member, and frees the source `taken`. */
GS_MUST_CHECK static bool add_member(ArOutput *out, const char *name, GsSource *taken,
				     uint64_t size, int64_t time, GError **error)
{
	g_autoptr(GsSource) content = taken;
	g_autoptr(ArchiveEntry) entry = entry_new(name, AE_IFREG | 0644, size, time);

	if (archive_write_header(out->ar, entry) != ARCHIVE_OK)
		return ar_fail(out, error);
	return gs_stream_copy(content, &out->sink, error);
}

GS_MUST_CHECK static bool write_members(ArOutput *out, const GsPayload *control,
					const GsPayload *data, const GsWriteOptions *options,
					GError **error)
{
	static const char version[] = "2.0\n";
	const char *data_name = options->codec == GS_XZ ? "data.tar.xz" : "data.tar.gz";

	if (!add_member(out, "debian-binary", gs_source_new_memory(version, strlen(version)),
			strlen(version), options->time, error))
		return false;
	if (!add_member(out, "control.tar.gz", gs_payload_open(control, NULL, NULL),
			gs_payload_packed_size(control), options->time, error))
		return false;
	if (!add_member(out, data_name, gs_payload_open(data, NULL, options->progress),
			gs_payload_packed_size(data), options->time, error))
		return false;
	if (archive_write_close(out->ar) != ARCHIVE_OK)
		return ar_fail(out, error);
	return true;
}

GS_MUST_CHECK static bool write_ar(GsSink *file, const GsPayload *control, const GsPayload *data,
				   const GsWriteOptions *options, GError **error)
{
	ArOutput out = { { .write = ar_write_data }, archive_write_new(), file, NULL };

	archive_write_set_format_ar_bsd(out.ar);
	archive_write_set_bytes_per_block(out.ar, 0);
	archive_write_open(out.ar, &out, NULL, ar_emit, NULL);

	bool ok = write_members(&out, control, data, options, error);

	archive_write_free(out.ar);
	g_clear_error(&out.file_error);
	return ok;
}

bool gs_deb_write(const GsPackage *package, const GsWriteOptions *options, const char *path,
		  GsWrittenFile *written, GError **error)
{
	g_autoptr(GString) md5sums = g_string_new(NULL);
	g_autoptr(GsPayload) data =
		make_tar(package->files, options->codec, options, md5sums, error);

	if (!data)
		return false;

	g_autoptr(GsPayload) control = make_control_tar(package, options, md5sums->str, error);

	if (!control)
		return false;
	if (gs_payload_packed_size(data) > MAX_MEMBER_SIZE)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "%s: its files compress to %" PRIu64
			       " bytes, and a deb holds at most %" PRIu64
			       "; split the package in its recipe",
			       package->name, gs_payload_packed_size(data), MAX_MEMBER_SIZE);

	g_autoptr(GsSink) file = gs_output_open(path, written, error);

	if (!file || !write_ar(file, control, data, options, error))
		return false;
	/* ar pads a member to an even size. */
	gs_payload_spans(data, written->size - gs_payload_packed_size(data) % 2, options->spans);
	return gs_sink_finish(file, error);
}
