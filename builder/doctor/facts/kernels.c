/* Gathers the installed kernels and their NVIDIA modules, and finds which boots next. */
#include <fnmatch.h>
#include <string.h>

#include "builder/doctor/facts/configuration-files.h"
#include "builder/doctor/facts/gather.h"
#include "builder/doctor/facts/modinfo.h"

static const char *version_on_record(const DoctorHost *host, const DoctorKernel *kernel)
{
	/* A link in weak-updates leads to the kernel that the module was built for. */
	const char *real = doctor_resolve(host->root, kernel->module_path);
	const char *below = real ? strstr(real, "/lib/modules/") : NULL;
	DoctorStrings parts = doctor_split(below, "/");
	const char *record = doctor_first_file(
		host, doctor_format("/var/lib/dkms/nvidia*/kernel-%s-%s",
				    parts.count > 2 ? parts.items[2] : kernel->release,
				    doctor_host_architecture(host)->name));

	return record ? doctor_version_find(doctor_read_link(host->root, record)) : NULL;
}

/* A compressed module is known only by DKMS's record, and by the name that its packager gave it. */
static void describe_module(const DoctorHost *host, DoctorKernel *kernel)
{
	DoctorModinfo info = doctor_read_modinfo(host->root, kernel->module_path);

	kernel->module_version = info.version ? info.version : version_on_record(host, kernel);
	kernel->module_changed = doctor_arrived_at(host, kernel->module_path);
	kernel->module_is_empty = info.is_empty;
	if (doctor_equal(info.license, "NVIDIA"))
		kernel->module_flavour = DOCTOR_PROPRIETARY;
	else if (doctor_equal(info.license, "Dual MIT/GPL") ||
		 doctor_contains(kernel->module_path, "-open/") ||
		 doctor_contains(kernel->module_path, "-open.ko"))
		kernel->module_flavour = DOCTOR_OPEN;
}

static const char *find_module_in(const DoctorHost *host, DoctorStrings folders)
{
	/* These leave out nvidia-uvm and nvidiafb. */
	static const char names[] = "nvidia.ko* nvidia-current.ko* nvidia-current-open.ko* "
				    "nvidia_[0-9][0-9][0-9].ko* nvidia-*[0-9x].ko*";
	DoctorStrings paths = { 0 };

	doctor_foreach (folder, folders)
		doctor_foreach (name, doctor_list(host->root, *folder))
			doctor_push(&paths, doctor_format("%s/%s", *folder, *name));
	doctor_foreach (name, doctor_words(names))
		doctor_foreach (path, paths)
			if (fnmatch(*name, doctor_base_name(*path), 0) == 0 &&
			    doctor_exists(host->root, *path))
				return *path;
	return NULL;
}

static const char *find_module(const DoctorHost *host, const char *release)
{
	/* These are in depmod's order. */
	static const char folders[] = "updates/dkms updates updates/* extra extra/* weak-updates "
				      "weak-updates/* kernel/drivers/video kernel/nvidia* nvidia*";

	doctor_foreach (folder, doctor_words(folders)) {
		const char *pattern = doctor_format("/lib/modules/%s/%s", release, *folder);
		const char *path = find_module_in(host, doctor_glob(host->root, pattern));

		if (path)
			return path;
	}
	return NULL;
}

static const char *find_compiler(const DoctorHost *host, const char *release)
{
	const char *header =
		doctor_format("/lib/modules/%s/build/include/generated/compile.h", release);
	/* The compiler is named in the first lines of a configuration. */
	const char *texts[] = {
		doctor_read_bytes(host->root, doctor_format("/boot/config-%s", release), 512, NULL),
		doctor_read(host->root, header),
		doctor_equal(release, host->kernels.running_release)
			? doctor_read(host->root, "/proc/version")
			: NULL,
	};

	for (size_t i = 0; i < DOCTOR_COUNT(texts); i++) {
		const char *gcc = texts[i] ? strstr(texts[i], "gcc") : NULL;

		if (gcc)
			return doctor_version_find(doctor_copy(gcc, strcspn(gcc, "\n")));
	}
	return NULL;
}

/* A machine that only builds modules has the headers and no image. */
static const char *find_package_version(const DoctorHost *host, const char *release)
{
	doctor_foreach (package, host->system.packages)
		if (doctor_equal(doctor_deb_kernel(package->name), release))
			return package->version;
	return doctor_headers_version(host, release);
}

static DoctorKernel describe_kernel(const DoctorHost *host, const char *release)
{
	DoctorKernel kernel = {
		.release = release,
		.compiler = find_compiler(host, release),
		.package_version = host->system.manager == DOCTOR_APT
					   ? find_package_version(host, release)
					   : NULL,
		.has_headers = doctor_is_folder(host->root,
						doctor_format("/lib/modules/%s/build", release)),
		.module_path = find_module(host, release),
		/* Both logs go away when a build succeeds. */
		.build_log = doctor_first_file(
			host, doctor_format("/var/log/gpu-stack-build-%s.log "
					    "/var/lib/dkms/nvidia*/*/build/make.log",
					    release)),
		.initramfs = doctor_first_file(
			host,
			doctor_format("/boot/initrd.img-%s /boot/initramfs-%s.img /boot/initrd-%s",
				      release, release, release)),
	};
	struct stat status;

	if (kernel.module_path)
		describe_module(host, &kernel);
	if (kernel.initramfs && doctor_stat(host->root, kernel.initramfs, &status)) {
		kernel.initramfs_changed = status.st_mtime;
		kernel.initramfs_size = status.st_size;
	}
	return kernel;
}

