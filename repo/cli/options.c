/*
 * Implements gs_cli_parse(). A setting comes from the command line, or else from the environment,
 * or else from the configuration file.
 */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "repo/cli/cli.h"
#include "repo/cli/suggestion.h"

#include <pwd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	MAX_JOBS = 1024,
	/* These two are in characters. */
	MAX_AUTHOR_LENGTH = 64,
	MAX_MESSAGE_LENGTH = 500,
	MAX_CONFIGURATION_SIZE = 64 << 10,
};

/* This is the year 2100, because rpm keeps times in 32 bits. */
#define MAX_TIME 4102444800U

typedef enum {
	REPO,
	SPECS,
	JOBS,
	COMPRESSION,
	URL,
	CHANNEL,
	PREFER,
	MESSAGE,
	SETTING_COUNT
} Setting;

static const struct {
	unsigned flag;
	const char *name;
	const char *value;
	/* The environment variable, or NULL if only the command line can set it. */
	const char *variable;
	const char *help;
} settings[SETTING_COUNT] = {
	[REPO] = { GS_TAKES_REPO, "repo", "DIR", "GPU_STACK_REPO", "The repository's folder" },
	[SPECS] = { GS_TAKES_SPECS, "specs", "DIR", "GPU_STACK_SPECS",
		    "Your own recipes; a repository remembers them until --specs ''" },
	[JOBS] = { GS_TAKES_JOBS, "jobs", "N", "GPU_STACK_JOBS", "Threads (default: all cores)" },
	[COMPRESSION] = { GS_TAKES_COMPRESSION, "compression", "gzip|xz", "GPU_STACK_COMPRESSION",
			  "For new packages (default: gzip)" },
	[URL] = { GS_TAKES_URL, "url", "URL", "GPU_STACK_URL",
		  "Where clients reach public/; remembered, for setup.sh and the page" },
	[CHANNEL] = { GS_TAKES_CHANNEL, "channel", "stable|testing", NULL,
		      "The channel (default: stable)" },
	[PREFER] = { GS_TAKES_PREFER, "prefer", "stable|testing", NULL,
		     "Where the channels conflict, do as this one did" },
	[MESSAGE] = { GS_TAKES_MESSAGE, "message", "TEXT", NULL,
		      "Why you publish; `gpu-stack snapshot` shows it" },
};

/* Returns NULL if there is no configuration file to read. */
static char *configuration_path(void)
{
	const char *named = g_getenv("GPU_STACK_CONFIG");
	g_autofree char *own = g_build_filename(g_get_user_config_dir(), "gpu-stack.conf", NULL);

	if (named)
		return *named ? g_strdup(named) : NULL;
	if (g_file_test(own, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&own);
	return g_file_test("/etc/gpu-stack.conf", G_FILE_TEST_EXISTS)
		       ? g_strdup("/etc/gpu-stack.conf")
		       : NULL;
}

GS_MUST_CHECK static bool read_setting(GsCliContext *cli, char *line, const char **values,
				       GError **error)
{
	char *equals = strchr(line, '=');
	g_autoptr(GPtrArray) known = g_ptr_array_new();

	if (strstr(line, "\u00a0"))
		return gs_fail(error, GS_ERROR_FAILED, "it has a no-break space; type a plain one");
	if (!equals)
		return gs_fail(error, GS_ERROR_FAILED, "expected \"name = value\"");
	*equals = '\0';

	const char *name = g_strstrip(line);
	const char *value = g_strstrip(equals + 1);

	for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
		if (!settings[setting].variable)
			continue;
		g_ptr_array_add(known, (char *)settings[setting].name);
		if (!g_str_equal(name, settings[setting].name))
			continue;
		if (values[setting])
			return gs_fail(error, GS_ERROR_FAILED, "%s is set twice", name);
		if (strpbrk(value, "\"'#"))
			return gs_fail(error, GS_ERROR_FAILED,
				       "write the value alone, with no quotes or comment");
		if ((setting == REPO || setting == SPECS) && !g_path_is_absolute(value))
			return gs_fail(error, GS_ERROR_FAILED, "%s must start with /", name);
		values[setting] = g_string_chunk_insert(cli->strings, value);
		return true;
	}
	g_autofree char *suggestion = gs_suggestion(name, known);

	return gs_fail(error, GS_ERROR_FAILED, "there is no setting \"%s\"%s", name, suggestion);
}

GS_MUST_CHECK static bool read_configuration(GsCliContext *cli, const char **values, GError **error)
{
	g_autofree char *path = configuration_path();
	g_autofree char *data = NULL;
	struct stat status;
	size_t len;

	if (!path)
		return true;
	if (stat(path, &status) == 0 && status.st_size > MAX_CONFIGURATION_SIZE)
		return gs_fail(error, GS_ERROR_FAILED, "%s is larger than %d KiB", path,
			       MAX_CONFIGURATION_SIZE >> 10);
	if (!g_file_get_contents(path, &data, &len, error))
		return false;
	if (!g_utf8_validate_len(data, len, NULL))
		return gs_fail(error, GS_ERROR_FAILED, "%s is not UTF-8 text", path);

	g_autofree char *text = gs_text_from_file(data, len);
	g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);

	for (size_t i = 0; lines[i]; i++) {
		char *line = g_strstrip(lines[i]);

		if (*line && *line != '#' && !read_setting(cli, line, values, error))
			return gs_fail_in(error, "%s:%zu", path, i + 1);
	}
	return true;
}

