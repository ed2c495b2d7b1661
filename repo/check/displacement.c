/* This file is the gate's rule that no as-is package displaces one of ours. */
#include "builder/base/array.h"
#include "repo/check/rule.h"
#include "repo/check/solver.h"
#include "repo/core/names.h"

#define NEEDS_ADVICE                                                                               \
	"Clients cannot have another packager's driver or toolkit beside ours. If it asks for "    \
	"another version of the driver, add that. Else give a build of it without that need, or "  \
	"leave it out. If it is published, name it in `gpu-stack remove`."

/* Debian means these to have several providers at once. */
static const char *const shared_names[] = {
	"opencl-icd",	     "vulkan-icd", "vdpau-driver", "libglx-vendor", "libegl-vendor",
	"xorg-driver-video", NULL
};

typedef struct {
	const GsCheck *check;
	const GsPackageSet *set;
	/* Maps each name that our packages conflict with to one of them. */
	GHashTable *rivals;
} Checker;

static void add_rivals(const Checker *self, GsIndexedPackage *package)
{
	g_autoptr(GPtrArray) relations =
		gs_package_relations(self->set, package, GS_INDEXED_CONFLICTS);

	gs_array_foreach (char *, names, relations) {
		const GsIndexedPackage *known =
			*names ? g_hash_table_lookup(self->rivals, *names) : NULL;

		/* The shortest name is that of the main package, which says most in a message. */
		if (*names && (!known || strlen(package->name) < strlen(known->name)))
			g_hash_table_insert(self->rivals, g_strdup(*names), package);
	}
}

/* Returns one of our packages that has or provides the name, or NULL. */
static const GsIndexedPackage *our_provider(const Checker *self, const char *name)
{
	const GPtrArray *providers = g_hash_table_lookup(self->set->providers, name);

	gs_array_foreach (const GsIndexedPackage, package, providers)
		if (!package->is_as_is)
			return package;
	return NULL;
}

static bool is_our_name(const Checker *self, const char *name)
{
	const GsIndexedPackage *ours = our_provider(self, name);

	return gs_name_is_reserved(name) || (ours && g_str_equal(ours->name, name));
}

static void refuse(const Checker *self, const GsIndexedPackage *package, const char *verb,
		   const char *name, const char *reason, const GsIndexedPackage *ours)
{
	g_autofree char *key = g_strjoin(" ", package->location, verb, name, NULL);

	gs_check_add_fault(self->check, key, package, GS_AS_IS_ADVICE, "the %s %s %s %s %s%s%s",
			   gs_format_names[self->set->format], package->name, package->version,
			   verb, name, reason, ours ? ours->name : "");
}

/* The files among an rpm's names are left to the rule for paths. */
static void check_names(const Checker *self, const GsIndexedPackage *package)
{
	gs_array_foreach (const char, name, package->names) {
		const char *verb = g_str_equal(name, package->name) ? "has the name" : "provides";
		const GsIndexedPackage *provider = our_provider(self, name);
		const GsIndexedPackage *opponent = g_hash_table_lookup(self->rivals, name);

		if (is_our_name(self, name))
			refuse(self, package, verb, name, ", which is one of ours", NULL);
		else if (opponent)
			refuse(self, package, verb, name, ", and so would remove ", opponent);
		else if (provider && *name != '/' && !g_strv_contains(shared_names, name))
			refuse(self, package, verb, name, ", and so would stand in for ", provider);
	}
}

/* A conflict with a name that we only provide may be meant for other versions than ours. */
GS_MUST_CHECK static bool check_virtual_conflict(const Checker *self, GsIndexedPackage *package,
						 const char *name, GError **error)
{
	const GPtrArray *providers = g_hash_table_lookup(self->set->providers, name);

	gs_array_foreach (GsIndexedPackage, ours, providers) {
		if (ours->is_as_is)
			continue;

		g_autoptr(GPtrArray) both = g_ptr_array_new();

		g_ptr_array_add(both, package);
		g_ptr_array_add(both, ours);

		g_autoptr(GsSolver) solver = gs_solver_new(self->set, both, error);

		if (!solver)
			return false;

		g_autoptr(GPtrArray) installed = gs_solver_install(solver, package, ours, NULL);

		if (!installed)
			refuse(self, package, "conflicts with", name, ", and so would remove ",
			       ours);
	}
	return true;
}

