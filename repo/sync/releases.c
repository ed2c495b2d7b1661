#include "repo/sync/releases.h"

#include "builder/base/array.h"
#include "builder/base/http-client.h"
#include "builder/base/text.h"
#include "builder/scan/checksum-files.h"
#include "builder/scan/redistrib.h"

#define VERSION "\\d{1,6}(?:\\.\\d{1,6}){1,4}"
/* NCCL is said to have an index for each CUDA. */
#define INDEX_NAME "redistrib_(" VERSION ")(?:[-_]cuda(\\d\\d(?:\\.\\d\\d?)?))?\\.json"

static void file_free(GsReleaseFile *file)
{
	g_free(file->component);
	g_free(file->cuda);
	g_free(file->url);
	g_free(file->sha256);
	g_free(file);
}

void gs_release_free(GsRelease *release)
{
	if (!release)
		return;
	g_ptr_array_unref(release->components);
	g_ptr_array_unref(release->files);
	g_free(release);
}

/* Returns the match and its two groups, for each distinct match in the page. */
GS_MUST_CHECK static GPtrArray *find_in_page(GsSources *sources, const char *url,
					     const char *pattern, GError **error)
{
	const char *text;

	if (!gs_sources_read(sources, url, &text, error))
		return NULL;

	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GMatchInfo) match = NULL;
	GPtrArray *found = gs_array_new(g_strfreev);

	for (g_regex_match(regex, text ? text : "", 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_auto(GStrv) groups = g_new0(char *, 4);

		for (int i = 0; i < 3; i++) {
			groups[i] = g_match_info_fetch(match, i);
			groups[i] = groups[i] ? groups[i] : g_strdup("");
		}
		if (g_hash_table_contains(seen, groups[0]))
			continue;
		g_hash_table_add(seen, groups[0]);
		g_ptr_array_add(found, g_steal_pointer(&groups));
	}
	return found;
}

static char *index_folder(const GsSources *sources, const char *product)
{
	const char *folder = gs_yaml_text(gs_sources_product(sources, product), "index");

	return folder ? gs_sources_fill(folder, "product", product) : NULL;
}

char *gs_releases_list_address(const GsSources *sources, const char *product)
{
	g_autofree char *folder = index_folder(sources, product);
	const GsYaml *list =
		gs_yaml_item(gs_yaml_get(gs_sources_product(sources, product), "lists"), 0);

	return folder || list ? gs_sources_shown(sources, folder ? folder : list->text) : NULL;
}

/* A login form or a proxy's notice must not pass for a list that has lost its releases. */
GS_MUST_CHECK static bool add_versions(GsSources *sources, const char *url, const char *pattern,
				       GPtrArray *versions, GError **error)
{
	g_autoptr(GPtrArray) found = find_in_page(sources, url, pattern, error);
	g_autofree char *shown = gs_sources_shown(sources, url);
	const char *text;

	if (!found || !gs_sources_read(sources, url, &text, error))
		return false;
	if (text && *text && found->len == 0)
		return gs_fail(error, GS_ERROR_FAILED,
			       "%s lists no release: it is probably an error page or a login form",
			       shown);
	gs_array_foreach (char *, groups, found)
		if (gs_text_matches(groups[1], "^" VERSION "\\z"))
			gs_strings_add(versions, groups[1]);
	return true;
}

static int compare_newest_first(const char *a, const char *b)
{
	return gs_version_compare(b, a);
}

GPtrArray *gs_releases_list(GsSources *sources, const char *product, GError **error)
{
	const GsYaml *source = gs_sources_product(sources, product);
	g_autofree char *folder = index_folder(sources, product);
	g_autoptr(GPtrArray) versions = gs_array_new(g_free);

	if (folder && !add_versions(sources, folder, INDEX_NAME, versions, error))
		return NULL;
	gs_yaml_foreach (list, gs_yaml_get(source, "lists"))
		if (!add_versions(sources, list->text, gs_yaml_text(source, "find-version"),
				  versions, error))
			return NULL;
	gs_yaml_foreach (list, versions->len > 0 ? gs_yaml_get(source, "lists") : NULL)
		gs_sources_note_missing(sources, list->text);
	gs_array_sort(versions, (GCompareFunc)compare_newest_first);
	return g_steal_pointer(&versions);
}

static GsReleaseFile *add_file(GsRelease *release, const char *component, const char *cuda,
			       const char *url, const char *sha256)
{
	GsReleaseFile *file = g_new(GsReleaseFile, 1);

	*file = (GsReleaseFile){ g_strdup(component), g_strdup(cuda), g_strdup(url),
				 g_strdup(sha256), 0 };
	gs_strings_add(release->components, component);
	g_ptr_array_add(release->files, file);
	return file;
}

/* With a NULL `component`, any will do. */
static bool has_build(const GsRedistrib *index, const char *component, GsArchitecture architecture)
{
	gs_array_foreach (const GsRedistribArchive, archive, index->archives)
		if ((!component || g_str_equal(archive->component, component)) &&
		    g_str_equal(archive->platform, gs_architectures[architecture].platform))
			return true;
	return false;
}

/* What suits all, such as samples, makes no release where only other architectures have builds. */
static bool is_only_for_others(const GsRedistrib *index, GsArchitecture architecture)
{
	gs_architecture_foreach (each)
		if (has_build(index, NULL, each))
			return !has_build(index, NULL, architecture);
	return false;
}

static bool suits_platform(const GsRedistrib *index, const GsRedistribArchive *archive,
			   GsArchitecture architecture)
{
	if (g_str_equal(archive->platform, "linux-all"))
		return !has_build(index, archive->component, architecture) &&
		       !is_only_for_others(index, architecture);
	return g_str_equal(archive->platform, gs_architectures[architecture].platform);
}

