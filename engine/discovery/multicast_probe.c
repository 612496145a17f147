#include "engine/discovery/multicast_probe.h"

#include "engine/discovery/match_setup.h"

#define MAX_GROUPS 1024

/* However many groups a participant has, it probes one this often once all is settled. */
#define SETTLED_INTERVAL BORA_SECOND
#define QUICK_PROBES 8
#define MISSES_ALLOWED 3

struct bora_group {
    struct bora_trie_node node;
    struct bora_link link;
    struct bora_link members;
    unsigned member_count;
    struct bora_address address;
    bora_time due;
    unsigned quick_probes;
    uint16_t size; /* as of the last probe */
    bora_time padded_at;
};

/* One peer in one group. */
struct bora_membership {
    struct bora_group *group;
    struct bora_proxy_participant *peer;
    struct bora_link group_link;
    struct bora_link peer_link;
    unsigned matches;
    unsigned misses;
    uint16_t max_datagram; /* of the last padded probe that it answered; 0 if it is not reached */
    uint16_t path_size;    /* the peer's by unicast, as last seen */
    /* At the last probe, to an earlier heartbeat. A peer that was held up gives it late. */
    bool owed_an_answer;
};

static struct bora_key key_of(struct bora_address address)
{
    return (struct bora_key){{address.ip, address.port | address.member << 16}};
}

/* `size` is the largest datagram that reaches the member by multicast, or 0 if none does. */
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

/* Notes whether the member answered the last probe. True if it needs another one soon. */
static bool judge(struct bora_membership *member, const struct bora_multicast_probing *probing)
{
    if (member->peer->max_datagram < probing->probed_size) {
        set_reached(member, 0);
        return false;
    }
    const struct bora_reader_proxy *proxy = bora_publications_reader(member->peer);
    /* An answer proves nothing if another heartbeat could have drawn it. */
    if (!proxy ||
        bora_before(probing->probed_at, bora_after(last_heartbeat(proxy), BORA_ANSWER_TIME)))
        return !member->max_datagram;
    if (bora_reached(probing->probed_at, proxy->answered_at)) {
        member->misses += member->misses < MISSES_ALLOWED;
        if (member->misses == MISSES_ALLOWED)
            set_reached(member, 0);
        return member->misses < MISSES_ALLOWED;
    }
    if (member->owed_an_answer)
        return !member->max_datagram;
    if (probing->probed_size)
        set_reached(member, probing->probed_size);
    if (member->max_datagram)
        member->misses = 0;
    return !member->max_datagram;
}

/* The largest datagram size that reaches half of the members, and at least two. The others get
 * unicast, so that a few narrow paths do not shrink the frames of the rest. */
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

/* Whether traffic has had any member's own path probed since the last padded probe. */
static bool is_busy(struct bora_group *group)
{
    BORA_LIST_EACH(struct bora_membership, member, &group->members, group_link) {
        if (bora_before(group->padded_at, member->peer->probing.sized_at))
            return true;
    }
    return false;
}

/* A group that is settled and idle is probed without padding. */
static bool send_probe(struct bora_local_participant *local, struct bora_group *group,
                       bora_time now)
{
    uint16_t size = size_for(group);
    bool padded = size != group->size || group->quick_probes || is_busy(group);
    if (!bora_send_probe(&local->builtins[BORA_PUBLICATIONS], group->address, NULL,
                         padded ? size : 0))
        return false;
    BORA_LIST_EACH(struct bora_membership, member, &group->members, group_link) {
        const struct bora_reader_proxy *proxy = bora_publications_reader(member->peer);
        member->owed_an_answer = proxy && bora_before(proxy->answered_at, last_heartbeat(proxy));
    }
    local->multicast_probing.probed_size = padded ? size : 0;
    group->size = size;
    group->padded_at = padded ? now : group->padded_at;
    return true;
}

static void finish_probe(struct bora_multicast_probing *probing, bora_time now)
{
    struct bora_group *group = probing->awaited;
    bool in_doubt = false;
    BORA_LIST_EACH(struct bora_membership, member, &group->members, group_link) {
        in_doubt |= judge(member, probing);
    }
    bool quick = in_doubt && group->quick_probes < QUICK_PROBES;
    group->quick_probes = quick ? group->quick_probes + 1 : 0;
    group->due =
        bora_after(now, quick ? BORA_ANSWER_TIME : SETTLED_INTERVAL * probing->group_count);
    probing->awaited = NULL;
}

