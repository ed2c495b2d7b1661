/* Lists the prebuilt kernel modules that a fleet's hosts could use, and its repository lacks. */
#include "repo/fleet/fleet.h"

/* A report may be older than the last publish. */
static bool is_published(const json_t *module, const GsOffers *offers)
{
	GsArchitecture architecture;

	return gs_fleet_architecture(module, &architecture) &&
	       doctor_kmods_find(offers->catalogs[architecture].kmods,
				 gs_fleet_text(module, "package"),
				 gs_fleet_text(module, "driver")) != NULL;
}

void gs_fleet_gather_modules(json_t *fleet, const GsOffers *offers)
{
	g_autoptr(json_t) by_package = json_object();
	json_t *modules = json_array(), *row, *module;
	size_t row_index, index;

	json_array_foreach (json_object_get(fleet, "hosts"), row_index, row) {
		json_array_foreach (json_object_get(row, GS_FLEET_MODULES), index, module) {
			g_autofree char *key =
				g_strjoin(" ", gs_fleet_text(module, "package"),
					  gs_fleet_text(module, "driver"),
					  gs_fleet_text(module, "architecture"), NULL);

			if (is_published(module, offers))
				continue;
			if (!json_object_get(by_package, key)) {
				json_object_set(by_package, key, module);
				json_array_append(modules, module);
			}
			gs_fleet_append(json_object_get(by_package, key), "hosts",
					json_object_get(row, "host"));
		}
		json_object_del(row, GS_FLEET_MODULES);
	}
	json_object_set_new(fleet, GS_FLEET_MODULES, modules);
}
