#include "builder/doctor/base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "builder/doctor/base/terminal.h"

#define LOCK_FILE "/run/gpu-stack.lock"

static int file = -1;

/* Whoever can open the file can hold the lock, so only root may. An image's folder is its lock. */
DOCTOR_MUST_CHECK static bool take(const char *root, int flags)
{
	if (file < 0)
		file = *root ? open(root, O_RDONLY | O_CLOEXEC)
			     : open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return file >= 0 && flock(file, LOCK_EX | flags) == 0;
}

bool doctor_try_lock(void)
{
	return take("", LOCK_NB);
}

bool doctor_lock(const char *root)
{
	/* NFS locks no folder. */
	if (take(root, LOCK_NB) || (*root && errno != EWOULDBLOCK))
		return true;
	if (errno == EWOULDBLOCK) {
		puts("Waiting for another change of the driver to finish.");
		fflush(stdout);
	}
	return take(root, 0) ||
	       !doctor_fail("cannot lock %s: %s", *root ? root : LOCK_FILE, strerror(errno));
}

void doctor_share_lock(void)
{
	fcntl(file, F_SETFD, 0);
}
