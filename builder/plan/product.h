/* Follows a product recipe from one whole to one group of packages. */
#pragma once

#include "builder/plan/source.h"

typedef struct {
	const GsRecipes *recipes;
	GsStore *store;
	const GsSourceTree *source;
	/* Text by name, over the whole's own facts; may be NULL. */
	GHashTable *facts;
} GsProductJob;

/* A group with its name, version and downloads, and no packages yet. */
GS_MUST_CHECK GsGroup *gs_product_begin(const GsProductJob *job, GError **error);
/* Adds the packages. Unless `offers` is NULL, it gets a string "WORD NAME" for each `offer`. */
GS_MUST_CHECK bool gs_product_complete(const GsProductJob *job, GsGroup *group, GPtrArray *offers,
				       GError **error);
/* A fact as the product's recipe sees it; empty when there is none. */
GS_MUST_CHECK char *gs_product_fact(const GsProductJob *job, const char *name, GError **error);
