#include "repo/sync/companions.h"

#include "builder/base/array.h"
#include "builder/base/glob.h"
#include "builder/base/text.h"
#include "repo/sync/choice.h"

#define NO_NVSWITCH "hosts with an NVSwitch cannot use it"

typedef struct {
	/* Its name in NVIDIA's index, and a glob for its archives. */
	const char *component;
	const char *archives;
	/* Its name in messages, and what its lack means. */
	const char *name;
	const char *consequence;
	/* One with its own versions serves every driver from this branch on. Otherwise it is NULL.
	 */
	const char *shared_from;
} Companion;

enum {
	FABRIC_MANAGER,
	NSCQ,
	IMEX,
	NVLSM,
	COMPANION_COUNT
};

static const Companion companions[COMPANION_COUNT] = {
	[FABRIC_MANAGER] = { "fabricmanager", "fabricmanager-*", "fabric manager", NO_NVSWITCH },
	[NSCQ] = { "libnvidia_nscq", "libnvidia_nscq-*", "NSCQ", "an NVSwitch cannot be watched" },
	[IMEX] = { "imex", "{nvidia-,}imex-*", "IMEX",
		   "the nodes of a GB200 rack cannot share GPU memory" },
	[NVLSM] = { "nvlsm", "nvlsm-*", "nvlsm", NO_NVSWITCH, "570" },
};

static bool is_wanted(const GsSources *sources, int kind)
{
	return gs_source_wants(gs_sources_product(sources, GS_DRIVER_ARCHIVES),
			       companions[kind].component);
}

static int essential(const GsSources *sources)
{
	for (int kind = 0; kind < COMPANION_COUNT; kind++)
		if (is_wanted(sources, kind))
			return kind;
	return FABRIC_MANAGER;
}

bool gs_companions_want_fabric_manager(const GsSources *sources)
{
	return essential(sources) == FABRIC_MANAGER;
}

const char *gs_companions_essential(const GsSources *sources, const char **consequence)
{
	*consequence = companions[essential(sources)].consequence;
	return companions[essential(sources)].name;
}

GsNvswitch gs_companions_preference(const GsLabFile *lab, const GsSources *sources)
{
	const char *text = gs_yaml_text(lab->root, "nvswitch");

	if (gs_yaml_is_yes(lab->root, "nvswitch"))
		return GS_NVSWITCH_YES;
	return text && gs_companions_want_fabric_manager(sources) &&
			       (!g_ascii_strcasecmp(text, "no") ||
				!g_ascii_strcasecmp(text, "false"))
		       ? GS_NVSWITCH_NO
		       : GS_NVSWITCH_UNSAID;
}

bool gs_is_companion(const GsLockedDownload *download)
{
	for (int kind = 0; kind < COMPANION_COUNT; kind++)
		if (gs_glob_match(companions[kind].archives, download->name, NULL))
			return true;
	return false;
}

static const GsLockedDownload *find_locked(const GsLockEntry *entry, int kind)
{
	gs_array_foreach (const GsLockedDownload, download, entry ? entry->downloads : NULL)
		if (gs_glob_match(companions[kind].archives, download->name, NULL))
			return download;
	return NULL;
}

bool gs_entry_has_essential(const GsLockEntry *entry, const GsSources *sources)
{
	return find_locked(entry, essential(sources)) != NULL;
}

/* One that is not shared is of use only at exactly the driver's version. */
static const GsReleaseFile *find_listed(const GsRelease *index, int kind, const char *driver)
{
	gs_array_foreach (const GsReleaseFile, file, index->files) {
		g_autofree char *version = gs_archive_version(file->url);

		if (g_str_equal(file->component, companions[kind].component) &&
		    (companions[kind].shared_from || g_str_equal(version, driver)))
			return file;
	}
	return NULL;
}

