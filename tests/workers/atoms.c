#include "solver/base/ids.h"
#include "solver/base/random.h"
#include "solver/lrr/keeper.h"
#include "tests/support/check.h"

enum {
    OFFERS = 300,
};

Test(atoms, are_the_latest_and_those_of_the_rest_with_the_smallest_hashes) {
    static const char *const POLICIES[] = {"spread", "mixed", "recent"};
    for (uint64_t trial = 0, state = 1; trial < 60; trial++) {
        size_t size = 1 + random_below(&state, 40), count = random_below(&state, OFFERS);
        size_t recent = trial % 3 == 0 ? 0 : trial % 3 == 1 ? size / 4 : size;
        AUTO(keeper) keeper *rule = keeper_new(size, POLICIES[trial % 3]);
        int64_t offered[OFFERS] = {0}, kept[OFFERS];
        for (size_t k = 0; k < count; k++) {
            offered[k] = (k ? offered[k - 1] : 0) + 1 + (int64_t)random_below(&state, 3);
            keeper_offer(rule, offered[k]);
        }
        id_list atoms = {kept, keeper_list(rule, kept)};
        cr_assert_eq(atoms.count, size_min(size, count));
        for (size_t k = 0, older = count - size_min(recent, count); k < count; k++) {
            size_t smaller = 0;
            for (size_t other = 0; other < older; other++)
                smaller +=
                    random_hash((uint64_t)offered[other]) < random_hash((uint64_t)offered[k]);
            cr_assert_eq(ids_contain(atoms, offered[k]), k >= older || smaller < size - recent);
        }
    }
}
