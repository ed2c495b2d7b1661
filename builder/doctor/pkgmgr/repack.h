/*
 * This module turns an installed package back into a package file, so that it can be installed
 * again when no repository has it.
 */
#pragma once

#include <stdio.h>

#include "builder/doctor/pkgmgr/database.h"

/*
 * Writes the package into `folder`. The `changed` paths get empty or zeroed stand-ins, because
 * their packaged content is lost. Returns false after printing the cause.
 */
DOCTOR_MUST_CHECK bool doctor_repack(const DoctorHost *host, const DoctorDriverPackage *package,
				     DoctorStrings changed, const char *folder);

/* The rest serves the two formats' writers. */

DOCTOR_MUST_CHECK bool doctor_repack_deb(const DoctorHost *host, const DoctorDriverPackage *package,
					 DoctorStrings changed, int file);
DOCTOR_MUST_CHECK bool doctor_repack_rpm(const DoctorHost *host, const DoctorDriverPackage *package,
					 DoctorStrings changed, int file);

/* A compressor that writes on at the file's position. */
typedef struct {
	FILE *input;
	pid_t process;
	bool failed;
} DoctorCompressor;

/* `program` is gzip or xz. A failure shows when the compressor is closed. */
DoctorCompressor doctor_compressor_open(const char *program, int file);
/* Writes `size` bytes of the file at `path`, or zeros if that is NULL. */
void doctor_compressor_copy(DoctorCompressor *compressor, const char *path, long long size);
/* Writes the zeros that bring `length` to a multiple of `unit`. */
void doctor_compressor_pad(DoctorCompressor *compressor, long long length, int unit);
DOCTOR_MUST_CHECK bool doctor_compressor_close(DoctorCompressor *compressor);
