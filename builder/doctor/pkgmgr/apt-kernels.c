#include "builder/doctor/pkgmgr/apt-kernels.h"

#include <string.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/supervise.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/pkgmgr/database.h"
#include "builder/doctor/pkgmgr/hold-files.h"
#include "builder/doctor/pkgmgr/kernel-holds.h"

/* The first pin that matches counts, and a site may have one for its kernels. */
#define KERNEL_PINS "/etc/apt/preferences.d/00-gpu-stack-kernels"
#define APT_LISTS "/var/lib/apt/lists"

/* One version of a package in the indexes. */
typedef struct {
	const char *name, *version, *source;
	/* Each is "NAME" or "NAME (OP VERSION)". One that leaves a choice is not here. */
	DoctorStrings depends;
	/* Whether it updates an installed package, and whether it must not be installed. */
	bool is_update, is_held;
} Version;

typedef DOCTOR_ARRAY(Version) Versions;

/* apt-cache fails over a name that nothing has, and still prints the others. */
static const char *ask_apt_cache(const char *arguments, DoctorStrings names)
{
	const char *script = doctor_format("LC_ALL=C apt-cache %s \"$@\" 2>/dev/null", arguments);
	const char *answer = "";

	if (names.count)
		doctor_ignore_failure(doctor_run(doctor_script(script, names), &answer));
	return answer;
}

static Versions show(DoctorStrings names)
{
	Versions versions = { 0 };
	DoctorStrings lines = doctor_lines(ask_apt_cache("show --all-versions", names));
	Version version = { .source = "" };
	GsArchitecture architecture = GS_NATIVE_ARCHITECTURE;
	const char *value;

	doctor_push(&lines, "");
	doctor_foreach (line, lines) {
		if ((value = doctor_after(*line, "Package: ")))
			version.name = value;
		else if ((value = doctor_after(*line, "Version: ")))
			version.version = value;
		else if ((value = doctor_after(*line, "Source: ")))
			version.source = value;
		else if ((value = doctor_after(*line, "Architecture: ")))
			gs_architecture_parse(value, &architecture);
		doctor_foreach (need, doctor_split(doctor_after(*line, "Depends: "), ","))
			if (!strchr(*need, '|') && *doctor_trim(*need))
				doctor_push(&version.depends, doctor_trim(*need));
		if (**line)
			continue;
		/* For an unknown name apt tries other architectures, and then a regex. */
		if (version.version && doctor_has(names, version.name) &&
		    architecture == GS_NATIVE_ARCHITECTURE)
			doctor_push(&versions, version);
		architecture = GS_NATIVE_ARCHITECTURE;
		version = (Version){ .source = "" };
	}
	return versions;
}

static DoctorKmods list_kmods(const char *prefix)
{
	DoctorStrings names = { 0 };
	DoctorKmods kmods = { 0 };

	doctor_foreach (name, doctor_words(ask_apt_cache("pkgnames", doctor_words(prefix))))
		if (doctor_name_parse(*name).is_kmod)
			doctor_push(&names, *name);
	doctor_foreach (kmod, show(names))
		doctor_push(&kmods,
			    (DoctorKmod){ .name = kmod->name,
					  .version = doctor_copy(kmod->version,
								 strcspn(kmod->version, "-")) });
	return kmods;
}

/* The answer is kept until an update changes APT_LISTS, since apt-cache is slow. */
DoctorKmods doctor_apt_kmods(DoctorDriver driver)
{
	static const char *answered;
	static DoctorKmods answer;
	const char *prefix = doctor_driver_package(driver.version, "-");
	struct stat lists = { 0 };

	doctor_ignore_failure(doctor_stat("", APT_LISTS, &lists));

	const char *question = doctor_format("%s %lld.%ld", prefix, (long long)lists.st_mtim.tv_sec,
					     lists.st_mtim.tv_nsec);

	if (!doctor_equal(question, answered))
		answer = list_kmods(prefix);
	answered = question;
	return answer;
}

static bool may_lead_to_kernel(const char *name)
{
	return (doctor_after(name, "linux-") || doctor_after(name, "proxmox-") ||
		doctor_after(name, "pve-kernel-")) &&
	       !doctor_equal(name, "linux-libc-dev");
}

