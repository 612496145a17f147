#include "pmd/net/set.h"
#include "tests/unit/pmd/random.h"

#include <criterion/criterion.h>

Test(set, agrees_with_an_array_of_counts)
{
    static struct bora_set set;
    static unsigned counts[900];
    static uint64_t keys[900];
    unsigned seed = 1;
    unsigned size = 0;
    unsigned refusals = 0;
    random_fill(&seed, keys, sizeof keys);
    for (unsigned round = 0; round < 100000; round++) {
        unsigned i = random_below(&seed, 900);
        bool right = (bora_set_find(&set, keys[i]) >= 0) == (counts[i] > 0);
        if (random_below(&seed, 100) < 42) {
            bool fits = counts[i] || size < BORA_SET_MAX;
            right &= bora_set_add(&set, keys[i]) == fits;
            size += fits && !counts[i]++;
            refusals += !fits;
        } else {
            right &= bora_set_remove(&set, keys[i]) == (counts[i] > 0);
            size -= counts[i] && !--counts[i];
        }
        if (!right)
            cr_assert_fail("round %u", round);
    }
    cr_assert_gt(refusals, 0);
}
