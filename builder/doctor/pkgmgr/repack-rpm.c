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
	TAG_SHA256 = 273,
	SHA1_DIGITS = 40,
	REGION_SIZE = 16,
	FLAG_GHOST = 64,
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
static void put_signature(FILE *out, const char *rsa, const char *digest)
{
	unsigned char lead[96] = { 0xed, 0xab, 0xee, 0xdb, 3, [9] = 1, [77] = 1, [79] = 5 };
	uint32_t rsa_size = strlen(rsa) / 2, region = rsa_size + strlen(digest) + 1;
	uint32_t entries = rsa_size ? 3 : 2;

	fwrite(lead, 1, sizeof(lead), out);
	fwrite(header_magic, 1, sizeof(header_magic), out);
	put_numbers(out, (uint32_t[]){ entries, region + REGION_SIZE }, 2);
	put_numbers(out, (uint32_t[]){ TAG_SIGNATURES, TYPE_BINARY, region, REGION_SIZE }, 4);
	if (rsa_size)
		put_numbers(out, (uint32_t[]){ TAG_RSA, TYPE_BINARY, 0, rsa_size }, 4);
	put_numbers(out,
		    (uint32_t[]){ strlen(digest) == SHA1_DIGITS ? TAG_SHA1 : TAG_SHA256,
				  TYPE_STRING, rsa_size, 1 },
		    4);
	put_hex(out, rsa);
	fwrite(digest, 1, strlen(digest) + 1, out);
	put_numbers(
		out,
		(uint32_t[]){ TAG_SIGNATURES, TYPE_BINARY, -entries * REGION_SIZE, REGION_SIZE },
		4);
	for (; region % 8; region++)
		fputc(0, out);
}

typedef struct {
	const char *path, *target;
	unsigned mode, size, inode, links;
	bool is_last_link;
} Member;

typedef DOCTOR_ARRAY(Member) Members;

static void put_cpio_header(DoctorCompressor *cpio, const char *name, Member member)
{
	int length = fprintf(cpio->input, "070701%08x%08x%016x%08x%08x%08x%032x%08zx%08x%s%c",
			     member.inode, member.mode, 0, member.links, 0, member.size, 0,
			     strlen(name) + 1, 0, name, 0);

	doctor_compressor_pad(cpio, length, 4);
}

/* Each line has a file's mode, size, flags, inode, path and link target. */
static Members list_members(DoctorStrings lines)
{
	Members members = { 0 };

	doctor_foreach (line, lines) {
		DoctorStrings fields = doctor_split(*line, "\t");

		if (fields.count < 5 || (strtoul(fields.items[2], NULL, 10) & FLAG_GHOST))
			continue;

		Member member = { .mode = strtoul(fields.items[0], NULL, 8),
				  .inode = strtoul(fields.items[3], NULL, 10),
				  .path = fields.items[4],
				  .target = fields.count > 5 ? fields.items[5] : "",
				  .links = 1,
				  .is_last_link = true };

		member.size = S_ISREG(member.mode) ? strtoul(fields.items[1], NULL, 10)
						   : strlen(member.target);
		/* Of a file's hard links, the last has the content. */
		doctor_foreach (earlier, members) {
			if (earlier->inode != member.inode || !S_ISREG(member.mode))
				continue;
			earlier->size = 0;
			earlier->is_last_link = false;
			member.links = ++earlier->links;
		}
		doctor_push(&members, member);
	}
	return members;
}

static void put_member(DoctorCompressor *cpio, Member member, DoctorStrings changed)
{
	put_cpio_header(cpio, doctor_format(".%s", member.path), member);
	if (S_ISREG(member.mode))
		doctor_compressor_copy(cpio, doctor_has(changed, member.path) ? NULL : member.path,
				       member.size);
	else
		fputs(member.target, cpio->input);
	doctor_compressor_pad(cpio, member.size, 4);
}

/* rpm expects the links of one file to follow each other. */
static void put_payload(DoctorCompressor *cpio, Members members, DoctorStrings changed)
{
	doctor_foreach (member, members) {
		if (member->links == 1)
			put_member(cpio, *member, changed);
		else if (member->is_last_link)
			doctor_foreach (link, members)
				if (link->inode == member->inode)
					put_member(cpio, *link, changed);
	}
	put_cpio_header(cpio, "TRAILER!!!", (Member){ .links = 1 });
}

/* Format 6 has no SHA-1, and rpm before 4.14 cannot be asked for anything else. */
static const char *header_digest(const char *name, const char *sha1)
{
	const char *digest = sha1;

	if (strlen(sha1) != SHA1_DIGITS)
		doctor_ignore_failure(doctor_run(
			DOCTOR_ARGV("rpm", "-q", "--qf", "%{SHA256HEADER}", name), &digest));
	return digest;
}

bool doctor_repack_rpm(const DoctorHost *host, const DoctorDriverPackage *package,
		       DoctorStrings changed, int file)
{
	static const char fields[] =
		"%{HEADERIMMUTABLE}\n%|RSAHEADER?{%{RSAHEADER}}|\n%{SHA1HEADER}\n"
		"%{PAYLOADCOMPRESSOR}\n[%{FILEMODES:octal}\t%{LONGFILESIZES}\t%{FILEFLAGS}\t"
		"%{FILEINODES}\t%{FILENAMES}\t%{FILELINKTOS}\n]";
	const char *record, *name = doctor_database_name(host, package);

	if (doctor_run(DOCTOR_ARGV("rpm", "-q", "--qf", fields, name), &record) != 0)
		return false;

	DoctorStrings lines = doctor_lines(record);
	FILE *out = lines.count < 4 ? NULL : fdopen(dup(file), "w");

	if (!out)
		return false;
	put_signature(out, lines.items[1], header_digest(name, lines.items[2]));
	fwrite(header_magic, 1, sizeof(header_magic), out);
	put_hex(out, lines.items[0]);

	bool written = !ferror(out);

	if (fclose(out) != 0 || !written)
		return false;

	DoctorCompressor cpio = doctor_compressor_open(lines.items[3], file);

	put_payload(&cpio, list_members(lines), changed);
	return doctor_compressor_close(&cpio);
}
