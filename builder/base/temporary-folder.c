#include "builder/base/temporary-folder.h"

#include <sys/wait.h>
#include <unistd.h>

struct GsTemporaryFolder {
	char *path;
	/* This process removes the folder as soon as its input closes. */
	GPid cleaner;
	/* The kernel closes this pipe even after kill -9. */
	int cleaner_input;
};

GsTemporaryFolder *gs_temporary_folder_new(GError **error)
{
	return gs_temporary_folder_new_full(g_get_tmp_dir(), ":", error);
}

GsTemporaryFolder *gs_temporary_folder_new_full(const char *parent, const char *last_command,
						GError **error)
{
	g_autofree char *path = g_build_filename(parent, "gpu-stack-XXXXXX", NULL);
	g_autofree char *script = g_strdup_printf(
		"trap '' HUP INT QUIT TERM; read -r _; %s; rm -rf -- \"$1\"", last_command);
	const char *command[] = { "setsid", "sh", "-c", script, "cleaner", path, NULL };
	GsTemporaryFolder folder;

	if (!g_mkdtemp(path)) {
		gs_fail_errno(error, "cannot create a folder in %s", parent);
		return NULL;
	}
	if (!g_spawn_async_with_pipes(
		    NULL, (char **)command, NULL,
		    G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES |
			    G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
		    NULL, NULL, &folder.cleaner, &folder.cleaner_input, NULL, NULL, error)) {
		rmdir(path);
		return NULL;
	}
	folder.path = g_steal_pointer(&path);
	return g_memdup2(&folder, sizeof folder);
}

const char *gs_temporary_folder_path(const GsTemporaryFolder *folder)
{
	return folder->path;
}

void gs_temporary_folder_free(GsTemporaryFolder *folder)
{
	if (!folder)
		return;
	close(folder->cleaner_input);
	waitpid(folder->cleaner, NULL, 0);
	g_free(folder->path);
	g_free(folder);
}
