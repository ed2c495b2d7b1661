/* The upstream that fetches another repository's public/ from a URL or a folder. */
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
	unsigned patience;
	bool has_manifest;
	const char *incoming;
	const GsRepositoryOptions *options;
	/* The fetching threads share these three. */
	const GPtrArray *files;
	int next_file;
	GError *first_error;
} UrlUpstream;

GS_MUST_CHECK static GBytes *read_file(GsUpstream *upstream, const char *name, uint64_t limit,
				       GError **error)
{
	UrlUpstream *self = (UrlUpstream *)upstream;
	bool is_manifest = g_str_equal(name, GS_MANIFEST_NAME);
	/* The manifest is asked for again only after a failure, which has had its retries. */
	unsigned patience = is_manifest && self->has_manifest ? 0 : self->patience;
	g_autoptr(GsFetcher) fetcher = gs_fetcher_new(self->url, patience, self->options->progress);
	g_autofree char *path = NULL;
	int fd = g_file_open_tmp("gpu-stack-XXXXXX", &path, error);
	char *data;
	size_t len;

	if (fd < 0)
		return NULL;
	close(fd);

	bool fetched = gs_fetcher_get(fetcher, name, path, limit, error) &&
		       g_file_get_contents(path, &data, &len, error);

	unlink(path);
	if (!fetched)
		return NULL;
	self->has_manifest |= is_manifest;
	return g_bytes_new_take(data, len);
}

GS_MUST_CHECK static bool receive_one(const UrlUpstream *self, GsFetcher *fetcher,
				      const GsPublicFile *file, GError **error)
{
	g_autofree char *path = g_build_filename(self->incoming, file->sha256, NULL);
	char sha256[GS_SHA256_SIZE];

	/* A partial file from an earlier run may be wrong, so it gets a second try from scratch. */
	for (int tries = 1 + g_file_test(path, G_FILE_TEST_EXISTS); tries > 0; tries--) {
		if (!gs_fetcher_get(fetcher, file->path, path, file->size, error) ||
		    !gs_digest_file(GS_SHA256, path, sha256, NULL, error))
			return false;
		if (g_str_equal(sha256, file->sha256))
			return true;
		unlink(path);
	}
	return gs_public_file_check(file, sha256, error);
}

static void *fetch_files(void *data)
{
	UrlUpstream *self = data;
	g_autoptr(GsFetcher) fetcher =
		gs_fetcher_new(self->url, self->patience, self->options->progress);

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

GS_MUST_CHECK static bool receive(GsUpstream *upstream, const GPtrArray *files, GError **error)
{
	UrlUpstream *self = (UrlUpstream *)upstream;
	GThread *threads[MAX_CONNECTIONS];
	size_t count = MIN(self->options->jobs, MAX_CONNECTIONS);

	if (self->options->dry_run)
		return true;
	self->files = files;
	self->next_file = 0;
	for (size_t i = 0; i < count; i++)
		threads[i] = g_thread_new("fetch", fetch_files, self);
	for (size_t i = 0; i < count; i++)
		g_thread_join(threads[i]);
	if (!self->first_error)
		return true;
	g_propagate_error(error, g_steal_pointer(&self->first_error));
	return false;
}

static void url_upstream_free(GsUpstream *upstream)
{
	g_free(((UrlUpstream *)upstream)->url);
	g_free(upstream);
}

GsUpstream *gs_upstream_new_url(const char *location, unsigned patience, const char *incoming,
				const GsRepositoryOptions *options)
{
	g_autofree char *folder = g_canonicalize_filename(location, NULL);
	UrlUpstream *self = g_new(UrlUpstream, 1);

	*self = (UrlUpstream){
		.upstream = { read_file, receive, url_upstream_free, false },
		.url = strstr(location, "://") ? g_strdup(location)
					       : g_filename_to_uri(folder, NULL, NULL),
		.patience = patience,
		.incoming = incoming,
		.options = options,
	};
	return &self->upstream;
}
