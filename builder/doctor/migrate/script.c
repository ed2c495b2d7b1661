#include "builder/doctor/migrate/script.h"

#include <string.h>

#include "builder/doctor/base/attributes.h"

enum {
	MAX_NESTING = 32
};

typedef struct {
	const char *delimiter;
	bool strips_tabs;
} HereDocument;

typedef struct {
	DoctorScript script;
	bool is_csh;
	const char *text, *at, *line_start;
	int line, blocks, subshells;
	/* The command that is being read, and where it began. */
	DoctorShellCommand command;
	const char *command_start;
	/* Whether something before it on its line, or an open && or |, belongs with it. */
	bool follows, is_joined;
	DOCTOR_ARRAY(HereDocument) documents;
} Reader;

static bool is_one_of(const char *word, const char *list)
{
	return strstr(list, doctor_format(" %s ", word)) != NULL;
}

static const char *skip_piece(const char *at, bool is_csh, bool in_quotes, int nesting);

/* Returns what follows `closer`, or NULL. The shells' own grammar decides the cases it gives up on.
 */
static const char *skip_until(const char *at, char closer, bool is_csh, int nesting)
{
	if (nesting > MAX_NESTING)
		return NULL;
	while (at && *at && *at != closer) {
		bool starts_word = strchr(" \t\n(;", at[-1]);

		if (closer == ')' && starts_word && !is_csh && *at == '#')
			at += strcspn(at, "\n");
		else if (closer == ')' &&
			 (doctor_after(at, "<<") || (starts_word && doctor_after(at, "case "))))
			return NULL;
		else if (closer == ')' && *at == '(')
			at = skip_until(at + 1, ')', is_csh, nesting + 1);
		else if (closer == '`' || closer == '\'')
			at += *at == '\\' && at[1] ? 2 : 1;
		else
			at = skip_piece(at, is_csh, closer == '"', nesting);
	}
	return at && *at ? at + 1 : NULL;
}

/* Returns what follows one character, quoted string or substitution, or NULL if it has no end. */
static const char *skip_piece(const char *at, bool is_csh, bool in_quotes, int nesting)
{
	if (*at == '\\')
		return at[1] ? at + 2 : NULL;
	if (!in_quotes && (*at == '\'' || (is_csh && *at == '"'))) {
		const char *end = strchr(at + 1, *at);

		return end ? end + 1 : NULL;
	}
	if (*at == '"' || *at == '`')
		return skip_until(at + 1, *at, is_csh, nesting + 1);
	if (*at == '$' && (at[1] == '(' || at[1] == '{'))
		return skip_until(at + 2, at[1] == '(' ? ')' : '}', is_csh, nesting + 1);
	if (*at == '$' && at[1] == '\'' && !in_quotes)
		return skip_until(at + 2, '\'', is_csh, nesting + 1);
	return at + (doctor_after(at, "$#") ? 2 : 1);
}

/* Parentheses belong to the word in an array, a pattern, arithmetic and a csh expression. */
static const char *skip_word(const char *start, bool is_csh)
{
	const char *at = start;

	while (at && *at) {
		if (*at == '(' && (is_csh || at[1] == '(' || (at > start && at[1] != ')')))
			at = skip_until(at + 1, ')', is_csh, 0);
		else if (strchr(" \t\n;&|<>()", *at) || (is_csh && *at == '#'))
			break;
		else
			at = skip_piece(at, is_csh, false, 0);
	}
	return at;
}

static void advance(Reader *reader, const char *to)
{
	for (; reader->at < to; reader->at++) {
		if (*reader->at == '\n') {
			reader->line++;
			reader->line_start = reader->at + 1;
		}
	}
}

static void blank_out(Reader *reader, const char *start, const char *end)
{
	memset(reader->script.code + (start - reader->text), ' ', end - start);
}

static void count_blocks(Reader *reader, DoctorStrings words)
{
	const char *first = words.items[0];

	if (reader->is_csh) {
		first = doctor_copy(first, strcspn(first, "("));
		reader->blocks += is_one_of(first, " foreach while switch ") ||
				  (doctor_equal(first, "if") &&
				   doctor_ends_with(words.items[words.count - 1], "then"));
		reader->blocks -= is_one_of(first, " end endif endsw ");
		return;
	}
	if (doctor_equal(first, "function"))
		reader->blocks += doctor_has(words, "{");
	doctor_foreach (word, words) {
		reader->blocks += is_one_of(*word, " if case for select while until { ");
		reader->blocks -= is_one_of(*word, " fi esac done } ");
		if (!is_one_of(*word, " if then else elif while until do { ! "))
			break;
	}
}

static bool only_exports(DoctorStrings words)
{
	doctor_foreach (word, words)
		if ((*word)[strspn(*word, DOCTOR_NAME_CHARACTERS)])
			return false;
	return doctor_equal(words.items[0], "export");
}

static void end_command(Reader *reader, bool ends_line)
{
	DoctorShellCommand *command = &reader->command;

	if (command->words.count) {
		command->is_simple &= command->line == reader->line;
		command->is_alone = ends_line && !reader->follows && !reader->is_joined;
		command->is_nested = reader->blocks || reader->subshells;
		count_blocks(reader, command->words);
		if (command->is_simple && only_exports(command->words))
			blank_out(reader, reader->command_start, reader->at);
		doctor_push(&reader->script.commands, *command);
		reader->is_joined = false;
	}
	*command = (DoctorShellCommand){ .is_simple = true };
	reader->follows = !ends_line;
}

