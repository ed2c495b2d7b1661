#include "repo/check/rule.h"

#include "builder/base/array.h"

void gs_fault_free(GsFault *fault)
{
	g_free(fault->key);
	g_free(fault->package);
	g_free(fault->message);
	g_free(fault);
}

bool gs_faults_have(const GPtrArray *faults, const char *key)
{
	gs_array_foreach (const GsFault, fault, faults)
		if (g_str_equal(fault->key, key))
			return true;
	return false;
}

void gs_check_add_fault(const GsCheck *check, const char *key, const GsIndexedPackage *package,
			const char *advice, const char *format, ...)
{
	if (gs_faults_have(check->faults, key))
		return;

	GsFault *fault = g_new(GsFault, 1);
	va_list arguments;

	va_start(arguments, format);
	*fault = (GsFault){ g_strdup(key), g_strdup(package->name),
			    g_strdup_vprintf(format, arguments), advice };
	va_end(arguments);
	g_ptr_array_add(check->faults, fault);
}

char *gs_fault_key(const GsIndexedPackage *package, const char *detail)
{
	return g_strdup_printf("%s %.*s %s", package->name, (int)strcspn(package->version, "-"),
			       package->version, detail);
}
