#include "builder/doctor/migrate/room.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/migrate/mounts.h"

/* Folders, the journal and the file system's own records take room as well. */
enum {
	SPARE_BYTES = 128 << 10,
	SPARE_FILES = 32,
	SPARE_DIVISOR = 50
};

static void add_problem(DoctorRoom *room, const char *path, int cause)
{
	doctor_push_once(&room->problems,
			 doctor_format("%s cannot be changed: %s.", path, strerror(cause)));
}

void doctor_room_write(DoctorRoom *room, const char *path, long long bytes, long long files)
{
	const char *folder = doctor_nearest_existing(room->root, doctor_folder_name(path));
	const char *name = doctor_format("%s%s", room->root, folder);
	struct stat status;

	if (stat(name, &status) != 0 ||
	    (S_ISDIR(status.st_mode) && access(name, W_OK | X_OK) != 0)) {
		add_problem(room, folder, errno);
		return;
	}
	if (!S_ISDIR(status.st_mode)) {
		add_problem(room, folder, ENOTDIR);
		return;
	}
	doctor_foreach (demand, room->demands) {
		if (demand->device == status.st_dev) {
			demand->bytes += bytes;
			demand->files += files;
			return;
		}
	}
	if (files)
		doctor_push(&room->demands, (DoctorDemand){ folder, status.st_dev, bytes, files });
}

DoctorSurvey doctor_room_remove(DoctorRoom *room, const char *path)
{
	DoctorSurvey survey = doctor_tree_survey(doctor_outside_path(room->root, path));
	size_t known = room->problems.count;

	doctor_room_write(room, path, 0, 0);
	if (survey.fixed && room->problems.count == known)
		add_problem(room, survey.fixed + strlen(room->root), survey.cause);
	return survey;
}

static void rewrite_files(DoctorRoom *room, const char *pattern)
{
	struct stat status;

	doctor_foreach (path, doctor_glob(room->root, pattern))
		if (doctor_stat(room->root, *path, &status))
			doctor_room_write(room, *path, status.st_size, 1);
}

void doctor_room_indexes(DoctorRoom *room, const DoctorJournal *journal)
{
	if (*room->root)
		return;
	rewrite_files(room, "/etc/ld.so.cache");
	doctor_foreach (release, journal->kernels)
		rewrite_files(room, doctor_format("/lib/modules/%s/modules.*", *release));
}

static void check_demand(DoctorRoom *room, const DoctorDemand *demand)
{
	long long bytes = demand->bytes + demand->bytes / SPARE_DIVISOR + SPARE_BYTES;
	long long files = demand->files + SPARE_FILES;
	struct statvfs status;

	if (statvfs(doctor_format("%s%s", room->root, demand->folder), &status) != 0) {
		add_problem(room, demand->folder, errno);
		return;
	}

	double available = (double)status.f_bavail * (double)status.f_frsize;

	/* A file system without a limit gives a total of 0. */
	if (status.f_blocks && available < (double)bytes)
		doctor_push(
			&room->problems,
			doctor_format("There is no room in %s: %.1f MiB are needed, and %.1f MiB "
				      "are free.",
				      demand->folder, (double)bytes / (1 << 20),
				      available / (1 << 20)));
	if (status.f_files && status.f_favail < (fsfilcnt_t)files)
		doctor_push(
			&room->problems,
			doctor_format("There is no room in %s: %lld inodes are needed, and %lld "
				      "are free.",
				      demand->folder, files, (long long)status.f_favail));
}

DoctorStrings doctor_room_problems(DoctorRoom *room)
{
	doctor_foreach (demand, room->demands)
		check_demand(room, demand);
	return room->problems;
}
