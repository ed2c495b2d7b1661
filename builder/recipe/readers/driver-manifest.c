/*
 * This reader follows a driver's .manifest. The fields of a type change between drivers and new
 * types come every year, so words are told apart by their shape, and the type is only passed on as
 * a tag.
 */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/model/links.h"
#include "builder/model/package.h"
#include "builder/recipe/fact-names.h"
#include "builder/recipe/readers/driver-links.h"
#include "builder/recipe/readers/readers-private.h"

enum {
	VERSION_LINE = 1,
	MODULES_LINE = 3,
	HEADER_LINES = 8,
	MAX_WORDS = 16
};

#define INHERIT "INHERIT_PATH_DEPTH:"

typedef struct {
	/* The download's GsEntry by path. */
	GHashTable *members;
	/* The set of those that a line has named. */
	GHashTable *used;
	/* The new tree. */
	GPtrArray *entries;
} Manifest;

typedef struct {
	const char *file;
	const char *type;
	bool is_link;
	/* How many folders of `file` to leave out; -1 keeps none. */
	int64_t depth;
	/* The words that are neither tags nor a depth: a folder, a link's target, or both. */
	const char *others[2];
	size_t other_count;
} Line;

static bool is_tag(const char *word)
{
	static const char *const tags[] = { "NATIVE", "COMPAT32",  "CLASSIC", "NEW",
					    "GLVND",  "NON_GLVND", NULL };

	return g_strv_contains(tags, word) || g_str_has_prefix(word, "MODULE:");
}

static Line parse_line(const GPtrArray *words)
{
	const char *mode = words->pdata[1];
	Line line = { words->pdata[0], words->pdata[2], !mode[strspn(mode, "0")], -1, { 0 }, 0 };

	for (unsigned i = 3; i < words->len; i++) {
		const char *word = words->pdata[i];

		if (g_str_has_prefix(word, INHERIT))
			line.depth = g_ascii_strtoll(word + strlen(INHERIT), NULL, 10);
		else if (!is_tag(word) && line.other_count < G_N_ELEMENTS(line.others))
			line.others[line.other_count++] = word;
	}
	/* Such a link leads to the unit of the same name, whatever the line says. */
	if (g_str_equal(line.type, "SYSTEMD_UNIT_SYMLINK") && line.other_count > 0) {
		line.others[1] = NULL;
		line.other_count = 2;
	}
	return line;
}

GS_MUST_CHECK static char *destination(const Line *line, const char *file, GError **error)
{
	const char *name = gs_path_name(file);

	if (line->other_count > (line->is_link ? 1U : 0U)) {
		g_autofree char *path = g_strconcat("./", line->others[0], "/", name, NULL);

		return gs_input_clean_path("", path, error);
	}
	/* Drop-ins share one name, and their folder says which unit each is for. */
	if (line->depth < 0 && g_str_equal(line->type, "SYSTEMD_UNIT") && name - file > 3 &&
	    g_str_has_prefix(name - 3, ".d/"))
		return g_strdup(file);
	for (int64_t i = 0; i < line->depth && file != name; i++)
		file = strchr(file, '/') + 1;
	return g_strdup(line->depth < 0 ? name : file);
}

GS_MUST_CHECK static GsEntry *link_entry(const Line *line, const char *path, GError **error)
{
	if (line->other_count == 0) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "the link has no target");
		return NULL;
	}
	const char *target = line->others[line->other_count - 1];
	GsEntry *entry = gs_entry_new(path, GS_SYMLINK, path);

	entry->link =
		target ? gs_text_printable(target) : g_strconcat("../", gs_path_name(path), NULL);
	return entry;
}

GS_MUST_CHECK static GsEntry *file_entry(Manifest *manifest, const char *file, const char *path,
					 GError **error)
{
	GsEntry *member = g_hash_table_lookup(manifest->members, file);
	const GsEntry *content = gs_links_follow(manifest->members, member);

	if (!content || content->type != GS_FILE) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "the download has no file %s", file);
		return NULL;
	}
	g_hash_table_add(manifest->used, member);
	return gs_entry_copy_to(content, path);
}

static bool is_mode(const char *word)
{
	size_t len = strspn(word, "01234567");

	return !word[len] && len >= 3 && len <= 6;
}

