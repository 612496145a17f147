/* Takes any submessage where it belongs: to its matches' state machines, to its topic's home
 * worker, or to control. One that finds no memory is parked, and offered again. Within a worker's
 * step. */
#pragma once

#include "engine/match/arrival.h"
#include "engine/runtime/worker.h"

/* The last lookup, since a burst mostly comes from one endpoint. Zeroed is none. Good for one step.
 */
struct bora_lookup {
    struct bora_key key;
    const struct bora_route *route;
};

/* Parses one submessage and routes it. Sets `has_data` for a user's sample. */
enum bora_parse_result bora_route_next(struct bora_worker *worker, struct bora_lookup *last,
                                       struct bora_parser *parser, struct bora_arrival *arrival,
                                       bool *has_data);

/* After routing, if `handed_to` names any worker. */
void bora_publish_hand_overs(struct bora_worker *worker);

/* Whether submessages were handed over to this worker, or parked by it. */
bool bora_has_backlog(struct bora_worker *worker);

/* Routes some of those, and returns how many. */
unsigned bora_route_backlog(struct bora_worker *worker);

/* Whether a submessage from that writer is parked. If so, all later ones must be parked behind it.
 */
static inline bool bora_has_parked(struct bora_worker *worker,
                                   const struct bora_writer_proxy *proxy)
{
    return proxy->parked_until &&
           proxy->parked_until >
               atomic_load_explicit(&worker->parked->consumed, memory_order_relaxed);
}

void bora_prefetch_add_proxy(struct bora_prefetch_list *prefetch, const void *route,
                             const struct bora_writer_proxy *proxy);

/* Keeps a sample's path in the cache. `route` is the route or the flow that led to the proxy. */
static inline void bora_note_proxy_used(struct bora_worker *worker, const void *route,
                                        struct bora_writer_proxy *proxy)
{
    if (worker->was_idle &&
        bora_prefetch_renewal_is_due(&proxy->prefetch_added_at, worker->context.now))
        bora_prefetch_add_proxy(&worker->prefetch, route, proxy);
}
