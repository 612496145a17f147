#include "engine/discovery/spdp.h"

#include "engine/discovery/address_change.h"
#include "engine/discovery/address_validation.h"
#include "engine/discovery/builtin_sample.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/discovery/spdp_fragments.h"
#include "engine/protocol/transmit.h"

#include <netinet/in.h>

#define FIRST_REPEAT_DELAY (50 * BORA_MILLISECOND)
#define LONGEST_PERIOD (2 * BORA_SECOND)
#define FAIL_OVER_PERIOD (500 * BORA_MILLISECOND) /* peers judge paths by announcements */
#define BRIEF_DELAY (4 * FIRST_REPEAT_DELAY)      /* from the third announcement on */
#define ANNOUNCEMENTS_PER_LEASE 5
#define DEPARTURE_MEMORY BORA_SECOND
#define ANNOUNCEMENT_CAPACITY 2048

/* With more, naming the process could push an announcement past one frame, and not every stack
 * takes one in fragments. */
#define MOST_USER_DATA_WITH_PROCESS 512

/* On loopback Cyclone does without multicast, and takes one of this many indices. */
#define LOOPBACK_INDICES 10

/* While only neighbours are known, one routine announcement in this many is multicast on loopback.
 * That is every 30 s, the standard's default period. */
#define LOOPBACK_ROUNDS 15

static struct bora_locators locators_at(struct bora_port *port, uint32_t only_ip, uint16_t udp_port)
{
    return only_ip ? bora_one_locator((struct bora_address){only_ip, udp_port})
                   : bora_own_locators(port, udp_port);
}

/* With every address unless `only_ip` gives one. NULL if memory is short. */
static struct bora_change *make_announcement(struct bora_local_participant *local,
                                             const void *user_data, size_t size, bool names_process,
                                             uint32_t only_ip)
{
    struct bora_port *port = local->discovery->port;
    struct bora_participant_data data = {
        .prefix = local->metatraffic.prefix,
        .domain = local->domain,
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
    return bora_announcement_change(&guid, payload,
                                    bora_participant_data_encode(&data, payload, sizeof payload));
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

/* Whole if the port allows it, since Cyclone DDS and Fast DDS take no stranger's fragments. */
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
    return !bora_fits(max_datagram, local->announcement) &&
           !bora_stays_on_host(bora_port_member(local->discovery->port, member));
}

/* The announcement without user data, which any path carries. Its sequence number is an earlier
 * one, so that other stacks keep the whole announcement if that does arrive. */
static void send_brief(struct bora_local_participant *local, struct bora_target target)
{
    struct bora_change *brief = make_announcement(local, NULL, 0, false, 0);
    if (brief) {
        brief->sequence = local->announcement->sequence - 1;
        send_to(local, brief, target);
    }
    free(brief);
}

static struct bora_target target_of(struct bora_proxy_participant *peer, unsigned member,
                                    struct bora_rtps_guid *reader)
{
    *reader = (struct bora_rtps_guid){peer->prefix, BORA_ENTITY_SPDP_READER};
    return (struct bora_target){
        .address = peer->paths[member].metatraffic, .endpoint = reader, .credit = &peer->credit};
}

/* Where the whole announcement may not arrive, Bora is sent fragments and others the brief one too.
 * An unverified peer's credit may cover only one form, so it is sent the whole one only once. */
static void announce_to_peer(struct bora_proxy_participant *peer, unsigned member, bool is_new)
{
    struct bora_local_participant *local = peer->local;
    struct bora_rtps_guid reader;
    struct bora_target target = target_of(peer, member, &reader);
    bool is_bora = bora_peer_has(peer, BORA_PEER_IS_BORA);
    bool in_doubt = may_not_arrive(
        local, member, member == peer->member ? peer->max_datagram : BORA_BASE_DATAGRAM);
    if (in_doubt && is_bora && peer->credit > local->announcement->size) {
        target.max_datagram = BORA_BASE_DATAGRAM;
        transmit(local, local->announcement, target);
        return;
    }
    if (!in_doubt || is_new || bora_is_validated(peer))
        send_to(local, local->announcement, target);
    if (in_doubt && !(is_new && is_bora))
        send_brief(local, target);
}

/* Whether an announcement to a host, or with 0 to all, may have gone unheard for its size. Until
 * then the brief one is kept back, since Bora would take it for a change of user data. */
static bool seems_too_large(struct bora_local_participant *local, unsigned member, uint32_t ip)
{
    if (local->announce_delay < BRIEF_DELAY || !may_not_arrive(local, member, BORA_BASE_DATAGRAM))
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
    if (change == local->announcement && seems_too_large(local, group.member, 0))
        send_brief(local, (struct bora_target){.address = group});
}

/* On IPv6 the port sends to Fast DDS's discovery group, and Cyclone has another. On IPv4 it goes
 * from each address, since a host may refuse what comes from a subnet that it is not on. */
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
    if (through->neighbourly || through->ops->reach(through, ip) == BORA_REACH_NONE)
        return;
    bool brief_too = seems_too_large(local, member, ip);
    for (unsigned index = 0; index < indices; index++) {
        uint32_t port = bora_unicast_port(local->domain, index, BORA_METATRAFFIC);
        struct bora_target target = {.address = {ip, (uint16_t)port, (uint8_t)member}};
        if (port > UINT16_MAX ||
            (ip == through->ip && (index == local->index || is_neighbour_at(local, port))))
            continue;
        send_to(local, local->announcement, target);
        if (brief_too)
            send_brief(local, target);
    }
}

