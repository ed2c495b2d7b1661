/* Judges what modprobe.d and the kernel's command line do to the loading of the modules. */
#include <stdlib.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/rules/configuration.h"
#include "builder/doctor/rules/rules.h"

#define EDIT_COMMAND_LINE "Change the kernel's command line in the boot loader, then reboot."
#define DISPLAY_MODULES "nvidia_modeset nvidia_drm"

const char *doctor_directive_place(const DoctorDirective *directive)
{
	return directive->file ? doctor_format("%s:%d", directive->file, directive->first_line)
			       : "The kernel's command line";
}

const char *doctor_directive_remedy(const DoctorDirective *directive, const char *sentence,
				    const char *script)
{
	if (!directive->file)
		return doctor_format("%s. %s", sentence, EDIT_COMMAND_LINE);

	const char *lines =
		directive->first_line == directive->last_line
			? doctor_format("%d", directive->first_line)
			: doctor_format("%d,%d", directive->first_line, directive->last_line);

	return doctor_format("%s:\nsudo sed -i --follow-symlinks %s %s", sentence,
			     doctor_shell_word(doctor_format("%s%s", lines, script)),
			     doctor_shell_word(directive->file));
}

/* A driver that runs has got past it somehow, and an upgrade makes nothing worse. */
DoctorLevel doctor_blocking_level(const DoctorHost *host, bool installing)
{
	bool is_past_it =
		installing ? host->driver.loaded || host->driver.origin == DOCTOR_FROM_GPU_STACK
			   : doctor_driver_runs_now(host);

	return is_past_it ? DOCTOR_WARN : DOCTOR_REFUSE;
}

static void report_directive(DoctorReport *report, const DoctorDirective *directive,
			     DoctorLevel level, const char *effect)
{
	const char *text =
		doctor_trim(doctor_format("%s %s %s", directive->command, directive->module,
					  doctor_join(directive->arguments, " ")));

	doctor_add_finding(report, "module-blocked", level,
			   doctor_format("%s has '%s', which %s.",
					 doctor_directive_place(directive), text, effect),
			   doctor_directive_remedy(directive, "Take that out", "s/^/#/"))
		->harmless_at_boot = doctor_has(doctor_words(DISPLAY_MODULES), directive->module);
}

/*
 * Debian and early Ubuntu give the modules other names, and lead modprobe to those. That is a fault
 * only where such a line has outlived their driver.
 */
static bool names_other_packagers_module(const DoctorHost *host, const char *word,
					 const char *module)
{
	const DoctorKernel *next = host->kernels.next;
	const char *name = doctor_underscores(doctor_trim(word));

	if (host->driver.origin != DOCTOR_FROM_GPU_STACK || !next || !next->module_path ||
	    !doctor_after(doctor_base_name(next->module_path), "nvidia.ko") ||
	    doctor_equal(name, module))
		return false;

	const char *rest = doctor_after(name, "nvidia_");

	return rest && (doctor_after(rest, "current") || doctor_after(rest, "legacy") ||
			doctor_after(rest, "tesla") || (*rest >= '0' && *rest <= '9'));
}

static bool alias_blocks(const DoctorHost *host, const DoctorDirective *alias, const char *module)
{
	const char *target = alias->arguments.items[0];

	return !doctor_after(target, "nvidia") ||
	       names_other_packagers_module(host, target, module);
}

/* A site's own script may well load the module, so only a command that is sure not to counts. */
static bool command_blocks(const DoctorHost *host, const DoctorDirective *install,
			   const char *module)
{
	const char *text = doctor_join(install->arguments, " ");
	const char *program = doctor_base_name(doctor_trim(install->arguments.items[0]));

	doctor_foreach (word, install->arguments)
		if (names_other_packagers_module(host, *word, module))
			return true;
	return doctor_has(doctor_words("true false : exit"), program) &&
	       !doctor_contains(text, "modprobe") && !doctor_contains(text, "insmod");
}

