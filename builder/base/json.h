/*
 * These helpers give Jansson values automatic cleanup, and convert to and from GLib's containers.
 */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Returns a borrowed string, or NULL if the key is missing or its value is not a string. */
static inline const char *gs_json_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* Returns a new JSON array of the strings. */
json_t *gs_json_from_strings(const GPtrArray *strings);
/* Returns a new JSON object, sorted by key, from a hash table of strings. */
json_t *gs_json_from_table(GHashTable *table);

/* These add copies to the container, and skip values that are not strings. */
void gs_json_to_strings(const json_t *array, GPtrArray *strings);
void gs_json_to_table(json_t *object, GHashTable *table);
