/* The upstream that fetches another repository's public/ from a URL or a folder. */
#include "builder/base/http-client.h"
#include "repo/transfer/upstream.h"

typedef struct {
	GsUpstream upstream;
	char *url;
	unsigned patience;
	bool has_manifest;
	const char *incoming;
	const GsRepositoryOptions *options;
} UrlUpstream;

GS_MUST_CHECK static GBytes *read_file(GsUpstream *upstream, const char *name, uint64_t limit,
				       GError **error)
{
	UrlUpstream *self = (UrlUpstream *)upstream;
	bool is_manifest = g_str_equal(name, GS_MANIFEST_NAME);
	/* The manifest is asked for again only after a failure, which has had its retries. */
	unsigned patience = is_manifest && self->has_manifest ? 0 : self->patience;
	g_autoptr(GsFetcher) fetcher = gs_fetcher_new(patience, self->options->progress);
	g_autofree char *url = gs_url_join(self->url, name);
	GBytes *content = gs_fetcher_read(fetcher, url, name, limit, error);

	self->has_manifest |= content && is_manifest;
	return content;
}

GS_MUST_CHECK static bool receive_one(GsFetcher *fetcher, void *item, void *context, GError **error)
{
	const UrlUpstream *self = context;
	const GsPublicFile *file = item;
	g_autofree char *url = gs_url_join(self->url, file->path);
	g_autofree char *path = g_build_filename(self->incoming, file->sha256, NULL);
	char sha256[GS_SHA256_SIZE];

	return gs_fetcher_get(fetcher, &(GsFetch){ url, file->path, path, file->size },
			      file->sha256, sha256, error) &&
	       gs_public_file_check(file, sha256, error);
}

GS_MUST_CHECK static bool receive(GsUpstream *upstream, const GPtrArray *files, GError **error)
{
	UrlUpstream *self = (UrlUpstream *)upstream;
	const GsParallelFetch options = { receive_one, self, self->options->jobs, self->patience,
					  self->options->progress };

	return self->options->dry_run || gs_fetch_in_parallel(&options, files, error);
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
