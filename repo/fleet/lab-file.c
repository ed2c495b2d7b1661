/* Writes a fleet's plan as a lab's file for `gpu-stack sync`. */
#include "builder/base/text.h"
#include "repo/audit/sections.h"
#include "repo/fleet/fleet.h"

/* A branch and a series stand for their newest releases, which have the fixes. */
static char *describe_choice(const json_t *choice, bool is_driver)
{
	const char *version = gs_fleet_text(choice, "version");

	return is_driver ? g_strndup(version, strcspn(version, ".")) : gs_version_series(version);
}

/* Returns an object that maps each branch or series to the array of the choices in it. */
static json_t *group_choices(const json_t *choices, bool is_driver)
{
	json_t *groups = json_object(), *choice;
	size_t index;

	json_array_foreach (choices, index, choice) {
		g_autofree char *version = describe_choice(choice, is_driver);

		gs_fleet_append(groups, version, choice);
	}
	return groups;
}

static GsArchitectureSet architectures_of(const json_t *choices)
{
	GsArchitectureSet set = { 0 };
	GsArchitecture architecture;

	for (size_t i = 0; i < json_array_size(choices); i++)
		if (gs_fleet_architecture(json_array_get(choices, i), &architecture))
			set.has[architecture] = true;
	return set;
}

static char *join_hosts(const json_t *choices)
{
	g_autoptr(json_t) hosts = json_array();

	for (size_t i = 0; i < json_array_size(choices); i++)
		json_array_extend(hosts, json_object_get(json_array_get(choices, i), "hosts"));
	return gs_sections_join(hosts, GS_MAX_NAMES);
}

/* A line that only some of the file's architectures need says so. */
static void write_choices(const json_t *fleet, const char *key, GsArchitectureSet all, FILE *out)
{
	bool is_driver = g_str_equal(key, "drivers");
	g_autoptr(json_t) groups = group_choices(json_object_get(fleet, key), is_driver);
	const json_t *choices;
	const char *version;

	fprintf(out, "%s:%s\n", key, json_object_size(groups) ? "" : " []");
	json_object_foreach (groups, version, choices) {
		GsArchitectureSet those = architectures_of(choices);
		g_autofree char *names = gs_architecture_set_text(those, ", ");
		g_autofree char *hosts = join_hosts(choices);

		if (gs_architecture_set_count(those) == gs_architecture_set_count(all))
			fprintf(out, "  - %s%s  # %s\n", is_driver ? "" : "cuda: ", version, hosts);
		else
			fprintf(out, "  - {%s: %s, architectures: [%s]}  # %s\n",
				is_driver ? "driver" : "cuda", version, names, hosts);
	}
}

void gs_fleet_write_lab_file(const json_t *fleet, FILE *out)
{
	/* No host gets a stack without a driver. */
	GsArchitectureSet all = architectures_of(json_object_get(fleet, "drivers"));
	g_autofree char *names = gs_architecture_set_text(all, ", ");
	bool has_fabric = false;
	const json_t *host;
	size_t index;

	json_array_foreach (json_object_get(fleet, "hosts"), index, host) {
		has_fabric |= json_is_true(json_object_get(host, "needs_fabric_manager")) ||
			      json_is_true(json_object_get(host, "needs_imex"));
		if (*gs_fleet_text(host, "note"))
			fprintf(out, "# Not covered: %s: %s\n", gs_fleet_text(host, "host"),
				gs_fleet_text(host, "note"));
	}
	if (gs_architecture_set_is_named(all))
		fprintf(out, "architectures: [%s]\n", names);
	write_choices(fleet, "drivers", all, out);
	write_choices(fleet, "stacks", all, out);
	if (has_fabric)
		fputs("nvswitch: yes\n", out);
}
