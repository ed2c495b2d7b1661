#include "repo/transfer/succession.h"

#include "builder/base/array.h"
#include "repo/core/public-reader.h"

void gs_published_clear(GsPublished *published)
{
	gs_lineage_free(published->lineage);
}

GsPublished gs_published_new(const GsManifest *manifest)
{
	GsPublished published = { manifest, gs_lineage_new() };

	gs_lineage_add_manifest(published.lineage, manifest);
	return published;
}

bool gs_published_read_own(GsPublished *published, const GsRepository *repository, GError **error)
{
	const GsPublicFile *file = gs_manifest_file(published->manifest, GS_LINEAGE_NAME);
	g_autoptr(GBytes) text = file ? gs_public_read(repository, file, error) : NULL;

	return !file || (text && gs_lineage_read(published->lineage, g_bytes_get_data(text, NULL),
						 g_bytes_get_size(text), error));
}

bool gs_succession_is_related(const GsPublished *held, const GsPublished *offered)
{
	return gs_strings_share_any(held->manifest->keys, offered->manifest->keys) ||
	       gs_lineage_common_snapshot(held->lineage, offered->lineage) > 0;
}

/* A subset has indexes of its own under the snapshot's number. */
static const GsPublicFile *find_changed(const GsManifest *held, const GsManifest *offered,
					const GPtrArray *files)
{
	bool are_whole = !held->is_subset && !offered->is_subset;

	gs_array_foreach (const GsPublicFile, file, files)
		if ((file->kind == GS_PUBLIC_PACKAGE ||
		     (file->kind == GS_PUBLIC_INDEX && are_whole)) &&
		    gs_manifest_file(held, file->path) && !gs_manifest_holds(held, file))
			return file;
	return NULL;
}

/* What a whole copy lacks of its own past was pruned, and nothing pruned comes back. */
static const GsPublicFile *find_backdated(const GsManifest *held, const GsManifest *offered,
					  const GPtrArray *files)
{
	unsigned last = gs_manifest_last_snapshot(held);

	gs_array_foreach (const GsPublicFile, file, held->is_subset ? NULL : files)
		if ((file->kind == GS_PUBLIC_PACKAGE ||
		     (file->kind == GS_PUBLIC_INDEX && !offered->is_subset)) &&
		    file->snapshot <= last && !gs_manifest_file(held, file->path))
			return file;
	return NULL;
}

/* A lineage starts when its origin is upgraded, and says nothing of a copy from before that. */
static bool is_within_lineage(const GsPublished *held, const GsPublished *offered)
{
	unsigned own_first = gs_lineage_first_serial(held->lineage);
	unsigned first = gs_lineage_first_serial(offered->lineage);

	if (own_first == 0)
		return false;
	return gs_manifest_file(held->manifest, GS_LINEAGE_NAME) ||
	       (first > 0 && first <= held->manifest->serial);
}

char *gs_succession_break(const GsPublished *held, const GsPublished *offered)
{
	g_autoptr(GPtrArray) files = gs_manifest_files(offered->manifest);
	const GsPublicFile *file = find_changed(held->manifest, offered->manifest, files);

	if (file)
		return g_strdup_printf("they have different bytes for %s", file->path);
	if (gs_lineage_continues(offered->lineage, held->lineage))
		return NULL;
	if (offered->manifest->serial < held->manifest->serial || is_within_lineage(held, offered))
		return g_strdup_printf("state %u does not follow from the copy's state %u",
				       offered->manifest->serial, held->manifest->serial);
	file = find_backdated(held->manifest, offered->manifest, files);
	return file ? g_strdup_printf("the copy's snapshot %u did not have %s", file->snapshot,
				      file->path)
		    : NULL;
}
