#include "builder/doctor/pkgmgr/unmet.h"

#include <string.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/base/files.h"
#include "builder/doctor/base/supervise.h"

#define STATUS_AFTERWARDS "/var/lib/gpu-stack/dpkg-status"

/* Returns all that the command prints, and sets `failed`. */
static const char *words_of(const char *command, DoctorStrings arguments, bool *failed)
{
	const char *script = doctor_format("LC_ALL=C %s \"$@\" 2>&1", command), *output = "";

	*failed = doctor_run(doctor_script(script, arguments), &output) != 0;
	return output;
}

static const char *status_afterwards(DoctorDriverPackages leaving, DoctorDriverPackages files)
{
	DoctorStrings lines = { 0 }, replaced = doctor_packages_names(leaving);
	const char *control;
	bool keeps = true;

	doctor_foreach (file, files) {
		doctor_push(&replaced, doctor_copy(file->name, strcspn(file->name, ":")));
		if (doctor_run(DOCTOR_ARGV("dpkg-deb", "--field", file->file), &control) == 0)
			doctor_push(&lines,
				    doctor_format("%sStatus: install ok installed\n", control));
	}
	doctor_foreach (line, doctor_lines(doctor_read("", "/var/lib/dpkg/status"))) {
		if (doctor_after(*line, "Package: "))
			keeps = !doctor_has(replaced, doctor_after(*line, "Package: "));
		if (keeps)
			doctor_push(&lines, *line);
	}
	return doctor_format("%s\n", doctor_join(lines, "\n"));
}

static DoctorStrings ask_apt(DoctorDriverPackages leaving, DoctorDriverPackages files)
{
	const char *output = "cannot write " STATUS_AFTERWARDS;
	bool failed = true;

	if (doctor_write("", STATUS_AFTERWARDS, status_afterwards(leaving, files), 0644) == 0)
		output = words_of("apt-get -q -o Dir::State::status=" STATUS_AFTERWARDS
				  " -o Dir::Cache::pkgcache= -o Debug::NoLocking=1 check",
				  (DoctorStrings){ 0 }, &failed);
	doctor_delete(STATUS_AFTERWARDS);

	DoctorStrings unmet = { 0 };

	/* The other lines advise a repair that the host does not need. */
	doctor_foreach (line, doctor_lines(output))
		if (failed && (**line == ' ' || !doctor_contains(output, "\n ")))
			doctor_push(&unmet, *line);
	return unmet;
}

static DoctorStrings ask_rpm(const DoctorHost *host, DoctorDriverPackages leaving,
			     DoctorDriverPackages files)
{
	DoctorStrings paths = { 0 }, unmet = { 0 };
	bool failed;

	doctor_foreach (file, files)
		doctor_push(&paths, file->file);

	DoctorStrings provided = doctor_words(
		words_of("rpm -qp --nosignature --nodigest --provides --list", paths, &failed));
	const char *output = doctor_format(
		"%s%s", words_of("rpm -e --test", doctor_database_names(host, leaving), &failed),
		words_of("rpm -U --test --nosignature --nodigest", paths, &failed));

	doctor_foreach (line, doctor_lines(output))
		if (doctor_contains(*line, " is needed by ") &&
		    !doctor_has(provided, doctor_words(*line).items[0]))
			doctor_push(&unmet, *line);
	return unmet;
}

DoctorStrings doctor_unmet_dependencies(const DoctorHost *host, DoctorDriverPackages leaving,
					DoctorDriverPackages files)
{
	return doctor_uses_dpkg(host) ? ask_apt(leaving, files) : ask_rpm(host, leaving, files);
}
