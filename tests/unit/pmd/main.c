/* Criterion's own main() would start threads before a user namespace could be made. */
#include "tests/unit/pmd/sandbox.h"

#include <criterion/criterion.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    sandbox_prepare();
    struct criterion_test_set *tests = criterion_initialize();
    bool passed = !criterion_handle_args(argc, argv, true) || criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
