#include "repo/sync/lookup.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/base/tsv.h"
#include "builder/recipe/spelling.h"
#include "repo/sync/choice.h"
#include "repo/sync/companions.h"

enum {
	/* A message names this many versions on each side of an unknown one. */
	NEIGHBOURS = 2
};

void gs_lookup_free(GsLookup *lookup)
{
	g_free(lookup->series);
	g_free(lookup->patched);
	g_free(lookup->chosen);
	g_free(lookup);
}

static bool is_latest(const char *wanted)
{
	return g_str_equal(wanted, GS_LATEST);
}

/* A label has fewer numbers than its archives: 9.10.2 holds 9.10.2.21. */
static bool may_match(const char *label, const char *wanted)
{
	return is_latest(wanted) || gs_version_within(label, wanted) ||
	       gs_version_within(wanted, label);
}

static bool suits(const GsLookup *lookup, const GPtrArray *files, const char *label,
		  const char *wanted)
{
	const GsReleaseFile *first = gs_array_at(files, 0);
	g_autofree char *version = first ? gs_archive_version(first->url) : NULL;

	return first &&
	       (is_latest(wanted) || gs_version_within(label, wanted) ||
		(*lookup->series && gs_version_within(version, wanted))) &&
	       (!lookup->patched || gs_version_compare(version, lookup->patched) > 0);
}

GS_MUST_CHECK static bool take(const GsLookup *lookup, const GsRelease *release, const char *label,
			       GError **error)
{
	g_autoptr(GPtrArray) files = gs_release_choose(release, lookup->source, lookup->series,
						       lookup->recipes, lookup->entry->left_out);

	gs_lock_entry_set_release(lookup->entry, label);
	gs_array_foreach (const GsReleaseFile, file, files) {
		const GsStatedDownload stated = { file->url, file->size, file->sha256,
						  *file->sha256 != '\0', file->cuda };

		if (!gs_lock_file_add_download(lookup->lock, lookup->entry, &stated, error))
			return gs_fail_in(error, "NVIDIA's index of %s", label);
	}
	return true;
}

/* Sets *label and *found to the first of the labels' releases that suits, or leaves them NULL. */
GS_MUST_CHECK static bool search(const GsLookup *lookup, const GPtrArray *labels,
				 const char *wanted, const char **label, GsRelease **found,
				 GError **error)
{
	g_autofree char *patched_series = gs_version_series(lookup->patched ? lookup->patched : "");

	gs_array_foreach (const char, candidate, labels) {
		if (!may_match(candidate, wanted) ||
		    (lookup->patched && !gs_version_within(candidate, patched_series)))
			continue;

		g_autoptr(GsRelease) release =
			gs_release_load(lookup->sources, lookup->entry->product, candidate, error);

		if (!release)
			return false;

		g_autoptr(GPtrArray) files = gs_release_choose(
			release, lookup->source, lookup->series, lookup->recipes, NULL);

		if (suits(lookup, files, candidate, wanted)) {
			*label = candidate;
			*found = g_steal_pointer(&release);
			break;
		}
	}
	return true;
}

/* `versions` has the newest first. */
static bool fail_unknown_version(const GsLockEntry *entry, const GPtrArray *versions,
				 GError **error)
{
	g_autoptr(GPtrArray) nearest = g_ptr_array_new();
	size_t newer = 0;

	gs_array_foreach (const char, version, versions)
		newer += gs_version_compare(version, entry->wanted) > 0;
	for (size_t i = MIN(newer + NEIGHBOURS, versions->len);
	     i-- > newer - MIN(newer, NEIGHBOURS);)
		if (!gs_version_within(versions->pdata[i], entry->wanted))
			g_ptr_array_add(nearest, versions->pdata[i]);

	g_autofree char *list = gs_strings_join(nearest, ", ");

	return gs_fail(
		error, GS_ERROR_NOT_FOUND,
		"NVIDIA has no %s %s%s%s%s\nA download that you have needs no such line: name "
		"it under 'files'.",
		entry->product, entry->wanted, entry->where, *list ? "; the nearest are " : "",
		list);
}

static bool fail_without_list(const GsLookup *lookup, GError **error)
{
	const char *product = lookup->entry->product;
	g_autofree char *address = gs_releases_list_address(lookup->sources, product);
	g_autoptr(GPtrArray) known = gs_sources_addons(lookup->sources);
	g_autofree char *all = gs_strings_join(known, ", ");
	GsSpelling spelling = { .typed = product };

	if (!*lookup->series || gs_strings_contain(known, product))
		return gs_fail(error, GS_ERROR_FAILED,
			       "cannot find %s %s: there is no list of releases at %s (404)",
			       product, lookup->entry->wanted, address ? address : "any address");
	gs_array_foreach (const char, name, known)
		gs_spelling_consider(&spelling, name);
	if (spelling.nearest)
		return gs_spelling_fail(&spelling, "product", error);
	return gs_fail(error, GS_ERROR_BAD_INPUT,
		       "there is no product '%s' at %s; the known ones are %s", product,
		       address ? address : "any address", all);
}

static bool fail_unsuited(const GsLookup *lookup, const GPtrArray *labels, GError **error)
{
	const GsLockEntry *entry = lookup->entry;
	g_autoptr(GsRelease) release = NULL;
	const char *label = NULL;

	if (!search(lookup, labels, GS_LATEST, &label, &release, error))
		return false;
	if (lookup->patched)
		return gs_fail(error, GS_ERROR_NOT_FOUND,
			       "%s %s is not a patch of %s, which CUDA %s has%s%s%s",
			       entry->product, entry->wanted, lookup->patched, entry->stack,
			       entry->where, label ? "; the newest is " : "", label ? label : "");
	return gs_fail(error, GS_ERROR_NOT_FOUND, "%s %s has no build for CUDA %s%s%s%s",
		       entry->product, entry->wanted, lookup->series, entry->where,
		       label ? "; the newest that has is " : "", label ? label : "");
}

