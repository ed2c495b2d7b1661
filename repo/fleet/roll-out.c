/* Works out how far a roll-out has come: which hosts have which driver, and which of them lag. */
#include "builder/base/text.h"
#include "repo/fleet/fleet.h"

static json_int_t snapshot_of(const json_t *row)
{
	return json_integer_value(json_object_get(row, "snapshot"));
}

/*
 * Each architecture has its own drivers. Hosts with other cards may need another branch, and those
 * with an NVSwitch a release that has a fabric manager, so only those that are alike are compared.
 */
static char *peers_key(const json_t *row)
{
	GString *key = g_string_new(NULL);
	const json_t *kind;
	size_t index;

	g_string_printf(key, "%s\n%s\n%s", gs_fleet_text(row, "channel"),
			gs_fleet_text(row, "pinned"), gs_fleet_text(row, "architecture"));
	if (json_is_true(json_object_get(row, "needs_fabric_manager")))
		g_string_append(key, "\nNVSwitch");
	/* A kind is a count and a name, such as "2 x Tesla K80". */
	json_array_foreach (json_object_get(row, "gpus"), index, kind)
		g_string_append_printf(key, "\n%s", strchr(json_string_value(kind), ' '));
	return g_string_free(key, false);
}

/* Returns an object that maps each peers_key() to the newest driver that is installed there. */
static json_t *newest_drivers(const json_t *hosts)
{
	json_t *newest = json_object(), *row;
	size_t index;

	json_array_foreach (hosts, index, row) {
		g_autofree char *key = peers_key(row);
		const char *driver = gs_fleet_text(row, "driver"),
			   *known = gs_json_text(newest, key);

		if (*driver && (!known || gs_version_compare(driver, known) > 0))
			json_object_set_new(newest, key, json_string(driver));
	}
	return newest;
}

/* Returns an object that maps each channel's name to its snapshot. */
static json_t *channel_snapshots(const json_t *hosts, const GsOffers channels[GS_CHANNEL_COUNT])
{
	json_t *snapshots = json_object(), *row;
	size_t index;

	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++) {
		const char *name = gs_channel_names[channel];
		json_int_t snapshot = channels[channel].snapshot;

		json_array_foreach (hosts, index, row)
			if (!channels[channel].snapshot &&
			    g_str_equal(gs_fleet_text(row, "channel"), name))
				snapshot = MAX(snapshot, snapshot_of(row));
		json_object_set_new(snapshots, name, json_integer(snapshot));
	}
	return snapshots;
}

static json_t *find_lags(const json_t *row, const json_t *drivers, const json_t *snapshots)
{
	g_autofree char *key = peers_key(row);
	const char *channel = gs_fleet_text(row, "channel"), *newest = gs_fleet_text(drivers, key);
	const char *driver = gs_fleet_text(row, "driver");
	const char *loaded = gs_fleet_text(row, "loaded_driver");
	json_int_t snapshot = json_integer_value(json_object_get(snapshots, channel));
	bool has_cards = json_array_size(json_object_get(row, "gpus")) > 0;
	json_t *lags = json_array();

	if (snapshot_of(row) && snapshot_of(row) < snapshot)
		json_array_append_new(
			lags, json_sprintf("has not read snapshot %lld of %s", snapshot, channel));
	if (has_cards && *newest && (!*driver || gs_version_compare(driver, newest) < 0))
		json_array_append_new(lags, json_sprintf("has not installed %s", newest));
	if (has_cards && *driver && !g_str_equal(driver, loaded))
		json_array_append_new(lags, json_sprintf("has not loaded %s", driver));
	return lags;
}

static json_t *group_hosts(const json_t *hosts)
{
	static const char *const fields[] = { "channel", "pinned", "snapshot", "driver",
					      "loaded_driver" };
	g_autoptr(json_t) by_key = json_object();
	json_t *groups = json_array(), *row;
	size_t index;

	json_array_foreach (hosts, index, row) {
		g_autoptr(json_t) group = json_object();

		if (g_str_equal(gs_fleet_text(row, "state"), "no-report"))
			continue;
		for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
			json_object_set(group, fields[i], json_object_get(row, fields[i]));

		g_autofree char *key = json_dumps(group, JSON_COMPACT);

		if (!json_object_get(by_key, key)) {
			json_object_set(by_key, key, group);
			json_array_append(groups, group);
		}
		gs_fleet_append(json_object_get(by_key, key), "hosts",
				json_object_get(row, "host"));
	}
	return groups;
}

void gs_fleet_trace_roll_out(json_t *fleet, const GsOffers channels[GS_CHANNEL_COUNT])
{
	const json_t *hosts = json_object_get(fleet, "hosts");
	g_autoptr(json_t) drivers = newest_drivers(hosts);
	g_autoptr(json_t) snapshots = channel_snapshots(hosts, channels);
	json_t *row;
	size_t index;

	json_array_foreach (hosts, index, row)
		json_object_set_new(row, "lags", find_lags(row, drivers, snapshots));
	json_object_set_new(fleet, "roll_out", group_hosts(hosts));
}
