/* These helpers split and sanitise text, compare versions, and hold facts as named strings. */
#pragma once

#include "builder/base/error.h"

/* Splits the text at white space, and returns a new array of the words. */
GPtrArray *gs_text_words(const char *text);

/*
 * Returns a copy that is safe for a terminal: one line of valid UTF-8, with control characters and
 * invalid bytes written as \xNN.
 */
char *gs_text_printable(const char *text);

/* Returns a copy of a text file's content with LF line ends and no byte order mark. */
char *gs_text_from_file(const void *data, size_t len);

/* Does the same for a GBytes. */
char *gs_text_from_bytes(GBytes *content);

/*
 * Compares like strcmp(), but runs of digits as numbers: 9.10 follows 9.9, and 8.0.61 follows 8.0.
 * As for dpkg and rpm, 1.0~rc1 comes before 1.0.
 */
int gs_version_compare(const char *a, const char *b);

/* Returns whether `version` is `series` or continues it: 8.0.61 is within 8.0 and within 8. */
bool gs_version_within(const char *version, const char *series);

/* Returns the first two numbers of a version: 12.9 for 12.9.1. */
char *gs_version_series(const char *version);

/* Returns whether the regular expression matches the bytes of the text, which may be NULL. */
bool gs_text_matches(const char *text, const char *pattern);

/* Returns the first line of a field of a deb's control stanza, or an empty string. */
char *gs_stanza_field(const char *stanza, const char *name);

/* Returns a pointer to the part after the last slash, or to all of a path that has none. */
const char *gs_path_name(const char *path);

/* Returns an empty table of strings by name. It owns its keys and values. */
GHashTable *gs_facts_new(void);
/* Stores copies of the name and the value, replacing any earlier value. */
void gs_facts_set(GHashTable *facts, const char *name, const char *value);

/*
 * Returns how many letters must be added, dropped, changed or swapped to turn `a` into `b`. Only
 * the first 40 bytes of each are compared.
 */
size_t gs_edit_distance(const char *a, const char *b);
