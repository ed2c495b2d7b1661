#include "builder/doctor/base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "builder/doctor/base/text.h"

static bool detached;

static const char *read_to_end(int descriptor)
{
	DoctorStrings pieces = { 0 };
	char buffer[65536];
	ssize_t length;

	while ((length = read(descriptor, buffer, sizeof(buffer))) > 0)
		doctor_push(&pieces, doctor_copy(buffer, length));
	return doctor_join(pieces, "");
}

void doctor_search_system_folders(void)
{
	const char *path = getenv("PATH");

	setenv("PATH", doctor_format("%s:/usr/sbin:/sbin", path ? path : "/usr/bin:/bin"), true);
}

void doctor_detach_children(void)
{
	detached = true;
}

DOCTOR_MUST_CHECK static bool redirect(int from, int to)
{
	return from < 0 || dup2(from, to) >= 0;
}

/* posix_spawn() before glibc 2.24 does not report a failed exec, so a pipe carries the errno. */
pid_t doctor_start(const char *const *argv, int input, int output, int errors)
{
	int failure[2], error = 0;

	if (pipe2(failure, O_CLOEXEC) != 0)
		return -errno;
	fflush(NULL);

	pid_t child = fork();

	if (child == 0) {
		if ((!detached || (setsid() > 0 && redirect(open("/dev/null", O_RDONLY | O_CLOEXEC),
							    STDIN_FILENO))) &&
		    redirect(input, STDIN_FILENO) && redirect(output, STDOUT_FILENO) &&
		    redirect(errors, STDERR_FILENO))
			execvp(argv[0], (char *const *)argv);
		error = errno;
		_exit(write(failure[1], &error, sizeof(error)) > 0 ? 127 : 126);
	}
	if (child < 0)
		error = errno;
	close(failure[1]);
	if (read(failure[0], &error, sizeof(error)) > 0)
		waitpid(child, NULL, 0);
	close(failure[0]);
	return error ? -error : child;
}

int doctor_wait(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) < 0)
		return -errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int doctor_run(const char *const *argv, const char **output)
{
	int printed[2];

	if (output)
		*output = "";
	if (pipe2(printed, O_CLOEXEC) != 0)
		return -errno;

	pid_t child = doctor_start(argv, -1, output ? printed[1] : -1, -1);

	close(printed[1]);
	if (child > 0 && output)
		*output = read_to_end(printed[0]);
	close(printed[0]);
	return child < 0 ? child : doctor_wait(child);
}
