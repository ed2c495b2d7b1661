#include "repo/check/verify.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "repo/check/gate.h"
#include "repo/core/public-reader.h"

#include <rpm/header.h>
#include <rpm/rpmkeyring.h>
#include <rpm/rpmlib.h>
#include <rpm/rpmts.h>
#include <sys/stat.h>

typedef struct {
	GsRepository *repository;
	/* Every GsPublicFile of the manifest. */
	GPtrArray *files;
	GsKeyring *keyring;
	/* Guards `problems` while the digests are checked on several threads. */
	GMutex lock;
	GPtrArray *problems;
} Verifier;

static void add_problem(Verifier *self, const char *path, const char *problem)
{
	g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);

	g_ptr_array_add(self->problems, g_strdup_printf("%s: %s", path, problem));
}

/* Turns the error, if there is one, into a problem. */
static void add_error(Verifier *self, const char *path, GError **error)
{
	if (*error)
		add_problem(self, path, (*error)->message);
	g_clear_error(error);
}

/* `name` is where a client finds the file, which may be through a link. */
static void check_digest(Verifier *self, const char *name, const GsPublicFile *file)
{
	g_autofree char *path = gs_repository_public_path(self->repository, name);
	g_autoptr(GError) error = NULL;
	char sha256[GS_SHA256_SIZE];

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		add_problem(self, name, "it is missing");
	else if (!gs_digest_file(GS_SHA256, path, sha256, NULL, &error))
		add_error(self, name, &error);
	else if (!g_str_equal(sha256, file->sha256))
		add_problem(self, name, "its SHA-256 is not the one that was signed");
}

static void check_listed_file(void *data, void *context)
{
	const GsPublicFile *file = data;
	Verifier *self = context;

	check_digest(self, file->path, file);
	gs_progress_advance(gs_repository_progress(self->repository), file->size);
}

static void check_listed_files(Verifier *self)
{
	const GsRepositoryOptions *options = gs_repository_options(self->repository);
	GThreadPool *threads =
		g_thread_pool_new(check_listed_file, self, options->jobs, TRUE, NULL);
	uint64_t total = 0;

	gs_array_foreach (const GsPublicFile, file, self->files)
		total += file->size;
	gs_progress_step(options->progress, "Checking digests", total);
	gs_array_foreach (GsPublicFile, file, self->files)
		g_thread_pool_push(threads, file, NULL);
	g_thread_pool_free(threads, FALSE, TRUE);
	gs_progress_step(options->progress, NULL, 0);
	gs_array_sort(self->problems, (GCompareFunc)strcmp);
}

GS_MUST_CHECK static GBytes *read_public(const Verifier *self, const char *name, GError **error)
{
	g_autofree char *path = gs_repository_public_path(self->repository, name);
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, error);

	if (!mapped)
		return NULL;
	return g_mapped_file_get_bytes(mapped);
}

GS_MUST_CHECK static GBytes *read_signed(const Verifier *self, const char *text_name,
					 const char *signature_name, GError **error)
{
	g_autoptr(GBytes) data = read_public(self, text_name, error);
	g_autoptr(GBytes) detached = NULL;

	if (!data)
		return NULL;
	if (signature_name) {
		detached = read_public(self, signature_name, error);
		if (!detached)
			return NULL;
	}
	return gs_keyring_verify(self->keyring, data, detached,
				 gs_repository_manifest(self->repository)->signers, error);
}

/*
 * Returns the text that was signed, or NULL after adding a problem. `signature` is NULL for a
 * clear-signed file.
 */
static GBytes *check_signature(Verifier *self, const char *folder, const char *text,
			       const char *signature)
{
	g_autofree char *text_name = g_strconcat(folder, text, NULL);
	g_autofree char *signature_name = signature ? g_strconcat(folder, signature, NULL) : NULL;
	g_autoptr(GError) error = NULL;
	GBytes *content = read_signed(self, text_name, signature_name, &error);

	add_error(self, text_name, &error);
	return content;
}

static void check_manifest(Verifier *self)
{
	g_autoptr(GBytes) content = check_signature(self, "", GS_MANIFEST_NAME, NULL);

	if (!content)
		return;

	g_autoptr(GsManifest) served = gs_manifest_parse(content, NULL);

	if (!served || !gs_manifest_equal(served, gs_repository_manifest(self->repository)))
		add_problem(self, GS_MANIFEST_NAME, "it is not the one that was last published");
}

static rpmKeyring rpm_keyring_new(const char *armored_keys)
{
	rpmKeyring keyring = rpmKeyringNew();

	for (const char *block = armored_keys; (block = strstr(block, "-----BEGIN")); block++) {
		uint8_t *packets = NULL;
		size_t len = 0;

		if (pgpParsePkts(block, &packets, &len) == PGPARMOR_PUBKEY) {
			rpmPubkey key = rpmPubkeyNew(packets, len);

			if (key)
				rpmKeyringAddKey(keyring, key);
			rpmPubkeyFree(key);
		}
		free(packets);
	}
	return keyring;
}

