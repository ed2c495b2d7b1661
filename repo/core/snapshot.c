#include "repo/core/snapshot.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/base/text.h"
#include "repo/core/record-files.h"

GsSnapshot *gs_snapshot_new(const GsSnapshot *base, GsChannel channel, const char *action)
{
	GsSnapshot *snapshot = g_new(GsSnapshot, 1);

	*snapshot = (GsSnapshot){
		.channel = channel,
		.action = g_strdup(action),
		.downloads = gs_array_new(g_free),
		.withdrawn = gs_array_new(g_free),
		.insisted = gs_array_new(g_free),
		.builds = g_ptr_array_new(),
	};
	gs_array_foreach (const char, id, base ? base->downloads : NULL)
		g_ptr_array_add(snapshot->downloads, g_strdup(id));
	gs_array_foreach (const char, group, base ? base->withdrawn : NULL)
		g_ptr_array_add(snapshot->withdrawn, g_strdup(group));
	gs_array_foreach (const char, group, base ? base->insisted : NULL)
		g_ptr_array_add(snapshot->insisted, g_strdup(group));
	return snapshot;
}

void gs_snapshot_free(GsSnapshot *snapshot)
{
	if (!snapshot)
		return;
	g_ptr_array_unref(snapshot->downloads);
	g_ptr_array_unref(snapshot->withdrawn);
	g_ptr_array_unref(snapshot->insisted);
	g_ptr_array_unref(snapshot->builds);
	g_free(snapshot->inputs);
	g_free(snapshot->action);
	g_free(snapshot);
}

char *gs_snapshot_record(unsigned number)
{
	return g_strdup_printf("snapshots/%u.json", number);
}

GS_MUST_CHECK static GsSnapshot *unpack_snapshot(const GsRecords *records, json_t *root)
{
	const char *channel, *action, *inputs;
	json_t *downloads, *withdrawn, *builds;
	json_int_t time;
	int parent;

	if (json_unpack(root, "{si ss sI ss ss so so so}", "parent", &parent, "channel", &channel,
			"time", &time, "action", &action, "inputs", &inputs, "downloads",
			&downloads, "withdrawn", &withdrawn, "builds", &builds) < 0)
		return NULL;

	g_autoptr(GsSnapshot) snapshot = gs_snapshot_new(NULL, GS_STABLE, action);
	g_autoptr(GPtrArray) labels = gs_array_new(g_free);

	snapshot->parent = parent;
	snapshot->time = time;
	snapshot->inputs = g_strdup(inputs);
	gs_json_to_strings(json_object_get(root, "insisted"), snapshot->insisted);
	if (!gs_channel_parse(channel, &snapshot->channel) ||
	    !gs_record_unpack_strings(downloads, snapshot->downloads) ||
	    !gs_record_unpack_strings(withdrawn, snapshot->withdrawn) ||
	    !gs_record_unpack_strings(builds, labels))
		return NULL;
	gs_array_foreach (const char, label, labels) {
		GsBuild *build = g_hash_table_lookup(records->builds_by_label, label);

		if (!build)
			return NULL;
		g_ptr_array_add(snapshot->builds, build);
	}
	return g_steal_pointer(&snapshot);
}

GsSnapshot *gs_records_snapshot(GsRecords *records, unsigned number, GError **error)
{
	GsSnapshot *snapshot = g_hash_table_lookup(records->snapshots, GUINT_TO_POINTER(number));

	if (snapshot)
		return snapshot;

	g_autofree char *name = gs_snapshot_record(number);
	g_autofree char *path = g_build_filename(records->folder, GS_RECORDS_FOLDER, name, NULL);
	g_autoptr(json_t) root = gs_record_read_json(path, error);

	if (!root)
		return NULL;
	snapshot = unpack_snapshot(records, root);
	if (!snapshot) {
		gs_checked_fail_damaged(error, path);
		return NULL;
	}
	snapshot->number = number;
	gs_records_take_snapshot(records, snapshot);
	return snapshot;
}

void gs_records_take_snapshot(GsRecords *records, GsSnapshot *snapshot)
{
	g_hash_table_insert(records->snapshots, GUINT_TO_POINTER(snapshot->number), snapshot);
}

bool gs_snapshot_save(const GsSnapshot *snapshot, GsTransaction *transaction, GError **error)
{
	g_autofree char *path = gs_snapshot_record(snapshot->number);
	json_t *builds = json_array();

	gs_array_foreach (const GsBuild, build, snapshot->builds)
		json_array_append_new(builds, json_string(build->label));
	return gs_record_write_json(
		transaction, path,
		json_pack("{si ss sI ss ss so so so so}", "parent", snapshot->parent, "channel",
			  gs_channel_names[snapshot->channel], "time", (json_int_t)snapshot->time,
			  "action", snapshot->action, "inputs", snapshot->inputs, "downloads",
			  gs_json_from_strings(snapshot->downloads), "withdrawn",
			  gs_json_from_strings(snapshot->withdrawn), "insisted",
			  gs_json_from_strings(snapshot->insisted), "builds", builds),
		error);
}

void gs_snapshot_remove(unsigned number, GsTransaction *transaction)
{
	g_autofree char *path = gs_snapshot_record(number);

	gs_record_remove(transaction, path);
}

GPtrArray *gs_snapshot_builds_not_in(const GsSnapshot *snapshot, const GsSnapshot *other)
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
