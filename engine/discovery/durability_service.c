#include "engine/discovery/durability_service.h"

#include "engine/discovery/listener.h"
#include "engine/discovery/matching.h"

bool bora_knows_a_service(const struct bora_local_participant *local)
{
    const struct bora_topic_entry *topic =
        bora_topic_entry_find(local->discovery, local->domain, BORA_SERVICE_TOPIC_NAME);
    return topic && !bora_list_empty(&topic->proxy_endpoints);
}

static bool drops_copies(const struct bora_endpoint *reader)
{
    return reader->type.vendor_traits & BORA_PEER_DROPS_STORED_COPIES;
}

bool bora_service_may_match(const struct bora_endpoint *one, const struct bora_endpoint *other)
{
    const struct bora_endpoint *service = one->qos.of_service ? one : other;
    const struct bora_endpoint *client = one->qos.of_service ? other : one;
    if (!service->qos.of_service)
        return true;
    if (client->qos.of_service || (one->local && other->local))
        return false;
    if (bora_is_writer(client))
        return bora_outlives_writer(&client->qos);
    /* Another stack's volatile reader matches on its own side, and then expects heartbeats. */
    return client->qos.durability || !drops_copies(client);
}

static bool serves_history(const struct bora_endpoint *endpoint)
{
    return bora_needs_service(endpoint) &&
           !(endpoint->type.vendor_traits & BORA_PEER_TREATS_TRANSIENT_AS_VOLATILE);
}

/* NULL if memory is short: the reader may then get a sample twice. */
static struct bora_running_writers *list_running_writers(struct bora_topic_entry *topic)
{
    size_t count = 0;
    BORA_LIST_EACH(struct bora_endpoint, endpoint, &topic->proxy_endpoints, topic_link) {
        count += serves_history(endpoint);
    }
    struct bora_running_writers *running = calloc(1, sizeof *running + count * BORA_GUID_SIZE);
    BORA_LIST_EACH(struct bora_endpoint, endpoint, &topic->proxy_endpoints, topic_link) {
        if (running && serves_history(endpoint))
            running->guids[running->count++] = bora_endpoint_key(endpoint);
    }
    return running;
}

void bora_service_prepare_match(struct bora_match *match)
{
    const struct bora_endpoint *writer = match->writer ? match->local : match->peer;
    const struct bora_endpoint *reader = match->writer ? match->peer : match->local;
    match->matched_writer.of_service = writer->qos.of_service;
    match->matched_writer.durable =
        bora_outlives_writer(&writer->qos) && reader->qos.durability && !reader->qos.of_service;
    /* A service's writer offers its originals' lease only in order to match. */
    if (writer->qos.of_service)
        match->matched_writer.liveliness.lease = 0;
    if (!match->writer)
        return;
    match->reader_proxy.of_service = reader->qos.of_service;
    match->reader_proxy.stored_only = writer->qos.of_service && !drops_copies(reader);
    if (match->reader_proxy.stored_only)
        match->reader_proxy.running_writers = list_running_writers(writer->topic);
}

static void warn_if_absent(struct bora_timer *timer, struct bora_context *context)
{
    (void)context;
    struct bora_local_endpoint *local =
        BORA_CONTAINER(timer, struct bora_local_endpoint, service_timer);
    if (bora_knows_a_service(local->participant))
        return;
    local->warned_of_service = true;
    bora_log(local->participant->discovery->log, BORA_WARNING,
             "topic '%s': no durability service is running in domain %u, so this writer behaves as "
             "transient-local and its samples end with it: start 'bora durability --store DIR'",
             local->endpoint.topic->name, local->participant->domain);
}

void bora_service_watch(struct bora_local_endpoint *local)
{
    struct bora_context *context = local->participant->discovery->context;
    if (!bora_needs_service(&local->endpoint) || local->warned_of_service)
        return;
    /* A service that is leaving takes a moment to withdraw all its readers. */
    bora_time at = local->service_timer.fire ? context->now : local->participant->opened_at;
    local->service_timer.fire = warn_if_absent;
    bora_timer_set(&context->timers, &local->service_timer,
                   bora_after(at, BORA_SERVICE_DISCOVERY_TIME));
}

bool bora_service_reveal(struct bora_local_endpoint *local)
{
    if (!local->hidden)
        return true;
    local->hidden = false;
    if (!bora_sedp_announce(local)) {
        local->hidden = true;
        return false;
    }
    bora_report_endpoint(&local->endpoint, true);
    bora_match_endpoint(&local->endpoint);
    return true;
}
