/*
 * This target fuzzes runfile headers, the decoders, and the tar, deb and rpm readers. Whatever they
 * accept must have only clean names.
 */
#include "builder/base/array.h"
#include "builder/input/walk.h"
#include "builder/scan/nested-downloads.h"

static bool enter(GsInputVisitor *self G_GNUC_UNUSED, const GsInputContainer *container,
		  GError **error G_GNUC_UNUSED)
{
	g_assert(g_utf8_validate(container->label, -1, NULL) && !strchr(container->label, '\033'));
	return true;
}

static bool member(GsInputVisitor *self G_GNUC_UNUSED, const GsInputMember *found,
		   GsSource *content, GError **error)
{
	g_autofree char *framed = g_strconcat("/", found->path, "/", NULL);

	g_assert(!strstr(framed, "//") && !strstr(framed, "/../") && !strchr(framed, '\n'));
	return !content || gs_source_drain(content, found->size, error);
}

static bool leave(GsInputVisitor *self G_GNUC_UNUSED, const char *verified G_GNUC_UNUSED,
		  GError **error G_GNUC_UNUSED)
{
	return true;
}

static const GsNestingPatterns *built_in_patterns(void)
{
	static GsNestingPatterns *patterns;

	if (!patterns) {
		g_autoptr(GsSpecs) specs = gs_specs_open(NULL, NULL);

		patterns = gs_nested_downloads_load(specs, NULL);
	}
	return patterns;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GsSource) source = gs_source_new_memory(data, size);
	g_autoptr(GsPeekStream) stream = gs_peek_stream_new(source, size);
	g_autoptr(GPtrArray) verified = gs_array_new(g_free);
	g_autoptr(GError) error = NULL;
	GsInputVisitor visitor = { enter, member, leave };
	/* The limit is low, because a sparse member of the usual limit would only waste time. */
	GsWalk walk = { .patterns = built_in_patterns(),
			.visitor = &visitor,
			.bytes_left = 16 << 20 };
	bool done = gs_container_read(&(GsLevel){ &walk, "input", "", verified }, stream, &error);

	g_assert(done == (error == NULL));
	return 0;
}
