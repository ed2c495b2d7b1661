/* Writes the holds as excludes in the source entry of yum and dnf. */
#include <string.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/pkgmgr/hold-files.h"
#include "builder/doctor/pkgmgr/hold-formats.h"
#include "builder/doctor/pkgmgr/hold-patterns.h"

/*
 * An exclude cannot say "except", so this adds globs that match whatever differs from `text` after
 * its first `same` characters.
 */
static void exclude_others(DoctorStrings *globs, const char *prefix, const char *text, size_t same)
{
	for (size_t i = same; text[i]; i++)
		doctor_push(globs, doctor_format("%s%.*s[!%c]*", prefix, (int)i, text, text[i]));
}

static DoctorStrings rpm_excludes(const DoctorHolds *holds)
{
	const char *version = holds->release ? holds->release : holds->driver.version;
	DoctorStrings globs = { 0 };

	if (version) {
		const char *branch = doctor_version_prefix(version, 1);
		const char *prefix = doctor_driver_package(version, "*-");

		globs = doctor_rival_module_packages(holds->driver);
		doctor_foreach (failed, holds->failed)
			doctor_push(&globs, doctor_format("%s%s-*", prefix, *failed));
		if (!holds->installed)
			exclude_others(&globs, DOCTOR_DRIVER_PREFIX, branch, 0);
		if (holds->release && strchr(version, '.')) {
			exclude_others(&globs, prefix, version, strlen(branch) + 1);
			/*
			 * The digits are spelt out, since dnf takes the dash of a range for the
			 * start of the release.
			 */
			doctor_push(&globs, doctor_format("%s%s[.0123456789]*", prefix, version));
		}
	}
	doctor_foreach (stack, holds->stacks)
		doctor_foreach (release, stack->too_new)
			doctor_push(&globs,
				    doctor_format("gpu-stack-%s*-%s-*", stack->series, *release));
	doctor_foreach (limit, holds->addons)
		if (limit->has_alternative)
			doctor_foreach (start, doctor_version_starts_from(limit->from))
				doctor_push(&globs,
					    doctor_format("%s-%s*-*", doctor_addon_packages(limit),
							  *start));
	return globs;
}

/* Our excludes are recognised by their shape, so that an administrator's are kept. */
static bool is_our_exclude(const char *glob)
{
	return doctor_after(glob, "gpu-stack-") &&
	       (doctor_name_parse(glob).module || strchr(glob, '[') ||
		(doctor_contains(glob, "*-") && doctor_ends_with(glob, "-*")));
}

static const char *exclude_value(const char *line)
{
	const char *equals = strchr(line, '=');

	if (!equals)
		return NULL;

	const char *key = doctor_trim(doctor_copy(line, equals - line));

	if (!doctor_equal(key, "exclude") && !doctor_equal(key, "excludepkgs"))
		return NULL;
	return equals + 1;
}

/*
 * Returns the .repo file `text` with our excludes replaced, or NULL when it has no [gpu-stack]
 * section.
 */
static const char *with_excludes(const char *text, DoctorStrings ours)
{
	DoctorStrings lines = { 0 }, globs = { 0 };
	bool inside = false, continued = false;
	size_t slot = 0;

	doctor_foreach (line, doctor_lines(text)) {
		const char *value =
			continued && strspn(*line, " \t") ? *line : exclude_value(*line);

		continued = inside && value;
		if (continued) {
			doctor_foreach (glob, doctor_split(value, " \t,"))
				if (!is_our_exclude(*glob))
					doctor_push(&globs, *glob);
			continue;
		}
		if (**line == '[')
			inside = doctor_equal(doctor_trim(*line), "[gpu-stack]");
		doctor_push(&lines, doctor_format("%s\n", *line));
		if (inside && *doctor_trim(*line))
			slot = lines.count;
	}
	if (!slot)
		return NULL;
	doctor_foreach (glob, ours)
		doctor_push(&globs, *glob);
	if (globs.count)
		lines.items[slot - 1] = doctor_format("%sexclude=%s\n", lines.items[slot - 1],
						      doctor_join(globs, " "));
	return doctor_join(lines, "");
}

bool doctor_holds_write_excludes(const DoctorHost *host, const DoctorHolds *holds)
{
	doctor_foreach (path, doctor_glob(host->root, "/etc/yum.repos.d/*.repo")) {
		const char *text =
			with_excludes(doctor_read(host->root, *path), rpm_excludes(holds));

		if (text && !doctor_hold_file_write(host, *path, text))
			return false;
	}
	return true;
}
