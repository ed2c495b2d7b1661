/* This file finds out what one of NVIDIA's toolkit uninstallers may delete outside its toolkit. */
#include <string.h>

#include "builder/doctor/base/files.h"
#include "builder/doctor/base/version.h"
#include "builder/doctor/facts/host-files.h"
#include "builder/doctor/migrate/plan.h"
#include "builder/doctor/migrate/trees.h"

/* A manifest's line has a path somewhere in it, and may have a colon and a checksum after that. */
static void add_listed(const DoctorHost *host, const char *manifest, const char *tree,
		       DoctorStrings *paths)
{
	doctor_foreach (line, doctor_lines(doctor_read(host->root, manifest))) {
		const char *start = strchr(*line, '/');
		const char *path = start ? doctor_copy(start, strcspn(start, ":")) : tree;

		if (!doctor_path_within(path, tree))
			doctor_push(paths, path);
	}
}

DoctorStrings doctor_uninstaller_reach(const DoctorHost *host, const DoctorToolkit *toolkit)
{
	const char *tree = toolkit->path;
	const char *series = toolkit->version ? doctor_version_prefix(toolkit->version, 2) : "";
	DoctorStrings paths = { 0 };

	doctor_foreach (
		manifest,
		doctor_find_files(host, doctor_format("%s/.uninstall_manifest* "
						      "%s/bin/.uninstall_manifest* "
						      "/var/log/nvidia/.uninstallManifests/*%s* "
						      "/var/log/nvidia/.uninstallManifests/*%s*/*",
						      tree, tree, series, series))) {
		add_listed(host, *manifest, tree, &paths);
		if (!doctor_path_within(*manifest, tree))
			doctor_push(&paths, *manifest);
	}
	doctor_push(&paths, DOCTOR_DEFAULT_CUDA);
	return paths;
}

const char *doctor_link_out_of(const DoctorHost *host, const DoctorToolkit *toolkit)
{
	const char *root = host->root;

	if (!toolkit->real_path)
		return NULL;
	doctor_foreach (name, doctor_tree_survey(doctor_outside_path(root, toolkit->path)).links) {
		const char *link = *name + strlen(root), *real = doctor_resolve(root, link);

		if (real && doctor_is_folder(root, real) &&
		    !doctor_path_within(real, toolkit->real_path))
			return link;
	}
	return NULL;
}
