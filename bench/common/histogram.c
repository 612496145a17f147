#include "bench/common/histogram.h"

#include <math.h>

#define BITS BORA_HISTOGRAM_BITS

void bora_histogram_add(struct bora_histogram *histogram, uint64_t ns)
{
    unsigned shift = 63 - BITS - (unsigned)__builtin_clzll(ns | 1U << BITS);
    histogram->buckets[(shift << BITS) + (ns >> shift)]++;
    histogram->count++;
    if (ns > histogram->max)
        histogram->max = ns;
}

static uint64_t middle_of(unsigned bucket)
{
    unsigned shift = bucket >> BITS ? (bucket >> BITS) - 1 : 0;
    return ((uint64_t)(bucket - (shift << BITS)) << shift) + (UINT64_C(1) << shift) / 2;
}

uint64_t bora_histogram_percentile(const struct bora_histogram *histogram, double fraction)
{
    uint64_t rank = (uint64_t)fmax(1, ceil(fraction * (double)histogram->count));
    if (rank >= histogram->count)
        return histogram->max;
    unsigned bucket = 0;
    for (uint64_t seen = histogram->buckets[0]; seen < rank;)
        seen += histogram->buckets[++bucket];
    uint64_t middle = middle_of(bucket);
    return middle < histogram->max ? middle : histogram->max;
}
