#include "repo/transfer/push.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/base/temporary-folder.h"
#include "repo/check/verify-files.h"
#include "repo/check/verify.h"
#include "repo/core/dates.h"
#include "repo/core/public-packages.h"
#include "repo/transfer/push-target.h"
#include "repo/transfer/rclone.h"

#include <sys/stat.h>
#include <unistd.h>

/* The files are copied in this order, with one run of rclone for each phase. */
typedef enum {
	PACKAGES,
	/* These have a digest or a snapshot's number in their path. */
	IMMUTABLE_INDEXES,
	/* From here on, files change under their names. */
	PLAIN_FILES,
	SIGNED_INDEXES,
	MANIFEST,
	PHASE_COUNT
} Phase;

/* A file, and one of the paths that it gets on the remote. */
typedef struct {
	const GsPublicFile *file;
	Phase phase;
	char *path;
} Upload;

typedef struct {
	GsRepository *repository;
	char *folder;
	const char *remote;
	/* Each phase's paths, one a line. */
	GString *phases[PHASE_COUNT];
	/* An Upload for each of them but the manifest. */
	GPtrArray *uploads;
	GsPushResult *result;
} Push;

static void push_clear(Push *self)
{
	for (Phase phase = 0; phase < PHASE_COUNT; phase++)
		g_string_free(self->phases[phase], TRUE);
	g_ptr_array_unref(self->uploads);
	g_free(self->folder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Push, push_clear)

static void upload_free(Upload *upload)
{
	g_free(upload->path);
	g_free(upload);
}

static void add_path(Push *self, Phase phase, const char *path)
{
	g_string_append_printf(self->phases[phase], "%s\n", path);
	self->result->files++;
}

static void add(Push *self, Phase phase, const GsPublicFile *file, const char *folder,
		const char *path)
{
	Upload upload = { file, phase, g_strconcat(folder, path, NULL) };

	add_path(self, phase, upload.path);
	g_ptr_array_add(self->uploads, g_memdup2(&upload, sizeof upload));
}

static Phase phase_of_copy(const GsPublicFile *file)
{
	if (file->kind == GS_PUBLIC_PACKAGE)
		return PACKAGES;
	if (gs_public_file_is_hashed(file))
		return IMMUTABLE_INDEXES;
	return g_str_has_suffix(file->path, ".gz") ? PLAIN_FILES : SIGNED_INDEXES;
}

/* An object store has no links, so each channel and name gets copies of its own. */
GS_MUST_CHECK static bool add_snapshot_copy(Push *self, const char *folder, unsigned snapshot,
					    GError **error)
{
	/* Stable is at the top, where the pool is already. */
	bool with_packages = *folder != '\0';
	g_autoptr(GPtrArray) files =
		gs_public_files(self->repository, snapshot, with_packages, error);

	if (!files)
		return false;
	gs_array_foreach (const GsPublicFile, file, files)
		add(self, phase_of_copy(file), file, folder, gs_public_file_inner_path(file));
	return true;
}

GS_MUST_CHECK static bool list_files(Push *self, GError **error)
{
	static const Phase phases[] = { [GS_PUBLIC_TOP] = PLAIN_FILES,
					[GS_PUBLIC_PACKAGE] = PACKAGES,
					[GS_PUBLIC_INDEX] = IMMUTABLE_INDEXES };
	const GsManifest *manifest = gs_repository_manifest(self->repository);
	g_autoptr(GPtrArray) files = gs_manifest_files(manifest);

	gs_array_foreach (const GsPublicFile, file, files)
		add(self, phases[file->kind], file, "", file->path);
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
		if (manifest->channels[channel] &&
		    !add_snapshot_copy(self, gs_channel_folders[channel],
				       manifest->channels[channel], error))
			return false;
	gs_array_foreach (const GsSnapshotName, name, manifest->names) {
		g_autofree char *folder = g_strdup_printf("snapshots/%s/", name->name);

		if (!add_snapshot_copy(self, folder, name->snapshot, error))
			return false;
	}
	add_path(self, MANIFEST, GS_MANIFEST_NAME);
	return true;
}

/* Writes the paths to a temporary file, and passes that as command[3], after --files-from-raw. */
GS_MUST_CHECK static bool run_on_files(const Push *self, const char **command, const GString *files,
				       GError **error)
{
	if (files->len == 0 || gs_repository_options(self->repository)->dry_run)
		return true;

	g_autoptr(GsTemporaryFolder) folder = gs_temporary_folder_new(error);

	if (!folder)
		return false;

	g_autofree char *list = g_build_filename(gs_temporary_folder_path(folder), "files", NULL);

	command[3] = list;
	return g_file_set_contents(list, files->str, files->len, error) &&
	       gs_rclone_run(command, error);
}

GS_MUST_CHECK static bool copy_phase(const Push *self, Phase phase, bool trusts_sizes,
				     GError **error)
{
	const char *for_lasting = trusts_sizes ? "--size-only" : "--checksum";
	const char *comparison = phase < PLAIN_FILES ? for_lasting : "--ignore-times";
	const char *command[] = { "rclone", "copy",	    "--files-from-raw",
				  NULL,	    "--copy-links", comparison,
				  "--",	    self->folder,   self->remote,
				  NULL };

	return run_on_files(self, command, self->phases[phase], error);
}

GS_MUST_CHECK static bool delete_leftovers(const Push *self, GHashTable *present, GError **error)
{
	const char *deletion[] = { "rclone",	 "delete", "--files-from-raw", NULL, "--",
				   self->remote, NULL };
	g_autoptr(GString) leftovers = g_string_new(NULL);
	GHashTableIter each;
	const char *name;

	g_hash_table_iter_init(&each, present);
	while (g_hash_table_iter_next(&each, (void **)&name, NULL)) {
		g_autofree char *path = g_build_filename(self->folder, name, NULL);

		if (!g_file_test(path, G_FILE_TEST_EXISTS) && gs_push_target_owns(name)) {
			g_string_append_printf(leftovers, "%s\n", name);
			self->result->deleted++;
		}
	}
	return run_on_files(self, deletion, leftovers, error);
}

/* What an interrupted push left may be from a state that was lost, with equal names and sizes. */
static bool has_unlisted_files(const Push *self, GHashTable *present, const GsManifest *remote)
{
	g_autoptr(GPtrArray) files = gs_manifest_files(gs_repository_manifest(self->repository));

	gs_array_foreach (const GsPublicFile, file, files)
		if (file->kind != GS_PUBLIC_TOP && g_hash_table_contains(present, file->path) &&
		    !gs_manifest_holds(remote, file))
			return true;
	return false;
}

/* Hashes what rclone will send. `kept` has the paths that it skips if their size is right. */
GS_MUST_CHECK static bool check_upload(const Push *self, const Upload *upload, GHashTable *kept,
				       GError **error)
{
	g_autofree char *path = g_build_filename(self->folder, upload->path, NULL);
	struct stat status;

	if (upload->phase < PLAIN_FILES && kept && g_hash_table_contains(kept, upload->path) &&
	    stat(path, &status) == 0 && (uint64_t)status.st_size == upload->file->size)
		return true;

	g_autofree char *problem = gs_verify_file(self->repository, upload->path, upload->file);

	return !problem ||
	       gs_fail(error, GS_ERROR_DAMAGED, "nothing was pushed: %s/%s; " GS_REPAIR_ADVICE,
		       self->folder, problem);
}

GS_MUST_CHECK static bool check_uploads(const Push *self, GHashTable *kept, GError **error)
{
	g_autoptr(GsManifest) served = gs_verify_manifest(self->repository, NULL);

	if (!served || !gs_manifest_equal(served, gs_repository_manifest(self->repository)))
		return gs_fail(error, GS_ERROR_DAMAGED,
			       "nothing was pushed: %s/" GS_MANIFEST_NAME
			       " is not the one that was signed; " GS_REPAIR_ADVICE,
			       self->folder);
	gs_array_foreach (const Upload, upload, self->uploads)
		if (!check_upload(self, upload, kept, error))
			return false;
	return true;
}

bool gs_push(GsRepository *repository, const char *remote, bool deletes, GsPushResult *result,
	     GError **error)
{
	g_auto(Push) self = {
		.repository = repository,
		.folder = gs_repository_public_path(repository, ""),
		.remote = remote,
		.uploads = gs_array_new(upload_free),
		.result = result,
	};

	for (Phase phase = 0; phase < PHASE_COUNT; phase++)
		self.phases[phase] = g_string_new(NULL);
	if (gs_transaction_is_unfinished(gs_repository_folder(repository)))
		return gs_fail(error, GS_ERROR_FAILED,
			       "public/ is half way through a change; push as its owner");
	if (!gs_repository_require_published(repository, error) ||
	    !gs_dates_check_published(repository, error) || !list_files(&self, error))
		return false;

	g_autoptr(GHashTable) present = gs_rclone_list(remote, error);
	g_autoptr(GsManifest) held =
		present ? gs_push_target_check(repository, remote, present, error) : NULL;

	if (!held)
		return false;

	bool trusts_sizes = !has_unlisted_files(&self, present, held);

	if (!check_uploads(&self, trusts_sizes ? present : NULL, error))
		return false;
	for (Phase phase = 0; phase < PHASE_COUNT; phase++)
		if (!copy_phase(&self, phase, trusts_sizes, error))
			return false;
	return !deletes || delete_leftovers(&self, present, error);
}
