/*
 * Holds the facts about a host. Gathering only reads, and judges nothing; the rules look at these
 * structs and never at a file. A string that could not be found out is NULL, and a number 0.
 */
#pragma once

#include <time.h>

#include "builder/doctor/compat/catalog.h"
#include "builder/doctor/facts/build-tools.h"
#include "builder/doctor/facts/bus.h"
#include "builder/doctor/facts/card-state.h"
#include "builder/doctor/facts/configuration.h"
#include "builder/doctor/facts/integrity.h"
#include "builder/doctor/facts/kernels.h"
#include "builder/doctor/facts/outside.h"

#define DOCTOR_SETTINGS_FILE "/etc/gpu-stack/doctor.conf"
#define DOCTOR_GPUS_VARIABLE "GPU_STACK_GPUS"
#define DOCTOR_INSTALLED_FOLDER "/usr/share/gpu-stack/installed"
#define DOCTOR_DEFAULT_CUDA "/usr/local/cuda"
/* All that belongs to the move of the driver that is under way. */
#define DOCTOR_MOVE_FOLDER "/var/lib/gpu-stack/move"
#define DOCTOR_JOURNAL DOCTOR_MOVE_FOLDER "/journal"
#define DOCTOR_PREFERENCE_FILE "/var/lib/gpu-stack/driver"
#define DOCTOR_FAILED_UPDATES "/var/lib/gpu-stack/failed-updates"
#define DOCTOR_BUILD_MODULES "/usr/lib/gpu-stack/build-modules"
#define DOCTOR_MODULE_CERTIFICATE "/usr/share/gpu-stack/gpu-stack-modules.der"
/* Each line has a held kernel's release, the driver's version, and under dpkg the kernel's. */
#define DOCTOR_WAITING_KERNELS "/var/lib/gpu-stack/waiting-kernels"
#define DOCTOR_SHIM_KEYS "/var/lib/shim-signed/mok"

typedef enum {
	DOCTOR_MACHINE, /* booted, virtual or not */
	DOCTOR_CHROOT,	/* an image: what runs now belongs to another system */
	DOCTOR_CONTAINER,
	DOCTOR_WSL,
} DoctorPlace;

typedef enum {
	DOCTOR_APT,
	DOCTOR_YUM,
	DOCTOR_DNF,
	DOCTOR_ZYPPER
} DoctorManager;

typedef enum {
	DOCTOR_NOWHERE,
	DOCTOR_FROM_GPU_STACK,
	DOCTOR_FROM_RUNFILE,
	DOCTOR_FROM_OTHERS, /* another packager's */
	DOCTOR_FROM_OUTSIDE /* lent by the container's host, Windows or a cluster */
} DoctorOrigin;

typedef struct {
	const char *name, *version;
	bool is_unfinished; /* unpacked or half installed, and not configured */
} DoctorPackage;

typedef struct {
	const char *name;
	/* `id` is the distribution's own; `family` is its name in distros.tsv, where it has one. */
	const char *id, *family, *version, *description;
	const char *release; /* the family's version that this one is, or is derived from */
	const char *architecture, *glibc;
	/* What shows that this is a Jetson, such as its model. */
	const char *jetson;
	DoctorPlace place;
	bool has_mounted_libcuda;
	DoctorManager manager;
	time_t booted;
	/* The installed debs that concern the stack. Reading rpm's database would need librpm. */
	DOCTOR_ARRAY(DoctorPackage) packages;
	/* The names of our packages whose files are on disk, even in the middle of a transaction.
	 */
	DoctorStrings own_packages;
	/* Whose kernel packages the host has. Debian's and Ubuntu's derivatives have theirs. */
	const char *kernel_vendor;
	/* Whether the package manager has our hook that brings prebuilt modules with a kernel. */
	bool brings_modules;
	bool has_dkms;
	bool has_dkms_source; /* EPEL or Package Hub */
	bool sees_processes, runs_fabric_manager;
	const char *display_server;
} DoctorSystem;

