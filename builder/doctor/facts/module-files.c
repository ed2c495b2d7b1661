/* Looks for the files that the kernel loads after nvidia.ko: the GSP firmware and nvidia-uvm. */
#include <fnmatch.h>
#include <string.h>

#include "builder/doctor/facts/gather.h"
#include "builder/doctor/facts/modinfo.h"

#define FIRMWARE "/lib/firmware"
/* Debian's is nvidia-current-uvm.ko, and Ubuntu's once was nvidia_384_uvm.ko. */
#define UVM_MODULE "nvidia*uvm*.ko*"

/* These are the folders that the kernel tries. */
static DoctorStrings firmware_folders(const DoctorHost *host)
{
	const char *release = host->kernels.running_release;
	const char *custom =
		doctor_read_line(host->root, "/sys/module/firmware_class/parameters/path");
	DoctorStrings folders = doctor_words(FIRMWARE " " FIRMWARE "/updates");

	if (custom)
		doctor_push(&folders, custom);
	if (release) {
		doctor_push(&folders, doctor_format(FIRMWARE "/%s", release));
		doctor_push(&folders, doctor_format(FIRMWARE "/updates/%s", release));
	}
	return folders;
}

static void add_firmware(DoctorHost *host, const char *folder)
{
	DoctorCardState *state = &host->card_state;
	DoctorStrings names = doctor_list(host->root, folder);

	/* A folder that is closed to this user may hold anything. */
	if (!names.count && !doctor_is_known_missing(host->root, doctor_format("%s/gsp", folder)))
		state->knows_firmware = false;
	doctor_foreach (name, names) {
		bool is_packed = doctor_ends_with(*name, ".xz") || doctor_ends_with(*name, ".zst");

		if (doctor_exists(host->root, doctor_format("%s/%s", folder, *name)))
			doctor_push(&state->firmware,
				    is_packed ? doctor_copy(*name, strrchr(*name, '.') - *name)
					      : *name);
	}
}

static void gather_firmware(DoctorHost *host)
{
	const DoctorDriverState *driver = &host->driver;

	if (!driver->version || !doctor_equal(driver->module, DOCTOR_OPEN) ||
	    !doctor_is_folder(host->root, FIRMWARE))
		return;
	host->card_state.knows_firmware = true;
	doctor_foreach (folder, firmware_folders(host))
		add_firmware(host, doctor_format("%s/nvidia/%s", *folder, driver->version));
}

static bool is_uvm(const DoctorHost *host, const char *folder, const char *name)
{
	return fnmatch(UVM_MODULE, doctor_base_name(name), 0) == 0 &&
	       doctor_exists(host->root, doctor_format("%s/%s", folder, name));
}

static bool is_of_other_version(const DoctorHost *host, const DoctorKernel *kernel,
				const char *path)
{
	const char *version = doctor_read_modinfo(host->root, path).version;

	return version && kernel->module_version && !doctor_equal(version, kernel->module_version);
}

/* It nearly always lies beside nvidia.ko, which spares reading modules.dep. */
static bool lacks_uvm(const DoctorHost *host, const DoctorKernel *kernel)
{
	const DoctorDeviceNodes *nodes = &host->card_state.nodes;
	const char *beside = doctor_folder_name(kernel->module_path);
	const char *modules = doctor_format("/lib/modules/%s", kernel->release);
	DoctorStrings names = doctor_list(host->root, beside);

	doctor_foreach (name, names)
		if (is_uvm(host, beside, *name))
			return is_of_other_version(host, kernel,
						   doctor_format("%s/%s", beside, *name));

	const char *index = doctor_read(host->root, doctor_format("%s/modules.dep", modules));

	doctor_foreach (line, doctor_lines(index))
		if (doctor_contains(*line, "uvm") &&
		    is_uvm(host, modules, doctor_copy(*line, strcspn(*line, ":"))))
			return false;
	return doctor_contains(index, doctor_base_name(kernel->module_path)) ||
	       (kernel == host->kernels.running && nodes->knows_majors && !nodes->uvm_major);
}

void doctor_gather_module_files(DoctorHost *host)
{
	if (host->system.place != DOCTOR_MACHINE || doctor_driver_is_managed(host))
		return;
	gather_firmware(host);
	doctor_foreach (kernel, host->kernels.installed)
		if ((kernel == host->kernels.running || kernel == host->kernels.next) &&
		    kernel->module_path && lacks_uvm(host, kernel))
			doctor_push(&host->card_state.kernels_without_uvm, kernel->release);
}
