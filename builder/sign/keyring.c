#include "builder/sign/keyring.h"

#include "builder/base/array.h"
#include "builder/base/text.h"
#include "builder/sign/gnupg-home.h"

#include <errno.h>
#include <gpgme.h>
#include <rpm/rpmpgp.h>

enum {
	MIN_RSA_BITS = 2048,
	SHORTEST_SIGNATURE = 32,
};

struct GsKeyring {
	GsTemporaryFolder *home;
	char *passphrase;
	/*
	 * gpg-agent fails when it signs for several callers: its secure memory runs out, and it
	 * rewrites an imported key in place on first use, while another caller reads it.
	 */
	GMutex signing;
};

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gpgme_ctx_t, gpgme_release, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gpgme_data_t, gpgme_data_release, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gpgme_key_t, gpgme_key_unref, NULL)

void gs_key_free(GsKey *key)
{
	if (!key)
		return;
	g_free(key->fingerprint);
	g_free(key->user);
	g_free(key->armored);
	g_free(key);
}

GBytes *gs_key_binary(const GsKey *key)
{
	uint8_t *packets = NULL;
	size_t len = 0;

	pgpParsePkts(key->armored, &packets, &len);
	return g_bytes_new_with_free_func(packets, len, free, packets);
}

GS_MUST_CHECK static bool check_gpgme(gpgme_error_t code, const char *action, GError **error)
{
	if (code)
		return gs_fail(error, GS_ERROR_FAILED, "GnuPG cannot %s: %s", action,
			       gpgme_strerror(code));
	return true;
}

static gpgme_error_t give_passphrase(void *data, const char *user G_GNUC_UNUSED,
				     const char *info G_GNUC_UNUSED, int was_wrong, int fd)
{
	const GsKeyring *keyring = data;

	if (!keyring->passphrase || was_wrong)
		return gpgme_error(GPG_ERR_BAD_PASSPHRASE);
	gpgme_io_writen(fd, keyring->passphrase, strlen(keyring->passphrase));
	gpgme_io_writen(fd, "\n", 1);
	return 0;
}

/* A context serves one thread, so each operation makes its own. */
GS_MUST_CHECK static gpgme_ctx_t new_context(GsKeyring *keyring, GError **error)
{
	g_auto(gpgme_ctx_t) context = NULL;

	if (!check_gpgme(gpgme_new(&context), "start", error) ||
	    !check_gpgme(gpgme_ctx_set_engine_info(context, GPGME_PROTOCOL_OpenPGP, NULL,
						   gs_temporary_folder_path(keyring->home)),
			 "start (is gnupg installed?)", error))
		return NULL;
	gpgme_set_offline(context, 1);
	gpgme_set_armor(context, 1);
	gpgme_set_pinentry_mode(context, GPGME_PINENTRY_MODE_LOOPBACK);
	gpgme_set_passphrase_cb(context, give_passphrase, keyring);
	return g_steal_pointer(&context);
}

/* Wraps `bytes` for gpgme without copying. NULL gives an empty buffer to write into. */
static gpgme_data_t new_data(GBytes *bytes)
{
	gpgme_data_t data = NULL;

	if (bytes && g_bytes_get_size(bytes) > 0)
		gpgme_data_new_from_mem(&data, g_bytes_get_data(bytes, NULL),
					g_bytes_get_size(bytes), 0);
	else
		gpgme_data_new(&data);
	return data;
}

static GBytes *take_bytes(gpgme_data_t *data)
{
	size_t len = 0;
	char *memory = gpgme_data_release_and_get_mem(g_steal_pointer(data), &len);

	return g_bytes_new_with_free_func(memory, len, gpgme_free, memory);
}

GsKeyring *gs_keyring_new(GError **error)
{
	g_autoptr(GsKeyring) keyring = g_new0(GsKeyring, 1);

	g_mutex_init(&keyring->signing);
	gpgme_check_version(NULL);
	keyring->home = gs_gnupg_home_new(error);
	if (!keyring->home || !gs_gnupg_home_set_time(keyring->home, 0, error))
		return NULL;
	return g_steal_pointer(&keyring);
}

