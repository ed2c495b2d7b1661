#include "builder/doctor/move/way-back.h"

#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/move/modules.h"
#include "builder/doctor/pkgmgr/repack.h"

#define WAY_BACK_FORMAT "1"
#define SAVED_MODULES DOCTOR_WAY_BACK DOCTOR_SAVED_MODULES
#define SAVED_FILES "/files"
#define PACKAGES "/packages"
#define TRIAL DOCTOR_MOVE_FOLDER "/trial"

DOCTOR_MUST_CHECK static bool copy_path(const char *from, const char *to)
{
	struct stat status;

	if (lstat(from, &status) != 0 ||
	    (doctor_make_folders("", doctor_folder_name(to)) == 0 &&
	     doctor_run_quietly(DOCTOR_ARGV("cp", "-a", "-T", from, to))))
		return true;
	return !doctor_fail("cannot copy %s to %s", from, to);
}

static DoctorStrings module_paths(void)
{
	DoctorStrings paths = doctor_modules_of_any_packager();

	doctor_push(&paths, DOCTOR_MODULES_BUILT);
	return paths;
}

/* Returns lines that differ whenever a module or DKMS's entry for it does. */
static const char *module_stamps(void)
{
	const char *const *find = doctor_script(
		"find \"$@\" -type l -printf '%p %l\\n' -o -type f -printf '%p %s %T@\\n' "
		"2>/dev/null | LC_ALL=C sort",
		module_paths());
	const char *stamps;

	return doctor_run(find, &stamps) == 0 ? doctor_trim(stamps) : NULL;
}

DOCTOR_MUST_CHECK static bool save_modules(void)
{
	const char *stamps = module_stamps();

	doctor_foreach (path, module_paths())
		if (!copy_path(*path, doctor_format(SAVED_MODULES "%s", *path)))
			return false;
	return doctor_list_write(DOCTOR_WAY_BACK "/module-paths", module_paths()) &&
	       doctor_list_write(DOCTOR_WAY_BACK "/module-stamps", doctor_split(stamps, "\n"));
}

/* Another packager's rpm may be of a format that cannot be repacked, which a small one shows. */
DOCTOR_MUST_CHECK static bool can_be_unpacked(const DoctorHost *host)
{
	DoctorDriverPackages files;
	bool unpacks = doctor_way_back_packages(host, DOCTOR_WAY_BACK, &files);

	doctor_foreach (file, files) {
		if (unpacks && file->bytes <= DOCTOR_SPARE_BYTES &&
		    !doctor_name_parse(file->name).branch)
			unpacks = doctor_database_extract(host, file->file, TRIAL);
		doctor_delete(TRIAL);
	}
	return unpacks;
}

bool doctor_way_back_save(DoctorDriver driver, const DoctorHost *host,
			  DoctorDriverPackages installed, DoctorStrings changed)
{
	doctor_delete(DOCTOR_WAY_BACK);
	if (!doctor_list_write(DOCTOR_WAY_BACK "/changed", changed) || !save_modules())
		return false;
	doctor_foreach (path, changed)
		if (!copy_path(*path, doctor_format(DOCTOR_WAY_BACK SAVED_FILES "%s", *path)))
			return false;
	if (doctor_make_folders("", DOCTOR_WAY_BACK PACKAGES) != 0)
		return !doctor_fail("cannot make " DOCTOR_WAY_BACK PACKAGES);
	doctor_foreach (package, installed)
		if (doctor_is_cancelled() ||
		    !doctor_repack(host, package, changed, DOCTOR_WAY_BACK PACKAGES))
			return false;
	if (installed.count && !doctor_uses_dpkg(host) && !can_be_unpacked(host))
		return false;
	if (!driver.version)
		return true;
	return doctor_list_write(DOCTOR_WAY_BACK "/driver",
				 doctor_words(doctor_format("format=" WAY_BACK_FORMAT
							    " version=%s module=%s prebuilt=%s",
							    driver.version, driver.module,
							    driver.prebuilt ? "yes" : "no")));
}

DoctorDriver doctor_way_back_driver(const char *folder)
{
	const char *text = doctor_read("", doctor_format("%s/driver", folder));
	DoctorDriver driver = { doctor_setting(text, "version"), doctor_setting(text, "module"),
				doctor_equal(doctor_setting(text, "prebuilt"), "yes") };

	if (!doctor_equal(doctor_setting(text, "format"), WAY_BACK_FORMAT) ||
	    !doctor_version_valid(driver.version) || !driver.module)
		return (DoctorDriver){ 0 };
	return driver;
}

bool doctor_way_back_packages(const DoctorHost *host, const char *folder,
			      DoctorDriverPackages *files)
{
	if (!doctor_database_describe_all(
		    host, doctor_glob("", doctor_format("%s" PACKAGES "/*", folder)), files))
		return false;
	return files->count || !doctor_fail("%s" PACKAGES " has no packages", folder);
}

DoctorStrings doctor_way_back_changed(const char *folder)
{
	return doctor_list_read(doctor_format("%s/changed", folder));
}

bool doctor_way_back_restore_changed(const char *folder, const char *prefix)
{
	doctor_foreach (path, doctor_way_back_changed(folder)) {
		if (!doctor_after(*path, prefix))
			continue;
		/* The package manager may have set the stand-in beside the file, too. */
		unlink(doctor_format("%s.rpmnew", *path));
		unlink(doctor_format("%s.dpkg-dist", *path));
		unlink(*path);
		if (!copy_path(doctor_format("%s" SAVED_FILES "%s", folder, *path), *path))
			return false;
	}
	return true;
}

bool doctor_way_back_restore_modules(const DoctorHost *host)
{
	if (!doctor_equal(module_stamps(),
			  doctor_trim(doctor_read("", DOCTOR_WAY_BACK "/module-stamps")))) {
		doctor_foreach (path, module_paths())
			doctor_delete(*path);
		doctor_foreach (path, doctor_list_read(DOCTOR_WAY_BACK "/module-paths"))
			if (!copy_path(doctor_format(SAVED_MODULES "%s", *path), *path))
				return false;
	}
	/* An earlier try may have been cut off just before this. */
	doctor_foreach (kernel, host->kernels.installed)
		doctor_ignore_failure(
			doctor_run_quietly(DOCTOR_ARGV("depmod", "-a", kernel->release)));
	return true;
}

void doctor_way_back_keep(void)
{
	if (!doctor_exists("", DOCTOR_WAY_BACK "/driver"))
		return;
	/* Without its title, a copy that is half deleted is never used. */
	unlink(DOCTOR_PREVIOUS "/driver");
	doctor_delete(DOCTOR_PREVIOUS);
	rename(DOCTOR_WAY_BACK, DOCTOR_PREVIOUS);
	/* DKMS's entries have the modules too. */
	doctor_delete(DOCTOR_PREVIOUS DOCTOR_SAVED_MODULES "/lib");
}
