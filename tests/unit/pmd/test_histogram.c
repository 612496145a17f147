#include "bench/common/histogram.h"

#include <criterion/criterion.h>

Test(histogram, percentiles_are_within_the_stated_error_at_any_scale)
{
    static struct bora_histogram histogram;
    cr_assert_eq(bora_histogram_percentile(&histogram, 0.5), 0);
    for (uint64_t unit = 1; unit < UINT64_MAX / 7000; unit *= 7) {
        histogram = (struct bora_histogram){0};
        for (uint64_t i = 1; i <= 1000; i++)
            bora_histogram_add(&histogram, i * unit);
        for (unsigned eighths = 1; eighths < 8; eighths++) {
            double exact = 125.0 * eighths * (double)unit;
            cr_assert_float_eq((double)bora_histogram_percentile(&histogram, eighths / 8.0), exact,
                               exact * 0.004);
        }
        cr_assert_eq(bora_histogram_percentile(&histogram, 1), 1000 * unit);
    }
}
