/* Holds the facts about the kernels, their modules and who signed those. */
#pragma once

#include <time.h>

#include "builder/doctor/base/text.h"

typedef enum {
	DOCTOR_SECURE_BOOT_UNSEEN, /* no firmware is visible at all */
	DOCTOR_SECURE_BOOT_UNKNOWN,
	DOCTOR_SECURE_BOOT_OFF,
	DOCTOR_SECURE_BOOT_ENROLLED,
	DOCTOR_SECURE_BOOT_PENDING, /* to be confirmed at the console on the next boot */
	/* From here on the kernel rejects the module. */
	DOCTOR_SECURE_BOOT_NOT_ENROLLED,
	DOCTOR_SECURE_BOOT_DENIED,
	DOCTOR_SECURE_BOOT_UNSIGNED,
} DoctorSecureBoot;

/* What a kernel's configuration says. All is false when that cannot be read. */
typedef struct {
	bool lacks_modules, trims_symbols, forces_signatures;
	bool is_real_time, is_xen_only, built_with_clang;
	bool debugs_mutexes, has_lockdep, has_ibt, has_nouveau_built_in;
} DoctorKernelConfig;

typedef struct {
	const char *release, *compiler;
	/* The version of its deb, of which one release can have several. NULL under rpm. */
	const char *package_version;
	bool has_headers;
	/* These three are known only for the running and the next kernel. */
	DoctorKernelConfig config;
	const char *headers_release;
	const char *headers_lack; /* a file that preparing the headers would have made */
	const char *module_path, *module_version, *module_flavour;
	/* For a kernel that lacks prebuilt modules: the version of the driver that they are of. */
	const char *awaited_driver;
	bool module_is_empty;
	time_t module_changed;
	/* A health check finds these under Secure Boot, for the running and the next kernel. */
	DoctorSecureBoot secure_boot;
	const char *signer;
	const char *certificate; /* the signer's, if it is on this host */
	/* The log of a module build that failed. */
	const char *build_log;
	const char *initramfs;
	time_t initramfs_changed;
	long long initramfs_size;
} DoctorKernel;

typedef DOCTOR_ARRAY(DoctorKernel) DoctorKernelList;

/* The key that will sign the modules that are built from now on. */
typedef struct {
	DoctorSecureBoot state;
	const char *path, *certificate;
	bool exists, is_pem, is_site_key;
	/* A program of the site's that DKMS has sign instead, with a key of its choice. */
	const char *tool;
} DoctorSigningKey;

typedef struct {
	DoctorKernelList installed; /* oldest first */
	/* These were on offer without prebuilt modules when the package manager last looked. */
	DoctorKernelList waiting;
	/* These point into `installed`. `running` is NULL when the running kernel is not there. */
	const DoctorKernel *running, *next;
	const char *running_release;
	bool next_is_chosen_once; /* as by grub-reboot */

	/* The state of the next kernel's module or, while there is none, of the key. */
	DoctorSecureBoot secure_boot;
	/* DKMS's key, and the one that signs the repository's prebuilt modules. */
	DoctorSigningKey key, repository_key;
	/* The keys that the firmware and shim know, or NULL unless Secure Boot is enforced. */
	const struct DoctorKeyLists *key_lists;
	bool has_mokutil;
	bool can_sign_again; /* build-modules has --sign */
} DoctorKernels;
