/* Judges the files that the kernel loads for a card: the modules and the GSP firmware. */
#include "builder/doctor/rules/card-state.h"
#include "builder/doctor/rules/prebuilt.h"

/* Returns NULL for a chip whose file is not known. */
static const char *firmware_for(const DoctorRow *row, const char *driver)
{
	const char *chip = doctor_cell(row, "chip");
	unsigned long branch = doctor_version_major(driver);

	if (branch < 525)
		return "gsp.bin";
	if (branch == 525)
		return doctor_after(chip, "AD") ? "gsp_ad10x.bin" : "gsp_tu10x.bin";
	if (doctor_after(chip, "TU") || doctor_equal(chip, "GA100"))
		return "gsp_tu10x.bin";
	return doctor_has(doctor_words("Ampere Ada Hopper Blackwell"), doctor_cell(row, "arch"))
		       ? "gsp_ga10x.bin"
		       : NULL;
}

static const char *firmware_remedy(const DoctorHost *host)
{
	const char *branch = doctor_version_prefix(host->driver.version, 1);

	if (host->driver.origin != DOCTOR_FROM_GPU_STACK)
		return "Install this version's firmware from where the driver came, then reboot.";
	return doctor_format(
		"Install the driver's files again:\n%s",
		doctor_reinstall_command(host, doctor_format("gpu-stack-driver-%s", branch)));
}

/* Only the open modules cannot do without it. A card that runs has got it from somewhere. */
static void check_firmware(DoctorReport *report, const DoctorCardStatus *card)
{
	const DoctorHost *host = report->host;
	const char *driver = host->driver.version;
	const DoctorRow *chip = card->gpu->chip;

	if (doctor_compat_objects(doctor_compat_module_for_card(DOCTOR_OPEN, chip)))
		return;

	const char *file = chip ? firmware_for(chip, driver) : NULL;
	DoctorStrings found = host->card_state.firmware;
	bool has_run = card->shows_video_bios && doctor_equal(host->driver.loaded, driver);

	if (file ? !doctor_has(found, file) : !found.count)
		doctor_add_finding(
			report, "firmware-missing", has_run ? DOCTOR_WARN : DOCTOR_REFUSE,
			doctor_format("/lib/firmware/nvidia/%s/%s is missing, and the "
				      "open modules need it each time they start a card.",
				      driver, file ? file : "gsp_*.bin"),
			firmware_remedy(host));
}

static const char *modules_remedy(const DoctorHost *host, const DoctorKernel *kernel)
{
	const char *command = "sudo " DOCTOR_BUILD_MODULES " --sign";

	if (host->driver.origin != DOCTOR_FROM_GPU_STACK || !host->driver.version)
		return "Install the driver's modules again, all of them, from where they came.";
	if (host->driver.prebuilt)
		command = doctor_reinstall_command(
			host, doctor_shell_word(doctor_prebuilt_package(
				      host, doctor_host_driver(host), kernel)));
	if (kernel == host->kernels.running)
		command = doctor_format("%s\n%s", command,
					doctor_nodes_command(host, doctor_words("nvidia-uvm")));
	return doctor_format("Install the modules again:\n%s", command);
}

/* Whether the driver does not work now, so that all depends on that kernel's modules. */
static bool is_awaited(const DoctorHost *host, const DoctorKernel *kernel)
{
	return kernel == host->kernels.next && !doctor_driver_runs_now(host);
}

/* A crash or a full disk leaves such a file. */
static void check_empty_module(DoctorReport *report, const DoctorKernel *kernel)
{
	bool is_needed = is_awaited(report->host, kernel);

	if (kernel && kernel->module_is_empty)
		doctor_add_finding(
			report, is_needed ? "module-missing" : "next-kernel-module",
			is_needed ? DOCTOR_REFUSE : DOCTOR_WARN,
			doctor_format("%s is empty, so there will be no GPU after a reboot.",
				      kernel->module_path),
			modules_remedy(report->host, kernel));
}

static void check_uvm_file(DoctorReport *report, const DoctorKernel *kernel)
{
	const DoctorHost *host = report->host;
	bool fails_now = kernel == host->kernels.running && !host->card_state.nodes.uvm_major;

	if (doctor_has(host->card_state.kernels_without_uvm, kernel->release))
		doctor_add_finding(
			report, "uvm-missing",
			fails_now || is_awaited(host, kernel) ? DOCTOR_REFUSE : DOCTOR_WARN,
			doctor_format(
				"Kernel %s has nvidia.ko and no nvidia-uvm.ko of that version, so "
				"CUDA %s.",
				kernel->release,
				fails_now ? "fails although nvidia-smi works"
					  : "will fail after a reboot"),
			modules_remedy(host, kernel));
}

/* A missing node is reported as such. libcuda has nvidia-modprobe load the module, where it can. */
static void check_uvm_loaded(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorDeviceNodes *nodes = &host->card_state.nodes;
	bool may_load = nodes->has_nvidia_modprobe && host->system.place == DOCTOR_MACHINE;

	if (nodes->knows_majors && !nodes->uvm_major && doctor_device_node(host, "nvidia-uvm") &&
	    !doctor_has(host->card_state.kernels_without_uvm, host->kernels.running_release))
		doctor_add_card_finding(
			report, NULL, "uvm-missing", may_load ? DOCTOR_WARN : DOCTOR_REFUSE,
			"/dev/nvidia-uvm is there, but its module is not loaded.",
			doctor_format("Load it:\n%s",
				      doctor_nodes_command(host, doctor_words("nvidia-uvm"))));
}

void doctor_rule_module_files(DoctorReport *report)
{
	const DoctorHost *host = report->host;

	if (doctor_driver_is_managed(host))
		return;
	doctor_foreach (card, host->card_state.cards)
		if (host->card_state.knows_firmware && !card->is_excluded)
			check_firmware(report, card);
	check_empty_module(report, host->kernels.next);
	/* Branch 331 brought nvidia-uvm. */
	if (!host->driver.version || doctor_version_compare(host->driver.version, "331") < 0)
		return;
	doctor_foreach (kernel, host->kernels.installed)
		check_uvm_file(report, kernel);
	if (doctor_equal(host->driver.loaded, host->driver.version))
		check_uvm_loaded(report);
}
