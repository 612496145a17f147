/* The four things that bora-floor can do on a wire. */
#pragma once

#include "bench/floor/wire.h"

#include <jansson.h>

struct bora_floor_run {
    struct bora_floor_wire *wire;
    bora_duration period_ns;   /* 0 for back to back */
    bora_duration duration_ns; /* from the first frame exchanged; 0 for no end */
};

/* Each returns its summary, or NULL if it had a duration and found no peer within 10 s. */
json_t *bora_floor_ping(const struct bora_floor_run *run);
json_t *bora_floor_pong(const struct bora_floor_run *run);
json_t *bora_floor_pub(const struct bora_floor_run *run);
json_t *bora_floor_sub(const struct bora_floor_run *run);
