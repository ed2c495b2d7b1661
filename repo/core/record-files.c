#include "repo/core/record-files.h"

#include "builder/base/checked-file.h"

static const char *const folders[] = { GS_RECORDS_FOLDER, GS_RECORD_COPIES_FOLDER };

bool gs_record_write(GsTransaction *transaction, const char *name, const void *data, size_t len,
		     GError **error)
{
	g_autoptr(GBytes) file = gs_checked_wrap(data, len);

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_build_filename(folders[i], name, NULL);

		if (!gs_transaction_write(transaction, path, g_bytes_get_data(file, NULL),
					  g_bytes_get_size(file), 0644, error))
			return false;
	}
	return true;
}

bool gs_record_write_json(GsTransaction *transaction, const char *name, json_t *root,
			  GError **error)
{
	g_autofree char *text = json_dumps(root, JSON_COMPACT);

	json_decref(root);
	if (!text)
		return gs_fail(error, GS_ERROR_FAILED,
			       GS_RECORDS_FOLDER "/%s cannot hold a name that is not UTF-8", name);
	return gs_record_write(transaction, name, text, strlen(text), error);
}

void gs_record_remove(GsTransaction *transaction, const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_build_filename(folders[i], name, NULL);

		gs_transaction_remove(transaction, path);
	}
}

char *gs_record_path(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(GS_RECORDS_FOLDER, name, NULL);

	return gs_transaction_committed_path(folder, path);
}

json_t *gs_record_read_json(const char *path, GError **error)
{
	size_t len;
	g_autofree char *text = gs_checked_read(path, &len, error);

	if (!text)
		return NULL;

	json_t *root = json_loadb(text, len, 0, NULL);

	if (!root)
		gs_checked_fail_damaged(error, path);
	return root;
}

bool gs_record_unpack_strings(json_t *array, GPtrArray *strings)
{
	gs_json_to_strings(array, strings);
	return json_is_array(array) && strings->len == json_array_size(array);
}
