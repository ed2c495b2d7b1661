#include "repo/core/transaction.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/base/file.h"
#include "builder/base/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGING ".staging"
#define TREE STAGING "/tree"
/* The journal has one step a line: "+PATH" installs and "-PATH" removes. */
#define JOURNAL STAGING "/journal"

enum {
	SYNCS_AT_ONCE = 16
};

struct GsTransaction {
	char *folder;
	GString *steps;
	/* The set of the paths that were staged, and of the folders above them. */
	GHashTable *staged;
	bool has_staged;
	/* The absolute paths that were synced and not staged again since, and their lock. */
	GHashTable *synced;
	GMutex lock;
};

GS_MUST_CHECK static bool install(const char *folder, const char *path, GError **error)
{
	g_autofree char *staged = g_build_filename(folder, TREE, path, NULL);
	g_autofree char *target = g_build_filename(folder, path, NULL);
	g_autofree char *parent = g_path_get_dirname(target);
	struct stat status, present;

	/* If the staged file is gone, an earlier replay has installed it. */
	if (lstat(staged, &status) < 0)
		return errno == ENOENT || gs_fail_errno(error, "cannot read %s", staged);
	/* rename() cannot replace a folder, which `cp -L` makes of a link. */
	if (lstat(target, &present) == 0 && (S_ISDIR(status.st_mode) || S_ISDIR(present.st_mode)) &&
	    !gs_path_remove(target, error))
		return false;
	return gs_folder_create(parent, error) &&
	       (rename(staged, target) == 0 || gs_fail_errno(error, "cannot install %s", target));
}

GS_MUST_CHECK static bool replay(const char *folder, const char *steps, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(steps, "\n", -1);
	g_autofree char *journal = g_build_filename(folder, JOURNAL, NULL);
	g_autofree char *staging = g_build_filename(folder, STAGING, NULL);

	for (char **line = lines; *line && **line; line++) {
		g_autofree char *target = g_build_filename(folder, *line + 1, NULL);
		g_autofree char *parent = g_path_get_dirname(target);
		g_autofree char *step_folder = g_path_get_dirname(*line);
		g_autofree char *next_step_folder = g_path_get_dirname(line[1] ? line[1] : "");
		bool is_last = !line[1] || !*line[1];

		if (**line != '+') {
			if (!gs_path_remove(target, error))
				return false;
			continue;
		}
		if (!install(folder, *line + 1, error))
			return false;
		/* Folders are synced in turn, so a power cut leaves no index without packages. */
		if ((is_last || !g_str_equal(step_folder, next_step_folder)) &&
		    !gs_folder_sync(parent, error))
			return false;
	}
	return gs_path_remove(journal, error) && gs_folder_sync(staging, error) &&
	       gs_path_remove(staging, error);
}

bool gs_transaction_is_unfinished(const char *folder)
{
	g_autofree char *journal = g_build_filename(folder, JOURNAL, NULL);

	return g_file_test(journal, G_FILE_TEST_EXISTS);
}

char *gs_transaction_committed_path(const char *folder, const char *path)
{
	g_autofree char *staged = g_build_filename(folder, TREE, path, NULL);

	if (gs_transaction_is_unfinished(folder) && g_file_test(staged, G_FILE_TEST_IS_REGULAR))
		return g_steal_pointer(&staged);
	return g_build_filename(folder, path, NULL);
}

bool gs_transaction_recover(const char *folder, GError **error)
{
	g_autofree char *journal = g_build_filename(folder, JOURNAL, NULL);
	g_autofree char *staging = g_build_filename(folder, STAGING, NULL);
	g_autofree char *steps = NULL;

	if (!gs_transaction_is_unfinished(folder))
		return gs_path_remove(staging, error);
	steps = gs_checked_read(journal, NULL, NULL);
	if (!steps)
		return gs_fail(error, GS_ERROR_DAMAGED,
			       "%s cannot be read; delete %s, and " GS_REPAIR_ADVICE, journal,
			       staging);
	return replay(folder, steps, error);
}

