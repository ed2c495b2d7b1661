/*
 * This module checks, when recipes are loaded, that all they refer to exists: facts, templates,
 * hooks, tables and their columns, probes and hints. So a misspelling is an error whether or not a
 * download reaches it. A reference that is itself made from facts is checked when it is used.
 */
#pragma once

#include "builder/recipe/recipe.h"

typedef struct GsReferences GsReferences;

/* `common_facts` is the set of facts that any recipe may name. Both arguments are borrowed. */
GsReferences *gs_references_new(const GsSpecs *specs, GHashTable *common_facts);
void gs_references_free(GsReferences *references);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GsReferences, gs_references_free)

/* `product` is the one that a download recipe feeds, or NULL. */
GS_MUST_CHECK bool gs_references_check_recipe(GsReferences *references, const GsRecipe *recipe,
					      const GsRecipe *product, GError **error);
/* Checks formats.yaml and the frames. They serve every product, so may name any `known_facts`. */
GS_MUST_CHECK bool gs_references_check_formats(GsReferences *references, const GsYaml *formats,
					       GHashTable *known_facts, GError **error);

/*
 * Fails for the first use of a fact that none of the checked recipes could supply. It comes last,
 * since a line that several recipes share may test a fact that only one of them has.
 */
GS_MUST_CHECK bool gs_references_finish(GsReferences *references, GError **error);
