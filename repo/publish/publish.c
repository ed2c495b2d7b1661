#include "repo/publish/publish.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/plan/plan.h"
#include "repo/check/installable.h"
#include "repo/core/keys.h"
#include "repo/core/names.h"
#include "repo/index/index.h"
#include "repo/publish/pool.h"
#include "repo/publish/top-files.h"

static const char *const own_products[] = { "doctor", "release", "catalog", NULL };

bool gs_build_is_own(const GsBuild *build)
{
	return g_strv_contains(own_products, build->product);
}

void gs_publish_result_free(GsPublishResult *result)
{
	if (!result)
		return;
	g_ptr_array_unref(result->added);
	g_ptr_array_unref(result->removed);
	g_ptr_array_unref(result->stacks);
	g_ptr_array_unref(result->drivers);
	g_free(result->fingerprint);
	g_free(result);
}

/* The builds of `snapshot` that `other` lacks. Either may be NULL. */
static GPtrArray *builds_only_in(const GsSnapshot *snapshot, const GsSnapshot *other)
{
	g_autoptr(GHashTable) others = g_hash_table_new(NULL, NULL);
	GPtrArray *builds = g_ptr_array_new();

	gs_array_foreach (GsBuild, build, other ? other->builds : NULL)
		g_hash_table_add(others, build);
	gs_array_foreach (GsBuild, build, snapshot ? snapshot->builds : NULL)
		if (!g_hash_table_contains(others, build))
			g_ptr_array_add(builds, build);
	return builds;
}

static GPtrArray *labels_only_in(const GsSnapshot *snapshot, const GsSnapshot *other)
{
	g_autoptr(GPtrArray) builds = builds_only_in(snapshot, other);
	GPtrArray *labels = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, builds)
		g_ptr_array_add(labels, g_strdup(build->label));
	return labels;
}

static GsPublishResult *result_new(const GsRepository *repository, const GsSnapshot *current,
				   const GsSnapshot *next)
{
	GsPublishResult *result = g_new(GsPublishResult, 1);

	*result = (GsPublishResult){
		.channel = next->channel,
		.added = labels_only_in(next, current),
		.removed = labels_only_in(current, next),
		.stacks = gs_snapshot_offers(next, "stack"),
		.drivers = gs_snapshot_offers(next, "driver"),
		.fingerprint = g_strdup(gs_keys_signing(repository)),
	};
	result->changed = !current || result->added->len > 0 || result->removed->len > 0;
	result->snapshot = result->changed ? gs_repository_records(repository)->last_snapshot + 1
					   : current->number;
	return result;
}

bool gs_publish_current(GsRepository *repository, GsChannel channel, GsSnapshot **snapshot,
			GError **error)
{
	unsigned number = gs_repository_next_manifest(repository)->channels[channel];

	*snapshot = number ? gs_records_snapshot(gs_repository_records(repository), number, error)
			   : NULL;
	return !number || *snapshot;
}

static char *digest_inputs(GsRepository *repository, const GsSpecs *specs, const GsSnapshot *next)
{
	const GsRecords *records = gs_repository_records(repository);
	const GPtrArray *lists[] = { next->downloads, next->withdrawn, records->signers };
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);
	char hex[GS_SHA256_SIZE];

	gs_digest_add_field(digest, gs_specs_digest(specs));
	gs_digest_add_field(digest, records->specs_folder);
	gs_digest_add_field(digest, records->url);
	gs_array_foreach (const GsKey, key, records->keys)
		gs_digest_add_field(digest, key->armored);
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		gs_digest_add_field(digest, NULL);
		gs_array_foreach (const char, text, lists[i])
			gs_digest_add_field(digest, text);
	}
	/* A corrected --cuda rewrites a listing under the same id. */
	gs_array_foreach (const char, id, next->downloads) {
		g_autofree char *stamp =
			gs_store_listing_stamp(gs_repository_store(repository), id);

		gs_digest_add_field(digest, stamp);
	}
	gs_digest_finish(digest, hex);
	return g_strdup(hex);
}

