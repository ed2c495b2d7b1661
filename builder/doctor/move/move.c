#include "builder/doctor/move/move.h"

#include <stdlib.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/move/builds.h"
#include "builder/doctor/move/foreign.h"
#include "builder/doctor/move/kmods.h"
#include "builder/doctor/move/parts.h"
#include "builder/doctor/move/prepare.h"
#include "builder/doctor/move/renewal.h"
#include "builder/doctor/move/room.h"
#include "builder/doctor/move/way-back.h"
#include "builder/doctor/pkgmgr/holds.h"
#include "builder/doctor/pkgmgr/replace.h"
#include "builder/doctor/report/report.h"

/* Lists the packages of the kept copy, if that is the new driver and will do. */
static DoctorDriverPackages local_files(const DoctorHost *host, const DoctorMove *move,
					DoctorDriverPackages installed)
{
	DoctorDriverPackages kept = { 0 }, files = { 0 };

	if (!doctor_move_has_local_copy(move) || move->companions.count ||
	    !doctor_way_back_packages(host, DOCTOR_PREVIOUS, &kept))
		return files;
	doctor_foreach (name, move->packages) {
		const DoctorDriverPackage *file =
			doctor_packages_find(kept, *name, move->to.version);

		if (!file) {
			printf("The kept copy of driver %s has no %s. Unless you remove that part, "
			       "the repository is needed.\n",
			       move->to.version, *name);
			return (DoctorDriverPackages){ 0 };
		}
		doctor_push(&files, *file);
	}

	/* Only a package manager can work out what is to become of these. */
	DoctorStrings dependants = doctor_database_dependants(host, installed, move->packages);

	if (dependants.count) {
		printf("The installed driver is needed by %s. Unless you remove that, the "
		       "repository is needed.\n",
		       doctor_join(dependants, ", "));
		return (DoctorDriverPackages){ 0 };
	}
	return files;
}

/* A title leaves the proprietary flavour unsaid, which hides a change to it. */
static const char *destination(const DoctorMove *move)
{
	if (!doctor_equal(move->from.module, DOCTOR_OPEN) ||
	    !doctor_equal(move->to.module, DOCTOR_PROPRIETARY))
		return doctor_driver_title(move->to);
	return doctor_format("%s with %sproprietary kernel modules", move->to.version,
			     move->to.prebuilt ? "prebuilt " : "");
}

static void announce(const DoctorMove *move, const DoctorCondition *old, bool dry_run)
{
	const char *from = doctor_driver_title(move->from);

	if (doctor_move_is_first_install(move)) {
		printf("%s driver %s: %s.\n", dry_run ? "Would install" : "Installing",
		       doctor_driver_title(move->to), doctor_parts_listing(move));
		return;
	}
	if (old->fault)
		printf("Driver %s is damaged: %s.\n", from, old->fault);
	if (doctor_move_is_repair(move)) {
		puts(dry_run ? "Would repair it." : "Repairing it.");
		return;
	}
	printf("%s from driver %s to %s.\n", dry_run ? "Would move" : "Moving", from,
	       destination(move));
	if (move->without_way_back)
		puts("Its packages are past saving, so there is no way back to it.");
}

/* A build takes minutes, in which someone may have changed the packages or filled a disk. */
DOCTOR_MUST_CHECK static bool is_still_ready(const DoctorHost *host, const DoctorMove *move,
					     const DoctorCondition *old, DoctorDriverPackages files)
{
	DoctorDriverPackages now;

	doctor_database_wait(host);
	if (doctor_is_cancelled() || !doctor_move_list_outgoing(host, move, &now))
		return false;

	bool same = now.count == old->installed.count;

	doctor_foreach (package, now)
		same &= doctor_packages_find(old->installed, package->name, package->version) !=
			NULL;
	if (!same)
		return !doctor_fail("the driver's packages have changed in the meantime");

	DoctorReport report = doctor_check_room(host, doctor_switch_needs(host, move, now, files));

	if (!doctor_count_findings(&report, DOCTOR_REFUSE))
		return true;
	doctor_print_findings(stderr, &report, DOCTOR_REFUSE);
	return false;
}

