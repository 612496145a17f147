/* The summaries that benchmarks print last. */
#pragma once

#include "bench/common/histogram.h"

#include <jansson.h>
#include <stdbool.h>

/* Histograms hold whole round trips in nanoseconds, and figures are half of each in microseconds.
 */
#define BORA_ROUND_TRIP_NS_PER_US 2000

/* A new object with count, p50_us, p90_us, p99_us, p999_us, p9999_us and max_us. */
json_t *bora_report_latency(const struct bora_histogram *round_trips);

/* Spins on this thread for a quarter of a second, to see how often the host takes the CPU from it.
 * No tail can be shorter than those stalls. It adds to `report`: host_stalls_per_s, of over 10 us;
 * host_stalled_percent, of the time; and host_stall_max_us. */
void bora_report_stalls(json_t *report);

/* Prints an object of numbers on one line of stdout, as JSON or as "key value" pairs, and frees it.
 * False if it is NULL or could not be written. */
bool bora_report_print(json_t *report, bool as_json);
