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

static const char *const upkeep_products[] = { "doctor", "release", "catalog", NULL };

bool gs_build_is_upkeep(const GsBuild *build)
{
	return g_strv_contains(upkeep_products, build->product);
}

void gs_outcome_free(GsOutcome *outcome)
{
	if (!outcome)
		return;
	g_ptr_array_unref(outcome->added);
	g_ptr_array_unref(outcome->removed);
	g_ptr_array_unref(outcome->stacks);
	g_ptr_array_unref(outcome->drivers);
	g_free(outcome->fingerprint);
	g_free(outcome);
}

GPtrArray *gs_snapshot_offers(const GsSnapshot *snapshot, const char *word)
{
	GPtrArray *offers = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, snapshot->builds) {
		gs_array_foreach (const char, line, build->catalog) {
			g_auto(GStrv) words = g_strsplit(line, " ", 3);

			if (g_strcmp0(words[0], word) == 0 && words[1])
				gs_strings_add(offers, words[1]);
		}
	}
	gs_array_sort(offers, (GCompareFunc)gs_version_compare);
	return offers;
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

static GsOutcome *outcome_new(const GsRepository *repository, const GsSnapshot *shown,
			      const GsSnapshot *next)
{
	GsOutcome *outcome = g_new(GsOutcome, 1);

	*outcome = (GsOutcome){
		.channel = next->channel,
		.added = labels_only_in(next, shown),
		.removed = labels_only_in(shown, next),
		.stacks = gs_snapshot_offers(next, "stack"),
		.drivers = gs_snapshot_offers(next, "driver"),
		.fingerprint = g_strdup(gs_keys_signing(repository)),
	};
	outcome->changed = !shown || outcome->added->len > 0 || outcome->removed->len > 0;
	outcome->snapshot =
		outcome->changed ? repository->records->last_snapshot + 1 : shown->number;
	return outcome;
}

bool gs_publish_shown(GsRepository *repository, GsChannel channel, GsSnapshot **snapshot,
		      GError **error)
{
	unsigned number = repository->manifest->channels[channel];

	*snapshot = number ? gs_records_snapshot(repository->records, number, error) : NULL;
	return !number || *snapshot;
}

static char *digest_inputs(GsRepository *repository, const GsSnapshot *draft)
{
	const GsRecords *records = repository->records;
	const GPtrArray *lists[] = { draft->downloads, draft->withdrawn, records->signers };
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);
	char hex[GS_SHA256_SIZE];

	gs_digest_add_field(digest, gs_specs_digest(repository->specs));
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
	gs_array_foreach (const char, id, draft->downloads) {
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
static const char *upkeep_version(const GsRecords *records)
{
	const char *version = GS_VERSION;

	gs_array_foreach (const GsBuild, build, records->builds)
		if (gs_build_is_upkeep(build) && gs_version_compare(build->version, version) > 0)
			version = build->version;
	return version;
}

static bool add_upkeep_groups(GsRepository *repository, GPtrArray *groups, const GsSnapshot *draft,
			      GError **error)
{
	g_autoptr(GHashTable) facts = gs_front_facts(repository);
	g_autoptr(GBytes) catalog = catalog_text(groups, draft->builds);
	g_autoptr(GBytes) armored = gs_keys_public(repository, true);
	g_autoptr(GBytes) binary = gs_keys_public(repository, false);

	gs_facts_set(facts, "version", upkeep_version(repository->records));
	for (const char *const *product = upkeep_products; *product; product++) {
		g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);

		if (g_str_equal(*product, "release")) {
			g_hash_table_insert(files, "keys/gpu-stack.asc", armored);
			g_hash_table_insert(files, "keys/gpu-stack.gpg", binary);
		} else if (g_str_equal(*product, "catalog")) {
			g_hash_table_insert(files, "catalog", catalog);
		}
		GsGroup *group =
			gs_plan_product(repository->recipes, *product, facts, files, error);

		if (!group)
			return false;
		g_ptr_array_add(groups, group);
	}
	return true;
}

static bool copy_builds(GsRepository *repository, GsSnapshot *draft, const GsSnapshot *original,
			GError **error)
{
	gs_array_foreach (GsBuild, build, original->builds) {
		if (gs_build_is_upkeep(build))
			continue;
		if (!gs_pool_holds(repository, build))
			return gs_fail(error, GS_ERROR_FAILED,
				       "snapshot %u has lost files of %s; see `gpu-stack verify`",
				       original->number, build->label);
		g_ptr_array_add(draft->builds, build);
	}
	return true;
}

static int compare_labels(const void *a, const void *b)
{
	return gs_version_compare(((const GsBuild *)a)->label, ((const GsBuild *)b)->label);
}

