/* Finds out whether the kernel would accept a module that DKMS signs. */
#include <string.h>

#include "builder/doctor/facts/gather.h"

#define EFI "/sys/firmware/efi"

typedef struct {
	const char *bytes;
	size_t length;
} Contents;

static Contents read_contents(const DoctorHost *host, const char *path)
{
	Contents contents = { 0 };

	if (path)
		contents.bytes = doctor_read_bytes(host->root, path, 1 << 20, &contents.length);
	return contents;
}

/* shim mirrors long lists into mok-variables; kernels before 3.10 have only vars. */
static Contents read_variable(const DoctorHost *host, const char *name)
{
	const char *places =
		doctor_format(EFI "/mok-variables/%s " EFI "/efivars/%s-* " EFI "/vars/%s-*/data",
			      name, name, name);

	doctor_foreach (path, doctor_find_files(host, places)) {
		Contents contents = read_contents(host, *path);

		if (contents.bytes && contents.length)
			return contents;
	}
	return (Contents){ 0 };
}

/* efivarfs puts four bytes of attributes first. Returns -1 when the variable cannot be read. */
static int read_flag(const DoctorHost *host, const char *name)
{
	Contents flag = read_variable(host, name);

	if (!flag.bytes || (flag.length != 1 && flag.length != 5))
		return -1;
	return flag.bytes[flag.length - 1] == 1;
}

/* A key list holds each certificate as plain DER. */
static bool lists(const DoctorHost *host, const char *variable, Contents certificate)
{
	Contents list = read_variable(host, variable);

	return list.bytes && certificate.bytes && certificate.length &&
	       memmem(list.bytes, list.length, certificate.bytes, certificate.length);
}

static const char *find_certificate(const DoctorHost *host)
{
	const char *certificate = doctor_equal(host->system.family, "ubuntu")
					  ? "/var/lib/shim-signed/mok/MOK.der"
					  : "/var/lib/dkms/mok.pub";

	doctor_foreach (path, doctor_find_files(host, "/etc/dkms/framework.conf "
						      "/etc/dkms/framework.conf.d/*.conf")) {
		const char *set = doctor_setting(doctor_read(host->root, *path), "mok_certificate");

		if (set && *set == '/')
			certificate = doctor_without_comment(set);
	}
	return certificate;
}

static DoctorSecureBoot find_state(const DoctorHost *host)
{
	if (host->system.place != DOCTOR_MACHINE || !doctor_exists(host->root, "/sys/firmware"))
		return DOCTOR_SECURE_BOOT_UNSEEN;
	if (!doctor_exists(host->root, EFI))
		return DOCTOR_SECURE_BOOT_OFF;

	int enabled = read_flag(host, "SecureBoot");

	/* Firmware without Secure Boot has other variables, but not this one. */
	if (enabled < 0 && doctor_first_file(host, EFI "/efivars/*") &&
	    !doctor_first_file(host, EFI "/efivars/SecureBoot-*"))
		enabled = 0;
	if (enabled < 0)
		return DOCTOR_SECURE_BOOT_UNKNOWN;
	if (!enabled || read_flag(host, "MokSBStateRT") == 1)
		return DOCTOR_SECURE_BOOT_OFF;

	Contents certificate = read_contents(host, host->kernels.certificate);

	if (lists(host, "MokListRT", certificate) || lists(host, "db", certificate))
		return DOCTOR_SECURE_BOOT_ENROLLED;
	if (lists(host, "MokNew", certificate))
		return DOCTOR_SECURE_BOOT_PENDING;
	/* The certificate or the key list may be there, but readable only by root. */
	if ((host->kernels.has_certificate && !certificate.bytes) ||
	    (certificate.bytes && !read_variable(host, "MokListRT").bytes &&
	     doctor_first_file(host, EFI "/mok-variables/MokListRT " EFI "/efivars/MokListRT-*")))
		return DOCTOR_SECURE_BOOT_UNKNOWN;
	return DOCTOR_SECURE_BOOT_NOT_ENROLLED;
}

void doctor_gather_secure_boot(DoctorHost *host)
{
	host->kernels.certificate = find_certificate(host);
	host->kernels.has_certificate = doctor_exists(host->root, host->kernels.certificate);
	host->kernels.secure_boot = find_state(host);
}