static GBytes *catalog_text(const GPtrArray *groups, const GPtrArray *builds)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new();
	GString *text = g_string_new(NULL);
	const char *previous = NULL;

	gs_array_foreach (const GsGroup, group, groups)
		gs_array_foreach (const GsPackage, package, group->packages[GS_DEB])
			g_ptr_array_extend(lines, package->catalog, NULL, NULL);
	gs_array_foreach (const GsBuild, build, builds)
		g_ptr_array_extend(lines, build->catalog, NULL, NULL);
	gs_array_sort(lines, (GCompareFunc)strcmp);
	gs_array_foreach (const char, line, lines) {
		if (g_strcmp0(line, previous) != 0)
			g_string_append_printf(text, "%s\n", line);
		previous = line;
	}
	return g_string_free_to_bytes(text);
}

/* An older gpu-stack must not take these versions back, or clients would stop following them. */
static const char *own_packages_version(const GsRecords *records)
{
	const char *version = GS_VERSION;

	gs_array_foreach (const GsBuild, build, records->builds)
		if (gs_build_is_own(build) && gs_version_compare(build->version, version) > 0)
			version = build->version;
	return version;
}

static bool add_own_groups(GsRepository *repository, GPtrArray *groups, const GsSnapshot *next,
			   GError **error)
{
	const GsRecipes *recipes = gs_repository_recipes(repository, error);

	if (!recipes)
		return false;

	g_autoptr(GHashTable) facts = gs_top_files_facts(repository);
	g_autoptr(GBytes) catalog = catalog_text(groups, next->builds);
	g_autoptr(GBytes) armored = gs_keys_public(repository, true);
	g_autoptr(GBytes) binary = gs_keys_public(repository, false);

	gs_facts_set(facts, "version", own_packages_version(gs_repository_records(repository)));
	for (const char *const *product = own_products; *product; product++) {
		g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);

		if (g_str_equal(*product, "release")) {
			g_hash_table_insert(files, "keys/gpu-stack.asc", armored);
			g_hash_table_insert(files, "keys/gpu-stack.gpg", binary);
		} else if (g_str_equal(*product, "catalog")) {
			g_hash_table_insert(files, "catalog", catalog);
		}
		GsGroup *group = gs_plan_product(recipes, *product, facts, files, error);

		if (!group)
			return false;
		g_ptr_array_add(groups, group);
	}
	return true;
}

static bool copy_builds(GsRepository *repository, GsSnapshot *next, const GsSnapshot *original,
			GError **error)
{
	gs_array_foreach (GsBuild, build, original->builds) {
		if (gs_build_is_own(build))
			continue;
		if (!gs_pool_holds(repository, build))
			return gs_fail(error, GS_ERROR_FAILED,
				       "snapshot %u has lost files of %s; see `gpu-stack verify`",
				       original->number, build->label);
		g_ptr_array_add(next->builds, build);
	}
	return true;
}

/* 1.01 and 1.1 are equal as versions, and the order must not depend on which was reused. */
static int compare_labels(const void *a, const void *b)
{
	const GsBuild *left = a, *right = b;
	int order = gs_version_compare(left->label, right->label);

	return order ? order : strcmp(left->label, right->label);
}

static bool fill_snapshot(GsRepository *repository, const GsSpecs *specs, GsSnapshot *next,
			  const GsSnapshot *current, const GsSnapshot *original, GError **error)
{
	g_autoptr(GPtrArray) groups = original ? gs_array_new(gs_group_free)
					       : gs_pool_plan(repository, current, next, error);

	if (!groups || (original && !copy_builds(repository, next, original, error)) ||
	    !add_own_groups(repository, groups, next, error) ||
	    !gs_pool_provide(repository, groups, current, next, error))
		return false;
	gs_array_sort(next->builds, compare_labels);
	next->inputs =
		original ? g_strdup(original->inputs) : digest_inputs(repository, specs, next);
	return true;
}

/* A change within one stack touches only that one; a driver, say, touches them all. */
static GPtrArray *packages_to_check(const GsSnapshot *current, const GsSnapshot *next)
{
	g_autoptr(GPtrArray) changed = builds_only_in(next, current);
	g_autoptr(GPtrArray) touched = gs_array_new(g_free);
	GPtrArray *targets = gs_array_new(g_free);
	bool touches_all = false;

	g_ptr_array_extend_and_steal(changed, builds_only_in(current, next));
	gs_array_foreach (const GsBuild, build, changed) {
		gs_array_foreach (const GsBuiltPackage, package, build->packages) {
			g_autofree char *stack = gs_name_stack(package->name);

			if (stack)
				gs_strings_add(touched, stack);
			else
				touches_all |= !g_str_equal(build->product, "catalog");
		}
	}
	gs_array_foreach (const GsBuild, build, next->builds) {
		gs_array_foreach (const GsBuiltPackage, package, build->packages) {
			g_autofree char *stack = gs_name_stack(package->name);

			if (gs_name_is_entry_point(package->name) &&
			    (touches_all || !stack || gs_strings_contain(touched, stack)))
				gs_strings_add(targets, package->name);
		}
	}
	return targets;
}

