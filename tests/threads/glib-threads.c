/*
 * GLib builds its locks on futexes, which ThreadSanitizer cannot see. The linker sends our calls
 * here instead. A mutex stays GLib's, and is announced to the sanitizer. Queues and thread pools
 * lock inside GLib, so plain ones on that mutex take their place. Nothing is suppressed: a call
 * that is missing here ends in a false report or a crash, and hides no race.
 */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* build.mk takes the list of functions from the uses of this macro. */
#define WRAP(Result, name, ...)                                                                    \
	Result __real_##name(__VA_ARGS__);                                                         \
	Result __wrap_##name(__VA_ARGS__)

WRAP(void, g_mutex_lock, GMutex *mutex)
{
	__real_g_mutex_lock(mutex);
	__tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
	__tsan_release(mutex);
	__real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, GCond *cond, GMutex *mutex)
{
	__tsan_release(mutex);
	__real_g_cond_wait(cond, mutex);
	__tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *cond, GMutex *mutex, gint64 end_time)
{
	__tsan_release(mutex);

	gboolean is_signalled = __real_g_cond_wait_until(cond, mutex, end_time);

	__tsan_acquire(mutex);
	return is_signalled;
}

struct _GAsyncQueue {
	GMutex lock;
	GCond filled;
	GQueue items;
};

WRAP(GAsyncQueue *, g_async_queue_new, void)
{
	return g_new0(GAsyncQueue, 1);
}

WRAP(void, g_async_queue_unref, GAsyncQueue *queue)
{
	g_queue_clear(&queue->items);
	g_free(queue);
}

static void push(GAsyncQueue *queue, void *item, int position)
{
	g_mutex_lock(&queue->lock);
	g_queue_push_nth(&queue->items, item, position);
	g_cond_signal(&queue->filled);
	g_mutex_unlock(&queue->lock);
}

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
	push(queue, item, -1);
}

WRAP(void, g_async_queue_push_front, GAsyncQueue *queue, void *item)
{
	push(queue, item, 0);
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue)
{
	g_mutex_lock(&queue->lock);
	while (queue->items.length == 0)
		g_cond_wait(&queue->filled, &queue->lock);

	void *item = g_queue_pop_head(&queue->items);

	g_mutex_unlock(&queue->lock);
	return item;
}

typedef struct {
	GThreadPool public;
	/* A NULL task ends a thread. */
	GAsyncQueue *tasks;
	GPtrArray *threads;
} Pool;

static void *run_tasks(void *data)
{
	Pool *pool = data;

	for (void *task; (task = g_async_queue_pop(pool->tasks));)
		pool->public.func(task, pool->public.user_data);
	return NULL;
}

WRAP(GThreadPool *, g_thread_pool_new, GFunc func, void *user_data, int max_threads,
     gboolean exclusive, GError **error G_GNUC_UNUSED)
{
	Pool *pool = g_new(Pool, 1);

	*pool = (Pool){ { func, user_data, exclusive }, g_async_queue_new(), g_ptr_array_new() };
	for (int i = 0; i < max_threads; i++)
		g_ptr_array_add(pool->threads, g_thread_new("pool", run_tasks, pool));
	return &pool->public;
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, void *task, GError **error G_GNUC_UNUSED)
{
	g_async_queue_push(((Pool *)pool)->tasks, task);
	return TRUE;
}

WRAP(void, g_thread_pool_free, GThreadPool *public, gboolean immediate, gboolean wait)
{
	Pool *pool = (Pool *)public;

	g_assert(wait && !immediate);
	for (unsigned i = 0; i < pool->threads->len; i++)
		g_async_queue_push(pool->tasks, NULL);
	for (unsigned i = 0; i < pool->threads->len; i++)
		g_thread_join(pool->threads->pdata[i]);
	g_ptr_array_unref(pool->threads);
	g_async_queue_unref(pool->tasks);
	g_free(pool);
}
