#include "builder/doctor/cli/commands.h"

/* Each command's own file defines its function and its help text. */
#define DECLARE(name)                                                                              \
	int doctor_cmd_##name(int argc, char **argv);                                              \
	extern const char doctor_help_##name[]
#define COMMAND(name, summary, example)                                                            \
	(#name), doctor_cmd_##name, summary, example, doctor_help_##name

/* Checking */
DECLARE(check);
DECLARE(migrate);

/* Testing */
DECLARE(test);
DECLARE(new);

/* Choosing */
DECLARE(driver);
DECLARE(module);
DECLARE(use);
DECLARE(cdi);
DECLARE(guard);

const DoctorCommand doctor_commands[] = {
	/* Checking */
	{ COMMAND(check, "Say whether a stack may be installed, or is healthy",
		  "gpu-doctor check --stack 8.0") },
	{ COMMAND(migrate, "Remove or replace a driver or toolkit that is not from gpu-stack",
		  "sudo gpu-doctor migrate --apply") },

	/* Testing */
	{ COMMAND(test, "Test the stack on every GPU, and check the results", "gpu-doctor test") },
	{ COMMAND(new, "Start a CUDA project, or copy NVIDIA's samples",
		  "gpu-doctor new my-project") },

	/* Choosing */
	{ COMMAND(driver, "Choose, install, hold or change this host's driver",
		  "sudo gpu-doctor driver 535") },
	{ COMMAND(module, "Show or export prebuilt kernel modules",
		  "sudo gpu-doctor module --export .") },
	{ COMMAND(use, "Choose the default CUDA", "sudo gpu-doctor use 9.2") },
	{ COMMAND(cdi, "Describe the GPUs to container engines", "sudo gpu-doctor cdi --write") },
	{ COMMAND(guard, "Check a transaction, for the package manager's hook",
		  "echo install gpu-stack-8.0 8.0.27 | gpu-doctor guard") },

	{ NULL },
};
