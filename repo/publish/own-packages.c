#include "repo/publish/own-packages.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/plan/plan.h"
#include "builder/recipe/architecture-facts.h"
#include "builder/recipe/component.h"
#include "builder/recipe/fact-names.h"
#include "repo/core/keys.h"
#include "repo/core/module-keys.h"
#include "repo/core/names.h"
#include "repo/publish/catalog.h"
#include "repo/publish/provenance.h"
#include "repo/publish/top-files.h"

#include <elf.h>

static const char *const own_products[] = { "doctor", "release", "catalog", NULL };

bool gs_build_is_own(const GsBuild *build)
{
	return g_strv_contains(own_products, build->product);
}

bool gs_build_is_stack(const GsBuild *build)
{
	return g_str_equal(build->product, "stack");
}

char *gs_build_series(const GsBuild *build)
{
	const GsBuiltPackage *first = gs_array_at(build->packages, 0);

	return first ? gs_name_stack(first->name) : NULL;
}

bool gs_build_is_toolkit(const GsBuild *build)
{
	return g_str_equal(build->product, "toolkit");
}

bool gs_build_is_named_by_version(const GsBuild *build)
{
	return !gs_build_is_as_is(build) && !g_str_equal(build->product, "nvlsm");
}

bool gs_build_is_derived(const GsBuild *build)
{
	return gs_build_is_own(build) || gs_build_is_stack(build) ||
	       g_str_equal(build->product, "framework-deps");
}

/* An older gpu-stack must not lower the version, or clients would stop upgrading these packages. */
static const char *own_packages_version(const GsRecords *records)
{
	const char *version = GS_VERSION;

	gs_array_foreach (const GsBuild, build, records->builds)
		if (gs_build_is_own(build) && gs_version_compare(build->version, version) > 0)
			version = build->version;
	return version;
}

static GHashTable *facts_for(const GsRepository *repository, GsArchitecture architecture)
{
	GHashTable *facts = gs_top_files_facts(repository);

	gs_facts_set(facts, GS_FACT_VERSION,
		     own_packages_version(gs_repository_records(repository)));
	gs_facts_add_architecture(facts, architecture);
	return facts;
}

/* `files` maps the paths that the product's recipe splits to their GBytes. It may be NULL. */
GS_MUST_CHECK static bool plan(GsRepository *repository, const char *product, GHashTable *facts,
			       GHashTable *files, GPtrArray *groups, GError **error)
{
	const GsRecipes *recipes = gs_repository_own_recipes(repository, error);
	GsGroup *group = recipes ? gs_plan_product(recipes, product, facts, files, error) : NULL;

	if (group)
		g_ptr_array_add(groups, group);
	return group != NULL;
}

/* The x86-64 one goes by its first name, under which a lab's specs may replace it. */
static char *doctor_path(GsArchitecture architecture)
{
	return architecture == GS_X86_64 ? g_strdup("built/gpu-doctor")
					 : g_strdup_printf("built/%s/gpu-doctor",
							   gs_architectures[architecture].name);
}

static bool carries_doctor(const GsSpecs *specs, GsArchitecture architecture)
{
	g_autofree char *path = doctor_path(architecture);

	return gs_specs_get(specs, path, NULL) != NULL;
}

static bool is_for_another_machine(GBytes *content, GsArchitecture architecture)
{
	Elf64_Ehdr header;

	if (!content || g_bytes_get_size(content) < sizeof header)
		return false;
	memcpy(&header, g_bytes_get_data(content, NULL), sizeof header);
	return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
	       header.e_machine != gs_architectures[architecture].elf_machine;
}

static const GsFile *find_foreign_program(const GsGroup *group)
{
	for (GsFormat format = 0; format < GS_FORMAT_COUNT; format++)
		gs_array_foreach (const GsPackage, package, group->packages[format])
			gs_array_foreach (const GsFile, file, package->files)
				if (is_for_another_machine(file->generated, group->architecture))
					return file;
	return NULL;
}

/* A lab's copy of an earlier recipe gives every architecture the x86-64 program. */
GS_MUST_CHECK static bool check_program(const GsGroup *doctor, GError **error)
{
	const GsFile *file = find_foreign_program(doctor);

	return !file ||
	       gs_fail(error, GS_ERROR_SPEC,
		       "nothing was published: %s would get %s as %s, and that is not a program "
		       "for %s; correct the --specs folder, whose doctor recipe must copy "
		       "\"{{program}}\"",
		       doctor->name, file->origin, file->path,
		       gs_architectures[doctor->architecture].name);
}

static GsBuild *latest_doctor(const GsRecords *records, GsArchitecture architecture)
{
	GsBuild *latest = NULL;

	gs_array_foreach (GsBuild, build, records->builds)
		if (g_str_equal(build->product, "doctor") && build->architecture == architecture &&
		    !build->pruned)
			latest = build;
	return latest;
}

GS_MUST_CHECK static bool keep_doctor(GsRepository *repository, GsArchitecture architecture,
				      GPtrArray *kept, GError **error)
{
	GsBuild *build = latest_doctor(gs_repository_records(repository), architecture);
	const char *name = gs_architectures[architecture].name;
	g_autofree char *path = doctor_path(architecture);

	if (!build || build->superseded || g_strcmp0(build->key, gs_keys_signing(repository)) != 0)
		return gs_fail(
			error, GS_ERROR_FAILED,
			"nothing was published: this gpu-stack was built without the "
			"gpu-doctor for %s, %s\n"
			"Build it again with %s-gcc installed and %s in make's ARCHITECTURES, "
			"or put that program into a --specs folder as %s.",
			name,
			build ? "whose package must be signed again" : "which those clients need",
			gs_architectures[architecture].triplet, name, path);
	gs_progress_notice(gs_repository_progress(repository),
			   "this gpu-stack was built without the gpu-doctor for %s, so %s stays",
			   name, build->label);
	g_ptr_array_add(kept, build);
	return true;
}