static bool check_and_index(GsRepository *repository, const GsSpecs *specs,
			    const GsSnapshot *current, const GsSnapshot *next, GError **error)
{
	g_autoptr(GsIndexFragments) fragments =
		gs_fragments_load(next->builds, gs_repository_transaction(repository), error);

	if (!fragments)
		return false;

	GsSigner *signer = gs_keys_signer(repository, error);

	if (!signer)
		return false;

	g_autoptr(GPtrArray) targets = packages_to_check(current, next);
	g_autofree char *primary = gs_fragments_xml(fragments, GS_YUM_PRIMARY);
	const char *indexes[GS_FORMAT_COUNT] = { fragments->texts[GS_APT_PACKAGES]->str, primary };
	const GsIndexTarget target = { gs_repository_transaction(repository),
				       gs_repository_next_manifest(repository), signer,
				       next->number, next->time };

	if (!gs_installable_check(specs, indexes, targets, gs_repository_progress(repository),
				  error))
		return gs_fail_in(error, "nothing was published");
	return gs_index_write(fragments, &target, error);
}

static bool make_first_key(GsRepository *repository, GError **error)
{
	if (gs_keys_signing(repository) || gs_repository_options(repository)->dry_run)
		return true;

	const GsKey *key = gs_keys_add(repository, NULL, error);

	if (key)
		gs_strings_add(gs_repository_records(repository)->signers, key->fingerprint);
	return key != NULL;
}

GsPublishResult *gs_publish_snapshot(GsRepository *repository, GsSnapshot *taken,
				     const GsSnapshot *original, GError **error)
{
	g_autoptr(GsSnapshot) next = taken;
	GsRecords *records = gs_repository_records(repository);
	const GsSpecs *specs = gs_repository_specs(repository, error);
	GsSnapshot *current;

	if (!specs || !gs_repository_recipes(repository, error) ||
	    !gs_publish_current(repository, next->channel, &current, error) ||
	    !make_first_key(repository, error) ||
	    !fill_snapshot(repository, specs, next, current, original, error))
		return NULL;

	g_autoptr(GsPublishResult) result = result_new(repository, current, next);

	next->number = result->snapshot;
	if (result->changed) {
		next->time = gs_keys_time(repository);
		if (!gs_repository_options(repository)->dry_run &&
		    !check_and_index(repository, specs, current, next, error))
			return NULL;
		records->last_snapshot = next->number;
		gs_repository_next_manifest(repository)->channels[next->channel] = next->number;
	} else {
		/* The same packages from other inputs: only the record of those changes. */
		next->time = current->time;
		next->parent = current->parent;
		g_free(next->action);
		next->action = g_strdup(current->action);
	}
	if (!gs_repository_options(repository)->dry_run &&
	    !gs_snapshot_save(next, gs_repository_transaction(repository), error))
		return NULL;
	gs_records_take_snapshot(records, g_steal_pointer(&next));
	return g_steal_pointer(&result);
}

static bool differs_from_published(const GsRepository *repository)
{
	g_autofree char *before = gs_manifest_text(gs_repository_manifest(repository));
	g_autofree char *after = gs_manifest_text(gs_repository_next_manifest(repository));

	return !g_str_equal(before, after) || !gs_top_files_exist(repository);
}

