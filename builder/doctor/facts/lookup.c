/* Looks things up in the facts that were gathered. */
#include <fnmatch.h>

#include "builder/doctor/facts/host.h"

const DoctorPackage *doctor_host_package(const DoctorHost *host, const char *pattern)
{
	doctor_foreach (package, host->system.packages)
		if (fnmatch(pattern, package->name, 0) == 0)
			return package;
	return NULL;
}

const DoctorLibrary *doctor_host_library(const DoctorHost *host, const char *soname)
{
	doctor_foreach (library, host->paths.libraries)
		if (doctor_equal(library->soname, soname))
			return library;
	return NULL;
}
