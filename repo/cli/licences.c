#include "repo/cli/licences.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/text.h"
#include "repo/cli/print.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
	const char *download;
	char *path;
	char *text;
	size_t len;
} Licence;

static void licence_free(Licence *licence)
{
	g_free(licence->path);
	g_free(licence->text);
	g_free(licence);
}

GS_MUST_CHECK static bool add_if_new(GPtrArray *licences, GsRepository *repository,
				     const GsDownload *download, const GsEntry *entry,
				     GError **error)
{
	g_autofree char *path = g_strdup_printf(
		"%s/licences/%.16s.txt", gs_repository_folder(repository), entry->member->sha256);

	gs_array_foreach (const Licence, licence, licences)
		if (g_str_equal(licence->path, path))
			return true;
	if (g_file_test(path, G_FILE_TEST_EXISTS))
		return true;

	Licence *licence = g_new(Licence, 1);

	*licence = (Licence){ .download = gs_path_name(download->path),
			      .path = g_steal_pointer(&path) };
	g_ptr_array_add(licences, licence);
	licence->text = gs_entry_read(entry, gs_repository_store(repository), &licence->len, error);
	return licence->text || gs_fail_in(error, "%s", download->path);
}

static void show(const Licence *licence)
{
	g_autofree char *text = gs_text_from_file(licence->text, licence->len);
	g_auto(GStrv) lines = g_strsplit(g_strdelimit(text, "\t\f", ' '), "\n", -1);

	gs_print("===== The licence of %s =====", licence->download);
	for (char **line = lines; *line; line++)
		gs_print("%s", *line);
}

GS_MUST_CHECK static bool ask(const GPtrArray *licences, GError **error)
{
	const char *which = licences->len == 1 ? "licence" : "licences";
	char answer[16] = "";

	gs_array_foreach (const Licence, licence, licences)
		show(licence);
	fflush(stdout);
	if (!isatty(STDIN_FILENO))
		return gs_fail(
			error, GS_ERROR_FAILED,
			"nothing was published: if you accept the %s above, add --accept-license",
			which);
	fprintf(stderr, "Do you accept the %s above? [yes/no] ", which);
	if (fgets(answer, sizeof answer, stdin) &&
	    g_regex_match_simple("^\\s*(y|yes|accept)\\s*$", answer, G_REGEX_CASELESS | G_REGEX_RAW,
				 0))
		return true;
	return gs_fail(error, GS_ERROR_FAILED,
		       "nothing was published, since you did not accept the %s", which);
}

bool gs_licences_accept(GsRepository *repository, const GPtrArray *downloads, bool accepted,
			GError **error)
{
	g_autoptr(GPtrArray) licences = gs_array_new(licence_free);

	gs_array_foreach (const GsDownload, download, downloads)
		gs_array_foreach (const GsComponent, component, download->components)
			if (component->licence &&
			    !add_if_new(licences, repository, download, component->licence, error))
				return false;
	if (licences->len > 0 && !accepted && !ask(licences, error))
		return false;
	gs_array_foreach (const Licence, licence, licences) {
		if (!gs_file_write(licence->path, licence->text, licence->len, error))
			return false;
		gs_print("Accepted the licence of %s: %s", licence->download, licence->path);
	}
	return true;
}
