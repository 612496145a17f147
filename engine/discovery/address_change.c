#include "engine/discovery/address_change.h"

#include "engine/discovery/address_validation.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/path.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/discovery/sedp.h"
#include "engine/discovery/spdp.h"

#define ANSWER_TIME (300 * BORA_MILLISECOND)
/* Peers read unicast and multicast on different threads, and an announcement must not overtake the
 * goodbye. */
#define FORGETTING_TIME (50 * BORA_MILLISECOND)
#define MEETING_TIME (4 * BORA_SECOND) /* short, so that a forged announcement draws little */
#define GOODBYE_INTERVAL (1500 * BORA_MILLISECOND) /* either message may be lost */

static bool announce_again(struct bora_local_participant *local)
{
    uint8_t user_data[sizeof local->user_data];
    memcpy(user_data, local->user_data, local->user_data_size);
    return bora_spdp_describe(local, user_data, local->user_data_size);
}

/* Every one, since a peer's proxy keeps the participant's locators if the endpoint lists none. */
static bool announce_endpoints(struct bora_local_participant *local)
{
    bool all = true;
    BORA_LIST_EACH(struct bora_topic_entry, topic, &local->discovery->topics, link) {
        BORA_LIST_EACH(struct bora_local_endpoint, endpoint, &topic->local_endpoints,
                       endpoint.topic_link) {
            if (endpoint->participant == local)
                all &= bora_sedp_announce(endpoint);
        }
    }
    return all;
}

/* Of the addresses on the peer's port, the one with the longest prefix in common with the peer's.
 * 0 if that is the first. */
static uint32_t nearer_ip(const struct bora_proxy_participant *peer)
{
    const struct bora_port *port = bora_port_member(peer->local->discovery->port, peer->member);
    uint32_t nearest = port->ip, far = peer->metatraffic.ip;
    for (size_t i = 0; i < BORA_LENGTH(port->other_ips) && port->other_ips[i]; i++)
        if (__builtin_clz((port->other_ips[i] ^ far) | 1) > __builtin_clz((nearest ^ far) | 1))
            nearest = port->other_ips[i];
    return nearest == port->ip || bora_uses_ip6(port) ? 0 : nearest;
}

/* A peer can remember the old addresses for one lease, even if it was not known here meanwhile. */
static bool may_be_misled(const struct bora_proxy_participant *peer, bora_time now)
{
    const struct bora_address_change *move = &peer->local->move;
    bora_duration lease = peer->local->lease;
    if (bora_peer_has(peer, BORA_PEER_IS_BORA) || !peer->metatraffic.ip)
        return false;
    if (!bora_is_validated(peer) && nearer_ip(peer) &&
        bora_elapsed(peer->discovered_at, now) < MEETING_TIME)
        return true;
    return move->members >> peer->member & 1 && bora_reached(move->at, peer->heard_directly_at) &&
           (bora_reached(move->at, peer->discovered_at) ||
            bora_elapsed(move->at, peer->discovered_at) < lease);
}

static bool dismiss_if_due(struct bora_proxy_participant *peer, bora_time now)
{
    if (bora_elapsed(peer->discovered_at, now) < ANSWER_TIME ||
        !bora_port_member(peer->local->discovery->port, peer->member)->link_up)
        return false;
    bora_proxy_participant_log(
        peer, BORA_INFO, "does not use an address of ours that works, and is made to start afresh");
    bora_spdp_send_goodbye_to(peer);
    return true;
}

static void follow_up(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_local_participant *local =
        BORA_CONTAINER(timer, struct bora_local_participant, move.timer);
    struct bora_address_change *move = &local->move;
    if (move->untold) {
        move->untold = !announce_again(local) || !announce_endpoints(local);
        BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
            if (may_be_misled(peer, context->now) && nearer_ip(peer))
                bora_spdp_send_one_address_to(peer, nearer_ip(peer));
        }
        bora_spdp_restart(local);
        bora_timer_set(&context->timers, timer, bora_after(context->now, GOODBYE_INTERVAL));
        return;
    }
    bool waiting = bora_elapsed(move->at, context->now) < local->lease;
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        if (may_be_misled(peer, context->now)) {
            waiting = true;
            move->untold |= dismiss_if_due(peer, context->now);
        }
    }
    if (waiting)
        bora_timer_set(&context->timers, timer,
                       bora_after(context->now, move->untold ? FORGETTING_TIME : ANSWER_TIME));
    else
        move->members = 0;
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
    struct bora_address_change *move = &local->move;
    struct bora_locators own = bora_own_locators(local->discovery->port, local->metatraffic.port);
    bool moved = !are_same(&own, &move->announced);
    /* Several members can change at once. */
    if (moved || (move->members && bora_same(move->at, context->now)))
        move->members |= 1u << member;
    reconsider_peers(local, member);
    if (!moved)
        return;
    move->at = context->now;
    move->untold = !announce_again(local) || !announce_endpoints(local);
    move->timer.fire = follow_up;
    bora_timer_set(&context->timers, &move->timer, bora_after(context->now, ANSWER_TIME));
}

void bora_address_change_on_traffic(struct bora_local_participant *local,
                                    const struct bora_arrival *arrival)
{
    if (!local->move.members ||
        arrival->to.ip != bora_port_member(local->discovery->port, arrival->to.member)->ip)
        return;
    struct bora_proxy_participant *peer =
        bora_proxy_participant_find(local, &arrival->envelope.source);
    if (peer)
        peer->heard_directly_at = arrival->time;
}

void bora_address_change_on_new_path(struct bora_proxy_participant *peer)
{
    struct bora_context *context = peer->local->discovery->context;
    struct bora_timer *timer = &peer->local->move.timer;
    if (peer->local->move.untold || !may_be_misled(peer, context->now))
        return;
    timer->fire = follow_up;
    bora_timer_reduce(&context->timers, timer, bora_after(context->now, ANSWER_TIME));
}

void bora_address_change_close(struct bora_local_participant *local)
{
    bora_timer_cancel(&local->discovery->context->timers, &local->move.timer);
}
