#include "engine/discovery/spdp.h"

#include "engine/discovery/ignoring.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/protocol/assembly.h"

#include <netinet/in.h>

#define DEPARTURE_MEMORY BORA_SECOND

static bool has_departed(const struct bora_local_participant *local,
                         const struct bora_prefix *prefix)
{
    for (size_t i = 0; i < BORA_LENGTH(local->spdp.departures); i++)
        if (bora_before(local->discovery->context->now,
                        local->spdp.departures[i].remembered_until) &&
            bora_prefix_equal(&local->spdp.departures[i].prefix, prefix))
            return true;
    return false;
}

void bora_spdp_note_departure(struct bora_local_participant *local,
                              const struct bora_prefix *prefix)
{
    if (!has_departed(local, prefix))
        local->spdp
            .departures[local->spdp.departure_count++ % BORA_LENGTH(local->spdp.departures)] =
            (struct bora_departure){*prefix,
                                    bora_after(local->discovery->context->now, DEPARTURE_MEMORY)};
}

/* A participant can say goodbye only for itself, so the key is not read. From a peer on shared
 * memory it counts only by that path, where it cannot overtake the peer's last samples. */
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

static void on_announcement(struct bora_local_participant *local,
                            const struct bora_arrival *arrival,
                            const struct bora_participant_data *data, size_t size)
{
    if (strcmp(data->domain_tag, local->discovery->domain_tag) != 0 ||
        (data->domain != local->domain && data->domain != BORA_DOMAIN_UNSTATED)) {
        bora_count(local->discovery->context, BORA_COUNT_OTHER_DOMAIN);
        return;
    }
    struct bora_proxy_participant *peer = bora_proxy_participant_find(local, &data->prefix);
    unsigned member = arrival->from.member;
    bool is_new = !peer || !peer->paths[member].source_ip; /* on this path */
    if (peer)
        bora_proxy_participant_update(peer, data, arrival);
    else if (bora_is_local_prefix(local->discovery, &data->prefix) ||
             has_departed(local, &data->prefix) || bora_ignores_participant(local, &data->prefix) ||
             !(peer = bora_proxy_participant_create(local, data, arrival)))
        return;
    bora_validation_credit(peer, size);
    if (is_new)
        bora_address_change_on_new_path(peer);
    const struct bora_locators *lists[] = {&data->metatraffic_unicast, &data->default_unicast,
                                           &data->default_multicast};
    for (size_t i = 0; bora_is_validated(peer) && i < BORA_LENGTH(lists); i++)
        bora_keep_locators(local->discovery->port, lists[i]);
    /* An unvalidated peer may have missed our last reply. An announcement that is addressed to us
     * is itself a reply, and answering that would never end. */
    if (is_new || (!bora_is_validated(peer) && !arrival->envelope.directed))
        bora_spdp_announce_to_peer(peer, is_new ? member : peer->member, is_new);
}

/* Another stack on this host may reply to our loopback address from an interface's, and listen only
 * there. Its path is then through that interface. */
static struct bora_arrival by_own_interface(struct bora_port *port, struct bora_arrival arrival)
{
    if (bora_port_member(port, arrival.from.member)->ip != INADDR_LOOPBACK ||
        bora_port_member(port, arrival.from.member)->host_local)
        return arrival;
    for (unsigned i = 0; i < port->member_count; i++)
        if (!port->members[i]->host_local && port->members[i]->ip == arrival.from.ip)
            arrival.from.member = (uint8_t)i;
    return arrival;
}

/* Loopback also receives what this host's programs multicast on an interface. That is no path if
 * the sender is Bora, which listens only on the interface, or a router relaying another host. */
static bool is_out_of_reach(struct bora_port *port, const struct bora_arrival *arrival)
{
    const struct bora_port *member = bora_port_member(port, arrival->from.member);
    if (member->host_local || member->ip != INADDR_LOOPBACK || arrival->from.ip == INADDR_LOOPBACK)
        return false;
    return bora_vendor_traits(arrival->envelope.vendor) & BORA_PEER_IS_BORA ||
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

/* The sender's slot, or else an empty one, or else the one that has been idle longest. */
static struct bora_sample **choose_slot(struct bora_local_participant *local,
                                        const struct bora_prefix *source)
{
    struct bora_sample **best = local->spdp.partial;
    for (size_t i = 0; i < BORA_LENGTH(local->spdp.partial); i++) {
        struct bora_sample **slot = &local->spdp.partial[i];
        if (*slot && bora_prefix_equal(&(*slot)->writer.prefix, source))
            return slot;
        if (*best && (!*slot || bora_before((*slot)->receive_time, (*best)->receive_time)))
            best = slot;
    }
    return best;
}

static void clear_slot(struct bora_local_participant *local, struct bora_sample **slot)
{
    if (*slot)
        bora_sample_free(local->discovery->heap, *slot);
    *slot = NULL;
}

/* The whole announcement, for the caller to free, once this fragment completes it; or NULL. */
static struct bora_sample *assemble(struct bora_local_participant *local,
                                    const struct bora_prefix *source,
                                    const struct bora_data *fragment)
{
    struct bora_context *context = local->discovery->context;
    if (fragment->sample_size > BORA_MAX_ANNOUNCEMENT) {
        bora_count(context, BORA_COUNT_OVER_LIMIT);
        return NULL;
    }
    struct bora_sample description = {.traits = fragment->traits,
                                      .sequence = fragment->sequence,
                                      .receive_time = context->now,
                                      .writer.prefix = *source};
    struct bora_sample **slot = choose_slot(local, source);
    bool displaces = *slot && !bora_prefix_equal(&(*slot)->writer.prefix, source);
    if (displaces)
        bora_count(context, BORA_COUNT_OVER_LIMIT);
    if (!*slot || displaces || (*slot)->sequence != fragment->sequence ||
        !bora_assembly_add(*slot, &description, fragment)) {
        clear_slot(local, slot);
        if (!(*slot = bora_assembly_start(local->discovery->heap, &description, fragment))) {
            bora_count(context, BORA_COUNT_OVER_LIMIT);
            return NULL;
        }
        bora_assembly_add(*slot, &description, fragment);
    }
    struct bora_sample *sample = *slot;
    if (sample->assembly)
        return NULL;
    *slot = NULL;
    return sample;
}

void bora_spdp_drop_fragments(struct bora_local_participant *local)
{
    for (size_t i = 0; i < BORA_LENGTH(local->spdp.partial); i++)
        clear_slot(local, &local->spdp.partial[i]);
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
                                    ? assemble(local, &arrival->envelope.source, data)
                                    : NULL;
    if (whole) {
        on_sample(local, arrival, whole->payload, whole->size, whole->traits);
        bora_sample_free(local->discovery->heap, whole);
    }
}
