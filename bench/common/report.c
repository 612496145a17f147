#include "bench/common/report.h"

#include "bench/common/clock.h"

#define SPIN_NS (BORA_SECOND / 4)
#define STALL_NS 10000

json_t *bora_report_latency(const struct bora_histogram *round_trips)
{
    static const struct {
        const char *key;
        double fraction;
    } percentiles[] = {{"p50_us", 0.5},    {"p90_us", 0.9},      {"p99_us", 0.99},
                       {"p999_us", 0.999}, {"p9999_us", 0.9999}, {"max_us", 1}};
    json_t *report = json_pack("{sI}", "count", (json_int_t)round_trips->count);
    for (size_t i = 0; i < sizeof percentiles / sizeof *percentiles; i++) {
        uint64_t round_trip = bora_histogram_percentile(round_trips, percentiles[i].fraction);
        json_object_set_new(report, percentiles[i].key,
                            json_real((double)round_trip / BORA_ROUND_TRIP_NS_PER_US));
    }
    return report;
}

static void print_pairs(json_t *report)
{
    const char *separator = "";
    for (void *pair = json_object_iter(report); pair; pair = json_object_iter_next(report, pair)) {
        const json_t *value = json_object_iter_value(pair);
        printf("%s%s %.*f", separator, json_object_iter_key(pair), json_is_real(value) ? 3 : 0,
               json_number_value(value));
        separator = "  ";
    }
}

bool bora_report_print(json_t *report, bool as_json)
{
    if (!report)
        return false;
    if (as_json)
        json_dumpf(report, stdout, JSON_REAL_PRECISION(9));
    else
        print_pairs(report);
    json_decref(report);
    return putchar('\n') != EOF && fflush(stdout) == 0;
}

void bora_report_stalls(json_t *report)
{
    int64_t start = bora_bench_now(), last = start, count = 0, total = 0, longest = 0;
    while (last - start < SPIN_NS) {
        int64_t gap = bora_bench_now() - last;
        last += gap;
        count += gap > STALL_NS;
        total += gap > STALL_NS ? gap : 0;
        longest = gap > longest ? gap : longest;
    }
    double spun = (double)(last - start);
    json_object_update_new(report, json_pack("{sf sf sf}", "host_stalls_per_s",
                                             (double)count * BORA_SECOND / spun,
                                             "host_stalled_percent", (double)total * 100 / spun,
                                             "host_stall_max_us", (double)longest / 1000));
}
