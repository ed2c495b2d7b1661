/*
 * This probe finds the CUDA release that a library was built with. The library links the runtime
 * statically, so only its code can tell.
 */
#include "builder/base/array.h"
#include "builder/recipe/readers/probes-private.h"

#include <elf.h>

enum {
	WINDOW_SIZE = 1 << 20,
	MAX_SECTIONS = 256,
	MAX_TABLE_SIZE = 16 << 20,
	MAX_FATBIN_STEPS = 20000,
	FATBIN_PTX = 1,
	/* From this release on, a library serves every toolkit of the same major. */
	FIRST_COMPATIBLE_MAJOR = 11
};

#define FATBIN_MAGIC 0xBA55ED50U

typedef struct {
	uint32_t magic;
	uint16_t version, header_size;
	uint64_t size;
} FatbinHeader;

typedef struct {
	uint16_t kind, version;
	uint32_t header_size;
	uint64_t size, unused;
	uint16_t minor, major;
	uint32_t architecture;
} FatbinEntry;

typedef struct {
	GsStore *store;
	const GsMember *file;
	/* This is set only if the store fails. A malformed library merely tells nothing. */
	GError *error;
	/* The part of the file that was read last. */
	GBytes *window;
	uint64_t window_offset;
	Elf64_Ehdr header;
	Elf64_Shdr sections[MAX_SECTIONS];
} Library;

GS_MUST_CHECK static bool read_at(Library *library, uint64_t offset, void *out, size_t len)
{
	if (library->error || offset >= library->file->size || len > library->file->size - offset)
		return false;
	if (!library->window || offset < library->window_offset ||
	    offset + len > library->window_offset + g_bytes_get_size(library->window)) {
		g_bytes_unref(library->window);
		library->window_offset = offset;
		library->window = gs_store_read(library->store, library->file->sha256, offset,
						MAX(len, WINDOW_SIZE), &library->error);
		if (!library->window)
			return false;
	}
	memcpy(out,
	       (const char *)g_bytes_get_data(library->window, NULL) +
		       (offset - library->window_offset),
	       len);
	return true;
}

/* Returns the section's content with a NUL after it, or NULL if it cannot be read. */
GS_MUST_CHECK static void *read_section(Library *library, uint64_t index, size_t *size)
{
	if (index >= library->header.e_shnum || library->sections[index].sh_size > MAX_TABLE_SIZE)
		return NULL;
	*size = library->sections[index].sh_size;
	g_autofree char *data = g_malloc0(*size + 1);

	if (!read_at(library, library->sections[index].sh_offset, data, *size))
		return NULL;
	return g_steal_pointer(&data);
}

static char *series_text(unsigned major, unsigned minor)
{
	return major >= FIRST_COMPATIBLE_MAJOR ? g_strdup_printf("%u", major)
					       : g_strdup_printf("%u.%u", major, minor);
}

/* In cuDNN 6 to 8 the function is "mov $9020, %eax; ret". */
static char *from_function(Library *library, const Elf64_Sym *symbol)
{
	uint8_t code[6];
	uint32_t version;

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= library->header.e_shnum)
		return NULL;
	const Elf64_Shdr *text = &library->sections[symbol->st_shndx];

	if (!read_at(library, symbol->st_value - text->sh_addr + text->sh_offset, code,
		     sizeof code) ||
	    code[0] != 0xb8 || code[5] != 0xc3)
		return NULL;
	memcpy(&version, code + 1, sizeof version);
	return version >= 1000 ? series_text(version / 1000, version % 1000 / 10) : NULL;
}

static char *from_symbols(Library *library)
{
	size_t index = 0, size = 0, names_size = 0;

	while (index < library->header.e_shnum && library->sections[index].sh_type != SHT_DYNSYM)
		index++;
	g_autofree Elf64_Sym *symbols = read_section(library, index, &size);

	if (!symbols)
		return NULL;

	g_autofree char *names =
		read_section(library, library->sections[index].sh_link, &names_size);

	for (size_t i = 0; names && i < size / sizeof *symbols; i++)
		if (symbols[i].st_name < names_size &&
		    g_str_equal(names + symbols[i].st_name, "cudnnGetCudartVersion"))
			return from_function(library, &symbols[i]);
	return NULL;
}

/* Each release's compiler writes its own version of PTX. */
static char *from_ptx_version(unsigned major, unsigned minor)
{
	/* Each row has the major and minor of PTX, then those of CUDA. */
	static const unsigned releases[][4] = { { 4, 0, 6, 0 },	 { 4, 1, 6, 5 }, { 4, 2, 7, 0 },
						{ 4, 3, 7, 5 },	 { 5, 0, 8, 0 }, { 6, 0, 9, 0 },
						{ 6, 1, 9, 1 },	 { 6, 2, 9, 2 }, { 6, 3, 10, 0 },
						{ 6, 4, 10, 1 }, { 6, 5, 10, 2 } };

	for (size_t i = 0; i < G_N_ELEMENTS(releases); i++)
		if (releases[i][0] == major && releases[i][1] == minor)
			return series_text(releases[i][2], releases[i][3]);
	/* PTX 7, 8 and 9 are CUDA 11, 12 and 13. */
	return major >= 7 && major <= 9 ? series_text(major + 4, 0) : NULL;
}

static char *from_fatbin(Library *library, const Elf64_Shdr *section)
{
	uint64_t at = 0, container_end = 0;

	for (int step = 0; step < MAX_FATBIN_STEPS && at < section->sh_size; step++) {
		FatbinHeader header;
		FatbinEntry entry;

		if (at < container_end) {
			if (!read_at(library, section->sh_offset + at, &entry, sizeof entry))
				break;
			if (entry.kind == FATBIN_PTX)
				return from_ptx_version(entry.major, entry.minor);
			at += entry.header_size + entry.size;
		} else if (!read_at(library, section->sh_offset + at, &header, sizeof header)) {
			break;
		} else if (header.magic == FATBIN_MAGIC) {
			at += header.header_size;
			container_end = at + header.size;
		} else {
			/* Containers are padded to eight bytes. */
			at = (at | 7) + 1;
		}
	}
	return NULL;
}

static char *from_kernels(Library *library)
{
	size_t size = 0;
	g_autofree char *names = read_section(library, library->header.e_shstrndx, &size);

	for (size_t i = 0; names && i < library->header.e_shnum; i++)
		if (library->sections[i].sh_name < size &&
		    g_str_equal(names + library->sections[i].sh_name, ".nv_fatbin"))
			return from_fatbin(library, &library->sections[i]);
	return NULL;
}

GS_MUST_CHECK static bool read_sections(Library *library)
{
	const Elf64_Ehdr *header = &library->header;

	return read_at(library, 0, &library->header, sizeof *header) &&
	       header->e_shnum <= MAX_SECTIONS &&
	       read_at(library, header->e_shoff, library->sections,
		       header->e_shnum * sizeof(Elf64_Shdr));
}

bool gs_probe_built_for_cuda(const GPtrArray *tree, GsStore *store, char **value, GError **error)
{
	static char *(*const methods[])(Library * library) = { from_symbols, from_kernels };

	for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
		gs_array_foreach (const GsEntry, entry, tree) {
			const GsElf *elf = entry->member ? entry->member->elf : NULL;

			if (*value || !elf || elf->bits != 64 || !elf->soname)
				continue;
			Library library = { .store = store, .file = entry->member };

			if (read_sections(&library))
				*value = methods[i](&library);
			g_bytes_unref(library.window);
			if (library.error) {
				g_propagate_error(error, library.error);
				return false;
			}
		}
	return true;
}
