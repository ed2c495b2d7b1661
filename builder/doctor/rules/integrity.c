/* Reports damaged libraries, files closed to users, and modules that modprobe misses. */
#include "builder/doctor/rules/integrity.h"

#include "builder/doctor/base/files.h"

static bool is_our_cudnn(const DoctorHost *host, const DoctorToolkit *toolkit)
{
	doctor_foreach (cudnn, host->toolkits.cudnn)
		if (!cudnn->packaged && doctor_toolkit_at(host, cudnn->path) == toolkit)
			return false;
	doctor_foreach (addon, host->installed.addons)
		if (doctor_equal(addon->name, "cudnn") &&
		    doctor_ends_with(toolkit->path, doctor_format("-%s", addon->series)))
			return true;
	return false;
}

static bool is_our_driver_file(const DoctorHost *host, const char *name)
{
	return host->driver.origin == DOCTOR_FROM_GPU_STACK && host->driver.version &&
	       doctor_ends_with(name, doctor_format(".so.%s", host->driver.version));
}

/* Returns the name under which a package of ours has the file, or NULL when it is not ours. */
static const char *packaged_path(const DoctorHost *host, const char *path)
{
	const DoctorToolkit *toolkit = doctor_toolkit_at(host, path);
	const char *name = doctor_base_name(path);

	if (!toolkit)
		return is_our_driver_file(host, name) ? path : NULL;
	if (toolkit->origin != DOCTOR_FROM_GPU_STACK ||
	    (doctor_contains(name, "cudnn") && !is_our_cudnn(host, toolkit)))
		return NULL;

	/* The tree may be a link to another disk. */
	const char *below = toolkit->real_path ? doctor_after(path, toolkit->real_path) : NULL;

	return below ? doctor_format("%s%s", toolkit->path, below) : path;
}

const char *doctor_restore_remedy(const DoctorHost *host, const char *path)
{
	path = packaged_path(host, path);
	if (!path)
		return "Install it again from where it came, with all its files and links, and run "
		       "ldconfig.";
	path = doctor_shell_word(path);

	const char *owner = host->system.manager == DOCTOR_APT
				    ? doctor_format("$(dpkg -S %s | cut -d: -f1)", path)
				    : doctor_format("$(rpm -qf --qf '%%{NAME}' %s)", path);

	return doctor_format("Install its package again:\n%s",
			     doctor_reinstall_command(host, owner));
}

static void check_library(DoctorReport *report, const DoctorLibraryFile *file)
{
	static const char *const states[] = {
		[DOCTOR_LIBRARY_DANGLING] = "is a link that leads nowhere",
		[DOCTOR_LIBRARY_EMPTY] = "is empty",
		[DOCTOR_LIBRARY_NOT_ELF] = "is not a library",
		[DOCTOR_LIBRARY_TRUNCATED] = "is truncated",
		[DOCTOR_LIBRARY_OTHER_MACHINE] = "is for another architecture",
	};
	const DoctorHost *host = report->host;
	const DoctorLibrary *libcuda = doctor_host_library(host, "libcuda.so.1");
	bool is_foreign = file->state == DOCTOR_LIBRARY_OTHER_MACHINE;
	const char *architecture = host->system.architecture;

	if (!file->state || (is_foreign && architecture &&
			     !doctor_equal(architecture, doctor_host_architecture(host)->name)))
		return;

	/* The loader passes over another architecture's library, and stops at any other fault. */
	bool stops_all = libcuda && doctor_equal(libcuda->real_path, file->real_path) &&
			 !(is_foreign && libcuda->hidden.count);

	doctor_add_finding(
		report, "library-damaged", stops_all ? DOCTOR_REFUSE : DOCTOR_WARN,
		doctor_format("%s %s, so %s.", file->real_path, states[file->state],
			      stops_all ? "no CUDA program can start" : "programs cannot load it"),
		doctor_restore_remedy(host, file->real_path));
}