bool gs_publish_commit(GsRepository *repository, GError **error)
{
	GsRecords *records = gs_repository_records(repository);
	GsManifest *manifest = gs_repository_next_manifest(repository);

	if (gs_repository_options(repository)->dry_run)
		return true;
	if (records->last_snapshot == 0)
		return gs_repository_commit_records(repository, error);
	g_ptr_array_set_size(manifest->keys, 0);
	g_ptr_array_set_size(manifest->signers, 0);
	gs_array_foreach (const GsKey, key, records->keys)
		gs_strings_add(manifest->keys, key->fingerprint);
	gs_array_foreach (const char, signer, records->signers)
		gs_strings_add(manifest->signers, signer);
	if (!gs_top_files_stage(repository, gs_repository_transaction(repository), manifest, error))
		return false;
	if (!differs_from_published(repository))
		return gs_repository_commit_records(repository, error);

	GsSigner *signer = gs_keys_signer(repository, error);

	if (!signer)
		return false;
	manifest->serial++;
	records->last_time = gs_keys_time(repository);

	g_autofree char *text = gs_manifest_text(manifest);
	g_autoptr(GBytes) signed_text = gs_signer_sign_text(signer, text, GS_SIGN_CLEAR, error);

	return signed_text && gs_repository_commit(repository, signed_text, error);
}

/* Strings: the draft's withdrawn groups that were made from one of these downloads. */
static GPtrArray *withdrawn_from(const GsRecords *records, const GsSnapshot *next,
				 const GPtrArray *ids)
{
	GPtrArray *groups = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, next->withdrawn->len ? records->builds : NULL) {
		g_autofree char *group = gs_build_group(build);

		gs_array_foreach (const char, id, build->downloads)
			if (gs_strings_contain(next->withdrawn, group) &&
			    gs_strings_contain(ids, id))
				gs_strings_add(groups, group);
	}
	return groups;
}

/* A download that comes back brings back the groups that were removed with it. */
static void add_downloads(const GsRecords *records, GsSnapshot *next, const GPtrArray *ids)
{
	g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) added = g_ptr_array_new();

	gs_array_foreach (char, id, next->downloads)
		g_hash_table_add(present, id);
	gs_array_foreach (char, id, ids) {
		if (g_hash_table_add(present, id)) {
			g_ptr_array_add(next->downloads, g_strdup(id));
			g_ptr_array_add(added, id);
		}
	}
	g_autoptr(GPtrArray) returning = withdrawn_from(records, next, added);

	gs_array_foreach (const char, group, returning)
		gs_strings_remove(next->withdrawn, group);
}

bool gs_publish_catch_up(GsRepository *repository, GsSnapshot *next, const GsSnapshot *testing,
			 GError **error)
{
	GsSnapshot *stable;

	if (!gs_publish_current(repository, GS_STABLE, &stable, error))
		return false;
	if (stable && testing && stable->number > testing->number)
		add_downloads(gs_repository_records(repository), next, stable->downloads);
	return true;
}

static bool is_up_to_date(GsRepository *repository, const GsSpecs *specs, const GsSnapshot *current,
			  const GsSnapshot *next)
{
	g_autofree char *inputs = digest_inputs(repository, specs, next);

	if (!g_str_equal(inputs, current->inputs))
		return false;
	gs_array_foreach (const GsBuild, build, current->builds)
		if (!gs_pool_holds(repository, build))
			return false;
	return gs_top_files_exist(repository);
}

GsPublishResult *gs_repository_add(GsRepository *repository, const GPtrArray *ids,
				   GsChannel channel, GError **error)
{
	const GsSpecs *specs = gs_repository_specs(repository, error);
	GsSnapshot *current, *stable;

	if (!specs || !gs_keys_check_expiry(repository, error) ||
	    !gs_publish_current(repository, channel, &current, error) ||
	    !gs_publish_current(repository, GS_STABLE, &stable, error))
		return NULL;

	g_autoptr(GsSnapshot) next = gs_snapshot_new(current ? current : stable, channel, "build");

	next->parent = gs_repository_next_manifest(repository)->channels[channel];
	if (channel == GS_TESTING && !gs_publish_catch_up(repository, next, current, error))
		return NULL;
	add_downloads(gs_repository_records(repository), next, ids);

	g_autoptr(GPtrArray) still_removed =
		withdrawn_from(gs_repository_records(repository), next, ids);

	gs_array_foreach (const char, group, still_removed)
		gs_progress_notice(gs_repository_progress(repository),
				   "%s stays removed; `gpu-stack remove --undo %s` brings it back",
				   group, group);
	if (current && is_up_to_date(repository, specs, current, next))
		return result_new(repository, current, current);
	gs_repository_records(repository)->codec = gs_repository_options(repository)->codec;

	g_autoptr(GsPublishResult) result =
		gs_publish_snapshot(repository, g_steal_pointer(&next), NULL, error);

	return result && gs_publish_commit(repository, error) ? g_steal_pointer(&result) : NULL;
}
