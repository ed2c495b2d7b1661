#include "builder/sign/signer.h"

#include "builder/base/array.h"
#include "builder/sign/keyring.h"
#include "builder/sign/openpgp-rsa.h"

#include <rpm/rpmpgp.h>

/* A key is either parsed into `plain`, or imported into a GnuPG keyring of its own. */
typedef struct {
	GsRsaKey *plain;
	GsKeyring *keyring;
	char *fingerprint;
} Secret;

struct GsSigner {
	int64_t time;
	GPtrArray *secrets;
};

static void secret_free(Secret *secret)
{
	gs_rsa_key_free(secret->plain);
	gs_keyring_free(secret->keyring);
	g_free(secret->fingerprint);
	g_free(secret);
}

GsSigner *gs_signer_new(int64_t time)
{
	GsSigner *signer = g_new(GsSigner, 1);

	*signer = (GsSigner){ time, gs_array_new(secret_free) };
	return signer;
}

void gs_signer_free(GsSigner *signer)
{
	if (!signer)
		return;
	g_ptr_array_unref(signer->secrets);
	g_free(signer);
}

bool gs_signer_add_key(GsSigner *signer, GBytes *exported, GError **error)
{
	Secret *secret = g_new0(Secret, 1);

	g_ptr_array_add(signer->secrets, secret);
	secret->plain = gs_rsa_key_parse(exported);
	if (secret->plain) {
		secret->fingerprint = gs_rsa_key_fingerprint(secret->plain);
		return true;
	}
	secret->keyring = gs_keyring_new(error);
	if (!secret->keyring)
		return false;

	g_autoptr(GPtrArray) found = gs_keyring_import(secret->keyring, exported, error);

	if (!found)
		return false;
	secret->fingerprint = g_strdup(found->pdata[0]);
	return gs_keyring_prepare_signing(secret->keyring, signer->time, error);
}

bool gs_signer_has_key(const GsSigner *signer, const char *fingerprint)
{
	gs_array_foreach (const Secret, secret, signer->secrets)
		if (g_strcmp0(secret->fingerprint, fingerprint) == 0)
			return true;
	return false;
}

GS_MUST_CHECK static GBytes *sign(const GsSigner *signer, size_t index, GsSource *data,
				  bool is_text, GError **error)
{
	const Secret *secret = signer->secrets->pdata[index];

	if (secret->plain)
		return gs_rsa_key_sign(secret->plain, data, is_text, signer->time, error);
	return gs_keyring_sign(secret->keyring, secret->fingerprint, data, is_text, error);
}

GBytes *gs_signer_sign_detached(GsSigner *signer, GsSource *data, GError **error)
{
	return sign(signer, 0, data, false, error);
}

/*
 * Appends the text to `out` in clear-signed form, and returns the canonical text that the signature
 * covers (RFC 4880, section 7.1).
 */
static char *frame_clear_text(GString *out, const char *text)
{
	GString *covered = g_string_new(NULL);

	g_string_append(out, "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n");
	for (const char *line = text; *line;) {
		const char *end = strchrnul(line, '\n');
		size_t len = end - line;

		while (len > 0 && strchr(" \t\r", line[len - 1]))
			len--;
		g_string_append(out, *line == '-' ? "- " : "");
		g_string_append_c(g_string_append_len(out, line, len), '\n');
		g_string_append_len(g_string_append(covered, line == text ? "" : "\r\n"), line,
				    len);
		line = *end ? end + 1 : end;
	}
	return g_string_free(covered, FALSE);
}

static void append_armored(GString *out, const GByteArray *packets)
{
	char *armored = pgpArmorWrap(PGPARMOR_SIGNATURE, packets->data, packets->len);

	/* librpm's Version header is left out, as it would make the bytes depend on the machine. */
	g_string_append(out, "-----BEGIN PGP SIGNATURE-----");
	g_string_append(out, strstr(armored, "\n\n"));
	free(armored);
}

GBytes *gs_signer_sign_text(GsSigner *signer, const char *text, GsSignatureForm form,
			    GError **error)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GByteArray) packets = g_byte_array_new();
	g_autofree char *covered =
		form == GS_SIGN_CLEAR ? frame_clear_text(out, text) : g_strdup(text);

	for (size_t i = 0; i < (form == GS_SIGN_ARMORED_ONCE ? 1 : signer->secrets->len); i++) {
		g_autoptr(GsSource) data = gs_source_new_memory(covered, strlen(covered));
		g_autoptr(GBytes) packet = sign(signer, i, data, form == GS_SIGN_CLEAR, error);

		if (!packet)
			return NULL;
		g_byte_array_append(packets, g_bytes_get_data(packet, NULL),
				    g_bytes_get_size(packet));
	}
	append_armored(out, packets);
	return g_string_free_to_bytes(g_steal_pointer(&out));
}
