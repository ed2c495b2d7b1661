/* This module compresses a stream through gzip or xz, which every client has. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "builder/doctor/base/attributes.h"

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
