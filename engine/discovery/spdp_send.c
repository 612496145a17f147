#include "engine/discovery/spdp.h"

#include "engine/discovery/builtin_sample.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/protocol/transmit.h"

#include <netinet/in.h>

#define FIRST_REPEAT_DELAY (50 * BORA_MILLISECOND)
#define LONGEST_PERIOD (2 * BORA_SECOND)
#define FAIL_OVER_PERIOD (500 * BORA_MILLISECOND) /* peers judge paths by announcements */
#define SHORT_FORM_DELAY (4 * FIRST_REPEAT_DELAY) /* from the third announcement on */
#define ANNOUNCEMENT_CAPACITY 2048

/* With more, naming the process could push an announcement past one frame, and not every stack
 * takes one in fragments. */
#define MOST_USER_DATA_WITH_PROCESS 512

/* While only neighbours are known, one routine announcement in this many is multicast on loopback.
 * That is every 30 s, the standard's default period. */
#define LOOPBACK_ROUNDS 15

static struct bora_locators locators_at(struct bora_port *port, uint32_t only_ip, uint16_t udp_port)
{
    return only_ip ? bora_one_locator((struct bora_address){only_ip, udp_port})
                   : bora_own_locators(port, udp_port);
}

/* Lists every local address, unless `only_ip` gives one. NULL if memory is short. */
static struct bora_change *make_announcement(struct bora_local_participant *local,
                                             const void *user_data, size_t size, bool names_process,
                                             uint32_t only_ip)
{
    struct bora_port *port = local->discovery->port;
    struct bora_participant_data data = {
        .prefix = local->metatraffic.prefix,
        .domain = local->domain,
        .domain_tag = local->discovery->domain_tag,
        .builtin_endpoints = BORA_HAS_SPDP_WRITER | BORA_HAS_SPDP_READER |
                             BORA_HAS_PUBLICATIONS_WRITER | BORA_HAS_PUBLICATIONS_READER |
                             BORA_HAS_SUBSCRIPTIONS_WRITER | BORA_HAS_SUBSCRIPTIONS_READER |
                             BORA_HAS_MESSAGES_WRITER | BORA_HAS_MESSAGES_READER |
                             BORA_HAS_TYPE_REQUESTS_WRITER | BORA_HAS_TYPE_REQUESTS_READER |
                             BORA_HAS_TYPE_REPLIES_WRITER | BORA_HAS_TYPE_REPLIES_READER,
        .lease = local->lease,
        .has_steady_clock = true,
        .steady_offset = bora_steady_offset(local->discovery),
        .metatraffic_unicast = locators_at(port, only_ip, local->metatraffic.port),
        .default_unicast = locators_at(port, only_ip, local->user_port),
        .user_data = user_data,
        .user_data_size = size};
    if (names_process)
        data.process = local->discovery->process;
    if (bora_has_network(port))
        data.metatraffic_multicast =
            bora_group_locators(port, bora_group_address(local->domain, BORA_METATRAFFIC));
    uint8_t payload[ANNOUNCEMENT_CAPACITY];
    struct bora_rtps_guid guid = {data.prefix, BORA_ENTITY_PARTICIPANT};
    return bora_announcement_change(
        &guid, payload, bora_participant_data_encode(&data, payload, sizeof payload), 0);
}

static void transmit(struct bora_local_participant *local, struct bora_change *change,
                     struct bora_target target)
{
    struct bora_discovery *discovery = local->discovery;
    struct bora_turn turn = {
        .context = discovery->context, .entity = BORA_ENTITY_SPDP_WRITER, .bytes_left = INT64_MAX};
    target.origin = target.origin ? target.origin : &local->metatraffic;
    change->timestamp = discovery->wall_time;
    if (!bora_transmit_change(&turn, &target, change, &(uint32_t){0}))
        bora_count(discovery->context, BORA_COUNT_PORT_BUSY);
}

/* Sends it unfragmented if the port can, as other stacks drop an unknown participant's
 * fragments. */
