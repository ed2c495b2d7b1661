#include "builder/sign/gnupg-home.h"

#include <sys/wait.h>
#include <unistd.h>

/* The agent's sockets may live in the home, and a socket's path has about 100 characters. */
enum {
	LONGEST_PARENT = 60
};

struct GsGnupgHome {
	char *path;
	/* This process removes the home as soon as its input closes. */
	GPid cleaner;
	/* The kernel closes this pipe even after kill -9. */
	int cleaner_input;
};

/* gpg-agent ends when its home disappears. */
static const char cleaner_script[] = "trap '' HUP INT QUIT TERM; read -r _; "
				     "gpgconf --homedir \"$1\" --remove-socketdir; rm -rf \"$1\"";

GsGnupgHome *gs_gnupg_home_new(GError **error)
{
	const char *parent = strlen(g_get_tmp_dir()) <= LONGEST_PARENT ? g_get_tmp_dir() : "/tmp";
	g_autofree char *path = g_build_filename(parent, "gpu-stack-XXXXXX", NULL);
	const char *command[] = { "setsid", "sh", "-c", cleaner_script, "cleaner", path, NULL };
	GsGnupgHome home;

	if (!g_mkdtemp(path)) {
		gs_fail_errno(error, "cannot create a folder in %s", parent);
		return NULL;
	}
	if (!g_spawn_async_with_pipes(
		    NULL, (char **)command, NULL,
		    G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES |
			    G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
		    NULL, NULL, &home.cleaner, &home.cleaner_input, NULL, NULL, error)) {
		rmdir(path);
		return NULL;
	}
	home.path = g_steal_pointer(&path);
	return g_memdup2(&home, sizeof home);
}

const char *gs_gnupg_home_path(const GsGnupgHome *home)
{
	return home->path;
}

bool gs_gnupg_home_set_time(GsGnupgHome *home, int64_t time, GError **error)
{
	g_autofree char *path = g_build_filename(home->path, "gpg.conf", NULL);
	g_autoptr(GString) settings = g_string_new("digest-algo SHA256\n"
						   "cert-digest-algo SHA256\n"
						   "trust-model always\n"
						   "no-auto-check-trustdb\n"
						   "no-random-seed-file\n"
						   "disable-dirmngr\n"
						   "ignore-time-conflict\n"
						   "ignore-valid-from\n");

	if (time)
		g_string_append_printf(settings, "faked-system-time %" G_GINT64_FORMAT "!\n", time);
	return g_file_set_contents_full(path, settings->str, -1, G_FILE_SET_CONTENTS_NONE, 0600,
					error);
}

void gs_gnupg_home_free(GsGnupgHome *home)
{
	if (!home)
		return;
	close(home->cleaner_input);
	waitpid(home->cleaner, NULL, 0);
	g_free(home->path);
	g_free(home);
}
