/* Writes a fleet's table of hosts and its summary as text, CSV or HTML. */
#include "builder/base/array.h"
#include "repo/audit/sections.h"
#include "repo/audit/summary.h"
#include "repo/fleet/fleet.h"

static const char *const columns[] = {
	"host",		  "state",	   "gpus",
	"system",	  "kernel",	   "driver",
	"toolkits",	  "findings",	   "planned_driver",
	"planned_module", "planned_stack", "missing_downloads",
	"note",		  "loaded_driver", "channel",
	"pinned",	  "snapshot",	   "hold",
	"lags",		  "security",	   "affected_releases",
	"fixes",	  "cves",	   "worst_bulletin",
	"bulletins_date", "architecture",
};

enum {
	COLUMNS = G_N_ELEMENTS(columns),
	/* A host may have a hundred CVEs, which the page's summary names once for all. */
	MAX_CVES_IN_HTML = 2
};

static char *cell_text(const json_t *row, const char *key, size_t most)
{
	const json_t *value = json_object_get(row, key);

	if (json_is_integer(value))
		return g_strdup_printf("%lld", json_integer_value(value));
	return json_is_array(value) ? gs_sections_join(value, most)
				    : g_strdup(gs_fleet_text(row, key));
}

/* Returns the cells of those columns as strings, row after row, with the header first. */
static GPtrArray *make_cells(const json_t *fleet, const char *const *keys, size_t count,
			     size_t most_cves)
{
	GPtrArray *cells = gs_array_new(g_free);
	const json_t *host;
	size_t index;

	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(cells, g_strdup(keys[i]));
	json_array_foreach (json_object_get(fleet, "hosts"), index, host)
		for (size_t i = 0; i < count; i++)
			g_ptr_array_add(cells, cell_text(host, keys[i],
							 g_str_equal(keys[i], "cves") ? most_cves
										      : SIZE_MAX));
	return cells;
}

static json_t *describe_states(const json_t *hosts)
{
	g_autoptr(json_t) by_state = json_object();
	json_t *lines = json_array(), *host, *names;
	const char *state;
	size_t index;

	json_array_foreach (hosts, index, host)
		gs_fleet_append(by_state, gs_fleet_text(host, "state"),
				json_object_get(host, "host"));
	json_object_foreach (by_state, state, names) {
		g_autofree char *some = gs_sections_join(names, GS_MAX_NAMES);

		json_array_append_new(
			lines, json_sprintf("%zu %s: %s", json_array_size(names), state, some));
	}
	return lines;
}

static json_t *describe_choices(const json_t *choices, bool names_architectures)
{
	json_t *lines = json_array(), *choice;
	size_t index;

	json_array_foreach (choices, index, choice) {
		g_autofree char *some =
			gs_sections_join(json_object_get(choice, "hosts"), GS_MAX_NAMES);
		g_autofree char *architecture =
			gs_sections_architecture(choice, names_architectures);

		json_array_append_new(
			lines,
			json_sprintf("%s%s%s: %s", gs_fleet_text(choice, "version"), architecture,
				     *gs_fleet_text(choice, "missing_download") ? " (missing)" : "",
				     some));
	}
	return lines;
}

/* Returns a line for each text in the hosts' lists of that key, with the hosts that have it. */
static json_t *describe_lists(const json_t *hosts, const char *key)
{
	g_autoptr(json_t) by_text = json_object();
	json_t *lines = json_array(), *host, *item, *names;
	const char *text;
	size_t host_index, index;

	json_array_foreach (hosts, host_index, host)
		json_array_foreach (json_object_get(host, key), index, item)
			gs_fleet_append(by_text, json_string_value(item),
					json_object_get(host, "host"));
	json_object_foreach (by_text, text, names) {
		g_autofree char *some = gs_sections_join(names, GS_MAX_NAMES);

		json_array_append_new(lines, json_sprintf("%s: %s", text, some));
	}
	return lines;
}