static void send_to(struct bora_local_participant *local, struct bora_change *change,
                    struct bora_target target)
{
    const struct bora_port *port = bora_port_member(local->discovery->port, target.address.member);
    target.max_datagram = (uint16_t)bora_min(bora_largest_datagram(port), BORA_ETHERNET_DATAGRAM);
    target.new_frame = target.address.source || !bora_fits(BORA_BASE_DATAGRAM, change);
    transmit(local, change, target);
}

static bool may_not_arrive(struct bora_local_participant *local, unsigned member,
                           uint16_t max_datagram)
{
    return !bora_fits(max_datagram, local->spdp.announcement) &&
           !bora_stays_on_host(bora_port_member(local->discovery->port, member));
}

/* This short form fits any path. It has an earlier sequence number, so that other stacks prefer the
 * whole announcement if that arrives too. */
static void send_without_user_data(struct bora_local_participant *local, struct bora_target target)
{
    struct bora_change *change = make_announcement(local, NULL, 0, false, 0);
    if (change) {
        change->sequence = local->spdp.announcement->sequence - 1;
        send_to(local, change, target);
    }
    free(change);
}

static struct bora_target target_of(struct bora_proxy_participant *peer, unsigned member,
                                    struct bora_rtps_guid *reader)
{
    *reader = (struct bora_rtps_guid){peer->prefix, BORA_ENTITY_SPDP_READER};
    return (struct bora_target){.address = peer->paths[member].metatraffic,
                                .endpoint = reader,
                                .credit = &peer->validation.credit};
}

/* If the path may be too narrow, a Bora peer is sent fragments and any other the short form too. An
 * unvalidated peer's credit may cover only one form, so it gets the whole one only once. */
void bora_spdp_announce_to_peer(struct bora_proxy_participant *peer, unsigned member, bool is_new)
{
    struct bora_local_participant *local = peer->local;
    struct bora_rtps_guid reader;
    struct bora_target target = target_of(peer, member, &reader);
    bool is_bora = bora_peer_has(peer, BORA_PEER_IS_BORA);
    bool in_doubt = may_not_arrive(
        local, member, member == peer->member ? peer->max_datagram : BORA_BASE_DATAGRAM);
    if (in_doubt && is_bora && peer->validation.credit > local->spdp.announcement->size) {
        target.max_datagram = BORA_BASE_DATAGRAM;
        transmit(local, local->spdp.announcement, target);
        return;
    }
    if (!in_doubt || is_new || bora_is_validated(peer))
        send_to(local, local->spdp.announcement, target);
    if (in_doubt && !(is_new && is_bora))
        send_without_user_data(local, target);
}

/* Whether announcements to a host (with 0, to any) may be going unanswered because of their size.
 * Only then is the short form sent, as Bora peers take it for a change of user data. */
static bool seems_too_large(struct bora_local_participant *local, unsigned member, uint32_t ip)
{
    if (local->spdp.delay < SHORT_FORM_DELAY || !may_not_arrive(local, member, BORA_BASE_DATAGRAM))
        return false;
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        uint32_t source = peer->paths[member].source_ip;
        if (source && (!ip || source == ip) && bora_is_validated(peer))
            return false;
    }
    return true;
}

static void send_to_one_group(struct bora_local_participant *local, struct bora_address group,
                              struct bora_change *change)
{
    send_to(local, change, (struct bora_target){.address = group});
    if (change == local->spdp.announcement && seems_too_large(local, group.member, 0))
        send_without_user_data(local, (struct bora_target){.address = group});
}

/* IPv6 has two discovery groups in use: see pmd/port/ip6.h. On IPv4 a copy goes from each local
 * address, since a host may refuse datagrams from a subnet that it is not on. */
static void send_to_group(struct bora_local_participant *local, unsigned member,
                          struct bora_change *change)
{
    const struct bora_port *port = bora_port_member(local->discovery->port, member);
    struct bora_address group = bora_group_address(local->domain, BORA_METATRAFFIC);
    group.member = (uint8_t)member;
    if (!port->multicast)
        return;
    send_to_one_group(local, group, change);
    if (bora_uses_ip6(port)) {
        struct in6_addr on_link = bora_ip6_group(group.ip, true);
        group.ip = bora_ip6_add_kept(port->ip6, &on_link);
        send_to_one_group(local, group, change);
        return;
    }
    while (group.source < BORA_LENGTH(port->other_ips) && port->other_ips[group.source++])
        send_to_one_group(local, group, change);
}

