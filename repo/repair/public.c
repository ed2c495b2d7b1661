/* Makes the damaged files of public/ again. None is installed unless it has the signed digest. */
#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/package/delta.h"
#include "builder/package/output.h"
#include "repo/check/verify.h"
#include "repo/core/keys.h"
#include "repo/core/names.h"
#include "repo/core/public-tree.h"
#include "repo/core/recovery.h"
#include "repo/index/index.h"
#include "repo/repair/repair-private.h"

/* Tries to write the file at `staged`. Having nothing to make it from is no failure. */
typedef bool Maker(GsRepair *self, const GsPublicFile *file, const void *context,
		   const char *staged, GsWrittenFile *written, GError **error);

GS_MUST_CHECK static bool mend_each(GsRepair *self, GPtrArray *damaged, Maker *make,
				    const void *context, GError **error)
{
	GsTransaction *transaction = gs_repository_transaction(self->repository);

	for (unsigned i = 0; i < damaged->len;) {
		const GsPublicFile *file = damaged->pdata[i];
		g_autofree char *name = g_build_filename("public", file->path, NULL);
		g_autofree char *path = g_build_filename(self->scrub.folder, name, NULL);
		g_autofree char *staged = gs_transaction_stage(transaction, name, error);
		GsWrittenFile written = { "", 0 };

		if (!staged || !make(self, file, context, staged, &written, error))
			return false;
		if (g_str_equal(written.sha256, file->sha256)) {
			gs_scrub_note_file(&self->scrub, path);
			g_ptr_array_remove_index(damaged, i);
			if (!gs_public_tree_install(transaction, file, error))
				return false;
		} else if (gs_path_remove(staged, error)) {
			i++;
		} else {
			return false;
		}
	}
	return true;
}

GS_MUST_CHECK static bool write_from(GsSource *source, const char *staged, GsWrittenFile *written,
				     GError **error)
{
	g_autoptr(GsSink) out = gs_output_open(staged, written, error);

	return out && gs_stream_copy(source, out, error) && gs_sink_finish(out, error);
}

/* `folder` is a public/. Any file that the manifest lists with the same digest will do. */
GS_MUST_CHECK static bool copy_file(GsRepair *self, const GsPublicFile *file, const void *folder,
				    const char *staged, GsWrittenFile *written, GError **error)
{
	GHashTableIter each;
	const GsPublicFile *twin;

	g_hash_table_iter_init(&each, gs_repository_manifest(self->repository)->files);
	while (g_hash_table_iter_next(&each, NULL, (void **)&twin)) {
		if (!g_str_equal(twin->sha256, file->sha256))
			continue;

		g_autofree char *path = g_build_filename(folder, twin->path, NULL);
		char sha256[GS_SHA256_SIZE];

		if (!gs_digest_file(GS_SHA256, path, sha256, NULL, NULL) ||
		    !g_str_equal(sha256, file->sha256))
			continue;

		g_autoptr(GsSource) source = gs_source_new_file(path, 0, error);

		return source && write_from(source, staged, written, error);
	}
	return true;
}

bool gs_mend_from_copies(GsRepair *self, GPtrArray *damaged, const GPtrArray *folders,
			 GError **error)
{
	gs_array_foreach (const char, folder, folders)
		if (!mend_each(self, damaged, copy_file, folder, error))
			return false;
	return true;
}

GS_MUST_CHECK static bool apply_delta(GsRepair *self, const GsPublicFile *file,
				      const void *context G_GNUC_UNUSED, const char *staged,
				      GsWrittenFile *written, GError **error)
{
	g_autoptr(GBytes) delta =
		gs_recovery_read_delta(gs_repository_transaction(self->repository), file->sha256);
	g_autoptr(GError) cause = NULL;

	return !delta ||
	       gs_delta_apply(delta, file->sha256, gs_repository_store(self->repository),
			      self->scrub.options.jobs, staged, written, &cause) ||
	       gs_pass_on_unless_damage(&cause, error);
}