static bool fill_draft(GsRepository *repository, GsSnapshot *draft, const GsSnapshot *shown,
		       const GsSnapshot *original, GError **error)
{
	g_autoptr(GPtrArray) groups = original ? gs_array_new(gs_group_free)
					       : gs_pool_plan(repository, shown, draft, error);

	if (!groups || (original && !copy_builds(repository, draft, original, error)) ||
	    !add_upkeep_groups(repository, groups, draft, error) ||
	    !gs_pool_provide(repository, groups, shown, draft, error))
		return false;
	gs_array_sort(draft->builds, compare_labels);
	draft->inputs = original ? g_strdup(original->inputs) : digest_inputs(repository, draft);
	return true;
}

/* A change within one stack touches only that one; a driver, say, touches them all. */
static GPtrArray *packages_to_check(const GsSnapshot *shown, const GsSnapshot *draft)
{
	g_autoptr(GPtrArray) changed = builds_only_in(draft, shown);
	g_autoptr(GPtrArray) touched = gs_array_new(g_free);
	GPtrArray *targets = gs_array_new(g_free);
	bool touches_all = false;

	g_ptr_array_extend_and_steal(changed, builds_only_in(shown, draft));
	gs_array_foreach (const GsBuild, build, changed) {
		gs_array_foreach (const GsBuiltPackage, package, build->packages) {
			g_autofree char *stack = gs_name_stack(package->name);

			if (stack)
				gs_strings_add(touched, stack);
			else
				touches_all |= !g_str_equal(build->product, "catalog");
		}
	}
	gs_array_foreach (const GsBuild, build, draft->builds) {
		gs_array_foreach (const GsBuiltPackage, package, build->packages) {
			g_autofree char *stack = gs_name_stack(package->name);

			if (gs_name_is_entry_point(package->name) &&
			    (touches_all || !stack || gs_strings_contain(touched, stack)))
				gs_strings_add(targets, package->name);
		}
	}
	return targets;
}

static bool check_and_index(GsRepository *repository, const GsSnapshot *shown,
			    const GsSnapshot *draft, GError **error)
{
	g_autoptr(GsEntries) entries = gs_entries_load(draft->builds, repository->change, error);

	if (!entries || !gs_keys_signer(repository, error))
		return false;

	g_autoptr(GPtrArray) targets = packages_to_check(shown, draft);
	g_autofree char *primary = gs_entries_xml(entries, GS_YUM_PRIMARY);
	const char *indexes[GS_FORMAT_COUNT] = { entries->texts[GS_APT_PACKAGES]->str, primary };
	const GsIndexTarget target = { repository->change, repository->manifest, repository->signer,
				       draft->number, draft->time };

	if (!gs_installable_check(repository->specs, indexes, targets, repository->options.reporter,
				  error))
		return gs_fail_in(error, "nothing was published");
	return gs_index_write(entries, &target, error);
}

static bool make_first_key(GsRepository *repository, GError **error)
{
	if (gs_keys_signing(repository) || repository->options.dry_run)
		return true;

	const GsKey *key = gs_keys_add(repository, NULL, error);

	if (key)
		gs_strings_add(repository->records->signers, key->fingerprint);
	return key != NULL;
}

GsOutcome *gs_publish_draft(GsRepository *repository, GsSnapshot *taken, const GsSnapshot *original,
			    GError **error)
{
	g_autoptr(GsSnapshot) draft = taken;
	GsRecords *records = repository->records;
	GsSnapshot *shown;

	if (!gs_repository_recipes(repository, error) ||
	    !gs_publish_shown(repository, draft->channel, &shown, error) ||
	    !make_first_key(repository, error) ||
	    !fill_draft(repository, draft, shown, original, error))
		return NULL;

	g_autoptr(GsOutcome) outcome = outcome_new(repository, shown, draft);

	draft->number = outcome->snapshot;
	if (outcome->changed) {
		draft->time = gs_keys_time(repository);
		if (!repository->options.dry_run &&
		    !check_and_index(repository, shown, draft, error))
			return NULL;
		records->last_snapshot = draft->number;
		repository->manifest->channels[draft->channel] = draft->number;
	} else {
		/* The same packages from other inputs: only the record of those changes. */
		draft->time = shown->time;
		draft->parent = shown->parent;
		g_free(draft->action);
		draft->action = g_strdup(shown->action);
	}
	if (!repository->options.dry_run && !gs_snapshot_save(draft, repository->change, error))
		return NULL;
	gs_records_take_snapshot(records, g_steal_pointer(&draft));
	return g_steal_pointer(&outcome);
}

static bool differs_from_published(const GsRepository *repository)
{
	g_autofree char *before = gs_manifest_text(repository->published);
	g_autofree char *after = gs_manifest_text(repository->manifest);

	return !g_str_equal(before, after) || !gs_front_is_there(repository);
}

