#include "builder/base/checked-file.h"

#include "builder/base/digest.h"
#include "builder/base/file.h"

enum {
	DIGITS = GS_SHA256_SIZE - 1
};

/* The checksum stands between `before` and `after`, in place of the data's `opening`. */
typedef struct {
	const char *opening;
	const char *before;
	const char *after;
} Form;

static const Form json = { "{", "{\"sha256\":\"", "\"," }, plain = { "", "sha256 ", "\n" };

bool(gs_checked_fail_damaged)(GError **error, const char *path)
{
	return gs_fail(error, GS_ERROR_DAMAGED, "%s is damaged; " GS_REPAIR_ADVICE, path);
}

bool gs_checked_fail_missing(GError **error, const char *path)
{
	return gs_fail(error, GS_ERROR_DAMAGED, "%s is missing; " GS_REPAIR_ADVICE, path);
}

GBytes *gs_checked_wrap(const void *data, size_t len)
{
	const Form *form = len > 0 && *(const char *)data == '{' ? &json : &plain;
	size_t skipped = strlen(form->opening);
	GString *file = g_string_new(NULL);
	char sha256[GS_SHA256_SIZE];

	gs_digest_data(GS_SHA256, data, len, sha256);
	g_string_printf(file, "%s%s%s", form->before, sha256, form->after);
	g_string_append_len(file, (const char *)data + skipped, len - skipped);
	return g_string_free_to_bytes(file);
}

bool gs_checked_write(const char *path, const void *data, size_t len, GError **error)
{
	g_autoptr(GBytes) file = gs_checked_wrap(data, len);

	return gs_file_write(path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error);
}

/* The digits count alone, so that damage to the words before them does not pass for format 1. */
static bool has_form(const char *file, size_t len, const Form *form)
{
	size_t at = strlen(form->before);

	return g_str_has_prefix(file, form->before) ||
	       (len > at && strspn(file + at, "0123456789abcdef") == DIGITS);
}

/* Turns the file's content into its data, in place. */
GS_MUST_CHECK static bool unwrap(char *file, size_t *len, const Form *form)
{
	size_t at = strlen(form->before), start = at + DIGITS + strlen(form->after);
	size_t opening = strlen(form->opening);
	char expected[GS_SHA256_SIZE], sha256[GS_SHA256_SIZE];

	if (*len < start || !g_str_has_prefix(file, form->before) ||
	    !g_str_has_prefix(file + at + DIGITS, form->after))
		return false;
	g_snprintf(expected, sizeof expected, "%.*s", DIGITS, file + at);
	/* The final NUL moves too. */
	memmove(file + opening, file + start, *len - start + 1);
	*len -= start - opening;
	gs_digest_data(GS_SHA256, file, *len, sha256);
	return g_str_equal(sha256, expected);
}

GS_MUST_CHECK static char *read_data(const char *path, size_t *len, bool *has_checksum,
				     GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autofree char *file = NULL;

	if (!g_file_get_contents(path, &file, len, &cause)) {
		if (cause->code == G_FILE_ERROR_NOENT)
			gs_checked_fail_missing(error, path);
		else
			g_propagate_error(error, g_steal_pointer(&cause));
		return NULL;
	}
	const Form *form = has_form(file, *len, &json) ? &json : &plain;

	*has_checksum = has_form(file, *len, form);
	if (*has_checksum && !unwrap(file, len, form)) {
		gs_checked_fail_damaged(error, path);
		return NULL;
	}
	return g_steal_pointer(&file);
}

char *gs_checked_read(const char *path, size_t *len, GError **error)
{
	size_t unused;
	bool has_checksum;

	return read_data(path, len ? len : &unused, &has_checksum, error);
}

bool gs_checked_is_intact(const char *path)
{
	size_t len;
	bool has_checksum;
	g_autofree char *data = read_data(path, &len, &has_checksum, NULL);

	return data && has_checksum;
}

static char *read_start(const char *path)
{
	size_t len = strlen(json.before) + DIGITS;
	g_autoptr(GsSource) file = gs_source_new_file(path, 0, NULL);
	g_autofree char *start = g_malloc0(len + 1);

	return file && gs_source_read_full(file, start, len, NULL) > 0 ? g_steal_pointer(&start)
								       : NULL;
}

bool gs_checked_are_alike(const char *path, const char *other)
{
	g_autofree char *left = read_start(path), *right = read_start(other);

	return left && g_strcmp0(left, right) == 0;
}

bool gs_checked_upgrade(const char *path, GError **error)
{
	size_t len;
	bool has_checksum;
	g_autofree char *data = read_data(path, &len, &has_checksum, error);

	return data && (has_checksum || gs_checked_write(path, data, len, error));
}
