/* Reads what the kernel has logged since the boot, from its own buffer or else from syslog. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "builder/doctor/facts/gather.h"

#define KMSG "/dev/kmsg"

enum {
	KMSG_MAJOR = 1,
	KMSG_MINOR = 11,
	RECORD_SIZE = 8192,
	/* These bound the time. The kernel's usual buffers hold far fewer records. */
	MAX_RECORDS = 50000,
	MAX_TAIL = 2 << 20,
	/* Lower priorities have the kernel's own facility, which no program can claim. */
	FIRST_USER_PRIORITY = 8,
	DAY = 24 * 60 * 60,
};

static const char *without_uptime(const char *message)
{
	const char *end =
		*message == '[' ? message + 1 + strspn(message + 1, " 0123456789.") : NULL;

	return doctor_after(end, "] ") ? end + strlen("] ") : message;
}

/* A record is like "4,1021,5140900,-;NVRM: ...". */
static void add_record(DoctorKernelLog *log, const char *record)
{
	char *rest;
	unsigned long priority = strtoul(record, &rest, 10);
	const char *semicolon = *rest == ',' ? strchr(rest, ';') : NULL;
	const char *message = semicolon ? semicolon + 1 : without_uptime(record);

	if (!semicolon || priority < FIRST_USER_PRIORITY ||
	    doctor_after(message, DOCTOR_RESET_MARK))
		doctor_log_message(log, message);
}

/* Each read gives one record, then lines of properties. Returns whether it got to the end. */
static bool read_device(DoctorKernelLog *log, int file)
{
	char record[RECORD_SIZE + 1];

	for (int i = 0; i < MAX_RECORDS; i++) {
		ssize_t length = read(file, record, RECORD_SIZE);

		/* EPIPE says that the next record was overwritten meanwhile. */
		if (length < 0 && errno == EPIPE)
			continue;
		if (length <= 0)
			return errno == EAGAIN;
		record[length] = '\0';
		record[strcspn(record, "\n")] = '\0';
		add_record(log, record);
	}
	return false;
}

/* Returns the end of a file, or NULL. NULs, which a crash leaves in a log, become newlines. */
static char *read_tail(int file, off_t size)
{
	off_t start = size > MAX_TAIL ? size - MAX_TAIL : 0;
	char *text = doctor_alloc(size - start + 1);
	ssize_t length = pread(file, text, size - start, start);

	if (length < 0)
		return NULL;
	for (char *nul = text; (nul = memchr(nul, '\0', text + length - nul));)
		*nul = '\n';
	return start ? text + strcspn(text, "\n") : text;
}

/* Returns -1 for all but a plain file and the kernel's log: opening another device has effects. */
static int open_log(const DoctorHost *host, const char *path, struct stat *status)
{
	const char *real = doctor_resolve(host->root, path);

	if (!real || !doctor_stat(host->root, real, status) ||
	    !(S_ISREG(status->st_mode) ||
	      (S_ISCHR(status->st_mode) && status->st_rdev == makedev(KMSG_MAJOR, KMSG_MINOR))))
		return -1;
	return open(doctor_outside_path(host->root, real), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* Returns whether it got to the newest record. */
static bool read_kmsg(DoctorHost *host)
{
	DoctorKernelLog *log = &host->card_state.log;
	struct stat status;
	int file = open_log(host, KMSG, &status);
	bool is_done = true;

	if (file < 0) {
		if (doctor_exists(host->root, KMSG))
			log->coverage = DOCTOR_LOG_DENIED;
		return false;
	}
	*log = (DoctorKernelLog){ .coverage = DOCTOR_LOG_PARTIAL, .source = KMSG };
	if (S_ISCHR(status.st_mode))
		is_done = read_device(log, file);
	else
		for (char *text = read_tail(file, status.st_size); text;)
			add_record(log, strsep(&text, "\n"));
	close(file);
	if (!is_done)
		log->coverage = DOCTOR_LOG_PARTIAL;
	return is_done;
}

/* Reads "2026-03-01T10:00:00.123456+01:00". Returns 0 for anything else. */
static time_t precise_time(const char *line)
{
	struct tm parts = { 0 }, zone = { 0 };
	const char *rest = strptime(line, "%Y-%m-%dT%H:%M:%S", &parts);

	if (!rest)
		return 0;
	rest += strspn(rest, ".0123456789");
	if (*rest != '+' && *rest != '-')
		return timegm(&parts);
	/* The %z of glibc 2.17 takes no colon. */
	if (!strptime(rest + 1, "%H:%M", &zone))
		return 0;

	time_t offset = (zone.tm_hour * 60L + zone.tm_min) * 60;

	return timegm(&parts) + (*rest == '+' ? -offset : offset);
}

/*
 * Reads "Mar  1 10:00:00", in the last year that does not put it after the file was written. It
 * takes the time zone as it was at the boot, because mktime() would look for the zone's file on
 * each call.
 */
static time_t traditional_time(const char *line, time_t booted, time_t written)
{
	struct tm parts, at_boot;

	if (!localtime_r(&booted, &at_boot) || !localtime_r(&written, &parts) ||
	    !strptime(line, "%b %d %H:%M:%S", &parts))
		return 0;
	if (timegm(&parts) - at_boot.tm_gmtoff - DAY > written)
		parts.tm_year--;
	return timegm(&parts) - at_boot.tm_gmtoff;
}

/* The tag follows the time and the host's name. Any later " kernel: " is another program's text. */
static const char *kernels_message(const char *line)
{
	const char *tag = strstr(line, " kernel: ");

	return tag && strstr(line, ": ") == tag + strlen(" kernel")
		       ? without_uptime(tag + strlen(" kernel: "))
		       : NULL;
}

/* Times are slow to parse and they rise, so that stops at the first line of this boot. */
static void add_syslog(DoctorHost *host, char *text, time_t written)
{
	time_t booted = host->system.booted;
	bool is_this_boot = false;

	while (text) {
		const char *line = strsep(&text, "\n"), *message = kernels_message(line);

		if (message && !is_this_boot) {
			time_t when = precise_time(line);

			is_this_boot =
				(when ? when : traditional_time(line, booted, written)) >= booted;
		}
		if (message && is_this_boot)
			doctor_log_message(&host->card_state.log, message);
	}
}

static bool read_syslog(DoctorHost *host, const char *path)
{
	struct stat status;
	int file = open_log(host, path, &status);

	if (file < 0)
		return false;

	bool is_current = S_ISREG(status.st_mode) && status.st_mtime >= host->system.booted;
	char *text = is_current ? read_tail(file, status.st_size) : NULL;

	close(file);
	if (!text)
		return false;
	host->card_state.log = (DoctorKernelLog){ .coverage = DOCTOR_LOG_PARTIAL, .source = path };
	add_syslog(host, text, status.st_mtime);
	return true;
}

void doctor_gather_kernel_log(DoctorHost *host)
{
	/* Without the time of the boot, syslog's old entries cannot be told from new ones. */
	if (read_kmsg(host) || !host->system.booted || host->system.place != DOCTOR_MACHINE)
		return;
	doctor_foreach (path, doctor_words("/var/log/kern.log /var/log/messages /var/log/syslog"))
		if (read_syslog(host, *path))
			return;
}
