#include "engine/discovery/local_endpoint.h"

#include "engine/discovery/encodings.h"
#include "engine/discovery/listener.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/matching.h"
#include "engine/discovery/publisher_proxy.h"
#include "engine/discovery/type_service.h"

#include <errno.h>

#define MAX_TOPIC_GROUPS 64 /* joined unasked: each costs a socket or a NIC filter */

/* Failing to join is an error only if the user asked for multicast. Otherwise unicast is used. */
static int join_group(struct bora_local_endpoint *local,
                      const struct bora_endpoint_description *description, struct bora_error *error)
{
    struct bora_discovery *discovery = local->participant->discovery;
    struct bora_topic_entry *topic = description->topic;
    bool asked = description->group || local->fan_out == BORA_FAN_OUT_MULTICAST;
    if (asked && !discovery->port->multicast)
        return bora_fail(error, -ENOTSUP, "topic '%s' asks for multicast, which %s does not carry",
                         topic->name, discovery->port->name);
    if (local->writer || local->fan_out == BORA_FAN_OUT_UNICAST || !discovery->port->multicast ||
        (!asked && !bora_has_network(discovery->port)) ||
        (!asked && !topic->grouped_readers && discovery->topic_groups >= MAX_TOPIC_GROUPS))
        return 0;
    struct bora_address group = {description->group ? description->group : bora_topic_group(topic),
                                 bora_group_address(topic->domain, BORA_USER_TRAFFIC).port};
    struct bora_error ignored;
    int result = discovery->port->ops->join(discovery->port, group, asked ? error : &ignored);
    if (result < 0)
        return asked ? result : 0;
    bora_port_steer(discovery->port, group, topic->home);
    local->group = group;
    local->asked_for_group = asked;
    discovery->topic_groups += topic->grouped_readers++ == 0;
    return 0;
}

static void leave_group_and_topic(struct bora_local_endpoint *local)
{
    struct bora_discovery *discovery = local->participant->discovery;
    if (local->group.ip) {
        discovery->port->ops->leave(discovery->port, local->group);
        discovery->topic_groups -= --local->endpoint.topic->grouped_readers == 0;
    }
    bora_endpoint_leave_topic(discovery, &local->endpoint);
}

static uint32_t entity_kind(bool writer, bool keyed)
{
    if (writer)
        return keyed ? BORA_KIND_KEYED_WRITER : BORA_KIND_KEYLESS_WRITER;
    return keyed ? BORA_KIND_KEYED_READER : BORA_KIND_KEYLESS_READER;
}

static bool offer_type_and_announce(struct bora_local_endpoint *local)
{
    if (!bora_type_service_offer(local))
        return false;
    if (bora_sedp_announce(local))
        return true;
    bora_type_service_withdraw(local);
    return false;
}

int bora_local_endpoint_open(struct bora_local_endpoint *local,
                             const struct bora_endpoint_description *description,
                             struct bora_error *error)
{
    struct bora_discovery *discovery = local->participant->discovery;
    struct bora_origin *origin = &local->origin;
    int result = bora_local_participant_new_guid(local->participant,
                                                 entity_kind(local->writer, description->keyed),
                                                 &local->endpoint.guid, error);
    if (result < 0)
        return result;
    if (!bora_endpoint_describe(&local->endpoint, description->type_name, (struct bora_octets){0},
                                &description->qos))
        return bora_fail(error, -ENOMEM, "out of memory");

    bora_origin_init(origin, &local->participant->metatraffic.prefix,
                     bora_local_participant_port(local->participant, description->topic->home));
    uint32_t entity = local->endpoint.guid.entity;
    local->endpoint.group_entity = description->group_entity;
    local->endpoint.local = true;
    local->endpoint.type.system = discovery->types;
    local->endpoint.type.own = description->type_information;
    local->endpoint.type.wchar_size = description->wchar_size;
    local->endpoint.type.vendor_traits = bora_vendor_traits(BORA_VENDOR_ID);
    local->endpoint.type.offers_xcdr1 = description->version;
    local->converter = description->converter;
    local->version = description->version;
    local->fan_out = description->fan_out;
    local->hidden = description->hidden;
    local->topic_statuses = description->topic_statuses;
    if (local->writer) {
        origin->dscp = bora_dscp_of(description->qos.transport_priority);
        local->writer->origin = origin;
        local->writer->entity = entity;
        local->writer->multicast_use = local->fan_out == BORA_FAN_OUT_MULTICAST
                                           ? BORA_MULTICAST_ALWAYS
                                           : BORA_MULTICAST_IF_SHARED;
    } else {
        local->reader->origin = origin;
        local->reader->entity = entity;
    }
    bora_list_init(&local->matches);
    bora_endpoint_join_topic(&local->endpoint, description->topic);
    if (bora_offer_is_refused(local, NULL))
        local->endpoint.type.offers_xcdr1 = false;
    result = join_group(local, description, error);
    if (result == 0 && !offer_type_and_announce(local))
        result = bora_fail(error, -ENOMEM, "out of memory");
    if (result < 0) {
        leave_group_and_topic(local);
        return result;
    }
    if (local->writer)
        bora_participant_messages_count_writer(local->participant, &local->endpoint.qos, 1);
    bora_report_endpoint(&local->endpoint, true);
    return 0;
}

bool bora_local_endpoint_update(struct bora_local_endpoint *local,
                                const struct bora_endpoint_qos *qos)
{
    struct bora_endpoint *endpoint = &local->endpoint, before = *endpoint;
    if (!bora_endpoint_describe(endpoint, before.type_name, before.type.information, qos))
        return false;
    if (!bora_sedp_announce(local)) {
        free(endpoint->type_name);
        *endpoint = before;
        return false;
    }
    bora_rematch_endpoint(endpoint, &before);
    bora_report_endpoint(endpoint, true);
    free(before.type_name);
    return true;
}

void bora_local_endpoint_close(struct bora_local_endpoint *local)
{
    bora_publishers_remove_writer(&local->endpoint);
    bora_unmatch_endpoint(&local->endpoint, false);
    bora_sedp_withdraw(local);
    bora_type_service_withdraw(local);
    bora_report_endpoint(&local->endpoint, false);
    if (local->writer)
        bora_participant_messages_count_writer(local->participant, &local->endpoint.qos, -1);
    leave_group_and_topic(local);
}
