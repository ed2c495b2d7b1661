/* `gpu-stack inspect` shows what downloads are and the packages they give, with no repository. */
#include "builder/base/array.h"
#include "builder/base/json.h"
#include "builder/base/temporary-folder.h"
#include "builder/plan/plan.h"
#include "builder/recipe/architecture-facts.h"
#include "repo/cli/scan-options.h"
#include "repo/cli/terminal.h"

/* Returns an object that maps each rule to the paths that it left out. */
static json_t *dropped_to_json(const GPtrArray *dropped)
{
	json_t *rules = json_object();

	gs_array_foreach (const GsDropped, item, dropped) {
		if (!json_object_get(rules, item->rule))
			json_object_set_new(rules, item->rule, json_array());
		json_array_append_new(json_object_get(rules, item->rule), json_string(item->path));
	}
	return rules;
}

static json_t *container_to_json(const GsContainer *container, const GsComponent *component)
{
	json_t *value =
		json_pack("{ss ss ss si}", "name", container->name, "format", container->format,
			  "verified", container->verified, "members", container->members->len);

	if (component) {
		g_autofree char *description = gs_component_describe(component);

		json_object_update_new(
			value, json_pack("{ss ss ss? so so}", "description", description, "recipe",
					 component->recipe->name, "product",
					 component->product ? component->product->name : NULL,
					 "facts", gs_json_from_table(component->facts), "dropped",
					 dropped_to_json(component->dropped)));
	}
	if (component && component->product) {
		GsArchitecture architecture;

		json_object_set_new(value, "architecture",
				    gs_facts_architecture(component->facts, &architecture)
					    ? json_string(gs_architectures[architecture].name)
					    : json_null());
	}
	return value;
}

/* A container that several recipes take, such as a local repository, appears once for each. */
static void add_container(json_t *containers, const GsDownload *download,
			  const GsContainer *container)
{
	size_t before = json_array_size(containers);

	gs_array_foreach (const GsComponent, component, download->components)
		if (component->container == container)
			json_array_append_new(containers, container_to_json(container, component));
	if (json_array_size(containers) == before)
		json_array_append_new(containers, container_to_json(container, NULL));
}

static json_t *download_to_json(const GsDownload *download)
{
	g_autofree char *path = g_utf8_make_valid(download->path, -1);
	g_autofree char *reason =
		download->skipped ? g_utf8_make_valid(download->skipped, -1) : NULL;

	if (reason)
		return json_pack("{ss ss}", "path", path, "skipped", reason);

	json_t *containers = json_array();

	gs_array_foreach (const GsContainer, container,
			  download->listing ? download->listing->containers : NULL)
		add_container(containers, download, container);
	return json_pack("{ss ss sb so}", "path", path, "sha256", download->id, "duplicate",
			 download->listing == NULL, "containers", containers);
}

static json_t *package_to_json(const GsPackage *package)
{
	json_t *files = json_array();
	json_t *origins = json_object();
	json_t *depends = json_array();
	json_int_t size = 0;

	gs_array_foreach (const GsFile, file, package->files) {
		size += file->size;
		if (file->type != GS_FOLDER)
			json_array_append_new(files, json_string(file->path));
		if (file->origin && !file->is_licence)
			json_object_set_new(origins, file->path, json_string(file->origin));
	}
	for (GsRelationKind kind = GS_PRE_DEPENDS; kind <= GS_DEPENDS; kind++)
		gs_array_foreach (const GsRelation, relation, package->relations[kind]) {
			g_autofree char *text = gs_relation_text(relation);

			json_array_append_new(depends, json_string(text));
		}
	return json_pack("{ss ss sI so so so}", "name", package->name, "summary", package->summary,
			 "size", size, "depends", depends, "files", files, "origins", origins);
}

static json_t *group_to_json(const GsGroup *group)
{
	json_t *packages = json_array();

	gs_array_foreach (const GsPackage, package, group->packages[GS_DEB])
		json_array_append_new(packages, package_to_json(package));
	return json_pack("{ss ss ss so so so}", "name", group->name, "version", group->version,
			 "architecture", gs_architectures[group->architecture].name, "downloads",
			 gs_json_from_strings(group->downloads), "packages", packages, "dropped",
			 dropped_to_json(group->dropped));
}

static void print_dropped(const json_t *owner)
{
	const char *rule;
	json_t *paths;

	json_object_foreach (json_object_get(owner, "dropped"), rule, paths)
		gs_print("    left out: %zu, %s", json_array_size(paths), rule);
}