typedef struct {
	const char *driver, *file;
	int line;
} DoctorXorgDevice;

typedef struct DoctorPathEntry DoctorPathEntry;

typedef struct {
	DoctorOrigin origin;
	/* The installed version and module flavour, by the best evidence. */
	const char *version, *module;
	bool prebuilt;
	/* The versions of the loaded module and of the two libraries, which may differ. */
	const char *loaded, *libcuda, *libnvml;
	const char *loaded_module; /* its flavour */
	const char *uninstaller, *runfile_version;
	DoctorStrings other_packages;
	bool has_x_server, has_x_driver, has_32_bit_libraries;
	/* An NVIDIA file that stands in the place of the system's OpenGL. */
	const char *displaced_gl;
	DOCTOR_ARRAY(DoctorXorgDevice) xorg_devices;
	DoctorManagedDriver managed;
	DoctorContainer container;
	DoctorWindows windows;
	DoctorCompatLibrary compat;
	const DoctorPathEntry *compat_entry; /* the entry that names its folder, if any */
	/* A driver's libcuda that is on disk while the loader finds none. */
	const char *unreached_libcuda;
	const char *visible_devices; /* CUDA_VISIBLE_DEVICES */
} DoctorDriverState;

typedef struct {
	const char *path, *real_path, *version, *uninstaller;
	DoctorOrigin origin;
	bool has_nvcc;
} DoctorToolkit;

typedef struct {
	const char *path, *version;
	/* The series of the toolkit that it lies in, or NULL in a system folder. */
	const char *series;
	bool packaged;
} DoctorCudnn;

typedef struct {
	const char *path, *version;
} DoctorCompiler;

typedef struct {
	DOCTOR_ARRAY(DoctorToolkit) installed;
	DOCTOR_ARRAY(DoctorCudnn) cudnn;
	/* What the link /usr/local/cuda says, and the folder that it leads to. */
	const char *default_link, *default_path;
	DoctorCompiler gcc;
	DOCTOR_ARRAY(DoctorCompiler) other_compilers;
} DoctorToolkits;

#define DOCTOR_LOADER_CONF "ld.so.conf"

/* One folder in PATH, LD_LIBRARY_PATH, CUDA_HOME and the like, or in ld.so.conf. */
struct DoctorPathEntry {
	const char *variable, *folder;
	/* The file that sets it, or NULL for this process's environment. */
	const char *file;
	int line;
	const char *real_folder; /* NULL when it does not exist */
	bool appended;		 /* stands after the variable's earlier value */
	bool guarded;		 /* the script tests for the folder first */
	bool has_nvcc;
};

typedef struct {
	const char *soname;
	/* The file that a program would load, or NULL when the loader finds none. */
	const char *path, *real_path;
	const char *version; /* from that file's name */
	/* This is LD_LIBRARY_PATH, ld.so.conf, ld.so.cache or "system folder". */
	const char *found_through;
	const DoctorPathEntry *entry; /* the entry responsible, if any */
	DoctorStrings hidden;	      /* real paths of the copies that lose */
} DoctorLibrary;

typedef struct {
	DOCTOR_ARRAY(DoctorPathEntry) entries;
	DoctorStrings profiles; /* those that were read */
	DOCTOR_ARRAY(DoctorLibrary) libraries;
	bool has_cache;
} DoctorPaths;

/* The recorded result of the GPU test after boot. */
typedef struct {
	const char *result, *driver, *summary;
	time_t when;
} DoctorLastTest;

typedef struct {
	/* Whether a change of driver has begun to switch packages, and has not ended. */
	bool is_unfinished;
	const char *from, *to;
	/* The updates that could not be installed, and are held back. */
	DoctorDrivers failed_updates;
} DoctorMoveState;

/* A finding id whose refusals are turned into warnings, and where that was asked for. */
typedef struct {
	const char *id, *source;
} DoctorOverride;

typedef enum {
	DOCTOR_MODULES_AUTO,
	DOCTOR_MODULES_PREBUILT,
	DOCTOR_MODULES_DKMS
} DoctorModuleSource;

