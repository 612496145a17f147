#include "api/types/model/extent.h"

#include <bora/cdr/parameter.h>
#include <sys/param.h>

struct bora_extent bora_extent_of(size_t alignment, uint64_t size, bool xcdr2)
{
    if (xcdr2)
        alignment = MIN(alignment, 4);
    struct bora_extent extent;
    for (size_t at = 0; at < 8; at++)
        extent.from[at] = MIN((-at & (alignment - 1)) + size, BORA_EXTENT_UNBOUNDED);
    return extent;
}

struct bora_extent bora_extent_then(struct bora_extent first, struct bora_extent second)
{
    for (size_t at = 0; at < 8; at++) {
        uint64_t total = first.from[at] + second.from[(at + first.from[at]) % 8];
        first.from[at] = MIN(total, BORA_EXTENT_UNBOUNDED);
    }
    return first;
}

struct bora_extent bora_extent_either(struct bora_extent one, struct bora_extent other)
{
    for (size_t at = 0; at < 8; at++)
        one.from[at] = MAX(one.from[at], other.from[at]);
    return one;
}

struct bora_extent bora_extent_times(struct bora_extent each, uint64_t count)
{
    struct bora_extent total = {0};
    for (; count; count /= 2) {
        if (count % 2)
            total = bora_extent_then(total, each);
        each = bora_extent_then(each, each);
    }
    return total;
}

struct bora_extent bora_extent_as_parameter(struct bora_extent value)
{
    const uint64_t most_padding = 8;
    return bora_extent_of(4, BORA_CDR_EXTENDED_HEADER_SIZE + value.from[0] + most_padding, false);
}

uint64_t bora_extent_product(uint64_t a, uint64_t b)
{
    return (uint64_t)MIN((unsigned __int128)a * b, BORA_EXTENT_UNBOUNDED);
}
