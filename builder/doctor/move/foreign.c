#include "builder/doctor/move/foreign.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/facts/foreign.h"
#include "builder/doctor/move/scripts.h"
#include "builder/doctor/move/strays.h"
#include "builder/doctor/move/way-back.h"
#include "builder/doctor/pkgmgr/removals.h"
#include "builder/doctor/pkgmgr/unmet.h"
#include "builder/doctor/report/report.h"

#define IDLE_DKMS DOCTOR_MOVE_FOLDER "/bin"

/* Like a toolkit, nvlsm has versions of its own, and must leave before theirs can come back. */
static bool is_new_nvlsm(const DoctorPackageChange *change, DoctorDriverPackages installed)
{
	return doctor_equal(change->name, DOCTOR_NVLSM_PACKAGE) &&
	       !doctor_packages_find(installed, change->name, NULL);
}

bool doctor_foreign_note(const DoctorHost *host, DoctorTransaction transaction, DoctorMove *move)
{
	DoctorRemovals removals = doctor_sort_removals(transaction);
	bool replaces_driver = move->to.version && removals.driver_version;
	DoctorDriverPackages installed;

	if (!replaces_driver && !removals.toolkits.count)
		return true;
	if (!doctor_database_list_all(host, &installed))
		return false;

	DoctorStrings present = doctor_series_of(doctor_packages_names(installed));

	doctor_foreach (change, transaction) {
		const char *series = doctor_name_parse(change->name).series;

		if (!change->after && !doctor_after(change->name, "gpu-stack-"))
			doctor_push(&move->foreign, change->name);
		if (change->after &&
		    (series ? !doctor_has(present, series) : is_new_nvlsm(change, installed)))
			doctor_push(&move->toolkits, change->name);
	}
	if (replaces_driver)
		move->from = (DoctorDriver){ removals.driver_version,
					     host->driver.module ? host->driver.module
								 : DOCTOR_PROPRIETARY,
					     false };
	return true;
}

bool doctor_foreign_inspect(const DoctorHost *host, const DoctorMove *move, DoctorCondition *old)
{
	*old = (DoctorCondition){ 0 };
	if (!doctor_move_list_outgoing(host, move, &old->installed))
		return false;
	/* Such a package cannot be saved. One that failed to build its module may well go. */
	doctor_foreach (package, old->installed)
		if (package->broken)
			return !doctor_fail("%s is half installed; first reinstall or remove it",
					    package->name);
	return doctor_database_changed(host, old->installed, &old->changed);
}

bool doctor_foreign_switch(const DoctorHost *host, const DoctorMove *move,
			   DoctorDriverPackages outgoing)
{
	DoctorDriverPackages first = { 0 }, rest = { 0 };

	/* rpm cannot turn a toolkit's folders into links, or its links into folders, in one go. */
	doctor_foreach (package, outgoing) {
		bool goes_first = !doctor_uses_dpkg(host) && move->toolkits.count &&
				  !doctor_foreign_role(package->name, package->version);
		DoctorDriverPackages *list = goes_first ? &first : &rest;

		doctor_push(list, *package);
	}

	DoctorReplacement replacement = doctor_move_replacement(move, rest);

	puts("Replacing the packages.");
	return doctor_database_uninstall(host, first) && doctor_manager_replace(host, &replacement);
}

static bool is_whole(const DoctorDriverPackage *package)
{
	return !package->broken && !package->unfinished;
}

bool doctor_foreign_confirm(const DoctorHost *host, const DoctorMove *move)
{
	DoctorDriverPackages installed, staying;
	DoctorStrings series = doctor_series_of(move->toolkits);
	const char *fault = NULL;

	if (!doctor_database_list_all(host, &installed) ||
	    !doctor_move_list_outgoing(host, move, &staying))
		return false;
	doctor_foreach (name, move->toolkits)
		if (!doctor_packages_find(installed, *name, NULL))
			fault = doctor_format("%s is not installed", *name);
	doctor_foreach (package, installed)
		if (doctor_has(series, doctor_name_parse(package->name).series) &&
		    !is_whole(package))
			fault = doctor_format("%s is half installed", package->name);
	if (staying.count)
		fault = doctor_format("%s is still installed", staying.items[0].name);
	if (fault)
		printf("The switch is incomplete: %s.\n", fault);
	return !fault;
}

