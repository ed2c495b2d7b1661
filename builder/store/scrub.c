#include "builder/store/scrub.h"

#include "builder/base/array.h"
#include "builder/base/checked-file.h"
#include "builder/base/file.h"
#include "builder/store/store-private.h"

#include <sys/stat.h>

void gs_scrub_note(const GsScrub *scrub, const char *path, const char *problem)
{
	if (g_str_has_prefix(path, scrub->folder))
		path += strlen(scrub->folder) + 1;
	g_ptr_array_add(scrub->findings, g_strdup_printf("%s: %s", path, problem));
}

void gs_scrub_note_file(const GsScrub *scrub, const char *path)
{
	gs_scrub_note(scrub, path,
		      g_file_test(path, G_FILE_TEST_EXISTS) ? "it is damaged" : "it is missing");
}

bool gs_pass_on_unless_damage(GError **cause, GError **error)
{
	if (!*cause || g_error_matches(*cause, GS_ERROR, GS_ERROR_DAMAGED)) {
		g_clear_error(cause);
		return true;
	}
	g_propagate_error(error, g_steal_pointer(cause));
	return false;
}

/* Drops the damaged blobs from `pack`. Without a checksum the index must be proved as well. */
GS_MUST_CHECK static bool drop_damaged_blobs(GsPack *pack, GsProgress *progress, GError **error)
{
	for (unsigned i = 0; i < pack->blobs->len;) {
		const GsBlob *blob = pack->blobs->pdata[i];
		g_autoptr(GError) cause = NULL;

		gs_progress_advance(progress, gs_blob_extent(blob));
		if (gs_blob_copy(blob, NULL, &cause) &&
		    (pack->has_checksum || gs_blob_check_content(blob, &cause)))
			i++;
		else if (gs_pass_on_unless_damage(&cause, error))
			g_ptr_array_remove_index(pack->blobs, i);
		else
			return false;
	}
	return true;
}

/* Replaces the file at `path` by one with the blobs of `pack`, which may be NULL. */
GS_MUST_CHECK static bool rewrite_pack(GsStore *store, const char *path, const GsPack *pack,
				       unsigned jobs, GError **error)
{
	if (!pack || pack->blobs->len == 0)
		return gs_path_remove(path, error);

	g_autoptr(GHashTable) none = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GsBatchPool) pool = gs_batch_pool_new(pack->codec, jobs, error);
	g_autoptr(GsPackWriter) writer =
		pool ? gs_pack_writer_new(path, pack->codec, pool, none, NULL, error) : NULL;

	if (!writer)
		return false;
	gs_array_foreach (const GsBlob, blob, pack->blobs)
		if (!gs_store_recompress(store, blob, writer, error))
			return false;
	store->cached_blob = NULL;

	g_autoptr(GsPack) written = gs_pack_writer_finish(writer, error);

	return written != NULL;
}

GS_MUST_CHECK static bool scrub_pack(GsStore *store, const char *path, const GsScrub *scrub,
				     GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GsPack) pack = gs_pack_load(path, NULL);
	bool has_sound_index = pack != NULL;

	if (!pack)
		pack = gs_pack_salvage(path, &cause);
	if (!gs_pass_on_unless_damage(&cause, error))
		return false;

	unsigned count = pack ? pack->blobs->len : 0;

	if (pack && !drop_damaged_blobs(pack, scrub->options.progress, error))
		return false;
	if (has_sound_index && pack->blobs->len == count)
		return pack->has_checksum || !scrub->mends || gs_pack_upgrade(pack, error);
	gs_scrub_note_file(scrub, path);
	return !scrub->mends || rewrite_pack(store, path, pack, scrub->options.jobs, error);
}

bool gs_store_scrub_packs(GsStore *store, const GsScrub *scrub, GError **error)
{
	g_autoptr(GPtrArray) paths = gs_store_pack_paths(store, error);
	uint64_t total = 0;
	struct stat status;

	gs_store_unload_packs(store);
	gs_array_foreach (const char, path, paths)
		total += stat(path, &status) == 0 ? status.st_size : 0;
	gs_progress_step(scrub->options.progress, "Checking the store", total);
	gs_array_foreach (const char, path, paths)
		if (!scrub_pack(store, path, scrub, error))
			return false;
	gs_progress_step(scrub->options.progress, NULL, 0);
	return paths != NULL;
}

