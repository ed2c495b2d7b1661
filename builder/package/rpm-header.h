/* An rpm's two headers, made by librpm, as the bytes that go into the file. */
#pragma once

#include "builder/package/writer.h"

/* Whether a file needs 64-bit sizes and the cpio form that goes with them (rpm 4.12). */
bool gs_rpm_has_large_file(const GsPackage *package);
/* With the type bits. */
uint32_t gs_rpm_file_mode(const GsFile *file);
/* A link's size is its target's length. */
uint64_t gs_rpm_file_size(const GsFile *file);

GS_MUST_CHECK GBytes *gs_rpm_main_header(const GsPackage *package, const GsWriteOptions *options,
					 const char *payload_sha256, GError **error);

typedef struct {
	GBytes *main_header;
	GBytes *header_signature;
	GBytes *header_and_payload_signature;
	uint64_t payload_size;
	uint64_t payload_packed_size;
} GsRpmSigned;

GS_MUST_CHECK GBytes *gs_rpm_signature_header(const GsRpmSigned *content, GError **error);
