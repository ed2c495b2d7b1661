#include "repo/check/verify-files.h"

#include "builder/base/array.h"
#include "repo/core/keys.h"
#include "repo/core/module-keys.h"
#include "repo/core/public-packages.h"

#include <sys/stat.h>

char *gs_verify_file(const GsRepository *repository, const char *name, const GsPublicFile *file)
{
	g_autofree char *path = gs_repository_public_path(repository, name);
	g_autoptr(GError) error = NULL;
	char sha256[GS_SHA256_SIZE];

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return g_strconcat(name, ": it is missing", NULL);
	if (!gs_digest_file(GS_SHA256, path, sha256, NULL, &error))
		return g_strconcat(name, ": ", error->message, NULL);
	if (!g_str_equal(sha256, file->sha256))
		return g_strconcat(name, ": its SHA-256 is not the one that was signed", NULL);
	return NULL;
}

typedef struct {
	GsPublicFile *file;
	char *problem;
} Job;

static void run_job(void *data, void *repository)
{
	Job *job = data;

	job->problem = gs_verify_file(repository, job->file->path, job->file);
	gs_progress_advance(gs_repository_progress(repository), job->file->size);
}

GPtrArray *gs_verify_digests(GsRepository *repository, GPtrArray *problems)
{
	const GsRepositoryOptions *options = gs_repository_options(repository);
	g_autoptr(GPtrArray) files = gs_manifest_files(gs_repository_manifest(repository));
	GThreadPool *threads = g_thread_pool_new(run_job, repository, options->jobs, TRUE, NULL);
	g_autofree Job *jobs = g_new0(Job, files->len + 1);
	GPtrArray *damaged = g_ptr_array_new();
	uint64_t total = 0;

	gs_array_foreach (const GsPublicFile, file, files)
		total += file->size;
	gs_progress_step(options->progress, "Checking digests", total);
	for (unsigned i = 0; i < files->len; i++) {
		jobs[i].file = files->pdata[i];
		g_thread_pool_push(threads, &jobs[i], NULL);
	}
	g_thread_pool_free(threads, FALSE, TRUE);
	gs_progress_step(options->progress, NULL, 0);
	for (unsigned i = 0; i < files->len; i++) {
		if (jobs[i].problem)
			g_ptr_array_add(damaged, jobs[i].file);
		if (jobs[i].problem && problems)
			g_ptr_array_add(problems, g_steal_pointer(&jobs[i].problem));
		g_free(jobs[i].problem);
	}
	return damaged;
}

/* An original that is missing counts too: gs_verify_digests() reports that, and once is enough. */
static bool leads_to(const GsRepository *repository, const char *name, const char *original)
{
	g_autofree char *path = gs_repository_public_path(repository, name);
	g_autofree char *original_path = gs_repository_public_path(repository, original);
	struct stat left, right;

	return stat(original_path, &right) < 0 ||
	       (stat(path, &left) == 0 && left.st_dev == right.st_dev &&
		left.st_ino == right.st_ino);
}

/*
 * Checks a snapshot's files as clients reach them in a channel's or a snapshot's `folder`. They are
 * links there, but a tool that copied the repository may have made files of them.
 */
static void check_folder(const GsRepository *repository, const char *folder, unsigned snapshot,
			 GPtrArray *problems)
{
	g_autofree char *debs = g_strconcat(folder, "deb/pool", NULL);
	g_autofree char *rpms = g_strconcat(folder, "rpm/packages", NULL);
	bool shows_pool = leads_to(repository, debs, "deb/pool") &&
			  leads_to(repository, rpms, "rpm/packages");
	/* An unreadable index was reported already. */
	g_autoptr(GPtrArray) files = gs_public_files(repository, snapshot, !shows_pool, NULL);

	gs_array_foreach (const GsPublicFile, file, files) {
		g_autofree char *name = g_strconcat(folder, gs_public_file_inner_path(file), NULL);
		char *problem = leads_to(repository, name, file->path)
					? NULL
					: gs_verify_file(repository, name, file);

		if (problem)
			g_ptr_array_add(problems, problem);
	}
}

void gs_verify_links(GsRepository *repository, GPtrArray *problems)
{
	const GsManifest *manifest = gs_repository_manifest(repository);
	g_autoptr(GArray) numbers = gs_manifest_snapshots(manifest);

	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
		if (manifest->channels[channel])
			check_folder(repository, gs_channel_folders[channel],
				     manifest->channels[channel], problems);
	for (size_t i = 0; i < numbers->len; i++) {
		unsigned number = g_array_index(numbers, unsigned, i);
		g_autofree char *folder = g_strdup_printf("snapshots/%u/", number);

		check_folder(repository, folder, number, problems);
	}
	gs_array_foreach (const GsSnapshotName, name, manifest->names) {
		g_autofree char *folder = g_strdup_printf("snapshots/%s/", name->name);

		check_folder(repository, folder, name->snapshot, problems);
	}
}

static mode_t mode_of(const char *path, mode_t if_missing)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_mode : if_missing;
}

static bool is_closed(const GsRepository *repository, const GsPublicFile *file)
{
	g_autofree char *path = gs_repository_public_path(repository, file->path);
	size_t top = strlen(path) - strlen(file->path) - 1;

	if (!(mode_of(path, S_IROTH) & S_IROTH))
		return true;
	for (char *slash; (slash = strrchr(path + top, '/'));) {
		*slash = '\0';
		if (!(mode_of(path, S_IXOTH) & S_IXOTH))
			return true;
	}
	return false;
}

void gs_verify_modes(GsRepository *repository)
{
	const char *folder = gs_repository_folder(repository);
	g_autoptr(GPtrArray) files = gs_manifest_files(gs_repository_manifest(repository));
	g_autofree char *quoted = g_shell_quote(folder);
	unsigned closed = 0;

	gs_array_foreach (const GsPublicFile, file, files)
		closed += is_closed(repository, file);
	if (closed > 0)
		gs_progress_notice(gs_repository_progress(repository),
				   "%u published files are closed to other users, such as a web "
				   "server's; to open them: chmod -R a+rX %s/public",
				   closed, quoted);

	g_autoptr(GPtrArray) secrets = gs_array_new(g_free);

	gs_array_foreach (const char, fingerprint, gs_repository_records(repository)->signers)
		g_ptr_array_add(secrets, gs_keys_secret_path(fingerprint));
	gs_strings_add(secrets, GS_MODULE_KEY_PATH);
	gs_array_foreach (const char, name, secrets) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (mode_of(path, 0) & S_IRWXO)
			gs_progress_notice(
				gs_repository_progress(repository),
				"%s is open to every user; close it, and rotate the key: "
				"chmod -R o-rwx %s/keys",
				name, quoted);
	}
}
