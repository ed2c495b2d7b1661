/* Reports what runfiles, other packagers' toolkits and `cp` have put where our packages go. */
#include "builder/doctor/base/files.h"
#include "builder/doctor/rules/rules.h"

const DoctorToolkit *doctor_toolkit_at(const DoctorHost *host, const char *path)
{
	doctor_foreach (toolkit, host->toolkits.installed)
		if (doctor_path_within(path, toolkit->path) ||
		    doctor_path_within(path, toolkit->real_path))
			return toolkit;
	return NULL;
}

void doctor_rule_runfile_driver(DoctorReport *report)
{
	const DoctorDriverState *driver = &report->host->driver;

	if (driver->origin != DOCTOR_FROM_RUNFILE)
		return;
	doctor_add_finding(
		report, "runfile-driver", DOCTOR_REFUSE,
		doctor_format("Driver %s was installed from a runfile (%s). Packages share its "
			      "paths, and the two would mix.",
			      driver->runfile_version ? driver->runfile_version : "files",
			      driver->uninstaller ? driver->uninstaller : "/var/lib/nvidia/log"),
		"Remove it with nvidia-uninstall, or read the plan, then apply "
		"it:\n" DOCTOR_MIGRATE);
}

static bool is_wanted(DoctorStrings stacks, const char *path)
{
	doctor_foreach (stack, stacks)
		if (doctor_equal(path, doctor_format(DOCTOR_DEFAULT_CUDA "-%s",
						     doctor_version_prefix(*stack, 2))))
			return true;
	return false;
}

static void check_toolkit(DoctorReport *report, const DoctorToolkit *toolkit, DoctorStrings stacks)
{
	bool in_the_way = is_wanted(stacks, toolkit->path);
	const char *version = toolkit->version ? toolkit->version : "of unknown version";

	if (toolkit->origin == DOCTOR_FROM_RUNFILE &&
	    is_wanted(report->host->installed.stacks, toolkit->path) && toolkit->uninstaller)
		doctor_add_finding(
			report, "runfile-toolkit", DOCTOR_WARN,
			doctor_format("A runfile has been installed over the packages in %s. "
				      "Its uninstaller would delete their files.",
				      toolkit->path),
			"Put the uninstaller aside, then reinstall the stack's "
			"packages:\n" DOCTOR_MIGRATE);
	else if (toolkit->origin == DOCTOR_FROM_RUNFILE && stacks.count)
		doctor_add_finding(
			report, "runfile-toolkit",
			/* Libraries alone may be an interrupted install of ours. */
			in_the_way && (toolkit->uninstaller || toolkit->has_nvcc) ? DOCTOR_REFUSE
										  : DOCTOR_WARN,
			doctor_format("%s holds CUDA %s from a runfile%s.", toolkit->path, version,
				      in_the_way ? ", which the packages would overwrite"
						 : "; it can stay"),
			"To remove it, read the plan, then apply it:\n" DOCTOR_MIGRATE);
	else if (toolkit->origin == DOCTOR_FROM_OTHERS && in_the_way)
		doctor_add_finding(
			report, "foreign-toolkit", DOCTOR_WARN,
			doctor_format("%s holds CUDA %s from NVIDIA's own packages, which "
				      "conflict with ours.",
				      toolkit->path, version),
			"To replace them, read the plan, then apply it:\n" DOCTOR_MIGRATE);
}

/* `command` frees the link's path. A stack that is yet to be installed takes it by itself. */
static const char *default_remedy(const DoctorHost *host, const char *step, const char *command)
{
	if (!host->installed.stacks.count)
		return doctor_format("%s:\n%s", step, command);
	return doctor_format("%s, and make the newest stack the default:\n%s\n"
			     "sudo gpu-doctor use --auto",
			     step, command);
}

static void check_default(DoctorReport *report, bool wants_link)
{
	const DoctorToolkits *toolkits = &report->host->toolkits;

	if (toolkits->default_link && !toolkits->default_path)
		doctor_add_finding(
			report, "default-cuda-dangling", DOCTOR_WARN,
			doctor_format(DOCTOR_DEFAULT_CUDA " is a link to %s, which leads nowhere.",
				      toolkits->default_link),
			default_remedy(report->host, "Remove it", "sudo rm " DOCTOR_DEFAULT_CUDA));
	else if (wants_link && toolkits->default_path &&
		 !doctor_contains(toolkits->default_link, "/etc/alternatives/"))
		doctor_add_finding(
			report, "default-cuda-foreign", DOCTOR_WARN,
			doctor_format(DOCTOR_DEFAULT_CUDA " is %s. It is left alone, and does not "
							  "follow the installed stacks.",
				      toolkits->default_link
					      ? doctor_format("someone else's link to %s",
							      toolkits->default_link)
					      : "a real folder"),
			default_remedy(report->host, "Put it aside",
				       "sudo mv " DOCTOR_DEFAULT_CUDA " /usr/local/old-cuda"));
}

void doctor_rule_other_toolkits(DoctorReport *report, DoctorStrings stacks)
{
	const DoctorHost *host = report->host;
	bool ours = stacks.count || host->installed.stacks.count;

	doctor_foreach (toolkit, host->toolkits.installed)
		check_toolkit(report, toolkit, stacks);
	check_default(report, ours);
	doctor_foreach (cudnn, host->toolkits.cudnn) {
		const DoctorToolkit *tree = doctor_toolkit_at(host, cudnn->path);

		/* In a runfile's tree that stays, copying cuDNN is the usual way. */
		if (ours && !cudnn->packaged &&
		    (!tree || tree->origin == DOCTOR_FROM_GPU_STACK ||
		     is_wanted(stacks, tree->path)))
			doctor_add_finding(
				report, "hand-copied-cudnn", DOCTOR_WARN,
				doctor_format("%s belongs to no package, and may be loaded in "
					      "place of a stack's cuDNN.",
					      cudnn->path),
				"Add that cuDNN download to the repository, and put the copy "
				"aside:\n" DOCTOR_MIGRATE);
	}
}
