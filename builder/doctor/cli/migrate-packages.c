#include "builder/doctor/cli/migrate-packages.h"

#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/facts/foreign.h"
#include "builder/doctor/migrate/print.h"
#include "builder/doctor/move/foreign.h"
#include "builder/doctor/move/move.h"
#include "builder/doctor/move/prepare.h"
#include "builder/doctor/pkgmgr/guard.h"
#include "builder/doctor/pkgmgr/replace.h"
#include "builder/doctor/rules/fabric-parts.h"

/* Debian's and Ubuntu's toolkit, which lies in /usr. */
#define DEBIAN_TOOLKIT "nvidia-cuda-toolkit"

/* A request to the package manager: the plan's packages come, and `leaving` go. */
typedef struct {
	const DoctorHost *host;
	DoctorPackagePlan *plan;
	DoctorDriverPackages installed, leaving;
	DoctorTransaction transaction;
} Request;

/* Their nvlsm serves our driver too, so it leaves only for ours. */
static bool leaves_with_driver(const Request *request, const DoctorDriverPackage *package)
{
	if (doctor_equal(package->name, DOCTOR_NVLSM))
		return request->host->fabric.needs_nvlsm &&
		       doctor_catalog_part(&request->host->offered, NULL, DOCTOR_NVLSM);
	return doctor_foreign_role(package->name, package->version) >= DOCTOR_DRIVER_PART;
}

/* Returns whether ours comes for a part of theirs. Images often have a fabric's to no purpose. */
static bool replaces_part(Request *request, const char *name)
{
	DoctorPackagePlan *plan = request->plan;
	const char *version = plan->move.to.version;

	doctor_foreach (part, doctor_fabric_parts()) {
		if (!doctor_equal(part->name, name))
			continue;
		if (doctor_catalog_has_part(&request->host->offered, version, name))
			return !doctor_equal(name, DOCTOR_NVLSM);

		const char *lack =
			doctor_format("The repository has no %s %s", part->title, version);

		if (doctor_part_is_vital(request->host, name))
			doctor_push_once(
				&plan->problems,
				doctor_format("%s, which this machine's cards need. Publish "
					      "it, or choose a driver that has it.",
					      lack));
		else
			doctor_push_once(&plan->notes,
					 doctor_format("%s, so nothing replaces theirs.", lack));
		return false;
	}
	return true;
}

/* Adds to `parts` what the fabric calls for once their packages have left. */
static void plan_fabric(Request *request, DoctorStrings *parts)
{
	DoctorMove *move = &request->plan->move;
	const DoctorHost *host =
		doctor_host_without(request->host, doctor_packages_names(request->leaving));

	doctor_foreach (name, doctor_fabric_packages(host, move->to.version)) {
		if (doctor_name_parse(*name).branch) {
			doctor_push(parts, *name);
			continue;
		}
		doctor_push(&move->toolkits, *name);
		doctor_push(&request->transaction,
			    (DoctorPackageChange){
				    .name = *name,
				    .after = doctor_catalog_part(&host->offered, NULL, DOCTOR_NVLSM)
						     ->version });
	}
}

/* A doubt that the modules will build is no obstacle here, since they are built first. */
static void plan_driver(Request *request)
{
	DoctorMove *move = &request->plan->move;
	DoctorStrings parts = { 0 };

	if (!doctor_preference_read(request->host, &move->preference)) {
		doctor_push(&request->plan->problems,
			    "The recorded choice of driver cannot be read.");
		return;
	}

	DoctorChoice choice = doctor_standing_choice(request->host, move->preference);

	if (!choice.fits) {
		doctor_push(&request->plan->problems,
			    doctor_driver_stays(doctor_why_none_fits(choice)));
		return;
	}
	move->to = choice.driver;
	doctor_foreach (package, request->installed) {
		if (!leaves_with_driver(request, package))
			continue;

		const char *part = doctor_ends_with(package->full_version, ".i686")
					   ? "-compat32"
					   : doctor_foreign_counterpart(package->name);

		doctor_push(&request->leaving, *package);
		if (part && replaces_part(request, part + 1))
			doctor_push(&parts, doctor_driver_package(move->to.version, part));
	}
	/* Ubuntu's early drivers are one package. */
	if (request->host->driver.has_x_server && request->host->driver.has_x_driver)
		doctor_push(&parts, doctor_driver_package(move->to.version, "-graphics"));
	plan_fabric(request, &parts);
	move->packages = doctor_all_parts(request->host, move->to, parts);
	doctor_foreach (name, move->packages)
		doctor_push(&request->transaction,
			    (DoctorPackageChange){ .name = *name, .after = move->to.version });
}