/* A routine announcement only renews a long lease, so no neighbour is woken for it. */
static void remind_neighbours(struct bora_local_participant *local, unsigned member)
{
    struct bora_origin origin = local->metatraffic;
    struct bora_address group = bora_group_address(local->domain, BORA_METATRAFFIC);
    origin.dscp = BORA_DSCP_LOWER_EFFORT;
    group.member = (uint8_t)member;
    send_to(local, local->announcement, (struct bora_target){&origin, group});
}

static void announce_through(struct bora_local_participant *local, unsigned member, bool routine)
{
    struct bora_discovery *discovery = local->discovery;
    const struct bora_port *port = bora_port_member(discovery->port, member);
    /* A copy on loopback would wake every neighbour, and a newcomer there announces itself. */
    bool needless = routine && port->ip == INADDR_LOOPBACK && discovery->proxy_participant_count &&
                    !discovery->peers_on_network && local->announce_round % LOOPBACK_ROUNDS;
    if (routine && port->neighbourly)
        remind_neighbours(local, member);
    else if (!needless)
        send_to_group(local, member, local->announcement);
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        const struct bora_path *path = &peer->paths[member];
        bool too_narrow =
            member == peer->member && may_not_arrive(local, member, peer->max_datagram);
        if (!needless && path->source_ip && (!path->heard_multicast || too_narrow) &&
            bora_is_validated(peer))
            announce_to_peer(peer, member, false);
    }
    for (unsigned i = 0; i < discovery->static_peer_count; i++)
        announce_to_host(local, member, discovery->static_peers[i], discovery->participant_indices);
    if (port->ip == INADDR_LOOPBACK)
        announce_to_host(local, member, INADDR_LOOPBACK, LOOPBACK_INDICES);
}

static void announce(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_local_participant *local =
        BORA_CONTAINER(timer, struct bora_local_participant, announce_timer);
    struct bora_discovery *discovery = local->discovery;
    unsigned networks = 0;
    bora_keep_locators(discovery->port, &local->move.announced);
    for (unsigned i = 0; i < discovery->static_peer_count; i++)
        bora_ip6_keep(discovery->port->ip6, discovery->static_peers[i]);
    local->announce_round++;
    for (unsigned member = 0; member < bora_port_members(discovery->port); member++) {
        announce_through(local, member, local->announce_delay > LONGEST_PERIOD);
        networks += !bora_port_member(discovery->port, member)->neighbourly;
    }

    /* The jitter keeps participants that started together from announcing together. */
    bora_duration period = bora_shorter(local->lease / ANNOUNCEMENTS_PER_LEASE,
                                        networks > 1 ? FAIL_OVER_PERIOD : LONGEST_PERIOD);
    bora_duration delay = bora_shorter(local->announce_delay, period);
    local->announce_delay = 2 * delay;
    delay -= bora_random(&discovery->random) % (delay / 8);
    bora_timer_set(&context->timers, timer, bora_after(context->now, delay));
}

void bora_spdp_restart(struct bora_local_participant *local)
{
    local->announce_delay = FIRST_REPEAT_DELAY;
    announce(&local->announce_timer, local->discovery->context);
}

