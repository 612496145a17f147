/* What the command line asked of bora-perf. */
#pragma once

#include <bora/base.h>

#define BORA_PERF_FIXED_SIZE 12 /* of a KeyedSeq without its baggage */

struct bora_perf_options {
    const char *port; /* NULL for the engine's default */
    uint64_t domain;
    uint64_t size;
    double rate;     /* 0 for back to back */
    double duration; /* 0 for no end */
    uint64_t cpu;
    bool pinned;
    bool best_effort;
    bool json;
    bool verbose;
};
