#include "bench/common/histogram.h"

#include <criterion/criterion.h>
#include <string.h>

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

Test(histogram, the_export_has_hdr_histograms_columns_and_footer)
{
    static struct bora_histogram histogram;
    for (uint64_t value = 1; value <= 100; value++)
        bora_histogram_add(&histogram, value);
    char text[8192] = "";
    FILE *file = fmemopen(text, sizeof text, "w");
    bora_histogram_write_hdr(&histogram, 10, file);
    fclose(file);
    const char *ending = "      10.000 1.000000000000        100\n"
                         "#[Mean    =        5.050, StdDeviation   =        2.887]\n"
                         "#[Max     =       10.000, Total count    =          100]\n";
    const char *expected[] = {"       Value     Percentile TotalCount 1/(1-Percentile)\n\n",
                              "       0.100 0.000000000000          1           1.00\n",
                              "       5.000 0.500000000000         50           2.00\n",
                              "       8.800 0.875000000000         88           8.00\n", ending};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        cr_assert(strstr(text, expected[i]), "no %s in\n%s", expected[i], text);
}