static const char *series_of(const DoctorDriverPackage *package)
{
	return doctor_equal(package->name, DEBIAN_TOOLKIT)
		       ? doctor_version_prefix(package->version, 2)
		       : doctor_foreign_series(package->name);
}

/* `path` names the toolkit in a message. */
static void plan_toolkit(Request *request, const char *path, const char *series, bool has_nvcc)
{
	const char *release = doctor_catalog_stack(&request->host->offered, series);
	DoctorStrings parts = doctor_words(has_nvcc ? "runtime toolkit" : "runtime");
	size_t before = request->leaving.count;

	doctor_foreach (package, request->installed) {
		if (!release || !doctor_equal(series_of(package), series))
			continue;
		doctor_push(&request->leaving, *package);
		if (doctor_after(package->name, "cuda-nsight") ||
		    doctor_after(package->name, "cuda-nvvp") ||
		    doctor_after(package->name, "cuda-visual-tools"))
			doctor_push_once(&parts, "tools");
	}
	if (request->leaving.count == before) {
		doctor_push(&request->plan->notes,
			    doctor_format("%s stays, as %s.", path,
					  release ? "none of NVIDIA's packages has it"
						  : doctor_format("the repository has no CUDA %s",
								  series)));
		return;
	}
	doctor_foreach (part, parts) {
		const char *name = doctor_format("gpu-stack-%s-%s", series, *part);

		if (doctor_equal(*part, "tools") &&
		    !doctor_catalog_package(&request->host->offered, name, release))
			continue;
		doctor_push_once(&request->plan->move.toolkits, name);
		doctor_push(&request->transaction,
			    (DoctorPackageChange){ .name = name, .after = release });
	}
}

/* Completes the transaction with all that the package manager would remove. */
DOCTOR_MUST_CHECK static bool try_out(Request *request)
{
	DoctorReplacement replacement =
		doctor_move_replacement(&request->plan->move, request->leaving);
	DoctorStrings names;

	/* Until it is known what leaves, the move looks like a first install. */
	replacement.toolkits = request->plan->move.toolkits;
	replacement.only_adds = false;
	if (!doctor_manager_try(request->host, &replacement, &names))
		return false;
	doctor_foreach (package, request->installed)
		if (doctor_package_is_among(package, names))
			doctor_transaction_remove(&request->transaction, package->name,
						  package->version);
	return true;
}

static void judge(Request *request)
{
	DoctorPackagePlan *plan = request->plan;
	DoctorMove *move = &plan->move;

	doctor_foreach (package, request->leaving)
		if (package->held)
			doctor_push(&plan->problems,
				    doctor_format("dpkg has a hold on %s:\nsudo apt-mark unhold %s",
						  package->name, package->name));
	if (plan->problems.count)
		return;
	if (geteuid() != 0) {
		move->foreign = doctor_packages_names(request->leaving);
		doctor_push(&plan->notes, "Run this as root to learn what else would be removed.");
		return;
	}
	if (!try_out(request)) {
		doctor_push(&plan->problems, "The package manager finds no way to replace them.");
		return;
	}
	doctor_foreach (finding, doctor_guard_check("", request->transaction).findings) {
		DoctorStrings *list =
			finding->level == DOCTOR_REFUSE ? &plan->problems : &plan->notes;

		if (finding->level != DOCTOR_INFO)
			doctor_push(list, doctor_format("%s [%s]\n%s", finding->message,
							finding->id, finding->remedy));
	}
	move->toolkits = (DoctorStrings){ 0 };
	if (!doctor_foreign_note(request->host, request->transaction, move) || !move->foreign.count)
		doctor_push(&plan->problems, "The package manager would not remove them.");
}

