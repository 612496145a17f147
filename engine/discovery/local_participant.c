#include "engine/discovery/local_participant.h"

#include "engine/discovery/ignoring.h"
#include "engine/discovery/listener.h"
#include "engine/discovery/locator.h"

#include <errno.h>

#define LAST_ENTITY_KEY 0xffffff

static int bind_index(struct bora_port *port, uint32_t domain, unsigned index,
                      struct bora_error *error)
{
    uint16_t metatraffic = (uint16_t)bora_unicast_port(domain, index, BORA_METATRAFFIC);
    int result = port->ops->bind(port, metatraffic, error);
    if (result < 0)
        return result;
    result = port->ops->bind(port, metatraffic + 1, error);
    if (result < 0)
        port->ops->unbind(port, metatraffic);
    return result;
}

static void unbind_index(struct bora_port *port, uint32_t domain, unsigned index)
{
    port->ops->unbind(port, (uint16_t)bora_unicast_port(domain, index, BORA_METATRAFFIC));
    port->ops->unbind(port, (uint16_t)bora_unicast_port(domain, index, BORA_USER_TRAFFIC));
}

/* Returns the participant index, or a negative errno. */
static int bind_free_index(struct bora_discovery *discovery, uint32_t domain,
                           struct bora_error *error)
{
    struct bora_port *port = discovery->port;
    unsigned index = discovery->first_participant_index;
    for (; index < discovery->participant_indices &&
           bora_unicast_port(domain, index, BORA_USER_TRAFFIC) <= UINT16_MAX;
         index++) {
        int result = bind_index(port, domain, index, error);
        if (result != -EADDRINUSE)
            return result < 0 ? result : (int)index;
    }
    return bora_fail(error, -EADDRINUSE,
                     "all %u participant indices of domain %u are taken on %s: "
                     "raise participant_indices (BORA_PARTICIPANT_INDICES, at most %d) on every "
                     "host, or use another domain",
                     index - discovery->first_participant_index, domain, port->name,
                     BORA_PARTICIPANT_INDICES);
}

/* The vendor id, then random bytes: a restart is never mistaken for the same participant. */
static struct bora_prefix new_prefix(struct bora_discovery *discovery)
{
    struct bora_prefix prefix = {{BORA_VENDOR_BYTES}};
    for (size_t i = 2; i < sizeof prefix.bytes; i++)
        prefix.bytes[i] = (uint8_t)bora_random(&discovery->random);
    return prefix;
}

int bora_local_participant_open(struct bora_local_participant *local,
                                struct bora_discovery *discovery,
                                const struct bora_participant_config *config,
                                struct bora_error *error)
{
    struct bora_port *port = discovery->port;
    int index = bind_free_index(discovery, config->domain, error);
    if (index < 0)
        return index;
    int result =
        port->multicast
            ? port->ops->join(port, bora_group_address(config->domain, BORA_METATRAFFIC), error)
            : 0;
    if (result < 0) {
        unbind_index(port, config->domain, (unsigned)index);
        return result;
    }
    local->discovery = discovery;
    local->domain = config->domain;
    local->index = (unsigned)index;
    local->lease = config->lease;
    local->announcement_period = config->announcement_period;
    local->opened_at = discovery->context->now;
    local->ignore_local = config->ignore_local;
    local->ignored.seed = local->peers_by_prefix.seed = bora_random(&discovery->random);
    struct bora_prefix prefix = new_prefix(discovery);
    uint16_t metatraffic =
        (uint16_t)bora_unicast_port(local->domain, local->index, BORA_METATRAFFIC);
    bora_origin_init(&local->metatraffic, &prefix, metatraffic);
    local->user_port = metatraffic + 1;
    bora_port_steer(port, (struct bora_address){.port = metatraffic}, 0);
    bora_port_steer(port, (struct bora_address){.port = local->user_port}, 0);
    bora_port_steer(port, bora_group_address(local->domain, BORA_METATRAFFIC), 0);
    if (!bora_spdp_describe(local, config->user_data, config->user_data_size)) {
        bora_local_participant_free_ports(local);
        return bora_fail(error, -ENOMEM, "out of memory");
    }
    bora_list_init(&local->peers);
    bora_list_init(&local->readerless);
    bora_list_init(&local->type_lookups.own_types);
    bora_list_init(&local->type_lookups.open);
    bora_list_append(&discovery->participants, &local->link);

