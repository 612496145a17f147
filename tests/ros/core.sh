#!/bin/bash
# core.sh CONTEXTS: two contexts in one process.
# core.sh SERVER CLIENT: the two ends of a service, on two hosts.
# shellcheck source=tests/interop/lib.sh
source "$(dirname "$0")/../interop/lib.sh"
isolate "$@"
add_pair udp
PATIENCE=120

if (($# == 1)); then
    start contexts a "$1"
    finish contexts
else
    start server a "$1" serve
    start client b "$2" call
    finish client
fi
