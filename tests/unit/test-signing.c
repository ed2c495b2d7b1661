/* These tests have GnuPG judge the signatures that are made in this process. */
#include "builder/base/array.h"
#include "builder/sign/gnupg-home.h"
#include "builder/sign/keyring.h"
#include "builder/sign/openpgp-rsa.h"
#include "builder/sign/signer.h"

static GsKeyring *keyring;
static GsKey *key;
static GBytes *secret;
/* The time is a day ahead, because GnuPG's clock runs on if it is frozen at the present second. */
static int64_t signing_time;

static void test_signatures_equal_gnupgs(void)
{
	g_autoptr(GsRsaKey) plain = gs_rsa_key_parse(secret);

	g_assert_nonnull(plain);
	g_assert_true(gs_keyring_prepare_signing(keyring, signing_time, NULL));
	for (unsigned i = 0; i < 6; i++) {
		g_autofree char *text = g_strnfill(i * 70000, 'x');
		bool is_text = i == 0;
		g_autoptr(GsSource) ours = gs_source_new_memory(text, strlen(text));
		g_autoptr(GsSource) theirs = gs_source_new_memory(text, strlen(text));
		g_autoptr(GBytes) made = gs_rsa_key_sign(plain, ours, is_text, signing_time, NULL);
		g_autoptr(GBytes) expected =
			gs_keyring_sign(keyring, key->fingerprint, theirs, is_text, NULL);

		g_assert_true(g_bytes_equal(made, expected));
	}
}

static void test_clear_text_survives(void)
{
	static const char *const cases[][2] = {
		{ "one\n", "one\n" },
		{ "no final newline", "no final newline\n" },
		{ "\n-----BEGIN PGP SIGNATURE-----\n\nend\n",
		  "\n-----BEGIN PGP SIGNATURE-----\n\nend\n" },
		{ "blanks \t\r\nend\n", "blanks\nend\n" },
	};
	g_autoptr(GsSigner) signer = gs_signer_new(key->created);
	g_autoptr(GPtrArray) trusted = gs_array_new(g_free);

	gs_strings_add(trusted, key->fingerprint);
	g_assert_true(gs_signer_add_key(signer, secret, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(GBytes) framed =
			gs_signer_sign_text(signer, cases[i][0], GS_SIGN_CLEAR, NULL);
		g_autoptr(GBytes) text = gs_keyring_verify(keyring, framed, NULL, trusted, &error);

		g_assert_no_error(error);
		g_assert_cmpmem(g_bytes_get_data(text, NULL), g_bytes_get_size(text), cases[i][1],
				strlen(cases[i][1]));
	}
}

static void test_a_cut_key_is_not_used(void)
{
	g_autofree char *text = g_strndup(g_bytes_get_data(secret, NULL), g_bytes_get_size(secret));
	size_t len;
	g_autofree void *packets = g_base64_decode(strstr(text, "\n\n"), &len);

	/* The secret numbers of RSA-4096 end after about 1,800 bytes. */
	for (size_t cut = 0; cut < 1800; cut += 7) {
		g_autoptr(GBytes) part = g_bytes_new(packets, cut);

		g_assert_null(gs_rsa_key_parse(part));
	}
}

/* Returns what gpg printed. */
static char *run_gpg(const char *home, const char *arguments)
{
	g_autofree char *quoted = g_shell_quote(home);
	g_autofree char *command = g_strdup_printf(
		"gpg --homedir %s --quiet --batch --pinentry-mode loopback --passphrase word %s",
		quoted, arguments);
	char *printed = NULL;
	int status = -1;

	g_spawn_command_line_sync(command, &printed, NULL, &status, NULL);
	g_assert_cmpint(status, ==, 0);
	return printed;
}

static GsSigner *signer_with_passphrase(void)
{
	GsTemporaryFolder *home = gs_gnupg_home_new(NULL);
	const char *path = gs_temporary_folder_path(home);
	g_autofree char *passphrase_file = g_build_filename(path, "passphrase", NULL);

	g_free(run_gpg(path, "--quick-generate-key lab rsa2048 sign never"));

	g_autofree char *armored = run_gpg(path, "--armor --export-secret-keys");
	g_autoptr(GBytes) exported = g_bytes_new(armored, strlen(armored));
	GsSigner *signer = gs_signer_new(signing_time);

	g_assert_true(g_file_set_contents(passphrase_file, "word", -1, NULL));
	g_setenv("GPU_STACK_PASSPHRASE_FILE", passphrase_file, TRUE);
	g_assert_true(gs_signer_add_key(signer, exported, NULL));
	g_unsetenv("GPU_STACK_PASSPHRASE_FILE");
	gs_temporary_folder_free(home);
	return signer;
}

static void *sign_a_text(void *signer)
{
	g_autoptr(GError) error = NULL;
	GBytes *signature = gs_signer_sign_text(signer, "text", GS_SIGN_ARMORED, &error);

	g_assert_no_error(error);
	return signature;
}

static void test_many_threads_share_a_key_with_a_passphrase(void)
{
	g_autoptr(GsSigner) signer = signer_with_passphrase();
	GThread *threads[24];

	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
		threads[i] = g_thread_new(NULL, sign_a_text, signer);

	g_autoptr(GBytes) first = g_thread_join(threads[0]);

	for (size_t i = 1; i < G_N_ELEMENTS(threads); i++) {
		g_autoptr(GBytes) other = g_thread_join(threads[i]);

		g_assert_true(g_bytes_equal(first, other));
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	keyring = gs_keyring_new(NULL);
	key = gs_keyring_generate(keyring, "test", &secret, NULL);
	signing_time = key->created + G_TIME_SPAN_DAY / G_TIME_SPAN_SECOND;
	g_test_add_func("/signing/equal-gnupgs", test_signatures_equal_gnupgs);
	g_test_add_func("/signing/clear-text", test_clear_text_survives);
	g_test_add_func("/signing/cut-key", test_a_cut_key_is_not_used);
	g_test_add_func("/signing/many-threads", test_many_threads_share_a_key_with_a_passphrase);

	int status = g_test_run();

	g_bytes_unref(secret);
	gs_key_free(key);
	gs_keyring_free(keyring);
	return status;
}
