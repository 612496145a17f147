#include "engine/discovery/spdp.h"

#include "engine/discovery/locator.h"
#include "engine/discovery/proxy_participant.h"

#include <netinet/in.h>

#define FIRST_REPEAT_DELAY (50 * BORA_MILLISECOND)
#define LONGEST_PERIOD (2 * BORA_SECOND)
#define ANNOUNCEMENTS_PER_LEASE 5
#define DEPARTURE_MEMORY BORA_SECOND

/* An announcement never changes, so it keeps its sequence number. */
#define ANNOUNCEMENT_SEQUENCE 1
#define GOODBYE_SEQUENCE 2

static struct bora_submessage spdp_data(const struct bora_local_participant *local)
{
    return (struct bora_submessage){
        .kind = BORA_DATA,
        .reader = BORA_ENTITY_SPDP_READER,
        .writer = BORA_ENTITY_SPDP_WRITER,
        .data = {.sequence = ANNOUNCEMENT_SEQUENCE,
                 .payload = local->announcement,
                 .size = (uint32_t)local->announcement_size,
                 .traits = BORA_HAS_KEY_HASH,
                 .key_hash = bora_guid_key(&local->metatraffic.prefix, BORA_ENTITY_PARTICIPANT)}};
}

static void send_to(struct bora_local_participant *local, const struct bora_submessage *submessage,
                    struct bora_address address, const struct bora_proxy_participant *peer)
{
    struct bora_discovery *discovery = local->discovery;
    struct bora_rtps_guid reader = {.entity = BORA_ENTITY_SPDP_READER};
    if (peer)
        reader.prefix = peer->prefix;
    struct bora_target target = {&local->metatraffic, address, peer ? &reader : NULL};
    if (!bora_send(discovery->context, &target, discovery->wall_time, submessage))
        bora_count(discovery->context, BORA_COUNT_PORT_BUSY);
}

static void send_to_host(struct bora_local_participant *local,
                         const struct bora_submessage *submessage, uint32_t ip)
{
    for (unsigned index = 0; index < BORA_STATIC_PEER_INDICES; index++) {
        uint32_t port = bora_unicast_port(local->domain, index, BORA_METATRAFFIC);
        if (port <= UINT16_MAX && (ip != local->discovery->port->ip || index != local->index))
            send_to(local, submessage, (struct bora_address){ip, (uint16_t)port}, NULL);
    }
}

static void announce(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_local_participant *local =
        BORA_CONTAINER(timer, struct bora_local_participant, announce_timer);
    struct bora_discovery *discovery = local->discovery;
    struct bora_submessage announcement = spdp_data(local);
    if (discovery->port->multicast)
        send_to(local, &announcement, bora_group_address(local->domain, BORA_METATRAFFIC), NULL);
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        if (!peer->heard_multicast)
            send_to(local, &announcement, peer->metatraffic, peer);
    }
    for (unsigned i = 0; i < discovery->static_peer_count; i++)
        send_to_host(local, &announcement, discovery->static_peers[i]);
    if (discovery->port->ip == INADDR_LOOPBACK) /* where Cyclone does without multicast */
        send_to_host(local, &announcement, INADDR_LOOPBACK);

    /* The jitter keeps participants that started together from announcing together. */
    uint64_t period = bora_min((uint64_t)local->lease / ANNOUNCEMENTS_PER_LEASE, LONGEST_PERIOD);
    uint64_t delay = bora_min(local->announce_delay, period);
    local->announce_delay = 2 * delay;
    delay -= bora_random(&discovery->random) % (delay / 8);
    bora_timer_set(&context->timers, timer, context->now + delay);
}

void bora_spdp_restart(struct bora_local_participant *local)
{
    local->announce_delay = FIRST_REPEAT_DELAY;
    announce(&local->announce_timer, local->discovery->context);
}

static struct bora_locators only(struct bora_address address)
{
    return (struct bora_locators){.count = 1, .addresses = {address}};
}

