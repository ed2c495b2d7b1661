#include "repo/advisories/csaf.h"

#include "builder/base/array.h"
#include "builder/base/json.h"
#include "builder/base/text.h"

#include <math.h>

enum {
	/* Titles and names are cut to this many characters. */
	MAX_TEXT = 200
};

/* A leaf of the product tree, such as Tesla on Linux(R580) at 580.95.05. */
typedef struct {
	char *platform, *name, *release;
	bool is_left_out;
	/* This is NULL for a product that is not ours. */
	const GsProductWording *wording;
	/* A driver has a branch. `fixed` is NULL if `release` is prose. */
	char *branch, *fixed;
} Product;

typedef struct {
	const GsWording *wording;
	GsBulletin *bulletin;
	/* A Product by its id. */
	GHashTable *products;
	char *doubt;
} Reader;

static void product_free(void *data)
{
	Product *product = data;

	g_free(product->platform);
	g_free(product->name);
	g_free(product->release);
	g_free(product->branch);
	g_free(product->fixed);
	g_free(product);
}

/* The first cause is enough to say where to look. */
G_GNUC_PRINTF(2, 3) static void doubt(Reader *reader, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!reader->doubt)
		reader->doubt = g_strdup_vprintf(format, args);
	va_end(args);
}

/* Returns the string as one line with single blanks, or an empty one if it is not a string. */
static char *one_line(const json_t *value)
{
	GString *line = g_string_new(NULL);
	const char *at = json_is_string(value) ? json_string_value(value) : "";

	for (size_t count = 0; *at && count < MAX_TEXT; at = g_utf8_next_char(at), count++) {
		gunichar character = g_utf8_get_char(at);

		if (g_unichar_isgraph(character) && !g_unichar_isspace(character))
			g_string_append_unichar(line, character);
		else if (line->len > 0 && line->str[line->len - 1] != ' ')
			g_string_append_c(line, ' ');
	}
	return g_strchomp(g_string_free(line, FALSE));
}

static bool is_number(const char *text)
{
	return gs_text_matches(text, "^\\d{1,5}(\\.\\d{1,5}){0,3}\\z");
}

/* Returns the named group, or NULL. A lab may change the patterns, so only a number passes. */
static char *find_number(const GRegex *regex, const char *text, const char *group)
{
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *found = g_regex_match(regex, text, 0, &match)
					 ? g_match_info_fetch_named(match, group)
					 : NULL;

	return is_number(found) ? g_steal_pointer(&found) : NULL;
}

/* A toolkit's "12.6 Update 1" is 12.6.1, and its 12.6 is 12.6.0. */
static char *find_fixed(const Product *product)
{
	g_autofree char *version =
		find_number(product->wording->fixed, product->release, "version");

	if (!version)
		return NULL;
	if (product->branch)
		return gs_version_within(version, product->branch) ? g_steal_pointer(&version)
								   : NULL;

	g_autofree char *update = find_number(product->wording->fixed, product->release, "update");

	return g_strconcat(version, ".", update ? update : "0", NULL);
}

static Product *product_new(const GsWording *wording, const json_t *platform, const json_t *branch)
{
	Product *product = g_new0(Product, 1);

	product->platform = one_line(platform);
	product->name = one_line(json_object_get(branch, "name"));
	product->release = one_line(json_object_get(json_object_get(branch, "product"), "name"));
	product->is_left_out =
		g_regex_match(wording->left_out_name, product->name, 0, NULL) ||
		g_regex_match(wording->left_out_platform, product->platform, 0, NULL);
	for (size_t i = 0; i < GS_JUDGED_PRODUCTS && !product->is_left_out; i++) {
		const GsProductWording *ours = &wording->products[i];

		if (!g_regex_match(ours->name, product->name, 0, NULL) ||
		    !g_regex_match(ours->platform, product->platform, 0, NULL))
			continue;
		product->wording = ours;
		product->branch = find_number(ours->platform, product->platform, "branch");
		product->fixed = find_fixed(product);
		break;
	}
	return product;
}

