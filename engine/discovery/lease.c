#include "engine/discovery/lease.h"

#include "engine/discovery/path_fault.h"
#include "engine/discovery/proxy_endpoint.h"

#define LEASE_RECHECK_DELAY (10 * BORA_MILLISECOND)
#define GOODBYE_RECHECK_DELAY (2 * BORA_MILLISECOND)
#define STEPS_FOR_GOODBYE 3

/* Leases that are far from their end are checked early, at multiples of this, so that one wake-up
 * serves many peers. */
#define LEASE_CHECK_PERIOD (2 * BORA_SECOND)

/* An unvalidated peer is reported after the first, and its lease is cut to the second. */
#define ANSWER_TIMEOUT (2 * BORA_SECOND)
#define UNVALIDATED_LEASE (30 * BORA_SECOND)

static bora_listening_time listened(const struct bora_discovery *discovery, unsigned worker)
{
    /* Pairs with the worker's release, so that renewals up to this time are seen. */
    return atomic_load_explicit(&discovery->homes[worker]->listened, memory_order_acquire);
}

/* For how long every worker has listened without hearing the peer. */
static bora_duration silence(const struct bora_proxy_participant *peer)
{
    const struct bora_discovery *discovery = peer->local->discovery;
    bora_duration shortest = BORA_INFINITE;
    for (unsigned worker = 0; worker < discovery->home_count; worker++) {
        bora_listening_time until = listened(discovery, worker);
        bora_listening_time heard =
            atomic_load_explicit(&peer->lease->heard[worker], memory_order_relaxed);
        shortest =
            bora_shorter(shortest, bora_before(heard, until) ? bora_elapsed(heard, until) : 0);
    }
    return shortest;
}

static void delete_lost_peer(struct bora_proxy_participant *peer)
{
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        bora_proxy_endpoint_delete(proxy, true);
    }
    bora_proxy_participant_delete(peer);
}

/* The peer's process has ended, but its goodbye may still be on the way to control. A few steps of
 * worker 0 are allowed for that before the peer counts as lost. */
static void await_goodbye(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_proxy_participant *peer =
        BORA_CONTAINER(timer, struct bora_proxy_participant, expiry.timer);
    struct bora_discovery *discovery = peer->local->discovery;
    bora_listening_time until = listened(discovery, 0);
    peer->expiry.steps_since_end += !bora_same(until, peer->expiry.listened_at_end);
    peer->expiry.listened_at_end = until;
    if (peer->expiry.steps_since_end <= STEPS_FOR_GOODBYE) {
        bora_mailbox_notify(&discovery->homes[0]->mailbox);
        bora_timer_start(context, timer, GOODBYE_RECHECK_DELAY);
        return;
    }
    bora_proxy_participant_log(peer, BORA_WARNING, "has gone without a goodbye");
    bora_spdp_note_departure(peer->local, &peer->prefix);
    delete_lost_peer(peer);
}

static void expire_early(struct bora_proxy_participant *peer)
{
    struct bora_context *context = bora_context_of(peer);
    peer->expiry.timer.fire = await_goodbye;
    bora_timer_set(&context->timers, &peer->expiry.timer, context->now);
}

void bora_lease_end_neighbour(struct bora_local_participant *local, struct bora_address neighbour)
{
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        if (peer->paths[neighbour.member].source_ip == neighbour.ip)
            expire_early(peer);
    }
}

/* Other stacks let participants share a UDP port. */
static bool has_port_to_itself(const struct bora_proxy_participant *peer)
{
    return bora_peer_has(peer, BORA_PEER_IS_BORA) && bora_is_validated(peer) &&
           peer->metatraffic.ip == peer->paths[peer->member].source_ip;
}

void bora_lease_end_predecessor(struct bora_proxy_participant *peer)
{
    if (!has_port_to_itself(peer))
        return;
    BORA_LIST_EACH(struct bora_proxy_participant, other, &peer->local->peers, link) {
        if (bora_before(other->discovered_at, peer->discovered_at) && has_port_to_itself(other) &&
            bora_address_equal(other->metatraffic, peer->metatraffic))
            expire_early(other);
    }
}

static void expire(struct bora_proxy_participant *peer)
{
    if (bora_is_validated(peer)) {
        bora_count(bora_context_of(peer), BORA_COUNT_LEASES_EXPIRED);
        bora_proxy_participant_log(peer, BORA_WARNING, "fell silent, and its lease expired");
    }
    delete_lost_peer(peer);
}

static void check_lease(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_proxy_participant *peer =
        BORA_CONTAINER(timer, struct bora_proxy_participant, expiry.timer);
    struct bora_discovery *discovery = peer->local->discovery;
    bora_duration lease = bora_shorter(peer->expiry.duration,
                                       bora_is_validated(peer) ? BORA_INFINITE : UNVALIDATED_LEASE);
    bora_duration silent = silence(peer);
    if (silent >= lease) {
        expire(peer);
        return;
    }
    bora_duration left = lease - silent;
    if (!bora_is_validated(peer) && !peer->warned) {
        if (bora_reached(context->now, bora_after(peer->discovered_at, ANSWER_TIMEOUT)))
            bora_path_fault_warn(peer);
        left = bora_shorter(left, ANSWER_TIMEOUT);
    }
    if (left <= BORA_LISTENING_CREDIT) { /* a worker's listening time lags until it wakes */
        for (unsigned worker = 0; worker < discovery->home_count; worker++)
            bora_mailbox_notify(&discovery->homes[worker]->mailbox);
        left = LEASE_RECHECK_DELAY;
    } else if (left > 2 * LEASE_CHECK_PERIOD) {
        left -= (bora_duration)(bora_after(context->now, left).ns % LEASE_CHECK_PERIOD);
    }
    bora_timer_start(context, timer, left);
}

bool bora_lease_open(struct bora_proxy_participant *peer)
{
    struct bora_discovery *discovery = peer->local->discovery;
    struct bora_lease *lease = peer->lease = bora_allocate(sizeof *lease);
    if (!lease)
        return false;
    for (unsigned worker = 0; worker < discovery->home_count; worker++)
        atomic_init(&lease->heard[worker], listened(discovery, worker));
    lease->holders = 1;
    lease->rcu = &discovery->table->rcu;
    peer->expiry.timer.fire = check_lease;
    if (bora_match_table_add(discovery->table, peer->node.key, 0, lease))
        return true;
    free(lease);
    return false;
}

void bora_lease_set_duration(struct bora_proxy_participant *peer, bora_duration duration)
{
    struct bora_context *context = bora_context_of(peer);
    peer->expiry.duration = duration;
    if (!bora_is_validated(peer))
        duration = bora_shorter(duration, ANSWER_TIMEOUT);
    bora_timer_reduce(&context->timers, &peer->expiry.timer, bora_after(context->now, duration));
}

void bora_lease_close(struct bora_proxy_participant *peer)
{
    bora_timer_cancel(&bora_context_of(peer)->timers, &peer->expiry.timer);
    bora_match_table_remove(peer->local->discovery->table, peer->node.key, peer->lease);
    bora_lease_release(peer->lease);
}