GsTransaction *gs_transaction_new(const char *folder)
{
	GsTransaction *transaction = g_new(GsTransaction, 1);

	*transaction = (GsTransaction){
		.folder = g_strdup(folder),
		.steps = g_string_new(NULL),
		.staged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.synced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	g_mutex_init(&transaction->lock);
	return transaction;
}

void gs_transaction_free(GsTransaction *transaction)
{
	if (!transaction)
		return;
	if (transaction->has_staged && !gs_transaction_is_unfinished(transaction->folder))
		gs_ignore_failure(gs_transaction_recover(transaction->folder, NULL));
	g_mutex_clear(&transaction->lock);
	g_hash_table_unref(transaction->synced);
	g_hash_table_unref(transaction->staged);
	g_string_free(transaction->steps, TRUE);
	g_free(transaction->folder);
	g_free(transaction);
}

const char *gs_transaction_folder(const GsTransaction *transaction)
{
	return transaction->folder;
}

char *gs_transaction_stage(GsTransaction *transaction, const char *path, GError **error)
{
	g_autofree char *staged = g_build_filename(transaction->folder, TREE, path, NULL);
	g_autofree char *parent = g_path_get_dirname(staged);

	transaction->has_staged = true;
	g_hash_table_remove(transaction->synced, staged);
	for (const char *end = path + strlen(path); end; end = memrchr(path, '/', end - path))
		g_hash_table_add(transaction->staged, g_strndup(path, end - path));
	if (g_mkdir_with_parents(parent, 0775) < 0) {
		gs_fail_errno(error, "cannot create the folder %s", parent);
		return NULL;
	}
	return g_steal_pointer(&staged);
}

bool gs_transaction_stage_data(GsTransaction *transaction, const char *path, const void *data,
			       size_t len, mode_t mode, GError **error)
{
	g_autofree char *staged = gs_transaction_stage(transaction, path, error);

	return staged && gs_path_remove(staged, error) &&
	       g_file_set_contents_full(staged, data, len, G_FILE_SET_CONTENTS_NONE,
					gs_mode_for_group(mode), error);
}

bool gs_transaction_restage(GsTransaction *transaction, const char *path, mode_t mode,
			    GError **error)
{
	g_autofree char *staged = gs_transaction_locate(transaction, path);
	g_autofree char *data = NULL;
	struct stat status;
	size_t len;

	if (stat(staged, &status) == 0 && status.st_uid == geteuid() &&
	    (status.st_mode & mode) == mode)
		return true;
	return g_file_get_contents(staged, &data, &len, error) &&
	       gs_transaction_stage_data(transaction, path, data, len, mode, error);
}

bool gs_transaction_stage_hard_link(GsTransaction *transaction, const char *path,
				    const char *source, GError **error)
{
	g_autofree char *staged = gs_transaction_stage(transaction, path, error);

	return staged && (link(source, staged) == 0 || errno == EEXIST ||
			  gs_fail_errno(error, "cannot link %s to %s", source, staged));
}

bool gs_transaction_stage_symlink(GsTransaction *transaction, const char *path, const char *target,
				  GError **error)
{
	g_autofree char *staged = gs_transaction_stage(transaction, path, error);

	return staged &&
	       (symlink(target, staged) == 0 || gs_fail_errno(error, "cannot create %s", staged));
}

bool gs_transaction_is_staged(const GsTransaction *transaction, const char *path)
{
	if (!g_hash_table_contains(transaction->staged, path))
		return false;

	/* It may never have been written, or be deleted or installed by now. */
	g_autofree char *staged = g_build_filename(transaction->folder, TREE, path, NULL);

	return g_file_test(staged, G_FILE_TEST_EXISTS);
}

char *gs_transaction_locate(const GsTransaction *transaction, const char *path)
{
	return g_build_filename(transaction->folder,
				gs_transaction_is_staged(transaction, path) ? TREE : "", path,
				NULL);
}

void gs_transaction_install(GsTransaction *transaction, const char *path)
{
	g_string_append_printf(transaction->steps, "+%s\n", path);
}

void gs_transaction_remove(GsTransaction *transaction, const char *path)
{
	g_string_append_printf(transaction->steps, "-%s\n", path);
}

bool gs_transaction_write(GsTransaction *transaction, const char *path, const void *data,
			  size_t len, mode_t mode, GError **error)
{
	gs_transaction_install(transaction, path);
	return gs_transaction_stage_data(transaction, path, data, len, mode, error);
}

bool gs_transaction_write_checked(GsTransaction *transaction, const char *path, const void *data,
				  size_t len, GError **error)
{
	g_autoptr(GBytes) file = gs_checked_wrap(data, len);

	return gs_transaction_write(transaction, path, g_bytes_get_data(file, NULL),
				    g_bytes_get_size(file), 0644, error);
}

/* Appends the path and all below it. Links are left out, since their folders hold them. */
GS_MUST_CHECK static bool list_tree(const char *path, GPtrArray *paths, GError **error)
{
	struct stat status;

	if (lstat(path, &status) < 0)
		return errno == ENOENT || gs_fail_errno(error, "cannot read %s", path);
	if (!S_ISLNK(status.st_mode))
		g_ptr_array_add(paths, g_strdup(path));
	if (!S_ISDIR(status.st_mode))
		return true;

	g_autoptr(GPtrArray) names = gs_folder_list(path, error);

	gs_array_foreach (const char, name, names) {
		g_autofree char *child = g_build_filename(path, name, NULL);

		if (!list_tree(child, paths, error))
			return false;
	}
	return names != NULL;
}

GS_MUST_CHECK static bool sync_path(const char *staged, GError **error)
{
	int fd = open(staged, O_RDONLY | O_CLOEXEC);
	bool synced =
		(fd >= 0 && fsync(fd) == 0) || gs_fail_errno(error, "cannot write %s", staged);

	if (fd >= 0)
		close(fd);
	return synced;
}

bool gs_transaction_sync_staged(GsTransaction *transaction, const char *staged, GError **error)
{
	if (!sync_path(staged, error))
		return false;
	g_mutex_lock(&transaction->lock);
	g_hash_table_add(transaction->synced, g_strdup(staged));
	g_mutex_unlock(&transaction->lock);
	return true;
}

GS_MUST_CHECK static bool sync_listed(void *path, void *synced, GError **error)
{
	return g_hash_table_contains(synced, path) || sync_path(path, error);
}

/* Syncs that wait together share a commit of the file system's journal, and a flush of the disk. */
GS_MUST_CHECK static bool sync_tree(const GsTransaction *transaction, GError **error)
{
	g_autofree char *tree = g_build_filename(transaction->folder, TREE, NULL);
	g_autoptr(GPtrArray) paths = gs_array_new(g_free);

	return list_tree(tree, paths, error) &&
	       gs_parallel_for(paths, SYNCS_AT_ONCE, sync_listed, transaction->synced, error);
}

bool gs_transaction_commit(GsTransaction *transaction, GError **error)
{
	g_autofree char *journal = g_build_filename(transaction->folder, JOURNAL, NULL);

	if (transaction->steps->len == 0)
		return true;
	transaction->has_staged = true;
	if (!sync_tree(transaction, error) || !gs_folder_sync(transaction->folder, error) ||
	    !gs_checked_write(journal, transaction->steps->str, transaction->steps->len, error))
		return false;
	if (!replay(transaction->folder, transaction->steps->str, error))
		return gs_fail_in(error,
				  "the change is recorded, and the next command will finish it");
	g_string_truncate(transaction->steps, 0);
	return true;
}
