/*
 * Turns many hosts' `gpu-doctor check --json` reports into one table, and plans the fewest drivers
 * and stacks that serve them. A fleet is the JSON object that `fleet --json` prints.
 */
#pragma once

#include <stdio.h>

#include "builder/base/json.h"
#include "builder/base/specs.h"
#include "repo/audit/scope.h"

/*
 * The key in a host's row for what only the plan reads: "glibc", the driver's "parts" that it
 * needs, and "devices", the distinct PCI ids of its CUDA cards, or none if it cannot be planned
 * for. gs_fleet_plan() removes the key.
 */
#define GS_FLEET_PLANNING "planning"
/* The key, in a row and then in the fleet, for the prebuilt modules that are not published. */
#define GS_FLEET_MODULES "missing_modules"

/*
 * Adds the host's row, and keeps the rows sorted by name. A report that cannot be read is an error,
 * and still becomes a row.
 */
GS_MUST_CHECK bool gs_fleet_add_report(json_t *hosts, const char *path, GError **error);
/*
 * Writes the plan into the rows of `hosts`, and returns a new fleet that has them. Each
 * architecture's hosts are planned for from its own catalog. It fails on a damaged compatibility
 * table.
 */
GS_MUST_CHECK json_t *gs_fleet_plan(json_t *hosts, const GsSpecs *specs, const GsOffers *offers,
				    GError **error);
/* Moves the missing modules from the rows to the fleet, once each, but for those on offer. */
void gs_fleet_gather_modules(json_t *fleet, const GsOffers *offers);
/*
 * Adds "roll_out" to the fleet and "lags" to each row. Where a channel has no snapshot, the latest
 * that a host reports stands in for it.
 */
void gs_fleet_trace_roll_out(json_t *fleet, const GsOffers channels[GS_CHANNEL_COUNT]);
/* Adds "audit" to the fleet, and what that says of a host to its row. */
void gs_fleet_add_audit(json_t *fleet, const GsAuditScope *scope);

void gs_fleet_write_text(const json_t *fleet, FILE *out);
void gs_fleet_write_csv(const json_t *fleet, FILE *out);
void gs_fleet_write_html(const json_t *fleet, FILE *out);
/* Writes the plan as a lab's file for `gpu-stack sync`. */
void gs_fleet_write_lab_file(const json_t *fleet, FILE *out);

/* Returns the string at `key`, or an empty one when the value is missing or of another type. */
static inline const char *gs_fleet_text(const json_t *object, const char *key)
{
	const char *text = gs_json_text(object, key);

	return text ? text : "";
}

/* Returns false if the object, such as a row, has no architecture or one that is not ours. */
static inline bool gs_fleet_architecture(const json_t *object, GsArchitecture *architecture)
{
	return gs_architecture_parse(gs_json_text(object, "architecture"), architecture);
}

/* Appends to the object's array at `key`, which is made if it is missing. */
static inline void gs_fleet_append(json_t *object, const char *key, json_t *value)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_array());
	json_array_append(json_object_get(object, key), value);
}

/* Whether the JSON array has that string. */
bool gs_fleet_lists(const json_t *array, const char *text);
