#include "repo/check/package-set.h"

#include "builder/base/array.h"
#include "repo/core/names.h"

static void package_free(GsIndexedPackage *package)
{
	g_ptr_array_unref(package->needs);
	g_ptr_array_unref(package->names);
	g_free(package);
}

static GsIndexedPackage *add_package(GsPackageSet *set, const char *text)
{
	GsIndexedPackage *package = g_new(GsIndexedPackage, 1);

	*package = (GsIndexedPackage){ .name = "",
				       .version = "",
				       .location = "",
				       .sha256 = "",
				       .text = text,
				       .needs = g_ptr_array_new(),
				       .names = g_ptr_array_new() };
	g_ptr_array_add(set->packages, package);
	return package;
}

/* Returns the set's own copy of the text up to the first of the `ends`. */
static char *copy_until(GsPackageSet *set, const char *text, const char *ends)
{
	return g_string_chunk_insert_len(set->strings, text, strcspn(text, ends));
}

/* Moves *text past the prefix, if it starts with that. */
static inline bool skip(const char **text, const char *prefix)
{
	if (**text != *prefix || strncmp(*text, prefix, strlen(prefix)) != 0)
		return false;
	*text += strlen(prefix);
	return true;
}

/* Reads the names of a field such as " a (>= 1), b | c". */
static void add_relations(GsPackageSet *set, GPtrArray *names, const char *field)
{
	do {
		field += strspn(field, " ,|");
		g_ptr_array_add(names, copy_until(set, field, " (:,|\n"));
		field += strcspn(field, ",|\n");
	} while (*field == ',' || *field == '|');
}

/* Returns where the next stanza starts. */
static const char *read_stanza(GsPackageSet *set, GsIndexedPackage *package)
{
	const char *line = package->text;

	while (*line && !skip(&line, "\n")) {
		if (skip(&line, "Package: "))
			package->name = copy_until(set, line, "\n");
		else if (skip(&line, "Version: "))
			package->version = copy_until(set, line, "\n");
		else if (skip(&line, "Filename: "))
			package->location = copy_until(set, line, "\n");
		else if (skip(&line, "SHA256: "))
			package->sha256 = copy_until(set, line, "\n");
		else if (skip(&line, "Size: "))
			package->size = g_ascii_strtoull(line, NULL, 10);
		else if (skip(&line, "Depends:") || skip(&line, "Pre-Depends:"))
			add_relations(set, package->needs, line);
		else if (skip(&line, "Provides:"))
			add_relations(set, package->names, line);
		line = strchrnul(line, '\n');
		line += *line != '\0';
	}
	return line;
}

/* Returns where `marker` ends, or the end of the text if it has none. */
static const char *after(const char *text, const char *marker)
{
	const char *found = strstr(text, marker);

	return found ? found + strlen(marker) : text + strlen(text);
}

static char *attribute(const char *tag, const char *start)
{
	const char *value = after(tag, start);

	return g_strndup(value, strcspn(value, "\""));
}

static const char *read_rpm_version(GsPackageSet *set, const char *attributes)
{
	g_autofree char *tag = g_strndup(attributes, strcspn(attributes, ">"));
	g_autofree char *epoch = attribute(tag, " epoch=\"");
	g_autofree char *version = attribute(tag, " ver=\"");
	g_autofree char *release = attribute(tag, " rel=\"");
	g_autofree char *text = gs_name_rpm_version(epoch, version, release);

	return g_string_chunk_insert(set->strings, text);
}

/* Each name in a rich dependency is one that the package may need. */
static void add_rpm_names(GsPackageSet *set, GPtrArray *names, char *entry)
{
	if (*entry != '(') {
		g_ptr_array_add(names, entry);
		return;
	}

	g_auto(GStrv) all = gs_rpm_dependency_names(entry, NULL);

	for (char **name = all; *name; name++)
		g_ptr_array_add(names, g_string_chunk_insert(set->strings, *name));
}

/*
 * Returns where the element ends. An XML parser would take longer over a large index than all the
 * checks do. createrepo_c writes each tag one way, and a "<" only at the start of a tag.
 */
static const char *read_element(GsPackageSet *set, GsIndexedPackage *package)
{
	GPtrArray *relations = NULL;
	const char *tag = package->text;

	while (*(tag = after(tag, "<")) && !skip(&tag, "/package>")) {
		if (*tag == '/')
			relations = NULL;
		else if (relations && skip(&tag, "rpm:entry name=\""))
			add_rpm_names(set, relations, copy_until(set, tag, "\""));
		else if (skip(&tag, "name>"))
			package->name = copy_until(set, tag, "<");
		else if (skip(&tag, "version"))
			package->version = read_rpm_version(set, tag);
		else if (skip(&tag, "location href=\""))
			package->location = copy_until(set, tag, "\"");
		else if (skip(&tag, "checksum"))
			package->sha256 = copy_until(set, after(tag, ">"), "<");
		else if (skip(&tag, "size package=\""))
			package->size = g_ascii_strtoull(tag, NULL, 10);
		else if (skip(&tag, "rpm:requires>"))
			relations = package->needs;
		else if (skip(&tag, "rpm:provides>"))
			relations = package->names;
		else if (skip(&tag, "rpm:conflicts>"))
			tag = after(tag, "/rpm:conflicts>");
		else if (skip(&tag, "file"))
			g_ptr_array_add(package->names, copy_until(set, after(tag, ">"), "<"));
	}
	return tag;
}

