/*
 * One change to a repository's folder, which happens wholly or not at all. Files are prepared in a
 * staging tree; the commit writes a journal of renames and removals, which anyone can replay.
 * Paths are relative to the repository's folder.
 */
#pragma once

#include "builder/base/error.h"

typedef struct GsTransaction GsTransaction;

/* Whether a killed writer left a journal. */
bool gs_transaction_is_unfinished(const char *folder);
/* Replays such a journal, or throws away what was staged and never committed. */
GS_MUST_CHECK bool gs_transaction_recover(const char *folder, GError **error);

GsTransaction *gs_transaction_new(const char *folder);
/* Without a commit, discards what was staged. */
void gs_transaction_free(GsTransaction *transaction);

const char *gs_transaction_folder(const GsTransaction *transaction);

/* Where to prepare `path`. Creates the folders above it. */
GS_MUST_CHECK char *gs_transaction_stage(GsTransaction *transaction, const char *path,
					 GError **error);
GS_MUST_CHECK bool gs_transaction_stage_data(GsTransaction *transaction, const char *path,
					     const void *data, size_t len, mode_t mode,
					     GError **error);
/* `source` is absolute. Does nothing if `path` is staged already. */
GS_MUST_CHECK bool gs_transaction_stage_hard_link(GsTransaction *transaction, const char *path,
						  const char *source, GError **error);
GS_MUST_CHECK bool gs_transaction_stage_symlink(GsTransaction *transaction, const char *path,
						const char *target, GError **error);
bool gs_transaction_is_staged(const GsTransaction *transaction, const char *path);
/* The staged file if there is one, else the present one. Absolute. */
char *gs_transaction_locate(const GsTransaction *transaction, const char *path);

/* The steps of the commit, in order. A file or link replaces its predecessor atomically. */
void gs_transaction_install(GsTransaction *transaction, const char *path);
void gs_transaction_remove(GsTransaction *transaction, const char *path);
/* Stages and installs. */
GS_MUST_CHECK bool gs_transaction_write(GsTransaction *transaction, const char *path,
					const void *data, size_t len, mode_t mode, GError **error);

GS_MUST_CHECK bool gs_transaction_commit(GsTransaction *transaction, GError **error);
