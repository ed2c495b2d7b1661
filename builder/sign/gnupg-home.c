#include "builder/sign/gnupg-home.h"

/* The agent's sockets may live in the home, and a socket's path has about 100 characters. */
enum {
	LONGEST_PARENT = 60
};

/* gpg-agent ends when its home disappears. */
GsTemporaryFolder *gs_gnupg_home_new(GError **error)
{
	const char *parent = strlen(g_get_tmp_dir()) <= LONGEST_PARENT ? g_get_tmp_dir() : "/tmp";

	return gs_temporary_folder_new_full(parent, "gpgconf --homedir \"$1\" --remove-socketdir",
					    error);
}

bool gs_gnupg_home_set_time(const GsTemporaryFolder *home, int64_t time, GError **error)
{
	g_autofree char *path = g_build_filename(gs_temporary_folder_path(home), "gpg.conf", NULL);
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
