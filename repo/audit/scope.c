#include "repo/audit/scope.h"

#include "builder/base/array.h"
#include "builder/doctor/base/version.h"
#include "repo/core/names.h"
#include "repo/core/public-packages.h"

/* A bundle of chosen stacks has the catalog of the whole channel. */
static void keep_series(DoctorCatalog *catalog, const GPtrArray *series)
{
	DoctorCatalog kept = { 0 };

	doctor_foreach (version, catalog->stacks)
		if (gs_strings_contain(series, doctor_version_prefix(*version, 2)))
			doctor_push(&kept.stacks, *version);
	doctor_foreach (addon, catalog->addons)
		if (gs_strings_contain(series, addon->series))
			doctor_push(&kept.addons, *addon);
	catalog->stacks = kept.stacks;
	catalog->addons = kept.addons;
}

/* `packages` are the snapshot's GsListedPackage. */
GS_MUST_CHECK static bool read_catalog(GsOffers *offers, const GsRepository *repository,
				       const GPtrArray *packages, GsArchitecture architecture,
				       GError **error)
{
	g_autoptr(GPtrArray) series = gs_array_new(g_free);
	g_autofree char *catalog =
		gs_public_catalog(repository, offers->snapshot, architecture, error);

	if (!catalog)
		return false;
	gs_array_foreach (const GsListedPackage, package, packages) {
		g_autofree char *stack = gs_name_stack(package->name);

		if (stack && gs_listed_package_serves(package, architecture))
			gs_strings_add(series, stack);
	}
	doctor_catalog_add(&offers->catalogs[architecture], catalog);
	keep_series(&offers->catalogs[architecture], series);
	return true;
}

GS_MUST_CHECK static bool read_offers(GsOffers *offers, const GsRepository *repository,
				      GError **error)
{
	g_autoptr(GPtrArray) packages = gs_public_packages(repository, offers->snapshot, error);

	if (!packages)
		return false;
	gs_array_foreach (const GsListedPackage, package, packages)
		offers->has_as_is |= package->is_as_is;
	offers->architectures =
		gs_public_architectures(gs_repository_manifest(repository), offers->snapshot);
	gs_architecture_foreach_in (each, offers->architectures)
		if (!read_catalog(offers, repository, packages, each, error))
			return false;
	return true;
}

/* All the catalogs of a snapshot have the same. */
static DoctorAdvisories advisories_of(const GsOffers *offers)
{
	gs_architecture_foreach_in (each, offers->architectures)
		return offers->catalogs[each].advisories;
	return (DoctorAdvisories){ 0 };
}

bool gs_audit_scope_read(GsAuditScope *scope, const GsRepository *repository, unsigned snapshot,
			 GError **error)
{
	const GsManifest *manifest = gs_repository_manifest(repository);

	*scope = (GsAuditScope){ .audited.snapshot = snapshot };
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++) {
		GsOffers *offers = &scope->channels[channel];

		offers->snapshot = manifest->channels[channel];
		offers->channel = gs_channel_names[channel];
		if (offers->snapshot && !read_offers(offers, repository, error))
			return false;
		if (offers->snapshot == gs_manifest_last_snapshot(manifest))
			scope->advisories = advisories_of(offers);
		if (offers->snapshot == snapshot)
			scope->audited = *offers;
	}
	return scope->audited.channel || read_offers(&scope->audited, repository, error);
}

static void add_builds(GsOffers *offers, const GsSnapshot *snapshot)
{
	offers->architectures = gs_snapshot_architectures(snapshot);
	gs_array_foreach (const GsBuild, build, snapshot->builds) {
		g_autofree char *lines = gs_strings_join(build->catalog, "\n");

		gs_architecture_foreach (each)
			if (gs_build_serves(build, each))
				doctor_catalog_add(&offers->catalogs[each], lines);
		offers->has_as_is |= gs_build_is_as_is(build);
	}
}

bool gs_audit_scope_from_records(GsAuditScope *scope, GsRecords *records,
				 const GsManifest *manifest, GError **error)
{
	DoctorCatalog table = { 0 };

	doctor_catalog_add(&table, records->advisories);
	*scope = (GsAuditScope){ .advisories = table.advisories };
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++) {
		GsOffers *offers = &scope->channels[channel];

		offers->snapshot = manifest->channels[channel];
		offers->channel = gs_channel_names[channel];
		if (!offers->snapshot)
			continue;

		const GsSnapshot *snapshot = gs_records_snapshot(records, offers->snapshot, error);

		if (!snapshot)
			return false;
		add_builds(offers, snapshot);
	}
	return true;
}
