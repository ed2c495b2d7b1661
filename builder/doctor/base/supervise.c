#include "builder/doctor/base/supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"

static volatile sig_atomic_t cancelled;

/* Unlike SIG_IGN, a handler is not inherited by the children. */
static void note_signal(int number)
{
	if (number == SIGINT || number == SIGTERM)
		cancelled = true;
}

void doctor_supervise_begin(void)
{
	static const int numbers[] = { SIGHUP, SIGPIPE, SIGINT, SIGTERM, SIGQUIT };

	for (size_t i = 0; i < DOCTOR_COUNT(numbers); i++)
		signal(numbers[i], note_signal);
	fflush(stdout);
	setvbuf(stdout, NULL, _IOLBF, 0);
	doctor_detach_children();
	/* The children write files that every user reads, such as modules.dep. */
	umask(022);
}

void doctor_supervise_end(void)
{
	fflush(stdout);
	__fpurge(stdout);
	clearerr(stdout);
}

bool doctor_is_cancelled(void)
{
	return cancelled;
}

static void copy_new_output(int spool, off_t *copied)
{
	char buffer[4096];

	for (ssize_t length; (length = pread(spool, buffer, sizeof(buffer), *copied)) > 0;
	     *copied += length)
		fwrite(buffer, 1, length, stdout);
	fflush(stdout);
}

/* timeout(1) makes a process group of its own, so the child's group would not be enough. */
static void end_session(pid_t leader)
{
	doctor_foreach (name, doctor_list("", "/proc")) {
		pid_t process = (pid_t)strtol(*name, NULL, 10);

		if (process > 0 && getsid(process) == leader)
			kill(process, SIGTERM);
	}
}

static bool is_running(pid_t child)
{
	siginfo_t state = { 0 };

	return waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) == 0 && !state.si_pid;
}

static void watch(pid_t child, DoctorStep step, int spool, off_t *copied)
{
	bool shows_time = step.progress && isatty(STDOUT_FILENO);
	time_t start = time(NULL);
	long shown = -1;

	if (step.progress && !shows_time)
		puts(step.progress);
	for (int pause = 1; is_running(child); pause += pause < 100) {
		long passed = time(NULL) - start;

		/* A serial console could not keep up with a line for each pause. */
		if (shows_time && passed != shown)
			printf("\r%s %ld:%02ld", step.progress, passed / 60, passed % 60);
		shown = passed;
		if (!step.quiet)
			copy_new_output(spool, copied);
		if (step.cancellable && cancelled)
			end_session(child);
		fflush(stdout);
		poll(NULL, 0, pause);
	}
	if (shows_time)
		putchar('\n');
}

bool doctor_supervise(const char *const *argv, DoctorStep step)
{
	/* /run is in memory, so a full disk does not fail the child's output. */
	char name[] = "/run/gpu-stack-output.XXXXXX";
	int spool = mkostemp(name, O_CLOEXEC | O_APPEND);
	off_t copied = 0;

	if (spool < 0)
		return !doctor_fail("cannot write in /run: %s", strerror(errno));
	unlink(name);

	int status = doctor_start(argv, -1, spool, spool);

	if (status > 0) {
		watch(status, step, spool, &copied);
		status = doctor_wait(status);
	}
	if (!step.quiet || (status != 0 && !(step.cancellable && cancelled)))
		copy_new_output(spool, &copied);
	close(spool);
	if (status < 0)
		doctor_fail("cannot run %s: %s", argv[0], strerror(-status));
	return status == 0;
}

bool doctor_run_quietly(const char *const *argv)
{
	return doctor_supervise(argv, (DoctorStep){ .quiet = true });
}

static const char *const *with_arguments(DoctorStrings words, DoctorStrings arguments)
{
	doctor_foreach (argument, arguments)
		doctor_push(&words, *argument);
	return words.items;
}

const char *const *doctor_command(const char *command, DoctorStrings arguments)
{
	return with_arguments(doctor_words(command), arguments);
}

const char *const *doctor_script(const char *script, DoctorStrings arguments)
{
	DoctorStrings words = doctor_words("sh -c");

	doctor_push(&words, script);
	doctor_push(&words, "sh");
	return with_arguments(words, arguments);
}

bool doctor_confirm(const char *question)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	char answer[64];

	printf("%s [Y/n] ", question);
	fflush(stdout);
	/* A read would be restarted after Ctrl-C, but poll() is not. */
	if (poll(&input, 1, -1) < 0 || !fgets(answer, sizeof(answer), stdin)) {
		putchar('\n');
		return false;
	}
	return strchr("\nyY", answer[0]);
}
