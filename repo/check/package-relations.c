/* Parses a package's relations. A package set leaves most unread, as few rules ask for them. */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "repo/check/package-set.h"

/* A name may have brackets of its own, as libc.so.6()(64bit) does. */
static size_t word_length(const char *text)
{
	size_t len = 0;

	for (int depth = 0; text[len] && text[len] != ' ' && (text[len] != ')' || depth > 0); len++)
		depth += (text[len] == '(') - (text[len] == ')');
	return len;
}

char **gs_rpm_dependency_names(const char *text, bool *is_choice)
{
	static const char *const operators[] = { "or",	 "and",	 "if",	    "unless",
						 "else", "with", "without", NULL };
	GPtrArray *names = g_ptr_array_new();
	bool expects_name = true, has_only_or = true;

	while (*(text += strspn(text, "( )"))) {
		g_autofree char *word = g_strndup(text, word_length(text));

		text += strlen(word);
		if (expects_name) {
			g_ptr_array_add(names, g_steal_pointer(&word));
			expects_name = false;
		} else if (g_strv_contains(operators, word)) {
			has_only_or &= g_str_equal(word, "or");
			expects_name = true;
		}
	}
	if (is_choice)
		*is_choice = has_only_or;
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(names, FALSE);
}

char **gs_relation_choices(GsFormat format, const char *text)
{
	if (format == GS_RPM) {
		bool is_choice;
		g_auto(GStrv) names = gs_rpm_dependency_names(text, &is_choice);

		return is_choice ? g_steal_pointer(&names) : g_new0(char *, 1);
	}

	char **choices = g_strsplit(text, "|", -1);

	for (char **choice = choices; *choice; choice++)
		g_strdelimit(g_strchug(*choice), " (:", '\0');
	return choices;
}

static void add_deb_field(GPtrArray *relations, const char *stanza, const char *name)
{
	g_autofree char *field = gs_stanza_field(stanza, name);
	g_auto(GStrv) items = g_strsplit(field, ",", -1);

	for (char **item = items; *item; item++)
		g_ptr_array_add(relations, gs_relation_choices(GS_DEB, *item));
}

static void add_rpm_list(GPtrArray *relations, const char *element, const char *tag)
{
	static const char entry[] = "<rpm:entry name=\"";
	const char *at = strstr(element, tag), *end = at ? strstr(at, "</") : NULL;

	while (end && (at = strstr(at, entry)) && at < end) {
		at += strlen(entry);

		g_autofree char *name = g_strndup(at, strcspn(at, "\""));

		g_ptr_array_add(relations, gs_relation_choices(GS_RPM, name));
	}
}

GPtrArray *gs_package_relations(const GsPackageSet *set, const GsIndexedPackage *package,
				GsIndexedRelation kind)
{
	static const char *const fields[][3] = { [GS_INDEXED_NEEDS] = { "Pre-Depends", "Depends" },
						 [GS_INDEXED_CONFLICTS] = { "Conflicts", "Breaks" },
						 [GS_INDEXED_REPLACES] = { "Replaces" } };
	static const char *const tags[] = { [GS_INDEXED_NEEDS] = "<rpm:requires>",
					    [GS_INDEXED_CONFLICTS] = "<rpm:conflicts>",
					    [GS_INDEXED_REPLACES] = "<rpm:obsoletes>" };
	GPtrArray *relations = gs_array_new(g_strfreev);
	g_autofree char *text = g_strndup(package->text, package->len);

	if (set->format == GS_RPM)
		add_rpm_list(relations, text, tags[kind]);
	for (const char *const *field = fields[kind]; set->format == GS_DEB && *field; field++)
		add_deb_field(relations, text, *field);
	return relations;
}
