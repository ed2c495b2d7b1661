/*
 * Writes an rpm from an installed package's files and its header. rpm's database keeps the header
 * as it was signed, so the package is the same to rpm, but for the digest of its payload.
 */
#include <arpa/inet.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "builder/doctor/base/child.h"
#include "builder/doctor/pkgmgr/compressor.h"
#include "builder/doctor/pkgmgr/repack-formats.h"

enum {
	TYPE_STRING = 6,
	TYPE_BINARY = 7,
	TAG_SIGNATURES = 62,
	TAG_RSA = 268,
	TAG_SHA1 = 269,
	REGION_SIZE = 16,
};

static const unsigned char header_magic[8] = { 0x8e, 0xad, 0xe8, 0x01 };

static void put_numbers(FILE *out, const uint32_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fwrite(&(uint32_t){ htonl(numbers[i]) }, sizeof(uint32_t), 1, out);
}

static void put_hex(FILE *out, const char *hex)
{
	for (; hex[0] && hex[1]; hex += 2)
		fputc((int)strtol((char[]){ hex[0], hex[1], 0 }, NULL, 16), out);
}

/* Writes the lead, then a signature header with the two entries that cover the header alone. */
static void put_signature(FILE *out, const char *rsa, const char *sha1)
{
	unsigned char lead[96] = { 0xed, 0xab, 0xee, 0xdb, 3, [9] = 1, [77] = 1, [79] = 5 };
	uint32_t rsa_size = strlen(rsa) / 2, region = rsa_size + strlen(sha1) + 1;
	uint32_t entries = rsa_size ? 3 : 2;

	fwrite(lead, 1, sizeof(lead), out);
	fwrite(header_magic, 1, sizeof(header_magic), out);
	put_numbers(out, (uint32_t[]){ entries, region + REGION_SIZE }, 2);
	put_numbers(out, (uint32_t[]){ TAG_SIGNATURES, TYPE_BINARY, region, REGION_SIZE }, 4);
	if (rsa_size)
		put_numbers(out, (uint32_t[]){ TAG_RSA, TYPE_BINARY, 0, rsa_size }, 4);
	put_numbers(out, (uint32_t[]){ TAG_SHA1, TYPE_STRING, rsa_size, 1 }, 4);
	put_hex(out, rsa);
	fwrite(sha1, 1, strlen(sha1) + 1, out);
	put_numbers(
		out,
		(uint32_t[]){ TAG_SIGNATURES, TYPE_BINARY, -entries * REGION_SIZE, REGION_SIZE },
		4);
	for (; region % 8; region++)
		fputc(0, out);
}

static void put_cpio_header(DoctorCompressor *cpio, const char *name, unsigned inode, unsigned mode,
			    unsigned size)
{
	int length = fprintf(cpio->input, "070701%08x%08x%016x%08x%08x%08x%032x%08zx%08x%s%c",
			     inode, mode, 0, 1, 0, size, 0, strlen(name) + 1, 0, name, 0);

	doctor_compressor_pad(cpio, length, 4);
}

/* Each line has a file's mode, size, path and link target. */
static void put_payload(DoctorCompressor *cpio, DoctorStrings lines, DoctorStrings changed)
{
	unsigned inode = 0;

	doctor_foreach (line, lines) {
		DoctorStrings fields = doctor_split(*line, "\t");

		if (fields.count < 3)
			continue;

		const char *path = fields.items[2],
			   *target = fields.count > 3 ? fields.items[3] : "";
		unsigned mode = strtoul(fields.items[0], NULL, 8);
		unsigned size = S_ISREG(mode) ? strtoul(fields.items[1], NULL, 10) : strlen(target);

		put_cpio_header(cpio, doctor_format(".%s", path), ++inode, mode, size);
		if (S_ISREG(mode))
			doctor_compressor_copy(cpio, doctor_has(changed, path) ? NULL : path, size);
		else
			fputs(target, cpio->input);
		doctor_compressor_pad(cpio, size, 4);
	}
	put_cpio_header(cpio, "TRAILER!!!", 0, 0, 0);
}

bool doctor_repack_rpm(const DoctorHost *host, const DoctorDriverPackage *package,
		       DoctorStrings changed, int file)
{
	static const char fields[] =
		"%{HEADERIMMUTABLE}\n%|RSAHEADER?{%{RSAHEADER}}|\n%{SHA1HEADER}\n%{"
		"PAYLOADCOMPRESSOR}\n"
		"[%{FILEMODES:octal}\t%{FILESIZES}\t%{FILENAMES}\t%{FILELINKTOS}\n]";
	const char *record;

	if (doctor_run(
		    DOCTOR_ARGV("rpm", "-q", "--qf", fields, doctor_database_name(host, package)),
		    &record) != 0)
		return false;

	DoctorStrings lines = doctor_lines(record);
	FILE *out = lines.count < 4 ? NULL : fdopen(dup(file), "w");

	if (!out)
		return false;
	put_signature(out, lines.items[1], lines.items[2]);
	fwrite(header_magic, 1, sizeof(header_magic), out);
	put_hex(out, lines.items[0]);

	bool written = !ferror(out);

	if (fclose(out) != 0 || !written)
		return false;

	DoctorCompressor cpio = doctor_compressor_open(lines.items[3], file);

	put_payload(&cpio, lines, changed);
	return doctor_compressor_close(&cpio);
}