bool gs_publish_commit(GsRepository *repository, GError **error)
{
	GsRecords *records = repository->records;
	GsManifest *manifest = repository->manifest;

	if (repository->options.dry_run)
		return true;
	if (records->last_snapshot == 0)
		return gs_repository_commit_records(repository, error);
	g_ptr_array_set_size(manifest->keys, 0);
	g_ptr_array_set_size(manifest->signers, 0);
	gs_array_foreach (const GsKey, key, records->keys)
		gs_strings_add(manifest->keys, key->fingerprint);
	gs_array_foreach (const char, signer, records->signers)
		gs_strings_add(manifest->signers, signer);
	if (!gs_front_stage(repository, repository->change, manifest, error))
		return false;
	if (!differs_from_published(repository))
		return gs_repository_commit_records(repository, error);
	if (!gs_keys_signer(repository, error))
		return false;
	manifest->serial++;
	records->last_time = gs_keys_time(repository);

	g_autofree char *text = gs_manifest_text(manifest);
	g_autoptr(GBytes) signed_text =
		gs_signer_sign_text(repository->signer, text, GS_SIGN_CLEAR, error);

	return signed_text && gs_repository_commit(repository, signed_text, error);
}

/* Strings: the draft's withdrawn groups that were made from one of these downloads. */
static GPtrArray *withdrawn_from(const GsRecords *records, const GsSnapshot *draft,
				 const GPtrArray *ids)
{
	GPtrArray *groups = gs_array_new(g_free);

	gs_array_foreach (const GsBuild, build, draft->withdrawn->len ? records->builds : NULL) {
		g_autofree char *group = gs_build_group(build);

		gs_array_foreach (const char, id, build->downloads)
			if (gs_strings_contain(draft->withdrawn, group) &&
			    gs_strings_contain(ids, id))
				gs_strings_add(groups, group);
	}
	return groups;
}

/* A download that comes back brings back the groups that were removed with it. */
static void add_downloads(const GsRecords *records, GsSnapshot *draft, const GPtrArray *ids)
{
	g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) added = g_ptr_array_new();

	gs_array_foreach (char, id, draft->downloads)
		g_hash_table_add(present, id);
	gs_array_foreach (char, id, ids) {
		if (g_hash_table_add(present, id)) {
			g_ptr_array_add(draft->downloads, g_strdup(id));
			g_ptr_array_add(added, id);
		}
	}
	g_autoptr(GPtrArray) returning = withdrawn_from(records, draft, added);

	gs_array_foreach (const char, group, returning)
		gs_strings_remove(draft->withdrawn, group);
}

bool gs_publish_catch_up(GsRepository *repository, GsSnapshot *draft, const GsSnapshot *testing,
			 GError **error)
{
	GsSnapshot *stable;

	if (!gs_publish_shown(repository, GS_STABLE, &stable, error))
		return false;
	if (stable && testing && stable->number > testing->number)
		add_downloads(repository->records, draft, stable->downloads);
	return true;
}

static bool is_up_to_date(GsRepository *repository, const GsSnapshot *shown,
			  const GsSnapshot *draft)
{
	g_autofree char *inputs = digest_inputs(repository, draft);

	if (!g_str_equal(inputs, shown->inputs))
		return false;
	gs_array_foreach (const GsBuild, build, shown->builds)
		if (!gs_pool_holds(repository, build))
			return false;
	return gs_front_is_there(repository);
}

GsOutcome *gs_repository_add(GsRepository *repository, const GPtrArray *ids, GsChannel channel,
			     GError **error)
{
	GsSnapshot *shown, *stable;

	if (!gs_repository_specs(repository, error) || !gs_keys_check_expiry(repository, error) ||
	    !gs_publish_shown(repository, channel, &shown, error) ||
	    !gs_publish_shown(repository, GS_STABLE, &stable, error))
		return NULL;

	g_autoptr(GsSnapshot) draft = gs_snapshot_new(shown ? shown : stable, channel, "build");

	draft->parent = repository->manifest->channels[channel];
	if (channel == GS_TESTING && !gs_publish_catch_up(repository, draft, shown, error))
		return NULL;
	add_downloads(repository->records, draft, ids);

	g_autoptr(GPtrArray) still_removed = withdrawn_from(repository->records, draft, ids);

	gs_array_foreach (const char, group, still_removed)
		gs_report_notice(repository->options.reporter,
				 "%s stays removed; `gpu-stack remove --undo %s` brings it back",
				 group, group);
	if (shown && is_up_to_date(repository, shown, draft))
		return outcome_new(repository, shown, shown);
	repository->records->codec = repository->options.codec;

	g_autoptr(GsOutcome) outcome =
		gs_publish_draft(repository, g_steal_pointer(&draft), NULL, error);

	return outcome && gs_publish_commit(repository, error) ? g_steal_pointer(&outcome) : NULL;
}
