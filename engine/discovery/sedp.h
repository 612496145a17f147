/* The Simple Endpoint Discovery Protocol (RTPS 2.5, 8.5.4). sedp_send.c announces local endpoints,
 * and sedp_receive.c keeps the proxies of remote ones in step with their announcements. */
#pragma once

#include "engine/discovery/builtin_endpoints.h"

/* A peer whose lease on us expired has dropped the withdrawals that it wrote meanwhile, and a stale
 * reader would hold up a writer for ever. That shows only as a GAP, and most GAPs are harmless. So
 * a resync reads all the peer's announcements again, with every match left standing, and deletes
 * the endpoints that are no longer among them. */
struct bora_resync {
    bool running;
    uint64_t end; /* the first announcement that had not been acted on when it began */
    bora_time began_at;
};

/* Announces a new or changed endpoint. False, with nothing sent, if memory is short. */
bool bora_sedp_announce(struct bora_local_endpoint *local);
void bora_sedp_withdraw(struct bora_local_endpoint *local);

/* Sends the endpoint's `held_announcement`. */
void bora_sedp_release(struct bora_local_endpoint *local);

/* Acts on a peer's announcement or withdrawal of an endpoint. False if it is malformed. */
bool bora_sedp_take(struct bora_proxy_participant *peer, const struct bora_sample *sample,
                    enum bora_builtin_pair_kind kind);

/* Starts or finishes any resync that is due. Call it whenever the peer has been heard. */
void bora_resync_review(struct bora_proxy_participant *peer);
