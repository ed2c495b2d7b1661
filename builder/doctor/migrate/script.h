/*
 * Splits a profile into commands, for sh or csh. It knows only enough to tell which lines are
 * commands of their own: where it is unsure, it finds no more commands.
 */
#pragma once

#include "builder/doctor/base/text.h"

typedef struct {
	int line;
	/* As they are written, and where in its line the last of them starts. */
	DoctorStrings words;
	size_t last_column;
	/* It lies on one line, and has no redirection. */
	bool is_simple;
	/* No other command shares its line, or is joined to it by && or the like. */
	bool is_alone;
	/* It is inside an if, a loop, a case, a function or a subshell. */
	bool is_nested;
} DoctorShellCommand;

typedef struct {
	DOCTOR_ARRAY(DoctorShellCommand) commands;
	/* The text, with blanks in place of comments and of `export NAME...`. */
	char *code;
} DoctorScript;

DoctorScript doctor_script_read(const char *text, bool is_csh);

typedef struct {
	/* Both are NULL when the command is anything but one assignment. */
	const char *name, *value;
} DoctorAssignment;

DoctorAssignment doctor_script_assignment(const DoctorShellCommand *command, bool is_csh);

typedef struct {
	/* `reads` counts $NAME and ${NAME, and `others` the name as any other word. */
	size_t reads, others;
} DoctorMentions;

DoctorMentions doctor_script_mentions(const char *code, const char *name);
