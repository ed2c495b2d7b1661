#include "repo/publish/web-page.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/recipe/template.h"
#include "repo/audit/sections.h"
#include "repo/audit/summary.h"
#include "repo/core/compat-tables.h"
#include "repo/core/keys.h"
#include "repo/core/names.h"
#include "repo/core/offered-stacks.h"
#include "repo/core/public-reader.h"

typedef struct {
	const GsSpecs *specs;
	DoctorTables tables;
	GsAuditScope scope;
	/* The architectures of all its channels. */
	GsArchitectureSet served;
} Page;

/* The page has a section for each architecture of each channel. */
typedef struct {
	const GsSnapshot *snapshot;
	GsChannel channel;
	GsArchitecture architecture;
	/* Those of the snapshot's builds that serve the architecture. */
	const GPtrArray *builds;
} Section;

/* Every value but rendered HTML is set through this function, which escapes it. */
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

static void set_security(const Page *page, GHashTable *facts, const char *product,
			 const char *version)
{
	DoctorAssessment found =
		doctor_advisories_assess(&page->scope.advisories, product, version);

	set_text(facts, "security", doctor_vulnerability_name(found.status));
}

static void set_audit(const Page *page, GHashTable *facts, const Section *section)
{
	GsAuditScope scope = page->scope;

	scope.audited = scope.channels[section->channel];
	scope.audited.architectures = (GsArchitectureSet){ 0 };
	scope.audited.architectures.has[section->architecture] = true;

	g_autoptr(json_t) audit = gs_audit(&scope, NULL);
	g_autoptr(json_t) sections = json_object();

	gs_audit_summarise(audit, sections);

	g_autofree char *html = gs_sections_html(sections, "h3");

	gs_facts_set(facts, "audit", html);
}

/* The fact is empty on the page of a repository for x86-64 alone. */
static void set_architectures(const Page *page, GHashTable *facts, const char *name,
			      const char *text)
{
	set_text(facts, name, gs_architecture_set_is_named(page->served) ? text : NULL);
}

GS_MUST_CHECK static bool append(const Page *page, GString *html, const char *template,
				 GHashTable *facts, GError **error)
{
	g_autofree char *path = g_strconcat("web/", template, ".html", NULL);
	g_autofree char *text = gs_template_render(page->specs, path, facts, error);

	if (!text)
		return false;
	g_string_append(html, text);
	return true;
}

static void set_range(GHashTable *facts, const char *name, DoctorRange range)
{
	bool is_span = range.oldest && range.newest && !g_str_equal(range.oldest, range.newest);
	g_autofree char *text = is_span ? g_strdup_printf("%s to %s", range.oldest, range.newest)
					: g_strdup(range.oldest);

	set_text(facts, name, text);
}

/* The range ends in "8.x", because a toolkit that knows 8.0 serves every later 8. */
static void set_capabilities(GHashTable *facts, DoctorRange range)
{
	g_autofree char *generation = NULL;

	if (range.newest)
		generation =
			g_strdup_printf("%.*s.x", (int)strcspn(range.newest, "."), range.newest);
	set_range(facts, "capabilities", (DoctorRange){ range.oldest, generation });
}

/* Lists the drivers that run the toolkit, and those that gpu-doctor allows with a warning. */
static void set_drivers(const Page *page, GHashTable *facts, const char *cuda,
			const GPtrArray *drivers)
{
	g_autoptr(GPtrArray) fitting = gs_array_new(g_free);
	g_autoptr(GPtrArray) doubtful = g_ptr_array_new();

	gs_array_foreach (char, driver, drivers) {
		DoctorAnswer answer = doctor_compat_driver_for_cuda(&page->tables, driver, cuda);

		if (answer.support == DOCTOR_SUPPORTED)
			g_ptr_array_add(fitting, g_strdup(driver));
		else if (answer.support == DOCTOR_NATIVE_CODE_ONLY)
			g_ptr_array_add(fitting, g_strdup_printf("%s (native code only)", driver));
		else if (doctor_compat_objects(answer) && !answer.confirmed)
			g_ptr_array_add(doubtful, driver);
	}
	set_list(facts, "drivers", fitting);
	set_list(facts, "doubtful_drivers", doubtful);
}

/* Returns what follows "WORD SUBJECT " in each catalog line that starts so, oldest first. */
static GPtrArray *catalog_details(const GPtrArray *builds, const char *word, const char *subject)
{
	g_autofree char *prefix = g_strdup_printf("%s %s ", word, subject);
	GPtrArray *details = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, builds)
		gs_array_foreach (const char, line, build->catalog)
			if (g_str_has_prefix(line, prefix))
				gs_strings_add(details, line + strlen(prefix));
	gs_array_sort(details, (GCompareFunc)gs_version_compare);
	return details;
}

static bool is_other_release(const GsBuild *build, const char *series, const char *version)
{
	g_autofree char *prefix = g_strdup_printf("stack %s ", series);

	gs_array_foreach (const char, line, build->catalog)
		if (g_str_has_prefix(line, prefix))
			return !g_str_equal(line + strlen(prefix), version);
	return false;
}

