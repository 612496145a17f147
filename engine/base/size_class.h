/* Block sizes for the engine's allocators: 128, 192, 256, 384, 512 and so on, up to 128 MiB. All
 * are whole cache lines, and at most a third of a block is wasted. */
#pragma once

#include <stddef.h>

#define BORA_SIZE_CLASSES 41

static inline unsigned bora_size_class(size_t size)
{
    if (size <= 128)
        return 0;
    unsigned top_bit = 63 - (unsigned)__builtin_clzll(size - 1);
    return (top_bit - 7) * 2 + (unsigned)((size - 1) >> (top_bit - 1) & 1) + 1;
}

static inline size_t bora_class_size(unsigned size_class)
{
    return (size_t)(2 + size_class % 2) << (6 + size_class / 2);
}
