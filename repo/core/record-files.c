#include "repo/core/record-files.h"

#include "builder/base/checked-file.h"

static const char *const folders[] = { GS_RECORDS_FOLDER, GS_RECORD_COPIES_FOLDER };

static char *path_in(const char *folder, const char *records, const char *name)
{
	g_autofree char *path = g_build_filename(records, name, NULL);

	return gs_transaction_committed_path(folder, path);
}

char *gs_record_find(const char *folder, const char *name, GsRecordSource source, GError **error)
{
	g_autofree char *path = path_in(folder, GS_RECORDS_FOLDER, name);
	g_autofree char *copy = path_in(folder, GS_RECORD_COPIES_FOLDER, name);

	if (source != GS_RECORDS_STRICT) {
		bool wants_copy = source == GS_RECORD_COPIES_FIRST || !gs_checked_is_intact(path);

		return g_strdup(wants_copy && gs_checked_is_intact(copy) ? copy : path);
	}
	if (gs_checked_are_alike(path, copy) || !gs_checked_is_intact(copy))
		return g_steal_pointer(&path);
	if (gs_checked_is_intact(path))
		gs_fail(error, GS_ERROR_DAMAGED,
			"%s differs from its copy in " GS_RECOVERY_FOLDER
			"/, as if only one was restored; " GS_REPAIR_ADVICE,
			path);
	else if (g_file_test(path, G_FILE_TEST_EXISTS))
		gs_checked_fail_damaged(error, path);
	else
		gs_checked_fail_missing(error, path);
	return NULL;
}

bool gs_record_exists(const char *folder, const char *name)
{
	bool exists = false;

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = path_in(folder, folders[i], name);

		exists |= g_file_test(path, G_FILE_TEST_EXISTS);
	}
	return exists;
}

bool gs_record_write(GsTransaction *transaction, const char *name, const void *data, size_t len,
		     GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_build_filename(folders[i], name, NULL);

		if (!gs_transaction_write_checked(transaction, path, data, len, error))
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
