#include "engine/discovery/address_change.h"

#include "engine/discovery/local_endpoint.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/proxy_participant.h"

#define ANSWER_TIME (300 * BORA_MILLISECOND)
/* Peers read unicast and multicast on different threads, and an announcement must not overtake the
 * goodbye. */
#define FORGETTING_TIME (50 * BORA_MILLISECOND)
#define NEW_PEER_TIME (4 * BORA_SECOND)            /* short, to limit replies to a forged peer */
#define GOODBYE_INTERVAL (1500 * BORA_MILLISECOND) /* either message may be lost */

/* Every endpoint is announced too, since peers copy the participant's locators into its proxy. */
static bool announce_again(struct bora_local_participant *local)
{
    if (!bora_spdp_describe(local, local->user_data, local->user_data_size))
        return false;

    bool all = true;
    BORA_LIST_EACH(struct bora_topic_entry, topic, &local->discovery->topics, link) {
        BORA_EACH_LOCAL_ENDPOINT(endpoint, topic) {
            if (endpoint->participant == local)
                all &= bora_sedp_announce(endpoint);
        }
    }
    return all;
}

/* The local address with the longest prefix in common with the peer's, or 0 for the first one. */
static uint32_t nearer_ip(const struct bora_proxy_participant *peer)
{
    const struct bora_port *port = bora_path_port(peer, peer->member);
    uint32_t nearest = port->ip, far = peer->metatraffic.ip;
    for (size_t i = 0; i < BORA_LENGTH(port->other_ips) && port->other_ips[i]; i++)
        if (__builtin_clz((port->other_ips[i] ^ far) | 1) > __builtin_clz((nearest ^ far) | 1))
            nearest = port->other_ips[i];
    return nearest == port->ip || bora_uses_ip6(port) ? 0 : nearest;
}

/* A peer can remember the old addresses for one lease, even if it was not known here meanwhile. */
static bool may_have_wrong_address(const struct bora_proxy_participant *peer, bora_time now)
{
    const struct bora_address_change *change = &peer->local->address_change;
    bora_duration lease = peer->local->lease;
    if (bora_peer_has(peer, BORA_PEER_IS_BORA) || !peer->metatraffic.ip)
        return false;
    if (!bora_is_validated(peer) && nearer_ip(peer) &&
        bora_elapsed(peer->discovered_at, now) < NEW_PEER_TIME)
        return true;
    return change->members >> peer->member & 1 &&
           bora_reached(change->at, peer->heard_directly_at) &&
           (bora_reached(change->at, peer->discovered_at) ||
            bora_elapsed(change->at, peer->discovered_at) < lease);
}

static bool say_goodbye_if_due(struct bora_proxy_participant *peer, bora_time now)
{
    if (bora_elapsed(peer->discovered_at, now) < ANSWER_TIME ||
        !bora_path_port(peer, peer->member)->link_up)
        return false;
    bora_proxy_participant_log(
        peer, BORA_INFO, "does not use an address of ours that works, and is made to start afresh");
    bora_spdp_send_goodbye_to(peer);
    return true;
}

static void follow_up(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_local_participant *local =
        BORA_CONTAINER(timer, struct bora_local_participant, address_change.timer);
    struct bora_address_change *change = &local->address_change;
    if (change->pending) {
        change->pending = !announce_again(local);
        BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
            if (may_have_wrong_address(peer, context->now) && nearer_ip(peer))
                bora_spdp_send_one_address_to(peer, nearer_ip(peer));
        }
        bora_spdp_restart(local);
        bora_timer_start(context, timer, GOODBYE_INTERVAL);
        return;
    }
    bool waiting = bora_elapsed(change->at, context->now) < local->lease;
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        if (may_have_wrong_address(peer, context->now)) {
            waiting = true;
            change->pending |= say_goodbye_if_due(peer, context->now);
        }
    }
    if (waiting)
        bora_timer_start(context, timer, change->pending ? FORGETTING_TIME : ANSWER_TIME);
    else
        change->members = 0;
}

static bool are_same(const struct bora_locators *one, const struct bora_locators *other)
{
    bool same = one->count == other->count;
    for (unsigned i = 0; same && i < one->count; i++)
        same = one->addresses[i].ip == other->addresses[i].ip;
    return same;
}

/* A peer that was out of reach may not announce itself again for a long time. */
static void reconsider_peers(struct bora_local_participant *local, unsigned member)
{
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        const struct bora_path *path = &peer->paths[member];
        struct bora_arrival last = {.from = {path->source_ip, .member = (uint8_t)member},
                                    .time = local->discovery->context->now};
        if (path->source_ip && !path->metatraffic.ip)
            bora_path_learn(peer, &peer->announced, &last);
    }
}

void bora_address_change_check(struct bora_local_participant *local, unsigned member)
{
    struct bora_context *context = local->discovery->context;
    struct bora_address_change *change = &local->address_change;
    struct bora_locators own = bora_own_locators(local->discovery->port, local->metatraffic.port);
    bool moved = !are_same(&own, &change->announced);
    /* Several members can change at once. */
    if (moved || (change->members && bora_same(change->at, context->now)))
        change->members |= 1u << member;
    reconsider_peers(local, member);
    if (!moved)
        return;
    change->at = context->now;
    change->pending = !announce_again(local);
    change->timer.fire = follow_up;
    bora_timer_start(context, &change->timer, ANSWER_TIME);
}

void bora_address_change_on_traffic(struct bora_local_participant *local,
                                    const struct bora_arrival *arrival)
{
    if (!local->address_change.members ||
        arrival->to.ip != bora_port_member(local->discovery->port, arrival->to.member)->ip)
        return;
    struct bora_proxy_participant *peer =
        bora_proxy_participant_find(local, &arrival->envelope.source);
    if (peer)
        peer->heard_directly_at = arrival->time;
}

void bora_address_change_on_new_path(struct bora_proxy_participant *peer)
{
    struct bora_context *context = bora_context_of(peer);
    struct bora_timer *timer = &peer->local->address_change.timer;
    if (peer->local->address_change.pending || !may_have_wrong_address(peer, context->now))
        return;
    timer->fire = follow_up;
    bora_timer_reduce(&context->timers, timer, bora_after(context->now, ANSWER_TIME));
}

void bora_address_change_close(struct bora_local_participant *local)
{
    bora_timer_cancel(&local->discovery->context->timers, &local->address_change.timer);
}
