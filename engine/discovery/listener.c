#include "engine/discovery/listener.h"

#include "engine/discovery/ignoring.h"

static void report_local(struct bora_local_participant *to,
                         const struct bora_local_participant *local, bool present)
{
    struct bora_participant_facts facts = {
        &local->metatraffic.prefix, BORA_VENDOR_ID, {local->user_data, local->user_data_size}};
    if (to->listener && to->domain == local->domain && !bora_ignores_participant(to, facts.prefix))
        to->listener->on_participant(to->listener, &facts, present);
}

void bora_report_local_participant(struct bora_local_participant *local, bool present)
{
    BORA_LIST_EACH(struct bora_local_participant, other, &local->discovery->participants, link) {
        report_local(other, local, present);
    }
}

void bora_report_ignored_participant(struct bora_local_participant *local,
                                     const struct bora_prefix *prefix)
{
    if (local->listener)
        local->listener->on_participant(local->listener, &(struct bora_participant_facts){prefix},
                                        false);
}

void bora_report_proxy_participant(struct bora_proxy_participant *peer, bool present)
{
    struct bora_discovery_listener *listener = peer->local->listener;
    struct bora_participant_facts facts = {
        &peer->prefix, peer->vendor.id, {peer->user_data, peer->user_data_size}};
    if (listener)
        listener->on_participant(listener, &facts, present);
}

void bora_report_topic_to(struct bora_local_participant *local, struct bora_topic_entry *topic,
                          const struct bora_endpoint_qos *without)
{
    if (!local->listener || !local->listener->on_topic)
        return;
    struct bora_topic_facts facts = bora_topic_facts_for(local, topic, without);
    local->listener->on_topic(local->listener, topic, &facts);
}

/* A topic is reported only when what describes it comes, changes or goes. */
static void report_topic_if_described_by(struct bora_local_participant *local,
                                         struct bora_topic_entry *topic,
                                         const struct bora_endpoint_qos *qos, bool present)
{
    if (local->listener && local->listener->on_topic &&
        bora_topic_facts_for(local, topic, NULL).qos == qos)
        bora_report_topic_to(local, topic, present ? NULL : qos);
}

void bora_report_local_topic(struct bora_topic_entry *topic, struct bora_local_topic *own,
                             bool present)
{
    struct bora_discovery *discovery = own->participant->discovery;
    BORA_LIST_EACH(struct bora_local_participant, local, &discovery->participants, link) {
        report_topic_if_described_by(local, topic, own->facts.qos, present);
    }
    bora_signal_raise(&discovery->topic_appeared);
}

static void report_endpoint_to(struct bora_local_participant *local, struct bora_endpoint *endpoint,
                               bool present)
{
    if (local->listener && bora_sees_endpoint(local, endpoint))
        local->listener->on_endpoint(local->listener, endpoint, present);
}

void bora_report_endpoint(struct bora_endpoint *endpoint, bool present)
{
    if (!endpoint->local) {
        struct bora_local_participant *local = bora_as_proxy(endpoint)->participant->local;
        report_endpoint_to(local, endpoint, present);
        report_topic_if_described_by(local, endpoint->topic, &endpoint->qos, present);
        bora_signal_raise(&local->discovery->topic_appeared);
        return;
    }
    struct bora_discovery *discovery = bora_as_local(endpoint)->participant->discovery;
    BORA_LIST_EACH(struct bora_local_participant, local, &discovery->participants, link) {
        report_endpoint_to(local, endpoint, present);
    }
}

void bora_discovery_listen(struct bora_local_participant *local,
                           struct bora_discovery_listener *listener)
{
    local->listener = listener;
    BORA_LIST_EACH(struct bora_local_participant, other, &local->discovery->participants, link) {
        report_local(local, other, true);
    }
    BORA_LIST_EACH(struct bora_topic_entry, topic, &local->discovery->topics, link) {
        if (bora_topic_facts_for(local, topic, NULL).type_name)
            bora_report_topic_to(local, topic, NULL);
        BORA_LIST_EACH(struct bora_endpoint, endpoint, &topic->local_endpoints, topic_link) {
            report_endpoint_to(local, endpoint, true);
        }
    }
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->peers, link) {
        bora_report_proxy_participant(peer, true);
        BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
            report_endpoint_to(local, &proxy->endpoint, true);
        }
    }
}
