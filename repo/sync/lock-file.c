#include "repo/sync/lock-file.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "builder/base/text.h"

#define VERSION_OR_EMPTY "^(\\d{1,6}(\\.\\d{1,6}){0,4})?\\z"

enum {
	LOCK_FORMAT = 1,
	/* A lock with another architecture claims this, or an older gpu-stack would misread it. */
	ARCHITECTURES_FORMAT = 2,
	MAX_SIZE = 4 << 20
};

static void download_free(GsLockedDownload *download)
{
	g_free(download->url);
	g_free(download->name);
	g_free(download->cuda);
	g_free(download);
}

static void entry_free(GsLockEntry *entry)
{
	g_free(entry->product);
	g_free(entry->wanted);
	g_free(entry->stack);
	g_free(entry->release);
	g_free(entry->replaced);
	g_free(entry->why_absent);
	g_free(entry->where);
	g_ptr_array_unref(entry->downloads);
	json_decref(entry->left_out);
	g_free(entry);
}

GsLockFile *gs_lock_file_new(void)
{
	GsLockFile *lock = g_new(GsLockFile, 1);

	*lock = (GsLockFile){ 0, gs_array_new(entry_free), gs_array_new(download_free) };
	return lock;
}

void gs_lock_file_free(GsLockFile *lock)
{
	if (!lock)
		return;
	g_ptr_array_unref(lock->entries);
	g_ptr_array_unref(lock->downloads);
	g_free(lock);
}

const GsLockEntry *gs_lock_file_entry(const GsLockFile *lock, const char *product,
				      const char *wanted, const char *stack,
				      GsArchitecture architecture)
{
	gs_array_foreach (const GsLockEntry, entry, lock->entries)
		if (g_str_equal(entry->product, product) && g_str_equal(entry->wanted, wanted) &&
		    g_str_equal(entry->stack, stack) && entry->architecture == architecture)
			return entry;
	return NULL;
}

GsLockedDownload *gs_lock_file_download(const GsLockFile *lock, const char *url)
{
	gs_array_foreach (GsLockedDownload, download, lock->downloads)
		if (g_str_equal(download->url, url))
			return download;
	return NULL;
}

GsLockEntry *gs_lock_file_add_entry(GsLockFile *lock, const char *product, const char *wanted,
				    const char *stack, GsArchitecture architecture)
{
	GsLockEntry *entry = g_new(GsLockEntry, 1);

	*entry = (GsLockEntry){ .product = g_strdup(product),
				.wanted = g_strdup(wanted),
				.stack = g_strdup(stack),
				.architecture = architecture,
				.release = g_strdup(""),
				.where = g_strdup(""),
				.downloads = g_ptr_array_new(),
				.left_out = json_object() };
	g_ptr_array_add(lock->entries, entry);
	return entry;
}

void gs_lock_entry_set_release(GsLockEntry *entry, const char *release)
{
	g_free(entry->release);
	entry->release = g_strdup(release);
}

char *gs_lock_entry_describe(const GsLockEntry *entry, const char *version)
{
	return g_strconcat(entry->product, " ", version, *entry->stack ? " for CUDA " : "",
			   entry->stack, entry->where, NULL);
}

bool gs_lock_file_add_download(GsLockFile *lock, GsLockEntry *entry, const GsStatedDownload *stated,
			       GError **error)
{
	g_autofree char *name = g_uri_unescape_string(gs_path_name(stated->url), "/");
	g_autofree char *sha256 = g_ascii_strdown(stated->sha256, -1);

	/* The name becomes that of a file here. */
	if (!gs_text_matches(stated->url, "^https?://[!-~]{1,2000}\\z") ||
	    strstr(stated->url, "/../") || !gs_text_matches(name, "^\\w[\\w.+-]{0,199}\\z"))
		return gs_fail(error, GS_ERROR_BAD_INPUT, "'%.200s' is not the address of a file",
			       stated->url);
	if (!gs_text_matches(stated->cuda, VERSION_OR_EMPTY) ||
	    ((*sha256 || stated->is_digest_published) &&
	     !gs_text_matches(sha256, "^[0-9a-f]{64}\\z")))
		return gs_fail(error, GS_ERROR_BAD_INPUT, "%s has no valid SHA-256 or CUDA version",
			       name);

	GsLockedDownload *download = gs_lock_file_download(lock, stated->url);

	if (!download) {
		download = g_new(GsLockedDownload, 1);
		*download = (GsLockedDownload){ .url = g_strdup(stated->url),
						.name = g_steal_pointer(&name),
						.cuda = g_strdup(stated->cuda) };
		g_ptr_array_add(lock->downloads, download);
	}
	if (*download->sha256 && *sha256 && !g_str_equal(download->sha256, sha256))
		return gs_fail(error, GS_ERROR_BAD_INPUT, "%s has two digests, %s and %s",
			       download->name, download->sha256, sha256);
	if (!*download->sha256) {
		g_strlcpy(download->sha256, sha256, sizeof download->sha256);
		download->size = stated->size;
		download->is_digest_published = stated->is_digest_published;
	}
	g_ptr_array_add(entry->downloads, download);
	return true;
}

