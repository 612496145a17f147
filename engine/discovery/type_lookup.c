#include "engine/discovery/type_lookup.h"

#include "engine/discovery/compatibility.h"
#include "engine/discovery/matching.h"
#include "engine/discovery/type_service.h"

struct bora_type_lookup {
    struct bora_proxy_participant *peer;
    struct bora_trie_node node;
    struct bora_link open_link; /* while a reply could add to it */
    struct bora_link proxies;
    struct bora_timer timer; /* armed while its proxies wait */
    unsigned attempt;
    struct bora_learnt_type *learnt;
    struct bora_learning progress;
};

static void note_progress(struct bora_type_lookup *lookup)
{
    struct bora_discovery *discovery = lookup->peer->local->discovery;
    discovery->learnt_memory -= lookup->progress.memory;
    lookup->progress = discovery->types->progress(lookup->learnt);
    discovery->learnt_memory += lookup->progress.memory;
    if (!lookup->progress.complete && discovery->learnt_memory > BORA_MAX_LEARNT_MEMORY) {
        bora_count(discovery->context, BORA_COUNT_OVER_LIMIT);
        lookup->progress.failure = "peers' types have used up their share of memory";
    }
}

static void ask(struct bora_type_lookup *lookup)
{
    struct bora_local_participant *local = lookup->peer->local;
    struct bora_proxy_participant *server =
        bora_builtin_reader_owner(lookup->peer, BORA_TYPE_REQUESTS);
    struct bora_lookup_call call = {
        .requester = {local->metatraffic.prefix, BORA_ENTITY_TYPE_REQUESTS_WRITER},
        .server = {lookup->peer->prefix, BORA_ENTITY_PARTICIPANT},
        .number = ++local->type_lookups.requests,
        .again = lookup->attempt > 0};
    bora_count(local->discovery->context, BORA_COUNT_TYPE_REQUESTS);
    if (server)
        bora_type_service_send(server, BORA_TYPE_REQUESTS,
                               local->discovery->types->ask(lookup->learnt, &call));
}

static void copy_result(const struct bora_type_lookup *lookup, struct bora_proxy_endpoint *proxy)
{
    proxy->endpoint.type.learnt = lookup->progress.complete ? lookup->learnt : NULL;
    proxy->endpoint.type.failure = lookup->progress.complete ? NULL : lookup->progress.failure;
}

static void release_announcements(struct bora_topic_entry *topic)
{
    BORA_EACH_LOCAL_ENDPOINT(local, topic) {
        if (local->held_announcement && !bora_type_lookup_holds_announcement(local))
            bora_sedp_release(local);
    }
}

/* For a lookup whose timer has just fired for the last time, or been cancelled. */
static void stop_waiting(struct bora_type_lookup *lookup)
{
    struct bora_proxy_participant *peer = lookup->peer;
    struct bora_writer_proxy *announcer = &peer->writers[BORA_PUBLICATIONS];
    if (--peer->lookups.awaited == 0 && announcer->withheld_from) {
        announcer->withheld_from = 0;
        bora_schedule(bora_context_of(peer), &announcer->reply);
    }
}

static void cancel_timer(struct bora_type_lookup *lookup)
{
    if (bora_timer_armed(&lookup->timer)) {
        bora_timer_cancel(&lookup->peer->local->discovery->context->timers, &lookup->timer);
        stop_waiting(lookup);
    }
}

static void conclude(struct bora_type_lookup *lookup)
{
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &lookup->proxies, lookup_link) {
        struct bora_endpoint before = proxy->endpoint;
        copy_result(lookup, proxy);
        bora_rematch_endpoint(&proxy->endpoint, &before);
        release_announcements(proxy->endpoint.topic);
    }
    bora_signal_raise(&lookup->peer->local->type_lookups.concluded);
}

static void on_timer(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_type_lookup *lookup = BORA_CONTAINER(timer, struct bora_type_lookup, timer);
    if (++lookup->attempt < BORA_TYPE_LOOKUP_ATTEMPTS) {
        ask(lookup);
        bora_timer_start(context, timer, BORA_TYPE_LOOKUP_INTERVAL);
        return;
    }
    lookup->progress.failure = "it did not supply its type within 3 s";
    conclude(lookup);
    stop_waiting(lookup);
}

