/* Up to 256 sequence or fragment numbers, from a base (RTPS 2.5, 9.4.2.6 and 9.4.2.8). */
#pragma once

#include "engine/base/util.h"

#define BORA_SET_SPAN 256

struct bora_number_set {
    uint64_t base;
    uint32_t words[BORA_SET_SPAN / 32]; /* as on the wire: the base is the top bit of the first */
};

static inline bool bora_set_covers(const struct bora_number_set *set, uint64_t number)
{
    return number - set->base < BORA_SET_SPAN;
}

static inline uint32_t bora_set_bit(const struct bora_number_set *set, uint64_t number)
{
    return 0x80000000u >> (number - set->base) % 32;
}

static inline bool bora_set_has(const struct bora_number_set *set, uint64_t number)
{
    return bora_set_covers(set, number) &&
           (set->words[(number - set->base) / 32] & bora_set_bit(set, number));
}

/* Adding and removing ignore a number that the set does not cover. */
static inline void bora_set_add(struct bora_number_set *set, uint64_t number)
{
    if (bora_set_covers(set, number))
        set->words[(number - set->base) / 32] |= bora_set_bit(set, number);
}

static inline void bora_set_remove(struct bora_number_set *set, uint64_t number)
{
    if (bora_set_covers(set, number))
        set->words[(number - set->base) / 32] &= ~bora_set_bit(set, number);
}

/* The lowest member that is at least `from`, or 0. */
static inline uint64_t bora_set_next(const struct bora_number_set *set, uint64_t from)
{
    for (uint64_t offset = from > set->base ? from - set->base : 0; offset < BORA_SET_SPAN;
         offset = (offset | 31) + 1) {
        uint32_t word = set->words[offset / 32] << offset % 32;
        if (word)
            return set->base + offset + (unsigned)__builtin_clz(word);
    }
    return 0;
}

/* How many bits the set needs on the wire; 0 if it is empty. */
static inline uint32_t bora_set_length(const struct bora_number_set *set)
{
    for (unsigned word = BORA_SET_SPAN / 32; word > 0; word--)
        if (set->words[word - 1])
            return word * 32 - (unsigned)__builtin_ctz(set->words[word - 1]);
    return 0;
}

static inline bool bora_set_empty(const struct bora_number_set *set)
{
    return bora_set_length(set) == 0;
}

static inline bool bora_set_full(const struct bora_number_set *set)
{
    uint32_t all = UINT32_MAX;
    for (size_t i = 0; i < BORA_LENGTH(set->words); i++)
        all &= set->words[i];
    return all == UINT32_MAX;
}

/* Moves the base, keeping the members that are still covered. */
static inline void bora_set_rebase(struct bora_number_set *set, uint64_t base)
{
    struct bora_number_set moved = {.base = base};
    for (uint64_t number = bora_set_next(set, base); number;
         number = bora_set_next(set, number + 1))
        bora_set_add(&moved, number);
    *set = moved;
}
