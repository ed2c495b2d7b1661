#include "builder/doctor/rules/room.h"

#include "builder/doctor/facts/disk.h"

/* All that falls on one file system, added up. */
typedef struct {
	DoctorDisk disk;
	DoctorStrings folders;
	DoctorUsage sum;
	bool only_boot;
} Total;

typedef DOCTOR_ARRAY(Total) Totals;

static const struct {
	/* The folders follow the command. */
	const char *cause, *remedy, *command;
} obstacles[] = {
	[DOCTOR_READ_ONLY] = { "the file system is read-only",
			       "Mount it read-write. If the package manager does that itself, put "
			       "'ignore = no-write-access' in " DOCTOR_SETTINGS_FILE "." },
	[DOCTOR_IMMUTABLE] = { "the folder is immutable or append-only",
			       "Clear the attribute:", "sudo chattr -i -a" },
	[DOCTOR_ROOT_DENIED] = { "root is denied, as on NFS with root_squash",
				 "Export it with no_root_squash, or mount a local file system "
				 "there." },
	[DOCTOR_NOT_A_FOLDER] = { "it is not a folder", "Move it out of the way." },
	[DOCTOR_DANGLING_LINK] = { "it is a link that leads nowhere",
				   "Mount or make the folder that it names, or remove the link." },
};

static void report_obstacle(DoctorReport *report, DoctorAccess access, DoctorStrings folders)
{
	const char *remedy = obstacles[access].remedy;

	if (obstacles[access].command) {
		remedy = doctor_format("%s\n%s", remedy, obstacles[access].command);
		doctor_foreach (folder, folders)
			remedy = doctor_format("%s %s", remedy, doctor_shell_word(*folder));
	}
	doctor_add_finding(report, "no-write-access", DOCTOR_REFUSE,
			   doctor_format("Nothing can be written in %s: %s.",
					 doctor_join(folders, ", "), obstacles[access].cause),
			   remedy);
}

static Total *total_for(Totals *totals, DoctorDisk disk)
{
	doctor_foreach (total, *totals)
		if (doctor_equal(total->disk.id, disk.id))
			return total;
	doctor_push(totals, (Total){ .disk = disk, .only_boot = true });
	return &totals->items[totals->count - 1];
}

static void add_usage(Total *total, const char *folder, const DoctorUsage *usage)
{
	total->sum.bytes += usage->bytes;
	total->sum.estimated_bytes += usage->estimated_bytes;
	total->sum.files += usage->files ? usage->files : usage->bytes / DOCTOR_MIB;
	total->sum.purpose = usage->purpose;
	total->only_boot &=
		doctor_equal(usage->path, "/boot") || doctor_after(usage->path, "/boot/");
	if (usage->bytes || usage->estimated_bytes)
		doctor_push_once(&total->folders, folder);
}

static const char *place_of(const Total *total)
{
	if (total->folders.count > 1)
		return doctor_format("The file system of %s", doctor_join(total->folders, ", "));
	return total->folders.count ? total->folders.items[0] : total->disk.folder;
}

/* What is free is rounded down and what is needed up, so that the two figures never look equal. */
static void check_total(DoctorReport *report, const Total *total)
{
	const char *id = total->only_boot ? "boot-space" : "disk-space";
	const char *purpose = total->only_boot ? total->sum.purpose : NULL;
	long long available = total->disk.free_bytes, inodes = total->disk.free_inodes;
	long long likely = total->sum.bytes + total->sum.estimated_bytes;
	long long files = total->sum.files ? total->sum.files : 1;
	bool is_certain = available < total->sum.bytes;
	long long shown = is_certain ? total->sum.bytes : likely;

	if (available >= 0 && available < likely)
		doctor_add_finding(
			report, id, is_certain ? DOCTOR_REFUSE : DOCTOR_WARN,
			doctor_format("%s has %lld MiB free, and this takes %s%lld MiB%s%s.",
				      place_of(total), available / DOCTOR_MIB,
				      is_certain ? "" : "about ",
				      (shown + DOCTOR_MIB - 1) / DOCTOR_MIB, purpose ? " " : "",
				      purpose ? purpose : ""),
			total->only_boot ? "Remove old kernels first."
					 : "Free some space, or mount a larger file system there.");
	if (inodes >= 0 && inodes < files)
		doctor_add_finding(
			report, id, DOCTOR_REFUSE,
			doctor_format("%s has %lld inodes free, and this takes at least %lld.",
				      place_of(total), inodes, files),
			"Remove some files, or mount a file system with more inodes there.");
}

void doctor_rule_room(DoctorReport *report, DoctorUsages usages)
{
	DoctorStrings barred[DOCTOR_COUNT(obstacles)] = { 0 };
	Totals totals = { 0 };

	doctor_foreach (usage, usages) {
		DoctorDisk disk = doctor_disk_at(report->host, usage->path);

		if (disk.access != DOCTOR_WRITABLE)
			doctor_push_once(&barred[disk.access], disk.folder);
		if (disk.id)
			add_usage(total_for(&totals, disk), disk.folder, usage);
	}
	for (DoctorAccess access = 0; access < DOCTOR_COUNT(obstacles); access++)
		if (barred[access].count)
			report_obstacle(report, access, barred[access]);
	doctor_foreach (total, totals)
		check_total(report, total);
}

DoctorReport doctor_check_room(const DoctorHost *host, DoctorNeeds needs)
{
	DoctorReport report = { .host = host };
	DoctorUsages usages = { 0 };

	doctor_foreach (need, needs)
		doctor_push(&usages, (DoctorUsage){ .path = need->path, .bytes = need->bytes });
	doctor_rule_room(&report, usages);
	return report;
}
