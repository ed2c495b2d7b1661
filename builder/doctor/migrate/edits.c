/*
 * This file plans the edits that take folders out of profiles and ld.so.conf, and leave the rest of
 * each file as it was.
 */
#include <string.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/migrate/plan.h"

#define MARK "# gpu-doctor migrate: "

typedef DOCTOR_ARRAY(const DoctorPathEntry *) PathEntries;

/* /usr/local/cuda itself stays in a profile: the packages bring it back. */
static bool has_to_go(const DoctorPlan *plan, const DoctorPathEntry *entry)
{
	const char *folder = doctor_format("%s/", entry->folder);

	if (!entry->file || doctor_contains(doctor_base_name(entry->file), "gpu-stack") ||
	    !doctor_after(folder, DOCTOR_DEFAULT_CUDA "-"))
		return false;
	doctor_foreach (tree, plan->removed_toolkits)
		if (doctor_after(folder, doctor_format("%s/", *tree)))
			return true;
	return !entry->real_folder && !entry->guarded;
}

/*
 * Returns `line` without one element of its colon-separated list, or NULL when quoting or the
 * syntax around it makes that unsafe.
 */
static const char *cut_element(const char *line, const char *element)
{
	size_t length = strlen(element);

	if (!length || strpbrk(element, "\"'"))
		return NULL;
	for (const char *at = line; (at = strstr(at, element)); at++) {
		int before = at == line ? 0 : at[-1], offset = (int)(at - line);

		if (before && strchr("=:\"' \t}", before) && at[length] == ':')
			return doctor_format("%.*s%s", offset, line, at + length + 1);
		if (before == ':' && strchr("\"' \t;$", at[length]))
			return doctor_format("%.*s%s", offset - 1, line, at + length);
	}
	return NULL;
}

/* Returns `line` without the entries, or NULL when only a person can edit it safely. */
static const char *rewrite_line(const char *line, PathEntries entries)
{
	const DoctorPathEntry *first = entries.items[0];
	const char *text = line + strspn(line, " \t");
	bool is_script = !doctor_equal(first->file, "/etc/environment");
	size_t assignments = 0;

	if (doctor_equal(first->variable, DOCTOR_LOADER_CONF))
		return doctor_format(MARK "%s", line);
	for (const char *at = text; *at && *at != '#'; at++)
		assignments += *at == '=';
	/* The null command keeps an `if` valid when this was its only line. */
	if (entries.count == first->folders_assigned && assignments <= 1 &&
	    !strpbrk(text, ";&|\\") && !doctor_after(text, "then ") && !doctor_after(text, "else "))
		return doctor_format("%.*s%s" MARK "%s", (int)(text - line), line,
				     is_script ? ": " : "", text);
	doctor_foreach (entry, entries) {
		line = cut_element(line, (*entry)->spelling);
		if (!line)
			return NULL;
	}
	return line;
}

static PathEntries entries_at(const DoctorPlan *plan, const char *file, int line)
{
	PathEntries entries = { 0 };

	doctor_foreach (entry, plan->host->paths.entries)
		if (entry->line == line && doctor_equal(entry->file, file) &&
		    has_to_go(plan, entry))
			doctor_push(&entries, entry);
	return entries;
}

/*
 * A file is edited whole or not at all: with CUDA_HOME gone, a line that could not be changed would
 * make /bin of $CUDA_HOME/bin.
 */
static void plan_file(DoctorPlan *plan, const char *file)
{
	const char *root = plan->host->root, *real = doctor_resolve(root, file);
	size_t size = 0;
	const char *text = doctor_read_bytes(root, file, 32 << 20, &size);
	DoctorEdit edit = { .path = real };
	DoctorStrings pieces = { 0 };
	bool possible = real && text && strlen(text) == size;

	doctor_foreach (earlier, plan->edits)
		if (doctor_equal(earlier->path, real))
			return;
	if (doctor_after(text, "\xef\xbb\xbf")) {
		doctor_push(&pieces, doctor_copy(text, 3));
		text += 3;
	}
	for (int number = 1; text && *text; number++) {
		size_t end = strcspn(text, "\n");
		size_t length = end - (end && text[end - 1] == '\r');
		const char *before = doctor_copy(text, length), *after = before;
		PathEntries entries = entries_at(plan, file, number);

		if (entries.count) {
			after = rewrite_line(before, entries);
			possible &= after != NULL;
			doctor_push(&edit.changes, (DoctorLineChange){ number, before, after });
		}
		end += text[end] == '\n';
		doctor_push(&pieces, after ? after : before);
		doctor_push(&pieces, doctor_copy(text + length, end - length));
		text += end;
	}
	edit.new_text = doctor_join(pieces, "");
	if (possible)
		doctor_push(&plan->edits, edit);
	else
		doctor_foreach (change, edit.changes)
			doctor_push(&plan->manual_steps,
				    doctor_format("Take the old CUDA out of %s:%d: %s", file,
						  change->line, doctor_trim(change->before)));
}

void doctor_plan_edits(DoctorPlan *plan)
{
	DoctorStrings files = { 0 };

	doctor_foreach (entry, plan->host->paths.entries)
		if (has_to_go(plan, entry))
			doctor_push_once(&files, entry->file);
	doctor_foreach (file, files)
		plan_file(plan, *file);
}
