#include "repo/serve/server.h"

#include "repo/serve/http-range.h"

#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	IDLE_SECONDS = 30,
	MAX_CONNECTIONS = 60000,
	SPARE_DESCRIPTORS = 32,
	/* A request's headers must fit. */
	CONNECTION_MEMORY = 16 << 10,
};

struct GsServer {
	struct MHD_Daemon *daemon;
	char *folder;
	char *url;
	int log;
	/* The most connections that may be open at once. */
	unsigned capacity;
	/* Guards `connections` and `idle`. */
	GMutex lock;
	unsigned connections;
	/* Each Client that is between requests, with the one that has waited longest first. */
	GQueue idle;
};

typedef struct {
	GList link;
	bool is_idle;
	int socket;
} Client;

typedef struct {
	GsServer *server;
	struct MHD_Connection *connection;
	const char *method;
	const char *path;
	const char *version;
} Request;

typedef struct addrinfo Address;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Address, freeaddrinfo)

/* The caller holds the lock. */
static void set_idle(GsServer *server, Client *client, bool is_idle)
{
	if (client->is_idle)
		g_queue_unlink(&server->idle, &client->link);
	if (is_idle)
		g_queue_push_tail_link(&server->idle, &client->link);
	client->is_idle = is_idle;
}

static void mark_connection(GsServer *server, struct MHD_Connection *connection, bool is_idle)
{
	g_mutex_lock(&server->lock);
	set_idle(server,
		 MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			 ->socket_context,
		 is_idle);
	g_mutex_unlock(&server->lock);
}

/* Near the limit, each new connection closes the one that has been idle longest. */
static void on_connection(void *data, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode event)
{
	GsServer *server = data;
	Client *client = *context;

	g_mutex_lock(&server->lock);
	if (event == MHD_CONNECTION_NOTIFY_STARTED) {
		Client *oldest = g_queue_peek_head(&server->idle);

		if (++server->connections > server->capacity * 3 / 4 && oldest) {
			shutdown(oldest->socket, SHUT_RDWR);
			set_idle(server, oldest, false);
		}
		*context = client = g_new0(Client, 1);
		client->link.data = client;
		client->socket =
			MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				->connect_fd;
		set_idle(server, client, true);
	} else {
		server->connections--;
		set_idle(server, client, false);
		g_free(client);
	}
	g_mutex_unlock(&server->lock);
}

static void on_completion(void *server, struct MHD_Connection *connection,
			  void **state G_GNUC_UNUSED,
			  enum MHD_RequestTerminationCode reason G_GNUC_UNUSED)
{
	mark_connection(server, connection, true);
}

static void log_request(const Request *request, unsigned status, uint64_t bytes)
{
	const struct sockaddr *peer =
		MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
			->client_addr;
	char host[NI_MAXHOST] = "-", date[32];
	time_t now = time(NULL);
	struct tm fields;

	getnameinfo(peer, sizeof(struct sockaddr_in6), host, sizeof host, NULL, 0, NI_NUMERICHOST);
	strftime(date, sizeof date, "%d/%b/%Y:%T +0000", gmtime_r(&now, &fields));

	g_autofree char *asked =
		g_strjoin(" ", request->method, request->path, request->version, NULL);
	g_autofree char *escaped = g_strescape(asked, NULL);
	g_autofree char *line = g_strdup_printf("%s - - [%s] \"%s\" %u %" G_GUINT64_FORMAT "\n",
						host, date, escaped, status, bytes);

	/* A full disk must not stop the downloads. */
	ssize_t written G_GNUC_UNUSED = write(request->server->log, line, strlen(line));
}

static enum MHD_Result send_response(const Request *request, unsigned status,
				     struct MHD_Response *response, uint64_t length)
{
	bool has_body = status != MHD_HTTP_NOT_MODIFIED && !g_str_equal(request->method, "HEAD");

	if (!response)
		return MHD_NO;
	if (request->server->log >= 0)
		log_request(request, status, has_body ? length : 0);
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");

	enum MHD_Result result = MHD_queue_response(request->connection, status, response);

	MHD_destroy_response(response);
	return result;
}

