/* Judges the services of a machine with an NVSwitch, or with NVLink to other machines. */
#include "builder/doctor/facts/foreign.h"
#include "builder/doctor/rules/advice.h"
#include "builder/doctor/rules/fabric-parts.h"
#include "builder/doctor/rules/rules.h"

#define UNIT "nvidia-fabricmanager"

static const char *title_at(const DoctorFabricPart *part, const char *driver)
{
	return doctor_equal(part->name, DOCTOR_NVLSM) ? part->title
						      : doctor_format("%s %s", part->title, driver);
}

/* By its name alone, the package would come in its newest version, and change the driver. */
static const char *package_at_version(const DoctorHost *host, const char *driver, const char *part)
{
	const char *name = doctor_package_with(driver, part);
	bool has_newer = false;

	doctor_foreach (package, host->offered.packages)
		has_newer |= doctor_equal(package->name, name) &&
			     doctor_version_compare(package->version, driver) > 0;
	if (!has_newer || doctor_equal(part, DOCTOR_NVLSM))
		return name;
	if (host->system.manager == DOCTOR_APT)
		return doctor_format("%s=%s-*", name, driver);
	return doctor_format("%s%c%s", name, host->system.manager == DOCTOR_ZYPPER ? '=' : '-',
			     driver);
}

/* Our unit loads ib_umad itself, and NVIDIA's does not. */
static const char *start_commands(const DoctorHost *host, bool is_ours)
{
	return doctor_format("%s%ssudo systemctl enable --now " UNIT,
			     host->fabric.needs_nvlsm && !is_ours ? "sudo modprobe ib_umad\n" : "",
			     host->fabric.manager_is_masked ? "sudo systemctl unmask " UNIT "\n"
							    : "");
}

/* Returns a remedy that installs `parts`. With `starts`, it also starts the fabric manager. */
static const char *install_remedy(const DoctorHost *host, const char *driver, DoctorStrings parts,
				  bool starts)
{
	DoctorStrings titles = { 0 }, unpublished = { 0 }, packages = { 0 };

	doctor_foreach (part, doctor_fabric_parts()) {
		if (!doctor_has(parts, part->name))
			continue;
		if (doctor_catalog_has_part(&host->offered, driver, part->name)) {
			doctor_push(&titles, title_at(part, driver));
			doctor_push(&packages, package_at_version(host, driver, part->name));
		} else if (doctor_part_is_vital(host, part->name)) {
			doctor_push(&unpublished, title_at(part, driver));
		}
	}

	const char *request = unpublished.count ? doctor_format("Add %s to the repository. ",
								doctor_join(unpublished, " and "))
						: "";
	const char *commands = doctor_install_command(host, doctor_join(packages, " "));
	const char *other = unpublished.count ? doctor_complete_alternative(host, driver) : NULL;

	if (other)
		return doctor_format("%s%s", request, other);
	if (!packages.count)
		return doctor_trim(request);
	if (starts && !unpublished.count)
		commands = doctor_format("%s\n%s", commands, start_commands(host, true));
	return doctor_format("%sInstall %s:\n%s", request, doctor_join(titles, " and "), commands);
}

/* Returns `first`, and the parts that the host lacks. */
static DoctorStrings with_lacking_parts(const DoctorHost *host, const char *first)
{
	DoctorStrings parts = doctor_words(first);

	doctor_foreach (part, doctor_wanted_fabric_parts(host))
		if (!doctor_host_has_part(host, *part))
			doctor_push_once(&parts, *part);
	return parts;
}

static bool lacks_nvlsm(const DoctorHost *host)
{
	return host->fabric.needs_nvlsm && !doctor_host_has_part(host, DOCTOR_NVLSM);
}

static const char *manager_remedy(const DoctorHost *host)
{
	const char *driver = host->driver.version;

	/* Our package would bring our driver with it. */
	if (host->driver.origin != DOCTOR_FROM_GPU_STACK)
		return doctor_format("Install fabric manager %s%s from where the driver came, and "
				     "start it.",
				     driver, lacks_nvlsm(host) ? " and nvlsm" : "");
	return install_remedy(host, driver, with_lacking_parts(host, DOCTOR_FABRIC_MANAGER),
			      doctor_equal(host->driver.loaded, driver));
}