DOCTOR_MUST_CHECK static bool prepare(const DoctorHost *host, DoctorMove *move,
				      const DoctorCondition *old, DoctorDriverPackages *files,
				      bool assume_yes)
{
	const char *question = doctor_move_is_first_install(move)
				       ? "Install it?"
				       : "Build the modules, then switch?";
	DoctorStrings paths = { 0 };

	if (!doctor_journal_write(move, DOCTOR_PREPARING) ||
	    (!files->count && !doctor_move_fetch(host, move, old, files)) ||
	    !doctor_move_check(host, move, old, *files) ||
	    (!assume_yes && !doctor_confirm(question)) ||
	    !doctor_move_prepare(host, move, old, *files))
		return false;
	doctor_foreach (file, *files)
		doctor_push(&paths, file->file);
	return doctor_list_write(DOCTOR_NEW_FILES, paths) &&
	       is_still_ready(host, move, old, *files) &&
	       doctor_journal_write(move, DOCTOR_SWITCHING);
}

/* Returns whether the packages' scripts have all run. */
static bool make_switch(const DoctorHost *host, const DoctorMove *move, const DoctorCondition *old,
			DoctorDriverPackages files, bool from_local_copy)
{
	DoctorReplacement replacement = doctor_move_replacement(move, old->installed);

	if (move->foreign.count)
		return doctor_foreign_switch(host, move, old->installed);
	printf("Switching to driver %s.\n", doctor_driver_title(move->to));
	if (from_local_copy || move->without_way_back) {
		doctor_ignore_failure(files.count ? doctor_move_switch_locally(host, move, files)
						  : doctor_builds_hand_over(move->to));
		return false;
	}
	/* Both flavours share one entry in DKMS, which the packages' scripts hand over themselves.
	 */
	return (doctor_equal(move->from.version, move->to.version) ||
		doctor_builds_hand_over(move->to)) &&
	       doctor_manager_replace(host, &replacement);
}

static void advise(const DoctorMove *move)
{
	const DoctorHost *host = doctor_host_gather("");
	const char *loaded = host->driver.loaded;

	if (!move->to.version)
		return;
	if (loaded && (!doctor_equal(loaded, move->to.version) ||
		       (host->driver.loaded_module &&
			!doctor_equal(host->driver.loaded_module, move->to.module))))
		puts("Reboot to load it: until then, new GPU programs will not start.");
	if (!loaded && doctor_move_is_first_install(move) && host->system.place == DOCTOR_MACHINE)
		puts("Reboot to load it.");
	if (!move->foreign.count && !doctor_same_release(move->from, move->to) &&
	    doctor_same_driver(doctor_way_back_driver(DOCTOR_PREVIOUS), move->from))
		printf("To go back:\n  sudo gpu-doctor driver %s --module %s\n", move->from.version,
		       move->from.module);
}

DOCTOR_MUST_CHECK static int carry_out(const DoctorHost *host, DoctorMove *move,
				       const DoctorCondition *old, DoctorDriverPackages files,
				       bool assume_yes)
{
	bool from_local_copy = files.count > 0;

	if (!prepare(host, move, old, &files, assume_yes))
		return doctor_move_fail(move, doctor_move_abandon(move));

	DoctorOutcome outcome =
		doctor_move_conclude(move, make_switch(host, move, old, files, from_local_copy));

	if (outcome != DOCTOR_HAS_NEW_DRIVER)
		return doctor_move_fail(move, outcome);
	/* The move has brought every kernel's modules itself. */
	doctor_delete(DOCTOR_FETCHED_MODULES);
	advise(move);
	return DOCTOR_EXIT_OK;
}

