/*
 * A snapshot lists the downloads that `sync` brought, so that it can withdraw them again. An item
 * is "ID SCOPE". The scope is what the lab's file wants the download for: the release of a toolkit,
 * the series that an add-on joins, or GS_ANY_SCOPE.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define GS_ANY_SCOPE "*"

/* In each of these `synced` may be NULL, unless it is changed. */

void gs_synced_add(GPtrArray *synced, const char *id, const char *scope);
bool gs_synced_has(const GPtrArray *synced, const char *id);
/* Tells whether the download may supply that scope. One that `build` added supplies any. */
bool gs_synced_allows(const GPtrArray *synced, const char *id, const char *scope);
void gs_synced_remove(GPtrArray *synced, const char *id);
/* Adds the items that `others` has for the download. */
void gs_synced_copy(GPtrArray *synced, const GPtrArray *others, const char *id);
