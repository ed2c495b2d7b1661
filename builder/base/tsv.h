/* Tab-separated tables with a header row. */
#pragma once

#include "builder/base/specs.h"

typedef struct GsTable GsTable;

/* Blank lines and lines that start with # are passed over. */
GsTable *gs_table_load(const GsSpecs *specs, const char *path, GError **error);
void gs_table_free(GsTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsTable, gs_table_free)

size_t gs_table_rows(const GsTable *table);
/* NULL when there is no such column; empty when the row is short. */
const char *gs_table_cell(const GsTable *table, size_t row, const char *column);
