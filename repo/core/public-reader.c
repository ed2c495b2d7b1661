#include "repo/core/public-reader.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "repo/core/names.h"
#include "repo/core/repository-private.h"

#include <archive.h>
#include <archive_entry.h>

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

GBytes *gs_public_read(const GsRepository *repository, const GsPublicFile *file, GError **error)
{
	g_autofree char *path = gs_repository_public_path(repository, file->path);
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, error);
	char sha256[GS_SHA256_SIZE];

	if (!mapped)
		return NULL;
	gs_digest_data(GS_SHA256, g_mapped_file_get_contents(mapped),
		       g_mapped_file_get_length(mapped), sha256);
	if (g_str_equal(sha256, file->sha256))
		return g_mapped_file_get_bytes(mapped);
	gs_fail(error, GS_ERROR_DAMAGED, "%s was changed; " GS_REPAIR_ADVICE, path);
	return NULL;
}

/*
 * Returns the first member whose name starts with `prefix`, with a NUL after its last byte.
 * Returns NULL if there is none, or if `data` is NULL or damaged.
 */
GS_MUST_CHECK static GBytes *extract(GBytes *data, int format, const char *prefix)
{
	g_autoptr(Archive) archive = archive_read_new();
	struct archive_entry *entry;
	char buffer[64 << 10];
	ssize_t count;

	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_format_by_code(archive, format);
	if (!data || archive_read_open_memory(archive, g_bytes_get_data(data, NULL),
					      g_bytes_get_size(data)) != ARCHIVE_OK)
		return NULL;
	while (archive_read_next_header(archive, &entry) == ARCHIVE_OK) {
		if (!g_str_has_prefix(archive_entry_pathname(entry), prefix))
			continue;

		g_autoptr(GString) content = g_string_new(NULL);

		while ((count = archive_read_data(archive, buffer, sizeof buffer)) > 0)
			g_string_append_len(content, buffer, count);
		if (count < 0)
			return NULL;
		return g_string_free_to_bytes(g_steal_pointer(&content));
	}
	return NULL;
}

static const GsPublicFile *apt_index(const GsManifest *manifest, unsigned snapshot,
				     GsArchitecture architecture)
{
	g_autofree char *folder = gs_name_apt_folder(architecture);
	g_autofree char *path =
		g_strdup_printf("snapshots/%u/deb/dists/stable/%sPackages.gz", snapshot, folder);

	return gs_manifest_file(manifest, path);
}

GsArchitectureSet gs_public_architectures(const GsManifest *manifest, unsigned snapshot)
{
	GsArchitectureSet set;

	gs_architecture_foreach (each)
		set.has[each] = apt_index(manifest, snapshot, each) != NULL;
	return set;
}

/* No architecture is ever given up, so the last snapshot has them all. */
GsArchitectureSet gs_public_served_architectures(const GsManifest *manifest)
{
	return gs_public_architectures(manifest, gs_manifest_last_snapshot(manifest));
}

GS_MUST_CHECK static const GsPublicFile *find_apt_index(const GsManifest *manifest,
							unsigned snapshot,
							GsArchitecture architecture, GError **error)
{
	const GsPublicFile *file = apt_index(manifest, snapshot, architecture);

	if (!file)
		gs_fail(error, GS_ERROR_FAILED, "snapshot %u has no deb index for %s", snapshot,
			gs_architectures[architecture].name);
	return file;
}

const GsPublicFile *gs_public_yum_index(const GsManifest *manifest, unsigned snapshot,
					GError **error)
{
	g_autoptr(GPtrArray) files = gs_manifest_indexes(manifest, snapshot);

	gs_array_foreach (const GsPublicFile, file, files)
		if (g_str_has_suffix(file->path, "-primary.xml.gz"))
			return file;
	gs_fail(error, GS_ERROR_FAILED, "snapshot %u has no rpm index", snapshot);
	return NULL;
}

char *gs_public_index(const GsRepository *repository, unsigned snapshot, GsFormat format,
		      GsArchitecture architecture, GError **error)
{
	const GsPublicFile *file =
		format == GS_DEB
			? find_apt_index(repository->manifest, snapshot, architecture, error)
			: gs_public_yum_index(repository->manifest, snapshot, error);
	g_autoptr(GBytes) packed = file ? gs_public_read(repository, file, error) : NULL;

	if (!packed)
		return NULL;

	g_autoptr(GBytes) content = extract(packed, ARCHIVE_FORMAT_RAW, "");

	if (content)
		return g_strdup(g_bytes_get_data(content, NULL));
	gs_fail(error, GS_ERROR_FAILED, "cannot unpack %s", file->path);
	return NULL;
}

char *gs_public_catalog_file(const GsRepository *repository, const GsPublicFile *deb,
			     const char *name, GError **error)
{
	g_autoptr(GBytes) package = gs_public_read(repository, deb, error);

	if (!package)
		return NULL;

	g_autofree char *path = g_strconcat("./usr/share/gpu-stack/", name, NULL);
	g_autoptr(GBytes) data = extract(package, ARCHIVE_FORMAT_AR, "data.tar");
	g_autoptr(GBytes) content = extract(data, ARCHIVE_FORMAT_TAR, path);

	if (data)
		return g_strdup(content ? g_bytes_get_data(content, NULL) : "");
	gs_fail(error, GS_ERROR_FAILED, "cannot unpack %s", deb->path);
	return NULL;
}
