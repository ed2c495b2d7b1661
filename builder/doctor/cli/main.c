/* This is gpu-doctor's entry point. It answers --help and --version, or runs the named command. */
#include <errno.h>
#include <string.h>

#include "builder/doctor/base/attributes.h"
#include "builder/doctor/base/terminal.h"
#include "builder/doctor/cli/commands.h"

static int print_overview(FILE *out, int status)
{
	fputs("Usage: gpu-doctor COMMAND [OPTION...]\n"
	      "Checks, tests and looks after the NVIDIA stack of this machine.\n\n",
	      out);
	for (const DoctorCommand *command = doctor_commands; command->name; command++)
		fprintf(out, "  %-9s%s\n  %-9s  $ %s\n", command->name, command->summary, "",
			command->example);
	fputs("\n'gpu-doctor COMMAND --help' lists a command's options; --version prints the "
	      "version.\n"
	      "Exit status: 0 success, 1 failure or refusal, 2 bad usage, 3 healthy once "
	      "rebooted,\n4 no GPU to test.\n",
	      out);
	return status;
}

static bool asks_for_help(const char *word)
{
	return doctor_equal(word, "--help") || doctor_equal(word, "-h");
}

DOCTOR_MUST_CHECK static int run_command(int argc, char **argv, bool help)
{
	DoctorStrings names = doctor_words("--help --version");

	for (int i = 1; i < argc && !doctor_equal(argv[i], "--"); i++)
		help |= asks_for_help(argv[i]);
	for (const DoctorCommand *command = doctor_commands; command->name; command++) {
		doctor_push(&names, command->name);
		if (!doctor_equal(command->name, argv[0]))
			continue;
		if (!help)
			return command->run(argc, argv);
		printf("%s\nExample:\n  %s\n", command->help, command->example);
		return DOCTOR_EXIT_OK;
	}

	const char *nearest = doctor_nearest(argv[0], names);

	return doctor_usage_error("", "unknown command '%s'%s", argv[0],
				  nearest ? doctor_format("; did you mean '%s'?", nearest) : "");
}

DOCTOR_MUST_CHECK static int dispatch(int argc, char **argv)
{
	if (argc < 2)
		return print_overview(stderr, DOCTOR_EXIT_USAGE);
	if (doctor_equal(argv[1], "--version")) {
		puts("gpu-doctor " GS_VERSION);
		return DOCTOR_EXIT_OK;
	}
	if (!asks_for_help(argv[1]) && !doctor_equal(argv[1], "help"))
		return run_command(argc - 1, argv + 1, false);
	return argc > 2 ? run_command(argc - 2, argv + 2, true)
			: print_overview(stdout, DOCTOR_EXIT_OK);
}

int main(int argc, char **argv)
{
	int status = dispatch(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout))
		return doctor_fail("cannot write the output: %s", strerror(errno));
	return status;
}
