#include "builder/store/modinfo.h"

#include "builder/architecture/architecture.h"
#include "builder/base/text.h"

#include <elf.h>

enum {
	MAX_PART_SIZE = 8 << 20
};

static bool is_inside(const GsMember *member, uint64_t offset, uint64_t len)
{
	return offset <= member->size && len <= member->size - offset;
}

/* Returns a copy of that part of the module, with a NUL after it. */
GS_MUST_CHECK static void *read_part(GsStore *store, const GsMember *member, uint64_t offset,
				     uint64_t len, GError **error)
{
	if (len == 0 || len > MAX_PART_SIZE || !is_inside(member, offset, len)) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "it is cut short or damaged");
		return NULL;
	}
	g_autoptr(GBytes) bytes = gs_store_read(store, member->sha256, offset, len, error);

	if (!bytes)
		return NULL;
	return memcpy(g_malloc0(len + 1), g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

GS_MUST_CHECK static bool check_header(const Elf64_Ehdr *header, GError **error)
{
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_type != ET_REL ||
	    header->e_shstrndx >= header->e_shnum)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "it is not a kernel module");
	return gs_architecture_of_elf(header->e_machine, &(GsArchitecture){ 0 }) ||
	       gs_fail(error, GS_ERROR_BAD_INPUT,
		       "it is for an architecture that is not supported");
}

GS_MUST_CHECK static bool add_fields(GHashTable *fields, GsStore *store, const GsMember *member,
				     const Elf64_Shdr *section, GError **error)
{
	g_autofree char *text =
		read_part(store, member, section->sh_offset, section->sh_size, error);

	for (size_t at = 0; text && at < section->sh_size; at += strlen(text + at) + 1) {
		g_auto(GStrv) field = g_strsplit(text + at, "=", 2);

		/* Like the kernel, this goes by the first of two fields of one name. */
		if (field[0] && field[1] && !g_hash_table_contains(fields, field[0]))
			gs_facts_set(fields, field[0], field[1]);
	}
	return text != NULL;
}

GHashTable *gs_modinfo_read(GsStore *store, const GsMember *member, GError **error)
{
	if (member->size > (uint64_t)GS_MAX_MODULE_MIB << 20) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "it is past the limit of %d MiB",
			GS_MAX_MODULE_MIB);
		return NULL;
	}
	g_autofree Elf64_Ehdr *header = read_part(store, member, 0, sizeof *header, error);

	if (!header || !check_header(header, error))
		return NULL;

	g_autofree Elf64_Shdr *sections = read_part(store, member, header->e_shoff,
						    header->e_shnum * sizeof *sections, error);

	if (!sections)
		return NULL;

	const Elf64_Shdr *strings = &sections[header->e_shstrndx];
	g_autofree char *names =
		read_part(store, member, strings->sh_offset, strings->sh_size, error);
	g_autoptr(GHashTable) fields = gs_facts_new();

	if (!names)
		return NULL;
	for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum;
	     section++) {
		if (section->sh_name >= strings->sh_size ||
		    (section->sh_type != SHT_NOBITS &&
		     !is_inside(member, section->sh_offset, section->sh_size))) {
			gs_fail(error, GS_ERROR_BAD_INPUT, "it is cut short or damaged");
			return NULL;
		}
		if (g_str_equal(names + section->sh_name, ".modinfo") &&
		    g_hash_table_size(fields) == 0 &&
		    !add_fields(fields, store, member, section, error))
			return NULL;
	}
	return g_steal_pointer(&fields);
}
