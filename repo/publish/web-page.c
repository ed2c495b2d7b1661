#include "repo/publish/web-page.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/base/tsv.h"
#include "builder/recipe/template.h"
#include "repo/core/keys.h"
#include "repo/core/names.h"
#include "repo/publish/publish.h"

typedef struct {
	const GsSpecs *specs;
	GsTsv *cuda;
	GsTsv *drivers;
	GsTsv *gpus;
} Page;

static void page_clear(Page *page)
{
	gs_tsv_free(page->cuda);
	gs_tsv_free(page->drivers);
	gs_tsv_free(page->gpus);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

/* Everything but rendered HTML goes in through here, so that it stays text. */
static void set_text(GHashTable *facts, const char *name, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
	g_autofree char *escaped = g_markup_escape_text(valid, -1);

	gs_facts_set(facts, name, escaped);
}

static void set_list(GHashTable *facts, const char *name, const GPtrArray *items)
{
	g_autofree char *text = gs_strings_join(items, ", ");

	set_text(facts, name, text);
}

static void set_size(GHashTable *facts, uint64_t size)
{
	g_autofree char *text = g_format_size(size);

	set_text(facts, "size", text);
}

static void set_snapshot(GHashTable *facts, const GsSnapshot *snapshot)
{
	g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(snapshot->time);
	g_autofree char *date = g_date_time_format(moment, "%F %R UTC");
	g_autofree char *number = g_strdup_printf("%u", snapshot->number);

	set_text(facts, "date", date);
	set_text(facts, "snapshot", number);
}

static bool append(const Page *page, GString *html, const char *template, GHashTable *facts,
		   GError **error)
{
	g_autofree char *path = g_strconcat("web/", template, ".html", NULL);
	g_autofree char *text = gs_template_render(page->specs, path, facts, error);

	return text && g_string_append(html, text);
}

static bool is_known(const char *cell)
{
	return cell && *cell && !strchr("?-", *cell);
}

/* From the first row whose `key` column is `value`; NULL if unknown. */
static const char *look_up(const GsTsv *table, const char *key, const char *value,
			   const char *column)
{
	for (size_t row = 0; row < gs_tsv_rows(table); row++) {
		const char *cell = gs_tsv_cell(table, row, column);

		if (g_strcmp0(gs_tsv_cell(table, row, key), value) == 0)
			return is_known(cell) ? cell : NULL;
	}
	return NULL;
}

static void set_range(GHashTable *facts, const char *name, const char *first, const char *last)
{
	g_autofree char *range = first && last && !g_str_equal(first, last)
					 ? g_strdup_printf("%s to %s", first, last)
					 : g_strdup(first);

	set_text(facts, name, range);
}

/* The architecture of the newest GPU whose compute capability is at most this. */
static const char *architecture(const Page *page, const char *capability)
{
	const char *best = NULL, *name = NULL;

	for (size_t row = 0; capability && row < gs_tsv_rows(page->gpus); row++) {
		const char *own = gs_tsv_cell(page->gpus, row, "cc");

		if (is_known(own) && gs_version_compare(own, capability) <= 0 &&
		    (!best || gs_version_compare(own, best) > 0)) {
			best = own;
			name = gs_tsv_cell(page->gpus, row, "arch");
		}
	}
	return name;
}

static const char *cuda_fact(const Page *page, const char *series, const char *version,
			     const char *column)
{
	const char *exact = look_up(page->cuda, "version", version, column);

	return exact ? exact : look_up(page->cuda, "series", series, column);
}

/* What follows "WORD SUBJECT " in each catalog line that starts so. */
static GPtrArray *catalog_details(const GsSnapshot *snapshot, const char *word, const char *subject)
{
	g_autofree char *prefix = g_strdup_printf("%s %s ", word, subject);
	GPtrArray *details = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, snapshot->builds)
		gs_array_foreach (const char, line, build->catalog)
			if (g_str_has_prefix(line, prefix))
				gs_strings_add(details, line + strlen(prefix));
	gs_array_sort(details, (GCompareFunc)gs_version_compare);
	return details;
}

static uint64_t stack_size(const GsSnapshot *snapshot, const char *series)
{
	uint64_t size = 0;

	gs_array_foreach (const GsBuild, build, snapshot->builds) {
		gs_array_foreach (const GsBuiltPackage, package, build->packages) {
			g_autofree char *stack = gs_name_stack(package->name);

			if (g_strcmp0(stack, series) == 0)
				size += package->files[GS_DEB].size;
		}
	}
	return size;
}

static bool append_stack(const Page *page, GString *html, const GsSnapshot *snapshot,
			 const char *series, const GPtrArray *drivers, GError **error)
{
	g_autoptr(GHashTable) facts = gs_facts_new();
	g_autoptr(GPtrArray) versions = catalog_details(snapshot, "stack", series);
	g_autoptr(GPtrArray) addons = catalog_details(snapshot, "addon", series);
	g_autoptr(GPtrArray) fitting = g_ptr_array_new();
	const char *version = versions->len ? versions->pdata[versions->len - 1] : series;
	const char *oldest = cuda_fact(page, series, version, "cc_min");
	const char *newest = cuda_fact(page, series, version, "cc_max");
	const char *min_driver = cuda_fact(page, series, version, "min_driver_mvc");

	if (!min_driver)
		min_driver = cuda_fact(page, series, version, "min_driver");
	gs_array_foreach (char, driver, drivers)
		if (!min_driver || gs_version_compare(driver, min_driver) >= 0)
			g_ptr_array_add(fitting, driver);
	set_text(facts, "series", series);
	set_text(facts, "version", version);
	set_text(facts, "min_driver", min_driver);
	set_list(facts, "addons", addons);
	set_list(facts, "drivers", fitting);
	set_range(facts, "capabilities", oldest, newest);
	set_range(facts, "gpus", architecture(page, oldest), architecture(page, newest));
	set_size(facts, stack_size(snapshot, series));
	return append(page, html, "stack", facts, error);
}

