#include "repo/check/verify.h"

#include "builder/base/array.h"
#include "builder/base/file.h"
#include "repo/check/installable.h"
#include "repo/core/names.h"
#include "repo/core/public-reader.h"

#include <rpm/header.h>
#include <rpm/rpmkeyring.h>
#include <rpm/rpmlib.h>
#include <rpm/rpmts.h>
#include <sys/stat.h>

typedef struct {
	GsRepository *repository;
	const GsSpecs *specs;
	/* GsPublicFile */
	GPtrArray *files;
	GsKeyring *verifier;
	GMutex lock;
	GPtrArray *problems;
} Audit;

static void note(Audit *audit, const char *path, const char *problem)
{
	g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&audit->lock);

	g_ptr_array_add(audit->problems, g_strdup_printf("%s: %s", path, problem));
}

static void note_error(Audit *audit, const char *path, GError **error)
{
	if (*error)
		note(audit, path, (*error)->message);
	g_clear_error(error);
}

/* `name` is where a client finds the file, which may be through a link. */
static void check_digest(Audit *audit, const char *name, const GsPublicFile *file)
{
	g_autofree char *path = gs_repository_public_path(audit->repository, name);
	g_autoptr(GError) error = NULL;
	char sha256[GS_SHA256_SIZE];

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		note(audit, name, "it is missing");
	else if (!gs_digest_file(GS_SHA256, path, sha256, NULL, &error))
		note_error(audit, name, &error);
	else if (!g_str_equal(sha256, file->sha256))
		note(audit, name, "its SHA-256 is not the one that was signed");
}

static void check_listed_file(void *data, void *context)
{
	const GsPublicFile *file = data;
	Audit *audit = context;

	check_digest(audit, file->path, file);
	gs_progress_advance(gs_repository_progress(audit->repository), file->size);
}

static void check_listed_files(Audit *audit)
{
	const GsRepositoryOptions *options = gs_repository_options(audit->repository);
	GThreadPool *threads =
		g_thread_pool_new(check_listed_file, audit, options->jobs, TRUE, NULL);
	uint64_t total = 0;

	gs_array_foreach (const GsPublicFile, file, audit->files)
		total += file->size;
	gs_progress_step(options->progress, "Checking digests", total);
	gs_array_foreach (GsPublicFile, file, audit->files)
		g_thread_pool_push(threads, file, NULL);
	g_thread_pool_free(threads, FALSE, TRUE);
	gs_progress_step(options->progress, NULL, 0);
	gs_array_sort(audit->problems, (GCompareFunc)strcmp);
}

static GBytes *read_public(const Audit *audit, const char *name, GError **error)
{
	g_autofree char *path = gs_repository_public_path(audit->repository, name);
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, error);

	return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

