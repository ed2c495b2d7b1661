/*
 * A transaction changes a repository's folder completely or not at all. Files are prepared in a
 * staging tree. The commit writes a journal of renames and removals, which a later command replays
 * if this one is killed. Paths are relative to the repository's folder.
 */
#pragma once

#include "builder/base/error.h"

typedef struct GsTransaction GsTransaction;

/* Tells whether a killed writer left a journal. */
bool gs_transaction_is_unfinished(const char *folder);
/* Returns a file's absolute path for reading. With such a journal it may still be a staged one. */
char *gs_transaction_committed_path(const char *folder, const char *path);
/* Replays such a journal, or throws away what was staged and never committed. */
GS_MUST_CHECK bool gs_transaction_recover(const char *folder, GError **error);

GsTransaction *gs_transaction_new(const char *folder);
/* Discards whatever was staged and not committed. */
void gs_transaction_free(GsTransaction *transaction);

const char *gs_transaction_folder(const GsTransaction *transaction);

/* Returns the absolute path at which to prepare `path`, and creates the folders above it. */
GS_MUST_CHECK char *gs_transaction_stage(GsTransaction *transaction, const char *path,
					 GError **error);
GS_MUST_CHECK bool gs_transaction_stage_data(GsTransaction *transaction, const char *path,
					     const void *data, size_t len, mode_t mode,
					     GError **error);
/*
 * Replaces a staged file with a copy, unless it is this user's and has the permissions of `mode`.
 * A hard link may be to another administrator's file, whose mode and times only they can set.
 */
GS_MUST_CHECK bool gs_transaction_restage(GsTransaction *transaction, const char *path, mode_t mode,
					  GError **error);
/* Links to the absolute path `source`. Does nothing if `path` is staged already. */
GS_MUST_CHECK bool gs_transaction_stage_hard_link(GsTransaction *transaction, const char *path,
						  const char *source, GError **error);
GS_MUST_CHECK bool gs_transaction_stage_symlink(GsTransaction *transaction, const char *path,
						const char *target, GError **error);
/*
 * Makes the finished file at the absolute path durable, so that the commit need not. The kernel may
 * forget that a write has failed, so large files should not wait for the commit. Several threads
 * may call this at once, but no other function meanwhile.
 */
GS_MUST_CHECK bool gs_transaction_sync_staged(GsTransaction *transaction, const char *staged,
					      GError **error);
bool gs_transaction_is_staged(const GsTransaction *transaction, const char *path);
/* Returns the absolute path of the staged file if there is one, or else of the installed one. */
char *gs_transaction_locate(const GsTransaction *transaction, const char *path);

/* These add steps, which the commit runs in order. A file or link is replaced atomically. */
void gs_transaction_install(GsTransaction *transaction, const char *path);
void gs_transaction_remove(GsTransaction *transaction, const char *path);
/* Stages the data and adds the step that installs it. */
GS_MUST_CHECK bool gs_transaction_write(GsTransaction *transaction, const char *path,
					const void *data, size_t len, mode_t mode, GError **error);
/* The same for a file that gs_checked_read() will read. */
GS_MUST_CHECK bool gs_transaction_write_checked(GsTransaction *transaction, const char *path,
						const void *data, size_t len, GError **error);

/*
 * Once the journal is on disk the transaction counts as done, even if a later step fails. After a
 * commit that succeeds it is empty, and can be used again.
 */
GS_MUST_CHECK bool gs_transaction_commit(GsTransaction *transaction, GError **error);
