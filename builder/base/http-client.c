#include "builder/base/http-client.h"

#include "builder/base/array.h"
#include "builder/base/digest.h"
#include "builder/base/file.h"
#include "builder/base/parallel.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
	FIRST_PAUSE_MS = 250,
	LONGEST_PAUSE_MS = 60000,
	CONNECT_SECONDS = 30,
	STALL_SECONDS = 60,
};

struct GsFetcher {
	CURL *curl;
	GsProgress *progress;
	unsigned patience;
	char message[CURL_ERROR_SIZE];
};

typedef struct {
	GsProgress *progress;
	const char *name;
	/* The bytes go to `memory` unless it is NULL, and else to the file. */
	GByteArray *memory;
	const char *path;
	int fd;
	uint64_t size;
	/* This is the greatest size so far. Starting again from zero does not lower it. */
	uint64_t reached;
	uint64_t limit;
	/* The last pause, and the monotonic time of the first failure since the file last grew. */
	int64_t pause_ms;
	int64_t stuck_since_ms;
	GError *error;
} Transfer;

char *gs_url_without_password(const char *url)
{
	g_autoptr(GRegex) login = g_regex_new("^(\\w+://)[^/]*@", G_REGEX_RAW, 0, NULL);

	return g_regex_replace(login, url, -1, 0, "\\1", 0, NULL);
}

char *gs_url_join(const char *base, const char *path)
{
	/* Object stores read a bare + as a space. */
	g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);

	return g_strconcat(base, g_str_has_suffix(base, "/") ? "" : "/", escaped, NULL);
}

static size_t receive(char *data, size_t unit G_GNUC_UNUSED, size_t len, void *context)
{
	Transfer *transfer = context;

	if (len > transfer->limit - transfer->size)
		return gs_fail(&transfer->error, GS_ERROR_BAD_INPUT,
			       "it is larger than it should be, which is %" PRIu64 " bytes",
			       transfer->limit);
	if (transfer->memory)
		g_byte_array_append(transfer->memory, (const uint8_t *)data, len);
	else if (!gs_write_at(transfer->fd, transfer->path, transfer->size, data, len,
			      &transfer->error))
		return 0;
	transfer->size += len;
	if (transfer->size > transfer->reached) {
		gs_progress_advance(transfer->progress, transfer->size - transfer->reached);
		transfer->reached = transfer->size;
	}
	return len;
}

GsFetcher *gs_fetcher_new(unsigned patience, GsProgress *progress)
{
	GsFetcher *fetcher = g_new(GsFetcher, 1);
	CURL *curl = curl_easy_init();
	const char *authorities = g_getenv("CURL_CA_BUNDLE");

	*fetcher = (GsFetcher){ curl, progress, patience, "" };
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,file");
	curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
	curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
	curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L << 10);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "gpu-stack/" GS_VERSION);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, fetcher->message);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
	if (authorities && *authorities)
		curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
	return fetcher;
}

void gs_fetcher_free(GsFetcher *fetcher)
{
	if (!fetcher)
		return;
	curl_easy_cleanup(fetcher->curl);
	g_free(fetcher);
}

static bool is_transient(CURLcode code, long status)
{
	switch (code) {
	case CURLE_COULDNT_CONNECT:
	case CURLE_GOT_NOTHING:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
	case CURLE_OPERATION_TIMEDOUT:
	case CURLE_PARTIAL_FILE:
	case CURLE_RECV_ERROR:
	case CURLE_SEND_ERROR:
	case CURLE_SSL_CONNECT_ERROR:
		return true;
	case CURLE_HTTP_RETURNED_ERROR:
		/* 501 and 505 say that the server will never understand the request. */
		return (status >= 500 && status != 501 && status != 505) || status == 408 ||
		       status == 429;
	default:
		return false;
	}
}

/* Fails if the next attempt would come after the fetcher's patience has run out. */
GS_MUST_CHECK static bool pause_for_retry(const GsFetcher *fetcher, Transfer *transfer,
					  const char *cause)
{
	int64_t now_ms = g_get_monotonic_time() / 1000;
	curl_off_t asked = 0;

	if (transfer->pause_ms == 0)
		transfer->stuck_since_ms = now_ms;
	transfer->pause_ms = CLAMP(2 * transfer->pause_ms, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
	/* libcurl turns both forms of Retry-After, a number and a date, into seconds. */
	curl_easy_getinfo(fetcher->curl, CURLINFO_RETRY_AFTER, &asked);

	int64_t left_ms = transfer->stuck_since_ms + fetcher->patience * INT64_C(1000) - now_ms;

	if (left_ms <= 0)
		return gs_fail(&transfer->error, GS_ERROR_FAILED, "%s (gave up after %u s)", cause,
			       fetcher->patience);
	if (asked > left_ms / 1000)
		return gs_fail(&transfer->error, GS_ERROR_FAILED,
			       "%s (the server asks to wait %" G_GINT64_FORMAT
			       " s more, which passes the limit of %u s)",
			       cause, (int64_t)asked, fetcher->patience);

	int64_t pause_ms = MAX(MIN(transfer->pause_ms, left_ms), MAX(asked, 0) * 1000);

	gs_progress_notice(fetcher->progress, "%s: %s; trying again in %.6g s%s", transfer->name,
			   cause, pause_ms / 1000.0, asked > 0 ? ", as the server asks" : "");
	g_usleep(pause_ms * 1000);
	return true;
}

/* Retries until the file is complete. A failure is left in transfer->error. */
GS_MUST_CHECK static bool transfer_all(GsFetcher *fetcher, Transfer *transfer)
{
	for (;;) {
		uint64_t reached = transfer->reached, start = transfer->size;
		long status = 0;

		fetcher->message[0] = '\0';
		curl_easy_setopt(fetcher->curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)start);

		CURLcode code = curl_easy_perform(fetcher->curl);

		if (code == CURLE_OK || transfer->error)
			return !transfer->error;
		curl_easy_getinfo(fetcher->curl, CURLINFO_RESPONSE_CODE, &status);
		/* A server that ignores ranges cannot resume, so the file starts again. */
		if (start > 0 && (code == CURLE_RANGE_ERROR || code == CURLE_BAD_DOWNLOAD_RESUME)) {
			transfer->size = 0;
			if (transfer->memory)
				g_byte_array_set_size(transfer->memory, 0);
			else if (ftruncate(transfer->fd, 0) < 0)
				return gs_fail_errno(&transfer->error, "cannot write %s",
						     transfer->path);
			continue;
		}

		const char *cause = *fetcher->message ? fetcher->message : curl_easy_strerror(code);

		bool is_absent =
			code == CURLE_FILE_COULDNT_READ_FILE || status == 404 || status == 410;

		if (!is_transient(code, status))
			return gs_fail(&transfer->error,
				       is_absent ? GS_ERROR_NOT_FOUND : GS_ERROR_FAILED, "%s",
				       cause);
		if (transfer->reached > reached)
			transfer->pause_ms = 0;
		else if (!pause_for_retry(fetcher, transfer, cause))
			return false;
	}
}