/* `signature` is NULL for a text that holds its own. Returns what was signed. */
static GBytes *check_signature(Audit *audit, const char *folder, const char *text,
			       const char *signature)
{
	g_autofree char *text_name = g_strconcat(folder, text, NULL);
	g_autofree char *signature_name = g_strconcat(folder, signature, NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(GBytes) data = read_public(audit, text_name, &error);
	g_autoptr(GBytes) detached =
		data && signature ? read_public(audit, signature_name, &error) : NULL;
	GBytes *content =
		error ? NULL
		      : gs_keyring_verify(audit->verifier, data, detached,
					  gs_repository_manifest(audit->repository)->signers,
					  &error);

	note_error(audit, text_name, &error);
	return content;
}

static void check_manifest(Audit *audit)
{
	g_autoptr(GBytes) content = check_signature(audit, "", GS_MANIFEST_NAME, NULL);
	g_autoptr(GsManifest) manifest = content ? gs_manifest_parse(content, NULL) : NULL;
	g_autofree char *served = manifest ? gs_manifest_text(manifest) : NULL;
	g_autofree char *own = gs_manifest_text(gs_repository_manifest(audit->repository));

	if (content && g_strcmp0(served, own) != 0)
		note(audit, GS_MANIFEST_NAME, "it is not the one that was last published");
}

static rpmKeyring rpm_keyring_new(const char *armored_keys)
{
	rpmKeyring keyring = rpmKeyringNew();

	for (const char *block = armored_keys; (block = strstr(block, "-----BEGIN")); block++) {
		uint8_t *packets = NULL;
		size_t len = 0;
		rpmPubkey key = pgpParsePkts(block, &packets, &len) == PGPARMOR_PUBKEY
					? rpmPubkeyNew(packets, len)
					: NULL;

		if (key)
			rpmKeyringAddKey(keyring, key);
		rpmPubkeyFree(key);
		free(packets);
	}
	return keyring;
}

/* The payload is covered by the file's digest, so the header's signature is enough. */
static void check_rpm_signatures(Audit *audit, const char *armored_keys)
{
	rpmts transaction = rpmtsCreate();
	rpmKeyring keyring = rpm_keyring_new(armored_keys);

	rpmtsSetKeyring(transaction, keyring);
	gs_array_foreach (const GsPublicFile, file, audit->files) {
		if (!g_str_has_suffix(file->path, ".rpm"))
			continue;

		g_autofree char *path = gs_repository_public_path(audit->repository, file->path);
		FD_t stream = Fopen(path, "r.fdio");
		Header header = NULL;

		if (!stream)
			continue;
		/* rpm also says OK to a package that has no signature. */
		if (rpmReadPackageFile(transaction, stream, path, &header) != RPMRC_OK ||
		    !headerIsEntry(header, RPMTAG_RSAHEADER))
			note(audit, file->path, "rpm does not accept its signature");
		headerFree(header);
		Fclose(stream);
	}
	rpmKeyringFree(keyring);
	rpmtsFree(transaction);
}

static bool is_same_file(const Audit *audit, const char *name, const char *other)
{
	g_autofree char *path = gs_repository_public_path(audit->repository, name);
	g_autofree char *other_path = gs_repository_public_path(audit->repository, other);
	struct stat left, right;

	return stat(path, &left) == 0 && stat(other_path, &right) == 0 &&
	       left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

/* Channels and names show a snapshot's files through links, which a copy may have replaced. */
static void check_view(Audit *audit, const char *folder, unsigned snapshot)
{
	/* An index that cannot be read has been reported already. */
	g_autoptr(GPtrArray) shown = gs_public_files(audit->repository, snapshot, *folder, NULL);

	gs_array_foreach (const GsPublicFile, file, shown) {
		g_autofree char *name = g_strconcat(folder, gs_public_file_inner_path(file), NULL);

		if (file->kind == GS_PUBLIC_INDEX || !is_same_file(audit, name, file->path))
			check_digest(audit, name, file);
	}
}

static bool check_installable(Audit *audit, unsigned snapshot, GError **error)
{
	GsRepository *repository = audit->repository;
	g_autoptr(GPtrArray) packages = gs_public_packages(repository, snapshot, error);
	g_autofree char *apt =
		packages ? gs_public_index(repository, snapshot, GS_DEB, error) : NULL;
	g_autofree char *yum = apt ? gs_public_index(repository, snapshot, GS_RPM, error) : NULL;
	g_autoptr(GPtrArray) targets = gs_array_new(g_free);

	gs_array_foreach (const GsListedPackage, package, packages)
		if (gs_name_is_entry_point(package->name))
			gs_strings_add(targets, package->name);
	return yum && gs_installable_check(audit->specs, (const char *[]){ apt, yum }, targets,
					   gs_repository_progress(repository), error);
}

static void check_channel(Audit *audit, GsChannel channel, unsigned snapshot)
{
	static const char *const signed_texts[][2] = {
		{ "deb/dists/stable/InRelease", NULL },
		{ "deb/dists/stable/Release", "deb/dists/stable/Release.gpg" },
		{ "rpm/repodata/repomd.xml", "rpm/repodata/repomd.xml.asc" },
	};
	const char *folder = gs_channel_folders[channel];
	g_autoptr(GError) error = NULL;

	check_view(audit, folder, snapshot);
	for (size_t i = 0; i < G_N_ELEMENTS(signed_texts); i++)
		g_bytes_unref(
			check_signature(audit, folder, signed_texts[i][0], signed_texts[i][1]));
	check_installable(audit, snapshot, &error);
	note_error(audit, gs_channel_names[channel], &error);
}

static void check_signed_parts(Audit *audit)
{
	const GsManifest *manifest = gs_repository_manifest(audit->repository);
	g_autoptr(GError) error = NULL;
	g_autoptr(GBytes) keys = read_public(audit, "gpu-stack.asc", &error);
	g_autoptr(GPtrArray) known = keys ? gs_keyring_import(audit->verifier, keys, &error) : NULL;

	if (!known) {
		note_error(audit, "gpu-stack.asc", &error);
		return;
	}
	g_autofree char *armored = g_strndup(g_bytes_get_data(keys, NULL), g_bytes_get_size(keys));

	check_manifest(audit);
	check_rpm_signatures(audit, armored);
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
		if (manifest->channels[channel])
			check_channel(audit, channel, manifest->channels[channel]);
	gs_array_foreach (const GsSnapshotName, name, manifest->names) {
		g_autofree char *folder = g_strdup_printf("snapshots/%s/", name->name);

		check_view(audit, folder, name->snapshot);
	}
}

GPtrArray *gs_verify(GsRepository *repository, GError **error)
{
	if (!gs_repository_require_published(repository, error))
		return NULL;

	const GsSpecs *specs = gs_repository_specs(repository, error);

	if (!specs)
		return NULL;

	g_autoptr(GsKeyring) verifier = gs_keyring_new(error);
	g_autoptr(GPtrArray) files = gs_manifest_files(gs_repository_manifest(repository));

	if (!verifier)
		return NULL;

	Audit audit = { .repository = repository,
			.specs = specs,
			.files = files,
			.verifier = verifier,
			.problems = gs_array_new(g_free) };

	check_listed_files(&audit);
	check_signed_parts(&audit);
	return audit.problems;
}
