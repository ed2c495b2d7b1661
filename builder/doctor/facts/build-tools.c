/* Gathers what a build needs: nvcc's own parts, a C++ compiler, cuDNN's headers and CUDA_HOME. */
#include <stdlib.h>
#include <string.h>

#include "builder/doctor/facts/gather.h"

enum {
	/* The licence, the includes and the version come first in a header. */
	HEADER_START = 16 << 10,
	MAX_PROFILE = 1 << 20
};

static bool is_absent(const DoctorHost *host, const char *folder, const char *name)
{
	return doctor_is_known_missing(host->root, doctor_format("%s/%s", folder, name));
}

/* The layout has changed over the years, so nvcc.profile is asked whether there is an nvvm. */
static void add_nvcc_parts(DoctorHost *host, const char *tree)
{
	const char *profile = doctor_read_bytes(
		host->root, doctor_format("%s/bin/nvcc.profile", tree), MAX_PROFILE, NULL);
	DoctorNvccParts parts = {
		.tree = tree,
		.has_own_gcc = doctor_exists(host->root, doctor_format("%s/bin/gcc", tree)),
	};
	const char *needed = "";

	if (doctor_contains(profile, "/nvvm/bin") && doctor_contains(profile, "/nvvm/libdevice"))
		needed = "nvvm/bin/cicc nvvm/libdevice bin/ptxas include/cuda_runtime.h";
	else if (doctor_exists(host->root, doctor_format("%s/nvvm/bin/cicc", tree)))
		needed = "bin/nvcc.profile";
	doctor_foreach (part, doctor_words(needed))
		if (is_absent(host, tree, *part))
			doctor_push(&parts.absent, *part);
	doctor_push(&host->build_tools.nvcc_parts, parts);
}

/* Returns the toolkit's nvcc that `path` is a copy of, going by size and first bytes, or NULL. */
static const char *original_of(const DoctorHost *host, const char *path)
{
	struct stat copy, original;
	size_t length = 0, other_length = 0;
	const char *start = doctor_read_bytes(host->root, path, HEADER_START, &length);

	if (!start || !length || !doctor_stat(host->root, path, &copy))
		return NULL;
	doctor_foreach (toolkit, host->toolkits.installed) {
		const char *nvcc = doctor_format("%s/bin/nvcc", toolkit->path);
		const char *other = doctor_read_bytes(host->root, nvcc, length, &other_length);

		if (other && other_length == length && memcmp(start, other, length) == 0 &&
		    doctor_stat(host->root, nvcc, &original) && original.st_size == copy.st_size)
			return nvcc;
	}
	return NULL;
}

/* nvcc reads its profile from the folder that it was called in, and follows no link. */
static void add_if_lone(DoctorHost *host, const char *folder)
{
	const char *path = doctor_format("%s/nvcc", folder);
	const char *real = doctor_resolve(host->root, path);

	if (!real || !is_absent(host, folder, "nvcc.profile"))
		return;

	bool is_link = doctor_read_link(host->root, path);
	const char *original = is_link ? real : original_of(host, path);

	if (original && doctor_exists(host->root, doctor_format("%s.profile", original)))
		doctor_push(&host->build_tools.lone_nvccs,
			    (DoctorLoneNvcc){ path, original, is_link });
}

/* sudo, cron and services search the system's folders, whatever this user's PATH is. */
static void gather_lone_nvccs(DoctorHost *host)
{
	DoctorStrings folders = doctor_words("/usr/local/bin /usr/bin");

	doctor_foreach (entry, host->paths.entries) {
		if (entry->has_nvcc && !entry->file && doctor_equal(entry->variable, "PATH")) {
			doctor_push_once(&folders, entry->real_folder);
			break;
		}
	}
	doctor_foreach (folder, folders)
		add_if_lone(host, *folder);
}

static void gather_cxx(DoctorHost *host)
{
	DoctorBuildTools *tools = &host->build_tools;
	const char *gcc = host->toolkits.gcc.version;

	if (!gcc || !tools->nvcc_parts.count || doctor_exists(host->root, "/usr/local/bin/gcc"))
		return;

	const char *series = doctor_gcc_series(gcc);

	doctor_foreach (path, doctor_find_in_gcc(host, "[0-9]*/cc1*")) {
		if (doctor_version_compare_to_limit(doctor_base_name(doctor_folder_name(*path)),
						    series) != 0)
			continue;
		tools->has_cc1 |= doctor_ends_with(*path, "/cc1");
		tools->has_cc1plus |= doctor_ends_with(*path, "/cc1plus");
	}
	tools->has_gxx = doctor_exists(host->root, "/usr/bin/g++");
}

