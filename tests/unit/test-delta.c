/* A delta and the store give a package again, whichever kind of machine compressed the store. */
#include "builder/base/file.h"
#include "builder/package/delta.h"
#include "builder/store/pack.h"

#include <isa-l/crc.h>

static const char content[] = "one line, one line, one line, one line, one line, one line\n";

/* Makes a store that holds the content as this piece. */
static GsStore *store_with(const char *folder, const GByteArray *packed)
{
	g_autofree char *path = g_build_filename(folder, "packs", "000001.pack", NULL);
	g_autoptr(GsPack) pack = gs_pack_new(path, GS_GZIP);
	GsBlob *blob = gs_blob_new(pack);
	const GsPiece piece = { strlen(content), packed->len,
				crc32_gzip_refl(0, (const uint8_t *)content, strlen(content)) };

	gs_digest_data(GS_SHA256, content, strlen(content), blob->sha256);
	gs_digest_data(GS_MD5, content, strlen(content), blob->md5);
	blob->packed_crc32 = crc32_gzip_refl(0, packed->data, packed->len);
	g_array_append_val(blob->pieces, piece);
	g_ptr_array_add(pack->blobs, blob);

	g_autoptr(GString) file = gs_pack_index(pack, packed->len);

	g_string_prepend_len(file, (const char *)packed->data, packed->len);
	g_assert_true(gs_file_write(path, file->str, file->len, NULL));
	return gs_store_open(folder);
}

static GByteArray *compressed_here(void)
{
	g_autoptr(GsEncoder) encoder = gs_encoder_new(GS_GZIP);
	GByteArray *packed = g_byte_array_new();

	gs_encoder_encode(encoder, content, strlen(content), packed);
	return packed;
}

/* A stored block is valid deflate, and not what this machine makes of the content. */
static GByteArray *compressed_elsewhere(void)
{
	const uint8_t len = strlen(content), header[] = { 0, len, 0, ~len, 0xff };
	GByteArray *packed = g_byte_array_append(g_byte_array_new(), header, sizeof header);

	return g_byte_array_append(packed, (const uint8_t *)content, len);
}

static void expect_package(const GByteArray *in_package, const GByteArray *in_store)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	g_autofree char *path = g_build_filename(folder, "package", NULL);
	g_autoptr(GsStore) store = store_with(folder, in_store);
	g_autoptr(GString) package = g_string_new("head");
	g_autoptr(GError) error = NULL;
	char sha256[GS_SHA256_SIZE];
	GsWrittenFile written;

	gs_digest_data(GS_SHA256, content, strlen(content), sha256);

	char *runs = g_strdup_printf("4 %s gzip\nhead4\ntail", sha256);
	g_autoptr(GBytes) delta = g_bytes_new_take(runs, strlen(runs));

	g_string_append_len(package, (const char *)in_package->data, in_package->len);
	g_string_append(package, "tail");
	gs_digest_data(GS_SHA256, package->str, package->len, sha256);
	g_assert_true(gs_delta_apply(delta, sha256, store, 1, path, &written, &error));
	g_assert_cmpstr(written.sha256, ==, sha256);

	g_autoptr(GBytes) file = gs_file_read(path, 1024, &error);

	g_assert_no_error(error);
	g_assert_cmpmem(g_bytes_get_data(file, NULL), g_bytes_get_size(file), package->str,
			package->len);
	g_assert_true(gs_path_remove(folder, NULL));
}

static void test_a_moved_repository_keeps_its_bytes(void)
{
	g_autoptr(GByteArray) elsewhere = compressed_elsewhere();

	expect_package(elsewhere, elsewhere);
}

static void test_a_store_refilled_elsewhere_still_gives_the_package(void)
{
	g_autoptr(GByteArray) here = compressed_here(), elsewhere = compressed_elsewhere();

	g_assert_cmpuint(here->len, !=, elsewhere->len);
	expect_package(here, elsewhere);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/delta/moved-repository", test_a_moved_repository_keeps_its_bytes);
	g_test_add_func("/delta/store-refilled-elsewhere",
			test_a_store_refilled_elsewhere_still_gives_the_package);
	return g_test_run();
}
