/* Seeded randomness, so that a failure repeats. */
#pragma once

#include <stdlib.h>

static inline unsigned random_below(unsigned *seed, unsigned limit)
{
    return (unsigned)rand_r(seed) % limit;
}

static inline void random_fill(unsigned *seed, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)random_below(seed, 256);
}
