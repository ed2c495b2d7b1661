/* The entry point of gpu-stack: it finds the command, runs it, and reports its error. */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "repo/cli/cli.h"
#include "repo/cli/suggestion.h"

#include <locale.h>
#include <openssl/crypto.h>
#include <rpm/rpmlog.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

static void print_overview(FILE *out)
{
	fputs("Usage: gpu-stack COMMAND [OPTION...] [ARGUMENT...]\n\n"
	      "Turns NVIDIA's downloads into a signed apt and yum repository.\n\n"
	      "Commands:\n",
	      out);
	for (const GsCommand *const *command = gs_commands; *command; command++)
		fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);
	fputs("\nExample:\n"
	      "  gpu-stack sync --repo /srv/gpu lab.yaml\n\n"
	      "`gpu-stack COMMAND --help` describes a command; `gpu-stack --version` prints the "
	      "version.\n",
	      out);
}

GS_MUST_CHECK static const GsCommand *find_command(const char *name, GError **error)
{
	g_autoptr(GPtrArray) known = g_ptr_array_new();

	for (const GsCommand *const *command = gs_commands; *command; command++) {
		if (g_str_equal((*command)->name, name))
			return *command;
		g_ptr_array_add(known, (char *)(*command)->name);
	}
	g_ptr_array_add(known, "--help");
	g_ptr_array_add(known, "--version");

	g_autofree char *suggestion = gs_suggestion(name, known);

	gs_fail(error, GS_ERROR_USAGE, "there is no command \"%s\"%s", name, suggestion);
	return NULL;
}

GS_MUST_CHECK static bool run(char **words, GsCliContext *cli, GError **error)
{
	bool wants_help = g_strv_contains((const char *[]){ "help", "--help", "-h", NULL }, *words);

	if (wants_help && !words[1]) {
		print_overview(stdout);
		return true;
	}
	if (g_str_equal(*words, "--version")) {
		puts("gpu-stack " GS_VERSION);
		return true;
	}
	cli->command = find_command(words[wants_help], error);
	cli->arguments = g_strdupv(wants_help ? (char *[]){ words[1], "--help", NULL } : words);
	return cli->command && cli->command->run(cli, error);
}

static void print_error(const GError *error, const GsCommand *command)
{
	g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);

	for (char **line = lines; *line; line++) {
		g_autofree char *text = gs_text_printable(*line);

		fprintf(stderr, "%s%s\n", line == lines ? "gpu-stack: " : "  ", text);
	}
	if (g_error_matches(error, GS_ERROR, GS_ERROR_USAGE))
		fprintf(stderr, "See `gpu-stack %s%s--help`.\n", command ? command->name : "",
			command ? " " : "");
	if (gs_error_is_no_space(error))
		fputs("  Make room, and run the command again. `gpu-stack prune` frees what no "
		      "kept snapshot needs.\n",
		      stderr);
}

int main(int argc, char **argv)
{
	/* libarchive converts names by the locale; messages and numbers must not follow it. */
	setlocale(LC_CTYPE, "C.UTF-8");
	/* A web server must be able to read what is published. Keys get their own mode. */
	umask(022);
	signal(SIGXFSZ, SIG_IGN);
	/* GLib never joins a pool's threads, and one that ends during exit still uses libcrypto. */
	OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
	/* librpm complains if rpm's configuration is not installed, though nothing here uses it. */
	rpmlogSetMask(RPMLOG_UPTO(RPMLOG_CRIT));
	if (argc < 2) {
		print_overview(stderr);
		return 2;
	}
	g_autoptr(GError) error = NULL;
	GsCliContext cli = { .strings = g_string_chunk_new(256) };
	bool succeeded = run(argv + 1, &cli, &error);

	if (fflush(stdout) != 0 && succeeded)
		succeeded = gs_fail_errno(&error, "cannot write the output");
	if (error)
		print_error(error, cli.command);
	g_strfreev(cli.arguments);
	g_string_chunk_free(cli.strings);
	if (succeeded)
		return 0;
	return g_error_matches(error, GS_ERROR, GS_ERROR_USAGE) ? 2 : 1;
}