typedef struct {
	DOCTOR_ARRAY(DoctorOverride) overrides;
	DoctorModuleSource modules;
	/* The cards that an image is for, as written, and where that was set. */
	DoctorStrings gpus;
	const char *gpus_source;
	/* Those cards, and "source: cause" if a name is unknown or ambiguous. */
	DoctorBus named_bus;
	const char *gpus_problem;
	DoctorStrings problems; /* "file:line: cause" */
} DoctorSettings;

/* What the host takes from its repository. */
typedef struct {
	/* The address has no user or password. A host has a channel, or is pinned to a snapshot. */
	const char *url, *channel, *pinned;
	/* The snapshot whose index the package manager last read. */
	long long snapshot;
	/* This is "held", "follows" or "none", or NULL if the holds cannot be read. */
	const char *hold;
	/* What was asked of `gpu-doctor driver`. */
	const char *asked_version, *asked_module;
	bool follows;
} DoctorSubscription;

typedef struct {
	const char *root;
	DoctorTables tables;
	/* "path: cause" for each damaged table that gave way to the built-in one. */
	DoctorStrings table_problems;
	DoctorCatalog offered, installed;
	DoctorSettings settings;
	DoctorSystem system;
	DoctorBus bus;
	DoctorKernels kernels;
	DoctorPaths paths;
	DoctorDriverState driver;
	DoctorCardState card_state;
	DoctorFabric fabric;
	DoctorConfiguration configuration;
	DoctorToolkits toolkits;
	DoctorIntegrity integrity;
	DoctorBuildTools build_tools;
	DoctorLastTest last_test;
	DoctorMoveState move;
	DoctorSubscription subscription;
} DoctorHost;

/*
 * Reads the host below `root` (see base/files.h), and never fails. A caller may add to `offered`
 * before it asks the rules. In an image, the cards are those that the setting `gpus` names.
 */
DoctorHost *doctor_host_gather(const char *root);
/* Does the same with the cards that are really there, for whatever asks how they are doing. */
DoctorHost *doctor_host_gather_real(const char *root);
/*
 * Adds what only a health check and the JSON and Prometheus reports need: the state of the
 * installed files, who signed the modules, the repository and the hold. An install asks about the
 * host many times, and is spared opening every library and unpacking a module.
 */
void doctor_gather_health(DoctorHost *host);

/* Returns the names of the host's architecture, or of the first if the table lacks the host's. */
const GsArchitectureInfo *doctor_host_architecture(const DoctorHost *host);
/* Returns Debian's folder for the host's own libraries, which is /usr/lib/TRIPLET. */
const char *doctor_multiarch_folder(const DoctorHost *host);
/* Returns the first installed deb whose name matches the shell pattern, or NULL. */
const DoctorPackage *doctor_host_package(const DoctorHost *host, const char *pattern);
/* Whether the administrator has turned that finding's refusals into warnings. */
bool doctor_host_ignores(const DoctorHost *host, const char *id);
/* Returns the installed driver, whoever's it is. Its version is NULL when there is none. */
DoctorDriver doctor_host_driver(const DoctorHost *host);
/* Whether the machine's only driver is the one in `driver.managed`, with no files in the usual
 * places. */
bool doctor_driver_is_managed(const DoctorHost *host);
/* Whether a module is loaded, and does not wait to give way to that of an upgrade. */
bool doctor_driver_runs_now(const DoctorHost *host);
/* Whether it is the default toolkit, or the only one. */
bool doctor_is_main_toolkit(const DoctorHost *host, const DoctorToolkit *toolkit);
/* Returns the release of the kernel that a deb of that name holds, or NULL if it holds none. */
const char *doctor_deb_kernel(const char *package);
/* Returns the version of the deb with that kernel's headers, or NULL. */
const char *doctor_headers_version(const DoctorHost *host, const char *release);
/* Returns NULL when no copy of that library was found. */
const DoctorLibrary *doctor_host_library(const DoctorHost *host, const char *soname);
