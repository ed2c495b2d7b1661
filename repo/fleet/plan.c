/* The fewest drivers that serve every host, then the fewest stacks that run on those. */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/base/tsv.h"
#include "repo/fleet/cover.h"
#include "repo/fleet/fleet.h"

/* A driver or a stack. */
typedef struct {
	const char *version;
	/* The file to get from NVIDIA; NULL when the repository has it. */
	const char *download;
	/* The branch or series by which the reports know it. */
	const char *family;
	const char *least_driver;
	bool has_open, has_proprietary;
} Candidate;

typedef struct {
	/* Candidate: those of the repository first, each group newest first. */
	GPtrArray *drivers, *stacks;
	GStringChunk *strings;
} Candidates;

static void candidates_clear(Candidates *candidates)
{
	g_ptr_array_unref(candidates->drivers);
	g_ptr_array_unref(candidates->stacks);
	g_string_chunk_free(candidates->strings);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Candidates, candidates_clear)

/* Higher is better; 0 does not serve at all. */
typedef int Rating(const Candidates *all, const json_t *host, const Candidate *candidate);

static const char *keep(Candidates *all, char *text)
{
	g_autofree char *owned = text;

	return g_string_chunk_insert(all->strings, owned);
}

/* NULL for "?", "-" and a missing column. */
static const char *version_cell(const GsTsv *table, size_t row, const char *column)
{
	const char *cell = gs_tsv_cell(table, row, column);

	return cell && g_ascii_isdigit(*cell) ? cell : NULL;
}

static void add_known_drivers(Candidates *all, const GsTsv *table)
{
	for (size_t row = 0; row < gs_tsv_rows(table); row++) {
		Candidate driver = {
			.version = version_cell(table, row, "release"),
			.family = version_cell(table, row, "branch"),
			.has_open = g_strcmp0(gs_tsv_cell(table, row, "open_modules"), "yes") == 0,
			.has_proprietary = true,
		};

		if (!driver.version || !driver.family)
			continue;
		driver.download =
			keep(all, g_strdup_printf("NVIDIA-Linux-x86_64-%s.run", driver.version));
		g_ptr_array_add(all->drivers, g_memdup2(&driver, sizeof(driver)));
	}
}

static void add_known_stacks(Candidates *all, const GsTsv *table)
{
	for (size_t row = 0; row < gs_tsv_rows(table); row++) {
		const char *compatible = version_cell(table, row, "min_driver_mvc");
		Candidate stack = {
			.version = version_cell(table, row, "version"),
			.family = version_cell(table, row, "series"),
			.least_driver = version_cell(table, row, "min_driver"),
		};

		if (!stack.version || !stack.family || !stack.least_driver)
			continue;
		stack.least_driver = compatible ? compatible : stack.least_driver;
		stack.download = keep(
			all, gs_version_compare(stack.version, "5") < 0
				     ? g_strdup_printf("cudatoolkit_%s_linux*.run", stack.version)
				     : g_strdup_printf("cuda_%s_*linux*.run", stack.version));
		g_ptr_array_add(all->stacks, g_memdup2(&stack, sizeof(stack)));
	}
}

/* The tables' row for a version: the nearest of its family, or with `or_earlier` of any before. */
static const Candidate *known_like(const GPtrArray *candidates, const char *version,
				   bool or_earlier)
{
	const Candidate *newest_before = NULL, *oldest_within = NULL;

	gs_array_foreach (const Candidate, known, candidates) {
		bool within = gs_version_within(version, known->family);
		const Candidate **best = gs_version_compare(known->version, version) <= 0
						 ? &newest_before
						 : &oldest_within;
		int order = *best ? gs_version_compare(known->version, (*best)->version) : 0;

		if (known->download && (within || (or_earlier && best == &newest_before)) &&
		    (!*best || (best == &newest_before ? order > 0 : order < 0)))
			*best = known;
	}
	return newest_before &&
			       (!oldest_within || gs_version_within(version, newest_before->family))
		       ? newest_before
		       : oldest_within;
}