GS_MUST_CHECK static bool copy_checked(const char *from, const char *to, GError **error)
{
	size_t len;
	g_autofree char *data = gs_checked_read(from, &len, error);

	return data && gs_checked_write(to, data, len, error);
}

bool gs_store_scrub_listing(GsStore *store, const char *id, const GsScrub *scrub, GError **error)
{
	g_autofree char *path = gs_store_listing_path(store, id);
	g_autofree char *copy = gs_store_listing_copy_path(store, id);
	g_autoptr(GError) cause = NULL;
	g_autoptr(GsListing) listing = gs_listing_load(path, &cause);
	bool has_copy = gs_checked_is_intact(copy);

	if (!gs_pass_on_unless_damage(&cause, error))
		return false;
	if (!listing) {
		if (has_copy || !scrub->mends)
			gs_scrub_note_file(scrub, path);
		return !scrub->mends || !has_copy || copy_checked(copy, path, error);
	}
	if (!has_copy && scrub->expects_checksums)
		gs_scrub_note_file(scrub, copy);
	return !scrub->mends ||
	       (gs_checked_upgrade(path, error) && (has_copy || copy_checked(path, copy, error)));
}

bool gs_store_keep_only_listings(GsStore *store, const GPtrArray *ids, GError **error)
{
	g_autoptr(GPtrArray) names = gs_folder_list(store->listings_folder, error);

	gs_array_foreach (const char, name, names) {
		g_autofree char *id = g_strndup(name, strcspn(name, "."));
		g_autofree char *path = gs_store_listing_path(store, id);

		if (!gs_strings_contain(ids, id) && !gs_path_remove(path, error))
			return false;
	}
	return names != NULL;
}

GS_MUST_CHECK static bool restore_text(GsStore *store, const char *path, uint64_t size,
				       const GsScrub *scrub, GError **error)
{
	g_autoptr(GsSource) text = gs_source_new_file(path, 0, error);

	return text && gs_store_add(store, text, size, &scrub->options, NULL, error) &&
	       gs_store_keep(store, error);
}

GS_MUST_CHECK static bool scrub_text(GsStore *store, const char *name, const GsScrub *scrub,
				     GError **error)
{
	g_autofree char *path = g_build_filename(store->text_copies_folder, name, NULL);
	char sha256[GS_SHA256_SIZE];
	uint64_t size;

	if (!gs_digest_file(GS_SHA256, path, sha256, &size, error))
		return false;
	if (g_str_equal(sha256, name))
		return !scrub->mends || gs_store_find_any(store, name) ||
		       restore_text(store, path, size, scrub, error);
	gs_scrub_note_file(scrub, path);
	if (!scrub->mends)
		return true;
	/* The next gs_store_copy_texts() makes it again. */
	g_hash_table_add(store->texts_read, g_strdup(name));
	return gs_path_remove(path, error);
}

bool gs_store_scrub_texts(GsStore *store, const GsScrub *scrub, GError **error)
{
	g_autoptr(GPtrArray) names = gs_folder_list(store->text_copies_folder, error);

	gs_array_foreach (const char, name, names)
		if (!g_str_has_prefix(name, GS_TEMPORARY_PREFIX) &&
		    !scrub_text(store, name, scrub, error))
			return false;
	return names != NULL;
}

GPtrArray *gs_store_lost_members(GsStore *store, const GsListing *listing)
{
	GPtrArray *lost = g_ptr_array_new();

	gs_array_foreach (const GsContainer, container, listing->containers) {
		gs_array_foreach (GsMember, member, container->members) {
			const GsBlob *blob = gs_store_find_any(store, member->sha256);

			if (member->type == GS_FILE && (!blob || blob->size != member->size))
				g_ptr_array_add(lost, member);
		}
	}
	return lost;
}