    bora_log(discovery->log, BORA_INFO,
             "participant " BORA_GUID_FORMAT " joins domain %u on %s, at %s",
             BORA_GUID_WORDS(prefix, BORA_ENTITY_PARTICIPANT), local->domain, port->name,
             bora_ip_and_port_text(port->ip6, port->ip, metatraffic).text);
    bora_builtins_open(local);
    bora_multicast_probe_open(local);
    bora_participant_messages_open(local);
    bora_report_local_participant(local, true);
    bora_spdp_restart(local);
    return 0;
}

int bora_local_participant_new_guid(struct bora_local_participant *local,
                                    enum bora_entity_kind kind, struct bora_rtps_guid *guid,
                                    struct bora_error *error)
{
    struct bora_discovery *discovery = local->discovery;
    if (discovery->last_entity_key == LAST_ENTITY_KEY)
        return bora_fail(error, -ENOSPC, "this engine has used all %u entity ids: reopen it",
                         LAST_ENTITY_KEY);
    *guid = (struct bora_rtps_guid){local->metatraffic.prefix,
                                    ++discovery->last_entity_key << 8 | kind};
    return 0;
}

/* Takes the UDP port of a high participant index, which other participants are least likely to
 * need. 0 if none is free: worker 0 then receives the traffic and hands it over. */
static uint16_t bind_for_worker(struct bora_local_participant *local, unsigned home)
{
    struct bora_port *port = local->discovery->port;
    for (unsigned index = BORA_PARTICIPANT_INDICES - 1; index > local->index; index--) {
        uint32_t udp_port = bora_unicast_port(local->domain, index, BORA_USER_TRAFFIC);
        if (udp_port > UINT16_MAX ||
            port->ops->bind(port, (uint16_t)udp_port, &(struct bora_error){""}) < 0)
            continue;
        bora_port_steer(port, (struct bora_address){.port = (uint16_t)udp_port}, home);
        return (uint16_t)udp_port;
    }
    return 0;
}

uint16_t bora_local_participant_port(struct bora_local_participant *local, unsigned home)
{
    uint16_t *own = &local->worker_ports[home];
    if (home && !*own && local->discovery->port->sorts_by_port)
        *own = bind_for_worker(local, home);
    return *own ? *own : local->user_port;
}

void bora_local_participant_leave(struct bora_local_participant *local)
{
    local->listener = NULL;
    bora_report_local_participant(local, false);
    bora_participant_messages_close(local);
    bora_address_change_close(local);
    bora_spdp_close(local);
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        bora_proxy_participant_delete(peer);
    }
    bora_builtins_close(local);
    bora_ignored_free(local);
    bora_unlink(&local->link);
    /* Its last announcements may still be on their way to this engine's other participants. */
    BORA_LIST_EACH(struct bora_local_participant, other, &local->discovery->participants, link) {
        bora_spdp_note_departure(other, &local->metatraffic.prefix);
    }
}

void bora_local_participant_free_ports(struct bora_local_participant *local)
{
    struct bora_port *port = local->discovery->port;
    unbind_index(port, local->domain, local->index);
    for (unsigned home = 0; home < BORA_MAX_QUEUES; home++)
        if (local->worker_ports[home])
            port->ops->unbind(port, local->worker_ports[home]);
    if (port->multicast)
        port->ops->leave(port, bora_group_address(local->domain, BORA_METATRAFFIC));
}

bool bora_is_local_prefix(struct bora_discovery *discovery, const struct bora_prefix *prefix)
{
    BORA_LIST_EACH(struct bora_local_participant, local, &discovery->participants, link) {
        if (bora_prefix_equal(&local->metatraffic.prefix, prefix))
            return true;
    }
    return false;
}
