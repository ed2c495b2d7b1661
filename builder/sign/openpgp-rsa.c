/* The formats are those of RFC 4880, sections 5.2.3 and 5.5. */
#include "builder/sign/openpgp-rsa.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/sha.h>

enum {
	VERSION = 4,
	ALGORITHM_RSA = 1,
	ALGORITHM_SHA256 = 8,
	/*
	 * These are packet headers with a two-byte length, in the old form of rpm 4.11 and GnuPG.
	 */
	SIGNATURE_PACKET = 0x89,
	SECRET_KEY_PACKET = 0x95,
	PUBLIC_KEY_PACKET = 0x99,
	/* Other programs export this header, which has the new form. */
	NEW_SECRET_KEY_PACKET = 0xc5,
	CREATION_TIME = 2,
	ISSUER = 16,
	ISSUER_FINGERPRINT = 33,
	KEY_ID_SIZE = 8,
	BUFFER_SIZE = 256 << 10,
};

struct GsRsaKey {
	EVP_PKEY *rsa;
	uint8_t fingerprint[SHA_DIGEST_LENGTH];
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_clear_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BN_CTX, BN_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY_CTX, EVP_PKEY_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OSSL_PARAM, OSSL_PARAM_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OSSL_PARAM_BLD, OSSL_PARAM_BLD_free)

typedef struct {
	const uint8_t *data;
	size_t len;
	size_t at;
} Cursor;

/* Reads a big-endian number. Past the end it reads zeros, which never make a valid key. */
static uint32_t take_number(Cursor *cursor, size_t width)
{
	uint32_t number = 0;

	for (; width > 0; width--, cursor->at++)
		number = number << 8 | (cursor->at < cursor->len ? cursor->data[cursor->at] : 0);
	return number;
}

/* Reads a multiprecision integer. Returns NULL if it is empty or cut short. */
GS_MUST_CHECK static BIGNUM *take_integer(Cursor *cursor)
{
	size_t len = (take_number(cursor, 2) + 7) / 8;

	cursor->at += len;
	if (len == 0 || cursor->at > cursor->len)
		return NULL;
	return BN_bin2bn(cursor->data + cursor->at - len, len, NULL);
}

static void put_number(GByteArray *out, uint32_t number, size_t width)
{
	while (width-- > 0)
		g_byte_array_append(out, &(uint8_t){ number >> 8 * width }, 1);
}

static GBytes *without_armor(GBytes *exported)
{
	size_t len;
	const char *data = g_bytes_get_data(exported, &len);
	g_autofree char *text = g_strndup(len ? data : "", len);
	g_autoptr(GRegex) armor =
		g_regex_new("^-----BEGIN PGP PRIVATE.*?\\n\\r?\\n([^-]*?)^[=-]",
			    G_REGEX_DOTALL | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(armor, text, 0, &match))
		return g_bytes_ref(exported);

	g_autofree char *encoded = g_match_info_fetch(match, 1);
	void *decoded = g_base64_decode(encoded, &len);

	return g_bytes_new_take(decoded, len);
}

/* Sets `exponent` to `d` modulo `prime` - 1. In a damaged key, that does not undo `e`. */
GS_MUST_CHECK static bool reduce(BIGNUM *exponent, const BIGNUM *d, const BIGNUM *e,
				 const BIGNUM *prime, BN_CTX *scratch)
{
	g_autoptr(BIGNUM) less = BN_new();
	g_autoptr(BIGNUM) product = BN_new();

	return BN_sub(less, prime, BN_value_one()) && BN_mod(exponent, d, less, scratch) &&
	       BN_mod_mul(product, exponent, e, less, scratch) && BN_is_one(product);
}

/* Reads the secret numbers, which follow the public `n` and `e`. */
GS_MUST_CHECK static EVP_PKEY *take_rsa(Cursor *cursor, const BIGNUM *n, const BIGNUM *e)
{
	g_autoptr(BIGNUM) d = take_integer(cursor);
	/* OpenPGP gives the inverse of its first prime, and OpenSSL wants that of its second. */
	g_autoptr(BIGNUM) q = take_integer(cursor);
	g_autoptr(BIGNUM) p = take_integer(cursor);
	g_autoptr(BIGNUM) inverse = take_integer(cursor);
	g_autoptr(BIGNUM) dp = BN_new();
	g_autoptr(BIGNUM) dq = BN_new();
	g_autoptr(BIGNUM) product = BN_new();
	g_autoptr(BN_CTX) scratch = BN_CTX_new();
	g_autoptr(OSSL_PARAM_BLD) builder = OSSL_PARAM_BLD_new();

	if (!d || !p || !q || !inverse || !BN_mul(product, p, q, scratch) ||
	    BN_cmp(product, n) != 0 || !reduce(dp, d, e, p, scratch) ||
	    !reduce(dq, d, e, q, scratch))
		return NULL;
	OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, n);
	OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, e);
	OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_D, d);
	OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_FACTOR1, p);
	OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_FACTOR2, q);
	OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_EXPONENT1, dp);
	OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_EXPONENT2, dq);
	OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_COEFFICIENT1, inverse);

	g_autoptr(OSSL_PARAM) parameters = OSSL_PARAM_BLD_to_param(builder);
	g_autoptr(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
	EVP_PKEY *rsa = NULL;

	if (EVP_PKEY_fromdata_init(context) > 0)
		EVP_PKEY_fromdata(context, &rsa, EVP_PKEY_KEYPAIR, parameters);
	return rsa;
}

