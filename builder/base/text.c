#include "builder/base/text.h"

#include "builder/base/array.h"

#define BLANKS " \t\r\n"

GPtrArray *gs_text_words(const char *text)
{
	GPtrArray *words = gs_array_new(g_free);

	while (*(text += strspn(text, BLANKS))) {
		size_t len = strcspn(text, BLANKS);

		g_ptr_array_add(words, g_strndup(text, len));
		text += len;
	}
	return words;
}

char *gs_text_printable(const char *text)
{
	GString *out = g_string_new(NULL);

	while (*text) {
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (g_unichar_validate(character) && g_unichar_isprint(character)) {
			g_string_append_unichar(out, character);
			text = g_utf8_next_char(text);
		} else {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
	return g_string_free(out, FALSE);
}

char *gs_text_from_file(const void *data, size_t len)
{
	GString *text = g_string_new_len(data, len);

	if (g_str_has_prefix(text->str, "\xef\xbb\xbf"))
		g_string_erase(text, 0, 3);
	g_string_replace(text, "\r\n", "\n", 0);
	return g_string_free(text, FALSE);
}

char *gs_text_from_bytes(GBytes *content)
{
	size_t len;
	const char *data = g_bytes_get_data(content, &len);

	return gs_text_from_file(len ? data : "", len);
}

int gs_version_compare(const char *a, const char *b)
{
	while (*a && *b) {
		if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
			uint64_t left = g_ascii_strtoull(a, (char **)&a, 10);
			uint64_t right = g_ascii_strtoull(b, (char **)&b, 10);

			if (left != right)
				return left < right ? -1 : 1;
		} else if (*a != *b) {
			break;
		} else {
			a++;
			b++;
		}
	}
	if ((*a == '~') != (*b == '~'))
		return *a == '~' ? -1 : 1;
	return (unsigned char)*a - (unsigned char)*b;
}

bool gs_version_within(const char *version, const char *series)
{
	size_t len = strlen(series);

	return strncmp(version, series, len) == 0 && (version[len] == '\0' || version[len] == '.');
}

char *gs_version_series(const char *version)
{
	size_t len = strcspn(version, ".");

	return g_strndup(version, version[len] ? len + 1 + strcspn(version + len + 1, ".") : len);
}

bool gs_text_matches(const char *text, const char *pattern)
{
	return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

char *gs_stanza_field(const char *stanza, const char *name)
{
	g_autofree char *start = g_strconcat("\n", name, ": ", NULL);
	const char *found = g_str_has_prefix(stanza, start + 1) ? stanza : strstr(stanza, start);
	const char *value = found ? strchr(found, ' ') + 1 : "";

	return g_strndup(value, strcspn(value, "\n"));
}

const char *gs_path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

GHashTable *gs_facts_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void gs_facts_set(GHashTable *facts, const char *name, const char *value)
{
	g_hash_table_replace(facts, g_strdup(name), g_strdup(value));
}

size_t gs_edit_distance(const char *a, const char *b)
{
	enum {
		LONGEST_COMPARED = 40
	};
	size_t rows = strnlen(a, LONGEST_COMPARED), columns = strnlen(b, LONGEST_COMPARED);
	size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = { { 0 } };

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}
			size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}
