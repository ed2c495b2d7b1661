#include "repo/check/installable.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/base/tsv.h"
#include "builder/base/yaml.h"
#include "repo/check/resolver.h"
#include "repo/core/names.h"

#define ANY_DRIVER "gpu-stack-driver"
#define FUTURE_GLIBC "999"

static GsResolver *const resolvers[GS_FORMAT_COUNT] = { gs_resolver_apt, gs_resolver_libsolv };

/* One release of a distribution, such as "ubuntu 16.04". */
typedef struct {
	char *name;
	const char *glibc;
} Distro;

/* A family is a set of distributions that supply the same names and differ only in glibc. */
typedef struct {
	GsFormat format;
	/* Its members (Distro), oldest glibc first. */
	GPtrArray *distros;
	GPtrArray *supplied;
} Family;

typedef struct {
	const char *const *indexes;
	bool has_driver;
	/* Maps each target that needs a newer glibc to the names of the distros that lack it. */
	GHashTable *too_old;
} Check;

static void distro_free(Distro *distro)
{
	g_free(distro->name);
	g_free(distro);
}

static void family_clear(Family *family)
{
	g_ptr_array_unref(family->distros);
	g_ptr_array_unref(family->supplied);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Family, family_clear)

static int compare_glibc(const void *a, const void *b)
{
	return gs_version_compare(((const Distro *)a)->glibc, ((const Distro *)b)->glibc);
}

GS_MUST_CHECK static bool read_family(Family *family, const GsYaml *yaml, const GsTsv *tsv,
				      GError **error)
{
	const GsYaml *since = gs_yaml_get(yaml, "since");

	while (family->format < GS_FORMAT_COUNT &&
	       g_strcmp0(gs_yaml_text(yaml, "format"), gs_format_names[family->format]) != 0)
		family->format++;
	if (family->format == GS_FORMAT_COUNT || !since || !gs_yaml_get(yaml, "supplies") ||
	    yaml->children->len != 3)
		return gs_yaml_fail(yaml, error,
				    "expected the keys format (deb or rpm), since and supplies");
	gs_yaml_foreach (item, gs_yaml_get(yaml, "supplies")) {
		if (!item->text)
			return gs_yaml_fail(item, error, "expected names");
		g_ptr_array_extend_and_steal(family->supplied, gs_text_words(item->text));
	}
	for (size_t row = 0; row < gs_tsv_rows(tsv); row++) {
		const char *name = gs_tsv_cell(tsv, row, "distro");
		const char *version = gs_tsv_cell(tsv, row, "version");
		const char *glibc = gs_tsv_cell(tsv, row, "glibc");

		if (!name || !version || !glibc)
			continue;

		const char *oldest = gs_yaml_text(since, name);

		if (!oldest || gs_version_compare(version, oldest) < 0)
			continue;

		Distro distro = { g_strdup_printf("%s %s", name, version), glibc };

		g_ptr_array_add(family->distros, g_memdup2(&distro, sizeof distro));
	}
	gs_array_sort(family->distros, compare_glibc);
	return family->distros->len > 0 ||
	       gs_yaml_fail(since, error, "compat/distros.tsv has none of these distributions");
}

/* Asks the resolver, keeps in `targets` only those that fail, and gives the first one's problem. */
GS_MUST_CHECK static bool keep_failures(const Check *check, const Family *family, const char *glibc,
					GPtrArray *targets, char **first_problem, GError **error)
{
	g_autofree const char **names = g_new0(const char *, targets->len + 1);
	g_autofree const char **supplied = g_new0(const char *, family->supplied->len + 2);
	g_autofree char **problems = g_new0(char *, targets->len);
	const GsResolverQuery query = { check->indexes[family->format], supplied, glibc, names };

	for (size_t i = 0; i < targets->len; i++)
		names[i] = targets->pdata[i];
	for (size_t i = 0; i < family->supplied->len; i++)
		supplied[i] = family->supplied->pdata[i];
	supplied[family->supplied->len] = check->has_driver ? NULL : ANY_DRIVER;
	if (!resolvers[family->format](&query, problems, error))
		return false;
	g_ptr_array_set_size(targets, 0);
	for (size_t i = 0; names[i]; i++) {
		if (!problems[i])
			continue;
		g_ptr_array_add(targets, (char *)names[i]);
		if (targets->len == 1) {
			g_free(*first_problem);
			*first_problem = g_steal_pointer(&problems[i]);
		}
		g_free(problems[i]);
	}
	return true;
}

