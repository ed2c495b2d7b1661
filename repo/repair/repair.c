#include "repo/repair/repair.h"

#include "builder/base/array.h"
#include "repo/check/verify-files.h"
#include "repo/check/verify.h"
#include "repo/core/public-tree.h"
#include "repo/core/restore.h"
#include "repo/repair/repair-private.h"

void gs_damage_free(GsDamage *damage)
{
	if (!damage)
		return;
	g_ptr_array_unref(damage->problems);
	g_ptr_array_unref(damage->wanted_downloads);
	g_ptr_array_unref(damage->wanted_files);
	g_free(damage);
}

static GsRepair repair_new(GsRepository *repository, bool mends)
{
	const GsRepositoryOptions *options = gs_repository_options(repository);
	const GsRecords *records = gs_repository_records(repository);
	GsDamage damage = { .problems = gs_array_new(g_free),
			    .wanted_downloads = gs_array_new(g_free),
			    .wanted_files = gs_array_new(g_free) };
	GsRepair self = {
		.repository = repository,
		.scrub = { .mends = mends,
			   .expects_checksums = records->format > 1,
			   .folder = gs_repository_folder(repository),
			   .options = { records->codec, options->jobs, options->progress },
			   .findings = damage.problems },
		.damage = g_memdup2(&damage, sizeof damage),
		.downloads = g_ptr_array_new(),
		.builds = g_ptr_array_new(),
	};

	gs_array_foreach (GsBuild, build, records->builds)
		if (!build->pruned)
			g_ptr_array_add(self.builds, build);
	return self;
}

static void repair_clear(GsRepair *self)
{
	gs_damage_free(self->damage);
	g_ptr_array_unref(self->downloads);
	g_ptr_array_unref(self->builds);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GsRepair, repair_clear)

GS_MUST_CHECK static bool check_origin(GsRepair *self, GPtrArray *damaged, GError **error)
{
	if (!gs_scrub_snapshots(self, error) || !gs_scrub_fragments(self, damaged, error) ||
	    !gs_scrub_deltas(self, damaged, error) || !gs_scrub_store(self, error) ||
	    !gs_scrub_licences(self, error))
		return false;
	gs_check_downloads(self);
	gs_check_secret_keys(self);
	return true;
}

GsDamage *gs_damage_find(GsRepository *repository, GError **error)
{
	g_auto(GsRepair) self = repair_new(repository, false);

	if (!gs_repository_require_published(repository, error))
		return NULL;

	g_autoptr(GPtrArray) damaged = gs_verify_digests(repository, self.damage->problems);
	g_autoptr(GPtrArray) faults = gs_array_new(g_free);

	gs_array_foreach (const GsPublicFile, file, damaged)
		g_ptr_array_add(self.damage->wanted_files,
				g_strconcat("public/", file->path, NULL));
	gs_verify_links(repository, self.damage->problems);
	gs_verify_modes(repository);
	if (!gs_verify(repository, self.damage->problems, faults, error) ||
	    !gs_scrub_records(&self, error) ||
	    (!gs_repository_records(repository)->is_replica &&
	     !check_origin(&self, damaged, error)))
		return NULL;
	self.damage->needs_repair = self.damage->problems->len > 0;
	g_ptr_array_extend_and_steal(self.damage->problems, g_steal_pointer(&faults));
	return g_steal_pointer(&self.damage);
}

/* Sorts the sources into copies of public/, with the repository's own first, and downloads. */
GS_MUST_CHECK static bool sort_sources(const GsRepository *repository, char *const *sources,
				       GPtrArray *copies, GPtrArray *downloads, GError **error)
{
	g_ptr_array_add(copies, g_build_filename(gs_repository_folder(repository), "public", NULL));
	for (; *sources; sources++) {
		g_autofree char *inner = g_build_filename(*sources, "public", "snapshots", NULL);
		g_autofree char *own = g_build_filename(*sources, "snapshots", NULL);

		if (g_file_test(inner, G_FILE_TEST_IS_DIR))
			g_ptr_array_add(copies, g_path_get_dirname(inner));
		else if (g_file_test(own, G_FILE_TEST_IS_DIR))
			g_ptr_array_add(copies, g_strdup(*sources));
		else if (!gs_repository_records(repository)->is_replica)
			g_ptr_array_add(downloads, *sources);
		else
			return gs_fail(
				error, GS_ERROR_FAILED,
				"%s is not a copy of the repository, and a replica has no use for "
				"downloads",
				*sources);
	}
	g_ptr_array_add(downloads, NULL);
	return true;
}