static bool append_driver(const Page *page, GString *html, const GsSnapshot *snapshot,
			  const char *version, GError **error)
{
	g_autoptr(GHashTable) facts = gs_facts_new();
	g_autoptr(GPtrArray) modules = catalog_details(snapshot, "driver", version);
	g_autofree char *branch = g_strndup(version, strcspn(version, "."));
	uint64_t size = 0;

	gs_array_foreach (const GsBuild, build, snapshot->builds)
		if (g_str_equal(build->version, version))
			gs_array_foreach (const GsBuiltPackage, package, build->packages)
				size += package->files[GS_DEB].size;
	set_text(facts, "version", version);
	set_text(facts, "cuda_max", look_up(page->drivers, "branch", branch, "cuda_max"));
	set_list(facts, "modules", modules);
	set_range(facts, "gpus", look_up(page->drivers, "branch", branch, "oldest_arch"),
		  look_up(page->drivers, "branch", branch, "newest_arch"));
	set_size(facts, size);
	return append(page, html, "driver", facts, error);
}

static bool append_channel(const Page *page, GString *html, const GsSnapshot *snapshot,
			   GsChannel channel, GError **error)
{
	g_autoptr(GHashTable) facts = gs_facts_new();
	g_autoptr(GPtrArray) stacks = gs_snapshot_offers(snapshot, "stack");
	g_autoptr(GPtrArray) drivers = gs_snapshot_offers(snapshot, "driver");
	g_autoptr(GString) stack_rows = g_string_new(NULL);
	g_autoptr(GString) driver_rows = g_string_new(NULL);

	gs_array_foreach (const char, series, stacks)
		if (!append_stack(page, stack_rows, snapshot, series, drivers, error))
			return false;
	gs_array_foreach (const char, version, drivers)
		if (!append_driver(page, driver_rows, snapshot, version, error))
			return false;
	set_text(facts, "channel", gs_channel_names[channel]);
	set_snapshot(facts, snapshot);
	gs_facts_set(facts, "stack_rows", stack_rows->str);
	gs_facts_set(facts, "driver_rows", driver_rows->str);
	return append(page, html, "channel", facts, error);
}

static bool add_channels(const Page *page, GsRecords *records, const GsManifest *manifest,
			 GHashTable *facts, GError **error)
{
	g_autoptr(GString) html = g_string_new(NULL);

	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++) {
		if (!manifest->channels[channel])
			continue;

		const GsSnapshot *snapshot =
			gs_records_snapshot(records, manifest->channels[channel], error);

		if (!snapshot)
			return false;
		if (html->len == 0) {
			g_autoptr(GPtrArray) stacks = gs_snapshot_offers(snapshot, "stack");
			g_autofree char *words = gs_strings_join(stacks, " ");

			set_text(facts, "stacks", words);
			set_text(facts, "newest_stack", gs_array_at(stacks, stacks->len - 1));
			set_text(facts, "first_channel", gs_channel_names[channel]);
		}
		if (!append_channel(page, html, snapshot, channel, error))
			return false;
	}
	gs_facts_set(facts, "channels", html->str);
	return true;
}

static bool add_names(const Page *page, GsRecords *records, const GsManifest *manifest,
		      GHashTable *page_facts, GError **error)
{
	g_autoptr(GString) html = g_string_new(NULL);

	gs_array_foreach (const GsSnapshotName, name, manifest->names) {
		g_autoptr(GHashTable) facts = gs_facts_new();
		const GsSnapshot *snapshot = gs_records_snapshot(records, name->snapshot, error);

		if (!snapshot)
			return false;
		set_text(facts, "name", name->name);
		set_snapshot(facts, snapshot);
		if (!append(page, html, "snapshot", facts, error))
			return false;
	}
	gs_facts_set(page_facts, "snapshot_rows", html->str);
	return true;
}

char *gs_page_render(GsRepository *repository, const GsManifest *manifest, GError **error)
{
	g_auto(Page) page = { .specs = gs_repository_specs(repository, error) };
	g_autoptr(GHashTable) facts = gs_facts_new();
	GsRecords *records = gs_repository_records(repository);
	const GsKey *key = gs_records_key(records, gs_keys_signing(repository));

	if (!page.specs)
		return NULL;
	page.cuda = gs_tsv_load(page.specs, "compat/cuda.tsv", error);
	page.drivers = page.cuda ? gs_tsv_load(page.specs, "compat/driver.tsv", error) : NULL;
	page.gpus = page.drivers ? gs_tsv_load(page.specs, "compat/gpu-arch.tsv", error) : NULL;
	set_text(facts, "url", records->url);
	set_text(facts, "fingerprint", key->fingerprint);
	set_text(facts, "key_user", key->user);
	set_text(facts, "next_fingerprint", gs_array_at(records->signers, 1));
	return page.gpus && add_channels(&page, records, manifest, facts, error) &&
			       add_names(&page, records, manifest, facts, error)
		       ? gs_template_render(page.specs, "web/index.html", facts, error)
		       : NULL;
}
