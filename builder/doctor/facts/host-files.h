/* Finds and reads files below a host's root, for the steps that gather its facts. */
#pragma once

#include "builder/doctor/facts/host.h"

/* Returns the matches of each of the blank-separated patterns, in that order. */
DoctorStrings doctor_find_files(const DoctorHost *host, const char *patterns);
/* Returns the first such match, or NULL. */
const char *doctor_first_file(const DoctorHost *host, const char *patterns);
/* Returns what matches `pattern` in the folders of the compilers for the host itself. */
DoctorStrings doctor_find_in_gcc(const DoctorHost *host, const char *pattern);
/* Returns the modification time, or 0 when the file is missing or `path` is NULL. */
time_t doctor_changed_at(const DoctorHost *host, const char *path);
/* Returns when the file came to this host, or 0 when it is missing. */
time_t doctor_arrived_at(const DoctorHost *host, const char *path);
/* Returns the dotted version after ".so." in the name of the file that `path` leads to, or NULL. */
const char *doctor_library_version(const DoctorHost *host, const char *path);
/* Whether the file is ELF, of the 32-bit class. */
bool doctor_is_32_bit(const DoctorHost *host, const char *path);
/* Whether the administrator has masked that unit of systemd. */
bool doctor_unit_is_masked(const DoctorHost *host, const char *unit);
/* Returns `line` up to a comment, trimmed. */
const char *doctor_without_comment(const char *line);
