/* Judges whether programs under WSL reach Windows's driver. */
#include "builder/doctor/rules/outside.h"

#define RESTART "run 'wsl --shutdown' there."

bool doctor_rule_windows_lends_gpu(DoctorReport *report, DoctorLevel level)
{
	const DoctorWindows *windows = &report->host->driver.windows;

	if (windows->is_wsl_1)
		doctor_add_finding(report, "no-driver", level, "WSL 1 cannot use a GPU.",
				   "In Windows, run 'wsl --set-version DISTRIBUTION 2'.");
	else if (windows->lacks_device)
		doctor_add_finding(report, "no-driver", level,
				   "There is no /dev/dxg, so Windows provides no GPU.",
				   "In Windows, run 'wsl --update', see that .wslconfig does not "
				   "turn gpuSupport off, and " RESTART);
	else if (!windows->has_libcuda && report->host->system.place == DOCTOR_WSL)
		doctor_add_finding(report, "no-driver", level,
				   "There is no libcuda in " DOCTOR_WSL_LIBRARIES
				   ", so Windows provides no NVIDIA driver.",
				   "Install NVIDIA's driver in Windows, not here, and " RESTART);
	else
		return true;
	return false;
}

static const char *removal(const DoctorHost *host, const DoctorLibrary *library)
{
	if (library->entry && !doctor_after(library->entry->real_folder, "/usr/lib"))
		return doctor_entry_removal(host, library->entry);
	if (host->driver.other_packages.count)
		return doctor_format("Remove the Linux driver:\n%s",
				     doctor_remove_command(host, host->driver.other_packages));
	return "Remove the Linux driver that it belongs to, and run ldconfig.";
}

/* Windows's libraries are named .so.1 or .so.1.1, and a Linux driver's after its release. */
static void check_shadowing(DoctorReport *report, const char *soname, DoctorLevel level)
{
	const DoctorLibrary *library = doctor_host_library(report->host, soname);

	if (library && library->version && doctor_version_major(library->version) > 1)
		doctor_add_finding(report, "driver-shadowed", level,
				   doctor_format("Programs load a Linux driver's %s in place of "
						 "Windows's, and find no GPU.",
						 library->real_path),
				   removal(report->host, library));
}

void doctor_rule_windows_driver(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	bool is_wsl = host->system.place == DOCTOR_WSL;

	if (!doctor_rule_windows_lends_gpu(report, host->toolkits.installed.count ? DOCTOR_REFUSE
										  : DOCTOR_WARN))
		return;
	check_shadowing(report, "libcuda.so.1", DOCTOR_REFUSE);
	check_shadowing(report, "libnvidia-ml.so.1", DOCTOR_WARN);
	if (doctor_host_library(host, "libcuda.so.1"))
		return;
	if (!is_wsl)
		doctor_add_finding(report, "driver-incomplete", DOCTOR_REFUSE,
				   "This container has /dev/dxg, and not Windows's libcuda.",
				   "Start it with docker's --gpus all and "
				   "NVIDIA_DRIVER_CAPABILITIES=compute,utility.");
	else if (host->paths.has_cache)
		doctor_add_finding(report, "driver-incomplete", DOCTOR_REFUSE,
				   "The loader does not search " DOCTOR_WSL_LIBRARIES
				   ", where Windows's libcuda is.",
				   "Add that folder:\necho " DOCTOR_WSL_LIBRARIES
				   " | sudo tee /etc/ld.so.conf.d/wsl.conf\nsudo ldconfig");
}