static void note_too_old(const Check *check, const char *target, const Distro *distro)
{
	if (!g_hash_table_contains(check->too_old, target))
		g_hash_table_insert(check->too_old, (char *)target, gs_array_new(g_free));
	gs_strings_add(g_hash_table_lookup(check->too_old, target), distro->name);
}

/*
 * What installs with one glibc installs with every newer one, so only the targets that failed are
 * tried again. One that fails even with FUTURE_GLIBC lacks something else, and that is an error.
 */
GS_MUST_CHECK static bool check_family(const Check *check, const Family *family,
				       const GPtrArray *all_targets, GError **error)
{
	g_autoptr(GPtrArray) targets = g_ptr_array_new();
	g_autofree char *problem = NULL;
	const char *checked_glibc = "", *newest = "";

	g_ptr_array_extend(targets, (GPtrArray *)all_targets, NULL, NULL);
	gs_array_foreach (const Distro, distro, family->distros) {
		if (targets->len > 0 && !g_str_equal(distro->glibc, checked_glibc) &&
		    !keep_failures(check, family, distro->glibc, targets, &problem, error))
			return false;
		checked_glibc = distro->glibc;
		newest = distro->name;
		gs_array_foreach (const char, target, targets)
			note_too_old(check, target, distro);
	}
	if (targets->len > 0 &&
	    !keep_failures(check, family, FUTURE_GLIBC, targets, &problem, error))
		return false;
	return targets->len == 0 ||
	       gs_fail(error, GS_ERROR_FAILED,
		       "the %s %s cannot be installed on %s: %s\n"
		       "If the distribution does supply that, add it to distros.yaml with --specs.",
		       gs_format_names[family->format], (char *)targets->pdata[0], newest, problem);
}

static void give_notices(const Check *check, const GPtrArray *targets, GsProgress *progress)
{
	bool has_stack = false;

	gs_array_foreach (const char, target, targets) {
		g_autofree char *stack = gs_name_stack(target);
		const GPtrArray *distros = g_hash_table_lookup(check->too_old, target);
		g_autofree char *names = distros ? gs_strings_join(distros, ", ") : NULL;

		has_stack |= stack != NULL;
		if (names)
			gs_progress_notice(progress, "%s needs a newer glibc than that of %s",
					   target, names);
	}
	if (has_stack && !check->has_driver)
		gs_progress_notice(
			progress,
			"the repository has no driver, so only the -toolkit packages can be "
			"installed; add an NVIDIA-Linux-x86_64-*.run for whole stacks");
}

bool gs_installable_check(const GsSpecs *specs, const char *const indexes[GS_FORMAT_COUNT],
			  const GPtrArray *targets, GsProgress *progress, GError **error)
{
	const GsSpecFile *file = gs_specs_get(specs, "distros.yaml", error);

	if (!file)
		return false;

	g_autoptr(GsYaml) families = gs_yaml_parse(file, error);

	if (!families)
		return false;

	g_autoptr(GsTsv) tsv = gs_tsv_load(specs, "compat/distros.tsv", error);

	if (!tsv)
		return false;

	g_autoptr(GHashTable) too_old = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
							      (GDestroyNotify)g_ptr_array_unref);
	const Check check = {
		.indexes = indexes,
		.has_driver =
			g_regex_match_simple("^Package: " ANY_DRIVER "-[0-9]+$", indexes[GS_DEB],
					     G_REGEX_MULTILINE | G_REGEX_RAW, 0),
		.too_old = too_old,
	};

	gs_yaml_foreach (yaml, families) {
		g_auto(Family) family = { .distros = gs_array_new(distro_free),
					  .supplied = gs_array_new(g_free) };

		if (!read_family(&family, yaml, tsv, error) ||
		    !check_family(&check, &family, targets, error))
			return false;
	}
	give_notices(&check, targets, progress);
	return true;
}
