#include "repo/core/repository.h"

#include "builder/base/checked-file.h"
#include "repo/core/layout.h"
#include "repo/core/public-tree.h"
#include "repo/core/recovery.h"
#include "repo/core/repository-private.h"
#include "repo/core/restore.h"

static bool is_checking(GsOpenMode mode)
{
	return mode == GS_OPEN_VERIFY || mode == GS_OPEN_REPAIR;
}

static GsAccess access_for(GsOpenMode mode)
{
	if (mode == GS_OPEN_CREATE || mode == GS_OPEN_REPLICA)
		return GS_ACCESS_CREATE;
	return mode == GS_OPEN_READ || mode == GS_OPEN_VERIFY ? GS_ACCESS_READ : GS_ACCESS_WRITE;
}

/* Checks that the folder is what `mode` asks for: an origin, a replica or a new one. */
GS_MUST_CHECK static bool check_role(GsRepository *repository, GsOpenMode mode, GError **error)
{
	GsRecords *records = repository->records;

	if (!records->exists) {
		records->is_replica = mode == GS_OPEN_REPLICA;
		return access_for(mode) == GS_ACCESS_CREATE ||
		       gs_layout_fail_missing(repository->folder, error);
	}
	if (mode == GS_OPEN_READ || is_checking(mode) ||
	    records->is_replica == (mode == GS_OPEN_REPLICA))
		return true;
	return gs_fail(error, GS_ERROR_FAILED,
		       records->is_replica
			       ? "%s is a replica; change its origin and mirror it again"
			       : "%s is an origin, which `mirror` would overwrite",
		       repository->folder);
}

GS_MUST_CHECK static GsManifest *read_manifest(const char *folder, GsRecordSource source,
					       GError **error)
{
	g_autofree char *path = gs_record_find(folder, GS_RECORD_MANIFEST, source, error);
	size_t len;
	char *data = path ? gs_checked_read(path, &len, error) : NULL;

	if (!data)
		return NULL;

	g_autoptr(GBytes) text = g_bytes_new_take(data, len);
	GsManifest *manifest = gs_manifest_parse(text, error);

	if (!manifest)
		gs_fail_in(error, "%s", path);
	return manifest;
}

static unsigned read_revision(const char *folder, GsRecordSource source)
{
	g_autoptr(GsRecords) records = gs_records_load(folder, source, NULL);

	return records ? records->revision : 0;
}

/* If only one of the two folders was restored from a backup, the later one counts. */
static GsRecordSource later_records(const char *folder)
{
	g_autoptr(GsManifest) own = read_manifest(folder, GS_RECORDS_FIRST, NULL);
	g_autoptr(GsManifest) copy = read_manifest(folder, GS_RECORD_COPIES_FIRST, NULL);

	bool is_own_later = own && copy && own->serial != copy->serial
				    ? own->serial > copy->serial
				    : read_revision(folder, GS_RECORDS_FIRST) >
					      read_revision(folder, GS_RECORD_COPIES_FIRST);

	return is_own_later ? GS_RECORDS_FIRST : GS_RECORD_COPIES_FIRST;
}

GS_MUST_CHECK static bool load_manifest(GsRepository *repository, GError **error)
{
	const GsRecords *records = repository->records;
	bool is_new = records->last_snapshot == 0 &&
		      !gs_record_exists(records->folder, GS_RECORD_MANIFEST);

	repository->manifest =
		is_new ? gs_manifest_new() : read_manifest(records->folder, records->source, error);
	if (!repository->manifest)
		return false;
	repository->next_manifest = gs_manifest_copy(repository->manifest);
	return true;
}

/* A check reads either copy of a record, so here both are lost, and a repair cannot start. */
static void advise_backup(GError **error)
{
	if (!error || !g_error_matches(*error, GS_ERROR, GS_ERROR_DAMAGED))
		return;

	g_autoptr(GString) text = g_string_new((*error)->message);

	g_string_replace(text, GS_REPAIR_ADVICE,
			 "so is its copy in " GS_RECOVERY_FOLDER
			 "/. Restore the file from a backup, and then " GS_REPAIR_ADVICE,
			 1);
	g_clear_error(error);
	gs_fail(error, GS_ERROR_DAMAGED, "%s", text->str);
}

static void remember_options(GsRepository *repository)
{
	const GsRepositoryOptions *options = &repository->options;
	GsRecords *records = repository->records;

	if (options->specs_folder) {
		g_autofree char *remembered = records->specs_folder;

		records->specs_folder =
			*options->specs_folder
				? g_canonicalize_filename(options->specs_folder, NULL)
				: g_strdup("");
		repository->has_new_specs_folder = !g_str_equal(remembered, records->specs_folder);
		if (repository->has_new_specs_folder)
			g_clear_pointer(&records->specs_copy, json_decref);
	}
	if (options->url) {
		size_t len = strlen(options->url);

		while (len > 0 && options->url[len - 1] == '/')
			len--;
		g_free(records->url);
		records->url = g_strndup(options->url, len);
	}
}