bool gs_mend_from_deltas(GsRepair *self, GPtrArray *damaged, GError **error)
{
	return mend_each(self, damaged, apply_delta, NULL, error);
}

/* A yum index is the same for all architectures, so the first will do for it. */
static GsArchitecture architecture_of_index(const GsPublicFile *file)
{
	gs_architecture_foreach (each) {
		g_autofree char *folder = gs_name_apt_folder(each);

		if (strstr(file->path, folder))
			return each;
	}
	return 0;
}

GS_MUST_CHECK static bool join_fragments(GsRepair *self, const GsPublicFile *file,
					 const void *context G_GNUC_UNUSED, const char *staged,
					 GsWrittenFile *written, GError **error)
{
	const GsSnapshot *snapshot =
		file->kind == GS_PUBLIC_INDEX
			? gs_records_snapshot(gs_repository_records(self->repository),
					      file->snapshot, NULL)
			: NULL;
	g_autoptr(GsIndexFragments) fragments =
		snapshot ? gs_fragments_load(snapshot->builds,
					     gs_repository_transaction(self->repository), NULL)
			 : NULL;
	GsArchitecture architecture = architecture_of_index(file);

	for (GsIndexKind kind = 0; fragments && kind < GS_INDEX_COUNT; kind++) {
		g_autoptr(GBytes) index = gs_index_compressed(fragments, kind, architecture);
		g_autoptr(GsSource) source = gs_source_new_memory(g_bytes_get_data(index, NULL),
								  g_bytes_get_size(index));

		if (g_bytes_get_size(index) != file->size)
			continue;
		if (!write_from(source, staged, written, error))
			return false;
		if (g_str_equal(written->sha256, file->sha256))
			break;
	}
	return true;
}

bool gs_mend_from_fragments(GsRepair *self, GPtrArray *damaged, GError **error)
{
	return mend_each(self, damaged, join_fragments, NULL, error);
}

/* Returns the signed manifest in that public/, if it is the one that the records have. */
static GBytes *read_manifest(const GsRepair *self, const char *folder)
{
	g_autofree char *path = g_build_filename(folder, GS_MANIFEST_NAME, NULL);
	g_autoptr(GsManifest) found = gs_verify_manifest(self->repository, path);
	char *text;
	size_t len;

	if (!found || !gs_manifest_equal(found, gs_repository_manifest(self->repository)) ||
	    !g_file_get_contents(path, &text, &len, NULL))
		return NULL;
	return g_bytes_new_take(text, len);
}

static GBytes *sign_manifest(const GsRepair *self)
{
	g_autofree char *text = gs_manifest_text(gs_repository_manifest(self->repository));
	GsSigner *signer = gs_keys_signer(self->repository, NULL);

	return signer ? gs_signer_sign_text(signer, text, GS_SIGN_CLEAR, NULL) : NULL;
}

bool gs_mend_manifest(GsRepair *self, const GPtrArray *folders, GError **error)
{
	GsTransaction *transaction = gs_repository_transaction(self->repository);
	g_autofree char *path = gs_repository_public_path(self->repository, GS_MANIFEST_NAME);
	g_autoptr(GBytes) text = read_manifest(self, folders->pdata[0]);
	bool is_replica = gs_repository_records(self->repository)->is_replica;

	if (text)
		return true;
	for (size_t i = 1; !text && i < folders->len; i++)
		text = read_manifest(self, folders->pdata[i]);
	if (!text && !is_replica)
		text = sign_manifest(self);
	if (!text) {
		/* `mirror` fetches one that is missing. */
		if (is_replica)
			gs_transaction_remove(transaction, "public/" GS_MANIFEST_NAME);
		return true;
	}
	gs_scrub_note_file(&self->scrub, path);
	return gs_transaction_write(transaction, "public/" GS_MANIFEST_NAME,
				    g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0644,
				    error);
}
