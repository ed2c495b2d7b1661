#include "repo/publish/as-is-builds.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/package/as-is.h"
#include "repo/core/keys.h"
#include "repo/core/names.h"

#include <inttypes.h>

static void as_is_build_free(GsAsIsBuild *self)
{
	gs_listing_free(self->listing);
	g_free(self);
}

/* Returns a table from each download's id to its latest build. */
static GHashTable *latest_builds(const GsRecords *records)
{
	GHashTable *latest = g_hash_table_new(g_str_hash, g_str_equal);

	gs_array_foreach (GsBuild, build, records->builds)
		if (gs_build_is_as_is(build) && build->downloads->len > 0)
			g_hash_table_insert(latest, build->downloads->pdata[0], build);
	return latest;
}

/* A deb holds no signature of ours, so neither a new key nor a new date concerns it. */
static bool is_reusable(const GsRepository *repository, const GsBuild *build)
{
	return build && !build->pruned &&
	       (gs_build_has_format(build, GS_DEB) ||
		(!build->superseded && g_strcmp0(build->key, gs_keys_signing(repository)) == 0));
}

/* Returns PACKAGE.deb or PACKAGE.rpm. */
static char *plain_name(const GsListing *listing)
{
	return g_strjoin(".", gs_as_is_fact(listing, GS_AS_IS_NAME),
			 gs_format_names[gs_as_is_format(listing)], NULL);
}

/* Returns false for a package for all, and then leaves *architecture alone. */
static bool read_architecture(const GsListing *listing, GsArchitecture *architecture)
{
	return gs_architecture_parse(gs_as_is_fact(listing, GS_AS_IS_ARCHITECTURE), architecture);
}

/* Tells whether some client would see both under one name. */
static bool is_namesake(const GsBuild *build, const GsListing *listing)
{
	g_autofree char *name = plain_name(listing);
	g_autofree char *other = gs_unqualified_name(build->name);
	GsArchitecture architecture;

	return g_str_equal(name, other) &&
	       (!read_architecture(listing, &architecture) || gs_build_serves(build, architecture));
}

/* Clients that have the first would never take the second, and caches would mix them up. */
GS_MUST_CHECK static bool require_new_version(GsRepository *repository, const GsListing *listing,
					      GError **error)
{
	const char *version = gs_as_is_fact(listing, GS_AS_IS_VERSION);

	gs_array_foreach (const GsBuild, build, gs_repository_records(repository)->builds) {
		if (!gs_build_is_as_is(build) || !is_namesake(build, listing) ||
		    gs_strings_contain(build->downloads, listing->id) ||
		    gs_version_compare(gs_name_without_zero_epoch(build->version),
				       gs_name_without_zero_epoch(version)) != 0)
			continue;

		g_autoptr(GsListing) other = gs_store_load_listing(
			gs_repository_store(repository), gs_array_at(build->downloads, 0), NULL);
		const char *other_name = other ? gs_listing_name(other) : "an earlier package";

		if (g_str_equal(other_name, gs_listing_name(listing)))
			other_name = "another file of that name, given now or earlier";
		return gs_fail(error, GS_ERROR_FAILED,
			       "nothing was published: %s is %s %s, and so is %s, with other "
			       "bytes. A name and version never get other bytes; leave it out, or "
			       "have it built with a higher version",
			       gs_listing_name(listing), gs_as_is_fact(listing, GS_AS_IS_NAME),
			       version, other_name);
	}
	return true;
}

/*
 * The folder's name comes from all that the file's bytes depend on. So an rpm that is signed again
 * gets a new address, and the snapshots that have the earlier one stay whole.
 */
static char *choose_path(GsRepository *repository, const GsBuild *build, const GsListing *listing)
{
	GsFormat format = gs_as_is_format(listing);
	g_autofree char *signing = g_strdup_printf("%s %s %" PRId64 " %u", build->content_hash,
						   build->key ? build->key : "",
						   gs_keys_time(repository), build->release);
	char digest[GS_SHA256_SIZE];

	gs_digest_data(GS_SHA256, signing, strlen(signing), digest);
	return gs_name_as_is_path(format, format == GS_DEB ? build->content_hash : digest,
				  gs_as_is_fact(listing, GS_AS_IS_NAME), build->version,
				  gs_as_is_fact(listing, GS_AS_IS_ARCHITECTURE));
}

