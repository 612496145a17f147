/* Latency percentiles in constant space, exact to 0.4%. One thread at a time. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#define BORA_HISTOGRAM_BITS 7 /* each power of two is split into 2^7 buckets */

/* Empty when zeroed. It is 58 KB: keep it off small stacks. */
struct bora_histogram {
    uint64_t count;
    uint64_t max;
    uint64_t buckets[(64 - BORA_HISTOGRAM_BITS + 1) << BORA_HISTOGRAM_BITS];
};

void bora_histogram_add(struct bora_histogram *histogram, uint64_t ns);

/* The value that `fraction` (0 to 1) of the samples do not exceed; 0 if there are none. */
uint64_t bora_histogram_percentile(const struct bora_histogram *histogram, double fraction);

/* Writes the percentile distribution as HdrHistogram does, for its plotter, with every value
 * divided by `scale`. */
void bora_histogram_write_hdr(const struct bora_histogram *histogram, double scale, FILE *file);
