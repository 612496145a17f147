/* Small things that every part of the engine uses. */
#pragma once

#include "pmd/os/inlining.h"
#include "pmd/os/time.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define BORA_CACHE_LINE 64

#define bora_likely(condition) __builtin_expect(!!(condition), 1)
#define bora_unlikely(condition) __builtin_expect(!!(condition), 0)

/* States an invariant: to the reader, to the static analyser, and to UBSan, which checks it. */
#define bora_assume(condition) ((condition) ? (void)0 : __builtin_unreachable())

#define BORA_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define BORA_CONTAINER(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline uint64_t bora_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t bora_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* `unit` is a power of two. */
static inline size_t bora_round_up(size_t size, size_t unit)
{
    return (size + unit - 1) & ~(unit - 1);
}

/* Zeroed, cache-aligned and already faulted in, so a worker can use it at once. Freed with free().
 * Not for workers to call. */
static inline void *bora_allocate(size_t size)
{
    size = bora_round_up(size, BORA_CACHE_LINE);
    void *memory = aligned_alloc(BORA_CACHE_LINE, size);
    if (memory)
        explicit_bzero(memory, size); /* a memset could be turned into a lazy calloc */
    return memory;
}

/* SplitMix64. Its state is seeded from outside, so that a simulation can be replayed. */
static inline uint64_t bora_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}
