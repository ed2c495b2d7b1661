/* `gpu-stack list` prints the packages of a channel or a snapshot. */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "repo/check/solver.h"
#include "repo/cli/cli.h"
#include "repo/core/names.h"
#include "repo/core/public-packages.h"
#include "repo/publish/provenance.h"

static int compare_packages(const void *a, const void *b)
{
	const GsListedPackage *left = a, *right = b;
	int order = gs_version_compare(left->name, right->name);

	if (!order)
		order = (int)left->architecture - (int)right->architecture;
	return order ? order : gs_version_compare(left->version, right->version);
}

static json_t *describe_file(const GsPublicFile *file)
{
	if (!file)
		return json_null();
	return json_pack("{ss sI ss}", "path", file->path, "size", (json_int_t)file->size, "sha256",
			 file->sha256);
}

/*
 * Adds to each as-is file of this format and architecture what it needs from the distribution.
 * `list` has an item for each of `packages`.
 */
GS_MUST_CHECK static bool add_needs(json_t *list, const GPtrArray *packages,
				    const GsRepository *repository, unsigned snapshot,
				    GsFormat format, GsArchitecture architecture, GError **error)
{
	g_autofree char *index = NULL;
	g_autoptr(GsPackageSet) set = NULL;
	json_t *item;
	size_t i;

	json_array_foreach (list, i, item) {
		json_t *file = json_object_get(item, gs_format_names[format]);
		const GsListedPackage *listed = packages->pdata[i];

		if (!listed->is_as_is || listed->architecture != architecture || json_is_null(file))
			continue;
		if (!index &&
		    !(index = gs_public_index(repository, snapshot, format, architecture, error)))
			return false;
		if (!set)
			set = gs_package_set_new(format, architecture, index);

		const GsIndexedPackage *package =
			gs_package_set_find(set, listed->name, listed->version, true);
		g_autoptr(GPtrArray) needs = gs_solver_outside_needs(set, package, error);

		if (!needs)
			return false;
		json_object_set_new(file, "needs", gs_json_from_strings(needs));
	}
	return true;
}

/* An as-is package's deb and rpm are a download each. */
static json_t *describe_downloads(const GsProvenance *provenance, const GsListedPackage *package)
{
	g_autoptr(json_t) all = json_array();

	for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++) {
		if (!package->files[format])
			continue;

		g_auto(GsPedigree) pedigree = gs_provenance_find(provenance, package, format);

		if (!pedigree.downloads)
			return json_null();
		json_array_extend(all, pedigree.downloads);
		if (!package->is_as_is)
			break;
	}
	return g_steal_pointer(&all);
}

GS_MUST_CHECK static bool print_json(GsRepository *repository, unsigned snapshot,
				     GsArchitectureSet served, const GPtrArray *packages,
				     GError **error)
{
	g_autoptr(GError) damage = NULL;
	g_autoptr(GsProvenance) provenance =
		gs_provenance_load(repository, snapshot, packages, &damage);
	g_autoptr(GPtrArray) stacks = gs_array_new(g_free);
	g_autoptr(json_t) list = json_array();

	/* The indexes say all the rest, so a damaged package must not keep it back. */
	if (!provenance)
		gs_progress_notice(gs_repository_progress(repository),
				   "the downloads are unknown: %s", damage->message);
	gs_array_foreach (const GsListedPackage, package, packages) {
		g_autofree char *stack = gs_name_stack(package->name);

		if (stack && gs_name_is_entry_point(package->name))
			gs_strings_add(stacks, stack);
		json_array_append_new(list,
				      json_pack("{ss ss ss ss sb so so so}", "name", package->name,
						"version", package->version, "architecture",
						gs_listed_package_architecture(package), "summary",
						package->summary, "as_is", package->is_as_is, "deb",
						describe_file(package->files[GS_DEB]), "rpm",
						describe_file(package->files[GS_RPM]), "downloads",
						provenance ? describe_downloads(provenance, package)
							   : json_null()));
	}
	gs_architecture_foreach_in (each, served)
		for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++)
			if (!add_needs(list, packages, repository, snapshot, format, each, error))
				return false;
	gs_print_json(json_pack("{si ss so so sO}", "snapshot", snapshot, "fingerprint",
				gs_repository_manifest(repository)->signers->pdata[0],
				"architectures", gs_architecture_set_json(served), "stacks",
				gs_json_from_strings(stacks), "packages", list));
	return true;
}

static const char *as_is_mark(const GsListedPackage *package)
{
	if (!package->is_as_is)
		return "";
	if (package->files[GS_DEB] && package->files[GS_RPM])
		return "(as is) ";
	return package->files[GS_DEB] ? "(as is, deb only) " : "(as is, rpm only) ";
}

static void print_table(const GPtrArray *packages, bool has_several)
{
	int name_width = 0, version_width = 0, architecture_width = 0;

	gs_array_foreach (const GsListedPackage, package, packages) {
		name_width = MAX(name_width, (int)strlen(package->name));
		version_width = MAX(version_width, (int)strlen(package->version));
		architecture_width = MAX(architecture_width,
					 (int)strlen(gs_listed_package_architecture(package)));
	}
	gs_array_foreach (const GsListedPackage, package, packages) {
		g_autofree char *size = gs_size_text(
			package->files[package->files[GS_DEB] ? GS_DEB : GS_RPM]->size);
		g_autofree char *architecture =
			has_several ? g_strdup_printf("%-*s  ", architecture_width,
						      gs_listed_package_architecture(package))
				    : g_strdup("");

		gs_print("%-*s  %-*s  %s%9s  %s%s", name_width, package->name, version_width,
			 package->version, architecture, size, as_is_mark(package),
			 package->summary);
	}
}

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	g_autofree char *name = NULL;
	const GOptionEntry own[] = {
		GS_SNAPSHOT_OPTION(&name),
		G_OPTION_ENTRY_NULL,
	};

	if (!gs_cli_parse(cli, own, error))
		return false;

	g_autoptr(GsRepository) repository = gs_cli_open(cli, GS_OPEN_READ, error);

	if (!repository)
		return false;

	unsigned snapshot = gs_cli_snapshot(cli, repository, name, error);

	if (!snapshot)
		return false;

	g_autoptr(GPtrArray) packages = gs_public_packages(repository, snapshot, error);

	if (!packages)
		return false;

	GsArchitectureSet served =
		gs_public_architectures(gs_repository_manifest(repository), snapshot);

	gs_array_sort(packages, compare_packages);
	if (cli->json)
		return print_json(repository, snapshot, served, packages, error);
	print_table(packages, gs_architecture_set_count(served) > 1);
	return true;
}

const GsCommand gs_command_list = {
	.name = "list",
	.summary = "List the published packages",
	.example = "gpu-stack list --repo /srv/gpu",
	.takes = GS_TAKES_REPO | GS_TAKES_CHANNEL | GS_TAKES_JSON,
	.run = run,
};
