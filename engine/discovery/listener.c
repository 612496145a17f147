#include "engine/discovery/listener.h"

static void report_local(struct bora_discovery_listener *listener,
                         const struct bora_local_participant *local, bool present)
{
    struct bora_participant_facts facts = {
        &local->metatraffic.prefix, BORA_VENDOR_ID, {local->user_data, local->user_data_size}};
    listener->on_participant(listener, &facts, present);
}

void bora_report_local_participant(struct bora_local_participant *local, bool present)
{
    BORA_LIST_EACH(struct bora_local_participant, other, &local->discovery->participants, link) {
        if (other->listener && other->domain == local->domain)
            report_local(other->listener, local, present);
    }
}

void bora_report_proxy_participant(struct bora_proxy_participant *peer, bool present)
{
    struct bora_discovery_listener *listener = peer->local->listener;
    struct bora_participant_facts facts = {
        &peer->prefix, peer->vendor.id, {peer->user_data, peer->user_data_size}};
    if (listener)
        listener->on_participant(listener, &facts, present);
}

void bora_report_endpoint(struct bora_endpoint *endpoint, bool present)
{
    if (!endpoint->local) {
        struct bora_discovery_listener *listener =
            bora_as_proxy(endpoint)->participant->local->listener;
        if (listener)
            listener->on_endpoint(listener, endpoint, present);
        return;
    }
    const struct bora_local_endpoint *local = bora_as_local(endpoint);
    BORA_LIST_EACH(struct bora_local_participant, other,
                   &local->participant->discovery->participants, link) {
        if (!local->hidden && other->listener && other->domain == local->participant->domain)
            other->listener->on_endpoint(other->listener, endpoint, present);
    }
}

void bora_discovery_listen(struct bora_local_participant *local,
                           struct bora_discovery_listener *listener)
{
    local->listener = listener;
    BORA_LIST_EACH(struct bora_local_participant, other, &local->discovery->participants, link) {
        if (other->domain == local->domain)
            report_local(listener, other, true);
    }
    BORA_LIST_EACH(struct bora_topic_entry, topic, &local->discovery->topics, link) {
        BORA_LIST_EACH(struct bora_endpoint, endpoint, &topic->local_endpoints, topic_link) {
            if (topic->domain == local->domain && !bora_as_local(endpoint)->hidden)
                listener->on_endpoint(listener, endpoint, true);
        }
    }
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        bora_report_proxy_participant(peer, true);
        BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
            bora_report_endpoint(&proxy->endpoint, true);
        }
    }
}
