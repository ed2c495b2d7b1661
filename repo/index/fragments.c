#include "repo/index/fragments.h"

#include "builder/base/array.h"

#include <createrepo_c/createrepo_c.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cr_Package, cr_package_free)

GsIndexFragments *gs_fragments_new(void)
{
	GsIndexFragments *fragments = g_new0(GsIndexFragments, 1);

	for (GsIndexKind kind = 0; kind < GS_INDEX_COUNT; kind++)
		fragments->texts[kind] = g_string_new(NULL);
	return fragments;
}

void gs_fragments_free(GsIndexFragments *fragments)
{
	if (!fragments)
		return;
	for (GsIndexKind kind = 0; kind < GS_INDEX_COUNT; kind++)
		g_string_free(fragments->texts[kind], TRUE);
	g_free(fragments);
}

void gs_fragments_add_deb(GsIndexFragments *fragments, const char *control, const char *location,
			  const GsBuiltFile *file)
{
	g_string_append_printf(fragments->texts[GS_APT_PACKAGES],
			       "%sFilename: %s\nSize: %" G_GUINT64_FORMAT "\nSHA256: %s\n\n",
			       control, location, file->size, file->sha256);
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

bool gs_fragments_add_rpm(GsIndexFragments *fragments, const char *path, const char *location,
			  const GsBuiltFile *file, int64_t time, GError **error)
{
	g_autoptr(GError) failure = NULL;

	cr_package_parser_init();
	cr_xml_dump_init();

	g_autoptr(cr_Package) package = cr_package_from_rpm_base(path, 0, CR_HDRR_NONE, error);

	if (!package)
		return false;

	struct cr_HeaderRangeStruct range = cr_get_header_byte_range(path, &failure);

	if (failure)
		return gs_fail(error, GS_ERROR_FAILED, "cannot index %s: %s", location,
			       failure->message);

	package->pkgId = g_string_chunk_insert(package->chunk, file->sha256);
	package->checksum_type = g_string_chunk_insert(package->chunk, "sha256");
	package->location_href = g_string_chunk_insert(package->chunk, location);
	package->size_package = file->size;
	package->time_file = time;
	package->rpm_header_start = range.start;
	package->rpm_header_end = range.end;

	return add_xml(fragments, package, error) || gs_fail_in(error, "cannot index %s", location);
}

/* The file holds one text for each GsIndexKind, in that order, and each ends with a NUL. */
static char *fragments_path(const GsBuild *build)
{
	return g_strdup_printf("records/entries/%s_%s-%u", build->name, build->version,
			       build->release);
}

bool gs_fragments_save(const GsIndexFragments *fragments, const GsBuild *build,
		       GsTransaction *transaction, GError **error)
{
	g_autofree char *path = fragments_path(build);
	g_autoptr(GString) content = g_string_new(NULL);

	for (GsIndexKind kind = 0; kind < GS_INDEX_COUNT; kind++)
		g_string_append_len(content, fragments->texts[kind]->str,
				    fragments->texts[kind]->len + 1);
	return gs_transaction_write(transaction, path, content->str, content->len, 0644, error);
}

void gs_fragments_remove(const GsBuild *build, GsTransaction *transaction)
{
	g_autofree char *path = fragments_path(build);

	gs_transaction_remove(transaction, path);
}

GS_MUST_CHECK static bool add_saved(GsIndexFragments *fragments, const char *path, GError **error)
{
	g_autofree char *content = NULL;
	size_t len, at = 0;

	if (!g_file_get_contents(path, &content, &len, error))
		return false;
	for (GsIndexKind kind = 0; kind < GS_INDEX_COUNT; kind++) {
		const char *end = memchr(content + at, '\0', len - at);

		if (!end || end == content + at)
			return gs_fail(error, GS_ERROR_FAILED, "%s is damaged", path);
		g_string_append(fragments->texts[kind], content + at);
		at = end + 1 - content;
	}
	return true;
}

GsIndexFragments *gs_fragments_load(const GPtrArray *builds, const GsTransaction *transaction,
				    GError **error)
{
	g_autoptr(GsIndexFragments) fragments = gs_fragments_new();

	gs_array_foreach (const GsBuild, build, builds) {
		g_autofree char *name = fragments_path(build);
		g_autofree char *path = gs_transaction_locate(transaction, name);

		if (!add_saved(fragments, path, error))
			return NULL;
		fragments->packages += build->packages->len;
	}
	return g_steal_pointer(&fragments);
}

/* Reads the package at each cursor, and moves the cursors on. XML escapes a "<" in a file's name.
 */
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
	g_autoptr(GsIndexFragments) fragments = gs_fragments_new();
	g_autofree GsInstalledSize *sizes = g_new0(GsInstalledSize, build->packages->len);
	g_autofree char *name = fragments_path(build);
	g_autofree char *path = gs_transaction_locate(transaction, name);

	if (!add_saved(fragments, path, error))
		return NULL;

	const char *stanzas = fragments->texts[GS_APT_PACKAGES]->str;
	const char *file_lists = fragments->texts[GS_YUM_FILELISTS]->str;

	for (size_t i = 0; i < build->packages->len; i++) {
		if (!read_size(&stanzas, &file_lists, &sizes[i])) {
			gs_fail(error, GS_ERROR_FAILED, "%s is damaged", path);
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