GS_MUST_CHECK static bool parse_number(const char *what, const char *text, uint64_t min,
				       uint64_t max, uint64_t *number, GError **error)
{
	return !text || g_ascii_string_to_unsigned(text, 10, min, max, number, NULL) ||
	       gs_fail(error, GS_ERROR_USAGE,
		       "%s must be a number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
		       ", not \"%s\"",
		       what, min, max, text);
}

GS_MUST_CHECK static bool parse_channel(const char *what, const char *text, GsChannel *channel,
					GError **error)
{
	return !text || gs_channel_parse(text, channel) ||
	       gs_fail(error, GS_ERROR_USAGE, "%s must be stable or testing, not \"%s\"", what,
		       text);
}

/* Under sudo it is the person who ran sudo. A user of a container may have only a number. */
static char *find_author(void)
{
	const char *name = g_getenv("SUDO_USER");

	if (!name || !*name) {
		const struct passwd *user = getpwuid(getuid());

		if (!user)
			return g_strdup_printf("uid %u", getuid());
		name = user->pw_name;
	}
	g_autofree char *valid = g_utf8_make_valid(name, -1);

	return g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), MAX_AUTHOR_LENGTH));
}

GS_MUST_CHECK static bool apply_message(GsCliContext *cli, const char *message, GError **error)
{
	if (!(cli->command->takes & GS_TAKES_MESSAGE))
		return true;
	if (message && (!g_utf8_validate(message, -1, NULL) ||
			g_utf8_strlen(message, -1) > MAX_MESSAGE_LENGTH))
		return gs_fail(error, GS_ERROR_USAGE,
			       "--message must be UTF-8 text of up to %d characters",
			       MAX_MESSAGE_LENGTH);

	g_autofree char *author = find_author();

	cli->options.author = g_string_chunk_insert(cli->strings, author);
	cli->options.message = message && *message ? message : NULL;
	return true;
}

GS_MUST_CHECK static bool apply_settings(GsCliContext *cli, const char *const *values,
					 GError **error)
{
	GsRepositoryOptions *options = &cli->options;
	const char *epoch = g_getenv("SOURCE_DATE_EPOCH");
	uint64_t jobs = g_get_num_processors();
	uint64_t now = time(NULL);
	bool has_repo = values[REPO] && *values[REPO];

	if ((cli->command->takes & (GS_TAKES_REPO | GS_REPO_IS_OPTIONAL)) == GS_TAKES_REPO &&
	    !has_repo)
		return gs_fail(
			error, GS_ERROR_USAGE,
			"name the repository's folder with --repo DIR, or in GPU_STACK_REPO");
	if (!parse_number("--jobs", values[JOBS], 1, MAX_JOBS, &jobs, error) ||
	    !parse_number("SOURCE_DATE_EPOCH", epoch && *epoch ? epoch : NULL, 0, MAX_TIME, &now,
			  error))
		return false;
	if (values[COMPRESSION] && !gs_codec_parse(values[COMPRESSION], &options->codec))
		return gs_fail(error, GS_ERROR_USAGE,
			       "--compression must be gzip or xz, which every client reads, not "
			       "\"%s\"",
			       values[COMPRESSION]);
	if (!parse_channel("--channel", values[CHANNEL], &cli->channel, error) ||
	    !parse_channel("--prefer", values[PREFER], &options->preferred, error) ||
	    !apply_message(cli, values[MESSAGE], error))
		return false;
	/* The URL goes unquoted into setup.sh, apt's source line and the web page. */
	if (values[URL] &&
	    !g_regex_match_simple("^((https?|file)://[A-Za-z0-9._~:/%@+\\[\\]-]+)?\\z", values[URL],
				  G_REGEX_RAW, 0))
		return gs_fail(error, GS_ERROR_USAGE,
			       "--url must look like http://host:8080/path, not \"%s\"",
			       values[URL]);
	cli->channel_given = values[CHANNEL];
	options->has_preferred = values[PREFER];
	options->folder = has_repo ? values[REPO] : NULL;
	options->specs_folder = values[SPECS];
	options->url = values[URL];
	options->jobs = jobs;
	options->time = now;
	return true;
}

static bool fail_on_option(const GArray *entries, char **words, const GError *cause, GError **error)
{
	g_autoptr(GPtrArray) known = gs_array_new(g_free);

	for (size_t i = 0; i < entries->len; i++)
		g_ptr_array_add(
			known,
			g_strconcat("--", g_array_index(entries, GOptionEntry, i).long_name, NULL));
	for (; *words && cause->code == G_OPTION_ERROR_UNKNOWN_OPTION; words++) {
		g_autofree char *name = g_strndup(*words, strcspn(*words, "="));

		if (name[0] == '-' && !gs_strings_contain(known, name)) {
			g_autofree char *suggestion = gs_suggestion(name, known);

			return gs_fail(error, GS_ERROR_USAGE, "there is no option %s%s", name,
				       suggestion);
		}
	}
	return gs_fail(error, GS_ERROR_USAGE, "%s", cause->message);
}

