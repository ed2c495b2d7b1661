/*
 * This target fuzzes the parsers of manifests, lists of GPUs and checksum files. The input's first
 * byte chooses among them.
 */
#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/model/package.h"
#include "builder/recipe/readers/probes-private.h"
#include "builder/recipe/readers/probes.h"
#include "builder/recipe/readers/readers-private.h"
#include "builder/scan/checksum-files.h"

static const struct {
	const char *path;
	bool (*read)(GsReading *reading, GError **error);
	GsProbe probe;
} kinds[] = {
	{ ".manifest", gs_read_driver_manifest, NULL },
	{ "manifests/cuda_x86_64.xml", gs_read_cuda_manifest, NULL },
	{ "payload/install_manifest", gs_read_patch_manifest, NULL },
	{ "supported-gpus.json", NULL, gs_probe_supported_gpus },
	{ "README.txt", NULL, gs_probe_supported_gpus },
	{ "x.run.sha256", NULL, NULL },
	{ "redistrib_1.2.3.json", NULL, NULL },
};

static void read_component(size_t kind, GBytes *content)
{
	static const char *const paths[] = { "kernel/nv.c", "libcuda.so.1.2", "usr/src/nv/a",
					     "builds/a/libcudart.so", "payload/a/libcublas.so" };
	static GsSpecs *specs;
	GsElf elf = { .soname = "libcuda.so.1" };
	GsMember member = { .path = "member", .type = GS_FILE, .elf = &elf };
	g_autoptr(GsListing) listing = gs_listing_new();
	g_autoptr(GPtrArray) entries = gs_tree_new();
	g_autoptr(GPtrArray) dropped = gs_array_new(gs_dropped_free);
	g_autoptr(GHashTable) facts = gs_facts_new();
	g_autoptr(GError) error = NULL;
	g_autofree char *value = NULL;

	specs = specs ? specs : gs_specs_open(NULL, NULL);
	GsReading reading = { .specs = specs,
			      .listing = listing,
			      .entries = entries,
			      .dropped = dropped,
			      .facts = facts };

	g_ptr_array_add(entries, gs_entry_new_generated(kinds[kind].path, content, "input"));
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		g_ptr_array_add(entries, gs_entry_new_from_member(paths[i], &member));
	bool done = kinds[kind].read ? kinds[kind].read(&reading, &error)
				     : kinds[kind].probe(entries, NULL, &value, &error);

	g_assert(done == (error == NULL));
	gs_array_foreach (const GsEntry, entry, entries) {
		g_autofree char *framed = g_strconcat("/", entry->path, "/", NULL);

		g_assert(entry->path[0] != '/' && !strstr(framed, "/../") && !strchr(framed, '\n'));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2 || data[0] >= G_N_ELEMENTS(kinds))
		return 0;
	g_autoptr(GBytes) content = g_bytes_new(data + 1, size - 1);
	g_autoptr(GPtrArray) expected = gs_expected_checksums_new();

	if (kinds[data[0]].read || kinds[data[0]].probe)
		read_component(data[0], content);
	else
		gs_ignore_failure(gs_expected_checksums_parse(expected, kinds[data[0]].path,
							      (const char *)data + 1, size - 1));
	return 0;
}
