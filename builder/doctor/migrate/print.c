#include "builder/doctor/migrate/print.h"

#include <stdio.h>
#include <string.h>

#include "builder/doctor/base/terminal.h"

void doctor_print_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	puts(doctor_printable(doctor_vformat(format, arguments)));
	va_end(arguments);
}

void doctor_print_list(const char *heading, DoctorStrings lines)
{
	if (lines.count)
		doctor_print_line("%s", heading);
	doctor_foreach (text, lines)
		doctor_foreach (line, doctor_lines(*text))
			doctor_print_line("    %s", *line);
}

void doctor_print_changes(const DoctorPlan *plan)
{
	doctor_foreach (uninstaller, plan->uninstallers)
		doctor_print_line("Uninstall %s, after copying its files:\n    %s",
				  uninstaller->what, doctor_join(uninstaller->argv, " "));
	doctor_print_list(plan->uninstallers.count ? "Move aside, if still there:" : "Move aside:",
			  plan->leftovers);
	doctor_foreach (edit, plan->edits)
		doctor_foreach (change, edit->changes)
			doctor_print_line("Edit %s:%d:\n  - %s\n  + %s", edit->path, change->line,
					  doctor_trim(change->before), doctor_trim(change->after));
}

void doctor_print_remainder(const DoctorPlan *plan)
{
	doctor_print_list("Left in place:", plan->left);
	doctor_print_list("Left for you:", plan->manual_steps);
}

bool doctor_succeeded(int result, const char *action, const char *path)
{
	if (result)
		doctor_fail("cannot %s %s: %s", action, path, strerror(-result));
	return !result;
}
