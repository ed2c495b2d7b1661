/* This module makes an rpm's two headers with librpm, as the bytes that go into the file. */
#pragma once

#include "builder/package/writer.h"

/* Returns whether a file needs 64-bit sizes, and the cpio form that goes with them (rpm 4.12). */
bool gs_rpm_has_large_file(const GsPackage *package);
/* Returns the file's mode, including the bits for its type. */
uint32_t gs_rpm_file_mode(const GsFile *file);
/* Returns the size that rpm records, which for a link is the length of its target. */
uint64_t gs_rpm_file_size(const GsFile *file);

/* Returns the header that describes the package. The digest is of the compressed payload. */
GS_MUST_CHECK GBytes *gs_rpm_main_header(const GsPackage *package, const GsWriteOptions *options,
					 const char *payload_sha256, GError **error);

typedef struct {
	GBytes *main_header;
	GBytes *header_signature;
	GBytes *header_and_payload_signature;
	uint64_t payload_size;
	uint64_t payload_packed_size;
} GsRpmSigned;

/* Returns the header of signatures, digests and sizes, without the padding that follows it. */
GS_MUST_CHECK GBytes *gs_rpm_signature_header(const GsRpmSigned *content, GError **error);