static void print_download(const json_t *download)
{
	size_t index;
	json_t *container;

	gs_print("%s", gs_json_text(download, "path"));
	if (gs_json_text(download, "skipped"))
		gs_print("  skipped: %s", gs_json_text(download, "skipped"));
	else if (json_is_true(json_object_get(download, "duplicate")))
		gs_print("  the same as an earlier download");
	json_array_foreach (json_object_get(download, "containers"), index, container) {
		const char *description = gs_json_text(container, "description");
		const char *architecture = gs_json_text(container, "architecture");

		gs_print("  %s%s%s (%s)", index > 0 ? gs_json_text(container, "name") : "",
			 index > 0 ? ": " : "", description ? description : "not used",
			 gs_json_text(container, "format"));
		if (json_object_get(container, "architecture"))
			gs_print("    architecture: %s", architecture ? architecture : "any");
		gs_print("    verified: %s", *gs_json_text(container, "verified")
						     ? gs_json_text(container, "verified")
						     : "nothing");
		print_dropped(container);
	}
}

static void print_group(const json_t *group)
{
	size_t index;
	json_t *package;

	gs_print("  %s %s", gs_json_text(group, "name"), gs_json_text(group, "version"));
	json_array_foreach (json_object_get(group, "packages"), index, package) {
		g_autofree char *size =
			g_format_size(json_integer_value(json_object_get(package, "size")));
		size_t files = json_array_size(json_object_get(package, "files"));

		gs_print("    %-40s %6zu %-6s %s", gs_json_text(package, "name"), files,
			 files == 1 ? "file" : "files", size);
	}
	print_dropped(group);
}

static void print_report(const json_t *report)
{
	size_t index;
	json_t *item;

	json_array_foreach (json_object_get(report, "downloads"), index, item)
		print_download(item);
	gs_print("Packages");
	json_array_foreach (json_object_get(report, "groups"), index, item)
		print_group(item);
}

GS_MUST_CHECK static json_t *make_report(const GsCliContext *cli, const GsRecipes *recipes,
					 const char *scratch, const char *cuda, GError **error)
{
	g_autoptr(GsStore) store = gs_store_open(scratch);
	GsScanner scanner = { .recipes = recipes, .store = store, .cuda = cuda };
	g_autoptr(GPtrArray) downloads = gs_cli_scan(cli, &scanner, error);
	g_autoptr(GPtrArray) identified = g_ptr_array_new();
	const GsPlanOptions options = { .recipes = recipes,
					.store = store,
					.progress = gs_terminal_progress() };

	if (!downloads)
		return NULL;
	gs_array_foreach (const GsDownload, download, downloads)
		if (download->components)
			g_ptr_array_add(identified, download->components);

	g_autoptr(GPtrArray) groups = gs_plan_preview(&options, identified, error);

	if (!groups)
		return NULL;

	json_t *report = json_pack("{s[] s[]}", "downloads", "groups");

	gs_array_foreach (const GsDownload, download, downloads)
		json_array_append_new(json_object_get(report, "downloads"),
				      download_to_json(download));
	gs_array_foreach (const GsGroup, group, groups)
		json_array_append_new(json_object_get(report, "groups"), group_to_json(group));
	return report;
}

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	g_autofree char *cuda = NULL;
	const GOptionEntry own[] = { GS_CUDA_OPTION(&cuda), G_OPTION_ENTRY_NULL };

	if (!gs_cli_parse(cli, own, error))
		return false;

	const char *lab_folder = cli->options.specs_folder;
	g_autoptr(GsSpecs) specs =
		gs_specs_open(lab_folder && *lab_folder ? lab_folder : NULL, error);

	if (!specs)
		return false;

	g_autoptr(GsRecipes) recipes = gs_recipes_load(specs, error);

	if (!recipes)
		return false;

	g_autoptr(GsTemporaryFolder) scratch = gs_temporary_folder_new(error);

	if (!scratch)
		return false;

	g_autoptr(json_t) report =
		make_report(cli, recipes, gs_temporary_folder_path(scratch), cuda, error);

	if (!report)
		return false;
	if (cli->json)
		gs_print_json(g_steal_pointer(&report));
	else
		print_report(report);
	return true;
}

const GsCommand gs_command_inspect = {
	.name = "inspect",
	.arguments = "PATH...",
	.summary = "Show what each download is, and the packages it would give",
	.details = "It needs room in TMPDIR for a compressed copy of the downloads.",
	.example = "gpu-stack inspect ~/Downloads/cuda_8.0.27_linux.run",
	.takes = GS_TAKES_SPECS | GS_TAKES_JOBS | GS_TAKES_JSON,
	.min_arguments = 1,
	.max_arguments = GS_ANY_NUMBER,
	.run = run,
};