void gs_keyring_free(GsKeyring *keyring)
{
	if (!keyring)
		return;
	gs_temporary_folder_free(keyring->home);
	g_mutex_clear(&keyring->signing);
	g_free(keyring->passphrase);
	g_free(keyring);
}

GPtrArray *gs_keyring_import(GsKeyring *keyring, GBytes *data, GError **error)
{
	g_auto(gpgme_ctx_t) context = new_context(keyring, error);
	g_auto(gpgme_data_t) in = new_data(data);
	g_autoptr(GPtrArray) fingerprints = gs_array_new(g_free);

	if (!context || !check_gpgme(gpgme_op_import(context, in), "read the key", error))
		return NULL;
	for (gpgme_import_status_t each = gpgme_op_import_result(context)->imports; each;
	     each = each->next)
		if (!each->result)
			gs_strings_add(fingerprints, each->fpr);
	if (fingerprints->len == 0) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "it holds no OpenPGP key");
		return NULL;
	}
	return g_steal_pointer(&fingerprints);
}

GS_MUST_CHECK static GBytes *export_key(gpgme_ctx_t context, const char *fingerprint,
					gpgme_export_mode_t mode, GError **error)
{
	g_auto(gpgme_data_t) out = new_data(NULL);

	if (!check_gpgme(gpgme_op_export(context, fingerprint, mode, out), "export the key", error))
		return NULL;
	return take_bytes(&out);
}

GsKey *gs_keyring_generate(GsKeyring *keyring, const char *user, GBytes **secret, GError **error)
{
	g_auto(gpgme_ctx_t) context = new_context(keyring, error);

	if (!context ||
	    !check_gpgme(gpgme_op_createkey(context, user, "rsa4096", 0, 0, NULL,
					    GPGME_CREATE_SIGN | GPGME_CREATE_CERT |
						    GPGME_CREATE_FORCE | GPGME_CREATE_NOPASSWD |
						    GPGME_CREATE_NOEXPIRE),
			 "generate a key", error))
		return NULL;

	g_autofree char *fingerprint = g_strdup(gpgme_op_genkey_result(context)->fpr);

	*secret = export_key(context, fingerprint, GPGME_EXPORT_MODE_SECRET, error);
	if (!*secret)
		return NULL;
	return gs_keyring_examine(keyring, fingerprint, error);
}

GS_MUST_CHECK static bool check_key_kind(gpgme_key_t key, GError **error)
{
	gpgme_subkey_t primary = key->subkeys;

	if (key->revoked || key->expired)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "the key %s",
			       key->revoked ? "was revoked" : "has expired");
	if (primary->pubkey_algo != GPGME_PK_RSA)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "the key is %s, and only RSA suits every client: rpm on EL7 and EL8 "
			       "cannot import Ed25519, and current apt refuses DSA",
			       gpgme_pubkey_algo_name(primary->pubkey_algo));
	if (primary->length < MIN_RSA_BITS)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "the key has %u bits; Ubuntu 24.04, Debian 13 and EL9 refuse RSA "
			       "under %d",
			       primary->length, MIN_RSA_BITS);
	if (!primary->can_sign || !primary->secret)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "the primary key cannot sign, and EL7 cannot verify with a subkey");
	for (gpgme_subkey_t subkey = primary->next; subkey; subkey = subkey->next)
		if (subkey->can_sign)
			return gs_fail(
				error, GS_ERROR_BAD_INPUT,
				"GnuPG would sign with a subkey, which EL7 cannot verify; "
				"export the primary key alone: gpg --export-secret-keys '%s!'",
				primary->fpr);
	return true;
}

static size_t length_field_width(const uint8_t *packet, bool is_new)
{
	if (!is_new)
		return 1U << (packet[0] & 3);
	if (packet[1] == 255)
		return 4;
	return packet[1] < 192 ? 1 : 2;
}

/* Returns the size of the packet's header, and sets that of its body (RFC 4880, section 4.2). */
static size_t measure_packet(const uint8_t *packet, size_t *body)
{
	bool is_new = packet[0] & 0x40;
	size_t first = is_new && packet[1] == 255 ? 2 : 1;
	size_t width = length_field_width(packet, is_new);

	*body = 0;
	for (size_t i = 0; i < width; i++)
		*body = *body << 8 | packet[first + i];
	if (is_new && width == 2)
		*body += 192 - (192 << 8);
	return first + width;
}

