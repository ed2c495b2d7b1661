/* Follows a product recipe from one whole to one group of packages. */
#pragma once

#include "builder/plan/source.h"

typedef struct {
	const GsRecipes *recipes;
	GsStore *store;
	const GsWhole *whole;
	/* Text by name, over the whole's own facts; may be NULL. */
	GHashTable *facts;
} GsProductJob;

/* A group with its name, version and downloads, and no packages yet. */
GsGroup *gs_product_begin(const GsProductJob *job, GError **error);
/* Adds the packages. Unless `offers` is NULL, it gets a string "WORD NAME" for each `offer`. */
bool gs_product_complete(const GsProductJob *job, GsGroup *group, GPtrArray *offers,
			 GError **error);
/* A fact as the product's recipe sees it; empty when there is none. */
char *gs_product_fact(const GsProductJob *job, const char *name, GError **error);