GS_MUST_CHECK static bool add_archives(GsRelease *release, const char *text, const char *folder,
				       const char *cuda, GError **error)
{
	g_autoptr(GsRedistrib) index = gs_redistrib_parse(text, error);

	if (!index)
		return false;
	gs_strings_add_all(release->components, index->components);
	gs_array_foreach (const GsRedistribArchive, archive, index->archives) {
		if (!suits_platform(index, archive, release->architecture))
			continue;

		g_autofree char *url = gs_url_join(folder, archive->relative_path);
		const char *variant = archive->variant + strspn(archive->variant, "cuda");
		GsReleaseFile *file =
			add_file(release, archive->component, *archive->variant ? variant : cuda,
				 url, archive->sha256);

		if (!*archive->sha256 || !g_ascii_string_to_unsigned(archive->size, 10, 1,
								     G_MAXINT64, &file->size, NULL))
			return gs_fail(error, GS_ERROR_BAD_INPUT, "%.80s lacks its size or digest",
				       archive->component);
	}
	return true;
}

GS_MUST_CHECK static bool add_index(GsSources *sources, GsRelease *release, const char *folder,
				    const char *name, const char *cuda, GError **error)
{
	g_autofree char *url = gs_url_join(folder, name);
	g_autofree char *shown = gs_sources_shown(sources, url);
	const char *text;

	if (!gs_sources_read(sources, url, &text, error))
		return false;
	return !text || add_archives(release, text, folder, cuda, error) ||
	       gs_fail_in(error, "%s is not an index, but perhaps an error page", shown);
}

GS_MUST_CHECK static bool add_indexes(GsSources *sources, GsRelease *release, const char *folder,
				      const char *version, GError **error)
{
	g_autoptr(GPtrArray) found = find_in_page(sources, folder, INDEX_NAME, error);
	g_autofree char *usual = g_strdup_printf("redistrib_%s.json", version);

	if (!found)
		return false;
	/* A mirror may not list its folders. */
	if (found->len == 0)
		return add_index(sources, release, folder, usual, "", error);
	gs_array_foreach (char *, groups, found) {
		unsigned before = release->components->len + release->files->len;
		g_autofree char *shown = gs_sources_shown(sources, folder);

		if (!g_str_equal(groups[1], version))
			continue;
		if (!add_index(sources, release, folder, groups[0], groups[2], error))
			return false;
		/* Passing over it would take an older release for the newest. */
		if (release->components->len + release->files->len == before)
			return gs_fail(error, GS_ERROR_FAILED, "%s lists %s, but lacks it (404)",
				       shown, groups[0]);
	}
	return true;
}

/* Adds a file that no index describes, if it exists. Its digest may lie beside it. */
GS_MUST_CHECK static bool add_loose_file(GsSources *sources, GsRelease *release,
					 const char *product, const char *url, const char *cuda,
					 GError **error)
{
	g_autofree char *beside = g_strconcat(url, ".sha256sum", NULL);
	g_autofree char *shown = gs_sources_shown(sources, beside);
	g_autoptr(GPtrArray) checksums = gs_expected_checksums_new();
	const char *text;
	uint64_t size;
	bool exists;

	if (!gs_sources_probe(sources, url, &exists, &size, error))
		return false;
	if (!exists)
		return true;
	if (!gs_sources_read(sources, beside, &text, error))
		return false;

	bool has_checksum = text && gs_expected_checksums_parse(checksums, gs_path_name(beside),
								text, strlen(text));
	const GsExpectedChecksum *checksum = gs_array_at(checksums, 0);

	if (text && (!has_checksum || checksum->kind != GS_SHA256))
		return gs_fail(error, GS_ERROR_FAILED,
			       "%s has no SHA-256: it is probably an error page", shown);
	add_file(release, product, cuda, url, checksum ? checksum->digest : "")->size = size;
	return true;
}

GS_MUST_CHECK static bool add_folder(GsSources *sources, GsRelease *release, const char *product,
				     const char *version, GError **error)
{
	const GsYaml *source = gs_sources_product(sources, product);
	g_autofree char *folder =
		gs_sources_fill(gs_yaml_text(source, "folder"), "version", version);
	g_autoptr(GPtrArray) found =
		find_in_page(sources, folder, gs_yaml_text(source, "find-file"), error);

	gs_array_foreach (char *, groups, found) {
		g_autofree char *name = g_uri_unescape_string(groups[1], "/");
		g_autofree char *url = name ? gs_url_join(folder, name) : NULL;

		if (url && !add_loose_file(sources, release, product, url, groups[2], error))
			return false;
	}
	return found != NULL;
}

GsRelease *gs_release_load(GsSources *sources, const char *product, const char *version,
			   GError **error)
{
	const GsYaml *source = gs_sources_product(sources, product);
	g_autofree char *folder = index_folder(sources, product);
	g_autoptr(GsRelease) release = g_new(GsRelease, 1);

	*release = (GsRelease){ gs_sources_architecture(sources), gs_array_new(g_free),
				gs_array_new(file_free) };
	if (folder && !add_indexes(sources, release, folder, version, error))
		return NULL;
	if (release->files->len == 0 && gs_yaml_get(source, "folder") &&
	    !add_folder(sources, release, product, version, error))
		return NULL;
	gs_yaml_foreach (address, gs_yaml_get(source, "files")) {
		g_autofree char *url = gs_sources_fill(address->text, "version", version);

		if (release->files->len == 0 &&
		    !add_loose_file(sources, release, product, url, "", error))
			return NULL;
	}
	return g_steal_pointer(&release);
}