/* SUSE's kernels for Arm are called Image. */
static bool has_kernel_image(const DoctorHost *host, const char *release)
{
	doctor_foreach (name, doctor_words("vmlinuz Image"))
		if (doctor_exists(host->root, doctor_format("/boot/%s-%s", *name, release)) ||
		    doctor_exists(host->root, doctor_format("/lib/modules/%s/%s", release, *name)))
			return true;
	return false;
}

/* A removed kernel often leaves its folder behind, so where there are images only those count. */
static DoctorStrings find_releases(const DoctorHost *host)
{
	DoctorStrings all = { 0 }, bootable = { 0 };
	bool any_image = false;

	doctor_foreach (name, doctor_list(host->root, "/lib/modules")) {
		const char *folder = doctor_format("/lib/modules/%s", *name);

		if (!*doctor_version_prefix(*name, 1) || !doctor_is_folder(host->root, folder))
			continue;

		bool has_image = has_kernel_image(host, *name);

		any_image |= has_image;
		doctor_push(&all, *name);
		if (has_image || doctor_equal(*name, host->kernels.running_release))
			doctor_push(&bootable, *name);
	}

	DoctorStrings releases = any_image ? bootable : all;

	doctor_version_sort(&releases);
	return releases;
}

/* A later file wins, and may build on the earlier value. */
static const char *grub_setting(const DoctorHost *host, const char *key)
{
	const char *last = NULL, *earlier = doctor_format("$%s", key);

	doctor_foreach (path,
			doctor_find_files(host, "/etc/default/grub /etc/default/grub.d/*.cfg")) {
		const char *entry = doctor_setting(doctor_read(host->root, *path), key);
		const char *use = entry ? strstr(entry, earlier) : NULL;

		if (use)
			last = doctor_format("%.*s%s%s", (int)(use - entry), entry,
					     last ? last : "", use + strlen(earlier));
		else if (entry)
			last = entry;
	}
	return last;
}

/* Ubuntu's GRUB can put some flavours first, which is how a kernel with 64 KiB pages is chosen. */
static const DoctorKernel *first_in_menu(const DoctorHost *host)
{
	DoctorStrings endings = { 0 };
	const DoctorKernel *newest = NULL;

	if (doctor_equal(host->system.family, "ubuntu"))
		doctor_foreach (flavour, doctor_words(grub_setting(host, "GRUB_FLAVOUR_ORDER")))
			doctor_push(&endings, doctor_format("-%s", *flavour));
	doctor_push(&endings, "");
	for (size_t i = 0; i < endings.count && !newest; i++)
		doctor_foreach (kernel, host->kernels.installed)
			if (doctor_ends_with(kernel->release, endings.items[i]))
				newest = kernel;
	return newest;
}

/* GRUB boots the first kernel in its menu unless its default names another. */
static const DoctorKernel *find_next(DoctorHost *host)
{
	const char *path = doctor_first_file(host, "/boot/grub2/grubenv /boot/grub/grubenv");
	const char *saved = path ? doctor_read(host->root, path) : NULL;
	const char *entry = grub_setting(host, "GRUB_DEFAULT");
	const char *once = doctor_setting(saved, "next_entry");
	const DoctorKernel *named = NULL;

	host->kernels.next_is_chosen_once = once && *once;
	if (host->kernels.next_is_chosen_once)
		entry = once;
	else if (!entry || doctor_equal(entry, "saved"))
		entry = doctor_setting(saved, "saved_entry");
	doctor_foreach (kernel, host->kernels.installed)
		if (doctor_contains(entry, kernel->release) &&
		    (!named || strlen(kernel->release) > strlen(named->release)))
			named = kernel;
	return named ? named : first_in_menu(host);
}

void doctor_gather_kernels(DoctorHost *host)
{
	DoctorKernels *kernels = &host->kernels;

	if (host->system.place != DOCTOR_MACHINE)
		kernels->running_release = NULL;
	doctor_foreach (release, find_releases(host))
		doctor_push(&kernels->installed, describe_kernel(host, *release));
	doctor_foreach (kernel, kernels->installed)
		if (doctor_equal(kernel->release, kernels->running_release))
			kernels->running = kernel;
	kernels->next = find_next(host);
	doctor_foreach (kernel, kernels->installed)
		if (kernel == kernels->running || kernel == kernels->next)
			doctor_read_kernel_build(host, kernel);
	doctor_foreach (line, doctor_lines(doctor_read(host->root, DOCTOR_WAITING_KERNELS))) {
		DoctorStrings words = doctor_words(*line);

		if (words.count >= 2 && doctor_version_valid(words.items[1]))
			doctor_push(&kernels->waiting,
				    (DoctorKernel){ .release = words.items[0],
						    .awaited_driver = words.items[1],
						    .package_version = words.items[2] });
	}
}
