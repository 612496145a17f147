#include "engine/discovery/listener.h"

static struct bora_discovery_listener *observer_in(const struct bora_local_participant *local,
                                                   uint32_t domain)
{
    return local->domain == domain ? local->observer : NULL;
}

static void tell_of_local(struct bora_discovery_listener *observer,
                          const struct bora_local_participant *local, bool present)
{
    struct bora_participant_facts facts = {
        &local->metatraffic.prefix, BORA_VENDOR_ID, {local->user_data, local->user_data_size}};
    observer->on_participant(observer, &facts, present);
}

void bora_report_local_participant(struct bora_local_participant *local, bool present)
{
    BORA_LIST_EACH(struct bora_local_participant, other, &local->discovery->participants, link) {
        if (observer_in(other, local->domain))
            tell_of_local(other->observer, local, present);
    }
}

void bora_report_proxy_participant(struct bora_proxy_participant *peer, bool present)
{
    struct bora_discovery_listener *observer = peer->local->observer;
    struct bora_participant_facts facts = {
        &peer->prefix, peer->vendor.id, {peer->user_data, peer->user_data_size}};
    if (observer)
        observer->on_participant(observer, &facts, present);
}

void bora_report_endpoint(struct bora_endpoint *endpoint, bool present)
{
    if (!endpoint->local) {
        struct bora_discovery_listener *observer =
            bora_as_proxy(endpoint)->participant->local->observer;
        if (observer)
            observer->on_endpoint(observer, endpoint, present);
        return;
    }
    const struct bora_local_endpoint *local = bora_as_local(endpoint);
    BORA_LIST_EACH(struct bora_local_participant, other,
                   &local->participant->discovery->participants, link) {
        if (!local->hidden && observer_in(other, local->participant->domain))
            other->observer->on_endpoint(other->observer, endpoint, present);
    }
}

void bora_discovery_listen(struct bora_local_participant *local,
                           struct bora_discovery_listener *observer)
{
    local->observer = observer;
    BORA_LIST_EACH(struct bora_local_participant, other, &local->discovery->participants, link) {
        if (other->domain == local->domain)
            tell_of_local(observer, other, true);
    }
    BORA_LIST_EACH(struct bora_topic_entry, topic, &local->discovery->topics, link) {
        BORA_LIST_EACH(struct bora_endpoint, endpoint, &topic->local_endpoints, topic_link) {
            if (topic->domain == local->domain && !bora_as_local(endpoint)->hidden)
                observer->on_endpoint(observer, endpoint, true);
        }
    }
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        bora_report_proxy_participant(peer, true);
        BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
            bora_report_endpoint(&proxy->endpoint, true);
        }
    }
}