static Candidate *add_offered(Candidates *all, GPtrArray *candidates, const char *version)
{
	const Candidate *known = known_like(candidates, version, candidates == all->drivers);

	gs_array_foreach (Candidate, earlier, candidates)
		if (!earlier->download && g_str_equal(earlier->version, version))
			return earlier;
	if (!known)
		return NULL;

	Candidate *offered = g_new(Candidate, 1);

	*offered = (Candidate){ .version = g_string_chunk_insert(all->strings, version),
				.family = known->family,
				.least_driver = known->least_driver };
	g_ptr_array_add(candidates, offered);
	return offered;
}

static void add_catalog(Candidates *all, const char *catalog)
{
	g_auto(GStrv) lines = g_strsplit(catalog, "\n", -1);

	for (char **line = lines; *line; line++) {
		g_autoptr(GPtrArray) words = gs_text_words(*line);
		const char *kind = gs_array_at(words, 0), *third = gs_array_at(words, 2);
		Candidate *driver = third && g_str_equal(kind, "driver")
					    ? add_offered(all, all->drivers, gs_array_at(words, 1))
					    : NULL;

		if (driver)
			*(g_str_equal(third, "open") ? &driver->has_open
						     : &driver->has_proprietary) = true;
		if (third && g_str_equal(kind, "stack"))
			add_offered(all, all->stacks, third);
	}
}

static int compare_candidates(const void *a, const void *b)
{
	const Candidate *left = a, *right = b;
	int order = (left->download != NULL) - (right->download != NULL);

	return order ? order : gs_version_compare(right->version, left->version);
}

static bool fits(const json_t *host, const char *list, const Candidate *candidate)
{
	return gs_fleet_lists(json_object_get(json_object_get(host, "fits"), list),
			      candidate->family);
}

/* NULL when no flavour suits. Like NVIDIA's installer, it takes the open one from branch 560 on. */
static const char *flavour_for(const json_t *host, const Candidate *driver)
{
	bool open = driver->has_open && fits(host, "open", driver);
	bool proprietary = driver->has_proprietary && fits(host, "proprietary", driver);

	if (open && (!proprietary || gs_version_compare(driver->version, "560") >= 0))
		return "open";
	return proprietary ? "proprietary" : NULL;
}

/* Among the drivers that fit, those that keep the host's present toolkits running are better. */
static int rate_driver(const Candidates *all, const json_t *host, const Candidate *driver)
{
	const char *first = gs_fleet_text(json_object_get(host, "fits"), "first_driver");
	const json_t *toolkits = json_object_get(host, "toolkits");
	int rating = 1;

	if (!flavour_for(host, driver) || gs_version_compare(driver->version, first) < 0)
		return 0;
	for (size_t i = 0; i < json_array_size(toolkits); i++) {
		const Candidate *stack = known_like(
			all->stacks, json_string_value(json_array_get(toolkits, i)), false);

		rating += stack && gs_version_compare(driver->version, stack->least_driver) >= 0;
	}
	return rating;
}

static int rate_stack(const Candidates *all G_GNUC_UNUSED, const json_t *host,
		      const Candidate *stack)
{
	const char *driver = gs_fleet_text(host, "planned_driver");

	return *driver && fits(host, "cuda", stack) &&
	       gs_version_compare(driver, stack->least_driver) >= 0;
}

static void assign(json_t *host, const char *key, const Candidate *candidate, json_t *choice)
{
	json_object_set_new(host, key, json_string(candidate->version));
	if (!candidate->least_driver)
		json_object_set_new(host, "planned_module",
				    json_string(flavour_for(host, candidate)));
	if (candidate->download)
		json_array_append_new(json_object_get(host, "missing_downloads"),
				      json_string(candidate->download));
	json_array_append(json_object_get(choice, "hosts"), json_object_get(host, "host"));
}

