#include "builder/doctor/base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "builder/doctor/base/terminal.h"

#define LOCK_FILE "/run/gpu-stack.lock"

DOCTOR_MUST_CHECK static bool take(int flags)
{
	static int file = -1;

	/* Whoever can open the file can hold the lock, so only root may. */
	if (file < 0)
		file = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return file >= 0 && flock(file, LOCK_EX | flags) == 0;
}

bool doctor_try_lock(void)
{
	return take(LOCK_NB);
}

bool doctor_lock(void)
{
	if (doctor_try_lock())
		return true;
	if (errno == EWOULDBLOCK) {
		puts("Waiting for another gpu-doctor that is changing the driver.");
		fflush(stdout);
	}
	return take(0) || !doctor_fail("cannot lock " LOCK_FILE ": %s", strerror(errno));
}