static const char *start_remedy(const DoctorHost *host)
{
	bool is_ours = doctor_has(host->fabric.own_parts, DOCTOR_FABRIC_MANAGER);

	if (doctor_driver_is_managed(host))
		return doctor_format("Read the log of %s, which starts it.",
				     host->driver.managed.owner);
	if (!lacks_nvlsm(host))
		return doctor_format("Start it:\n%s", start_commands(host, is_ours));
	if (is_ours)
		return install_remedy(host, host->driver.version, doctor_words(DOCTOR_NVLSM), true);
	return "This board also needs NVIDIA's nvlsm and infiniband-diags. Install them, load "
	       "ib_umad and start " UNIT ".";
}

/* A guest with part of a board leaves the switches to its host, so only a whole one warns. */
static void report_doubt(DoctorReport *report)
{
	const DoctorHost *host = report->host;

	doctor_add_finding(
		report,
		host->fabric.has_manager ? "fabric-manager-stopped" : "fabric-manager-missing",
		host->bus.gpus.count >= DOCTOR_CARDS_ON_A_BOARD ? DOCTOR_WARN : DOCTOR_INFO,
		"No fabric manager is running. Whether these cards need one is unknown, since the "
		"vital product data (VPD) of a ConnectX adapter could not be read in time, or by "
		"this user.",
		"Run 'gpu-doctor check --live' as root.");
}

static void report_no_manager(DoctorReport *report, DoctorLevel level, const char *remedy)
{
	doctor_add_finding(report, "fabric-manager-missing", level,
			   "This machine has an NVSwitch and no fabric manager, so CUDA fails with "
			   "error 802.",
			   remedy);
}

static bool mismatches(const DoctorHost *host, const char *driver)
{
	return host->fabric.manager_version &&
	       !doctor_equal(host->fabric.manager_version, driver) &&
	       !doctor_driver_is_managed(host);
}

static void report_mismatch(DoctorReport *report, const char *driver, DoctorLevel level,
			    const char *remedy)
{
	doctor_add_finding(report, "fabric-manager-mismatch", level,
			   doctor_format("Fabric manager %s does not start with driver %s, so CUDA "
					 "fails with error 802.",
					 report->host->fabric.manager_version, driver),
			   remedy);
}

static void report_lack(DoctorReport *report, const char *driver, const char *part,
			DoctorLevel level)
{
	const char *message = "This board has no NSCQ, without which DCGM cannot monitor its "
			      "switches.";

	if (doctor_equal(part, DOCTOR_IMEX))
		message = "These cards have NVLink to other machines and no IMEX, so jobs that "
			  "span machines cannot share memory.";
	else if (doctor_equal(part, DOCTOR_NVLSM))
		message = "This board has no nvlsm, without which its fabric manager does not "
			  "start.";
	doctor_add_finding(report, "fabric-part-missing", level, message,
			   install_remedy(report->host, driver, doctor_words(part), false));
}

/* Returns whether it has found a fault. */
static bool check_manager(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const char *driver = host->driver.version;
	bool is_stopped = doctor_equal(host->driver.loaded, driver) &&
			  host->system.sees_processes && !host->system.runs_fabric_manager;
	/* One that runs in a container leaves no file on the host. */
	bool is_elsewhere = host->system.runs_fabric_manager || doctor_driver_is_managed(host);

	if (host->fabric.may_need_manager && is_stopped)
		report_doubt(report);
	if (!host->fabric.needs_manager)
		return false;
	if (!host->fabric.has_manager && !is_elsewhere)
		report_no_manager(report, DOCTOR_REFUSE, manager_remedy(host));
	else if (mismatches(host, driver))
		report_mismatch(report, driver, DOCTOR_REFUSE, manager_remedy(host));
	else if (is_stopped)
		doctor_add_finding(report, "fabric-manager-stopped", DOCTOR_REFUSE,
				   "Fabric manager is not running, so CUDA fails with error 802.",
				   start_remedy(host));
	else
		return false;
	return true;
}

