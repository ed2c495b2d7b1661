/* A repository's folder, locked while it is open, and the one way to add downloads to it. */
#pragma once

#include "builder/recipe/recipes.h"
#include "builder/store/store.h"
#include "repo/core/channel.h"

typedef struct {
	const char *folder;
	/* NULL keeps what the repository remembers, and an empty string forgets it. */
	const char *specs_folder;
	const char *url;
	GsCodec codec;
	unsigned jobs;
	/* SOURCE_DATE_EPOCH, or now. */
	int64_t time;
	/* Nothing is committed. */
	bool dry_run;
	/* May be NULL. */
	GsProgress *progress;
} GsRepositoryOptions;

typedef enum {
	/* An origin or a replica. Writers wait. */
	GS_OPEN_READ,
	/* An origin that exists. */
	GS_OPEN_WRITE,
	/* An origin, or a new one. A folder that gained nothing is removed again on closing. */
	GS_OPEN_CREATE,
	/* A replica, or a new one. */
	GS_OPEN_REPLICA,
} GsOpenMode;

typedef struct GsRepository GsRepository;

/* Waits for other writers, and finishes what a killed one had committed. Borrows the strings. */
GS_MUST_CHECK GsRepository *gs_repository_open(const GsRepositoryOptions *options, GsOpenMode mode,
					       GError **error);
void gs_repository_free(GsRepository *repository);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsRepository, gs_repository_free)

/* Absolute. */
const char *gs_repository_folder(const GsRepository *repository);
GsStore *gs_repository_store(GsRepository *repository);
/* With the lab's folder, given now or remembered. Each is loaded at its first use. */
GS_MUST_CHECK const GsSpecs *gs_repository_specs(GsRepository *repository, GError **error);
GS_MUST_CHECK const GsRecipes *gs_repository_recipes(GsRepository *repository, GError **error);
/* Where clients reach public/, with no final slash; empty when nobody has said. */
const char *gs_repository_url(const GsRepository *repository);
