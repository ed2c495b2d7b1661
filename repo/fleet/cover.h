/* Solves set cover: it finds the smallest set of candidates that serves every element. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	size_t elements, candidates;
	/* The index is candidate * elements + element. Earlier candidates are preferred. */
	bool *serves;
	/* Among equally small sets, the one with the fewest costly candidates wins. */
	bool *costly;
} GsCover;

/* Returns a problem whose flags are all false, for the caller to set. */
GsCover gs_cover_new(size_t elements, size_t candidates);
void gs_cover_clear(GsCover *cover);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GsCover, gs_cover_clear)

/*
 * Returns a new array that says for each candidate whether it is taken. Elements that nothing
 * serves are ignored. The answer is exact unless the search takes over a million steps, when it is
 * the best found.
 */
bool *gs_cover_solve(const GsCover *cover);
