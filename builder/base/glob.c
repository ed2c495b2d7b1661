/*
 * The matcher is our own because fnmatch() has no ** and no captures, and GRegex is too slow for a
 * million matches.
 */
#include "builder/base/glob.h"

#include "builder/base/text.h"

typedef struct {
	const char *at;
	const char *end;
} Span;

/*
 * After this many failed attempts, dead ends are cached, because backtracking could otherwise take
 * exponential time. Real globs need far fewer.
 */
enum {
	FAILURES_BEFORE_CACHING = 20000
};

typedef struct {
	GsCaptures *captures;
	unsigned failures;
	/* Each key is a GBytes of a glob span and a text span that did not match. */
	GHashTable *dead_ends;
} Search;

static bool match(Search *search, Span glob, Span text, unsigned number);

/* Calls match() unless it is known to fail. `number` is the index of the next capture. */
static bool match_rest(Search *search, Span glob, Span text, unsigned number)
{
	const Span place[] = { glob, text };
	g_autoptr(GBytes) key = search->dead_ends ? g_bytes_new(place, sizeof place) : NULL;

	if (key && g_hash_table_contains(search->dead_ends, key))
		return false;
	if (match(search, glob, text, number))
		return true;
	if (key)
		g_hash_table_add(search->dead_ends, g_steal_pointer(&key));
	else if (++search->failures == FAILURES_BEFORE_CACHING)
		search->dead_ends = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							  (GDestroyNotify)g_bytes_unref, NULL);
	return false;
}

/* Matches the rest after a wildcard has taken the text up to `split`. */
static bool match_after(Search *search, Span glob, Span text, const char *split, unsigned number)
{
	if (!match_rest(search, glob, (Span){ split, text.end }, number + 1))
		return false;
	if (search->captures && number < GS_MAX_CAPTURES) {
		search->captures->start[number] = text.at;
		search->captures->len[number] = split - text.at;
	}
	return true;
}

static bool match_stars(Search *search, Span glob, Span text, unsigned number)
{
	bool crosses = glob.end - glob.at >= 2 && glob.at[1] == '*';
	bool whole_folders = crosses && glob.end - glob.at >= 3 && glob.at[2] == '/';
	const char *limit = crosses ? NULL : memchr(text.at, '/', text.end - text.at);

	glob.at += 1 + crosses + whole_folders;

	/* Most splits fail at the very next character. */
	bool is_literal = glob.at < glob.end && !strchr("*?[{", *glob.at);

	for (const char *split = limit ? limit : text.end;; split--) {
		if ((!whole_folders || split == text.at || split[-1] == '/') &&
		    (!is_literal || (split < text.end && *split == *glob.at)) &&
		    match_after(search, glob, text, split, number))
			return true;
		if (split == text.at)
			return false;
	}
}

/* Returns the next `wanted` or closing brace that is outside any inner braces, or NULL. */
static const char *find_outside_braces(Span glob, char wanted)
{
	for (int depth = 0; glob.at < glob.end; glob.at++) {
		if (depth == 0 && (*glob.at == wanted || *glob.at == '}'))
			return glob.at;
		depth += (*glob.at == '{') - (*glob.at == '}');
	}
	return NULL;
}

static bool match_choices(Search *search, Span glob, const char *close, Span text, unsigned number)
{
	Span rest = { close + 1, glob.end };

	for (Span choice = { glob.at + 1, NULL }; choice.at <= close; choice.at = choice.end + 1) {
		choice.end = find_outside_braces((Span){ choice.at, close + 1 }, ',');

		size_t len = choice.end - choice.at;
		size_t literal = MIN(len, strcspn(choice.at, "*?[{"));
		const char *last = literal == len ? text.at + len : text.end;

		if (literal > (size_t)(text.end - text.at) ||
		    memcmp(choice.at, text.at, literal) != 0)
			continue;
		for (const char *split = text.at + literal; split <= last; split++)
			if (match_rest(search, choice, (Span){ text.at, split }, GS_MAX_CAPTURES) &&
			    match_after(search, rest, text, split, number))
				return true;
	}
	return false;
}

static bool in_set(Span set, char character)
{
	bool negated = *set.at == '!' || *set.at == '^';

	for (set.at += negated; set.at < set.end; set.at++) {
		char low = *set.at;

		if (set.end - set.at >= 3 && set.at[1] == '-')
			set.at += 2;
		if (character >= low && character <= *set.at)
			return !negated;
	}
	return negated;
}

static bool match(Search *search, Span glob, Span text, unsigned number)
{
	for (; glob.at < glob.end; glob.at++, text.at++) {
		const char *close;

		if (*glob.at == '*')
			return match_stars(search, glob, text, number);
		if (*glob.at == '{' &&
		    (close = find_outside_braces((Span){ glob.at + 1, glob.end }, '}')))
			return match_choices(search, glob, close, text, number);
		if (text.at == text.end)
			return false;
		if (*glob.at == '[' && (close = memchr(glob.at, ']', glob.end - glob.at))) {
			if (*text.at == '/' || !in_set((Span){ glob.at + 1, close }, *text.at))
				return false;
			glob.at = close;
		} else if (*glob.at == '?' ? *text.at == '/' : *glob.at != *text.at) {
			return false;
		}
	}
	return text.at == text.end;
}

bool gs_glob_match(const char *glob, const char *path, GsCaptures *captures)
{
	Search search = { .captures = captures };

	if (captures)
		*captures = (GsCaptures){ 0 };

	bool matches = match(&search, (Span){ glob, strchr(glob, '\0') },
			     (Span){ path, strchr(path, '\0') }, 0);

	g_clear_pointer(&search.dead_ends, g_hash_table_unref);
	return matches;
}

char *gs_captures_expand(const GsCaptures *captures, const char *text, const char *path)
{
	GString *out = g_string_new(NULL);

	while (*text) {
		if (text[0] == '$' && text[1] >= '1' && text[1] <= '9') {
			if (captures->len[text[1] - '1'] > 0)
				g_string_append_len(out, captures->start[text[1] - '1'],
						    captures->len[text[1] - '1']);
			text += 2;
		} else if (path && g_str_has_prefix(text, "$path")) {
			g_string_append(out, path);
			text += strlen("$path");
		} else if (path && g_str_has_prefix(text, "$name")) {
			g_string_append(out, gs_path_name(path));
			text += strlen("$name");
		} else {
			g_string_append_c(out, *text++);
		}
	}
	return g_string_free(out, FALSE);
}
