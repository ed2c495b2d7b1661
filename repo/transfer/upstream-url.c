#include "builder/base/file.h"
#include "builder/base/http-client.h"
#include "repo/transfer/upstream.h"

#include <unistd.h>

enum {
	MAX_CONNECTIONS = 4
};

typedef struct {
	GsUpstream upstream;
	char *url;
	const char *incoming;
	const GsRepositoryOptions *options;
	const GPtrArray *files;
	int next_file;
	GError *first_error;
} Server;

static GBytes *get_manifest(GsUpstream *upstream, GError **error)
{
	Server *self = (Server *)upstream;
	g_autoptr(GsFetcher) fetcher = gs_fetcher_new(self->url, NULL);
	g_autofree char *path = NULL;
	int fd = g_file_open_tmp("gpu-stack-XXXXXX", &path, error);
	char *data;
	size_t len;

	if (fd < 0)
		return NULL;
	close(fd);

	bool fetched =
		gs_fetcher_get(fetcher, GS_MANIFEST_NAME, path, GS_MANIFEST_MAX_SIZE, error) &&
		g_file_get_contents(path, &data, &len, error);

	unlink(path);
	return fetched ? g_bytes_new_take(data, len) : NULL;
}

static bool receive_one(const Server *self, GsFetcher *fetcher, const GsPublicFile *file,
			GError **error)
{
	g_autofree char *path = g_build_filename(self->incoming, file->sha256, NULL);
	char sha256[GS_SHA256_SIZE];

	/* What an earlier run left may be the wrong start, so that gets a second try. */
	for (int tries = 1 + g_file_test(path, G_FILE_TEST_EXISTS); tries > 0; tries--) {
		if (!gs_fetcher_get(fetcher, file->path, path, file->size, error) ||
		    !gs_digest_file(GS_SHA256, path, sha256, NULL, error))
			return false;
		if (g_str_equal(sha256, file->sha256))
			return true;
		unlink(path);
	}
	return gs_fail(error, GS_ERROR_BAD_INPUT, "%s: its SHA-256 is not the one that was signed",
		       file->path);
}

static void *work(void *data)
{
	Server *self = data;
	g_autoptr(GsFetcher) fetcher = gs_fetcher_new(self->url, self->options->progress);

	while (!g_atomic_pointer_get(&self->first_error)) {
		unsigned index = g_atomic_int_add(&self->next_file, 1);
		GError *error = NULL;

		if (index >= self->files->len)
			break;
		if (!receive_one(self, fetcher, self->files->pdata[index], &error) &&
		    !g_atomic_pointer_compare_and_exchange(&self->first_error, NULL, error))
			g_error_free(error);
	}
	return NULL;
}

static bool receive(GsUpstream *upstream, const GPtrArray *files, GError **error)
{
	Server *self = (Server *)upstream;
	GThread *threads[MAX_CONNECTIONS];
	size_t count = MIN(self->options->jobs, MAX_CONNECTIONS);

	if (self->options->dry_run)
		return true;
	self->files = files;
	self->next_file = 0;
	for (size_t i = 0; i < count; i++)
		threads[i] = g_thread_new("fetch", work, self);
	for (size_t i = 0; i < count; i++)
		g_thread_join(threads[i]);
	if (!self->first_error)
		return true;
	g_propagate_error(error, g_steal_pointer(&self->first_error));
	return false;
}

static void server_free(GsUpstream *upstream)
{
	g_free(((Server *)upstream)->url);
	g_free(upstream);
}

GsUpstream *gs_upstream_new_server(const char *location, const char *incoming,
				   const GsRepositoryOptions *options)
{
	g_autofree char *folder = g_canonicalize_filename(location, NULL);
	Server *self = g_new(Server, 1);

	*self = (Server){
		.upstream = { get_manifest, receive, server_free, false },
		.url = strstr(location, "://") ? g_strdup(location)
					       : g_filename_to_uri(folder, NULL, NULL),
		.incoming = incoming,
		.options = options,
	};
	return &self->upstream;
}
