/*
 * For a root's /etc/ld.so.preload: logs each start of a program and each change to a file's name as
 * "PROGRAMS CALL<tab>DETAIL", where PROGRAMS is the process's ancestry, such as "apt-get>dpkg". A
 * process that reaches the watched "PROGRAMS CALL" waits there until init.py lets it go on.
 */
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* Empty when nothing is being traced. */
static char ancestry[512];

static int open_untraced(const char *path, int flags)
{
	return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC);
}

static void read_text(const char *path, char *text, size_t size)
{
	int file = open_untraced(path, O_RDONLY);
	ssize_t length = file < 0 ? 0 : read(file, text, size - 1);

	text[length < 0 ? 0 : length] = '\0';
	if (file >= 0)
		close(file);
}

static void wait_for_init(void)
{
	struct sockaddr_un address = { AF_UNIX, "/mnt/socket" };
	int peer = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	char byte;

	if (peer < 0)
		return;
	if (connect(peer, (struct sockaddr *)&address, sizeof(address)) == 0)
		while (read(peer, &byte, 1) < 0 && errno == EINTR)
			;
	close(peer);
}

static void event(const char *call, const char *detail)
{
	char line[1024], watched[1024];
	int saved = errno, log = *ancestry ? open_untraced("/mnt/trace", O_WRONLY | O_APPEND) : -1;

	if (log >= 0) {
		int length =
			snprintf(line, sizeof(line), "%s %s\t%.400s\n", ancestry, call, detail);

		syscall(SYS_write, log, line, length);
		close(log);
		*strchr(line, '\t') = '\0';
		read_text("/mnt/watched", watched, sizeof(watched));
		if (strcmp(line, watched) == 0)
			wait_for_init();
	}
	errno = saved;
}

/* A subshell has its parent's name, and is left out. */
static void find_ancestry(void)
{
	char path[32] = "/proc/self/stat", status[128], later[sizeof(ancestry)], last[32] = "";

	for (;;) {
		read_text(path, status, sizeof(status));

		char *name = strchr(status, '('), *end = strrchr(status, ')');

		if (!name || !end || strncmp(status, "1 ", 2) == 0 || strlen(ancestry) > 400)
			return;
		*end = '\0';
		if (strcmp(++name, last) != 0) {
			memcpy(later, ancestry, sizeof(later));
			snprintf(ancestry, sizeof(ancestry), "%.20s%s%.400s", name,
				 *later ? ">" : "", later);
		}
		snprintf(last, sizeof(last), "%.20s", name);
		/* ") S 123 " holds the state and the parent. */
		snprintf(path, sizeof(path), "/proc/%.*s/stat", (int)strcspn(end + 4, " "),
			 end + 4);
	}
}

__attribute__((constructor)) static void start(int argc, char **argv)
{
	char words[400] = "";
	int saved = errno;

	/* DKMS's progress dots start a sleep, which may be killed before it gets here. */
	if (access("/mnt/trace", W_OK) == 0 &&
	    strcmp(program_invocation_short_name, "sleep") != 0) {
		find_ancestry();
		for (int i = 0; i < argc; i++)
			snprintf(words + strlen(words), sizeof(words) - strlen(words), "%.*s ",
				 (int)strcspn(argv[i], "\n"), argv[i]);
		event("start", words);
	}
	errno = saved;
}

#define BEFORE(call, path, name, parameters, ...)                                                  \
	int name parameters                                                                        \
	{                                                                                          \
		event(call, path);                                                                 \
		return REAL(name)(__VA_ARGS__);                                                    \
	}

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
BEFORE("rename", to, rename, (const char *from, const char *to), from, to)
BEFORE("rename", to, renameat, (int at, const char *from, int to_at, const char *to), at, from,
       to_at, to)
BEFORE("rename", to, renameat2, (int at, const char *from, int to_at, const char *to, unsigned how),
       at, from, to_at, to, how)
BEFORE("unlink", path, unlink, (const char *path), path)
BEFORE("unlink", path, unlinkat, (int at, const char *path, int how), at, path, how)
BEFORE("unlink", path, remove, (const char *path), path)
BEFORE("link", path, symlink, (const char *target, const char *path), target, path)
BEFORE("link", path, symlinkat, (const char *target, int at, const char *path), target, at, path)

/* This event comes after the call, when the file is there and still empty. */
static int open_traced(int at, const char *path, int flags, va_list rest)
{
	mode_t mode =
		flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
	int file = (int)syscall(SYS_openat, at, path, flags, mode);

	if (file >= 0 && flags & O_CREAT && strncmp(path, "/dev/", 5) != 0)
		event("create", path);
	return file;
}

#define OPEN(name, at, ...)                                                                        \
	int name(__VA_ARGS__, int flags, ...)                                                      \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, flags);                                                             \
		int file = open_traced(at, path, flags, rest);                                     \
		va_end(rest);                                                                      \
		return file;                                                                       \
	}

OPEN(open, AT_FDCWD, const char *path)
OPEN(open64, AT_FDCWD, const char *path)
OPEN(openat, at, int at, const char *path)
OPEN(openat64, at, int at, const char *path)
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
