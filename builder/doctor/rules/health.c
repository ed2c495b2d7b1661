/* Judges whether what is installed on a host works. */
#include "builder/doctor/rules/addons.h"
#include "builder/doctor/rules/branch.h"
#include "builder/doctor/rules/integrity.h"
#include "builder/doctor/rules/outside.h"
#include "builder/doctor/rules/prebuilt.h"
#include "builder/doctor/rules/security.h"
#include "builder/doctor/rules/stacks.h"
#include "builder/doctor/rules/updates.h"

static void report_no_driver(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const char *alternative = doctor_first_install(host);

	if (host->system.place == DOCTOR_CONTAINER)
		doctor_add_finding(report, "no-driver", DOCTOR_INFO,
				   "This container was started without the host's driver.",
				   "To use a GPU, start it with --device nvidia.com/gpu=all, or "
				   "with docker's --gpus all.");
	else if (host->system.place == DOCTOR_MACHINE && doctor_cards(host).count)
		doctor_add_finding(report, "no-driver",
				   host->toolkits.installed.count ? DOCTOR_REFUSE : DOCTOR_WARN,
				   "There is an NVIDIA GPU, and no driver for CUDA is installed.",
				   alternative ? alternative
					       : "Install a stack, which brings a driver.");
	else if (host->system.place == DOCTOR_MACHINE)
		doctor_rule_cards(report);
}

/* `gpu-doctor driver` changes only a driver of ours. */
static const char *other_driver(const DoctorHost *host)
{
	const char *elsewhere = doctor_driver_elsewhere(host);

	return elsewhere ? elsewhere : doctor_alternative(host, (DoctorStrings){ 0 });
}

/* Mere doubts are left out: the driver is installed, so whether it runs settles them. */
static void check_driver_fits_cards(DoctorReport *report, DoctorDriver driver)
{
	DoctorReport trial = { .host = report->host };

	doctor_rule_driver_fits_cards(&trial, driver);
	doctor_foreach (finding, trial.findings) {
		if (finding->level != DOCTOR_REFUSE && !finding->overridden_by)
			continue;

		const char *other = other_driver(report->host);

		doctor_add_finding(
			report, finding->id, DOCTOR_REFUSE, finding->message,
			doctor_trim(doctor_format("%s %s", finding->remedy, other ? other : "")));
	}
}

static void check_driver_of_others(DoctorReport *report)
{
	const DoctorHost *host = report->host;

	if (host->driver.windows.is_below)
		doctor_rule_windows_driver(report);
	else if (host->system.place == DOCTOR_CONTAINER)
		doctor_rule_container(report);
	else if (host->driver.origin == DOCTOR_FROM_OTHERS)
		doctor_rule_packaged_driver(report);
	if (host->driver.managed.folder)
		doctor_rule_managed_driver(report);
}

static void check_driver(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	DoctorDriver driver = doctor_host_driver(host);
	bool is_machine = host->system.place == DOCTOR_MACHINE;

	if (host->installed.drivers.count)
		doctor_rule_runfile_driver(report);
	doctor_rule_driver_withdrawn(report);
	if (host->installed.drivers.count && driver.version)
		doctor_rule_module_setting(report, driver, DOCTOR_WARN);
	doctor_rule_waiting_kernels(report);
	if (is_machine) {
		doctor_rule_gpu_present(report, "If a card should be there, look for it in the "
						"kernel's log, then power the machine off and on:\n"
						"sudo dmesg | grep -i -e nvrm -e xid");
		doctor_rule_cards(report);
	}
	if (is_machine && driver.version)
		check_driver_fits_cards(report, driver);
	check_driver_of_others(report);
	if (!is_machine || !host->bus.visible || doctor_cards(host).count)
		doctor_rule_driver_runs(report);
	doctor_rule_compat_library(
		report, host->driver.loaded ? host->driver.loaded : driver.version, DOCTOR_REFUSE);
	doctor_rule_visible_devices(report);
	doctor_rule_card_state(report);
	doctor_rule_configuration(report);
	if (is_machine)
		doctor_rule_installed_display(report);
	doctor_rule_driver_secure(report);
	doctor_rule_branch_supported(report);
	doctor_rule_driver_held_back(report);
}