void doctor_rule_fabric(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const char *driver = host->driver.version;
	/* A fabric manager in a container has its own nvlsm. */
	bool is_elsewhere = host->system.runs_fabric_manager && !host->fabric.has_manager;

	if (check_manager(report) || host->driver.origin != DOCTOR_FROM_GPU_STACK)
		return;
	/* The machine's own jobs run without these, so none of them may drain it. */
	doctor_foreach (part, with_lacking_parts(host, NULL)) {
		if (doctor_equal(*part, DOCTOR_IMEX) ||
		    (doctor_equal(*part, DOCTOR_NVLSM) && !is_elsewhere))
			report_lack(report, driver, *part, DOCTOR_WARN);
		else if (doctor_equal(*part, DOCTOR_NSCQ) &&
			 doctor_catalog_part(&host->offered, driver, *part))
			report_lack(report, driver, *part, DOCTOR_INFO);
	}
}

static bool removes_part(const DoctorRequest *request, const char *part)
{
	const char *ending = doctor_format("-%s", part);

	doctor_foreach (name, request->removed)
		if (doctor_after(*name, "gpu-stack-")
			    ? doctor_ends_with(*name, ending)
			    : doctor_equal(doctor_foreign_counterpart(*name), ending))
			return true;
	return false;
}

/* A part that comes only afterwards is no replacement: its download might fail. */
static void refuse_removal(DoctorReport *report, const DoctorFabricPart *part, const char *driver)
{
	const DoctorHost *host = report->host;
	const char *command = host->driver.origin == DOCTOR_FROM_GPU_STACK
				      ? doctor_format("sudo gpu-doctor driver %s", driver)
				      : DOCTOR_MIGRATE;

	doctor_add_finding(
		report,
		doctor_equal(part->name, DOCTOR_FABRIC_MANAGER) ? "fabric-manager-missing"
								: "fabric-part-missing",
		DOCTOR_REFUSE,
		doctor_format("This machine's cards need %s, which would be removed, and nothing "
			      "would take its place.",
			      part->title),
		doctor_catalog_has_part(&host->offered, driver, part->name)
			? doctor_format("Add %s to the command, or replace every part:\n%s",
					doctor_package_with(driver, part->name), command)
			: doctor_format("Add %s to the repository, or take a driver that has it.",
					title_at(part, driver)));
}

static void check_new_part(DoctorReport *report, const DoctorRequest *request,
			   const DoctorFabricPart *part, const char *driver)
{
	const DoctorHost *host = report->host;
	const char *package = doctor_package_with(driver, part->name);

	if (!doctor_part_is_vital(host, part->name) || doctor_has(request->added, package))
		return;
	if (removes_part(request, part->name)) {
		refuse_removal(report, part, driver);
		return;
	}
	/* Ours moves with the driver, or else the move does not begin. */
	if (doctor_has(host->fabric.own_parts, part->name) ||
	    (request->brings_parts && doctor_has(doctor_fabric_packages(host, driver), package)))
		return;
	if (!doctor_equal(part->name, DOCTOR_FABRIC_MANAGER)) {
		if (!doctor_host_has_part(host, part->name))
			report_lack(report, driver, part->name, DOCTOR_WARN);
		return;
	}

	const char *remedy = install_remedy(host, driver, doctor_words(part->name), false);

	if (!host->fabric.has_manager)
		report_no_manager(report, DOCTOR_WARN, remedy);
	else if (mismatches(host, driver))
		report_mismatch(report, driver, DOCTOR_WARN, remedy);
}

void doctor_rule_fabric_allows(DoctorReport *report, const DoctorRequest *request,
			       const char *driver)
{
	doctor_foreach (part, doctor_fabric_parts())
		check_new_part(report, request, part, driver);
}

void doctor_rule_fabric_kept(DoctorReport *report, const DoctorRequest *request)
{
	const DoctorHost *host = report->host;

	if (host->driver.origin != DOCTOR_FROM_GPU_STACK || !host->driver.version)
		return;
	doctor_foreach (part, doctor_fabric_parts())
		if (!doctor_host_has_part(host, part->name))
			check_new_part(report, request, part, host->driver.version);
}
