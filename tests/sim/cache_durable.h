/* The part of the cache test in which samples reach a reader from their writers and from services.
 */
#pragma once

#include <stdint.h>

/* Returns how many samples agreed with the model. */
uint64_t cache_run_durable(uint64_t seed);