static void check_module(DoctorReport *report, const char *module, DoctorLevel level)
{
	const DoctorHost *host = report->host;
	DoctorDirectives directives = host->configuration.directives;
	const DoctorDirective *install = doctor_find_directive(directives, "install", module);
	static const char effect[] = "keeps modprobe from loading that module";

	doctor_foreach (alias, directives)
		if (doctor_directive_is(alias, "alias", module) &&
		    alias_blocks(host, alias, module))
			report_directive(report, alias, level, effect);
	/* Only the first install command runs, and none for a module with a softdep. */
	if (install && command_blocks(host, install, module) &&
	    !doctor_find_directive(directives, "softdep", module))
		report_directive(report, install, level, effect);
}

/* Unlike modprobe, the kernel compares these names exactly, and the last list counts. */
static void check_kernels_blacklist(DoctorReport *report, DoctorLevel level)
{
	const char *list = NULL;

	doctor_foreach (parameter, report->host->configuration.parameters)
		if (doctor_after(*parameter, "module_blacklist="))
			list = *parameter;
	doctor_foreach (module, doctor_words("nvidia nvidia_uvm"))
		if (doctor_has(doctor_split(list, "=,"), *module))
			doctor_add_finding(report, "module-blocked", level,
					   doctor_format("The kernel's command line has %s, so the "
							 "kernel rejects that module.",
							 list),
					   EDIT_COMMAND_LINE);
}

/* Our boot service loads the module by its name, which no blacklist stops. */
static void check_blacklist(DoctorReport *report)
{
	const DoctorHost *host = report->host;

	if (host->driver.loaded || host->driver.origin == DOCTOR_FROM_GPU_STACK ||
	    host->system.place != DOCTOR_MACHINE)
		return;
	doctor_foreach (directive, host->configuration.directives)
		if (doctor_directive_is(directive, "blacklist", "nvidia"))
			report_directive(report, directive, DOCTOR_WARN,
					 "keeps the module from loading by itself at boot");
}

static bool lists_card(const DoctorDirective *directive, const DoctorGpu *gpu)
{
	doctor_foreach (option, doctor_directive_options(directive)) {
		if (!doctor_equal(option->name, "ids"))
			continue;
		doctor_foreach (id, doctor_split(option->value, ",")) {
			char *end;

			if (strtoul(*id, &end, 16) == 0x10de && *end == ':' &&
			    strtoul(end + 1, NULL, 16) == gpu->device)
				return true;
		}
	}
	return false;
}

static void check_reserved(DoctorReport *report, const DoctorDirective *directive)
{
	const DoctorHost *host = report->host;

	doctor_foreach (gpu, host->bus.gpus) {
		/* A line that was there at boot, and has left the card to the driver, is idle. */
		bool is_idle = doctor_equal(gpu->bound_to, "nvidia") &&
			       (!host->system.booted || directive->arrived < host->system.booted);

		if (is_idle || !lists_card(directive, gpu))
			continue;
		doctor_add_finding(
			report, "module-blocked", gpu->passed_through ? DOCTOR_INFO : DOCTOR_WARN,
			doctor_format("%s gives the GPU at %s to %s, if that loads first.",
				      doctor_directive_place(directive), gpu->address,
				      directive->module),
			doctor_format("To use the card on this machine, take 10de:%04x out of "
				      "those ids, rebuild the initramfs and reboot.",
				      gpu->device));
	}
}

void doctor_rule_modules_blocked(DoctorReport *report, bool installing)
{
	const DoctorHost *host = report->host;
	DoctorLevel level = doctor_blocking_level(host, installing);

	check_module(report, "nvidia", level);
	check_module(report, "nvidia_uvm", level);
	if (host->driver.has_x_driver)
		doctor_foreach (module, doctor_words(DISPLAY_MODULES))
			check_module(report, *module, DOCTOR_WARN);
	check_kernels_blacklist(report, level);
	if (!installing)
		check_blacklist(report);
	if (host->configuration.modules_disabled && (installing || !host->driver.loaded))
		doctor_add_finding(report, "module-blocked", installing ? DOCTOR_WARN : level,
				   "kernel.modules_disabled is 1, so no module can be loaded.",
				   "Have the modules nvidia and nvidia-uvm loaded before it is "
				   "set, as through /etc/modules-load.d, then reboot.");
	doctor_foreach (directive, host->configuration.directives)
		if (doctor_directive_is(directive, "options", "vfio_pci") ||
		    doctor_directive_is(directive, "options", "pci_stub"))
			check_reserved(report, directive);
}