int doctor_move(const DoctorHost *host, DoctorMoveRequest request)
{
	DoctorMove move = { .from = request.from,
			    .to = request.to,
			    .preference = request.preference };
	bool repairs = doctor_move_is_repair(&move);
	DoctorCondition old;

	if (!doctor_move_plan(host, &move, &old) ||
	    (request.completes && !doctor_parts_plan(host, &move)))
		return move.from.version
			       ? doctor_fail("driver %s stays", doctor_driver_title(move.from))
			       : doctor_move_fail(&move, DOCTOR_HAS_OLD_DRIVER);
	if (repairs && !old.fault && !request.dry_run &&
	    !doctor_holds_save(host, request.preference))
		return doctor_fail("driver %s stays", doctor_driver_title(move.from));
	if (repairs && !old.fault)
		return request.completes ? doctor_parts_add(host, move, &old, request.dry_run,
							    request.assume_yes)
					 : DOCTOR_EXIT_OK;

	DoctorDriverPackages files = local_files(host, &move, old.installed);

	if (!doctor_move_check(host, &move, &old, files))
		return doctor_move_fail(&move,
					repairs ? DOCTOR_STILL_DAMAGED : DOCTOR_HAS_OLD_DRIVER);
	announce(&move, &old, request.dry_run);
	return request.dry_run ? DOCTOR_EXIT_OK
			       : carry_out(host, &move, &old, files, request.assume_yes);
}

int doctor_move_from_foreign(const DoctorHost *host, DoctorMove *move)
{
	DoctorDriverPackages none = { 0 };
	DoctorCondition old;

	if (!doctor_move_plan(host, move, &old) || !doctor_move_check(host, move, &old, none))
		return doctor_move_fail(move, DOCTOR_HAS_OLD_DRIVER);
	return carry_out(host, move, &old, none, true);
}

DOCTOR_MUST_CHECK static bool recover(void)
{
	DoctorMove move;

	if (!doctor_journal_read(&move))
		return false;
	if (move.step == DOCTOR_RENEWING) {
		doctor_database_wait(doctor_host_gather(""));
		doctor_renewal_end(doctor_host_gather(""), false);
		return true;
	}
	/* Modules that were built before the interruption stay, for the same move to use. */
	if (move.step < DOCTOR_SWITCHING) {
		doctor_journal_close();
		return true;
	}
	doctor_database_wait(doctor_host_gather(""));
	if (doctor_is_cancelled()) {
		doctor_move_fail(&move, DOCTOR_MOVE_UNFINISHED);
		return false;
	}
	if (move.foreign.count)
		puts("Replacing the other packager's packages was cut off.");
	else if (doctor_move_is_first_install(&move))
		printf("The install of driver %s was cut off.\n", doctor_driver_title(move.to));
	else
		printf("The move from driver %s to %s was cut off.\n",
		       doctor_driver_title(move.from), doctor_driver_title(move.to));

	DoctorOutcome outcome = doctor_move_conclude(&move, false);

	if (outcome == DOCTOR_HAS_NEW_DRIVER)
		advise(&move);
	return outcome <= DOCTOR_HAS_OLD_DRIVER || !doctor_move_fail(&move, outcome);
}

DOCTOR_MUST_CHECK static bool install_fetched(void)
{
	doctor_database_wait(doctor_host_gather(""));
	return !doctor_is_cancelled() && doctor_kmods_install_fetched();
}

bool doctor_move_begin(void)
{
	/* Nobody could answer a question of dpkg, and needrestart would restart services unasked.
	 */
	setenv("DEBIAN_FRONTEND", "noninteractive", true);
	setenv("NEEDRESTART_SUSPEND", "1", true);
	setenv(DOCTOR_MOVING_VARIABLE, "1", true);
	doctor_search_system_folders();
	doctor_supervise_begin();
	/* A failure here must not keep a move from going back, or a repair from fetching again. */
	if (doctor_exists("", DOCTOR_FETCHED_MODULES))
		doctor_ignore_failure(install_fetched());
	return recover() && !doctor_is_cancelled();
}

bool doctor_move_recover(void)
{
	return doctor_move_begin() && !doctor_exists("", DOCTOR_FETCHED_MODULES);
}
