/* The background load of --load and --joins. */
#pragma once

#include "bench/common/load.h"
#include "bench/perf/session.h"

struct bora_perf_load {
    struct bora_load chores;
    struct bora_perf_session *session;
    KeyedSeq sample;
    bora_participant *visitor;
};

void bora_perf_load_start(struct bora_perf_load *load, struct bora_perf_session *session);
void bora_perf_load_stop(struct bora_perf_load *load);
