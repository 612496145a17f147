/* Arithmetic on the most bytes that values can take, padding included. A value that starts later
 * never ends earlier, so a type is longest when each of its parts is. Any thread. */
#pragma once

#include "api/types/model/model.h"

/* Padding to `alignment`, then `size` bytes. */
struct bora_extent bora_extent_of(size_t alignment, uint64_t size, bool xcdr2);
struct bora_extent bora_extent_then(struct bora_extent first, struct bora_extent second);
struct bora_extent bora_extent_either(struct bora_extent one, struct bora_extent other);
struct bora_extent bora_extent_times(struct bora_extent each, uint64_t count);

/* A value as an XCDR1 parameter. This is only a bound, since the header moves the origin of
 * alignment for all that follows. */
struct bora_extent bora_extent_as_parameter(struct bora_extent value);

/* A product that stops at BORA_EXTENT_UNBOUNDED. */
uint64_t bora_extent_product(uint64_t a, uint64_t b);
