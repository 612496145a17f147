#include "engine/discovery/multicast_probe.h"

#include "engine/discovery/matching.h"
#include "engine/discovery/path_probe.h"
#include "engine/discovery/proxy_participant.h"

#define MAX_GROUPS 1024

/* Long enough for Cyclone's and Fast DDS's delayed acknowledgements. */
#define ANSWER_TIME (50 * BORA_MILLISECOND)

/* However many groups a participant has, it calls one this often once all is settled. */
#define SETTLED_INTERVAL BORA_SECOND
#define QUICK_CALLS 8
#define MISSES_ALLOWED 3

struct bora_group {
    struct bora_trie_node node;
    struct bora_link link;
    struct bora_link members;
    unsigned member_count;
    struct bora_address address;
    bora_time due;
    unsigned quick_calls;
    uint16_t size; /* as of the last call */
    bora_time padded_at;
};

static struct bora_key key_of(struct bora_address address)
{
    return (struct bora_key){{address.ip, address.port | address.member << 16}};
}

/* `size` is 0 if it is not reached. */
static void set_reached(struct bora_membership *member, uint16_t size)
{
    if (member->max_datagram == size)
        return;
    if (!member->max_datagram || !size)
        bora_proxy_participant_log(
            member->peer, BORA_INFO,
            size ? "is reached by multicast data"
                 : "is no longer reached by multicast data, and gets unicast");
    member->max_datagram = size;
    bora_relocate_peer(member->peer);
}

static bora_time last_heartbeat(const struct bora_reader_proxy *proxy)
{
    return bora_later(proxy->heartbeat_at, proxy->writer->heartbeat_at);
}

/* True if the member is still in doubt. */
static bool judge(struct bora_membership *member, const struct bora_multicast_probing *roll)
{
    if (member->peer->max_datagram < roll->called_size) {
        set_reached(member, 0);
        return false;
    }
    const struct bora_reader_proxy *proxy = bora_publications_reader(member->peer);
    /* An answer proves nothing if another heartbeat could have drawn it. */
    if (!proxy || bora_before(roll->called_at, bora_after(last_heartbeat(proxy), ANSWER_TIME)))
        return !member->max_datagram;
    if (bora_reached(roll->called_at, proxy->answered_at)) {
        member->misses += member->misses < MISSES_ALLOWED;
        if (member->misses == MISSES_ALLOWED)
            set_reached(member, 0);
        return member->misses < MISSES_ALLOWED;
    }
    if (member->owed_an_answer)
        return !member->max_datagram;
    if (roll->called_size)
        set_reached(member, roll->called_size);
    if (member->max_datagram)
        member->misses = 0;
    return !member->max_datagram;
}

/* The largest that half of the members take, and at least two. The others get unicast, so that a
 * few narrow paths do not shrink the frames of the rest. */
static uint16_t size_for(struct bora_group *group)
{
    uint16_t size = UINT16_MAX;
    for (unsigned takers = 0; takers < 2 || 2 * takers < group->member_count;) {
        uint16_t above = size;
        size = 0;
        BORA_LIST_EACH(struct bora_membership, member, &group->members, group_link) {
            if (member->peer->max_datagram < above)
                size = (uint16_t)bora_max(size, member->peer->max_datagram);
        }
        BORA_LIST_EACH(struct bora_membership, member, &group->members, group_link) {
            takers += member->peer->max_datagram == size;
        }
    }
    return size;
}

/* Whether traffic has had any member's own path probed since the last padded call. */
static bool is_busy(struct bora_group *group)
{
    BORA_LIST_EACH(struct bora_membership, member, &group->members, group_link) {
        if (bora_before(group->padded_at, member->peer->probing.sized_at))
            return true;
    }
    return false;
}

/* A group that is settled and idle is called without padding. */
static bool call(struct bora_local_participant *local, struct bora_group *group, bora_time now)
{
    uint16_t size = size_for(group);
    bool padded = size != group->size || group->quick_calls || is_busy(group);
    if (!bora_send_probe(&local->channels[BORA_PUBLICATIONS], group->address, NULL,
                         padded ? size : 0))
        return false;
    BORA_LIST_EACH(struct bora_membership, member, &group->members, group_link) {
        const struct bora_reader_proxy *proxy = bora_publications_reader(member->peer);
        member->owed_an_answer = proxy && bora_before(proxy->answered_at, last_heartbeat(proxy));
    }
    local->multicast_probing.called_size = padded ? size : 0;
    group->size = size;
    group->padded_at = padded ? now : group->padded_at;
    return true;
}

