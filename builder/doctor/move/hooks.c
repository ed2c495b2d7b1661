/* Makes a move of a package manager's own transaction, such as an upgrade under --follow. */
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/lock.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/move/foreign.h"
#include "builder/doctor/move/kmods.h"
#include "builder/doctor/move/move.h"
#include "builder/doctor/move/prepare.h"
#include "builder/doctor/pkgmgr/holds.h"
#include "builder/doctor/pkgmgr/kernel-holds.h"
#include "builder/doctor/pkgmgr/replace.h"

/* A package's own script names only itself, and then the flavour stays what it is. */
static DoctorDriver incoming_driver(DoctorTransaction transaction, DoctorDriver installed)
{
	DoctorDriver driver = { 0 };

	doctor_foreach (change, transaction) {
		DoctorName name = doctor_name_parse(change->name);

		if (!name.branch || !doctor_version_valid(change->after))
			continue;
		if (name.module)
			return (DoctorDriver){ change->after, name.module, name.prebuilt };
		driver = (DoctorDriver){ change->after, installed.module, installed.prebuilt };
	}
	return driver;
}

DOCTOR_MUST_CHECK static bool find_files(const DoctorHost *host, DoctorTransaction transaction,
					 const DoctorMove *move, DoctorDriverPackages *files)
{
	DoctorStrings paths = doctor_kmods_fetched();

	doctor_foreach (change, transaction)
		if (change->file)
			doctor_push(&paths, change->file);
	if (!paths.count)
		paths = doctor_manager_find_downloads(host, move->packages, move->to.version);
	return doctor_database_describe(host, paths, files);
}

/* A kernel gets prebuilt modules only if they come with this transaction, whatever is on offer. */
static const DoctorHost *with_incoming_kmods(const DoctorHost *host, DoctorTransaction transaction)
{
	DoctorDriverPackages fetched = { 0 };
	DoctorKmods kmods = { 0 };

	/* Under zypper a package's own script asks, and knows of no other. */
	if (host->system.manager == DOCTOR_ZYPPER)
		return host;
	doctor_ignore_failure(doctor_database_describe(host, doctor_kmods_fetched(), &fetched));
	doctor_foreach (file, fetched)
		doctor_push(&kmods, (DoctorKmod){ .name = file->name, .version = file->version });
	doctor_foreach (change, transaction)
		if (change->after && doctor_name_parse(change->name).is_kmod)
			doctor_push(&kmods,
				    (DoctorKmod){ .name = change->name, .version = change->after });
	return doctor_host_with_kmods(host, kmods);
}

static bool has_lost_its_manager(const DoctorMove *move)
{
	return move->manager > 0 && !doctor_exists("", doctor_format("/proc/%d", move->manager));
}

DOCTOR_MUST_CHECK static bool stage(const DoctorHost *host, DoctorTransaction transaction,
				    DoctorMove *move)
{
	DoctorDriverPackages files;
	DoctorCondition old;

	if (!doctor_move_plan(host, move, &old) || !find_files(host, transaction, move, &files))
		return false;

	/* The transaction decides which other parts there will be. */
	move->packages = doctor_same_parts(move->to, (DoctorStrings){ 0 });
	if (move->without_way_back || !doctor_packages_find(files, move->packages.items[1], NULL)) {
		printf("gpu-doctor cannot prepare driver %s beforehand, so there is no way back.\n",
		       move->to.version);
		return true;
	}
	move->packages = doctor_same_parts(move->to, doctor_packages_names(files));
	doctor_journal_close();
	if (!doctor_journal_write(move, DOCTOR_PREPARING) ||
	    !doctor_move_check(host, move, &old, files) ||
	    !doctor_move_prepare(host, move, &old, files))
		return false;
	/* Ctrl-C reaches the package manager, but not its hook. */
	if (has_lost_its_manager(move)) {
		doctor_journal_close();
		return true;
	}
	return doctor_journal_write(move, DOCTOR_SWITCHING);
}

bool doctor_move_stage(DoctorTransaction transaction)
{
	const DoctorHost *host = doctor_host_gather("");
	DoctorMove move = { .from = doctor_installed_driver(host), .in_hook = true }, under_way;

	move.manager = doctor_database_user(host);
	move.to = incoming_driver(transaction, move.from);
	if (!move.from.version && move.to.version && !doctor_foreign_note(host, transaction, &move))
		return false;
	if (!move.from.version || !move.to.version || doctor_move_is_repair(&move))
		return true;
	if (!doctor_try_lock())
		return !doctor_fail("another change of the driver is under way");
	if (!doctor_journal_read(&under_way) || !doctor_preference_read(host, &move.preference))
		return false;
	if (under_way.step == DOCTOR_SWITCHING && doctor_same_driver(under_way.to, move.to)) {
		under_way.manager = move.manager;
		return doctor_journal_write(&under_way, DOCTOR_SWITCHING);
	}
	if (under_way.step >= DOCTOR_SWITCHING)
		return !doctor_fail("an earlier move of the driver is unfinished; first run 'sudo "
				    "gpu-doctor driver --recover'");
	doctor_supervise_begin();
	if (stage(with_incoming_kmods(host, transaction), transaction, &move))
		return true;
	doctor_delete(DOCTOR_FETCHED_MODULES);

	DoctorOutcome outcome = doctor_move_abandon(&move);

	if (!doctor_is_cancelled() && !move.foreign.count)
		doctor_hold_back_update(move.from, move.to);
	return !doctor_move_fail(&move, outcome);
}

bool doctor_move_confirm(void)
{
	DoctorMove move;

	/* Whatever else is wrong must not fail this transaction, which may have nothing of ours. */
	if (!doctor_try_lock() || !doctor_journal_read(&move) || move.step < DOCTOR_SWITCHING)
		return true;
	doctor_supervise_begin();

	bool concerns_transaction =
		move.in_hook && move.step == DOCTOR_SWITCHING && !has_lost_its_manager(&move);
	DoctorOutcome outcome = doctor_move_conclude(&move, concerns_transaction);

	if (outcome == DOCTOR_HAS_NEW_DRIVER)
		return true;
	doctor_move_fail(&move, outcome);
	return !concerns_transaction;
}

void doctor_move_decline(DoctorTransaction transaction)
{
	const DoctorHost *host = doctor_host_gather("");
	DoctorDriver installed = doctor_installed_driver(host);
	DoctorDriver update = incoming_driver(transaction, installed);

	if (installed.version && update.version)
		doctor_hold_back_update(installed, update);
}
