#include "repo/core/names.h"

#include "builder/base/text.h"

#define PREFIX "gpu-stack-"
#define AS_IS_FOLDER "/as-is/"

char *gs_name_stack(const char *package)
{
	if (!g_str_has_prefix(package, PREFIX))
		return NULL;

	const char *series = package + strlen(PREFIX);
	size_t len = strspn(series, G_CSET_DIGITS ".");

	if (!memchr(series, '.', len) || (series[len] != '\0' && series[len] != '-'))
		return NULL;
	return g_strndup(series, len);
}

bool gs_name_is_entry_point(const char *package)
{
	g_autofree char *series = gs_name_stack(package);

	if (!series)
		return g_str_equal(package, PREFIX "release");

	const char *part = package + strlen(PREFIX) + strlen(series);

	return *part == '\0' || g_str_equal(part, "-toolkit");
}

bool gs_name_is_reserved(const char *package)
{
	return g_str_has_prefix(package, PREFIX) || g_str_equal(package, "gpu-stack") ||
	       g_str_equal(package, "gpu-doctor");
}

const char *gs_name_without_zero_epoch(const char *version)
{
	return g_str_has_prefix(version, "0:") ? version + 2 : version;
}

char *gs_name_rpm_version(const char *epoch, const char *version, const char *release)
{
	return epoch && *epoch && !g_str_equal(epoch, "0")
		       ? g_strdup_printf("%s:%s-%s", epoch, version, release)
		       : g_strdup_printf("%s-%s", version, release);
}

const char *gs_name_architecture(GsFormat format, GsArchitecture architecture)
{
	return format == GS_DEB ? gs_architectures[architecture].deb
				: gs_architectures[architecture].name;
}

const char *gs_name_for_all(GsFormat format)
{
	return format == GS_DEB ? "all" : "noarch";
}

char *gs_name_apt_folder(GsArchitecture architecture)
{
	return g_strdup_printf("main/binary-%s/", gs_architectures[architecture].deb);
}

char *gs_name_pool_path(GsFormat format, const char *package, const char *version,
			GsArchitecture architecture)
{
	const char *word = gs_name_architecture(format, architecture);

	return format == GS_DEB ? g_strdup_printf("pool/main/%s_%s_%s.deb", package, version, word)
				: g_strdup_printf("packages/%s-%s.%s.rpm", package, version, word);
}

char *gs_name_public_path(GsFormat format, const char *package, const char *version,
			  GsArchitecture architecture)
{
	g_autofree char *location = gs_name_pool_path(format, package, version, architecture);

	return g_strconcat(gs_format_names[format], "/", location, NULL);
}

/* File names leave out the epoch, and the manifest allows no "^". */
char *gs_name_as_is_path(GsFormat format, const char *digest, const char *package,
			 const char *version, const char *architecture)
{
	const char *colon = strchr(version, ':');
	g_autofree char *plain = g_strdelimit(g_strdup(colon ? colon + 1 : version), "^", '_');

	return format == GS_DEB ? g_strdup_printf("deb/pool" AS_IS_FOLDER "%.16s/%s_%s_%s.deb",
						  digest, package, plain, architecture)
				: g_strdup_printf("rpm/packages" AS_IS_FOLDER "%.16s/%s-%s.%s.rpm",
						  digest, package, plain, architecture);
}

bool gs_name_is_as_is_path(const char *path)
{
	return strstr(path, AS_IS_FOLDER) != NULL;
}

bool gs_name_is_path_for_all(const char *path)
{
	return g_str_has_suffix(path, "_all.deb") || g_str_has_suffix(path, ".noarch.rpm");
}

char **gs_name_split_deb(const char *path)
{
	if (!g_str_has_suffix(path, ".deb") || gs_name_is_as_is_path(path))
		return NULL;

	const char *file = gs_path_name(path);
	g_autofree char *stem = g_strndup(file, strlen(file) - strlen(".deb"));
	g_auto(GStrv) words = g_strsplit(stem, "_", -1);
	char *release = g_strv_length(words) == 3 ? strrchr(words[1], '-') : NULL;
	GsArchitecture architecture;

	if (!release || !gs_architecture_parse(words[2], &architecture))
		return NULL;
	*release++ = '\0';

	g_autofree char *name = gs_qualified_name(words[0], architecture);

	return g_strdupv((char *[]){ name, words[1], release, NULL });
}