DOCTOR_MUST_CHECK static bool read_word(Reader *reader)
{
	DoctorShellCommand *command = &reader->command;
	const char *end = skip_word(reader->at, reader->is_csh);

	if (!end || end == reader->at)
		return false;
	if (!command->words.count) {
		command->line = reader->line;
		reader->command_start = reader->at;
	}
	command->last_column = reader->at - reader->line_start;
	doctor_push(&command->words, doctor_copy(reader->at, end - reader->at));
	advance(reader, end);
	return true;
}

DOCTOR_MUST_CHECK static bool read_redirection(Reader *reader)
{
	const char *at = reader->at;

	reader->command.is_simple = false;
	if (!doctor_after(at, "<<") || doctor_after(at, "<<<")) {
		advance(reader, at + strspn(at, "<>&"));
		return true;
	}

	bool strips_tabs = at[2] == '-';
	const char *start = at + 2 + strips_tabs + strspn(at + 2 + strips_tabs, " \t");
	const char *end = skip_word(start, reader->is_csh);

	if (!end || end == start)
		return false;

	const char *delimiter = doctor_copy(start, end - start);

	/* csh wants the delimiter again with its quotes. */
	if (!reader->is_csh)
		delimiter = doctor_join(doctor_split(delimiter, "\\'\""), "");
	doctor_push(&reader->documents, (HereDocument){ delimiter, strips_tabs });
	advance(reader, end);
	return true;
}

DOCTOR_MUST_CHECK static bool read_line_end(Reader *reader)
{
	end_command(reader, true);
	advance(reader, reader->at + 1);
	doctor_foreach (document, reader->documents) {
		for (bool ended = false; !ended && *reader->at;) {
			const char *at =
				reader->at + (document->strips_tabs ? strspn(reader->at, "\t") : 0);
			size_t length = strcspn(at, "\n");

			/* A backslash may join the delimiter to the line before it. */
			ended = doctor_equal(doctor_copy(at, length), document->delimiter);
			if (ended && reader->at[-2] == '\\')
				return false;
			advance(reader, at + length + (at[length] != 0));
		}
	}
	reader->documents.count = 0;
	reader->documents.items = NULL;
	return true;
}

DOCTOR_MUST_CHECK static bool read_next(Reader *reader)
{
	const char *at = reader->at;

	if (*at == '\n')
		return read_line_end(reader);
	if (*at == '<' || *at == '>')
		return read_redirection(reader);
	if (*at == ' ' || *at == '\t') {
		advance(reader, at + 1);
	} else if (doctor_after(at, "\\\n")) {
		reader->command.is_simple = false;
		advance(reader, at + 2);
	} else if (*at == '#') {
		const char *end = at + strcspn(at, "\n");

		/* In csh a backslash continues a line even from inside a comment. */
		if (reader->is_csh && end[-1] == '\\')
			return false;
		blank_out(reader, at, end);
		advance(reader, end);
	} else if (strchr(";&|)", *at) || (*at == '(' && !reader->is_csh && at[1] != '(')) {
		end_command(reader, false);
		reader->is_joined = *at == '&' || *at == '|';
		reader->subshells += (*at == '(') - (*at == ')' && reader->subshells);
		advance(reader, at + 1);
	} else {
		return read_word(reader);
	}
	return true;
}

DoctorScript doctor_script_read(const char *text, bool is_csh)
{
	Reader reader = { .script.code = doctor_copy(text, strlen(text)),
			  .is_csh = is_csh,
			  .text = text,
			  .at = text,
			  .line_start = text,
			  .line = 1,
			  .command.is_simple = true };

	while (*reader.at)
		if (!read_next(&reader))
			return reader.script;
	end_command(&reader, true);
	return reader.script;
}

DoctorAssignment doctor_script_assignment(const DoctorShellCommand *command, bool is_csh)
{
	DoctorStrings words = command->words;
	const char *last = words.items[words.count - 1];
	const char *before = doctor_join((DoctorStrings){ words.items, words.count - 1 }, " ");
	size_t length = strspn(last, DOCTOR_NAME_CHARACTERS);

	if (!command->is_simple)
		return (DoctorAssignment){ 0 };
	if (is_csh && words.count == 3 && doctor_equal(words.items[0], "setenv"))
		return (DoctorAssignment){ words.items[1], last };
	if (is_one_of(words.items[0], " then else "))
		before = doctor_trim(before + strlen(words.items[0]) * (words.count > 1));
	if (is_csh || !length || last[length] != '=' ||
	    (*before && !doctor_equal(before, "export") && !doctor_equal(before, "declare -x")))
		return (DoctorAssignment){ 0 };
	return (DoctorAssignment){ doctor_copy(last, length), last + length + 1 };
}

DoctorMentions doctor_script_mentions(const char *code, const char *name)
{
	DoctorMentions mentions = { 0 };

	for (const char *at = code; *at;) {
		size_t length = strspn(at, DOCTOR_NAME_CHARACTERS);
		const char *start = at;

		at += length ? length : 1;
		if (length != strlen(name) || strncmp(start, name, length) != 0)
			continue;
		while (start > code && strchr("{?#!+", start[-1]))
			start--;
		if (start > code && start[-1] == '$')
			mentions.reads++;
		else
			mentions.others++;
	}
	return mentions;
}
