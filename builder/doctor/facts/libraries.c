/*
 * Finds which file the dynamic loader would pick for each of NVIDIA's sonames. It searches
 * LD_LIBRARY_PATH, then ld.so.cache, then the system folders. A program's own RPATH is not seen.
 */
#include <stdint.h>
#include <string.h>

#include "builder/doctor/facts/gather.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"

typedef struct {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t count, unused[6];
} CacheHeader;

typedef struct {
	uint32_t flags, name, path, unused[3];
} CacheEntry;

static const char *system_folders(const DoctorHost *host)
{
	const char *triplet = doctor_host_architecture(host)->triplet;

	return doctor_format("/lib/%s /usr/lib/%s /lib64 /usr/lib64 /lib /usr/lib", triplet,
			     triplet);
}

/* cuDNN's sonames have one number and the runtime's up to two; longer names are their files. */
static bool is_watched(const char *name)
{
	const char *runtime = doctor_after(name, "libcudart.so.");
	const char *cudnn = doctor_after(name, "libcudnn.so.");

	return doctor_equal(name, "libcuda.so.1") || doctor_equal(name, "libnvidia-ml.so.1") ||
	       (doctor_version_valid(runtime) &&
		doctor_equal(runtime, doctor_version_prefix(runtime, 2))) ||
	       (doctor_version_valid(cudnn) && !strchr(cudnn, '.'));
}

/* A candidate without `found_through` is out of the loader's sight. */
static void add_candidate(DoctorHost *host, DoctorLibrary candidate)
{
	DoctorLibrary *library = (DoctorLibrary *)doctor_host_library(host, candidate.soname);

	candidate.real_path = doctor_resolve(host->root, candidate.path);
	if (!candidate.real_path || doctor_is_32_bit(host, candidate.real_path))
		return;
	candidate.real_path = doctor_versioned_path(host->root, candidate.real_path);
	if (!library) {
		doctor_push(&host->paths.libraries, (DoctorLibrary){ .soname = candidate.soname });
		library = &host->paths.libraries.items[host->paths.libraries.count - 1];
	}
	if (!library->path && candidate.found_through) {
		*library = candidate;
		library->version =
			doctor_version_find(strstr(doctor_base_name(candidate.real_path), ".so."));
	} else if (!doctor_equal(library->real_path, candidate.real_path)) {
		doctor_push_once(&library->hidden, candidate.real_path);
	}
}

static void search_folder(DoctorHost *host, const char *folder, const char *found_through,
			  const DoctorPathEntry *entry)
{
	doctor_foreach (name, doctor_list(host->root, folder)) {
		/* Programs also open the stub by its plain name, and ldconfig links its soname. */
		bool is_stub =
			doctor_equal(*name, "libcuda.so") && doctor_contains(folder, "/stubs");

		if (is_stub || is_watched(*name))
			add_candidate(host, (DoctorLibrary){
						    .soname = is_stub ? "libcuda.so.1" : *name,
						    .path = doctor_format("%s/%s", folder, *name),
						    .found_through = found_through,
						    .entry = entry,
					    });
	}
}

static const DoctorPathEntry *conf_entry_for(const DoctorHost *host, const char *path)
{
	const char *folder = doctor_resolve(host->root, doctor_folder_name(path));

	doctor_foreach (entry, host->paths.entries)
		if (doctor_equal(entry->variable, DOCTOR_LOADER_CONF) &&
		    doctor_equal(entry->real_folder, folder))
			return entry;
	return NULL;
}

/* Before glibc 2.32 a table in an older format comes first. Returns whether there is a cache. */
static bool search_cache(DoctorHost *host)
{
	size_t length = 0;
	const char *file = doctor_read_bytes(host->root, "/etc/ld.so.cache", 16 << 20, &length);

	if (!file)
		return false;

	const char *cache = memmem(file, length, CACHE_MAGIC, strlen(CACHE_MAGIC));
	CacheHeader header;
	CacheEntry entry;

	if (!cache || (length -= cache - file) < sizeof(header))
		return false;
	memcpy(&header, cache, sizeof(header));
	for (size_t i = 0; i < header.count && i < (length - sizeof(header)) / sizeof(entry); i++) {
		memcpy(&entry, cache + sizeof(header) + i * sizeof(entry), sizeof(entry));
		if (entry.flags != (uint32_t)doctor_host_architecture(host)->ldconfig_flags ||
		    entry.name >= length || entry.path >= length || !is_watched(cache + entry.name))
			continue;

		const DoctorPathEntry *line = conf_entry_for(host, cache + entry.path);

		add_candidate(host,
			      (DoctorLibrary){
				      .soname = cache + entry.name,
				      .path = cache + entry.path,
				      .found_through = line ? DOCTOR_LOADER_CONF : "ld.so.cache",
				      .entry = line,
			      });
	}
	return true;
}

/* A profile's LD_LIBRARY_PATH is not this process's, and does not count. */
static void search_entries(DoctorHost *host, const char *variable)
{
	bool from_files = doctor_equal(variable, DOCTOR_LOADER_CONF);

	doctor_foreach (entry, host->paths.entries)
		if (doctor_equal(entry->variable, variable) && entry->real_folder &&
		    (from_files || !entry->file))
			search_folder(host, entry->folder, variable, entry);
}

void doctor_gather_libraries(DoctorHost *host)
{
	DoctorStrings searched = { 0 };

	search_entries(host, "LD_LIBRARY_PATH");
	host->paths.has_cache = search_cache(host);
	/* An image may have no cache yet: take what ldconfig will make of it. */
	if (!host->paths.has_cache)
		search_entries(host, DOCTOR_LOADER_CONF);
	doctor_foreach (folder, doctor_words(system_folders(host))) {
		const char *real = doctor_resolve(host->root, *folder);

		if (real && !doctor_has(searched, real)) {
			doctor_push(&searched, real);
			search_folder(host, real, "system folder", NULL);
		}
	}
	/* The cache may lack what has come since ldconfig last ran. */
	doctor_foreach (entry, host->paths.entries)
		if (host->paths.has_cache && doctor_equal(entry->variable, DOCTOR_LOADER_CONF) &&
		    entry->real_folder && !doctor_has(searched, entry->real_folder))
			search_folder(host, entry->folder, NULL, entry);
}