GS_MUST_CHECK static bool plan_doctor(GsRepository *repository, GsArchitecture architecture,
				      GPtrArray *groups, GError **error)
{
	g_autoptr(GHashTable) facts = facts_for(repository, architecture);
	g_autofree char *path = doctor_path(architecture);

	gs_facts_set(facts, GS_FACT_PROGRAM, path);
	return plan(repository, "doctor", facts, NULL, groups, error) &&
	       check_program(groups->pdata[groups->len - 1], error);
}

GS_MUST_CHECK static bool plan_release(GsRepository *repository, GsArchitecture architecture,
				       GPtrArray *groups, GError **error)
{
	g_autoptr(GBytes) armored = gs_keys_public(repository, true);
	g_autoptr(GBytes) binary = gs_keys_public(repository, false);
	g_autoptr(GHashTable) facts = facts_for(repository, architecture);
	g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);

	g_hash_table_insert(keys, "keys/gpu-stack.asc", armored);
	g_hash_table_insert(keys, "keys/gpu-stack.gpg", binary);
	return plan(repository, "release", facts, keys, groups, error);
}

/* Planning has just read these downloads, and would have reported any fault. */
static GsArchitectureSet architectures_of(GsRepository *repository, const GPtrArray *downloads)
{
	const GsRecipes *recipes = gs_repository_own_recipes(repository, NULL);
	GsStore *store = gs_repository_store(repository);
	GsArchitectureSet set = { 0 };
	GsArchitecture architecture;

	gs_array_foreach (const char, id, recipes ? downloads : NULL) {
		g_autoptr(GsListing) listing =
			gs_id_is_as_is(id) ? NULL : gs_store_load_listing(store, id, NULL);
		g_autoptr(GPtrArray) components =
			listing ? gs_components_identify(recipes, store, listing, NULL) : NULL;

		gs_array_foreach (const GsComponent, component, components)
			if (gs_facts_architecture(component->facts, &architecture))
				set.has[architecture] = true;
	}
	return set;
}

/* Returns what the repository serves once the groups are built. */
static GsArchitectureSet choose_architectures(GsRepository *repository, const GsSpecs *specs,
					      const GsSnapshot *next, const GPtrArray *groups)
{
	GsArchitectureSet served = gs_records_architectures(gs_repository_records(repository));
	GsArchitecture usual = carries_doctor(specs, GS_X86_64) ? GS_X86_64 : GS_AARCH64;

	gs_array_foreach (const GsGroup, group, groups)
		served.has[group->architecture] |= group->packages[GS_DEB]->len > 0;
	/* A first snapshot may have only downloads that wait, or only packages for all. */
	if (gs_architecture_set_count(served) == 0)
		served = architectures_of(repository, next->downloads);
	if (gs_architecture_set_count(served) == 0)
		served.has[usual] = true;
	return served;
}

bool gs_own_packages_plan(GsRepository *repository, const GsSnapshot *next, GPtrArray *groups,
			  GPtrArray *kept, GError **error)
{
	const GsSpecs *specs = gs_repository_specs(repository, error);

	if (!specs)
		return false;

	GsArchitectureSet served = choose_architectures(repository, specs, next, groups);

	gs_architecture_foreach_in (each, served)
		if (!(carries_doctor(specs, each) ? plan_doctor(repository, each, groups, error)
						  : keep_doctor(repository, each, kept, error)) ||
		    !plan_release(repository, each, groups, error))
			return false;
	return true;
}

GS_MUST_CHECK static bool plan_catalog(GsRepository *repository, GsArchitecture architecture,
				       GPtrArray *groups, const GPtrArray *builds, GError **error)
{
	g_autoptr(GPtrArray) offered = g_ptr_array_new();

	gs_array_foreach (GsBuild, build, builds)
		if (build->architecture == architecture && !gs_build_is_own(build) &&
		    !gs_build_is_as_is(build))
			g_ptr_array_add(offered, build);

	g_autoptr(GBytes) catalog = gs_catalog_text(repository, offered, error);
	g_autoptr(GHashTable) facts = facts_for(repository, architecture);
	g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GBytes) certificate = gs_module_keys_certificate(repository);
	g_autofree char *provenance = gs_provenance_text(repository, builds, architecture);

	if (!catalog)
		return false;
	g_hash_table_insert(files, "catalog", catalog);
	if (certificate)
		g_hash_table_insert(files, GS_MODULE_CERTIFICATE_NAME, certificate);
	/* It is no file, which a lab's copy of an earlier recipe would have no rule for. */
	gs_facts_set(facts, GS_FACT_PROVENANCE, provenance);
	return plan(repository, "catalog", facts, files, groups, error);
}

bool gs_own_packages_plan_catalog(GsRepository *repository, GPtrArray *groups,
				  const GPtrArray *builds, GError **error)
{
	GsArchitectureSet served = gs_builds_architectures(builds);

	gs_architecture_foreach_in (each, served)
		if (!plan_catalog(repository, each, groups, builds, error))
			return false;
	return true;
}