static bool is_type(const char *word)
{
	return g_ascii_isupper(*word) && !word[strspn(word, G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

GS_MUST_CHECK static bool add_line(Manifest *manifest, const GPtrArray *words, size_t number,
				   GError **error)
{
	if (words->len < 3 || words->len > MAX_WORDS || !is_mode(words->pdata[1]) ||
	    !is_type(words->pdata[2]))
		return gs_fail(error, GS_ERROR_BAD_INPUT, "expected a file, a mode and a type");
	Line line = parse_line(words);
	g_autofree char *file = gs_input_clean_path("", line.file, error);

	if (!file)
		return false;

	g_autofree char *path = destination(&line, file, error);

	if (!path)
		return false;

	GsEntry *entry = line.is_link ? link_entry(&line, path, error)
				      : file_entry(manifest, file, path, error);

	if (!entry)
		return false;
	g_free(entry->origin);
	entry->origin = g_strdup_printf(".manifest line %zu (%s)", number, line.type);
	gs_strings_add(entry->tags, line.type);
	for (unsigned i = 3; i < words->len; i++)
		if (is_tag(words->pdata[i]))
			gs_strings_add(entry->tags, words->pdata[i]);
	if (g_str_has_prefix(file, "kernel-open/"))
		gs_strings_add(entry->tags, "open");
	g_ptr_array_add(manifest->entries, entry);
	return true;
}

/* Manifests from before 256 may not list all the sources that the module needs. */
static void add_unlisted_sources(Manifest *manifest, const GPtrArray *members)
{
	static const char folder[] = "usr/src/nv/";

	gs_array_foreach (GsEntry, member, members) {
		if (member->type != GS_FILE || !g_str_has_prefix(member->path, folder) ||
		    strstr(member->path, "/precompiled/") ||
		    !g_hash_table_add(manifest->used, member))
			continue;
		GsEntry *entry = gs_entry_copy_to(member, member->path + strlen(folder));

		gs_strings_add(entry->tags, "KERNEL_MODULE_SRC");
		g_ptr_array_add(manifest->entries, entry);
	}
}

static char *architecture_key(const GsEntry *entry)
{
	return g_strconcat(gs_strings_contain(entry->tags, "COMPAT32") ? "32 " : "64 ", entry->path,
			   NULL);
}

/* NVIDIA's installer leaves some of these links to ldconfig, and no package would own those. */
static void add_soname_links(GPtrArray *entries)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	gs_array_foreach (const GsEntry, entry, entries)
		g_hash_table_add(taken, architecture_key(entry));
	gs_array_foreach (const GsEntry, entry, entries) {
		const GsElf *elf = entry->member ? entry->member->elf : NULL;
		g_autoptr(GsEntry) link = elf ? gs_driver_soname_link(entry, elf->soname) : NULL;

		if (link && g_hash_table_add(taken, architecture_key(link)))
			g_ptr_array_add(entries, g_steal_pointer(&link));
	}
}

GS_MUST_CHECK static bool set_facts(GsReading *reading, char **lines, GError **error)
{
	if (g_strv_length(lines) < HEADER_LINES ||
	    !g_regex_match_simple("^\\d+(\\.\\d+){1,3}$", g_strstrip(lines[VERSION_LINE]),
				  G_REGEX_RAW, 0))
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       ".manifest: expected eight lines of header, the second a version");
	g_autoptr(GPtrArray) names = gs_text_words(lines[MODULES_LINE]);
	g_autofree char *modules = gs_strings_join(names, " ");

	return gs_reading_set_fact(reading, GS_FACT_VERSION, lines[VERSION_LINE], error) &&
	       gs_reading_set_fact(reading, GS_FACT_MODULES, modules, error);
}

bool gs_read_driver_manifest(GsReading *reading, GError **error)
{
	g_auto(GStrv) lines = gs_reading_lines(reading, ".manifest", error);
	g_autoptr(GHashTable) members = gs_links_index(reading->entries);
	g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) entries = gs_tree_new();
	Manifest manifest = { members, used, entries };

	if (!lines || !set_facts(reading, lines, error))
		return false;
	for (size_t i = HEADER_LINES; lines[i]; i++) {
		g_autoptr(GPtrArray) words = gs_text_words(lines[i]);

		/* What stands before this type is a command, which need not name a member. */
		if (gs_strings_contain(words, "KERNEL_MODULE_CMD")) {
			g_autofree char *origin =
				g_strdup_printf(".manifest line %zu (KERNEL_MODULE_CMD)", i + 1);

			gs_dropped_add(reading->dropped, origin, "runfile installer");
		} else if (words->len > 0 && !add_line(&manifest, words, i + 1, error)) {
			return gs_fail_in(error, ".manifest line %zu", i + 1);
		}
	}
	add_unlisted_sources(&manifest, reading->entries);
	add_soname_links(entries);
	gs_reading_replace(reading, g_steal_pointer(&entries), used, "not in the manifest");
	return true;
}