bool gs_lock_file_copy_download(GsLockFile *lock, GsLockEntry *entry,
				const GsLockedDownload *download, GError **error)
{
	const GsStatedDownload stated = { download->url, download->size, download->sha256,
					  download->is_digest_published, download->cuda };

	return gs_lock_file_add_download(lock, entry, &stated, error);
}

bool gs_lock_entry_copy(GsLockFile *lock, GsLockEntry *entry, const GsLockEntry *from,
			GError **error)
{
	gs_lock_entry_set_release(entry, from->release);
	entry->is_by_hand = from->is_by_hand;
	entry->is_absent = from->is_absent;
	json_object_update(entry->left_out, from->left_out);
	gs_array_foreach (const GsLockedDownload, download, from->downloads)
		if (!gs_lock_file_copy_download(lock, entry, download, error))
			return false;
	return true;
}

GS_MUST_CHECK static bool unpack_download(GsLockFile *lock, GsLockEntry *entry, json_t *object,
					  GError **error)
{
	GsStatedDownload stated = { .cuda = "" };
	json_error_t problem;
	json_int_t size;
	int is_published;

	if (json_unpack_ex(object, &problem, 0, "{ss sI ss sb s?s}", "url", &stated.url, "size",
			   &size, "sha256", &stated.sha256, "digest_published", &is_published,
			   "cuda", &stated.cuda) < 0)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "%s", problem.text);
	if (size <= 0 || !*stated.sha256)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "%.200s lacks its size or digest",
			       stated.url);
	stated.size = size;
	stated.is_digest_published = is_published;
	return gs_lock_file_add_download(lock, entry, &stated, error);
}

GS_MUST_CHECK static bool unpack_entry(GsLockFile *lock, json_t *object, GError **error)
{
	const char *product, *wanted, *stack = "", *release = "", *component;
	json_t *downloads, *left_out = NULL, *item;
	json_error_t problem;
	const json_t *named = json_object_get(object, "architecture");
	GsArchitecture architecture = GS_X86_64;
	int is_by_hand = false;
	size_t index;

	if (json_unpack_ex(object, &problem, 0, "{ss ss s?s s?s s?b so s?o}", "product", &product,
			   "wanted", &wanted, "stack", &stack, "release", &release, "by_hand",
			   &is_by_hand, "downloads", &downloads, "left_out", &left_out) < 0)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "%s", problem.text);
	if (!gs_text_matches(release, VERSION_OR_EMPTY) || !json_is_array(downloads) ||
	    (json_array_size(downloads) > 0) != (*release != '\0'))
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "it needs a release and its downloads, or neither");
	if (named && !gs_architecture_parse(json_string_value(named), &architecture))
		return gs_fail(error, GS_ERROR_BAD_INPUT, "its architecture is unknown");
	if (gs_lock_file_entry(lock, product, wanted, stack, architecture))
		return gs_fail(error, GS_ERROR_BAD_INPUT, "it repeats an earlier one");

	GsLockEntry *entry = gs_lock_file_add_entry(lock, product, wanted, stack, architecture);

	gs_lock_entry_set_release(entry, release);
	entry->is_by_hand = is_by_hand;
	entry->is_absent = !*release && json_is_true(json_object_get(object, "absent"));
	entry->is_for_nvswitch = json_is_true(json_object_get(object, "nvswitch"));
	json_object_foreach (left_out, component, item)
		if (json_is_string(item))
			json_object_set(entry->left_out, component, item);
	json_array_foreach (downloads, index, item)
		if (!unpack_download(lock, entry, item, error))
			return false;
	return true;
}

