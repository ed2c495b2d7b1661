/* `gpu-stack serve` serves public/ over HTTP until it is stopped. */
#include "repo/cli/cli.h"
#include "repo/serve/server.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

GS_MUST_CHECK static int open_log(const char *path, GError **error)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);

	if (fd < 0)
		gs_fail_errno(error, "cannot open %s", path);
	return fd;
}

/* Lets logrotate move the log. If the new file cannot be opened, the old one stays in use. */
static void reopen_log(const char *path, int log)
{
	int fd = open_log(path, NULL);

	if (fd >= 0) {
		dup2(fd, log);
		close(fd);
	}
}

GS_MUST_CHECK static bool run(GsCliContext *cli, GError **error)
{
	g_autofree char *listen = NULL;
	g_autofree char *log_path = NULL;
	const GOptionEntry own[] = {
		{ "listen", 0, 0, G_OPTION_ARG_STRING, &listen,
		  "The address (default: 127.0.0.1:8080)", "HOST:PORT" },
		{ "log", 0, 0, G_OPTION_ARG_FILENAME, &log_path,
		  "The access log, reopened on SIGHUP (default: standard output)", "FILE" },
		G_OPTION_ENTRY_NULL,
	};
	sigset_t signals;
	int received;

	if (!gs_cli_parse(cli, own, error))
		return false;

	/* The repository is not opened, so that the server's user needs to read only public/. */
	g_autofree char *folder = g_build_filename(cli->options.folder, "public", NULL);
	const GsServerOptions options = { folder, listen ? listen : "8080", cli->options.jobs,
					  log_path ? open_log(log_path, error) : STDOUT_FILENO };

	if (options.log < 0)
		return false;
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (log_path)
		sigaddset(&signals, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);

	g_autoptr(GsServer) server = gs_server_start(&options, error);

	if (!server)
		return false;
	gs_print("Serving %s at %s", folder, gs_server_url(server));
	fflush(stdout);
	while (sigwait(&signals, &received) == 0 && received == SIGHUP && log_path)
		reopen_log(log_path, options.log);
	return true;
}

const GsCommand gs_command_serve = {
	.name = "serve",
	.summary = "Serve the repository over HTTP",
	.details = "Only DIR/public is reachable. NVIDIA's licence allows a mirror inside your\n"
		   "organisation only; for TLS and access control, use nginx.",
	.example = "gpu-stack serve --repo /srv/gpu --listen 0.0.0.0:8080",
	.takes = GS_TAKES_REPO | GS_TAKES_JOBS,
	.run = run,
};
