/* Judges whether the file systems have the room and the write access that an install needs. */
#include "builder/doctor/facts/disk.h"
#include "builder/doctor/rules/rules.h"

#define MIB (1LL << 20)

/* The needs that fall on one file system, added up. */
typedef struct {
	DoctorDisk disk;
	DoctorStrings folders;
	long long bytes, files;
	bool only_boot;
} Total;

typedef DOCTOR_ARRAY(Total) Totals;

static void check_access(DoctorReport *report, DoctorDisk disk)
{
	static const struct {
		const char *cause, *remedy, *command;
	} obstacles[] = {
		[DOCTOR_READ_ONLY] = { "is on a read-only file system",
				       "Mount it read-write. If the package manager does that "
				       "itself, put 'ignore = no-write-access' "
				       "in " DOCTOR_SETTINGS_FILE "." },
		[DOCTOR_IMMUTABLE] = { "is immutable or append-only",
				       "Clear the attribute:", "sudo chattr -i -a" },
		[DOCTOR_ROOT_DENIED] = { "is closed to root, as on NFS with root_squash",
					 "Export it with no_root_squash, or mount a local file "
					 "system there." },
		[DOCTOR_NOT_A_FOLDER] = { "is not a folder", "Move it out of the way." },
		[DOCTOR_DANGLING_LINK] = { "is a link that leads nowhere",
					   "Mount or make the folder that it names, or remove the "
					   "link." },
	};

	if (disk.access == DOCTOR_WRITABLE)
		return;

	const char *remedy = obstacles[disk.access].remedy;
	const char *command = obstacles[disk.access].command;

	doctor_add_finding(report, "no-write-access", DOCTOR_REFUSE,
			   doctor_format("This has to write in %s, which %s.", disk.folder,
					 obstacles[disk.access].cause),
			   command ? doctor_format("%s\n%s %s", remedy, command,
						   doctor_shell_word(disk.folder))
				   : remedy);
}

static Total *total_for(Totals *totals, DoctorDisk disk)
{
	doctor_foreach (total, *totals)
		if (doctor_equal(total->disk.id, disk.id))
			return total;
	doctor_push(totals, (Total){ .disk = disk, .only_boot = true });
	return &totals->items[totals->count - 1];
}

static void add_need(Totals *totals, DoctorDisk disk, DoctorNeed need)
{
	Total *total = total_for(totals, disk);

	total->bytes += need.bytes;
	total->files += 1 + need.bytes / MIB;
	total->only_boot &= doctor_equal(need.path, "/boot") || doctor_after(need.path, "/boot/");
	if (need.bytes)
		doctor_push_once(&total->folders, disk.folder);
}

static const char *place_of(const Total *total)
{
	if (total->folders.count > 1)
		return doctor_format("The file system of %s", doctor_join(total->folders, ", "));
	return total->folders.count ? total->folders.items[0] : total->disk.folder;
}

static void check_total(DoctorReport *report, const Total *total)
{
	const char *id = total->only_boot ? "boot-space" : "disk-space";
	DoctorDisk disk = total->disk;

	if (disk.free_bytes >= 0 && disk.free_bytes < total->bytes)
		doctor_add_finding(
			report, id, DOCTOR_REFUSE,
			doctor_format("%s has %lld MiB free, and this takes %lld MiB.",
				      place_of(total), disk.free_bytes / MIB,
				      (total->bytes + MIB - 1) / MIB),
			total->only_boot ? "Remove old kernels first."
					 : "Free some space, or mount a larger file system there.");
	else if (disk.free_inodes >= 0 && disk.free_inodes < total->files)
		doctor_add_finding(
			report, id, DOCTOR_REFUSE,
			doctor_format("%s has %lld inodes free, and this takes at least %lld.",
				      place_of(total), disk.free_inodes, total->files),
			"Remove some files, or mount a file system with more inodes there.");
}

DoctorReport doctor_check_room(const DoctorHost *host, DoctorNeeds needs)
{
	DoctorReport report = { .host = host };
	Totals totals = { 0 };

	doctor_foreach (need, needs) {
		DoctorDisk disk = doctor_disk_at(host, need->path);

		check_access(&report, disk);
		if (disk.id)
			add_need(&totals, disk, *need);
	}
	doctor_foreach (total, totals)
		check_total(&report, total);
	return report;
}