DoctorPackagePlan doctor_plan_packages(const DoctorHost *host, DoctorMigrateOptions options)
{
	DoctorPackagePlan plan = { 0 };
	Request request = { .host = host, .plan = &plan };
	DoctorToolkits toolkits = { 0 };
	const DoctorPackage *debians = doctor_host_package(host, DEBIAN_TOOLKIT);
	bool has_driver = !options.keep_driver && host->driver.origin == DOCTOR_FROM_OTHERS &&
			  host->driver.other_packages.count;

	doctor_foreach (toolkit, host->toolkits.installed)
		if (toolkit->origin == DOCTOR_FROM_OTHERS &&
		    !doctor_has(options.keep, toolkit->path))
			doctor_push(&toolkits.installed, *toolkit);
	if (doctor_has(options.keep, "/usr"))
		debians = NULL;
	if (!has_driver && !toolkits.installed.count && !debians)
		return plan;
	if (*host->root || !doctor_exists("", DOCTOR_CATALOG)) {
		doctor_push(&plan.notes,
			    "Other packagers' packages stay. To replace them, run the repository's "
			    "setup.sh and then this command on that system.");
		return plan;
	}
	doctor_search_system_folders();
	if (!doctor_database_list_all(host, &request.installed)) {
		doctor_push(&plan.problems, "The package database cannot be read.");
		return plan;
	}
	if (has_driver)
		plan_driver(&request);
	doctor_foreach (toolkit, toolkits.installed)
		plan_toolkit(&request, toolkit->path,
			     doctor_after(toolkit->path, DOCTOR_DEFAULT_CUDA "-"),
			     toolkit->has_nvcc);
	if (debians)
		plan_toolkit(&request, debians->name, doctor_version_prefix(debians->version, 2),
			     true);
	if (request.leaving.count)
		judge(&request);
	return plan;
}

void doctor_print_package_plan(const DoctorPackagePlan *plan)
{
	DoctorStrings coming = { 0 };

	if (!plan->move.foreign.count)
		return;
	doctor_foreach (name, plan->move.packages)
		doctor_push(&coming, doctor_format("%s %s", *name, plan->move.to.version));
	doctor_foreach (name, plan->move.toolkits)
		doctor_push(&coming, *name);
	doctor_print_list("Remove, after saving them:", plan->move.foreign);
	doctor_print_list("Install in the same transaction:", coming);
	if (doctor_packages_replaced_at())
		puts("After this, --undo can no longer restore the packages that were replaced "
		     "earlier.");
}

int doctor_recover_packages(void)
{
	if (!doctor_move_is_switching())
		return DOCTOR_EXIT_OK;
	return doctor_move_begin() ? DOCTOR_EXIT_OK : DOCTOR_EXIT_FAILURE;
}

int doctor_apply_package_plan(const DoctorHost *host, DoctorPackagePlan *plan)
{
	int status = doctor_move_begin() ? doctor_move_from_foreign(host, &plan->move)
					 : DOCTOR_EXIT_FAILURE;

	if (status == DOCTOR_EXIT_OK)
		puts("The packages are replaced. 'gpu-doctor migrate --undo' puts them back.");
	doctor_supervise_end();
	return status;
}

int doctor_undo_packages(void)
{
	DoctorMove move;

	if (!doctor_move_begin())
		return DOCTOR_EXIT_FAILURE;
	doctor_database_wait(doctor_host_gather(""));
	if (doctor_is_cancelled() || !doctor_foreign_reopen(doctor_host_gather(""), &move))
		return doctor_fail("nothing was changed");

	DoctorOutcome outcome = doctor_move_conclude(&move, false);

	if (outcome != DOCTOR_HAS_OLD_DRIVER)
		return doctor_move_fail(&move, outcome);
	printf("The packages are back.%s\n",
	       move.to.version ? " Reboot to load their driver." : "");
	doctor_supervise_end();
	return DOCTOR_EXIT_OK;
}

time_t doctor_packages_replaced_at(void)
{
	struct stat status;

	return doctor_stat("", DOCTOR_REPLACED "/journal", &status) ? status.st_mtime : 0;
}