GsRepository *gs_repository_open(const GsRepositoryOptions *options, GsOpenMode mode,
				 GError **error)
{
	g_autoptr(GsRepository) repository = g_new(GsRepository, 1);

	*repository = (GsRepository){ .options = *options,
				      .folder = g_canonicalize_filename(options->folder, NULL) };
	repository->lock =
		gs_lock_take(repository->folder, access_for(mode), options->progress, error);
	if (!repository->lock)
		return NULL;
	repository->is_unfinished = gs_transaction_is_unfinished(repository->folder);
	repository->records = gs_records_load(
		repository->folder,
		is_checking(mode) ? later_records(repository->folder) : GS_RECORDS_STRICT, error);
	if (!repository->records || !check_role(repository, mode, error) ||
	    !load_manifest(repository, error)) {
		if (is_checking(mode))
			advise_backup(error);
		return NULL;
	}
	if (mode == GS_OPEN_WRITE || mode == GS_OPEN_CREATE) {
		if (!gs_restore_check(repository, error))
			return NULL;
		repository->records->revision++;
	}
	remember_options(repository);
	repository->transaction = gs_transaction_new(repository->folder);
	return g_steal_pointer(&repository);
}

void gs_repository_free(GsRepository *repository)
{
	if (!repository)
		return;
	gs_signer_free(repository->signer);
	gs_module_key_free(repository->module_key);
	gs_transaction_free(repository->transaction);
	gs_manifest_free(repository->next_manifest);
	gs_manifest_free(repository->manifest);
	gs_records_free(repository->records);
	gs_recipes_free(repository->recipes);
	gs_specs_free(repository->specs);
	gs_store_free(repository->store);
	gs_lock_free(repository->lock);
	g_free(repository->folder);
	g_free(repository);
}

const char *gs_repository_folder(const GsRepository *repository)
{
	return repository->folder;
}

const GsRepositoryOptions *gs_repository_options(const GsRepository *repository)
{
	return &repository->options;
}

GsProgress *gs_repository_progress(const GsRepository *repository)
{
	return repository->options.progress;
}

GsRecords *gs_repository_records(const GsRepository *repository)
{
	return repository->records;
}

const GsManifest *gs_repository_manifest(const GsRepository *repository)
{
	return repository->manifest;
}

GsManifest *gs_repository_next_manifest(const GsRepository *repository)
{
	return repository->next_manifest;
}

void gs_repository_backdate(GsRepository *repository, int64_t time)
{
	repository->options.time = MIN(repository->options.time, time);
}

void gs_repository_take_next_manifest(GsRepository *repository, GsManifest *manifest)
{
	gs_manifest_free(repository->next_manifest);
	repository->next_manifest = manifest;
}

GsTransaction *gs_repository_transaction(const GsRepository *repository)
{
	return repository->transaction;
}

const char *gs_repository_url(const GsRepository *repository)
{
	return repository->records->url;
}

bool gs_repository_current_snapshot(const GsRepository *repository, GsChannel channel,
				    GsSnapshot **snapshot, GError **error)
{
	unsigned number = repository->next_manifest->channels[channel];

	*snapshot = NULL;
	if (!number)
		return true;
	*snapshot = gs_records_snapshot(repository->records, number, error);
	return *snapshot != NULL;
}

bool gs_repository_require_published(const GsRepository *repository, GError **error)
{
	return repository->manifest->serial > 0 ||
	       gs_fail(error, GS_ERROR_FAILED, "nothing has been published in %s",
		       repository->folder);
}

char *gs_repository_public_path(const GsRepository *repository, const char *path)
{
	if (!repository->is_unfinished)
		return g_build_filename(repository->folder, "public", path, NULL);

	g_autofree char *name = g_build_filename("public", path, NULL);

	return gs_transaction_committed_path(repository->folder, name);
}

char *gs_repository_command_options(const GsRepository *repository, GsChannel channel)
{
	g_autofree char *folder = g_shell_quote(repository->folder);

	return g_strconcat("--repo ", folder, channel == GS_TESTING ? " --channel testing" : "",
			   NULL);
}

GsStore *gs_repository_store(GsRepository *repository)
{
	if (repository->store)
		return repository->store;

	g_autofree char *folder = g_build_filename(repository->folder, "store", NULL);
	g_autofree char *copies = g_build_filename(repository->folder, GS_RECOVERY_FOLDER, NULL);

	repository->store = gs_store_open(folder);
	gs_store_keep_copies_in(repository->store, copies);
	return repository->store;
}

GS_MUST_CHECK static bool save_records(const GsRepository *repository, GError **error)
{
	return (!repository->store || gs_store_copy_texts(repository->store, error)) &&
	       gs_records_save(repository->records, repository->transaction, error);
}

bool gs_repository_commit_records(GsRepository *repository, GError **error)
{
	return save_records(repository, error) &&
	       gs_transaction_commit(repository->transaction, error);
}

GS_MUST_CHECK static bool commit(GsRepository *repository, GBytes *signed_manifest, GError **error)
{
	g_autofree char *text = gs_manifest_text(repository->next_manifest);
	GsTransaction *transaction = repository->transaction;

	return save_records(repository, error) &&
	       gs_record_write(transaction, GS_RECORD_MANIFEST, text, strlen(text), error) &&
	       (repository->records->is_replica ||
		gs_recovery_update(transaction, repository->manifest, repository->next_manifest,
				   error)) &&
	       gs_public_tree_switch(transaction, repository->manifest, repository->next_manifest,
				     signed_manifest, error) &&
	       gs_transaction_commit(transaction, error);
}

bool gs_repository_commit(GsRepository *repository, GBytes *signed_manifest, GError **error)
{
	if (!commit(repository, signed_manifest, error))
		return false;
	if (!repository->records->is_replica)
		gs_lock_remember(repository->lock, repository->next_manifest->serial);
	return true;
}
