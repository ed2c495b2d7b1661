/* Tab-separated tables with a header row. */
#pragma once

#include "builder/base/specs.h"

typedef struct GsTsv GsTsv;

/* Blank lines and lines that start with # are passed over. */
GS_MUST_CHECK GsTsv *gs_tsv_load(const GsSpecs *specs, const char *path, GError **error);
void gs_tsv_free(GsTsv *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsTsv, gs_tsv_free)

size_t gs_tsv_rows(const GsTsv *table);
/* NULL when there is no such column; empty when the row is short. */
const char *gs_tsv_cell(const GsTsv *table, size_t row, const char *column);
