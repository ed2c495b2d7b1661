#include "builder/doctor/base/version.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Returns the length of the dotted number at the start of `text`, up to `fields` fields. */
static size_t dotted_length(const char *text, int fields)
{
	size_t length = strspn(text, DIGITS);

	while (length && --fields > 0 && text[length] == '.' &&
	       isdigit((unsigned char)text[length + 1]))
		length += 1 + strspn(text + length + 1, DIGITS);
	return length;
}

bool doctor_version_valid(const char *text)
{
	return text && *text && strlen(text) < 32 && !text[dotted_length(text, INT_MAX)];
}

static unsigned long next_field(const char **text)
{
	char *end;
	unsigned long field = strtoul(*text + strcspn(*text, DIGITS), &end, 10);

	*text = end + strcspn(end, DIGITS);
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