static struct bora_type_lookup *begin(struct bora_proxy_endpoint *proxy)
{
    struct bora_proxy_participant *peer = proxy->participant;
    struct bora_discovery *discovery = peer->local->discovery;
    struct bora_octets information = proxy->endpoint.type.information;
    struct bora_type_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup ||
        !(lookup->learnt = discovery->types->begin(information.bytes, information.size))) {
        free(lookup);
        return NULL;
    }
    lookup->peer = peer;
    lookup->timer.fire = on_timer;
    bora_list_init(&lookup->proxies);
    note_progress(lookup);
    if (!lookup->progress.failure && !bora_builtin_reader_owner(peer, BORA_TYPE_REQUESTS))
        lookup->progress.failure = "it offers no type lookup";
    if (lookup->progress.failure)
        return lookup;
    bora_list_append(&peer->local->type_lookups.open, &lookup->open_link);
    bora_timer_start(discovery->context, &lookup->timer, BORA_TYPE_LOOKUP_INTERVAL);
    peer->lookups.awaited++;
    ask(lookup);
    return lookup;
}

void bora_type_lookup_need(struct bora_proxy_endpoint *proxy)
{
    struct bora_endpoint_type *type = &proxy->endpoint.type;
    if (proxy->lookup || type->failure)
        return;
    if (!type->information.size) {
        type->failure = "it announces no type information";
        return;
    }
    struct bora_key key = bora_seeded_key(proxy->participant->local->peers_by_prefix.seed, 0,
                                          type->information.bytes, type->information.size);
    struct bora_trie_node **slot = bora_trie_slot(&proxy->participant->lookups.by_information, key);
    proxy->lookup = *slot ? BORA_CONTAINER(*slot, struct bora_type_lookup, node) : begin(proxy);
    if (!proxy->lookup) {
        type->failure = "memory ran out";
        return;
    }
    proxy->lookup->node.key = key;
    if (!*slot)
        bora_trie_put(slot, &proxy->lookup->node);
    bora_list_append(&proxy->lookup->proxies, &proxy->lookup_link);
    copy_result(proxy->lookup, proxy);
}

void bora_type_lookup_forget(struct bora_proxy_endpoint *proxy)
{
    struct bora_type_lookup *lookup = proxy->lookup;
    if (!lookup)
        return;
    struct bora_local_participant *local = lookup->peer->local;
    bora_unlink(&proxy->lookup_link);
    if (bora_timer_armed(&lookup->timer)) {
        release_announcements(proxy->endpoint.topic);
        bora_signal_raise(&local->type_lookups.concluded);
    }
    if (!bora_list_empty(&lookup->proxies))
        return;
    cancel_timer(lookup);
    bora_unlink(&lookup->open_link);
    struct bora_trie_node **slot =
        bora_trie_slot(&lookup->peer->lookups.by_information, lookup->node.key);
    if (*slot)
        bora_trie_remove(slot);
    local->discovery->learnt_memory -= lookup->progress.memory;
    local->discovery->types->end(lookup->learnt);
    free(lookup);
}

/* One participant may reply for all that share its socket. */
void bora_type_lookup_receive(struct bora_proxy_participant *peer, const struct bora_sample *reply)
{
    struct bora_local_participant *local = peer->local;
    BORA_LIST_EACH(struct bora_type_lookup, lookup, &local->type_lookups.open, open_link) {
        if (!bora_address_equal(lookup->peer->metatraffic, peer->metatraffic) ||
            !local->discovery->types->learn(lookup->learnt, reply->payload, reply->size))
            continue;
        const char *overdue = lookup->progress.failure;
        note_progress(lookup);
        if (!lookup->progress.complete && !lookup->progress.failure) {
            lookup->progress.failure = overdue;
            ask(lookup);
            continue;
        }
        bora_unlink(&lookup->open_link);
        conclude(lookup);
        cancel_timer(lookup);
    }
}

static bool is_awaited(const struct bora_proxy_endpoint *proxy)
{
    return proxy->lookup && !proxy->endpoint.type.learnt && !proxy->endpoint.type.failure;
}

void bora_type_lookup_hold_acknowledgement(struct bora_proxy_endpoint *writer, uint64_t sequence)
{
    struct bora_writer_proxy *announcer = &writer->participant->writers[BORA_PUBLICATIONS];
    if (is_awaited(writer) && bora_peer_has(writer->participant, BORA_PEER_IS_BORA) &&
        !announcer->withheld_from)
        announcer->withheld_from = sequence;
}

bool bora_type_lookup_holds_announcement(struct bora_local_endpoint *reader)
{
    if (reader->writer || reader->endpoint.qos.reliable)
        return false;
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &reader->endpoint.topic->proxy_endpoints,
                   endpoint.topic_link) {
        if (!bora_peer_has(proxy->participant, BORA_PEER_IS_BORA) ||
            !bora_are_counterparts(reader, &proxy->endpoint) ||
            bora_judge(&reader->endpoint, &proxy->endpoint) != BORA_TYPE_AWAITED)
            continue;
        bora_type_lookup_need(proxy);
        if (is_awaited(proxy))
            return true;
    }
    return false;
}
