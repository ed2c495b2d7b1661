/* The fields of an open repository. Only files in repo/core may include this header. */
#pragma once

#include "builder/sign/module-key.h"
#include "builder/sign/signer.h"
#include "repo/core/lock.h"
#include "repo/core/repository.h"

struct GsRepository {
	GsRepositoryOptions options;
	char *folder;
	GsLock *lock;
	/* True if a killed writer left a journal, which this user may not replay. */
	bool is_unfinished;
	GsStore *store;
	/* True if --specs names another folder than the remembered one. */
	bool has_new_specs_folder;
	GsSpecs *specs;
	GsRecipes *recipes;
	GsRecords *records;
	/* What public/ holds, and what it will hold after the commit. */
	GsManifest *manifest;
	GsManifest *next_manifest;
	GsTransaction *transaction;
	/* NULL until gs_keys_signer() is first called. */
	GsSigner *signer;
	/* NULL until gs_module_keys_get() is first called. */
	GsModuleKey *module_key;
};
