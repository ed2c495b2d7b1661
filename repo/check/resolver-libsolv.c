/* Implements solver.h, and the rpm resolver of resolver.h. */
#include "builder/base/array.h"
#include "builder/base/error.h"
#include "repo/check/resolver.h"
#include "repo/check/solver.h"
#include "repo/core/names.h"

#include <solv/pool.h>
#include <solv/poolarch.h>
#include <solv/repo.h>
#include <solv/repo_deb.h>
#include <solv/repo_rpmmd.h>
#include <solv/solver.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Solver, solver_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Queue, queue_free)

/* The distribution is one installed package, glibc, that provides every supplied name. */
static void add_distribution(Pool *pool, const GsResolverQuery *query)
{
	Repo *repo = repo_create(pool, "distribution");
	Solvable *base = pool_id2solvable(pool, repo_add_solvable(repo));

	base->name = pool_str2id(pool, "glibc", 1);
	base->evr = pool_str2id(pool, query->glibc, 1);
	base->arch = pool_str2id(pool, gs_name_architecture(GS_RPM, query->architecture), 1);
	base->provides =
		repo_addid_dep(repo, 0, pool_rel2id(pool, base->name, base->evr, REL_EQ, 1), 0);
	for (const char *const *name = query->supplied; *name; name++)
		base->provides =
			repo_addid_dep(repo, base->provides, pool_str2id(pool, *name, 1), 0);
	repo_internalize(repo);
	pool_set_installed(pool, repo);
}

/* Returns 0 if the pool lacks the package. */
static Id find_package(Pool *pool, const char *name, const char *version)
{
	Id name_id = pool_str2id(pool, name, 0), version_id = pool_str2id(pool, version, 0);
	Id package, at;

	FOR_PROVIDES(package, at, name_id)
	{
		const Solvable *found = pool_id2solvable(pool, package);

		if (found->name == name_id && found->evr == version_id)
			return package;
	}
	return 0;
}

/* Returns why the package cannot be installed, or NULL if it can. */
static char *find_problem(Pool *pool, const GsResolverTarget *target)
{
	g_autoptr(Solver) solver = solver_create(pool);
	g_auto(Queue) job;

	queue_init(&job);
	queue_push2(&job, SOLVER_INSTALL | SOLVER_SOLVABLE,
		    find_package(pool, target->name, target->version));
	if (!job.elements[1])
		return g_strdup("there is no such package");
	return solver_solve(solver, &job) > 0 ? g_strdup(solver_problem2str(solver, 1)) : NULL;
}

GS_MUST_CHECK static Pool *load_index(const char *text, GsFormat format,
				      GsArchitecture architecture, GError **error)
{
	bool is_apt = format == GS_DEB;
	g_autoptr(Pool) pool = pool_create();
	Repo *repo = repo_create(pool, "gpu-stack");
	FILE *index = fmemopen((char *)text, strlen(text), "r");

	if (!index) {
		gs_fail_errno(error, "cannot read the index");
		return NULL;
	}
	/* By default, Debian's libsolv would compare an rpm's versions by Debian's rules. */
	pool_setdisttype(pool, is_apt ? DISTTYPE_DEB : DISTTYPE_RPM);
	pool_setarch(pool, gs_name_architecture(format, architecture));

	int status = is_apt ? repo_add_debpackages(repo, index, 0)
			    : repo_add_rpmmd(repo, index, NULL, 0);

	fclose(index);
	if (status != 0) {
		gs_fail(error, GS_ERROR_FAILED, "libsolv cannot read the index: %s",
			pool_errstr(pool));
		return NULL;
	}
	return g_steal_pointer(&pool);
}

bool gs_resolver_libsolv(const GsResolverQuery *query, char **problems, GError **error)
{
	g_autoptr(Pool) pool = load_index(query->index, GS_RPM, query->architecture, error);

	if (!pool)
		return false;
	add_distribution(pool, query);
	pool_addfileprovides(pool);
	pool_createwhatprovides(pool);
	for (size_t i = 0; query->targets[i].name; i++)
		problems[i] = find_problem(pool, &query->targets[i]);
	return true;
}

/* Loads these packages of the set, in their order, and finds out which provides what. */
GS_MUST_CHECK static Pool *load_packages(const GsPackageSet *set, const GPtrArray *packages,
					 GError **error)
{
	g_autofree char *index = gs_package_set_index(set, packages);
	Pool *pool = load_index(index, set->format, set->architecture, error);

	if (pool) {
		pool_addfileprovides(pool);
		pool_createwhatprovides(pool);
	}
	return pool;
}

