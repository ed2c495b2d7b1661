#include "repo/core/public-packages.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "repo/core/names.h"
#include "repo/core/repository-private.h"

#include <createrepo_c/createrepo_c.h>

static void listed_package_free(GsListedPackage *package)
{
	for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++) {
		g_free(package->details[format].architecture);
		g_free(package->details[format].packager);
		g_free(package->details[format].licence);
	}
	g_free(package->name);
	g_free(package->version);
	g_free(package->summary);
	g_free(package);
}

bool gs_listed_package_serves(const GsListedPackage *package, GsArchitecture architecture)
{
	return package->is_for_all || package->architecture == architecture;
}

const char *gs_listed_package_architecture(const GsListedPackage *package)
{
	return package->is_for_all ? "all" : gs_architectures[package->architecture].name;
}

GS_MUST_CHECK static bool set_file(GsListedPackage *package, GsFormat format, const char *location,
				   const GsManifest *manifest, GError **error)
{
	g_autofree char *path = g_build_filename(gs_format_names[format], location, NULL);

	package->files[format] = gs_manifest_file(manifest, path);
	return package->files[format] ||
	       gs_fail(error, GS_ERROR_FAILED, "the manifest lacks %s", path);
}

GS_MUST_CHECK static bool add_listed(GPtrArray *packages, const char *stanza,
				     GsArchitecture architecture, const GsManifest *manifest,
				     GError **error)
{
	g_autofree char *deb = gs_stanza_field(stanza, "Filename");
	bool is_for_all = gs_name_is_path_for_all(deb);
	const GsListedPackage *first = gs_array_at(packages, 0);

	/* Each architecture's index repeats the packages for all. */
	if (is_for_all && first && first->architecture != architecture)
		return true;

	GsListedPackage *package = g_new0(GsListedPackage, 1);

	g_ptr_array_add(packages, package);
	package->architecture = architecture;
	package->is_for_all = is_for_all;
	package->name = gs_stanza_field(stanza, "Package");
	package->version = gs_stanza_field(stanza, "Version");
	package->summary = gs_stanza_field(stanza, "Description");
	package->details[GS_DEB] = (GsListedDetails){ gs_stanza_field(stanza, "Architecture"),
						      gs_stanza_field(stanza, "Maintainer"), NULL };

	g_autofree char *rpm =
		gs_name_pool_path(GS_RPM, package->name, package->version, architecture);

	package->is_as_is = gs_name_is_as_is_path(deb);
	return set_file(package, GS_DEB, deb, manifest, error) &&
	       (package->is_as_is || set_file(package, GS_RPM, rpm, manifest, error));
}

GS_MUST_CHECK static bool read_apt_index(GPtrArray *packages, const GsRepository *repository,
					 unsigned snapshot, GsArchitecture architecture,
					 GError **error)
{
	g_autofree char *index = gs_public_index(repository, snapshot, GS_DEB, architecture, error);

	if (!index)
		return false;

	g_auto(GStrv) stanzas = g_strsplit(index, "\n\n", -1);

	for (char **stanza = stanzas; *stanza && **stanza; stanza++)
		if (!add_listed(packages, *stanza, architecture, repository->manifest, error))
			return false;
	return true;
}

GS_MUST_CHECK static GPtrArray *read_apt_indexes(const GsRepository *repository, unsigned snapshot,
						 GError **error)
{
	GsArchitectureSet served = gs_public_architectures(repository->manifest, snapshot);
	g_autoptr(GPtrArray) packages = gs_array_new(listed_package_free);

	if (gs_architecture_set_count(served) == 0) {
		gs_fail(error, GS_ERROR_FAILED, "snapshot %u has no deb index", snapshot);
		return NULL;
	}
	gs_architecture_foreach_in (each, served)
		if (!read_apt_index(packages, repository, snapshot, each, error))
			return NULL;
	return g_steal_pointer(&packages);
}

typedef struct {
	GPtrArray *packages;
	const GsManifest *manifest;
	GsArchitectureSet served;
} YumReader;

/* An rpm joins the deb of its name and version, if there is one for the same hosts. */
static GsListedPackage *find_or_add(const YumReader *reader, const cr_Package *rpm)
{
	g_autofree char *version = gs_name_rpm_version(rpm->epoch, rpm->version, rpm->release);
	GsArchitecture architecture = gs_architecture_set_next(reader->served, 0);
	bool is_for_all = !gs_architecture_parse(rpm->arch, &architecture);
	bool has_several = gs_architecture_set_count(reader->served) > 1;

	gs_array_foreach (GsListedPackage, package, reader->packages) {
		if (package->details[GS_RPM].architecture ||
		    package->architecture != architecture ||
		    (has_several && package->is_for_all != is_for_all) ||
		    !g_str_equal(package->name, rpm->name) ||
		    !g_str_equal(package->version, version))
			continue;
		package->is_for_all = package->is_for_all && is_for_all;
		return package;
	}

	GsListedPackage *package = g_new(GsListedPackage, 1);

	*package = (GsListedPackage){ .name = g_strdup(rpm->name),
				      .version = g_steal_pointer(&version),
				      .summary = g_strdup(rpm->summary ? rpm->summary : ""),
				      .is_as_is = gs_name_is_as_is_path(rpm->location_href),
				      .architecture = architecture,
				      .is_for_all = is_for_all };
	g_ptr_array_add(reader->packages, package);
	return package;
}