GsRsaKey *gs_rsa_key_parse(GBytes *exported)
{
	g_autoptr(GBytes) packets = without_armor(exported);
	Cursor cursor = { g_bytes_get_data(packets, NULL), g_bytes_get_size(packets), 0 };
	uint32_t header = take_number(&cursor, 3) >> 16;
	size_t start = cursor.at;
	GsRsaKey key;

	if ((header != SECRET_KEY_PACKET && header != NEW_SECRET_KEY_PACKET) ||
	    take_number(&cursor, 1) != VERSION)
		return NULL;
	/* The key's creation time is not needed. */
	take_number(&cursor, 4);
	if (take_number(&cursor, 1) != ALGORITHM_RSA)
		return NULL;

	g_autoptr(BIGNUM) n = take_integer(&cursor);
	g_autoptr(BIGNUM) e = take_integer(&cursor);
	g_autoptr(GByteArray) public = g_byte_array_new();

	if (!n || !e)
		return NULL;
	put_number(public, PUBLIC_KEY_PACKET, 1);
	put_number(public, cursor.at - start, 2);
	g_byte_array_append(public, cursor.data + start, cursor.at - start);
	SHA1(public->data, public->len, key.fingerprint);

	bool is_protected = take_number(&cursor, 1) != 0;

	if (is_protected)
		return NULL;
	key.rsa = take_rsa(&cursor, n, e);
	if (!key.rsa)
		return NULL;
	return g_memdup2(&key, sizeof key);
}

char *gs_rsa_key_fingerprint(const GsRsaKey *key)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < sizeof key->fingerprint; i++)
		g_string_append_printf(text, "%02X", key->fingerprint[i]);
	return g_string_free(text, FALSE);
}

void gs_rsa_key_free(GsRsaKey *key)
{
	if (!key)
		return;
	EVP_PKEY_free(key->rsa);
	g_free(key);
}

static void put_subpacket_header(GByteArray *out, uint8_t type, size_t len)
{
	put_number(out, len + 1, 1);
	put_number(out, type, 1);
}

/* Returns the part of the signature packet that the signature itself covers. */
static GByteArray *signed_fields(const GsRsaKey *key, bool is_text, int64_t time)
{
	GByteArray *out = g_byte_array_new();

	g_byte_array_append(out, (uint8_t[]){ VERSION, is_text, ALGORITHM_RSA, ALGORITHM_SHA256 },
			    4);
	put_number(out, (3 + sizeof key->fingerprint) + (2 + 4), 2);
	put_subpacket_header(out, ISSUER_FINGERPRINT, 1 + sizeof key->fingerprint);
	put_number(out, VERSION, 1);
	g_byte_array_append(out, key->fingerprint, sizeof key->fingerprint);
	put_subpacket_header(out, CREATION_TIME, 4);
	put_number(out, time, 4);
	return out;
}

GS_MUST_CHECK static bool digest_signed(GsSource *data, const GByteArray *fields, uint8_t *digest,
					GError **error)
{
	g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
	g_autofree char *buffer = g_malloc(BUFFER_SIZE);
	ssize_t count;

	EVP_DigestInit_ex(context, EVP_sha256(), NULL);
	while ((count = data->read(data, buffer, BUFFER_SIZE, error)) > 0)
		EVP_DigestUpdate(context, buffer, count);
	EVP_DigestUpdate(context, fields->data, fields->len);
	EVP_DigestUpdate(context, (uint8_t[]){ VERSION, 0xff, 0, 0, 0, fields->len }, 6);
	EVP_DigestFinal_ex(context, digest, NULL);
	return count == 0;
}

GS_MUST_CHECK static bool put_signature(GByteArray *out, const GsRsaKey *key, const uint8_t *digest,
					GError **error)
{
	g_autoptr(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new(key->rsa, NULL);
	size_t len = EVP_PKEY_get_size(key->rsa);
	g_autofree uint8_t *value = g_malloc(len);

	/* The result is verified, because a damaged key signs too, and clients would refuse it. */
	if (EVP_PKEY_sign_init(context) <= 0 ||
	    EVP_PKEY_CTX_set_signature_md(context, EVP_sha256()) <= 0 ||
	    EVP_PKEY_sign(context, value, &len, digest, SHA256_DIGEST_LENGTH) <= 0 ||
	    EVP_PKEY_verify_init(context) <= 0 ||
	    EVP_PKEY_CTX_set_signature_md(context, EVP_sha256()) <= 0 ||
	    EVP_PKEY_verify(context, value, len, digest, SHA256_DIGEST_LENGTH) <= 0)
		return gs_fail(error, GS_ERROR_FAILED, "the signing key is damaged");

	g_autoptr(BIGNUM) number = BN_bin2bn(value, len, NULL);

	put_number(out, BN_num_bits(number), 2);
	g_byte_array_append(out, value + len - BN_num_bytes(number), BN_num_bytes(number));
	return true;
}

GBytes *gs_rsa_key_sign(const GsRsaKey *key, GsSource *data, bool is_text, int64_t time,
			GError **error)
{
	g_autoptr(GByteArray) body = signed_fields(key, is_text, time);
	uint8_t digest[SHA256_DIGEST_LENGTH];

	if (!digest_signed(data, body, digest, error))
		return NULL;
	put_number(body, 2 + KEY_ID_SIZE, 2);
	put_subpacket_header(body, ISSUER, KEY_ID_SIZE);
	g_byte_array_append(body, key->fingerprint + sizeof key->fingerprint - KEY_ID_SIZE,
			    KEY_ID_SIZE);
	g_byte_array_append(body, digest, 2);
	if (!put_signature(body, key, digest, error))
		return NULL;
	g_byte_array_prepend(body, (uint8_t[]){ SIGNATURE_PACKET, body->len >> 8, body->len }, 3);
	return g_byte_array_free_to_bytes(g_steal_pointer(&body));
}
