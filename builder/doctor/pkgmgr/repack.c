#include "builder/doctor/pkgmgr/repack.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/terminal.h"
#include "builder/doctor/pkgmgr/repack-formats.h"

bool doctor_repack(const DoctorHost *host, const DoctorDriverPackage *package,
		   DoctorStrings changed, const char *folder)
{
	bool deb = doctor_uses_dpkg(host);
	const char *path = doctor_format("%s/%s-%s.%s", folder, package->name,
					 package->full_version, deb ? "deb" : "rpm");
	int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (file < 0)
		return !doctor_fail("cannot write %s: %s", path, strerror(errno));

	bool written = (deb ? doctor_repack_deb : doctor_repack_rpm)(host, package, changed, file);

	return (close(file) == 0 && written) || !doctor_fail("cannot write %s", path);
}
