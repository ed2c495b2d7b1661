/*
 * This file plans the edits that take folders out of profiles and ld.so.conf. A file is edited only
 * when all else in it keeps its meaning; otherwise its lines are left to the administrator.
 */
#include <string.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/migrate/assignments.h"
#include "builder/doctor/migrate/plan.h"
#include "builder/doctor/rules/rules.h"

#define MARK "# gpu-doctor migrate: "

typedef struct {
	const char *before, *after;
	/* The folders that are to leave it. */
	DoctorStrings folders;
	/* If it is commented out: the variable that it set, and the line with a shorter list
	 * instead. */
	const char *variable, *shortened;
} Line;

typedef struct {
	const DoctorPlan *plan;
	const char *path, *text;
	bool is_csh, is_environment, is_loader_conf;
	DOCTOR_ARRAY(Line) lines;
	/* The variable that has to stay, if that is why the file is left whole. */
	const char *needed;
} File;

static bool is_csh_profile(const char *path)
{
	const char *name = doctor_base_name(path);

	return doctor_ends_with(name, ".csh") || doctor_ends_with(name, "cshrc") ||
	       doctor_after(name, "csh.");
}

/* /usr/local/cuda itself stays in a profile: the packages bring it back. */
static bool has_to_go(const DoctorPlan *plan, const DoctorPathEntry *entry)
{
	const DoctorToolkit *toolkit = doctor_toolkit_at(plan->host, entry->folder);

	if (!entry->file || doctor_contains(doctor_base_name(entry->file), "gpu-stack") ||
	    !doctor_after(entry->folder, DOCTOR_DEFAULT_CUDA "-") ||
	    doctor_contains(entry->folder, "/.."))
		return false;
	doctor_foreach (tree, plan->removed_toolkits)
		if (doctor_path_within(entry->folder, *tree))
			return true;
	return !entry->real_folder && !entry->guarded &&
	       !(toolkit && toolkit->origin == DOCTOR_FROM_RUNFILE);
}

/* The lines keep a CR, and joined by newlines they give the text again. */
static void read_lines(File *file)
{
	for (const char *at = file->text;; at++) {
		const char *line = doctor_copy(at, strcspn(at, "\n"));

		doctor_push(&file->lines, (Line){ .before = line, .after = line });
		at += strlen(line);
		if (!*at)
			break;
	}
	doctor_foreach (entry, file->plan->host->paths.entries) {
		if (!doctor_equal(entry->file, file->path) || !has_to_go(file->plan, entry) ||
		    (size_t)entry->line > file->lines.count)
			continue;
		file->is_loader_conf = doctor_equal(entry->variable, DOCTOR_LOADER_CONF);
		doctor_push(&file->lines.items[entry->line - 1].folders, entry->folder);
	}
}

static const char *new_text(const File *file)
{
	DoctorStrings lines = { 0 };

	doctor_foreach (line, file->lines)
		doctor_push(&lines, line->after);
	return doctor_join(lines, "\n");
}

/* The null command keeps an `if` or a function valid when this was its only line. */
static const char *commented_out(const File *file, const char *line)
{
	int indent = (int)strspn(line, " \t");

	return doctor_format("%.*s%s" MARK "%s", indent, line,
			     file->is_csh || file->is_environment ? "" : ": ", line + indent);
}

