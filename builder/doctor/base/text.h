/*
 * Builds, compares and splits strings. Results live until exit (see memory.h). Text that is
 * searched, trimmed or split may be NULL, which counts as no text.
 */
#pragma once

#include <stdarg.h>

#include "builder/doctor/base/memory.h"

/* The characters of a name in the shell or in C. */
#define DOCTOR_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* With at least one item, `items` ends in NULL and can serve as an argument vector. */
typedef DOCTOR_ARRAY(const char *) DoctorStrings;

char *doctor_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *doctor_vformat(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));
/* Returns `length` bytes of `text` with a NUL after them. */
char *doctor_copy(const char *text, size_t length) __attribute__((returns_nonnull));
char *doctor_trim(const char *text) __attribute__((returns_nonnull));
/* Control characters and bytes that are not UTF-8 become '?'; newlines stay. */
char *doctor_printable(const char *text) __attribute__((returns_nonnull));
/* Returns `text` as one shell word, quoted only where needed. */
const char *doctor_shell_word(const char *text);

/* Two NULLs are not equal: an unknown value matches nothing. */
bool doctor_equal(const char *a, const char *b);
bool doctor_contains(const char *text, const char *part);
bool doctor_ends_with(const char *text, const char *suffix);
/* Whether `text`, which must not be NULL, matches any of the blank-separated shell patterns. */
bool doctor_matches(const char *text, const char *patterns);
/* Returns what follows `prefix`, or NULL when `text` does not start with it. */
const char *doctor_after(const char *text, const char *prefix);

/* Returns the non-empty pieces between any of the `separators`. */
DoctorStrings doctor_split(const char *text, const char *separators);
DoctorStrings doctor_words(const char *text);
/* Returns every line, empty ones too, without its LF or CRLF and without a byte order mark. */
DoctorStrings doctor_lines(const char *text);
char *doctor_join(DoctorStrings strings, const char *separator) __attribute__((returns_nonnull));
bool doctor_has(DoctorStrings strings, const char *text);
/* Appends `text` unless the list has it already. */
void doctor_push_once(DoctorStrings *strings, const char *text);
/* Returns the rest of the first line that starts with `label`, trimmed, or NULL. */
const char *doctor_field(const char *text, const char *label);
/* Returns the unquoted value of the last KEY=value line in `text`, or NULL. */
const char *doctor_setting(const char *text, const char *key);

/* Returns the candidate that `typed` equals or is most likely a typo for, or NULL. */
const char *doctor_nearest(const char *typed, DoctorStrings candidates);
