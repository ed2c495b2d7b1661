#include "builder/doctor/pkgmgr/hold-files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"

bool doctor_hold_file_write(const DoctorHost *host, const char *path, const char *text)
{
	struct stat old;
	int result = 0;

	if (doctor_equal(doctor_read(host->root, path), text))
		return true;
	/* A source entry may hold a password, so its mode is kept. */
	if (!doctor_stat(host->root, path, &old))
		old.st_mode = 0644;
	if (*text)
		result = doctor_write(host->root, path, text, old.st_mode & 0777);
	else if (unlink(doctor_outside_path(host->root, path)) != 0 && errno != ENOENT)
		result = -errno;
	if (result < 0)
		doctor_fail("cannot write %s: %s", path, strerror(-result));
	return result == 0;
}
