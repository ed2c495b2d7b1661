#include "builder/plan/module-signing.h"

#include "builder/store/modinfo.h"

GPtrArray *gs_sign_modules(GsSourceTree *source, GsStore *store, const GsModuleKey *key,
			   const char *kernel, GError **error)
{
	g_autoptr(GPtrArray) owned = gs_tree_new();

	for (unsigned i = 0; i < source->entries->len; i++) {
		const GsEntry *entry = source->entries->pdata[i];

		if (!entry->member || !g_str_has_suffix(entry->path, ".ko"))
			continue;

		/* A lab's recipe may lack the reader that has checked this. */
		g_autoptr(GHashTable) info = gs_modinfo_read(store, entry->member, error);
		g_autoptr(GBytes) module = info ? gs_store_read(store, entry->member->sha256, 0,
								entry->member->size, error)
						: NULL;
		g_autoptr(GBytes) signed_module =
			module ? gs_module_key_sign(key, module, kernel, error) : NULL;

		if (!signed_module) {
			gs_fail_in(error, "%s", entry->path);
			return NULL;
		}
		source->entries->pdata[i] =
			gs_entry_new_generated(entry->path, signed_module, entry->origin);
		g_ptr_array_add(owned, source->entries->pdata[i]);
	}
	return g_steal_pointer(&owned);
}
