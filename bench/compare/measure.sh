#!/bin/bash
# measure.sh MEASURE...: prints one JSON object for each run. scripts/bench sets its variables.
# shellcheck disable=SC2154
read -ra cpus <<<"$bench_cpus"
: "${PATIENCE:=$((3 * milliseconds / 1000 + 30))}"
TIME_LIMIT=$((rounds * 600 * PATIENCE)) # enough for every run to hang
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../../tests/interop/lib.sh"
if [[ $remote ]]; then
    # shellcheck source=bench/compare/two_hosts.sh
    source "${0%/*}/two_hosts.sh"
else
    # shellcheck source=bench/compare/one_host.sh
    source "${0%/*}/one_host.sh"
fi
# shellcheck source=bench/compare/pair.sh
source "${0%/*}/pair.sh"
# shellcheck source=bench/compare/contests.sh
source "${0%/*}/contests.sh"
# shellcheck source=bench/compare/cxx.sh
source "${0%/*}/cxx.sh"
# shellcheck source=bench/compare/loans.sh
source "${0%/*}/loans.sh"
# shellcheck source=bench/compare/scale.sh
source "${0%/*}/scale.sh"

for ((round = 1; round <= rounds; round++)); do
    for measure; do
        "measure_$measure"
    done
done
