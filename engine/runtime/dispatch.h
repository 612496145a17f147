/* A worker's receive path: parses datagrams in place and takes each submessage to its matches, to
 * its topic's home worker, or to control. The worker must be inside an RCU read section. */
#pragma once

#include "engine/runtime/worker.h"

/* Whether submessages were handed over to this worker, or parked by it. */
static inline bool bora_dispatch_has_backlog(struct bora_worker *worker)
{
    for (unsigned other = 0; other < worker->worker_count; other++)
        if (other != worker->index && !bora_record_ring_empty(worker->handed_over[other]))
            return true;
    return !bora_record_ring_empty(worker->parked);
}

/* Works off some of the backlog, and returns how much; then dispatches the datagrams. */
unsigned bora_dispatch(struct bora_worker *worker, const struct bora_datagram *datagrams,
                       unsigned count);

/* Renews the senders' leases, and releases the datagrams. */
void bora_dispatch_finish(struct bora_worker *worker, const struct bora_datagram *datagrams,
                          unsigned count);