void bora_spdp_open(struct bora_local_participant *local, const void *user_data, size_t size)
{
    const struct bora_port *port = local->discovery->port;
    struct bora_participant_data data = {
        .prefix = local->metatraffic.prefix,
        .domain = local->domain,
        .builtin_endpoints = BORA_HAS_SPDP_WRITER | BORA_HAS_SPDP_READER |
                             BORA_HAS_PUBLICATIONS_WRITER | BORA_HAS_PUBLICATIONS_READER |
                             BORA_HAS_SUBSCRIPTIONS_WRITER | BORA_HAS_SUBSCRIPTIONS_READER,
        .lease = local->lease,
        .metatraffic_unicast = only((struct bora_address){port->ip, local->metatraffic.port}),
        .default_unicast = only((struct bora_address){port->ip, local->user_traffic.port}),
        .user_data = user_data,
        .user_data_size = size};
    if (port->multicast) {
        data.metatraffic_multicast = only(bora_group_address(local->domain, BORA_METATRAFFIC));
        data.default_multicast = only(bora_group_address(local->domain, BORA_USER_TRAFFIC));
    }
    local->announcement_size =
        bora_participant_data_encode(&data, local->announcement, sizeof local->announcement);
    local->announce_timer.fire = announce;
    bora_spdp_restart(local);
}

void bora_spdp_close(struct bora_local_participant *local)
{
    bora_timer_cancel(&local->discovery->context->timers, &local->announce_timer);
    uint8_t key[32];
    struct bora_rtps_guid guid = {local->metatraffic.prefix, BORA_ENTITY_PARTICIPANT};
    struct bora_submessage goodbye = spdp_data(local);
    goodbye.data.sequence = GOODBYE_SEQUENCE;
    goodbye.data.traits |= BORA_NOT_ALIVE | BORA_KEY_ONLY;
    goodbye.data.payload = key;
    goodbye.data.size = (uint32_t)bora_announcement_key_encode(&guid, key, sizeof key);

    /* Both ways, since it is never repeated. */
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        send_to(local, &goodbye, peer->metatraffic, peer);
    }
    if (local->discovery->port->multicast)
        send_to(local, &goodbye, bora_group_address(local->domain, BORA_METATRAFFIC), NULL);
}

static bool has_departed(const struct bora_local_participant *local,
                         const struct bora_prefix *prefix)
{
    for (size_t i = 0; i < BORA_LENGTH(local->departures); i++)
        if (local->departures[i].remembered_until > local->discovery->context->now &&
            bora_prefix_equal(&local->departures[i].prefix, prefix))
            return true;
    return false;
}

void bora_spdp_note_departure(struct bora_local_participant *local,
                              const struct bora_prefix *prefix)
{
    if (!has_departed(local, prefix))
        local->departures[local->departure_count++ % BORA_LENGTH(local->departures)] =
            (struct bora_departure){*prefix, local->discovery->context->now + DEPARTURE_MEMORY};
}

/* A participant can say goodbye only for itself, so the key need not be read. */
static void on_goodbye(struct bora_local_participant *local, const struct bora_prefix *prefix)
{
    bora_spdp_note_departure(local, prefix);
    struct bora_proxy_participant *peer = bora_proxy_participant_find(local, prefix);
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
                            const struct bora_participant_data *data)
{
    if (data->has_domain_tag ||
        (data->domain != local->domain && data->domain != BORA_DOMAIN_UNSTATED)) {
        bora_count(local->discovery->context, BORA_COUNT_OTHER_DOMAIN);
        return;
    }
    struct bora_proxy_participant *peer = bora_proxy_participant_find(local, &data->prefix);
    if (peer) {
        bora_proxy_participant_update(peer, data, arrival);
        return;
    }
    if (is_own(local->discovery, &data->prefix) || has_departed(local, &data->prefix))
        return;
    if ((peer = bora_proxy_participant_create(local, data, arrival))) {
        struct bora_submessage reply = spdp_data(local);
        send_to(local, &reply, peer->metatraffic, peer);
    }
}

void bora_spdp_receive(struct bora_local_participant *local, const struct bora_arrival *arrival,
                       const struct bora_data *data)
{
    struct bora_participant_data participant;
    if (data->traits & BORA_NOT_ALIVE)
        on_goodbye(local, &arrival->envelope.source);
    else if (bora_participant_data_decode(data->payload, data->size, &participant))
        on_announcement(local, arrival, &participant);
    else
        bora_count(local->discovery->context, BORA_COUNT_BAD_ANNOUNCEMENT);
}
