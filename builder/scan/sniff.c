#include "builder/scan/sniff.h"

#include "builder/base/text.h"
#include "builder/recipe/component.h"
#include "builder/recipe/matching.h"

typedef struct {
	GsInputVisitor visitor;
	/* Its members have only a path and a type. */
	GsListing *listing;
	/* The index of the container being read, or -1. */
	int current;
	bool is_nvidias;
} Sniffer;

/* Browsers add the last four endings. A name may also end in a version, or in "_linux". */
bool gs_sniff_name(const GsRecipes *recipes, const char *path)
{
	const char *name = gs_path_name(path);

	return gs_recipes_expect_name(recipes, name) && strpbrk(name, G_CSET_DIGITS) &&
	       !g_regex_match_simple("\\.(?!(run|tar|t?[gx]z|bz2|zst|zip|deb|rpm|conda|html?|part|"
				     "crdownload|solitairetheme8)$)[a-z][a-z\\d]*$",
				     name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A runfile's label is enough, and stopping here spares reading gigabytes twice. */
GS_MUST_CHECK static bool enter(GsInputVisitor *visitor, const GsInputContainer *container,
				GError **error)
{
	Sniffer *self = (Sniffer *)visitor;

	gs_listing_add_container(self->listing, container, self->current);
	self->current = self->listing->containers->len - 1;
	self->is_nvidias = g_str_has_prefix(container->label, "NVIDIA ");
	return !self->is_nvidias || gs_fail(error, GS_ERROR_FAILED, "it is NVIDIA's");
}

GS_MUST_CHECK static bool add_member(GsInputVisitor *visitor, const GsInputMember *from,
				     GsSource *content G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	Sniffer *self = (Sniffer *)visitor;
	const GsContainer *container = self->listing->containers->pdata[self->current];
	GsMember *member = g_new(GsMember, 1);

	*member = (GsMember){ .path = g_strdup(from->path), .type = from->type };
	g_ptr_array_add(container->members, member);
	return true;
}

GS_MUST_CHECK static bool leave(GsInputVisitor *visitor, const char *verified G_GNUC_UNUSED,
				GError **error G_GNUC_UNUSED)
{
	Sniffer *self = (Sniffer *)visitor;
	const GsContainer *container = self->listing->containers->pdata[self->current];

	self->current = container->parent;
	return true;
}

/* A runfile that is damaged within its header gives no container, but may still have its label. */
static bool has_nvidias_label(const char *path)
{
	static const char label[] = "\nlabel=\"NVIDIA ";
	g_autoptr(GsSource) file = gs_source_new_file(path, 0, NULL);
	char start[4096];
	ssize_t len = file ? gs_source_read_full(file, start, sizeof start, NULL) : -1;

	return len > 0 && memmem(start, len, label, strlen(label));
}

bool gs_sniff_content(const GsRecipes *recipes, const GsNestingPatterns *patterns, const char *path,
		      GError **error)
{
	g_autoptr(GsListing) listing = gs_listing_new();
	Sniffer sniffer = { { enter, add_member, leave }, listing, -1, false };
	g_autoptr(GError) failure = NULL;
	GsInputIdentity identity;
	bool is_whole = gs_input_read(path, patterns, &sniffer.visitor, NULL, &identity, &failure);

	if (sniffer.is_nvidias || gs_listing_fits_a_recipe(listing, recipes) ||
	    (g_error_matches(failure, GS_ERROR, GS_ERROR_BAD_INPUT) && has_nvidias_label(path)))
		return true;
	if (is_whole)
		gs_fail_unrecognised(recipes, listing, error);
	else
		g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}
