/* Tests that a manifest survives a round trip, and that bad lines and paths are refused. */
#include "repo/core/manifest.h"

#define DIGEST "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define VALID_MANIFEST                                                                             \
	"format 1\nserial 3\nkey AB retired\nkey CD signs\nchannel stable 2\nname paper 2\n"       \
	"file " DIGEST " 5000000000 1 deb/pool/main/a_1+b~c-1_amd64.deb\n"                         \
	"file " DIGEST " 7 2 snapshots/2/deb/dists/stable/InRelease\n"

static GsManifest *parse(const char *text, GError **error)
{
	g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));

	return gs_manifest_parse(bytes, error);
}

static void test_round_trip(void)
{
	g_autoptr(GsManifest) manifest = parse(VALID_MANIFEST, NULL);
	g_autofree char *text = gs_manifest_text(manifest);

	g_assert_cmpstr(text, ==, VALID_MANIFEST);
}

#define FILE_AT(path) "file " DIGEST " 1 1 " path

static void test_bad_lines_are_refused(void)
{
	static const char *const lines[] = {
		FILE_AT("../keys/x.asc"),
		FILE_AT("/etc/x.conf"),
		FILE_AT("deb/pool/../../../lock"),
		FILE_AT("deb/pool/"),
		FILE_AT("deb/dists/stable/InRelease"),
		FILE_AT("snapshots/paper/deb/dists/x"),
		FILE_AT("snapshots/2/deb/pool/x.deb"),
		FILE_AT("snapshots/02/deb/dists/x"),
		FILE_AT("deb"),
		FILE_AT(""),
		"file ../../../x 1 1 setup.sh",
		"name ../x 2",
		"name other 9",
		"channel testing 9",
		"format 2",
		"serial -1",
		"surprise",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		g_autofree char *text = g_strconcat(VALID_MANIFEST, lines[i], "\n", NULL);
		g_autoptr(GError) error = NULL;

		g_test_message("%s", lines[i]);
		g_assert_null(parse(text, &error));
		g_assert_nonnull(error);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/manifest/round-trip", test_round_trip);
	g_test_add_func("/manifest/bad-lines", test_bad_lines_are_refused);
	return g_test_run();
}
