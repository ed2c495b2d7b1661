/* Implements resolver.h for debs with libapt-pkg. No exception leaves this file. */
#include "repo/check/resolver.h"

#include <apt-pkg/algorithms.h>
#include <apt-pkg/cachefile.h>
#include <apt-pkg/configuration.h>
#include <apt-pkg/error.h>
#include <apt-pkg/fileutl.h>
#include <apt-pkg/init.h>
#include <apt-pkg/pkgsystem.h>
#include <apt-pkg/policy.h>
#include <apt-pkg/sourcelist.h>

#include <set>
#include <string>
#include <unistd.h>

namespace
{

GS_MUST_CHECK bool start_apt()
{
	/* These come first, or pkgInitConfig would read the host's sources, pins and hooks. */
	_config->Set("Dir", "/dev/null");
	_config->Set("Dir::State::status", "/dev/null");
	if (!pkgInitConfig(*_config))
		return false;
	_config->Set("APT::System", "Debian dpkg interface");
	_config->Set("APT::Architecture", "amd64");
	_config->Set("APT::Architectures", "amd64");
	_config->Set("APT::Install-Recommends", "false");
	_config->Set("Acquire::Languages", "none");
	_config->Set("Dir::Cache::pkgcache", "");
	_config->Set("Dir::Cache::srcpkgcache", "");
	return pkgInitSystem(*_config, _system);
}

bool fail_with_apt_messages(GError **error)
{
	std::string all;

	while (!_error->empty()) {
		std::string message;

		_error->PopMessage(message);
		all += "\n" + message;
	}
	return gs_fail(error, GS_ERROR_FAILED, "apt cannot read the index%s", all.c_str());
}

std::string stanza(const std::string &name, const std::string &version)
{
	return "Package: " + name + "\nVersion: " + version +
	       "\nArchitecture: amd64\nFilename: none\nSize: 1\n\n";
}

/* Returns a dependency with its alternatives, as in "a >= 1 | b". */
std::string describe(pkgCache::DepIterator first, const pkgCache::DepIterator &last)
{
	std::string text;

	for (;; ++first) {
		text += first.TargetPkg().Name();
		if (first.TargetVer())
			text += std::string(" ") + first.CompType() + " " + first.TargetVer();
		if (first == last)
			return text;
		text += " | ";
	}
}

/* apt's own message names no package, so follow the unmet dependencies to their end. */
std::string explain(pkgDepCache &cache, const pkgCache::PkgIterator &package,
		    std::set<std::string> &visited)
{
	pkgCache::VerIterator version = cache.GetCandidateVersion(package);

	if (version.end() || !visited.insert(package.Name()).second)
		return "";
	for (pkgCache::DepIterator next = version.DependsList(); !next.end();) {
		pkgCache::DepIterator first, last;

		next.GlobOr(first, last);
		if (!first.IsCritical() || first.IsNegative())
			continue;
		if (!(cache[last] & pkgDepCache::DepGCVer))
			return std::string(package.Name()) + " needs " + describe(first, last);

		pkgCache::PkgIterator target = first.TargetPkg();
		std::string deeper = explain(cache, target, visited);

		for (auto provides = target.ProvidesList(); deeper.empty() && !provides.end();
		     ++provides)
			deeper = explain(cache, provides.OwnerPkg(), visited);
		if (!deeper.empty())
			return deeper;
	}
	return "";
}

/* Returns why the package cannot be installed, or an empty string if it can. */
std::string find_problem(pkgCacheFile &file, const char *name)
{
	pkgDepCache cache(file.GetPkgCache(), file.GetPolicy());

	cache.Init(nullptr);

	pkgCache::PkgIterator package = cache.FindPkg(name);

	if (package.end() || package.VersionList().end())
		return "there is no such package";

	pkgProblemResolver resolver(&cache);

	cache.MarkInstall(package);
	resolver.Protect(package);

	bool resolved = resolver.Resolve(true);

	_error->Discard();
	if (resolved && cache.BrokenCount() == 0 && cache[package].Install())
		return "";

	/* The attempt has discarded the candidates that it could not install. */
	cache.Init(nullptr);

	std::set<std::string> visited;
	std::string reason = explain(cache, package, visited);

	return reason.empty() ? "the packages it needs conflict with each other" : reason;
}

/* apt recognises an index by its file's name, and one from memory would offer no candidates. */
GS_MUST_CHECK bool load_index(pkgCacheFile &file, const std::string &index)
{
	g_autofree char *path = nullptr;
	FileFd out(g_file_open_tmp("gpu-stack-XXXXXX_Packages", &path, nullptr), true);

	if (!path)
		return _error->Errno("mkstemp", "cannot create a file in %s", g_get_tmp_dir());

	bool loaded = out.Write(index.data(), index.size()) && file.BuildSourceList() &&
		      file.GetSourceList()->AddVolatileFile(path) &&
		      file.BuildCaches(nullptr, false) && file.BuildPolicy();

	unlink(path);
	return loaded && !_error->PendingError();
}

GS_MUST_CHECK bool resolve(const GsResolverQuery *query, char **problems, GError **error)
{
	static const bool started = start_apt();
	std::string index = stanza("libc6", query->glibc);
	pkgCacheFile file;

	for (const char *const *name = query->supplied; *name; name++)
		index += stanza(*name, "999:1");
	if (!started || !load_index(file, index + query->index))
		return fail_with_apt_messages(error);
	for (size_t i = 0; query->targets[i]; i++) {
		std::string problem = find_problem(file, query->targets[i]);

		if (!problem.empty())
			problems[i] = g_strdup(problem.c_str());
	}
	return true;
}

} // namespace

bool gs_resolver_apt(const GsResolverQuery *query, char **problems, GError **error)
{
	try {
		return resolve(query, problems, error);
	} catch (const std::exception &failure) {
		return gs_fail(error, GS_ERROR_FAILED, "apt failed: %s", failure.what());
	}
}
