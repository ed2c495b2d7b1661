/*
 * Summaries of downloads and of planned groups. They leave out the file lists, which are most of
 * the cost of planning, and keep what is needed to tell whether a group must be planned again.
 */
#pragma once

#include "builder/recipe/component.h"

typedef struct {
	char id[GS_SHA256_SIZE];
	/* The file name that it was read under. */
	char *name;
	/* A GsComponentSummary for each of its components, in their order. */
	GPtrArray *components;
} GsDownloadSummary;

typedef struct {
	/* The download that owns this summary, and the component's index in it. */
	const GsDownloadSummary *download;
	size_t index;
	/* NULL for a mere wrapper, such as the outer CUDA runfile. */
	const GsRecipe *product;
	GsRole role;
	GHashTable *facts;
	/* The names of the product's `parts` that it has. */
	GPtrArray *parts;
	size_t file_count;
	/* A SHA-256 of the files' paths and contents. */
	char files_digest[GS_SHA256_SIZE];
} GsComponentSummary;

GsDownloadSummary *gs_download_summary_new(const char *id, const char *name);
/* Appends a component. The download takes over `facts` and `parts`. */
void gs_download_summary_add(GsDownloadSummary *download, const GsRecipe *product, GsRole role,
			     GHashTable *facts, GPtrArray *parts, size_t file_count,
			     const char *files_digest);
/* Summarises the GsComponent of one download, of which there must be at least one. */
GsDownloadSummary *gs_download_summarise(const GPtrArray *components);
void gs_download_summary_free(GsDownloadSummary *download);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsDownloadSummary, gs_download_summary_free)

typedef struct {
	char *name;
	/* The package's `offer` in its recipe, or NULL. */
	char *offer;
} GsPackageSummary;

typedef struct {
	char *name;
	char *version;
	char content_hash[GS_SHA256_SIZE];
	/* A GsPackageSummary for each package. */
	GPtrArray *packages;
} GsGroupSummary;

GsGroupSummary *gs_group_summary_new(const char *name, const char *version,
				     const char *content_hash);
void gs_group_summary_add(GsGroupSummary *group, const char *package, const char *offer);
GsGroupSummary *gs_group_summarise(const GsGroup *group);
void gs_group_summary_free(GsGroupSummary *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsGroupSummary, gs_group_summary_free)
