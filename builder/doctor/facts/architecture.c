/* Finds the host's architecture, and whether it is a Jetson. */
#include <elf.h>
#include <string.h>

#include "builder/doctor/facts/gather.h"

/* Returns NULL unless the file is ELF. */
static const char *architecture_of(const DoctorHost *host, const char *path)
{
	Elf32_Ehdr header;
	GsArchitecture known;
	size_t length = 0;
	const char *bytes = doctor_read_bytes(host->root, path, sizeof(header), &length);

	if (!bytes || length < sizeof(header) || memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return NULL;
	memcpy(&header, bytes, sizeof(header));
	if (gs_architecture_of_elf(header.e_machine, &known))
		return gs_architectures[known].name;
	switch (header.e_machine) {
	case EM_386:
		return "i686";
	case EM_ARM:
		return "armv7l";
	case EM_PPC64:
		return "ppc64le";
	default:
		return doctor_format("ELF machine %u", header.e_machine);
	}
}

/*
 * The package manager's own architecture is the one that it installs for, and the one that setup.sh
 * goes by. The shell may be a 32-bit one, or the builder's in an emulated image. The kernel says
 * least, since a 32-bit or an emulated system runs on another's.
 */
static const char *find_architecture(const DoctorHost *host)
{
	const char *manager = host->system.manager == DOCTOR_APT ? "/usr/bin/dpkg" : "/usr/bin/rpm";
	const char *found = architecture_of(host, manager);

	if (!found)
		found = architecture_of(host, "/bin/sh");
	if (found)
		return found;
	return *host->root ? doctor_read_line(host->root, "/proc/sys/kernel/arch")
			   : gs_architectures[GS_NATIVE_ARCHITECTURE].name;
}

/*
 * Grace has Tegra's devices too, so that word in /sys proves nothing. setup.sh looks for the same
 * signs. An image is not for the machine that builds it, so there only its own files count.
 */
static const char *find_jetson(const DoctorHost *host)
{
	const char *mark = doctor_first_file(host, "/etc/nv_tegra_release");

	if (host->system.place == DOCTOR_CHROOT)
		return mark;

	const char *model = doctor_read_line(host->root, "/sys/firmware/devicetree/base/model");

	if (doctor_contains(model, "Jetson"))
		return model;
	return mark ? mark : doctor_first_file(host, "/sys/module/nvgpu");
}

void doctor_gather_architecture(DoctorHost *host)
{
	DoctorSystem *system = &host->system;

	system->architecture = find_architecture(host);
	if (gs_architecture_parse(system->architecture, &host->tables.architecture) &&
	    host->tables.architecture == GS_AARCH64)
		system->jetson = find_jetson(host);
}