DoctorDriverPackages doctor_foreign_rivals(const DoctorMove *move, DoctorDriverPackages installed)
{
	DoctorStrings series = doctor_series_of(move->toolkits);
	DoctorDriverPackages rivals = { 0 };

	doctor_foreach (package, installed) {
		DoctorName name = doctor_name_parse(package->name);
		bool needs_driver = name.branch || (name.series && !*name.part);

		if ((move->to.version && needs_driver) || doctor_has(series, name.series) ||
		    doctor_has(move->toolkits, package->name))
			doctor_push(&rivals, *package);
	}
	return rivals;
}

/* Lists those of the `saved` packages that are not as they were, and the paths that differ. */
DOCTOR_MUST_CHECK static bool find_lost(const DoctorHost *host, DoctorDriverPackages saved,
					DoctorDriverPackages *lost, DoctorStrings *overwritten)
{
	DoctorStrings changed_before = doctor_way_back_changed(DOCTOR_WAY_BACK);
	DoctorDriverPackages installed;

	*lost = (DoctorDriverPackages){ 0 };
	if (!doctor_database_list_all(host, &installed))
		return false;
	doctor_foreach (file, saved) {
		DoctorDriverPackages same = { 0 };
		DoctorChangedPaths changed;

		doctor_foreach (package, installed)
			if (doctor_equal(package->name, file->name) &&
			    doctor_equal(package->full_version, file->full_version) &&
			    is_whole(package))
				doctor_push(&same, *package);
		if (!doctor_database_changed(host, same, &changed))
			return false;

		size_t before = overwritten->count;

		doctor_foreach (path, changed.unexpected)
			if (!doctor_has(changed_before, *path))
				doctor_push(overwritten, *path);
		if (!same.count || overwritten->count > before)
			doctor_push(lost, *file);
	}
	return true;
}

/* Neither dpkg nor rpm turns a folder into a link, or a link into a folder. */
DOCTOR_MUST_CHECK static bool clear_toolkit_paths(const DoctorHost *host,
						  DoctorDriverPackages files)
{
	DoctorPackagedPaths paths = { 0 };
	struct stat status;

	doctor_foreach (file, files)
		if (doctor_foreign_series(file->name) && !doctor_database_paths(host, file, &paths))
			return false;
	doctor_foreach (path, paths) {
		const char *aside = doctor_format("%s.gpu-stack-old", path->path);

		if (!doctor_after(path->path, DOCTOR_DEFAULT_CUDA "-") ||
		    lstat(path->path, &status) != 0 || S_ISDIR(status.st_mode) == path->is_folder ||
		    (!S_ISREG(status.st_mode) && remove(path->path) == 0))
			continue;
		if (rename(path->path, aside) != 0)
			return !doctor_fail("cannot move %s to %s: %s", path->path, aside,
					    strerror(errno));
		printf("What no package owned in %s is now in %s.\n", path->path, aside);
	}
	return true;
}

/*
 * The packages' scripts would delete the saved modules and compile them again, which takes minutes
 * and may fail. So they find a dkms that does nothing. rpm's scripts leave built modules alone.
 */
DOCTOR_MUST_CHECK static bool reinstall(const DoctorHost *host, DoctorDriverPackages files)
{
	const char *path = doctor_format("%s", getenv("PATH"));
	int result = doctor_write("", IDLE_DKMS "/dkms", "#!/bin/sh\n", 0755);

	if (result < 0)
		return !doctor_fail("cannot write in " IDLE_DKMS ": %s", strerror(-result));
	setenv("PATH", doctor_format(IDLE_DKMS ":%s", path), true);

	bool unpacked = clear_toolkit_paths(host, files) && doctor_database_install(host, files);

	doctor_database_configure_these(host, doctor_packages_names(files));
	setenv("PATH", path, true);
	return unpacked && doctor_way_back_restore_changed(DOCTOR_WAY_BACK, "/");
}

DOCTOR_MUST_CHECK static bool restore_modules(const DoctorHost *host, const DoctorMove *move)
{
	return !move->to.version || doctor_way_back_restore_modules(host);
}

