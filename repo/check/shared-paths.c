/* This file is the gate's rule that packages which can be installed together share no path. */
#include "builder/base/array.h"
#include "repo/check/resolver.h"
#include "repo/check/rule.h"
#include "repo/check/solver.h"
#include "repo/index/file-list.h"

#define ADVICE "Give one of the two another path or a conflict in its recipe. " GS_OR_LEAVE_IT_OUT

/* A subject's claim to a path. Claims to the same path form a chain. */
typedef struct Claim Claim;
struct Claim {
	GsIndexedPackage *package;
	GsFileType type;
	Claim *next;
};

/* Two packages, and the first of the paths that both have. */
typedef struct {
	GsIndexedPackage *packages[2];
	GsFileType types[2];
	char *path;
} Pair;

typedef struct {
	/* These map a path to its first Claim. Folders are apart, since they may be shared. */
	GHashTable *files;
	GHashTable *folders;
	GPtrArray *claims;
	/* Every Pair, in the order in which they were found and as a set. */
	GPtrArray *pairs;
	GHashTable *known_pairs;
} Search;

static void pair_free(Pair *pair)
{
	g_free(pair->path);
	g_free(pair);
}

static unsigned pair_hash(const void *data)
{
	const Pair *pair = data;

	return g_direct_hash(pair->packages[0]) * 31 + g_direct_hash(pair->packages[1]);
}

static gboolean pair_equal(const void *a, const void *b)
{
	const Pair *left = a, *right = b;

	return left->packages[0] == right->packages[0] && left->packages[1] == right->packages[1];
}

/* On most distributions these folders are links into /usr, so both spellings are one path. */
static const char *without_usr(const char *path)
{
	static const char *const merged[] = { "/bin", "/lib", "/lib32", "/lib64", "/sbin" };

	if (strncmp(path, "/usr/", strlen("/usr/")) != 0)
		return path;

	const char *rest = path + strlen("/usr");
	size_t len = 1 + strcspn(rest + 1, "/\n");

	for (size_t i = 0; i < G_N_ELEMENTS(merged); i++)
		if (len == strlen(merged[i]) && memcmp(rest, merged[i], len) == 0)
			return rest;
	return path;
}

static void add_claims(Search *self, GsIndexedPackage *package)
{
	GsListedFile file;

	for (const char *at = package->files; at && gs_file_list_next(&at, &file);) {
		GHashTable *table = file.type == GS_FOLDER ? self->folders : self->files;
		const char *path = without_usr(file.path);
		Claim claim = { package, file.type, g_hash_table_lookup(table, path) };
		Claim *copy = g_memdup2(&claim, sizeof claim);

		g_ptr_array_add(self->claims, copy);
		g_hash_table_insert(table, (char *)path, copy);
	}
}

static void add_pairs(Search *self, const Claim *claim, GsIndexedPackage *package,
		      const GsListedFile *file)
{
	for (; claim; claim = claim->next) {
		int order = strcmp(package->name, claim->package->name);
		Pair pair = { 0 };

		/* Two versions of one name are never installed together. */
		if (order == 0)
			continue;
		pair.packages[order > 0] = package;
		pair.types[order > 0] = file->type;
		pair.packages[order < 0] = claim->package;
		pair.types[order < 0] = claim->type;
		if (g_hash_table_contains(self->known_pairs, &pair))
			continue;
		pair.path = g_strndup(file->path, file->path_len);

		Pair *copy = g_memdup2(&pair, sizeof pair);

		g_ptr_array_add(self->pairs, copy);
		g_hash_table_add(self->known_pairs, copy);
	}
}

static bool is_below(const GsListedFile *file, const GsListedFile *folder)
{
	return folder->path && file->path_len > folder->path_len &&
	       file->path[folder->path_len] == '/' &&
	       memcmp(file->path, folder->path, folder->path_len) == 0;
}

static void find_pairs(Search *self, GsIndexedPackage *package)
{
	/* No subject has this folder, so none has anything below it. */
	GsListedFile file, apart = { 0 };

	for (const char *at = package->files; at && gs_file_list_next(&at, &file);) {
		if (is_below(&file, &apart))
			continue;

		const char *path = without_usr(file.path);
		const Claim *folders = g_hash_table_lookup(self->folders, path);

		add_pairs(self, g_hash_table_lookup(self->files, path), package, &file);
		if (file.type != GS_FOLDER)
			add_pairs(self, folders, package, &file);
		else if (!folders && !gs_listed_paths_equal(path, "/usr"))
			apart = file;
	}
}