/* Our own names are refused in any version, since the next one may be the one that is meant. */
GS_MUST_CHECK static bool check_conflicts(const Checker *self, GsIndexedPackage *package,
					  GError **error)
{
	g_autoptr(GPtrArray) conflicts =
		gs_package_relations(self->set, package, GS_INDEXED_CONFLICTS);
	g_autoptr(GPtrArray) replaced =
		gs_package_relations(self->set, package, GS_INDEXED_REPLACES);

	gs_array_foreach (char *, names, replaced)
		if (*names && is_our_name(self, *names))
			refuse(self, package, "replaces", *names, ", which is one of ours", NULL);
	gs_array_foreach (char *, names, conflicts) {
		if (*names && is_our_name(self, *names))
			refuse(self, package, "conflicts with", *names, ", which is one of ours",
			       NULL);
		else if (*names && !check_virtual_conflict(self, package, *names, error))
			return false;
	}
	return true;
}

/* Returns a package of ours that cannot stay beside another packager's with this name, or NULL. */
static const GsIndexedPackage *find_opponent(const Checker *self, const char *name)
{
	const GsIndexedPackage *opponent = g_hash_table_lookup(self->rivals, name);

	if (!opponent && *name != '/' && !g_strv_contains(shared_names, name))
		opponent = our_provider(self, name);

	/* Ours conflict with one name for all branches, which nvidia-driver-535 and others have. */
	g_auto(GStrv) parts =
		g_regex_split_simple("(?:-\\d{3})?(?:-server)?(?:-open)?\\z", name, G_REGEX_RAW, 0);

	if (opponent || !*parts)
		return opponent;
	return g_hash_table_lookup(
		self->rivals, g_str_equal(*parts, "nvidia-dkms") ? "nvidia-dkms-kernel" : *parts);
}

static bool are_all_opposed(const Checker *self, char **choices)
{
	for (char **choice = choices; *choice; choice++)
		if (!find_opponent(self, *choice))
			return false;
	return *choices != NULL;
}

/* Takes a need as the solver writes it, such as "a >= 1 | b" or "(a >= 1 or b)". */
static void check_outside_need(const Checker *self, const GsIndexedPackage *package,
			       const char *need)
{
	g_auto(GStrv) choices = gs_relation_choices(self->set->format, need);

	if (!are_all_opposed(self, choices))
		return;

	g_autofree char *key = g_strjoin(" ", package->location, "needs", need, NULL);

	gs_check_add_fault(self->check, key, package, NEEDS_ADVICE,
			   "the %s %s %s needs %s, which the repository lacks; another packager's "
			   "would remove %s",
			   gs_format_names[self->set->format], package->name, package->version,
			   need, find_opponent(self, *choices)->name);
}

/* Only the solver compares versions, and it is asked only if the names leave a doubt. */
GS_MUST_CHECK static bool check_needs(const Checker *self, const GsIndexedPackage *package,
				      GError **error)
{
	g_autoptr(GPtrArray) needs = gs_package_relations(self->set, package, GS_INDEXED_NEEDS);
	bool is_in_doubt = false;

	gs_array_foreach (char *, choices, needs)
		is_in_doubt |= are_all_opposed(self, choices);
	if (!is_in_doubt)
		return true;

	g_autoptr(GPtrArray) outside = gs_solver_outside_needs(self->set, package, error);

	gs_array_foreach (const char, need, outside)
		check_outside_need(self, package, need);
	return outside != NULL;
}

/* All of them are checked, because a new package of ours may be the one that is displaced. */
GS_MUST_CHECK static bool check_format(const GsCheck *check, GsFormat format, GError **error)
{
	g_autoptr(GHashTable) rivals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	const Checker self = { check, check->sets[format], rivals };

	gs_array_foreach (GsIndexedPackage, package, self.set->packages)
		if (package->is_as_is)
			g_ptr_array_add(others, package);
	gs_array_foreach (GsIndexedPackage, package, others->len > 0 ? self.set->packages : NULL)
		if (!package->is_as_is)
			add_rivals(&self, package);
	gs_array_foreach (GsIndexedPackage, package, others) {
		check_names(&self, package);
		if (!check_needs(&self, package, error) || !check_conflicts(&self, package, error))
			return false;
	}
	return true;
}

bool gs_check_displacement(const GsCheck *check, GError **error)
{
	return check_format(check, GS_DEB, error) && check_format(check, GS_RPM, error);
}
