#include "builder/doctor/base/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t\r\n"

char *doctor_vformat(const char *format, va_list arguments)
{
	char first_try[512];
	va_list again;

	va_copy(again, arguments);
	int length = vsnprintf(first_try, sizeof(first_try), format, again);
	va_end(again);

	if (length < (int)sizeof(first_try))
		return doctor_copy(first_try, length < 0 ? 0 : length);

	char *text = doctor_alloc((size_t)length + 1);

	vsnprintf(text, (size_t)length + 1, format, arguments);
	return text;
}

char *doctor_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = doctor_vformat(format, arguments);
	va_end(arguments);
	return text;
}

char *doctor_copy(const char *text, size_t length)
{
	return memcpy(doctor_alloc(length + 1), text, length);
}

char *doctor_trim(const char *text)
{
	text = text ? text + strspn(text, BLANKS) : "";

	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	return doctor_copy(text, length);
}

/* Returns the length of the printable UTF-8 character at `bytes`, or 0. */
static size_t printable_length(const unsigned char *bytes)
{
	static const unsigned lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };

	if (bytes[0] < 0x80)
		return (bytes[0] >= ' ' && bytes[0] != 0x7f) || bytes[0] == '\n';
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	unsigned code = bytes[0] & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < lowest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return length;
}

char *doctor_printable(const char *text)
{
	char *clean = doctor_format("%s", text ? text : "");

	for (char *at = clean; *at;) {
		size_t length = printable_length((const unsigned char *)at);

		if (!length)
			*at++ = '?';
		at += length;
	}
	return clean;
}

const char *doctor_shell_word(const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=.,:/@%";

	if (*text && !text[strspn(text, plain)])
		return text;

	char *word = doctor_alloc(strlen(text) * 4 + 3), *end = word;

	*end++ = '\'';
	for (; *text; text++) {
		if (*text == '\'')
			end = stpcpy(end, "'\\'");
		*end++ = *text;
	}
	*end = '\'';
	return word;
}

bool doctor_equal(const char *a, const char *b)
{
	return a && b && *a == *b && strcmp(a, b) == 0;
}

bool doctor_contains(const char *text, const char *part)
{
	return text && part && strstr(text, part);
}

bool doctor_ends_with(const char *text, const char *suffix)
{
	return text && strlen(text) >= strlen(suffix) &&
	       strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

bool doctor_matches(const char *text, const char *patterns)
{
	doctor_foreach (pattern, doctor_words(patterns))
		if (fnmatch(*pattern, text, 0) == 0)
			return true;
	return false;
}

const char *doctor_after(const char *text, const char *prefix)
{
	if (!text || (*prefix && *text != *prefix))
		return NULL;

	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

DoctorStrings doctor_split(const char *text, const char *separators)
{
	DoctorStrings pieces = { 0 };

	while (text && *(text += strspn(text, separators))) {
		size_t length = strcspn(text, separators);

		doctor_push(&pieces, doctor_copy(text, length));
		text += length;
	}
	return pieces;
}

DoctorStrings doctor_words(const char *text)
{
	return doctor_split(text, BLANKS);
}

DoctorStrings doctor_lines(const char *text)
{
	DoctorStrings lines = { 0 };

	if (doctor_after(text, "\xef\xbb\xbf"))
		text += 3;
	while (text && *text) {
		size_t length = strcspn(text, "\n");

		doctor_push(&lines,
			    doctor_copy(text, length - (length && text[length - 1] == '\r')));
		text += length + (text[length] != '\0');
	}
	return lines;
}

char *doctor_join(DoctorStrings strings, const char *separator)
{
	size_t size = 1;

	doctor_foreach (each, strings)
		size += strlen(*each) + strlen(separator);

	char *text = doctor_alloc(size), *end = text;

	for (size_t i = 0; i < strings.count; i++)
		end = stpcpy(stpcpy(end, i ? separator : ""), strings.items[i]);
	return text;
}

bool doctor_has(DoctorStrings strings, const char *text)
{
	doctor_foreach (each, strings)
		if (doctor_equal(*each, text))
			return true;
	return false;
}

void doctor_push_once(DoctorStrings *strings, const char *text)
{
	if (!doctor_has(*strings, text))
		doctor_push(strings, text);
}

const char *doctor_field(const char *text, const char *label)
{
	doctor_foreach (line, doctor_lines(text))
		if (doctor_after(*line, label))
			return doctor_trim(doctor_after(*line, label));
	return NULL;
}

const char *doctor_setting(const char *text, const char *key)
{
	const char *value = NULL;

	doctor_foreach (line, doctor_lines(text)) {
		const char *rest = doctor_after(*line + strspn(*line, BLANKS), key);

		rest = doctor_after(doctor_trim(rest), "=");
		if (rest)
			value = doctor_trim(rest);
	}
	if (value && (*value == '"' || *value == '\''))
		return doctor_copy(value + 1, strchrnul(value + 1, *value) - value - 1);
	return value;
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strlen(a), columns = strlen(b), width = columns + 1;
	size_t *cost = doctor_alloc((rows + 1) * width * sizeof(*cost));

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			size_t *cell = cost + i * width + j;

			if (!i || !j) {
				*cell = i + j;
				continue;
			}
			*cell = smaller(smaller(*(cell - 1), *(cell - width)) + 1,
					*(cell - width - 1) + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				*cell = smaller(*cell, *(cell - 2 * width - 2) + 1);
		}
	}
	return cost[rows * width + columns];
}

const char *doctor_nearest(const char *typed, DoctorStrings candidates)
{
	enum {
		LONGEST_TYPO = 200
	};
	const char *nearest = NULL;
	size_t length = strlen(typed), limit = length > 4 ? 3 : 2;

	if (length > LONGEST_TYPO)
		return NULL;
	doctor_foreach (candidate, candidates) {
		if (strlen(*candidate) >= length + limit || length >= strlen(*candidate) + limit)
			continue;

		size_t distance = edit_distance(typed, *candidate);

		if (distance < limit) {
			limit = distance;
			nearest = *candidate;
		}
	}
	return nearest;
}
