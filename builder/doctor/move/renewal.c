#include "builder/doctor/move/renewal.h"

#include "builder/doctor/base/files.h"
#include "builder/doctor/move/strays.h"
#include "builder/doctor/pkgmgr/commands.h"
#include "builder/doctor/pkgmgr/repack.h"

#define SAVED_CATALOG DOCTOR_MOVE_FOLDER "/catalog"

bool doctor_renewal_begin(const DoctorHost *host)
{
	DoctorDriverPackages installed;
	DoctorChangedPaths changed;
	DoctorMove move = { 0 };

	if (doctor_database_list_catalog(host, &installed) &&
	    doctor_database_changed(host, installed, &changed) &&
	    doctor_strays_note(host, (DoctorDriverPackages){ 0 }, installed) &&
	    doctor_make_folders("", SAVED_CATALOG) == 0 &&
	    (!installed.count ||
	     doctor_repack(host, installed.items, changed.all, SAVED_CATALOG)) &&
	    doctor_reserve_room(0) && doctor_journal_write(&move, DOCTOR_RENEWING))
		return true;
	doctor_journal_close();
	return false;
}

DOCTOR_MUST_CHECK static bool mend_catalog(const DoctorHost *host)
{
	DoctorStrings saved = doctor_glob("", SAVED_CATALOG "/*");
	DoctorChangedPaths changed;
	DoctorDriverPackages installed, files = { 0 };

	if (!doctor_database_list_catalog(host, &installed) ||
	    !doctor_database_changed(host, installed, &changed))
		return false;

	bool is_whole = installed.count == 1 && !installed.items[0].broken;

	doctor_foreach (path, changed.unexpected)
		is_whole &= !doctor_after(*path, "/usr/share/gpu-stack/");
	if (is_whole || !saved.count)
		return true;
	/* Any release of the catalog will do, since the next run renews it. */
	doctor_push(&files, (DoctorDriverPackage){ .file = saved.items[0] });
	return doctor_database_install(host, files);
}

void doctor_renewal_end(const DoctorHost *host, bool went_well)
{
	doctor_release_room();
	if (!went_well) {
		doctor_strays_delete_temporary();
		if (!mend_catalog(host))
			return;
		doctor_database_configure(host, true);
	}
	doctor_journal_close();
}

bool doctor_renew_catalog(const DoctorHost *host)
{
	doctor_database_wait(host);
	if (!doctor_renewal_begin(host))
		return false;

	bool renewed = doctor_manager_update_catalog(host);

	doctor_renewal_end(host, renewed);
	return renewed;
}