/*
 * Refuses weak self-signatures. It reads the packets, as gpgme and librpm do not tell the digest.
 */
GS_MUST_CHECK static bool check_self_signatures(const GsKey *key, GError **error)
{
	g_autoptr(GBytes) binary = gs_key_binary(key);
	size_t len, body;
	const uint8_t *data = g_bytes_get_data(binary, &len);

	for (size_t at = 0; at + SHORTEST_SIGNATURE < len; at += body) {
		unsigned tag = data[at] & 0x40 ? data[at] & 0x3f : (data[at] >> 2) & 0xf;

		at += measure_packet(data + at, &body);

		/* Version 3 signatures are as old as the weak digests. */
		unsigned digest = data[at] == 4 ? data[at + 3] : PGPHASHALGO_SHA1;

		if (tag == PGPTAG_SIGNATURE && digest < PGPHASHALGO_SHA256)
			return gs_fail(error, GS_ERROR_BAD_INPUT,
				       "the key's self-signature uses %s, which EL9 and later and "
				       "Debian 13 refuse; renew it with gpg --cert-digest-algo "
				       "SHA256 --quick-set-expire %s never, and export '%s!' alone",
				       pgpValString(PGPVAL_HASHALGO, digest), key->fingerprint,
				       key->fingerprint);
	}
	if (len == 0)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "rpm cannot read the key");
	return true;
}

GsKey *gs_keyring_examine(GsKeyring *keyring, const char *fingerprint, GError **error)
{
	g_auto(gpgme_ctx_t) context = new_context(keyring, error);
	g_auto(gpgme_key_t) found = NULL;

	if (!context)
		return NULL;
	if (gpgme_get_key(context, fingerprint, &found, 1) != 0) {
		gs_fail(error, GS_ERROR_BAD_INPUT,
			"it is only the public key; export it with gpg --export-secret-keys");
		return NULL;
	}
	if (!check_key_kind(found, error))
		return NULL;

	/*
	 * Subkeys are left out: none signs, and yum 3 cannot read a key that has an elliptic one.
	 */
	g_autofree char *primary = g_strconcat(fingerprint, "!", NULL);
	g_autoptr(GBytes) armored = export_key(context, primary, GPGME_EXPORT_MODE_MINIMAL, error);

	if (!armored)
		return NULL;

	g_autoptr(GsKey) key = g_new(GsKey, 1);

	*key = (GsKey){
		.fingerprint = g_strdup(fingerprint),
		.user = gs_text_printable(found->uids ? found->uids->uid : ""),
		.created = found->subkeys->timestamp,
		.expires = found->subkeys->expires,
		.armored = g_strndup(g_bytes_get_data(armored, NULL), g_bytes_get_size(armored)),
	};
	if (!check_self_signatures(key, error))
		return NULL;
	return g_steal_pointer(&key);
}

GS_MUST_CHECK static bool read_passphrase(GsKeyring *keyring, GError **error)
{
	const char *path = g_getenv("GPU_STACK_PASSPHRASE_FILE");
	g_autofree char *data = NULL;
	size_t len;

	if (!path || !*path || keyring->passphrase)
		return true;
	if (!g_file_get_contents(path, &data, &len, error))
		return gs_fail_in(error, "GPU_STACK_PASSPHRASE_FILE");
	keyring->passphrase = gs_text_from_file(data, len);
	keyring->passphrase[strcspn(keyring->passphrase, "\n")] = '\0';
	return true;
}

typedef struct {
	GsSource *source;
	GError *error;
} SourceReader;

static ssize_t read_source(void *data, void *buffer, size_t len)
{
	SourceReader *reader = data;
	ssize_t count = -1;

	if (!reader->error)
		count = reader->source->read(reader->source, buffer, len, &reader->error);
	/* gpgme takes the cause of a failure from errno. */
	errno = EIO;
	return count;
}