static GHashTable *table_of_arrays(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
				     (GDestroyNotify)g_ptr_array_unref);
}

static void file_under(GHashTable *table, const GPtrArray *names, GsIndexedPackage *package)
{
	gs_array_foreach (char, name, names) {
		GPtrArray *packages = g_hash_table_lookup(table, name);

		if (!packages) {
			packages = g_ptr_array_new();
			g_hash_table_insert(table, name, packages);
		}
		g_ptr_array_add(packages, package);
	}
}

/* A noarch package is for every architecture. */
static bool is_foreign_element(const char *element, GsArchitecture architecture)
{
	const char *start = after(element, "<arch>");
	g_autofree char *name = g_strndup(start, strcspn(start, "<"));
	GsArchitecture own;

	return gs_architecture_parse(name, &own) && own != architecture;
}

GsPackageSet *gs_package_set_new(GsFormat format, GsArchitecture architecture, const char *index)
{
	GsPackageSet *set = g_new(GsPackageSet, 1);

	*set = (GsPackageSet){ format, architecture, gs_array_new(package_free), table_of_arrays(),
			       g_string_chunk_new(64 << 10) };
	while ((index = strstr(index, format == GS_DEB ? "Package: " : "<package "))) {
		if (format == GS_RPM && is_foreign_element(index, architecture)) {
			index = after(index, "</package>");
			continue;
		}

		GsIndexedPackage *package = add_package(set, index);

		index = format == GS_DEB ? read_stanza(set, package) : read_element(set, package);
		package->is_as_is = gs_name_is_as_is_path(package->location);
		package->len = index - package->text;
		g_ptr_array_add(package->names, (char *)package->name);
		file_under(set->providers, package->names, package);
	}
	return set;
}

void gs_package_set_free(GsPackageSet *set)
{
	if (!set)
		return;
	g_hash_table_unref(set->providers);
	g_ptr_array_unref(set->packages);
	g_string_chunk_free(set->strings);
	g_free(set);
}

const GsIndexedPackage *gs_package_set_find(const GsPackageSet *set, const char *name,
					    const char *version, bool is_as_is)
{
	const GPtrArray *packages = g_hash_table_lookup(set->providers, name);

	gs_array_foreach (const GsIndexedPackage, package, packages)
		if (package->is_as_is == is_as_is && g_str_equal(package->name, name) &&
		    g_str_equal(package->version, version))
			return package;
	return NULL;
}

/* A search through the set. `found` is its queue and its result. */
typedef struct {
	GPtrArray *found;
	GHashTable *seen;
} Search;

static void visit(Search *search, const GPtrArray *packages)
{
	gs_array_foreach (GsIndexedPackage, package, packages)
		if (g_hash_table_add(search->seen, package))
			g_ptr_array_add(search->found, package);
}

static void visit_named(Search *search, GHashTable *table, const GPtrArray *names)
{
	gs_array_foreach (const char, name, names)
		visit(search, g_hash_table_lookup(table, name));
}

GPtrArray *gs_package_set_closure(const GsPackageSet *set, const GPtrArray *roots)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	Search search = { g_ptr_array_new(), seen };

	visit(&search, roots);
	gs_array_foreach (const GsIndexedPackage, package, search.found)
		visit_named(&search, set->providers, package->needs);
	return search.found;
}

GPtrArray *gs_package_set_dependents(const GsPackageSet *set, const GPtrArray *names)
{
	g_autoptr(GHashTable) users = table_of_arrays();
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	Search search = { g_ptr_array_new(), seen };

	gs_array_foreach (GsIndexedPackage, package, set->packages)
		file_under(users, package->needs, package);
	visit_named(&search, set->providers, names);
	visit_named(&search, users, names);
	gs_array_foreach (const GsIndexedPackage, package, search.found)
		visit_named(&search, users, package->names);
	return search.found;
}

char *gs_package_set_index(const GsPackageSet *set, const GPtrArray *packages)
{
	g_autoptr(GsIndexFragments) part = gs_fragments_new();
	GString *text = part->texts[set->format == GS_DEB ? GS_APT_PACKAGES : GS_YUM_PRIMARY];

	gs_array_foreach (const GsIndexedPackage, package, packages)
		g_string_append_len(text, package->text, package->len);
	part->packages = packages->len;
	return set->format == GS_DEB ? g_strdup(text->str) : gs_fragments_xml(part, GS_YUM_PRIMARY);
}
