#include "builder/scan/file-digests.h"

static void *take_digests(void *data)
{
	GsFileDigests *digests = data;

	for (int kind = 0; kind < GS_DIGEST_KIND_COUNT; kind++)
		if (digests->is_wanted[kind])
			gs_ignore_failure(gs_digest_file(kind, digests->path, digests->hex[kind],
							 NULL, NULL));
	return NULL;
}

void gs_file_digests_start(GsFileDigests *digests, const char *path)
{
	digests->path = path;
	for (int kind = 0; kind < GS_DIGEST_KIND_COUNT && !digests->thread; kind++)
		if (digests->is_wanted[kind])
			digests->thread = g_thread_new("digests", take_digests, digests);
}

void gs_file_digests_wait(GsFileDigests *digests)
{
	if (digests->thread)
		g_thread_join(g_steal_pointer(&digests->thread));
}
