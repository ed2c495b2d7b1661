#include "repo/fleet/cover.h"

#include <stdint.h>
#include <string.h>

enum {
	MAX_STEPS = 1000000
};

typedef struct {
	const GsCover *cover;
	bool *useful, *taken, *best;
	/* These count, for each element, the useful and the taken candidates that serve it. */
	size_t *options, *served;
	size_t best_size, best_cost, steps;
} Search;

GsCover gs_cover_new(size_t elements, size_t candidates)
{
	return (GsCover){ elements, candidates, g_new0(bool, elements *candidates + 1),
			  g_new0(bool, candidates + 1) };
}

void gs_cover_clear(GsCover *cover)
{
	g_free(cover->serves);
	g_free(cover->costly);
}

static bool serves(const GsCover *cover, size_t candidate, size_t element)
{
	return cover->serves[candidate * cover->elements + element];
}

/* Whether an earlier candidate serves all that this one does, at no higher cost. */
static bool is_dominated(const GsCover *cover, size_t candidate)
{
	for (size_t earlier = 0; earlier < candidate; earlier++) {
		bool as_good = cover->costly[earlier] <= cover->costly[candidate];

		for (size_t element = 0; as_good && element < cover->elements; element++)
			as_good = serves(cover, earlier, element) >=
				  serves(cover, candidate, element);
		if (as_good)
			return true;
	}
	return false;
}

static void set_taken(Search *search, size_t candidate, bool taken)
{
	search->taken[candidate] = taken;
	for (size_t element = 0; element < search->cover->elements; element++)
		if (serves(search->cover, candidate, element))
			search->served[element] += taken ? 1 : -1;
}

/* Branches on the element with the fewest options. */
static void extend(Search *search, size_t size, size_t cost)
{
	const GsCover *cover = search->cover;
	size_t hardest = SIZE_MAX;

	for (size_t element = 0; element < cover->elements; element++)
		if (search->options[element] && !search->served[element] &&
		    (hardest == SIZE_MAX || search->options[element] < search->options[hardest]))
			hardest = element;
	if (hardest == SIZE_MAX) {
		memcpy(search->best, search->taken, cover->candidates);
		search->best_size = size;
		search->best_cost = cost;
		return;
	}
	for (size_t candidate = 0; candidate < cover->candidates; candidate++) {
		size_t new_cost = cost + cover->costly[candidate];
		bool could_win = size + 1 < search->best_size ||
				 (size + 1 == search->best_size && new_cost < search->best_cost);

		if (!could_win || !search->useful[candidate] ||
		    !serves(cover, candidate, hardest) || ++search->steps > MAX_STEPS)
			continue;
		set_taken(search, candidate, true);
		extend(search, size + 1, new_cost);
		set_taken(search, candidate, false);
	}
}

bool *gs_cover_solve(const GsCover *cover)
{
	g_autofree bool *useful = g_new0(bool, cover->candidates + 1);
	g_autofree bool *taken = g_new0(bool, cover->candidates + 1);
	g_autofree size_t *options = g_new0(size_t, cover->elements + 1);
	g_autofree size_t *served = g_new0(size_t, cover->elements + 1);
	Search search = {
		.cover = cover,
		.useful = useful,
		.taken = taken,
		.best = g_new0(bool, cover->candidates + 1),
		.options = options,
		.served = served,
		.best_size = SIZE_MAX,
	};

	for (size_t candidate = 0; candidate < cover->candidates; candidate++) {
		search.useful[candidate] = !is_dominated(cover, candidate);
		for (size_t element = 0; element < cover->elements; element++)
			search.options[element] +=
				search.useful[candidate] && serves(cover, candidate, element);
	}
	extend(&search, 0, 0);
	return search.best;
}
