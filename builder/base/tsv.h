/* This module reads the tab-separated tables in specs/, whose first row names the columns. */
#pragma once

#include "builder/base/specs.h"

typedef struct GsTsv GsTsv;

/* Loads the table at `path` in the specs. Blank lines and lines that start with # are ignored. */
GS_MUST_CHECK GsTsv *gs_tsv_load(const GsSpecs *specs, const char *path, GError **error);
void gs_tsv_free(GsTsv *tsv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsTsv, gs_tsv_free)

/* Returns the number of rows below the header. They are numbered from 0. */
size_t gs_tsv_rows(const GsTsv *tsv);
/* Returns a borrowed cell: NULL if there is no such column, and empty if the row is short. */
const char *gs_tsv_cell(const GsTsv *tsv, size_t row, const char *column);

/* Fails, naming the file and the header's line, unless the table has this column. */
GS_MUST_CHECK bool gs_tsv_require_column(const GsTsv *tsv, const char *column, GError **error);
/* Puts the row's "<file>:<line>: " before the message in *error, and returns false. */
bool gs_tsv_fail_in_row(const GsTsv *tsv, size_t row, GError **error);
