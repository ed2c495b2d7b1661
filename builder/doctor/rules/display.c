/* Judges what the driver does to the X server and the screen. */
#include "builder/doctor/rules/rules.h"

static bool names_graphics(DoctorStrings packages)
{
	doctor_foreach (name, packages)
		if (doctor_after(*name, "gpu-stack-driver-") &&
		    doctor_ends_with(*name, "-graphics"))
			return true;
	return false;
}

static void check_xorg_conf(DoctorReport *report, bool has_graphics, DoctorLevel without_graphics)
{
	const DoctorHost *host = report->host;

	if (!host->driver.has_x_server)
		return;
	doctor_foreach (device, host->driver.xorg_devices) {
		const char *move =
			doctor_format("sudo mv %s %s", doctor_shell_word(device->file),
				      doctor_shell_word(doctor_format("%s.off", device->file)));
		const char *place = doctor_format("%s:%d", device->file, device->line);

		if (doctor_equal(device->driver, "nouveau"))
			doctor_add_finding(
				report, "xorg-conf",
				host->driver.origin == DOCTOR_FROM_GPU_STACK ? DOCTOR_WARN
									     : DOCTOR_REFUSE,
				doctor_format("%s asks for nouveau, which the driver turns off: X "
					      "would not start.",
					      place),
				doctor_format("X finds its drivers without that file:\n%s", move));
		else if (doctor_equal(device->driver, "nvidia") && !has_graphics)
			doctor_add_finding(
				report, "xorg-conf", without_graphics,
				doctor_format("%s asks for NVIDIA's X driver, which is only in the "
					      "driver's -graphics package: X would not start.",
					      place),
				doctor_format(
					"Install that package too, or put the file aside:\n%s",
					move));
	}
}

void doctor_rule_display(DoctorReport *report, const DoctorRequest *request)
{
	const DoctorHost *host = report->host;
	bool adds_graphics = names_graphics(request->added);
	bool keeps_graphics = host->driver.origin == DOCTOR_FROM_GPU_STACK &&
			      host->driver.has_x_driver && !names_graphics(request->removed);
	bool on_nvidia = host->bus.screen == DOCTOR_SCREEN_ON_NVIDIA;

	check_xorg_conf(report, adds_graphics || keeps_graphics,
			request->sees_all_changes ? DOCTOR_REFUSE : DOCTOR_WARN);
	if (adds_graphics && host->bus.screen == DOCTOR_SCREEN_ELSEWHERE)
		doctor_add_finding(
			report, "graphics-on-other-adapter", DOCTOR_WARN,
			"The screen is on another adapter, and NVIDIA's OpenGL can break its "
			"desktop.",
			"CUDA does not need the -graphics package; leave it out.");
	if (host->system.display_server)
		doctor_add_finding(
			report, "display-in-use",
			host->bus.screen == DOCTOR_SCREEN_ELSEWHERE ? DOCTOR_INFO : DOCTOR_WARN,
			doctor_format("%s is running%s. It is left alone, and the driver takes "
				      "over at the next boot.",
				      host->system.display_server,
				      on_nvidia ? " on an NVIDIA card" : ""),
			on_nvidia && !adds_graphics && !keeps_graphics
				? "For a desktop on that card, install the driver's -graphics "
				  "package too. Then reboot."
				: "Reboot when it suits you.");
}

void doctor_rule_installed_display(DoctorReport *report)
{
	const DoctorHost *host = report->host;

	if (host->driver.origin == DOCTOR_FROM_GPU_STACK)
		check_xorg_conf(report, host->driver.has_x_driver, DOCTOR_WARN);
	if (host->driver.displaced_gl && host->driver.has_x_server &&
	    host->bus.screen == DOCTOR_SCREEN_ELSEWHERE)
		doctor_add_finding(
			report, "graphics-on-other-adapter", DOCTOR_WARN,
			doctor_format("%s is NVIDIA's, but the screen is on another adapter: a "
				      "desktop login may loop.",
				      host->driver.displaced_gl),
			host->driver.origin == DOCTOR_FROM_RUNFILE
				? "Packages leave the graphics part out. To remove the runfile's "
				  "driver, read the plan, then apply it:\n" DOCTOR_MIGRATE
				: "Remove the package of the driver's graphics part.");
}