static const char *what_fails_without(const char *name)
{
	if (doctor_equal(name, "libcuda.so"))
		return "programs that use this name fail, such as Triton and cuDNN 8";
	if (doctor_equal(name, "libnvidia-ml.so.1"))
		return "nvidia-smi, NCCL and 'check --live' cannot ask the GPUs";
	return "programs that bring only PTX for this card fail";
}

static void check_driver_link(DoctorReport *report, const DoctorDriverLink *link)
{
	const DoctorHost *host = report->host;
	const DoctorLibrary *libcuda = doctor_host_library(host, "libcuda.so.1");
	const char *version = host->driver.libcuda;

	if (!libcuda || (link->path && (!link->version || doctor_equal(link->version, version))))
		return;

	const char *place =
		link->path ? link->path
			   : doctor_format("%s/%s", doctor_folder_name(libcuda->path), link->name);
	const char *fault = link->path ? doctor_format("%s is of driver %s, not %s", link->path,
						       link->version, version)
				       : doctor_format("Driver %s has no %s", version, link->name);

	doctor_add_finding(
		report, "library-missing", DOCTOR_WARN,
		doctor_format("%s, so %s.", fault, what_fails_without(link->name)),
		link->has_target
			? doctor_format("Make the link:\nsudo ln -sfn %s %s && sudo ldconfig",
					doctor_shell_word(link->target), doctor_shell_word(place))
			: doctor_restore_remedy(host, link->target));
}

/* Only a few files of a toolkit were looked at, so the remedy opens all of it. */
static const char *opening_command(const DoctorHost *host, const char *path)
{
	const DoctorToolkit *toolkit = doctor_toolkit_at(host, path);

	if (toolkit && toolkit->real_path)
		return doctor_format("sudo chmod -R a+rX %s",
				     doctor_shell_word(toolkit->real_path));
	return doctor_format("sudo chmod a+rX %s", doctor_shell_word(path));
}

/* A site may keep CUDA to one group on purpose, so this only warns. */
static void check_modes(DoctorReport *report)
{
	const DoctorFileMode *first = NULL;
	DoctorStrings commands = { 0 };

	doctor_foreach (file, report->host->integrity.modes) {
		if ((file->mode & file->needed) == file->needed)
			continue;
		first = first ? first : file;
		doctor_push_once(&commands, opening_command(report->host, file->path));
	}
	if (first)
		doctor_add_finding(report, "file-unreadable", DOCTOR_WARN,
				   doctor_format("%s has mode %03o, so other users cannot use it.",
						 first->path, (unsigned)first->mode),
				   doctor_format("Unless that is meant, open it to all:\n%s",
						 doctor_join(commands, "\n")));
}

static void check_module_index(DoctorReport *report, const DoctorModuleIndex *index)
{
	const DoctorHost *host = report->host;
	DoctorPlace place = host->system.place;

	if (index->has_module || !host->driver.origin || place == DOCTOR_CONTAINER ||
	    place == DOCTOR_WSL)
		return;

	bool stays_down = place == DOCTOR_MACHINE && !host->driver.loaded && host->kernels.next &&
			  doctor_equal(index->release, host->kernels.next->release);

	doctor_add_finding(
		report, "module-index-stale", stays_down ? DOCTOR_REFUSE : DOCTOR_WARN,
		doctor_format("Kernel %s has the NVIDIA module, but modules.dep does not lead to "
			      "it, so modprobe cannot load it, now or after a reboot.",
			      index->release),
		doctor_format("Rebuild the index:\nsudo depmod -a %s",
			      doctor_shell_word(index->release)));
}

void doctor_rule_integrity(DoctorReport *report)
{
	const DoctorIntegrity *integrity = &report->host->integrity;

	doctor_foreach (file, integrity->libraries)
		check_library(report, file);
	doctor_foreach (link, integrity->driver_links)
		check_driver_link(report, link);
	check_modes(report);
	doctor_foreach (index, integrity->module_indexes)
		check_module_index(report, index);
}
