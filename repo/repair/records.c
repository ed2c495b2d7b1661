/* Checks and mends the small files that nothing else gives again: records, licences and keys. */
#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/base/file.h"
#include "repo/core/keys.h"
#include "repo/core/module-keys.h"
#include "repo/repair/repair-private.h"

#include <errno.h>
#include <unistd.h>

/* Compares a record that has been read with its two files. */
GS_MUST_CHECK static bool scrub_record(GsRepair *self, const char *name, GError **error)
{
	static const char *const folders[] = { GS_RECORDS_FOLDER, GS_RECORD_COPIES_FOLDER };
	const GsRecords *records = gs_repository_records(self->repository);
	g_autofree char *sound = gs_record_find(records->folder, name, records->source, NULL);
	bool is_whole = self->scrub.expects_checksums;

	for (size_t i = 0; self->scrub.expects_checksums && i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *inner = g_build_filename(folders[i], name, NULL);
		g_autofree char *path = gs_transaction_committed_path(records->folder, inner);

		if (!gs_checked_is_intact(path))
			gs_scrub_note_file(&self->scrub, path);
		else if (!gs_checked_are_alike(path, sound))
			gs_scrub_note(&self->scrub, path, "it is out of date");
		else
			continue;
		is_whole = false;
	}
	/* The commit writes the settings, in the present format. */
	if (is_whole || !self->scrub.mends || g_str_equal(name, GS_RECORD_SETTINGS))
		return true;

	size_t len;
	g_autofree char *data = gs_checked_read(sound, &len, error);

	return data &&
	       gs_record_write(gs_repository_transaction(self->repository), name, data, len, error);
}

static void note_lost(GsRepair *self, const char *name)
{
	g_autofree char *path = g_build_filename(self->scrub.folder, name, NULL);

	if (self->scrub.mends)
		return;
	gs_scrub_note_file(&self->scrub, path);
	gs_strings_add(self->damage->wanted_files, name);
}

bool gs_scrub_snapshots(GsRepair *self, GError **error)
{
	g_autoptr(GArray) numbers = gs_manifest_snapshots(gs_repository_manifest(self->repository));
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < numbers->len; i++) {
		unsigned number = g_array_index(numbers, unsigned, i);
		g_autofree char *name = gs_snapshot_record(number);
		g_autofree char *path = g_build_filename(GS_RECORDS_FOLDER, name, NULL);
		const GsSnapshot *snapshot =
			gs_records_snapshot(gs_repository_records(self->repository), number, NULL);

		self->lacks_snapshot |= !snapshot;
		if (!snapshot)
			note_lost(self, path);
		else if (!scrub_record(self, name, error))
			return false;
		gs_array_foreach (char, id, snapshot ? snapshot->downloads : NULL)
			if (g_hash_table_add(known, id))
				g_ptr_array_add(self->downloads, id);
	}
	return true;
}

bool gs_scrub_records(GsRepair *self, GError **error)
{
	return scrub_record(self, GS_RECORD_SETTINGS, error) &&
	       (gs_repository_manifest(self->repository)->serial == 0 ||
		scrub_record(self, GS_RECORD_MANIFEST, error));
}

/* A licence that the store lacks is deleted, so that the next build asks for it again. */
GS_MUST_CHECK static bool restore_licence(GsStore *store, const char *path, const char *digits,
					  GError **error)
{
	g_autoptr(GPtrArray) blobs = gs_store_blobs(store, error);

	gs_array_foreach (const GsBlob, blob, blobs) {
		if (!g_str_has_prefix(blob->sha256, digits))
			continue;

		g_autoptr(GBytes) text = gs_store_read(store, blob->sha256, 0, blob->size, error);

		return text && gs_file_write(path, g_bytes_get_data(text, NULL), blob->size, error);
	}
	return blobs && gs_path_remove(path, error);
}

/* A licence is named by the start of its SHA-256. */
bool gs_scrub_licences(GsRepair *self, GError **error)
{
	g_autofree char *folder = g_build_filename(self->scrub.folder, "licences", NULL);
	g_autoptr(GPtrArray) names = gs_folder_list(folder, error);

	gs_array_foreach (const char, name, names) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		g_autofree char *digits = g_strndup(name, strcspn(name, "."));
		char sha256[GS_SHA256_SIZE];

		if (!g_regex_match_simple("^[0-9a-f]{16}\\.txt\\z", name, G_REGEX_RAW, 0))
			continue;
		if (!gs_digest_file(GS_SHA256, path, sha256, NULL, error))
			return false;
		if (g_str_has_prefix(sha256, digits))
			continue;
		gs_scrub_note_file(&self->scrub, path);
		if (self->scrub.mends &&
		    !restore_licence(gs_repository_store(self->repository), path, digits, error))
			return false;
	}
	return names != NULL;
}

static bool may_read(const GsRepair *self, const char *name)
{
	g_autofree char *path = g_build_filename(self->scrub.folder, name, NULL);

	if (access(path, R_OK) == 0 || errno != EACCES)
		return true;
	gs_progress_notice(self->scrub.options.progress, "%s was not checked: you may not read it",
			   path);
	return false;
}

void gs_check_secret_keys(GsRepair *self)
{
	const GPtrArray *signers = gs_repository_records(self->repository)->signers;

	gs_array_foreach (const char, fingerprint, signers) {
		g_autofree char *name = gs_keys_secret_path(fingerprint);
		g_autoptr(GsSigner) signer = gs_signer_new(gs_keys_time(self->repository));

		if (may_read(self, name) &&
		    !gs_keys_load_secret(self->repository, signer, fingerprint, NULL))
			note_lost(self, name);
	}
	if (gs_repository_records(self->repository)->module_certificate &&
	    may_read(self, GS_MODULE_KEY_PATH) && !gs_module_keys_get(self->repository, NULL))
		note_lost(self, GS_MODULE_KEY_PATH);
}
