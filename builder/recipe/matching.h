/* This module tries a download recipe's `format`, `label`, `match` and `unless` on a container. */
#pragma once

#include "builder/recipe/recipes.h"
#include "builder/store/listing.h"

/* A container that recipes are being tried on. */
typedef struct {
	const GsListing *listing;
	/* The container's position in the listing. */
	int index;
	/* Each of its GsMember but macOS metadata and the folders that other members imply. */
	GPtrArray *members;
	/* How much of each path the top folders take. */
	size_t skipped;
} GsCandidate;

GsCandidate gs_candidate_new(const GsListing *listing, int index);
void gs_candidate_clear(GsCandidate *candidate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GsCandidate, gs_candidate_clear)

/* Tries the recipe at the top and inside each folder that holds everything, and sets `skipped`. */
bool gs_candidate_fits(GsCandidate *candidate, const GsRecipe *recipe);
/* Tells whether any recipe fits any container. It needs the members' paths, but no content. */
bool gs_listing_fits_a_recipe(const GsListing *listing, const GsRecipes *recipes);

bool gs_is_macos_metadata(const char *path);