/* Returns the updates of kernels and their meta-packages, and the like that they need. */
static Versions find_updates(DoctorDriverPackages installed)
{
	Versions found = { 0 };
	DoctorStrings asked = { 0 };

	doctor_foreach (package, installed)
		if (may_lead_to_kernel(package->name))
			doctor_push(&asked, package->name);
	for (size_t done = 0; done < asked.count;) {
		Versions versions = show((DoctorStrings){ asked.items + done, asked.count - done });

		done = asked.count;
		doctor_foreach (version, versions) {
			const DoctorDriverPackage *present =
				doctor_packages_find(installed, version->name, NULL);

			version->is_update =
				present && !doctor_equal(version->version, present->full_version) &&
				doctor_version_compare(version->version, present->full_version) >=
					0;
			doctor_push(&found, *version);
			if (present && !version->is_update)
				continue;
			doctor_foreach (need, version->depends)
				if (may_lead_to_kernel(doctor_words(*need).items[0]))
					doctor_push_once(&asked, doctor_words(*need).items[0]);
		}
	}
	return found;
}

static bool is_met_only_by_held(const char *need, Versions versions)
{
	DoctorStrings words = doctor_split(need, " ()");
	bool is_exact = words.count == 3 && doctor_equal(words.items[1], "="), found = false;

	doctor_foreach (version, versions) {
		if (!words.count || !doctor_equal(version->name, words.items[0]) ||
		    (is_exact && !doctor_equal(version->version, words.items[2])))
			continue;
		if (!version->is_held)
			return false;
		found = true;
	}
	return found;
}

/*
 * Ubuntu's meta-packages need each other at one version. With the headers' at a later one, apt
 * would keep back even a kernel that has modules.
 */
static bool goes_with(const Version *version, const Version *held)
{
	return held->is_held && held->is_update && !doctor_deb_kernel(held->name) &&
	       !doctor_after(version->name, "linux-image-") && *held->source &&
	       doctor_equal(version->source, held->source) &&
	       doctor_equal(version->version, held->version);
}

static void hold_what_needs_held(Versions versions)
{
	for (bool changed = true; changed;) {
		changed = false;
		doctor_foreach (version, versions) {
			if (version->is_held)
				continue;
			doctor_foreach (need, version->depends)
				version->is_held |= is_met_only_by_held(*need, versions);
			doctor_foreach (other, versions)
				version->is_held |= version->is_update && goes_with(version, other);
			changed |= version->is_held;
		}
	}
}

/* A kernel that is asked for by name has no pin, so that the guard can explain its refusal. */
static const char *pins_for(Versions versions)
{
	DoctorStrings pins = { 0 };

	doctor_foreach (version, versions)
		if (version->is_held && version->is_update)
			doctor_push_once(
				&pins,
				doctor_format("Explanation: Its kernel has no prebuilt NVIDIA "
					      "modules yet. gpu-doctor rewrites this file.\n"
					      "Package: %s\nPin: version %s\nPin-Priority: -1\n",
					      version->name, version->version));
	return doctor_join(pins, "\n");
}

bool doctor_apt_hold_kernels(const DoctorHost *host, const DoctorHolds *holds)
{
	DoctorDriverPackages installed = { 0 };
	DoctorKernelList offered = { 0 };

	if (doctor_holds_cover_kernels(host, holds)) {
		if (!doctor_database_list_all(host, &installed))
			return false;
		host = doctor_host_with_kmods(host, doctor_apt_kmods(holds->driver));
	}

	Versions versions = find_updates(installed);

	doctor_foreach (version, versions) {
		DoctorKernel kernel = { .release = doctor_deb_kernel(version->name),
					.package_version = version->version };

		if (!kernel.release ||
		    (!version->is_update && doctor_packages_find(installed, version->name, NULL)))
			continue;
		version->is_held = doctor_kernel_is_held(host, holds, &kernel);
		doctor_push(&offered, kernel);
	}
	hold_what_needs_held(versions);
	doctor_note_waiting_kernels(host, holds, offered);
	return doctor_hold_file_write(host, KERNEL_PINS, pins_for(versions));
}
