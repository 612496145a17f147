#include "bench/common/histogram.h"

#include <inttypes.h>
#include <math.h>

#define BITS BORA_HISTOGRAM_BITS
#define TICKS_PER_HALF 5 /* lines for each halving of the distance to 100% */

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

static uint64_t value_of(const struct bora_histogram *histogram, unsigned bucket)
{
    uint64_t middle = middle_of(bucket);
    return middle < histogram->max ? middle : histogram->max;
}

static uint64_t rank_of(const struct bora_histogram *histogram, double fraction)
{
    return (uint64_t)fmax(1, ceil(fraction * (double)histogram->count));
}

/* Returns the bucket that holds a rank, and how many samples there are up to its end. */
static unsigned find_rank(const struct bora_histogram *histogram, uint64_t rank, uint64_t *seen)
{
    unsigned bucket = 0;
    for (*seen = histogram->buckets[0]; *seen < rank;)
        *seen += histogram->buckets[++bucket];
    return bucket;
}

uint64_t bora_histogram_percentile(const struct bora_histogram *histogram, double fraction)
{
    uint64_t rank = rank_of(histogram, fraction), seen;
    return rank >= histogram->count ? histogram->max
                                    : value_of(histogram, find_rank(histogram, rank, &seen));
}

static void write_footer(const struct bora_histogram *histogram, double scale, FILE *file)
{
    double count = fmax(1, (double)histogram->count), sum = 0, squares = 0;
    unsigned buckets = sizeof histogram->buckets / sizeof *histogram->buckets;
    for (unsigned bucket = 0; bucket < buckets; bucket++) {
        double value = (double)value_of(histogram, bucket) / scale;
        sum += value * (double)histogram->buckets[bucket];
        squares += value * value * (double)histogram->buckets[bucket];
    }
    double mean = sum / count;
    fprintf(file, "#[Mean    = %12.3f, StdDeviation   = %12.3f]\n", mean,
            sqrt(fmax(0, squares / count - mean * mean)));
    fprintf(file, "#[Max     = %12.3f, Total count    = %12" PRIu64 "]\n",
            (double)histogram->max / scale, histogram->count);
    fprintf(file, "#[Buckets = %12u, SubBuckets     = %12u]\n", (buckets >> BITS) - 1, 2U << BITS);
}

void bora_histogram_write_hdr(const struct bora_histogram *histogram, double scale, FILE *file)
{
    fprintf(file, "%12s %14s %10s %14s\n\n", "Value", "Percentile", "TotalCount",
            "1/(1-Percentile)");
    for (unsigned tick = 0;; tick++) {
        double fraction = 1 - ldexp(1 - (double)(tick % TICKS_PER_HALF) / (2 * TICKS_PER_HALF),
                                    -(int)(tick / TICKS_PER_HALF));
        uint64_t rank = rank_of(histogram, fraction), seen;
        if (rank >= histogram->count)
            break;
        uint64_t value = value_of(histogram, find_rank(histogram, rank, &seen));
        fprintf(file, "%12.3f %2.12f %10" PRIu64 " %14.2f\n", (double)value / scale, fraction, seen,
                1 / (1 - fraction));
    }
    fprintf(file, "%12.3f %2.12f %10" PRIu64 "\n", (double)histogram->max / scale, 1.0,
            histogram->count);
    write_footer(histogram, scale, file);
}