GsLockFile *gs_lock_file_parse(const char *text, GError **error)
{
	g_autoptr(GsLockFile) lock = gs_lock_file_new();
	json_error_t problem;
	g_autoptr(json_t) root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
	json_int_t format = json_integer_value(json_object_get(root, "format"));
	json_t *entries = json_object_get(root, "entries"), *entry;
	size_t index;

	lock->time = json_integer_value(json_object_get(root, "time"));
	if (!root) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "line %d is not JSON: %s", problem.line,
			problem.text);
		return NULL;
	}
	if (format < LOCK_FORMAT || format > ARCHITECTURES_FORMAT || !json_is_array(entries) ||
	    lock->time < 0) {
		gs_fail(error, GS_ERROR_BAD_INPUT,
			format > ARCHITECTURES_FORMAT ? "its format needs a newer gpu-stack"
						      : "it is not a lock of gpu-stack");
		return NULL;
	}
	json_array_foreach (entries, index, entry) {
		if (!unpack_entry(lock, entry, error)) {
			gs_fail_in(error, "entry %zu", index + 1);
			return NULL;
		}
	}
	return g_steal_pointer(&lock);
}

GsLockFile *gs_lock_file_load(const char *path, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return gs_lock_file_new();

	g_autoptr(GBytes) content = gs_file_read(path, MAX_SIZE, error);

	if (!content)
		return NULL;

	g_autofree char *text = gs_text_from_bytes(content);
	g_autoptr(GError) problem = NULL;
	GsLockFile *lock = gs_lock_file_parse(text, &problem);

	if (!lock)
		gs_fail(error, GS_ERROR_BAD_INPUT,
			"%s: %s\nRestore it, or delete it to have everything resolved again.", path,
			problem->message);
	return lock;
}

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static json_t *pack_entries(const GsLockFile *lock)
{
	json_t *entries = json_array();

	gs_array_foreach (const GsLockEntry, entry, lock->entries) {
		const char *architecture = entry->architecture == GS_X86_64
						   ? NULL
						   : gs_architectures[entry->architecture].name;
		json_t *downloads = json_array();

		gs_array_foreach (const GsLockedDownload, download, entry->downloads)
			json_array_append_new(
				downloads,
				json_pack("{ss sI ss sb ss*}", "url", download->url, "size",
					  (json_int_t)download->size, "sha256", download->sha256,
					  "digest_published", download->is_digest_published, "cuda",
					  unless_empty(download->cuda)));
		json_array_append_new(
			entries,
			json_pack("{ss ss ss* ss* ss* so* so* so* so sO*}", "product",
				  entry->product, "wanted", entry->wanted, "stack",
				  unless_empty(entry->stack), "architecture", architecture,
				  "release", unless_empty(entry->release), "absent",
				  entry->is_absent ? json_true() : NULL, "by_hand",
				  entry->is_by_hand ? json_true() : NULL, "nvswitch",
				  entry->is_for_nvswitch ? json_true() : NULL, "downloads",
				  downloads, "left_out",
				  json_object_size(entry->left_out) ? entry->left_out : NULL));
	}
	return entries;
}

static int format_of(const GsLockFile *lock)
{
	gs_array_foreach (const GsLockEntry, entry, lock->entries)
		if (entry->architecture != GS_X86_64)
			return ARCHITECTURES_FORMAT;
	return LOCK_FORMAT;
}

char *gs_lock_file_text(const GsLockFile *lock)
{
	g_autoptr(json_t) root = json_pack("{si sI so}", "format", format_of(lock), "time",
					   (json_int_t)lock->time, "entries", pack_entries(lock));
	g_autofree char *text = json_dumps(root, JSON_INDENT(2));

	return g_strconcat(text, "\n", NULL);
}

bool gs_lock_file_equal(const GsLockFile *a, const GsLockFile *b)
{
	g_autoptr(json_t) left = pack_entries(a);
	g_autoptr(json_t) right = pack_entries(b);

	return json_equal(left, right);
}
