#include "builder/doctor/move/scripts.h"

#include "builder/doctor/base/embed.h"

/* The installed packages may be of an earlier release, or half removed, so these are built in. */
DOCTOR_EMBED(timeout_part, "specs/scripts/parts/timeout.sh");
DOCTOR_EMBED(build_part, "specs/scripts/parts/build.sh");
DOCTOR_EMBED(export_part, "specs/scripts/parts/export.sh");
DOCTOR_EMBED(initramfs_part, "specs/scripts/parts/initramfs.sh");
DOCTOR_EMBED(outgoing_part, "specs/scripts/parts/outgoing.sh");

bool doctor_run_function(const char *const *call, DoctorStep step)
{
	DoctorStrings argv = doctor_words("sh -c");

	doctor_push(&argv, doctor_format("%s%s%s%s%s\"$@\"", timeout_part, build_part, export_part,
					 initramfs_part, outgoing_part));
	doctor_push(&argv, "gpu-doctor");
	for (; *call; call++)
		doctor_push(&argv, *call);
	return doctor_supervise(argv.items, step);
}
