/* Reports what stops a build with nvcc or cuDNN. */
#include "builder/doctor/base/files.h"
#include "builder/doctor/rules/integrity.h"

static void check_nvcc_parts(DoctorReport *report, const DoctorNvccParts *parts)
{
	if (!parts->absent.count)
		return;
	doctor_add_finding(
		report, "toolkit-incomplete", DOCTOR_WARN,
		doctor_format("%s has nvcc but lacks %s, so nvcc cannot compile.", parts->tree,
			      doctor_join(parts->absent, ", ")),
		doctor_restore_remedy(report->host,
				      doctor_format("%s/%s", parts->tree, parts->absent.items[0])));
}

static void report_lone_nvcc(DoctorReport *report, const DoctorLoneNvcc *nvcc)
{
	doctor_add_finding(
		report, "nvcc-misplaced", DOCTOR_WARN,
		doctor_format(
			"%s is a %s %s. Called there, nvcc finds neither its nvcc.profile nor "
			"its headers.",
			nvcc->path, nvcc->is_link ? "link to" : "copy of", nvcc->original),
		doctor_format("Put %s on the PATH instead, and remove it:\nsudo rm %s",
			      doctor_folder_name(nvcc->original), doctor_shell_word(nvcc->path)));
}

static void check_cxx(DoctorReport *report)
{
	const DoctorHost *host = report->host;
	const DoctorBuildTools *tools = &host->build_tools;
	const char *gcc = host->toolkits.gcc.version;
	bool is_used = false;

	doctor_foreach (parts, tools->nvcc_parts)
		is_used |= !parts->has_own_gcc;
	if (!is_used || !tools->has_cc1 || (tools->has_cc1plus && tools->has_gxx))
		return;

	const char *series = doctor_gcc_series(gcc);
	const char *packages = host->system.manager == DOCTOR_APT
				       ? doctor_format("g++ g++-%s", series)
				       : "gcc-c++";

	doctor_add_finding(
		report, "cxx-missing", DOCTOR_WARN,
		tools->has_cc1plus
			? "There is no /usr/bin/g++, which nvcc calls to link."
			: doctor_format("The system's gcc is %s and has no C++ compiler (cc1plus), "
					"which nvcc needs.",
					gcc),
		doctor_format("Install it:\n%s", doctor_install_command(host, packages)));
}

static void check_cudnn_header(DoctorReport *report, const DoctorCudnnHeader *header)
{
	const char *remedy = "Install all of cuDNN's headers, cudnn*.h, and its libraries from one "
			     "release.";

	if (header->absent.count)
		doctor_add_finding(report, "cudnn-headers", DOCTOR_WARN,
				   doctor_format("%s includes what is not there: %s.", header->path,
						 doctor_join(header->absent, ", ")),
				   remedy);
	/* Before version 4 the library's file is named after CUDA. */
	else if (header->version && header->library_version &&
		 doctor_version_at_least(header->version, "4") &&
		 doctor_version_compare_to_limit(header->library_version, header->version) != 0)
		doctor_add_finding(report, "cudnn-headers", DOCTOR_WARN,
				   doctor_format("%s is of cuDNN %s, but %s is %s.", header->path,
						 header->version, header->library,
						 header->library_version),
				   remedy);
}

/* The profile's line is the better thing to name, where the environment has its value. */
static bool comes_from_profile(const DoctorHost *host, const DoctorCudaHome *home)
{
	doctor_foreach (line, host->build_tools.homes)
		if (!home->file && line->file && doctor_equal(line->variable, home->variable) &&
		    doctor_equal(line->folder, home->folder) && line->has_colon == home->has_colon)
			return true;
	return false;
}

static void check_home(DoctorReport *report, const DoctorCudaHome *home)
{
	if ((!home->has_colon && !home->has_nvcc) || comes_from_profile(report->host, home))
		return;

	const char *folder = home->has_nvcc ? doctor_folder_name(home->folder) : home->folder;

	doctor_add_finding(
		report, "cuda-home", DOCTOR_WARN,
		doctor_format("%s %s, so builds do not find $%s/bin/nvcc.", home->variable,
			      home->has_colon ? "has a colon, as if it were a search path"
					      : "names the toolkit's bin folder",
			      home->variable),
		doctor_format("Set it to the toolkit's folder alone, such as %s, %s.", folder,
			      home->file ? doctor_format("in line %d of %s, and log in again",
							 home->line, home->file)
					 : "wherever it is set"));
}

void doctor_rule_build_tools(DoctorReport *report)
{
	const DoctorBuildTools *tools = &report->host->build_tools;

	doctor_foreach (parts, tools->nvcc_parts)
		check_nvcc_parts(report, parts);
	doctor_foreach (nvcc, tools->lone_nvccs)
		report_lone_nvcc(report, nvcc);
	check_cxx(report);
	doctor_foreach (header, tools->cudnn_headers)
		check_cudnn_header(report, header);
	doctor_foreach (home, tools->homes)
		check_home(report, home);
}
