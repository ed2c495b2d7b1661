/*
 * Finds the loaded driver's files, and their places in a container. No hook makes links or runs
 * ldconfig there, so a library is mounted under each of its names, where the loader looks anyway.
 */
#include <string.h>

#include "builder/doctor/facts/cdi.h"
#include "builder/doctor/facts/gather.h"

#define X_MODULE_FOLDERS "/usr/lib/xorg/modules /usr/lib64/xorg/modules"
/* The rest of the driver's libraries end in its version. */
#define UNVERSIONED "libnvidia-api.so* libnvidia-nvvm*.so*"
/* These are for the switches, and their packages come and go without the driver's. */
#define NOT_THE_DRIVERS "libnvidia-nscq* libnvsdm* libnvfm*"
#define PROGRAMS                                                                                   \
	"nvidia-smi nvidia-debugdump nvidia-persistenced nvidia-cuda-mps-control "                 \
	"nvidia-cuda-mps-server"
/* Our packages put this before the names that a distribution's packages may have. */
#define OUR_PREFIX "gpu-stack-"

/*
 * Each is looked for below /etc and /usr/share, and goes where NVIDIA's toolkit would put it. Where
 * a name has an architecture, the 32-bit one is left out.
 */
static const struct {
	const char *folder, *names, *container_top;
} data_files[] = {
	{ "OpenCL/vendors", "nvidia.icd", "/etc" },
	{ "vulkan/icd.d", "nvidia_icd.json nvidia_icd.*64.json nvidia_layers.json", "/etc" },
	{ "vulkan/implicit_layer.d", "nvidia_layers.json", "/etc" },
	{ "vulkansc/icd.d", "nvidia_icd_vksc.json nvidia_icd_vksc.*64.json", "/etc" },
	{ "glvnd/egl_vendor.d", "10_nvidia.json", "/usr/share" },
	{ "nvidia", "nvoptix.bin nvidia-application-profiles-*-rc", "/usr/share" },
};

typedef struct {
	const DoctorHost *host;
	/* The folders that may hold the libraries, and the one above the driver's bin and share. */
	DoctorStrings folders;
	const char *prefix;
	DoctorCdiMounts mounts;
} Search;

/* An image may be of any family. */
static const char *library_folders(const DoctorHost *host)
{
	return doctor_format("%s " DOCTOR_CDI_LIBRARIES, doctor_multiarch_folder(host));
}

/* Mounts `path` as `name` in each of the folders, unless an earlier file has that place. */
static void add(Search *search, const char *path, const char *folders, const char *name)
{
	const char *root = search->host->root, *real = doctor_resolve(root, path);

	if (!real || doctor_is_folder(root, real))
		return;
	doctor_foreach (folder, doctor_words(folders)) {
		DoctorCdiMount mount = { real, doctor_format("%s/%s", *folder, name) };
		bool is_taken = false;

		doctor_foreach (other, search->mounts)
			is_taken |= doctor_equal(other->container_path, mount.container_path);
		if (!is_taken)
			doctor_push(&search->mounts, mount);
	}
}

static void add_matches(Search *search, const char *folder, const char *patterns,
			const char *container_folders)
{
	doctor_foreach (name, doctor_list(search->host->root, folder)) {
		const char *usual = doctor_after(*name, OUR_PREFIX);

		if (doctor_matches(*name, patterns))
			add(search, doctor_format("%s/%s", folder, *name), container_folders,
			    usual ? usual : *name);
	}
}

static bool is_of_loaded_driver(const DoctorHost *host, const char *path)
{
	const char *real = doctor_resolve(host->root, path);

	return real &&
	       (doctor_ends_with(real, doctor_format(".so.%s", host->driver.loaded)) ||
		doctor_matches(doctor_base_name(real), UNVERSIONED)) &&
	       !doctor_is_32_bit(host, real);
}

/* While rpm switches drivers, a link may still lead to a file of the other, which stays out. */
static void add_libraries(Search *search, const char *folder, const char *below)
{
	const DoctorHost *host = search->host;

	folder = doctor_format("%s%s", folder, below);
	doctor_foreach (name, doctor_list(host->root, folder)) {
		const char *path = doctor_format("%s/%s", folder, *name);

		/* dpkg and rpm keep a file they are unpacking under a longer name. */
		if (!doctor_contains(*name, ".so") ||
		    doctor_matches(*name, NOT_THE_DRIVERS " *.dpkg-* *;*") ||
		    !is_of_loaded_driver(host, path))
			continue;
		doctor_foreach (top, doctor_words(library_folders(host)))
			add(search, path, doctor_format("%s%s", *top, below), *name);
	}
}

