#!/bin/bash
# as_root.sh COMMAND...: runs it, or skips. Criterion's own skips look like passes to meson.
# shellcheck source=tests/interop/lib.sh
source "${0%/*}/lib.sh"

is_real_root || skip "AF_XDP needs real root"
exec "$@"