/* Jansson refuses deep nesting, which bounds this recursion. */
static void read_branches(Reader *reader, const json_t *parent, const json_t *platform)
{
	const json_t *branch;
	size_t i;

	if (g_strcmp0(gs_json_text(parent, "category"), "architecture") == 0)
		platform = json_object_get(parent, "name");
	json_array_foreach (json_object_get(parent, "branches"), i, branch) {
		const char *id = gs_json_text(json_object_get(branch, "product"), "product_id");

		if (id) {
			Product *product = product_new(reader->wording, platform, branch);
			const Product *other = g_hash_table_lookup(reader->products, id);

			if (other && (other->wording || product->wording) &&
			    (other->wording != product->wording ||
			     g_strcmp0(other->fixed, product->fixed) != 0))
				doubt(reader, "the id '%.200s' stands for two products", id);
			if (product->wording)
				gs_strings_add(reader->bulletin->products,
					       product->wording->product);
			g_hash_table_insert(reader->products, (char *)id, product);
		}
		read_branches(reader, branch, platform);
	}
}

/* Returns the products of ours that have one of these statuses. */
static GPtrArray *find_products(Reader *reader, const char *cve, const json_t *statuses,
				const char *const *keys)
{
	GPtrArray *found = g_ptr_array_new();

	for (; *keys; keys++) {
		const json_t *ids = json_object_get(statuses, *keys), *id;
		size_t i;

		if (ids && (!json_is_array(ids) || json_array_size(ids) > GS_MAX_BULLETIN_ROWS)) {
			doubt(reader, "'%s' of %s is not a list of up to %d products", *keys, cve,
			      GS_MAX_BULLETIN_ROWS);
			continue;
		}
		json_array_foreach (ids, i, id) {
			const char *name = json_is_string(id) ? json_string_value(id) : "";
			Product *product = g_hash_table_lookup(reader->products, name);

			if (!product)
				doubt(reader, "%s names '%.200s', which the product tree lacks",
				      cve, name);
			else if (product->wording)
				g_ptr_array_add(found, product);
			else if (!product->is_left_out)
				doubt(reader, "%s names the unknown product '%s' on '%s'", cve,
				      product->name, product->platform);
		}
	}
	return found;
}

/* Returns the highest base score with one decimal, or NULL. */
static char *highest_score(const json_t *vulnerability)
{
	const json_t *score;
	int tenths = -1;
	size_t i;

	json_array_foreach (json_object_get(vulnerability, "scores"), i, score) {
		const json_t *base =
			json_object_get(json_object_get(score, "cvss_v3"), "baseScore");
		double value = json_number_value(base);

		if (json_is_number(base) && value >= 0 && value <= 10)
			tenths = MAX(tenths, (int)lround(value * 10));
	}
	return tenths < 0 ? NULL : g_strdup_printf("%d.%d", tenths / 10, tenths % 10);
}

/* The affected releases are prose, so they are only checked against the fix, not read. */
static void check_affected(Reader *reader, const char *cve, const Product *affected,
			   const GPtrArray *fixes)
{
	g_autofree char *named =
		find_number(affected->wording->affected, affected->release, "version");

	gs_array_foreach (const Product, fix, fixes)
		if (fix->wording == affected->wording && fix->fixed &&
		    g_strcmp0(fix->branch, affected->branch) == 0 &&
		    (!named || gs_version_compare(named, fix->fixed) <= 0))
			return;
	doubt(reader, "%s affects '%s' on '%s', and no release that fixes those is named", cve,
	      affected->release, affected->platform);
}

static void read_vulnerability(Reader *reader, const json_t *vulnerability)
{
	static const char *const with_fix[] = { "fixed", "first_fixed", NULL };
	static const char *const without_fix[] = { "known_affected", "first_affected",
						   "last_affected", "under_investigation", NULL };
	const char *cve = gs_json_text(vulnerability, "cve");
	const json_t *statuses = json_object_get(vulnerability, "product_status");

	if (!gs_text_matches(cve, "^CVE-\\d{4}-\\d{4,10}\\z")) {
		doubt(reader, "a vulnerability has no CVE number");
		return;
	}
	if (json_object_size(statuses) == 0)
		doubt(reader, "%s names no products", cve);

	g_autoptr(GPtrArray) fixes = find_products(reader, cve, statuses, with_fix);
	g_autoptr(GPtrArray) affected = find_products(reader, cve, statuses, without_fix);
	g_autofree char *score = highest_score(vulnerability);

	gs_array_foreach (const Product, fix, fixes) {
		if (!fix->fixed)
			doubt(reader, "%s is fixed in '%s', which is not a release for '%s'", cve,
			      fix->release, fix->platform);
		else if (reader->bulletin->rows->len >= GS_MAX_BULLETIN_ROWS)
			doubt(reader, "it is past the limit of %d rows", GS_MAX_BULLETIN_ROWS);
		else
			gs_bulletin_add_row(reader->bulletin, fix->wording->product, fix->branch,
					    fix->fixed, cve, score);
	}
	gs_array_foreach (const Product, product, affected)
		check_affected(reader, cve, product, fixes);
}

