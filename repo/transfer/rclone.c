#include "repo/transfer/rclone.h"

#include <sys/wait.h>

enum {
	EXIT_NO_SUCH_FOLDER = 3
};

typedef struct {
	GsUpstream upstream;
	const char *remote;
} Remote;

/* `output` and `messages` may be NULL, and then go to the user. */
GS_MUST_CHECK static bool spawn(const char **command, char **output, char **messages, int *status,
				GError **error)
{
	return g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, output,
			    messages, status, error) ||
	       gs_fail_in(error, "a remote needs rclone");
}

bool gs_rclone_run(const char **command, GError **error)
{
	int status;

	return spawn(command, NULL, NULL, &status, error) &&
	       (status == 0 || gs_fail(error, GS_ERROR_FAILED,
				       "`rclone %s` failed; run push again to finish", command[1]));
}

/* Returns what the command prints, which is nothing for a missing folder or file. */
GS_MUST_CHECK static char *ask(const char **command, GError **error)
{
	g_autofree char *output = NULL;
	g_autofree char *messages = NULL;
	int status;

	if (!spawn(command, &output, &messages, &status, error))
		return NULL;
	if (status == 0 || (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NO_SUCH_FOLDER))
		return g_steal_pointer(&output);
	gs_fail(error, GS_ERROR_FAILED, "`rclone %s` failed:\n%s", command[1],
		g_strchomp(messages));
	return NULL;
}

GHashTable *gs_rclone_list(const char *remote, GError **error)
{
	const char *command[] = { "rclone",
				  "lsf",
				  "--recursive",
				  "--files-only",
				  "--include=/*",
				  "--include=/deb/**",
				  "--include=/rpm/**",
				  "--include=/testing/**",
				  "--include=/snapshots/**",
				  "--",
				  remote,
				  NULL };
	g_autofree char *output = ask(command, error);

	if (!output)
		return NULL;

	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	char *rest = output;

	for (const char *line; (line = strsep(&rest, "\n"));)
		if (*line)
			g_hash_table_add(paths, g_strdup(line));
	return paths;
}

/* All that is read this way is text. */
GS_MUST_CHECK static GBytes *read_file(GsUpstream *upstream, const char *name, uint64_t limit,
				       GError **error)
{
	const char *remote = ((Remote *)upstream)->remote;
	bool is_open_ended = g_str_has_suffix(remote, ":") || g_str_has_suffix(remote, "/");
	g_autofree char *path = g_strconcat(remote, is_open_ended ? "" : "/", name, NULL);
	g_autofree char *head = g_strdup_printf("--head=%" G_GUINT64_FORMAT, limit);
	const char *command[] = { "rclone", "cat", head, "--", path, NULL };
	g_autofree char *text = ask(command, error);

	if (!text)
		return NULL;
	if (!*text) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "%s is missing or empty", name);
		return NULL;
	}
	return g_bytes_new(text, strlen(text));
}

static void remote_free(GsUpstream *upstream)
{
	g_free(upstream);
}

GsUpstream *gs_upstream_new_rclone(const char *remote)
{
	Remote *self = g_new(Remote, 1);

	*self = (Remote){ { .read = read_file, .free = remote_free }, remote };
	return &self->upstream;
}