bool gs_keyring_prepare_signing(GsKeyring *keyring, int64_t time, GError **error)
{
	return read_passphrase(keyring, error) &&
	       gs_gnupg_home_set_time(keyring->home, time, error);
}

GBytes *gs_keyring_sign(GsKeyring *keyring, const char *fingerprint, GsSource *data, bool is_text,
			GError **error)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&keyring->signing);
	g_auto(gpgme_ctx_t) context = new_context(keyring, error);
	struct gpgme_data_cbs callbacks = { .read = read_source };
	g_auto(gpgme_data_t) in = NULL;
	g_auto(gpgme_data_t) out = new_data(NULL);
	g_auto(gpgme_key_t) key = NULL;
	SourceReader reader = { data, NULL };

	if (!context ||
	    !check_gpgme(gpgme_get_key(context, fingerprint, &key, 0), "find the key", error))
		return NULL;
	gpgme_data_new_from_cbs(&in, &callbacks, &reader);
	gpgme_set_armor(context, 0);
	gpgme_set_textmode(context, is_text);
	gpgme_signers_add(context, key);

	gpgme_error_t code = gpgme_op_sign(context, in, out, GPGME_SIG_MODE_DETACH);

	if (reader.error)
		g_propagate_error(error, reader.error);
	else if (gpgme_err_code(code) == GPG_ERR_BAD_PASSPHRASE && keyring->passphrase)
		gs_fail(error, GS_ERROR_FAILED, "the passphrase in %s does not open the key",
			g_getenv("GPU_STACK_PASSPHRASE_FILE"));
	else if (gpgme_err_code(code) == GPG_ERR_BAD_PASSPHRASE)
		gs_fail(error, GS_ERROR_FAILED,
			"the key needs its passphrase, in the file that GPU_STACK_PASSPHRASE_FILE "
			"names");
	else if (check_gpgme(code, "sign", error))
		return take_bytes(&out);
	return NULL;
}

GS_MUST_CHECK static bool check_signatures(gpgme_signature_t signatures, const GPtrArray *trusted,
					   GError **error)
{
	if (!signatures)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "it has no readable signature");
	for (gpgme_signature_t each = signatures; each; each = each->next)
		if (gpgme_err_code(each->status) == GPG_ERR_BAD_SIGNATURE)
			return gs_fail(error, GS_ERROR_BAD_INPUT, "it was changed after signing");
	for (gpgme_signature_t each = signatures; each; each = each->next)
		if (!each->status && gs_strings_contain(trusted, each->fpr))
			return true;
	if (gpgme_err_code(signatures->status) == GPG_ERR_KEY_EXPIRED)
		return gs_fail(error, GS_ERROR_BAD_INPUT, "its key %s has expired",
			       signatures->fpr);
	return gs_fail(error, GS_ERROR_BAD_INPUT, "it is signed by %s, which is not a trusted key",
		       signatures->fpr ? signatures->fpr : "an unknown key");
}

GBytes *gs_keyring_verify(GsKeyring *keyring, GBytes *data, GBytes *detached,
			  const GPtrArray *trusted, GError **error)
{
	g_auto(gpgme_ctx_t) context = new_context(keyring, error);
	g_auto(gpgme_data_t) in = new_data(data);
	g_auto(gpgme_data_t) other = new_data(detached);

	if (!context)
		return NULL;
	/* GnuPG would also unpack a compressed message, of any size. */
	if (!detached &&
	    !g_strstr_len(g_bytes_get_size(data) ? g_bytes_get_data(data, NULL) : "",
			  MIN(g_bytes_get_size(data), 34), "-----BEGIN PGP SIGNED MESSAGE-----")) {
		gs_fail(error, GS_ERROR_BAD_INPUT, "it is not a signed text");
		return NULL;
	}
	gpgme_error_t code = detached ? gpgme_op_verify(context, other, in, NULL)
				      : gpgme_op_verify(context, in, NULL, other);

	if (!check_signatures(code ? NULL : gpgme_op_verify_result(context)->signatures, trusted,
			      error))
		return NULL;
	return detached ? g_bytes_ref(data) : take_bytes(&other);
}
