#include "repo/check/verify.h"

#include "builder/base/array.h"
#include "repo/check/gate.h"
#include "repo/core/dates.h"
#include "repo/core/keys.h"
#include "repo/core/restore.h"

#include <rpm/header.h>
#include <rpm/rpmkeyring.h>
#include <rpm/rpmlib.h>
#include <rpm/rpmts.h>

typedef struct {
	GsRepository *repository;
	GsKeyring *keyring;
	GPtrArray *problems;
	GPtrArray *faults;
} Verifier;

static void add_problem(Verifier *self, const char *path, const char *problem)
{
	g_ptr_array_add(self->problems, g_strdup_printf("%s: %s", path, problem));
}

/* Turns the error, if there is one, into a problem. */
static void add_error(Verifier *self, const char *path, GError **error)
{
	if (*error)
		add_problem(self, path, (*error)->message);
	g_clear_error(error);
}

GS_MUST_CHECK static GBytes *read_public(const Verifier *self, const char *name, GError **error)
{
	g_autofree char *path = g_path_is_absolute(name)
					? g_strdup(name)
					: gs_repository_public_path(self->repository, name);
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

GS_MUST_CHECK static GsManifest *read_manifest(Verifier *self, const char *name)
{
	g_autoptr(GBytes) content = check_signature(self, "", name, NULL);
	g_autoptr(GError) error = NULL;
	GsManifest *served = content ? gs_manifest_parse(content, &error) : NULL;

	add_error(self, name, &error);
	return served;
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
	g_autoptr(GPtrArray) files = gs_manifest_files(gs_repository_manifest(self->repository));
	rpmts transaction = rpmtsCreate();
	rpmKeyring keyring = rpm_keyring_new(armored_keys);

	rpmtsSetKeyring(transaction, keyring);
	gs_array_foreach (const GsPublicFile, file, files) {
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

static void check_channel(Verifier *self, GsChannel channel, unsigned snapshot)
{
	static const char *const signed_texts[][2] = {
		{ "deb/dists/stable/InRelease", NULL },
		{ "deb/dists/stable/Release", "deb/dists/stable/Release.gpg" },
		{ "rpm/repodata/repomd.xml", "rpm/repodata/repomd.xml.asc" },
	};
	const char *folder = gs_channel_folders[channel];

	for (size_t i = 0; i < G_N_ELEMENTS(signed_texts); i++)
		g_bytes_unref(
			check_signature(self, folder, signed_texts[i][0], signed_texts[i][1]));
	gs_gate_verify(self->repository, snapshot, gs_channel_names[channel], self->problems,
		       self->faults);
}

static void check_dates(Verifier *self)
{
	g_autoptr(GError) error = NULL;

	if (!gs_dates_check_published(self->repository, &error))
		g_ptr_array_add(self->faults, g_strdup(error->message));
}

/* Adds the public keys to the keyring, and returns them as armored text, or adds a problem. */
static char *import_keys(Verifier *self)
{
	g_autoptr(GError) error = NULL;
	/* A replica has no keys in its records. */
	g_autoptr(GBytes) keys = gs_repository_records(self->repository)->is_replica
					 ? read_public(self, "gpu-stack.asc", &error)
					 : gs_keys_public(self->repository, true);
	g_autoptr(GPtrArray) fingerprints =
		keys ? gs_keyring_import(self->keyring, keys, &error) : NULL;

	add_error(self, "gpu-stack.asc", &error);
	return fingerprints ? g_strndup(g_bytes_get_data(keys, NULL), g_bytes_get_size(keys))
			    : NULL;
}

GsManifest *gs_verify_manifest(GsRepository *repository, const char *path)
{
	g_autoptr(GsKeyring) keyring = gs_keyring_new(NULL);
	g_autoptr(GPtrArray) ignored = gs_array_new(g_free);
	Verifier self = { repository, keyring, ignored, ignored };
	g_autofree char *name =
		path ? g_canonicalize_filename(path, NULL) : g_strdup(GS_MANIFEST_NAME);
	g_autofree char *armored = keyring ? import_keys(&self) : NULL;

	return armored ? read_manifest(&self, name) : NULL;
}

bool gs_verify(GsRepository *repository, GPtrArray *problems, GPtrArray *faults, GError **error)
{
	const GsManifest *manifest = gs_repository_manifest(repository);
	g_autoptr(GsKeyring) keyring = gs_keyring_new(error);
	Verifier self = { repository, keyring, problems, faults };
	g_autofree char *armored = keyring ? import_keys(&self) : NULL;

	if (!armored)
		return keyring != NULL;

	g_autoptr(GsManifest) served = read_manifest(&self, GS_MANIFEST_NAME);
	unsigned later = gs_restore_later_snapshot(repository);

	if (served && !gs_manifest_equal(served, manifest))
		add_problem(&self, GS_MANIFEST_NAME, "it is not the one that was last published");
	else if (later)
		g_ptr_array_add(problems,
				g_strdup_printf("snapshots/%u: " GS_LATER_SNAPSHOT_ADVICE, later));
	check_dates(&self);
	check_rpm_signatures(&self, armored);
	for (GsChannel channel = 0; channel < GS_CHANNEL_COUNT; channel++)
		if (manifest->channels[channel])
			check_channel(&self, channel, manifest->channels[channel]);
	return true;
}
