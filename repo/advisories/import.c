#include "repo/advisories/import.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/text.h"
#include "builder/input/input.h"
#include "repo/advisories/csaf.h"
#include "repo/advisories/table.h"
#include "repo/publish/publish.h"
#include "repo/publish/reissue.h"

typedef struct {
	GsInputVisitor visitor;
	const char *name;
	const GsWording *wording;
	GsAdvisoryTable *table;
	const char *today;
	GsImport *import;
} Importer;

void gs_import_free(GsImport *import)
{
	if (!import)
		return;
	g_ptr_array_unref(import->problems);
	g_ptr_array_unref(import->notes);
	g_clear_pointer(&import->published, g_ptr_array_unref);
	g_free(import->date);
	g_free(import);
}

GS_MUST_CHECK static bool add_bulletin(Importer *importer, const char *name, const char *text,
				       GError **error)
{
	g_autofree char *cause = NULL;
	GsBulletin *bulletin = gs_csaf_read(text, importer->wording, &cause, error);
	GsImport *import = importer->import;

	if (!bulletin)
		return false;

	g_autofree char *id = g_strdup(bulletin->id);

	*(bulletin->products->len > 0 ? &import->ours : &import->others) += 1;
	if (!gs_advisory_table_add(importer->table, bulletin, importer->today))
		g_ptr_array_add(import->notes,
				g_strdup_printf("%s: a later revision of bulletin %s is known, and "
						"stays",
						name, id));
	else if (cause)
		g_ptr_array_add(import->problems,
				g_strdup_printf("%s: bulletin %s is not fully understood: %s", name,
						id, cause));
	return true;
}

GS_MUST_CHECK static bool add_member(Importer *importer, const char *name, uint64_t size,
				     GsSource *content, GError **error)
{
	if (size > GS_MAX_BULLETIN_SIZE)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "it is larger than the limit of %d MiB",
			       GS_MAX_BULLETIN_SIZE >> 20);

	g_autofree char *bytes = g_malloc(size + 1);

	if (gs_source_read_full(content, bytes, size, error) < 0)
		return false;

	g_autofree char *text = gs_text_from_file(bytes, size);

	return add_bulletin(importer, name, text, error);
}

/* Hidden files, such as the ._NAME that macOS adds, never count. A link may lead to a folder. */
static bool may_hold_bulletins(const GsInputMember *member)
{
	const char *file = gs_path_name(member->path);

	if (member->type == GS_FOLDER)
		return false;
	return gs_text_matches(file, "(?i)^[^.].*\\.json\\z") ||
	       (member->type == GS_SYMLINK && !strchr(file, '.'));
}

/* One bad file must not hold back the others' warnings, so it is named and the walk goes on. */
GS_MUST_CHECK static bool visit_member(GsInputVisitor *visitor, const GsInputMember *member,
				       GsSource *content, GError **error G_GNUC_UNUSED)
{
	Importer *importer = (Importer *)visitor;

	if (!may_hold_bulletins(member))
		return true;

	g_autofree char *name = g_build_filename(importer->name, member->path, NULL);
	g_autoptr(GError) failure = NULL;

	if (!content)
		gs_fail(&failure, GS_ERROR_BAD_INPUT,
			"it is a link, which is not followed; import what it leads to");
	else if (add_member(importer, name, member->size, content, &failure) ||
		 failure->code == GS_ERROR_UNRECOGNISED)
		return true;
	g_ptr_array_add(importer->import->problems,
			g_strdup_printf("%s: %s", name, failure->message));

	/* Only NVIDIA's ID/ID.json is surely a bulletin, which later audits must call missing. */
	g_autofree char *id = g_strndup(gs_path_name(name), strcspn(gs_path_name(name), "."));

	if (gs_text_matches(name, "(?i)(^|/)(\\d{1,10})/\\2\\.json\\z"))
		gs_advisory_table_add_unreadable(importer->table, id);
	return true;
}

GS_MUST_CHECK static bool enter(GsInputVisitor *visitor G_GNUC_UNUSED,
				const GsInputContainer *container G_GNUC_UNUSED,
				GError **error G_GNUC_UNUSED)
{
	return true;
}

GS_MUST_CHECK static bool leave(GsInputVisitor *visitor G_GNUC_UNUSED,
				const char *verified G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	return true;
}

/* A file that is not an archive is taken for a bulletin. */
GS_MUST_CHECK static bool read_path(Importer *importer, const char *path, GError **error)
{
	g_autoptr(GsNestingPatterns) none = gs_nesting_patterns_new();
	g_autoptr(GError) failure = NULL;
	GsInputIdentity identity;

	if (gs_input_read(path, none, &importer->visitor, NULL, &identity, &failure))
		return true;
	if (failure->code != GS_ERROR_UNRECOGNISED || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}

	g_autoptr(GsSource) content = gs_source_new_file(path, 0, error);

	return content && add_member(importer, importer->name, identity.size, content, error);
}

/* The clock is asked, since SOURCE_DATE_EPOCH may lie before the bulletins. */
static char *latest_possible_day(void)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autoptr(GDateTime) tomorrow = g_date_time_add_days(now, 1);

	return g_date_time_format(tomorrow, "%F");
}

GS_MUST_CHECK static GPtrArray *publish(GsRepository *repository, const GsAdvisoryTable *table,
					GError **error)
{
	GsRecords *records = gs_repository_records(repository);
	g_autofree char *text = gs_advisory_table_text(table);

	if (g_strcmp0(text, records->advisories) == 0)
		return g_ptr_array_new();
	g_free(records->advisories);
	records->advisories = g_steal_pointer(&text);

	g_autoptr(GPtrArray) results = gs_reissue_prepare(repository, GS_ACTION_AUDIT, error);

	return results && gs_publish_commit(repository, error) ? g_steal_pointer(&results) : NULL;
}

GsImport *gs_advisories_import(GsRepository *repository, const GsWording *wording, const char *path,
			       const char *name, GError **error)
{
	g_autoptr(GsAdvisoryTable) table =
		gs_advisory_table_parse(gs_repository_records(repository)->advisories);
	g_autofree char *today = latest_possible_day();
	g_autoptr(GsImport) import = g_new0(GsImport, 1);
	Importer importer = { { enter, visit_member, leave }, name, wording, table, today, import };

	import->problems = gs_array_new(g_free);
	import->notes = gs_array_new(g_free);
	if (!read_path(&importer, path, error)) {
		gs_fail_in(error, "%s", name);
		return NULL;
	}
	if (import->ours + import->others + import->problems->len == 0) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "%s holds no bulletin, such as 5703.json", name);
		return NULL;
	}
	import->date = g_strdup(table->date);
	import->published = publish(repository, table, error);
	return import->published ? g_steal_pointer(&import) : NULL;
}
