#include "repo/index/as-is-reader.h"

#include "builder/base/text.h"
#include "builder/input/checksum-filter.h"
#include "builder/input/walk.h"
#include "repo/core/names.h"
#include "repo/index/deb-stanza.h"
#include "repo/index/file-list.h"

#include <createrepo_c/createrepo_c.h>
#include <inttypes.h>

#define RPM_WORD "[A-Za-z0-9._+~^]{1,100}"

enum {
	/* RPMTAG_RPMFORMAT, which only rpm 6 writes. */
	TAG_RPM_FORMAT = 5114,
	MAX_DKMS_CONF_SIZE = 64 << 10
};

typedef struct {
	GsInputVisitor visitor;
	GsListing *listing;
	GString *files;
} Reader;

static void set_fact(GsListing *listing, const char *name, const char *text)
{
	g_hash_table_insert(listing->hints, g_strdup(name),
			    g_utf8_make_valid(text ? text : "", -1));
}

GS_MUST_CHECK static bool enter(GsInputVisitor *visitor, const GsInputContainer *container,
				GError **error G_GNUC_UNUSED)
{
	gs_listing_add_container(((Reader *)visitor)->listing, container, -1);
	return true;
}

/* Debian registers the driver with DKMS as nvidia-current, nvidia-tesla-470 and so on. */
GS_MUST_CHECK static bool read_dkms_conf(GsListing *listing, const char *path, GsSource *content,
					 GError **error)
{
	g_autofree char *text = g_malloc0(MAX_DKMS_CONF_SIZE + 1);

	if (gs_source_read_full(content, text, MAX_DKMS_CONF_SIZE, error) < 0)
		return false;

	g_auto(GStrv) parts = g_regex_split_simple(
		"^BUILD_DEPENDS.*?\\b(nvidia-(?:current|tesla|legacy|open)[\\w-]*)", text,
		G_REGEX_RAW | G_REGEX_MULTILINE, 0);

	if (g_strv_length(parts) > 1) {
		set_fact(listing, GS_AS_IS_DKMS_CONF, path);
		set_fact(listing, GS_AS_IS_DKMS_NEEDS, parts[1]);
	}
	return true;
}

GS_MUST_CHECK static bool add_member(GsInputVisitor *visitor, const GsInputMember *member,
				     GsSource *content, GError **error)
{
	const Reader *self = (Reader *)visitor;

	gs_file_list_note_member(self->files, member);
	if (content && g_pattern_match_simple("usr/src/*/dkms.conf", member->path) &&
	    !read_dkms_conf(self->listing, member->path, content, error))
		return false;
	return !content || gs_source_drain(content, UINT64_MAX, error);
}

GS_MUST_CHECK static bool leave(GsInputVisitor *visitor, const char *verified,
				GError **error G_GNUC_UNUSED)
{
	GsContainer *container = ((Reader *)visitor)->listing->containers->pdata[0];

	container->verified = g_strdup(verified ? verified : "");
	return true;
}

/* The input layer would also open an archive, or a package that is compressed once more. */
GS_MUST_CHECK static bool require_package(const char *path, GError **error)
{
	g_autoptr(GsSource) file = gs_source_new_file(path, 0, error);
	uint8_t start[32];
	ssize_t len = file ? gs_source_read_full(file, start, sizeof start, error) : -1;

	return len >= 0 &&
	       (gs_is_deb(start, len) || gs_is_rpm(start, len) ||
		gs_fail(error, GS_ERROR_UNRECOGNISED, "it is neither a deb nor an rpm"));
}

static void set_field(GsListing *listing, const char *name, const char *stanza, const char *field)
{
	g_autofree char *value = gs_stanza_field(stanza, field);

	set_fact(listing, name, value);
}

GS_MUST_CHECK static bool describe_deb(const Reader *self, const char *path, GError **error)
{
	g_autoptr(GHashTable) control_files = gs_deb_read_control_files(path, NULL);

	if (!control_files)
		return gs_fail_damaged(error, "its control files are unreadable");

	g_autofree char *stanza =
		gs_deb_stanza_from_control(g_hash_table_lookup(control_files, "control"), error);

	if (!stanza)
		return false;
	set_field(self->listing, GS_AS_IS_NAME, stanza, "Package");
	set_field(self->listing, GS_AS_IS_VERSION, stanza, "Version");
	set_field(self->listing, GS_AS_IS_ARCHITECTURE, stanza, "Architecture");
	set_field(self->listing, GS_AS_IS_SUMMARY, stanza, "Description");
	set_fact(self->listing, GS_AS_IS_STANZA, stanza);
	set_fact(self->listing, GS_AS_IS_FILES, self->files->str);
	if (gs_deb_uses_zstd(path))
		set_fact(self->listing, GS_AS_IS_ZSTD, "yes");
	return true;
}

GS_MUST_CHECK static bool set_tag(GsListing *listing, const char *name, const char *text,
				  const char *pattern, GError **error)
{
	set_fact(listing, name, text);
	return g_regex_match_simple(pattern, gs_as_is_fact(listing, name), G_REGEX_RAW, 0) ||
	       gs_fail(error, GS_ERROR_BAD_INPUT, "\"%.120s\" is not a valid %s",
		       gs_as_is_fact(listing, name), name);
}