static const char *macro(const char *text, const char *name)
{
	doctor_foreach (line, doctor_lines(text)) {
		DoctorStrings words = doctor_words(doctor_after(*line, "#define"));

		if (words.count >= 2 && doctor_equal(words.items[0], name) &&
		    doctor_version_valid(words.items[1]))
			return words.items[1];
	}
	return NULL;
}

static const char *header_version(const char *text)
{
	const char *major = macro(text, "CUDNN_MAJOR"), *minor = macro(text, "CUDNN_MINOR");

	return major && minor ? doctor_format("%s.%s", major, minor) : NULL;
}

/* Returns where the compiler finds a header that a file in `folder` includes, or NULL. */
static const char *find_include(const DoctorHost *host, const char *folder, const char *name)
{
	const char *folders[] = { folder, "/usr/local/include",
				  doctor_format("/usr/include/%s",
						doctor_host_architecture(host)->triplet),
				  "/usr/include" };

	for (size_t i = 0; i < DOCTOR_COUNT(folders); i++)
		if (!is_absent(host, folders[i], name))
			return doctor_format("%s/%s", folders[i], name);
	return NULL;
}

static void add_cudnn_header(DoctorHost *host, const char *folder, const char *libraries)
{
	DoctorCudnnHeader header = { .path = doctor_format("%s/cudnn.h", folder) };
	const char *text = doctor_read_bytes(host->root, header.path, HEADER_START, NULL);

	if (!text)
		return;
	header.version = header_version(text);
	doctor_foreach (line, doctor_lines(text)) {
		DoctorStrings words = doctor_split(doctor_after(*line, "#include"), " \t\"<>");
		const char *name = words.count ? words.items[0] : NULL;

		if (!doctor_after(name, "cudnn_") || !doctor_ends_with(name, ".h"))
			continue;

		const char *path = find_include(host, folder, name);

		if (!path)
			doctor_push_once(&header.absent, name);
		else if (doctor_equal(name, "cudnn_version.h"))
			header.version = header_version(
				doctor_read_bytes(host->root, path, HEADER_START, NULL));
	}
	header.library = doctor_first_file(host, libraries);
	header.library_version = doctor_library_version(host, header.library);
	doctor_push(&host->build_tools.cudnn_headers, header);
}

/* Returns the shell word that a profile's line gives the variable, without any ${...}. */
static const char *assigned_word(const DoctorHost *host, const DoctorPathEntry *entry)
{
	DoctorStrings lines =
		doctor_lines(doctor_read_bytes(host->root, entry->file, MAX_PROFILE, NULL));

	if (entry->line < 1 || (size_t)entry->line > lines.count)
		return "";

	const char *text = doctor_after(strstr(lines.items[entry->line - 1], entry->variable),
					entry->variable);

	if (!text)
		return "";
	text += strspn(text, "= \t");

	char *word = doctor_alloc(strlen(text) + 1), *end = word;

	for (int depth = 0; *text && (depth || !strchr(" \t;&|", *text)); text++) {
		depth += *text == '{';
		if (!depth)
			*end++ = *text;
		depth -= depth && *text == '}';
	}
	return word;
}

/* Of several assignments in one profile, the last one counts. */
static void gather_homes(DoctorHost *host, const char *variable)
{
	const DoctorPathEntry *entries = host->paths.entries.items;
	DoctorStrings seen = { 0 };

	for (size_t i = host->paths.entries.count; i > 0; i--) {
		const DoctorPathEntry *entry = &entries[i - 1];
		const char *source = entry->file ? entry->file : "";

		if (!doctor_equal(entry->variable, variable) || doctor_has(seen, source))
			continue;
		doctor_push(&seen, source);

		const char *value = entry->file ? assigned_word(host, entry) : getenv(variable);

		doctor_push(&host->build_tools.homes,
			    (DoctorCudaHome){
				    .variable = variable,
				    .file = entry->file,
				    .line = entry->line,
				    .folder = entry->folder,
				    .has_colon = doctor_contains(value, ":"),
				    .has_nvcc = entry->has_nvcc,
			    });
	}
}

void doctor_gather_build_tools(DoctorHost *host)
{
	doctor_foreach (toolkit, host->toolkits.installed) {
		if (toolkit->has_nvcc)
			add_nvcc_parts(host, toolkit->path);
		add_cudnn_header(host, doctor_format("%s/include", toolkit->path),
				 doctor_format("%s/lib64/libcudnn.so", toolkit->path));
	}
	add_cudnn_header(host, "/usr/include",
			 doctor_format("%s/libcudnn.so /usr/lib64/libcudnn.so",
				       doctor_multiarch_folder(host)));
	add_cudnn_header(host, "/usr/local/include",
			 "/usr/local/lib/libcudnn.so /usr/local/lib64/libcudnn.so");
	gather_lone_nvccs(host);
	gather_cxx(host);
	gather_homes(host, "CUDA_HOME");
	gather_homes(host, "CUDA_PATH");
}
