#include "builder/doctor/move/room.h"

#include "builder/doctor/base/files.h"
#include "builder/doctor/move/modules.h"

#define MIB (1LL << 20)

/* All are in bytes. `modules` is for every kernel together. */
typedef struct {
	long long packages, sources, downloads, modules;
} Sizes;

static Sizes new_sizes(const DoctorHost *host, const DoctorMove *move,
		       DoctorDriverPackages installed, DoctorDriverPackages files)
{
	Sizes sizes = { 0 };
	struct stat status;

	doctor_foreach (name, move->packages) {
		const DoctorDriverPackage *file = doctor_packages_find(files, *name, NULL);
		const DoctorCatalogPackage *listed =
			doctor_catalog_package(&host->offered, *name, move->to.version);
		long long bytes = file		? file->bytes
				  : files.count ? 0
				  : listed	? listed->installed_bytes
						: doctor_packages_bytes(installed) /
						     (long long)move->packages.count;

		*(doctor_name_parse(*name).module ? &sizes.sources : &sizes.packages) += bytes;
		if (!files.count)
			sizes.downloads += listed ? listed->download_bytes : bytes;
	}
	doctor_foreach (path, doctor_modules_files(NULL))
		if (doctor_stat("", *path, &status))
			sizes.modules += status.st_size;
	return sizes;
}

static void need(DoctorNeeds *needs, const char *path, long long bytes)
{
	doctor_push(needs, (DoctorNeed){ .path = path, .bytes = bytes });
}

DoctorNeeds doctor_switch_needs(const DoctorHost *host, const DoctorMove *move,
				DoctorDriverPackages installed, DoctorDriverPackages files)
{
	Sizes sizes = new_sizes(host, move, installed, files);
	DoctorNeeds needs = { 0 };
	long long image = 0;

	/* The new files are unpacked before the old ones go. */
	need(&needs, "/usr/lib", sizes.packages);
	need(&needs, "/usr/src", sizes.sources);
	need(&needs, "/lib/modules", sizes.modules);
	need(&needs, DOCTOR_DKMS_TREE, 2 * sizes.modules);
	need(&needs, doctor_uses_dpkg(host) ? "/var/lib/dpkg" : "/var/lib/rpm", 2 * MIB);
	need(&needs, "/etc", MIB / 4);
	doctor_foreach (path, doctor_words("/usr/bin /usr/share /lib/firmware /var/log /tmp"))
		need(&needs, *path, 0);
	doctor_foreach (kernel, host->kernels.installed)
		if (kernel->initramfs_size > image)
			image = kernel->initramfs_size;
	/* Each image is put together unpacked, then written beside the old one. */
	if (image) {
		need(&needs, "/var/tmp", 3 * image);
		need(&needs, "/boot", image + image / 20);
	}
	return needs;
}

DoctorNeeds doctor_move_needs(const DoctorHost *host, const DoctorMove *move,
			      DoctorDriverPackages installed, DoctorDriverPackages files)
{
	Sizes sizes = new_sizes(host, move, installed, files);
	DoctorNeeds needs = doctor_switch_needs(host, move, installed, files);
	long long old = move->without_way_back ? 0 : doctor_packages_bytes(installed);

	/* The sources are unpacked, then copied and compiled with debugging information. */
	need(&needs, DOCTOR_MOVE_FOLDER, sizes.downloads + 6 * sizes.sources + sizes.modules);
	if (old) {
		need(&needs, DOCTOR_MOVE_FOLDER, old + 2 * sizes.modules + DOCTOR_SPARE_BYTES);
		need(&needs, "/usr/lib", old + DOCTOR_SPARE_BYTES);
	}
	return needs;
}
