/* A worker's receive path: parses datagrams in place, delivers the samples that have a receive
 * flow, and has the rest routed. Within a step, which must end with bora_finish_burst(). */
#pragma once

#include "engine/runtime/worker.h"

/* What one poll of the port gave. */
struct bora_burst {
    unsigned count;
    uint32_t with_data;                    /* the datagrams that held a user's sample, as bits */
    struct bora_lease *leases[BORA_BURST]; /* the senders', where a receive flow named them */
    struct bora_datagram datagrams[BORA_BURST];
};

void bora_receive_burst(struct bora_worker *worker, struct bora_burst *burst);

/* Renews the senders' leases, and releases the datagrams. */
void bora_finish_burst(struct bora_worker *worker, const struct bora_burst *burst);