static bool is_neighbour_at(struct bora_local_participant *local, uint32_t udp_port)
{
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        if (!peer->on_network && peer->metatraffic.port == udp_port)
            return true;
    }
    return false;
}

static void announce_to_host(struct bora_local_participant *local, unsigned member, uint32_t ip,
                             unsigned indices)
{
    const struct bora_port *through = bora_port_member(local->discovery->port, member);
    if (through->host_local || through->ops->reach(through, ip) == BORA_REACH_NONE)
        return;
    bool short_too = seems_too_large(local, member, ip);
    for (unsigned index = 0; index < indices; index++) {
        uint32_t port = bora_unicast_port(local->domain, index, BORA_METATRAFFIC);
        struct bora_target target = {.address = {ip, (uint16_t)port, (uint8_t)member}};
        if (port > UINT16_MAX ||
            (ip == through->ip && (index == local->index || is_neighbour_at(local, port))))
            continue;
        send_to(local, local->spdp.announcement, target);
        if (short_too)
            send_without_user_data(local, target);
    }
}

/* A routine announcement only renews a long lease, so no neighbour is woken for it. */
static void remind_neighbours(struct bora_local_participant *local, unsigned member)
{
    struct bora_origin origin = local->metatraffic;
    struct bora_address group = bora_group_address(local->domain, BORA_METATRAFFIC);
    origin.dscp = BORA_DSCP_LOWER_EFFORT;
    group.member = (uint8_t)member;
    send_to(local, local->spdp.announcement, (struct bora_target){&origin, group});
}

static void announce_through(struct bora_local_participant *local, unsigned member, bool routine)
{
    struct bora_discovery *discovery = local->discovery;
    const struct bora_port *port = bora_port_member(discovery->port, member);
    /* A copy on loopback would wake every neighbour, and a newcomer there announces itself. */
    bool needless = routine && port->ip == INADDR_LOOPBACK && discovery->proxy_participant_count &&
                    !discovery->peers_on_network && local->spdp.round % LOOPBACK_ROUNDS;
    if (routine && port->host_local)
        remind_neighbours(local, member);
    else if (!needless)
        send_to_group(local, member, local->spdp.announcement);
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        const struct bora_path *path = &peer->paths[member];
        bool too_narrow =
            member == peer->member && may_not_arrive(local, member, peer->max_datagram);
        if (!needless && path->source_ip && (!path->heard_multicast || too_narrow) &&
            bora_is_validated(peer))
            bora_spdp_announce_to_peer(peer, member, false);
    }
    for (unsigned i = 0; i < discovery->static_peer_count; i++)
        announce_to_host(local, member, discovery->static_peers[i], discovery->participant_indices);
    if (port->ip == INADDR_LOOPBACK)
        announce_to_host(local, member, INADDR_LOOPBACK, BORA_LOOPBACK_INDICES);
}

static void announce(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_local_participant *local =
        BORA_CONTAINER(timer, struct bora_local_participant, spdp.timer);
    struct bora_discovery *discovery = local->discovery;
    unsigned networks = 0;
    bora_keep_locators(discovery->port, &local->address_change.announced);
    for (unsigned i = 0; i < discovery->static_peer_count; i++)
        bora_ip6_keep(discovery->port->ip6, discovery->static_peers[i]);
    local->spdp.round++;
    for (unsigned member = 0; member < bora_port_members(discovery->port); member++) {
        announce_through(local, member, local->spdp.delay > LONGEST_PERIOD);
        networks += !bora_port_member(discovery->port, member)->host_local;
    }

    /* The jitter keeps participants that started together from announcing together. */
    bora_duration period = bora_shorter(local->lease / BORA_ANNOUNCEMENTS_PER_LEASE,
                                        networks > 1 ? FAIL_OVER_PERIOD : LONGEST_PERIOD);
    if (local->announcement_period)
        period = local->announcement_period;
    bora_duration delay = bora_shorter(local->spdp.delay, period);
    local->spdp.delay = 2 * delay;
    delay -= (bora_duration)(bora_random(&discovery->random) % (uint64_t)(delay / 8));
    bora_timer_start(context, timer, delay);
}