/* The payload is covered by the file's digest, so the header's signature is enough. */
static void check_rpm_signatures(Verifier *self, const char *armored_keys)
{
	rpmts transaction = rpmtsCreate();
	rpmKeyring keyring = rpm_keyring_new(armored_keys);

	rpmtsSetKeyring(transaction, keyring);
	gs_array_foreach (const GsPublicFile, file, self->files) {
		if (!g_str_has_suffix(file->path, ".rpm"))
			continue;

		g_autofree char *path = gs_repository_public_path(self->repository, file->path);
		FD_t stream = Fopen(path, "r.fdio");
		Header header = NULL;

		if (!stream)
			continue;
		/* rpm also says OK to a package that has no signature. */
		if (rpmReadPackageFile(transaction, stream, path, &header) != RPMRC_OK ||
		    !headerIsEntry(header, RPMTAG_RSAHEADER))
			add_problem(self, file->path, "rpm does not accept its signature");
		headerFree(header);
		Fclose(stream);
	}
	rpmKeyringFree(keyring);
	rpmtsFree(transaction);
}

static bool is_same_file(const Verifier *self, const char *name, const char *other)
{
	g_autofree char *path = gs_repository_public_path(self->repository, name);
	g_autofree char *other_path = gs_repository_public_path(self->repository, other);
	struct stat left, right;

	return stat(path, &left) == 0 && stat(other_path, &right) == 0 &&
	       left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

/*
 * Checks a snapshot's files as clients reach them in a channel's or a name's `folder`. They are
 * links there, but a tool that copied the repository may have made files of them.
 */
static void check_linked_copy(Verifier *self, const char *folder, unsigned snapshot)
{
	/* Only the top folder holds the pool itself. An unreadable index was reported already. */
	bool with_packages = *folder != '\0';
	g_autoptr(GPtrArray) files =
		gs_public_files(self->repository, snapshot, with_packages, NULL);

	gs_array_foreach (const GsPublicFile, file, files) {
		g_autofree char *name = g_strconcat(folder, gs_public_file_inner_path(file), NULL);

		if (file->kind == GS_PUBLIC_INDEX || !is_same_file(self, name, file->path))
			check_digest(self, name, file);
	}
}

static void check_channel(Verifier *self, GsChannel channel, unsigned snapshot)
{
	static const char *const signed_texts[][2] = {
		{ "deb/dists/stable/InRelease", NULL },
		{ "deb/dists/stable/Release", "deb/dists/stable/Release.gpg" },
		{ "rpm/repodata/repomd.xml", "rpm/repodata/repomd.xml.asc" },
	};
	const char *folder = gs_channel_folders[channel];

	check_linked_copy(self, folder, snapshot);
	for (size_t i = 0; i < G_N_ELEMENTS(signed_texts); i++)
		g_bytes_unref(
			check_signature(self, folder, signed_texts[i][0], signed_texts[i][1]));
	gs_gate_verify(self->repository, snapshot, gs_channel_names[channel], self->problems);
}

/* Adds the published keys to the keyring, and returns them as armored text. */
GS_MUST_CHECK static char *import_keys(Verifier *self, GError **error)
{
	g_autoptr(GBytes) keys = read_public(self, "gpu-stack.asc", error);

	if (!keys)
		return NULL;

	g_autoptr(GPtrArray) fingerprints = gs_keyring_import(self->keyring, keys, error);

	if (!fingerprints)
		return NULL;
	return g_strndup(g_bytes_get_data(keys, NULL), g_bytes_get_size(keys));
}

static void check_signed_parts(Verifier *self)
{
	const GsManifest *manifest = gs_repository_manifest(self->repository);
	g_autoptr(GError) error = NULL;
	g_autofree char *armored = import_keys(self, &error);

	if (!armored) {
		add_error(self, "gpu-stack.asc", &error);
		return;
	}
	check_manifest(self);
	check_rpm_signatures(self, armored);
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
		if (manifest->channels[channel])
			check_channel(self, channel, manifest->channels[channel]);
	gs_array_foreach (const GsSnapshotName, name, manifest->names) {
		g_autofree char *folder = g_strdup_printf("snapshots/%s/", name->name);

		check_linked_copy(self, folder, name->snapshot);
	}
}

GPtrArray *gs_verify(GsRepository *repository, GError **error)
{
	if (!gs_repository_require_published(repository, error))
		return NULL;

	g_autoptr(GsKeyring) keyring = gs_keyring_new(error);
	g_autoptr(GPtrArray) files = gs_manifest_files(gs_repository_manifest(repository));

	if (!keyring)
		return NULL;

	Verifier self = { .repository = repository,
			  .files = files,
			  .keyring = keyring,
			  .problems = gs_array_new(g_free) };

	check_listed_files(&self);
	check_signed_parts(&self);
	return self.problems;
}