/* Installs the files that are mended so far, so that the later steps can read them. */
GS_MUST_CHECK static bool commit_files(GsRepair *self, GError **error)
{
	return gs_transaction_commit(gs_repository_transaction(self->repository), error);
}

/*
 * The store and the packages mend each other, so the store comes first: the deb and the rpm hold
 * the same contents. Format 1 lasts until the final commit, which has the records.
 */
GS_MUST_CHECK static bool mend_origin(GsRepair *self, GPtrArray *damaged, char *const *downloads,
				      GError **error)
{
	return gs_scrub_snapshots(self, error) && gs_scrub_store(self, error) &&
	       gs_refill_store(self, downloads, error) && gs_scrub_licences(self, error) &&
	       gs_mend_from_deltas(self, damaged, error) &&
	       gs_scrub_fragments(self, damaged, error) &&
	       gs_mend_from_fragments(self, damaged, error) &&
	       gs_scrub_deltas(self, damaged, error);
}

/* `mirror` trusts a file of the right size, and fetches one that is missing. */
static void remove_from_replica(GsRepair *self, const GPtrArray *damaged)
{
	GsTransaction *transaction = gs_repository_transaction(self->repository);

	gs_array_foreach (const GsPublicFile, file, damaged) {
		g_autofree char *name = g_build_filename("public", file->path, NULL);

		gs_transaction_remove(transaction, name);
	}
}

/* A channel holds hard links, so it goes on showing an index that was replaced. */
GS_MUST_CHECK static bool mend_links(GsRepair *self, const GPtrArray *damaged, GError **error)
{
	const GsManifest *manifest = gs_repository_manifest(self->repository);
	g_autoptr(GPtrArray) problems = gs_array_new(g_free);

	gs_array_foreach (const GsPublicFile, file, damaged)
		for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
			if (file->kind == GS_PUBLIC_INDEX &&
			    file->snapshot == manifest->channels[channel])
				return true;
	gs_verify_links(self->repository, problems);
	if (problems->len == 0)
		return true;
	gs_scrub_note(&self->scrub, "public", "a link to a snapshot or to the pool was wrong");
	return gs_public_tree_relink(gs_repository_transaction(self->repository), manifest,
				     error) &&
	       commit_files(self, error);
}

GS_MUST_CHECK static bool mend(GsRepair *self, char *const *sources, GError **error)
{
	GsRepository *repository = self->repository;
	const GsManifest *manifest = gs_repository_manifest(repository);
	g_autoptr(GsManifest) served = gs_verify_manifest(repository, NULL);
	g_autoptr(GPtrArray) copies = gs_array_new(g_free), downloads = g_ptr_array_new();

	/* Mending by such records would undo what clients have seen. */
	if (served && served->serial >= manifest->serial && !gs_manifest_equal(served, manifest))
		return gs_fail(
			error, GS_ERROR_FAILED,
			"the records in %s are not those of its public/; " GS_OLD_RECORDS_ADVICE,
			gs_repository_folder(repository));
	if (!sort_sources(repository, sources, copies, downloads, error))
		return false;

	g_autoptr(GPtrArray) damaged = gs_verify_digests(repository, NULL);

	if (!gs_mend_from_copies(self, damaged, copies, error) || !commit_files(self, error))
		return false;
	if (gs_repository_records(repository)->is_replica)
		remove_from_replica(self, damaged);
	else if (!mend_origin(self, damaged, (char **)downloads->pdata, error))
		return false;
	return (manifest->serial == 0 || gs_mend_manifest(self, copies, error)) &&
	       gs_scrub_records(self, error) && gs_repository_commit_records(repository, error) &&
	       mend_links(self, damaged, error);
}

GPtrArray *gs_repair(const GsRepositoryOptions *options, char *const *sources, GError **error)
{
	/* With no time of its own, a signature gets that of the last publish, and so its bytes. */
	const GsRepositoryOptions own = { .folder = options->folder,
					  .specs_folder = options->specs_folder,
					  .jobs = options->jobs,
					  .progress = options->progress };
	g_autoptr(GsRepository) repository = gs_repository_open(&own, GS_OPEN_REPAIR, error);

	if (!repository)
		return NULL;

	g_auto(GsRepair) self = repair_new(repository, true);

	return mend(&self, sources, error) ? g_ptr_array_ref(self.damage->problems) : NULL;
}