static void check_toolkits(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorToolkits *toolkits = &host->toolkits;

	doctor_foreach (toolkit, toolkits->installed) {
		/* A spare toolkit that cannot run here must not take the node out of service. */
		bool is_main = doctor_is_main_toolkit(host, toolkit);
		DoctorLevel worst = is_main ? DOCTOR_REFUSE : DOCTOR_WARN;

		if (!toolkit->version)
			continue;
		doctor_rule_toolkit_fits_system(report, toolkit);
		if (host->driver.origin && host->system.place != DOCTOR_CHROOT)
			doctor_rule_stack_fits_cards(report, toolkit->version, worst);
		doctor_rule_toolkit_fits_libcuda(report, toolkit->version, worst);
	}
	doctor_foreach (cudnn, toolkits->cudnn)
		if (cudnn->series && host->system.place != DOCTOR_CHROOT)
			doctor_rule_cudnn_fits(report, cudnn->version, cudnn->series);
	doctor_rule_held_addons(report);
	doctor_rule_other_toolkits(report, (DoctorStrings){ 0 });
	doctor_rule_toolkits_secure(report);
	doctor_rule_stack_updates(report);
}

static void report_last_test(DoctorReport *report)
{
	const DoctorLastTest *test = &report->host->last_test;
	char date[32];
	struct tm parts;

	if (!doctor_equal(test->driver, report->host->driver.version) ||
	    !gmtime_r(&test->when, &parts) ||
	    !strftime(date, sizeof(date), "%Y-%m-%d %H:%M UTC", &parts))
		return;
	doctor_add_finding(
		report, "last-test",
		doctor_equal(test->result, "failed") ? DOCTOR_WARN : DOCTOR_INFO,
		doctor_format("The GPU test after boot %s on %s with driver %s%s%s",
			      doctor_equal(test->result, "skipped") ? "was skipped" : test->result,
			      date, test->driver, *test->summary ? ": " : ".", test->summary),
		doctor_equal(test->result, "passed")
			? ""
			: "Repeat it, and once it is fixed record a new result:\ngpu-doctor "
			  "test\nsudo gpu-doctor test --after-boot");
}

static void report_moves(DoctorReport *report)
{
	const DoctorMoveState *move = &report->host->move;

	if (move->is_unfinished)
		doctor_add_finding(report, "move-unfinished", DOCTOR_REFUSE,
				   doctor_format("A change of driver%s%s%s%s has not finished.",
						 move->from ? " from " : "",
						 move->from ? move->from : "",
						 move->to ? " to " : "", move->to ? move->to : ""),
				   "Finish or undo it:\nsudo gpu-doctor driver --recover");
	doctor_foreach (update, move->failed_updates)
		doctor_add_finding(
			report, "driver-update-failed", DOCTOR_WARN,
			doctor_format(
				"The update to driver %s (%s modules) could not be installed, "
				"and is held back.",
				update->version, update->module),
			doctor_format("To try again, and see why if it fails:\n"
				      "sudo gpu-doctor driver %s --module %s --follow",
				      update->version, update->module));
}

/* Every container sees its host's module, so there only a device node shows that one is meant. */
static bool has_part_of_driver(const DoctorHost *host)
{
	if (host->driver.origin || host->driver.windows.is_below)
		return true;
	return host->system.place == DOCTOR_CONTAINER ? doctor_container_has_gpu_access(host)
						      : host->driver.loaded != NULL;
}

DoctorReport doctor_check_health(const DoctorHost *host)
{
	DoctorReport report = { .host = host, .is_health_check = true };

	doctor_rule_system(&report);
	report_moves(&report);
	if (has_part_of_driver(host))
		check_driver(&report);
	else
		report_no_driver(&report);
	check_toolkits(&report);
	doctor_rule_integrity(&report);
	doctor_rule_build_tools(&report);
	doctor_rule_paths(&report);
	report_last_test(&report);
	doctor_rule_unchecked(&report);
	return report;
}
