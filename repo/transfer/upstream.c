#include "repo/transfer/upstream.h"

#include "repo/core/dates.h"
#include "repo/core/layout.h"

void gs_upstream_free(GsUpstream *upstream)
{
	if (upstream)
		upstream->free(upstream);
}

bool gs_upstream_is_named_by(const char *location)
{
	return strstr(location, "://") || g_file_test(location, G_FILE_TEST_EXISTS);
}

GsUpstream *gs_upstream_new(const char *location, unsigned patience, const char *incoming,
			    const GsRepositoryOptions *options)
{
	g_autofree char *public = g_build_filename(location, "public", NULL);

	if (g_file_test(location, G_FILE_TEST_IS_REGULAR))
		return gs_upstream_new_bundle(location, incoming, options);
	return gs_upstream_new_url(gs_layout_is_repository(location) ? public : location, patience,
				   incoming, options);
}

GS_MUST_CHECK static GBytes *read_listed(GsUpstream *upstream, const GsPublicFile *file,
					 GError **error)
{
	g_autoptr(GBytes) content =
		upstream->read(upstream, file->path, MIN(file->size, GS_MANIFEST_MAX_SIZE), error);
	char sha256[GS_SHA256_SIZE];

	if (!content)
		return NULL;
	gs_digest_data(GS_SHA256, g_bytes_get_data(content, NULL), g_bytes_get_size(content),
		       sha256);
	return gs_public_file_check(file, sha256, error) ? g_steal_pointer(&content) : NULL;
}

bool gs_upstream_read_lineage(GsUpstream *upstream, GsPublished *published, GError **error)
{
	const GsPublicFile *file = gs_manifest_file(published->manifest, GS_LINEAGE_NAME);
	g_autoptr(GBytes) text = file ? read_listed(upstream, file, error) : NULL;

	return !file || (text && gs_lineage_read(published->lineage, g_bytes_get_data(text, NULL),
						 g_bytes_get_size(text), error));
}

bool gs_upstream_read_date(GsUpstream *upstream, const GsManifest *manifest, int64_t *date,
			   GError **error)
{
	const GsPublicFile *file =
		gs_dates_release_file(manifest, gs_manifest_last_snapshot(manifest));
	g_autoptr(GBytes) release = file ? read_listed(upstream, file, error) : NULL;

	*date = release ? gs_dates_of_release(release) : 0;
	return release || !file;
}