GS_MUST_CHECK static bool perform(GsFetcher *fetcher, const char *url, Transfer *transfer,
				  GError **error)
{
	curl_easy_setopt(fetcher->curl, CURLOPT_URL, url);
	curl_easy_setopt(fetcher->curl, CURLOPT_WRITEDATA, transfer);
	if (transfer_all(fetcher, transfer))
		return true;
	g_propagate_error(error, transfer->error);
	return gs_fail_in(error, "%s", transfer->name);
}

GS_MUST_CHECK static bool resume(GsFetcher *fetcher, const GsFetch *fetch, GError **error)
{
	const char *path = fetch->path;
	Transfer transfer = { .progress = fetcher->progress,
			      .name = fetch->name,
			      .path = path,
			      .limit = fetch->limit };

	transfer.fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0664);
	if (transfer.fd < 0)
		return gs_fail_errno(error, "cannot create %s", path);
	transfer.size = transfer.reached = lseek(transfer.fd, 0, SEEK_END);
	gs_progress_advance(fetcher->progress, transfer.size);

	bool fetched =
		transfer.size >= fetch->limit || perform(fetcher, fetch->url, &transfer, error);

	close(transfer.fd);
	return fetched;
}

bool gs_fetcher_get(GsFetcher *fetcher, const GsFetch *fetch, const char *expected, char *sha256,
		    GError **error)
{
	/* A partial file from an earlier run may be wrong, so it gets a second try from scratch. */
	for (int tries = 1 + g_file_test(fetch->path, G_FILE_TEST_EXISTS); tries > 0; tries--) {
		if (!resume(fetcher, fetch, error) ||
		    !gs_digest_file(GS_SHA256, fetch->path, sha256, NULL, error))
			return false;
		if (!expected || g_str_equal(sha256, expected))
			break;
		unlink(fetch->path);
	}
	return true;
}

GBytes *gs_fetcher_read(GsFetcher *fetcher, const char *url, const char *name, uint64_t limit,
			GError **error)
{
	g_autoptr(GByteArray) memory = g_byte_array_new();
	Transfer transfer = { .name = name, .memory = memory, .limit = limit };

	if (!perform(fetcher, url, &transfer, error))
		return NULL;
	return g_byte_array_free_to_bytes(g_steal_pointer(&memory));
}

bool gs_fetcher_size(GsFetcher *fetcher, const char *url, const char *name, uint64_t *size,
		     GError **error)
{
	curl_off_t length = -1;

	curl_easy_setopt(fetcher->curl, CURLOPT_NOBODY, 1L);

	/* For a file URL, libcurl writes some headers in place of the body. */
	g_autoptr(GBytes) headers = gs_fetcher_read(fetcher, url, name, G_MAXUINT16, error);

	curl_easy_getinfo(fetcher->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
	curl_easy_setopt(fetcher->curl, CURLOPT_HTTPGET, 1L);
	*size = MAX(length, 0);
	return headers != NULL;
}

typedef struct {
	const GsParallelFetch *options;
	/* It starts with a GsFetcher for each thread, so no thread waits for one. */
	GAsyncQueue *idle;
} Batch;

GS_MUST_CHECK static bool fetch_item(void *item, void *context, GError **error)
{
	const Batch *batch = context;
	GsFetcher *fetcher = g_async_queue_pop(batch->idle);
	bool fetched = batch->options->fetch(fetcher, item, batch->options->context, error);

	g_async_queue_push(batch->idle, fetcher);
	return fetched;
}

bool gs_fetch_in_parallel(const GsParallelFetch *options, const GPtrArray *items, GError **error)
{
	unsigned count = CLAMP(options->connections, 1, GS_MAX_CONNECTIONS);
	g_autoptr(GPtrArray) fetchers = gs_array_new(gs_fetcher_free);
	Batch batch = { options, g_async_queue_new() };

	for (unsigned i = 0; i < MIN(count, items->len); i++)
		g_ptr_array_add(fetchers, gs_fetcher_new(options->patience, options->progress));
	gs_array_foreach (GsFetcher, fetcher, fetchers)
		g_async_queue_push(batch.idle, fetcher);

	bool fetched = gs_parallel_for(items, count, fetch_item, &batch, error);

	g_async_queue_unref(batch.idle);
	return fetched;
}
