#include "engine/discovery/sedp.h"

#include "engine/discovery/builtin_sample.h"
#include "engine/discovery/local_endpoint.h"
#include "engine/discovery/locator.h"

/* Names and partitions are limited, so that every announcement fits. */
#define ANNOUNCEMENT_CAPACITY \
    (2048 + 8 * BORA_MAX_PARTITION_BYTES + BORA_ATTACHMENTS * BORA_MAX_ATTACHMENT)

static void encode_variant(struct bora_change *change, uint16_t variant,
                           const struct bora_endpoint_data *data)
{
    bora_endpoint_data_encode(
        data, change->payload + change->size * bora_variant_index(change->traits, variant),
        change->size);
}

/* Changes an announcement into its BORA_VARIANT_XCDR1. False if that is no different. */
static bool make_xcdr1_variant(const struct bora_local_endpoint *local,
                               struct bora_endpoint_data *data)
{
    bool groupless =
        local->group.ip && !local->asked_for_group; /* BORA_PEER_FAILS_ON_SHARED_GROUP */
    if (groupless)
        data->multicast.count = 0;
    if (data->offers_xcdr1)
        data->qos.representations = BORA_REPRESENTS_XCDR1;
    if (data->inline_qos)
        data->inline_qos = BORA_EXPECTS_INLINE_QOS;
    return groupless || data->offers_xcdr1 || data->inline_qos;
}

/* Makes the announcement, with each variant that differs from it. NULL if memory is short. */
static struct bora_change *make_announcement(const struct bora_local_endpoint *local,
                                             struct bora_endpoint_data data)
{
    const struct bora_endpoint *endpoint = &local->endpoint;
    const struct bora_endpoint_type *type = &endpoint->type;
    uint8_t standard[BORA_MAX_OWN_INFORMATION], other[BORA_MAX_OWN_INFORMATION];
    size_t size = type->own ? type->system->inform(type->own, BORA_STANDARD_DIALECT, standard) : 0;
    uint16_t variant = 0;
    if (size && !type->system->inform(type->own, BORA_NONRECURSIVE_DIALECT, other))
        variant = BORA_VARIANT_NO_TYPE_INFORMATION;
    else if (size && type->system->inform(type->own, BORA_OLD_OBJECTS_DIALECT, other) &&
             memcmp(standard, other, size) != 0)
        variant = BORA_VARIANT_OLD_OBJECTS;

    uint8_t payload[ANNOUNCEMENT_CAPACITY];
    data.type_information = (struct bora_octets){standard, size};
    size = bora_endpoint_data_encode(&data, payload, sizeof payload);
    struct bora_endpoint_data adapted = data;
    uint16_t xcdr1 = make_xcdr1_variant(local, &adapted) ? BORA_VARIANT_XCDR1 : 0;
    struct bora_change *change =
        bora_announcement_change(&endpoint->guid, payload, size, variant | xcdr1);
    if (change && xcdr1)
        encode_variant(change, xcdr1, &adapted);
    if (change && variant) {
        data.withholds_information = variant == BORA_VARIANT_NO_TYPE_INFORMATION;
        data.type_information.bytes = data.withholds_information ? standard : other;
        encode_variant(change, variant, &data);
    }
    return change;
}

bool bora_sedp_announce(struct bora_local_endpoint *local)
{
    if (local->hidden)
        return true;
    const struct bora_endpoint *endpoint = &local->endpoint;
    struct bora_endpoint_data data = {.guid = endpoint->guid,
                                      .group_entity = endpoint->group_entity,
                                      .topic_name = endpoint->topic->name,
                                      .type_name = endpoint->type_name,
                                      .wchar_size = endpoint->type.wchar_size,
                                      .offers_xcdr1 = endpoint->type.offers_xcdr1,
                                      .qos = endpoint->qos};
    /* Asks for key hashes, which a peer without BORA_PEER_SENDS_KEYS may otherwise leave out. */
    if (local->reader && bora_entity_is_keyed(endpoint->guid.entity))
        data.inline_qos = BORA_ROOM_FOR_INLINE_QOS;
    if (local->group.ip)
        data.multicast = bora_group_locators(local->participant->discovery->port, local->group);
    /* An endpoint that lists any locator must list them all. */
    if (local->group.ip || local->origin.port != local->participant->user_port)
        data.unicast = bora_own_locators(local->participant->discovery->port, local->origin.port);
    struct bora_change *announcement = make_announcement(local, data);
    if (announcement && !local->withdrawal)
        local->withdrawal = bora_withdrawal_change(&endpoint->guid);
    if (!announcement || !local->withdrawal) {
        free(announcement);
        return false;
    }
    free(local->held_announcement);
    local->held_announcement = announcement;
    if (!bora_type_lookup_holds_announcement(local))
        bora_sedp_release(local);
    return true;
}

void bora_sedp_release(struct bora_local_endpoint *local)
{
    local->announced_as = bora_builtin_write(
        local->participant, bora_sedp_kind_of(&local->endpoint), local->held_announcement);
    local->held_announcement = NULL;
}

void bora_sedp_withdraw(struct bora_local_endpoint *local)
{
    free(local->held_announcement);
    if (!local->hidden)
        bora_builtin_write(local->participant, bora_sedp_kind_of(&local->endpoint),
                           local->withdrawal);
}
