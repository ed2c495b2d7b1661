#include "builder/doctor/migrate/assignments.h"

#include <string.h>

enum {
	MAX_DEPTH = 4,
	MAX_VALUE = 4096
};

typedef struct {
	const DoctorScript *script;
	bool is_csh;
} Scope;

static const char *expand(Scope scope, const DoctorShellCommand *command, const char *text,
			  int depth);

/* A variable's value is known only when one earlier line sets it, and sets it every time. */
static const char *value_of(Scope scope, const DoctorShellCommand *user, const char *name,
			    int depth)
{
	if (depth > MAX_DEPTH || doctor_script_mentions(scope.script->code, name).others != 1)
		return NULL;
	for (const DoctorShellCommand *each = scope.script->commands.items; each < user; each++) {
		DoctorAssignment assignment = doctor_script_assignment(each, scope.is_csh);

		if (doctor_equal(assignment.name, name) && each->is_alone && !each->is_nested)
			return expand(scope, each, assignment.value, depth + 1);
	}
	return NULL;
}

/* Returns the one folder that `text` stands for, or NULL when that is not certain. */
static const char *expand(Scope scope, const DoctorShellCommand *command, const char *text,
			  int depth)
{
	const char *folder = "";

	if (strpbrk(text, "\\`(:") || (strchr(text, '\'') && strpbrk(text, "$\"")))
		return NULL;
	while (*text) {
		size_t length = strcspn(text, "$\"'");

		folder = doctor_format("%s%.*s", folder, (int)length, text);
		text += length;
		if (strlen(folder) > MAX_VALUE)
			return NULL;
		if (!*text || *text++ != '$')
			continue;

		bool is_braced = *text == '{';
		const char *name = doctor_copy(text + is_braced,
					       strspn(text + is_braced, DOCTOR_NAME_CHARACTERS));
		const char *value = *name ? value_of(scope, command, name, depth) : NULL;

		text += is_braced + strlen(name);
		if (!value || (is_braced && *text++ != '}'))
			return NULL;
		folder = doctor_format("%s%s", folder, value);
	}
	return folder;
}

/* Splits at the colons outside braces. Fails where a pair of quotes spans one of those. */
DOCTOR_MUST_CHECK static bool split_list(const char *list, DoctorStrings *elements)
{
	const char *start = list;
	char quote = 0;
	int braces = 0;

	for (const char *at = list;; at++) {
		braces += (*at == '{') - (*at == '}');
		if (*at && (*at == quote || (!quote && strchr("\"'", *at))))
			quote = quote ? 0 : *at;
		if (*at && (*at != ':' || braces))
			continue;
		if (quote || braces)
			return false;
		doctor_push(elements, doctor_copy(start, at - start));
		if (!*at)
			return true;
		start = at + 1;
	}
}

static bool is_variable(const char *element, const char *name)
{
	const char *bare = doctor_join(doctor_split(element, "\""), "");

	return doctor_equal(bare, doctor_format("$%s", name)) ||
	       doctor_equal(bare, doctor_format("${%s}", name));
}

/* Takes ${NAME:+$NAME:} off the start of the list, and ${NAME:+:$NAME} off its end. */
static const char *strip_earlier_value(const char *list, const char *name, const char **head,
				       const char **tail)
{
	const char *const reads[] = { doctor_format("$%s", name), doctor_format("${%s}", name) };

	for (size_t i = 0; i < DOCTOR_COUNT(reads); i++) {
		const char *first = doctor_format("${%s:+%s:}", name, reads[i]);
		const char *last = doctor_format("${%s:+:%s}", name, reads[i]);

		if (doctor_after(list, first)) {
			*head = first;
			list += strlen(first);
		}
		if (doctor_ends_with(list, last)) {
			*tail = last;
			list = doctor_copy(list, strlen(list) - strlen(last));
		}
	}
	return list;
}

/* In csh, a colon after $NAME starts a modifier. */
static bool has_csh_modifier(const char *list)
{
	for (const char *at = list; (at = strchr(at, '$')); at++)
		if (at[1 + strspn(at + 1, DOCTOR_NAME_CHARACTERS)] == ':')
			return true;
	return false;
}

bool doctor_shorten_assignment(const DoctorScript *script, bool is_csh,
			       const DoctorShellCommand *command, DoctorStrings folders,
			       DoctorShortened *result)
{
	DoctorAssignment assignment = doctor_script_assignment(command, is_csh);
	const char *list = assignment.value, *quote = "", *head = "", *tail = "";
	DoctorStrings elements = { 0 }, kept = { 0 };
	bool has_text = false;

	if (!list || strpbrk(list, "\\`(") || (is_csh && has_csh_modifier(list)))
		return false;
	if (*list && strchr("\"'", *list) && strchr(list + 1, *list) == list + strlen(list) - 1) {
		quote = doctor_copy(list, 1);
		list = doctor_copy(list + 1, strlen(list) - 2);
	}
	if ((*quote == '\'' && strchr(list, '$')) || (*quote && strpbrk(list, "\"'")) ||
	    !split_list(strip_earlier_value(list, assignment.name, &head, &tail), &elements))
		return false;
	*result = (DoctorShortened){ .extends = *head || *tail };
	doctor_foreach (element, elements) {
		if (doctor_has(folders, expand((Scope){ script, is_csh }, command, *element, 0))) {
			result->removed++;
			continue;
		}
		*(is_variable(*element, assignment.name) ? &result->extends : &result->adds_more) =
			true;
		has_text |= **element != 0;
		doctor_push(&kept, *element);
	}
	if (has_text)
		result->value = doctor_format("%s%s%s%s%s", quote, head, doctor_join(kept, ":"),
					      tail, quote);
	return true;
}
