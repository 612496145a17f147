#!/bin/bash
# run.sh BUILD [SECONDS]: records a 500 Hz topic and a 30 Hz, 1 MB one together (default 10 s), plays
# them back, and prints each one's timing error. All is on one host, with default settings, and the
# recording takes 30 MB a second in TMPDIR. Fails if a sample is missing or its bytes differ.
build=${1:?usage: run.sh BUILD [SECONDS]} seconds=${2:-10}
PATIENCE=$((seconds + 30)) TIME_LIMIT=$((2 * seconds + 60))
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/../../tests/interop/lib.sh"

bora=$build/api/tools/cli/bora bench=$build/bench/recording/bora-recording-bench

isolate "$@"
start recorder here "$bora" record "$work/run.db3" State Camera
on here "$bench" write "$seconds"
stop recorder
start checker here "$bench" check "$seconds"
await_line checker '^ready'
on here "$bora" play "$work/run.db3"
finish checker
grep '^{' "$work/checker.out"
