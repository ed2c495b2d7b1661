/* These helpers loop over and sort a GPtrArray, and treat an array of strings as an ordered set. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Loops over an array, as in `gs_array_foreach (GsFile, file, package->files) { ... }`. A NULL
 * array counts as empty, and a NULL element ends the loop.
 */
#define gs_array_foreach(Type, item, array)                                                        \
	for (Type *item = NULL, *item##_at = NULL;                                                 \
	     ((item) = gs_array_at((array), GPOINTER_TO_SIZE(item##_at)));                         \
	     item##_at = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(item##_at) + 1))

/* Returns an empty array that frees its elements with `free_element`. */
#define gs_array_new(free_element) g_ptr_array_new_with_free_func((GDestroyNotify)(free_element))

/* Returns the element, or NULL if the index is past the end or the array is NULL. */
static inline void *gs_array_at(const GPtrArray *array, size_t index)
{
	return array && index < array->len ? array->pdata[index] : NULL;
}

/* Sorts stably. `compare` is given the elements themselves, not pointers to them. */
void gs_array_sort(GPtrArray *array, GCompareFunc compare);

/* Returns whether the text is in the array, which may be NULL. */
bool gs_strings_contain(const GPtrArray *strings, const char *text);
/* Appends a copy unless the text is there already. */
void gs_strings_add(GPtrArray *strings, const char *text);
void gs_strings_add_all(GPtrArray *strings, const GPtrArray *others);
bool gs_strings_contain_all(const GPtrArray *strings, const GPtrArray *wanted);
bool gs_strings_share_any(const GPtrArray *strings, const GPtrArray *others);
bool gs_strings_equal_as_sets(const GPtrArray *a, const GPtrArray *b);
/* Removes the first equal string. Returns false if there is none. */
bool gs_strings_remove(GPtrArray *strings, const char *text);
/* Returns a new string, which is empty for an empty or NULL array. */
char *gs_strings_join(const GPtrArray *strings, const char *separator);
