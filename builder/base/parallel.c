#include "builder/base/parallel.h"

#include "builder/base/array.h"

#include <stdatomic.h>

typedef struct {
	const GPtrArray *items;
	GsParallelWork *work;
	void *context;
	atomic_uint next;
	/* Each item has a place for its error. */
	GError **errors;
} Loop;

static void *take_items(void *data)
{
	Loop *loop = data;

	for (unsigned i; (i = loop->next++) < loop->items->len;)
		if (!loop->work(loop->items->pdata[i], loop->context, &loop->errors[i]))
			loop->next = loop->items->len;
	return NULL;
}

bool gs_parallel_for(const GPtrArray *items, unsigned threads, GsParallelWork *work, void *context,
		     GError **error)
{
	g_autofree GError **errors = g_new0(GError *, items->len + 1);
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	Loop loop = { items, work, context, 0, errors };
	bool succeeded = true;

	for (unsigned i = 1; i < MIN(threads, items->len); i++)
		g_ptr_array_add(others, g_thread_new("worker", take_items, &loop));
	take_items(&loop);
	gs_array_foreach (GThread, thread, others)
		g_thread_join(thread);
	for (unsigned i = 0; i < items->len; i++) {
		if (errors[i] && succeeded) {
			g_propagate_error(error, g_steal_pointer(&errors[i]));
			succeeded = false;
		}
		g_clear_error(&errors[i]);
	}
	return succeeded;
}
