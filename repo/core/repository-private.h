/* The inside of an open repository, for the modules of repo/. One change is made per opening. */
#pragma once

#include "repo/core/manifest.h"
#include "repo/core/records.h"
#include "repo/core/repository.h"

struct GsRepository {
	GsRepositoryOptions options;
	char *folder;
	int lock;
	bool created_folder;
	GsStore *store;
	GsSpecs *specs;
	GsRecipes *recipes;
	GsRecords *records;
	/* What public/ holds, and what it will hold after the commit. */
	GsManifest *published;
	GsManifest *manifest;
	GsTransaction *transaction;
	/* Started by gs_keys_signer(). */
	GsSigner *signer;
};

/* Refuses a repository that has only a key so far. */
GS_MUST_CHECK bool gs_repository_require_published(const GsRepository *repository, GError **error);
/* A path below public/, made absolute. */
char *gs_repository_public_path(const GsRepository *repository, const char *path);

/* Commits the records, and switches public/ to the next manifest, given here as signed text. */
GS_MUST_CHECK bool gs_repository_commit(GsRepository *repository, GBytes *signed_manifest,
					GError **error);
/* Commits the records alone. */
GS_MUST_CHECK bool gs_repository_commit_records(GsRepository *repository, GError **error);
