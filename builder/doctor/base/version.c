#include "builder/doctor/base/version.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The rules compare thousands of versions, for which strspn() and strtoul() are slow to start. */
static bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

/* Returns the length of the dotted number at the start of `text`, up to `fields` fields. */
static size_t dotted_length(const char *text, int fields)
{
	size_t length = 0;

	while (is_digit(text[length]) ||
	       (length && text[length] == '.' && is_digit(text[length + 1]) && --fields > 0))
		length++;
	return length;
}

bool doctor_version_valid(const char *text)
{
	size_t length = text ? dotted_length(text, INT_MAX) : 0;

	return length && length < 32 && !text[length];
}

static const char *skip_to_digit(const char *text)
{
	while (*text && !is_digit(*text))
		text++;
	return text;
}

/* A field that is too long for the result counts as the largest. */
static unsigned long next_field(const char **text)
{
	const char *at = skip_to_digit(*text);
	unsigned long field = 0;

	for (; is_digit(*at); at++)
		field = field < ULONG_MAX / 10 ? field * 10 + (*at - '0') : ULONG_MAX;
	*text = skip_to_digit(at);
	return field;
}

static int compare(const char *a, const char *b, bool stop_with_b)
{
	while (*b || (*a && !stop_with_b)) {
		unsigned long left = next_field(&a), right = next_field(&b);

		if (left != right)
			return left < right ? -1 : 1;
	}
	return 0;
}

int doctor_version_compare(const char *a, const char *b)
{
	return compare(a, b, false);
}

int doctor_version_compare_to_limit(const char *version, const char *limit)
{
	return compare(version, limit, true);
}

bool doctor_version_at_least(const char *version, const char *minimum)
{
	return minimum && doctor_version_compare(version, minimum) >= 0;
}

unsigned long doctor_version_major(const char *version)
{
	return next_field(&version);
}

const char *doctor_version_prefix(const char *version, int fields)
{
	return doctor_copy(version, dotted_length(version, fields));
}

const char *doctor_gcc_series(const char *version)
{
	return doctor_version_prefix(version, doctor_version_major(version) < 5 ? 2 : 1);
}

const char *doctor_version_find(const char *text)
{
	for (const char *at = text; at && *at; at++) {
		if (at != text && (isalnum((unsigned char)at[-1]) || at[-1] == '_'))
			continue;

		size_t length = dotted_length(at, 5);

		if (length < 32 && memchr(at, '.', length))
			return doctor_copy(at, length);
	}
	return NULL;
}

static int compare_items(const void *a, const void *b)
{
	const char *left = *(const char *const *)a, *right = *(const char *const *)b;
	int order = doctor_version_compare(left, right);

	return order ? order : strcmp(left, right);
}

void doctor_version_sort(DoctorStrings *versions)
{
	if (versions->count)
		qsort(versions->items, versions->count, sizeof(*versions->items), compare_items);
}
