/* A seeded generator (SplitMix64), so that a failure can be repeated anywhere. */
#pragma once

#include <stdint.h>

static inline uint64_t bora_test_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

static inline uint32_t bora_test_below(uint64_t *state, uint64_t limit)
{
    return (uint32_t)(bora_test_random(state) % limit);
}
