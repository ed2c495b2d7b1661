#include "repo/index/fragments.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/package/rpm-header.h"
#include "repo/core/names.h"
#include "repo/index/as-is-reader.h"
#include "repo/index/file-list.h"

#include <createrepo_c/createrepo_c.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cr_Package, cr_package_free)

GsIndexFragments *gs_fragments_new(void)
{
	GsIndexFragments *fragments = g_new0(GsIndexFragments, 1);

	for (GsIndexKind kind = 0; kind < GS_INDEX_COUNT; kind++)
		fragments->texts[kind] = g_string_new(NULL);
	gs_architecture_foreach (each)
		fragments->apt_indexes[each] = g_string_new(NULL);
	fragments->file_lists = g_string_new(NULL);
	return fragments;
}

void gs_fragments_free(GsIndexFragments *fragments)
{
	if (!fragments)
		return;
	for (GsIndexKind kind = 0; kind < GS_INDEX_COUNT; kind++)
		g_string_free(fragments->texts[kind], TRUE);
	gs_architecture_foreach (each)
		g_string_free(fragments->apt_indexes[each], TRUE);
	g_string_free(fragments->file_lists, TRUE);
	g_free(fragments);
}

static void add_stanza(GsIndexFragments *fragments, const char *control, const char *location,
		       const GsBuiltFile *file)
{
	g_string_append_printf(fragments->texts[GS_APT_PACKAGES],
			       "%sFilename: %s\nSize: %" G_GUINT64_FORMAT "\nSHA256: %s\n\n",
			       control, location, file->size, file->sha256);
}

void gs_fragments_add_deb(GsIndexFragments *fragments, const GsPackage *package,
			  const GsWriteOptions *options, const char *location,
			  const GsBuiltFile *file)
{
	g_autofree char *control = gs_deb_control(package, options);

	add_stanza(fragments, control, location, file);
	gs_file_list_add_planned(fragments->file_lists, location, package);
}

GS_MUST_CHECK static bool add_xml(GsIndexFragments *fragments, cr_Package *package, GError **error)
{
	g_autoptr(GError) failure = NULL;
	struct cr_XmlStruct xml = cr_xml_dump(package, &failure);
	char *texts[] = { xml.primary, xml.filelists, xml.other };

	if (failure)
		return gs_fail(error, GS_ERROR_FAILED, "%s", failure->message);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_string_append(fragments->texts[GS_YUM_PRIMARY + i], texts[i]);
		g_free(texts[i]);
	}
	return true;
}

GS_MUST_CHECK static bool add_header(GsIndexFragments *fragments, Header header,
				     struct cr_HeaderRangeStruct range, const char *location,
				     const GsBuiltFile *file, GError **error)
{
	cr_xml_dump_init();

	/* Published indexes have no changelog of an as-is package, and repair must match them. */
	int changelog_entries = gs_name_is_as_is_path(location) ? 0 : 1;
	g_autoptr(cr_Package) package =
		cr_package_from_header(header, changelog_entries, CR_HDRR_NONE, error);

	if (!package)
		return false;
	package->pkgId = g_string_chunk_insert(package->chunk, file->sha256);
	package->checksum_type = g_string_chunk_insert(package->chunk, "sha256");
	package->location_href = g_string_chunk_insert(package->chunk, location);
	package->size_package = file->size;
	package->time_file = package->time_build;
	package->rpm_header_start = range.start;
	package->rpm_header_end = range.end;
	gs_file_list_add_rpm(fragments->file_lists, location, header);
	return add_xml(fragments, package, error) || gs_fail_in(error, "cannot index %s", location);
}

bool gs_fragments_add_rpm(GsIndexFragments *fragments, const char *path, const char *location,
			  const GsBuiltFile *file, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_auto(Header) header = gs_rpm_read_header(path, error);

	if (!header)
		return false;

	struct cr_HeaderRangeStruct range = cr_get_header_byte_range(path, &failure);

	if (failure)
		return gs_fail(error, GS_ERROR_FAILED, "cannot index %s: %s", location,
			       failure->message);
	return add_header(fragments, header, range, location, file, error);
}

GS_MUST_CHECK static bool add_header_bytes(GsIndexFragments *fragments, GBytes *bytes,
					   const char *location, const GsBuiltFile *file,
					   GError **error)
{
	size_t len, magic = sizeof rpm_header_magic;
	const char *data = g_bytes_get_data(bytes, &len);
	g_auto(Header) header = headerImport((char *)data + magic, len - magic, HEADERIMPORT_COPY);

	return add_header(fragments, header, (struct cr_HeaderRangeStruct){ 0 }, location, file,
			  error);
}

