/*
 * This file writes signed rpms. An rpm is a lead, a signature header, a main header and a cpio
 * payload, whose files' contents come from the store, already compressed.
 */
#include "builder/base/array.h"
#include "builder/input/read-ahead.h"
#include "builder/package/output.h"
#include "builder/package/payload.h"
#include "builder/package/rpm-header.h"

enum {
	CPIO_ALIGNMENT = 4,
	HEADER_ALIGNMENT = 8
};

static const char zeros[HEADER_ALIGNMENT];

static void align(GsPayload *payload)
{
	gs_payload_add_bytes(payload, zeros, -gs_payload_size(payload) % CPIO_ALIGNMENT);
}

/* libarchive's cpio writer lacks rpm's form for large files, so both forms are written here. */
static void add_newc_header(GsPayload *payload, const char *name, uint32_t inode, uint32_t mode,
			    uint32_t time, uint32_t size)
{
	g_autofree char *header =
		g_strdup_printf("070701%08x%08x%016x%08x%08x%08x%032x%08zx%08x%s", inode, mode, 0,
				1, time, size, 0, strlen(name) + 1, 0, name);

	gs_payload_add_bytes(payload, header, strlen(header) + 1);
	align(payload);
}

/* With large files an entry is only its index in the rpm header, which has the rest. */
static void add_stripped_header(GsPayload *payload, uint32_t index)
{
	g_autofree char *header = g_strdup_printf("07070X%08x", index);

	gs_payload_add_bytes(payload, header, strlen(header));
	align(payload);
}

GS_MUST_CHECK static GsPayload *make_cpio(const GsPackage *package, const GsWriteOptions *options,
					  GError **error)
{
	g_autoptr(GsPayload) payload = gs_payload_new(options->store, options->codec);
	bool is_large = gs_rpm_has_large_file(package);

	for (unsigned i = 0; i < package->files->len; i++) {
		const GsFile *file = package->files->pdata[i];
		g_autofree char *name = g_strconcat(".", file->path, NULL);

		if (is_large)
			add_stripped_header(payload, i);
		else
			add_newc_header(payload, name, i + 1, gs_rpm_file_mode(file), options->time,
					gs_rpm_file_size(file));
		if (file->type == GS_SYMLINK)
			gs_payload_add_bytes(payload, file->link, strlen(file->link));
		else if (file->type == GS_FILE && !gs_payload_add_file(payload, file, NULL, error))
			return NULL;
		align(payload);
	}
	add_newc_header(payload, "TRAILER!!!", 0, 0, 0, 0);
	gs_payload_close(payload);
	return g_steal_pointer(&payload);
}

/*
 * The payload is read three times: for its digest, for the signature and for the file. Each pass
 * starts with what the one before gave, so they cannot run together.
 */
typedef struct {
	GsSource *stored;
	/* This is `stored`, or reads ahead of it. */
	GsSource *source;
} Pass;

static Pass pass_open(const GsPayload *payload, GBytes *header, const GsWriteOptions *options,
		      GsProgress *progress)
{
	GsSource *stored = gs_payload_open(payload, header, progress);

	return (Pass){ stored, options->reads_ahead ? gs_source_new_read_ahead(stored) : stored };
}

static void pass_clear(Pass *pass)
{
	if (pass->source != pass->stored)
		gs_source_free(pass->source);
	gs_source_free(pass->stored);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

GS_MUST_CHECK static GBytes *make_main_header(const GsPackage *package,
					      const GsWriteOptions *options,
					      const GsPayload *payload, GError **error)
{
	g_auto(Pass) to_hash = pass_open(payload, NULL, options, NULL);
	char sha256[GS_SHA256_SIZE];

	if (!gs_digest_source(GS_SHA256, to_hash.source, sha256, NULL, error))
		return NULL;
	return gs_rpm_main_header(package, options, sha256, error);
}

/* librpm does not export its writer of this obsolete but required block. */
GS_MUST_CHECK static bool write_lead(GsSink *out, const char *name, GsArchitecture architecture,
				     GError **error)
{
	enum {
		NAME_OFFSET = 10,
		NAME_SIZE = 66
	};
	/* These are from arch_canon in rpm's rpmrc. */
	static const uint8_t numbers[] = { [GS_X86_64] = 1, [GS_AARCH64] = 19 };
	G_STATIC_ASSERT(G_N_ELEMENTS(numbers) == GS_ARCHITECTURE_COUNT);
	/*
	 * The bytes are the magic, format 3.0, a binary package and the architecture. After the
	 * name come Linux and signature type 5.
	 */
	uint8_t lead[96] = {
		0xed, 0xab, 0xee, 0xdb, 3, [9] = numbers[architecture], [77] = 1, [79] = 5
	};

	g_strlcpy((char *)lead + NAME_OFFSET, name, NAME_SIZE);
	return gs_sink_write(out, lead, sizeof lead, error);
}

/* Upstream rpm needs only the header's signature; yum on EL7 has refused packages without both. */
bool gs_rpm_write_start(GsSink *out, const char *name, const GsRpmSigned *content, GsSource *body,
			GsSigner *signer, GError **error)
{
	g_autoptr(GsSource) header =
		gs_source_new_memory(g_bytes_get_data(content->main_header, NULL),
				     g_bytes_get_size(content->main_header));
	g_autoptr(GBytes) of_header = gs_signer_sign_detached(signer, header, error);
	g_autoptr(GBytes) of_both = of_header ? gs_signer_sign_detached(signer, body, error) : NULL;
	g_autoptr(GBytes) signatures =
		of_both ? gs_rpm_signature_header(content, of_header, of_both, error) : NULL;

	if (!signatures)
		return gs_fail_in(error, "%s", name);

	size_t len = g_bytes_get_size(signatures);

	return write_lead(out, name, content->architecture, error) &&
	       gs_sink_write(out, g_bytes_get_data(signatures, NULL), len, error) &&
	       gs_sink_write(out, zeros, -len % HEADER_ALIGNMENT, error);
}

bool gs_rpm_write(const GsPackage *package, const GsWriteOptions *options, const char *path,
		  GsWrittenFile *written, GError **error)
{
	g_autoptr(GsPayload) payload = make_cpio(package, options, error);

	if (!payload)
		return gs_fail_in(error, "%s", package->name);

	g_autoptr(GBytes) header = make_main_header(package, options, payload, error);

	if (!header)
		return gs_fail_in(error, "%s", package->name);

	const GsRpmSigned content = { .main_header = header,
				      .architecture = options->group->architecture,
				      .payload_size = gs_payload_size(payload),
				      .payload_packed_size = gs_payload_packed_size(payload) };
	g_autofree char *name = g_strdup_printf("%s-%s-%u", package->name, options->group->version,
						options->release);
	g_auto(Pass) to_sign = pass_open(payload, header, options, NULL);
	g_auto(Pass) body = pass_open(payload, header, options, options->progress);
	g_autoptr(GsSink) out = gs_output_open(path, written, error);

	if (!out ||
	    !gs_rpm_write_start(out, name, &content, to_sign.source, options->signer, error) ||
	    !gs_stream_copy(body.source, out, error))
		return false;
	gs_payload_spans(payload, written->size, options->spans);
	return gs_sink_finish(out, error);
}