/* Returns a Pair for each subject and each package that has one of its paths. */
static GPtrArray *pairs_with_shared_paths(const GsPackageSet *set, const GPtrArray *subjects)
{
	g_autoptr(GHashTable) files = gs_listed_path_table_new(NULL);
	g_autoptr(GHashTable) folders = gs_listed_path_table_new(NULL);
	g_autoptr(GHashTable) known_pairs = g_hash_table_new(pair_hash, pair_equal);
	g_autoptr(GPtrArray) claims = gs_array_new(g_free);
	Search self = { files, folders, claims, gs_array_new(pair_free), known_pairs };

	gs_array_foreach (GsIndexedPackage, package, subjects)
		add_claims(&self, package);
	gs_array_foreach (GsIndexedPackage, package, set->packages)
		find_pairs(&self, package);
	return self.pairs;
}

/* dpkg lets a package take over the files of one that it replaces, in either order. */
static bool is_replaced(const Pair *pair)
{
	for (int i = 0; i < 2; i++) {
		const GsIndexedPackage *other = pair->packages[!i];
		g_autofree char *stanza =
			g_strndup(pair->packages[i]->text, pair->packages[i]->len);

		if (gs_resolver_apt_replaces(stanza, other->name, other->version))
			return true;
	}
	return false;
}

/* No relation entitles another packager's package to a path of ours. */
static bool is_mixed(const Pair *pair)
{
	return pair->packages[0]->is_as_is != pair->packages[1]->is_as_is;
}

static void add_fault(const GsCheck *check, GsFormat format, const Pair *pair)
{
	static const char *const types[] = {
		[GS_FILE] = "a file", [GS_FOLDER] = "a folder", [GS_SYMLINK] = "a link"
	};
	const GsIndexedPackage *first = pair->packages[0], *second = pair->packages[1];
	g_autofree char *key = g_strjoin(" ", first->name, second->name, NULL);
	g_autofree char *kinds =
		pair->types[0] == pair->types[1]
			? g_strdup("")
			: g_strdup_printf(", as %s and as %s", types[pair->types[0]],
					  types[pair->types[1]]);
	g_autofree char *message = g_strdup_printf(
		"the %ss %s %s and %s %s %sboth have %s%s", gs_format_names[format], first->name,
		first->version, second->name, second->version,
		is_mixed(pair) ? "" : "can be installed together, and ", pair->path, kinds);

	/* Only their packagers could mend this, and rpm lets packages share an equal file. */
	if (first->is_as_is && second->is_as_is)
		gs_check_notice(check, "%s", message);
	else
		gs_check_add_fault(check, key, first, is_mixed(pair) ? GS_AS_IS_ADVICE : ADVICE,
				   "%s", message);
}

GS_MUST_CHECK static bool check_format(const GsCheck *check, GsFormat format, GError **error)
{
	g_autoptr(GPtrArray) pairs =
		pairs_with_shared_paths(check->sets[format], check->subjects[format]);
	g_autoptr(GPtrArray) packages = g_ptr_array_new();

	if (pairs->len == 0)
		return true;
	gs_array_foreach (const Pair, pair, pairs) {
		g_ptr_array_add(packages, pair->packages[0]);
		g_ptr_array_add(packages, pair->packages[1]);
	}
	g_autoptr(GsSolver) solver = gs_solver_new(check->sets[format], packages, error);

	if (!solver)
		return false;
	gs_array_foreach (const Pair, pair, pairs) {
		g_autoptr(GPtrArray) installed =
			gs_solver_install(solver, pair->packages[0], pair->packages[1], NULL);

		if (is_mixed(pair) || (installed && !(format == GS_DEB && is_replaced(pair))))
			add_fault(check, format, pair);
	}
	return true;
}

bool gs_check_shared_paths(const GsCheck *check, GError **error)
{
	return check_format(check, GS_DEB, error) && check_format(check, GS_RPM, error);
}