void bora_spdp_restart(struct bora_local_participant *local)
{
    local->spdp.delay = FIRST_REPEAT_DELAY;
    announce(&local->spdp.timer, local->discovery->context);
}

void bora_spdp_announce_to_neighbour(struct bora_local_participant *local,
                                     struct bora_address neighbour)
{
    neighbour.port = bora_group_address(local->domain, BORA_METATRAFFIC).port;
    send_to(local, local->spdp.announcement, (struct bora_target){.address = neighbour});
}

bool bora_spdp_describe(struct bora_local_participant *local, const void *user_data, size_t size)
{
    struct bora_rtps_guid guid = {local->metatraffic.prefix, BORA_ENTITY_PARTICIPANT};
    struct bora_change *announcement =
        make_announcement(local, user_data, size, size <= MOST_USER_DATA_WITH_PROCESS, 0);
    struct bora_change *goodbye =
        local->spdp.goodbye ? local->spdp.goodbye : bora_withdrawal_change(&guid);
    if (!announcement || !goodbye) {
        free(announcement);
        if (!local->spdp.goodbye)
            free(goodbye);
        return false;
    }
    /* An announcement keeps its sequence number until it changes. A large one leaves a number free
     * for its short form. */
    announcement->sequence =
        bora_max(goodbye->sequence, 1) + !bora_fits(BORA_BASE_DATAGRAM, announcement);
    goodbye->sequence = announcement->sequence + 1;
    free(local->spdp.announcement);
    local->spdp.announcement = announcement;
    local->spdp.goodbye = goodbye;
    local->address_change.announced =
        bora_own_locators(local->discovery->port, local->metatraffic.port);
    if ((local->user_data_size = size))
        memmove(local->user_data, user_data, size);
    local->spdp.timer.fire = announce;
    return true;
}

void bora_spdp_send_goodbye_to(struct bora_proxy_participant *peer)
{
    struct bora_rtps_guid reader;
    struct bora_target target = target_of(peer, peer->member, &reader);
    target.credit = NULL; /* a peer that sends to our old address cannot earn any */
    send_to(peer->local, peer->local->spdp.goodbye, target);
    bora_timer_cancel(&bora_context_of(peer)->timers, &peer->local->spdp.timer);
    peer->local->spdp.goodbye->sequence++; /* the next announcement takes this number */
}

void bora_spdp_send_one_address_to(struct bora_proxy_participant *peer, uint32_t own_ip)
{
    struct bora_local_participant *local = peer->local;
    size_t size = local->user_data_size;
    struct bora_change *change = make_announcement(local, local->user_data, size,
                                                   size <= MOST_USER_DATA_WITH_PROCESS, own_ip);
    if (!change)
        return;
    struct bora_rtps_guid reader;
    struct bora_target target = target_of(peer, peer->member, &reader);
    target.credit = NULL;
    change->sequence = local->spdp.announcement->sequence;
    send_to(local, change, target);
    free(change);
}

void bora_spdp_close(struct bora_local_participant *local)
{
    /* By multicast and by unicast, since the goodbye is never repeated. */
    for (unsigned member = 0; member < bora_port_members(local->discovery->port); member++)
        send_to_group(local, member, local->spdp.goodbye);
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        struct bora_rtps_guid reader;
        send_to(local, local->spdp.goodbye, target_of(peer, peer->member, &reader));
    }
    bora_timer_cancel(&local->discovery->context->timers, &local->spdp.timer);
    bora_spdp_drop_fragments(local);
    free(local->spdp.announcement);
    free(local->spdp.goodbye);
}