/* The loader's first choice may be a stub, or a compat library for a later driver. */
static const char *find_libcuda(const DoctorHost *host)
{
	const DoctorLibrary *library = doctor_host_library(host, "libcuda.so.1");
	DoctorStrings paths = { 0 };

	if (library) {
		if (library->real_path)
			doctor_push(&paths, library->real_path);
		doctor_foreach (path, library->hidden)
			doctor_push(&paths, *path);
	}
	if (host->driver.managed.libcuda)
		doctor_push(&paths, host->driver.managed.libcuda);
	doctor_foreach (path, paths)
		if (!doctor_contains(*path, "/compat/") && is_of_loaded_driver(host, *path))
			return doctor_resolve(host->root, *path);
	return NULL;
}

/* Debian keeps some libraries in a folder below the system's, and the rest in the system's. */
static Search start_search(const DoctorHost *host, const char *libcuda)
{
	const char *folder = doctor_folder_name(libcuda), *top = NULL;
	Search search = { .host = host };

	doctor_push(&search.folders, folder);
	doctor_foreach (usual, doctor_words(library_folders(host)))
		if (doctor_after(folder, *usual))
			doctor_push_once(&search.folders, *usual);
	for (const char *rest = folder; (rest = strstr(rest, "/lib")); rest++)
		top = rest;
	search.prefix = top ? doctor_copy(folder, top - folder) : folder;
	if (doctor_ends_with(search.prefix, "/usr/lib"))
		search.prefix = doctor_folder_name(search.prefix);
	return search;
}

/* A distribution's own EGL platforms are upgraded without our knowledge, so ours are used alone. */
static void add_egl_platforms(Search *search)
{
	bool is_ours = search->host->driver.origin == DOCTOR_FROM_GPU_STACK;

	doctor_foreach (folder, search->folders)
		add_matches(search, doctor_format("%s%s", *folder, is_ours ? "/gpu-stack/egl" : ""),
			    "libnvidia-egl-*.so.[0-9]", library_folders(search->host));
	add_matches(search, doctor_format("%s/share/egl/egl_external_platform.d", search->prefix),
		    is_ours ? OUR_PREFIX "*.json" : "*_nvidia_*.json",
		    "/usr/share/egl/egl_external_platform.d");
}

static void add_x_modules(Search *search)
{
	DoctorStrings folders = doctor_words(X_MODULE_FOLDERS);

	doctor_foreach (folder, folders) {
		doctor_foreach (place, folders) {
			add_matches(search, doctor_format("%s/drivers", *folder), "nvidia_drv.so",
				    doctor_format("%s/drivers", *place));
			add_matches(
				search, doctor_format("%s/extensions", *folder),
				doctor_format("libglxserver_nvidia.so libglxserver_nvidia.so.%s",
					      search->host->driver.loaded),
				doctor_format("%s/extensions", *place));
		}
	}
}

static void add_data(Search *search)
{
	const char *tops[] = { doctor_format("%s/etc", search->prefix), "/etc",
			       doctor_format("%s/share", search->prefix), "/usr/share" };
	const char *firmware =
		doctor_format("/lib/firmware/nvidia/%s", search->host->driver.loaded);

	for (size_t i = 0; i < DOCTOR_COUNT(data_files); i++)
		for (size_t top = 0; top < DOCTOR_COUNT(tops); top++)
			add_matches(search, doctor_format("%s/%s", tops[top], data_files[i].folder),
				    data_files[i].names,
				    doctor_format("%s/%s", data_files[i].container_top,
						  data_files[i].folder));
	add_matches(search, firmware, "*.bin", firmware);
	/* A driver in a folder of its own has these there. */
	add_matches(search, doctor_format("%s%s", search->prefix, doctor_after(firmware, "/lib")),
		    "*.bin", firmware);
	add_matches(search, search->folders.items[0], "nvoptix.bin", "/usr/share/nvidia");
}

DoctorCdiMounts doctor_cdi_mounts(const DoctorHost *host)
{
	const char *libcuda = find_libcuda(host);

	if (!libcuda)
		return (DoctorCdiMounts){ 0 };

	Search search = start_search(host, libcuda);

	/* Programs open both names, and some packagers keep the second in a package of its own. */
	add(&search, libcuda, library_folders(host), "libcuda.so.1");
	add(&search, libcuda, library_folders(host), "libcuda.so");
	doctor_foreach (folder, search.folders) {
		add_libraries(&search, *folder, "");
		add_libraries(&search, *folder, "/vdpau");
		add_libraries(&search, *folder, "/gbm");
	}
	add_matches(&search, doctor_format("%s/bin", search.prefix), PROGRAMS, "/usr/bin");
	add_matches(&search, "/usr/bin", PROGRAMS, "/usr/bin");
	add_egl_platforms(&search);
	add_x_modules(&search);
	add_data(&search);
	return search.mounts;
}