/* Multicast saves nothing for a group of one. */
static struct bora_group *next_due(struct bora_multicast_probing *probing)
{
    struct bora_group *next = NULL;
    BORA_LIST_EACH(struct bora_group, group, &probing->groups, link) {
        if (group->member_count >= 2 && (!next || bora_before(group->due, next->due)))
            next = group;
    }
    return next;
}

static void on_timer(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_local_participant *local =
        BORA_CONTAINER(timer, struct bora_local_participant, multicast_probing.timer);
    struct bora_multicast_probing *probing = &local->multicast_probing;
    if (probing->awaited)
        finish_probe(probing, context->now);
    struct bora_group *group = next_due(probing);
    if (!group || bora_before(context->now, group->due)) {
        bora_timer_set(&context->timers, timer, group ? group->due : BORA_NEVER);
        return;
    }
    if (send_probe(local, group, context->now))
        probing->awaited = group;
    probing->probed_at = context->now;
    bora_timer_start(context, timer, BORA_ANSWER_TIME);
}

void bora_multicast_probe_open(struct bora_local_participant *local)
{
    bora_list_init(&local->multicast_probing.groups);
    local->multicast_probing.by_address.seed = local->peers_by_prefix.seed;
    local->multicast_probing.timer.fire = on_timer;
}

static struct bora_group *get_group(struct bora_multicast_probing *probing,
                                    struct bora_address address)
{
    struct bora_trie_node **slot = bora_trie_slot(&probing->by_address, key_of(address));
    if (*slot)
        return BORA_CONTAINER(*slot, struct bora_group, node);
    struct bora_group *group = probing->group_count < MAX_GROUPS ? calloc(1, sizeof *group) : NULL;
    if (!group)
        return NULL;
    group->address = address;
    group->node.key = key_of(address);
    bora_list_init(&group->members);
    bora_list_append(&probing->groups, &group->link);
    bora_trie_put(slot, &group->node);
    probing->group_count++;
    return group;
}

/* The delay lets the SEDP exchange or the MTU search that caused this die down first. */
static void probe_soon(struct bora_membership *member)
{
    struct bora_multicast_probing *probing = &member->peer->local->multicast_probing;
    struct bora_context *context = member->peer->local->discovery->context;
    member->path_size = member->peer->max_datagram;
    member->group->size = 0;
    member->group->quick_probes = 0;
    member->group->due = bora_after(context->now, BORA_ANSWER_TIME + BORA_ANSWER_TIME / 5);
    if (!probing->awaited)
        bora_timer_reduce(&context->timers, &probing->timer, member->group->due);
}

struct bora_membership *bora_membership_join(struct bora_proxy_participant *peer,
                                             struct bora_address group)
{
    BORA_LIST_EACH(struct bora_membership, member, &peer->memberships, peer_link) {
        if (bora_address_equal(member->group->address, group)) {
            member->matches++;
            if (member->path_size != peer->max_datagram)
                probe_soon(member);
            return member;
        }
    }
    struct bora_multicast_probing *probing = &peer->local->multicast_probing;
    struct bora_membership *member = calloc(1, sizeof *member);
    if (!member || !(member->group = get_group(probing, group))) {
        free(member);
        return NULL;
    }
    member->peer = peer;
    member->matches = 1;
    bora_list_append(&peer->memberships, &member->peer_link);
    bora_list_append(&member->group->members, &member->group_link);
    member->group->member_count++;
    probe_soon(member);
    return member;
}

void bora_membership_leave(struct bora_membership *membership)
{
    if (!membership || --membership->matches)
        return;
    struct bora_local_participant *local = membership->peer->local;
    struct bora_multicast_probing *probing = &local->multicast_probing;
    struct bora_group *group = membership->group;
    bora_unlink(&membership->peer_link);
    bora_unlink(&membership->group_link);
    free(membership);
    if (--group->member_count)
        return;
    if (probing->awaited == group)
        probing->awaited = NULL;
    bora_trie_remove(bora_trie_slot(&probing->by_address, group->node.key));
    bora_unlink(&group->link);
    free(group);
    if (--probing->group_count == 0)
        bora_timer_cancel(&local->discovery->context->timers, &probing->timer);
}

uint16_t bora_membership_size(const struct bora_membership *member)
{
    /* The peer's path may have shrunk since the probe. */
    return member && member->max_datagram <= member->peer->max_datagram ? member->max_datagram : 0;
}
