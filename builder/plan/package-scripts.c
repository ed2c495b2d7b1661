#include "builder/base/array.h"
#include "builder/plan/package-builder.h"
#include "builder/recipe/template.h"

static char *script_path(const char *folder, GsPhase phase)
{
	return g_strdup_printf("scripts/%s/%s.sh", folder, gs_phase_names[phase]);
}

/* Appends the hook's part to each phase's text. */
static bool add_hook(const GsPackageBuilder *builder, const char *hook, GPtrArray *texts,
		     GError **error)
{
	bool exists = false;

	for (GsPhase phase = 0; phase < GS_PHASE_COUNT; phase++) {
		g_autofree char *path = script_path(hook, phase);

		if (!gs_specs_get(gs_scope_evidence(builder->scope)->specs, path, NULL))
			continue;

		g_autofree char *text = gs_template_expand_file(path, builder->scope, error);
		char *joined = texts->pdata[phase];

		if (!text)
			return false;
		exists = true;
		if (*g_strchomp(text)) {
			texts->pdata[phase] =
				g_strconcat(joined, *joined ? "\n\n" : "", text, NULL);
			g_free(joined);
		}
	}
	return exists || gs_yaml_fail(gs_yaml_get(builder->recipe, "hooks"), error,
				      "scripts/%s holds no script of any phase", hook);
}

/* Sets the fact, and tells whether the frame would gain anything from it. */
static bool offer(GsScope *scope, const GsSpecFile *frame, const char *name, const char *text)
{
	g_autofree char *tag = g_strconcat("{{", name, "}}", NULL);

	gs_scope_set(scope, name, text);
	return *text && strstr(frame->text, tag);
}

static bool write_script(GsPackageBuilder *builder, GsFormat format, GsPhase phase,
			 const GPtrArray *texts, GError **error)
{
	g_autofree char *path = script_path(gs_format_names[format], phase);
	const GsSpecFile *frame =
		gs_specs_get(gs_scope_evidence(builder->scope)->specs, path, NULL);
	g_autoptr(GsScope) scope = gs_scope_nest(builder->scope, NULL);

	if (!frame)
		return true;

	bool needed = offer(scope, frame, "hooks", texts->pdata[phase]);

	for (GsPhase other = 0; other < GS_PHASE_COUNT; other++) {
		g_autofree char *name = g_strconcat("hooks_", gs_phase_names[other], NULL);

		needed |= offer(scope, frame, g_strdelimit(name, "-", '_'), texts->pdata[other]);
	}
	if (needed)
		builder->package->scripts[phase] = gs_template_expand_file(path, scope, error);
	return !needed || builder->package->scripts[phase];
}

bool gs_package_builder_write_scripts(GsPackageBuilder *builder, GsFormat format, GError **error)
{
	g_autoptr(GPtrArray) hooks = gs_array_new(g_free);
	g_autoptr(GPtrArray) texts = gs_array_new(g_free);

	for (GsPhase phase = 0; phase < GS_PHASE_COUNT; phase++)
		g_ptr_array_add(texts, g_strdup(""));
	if (!gs_items_expand(gs_yaml_get(builder->recipe, "hooks"), builder->scope, hooks, error))
		return false;
	gs_array_foreach (const char, hook, hooks)
		if (!add_hook(builder, hook, texts, error))
			return false;
	for (GsPhase phase = 0; phase < GS_PHASE_COUNT; phase++)
		if (!write_script(builder, format, phase, texts, error))
			return false;
	return true;
}
