/* Compares the set cover solver with an exhaustive search, on random problems. */
#include <glib.h>

#include "repo/fleet/cover.h"

enum {
	ELEMENTS = 7,
	CANDIDATES = 9
};

/* Size outweighs cost. A set that leaves out an element which could be served gets G_MAXUINT. */
static unsigned score(const GsCover *cover, unsigned set)
{
	unsigned total = 0;

	for (size_t element = 0; element < ELEMENTS; element++) {
		unsigned servers = 0;

		for (size_t i = 0; i < CANDIDATES; i++)
			servers |= (unsigned)cover->serves[i * ELEMENTS + element] << i;
		if (servers && !(servers & set))
			return G_MAXUINT;
	}
	for (size_t i = 0; i < CANDIDATES; i++)
		total += set >> i & 1 ? 100 + cover->costly[i] : 0;
	return total;
}

static void test_agrees_with_trying_every_set(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 500; round++) {
		g_auto(GsCover) cover = gs_cover_new(ELEMENTS, CANDIDATES);
		unsigned best = G_MAXUINT, found = 0;

		for (size_t i = 0; i < CANDIDATES * ELEMENTS; i++)
			cover.serves[i] = g_rand_int_range(random, 0, 10) < 3;
		for (size_t i = 0; i < CANDIDATES; i++)
			cover.costly[i] = g_rand_boolean(random);
		for (unsigned set = 0; set < 1U << CANDIDATES; set++)
			best = MIN(best, score(&cover, set));

		g_autofree bool *taken = gs_cover_solve(&cover);

		for (size_t i = 0; i < CANDIDATES; i++)
			found |= (unsigned)taken[i] << i;
		g_assert_cmpuint(score(&cover, found), ==, best);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/cover/agrees-with-trying-every-set", test_agrees_with_trying_every_set);
	return g_test_run();
}
