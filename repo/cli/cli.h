/* What every command shares: its row in the table, option parsing and printing. */
#pragma once

#include "builder/base/json.h"
#include "repo/publish/publish.h"

/* The shared options that a command takes. */
enum {
	GS_TAKES_REPO = 1 << 0,
	GS_TAKES_SPECS = 1 << 1,
	GS_TAKES_JOBS = 1 << 2,
	GS_TAKES_COMPRESSION = 1 << 3,
	GS_TAKES_CHANNEL = 1 << 4,
	GS_TAKES_URL = 1 << 5,
	GS_TAKES_JSON = 1 << 6,
	GS_TAKES_DRY_RUN = 1 << 7,
};

#define GS_ANY_NUMBER G_MAXUINT

typedef struct GsCliContext GsCliContext;

typedef struct {
	const char *name;
	/* What follows the options, such as "PATH...". */
	const char *arguments;
	const char *summary;
	/* More text for --help, or NULL. */
	const char *details;
	const char *example;
	unsigned takes;
	unsigned min_arguments;
	unsigned max_arguments;
	/* Starts with gs_cli_parse(). False without an error means exit 1 with no more to say. */
	bool (*run)(GsCliContext *cli, GError **error);
} GsCommand;

/* Ends with NULL. */
extern const GsCommand *const gs_commands[];

struct GsCliContext {
	const GsCommand *command;
	/* After gs_cli_parse(), the arguments that are not options. Ends with NULL. */
	char **arguments;
	/* From the command line, else the environment, else the configuration file. */
	GsRepositoryOptions options;
	GsChannel channel;
	bool channel_given;
	bool json;
	/* Owns the strings in `options`. */
	GStringChunk *strings;
};

/* `own` holds the command's own options, or is NULL. Answers --help and exits. */
GS_MUST_CHECK bool gs_cli_parse(GsCliContext *cli, const GOptionEntry *own, GError **error);

GS_MUST_CHECK GsRepository *gs_cli_open(GsCliContext *cli, GsOpenMode mode, GError **error);
/* The snapshot called `name`, or with NULL the one that the call's channel shows. 0 fails. */
GS_MUST_CHECK unsigned gs_cli_snapshot(const GsCliContext *cli, const GsRepository *repository,
				       const char *name, GError **error);
/* Prints and frees an outcome; false for NULL. */
bool gs_cli_finish(const GsCliContext *cli, GsPublishResult *result);

/* "; did you mean X?" for the closest of `known` (strings), or an empty string. */
char *gs_suggestion(const char *typed, const GPtrArray *known);

/* As in "1.2 GB", in ASCII, so that columns line up. */
char *gs_size_text(uint64_t size);
/* As in 2016-05-27T09:00:00Z. */
char *gs_time_text(int64_t time);

/* One line on standard output, made safe for a terminal. */
void gs_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Prints and releases the value. */
void gs_print_json(json_t *value);
/* What a publish added and removed, and the snapshot it made. */
void gs_print_publish_result(const GsPublishResult *result, bool dry_run);