/* Sends a status with a one-line body, and one more header unless `header` is NULL. */
static enum MHD_Result send_error(const Request *request, unsigned status, const char *header,
				  const char *value)
{
	g_autofree char *text =
		g_strdup_printf("%u %s\n", status, MHD_get_reason_phrase_for(status));
	struct MHD_Response *response =
		MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY);

	MHD_add_response_header(response, "Content-Type", "text/plain");
	if (header)
		MHD_add_response_header(response, header, value);
	return send_response(request, status, response, strlen(text));
}

/* Checks the file that was really opened, so no link can be swapped in after the check. */
static bool is_inside(const GsServer *server, int fd)
{
	char link[40], opened[PATH_MAX];
	size_t len = strlen(server->folder);

	g_snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	return readlink(link, opened, sizeof opened) > (ssize_t)len &&
	       memcmp(opened, server->folder, len) == 0 && opened[len] == '/';
}

/* Returns -1 with errno set on failure. A file that may not be served counts as missing. */
GS_MUST_CHECK static int open_file(const GsServer *server, const char *path, struct stat *status)
{
	g_autofree char *full = g_strconcat(server->folder, path, NULL);

	errno = ENOENT;
	if (*path != '/' || strstr(path, "/."))
		return -1;

	int fd = open(full, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0)
		return -1;
	if (fstat(fd, status) == 0 && S_ISREG(status->st_mode) && is_inside(server, fd) &&
	    fcntl(fd, F_SETFL, 0) == 0)
		return fd;
	close(fd);
	errno = ENOENT;
	return -1;
}

static const char *header(const Request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result send_file(const Request *request, const char *path, int fd,
				 const struct stat *status)
{
	const GsHttpConditions conditions = { header(request, "If-None-Match"),
					      header(request, "If-Modified-Since"),
					      header(request, "If-Range"),
					      header(request, "Range") };
	GsHttpFile file = { .size = status->st_size };
	struct tm fields;
	char range[80];

	g_snprintf(file.tag, sizeof file.tag, "\"%jx-%jx-%jx\"", (uintmax_t)status->st_ino,
		   (uintmax_t)status->st_mtime, (uintmax_t)file.size);
	strftime(file.modified, sizeof file.modified, "%a, %d %b %Y %T GMT",
		 gmtime_r(&status->st_mtime, &fields));

	GsHttpChoice choice = gs_http_choose(&file, &conditions);

	if (choice.status == MHD_HTTP_RANGE_NOT_SATISFIABLE) {
		close(fd);
		g_snprintf(range, sizeof range, "bytes */%ju", (uintmax_t)file.size);
		return send_error(request, choice.status, "Content-Range", range);
	}
	struct MHD_Response *response =
		MHD_create_response_from_fd_at_offset64(choice.length, fd, choice.offset);

	if (!response) {
		close(fd);
		return MHD_NO;
	}
	g_snprintf(range, sizeof range, "bytes %ju-%ju/%ju", (uintmax_t)choice.offset,
		   (uintmax_t)(choice.offset + choice.length - 1), (uintmax_t)file.size);
	if (choice.status == MHD_HTTP_PARTIAL_CONTENT)
		MHD_add_response_header(response, "Content-Range", range);
	MHD_add_response_header(response, "Content-Type", gs_http_content_type(path));
	MHD_add_response_header(response, "Accept-Ranges", "bytes");
	MHD_add_response_header(response, "ETag", file.tag);
	MHD_add_response_header(response, "Last-Modified", file.modified);
	MHD_add_response_header(response, "Cache-Control",
				gs_http_is_immutable(path) ? "max-age=31536000, immutable"
							   : "no-cache");
	return send_response(request, choice.status, response, choice.length);
}

static unsigned status_for_errno(int code)
{
	if (code == EACCES)
		return MHD_HTTP_FORBIDDEN;
	if (code == EMFILE || code == ENFILE)
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	return MHD_HTTP_NOT_FOUND;
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version,
				  const char *upload G_GNUC_UNUSED, size_t *upload_size,
				  void **state)
{
	const Request request = { server, connection, method, path, version };
	const char *name = g_str_equal(path, "/") ? "/index.html" : path;
	struct stat status;

	if (!g_str_equal(method, "GET") && !g_str_equal(method, "HEAD"))
		return send_error(&request, MHD_HTTP_METHOD_NOT_ALLOWED, "Allow", "GET, HEAD");
	/* libmicrohttpd closes the connection if it is answered before the request is all in. */
	if (!*state || *upload_size > 0) {
		*state = server;
		*upload_size = 0;
		return MHD_YES;
	}
	mark_connection(server, connection, false);

	int fd = open_file(server, name, &status);

	if (fd >= 0)
		return send_file(&request, name, fd, &status);
	return send_error(&request, status_for_errno(errno), NULL, NULL);
}

/* A decoded NUL would cut the path short. Left encoded, the path matches no file. */
static size_t unescape(void *data G_GNUC_UNUSED, struct MHD_Connection *connection G_GNUC_UNUSED,
		       char *text)
{
	return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

GS_MUST_CHECK static Address *resolve(const char *listen, GError **error)
{
	const char *colon = strrchr(listen, ':');
	const char *port = colon ? colon + 1 : listen;
	size_t brackets = listen[0] == '[' && colon && colon > listen + 1 && colon[-1] == ']';
	g_autofree char *host = colon && colon > listen ? g_strndup(listen + brackets,
								    colon - listen - 2 * brackets)
							: g_strdup("127.0.0.1");
	const Address hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	Address *found = NULL;

	if (!g_ascii_string_to_unsigned(port, 10, 0, G_MAXUINT16, NULL, NULL)) {
		gs_fail(error, GS_ERROR_USAGE, "--listen must look like 0.0.0.0:8080, not \"%s\"",
			listen);
		return NULL;
	}
	int code = getaddrinfo(host, port, &hints, &found);

	if (code != 0)
		gs_fail(error, GS_ERROR_FAILED, "cannot listen on %s: %s", listen,
			gai_strerror(code));
	return found;
}

GS_MUST_CHECK static int open_listener(GsServer *server, const char *where, GError **error)
{
	g_autoptr(Address) address = resolve(where, error);
	char host[NI_MAXHOST], port[NI_MAXSERV];

	if (!address)
		return -1;

	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0 ||
	    getsockname(fd, address->ai_addr, &address->ai_addrlen) < 0) {
		gs_fail_errno(error, "cannot listen on %s", where);
		if (fd >= 0)
			close(fd);
		return -1;
	}
	getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, port, sizeof port,
		    NI_NUMERICHOST | NI_NUMERICSERV);
	server->url = strchr(host, ':') ? g_strdup_printf("http://[%s]:%s", host, port)
					: g_strdup_printf("http://%s:%s", host, port);
	return fd;
}