static GsBuild *new_build(GsRepository *repository, const GsListing *listing,
			  const GsBuild *earlier)
{
	GsArchitecture architecture;
	g_autofree char *name = plain_name(listing);
	g_autofree char *group = read_architecture(listing, &architecture)
					 ? gs_qualified_name(name, architecture)
					 : g_strdup(name);
	GsBuild *build = gs_records_add_as_is_build(gs_repository_records(repository), group,
						    gs_as_is_fact(listing, GS_AS_IS_VERSION),
						    earlier ? earlier->release + 1 : 1);

	build->product = g_strdup("as-is");
	build->content_hash = g_strdup(gs_as_is_content(listing)->sha256);
	build->key = g_strdup(gs_keys_signing(repository));
	build->summary = g_strdup(gs_as_is_fact(listing, GS_AS_IS_SUMMARY));
	build->as_is_path = choose_path(repository, build, listing);
	gs_strings_add(build->downloads, listing->id);
	gs_build_add_package(build, gs_as_is_fact(listing, GS_AS_IS_NAME));
	return build;
}

static void note_compression(const GsRepository *repository, const GsListing *listing)
{
	static const char *const oldest[GS_FORMAT_COUNT] = { "Debian 12 or Ubuntu 18.04", "EL8" };

	if (*gs_as_is_fact(listing, GS_AS_IS_ZSTD))
		gs_progress_notice(
			gs_repository_progress(repository),
			"%s is compressed with zstd, so clients older than %s cannot install it",
			gs_listing_name(listing), oldest[gs_as_is_format(listing)]);
}

/* DKMS 3.0 ignores /etc/dkms when it orders the modules, so no file of ours could settle this. */
static void note_dkms_needs(const GsRepository *repository, const GsListing *listing)
{
	const char *module = gs_as_is_fact(listing, GS_AS_IS_DKMS_NEEDS);
	g_autofree char *path = g_strconcat("/", gs_as_is_fact(listing, GS_AS_IS_DKMS_CONF), NULL);
	g_autofree char *quoted = g_shell_quote(path);

	if (*module)
		gs_progress_notice(gs_repository_progress(repository),
				   "%s has DKMS wait for the module %s, and ours is called nvidia, "
				   "so a kernel's upgrade would fail. After each install of it, "
				   "run as root: sed -i '/^BUILD_DEPENDS/s/%s/nvidia/' %s",
				   gs_as_is_fact(listing, GS_AS_IS_NAME), module, module, quoted);
}

GS_MUST_CHECK static bool add_new(GsRepository *repository, const char *id, const GsBuild *earlier,
				  GsSnapshot *next, GPtrArray *unwritten, GError **error)
{
	g_autoptr(GsListing) listing =
		gs_store_load_listing(gs_repository_store(repository), id, error);

	if (!listing || !require_new_version(repository, listing, error))
		return false;
	if (!earlier) {
		note_compression(repository, listing);
		note_dkms_needs(repository, listing);
	}

	GsAsIsBuild added = { .build = new_build(repository, listing, earlier) };

	added.listing = g_steal_pointer(&listing);
	g_ptr_array_add(next->builds, added.build);
	g_ptr_array_add(unwritten, g_memdup2(&added, sizeof added));
	return true;
}

GPtrArray *gs_as_is_builds_add(GsRepository *repository, GsSnapshot *next, GError **error)
{
	g_autoptr(GHashTable) latest = latest_builds(gs_repository_records(repository));
	g_autoptr(GPtrArray) unwritten = gs_array_new(as_is_build_free);

	gs_array_foreach (const char, id, next->downloads) {
		GsBuild *build = g_hash_table_lookup(latest, id);
		g_autofree char *group = build ? gs_build_group(build) : NULL;

		if (!gs_id_is_as_is(id) || (group && gs_strings_contain(next->withdrawn, group)))
			continue;
		if (is_reusable(repository, build))
			g_ptr_array_add(next->builds, build);
		else if (!add_new(repository, id, build, next, unwritten, error))
			return NULL;
	}
	return g_steal_pointer(&unwritten);
}