/* Sets `key` in each host that can be served, and returns what was chosen. */
static json_t *choose(const Candidates *all, const GPtrArray *hosts, const GPtrArray *candidates,
		      Rating *rate, const char *key)
{
	g_auto(GsCover) cover = gs_cover_new(hosts->len, candidates->len);
	g_autofree int *ratings = g_new(int, candidates->len);
	json_t *chosen = json_array();

	for (size_t host = 0; host < hosts->len; host++) {
		int best = 1;

		for (size_t i = 0; i < candidates->len; i++) {
			const Candidate *candidate = candidates->pdata[i];

			ratings[i] = rate(all, hosts->pdata[host], candidate);
			best = MAX(best, ratings[i]);
			cover.costly[i] = candidate->download != NULL;
		}
		for (size_t i = 0; i < candidates->len; i++)
			cover.serves[i * hosts->len + host] = ratings[i] == best;
	}

	g_autofree bool *taken = gs_cover_solve(&cover);

	for (size_t i = 0; i < candidates->len; i++) {
		const Candidate *candidate = candidates->pdata[i];

		if (!taken[i])
			continue;

		json_t *choice = json_pack("{ss ss? s[]}", "version", candidate->version,
					   "missing_download", candidate->download, "hosts");

		json_array_append_new(chosen, choice);
		for (size_t host = 0; host < hosts->len; host++)
			if (cover.serves[i * hosts->len + host] &&
			    !*gs_fleet_text(hosts->pdata[host], key))
				assign(hosts->pdata[host], key, candidate, choice);
	}
	return chosen;
}

/* node2 comes before node10. */
static int compare_hosts(const void *a, const void *b)
{
	return strverscmp(gs_fleet_text(a, "host"), gs_fleet_text(b, "host"));
}

static json_t *plan_fleet(const Candidates *all, const GPtrArray *hosts)
{
	json_t *drivers = choose(all, hosts, all->drivers, rate_driver, "planned_driver");
	json_t *stacks = choose(all, hosts, all->stacks, rate_stack, "planned_stack");
	json_t *rows = json_array(), *missing = json_array(), *download;
	size_t index;

	gs_array_foreach (json_t, host, hosts) {
		if (!*gs_fleet_text(host, "planned_stack") && !*gs_fleet_text(host, "note"))
			json_object_set_new(
				host, "note",
				json_string("no known driver and toolkit suit it together"));
		json_array_foreach (json_object_get(host, "missing_downloads"), index, download)
			if (!gs_fleet_lists(missing, json_string_value(download)))
				json_array_append(missing, download);
		json_object_del(host, "fits");
		json_array_append(rows, host);
	}
	return json_pack("{so so so so}", "hosts", rows, "drivers", drivers, "stacks", stacks,
			 "missing_downloads", missing);
}

json_t *gs_fleet_plan(json_t *hosts, const GsSpecs *specs, const char *catalog, GError **error)
{
	g_autoptr(GsTsv) drivers = gs_tsv_load(specs, "compat/driver.tsv", error);
	g_autoptr(GsTsv) stacks = drivers ? gs_tsv_load(specs, "compat/cuda.tsv", error) : NULL;
	g_auto(Candidates) all = { gs_array_new(g_free), gs_array_new(g_free),
				   g_string_chunk_new(4096) };
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	if (!stacks)
		return NULL;
	add_known_drivers(&all, drivers);
	add_known_stacks(&all, stacks);
	add_catalog(&all, catalog);
	gs_array_sort(all.drivers, compare_candidates);
	gs_array_sort(all.stacks, compare_candidates);
	for (size_t i = 0; i < json_array_size(hosts); i++)
		g_ptr_array_add(sorted, json_array_get(hosts, i));
	gs_array_sort(sorted, compare_hosts);
	return plan_fleet(&all, sorted);
}