/* Sets *start to the offset of the main header. */
GS_MUST_CHECK static bool describe_rpm(GsListing *listing, const char *path, uint64_t *start,
				       GError **error)
{
	g_auto(Header) header = gs_rpm_read_header(path, NULL);

	*start = header ? cr_get_header_byte_range(path, NULL).start : 0;
	if (*start == 0)
		return gs_fail_damaged(error, "rpm does not accept its header");
	if (headerIsSource(header))
		return gs_fail(error, GS_ERROR_FOREIGN, "it is a source rpm");
	if (headerGetNumber(header, TAG_RPM_FORMAT) > 4)
		return gs_fail(error, GS_ERROR_BAD_INPUT,
			       "it has rpm's format 6, and only format 4 can be signed");

	g_autofree char *version = headerGetAsString(header, RPMTAG_EVR);
	g_autofree char *size =
		g_strdup_printf("%" PRIu64, headerGetNumber(header, RPMTAG_LONGARCHIVESIZE));

	set_fact(listing, GS_AS_IS_ARCHITECTURE, headerGetString(header, RPMTAG_ARCH));
	set_fact(listing, GS_AS_IS_SUMMARY, headerGetString(header, RPMTAG_SUMMARY));
	set_fact(listing, GS_AS_IS_PAYLOAD_SIZE, size);
	if (g_strcmp0(headerGetString(header, RPMTAG_PAYLOADCOMPRESSOR), "zstd") == 0)
		set_fact(listing, GS_AS_IS_ZSTD, "yes");
	return set_tag(listing, GS_AS_IS_NAME, headerGetString(header, RPMTAG_NAME),
		       "^[A-Za-z0-9][A-Za-z0-9._+-]{0,99}\\z", error) &&
	       set_tag(listing, GS_AS_IS_VERSION,
		       gs_name_without_zero_epoch(version ? version : ""),
		       "^(\\d{1,10}:)?(?=.{3,120}\\z)" RPM_WORD "-" RPM_WORD "\\z", error);
}

/* Only the format's own spelling will do, since its clients know no other. */
static bool is_served(GsFormat format, const char *architecture)
{
	gs_architecture_foreach (each)
		if (g_str_equal(architecture, gs_name_architecture(format, each)))
			return true;
	return g_str_equal(architecture, gs_name_for_all(format));
}

GS_MUST_CHECK static bool check_identity(const GsListing *listing, GError **error)
{
	const char *architecture = gs_as_is_fact(listing, GS_AS_IS_ARCHITECTURE);
	const char *name = gs_as_is_fact(listing, GS_AS_IS_NAME);

	if (!is_served(gs_as_is_format(listing), architecture)) {
		g_autofree char *shown = g_strndup(architecture, 40);

		return gs_fail_foreign(error, shown);
	}
	return !gs_name_is_reserved(name) ||
	       gs_fail(error, GS_ERROR_BAD_INPUT,
		       "the name %s is kept for the packages that gpu-stack makes", name);
}

GsListing *gs_as_is_read(const char *path, GsProgress *progress, GError **error)
{
	g_autoptr(GsListing) listing = gs_listing_new();
	g_autoptr(GString) files = g_string_new(NULL);
	g_autoptr(GsNestingPatterns) none = gs_nesting_patterns_new();
	Reader self = { { enter, add_member, leave }, listing, files };
	GsInputIdentity identity;
	uint64_t start = 0;

	if (!require_package(path, error) ||
	    !gs_input_read(path, none, &self.visitor, progress, &identity, error) ||
	    !(gs_as_is_format(listing) == GS_DEB ? describe_deb(&self, path, error)
						 : describe_rpm(listing, path, &start, error)) ||
	    !check_identity(listing, error))
		return NULL;

	const GsMember content = { .path = g_strdup("package"),
				   .type = GS_FILE,
				   .size = identity.size - start };

	g_ptr_array_add(((GsContainer *)listing->containers->pdata[0])->members,
			g_memdup2(&content, sizeof content));
	memcpy(listing->id, identity.sha256, sizeof listing->id);
	listing->size = identity.size;
	return g_steal_pointer(&listing);
}

/* A package keeps its compression, so the store's xz would cost time and save nothing. */
GsListing *gs_as_is_import(GsStore *store, const char *path, const GsImportOptions *options,
			   GError **error)
{
	g_autoptr(GsListing) listing = gs_as_is_read(path, options->progress, error);
	g_autoptr(GsSource) file = listing ? gs_source_new_file(path, 0, error) : NULL;

	if (!file)
		return NULL;

	GsMember *content = (GsMember *)gs_as_is_content(listing);
	g_autoptr(GsDigest) digest = gs_digest_new(GS_SHA256);
	g_autoptr(GsSource) hashed = gs_source_new_hashing(file, digest, NULL);
	g_autoptr(GsSource) before = gs_source_new_slice(hashed, listing->size - content->size);
	g_autoptr(GsSource) kept = gs_source_new_slice(hashed, content->size);
	const GsImportOptions fast = { GS_GZIP, options->jobs, NULL };
	char sha256[GS_SHA256_SIZE];

	if (!gs_source_drain(before, UINT64_MAX, error) ||
	    !gs_store_add(store, kept, content->size, &fast, content->sha256, error))
		return NULL;
	gs_digest_finish(digest, sha256);
	if (g_str_equal(sha256, listing->id))
		return g_steal_pointer(&listing);
	gs_store_discard(store);
	gs_fail(error, GS_ERROR_BAD_INPUT, "it changed while it was read");
	return NULL;
}