/* Returns how many folders the command loses. */
static size_t edit_command(const File *file, const DoctorScript *script,
			   const DoctorShellCommand *command, Line *line)
{
	DoctorAssignment assignment = doctor_script_assignment(command, file->is_csh);
	const char *word = command->words.items[command->words.count - 1], *shortened = NULL;
	DoctorShortened result;

	if (!doctor_shorten_assignment(script, file->is_csh, command, line->folders, &result) ||
	    !result.removed)
		return 0;

	size_t end = command->last_column + strlen(word);
	const char *rest = line->after + end;

	/* After a bare value, a CR would become a part of the folder that is then last. */
	if (result.value && (*rest != '\r' || strchr("\"'", rest[-1])))
		shortened = doctor_format("%.*s%s%s", (int)(end - strlen(assignment.value)),
					  line->after, result.value, rest);
	if (result.adds_more || !command->is_alone ||
	    doctor_has(doctor_words("then else"), command->words.items[0])) {
		line->after = shortened ? shortened : line->after;
		return shortened ? result.removed : 0;
	}
	line->after = commented_out(file, line->before);
	/* PATH is always set and exported, so no other line can miss one that only added to it. */
	if (!result.extends || !doctor_equal(assignment.name, "PATH")) {
		line->variable = assignment.name;
		line->shortened = shortened;
	}
	return result.removed;
}

/* Returns another profile that reads the variable and may get it from this one, or NULL. */
static const char *other_reader(const File *file, const char *variable)
{
	const DoctorHost *host = file->plan->host;
	const char *real = doctor_resolve(host->root, file->path);

	doctor_foreach (path, host->paths.profiles) {
		bool is_csh = is_csh_profile(*path), sets_it = false;
		bool is_other_home =
			!doctor_after(*path, "/etc/") && !doctor_after(file->path, "/etc/") &&
			!doctor_equal(doctor_folder_name(*path), doctor_folder_name(file->path));

		if (is_other_home || (is_csh != file->is_csh && !file->is_environment) ||
		    doctor_equal(doctor_resolve(host->root, *path), real))
			continue;

		const char *text = doctor_read(host->root, *path);

		if (!doctor_contains(text, variable))
			continue;

		DoctorScript script = doctor_script_read(text, is_csh);

		/* It does not depend on this one if its first mention gives a value of its own. */
		doctor_foreach (command, script.commands) {
			DoctorMentions mentions =
				doctor_script_mentions(doctor_join(command->words, " "), variable);

			if (!mentions.reads && !mentions.others)
				continue;
			sets_it = !mentions.reads && command->is_alone && !command->is_nested &&
				  doctor_equal(doctor_script_assignment(command, is_csh).name,
					       variable);
			break;
		}
		if (!sets_it && doctor_script_mentions(script.code, variable).reads)
			return *path;
	}
	return NULL;
}

/* Brings back, with a shorter list, each line whose variable is still used. Returns why it cannot.
 */
static const char *keep_used_variables(File *file)
{
	const char *code = doctor_script_read(new_text(file), file->is_csh).code;

	for (size_t i = 0; i < file->lines.count; i++) {
		Line *line = &file->lines.items[i];

		if (!line->variable)
			continue;

		DoctorMentions mentions = doctor_script_mentions(code, line->variable);
		const char *user = mentions.reads || mentions.others
					   ? "another line"
					   : other_reader(file, line->variable);

		if (!user)
			continue;
		if (!line->shortened) {
			file->needed = line->variable;
			return doctor_format("%s uses %s", user, line->variable);
		}
		line->after = line->shortened;
		line->variable = NULL;
		return keep_used_variables(file);
	}
	return NULL;
}

/* Returns why the profile cannot be edited, or NULL. */
static const char *edit_profile(File *file)
{
	if (strchr(file->text, '\r') && !file->is_environment)
		return "it has carriage returns, which a shell takes for a part of each line";

	/* pam_env does not count a CR either. */
	char *text = doctor_copy(file->text, strlen(file->text));

	for (char *at = text; (at = strchr(at, '\r'));)
		*at = ' ';

	DoctorScript script = doctor_script_read(text, file->is_csh);

	for (size_t number = 1; number <= file->lines.count; number++) {
		Line *line = &file->lines.items[number - 1];
		size_t removed = 0;

		/* Going from right to left keeps the columns valid. */
		for (size_t i = script.commands.count; line->folders.count && i > 0; i--)
			if ((size_t)script.commands.items[i - 1].line == number)
				removed += edit_command(file, &script,
							&script.commands.items[i - 1], line);
		if (removed != line->folders.count)
			return doctor_format("line %zu is more than a plain assignment", number);
	}
	return keep_used_variables(file);
}

