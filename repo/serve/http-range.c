#include "repo/serve/http-range.h"

#include "builder/base/error.h"

GS_MUST_CHECK static bool take_number(const char **text, uint64_t *number)
{
	if (!g_ascii_isdigit(**text))
		return false;
	*number = g_ascii_strtoull(*text, (char **)text, 10);
	return true;
}

/* Several ranges, or a malformed one, get the whole file. */
static GsHttpChoice choose_range(const char *range, uint64_t size)
{
	const GsHttpChoice whole_file = { 200, 0, size };
	uint64_t first = 0, last = UINT64_MAX;

	if (g_ascii_strncasecmp(range, "bytes=", strlen("bytes=")) != 0)
		return whole_file;
	range += strlen("bytes=");

	bool has_first = take_number(&range, &first);

	if (*range++ != '-')
		return whole_file;

	bool has_last = take_number(&range, &last);

	if (*range || (!has_first && !has_last) || first > last)
		return whole_file;
	if (!has_first) {
		first = size - MIN(last, size);
		last = UINT64_MAX;
	}
	if (first >= size)
		return (GsHttpChoice){ 416, 0, 0 };
	return (GsHttpChoice){ 206, first, MIN(last, size - 1) - first + 1 };
}

GsHttpChoice gs_http_choose(const GsHttpFile *file, const GsHttpConditions *conditions)
{
	const char *tags = conditions->if_none_match;
	const char *validator = conditions->if_range;
	/* The date must match exactly, because a restored backup has older times. */
	bool is_unchanged = tags ? g_str_equal(tags, "*") || strstr(tags, file->tag)
				 : g_strcmp0(conditions->if_modified_since, file->modified) == 0;

	if (is_unchanged)
		return (GsHttpChoice){ 304, 0, file->size };
	if (conditions->range && (!validator || g_str_equal(validator, file->tag) ||
				  g_str_equal(validator, file->modified)))
		return choose_range(conditions->range, file->size);
	return (GsHttpChoice){ 200, 0, file->size };
}

const char *gs_http_content_type(const char *path)
{
	static const char text[] = "text/plain; charset=utf-8";
	static const char *const types[][2] = {
		{ ".html", "text/html; charset=utf-8" },
		{ ".deb", "application/vnd.debian.binary-package" },
		{ ".rpm", "application/x-rpm" },
		{ ".gz", "application/gzip" },
		{ ".xml", "application/xml" },
		{ ".sh", text },
		{ ".asc", text },
		{ "Release", text },
		{ "manifest", text },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (g_str_has_suffix(path, types[i][0]))
			return types[i][1];
	return "application/octet-stream";
}

bool gs_http_is_immutable(const char *path)
{
	return g_str_has_suffix(path, ".deb") || g_str_has_suffix(path, ".rpm") ||
	       g_str_has_suffix(path, ".xml.gz") || strstr(path, "/by-hash/");
}