bool gs_fragments_add_unwritten_rpm(GsIndexFragments *fragments, const GsPackage *package,
				    const GsWriteOptions *options, const char *location,
				    const GsBuiltFile *file, GError **error)
{
	g_autoptr(GBytes) bytes = gs_rpm_main_header(package, options, "", error);

	return bytes && add_header_bytes(fragments, bytes, location, file, error);
}

void gs_fragments_add_as_is_deb(GsIndexFragments *fragments, const GsListing *listing,
				const char *location, const GsBuiltFile *file)
{
	add_stanza(fragments, gs_as_is_fact(listing, GS_AS_IS_STANZA), location, file);
	gs_file_list_add_members(fragments->file_lists, location,
				 gs_as_is_fact(listing, GS_AS_IS_FILES));
}

bool gs_fragments_add_unwritten_as_is_rpm(GsIndexFragments *fragments, const GsListing *listing,
					  GsStore *store, const char *location,
					  const GsBuiltFile *file, GError **error)
{
	g_autoptr(GBytes) bytes = gs_as_is_rpm_header(listing, store, error);

	return bytes && add_header_bytes(fragments, bytes, location, file, error);
}

/*
 * The file holds one text for each GsIndexKind, in that order, and each ends with a NUL. The file
 * lists follow.
 */
char *gs_fragments_path(const GsBuild *build)
{
	return g_strdup_printf("records/entries/%s_%s-%u", build->name, build->version,
			       build->release);
}

bool gs_fragments_save(const GsIndexFragments *fragments, const GsBuild *build,
		       GsTransaction *transaction, GError **error)
{
	g_autofree char *path = gs_fragments_path(build);
	g_autoptr(GString) content = g_string_new(NULL);

	for (GsIndexKind kind = 0; kind < GS_INDEX_COUNT; kind++)
		g_string_append_len(content, fragments->texts[kind]->str,
				    fragments->texts[kind]->len + 1);
	g_string_append(content, fragments->file_lists->str);
	return gs_transaction_write_checked(transaction, path, content->str, content->len, error);
}

void gs_fragments_remove(const GsBuild *build, GsTransaction *transaction)
{
	g_autofree char *path = gs_fragments_path(build);

	gs_transaction_remove(transaction, path);
}

GS_MUST_CHECK static bool add_from_pool(GsIndexFragments *fragments, GsFormat format,
					const char *location, const GsBuiltFile *file,
					const GsTransaction *transaction, GError **error)
{
	g_autofree char *name = g_build_filename("public", gs_format_names[format], location, NULL);
	g_autofree char *path = gs_transaction_locate(transaction, name);

	if (format == GS_RPM)
		return gs_fragments_add_rpm(fragments, path, location, file, error);

	if (gs_name_is_as_is_path(location)) {
		g_autoptr(GsListing) listing = gs_as_is_read(path, NULL, error);

		if (listing)
			gs_fragments_add_as_is_deb(fragments, listing, location, file);
		return listing || gs_fail_in(error, "%s", path);
	}

	g_autoptr(GHashTable) control_files = gs_deb_read_control_files(path, error);

	if (!control_files)
		return false;
	add_stanza(fragments, g_hash_table_lookup(control_files, "control"), location, file);
	gs_file_list_add_deb(fragments->file_lists, location, control_files);
	return true;
}

bool gs_fragments_rebuild(const GsBuild *build, GsTransaction *transaction, GError **error)
{
	g_autoptr(GsIndexFragments) fragments = gs_fragments_new();

	gs_array_foreach (const GsBuiltPackage, package, build->packages) {
		for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++) {
			g_autofree char *path = gs_build_path(build, package, format);

			if (path && !add_from_pool(fragments, format, strchr(path, '/') + 1,
						   &package->files[format], transaction, error))
				return false;
		}
	}
	return gs_fragments_save(fragments, build, transaction, error);
}

/* A build's file of fragments. The texts point into its content. */
typedef struct {
	char *path;
	char *content;
	const char *texts[GS_INDEX_COUNT];
	const char *file_lists;
} Saved;

