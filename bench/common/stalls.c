#include "bench/common/stalls.h"

#include "bench/common/clock.h"

#define SPIN_NS (BORA_BENCH_SECOND / 4)
#define STALL_NS 10000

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
                                             (double)count * BORA_BENCH_SECOND / spun,
                                             "host_stalled_percent", (double)total * 100 / spun,
                                             "host_stall_max_us", (double)longest / 1000));
}