void bora_spdp_announce_to_neighbour(struct bora_local_participant *local,
                                     struct bora_address neighbour)
{
    neighbour.port = bora_group_address(local->domain, BORA_METATRAFFIC).port;
    send_to(local, local->announcement, (struct bora_target){.address = neighbour});
}

bool bora_spdp_describe(struct bora_local_participant *local, const void *user_data, size_t size)
{
    struct bora_rtps_guid guid = {local->metatraffic.prefix, BORA_ENTITY_PARTICIPANT};
    struct bora_change *announcement =
        make_announcement(local, user_data, size, size <= MOST_USER_DATA_WITH_PROCESS, 0);
    struct bora_change *goodbye = local->goodbye ? local->goodbye : bora_withdrawal_change(&guid);
    if (!announcement || !goodbye) {
        free(announcement);
        if (!local->goodbye)
            free(goodbye);
        return false;
    }
    /* An announcement keeps its sequence number until it changes. A large one leaves a number free
     * for its brief form. */
    announcement->sequence =
        bora_max(goodbye->sequence, 1) + !bora_fits(BORA_BASE_DATAGRAM, announcement);
    goodbye->sequence = announcement->sequence + 1;
    free(local->announcement);
    local->announcement = announcement;
    local->goodbye = goodbye;
    local->move.announced = bora_own_locators(local->discovery->port, local->metatraffic.port);
    if ((local->user_data_size = size))
        memcpy(local->user_data, user_data, size);
    local->announce_timer.fire = announce;
    return true;
}

void bora_spdp_send_goodbye_to(struct bora_proxy_participant *peer)
{
    struct bora_rtps_guid reader;
    struct bora_target target = target_of(peer, peer->member, &reader);
    target.credit = NULL; /* one that has our old address cannot earn any */
    send_to(peer->local, peer->local->goodbye, target);
    bora_timer_cancel(&peer->local->discovery->context->timers, &peer->local->announce_timer);
    peer->local->goodbye->sequence++; /* the next announcement takes this number */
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
    change->sequence = local->announcement->sequence;
    send_to(local, change, target);
    free(change);
}

void bora_spdp_close(struct bora_local_participant *local)
{
    /* Both ways, since it is never repeated. */
    for (unsigned member = 0; member < bora_port_members(local->discovery->port); member++)
        send_to_group(local, member, local->goodbye);
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        struct bora_rtps_guid reader;
        send_to(local, local->goodbye, target_of(peer, peer->member, &reader));
    }
    bora_timer_cancel(&local->discovery->context->timers, &local->announce_timer);
    bora_spdp_drop_fragments(local);
    free(local->announcement);
    free(local->goodbye);
}

static bool has_departed(const struct bora_local_participant *local,
                         const struct bora_prefix *prefix)
{
    for (size_t i = 0; i < BORA_LENGTH(local->departures); i++)
        if (bora_before(local->discovery->context->now, local->departures[i].remembered_until) &&
            bora_prefix_equal(&local->departures[i].prefix, prefix))
            return true;
    return false;
}

void bora_spdp_note_departure(struct bora_local_participant *local,
                              const struct bora_prefix *prefix)
{
    if (!has_departed(local, prefix))
        local->departures[local->departure_count++ % BORA_LENGTH(local->departures)] =
            (struct bora_departure){*prefix,
                                    bora_after(local->discovery->context->now, DEPARTURE_MEMORY)};
}

/* A participant can say goodbye only for itself, so the key need not be read. A neighbour's counts
 * only by its ring, where it cannot have overtaken the last samples. */
static void on_goodbye(struct bora_local_participant *local, const struct bora_arrival *arrival)
{
    const struct bora_prefix *prefix = &arrival->envelope.source;
    struct bora_proxy_participant *peer = bora_proxy_participant_find(local, prefix);
    if (peer && !peer->on_network && arrival->from.member != peer->member)
        return;
    bora_spdp_note_departure(local, prefix);
    if (peer) {
        bora_proxy_participant_log(peer, BORA_INFO, "said goodbye");
        bora_proxy_participant_delete(peer);
    }
}

static bool is_own(struct bora_discovery *discovery, const struct bora_prefix *prefix)
{
    BORA_LIST_EACH(struct bora_local_participant, local, &discovery->participants, link) {
        if (bora_prefix_equal(&local->metatraffic.prefix, prefix))
            return true;
    }
    return false;
}