static void saved_clear(Saved *saved)
{
	g_free(saved->content);
	g_free(saved->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Saved, saved_clear)

GS_MUST_CHECK static bool read_saved(Saved *saved, const GsBuild *build,
				     const GsTransaction *transaction, GError **error)
{
	g_autofree char *name = gs_fragments_path(build);
	size_t len;

	saved->path = gs_transaction_locate(transaction, name);
	saved->content = gs_checked_read(saved->path, &len, error);
	if (!saved->content)
		return false;

	const char *at = saved->content;

	for (GsIndexKind kind = 0; kind < GS_INDEX_COUNT; kind++) {
		const char *end = memchr(at, '\0', saved->content + len - at);
		GsFormat format = kind == GS_APT_PACKAGES ? GS_DEB : GS_RPM;

		if (!end || (end > at) != gs_build_has_format(build, format))
			return gs_checked_fail_damaged(error, saved->path);
		saved->texts[kind] = at;
		at = end + 1;
	}
	saved->file_lists = at;
	return true;
}

GS_MUST_CHECK static bool add_saved(GsIndexFragments *fragments, const GsBuild *build,
				    const GsTransaction *transaction, GError **error)
{
	g_auto(Saved) saved = { 0 };

	if (!read_saved(&saved, build, transaction, error))
		return false;
	for (GsIndexKind kind = 0; kind < GS_INDEX_COUNT; kind++)
		g_string_append(fragments->texts[kind], saved.texts[kind]);
	gs_architecture_foreach (each)
		if (gs_build_serves(build, each))
			g_string_append(fragments->apt_indexes[each], saved.texts[GS_APT_PACKAGES]);
	g_string_append(fragments->file_lists, saved.file_lists);
	if (gs_build_has_format(build, GS_RPM))
		fragments->packages += build->packages->len;
	return true;
}

bool gs_fragments_check(const GsBuild *build, const GsTransaction *transaction, GError **error)
{
	g_auto(Saved) saved = { 0 };

	if (gs_build_is_as_is(build))
		return read_saved(&saved, build, transaction, error);

	g_autofree GsInstalledSize *sizes = gs_fragments_sizes(build, transaction, error);

	return sizes != NULL;
}

GsIndexFragments *gs_fragments_load(const GPtrArray *builds, const GsTransaction *transaction,
				    GError **error)
{
	g_autoptr(GsIndexFragments) fragments = gs_fragments_new();

	gs_array_foreach (const GsBuild, build, builds)
		if (!add_saved(fragments, build, transaction, error))
			return NULL;
	return g_steal_pointer(&fragments);
}

/* Reads the package at each cursor, and moves them on. XML escapes a "<" in a file's name. */
static bool read_size(const char **stanzas, const char **file_lists, GsInstalledSize *size)
{
	static const char field[] = "\nInstalled-Size: ";
	const char *number = strstr(*stanzas, field), *end = strstr(*file_lists, "</package>");

	if (!number || !end)
		return false;
	*stanzas = number + strlen(field);
	size->bytes = g_ascii_strtoull(*stanzas, NULL, 10) * 1024;
	for (const char *at = *file_lists; (at = memchr(at, '<', end - at)); at++)
		size->files += strncmp(at, "</file>", strlen("</file>")) == 0;
	*file_lists = end + 1;
	return true;
}

GsInstalledSize *gs_fragments_sizes(const GsBuild *build, const GsTransaction *transaction,
				    GError **error)
{
	g_auto(Saved) saved = { 0 };
	g_autofree GsInstalledSize *sizes = g_new0(GsInstalledSize, build->packages->len);

	if (!read_saved(&saved, build, transaction, error))
		return NULL;
	for (size_t i = 0; i < build->packages->len; i++) {
		if (!read_size(&saved.texts[GS_APT_PACKAGES], &saved.texts[GS_YUM_FILELISTS],
			       &sizes[i])) {
			gs_checked_fail_damaged(error, saved.path);
			return NULL;
		}
	}
	return g_steal_pointer(&sizes);
}

char *gs_fragments_xml(const GsIndexFragments *fragments, GsIndexKind kind)
{
	static const struct {
		const char *element;
		const char *namespaces;
	} roots[GS_INDEX_COUNT] = {
		[GS_YUM_PRIMARY] = { "metadata", "xmlns=\"" CR_XML_COMMON_NS
						 "\" xmlns:rpm=\"" CR_XML_RPM_NS "\"" },
		[GS_YUM_FILELISTS] = { "filelists", "xmlns=\"" CR_XML_FILELISTS_NS "\"" },
		[GS_YUM_OTHER] = { "otherdata", "xmlns=\"" CR_XML_OTHER_NS "\"" },
	};
	g_autofree char *start = g_strdup_printf(
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%s %s packages=\"%u\">\n",
		roots[kind].element, roots[kind].namespaces, fragments->packages);

	return g_strconcat(start, fragments->texts[kind]->str, "</", roots[kind].element, ">\n",
			   NULL);
}
