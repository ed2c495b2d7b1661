/*
 * For LD_PRELOAD: sends SIGKILL just before the program's KILL_AT-th change to the file system.
 * With KILL_AT=0 it prints how many changes there were.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_long steps;
static long fatal_step;

__attribute__((constructor)) static void start(void)
{
	const char *wanted = getenv("KILL_AT");

	fatal_step = wanted ? strtol(wanted, NULL, 10) : 0;
	unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void finish(void)
{
	fprintf(stderr, "steps %ld\n", (long)steps);
}

#define STEP(name, ...)                                                                            \
	do {                                                                                       \
		if (++steps == fatal_step)                                                         \
			kill(getpid(), SIGKILL);                                                   \
		return ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))(__VA_ARGS__);                \
	} while (0)

ssize_t write(int fd, const void *data, size_t len)
{
	STEP(write, fd, data, len);
}

ssize_t pwrite64(int fd, const void *data, size_t len, off64_t offset)
{
	STEP(pwrite64, fd, data, len, offset);
}

int rename(const char *from, const char *to)
{
	STEP(rename, from, to);
}

int link(const char *from, const char *to)
{
	STEP(link, from, to);
}

int symlink(const char *target, const char *path)
{
	STEP(symlink, target, path);
}

int mkdir(const char *path, mode_t mode)
{
	STEP(mkdir, path, mode);
}

int unlink(const char *path)
{
	STEP(unlink, path);
}

int remove(const char *path)
{
	STEP(remove, path);
}
