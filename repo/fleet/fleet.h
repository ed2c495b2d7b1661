/*
 * Many hosts' `gpu-doctor check --json` reports, and the fewest drivers and stacks that serve them.
 * Each host has judged for itself what suits it, so none of gpu-doctor's rules is repeated here.
 * A fleet is the object that `fleet --json` prints.
 */
#pragma once

#include <stdio.h>

#include "builder/base/json.h"
#include "builder/base/specs.h"

/* Appends the host's row. A report that cannot be read is an error, and still becomes a row. */
GS_MUST_CHECK bool gs_fleet_add_report(json_t *hosts, const char *path, GError **error);
/* A new fleet of those rows, sorted by name. `catalog` is the repository's. */
GS_MUST_CHECK json_t *gs_fleet_plan(json_t *hosts, const GsSpecs *specs, const char *catalog,
				    GError **error);

void gs_fleet_write_text(const json_t *fleet, FILE *out);
void gs_fleet_write_csv(const json_t *fleet, FILE *out);
void gs_fleet_write_html(const json_t *fleet, FILE *out);

/* Empty when the value is missing or not text. */
static inline const char *gs_fleet_text(const json_t *object, const char *key)
{
	const char *text = gs_json_text(object, key);

	return text ? text : "";
}

bool gs_fleet_lists(const json_t *array, const char *text);
