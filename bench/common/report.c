#include "bench/common/report.h"

#include <stdio.h>

static double one_way_us(const struct bora_histogram *round_trips, double fraction)
{
    return (double)bora_histogram_percentile(round_trips, fraction) / 2000;
}

json_t *bora_report_latency(const struct bora_histogram *round_trips)
{
    return json_pack("{sI sf sf sf sf}", "count", (json_int_t)round_trips->count, "p50_us",
                     one_way_us(round_trips, 0.5), "p99_us", one_way_us(round_trips, 0.99),
                     "p999_us", one_way_us(round_trips, 0.999), "max_us",
                     one_way_us(round_trips, 1));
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