/* Raises the open-file limit, and returns how many connections fit. Each takes two descriptors. */
static unsigned raise_connection_limit(unsigned threads)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	getrlimit(RLIMIT_NOFILE, &limit);

	rlim_t spare = MIN(SPARE_DESCRIPTORS + 2 * threads, limit.rlim_cur / 2);

	return MIN((limit.rlim_cur - spare) / 2, MAX_CONNECTIONS);
}

GsServer *gs_server_start(const GsServerOptions *options, GError **error)
{
	g_autoptr(GsServer) server = g_new0(GsServer, 1);

	server->log = options->log;
	server->capacity = raise_connection_limit(options->threads);
	server->folder = realpath(options->folder, NULL);
	if (!server->folder) {
		gs_fail_errno(error, "cannot serve %s", options->folder);
		return NULL;
	}
	int listener = open_listener(server, options->listen, error);

	if (listener < 0)
		return NULL;
	/* clang-format off */
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, server,
		MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_THREAD_POOL_SIZE, options->threads > 1 ? options->threads : 0,
		MHD_OPTION_CONNECTION_LIMIT, server->capacity,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
		MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
		MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
		MHD_OPTION_NOTIFY_COMPLETED, on_completion, server,
		MHD_OPTION_END);
	/* clang-format on */
	if (!server->daemon) {
		gs_fail_errno(error, "cannot start the server");
		return NULL;
	}
	return g_steal_pointer(&server);
}

const char *gs_server_url(const GsServer *server)
{
	return server->url;
}

void gs_server_free(GsServer *server)
{
	if (!server)
		return;
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	free(server->folder);
	g_free(server->url);
	g_free(server);
}