/* Adds up the debs of one release of a stack, and those of its series' add-ons. */
static uint64_t stack_size(const GPtrArray *builds, const char *series, const char *version)
{
	uint64_t size = 0;

	gs_array_foreach (const GsBuild, build, builds) {
		if (is_other_release(build, series, version))
			continue;
		gs_array_foreach (const GsBuiltPackage, package, build->packages) {
			g_autofree char *stack = gs_name_stack(package->name);

			if (g_strcmp0(stack, series) == 0)
				size += package->files[GS_DEB].size;
		}
	}
	return size;
}

static uint64_t driver_size(const GPtrArray *builds, const char *version)
{
	uint64_t size = 0;

	gs_array_foreach (const GsBuild, build, builds)
		if (!gs_build_is_as_is(build) && g_str_equal(build->version, version))
			gs_array_foreach (const GsBuiltPackage, package, build->packages)
				size += package->files[GS_DEB].size;
	return size;
}

/* Each release gets its own row, because a driver may run one and be too old for the next. */
GS_MUST_CHECK static bool append_stack(const Page *page, GString *html, const GPtrArray *builds,
				       const char *series, const GPtrArray *drivers, GError **error)
{
	g_autoptr(GPtrArray) versions = catalog_details(builds, "stack", series);
	g_autoptr(GPtrArray) addons = catalog_details(builds, "addon", series);

	gs_array_foreach (const char, version, versions) {
		g_autoptr(GHashTable) facts = gs_facts_new();
		DoctorCudaSummary summary = doctor_compat_describe_cuda(&page->tables, version);

		set_text(facts, "series", series);
		set_text(facts, "version", version);
		set_list(facts, "addons", addons);
		set_range(facts, "gpus", summary.architectures);
		set_capabilities(facts, summary.capabilities);
		set_drivers(page, facts, version, drivers);
		set_text(facts, "min_driver", summary.min_driver);
		set_text(facts, "older_bundled_driver", summary.older_bundled_driver);
		set_security(page, facts, DOCTOR_PRODUCT_TOOLKIT, version);
		set_size(facts, stack_size(builds, series, version));
		if (!append(page, html, "stack", facts, error))
			return false;
	}
	return true;
}

GS_MUST_CHECK static bool append_driver(const Page *page, GString *html, const GPtrArray *builds,
					const char *version, GError **error)
{
	g_autoptr(GHashTable) facts = gs_facts_new();
	g_autoptr(GPtrArray) modules = catalog_details(builds, "driver", version);
	DoctorDriverSummary summary = doctor_compat_describe_driver(&page->tables, version);

	set_text(facts, "version", version);
	set_list(facts, "modules", modules);
	set_range(facts, "gpus", summary.architectures);
	set_text(facts, "cuda_max", summary.newest_cuda);
	set_text(facts, "native_cuda_max", summary.newest_native_series);
	set_security(page, facts, DOCTOR_PRODUCT_DRIVER, version);
	set_size(facts, driver_size(builds, version));
	return append(page, html, "driver", facts, error);
}

GS_MUST_CHECK static bool append_as_is(const Page *page, GString *html, const GsBuild *build,
				       GError **error)
{
	g_autoptr(GHashTable) facts = gs_facts_new();
	const GsBuiltPackage *package = build->packages->pdata[0];
	GsFormat format = gs_build_has_format(build, GS_DEB) ? GS_DEB : GS_RPM;

	set_text(facts, "name", package->name);
	set_text(facts, "version", build->version);
	set_text(facts, "format", gs_format_names[format]);
	set_text(facts, "summary", build->summary);
	set_size(facts, package->files[format].size);
	return append(page, html, "as-is", facts, error);
}

GS_MUST_CHECK static bool append_section(const Page *page, GString *html, const Section *section,
					 GError **error)
{
	const GsSnapshot *snapshot = section->snapshot;
	const char *architecture = gs_architectures[section->architecture].name;
	bool is_first = section->architecture ==
			gs_architecture_set_next(gs_snapshot_architectures(snapshot), 0);
	g_autoptr(GHashTable) facts = gs_facts_new();
	g_autoptr(GPtrArray) stacks = gs_snapshot_offers(snapshot, section->architecture, "stack");
	g_autoptr(GPtrArray) drivers =
		gs_snapshot_offers(snapshot, section->architecture, "driver");
	g_autoptr(GString) stack_rows = g_string_new(NULL);
	g_autoptr(GString) driver_rows = g_string_new(NULL);
	g_autoptr(GString) as_is_rows = g_string_new(NULL);

	gs_array_foreach (const char, series, stacks)
		if (!append_stack(page, stack_rows, section->builds, series, drivers, error))
			return false;
	gs_array_foreach (const char, version, drivers)
		if (!append_driver(page, driver_rows, section->builds, version, error))
			return false;
	gs_array_foreach (const GsBuild, build, section->builds)
		if (gs_build_is_as_is(build) && !append_as_is(page, as_is_rows, build, error))
			return false;
	set_text(facts, "channel", gs_channel_names[section->channel]);
	set_architectures(page, facts, "architecture", architecture);
	set_text(facts, "is_first", is_first ? "yes" : NULL);
	set_snapshot(facts, snapshot);
	set_audit(page, facts, section);
	gs_facts_set(facts, "stack_rows", stack_rows->str);
	gs_facts_set(facts, "driver_rows", driver_rows->str);
	gs_facts_set(facts, "as_is_rows", as_is_rows->str);
	return append(page, html, "channel", facts, error);
}

