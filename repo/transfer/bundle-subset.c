#include "repo/transfer/bundle-subset.h"

#include "builder/base/array.h"
#include "repo/core/keys.h"
#include "repo/core/names.h"
#include "repo/core/offered-stacks.h"
#include "repo/index/index.h"
#include "repo/publish/top-files.h"

GS_MUST_CHECK static bool keep_architecture(GsSnapshot *snapshot, GsArchitecture architecture,
					    GError **error)
{
	GsArchitectureSet served = gs_snapshot_architectures(snapshot);
	g_autofree char *names = gs_architecture_set_text(served, " and ");

	if (!served.has[architecture])
		return gs_fail(error, GS_ERROR_FAILED, "%s has nothing for %s; it serves %s",
			       gs_channel_names[snapshot->channel],
			       gs_architectures[architecture].name, names);
	for (size_t i = snapshot->builds->len; i-- > 0;)
		if (!gs_build_serves(snapshot->builds->pdata[i], architecture))
			g_ptr_array_remove_index(snapshot->builds, i);
	return true;
}

/* It is enough that one architecture has a stack, but the site should know if another lacks it. */
GS_MUST_CHECK static bool check_stack(const GsSnapshot *snapshot, const char *stack,
				      GsProgress *progress, GError **error)
{
	const char *channel = gs_channel_names[snapshot->channel];
	GsArchitectureSet served = gs_snapshot_architectures(snapshot);
	GsArchitectureSet with = gs_offered_stack_architectures(snapshot, stack);
	g_autofree char *names = gs_architecture_set_text(served, " or ");

	if (gs_architecture_set_count(with) == 0) {
		bool is_named = gs_architecture_set_is_named(served);
		g_autoptr(GPtrArray) offered = gs_offered_stacks(snapshot);
		g_autofree char *others = gs_strings_join(offered, ", ");

		return gs_fail(error, GS_ERROR_FAILED, "%s has no stack \"%s\"%s%s; it has: %s",
			       channel, stack, is_named ? " for " : "", is_named ? names : "",
			       others);
	}
	gs_architecture_foreach_in (each, served)
		if (!with.has[each])
			gs_progress_notice(progress, "%s has no stack %s for %s", channel, stack,
					   gs_architectures[each].name);
	return true;
}

GS_MUST_CHECK static bool keep_stacks(GsSnapshot *snapshot, char **stacks, GsProgress *progress,
				      GError **error)
{
	for (char **stack = stacks; *stack; stack++)
		if (!check_stack(snapshot, *stack, progress, error))
			return false;
	for (size_t i = snapshot->builds->len; i-- > 0;) {
		const GsBuild *build = snapshot->builds->pdata[i];
		const GsBuiltPackage *first = build->packages->pdata[0];
		g_autofree char *stack = gs_name_stack(first->name);

		if (stack && !g_strv_contains((const char *const *)stacks, stack))
			g_ptr_array_remove_index(snapshot->builds, i);
	}
	return true;
}

/* Narrows the records' own copy of the snapshot, because the web page is made from that. */
GS_MUST_CHECK static bool narrow(GsSnapshot *snapshot, const GsSubsetChoice *choice,
				 GsProgress *progress, GError **error)
{
	return (!choice->architecture ||
		keep_architecture(snapshot, *choice->architecture, error)) &&
	       (!choice->stacks || keep_stacks(snapshot, choice->stacks, progress, error));
}

static GsManifest *manifest_of(const GsManifest *full, const GsSnapshot *snapshot)
{
	GsManifest *part = gs_manifest_new();

	part->serial = full->serial;
	part->is_subset = true;
	part->channels[snapshot->channel] = snapshot->number;
	gs_array_foreach (const char, key, full->keys)
		gs_strings_add(part->keys, key);
	gs_array_foreach (const char, signer, full->signers)
		gs_strings_add(part->signers, signer);
	gs_array_foreach (const GsBuild, build, snapshot->builds) {
		g_autoptr(GPtrArray) paths = gs_build_paths(build);

		gs_array_foreach (const char, path, paths) {
			const GsPublicFile *file = gs_manifest_file(full, path);

			if (file)
				gs_manifest_set_file(part, path, file->sha256, file->size,
						     file->snapshot);
		}
	}
	return part;
}

GS_MUST_CHECK static bool stage_and_sign(GsSubset *self, GsRepository *repository,
					 const GsSnapshot *snapshot, GError **error)
{
	GsSigner *signer = gs_keys_signer(repository, error);

	if (!signer)
		return false;
	self->fragments =
		gs_fragments_load(snapshot->builds, gs_repository_transaction(repository), error);
	if (!self->fragments)
		return false;
	self->scratch = gs_temporary_folder_new(error);
	if (!self->scratch)
		return false;
	self->transaction = gs_transaction_new(gs_temporary_folder_path(self->scratch));
	self->manifest = manifest_of(gs_repository_manifest(repository), snapshot);

	const GsIndexTarget target = { self->transaction, self->manifest, signer, snapshot,
				       gs_repository_records(repository)->advisories };

	if (!gs_index_write(self->fragments, &target, error) ||
	    !gs_top_files_stage(repository, self->transaction, self->manifest, error) ||
	    !gs_top_files_stage_lineage(repository, self->transaction, self->manifest, error))
		return false;

	g_autofree char *text = gs_manifest_text(self->manifest);

	self->signed_manifest = gs_signer_sign_text(signer, text, GS_SIGN_CLEAR, error);
	return self->signed_manifest != NULL;
}

GsSubset *gs_subset_new(GsRepository *repository, const GsSubsetChoice *choice, GError **error)
{
	g_autoptr(GsSubset) self = g_new0(GsSubset, 1);
	GsSnapshot *snapshot;

	if (gs_repository_records(repository)->is_replica) {
		gs_fail(error, GS_ERROR_FAILED,
			"%s is a replica, which has no key to sign a part with; bundle all of it",
			gs_repository_folder(repository));
		return NULL;
	}
	if (!gs_manifest_find_channel(gs_repository_manifest(repository), choice->channel, error) ||
	    !gs_repository_current_snapshot(repository, choice->channel, &snapshot, error) ||
	    !narrow(snapshot, choice, gs_repository_progress(repository), error) ||
	    !gs_keys_check_expiry(repository, error) ||
	    !stage_and_sign(self, repository, snapshot, error))
		return NULL;
	return g_steal_pointer(&self);
}

void gs_subset_free(GsSubset *subset)
{
	if (!subset)
		return;
	gs_transaction_free(subset->transaction);
	gs_temporary_folder_free(subset->scratch);
	gs_manifest_free(subset->manifest);
	gs_fragments_free(subset->fragments);
	g_bytes_unref(subset->signed_manifest);
	g_free(subset);
}