GS_MUST_CHECK static bool parse_words(GsCliContext *cli, const GArray *entries, GError **error)
{
	const GsCommand *command = cli->command;
	g_autofree char *program = g_strconcat("gpu-stack ", command->name, NULL);
	g_autofree char *ending =
		g_strdup_printf("%s%sExample:\n  %s\n", command->details ? command->details : "",
				command->details ? "\n\n" : "", command->example);
	g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
	g_auto(GStrv) words = g_strdupv(cli->arguments);
	g_autoptr(GError) cause = NULL;

	g_set_prgname(program);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, ending);
	g_option_context_add_main_entries(context, (const GOptionEntry *)entries->data, NULL);
	if (!g_option_context_parse_strv(context, &words, &cause))
		return fail_on_option(entries, cli->arguments, cause, error);

	g_autoptr(GStrvBuilder) rest = g_strv_builder_new();

	/* GLib leaves "--" in when a name that starts with a dash follows it. */
	for (char **word = words + 1; *word; word++)
		if (!g_str_equal(*word, "--"))
			g_strv_builder_add(rest, *word);
	g_strfreev(cli->arguments);
	cli->arguments = g_strv_builder_end(rest);

	unsigned count = g_strv_length(cli->arguments);

	if (count < command->min_arguments)
		return gs_fail(error, GS_ERROR_USAGE, "%s needs %s", command->name,
			       command->arguments);
	return count <= command->max_arguments ||
	       gs_fail(error, GS_ERROR_USAGE, "%s does not expect \"%s\"", command->name,
		       cli->arguments[command->max_arguments]);
}

static void add_entry(GArray *entries, const char *name, const char *value, void *target,
		      const char *help)
{
	GOptionEntry entry = { .long_name = name,
			       .arg = value ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
			       .arg_data = target,
			       .description = help,
			       .arg_description = value };

	g_array_append_val(entries, entry);
}

/* A word that cannot be printed as it is gets the form $'...', so that it can still be pasted. */
static char *shell_word(const char *word)
{
	g_autofree char *printable = gs_text_printable(word);

	if (g_regex_match_simple("^[\\w@%+=:,./-]+\\z", printable, 0, 0))
		return g_strdup(word);
	if (g_str_equal(printable, word))
		return g_shell_quote(word);

	g_autofree char *escaped = g_strescape(word, NULL);
	g_autoptr(GString) inner = g_string_new(escaped);

	g_string_replace(inner, "'", "\\'", 0);
	return g_strdup_printf("$'%s'", inner->str);
}

/* It is called while the arguments are still the whole command line. */
static void remember_command(GsCliContext *cli)
{
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++) {
		g_autoptr(GString) line = g_string_new(NULL);

		g_string_printf(line, "gpu-stack %s --prefer %s", cli->command->name,
				gs_channel_names[channel]);
		for (char **word = cli->arguments + 1; *word; word++) {
			g_autofree char *quoted = shell_word(*word);

			g_string_append_printf(line, " %s", quoted);
		}
		cli->options.command_preferring[channel] =
			g_string_chunk_insert(cli->strings, line->str);
	}
}

bool gs_cli_parse(GsCliContext *cli, const GOptionEntry *own, GError **error)
{
	g_autoptr(GArray) entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
	unsigned takes = cli->command->takes;
	char *typed[SETTING_COUNT] = { NULL };
	const char *configured[SETTING_COUNT] = { NULL };
	const char *values[SETTING_COUNT] = { NULL };
	gboolean json = FALSE, dry_run = FALSE;

	for (Setting setting = 0; setting < SETTING_COUNT; setting++)
		if (takes & settings[setting].flag)
			add_entry(entries, settings[setting].name, settings[setting].value,
				  &typed[setting], settings[setting].help);
	for (; own && own->long_name; own++)
		g_array_append_vals(entries, own, 1);
	if (takes & GS_TAKES_JSON)
		add_entry(entries, "json", NULL, &json, "Print JSON");
	if (takes & GS_TAKES_DRY_RUN)
		add_entry(entries, "dry-run", NULL, &dry_run, "Say what would change, and stop");
	if (takes & GS_TAKES_PREFER)
		remember_command(cli);

	bool parsed =
		parse_words(cli, entries, error) && read_configuration(cli, configured, error);

	for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
		const char *variable = settings[setting].variable;
		const char *inherited = variable ? g_getenv(variable) : NULL;

		if (typed[setting])
			values[setting] = g_string_chunk_insert(cli->strings, typed[setting]);
		else if (takes & settings[setting].flag)
			values[setting] = inherited && *inherited ? inherited : configured[setting];
		g_free(typed[setting]);
	}
	cli->json = json;
	cli->options.dry_run = dry_run;
	return parsed && apply_settings(cli, values, error);
}
