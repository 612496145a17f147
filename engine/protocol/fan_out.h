/* Chooses the fewest addresses that reach all of a writer's remote readers, and compiles a send
 * plan for each. Readers at one unicast address share a copy, and so do the readers of a multicast
 * group that replaces two or more such addresses. For the writer's agent. */
#pragma once

#include "engine/protocol/reader_proxy.h"

struct bora_fan_out_state {
    struct bora_reader_proxy *targets; /* one reader for each address, which holds the plan */
    bool stale;                        /* readers or their addresses have changed since planning */
    bool directed;                     /* nothing is shared: each copy names its one reader */
    bool lossless;                     /* every target is reached by shared memory */
};

void bora_fan_out_plan(struct bora_stateful_writer *writer, const struct bora_context *context);

/* After a proxy has left the writer's list. A batch under way still reaches the other readers. */
void bora_fan_out_remove(struct bora_stateful_writer *writer, struct bora_reader_proxy *proxy);
