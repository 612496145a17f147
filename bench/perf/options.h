/* What the command line asked of bora-perf. */
#pragma once

#include <bora/base.h>
#include <stdio.h>

#define BORA_PERF_FIXED_SIZE 12 /* of a KeyedSeq without its baggage */
#define BORA_PERF_MAX_SIZES 32

struct bora_perf_options {
    char *port; /* NULL for the engine's default */
    uint64_t domain;
    uint64_t sizes[BORA_PERF_MAX_SIZES];
    unsigned size_count;
    uint64_t fan_out;
    double rate;     /* 0 for back to back */
    double duration; /* 0 for no end */
    double load;     /* Mb/s */
    double joins;    /* a second */
    FILE *histogram; /* or NULL */
    uint64_t cpu;
    bool pinned;
    bool best_effort;
    bool unpacked;
    bool loan;
    bool app_thread;
    bool listener;
    bool json;
    bool verbose;
};
