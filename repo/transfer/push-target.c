#include "repo/transfer/push-target.h"

#include "repo/transfer/rclone.h"

bool gs_push_target_owns(const char *path)
{
	return g_regex_match_simple(
		"^(testing/|snapshots/[^/]+/)?(deb/(pool|dists)|rpm/(packages|repodata))/", path,
		G_REGEX_RAW, 0);
}

static gboolean is_snapshot_signature(void *path, void *value G_GNUC_UNUSED,
				      void *context G_GNUC_UNUSED)
{
	return g_regex_match_simple("^snapshots/\\d+/deb/dists/stable/InRelease$", path,
				    G_REGEX_RAW, 0);
}

/*
 * A first push that was interrupted has left packages, and indexes named by digest. It wrote the
 * files with common names only after the numbered snapshots.
 */
GS_MUST_CHECK static bool check_unused(const GsRepository *repository, GHashTable *present,
				       GError **error)
{
	g_autoptr(GRegex) early =
		g_regex_new("/(pool/main|packages)/gpu-[^/]*$|/[0-9a-f]{64}[^/]*$|^snapshots/\\d+/",
			    G_REGEX_RAW, 0, NULL);
	GHashTableIter each;
	const char *path;

	if (g_hash_table_find(present, is_snapshot_signature, NULL))
		return true;
	g_hash_table_iter_init(&each, present);
	while (g_hash_table_iter_next(&each, (void **)&path, NULL))
		if ((gs_push_target_owns(path) ||
		     gs_manifest_file(gs_repository_manifest(repository), path)) &&
		    !g_regex_match(early, path, 0, NULL))
			return gs_fail(error, GS_ERROR_FAILED,
				       "the remote is not a repository, and one would overwrite "
				       "or mix with its %s; push to a new folder",
				       path);
	return true;
}

/* Its signature does not matter here: all that it can bring about is a refusal. */
GS_MUST_CHECK static GsManifest *read_manifest(GsUpstream *upstream, GError **error)
{
	g_autoptr(GBytes) content =
		upstream->read(upstream, GS_MANIFEST_NAME, GS_MANIFEST_MAX_SIZE, error);

	if (!content)
		return NULL;

	const char *data = g_bytes_get_data(content, NULL);
	const char *start = g_strstr_len(data, g_bytes_get_size(content), "\n\nformat ");
	const char *end = g_strrstr_len(data, g_bytes_get_size(content), "\n-----BEGIN PGP SIG");
	g_autoptr(GBytes) text =
		start && end > start ? g_bytes_new(start + 2, end - start - 2) : g_bytes_new("", 0);
	GsManifest *manifest = gs_manifest_parse(text, error);

	if (!manifest)
		gs_fail_in(error, "the remote's manifest is somebody else's, or damaged and to be "
				  "deleted");
	return manifest;
}

GS_MUST_CHECK static bool check_succession(const GsRepository *repository, GsUpstream *upstream,
					   const GsManifest *manifest, GError **error)
{
	g_auto(GsPublished) own = gs_published_new(gs_repository_manifest(repository));
	g_auto(GsPublished) remote = gs_published_new(manifest);

	if (!gs_published_read_own(&own, repository, error))
		return false;
	/* Only a subset needs its lineage to tell its state. A failed push may have replaced it. */
	if (manifest->is_subset)
		gs_ignore_failure(gs_upstream_read_lineage(upstream, &remote, NULL));
	if (!gs_succession_is_related(&remote, &own))
		return gs_fail(error, GS_ERROR_FAILED,
			       "the remote holds another repository; push to a new folder");

	g_autofree char *reason = gs_succession_break(&remote, &own);

	if (!reason)
		return true;
	return gs_fail(error, GS_ERROR_FAILED, "%s and the remote have parted: %s\n%s",
		       gs_repository_folder(repository), reason,
		       gs_repository_records(repository)->is_replica
			       ? "If this replica is behind, run `gpu-stack mirror` first."
			       : "If it was restored from a backup, run `gpu-stack rejoin` with "
				 "this remote, and push again.");
}

GsManifest *gs_push_target_check(const GsRepository *repository, const char *remote,
				 GHashTable *present, GError **error)
{
	if (!g_hash_table_contains(present, GS_MANIFEST_NAME))
		return check_unused(repository, present, error) ? gs_manifest_new() : NULL;

	g_autoptr(GsUpstream) upstream = gs_upstream_new_rclone(remote);
	g_autoptr(GsManifest) manifest = read_manifest(upstream, error);

	if (!manifest || !check_succession(repository, upstream, manifest, error))
		return NULL;
	return g_steal_pointer(&manifest);
}
