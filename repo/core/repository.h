/*
 * An open repository: a folder that is locked, with its records and manifest loaded. A command
 * opens it, changes the records and the next manifest, stages files, and commits.
 */
#pragma once

#include "builder/recipe/recipes.h"
#include "builder/store/store.h"
#include "repo/core/manifest.h"
#include "repo/core/snapshot.h"

typedef struct {
	const char *folder;
	/* For these two, NULL keeps what the repository remembers and an empty string forgets it.
	 */
	const char *specs_folder;
	const char *url;
	GsCodec codec;
	unsigned jobs;
	/* SOURCE_DATE_EPOCH if it is set, or else the time when the command started. */
	int64_t time;
	/* What a new snapshot records: who runs the command, and the --message or NULL. */
	const char *author;
	const char *message;
	/* With --prefer, the channel that wins where a merge conflicts. */
	bool has_preferred;
	GsChannel preferred;
	/* This command line with --prefer for each channel, which a conflict offers as choices. */
	const char *command_preferring[GS_CHANNEL_COUNT];
	/* In a dry run nothing is committed. */
	bool dry_run;
	/* Receives notices and progress. It may be NULL. */
	GsProgress *progress;
} GsRepositoryOptions;

/* An origin builds and signs packages. A replica is a copy that `gpu-stack mirror` maintains. */
typedef enum {
	/* Reads an origin or a replica. Writers wait until it is closed. */
	GS_OPEN_READ,
	/* Changes an origin that exists. */
	GS_OPEN_WRITE,
	/* Changes or creates an origin. A new folder that gained nothing is removed on closing. */
	GS_OPEN_CREATE,
	/* Changes or creates a replica. */
	GS_OPEN_REPLICA,
	/* These read and change either kind, and take a record that is damaged from its copy. */
	GS_OPEN_VERIFY,
	GS_OPEN_REPAIR,
} GsOpenMode;

typedef struct GsRepository GsRepository;

/*
 * Waits for other writers, and finishes the transaction that a killed one had committed. The
 * strings in `options` must outlive the repository.
 */
GS_MUST_CHECK GsRepository *gs_repository_open(const GsRepositoryOptions *options, GsOpenMode mode,
					       GError **error);
/* Discards whatever was not committed, and releases the lock. */
void gs_repository_free(GsRepository *repository);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsRepository, gs_repository_free)

/* The repository owns everything that the functions from here to gs_repository_recipes() return. */

const GsRepositoryOptions *gs_repository_options(const GsRepository *repository);
GsProgress *gs_repository_progress(const GsRepository *repository);
/* Returns an absolute path. */
const char *gs_repository_folder(const GsRepository *repository);
/* Returns where clients reach public/, with no final slash. It is empty without --url. */
const char *gs_repository_url(const GsRepository *repository);
GsRecords *gs_repository_records(const GsRepository *repository);
/* Returns what public/ held when the repository was opened. */
const GsManifest *gs_repository_manifest(const GsRepository *repository);
/* Returns what public/ will hold after the commit. It starts as a copy of the manifest. */
GsManifest *gs_repository_next_manifest(const GsRepository *repository);
GsTransaction *gs_repository_transaction(const GsRepository *repository);
GsStore *gs_repository_store(GsRepository *repository);
/*
 * These are loaded at their first use, with the --specs folder that was given or remembered. If it
 * is lost, the specs and the own packages' recipes come from the records' copy. The recipes for
 * downloads are refused, because the lab may have changed them since.
 */
GS_MUST_CHECK const GsSpecs *gs_repository_specs(GsRepository *repository, GError **error);
GS_MUST_CHECK const GsRecipes *gs_repository_own_recipes(GsRepository *repository, GError **error);
GS_MUST_CHECK const GsRecipes *gs_repository_recipes(GsRepository *repository, GError **error);

/*
 * Sets *snapshot to the channel's snapshot in the next manifest, or to NULL if the channel was
 * never published. The records own it. A replica has no such record.
 */
GS_MUST_CHECK bool gs_repository_current_snapshot(const GsRepository *repository, GsChannel channel,
						  GsSnapshot **snapshot, GError **error);

/* Turns a path relative to public/ into an absolute one. */
char *gs_repository_public_path(const GsRepository *repository, const char *path);
/* Returns the options that aim a command in a message at this repository and channel. */
char *gs_repository_command_options(const GsRepository *repository, GsChannel channel);
/* Fails for a repository that has only a key so far. */
GS_MUST_CHECK bool gs_repository_require_published(const GsRepository *repository, GError **error);

/* Dates what this command publishes earlier than the time in the options. */
void gs_repository_backdate(GsRepository *repository, int64_t time);
/* Replaces the next manifest, and takes ownership of the new one. */
void gs_repository_take_next_manifest(GsRepository *repository, GsManifest *manifest);
/* Commits the records, and switches public/ to the next manifest, whose signed text is given. */
GS_MUST_CHECK bool gs_repository_commit(GsRepository *repository, GBytes *signed_manifest,
					GError **error);
/* Commits the records and leaves the manifest as it is. */
GS_MUST_CHECK bool gs_repository_commit_records(GsRepository *repository, GError **error);