GS_MUST_CHECK static bool append_channel(const Page *page, GString *html,
					 const GsSnapshot *snapshot, GsChannel channel,
					 GError **error)
{
	GsArchitectureSet served = gs_snapshot_architectures(snapshot);

	gs_architecture_foreach_in (each, served) {
		g_autoptr(GPtrArray) builds = gs_builds_serving(snapshot->builds, each);

		if (!append_section(page, html, &(Section){ snapshot, channel, each, builds },
				    error))
			return false;
	}
	return true;
}

/* Sets the stacks that the instructions let one choose, and says which only some machines get. */
static void set_stacks(const Page *page, GHashTable *facts, const GsSnapshot *snapshot)
{
	g_autoptr(GPtrArray) stacks = gs_offered_stacks(snapshot);
	g_autoptr(GPtrArray) limits = gs_array_new(g_free);
	g_autofree char *words = gs_strings_join(stacks, " ");
	const char *common = NULL;

	gs_array_foreach (const char, stack, stacks) {
		GsArchitectureSet with = gs_offered_stack_architectures(snapshot, stack);
		g_autofree char *names = gs_architecture_set_text(with, " and ");

		if (gs_architecture_set_count(with) < gs_architecture_set_count(page->served))
			g_ptr_array_add(limits, g_strdup_printf("%s only for %s", stack, names));
		else
			common = stack;
	}
	set_text(facts, "stacks", words);
	/* The commands show one that every machine can install, if there is one. */
	set_text(facts, "newest_stack", common ? common : gs_array_at(stacks, stacks->len - 1));
	set_list(facts, "stack_limits", limits);
}

GS_MUST_CHECK static bool add_channels(const Page *page, GsRecords *records,
				       const GsManifest *manifest, GHashTable *facts,
				       GError **error)
{
	g_autoptr(GString) html = g_string_new(NULL);

	/* The template's conditions name these facts, so they must exist even without a channel. */
	set_text(facts, "stacks", NULL);
	set_text(facts, "newest_stack", NULL);
	set_text(facts, "stack_limits", NULL);
	set_text(facts, "first_channel", NULL);
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++) {
		if (!manifest->channels[channel])
			continue;

		const GsSnapshot *snapshot =
			gs_records_snapshot(records, manifest->channels[channel], error);

		if (!snapshot)
			return false;
		if (html->len == 0) {
			set_stacks(page, facts, snapshot);
			set_text(facts, "first_channel", gs_channel_names[channel]);
		}
		if (!append_channel(page, html, snapshot, channel, error))
			return false;
	}
	gs_facts_set(facts, "channels", html->str);
	return true;
}

GS_MUST_CHECK static bool add_names(const Page *page, GsRecords *records,
				    const GsManifest *manifest, GHashTable *page_facts,
				    GError **error)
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

GS_MUST_CHECK static bool add_bulletins(const Page *page, GHashTable *page_facts, GError **error)
{
	g_autoptr(GString) html = g_string_new(NULL);

	doctor_foreach (bulletin, page->scope.advisories.bulletins) {
		g_autoptr(GHashTable) facts = gs_facts_new();

		set_text(facts, "id", bulletin->id);
		set_text(facts, "link", doctor_bulletin_url(bulletin->id));
		set_text(facts, "title", bulletin->title);
		set_text(facts, "published", bulletin->published);
		set_text(facts, "understood", bulletin->is_understood ? "yes" : NULL);
		if (!append(page, html, "bulletin", facts, error))
			return false;
	}
	gs_facts_set(page_facts, "bulletin_rows", html->str);
	return true;
}

char *gs_page_render(GsRepository *repository, const GsManifest *manifest, GError **error)
{
	Page page = { .specs = gs_repository_specs(repository, error),
		      .served = gs_public_served_architectures(manifest) };
	g_autofree char *served = gs_architecture_set_text(page.served, " and ");
	g_autoptr(GHashTable) facts = gs_facts_new();
	GsRecords *records = gs_repository_records(repository);
	const GsKey *key = gs_records_key(records, gs_keys_signing(repository));

	if (!page.specs || !gs_compat_tables_load(page.specs, &page.tables, error) ||
	    !gs_audit_scope_from_records(&page.scope, records, manifest, error))
		return NULL;
	set_architectures(&page, facts, "architectures", served);
	set_text(facts, "url", records->url);
	set_text(facts, "fingerprint", key->fingerprint);
	set_text(facts, "key_user", key->user);
	set_text(facts, "next_fingerprint", gs_array_at(records->signers, 1));
	if (!add_channels(&page, records, manifest, facts, error) ||
	    !add_names(&page, records, manifest, facts, error) ||
	    !add_bulletins(&page, facts, error))
		return NULL;
	return gs_template_render(page.specs, "web/index.html", facts, error);
}