static bool names_removed_toolkit(const DoctorPlan *plan, const char *code)
{
	doctor_foreach (tree, plan->removed_toolkits) {
		if (doctor_equal(*tree, DOCTOR_DEFAULT_CUDA))
			continue;
		for (const char *at = code; (at = strstr(at, *tree)); at++)
			if (!strspn(at + strlen(*tree), DOCTOR_NAME_CHARACTERS ".-"))
				return true;
	}
	return false;
}

/* Lists the lines that still name an old toolkit or, in a file left whole, were to change. */
static void list_lines(DoctorPlan *plan, const File *file, bool is_edited)
{
	const char *text = is_edited ? new_text(file) : file->text;
	const char *code = doctor_script_read(text, file->is_csh).code;
	int number = 0;

	doctor_foreach (line, file->lines) {
		const char *part = doctor_copy(code, strcspn(code, "\n"));

		number++;
		code += strlen(part) + (code[strlen(part)] != 0);
		if (names_removed_toolkit(plan, part) || (!is_edited && line->folders.count) ||
		    (file->needed && doctor_script_mentions(part, file->needed).reads))
			doctor_push(
				&plan->manual_steps,
				doctor_format("Take the old CUDA out of %s:%d: %s", file->path,
					      number,
					      doctor_trim(is_edited ? line->after : line->before)));
	}
}

static const char *why_untouchable(const DoctorPlan *plan, const char *real, const char *text)
{
	const char *obstacle = doctor_plan_obstacle(plan, real);
	struct stat status;

	if (obstacle)
		return obstacle;
	if (!doctor_stat(plan->host->root, real, &status) || status.st_size != (off_t)strlen(text))
		return "it is not plain text";
	return status.st_nlink > 1 ? "it has other hard links, which an edit would break" : NULL;
}

static void plan_file(DoctorPlan *plan, const char *path, const char *real)
{
	File file = { .plan = plan,
		      .path = path,
		      .text = doctor_read(plan->host->root, path),
		      .is_csh = is_csh_profile(path),
		      .is_environment = doctor_equal(path, "/etc/environment") };
	bool has_folders = false;
	const char *why = NULL;

	if (!file.text)
		return;
	read_lines(&file);
	doctor_foreach (line, file.lines) {
		has_folders |= line->folders.count > 0;
		if (file.is_loader_conf && line->folders.count)
			line->after = doctor_format(MARK "%s", line->before);
	}
	if (has_folders)
		why = why_untouchable(plan, real, file.text);
	if (has_folders && !why && !file.is_loader_conf)
		why = edit_profile(&file);
	if (why)
		doctor_push(&plan->manual_steps, doctor_format("%s is not edited: %s.", path, why));
	list_lines(plan, &file, !why);
	if (why || !has_folders)
		return;

	DoctorEdit edit = { .path = real, .old_text = file.text, .new_text = new_text(&file) };

	doctor_foreach (line, file.lines)
		if (line->folders.count)
			doctor_push(&edit.changes,
				    (DoctorLineChange){ (int)(line - file.lines.items) + 1,
							line->before, line->after });
	doctor_push(&plan->edits, edit);
}

void doctor_plan_edits(DoctorPlan *plan)
{
	DoctorStrings files = { 0 }, seen = { 0 };

	doctor_foreach (entry, plan->host->paths.entries)
		if (has_to_go(plan, entry))
			doctor_push_once(&files, entry->file);
	doctor_foreach (path, plan->host->paths.profiles)
		doctor_push_once(&files, *path);
	doctor_foreach (path, files) {
		const char *real = doctor_resolve(plan->host->root, *path);

		if (!real || doctor_has(seen, real) || doctor_plan_moves(plan, real))
			continue;
		doctor_push(&seen, real);
		plan_file(plan, *path, real);
	}
}