GS_MUST_CHECK static bool add_rpm(const YumReader *reader, const cr_Package *rpm, GError **error)
{
	if (!rpm->name || !rpm->version || !rpm->release || !rpm->location_href)
		return gs_fail(error, GS_ERROR_FAILED, "a package lacks its name, version or file");

	GsListedPackage *package = find_or_add(reader, rpm);
	bool has_vendor = rpm->rpm_vendor && *rpm->rpm_vendor;

	package->details[GS_RPM] =
		(GsListedDetails){ g_strdup(rpm->arch ? rpm->arch : ""),
				   g_strdup(has_vendor ? rpm->rpm_vendor : rpm->rpm_packager),
				   g_strdup(rpm->rpm_license) };
	return set_file(package, GS_RPM, rpm->location_href, reader->manifest, error);
}

static int take_rpm(cr_Package *rpm, void *reader, GError **error)
{
	bool is_added = add_rpm(reader, rpm, error);

	cr_package_free(rpm);
	return is_added ? CR_CB_RET_OK : CR_CB_RET_ERR;
}

GS_MUST_CHECK static bool read_yum_index(GPtrArray *packages, const GsRepository *repository,
					 unsigned snapshot, GError **error)
{
	const GsPublicFile *file = gs_public_yum_index(repository->manifest, snapshot, error);
	/* createrepo_c opens the file itself, so this only checks its digest. */
	g_autoptr(GBytes) checked = file ? gs_public_read(repository, file, error) : NULL;

	if (!checked)
		return false;

	g_autofree char *path = gs_repository_public_path(repository, file->path);
	g_autoptr(GError) failure = NULL;
	YumReader reader = { packages, repository->manifest,
			     gs_public_architectures(repository->manifest, snapshot) };

	cr_xml_parse_primary(path, NULL, NULL, take_rpm, &reader, NULL, NULL, false, &failure);
	return !failure || gs_fail(error, GS_ERROR_FAILED, "%s: %s", path, failure->message);
}

GPtrArray *gs_public_packages_in_detail(const GsRepository *repository, unsigned snapshot,
					GError **error)
{
	g_autoptr(GPtrArray) packages = read_apt_indexes(repository, snapshot, error);

	if (!packages || !read_yum_index(packages, repository, snapshot, error))
		return NULL;
	return g_steal_pointer(&packages);
}

static gboolean is_as_is_rpm(void *path, void *file G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
	return gs_name_is_as_is_path(path) && g_str_has_suffix(path, ".rpm");
}

/* Each rpm of ours has a deb, so only as-is rpms make it necessary to read the yum index. */
GPtrArray *gs_public_packages(const GsRepository *repository, unsigned snapshot, GError **error)
{
	return g_hash_table_find(repository->manifest->files, is_as_is_rpm, NULL)
		       ? gs_public_packages_in_detail(repository, snapshot, error)
		       : read_apt_indexes(repository, snapshot, error);
}

GPtrArray *gs_public_files(const GsRepository *repository, unsigned snapshot, bool with_packages,
			   GError **error)
{
	g_autoptr(GPtrArray) files = gs_manifest_indexes(repository->manifest, snapshot);

	if (!with_packages)
		return g_steal_pointer(&files);

	g_autoptr(GPtrArray) packages = gs_public_packages(repository, snapshot, error);

	if (!packages)
		return NULL;
	gs_array_foreach (const GsListedPackage, package, packages)
		for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++)
			if (package->files[format])
				g_ptr_array_add(files, (GsPublicFile *)package->files[format]);
	return g_steal_pointer(&files);
}

const GsPublicFile *gs_public_catalog_deb(const GPtrArray *packages, unsigned snapshot,
					  GsArchitecture architecture, GError **error)
{
	gs_array_foreach (const GsListedPackage, package, packages)
		if (g_str_equal(package->name, GS_CATALOG_PACKAGE) &&
		    package->architecture == architecture && package->files[GS_DEB])
			return package->files[GS_DEB];
	gs_fail(error, GS_ERROR_FAILED, "snapshot %u has no catalog for %s", snapshot,
		gs_architectures[architecture].name);
	return NULL;
}

char *gs_public_catalog(const GsRepository *repository, unsigned snapshot,
			GsArchitecture architecture, GError **error)
{
	g_autoptr(GPtrArray) packages = gs_array_new(listed_package_free);

	if (!read_apt_index(packages, repository, snapshot, architecture, error))
		return NULL;

	const GsPublicFile *deb = gs_public_catalog_deb(packages, snapshot, architecture, error);

	return deb ? gs_public_catalog_file(repository, deb, "catalog", error) : NULL;
}