static bool fail_unresolved(const GsLookup *lookup, const GPtrArray *labels, GError **error)
{
	if (labels->len == 0)
		return fail_without_list(lookup, error);
	gs_array_foreach (const char, label, *lookup->series ? labels : NULL)
		if (is_latest(lookup->entry->wanted) ||
		    gs_version_within(label, lookup->entry->wanted))
			return fail_unsuited(lookup, labels, error);
	return fail_unknown_version(lookup->entry, labels, error);
}

/* The indexes cannot tell whether an old version exists, but our tables may. */
GS_MUST_CHECK static bool leave_to_lab(const GsLookup *lookup, const GsYaml *by_hand,
				       GError **error)
{
	const char *path = gs_yaml_text(by_hand, "table");
	const char *from = gs_yaml_text(by_hand, "from");
	GsLockEntry *entry = lookup->entry;

	if (from && !may_match(from, entry->wanted) && gs_version_compare(entry->wanted, from) < 0)
		return gs_fail(error, GS_ERROR_NOT_FOUND, "NVIDIA has no %s before %s%s",
			       entry->product, from, entry->where);
	entry->is_by_hand = true;
	if (!path)
		return true;

	g_autoptr(GsTsv) table = gs_tsv_load(gs_recipes_specs(lookup->recipes), path, error);
	g_autoptr(GPtrArray) versions = g_ptr_array_new();

	if (!table || !gs_tsv_require_column(table, "version", error))
		return false;
	for (size_t row = gs_tsv_rows(table); row-- > 0;) {
		const char *version = gs_tsv_cell(table, row, "version");

		if (!strchr(entry->wanted, '.') && gs_version_within(version, entry->wanted))
			return gs_fail(
				error, GS_ERROR_BAD_INPUT,
				"%s %s has no index to choose from; name a release, such as %s",
				entry->product, entry->wanted, version);
		if (may_match(version, entry->wanted))
			return true;
		g_ptr_array_add(versions, (char *)version);
	}
	return fail_unknown_version(entry, versions, error);
}

/* Tells whether NVIDIA's indexes can have no release for this line. */
static bool is_by_hand(const GsLookup *lookup, const GsYaml *by_hand)
{
	const char *below = gs_yaml_text(by_hand, "below");
	const char *cuda_below = gs_yaml_text(by_hand, "cuda-below");
	const char *wanted = lookup->entry->wanted;

	if (!below)
		return by_hand != NULL;
	if (is_latest(wanted) || gs_version_within(below, wanted))
		return cuda_below && gs_version_compare(lookup->series, cuda_below) < 0;
	return gs_version_compare(wanted, below) < 0;
}

bool gs_lookup_take(const GsLookup *lookup, bool *is_behind, GError **error)
{
	const GsLockEntry *entry = lookup->entry;
	const GsYaml *by_hand = gs_yaml_get(lookup->source, "by-hand");

	if (lookup->patched && !*lookup->patched)
		return gs_fail(error, GS_ERROR_NOT_FOUND, "CUDA %s has no archive of %s to patch%s",
			       entry->stack, gs_yaml_text(lookup->source, "updates"), entry->where);
	if (is_by_hand(lookup, by_hand))
		return leave_to_lab(lookup, by_hand, error);

	g_autoptr(GPtrArray) labels = gs_releases_list(lookup->sources, entry->product, error);
	g_autoptr(GPtrArray) exact = g_ptr_array_new();
	g_autoptr(GsRelease) release = NULL;
	char *wanted = lookup->chosen ? lookup->chosen : entry->wanted;
	const char *label = NULL;

	if (!labels ||
	    (!lookup->chosen && !search(lookup, labels, wanted, &label, &release, error)))
		return false;
	/* No list has every driver, and a mirror may have no lists. */
	if (strchr(wanted, '.'))
		g_ptr_array_add(exact, wanted);
	if (!release && !search(lookup, exact, wanted, &label, &release, error))
		return false;
	*is_behind = lookup->floor && labels->len > 0 &&
		     (!label || gs_version_compare(label, lookup->floor) < 0);
	if (*is_behind)
		return true;
	if (release)
		return take(lookup, release, label, error);
	/* The toolkit's own library is then the latest. */
	return (lookup->patched && is_latest(entry->wanted) && labels->len > 0) ||
	       fail_unresolved(lookup, labels, error);
}

bool gs_lookup_newest(const GsLookup *lookup, const char *ceiling, char **newest, GError **error)
{
	const GsLockEntry *entry = lookup->entry;

	*newest = NULL;
	if (is_by_hand(lookup, gs_yaml_get(lookup->source, "by-hand")))
		return true;
	if (lookup->chosen && (!ceiling || gs_version_compare(lookup->chosen, ceiling) < 0))
		ceiling = lookup->chosen;
	if (lookup->needs_companion)
		return gs_companions_newest_driver(lookup->sources, entry->wanted, ceiling, newest,
						   error);

	g_autoptr(GPtrArray) labels = gs_releases_list(lookup->sources, entry->product, error);
	g_autoptr(GPtrArray) candidates = g_ptr_array_new();
	g_autoptr(GsRelease) release = NULL;
	const char *label = NULL;

	if (ceiling)
		g_ptr_array_add(candidates, (char *)ceiling);
	gs_array_foreach (char, listed, labels)
		if (!ceiling || gs_version_compare(listed, ceiling) < 0)
			g_ptr_array_add(candidates, listed);
	if (!labels || !search(lookup, candidates, entry->wanted, &label, &release, error))
		return false;
	*newest = g_strdup(label);
	return true;
}
