/* What the plan produces: packages as plain data, ready for either format's writer. */
#pragma once

#include "builder/store/listing.h"

typedef enum {
	GS_DEB,
	GS_RPM,
	GS_FORMAT_COUNT
} GsFormat;

typedef struct {
	/* Absolute. */
	char *path;
	GsFileType type;
	uint32_t mode;
	char *link;
	/* For `inspect`: where it came from, or NULL. */
	char *origin;
	uint64_t size;
	char sha256[GS_SHA256_SIZE];
	/* Content that the plan made; NULL when it is in the store. */
	GBytes *generated;
	/* An administrator's edits survive upgrades. */
	bool is_config;
	bool is_licence;
} GsFile;

/* From this size on, a file needs rpm 4.12. */
#define GS_LARGE_FILE_SIZE UINT32_MAX

typedef enum {
	GS_ANY_VERSION,
	GS_LESS,
	GS_AT_MOST,
	/* Any release of that version. */
	GS_EQUAL,
	GS_AT_LEAST,
	GS_GREATER,
	/* The version and release of the package that says so. */
	GS_SAME_BUILD,
} GsComparison;

typedef struct GsRelation GsRelation;
struct GsRelation {
	char *name;
	GsComparison comparison;
	char *version;
	/* rpm before 4.13 has no "or", so it takes only the last of a chain. */
	GsRelation *alternative;
};

typedef enum {
	GS_PRE_DEPENDS,
	GS_DEPENDS,
	GS_RECOMMENDS,
	GS_SUGGESTS,
	GS_PROVIDES,
	GS_CONFLICTS,
	GS_REPLACES,
	GS_RELATION_KIND_COUNT,
} GsRelationKind;

typedef enum {
	GS_BEFORE_INSTALL,
	GS_AFTER_INSTALL,
	GS_BEFORE_REMOVE,
	GS_AFTER_REMOVE,
	/* rpm's %posttrans; deb has no such script. */
	GS_AFTER_TRANSACTION,
	GS_PHASE_COUNT,
} GsPhase;

typedef struct {
	char *name;
	char *summary;
	char *description;
	char *licence_name;
	char *maintainer;
	char *section;
	/* The word under which its recipe offers it to the stacks of its series, or NULL. */
	char *offer;
	/* GsFile, sorted by path, with the folders it owns. */
	GPtrArray *files;
	/* GsRelation */
	GPtrArray *relations[GS_RELATION_KIND_COUNT];
	/* Whole scripts, or NULL. */
	char *scripts[GS_PHASE_COUNT];
	/* Strings: the lines of dpkg's triggers file. */
	GPtrArray *triggers;
	/* Strings: what the repository's catalog says of this package. */
	GPtrArray *catalog;
} GsPackage;

/* Packages that are built, numbered and withdrawn together, like those of one source package. */
typedef struct {
	char *name;
	char *version;
	char *product;
	/* GsPackage: the same names in the same order for each format. */
	GPtrArray *packages[GS_FORMAT_COUNT];
	/* Strings: the ids of the downloads it is made from. */
	GPtrArray *downloads;
	/* GsDropped: what the product's rules left out. */
	GPtrArray *dropped;
	/* A SHA-256 of all that its packages hold and say, but not of time, codec or key. */
	char content_hash[GS_SHA256_SIZE];
} GsGroup;

typedef struct {
	char *path;
	char *rule;
} GsDropped;

/* The names that recipes use. */
extern const char *const gs_format_names[GS_FORMAT_COUNT];
extern const char *const gs_relation_kind_names[GS_RELATION_KIND_COUNT];
extern const char *const gs_phase_names[GS_PHASE_COUNT];

void gs_file_free(GsFile *file);
void gs_dropped_add(GPtrArray *dropped, const char *path, const char *rule);
void gs_dropped_free(GsDropped *dropped);

/* "name", "name >= 1.2", "name = this" or "a | b". */
GS_MUST_CHECK GsRelation *gs_relation_parse(const char *text, GError **error);
char *gs_relation_text(const GsRelation *relation);
void gs_relation_free(GsRelation *relation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsRelation, gs_relation_free)

GsPackage *gs_package_new(void);
void gs_package_free(GsPackage *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsPackage, gs_package_free)

GsGroup *gs_group_new(const char *name, const char *version, const char *product);
void gs_group_free(GsGroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsGroup, gs_group_free)

void gs_group_set_content_hash(GsGroup *group);
/* Strings: the SHA-256 of each stored content it needs, for gs_store_transcode(). */
GPtrArray *gs_group_contents(const GsGroup *group);