bool doctor_foreign_put_back(const DoctorHost *host, const DoctorMove *move,
			     DoctorDriverPackages saved)
{
	DoctorDriverPackages installed, lost;
	DoctorStrings overwritten = { 0 };

	if (!doctor_database_list_all(host, &installed) ||
	    !doctor_database_uninstall(host, doctor_foreign_rivals(move, installed)))
		return false;
	doctor_strays_delete();
	if (!find_lost(host, saved, &lost, &overwritten))
		return false;
	/* rpm would take our settings for the administrator's edits, and keep them. */
	doctor_foreach (path, overwritten)
		if (!doctor_uses_dpkg(host))
			unlink(*path);
	if (!restore_modules(host, move) ||
	    (lost.count && (!reinstall(host, lost) || !restore_modules(host, move))))
		return false;
	doctor_database_configure(host, !move->in_hook);
	doctor_ignore_failure(doctor_run_function(DOCTOR_ARGV("drop_unused_sources"),
						  (DoctorStep){ .quiet = true }));
	if (!find_lost(host, saved, &lost, &overwritten))
		return false;
	return !lost.count || !doctor_fail("%s could not be put back", lost.items[0].name);
}

/* NVIDIA's `cuda` leaves with its driver, and may have been all that asked for its toolkit. */
static void protect_toolkits(const DoctorHost *host)
{
	DoctorStrings toolkits = { 0 };

	doctor_foreach (package, host->system.packages)
		if (doctor_after(package->name, "cuda-toolkit-") &&
		    doctor_foreign_series(package->name))
			doctor_push(&toolkits, package->name);
	if (toolkits.count)
		doctor_ignore_failure(
			doctor_run_quietly(doctor_command("apt-mark manual", toolkits)));
}

void doctor_foreign_settle(const DoctorHost *host)
{
	protect_toolkits(host);
	/* Without its journal, a copy that is half deleted is never used. */
	unlink(DOCTOR_REPLACED "/journal");
	doctor_delete(DOCTOR_REPLACED);
	if (link(DOCTOR_JOURNAL, DOCTOR_WAY_BACK "/journal") == 0 || errno == EEXIST)
		rename(DOCTOR_WAY_BACK, DOCTOR_REPLACED);
}

/* Returns a clause that says why the saved packages no longer suit the host, or NULL. */
static const char *why_outdated(const DoctorHost *host, const DoctorMove *move,
				DoctorDriverPackages installed, DoctorDriverPackages saved)
{
	doctor_foreach (file, saved)
		if (doctor_packages_find(installed, file->name, NULL))
			return doctor_format("%s is installed again", file->name);
	doctor_foreach (kernel, host->kernels.installed)
		if (kernel->module_path && !doctor_has(move->kernels, kernel->release) &&
		    move->old_kernels.count)
			return doctor_format("they have no module for kernel %s", kernel->release);

	DoctorStrings unmet =
		doctor_unmet_dependencies(host, doctor_foreign_rivals(move, installed), saved);

	doctor_foreach (line, unmet)
		fprintf(stderr, "%s\n", *line);
	return unmet.count ? "those dependencies would be unmet" : NULL;
}

bool doctor_foreign_reopen(const DoctorHost *host, DoctorMove *move)
{
	DoctorDriverPackages installed, saved;
	DoctorNeeds needs = { 0 };

	if (!doctor_journal_read_file(DOCTOR_REPLACED "/journal", move) ||
	    !doctor_way_back_packages(host, DOCTOR_REPLACED, &saved) ||
	    !doctor_database_list_all(host, &installed))
		return false;

	const char *why = why_outdated(host, move, installed, saved);

	if (why)
		return !doctor_fail("the packages in " DOCTOR_REPLACED
				    " cannot come back, as %s; fix that, or "
				    "install them from their own repository",
				    why);
	doctor_push(&needs, (DoctorNeed){ "/usr/lib", doctor_packages_bytes(saved) });

	DoctorReport report = doctor_check_room(host, needs);

	doctor_print_findings(stderr, &report, DOCTOR_REFUSE);
	if (doctor_count_findings(&report, DOCTOR_REFUSE))
		return false;
	move->in_hook = false;
	doctor_journal_close();
	if (doctor_make_folders("", DOCTOR_MOVE_FOLDER) < 0 ||
	    rename(DOCTOR_REPLACED, DOCTOR_WAY_BACK) != 0)
		return !doctor_fail("cannot move " DOCTOR_REPLACED " to " DOCTOR_WAY_BACK);
	if (doctor_journal_write(move, DOCTOR_UNDOING))
		return true;
	rename(DOCTOR_WAY_BACK, DOCTOR_REPLACED);
	return false;
}
