/* Writes the holds of the driver, the toolkits and the add-ons as apt's pins. */
#include <string.h>

#include "builder/doctor/base/version.h"
#include "builder/doctor/pkgmgr/commands.h"
#include "builder/doctor/pkgmgr/hold-files.h"
#include "builder/doctor/pkgmgr/hold-formats.h"
#include "builder/doctor/pkgmgr/hold-patterns.h"

#define APT_PINS "/etc/apt/preferences.d/gpu-stack"

static void pin(DoctorStrings *pins, const char *why, const char *packages, const char *pattern,
		int priority)
{
	doctor_push(pins, doctor_format("Explanation: %s\nPackage: %s\nPin: version %s\n"
					"Pin-Priority: %d\n",
					why, packages, pattern, priority));
}

static const char *any_release_of(const char *version)
{
	return doctor_format("%s-*", version);
}

/*
 * Returns each character that can follow `start` in one of `versions`, for a bracket expression.
 * After a complete version that is the dash before its release.
 */
static const char *characters_after(const char *start, DoctorStrings versions)
{
	const char *characters = "";

	doctor_foreach (version, versions) {
		const char *rest = doctor_after(*version, start);

		if (rest && *rest && !strchr(characters, *rest))
			characters = doctor_format("%s%c", characters, *rest);
	}
	return doctor_format("%s%s", characters, doctor_has(versions, start) ? "-" : "");
}

/* A regular expression cannot say "except", so this one lists each way to differ from them all. */
static const char *any_version_but(DoctorStrings versions)
{
	DoctorStrings ways = { 0 };

	doctor_foreach (version, versions) {
		const char *quoted = "";

		for (size_t i = 0; i <= strlen(*version); i++) {
			const char *taken = characters_after(doctor_copy(*version, i), versions);
			char next = (*version)[i];

			doctor_push_once(&ways, doctor_format("%s[^%s]", quoted, taken));
			quoted = doctor_format("%s%s%c", quoted, next == '.' ? "\\" : "", next);
		}
	}
	return doctor_format("/^(%s)/", doctor_join(ways, "|"));
}

static const char *any_version_before(const char *version)
{
	DoctorStrings starts = { 0 };
	const char *same = "";

	doctor_foreach (field, doctor_split(version, ".")) {
		for (unsigned long less = 0; less < doctor_version_major(*field) && less < 100;
		     less++)
			doctor_push(&starts, doctor_format("%s%lu", same, less));
		same = doctor_format("%s%s[.]", same, *field);
	}
	return doctor_format("/^(%s)[.-]/", doctor_join(starts, "|"));
}

static bool shares_pin(const DoctorAddonLimit *a, const DoctorAddonLimit *b)
{
	return doctor_equal(a->name, b->name) && doctor_equal(a->from, b->from) &&
	       doctor_equal(a->card, b->card) && a->has_alternative == b->has_alternative;
}

/*
 * Where no earlier release is known, priority 1 makes a later one the last resort. So apt takes one
 * that fits even from a stack that this host's catalog does not list yet.
 */
static void pin_addons(DoctorStrings *pins, const DoctorHost *host, DoctorAddonLimits limits)
{
	DoctorStrings names = { 0 };

	doctor_foreach (limit, limits) {
		doctor_push(&names, doctor_addon_packages(limit));
		if (limit + 1 < limits.items + limits.count && shares_pin(limit, limit + 1))
			continue;

		const char *packages = doctor_join(names, " ");

		if (doctor_manager_is_apt_1_0(host))
			pin(pins, "All but what has dropped a card.", packages,
			    any_version_before(limit->from), 500);
		pin(pins,
		    doctor_format("%s %s and later have dropped the %s.", limit->title, limit->from,
				  limit->card),
		    packages,
		    doctor_format("/^(%s)/",
				  doctor_join(doctor_version_starts_from(limit->from), "|")),
		    limit->has_alternative ? -1 : 1);
		names = (DoctorStrings){ 0 };
	}
}

/*
 * The first pin that matches counts: for each version, or in apt 1.0 for the whole package. So the
 * pin that allows the chosen driver comes before the one that forbids all the others.
 */
static const char *apt_pins(const DoctorHost *host, const DoctorHolds *holds)
{
	static const char barred[] = "Not this host's driver; 'gpu-doctor driver' changes that.";
	DoctorStrings pins = { 0 };

	if (holds->driver.version) {
		const char *main = doctor_driver_package(holds->driver.version, "");
		const char *branch = doctor_format("%s %s-*", main, main);

		/* Resolvers take the first that a dependency names, even when another is installed.
		 */
		pin(&pins, barred, doctor_join(doctor_rival_module_packages(holds->driver), " "),
		    "*", -1);
		/* To apt 1.0, the next pin alone would bar every later release too. */
		if (!holds->release && holds->failed.count && doctor_manager_is_apt_1_0(host))
			pin(&pins, "All but the updates that could not be installed.", branch,
			    any_version_but(holds->failed), 500);
		doctor_foreach (version, holds->failed)
			pin(&pins, "This update could not be installed.", branch,
			    any_release_of(*version), -1);
		if (holds->release) {
			pin(&pins, "This host's driver.", branch, any_release_of(holds->release),
			    990);
			pin(&pins, barred, holds->installed ? branch : DOCTOR_DRIVER_PREFIX "*",
			    "*", -1);
		}
	}
	pin_addons(&pins, host, holds->addons);
	doctor_foreach (stack, holds->stacks) {
		const char *packages =
			doctor_format("gpu-stack-%s gpu-stack-%s-*", stack->series, stack->series);

		/*
		 * apt 1.0 never upgrades a package to a version that its pin does not match, and
		 * cuDNN and the add-ons have versions of their own. 500 is the usual priority.
		 */
		if (doctor_manager_is_apt_1_0(host))
			pin(&pins, "All but what needs a newer driver.", packages,
			    any_version_but(stack->too_new), 500);
		doctor_foreach (version, stack->too_new)
			pin(&pins, "Needs a newer driver.", packages, any_release_of(*version), -1);
	}
	return pins.count ? doctor_format("Explanation: gpu-doctor rewrites this file.\n%s",
					  doctor_join(pins, "\n"))
			  : "";
}

bool doctor_holds_write_pins(const DoctorHost *host, const DoctorHolds *holds)
{
	return doctor_hold_file_write(host, APT_PINS, apt_pins(host, holds));
}
