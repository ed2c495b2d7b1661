/*
 * For LD_PRELOAD: ends GLib's idle threads after the program's exit handlers have run, and before
 * LeakSanitizer looks. Left alone, they end at that moment only by chance.
 */
#include <glib.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

__attribute__((constructor)) static void start(void)
{
	unsetenv("LD_PRELOAD");
	g_thread_pool_set_max_unused_threads(-1);
	g_thread_pool_set_max_idle_time(0);
}

/* The folder has two links of its own, and one for each thread. */
static int count_other_threads(void)
{
	struct stat tasks;

	return stat("/proc/self/task", &tasks) == 0 ? (int)tasks.st_nlink - 3 : 0;
}

__attribute__((destructor)) static void finish(void)
{
	fprintf(stderr, "%d threads end late; libcrypto is %s\n", count_other_threads(),
		OPENSSL_init_crypto(0, NULL) ? "in order" : "torn down");
	g_thread_pool_set_max_unused_threads(0);
	while (count_other_threads() > 0)
		g_usleep(1000);
}
