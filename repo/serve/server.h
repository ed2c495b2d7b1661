/* A read-only HTTP server for the files of one folder. */
#pragma once

#include "builder/base/error.h"

typedef struct {
	const char *folder;
	/* This is HOST:PORT, [IPv6]:PORT, or a bare port on loopback. Port 0 picks a free one. */
	const char *listen;
	unsigned threads;
	/* This descriptor gets a line in the Common Log Format for each request. -1 is no log. */
	int log;
} GsServerOptions;

typedef struct GsServer GsServer;

/* Serves on threads of its own until it is freed. The program must ignore SIGPIPE. */
GS_MUST_CHECK GsServer *gs_server_start(const GsServerOptions *options, GError **error);
/* Returns the address that it listens on, with the port that was picked. */
const char *gs_server_url(const GsServer *server);
void gs_server_free(GsServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsServer, gs_server_free)