bool gs_companions_newest_driver(GsSources *sources, const char *wanted, const char *ceiling,
				 char **release, GError **error)
{
	g_autoptr(GPtrArray) labels = gs_releases_list(sources, GS_DRIVER_ARCHIVES, error);

	*release = NULL;
	gs_array_foreach (const char, label, labels) {
		if ((!g_str_equal(wanted, GS_LATEST) && !gs_version_within(label, wanted)) ||
		    (ceiling && gs_version_compare(label, ceiling) > 0))
			continue;

		g_autoptr(GsRelease) index =
			gs_release_load(sources, GS_DRIVER_ARCHIVES, label, error);

		if (!index)
			return false;
		if (!find_listed(index, essential(sources), label))
			continue;

		g_autoptr(GsRelease) driver = gs_release_load(sources, GS_DRIVER, label, error);

		if (!driver)
			return false;
		if (driver->files->len > 0) {
			*release = g_strdup(label);
			break;
		}
	}
	return labels != NULL;
}

GS_MUST_CHECK static bool add_listed(GsLockFile *lock, GsLockEntry *entry,
				     const GsReleaseFile *file, GError **error)
{
	const GsStatedDownload stated = { file->url, file->size, file->sha256, true, "" };

	return gs_lock_file_add_download(lock, entry, &stated, error) ||
	       gs_fail_in(error, "NVIDIA's index of %s", entry->release);
}

static bool is_shared_with(int kind, const char *driver)
{
	const char *first = companions[kind].shared_from;

	return first && gs_version_compare(driver, first) >= 0;
}

/* Where a driver's own index lacks a shared one, another driver's will do. */
GS_MUST_CHECK static bool add_newest_shared(GsSources *sources, GsLockFile *lock,
					    GsLockEntry *entry, int kind, GError **error)
{
	g_autoptr(GPtrArray) labels = gs_releases_list(sources, GS_DRIVER_ARCHIVES, error);

	gs_array_foreach (const char, label, labels) {
		if (!is_shared_with(kind, label))
			break;

		g_autoptr(GsRelease) index =
			gs_release_load(sources, GS_DRIVER_ARCHIVES, label, error);
		const GsReleaseFile *file = index ? find_listed(index, kind, label) : NULL;

		if (!index || file)
			return index && add_listed(lock, entry, file, error);
	}
	return labels != NULL;
}

bool gs_companions_add(GsSources *sources, GsLockFile *lock, GsLockEntry *entry,
		       const GsLockEntry *earlier, GError **error)
{
	g_autoptr(GsRelease) index =
		gs_release_load(sources, GS_DRIVER_ARCHIVES, entry->release, error);
	bool is_same = earlier && g_str_equal(earlier->release, entry->release);

	for (int kind = 0; index && kind < COMPANION_COUNT; kind++) {
		if (!is_wanted(sources, kind))
			continue;

		const GsReleaseFile *file = find_listed(index, kind, entry->release);
		const GsLockedDownload *locked = is_same ? find_locked(earlier, kind) : NULL;
		bool is_needed = is_shared_with(kind, entry->release) &&
				 gs_entry_has_essential(entry, sources);

		if (file     ? !add_listed(lock, entry, file, error)
		    : locked ? !gs_lock_file_copy_download(lock, entry, locked, error)
			     : is_needed && !add_newest_shared(sources, lock, entry, kind, error))
			return false;
		if (!find_locked(entry, kind))
			json_object_set_new(entry->left_out, companions[kind].component,
					    json_string("NVIDIA has none for this release"));
	}
	return index != NULL;
}

bool gs_companions_copy_without(GsLockFile *lock, GsLockEntry *entry, const GsLockEntry *from,
				GError **error)
{
	gs_lock_entry_set_release(entry, from->release);
	entry->is_absent = from->is_absent;
	gs_array_foreach (const GsLockedDownload, download, from->downloads)
		if (!gs_is_companion(download) &&
		    !gs_lock_file_copy_download(lock, entry, download, error))
			return false;
	return true;
}