static void on_announcement(struct bora_local_participant *local,
                            const struct bora_arrival *arrival,
                            const struct bora_participant_data *data, size_t size)
{
    if (data->has_domain_tag ||
        (data->domain != local->domain && data->domain != BORA_DOMAIN_UNSTATED)) {
        bora_count(local->discovery->context, BORA_COUNT_OTHER_DOMAIN);
        return;
    }
    struct bora_proxy_participant *peer = bora_proxy_participant_find(local, &data->prefix);
    unsigned member = arrival->from.member;
    bool is_new = !peer || !peer->paths[member].source_ip; /* here, at least */
    if (peer)
        bora_proxy_participant_update(peer, data, arrival);
    else if (is_own(local->discovery, &data->prefix) || has_departed(local, &data->prefix) ||
             !(peer = bora_proxy_participant_create(local, data, arrival)))
        return;
    bora_validation_credit(peer, size);
    if (is_new)
        bora_address_change_on_new_path(peer);
    const struct bora_locators *lists[] = {&data->metatraffic_unicast, &data->default_unicast,
                                           &data->default_multicast};
    for (size_t i = 0; bora_is_validated(peer) && i < BORA_LENGTH(lists); i++)
        bora_keep_locators(local->discovery->port, lists[i]);
    /* A peer that does not answer may have missed the last reply. Replies are directed, and get
     * none. */
    if (is_new || (!bora_is_validated(peer) && !arrival->envelope.directed))
        announce_to_peer(peer, is_new ? member : peer->member, is_new);
}

/* Another stack on this host may reply to our loopback address from an interface's, and listen only
 * there. Its path is then through that interface. */
static struct bora_arrival by_own_interface(struct bora_port *port, struct bora_arrival arrival)
{
    if (bora_port_member(port, arrival.from.member)->ip != INADDR_LOOPBACK ||
        bora_port_member(port, arrival.from.member)->neighbourly)
        return arrival;
    for (unsigned i = 0; i < port->member_count; i++)
        if (!port->members[i]->neighbourly && port->members[i]->ip == arrival.from.ip)
            arrival.from.member = (uint8_t)i;
    return arrival;
}

/* Loopback overhears what this host's programs multicast through an interface. A Bora program
 * listens only there, and a multicast router may be passing on another host's datagram. */
static bool is_out_of_reach(struct bora_port *port, const struct bora_arrival *arrival)
{
    const struct bora_port *member = bora_port_member(port, arrival->from.member);
    if (member->neighbourly || member->ip != INADDR_LOOPBACK || arrival->from.ip == INADDR_LOOPBACK)
        return false;
    return arrival->envelope.vendor == BORA_VENDOR_ID ||
           (arrival->from.ip && member->ops->reach(member, arrival->from.ip) == BORA_REACH_NONE);
}

static void on_sample(struct bora_local_participant *local, const struct bora_arrival *arrival,
                      const uint8_t *payload, size_t size, uint32_t traits)
{
    struct bora_participant_data participant;
    const struct bora_arrival placed = by_own_interface(local->discovery->port, *arrival);
    if (is_out_of_reach(local->discovery->port, &placed))
        return;
    if (traits & BORA_NOT_ALIVE)
        on_goodbye(local, arrival);
    else if (bora_participant_data_decode(payload, size, bora_ip6_in_use(local->discovery->port),
                                          &participant))
        on_announcement(local, &placed, &participant,
                        BORA_HEADER_SIZE + BORA_DATA_HEADER_SIZE + size);
    else
        bora_count(local->discovery->context, BORA_COUNT_BAD_ANNOUNCEMENT);
}

void bora_spdp_receive(struct bora_local_participant *local, const struct bora_arrival *arrival,
                       const struct bora_submessage *submessage)
{
    const struct bora_data *data = &submessage->data;
    if (submessage->kind == BORA_DATA) {
        on_sample(local, arrival, data->payload, data->size, data->traits);
        return;
    }
    struct bora_sample *whole = submessage->kind == BORA_DATA_FRAG
                                    ? bora_spdp_assemble(local, &arrival->envelope.source, data)
                                    : NULL;
    if (whole) {
        on_sample(local, arrival, whole->payload, whole->size, whole->traits);
        bora_sample_free(local->discovery->heap, whole);
    }
}