static char *describe_source(const json_t *group)
{
	const char *channel = gs_json_text(group, "channel"),
		   *pinned = gs_json_text(group, "pinned");
	g_autofree char *snapshot = cell_text(group, "snapshot", SIZE_MAX);

	if (!channel && !pinned)
		return g_strdup("no known channel");
	return g_strdup_printf("%s%s, snapshot %s", channel ? "" : "pinned to ",
			       channel ? channel : pinned, *snapshot ? snapshot : "unknown");
}

static json_t *describe_roll_out(const json_t *fleet)
{
	size_t total = json_array_size(json_object_get(fleet, "hosts")), index;
	json_t *lines = json_array(), *group;

	json_array_foreach (json_object_get(fleet, "roll_out"), index, group) {
		const json_t *names = json_object_get(group, "hosts");
		const char *driver = gs_json_text(group, "driver");
		const char *loaded = gs_json_text(group, "loaded_driver");
		g_autofree char *source = describe_source(group);
		g_autofree char *some = gs_sections_join(names, GS_MAX_NAMES);

		json_array_append_new(lines,
				      json_sprintf("%s: %s installed, %s loaded, on %zu of %zu: %s",
						   source, driver ? driver : "no driver",
						   loaded ? loaded : "none", json_array_size(names),
						   total, some));
	}
	return lines;
}

static json_t *describe_modules(const json_t *modules, bool names_architectures)
{
	json_t *lines = json_array(), *module;
	size_t index;

	json_array_foreach (modules, index, module) {
		g_autofree char *some =
			gs_sections_join(json_object_get(module, "hosts"), GS_MAX_NAMES);
		const char *version = gs_fleet_text(module, "kernel_version");
		g_autofree char *architecture =
			gs_sections_architecture(module, names_architectures);

		json_array_append_new(lines, json_sprintf("%s %s for %s %s%s%s%s: %s",
							  gs_fleet_text(module, "driver"),
							  gs_fleet_text(module, "module"),
							  gs_fleet_text(module, "distribution"),
							  gs_fleet_text(module, "kernel"),
							  *version ? " " : "", version,
							  architecture, some));
	}
	return lines;
}

/* Returns an object that maps each section's title to its lines. */
static json_t *summarise(const json_t *fleet)
{
	const json_t *hosts = json_object_get(fleet, "hosts");
	bool is_named = gs_sections_name_architectures(hosts);
	json_t *left_out = json_array(), *host;
	size_t index;

	json_array_foreach (hosts, index, host)
		if (*gs_fleet_text(host, "note"))
			json_array_append_new(left_out,
					      json_sprintf("%s: %s", gs_fleet_text(host, "host"),
							   gs_fleet_text(host, "note")));

	json_t *sections = json_pack(
		"{so so so so so sO so so so}", "Hosts", describe_states(hosts), "Roll-out",
		describe_roll_out(fleet), "Lagging", describe_lists(hosts, "lags"),
		"Fewest drivers", describe_choices(json_object_get(fleet, "drivers"), is_named),
		"Fewest stacks", describe_choices(json_object_get(fleet, "stacks"), is_named),
		"Downloads still missing", json_object_get(fleet, "missing_downloads"),
		"Kernels held back", describe_lists(hosts, "waiting_kernels"),
		"Prebuilt modules still missing",
		describe_modules(json_object_get(fleet, GS_FLEET_MODULES), is_named), "Not covered",
		left_out);

	gs_audit_summarise(json_object_get(fleet, "audit"), sections);
	gs_audit_cite(json_object_get(fleet, "audit"), sections);
	return sections;
}

static bool names_repository(const json_t *fleet)
{
	const json_t *group;
	size_t index;

	json_array_foreach (json_object_get(fleet, "roll_out"), index, group)
		if (gs_json_text(group, "channel") || gs_json_text(group, "pinned"))
			return true;
	return false;
}