/* Looks at the first `count` of the packages. */
GS_MUST_CHECK static GPtrArray *outside_needs(const GsPackageSet *set, const GPtrArray *packages,
					      int count, GError **error)
{
	g_autoptr(Pool) pool = load_packages(set, packages, error);
	g_auto(Queue) requirements;

	queue_init(&requirements);
	if (!pool)
		return NULL;

	GPtrArray *needs = gs_array_new(g_free);

	for (Id package = SYSTEMSOLVABLE + 1; package < pool->nsolvables && count-- > 0;
	     package++) {
		solvable_lookup_deparray(pool_id2solvable(pool, package), SOLVABLE_REQUIRES,
					 &requirements, 0);
		for (int i = 0; i < requirements.count; i++) {
			Id need = requirements.elements[i];

			if (need != SOLVABLE_PREREQMARKER && !*pool_whatprovides_ptr(pool, need))
				gs_strings_add(needs, pool_dep2str(pool, need));
		}
	}
	gs_array_sort(needs, (GCompareFunc)strcmp);
	return needs;
}

GPtrArray *gs_solver_all_outside_needs(const GsPackageSet *set, GError **error)
{
	return outside_needs(set, set->packages, G_MAXINT, error);
}

GPtrArray *gs_solver_outside_needs(const GsPackageSet *set, const GsIndexedPackage *package,
				   GError **error)
{
	g_autoptr(GPtrArray) roots = g_ptr_array_new();

	g_ptr_array_add(roots, (void *)package);

	g_autoptr(GPtrArray) closure = gs_package_set_closure(set, roots);

	return outside_needs(set, closure, 1, error);
}

struct GsSolver {
	Pool *pool;
	/* The pool's packages in its order, which starts after SYSTEMSOLVABLE. */
	GPtrArray *packages;
};

/* Each such need becomes a need for the package itself, which is always met. */
static void forget_outside_needs(Pool *pool)
{
	for (Id id = SYSTEMSOLVABLE + 1; id < pool->nsolvables; id++) {
		const Solvable *package = pool_id2solvable(pool, id);

		if (!package->requires)
			continue;
		for (Id *need = package->repo->idarraydata + package->requires; *need; need++)
			if (*need != SOLVABLE_PREREQMARKER && !*pool_whatprovides_ptr(pool, *need))
				*need = package->name;
	}
}

GsSolver *gs_solver_new(const GsPackageSet *set, const GPtrArray *packages, GError **error)
{
	g_autoptr(GsSolver) self = g_new0(GsSolver, 1);

	self->packages = gs_package_set_closure(set, packages);
	self->pool = load_packages(set, self->packages, error);
	if (!self->pool)
		return NULL;
	forget_outside_needs(self->pool);
	return g_steal_pointer(&self);
}

void gs_solver_free(GsSolver *solver)
{
	if (!solver)
		return;
	g_clear_pointer(&solver->pool, pool_free);
	g_ptr_array_unref(solver->packages);
	g_free(solver);
}

GPtrArray *gs_solver_install(GsSolver *self, const GsIndexedPackage *package,
			     const GsIndexedPackage *beside, const GPtrArray *avoided)
{
	const GsIndexedPackage *const wanted[] = { package, beside, NULL };
	g_autoptr(Solver) solver = solver_create(self->pool);
	g_auto(Queue) job, chosen;

	queue_init(&job);
	queue_init(&chosen);
	for (size_t i = 0; wanted[i]; i++) {
		Id id = find_package(self->pool, wanted[i]->name, wanted[i]->version);

		if (!id)
			return NULL;
		queue_push2(&job, SOLVER_INSTALL | SOLVER_SOLVABLE, id);
	}
	gs_array_foreach (const char, name, avoided)
		queue_push2(&job, SOLVER_LOCK | SOLVER_SOLVABLE_NAME,
			    pool_str2id(self->pool, name, 0));
	solver_set_flag(solver, SOLVER_FLAG_IGNORE_RECOMMENDED, 1);
	if (solver_solve(solver, &job) > 0)
		return NULL;
	solver_get_decisionqueue(solver, &chosen);

	GPtrArray *installed = g_ptr_array_new();

	for (int i = 0; i < chosen.count; i++)
		if (chosen.elements[i] > SYSTEMSOLVABLE)
			g_ptr_array_add(installed,
					gs_array_at(self->packages,
						    chosen.elements[i] - SYSTEMSOLVABLE - 1));
	return installed;
}