/* Returns the day as the bulletin writes it, or NULL. */
static char *read_date(const json_t *tracking, const char *key)
{
	const char *text = gs_json_text(tracking, key);
	g_autofree char *day = g_strndup(text ? text : "", strlen("YYYY-MM-DD"));
	g_autofree char *noon = g_strconcat(day, "T12:00:00Z", NULL);
	g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(noon, NULL);

	return moment && gs_text_matches(day, "^2\\d{3}-\\d\\d-\\d\\d\\z") ? g_steal_pointer(&day)
									   : NULL;
}

GS_MUST_CHECK static GsBulletin *read_document(const json_t *root, GError **error)
{
	const json_t *document = json_object_get(root, "document");
	const json_t *tracking = json_object_get(document, "tracking");
	const char *id = gs_json_text(tracking, "id");
	g_autofree char *published = read_date(tracking, "initial_release_date");
	g_autofree char *revised = read_date(tracking, "current_release_date");
	g_autofree char *title = one_line(json_object_get(document, "title"));
	const char *revision = gs_json_text(tracking, "version");
	GsBulletin *bulletin = NULL;

	if (g_strcmp0(gs_json_text(root, "dataType"), "CVE_RECORD") == 0)
		gs_fail(error, GS_ERROR_UNRECOGNISED,
			"it is a CVE record; the bulletin is the file with a number as its name");
	else if (!gs_json_text(document, "csaf_version"))
		gs_fail(error, GS_ERROR_BAD_INPUT, "it is not a bulletin in CSAF");
	else if (!gs_text_matches(id, "^[A-Za-z\\d][\\w.-]{0,39}\\z"))
		gs_fail(error, GS_ERROR_BAD_INPUT, "it has no id of up to 40 letters and digits");
	else if (!published || !revised)
		gs_fail(error, GS_ERROR_BAD_INPUT, "it lacks the date of its release or revision");
	else
		bulletin = gs_bulletin_new(id, published, revised, title);
	if (bulletin && is_number(revision))
		bulletin->revision = g_strdup(revision);
	return bulletin;
}

/* Either its title or its products can make a bulletin ours, as the wording of both varies. */
static void read_contents(Reader *reader, const json_t *root)
{
	const json_t *vulnerabilities = json_object_get(root, "vulnerabilities"), *vulnerability;
	size_t i;

	for (i = 0; i < GS_JUDGED_PRODUCTS; i++)
		if (g_regex_match(reader->wording->products[i].title, reader->bulletin->title, 0,
				  NULL))
			gs_strings_add(reader->bulletin->products,
				       reader->wording->products[i].product);
	read_branches(reader, json_object_get(root, "product_tree"), NULL);
	if (reader->bulletin->products->len == 0)
		return;
	if (json_array_size(vulnerabilities) == 0)
		doubt(reader, "it lists no vulnerabilities");
	json_array_foreach (vulnerabilities, i, vulnerability)
		read_vulnerability(reader, vulnerability);
}

GsBulletin *gs_csaf_read(const char *text, const GsWording *wording, char **cause, GError **error)
{
	json_error_t problem;
	g_autoptr(json_t) root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);

	if (!root) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "line %d is not JSON: %s", problem.line,
			problem.text);
		return NULL;
	}

	g_autoptr(GHashTable) products =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, product_free);
	Reader reader = { wording, read_document(root, error), products, NULL };

	if (!reader.bulletin)
		return NULL;
	read_contents(&reader, root);
	reader.bulletin->is_understood = !reader.doubt;
	*cause = reader.doubt;
	return reader.bulletin;
}