/* A terminal is narrow, so the later columns appear only if there is something to fill them. */
static void write_text_table(const json_t *fleet, FILE *out)
{
	const char *keys[] = { "host",	  "state",    "gpus",	  "kernel",
			       "driver",  "toolkits", "findings", "loaded_driver",
			       "channel", "pinned",   "snapshot", "hold",
			       NULL,	  NULL };
	enum {
		ROLL_OUT_COLUMNS = 5,
		SPARE_COLUMNS = 2
	};
	size_t count = G_N_ELEMENTS(keys) - SPARE_COLUMNS -
		       (names_repository(fleet) ? 0 : ROLL_OUT_COLUMNS);

	if (gs_audit_has_bulletins(json_object_get(fleet, "audit")))
		keys[count++] = "security";
	if (gs_sections_name_architectures(json_object_get(fleet, "hosts")))
		keys[count++] = "architecture";

	g_autoptr(GPtrArray) cells = make_cells(fleet, keys, count, SIZE_MAX);
	long widths[G_N_ELEMENTS(keys)] = { 0 };

	for (size_t i = 0; i < cells->len; i++)
		widths[i % count] = MAX(widths[i % count], g_utf8_strlen(cells->pdata[i], -1));
	for (size_t i = 0; i < cells->len; i++) {
		const char *text = cells->pdata[i];
		g_autofree char *cell =
			i < count ? g_ascii_strup(text, -1) : g_strdup(*text ? text : "-");

		if (i % count == count - 1)
			fprintf(out, "%s\n", cell);
		else
			fprintf(out, "%s%*s", cell,
				(int)(widths[i % count] + 2 - g_utf8_strlen(cell, -1)), "");
	}
}

void gs_fleet_write_text(const json_t *fleet, FILE *out)
{
	g_autoptr(json_t) sections = summarise(fleet);
	g_autofree char *summary = gs_sections_text(sections);

	write_text_table(fleet, out);
	fprintf(out, "\n%s", summary);
}

void gs_fleet_write_csv(const json_t *fleet, FILE *out)
{
	g_autoptr(GPtrArray) cells = make_cells(fleet, columns, COLUMNS, SIZE_MAX);

	for (size_t i = 0; i < cells->len; i++) {
		const char *text = cells->pdata[i], *quote = strpbrk(text, "\",;") ? "\"" : "";
		/* A spreadsheet would run a cell that starts like a formula. */
		g_autoptr(GString) cell =
			g_string_new(strspn(text + strspn(text, " "), "=+-@") ? "'" : "");

		g_string_append(cell, text);
		g_string_replace(cell, "\"", "\"\"", 0);
		fprintf(out, "%s%s%s%s", quote, cell->str, quote, (i + 1) % COLUMNS ? "," : "\r\n");
	}
}

static void write_element(FILE *out, const char *tag, const char *text)
{
	g_autofree char *escaped = g_markup_escape_text(text, -1);

	fprintf(out, "<%s>%s</%s>", tag, escaped, tag);
}

void gs_fleet_write_html(const json_t *fleet, FILE *out)
{
	g_autoptr(GPtrArray) cells = make_cells(fleet, columns, COLUMNS, MAX_CVES_IN_HTML);
	g_autoptr(json_t) sections = summarise(fleet);
	g_autofree char *summary = gs_sections_html(sections, "h2");

	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	      "<title>GPU fleet</title>\n<style>\n"
	      "body { font: 14px/1.4 system-ui, sans-serif; margin: 2em }\n"
	      "table { border-collapse: collapse }\n"
	      "th, td { border-bottom: 1px solid #ccc; padding: .3em .7em; text-align: left }\n"
	      ".warnings, .reboot { background: #fff4ce }\n"
	      ".broken, .refused, .no-report { background: #fde0dc }\n"
	      "</style>\n<h1>GPU fleet</h1>\n<table>\n<tr>",
	      out);
	for (size_t i = 0; i < COLUMNS; i++)
		write_element(out, "th", g_strdelimit(cells->pdata[i], "_", ' '));
	for (size_t i = COLUMNS; i < cells->len; i++) {
		/* The second cell is the state, which is our own word and needs no escaping. */
		if (i % COLUMNS == 0)
			fprintf(out, "</tr>\n<tr class=\"%s\">", (const char *)cells->pdata[i + 1]);
		write_element(out, "td", cells->pdata[i]);
	}
	fprintf(out, "</tr>\n</table>\n%s</html>\n", summary);
}