static void close_call(struct bora_multicast_probing *roll, bora_time now)
{
    struct bora_group *group = roll->calling;
    bool in_doubt = false;
    BORA_LIST_EACH(struct bora_membership, member, &group->members, group_link) {
        in_doubt |= judge(member, roll);
    }
    bool quick = in_doubt && group->quick_calls < QUICK_CALLS;
    group->quick_calls = quick ? group->quick_calls + 1 : 0;
    group->due = bora_after(now, quick ? ANSWER_TIME : SETTLED_INTERVAL * roll->group_count);
    roll->calling = NULL;
}

/* Multicast saves nothing for a group of one. */
static struct bora_group *next_due(struct bora_multicast_probing *roll)
{
    struct bora_group *next = NULL;
    BORA_LIST_EACH(struct bora_group, group, &roll->groups, link) {
        if (group->member_count >= 2 && (!next || bora_before(group->due, next->due)))
            next = group;
    }
    return next;
}

static void on_timer(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_local_participant *local =
        BORA_CONTAINER(timer, struct bora_local_participant, multicast_probing.timer);
    struct bora_multicast_probing *roll = &local->multicast_probing;
    if (roll->calling)
        close_call(roll, context->now);
    struct bora_group *group = next_due(roll);
    if (!group || bora_before(context->now, group->due)) {
        bora_timer_set(&context->timers, timer, group ? group->due : BORA_NEVER);
        return;
    }
    if (call(local, group, context->now))
        roll->calling = group;
    roll->called_at = context->now;
    bora_timer_set(&context->timers, timer, bora_after(context->now, ANSWER_TIME));
}

void bora_multicast_probe_open(struct bora_local_participant *local)
{
    bora_list_init(&local->multicast_probing.groups);
    local->multicast_probing.by_address.seed = local->peers_by_prefix.seed;
    local->multicast_probing.timer.fire = on_timer;
}

static struct bora_group *get_group(struct bora_multicast_probing *roll,
                                    struct bora_address address)
{
    struct bora_trie_node **slot = bora_trie_slot(&roll->by_address, key_of(address));
    if (*slot)
        return BORA_CONTAINER(*slot, struct bora_group, node);
    struct bora_group *group = roll->group_count < MAX_GROUPS ? calloc(1, sizeof *group) : NULL;
    if (!group)
        return NULL;
    group->address = address;
    group->node.key = key_of(address);
    bora_list_init(&group->members);
    bora_list_append(&roll->groups, &group->link);
    bora_trie_put(slot, &group->node);
    roll->group_count++;
    return group;
}

/* Once the SEDP exchange, or the search for a size, that caused this has died down. */
static void call_soon(struct bora_membership *member)
{
    struct bora_multicast_probing *roll = &member->peer->local->multicast_probing;
    struct bora_context *context = member->peer->local->discovery->context;
    member->path_size = member->peer->max_datagram;
    member->group->size = 0;
    member->group->quick_calls = 0;
    member->group->due = bora_after(context->now, ANSWER_TIME + ANSWER_TIME / 5);
    if (!roll->calling)
        bora_timer_reduce(&context->timers, &roll->timer, member->group->due);
}

struct bora_membership *bora_membership_join(struct bora_proxy_participant *peer,
                                             struct bora_address group)
{
    BORA_LIST_EACH(struct bora_membership, member, &peer->memberships, peer_link) {
        if (bora_address_equal(member->group->address, group)) {
            member->matches++;
            if (member->path_size != peer->max_datagram)
                call_soon(member);
            return member;
        }
    }
    struct bora_multicast_probing *roll = &peer->local->multicast_probing;
    struct bora_membership *member = calloc(1, sizeof *member);
    if (!member || !(member->group = get_group(roll, group))) {
        free(member);
        return NULL;
    }
    member->peer = peer;
    member->matches = 1;
    bora_list_append(&peer->memberships, &member->peer_link);
    bora_list_append(&member->group->members, &member->group_link);
    member->group->member_count++;
    call_soon(member);
    return member;
}

void bora_membership_leave(struct bora_membership *membership)
{
    if (!membership || --membership->matches)
        return;
    struct bora_local_participant *local = membership->peer->local;
    struct bora_multicast_probing *roll = &local->multicast_probing;
    struct bora_group *group = membership->group;
    bora_unlink(&membership->peer_link);
    bora_unlink(&membership->group_link);
    free(membership);
    if (--group->member_count)
        return;
    if (roll->calling == group)
        roll->calling = NULL;
    bora_trie_remove(bora_trie_slot(&roll->by_address, group->node.key));
    bora_unlink(&group->link);
    free(group);
    if (--roll->group_count == 0)
        bora_timer_cancel(&local->discovery->context->timers, &roll->timer);
}
