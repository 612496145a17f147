#include "engine/discovery/match_setup.h"

#include "engine/discovery/compatibility.h"
#include "engine/discovery/durability_service.h"
#include "engine/discovery/encodings.h"
#include "engine/discovery/ignoring.h"
#include "engine/discovery/peer_name.h"
#include "engine/discovery/publisher_proxy.h"

void bora_log_pair(enum bora_severity severity, struct bora_local_endpoint *local,
                   const struct bora_endpoint *peer, const char *event, const char *reason)
{
    struct bora_log *log = local->participant->discovery->log;
    if (severity <= log->verbosity)
        bora_log(log, severity, "topic '%s': %s %s %s %s%s%s", peer->topic->name,
                 bora_role(local->writer), event, bora_role(bora_is_writer(peer)),
                 bora_name_peer(local->participant, &peer->guid).text, *reason ? ": " : "", reason);
}

/* The group to send a remote reader's data to, or zero. Also updates the match's membership. */
static struct bora_destination choose_group(struct bora_match *match)
{
    struct bora_proxy_endpoint *proxy = bora_as_proxy(match->peer);
    enum bora_fan_out fan_out =
        match->writer ? bora_as_local(match->local)->fan_out : BORA_FAN_OUT_UNICAST;
    struct bora_address group = bora_path_to_group(
        proxy->participant, proxy->has_locators ? proxy->multicast : proxy->participant->multicast);
    struct bora_membership *before = match->membership;
    match->membership = fan_out == BORA_FAN_OUT_AUTO && group.ip
                            ? bora_membership_join(proxy->participant, group)
                            : NULL;
    bora_membership_leave(before);
    uint16_t size = bora_membership_size(match->membership);
    if (size)
        return (struct bora_destination){group, size};
    if (fan_out == BORA_FAN_OUT_MULTICAST)
        return (struct bora_destination){group, proxy->participant->max_datagram};
    return (struct bora_destination){0};
}

static void apply_vendor_traits(struct bora_reader_proxy *proxy,
                                const struct bora_proxy_participant *peer)
{
    proxy->detects_late_samples = bora_peer_has(peer, BORA_PEER_DETECTS_LATE_SAMPLES);
    proxy->wants_flat_keys = bora_peer_has(peer, BORA_PEER_FLATTENS_KEYS);
    if (bora_peer_has(peer, BORA_PEER_NEEDS_LONG_KEYS) && bora_entity_is_keyed(proxy->guid.entity))
        proxy->variants = BORA_VARIANT_XCDR1; /* which also pads short keys */
    proxy->shares_stream = bora_peer_has(peer, BORA_PEER_SHARES_STREAM);
}

static void fill_proxy(struct bora_match *match, struct bora_local_endpoint *local,
                       struct bora_endpoint *peer, uint16_t encoding)
{
    match->writer = local->writer;
    if (local->writer) {
        match->reader_proxy.encoding = encoding;
        match->reader_proxy.hears_a_group =
            !peer->local &&
            (bora_as_proxy(peer)->multicast.ip || bora_as_proxy(peer)->participant->multicast.ip);
        match->reader_proxy.guid = peer->guid;
        match->reader_proxy.reliable = peer->qos.reliable;
        match->reader_proxy.wants_history = peer->qos.durability > 0;
        if (peer->local)
            match->reader_proxy.local = bora_as_local(peer)->reader;
        else
            apply_vendor_traits(&match->reader_proxy, bora_as_proxy(peer)->participant);
        return;
    }
    uint32_t traits = bora_as_proxy(peer)->participant->vendor.traits;
    bora_writer_proxy_init(&match->writer_proxy, local->reader, &peer->guid, traits);
    match->writer_proxy.skips_history = traits & BORA_PEER_OFFERS_HISTORY_TO_ALL &&
                                        peer->qos.durability && !local->endpoint.qos.durability;
}

static struct bora_endpoint *writer_in(const struct bora_match *match)
{
    return match->writer ? match->local : match->peer;
}

/* NULL if the match's reader is remote. */
static struct bora_local_endpoint *local_reader_in(const struct bora_match *match)
{
    struct bora_endpoint *reader = match->writer ? match->peer : match->local;
    return reader->local ? bora_as_local(reader) : NULL;
}

void bora_match_update_qos(struct bora_match *match)
{
    const struct bora_endpoint_qos *qos = &writer_in(match)->qos;
    atomic_store_explicit(&match->matched_writer.strength, qos->strength, memory_order_relaxed);
    atomic_store_explicit(&match->matched_writer.lifespan, bora_period(qos->lifespan),
                          memory_order_relaxed);
}

static bool awaits_history(const struct bora_local_endpoint *reader)
{
    return reader->endpoint.qos.reliable && reader->endpoint.qos.durability;
}

static void follow_clock(struct bora_match *match, const struct bora_local_endpoint *reader)
{
    struct bora_endpoint *writer = writer_in(match);
    if (writer->local) {
        match->matched_writer.clock.peer = &reader->participant->discovery->own_clock;
        return;
    }
    match->lease = bora_as_proxy(writer)->participant->lease;
    bora_peer_clock_follow(bora_as_proxy(writer)->participant, &match->matched_writer.clock);
    match->matched_writer.clock.hides_history =
        reader->endpoint.qos.durability && !awaits_history(reader);
}

static void fill_source(struct bora_match *match, struct bora_local_endpoint *reader)
{
    struct bora_endpoint *writer = writer_in(match);
    bora_match_deliver_to(match, reader->admission, &writer->guid, awaits_history(reader));
    bora_match_update_qos(match);
    follow_clock(match, reader);
    bora_duration lease = bora_period(writer->qos.liveliness_lease);
    if (!lease || (writer->local && writer->qos.liveliness == BORA_LIVES_AUTOMATICALLY))
        return;
    const struct bora_liveliness_times *pulse =
        writer->local ? &bora_as_local(writer)->participant->assertions.pulse
                      : &match->lease->liveliness_times;
    match->matched_writer.liveliness.lease = lease;
    match->matched_writer.liveliness.shared =
        bora_liveliness_time_for(pulse, writer->qos.liveliness);
}

/* Control keeps a reader's count of matches. A writer's is kept by its worker. */
static void count_for_reader(const struct bora_match *match, int change)
{
    struct bora_local_endpoint *reader = local_reader_in(match);
    struct bora_occurrence occurrence = {
        .total = change > 0, .current = change, .peer = bora_endpoint_key(writer_in(match))};
    if (reader && change > 0 && awaits_history(reader))
        atomic_fetch_add_explicit(&reader->reader->streams_behind, 1, memory_order_relaxed);
    if (reader)
        bora_status_raise(&reader->statuses, BORA_EVENT_MATCHED, &occurrence, BORA_TIME_ZERO);
}

static void confirm_if_acknowledged(struct bora_match *match, struct bora_proxy_participant *peer)
{
    const struct bora_reader_proxy *reader = bora_publications_reader(peer);
    if (reader && reader->acknowledged >= bora_as_local(match->local)->announced_as) {
        bora_unlink(&match->unconfirmed_link);
        bora_match_confirm(match);
    }
}

static void start_remote(struct bora_match *match, struct bora_proxy_endpoint *proxy)
{
    bora_match_start(match, bora_path_to_endpoint(proxy), choose_group(match));
    if (match->writer && !proxy->endpoint.qos.reliable) {
        bora_list_append(&proxy->participant->unconfirmed, &match->unconfirmed_link);
        confirm_if_acknowledged(match, proxy->participant);
    }
}

/* A failed lookup means that the types are known not to be equal, which deserves a warning. So do
 * types that agree under different names, since that is more often a mistake than meant. */
static void report_match(struct bora_local_endpoint *local, const struct bora_endpoint *peer)
{
    char reason[BORA_LOG_LINE];
    if (strcmp(local->endpoint.type_name, peer->type_name) != 0) {
        snprintf(reason, sizeof reason,
                 "its type %s and this one's, %s, have different names, but their members agree",
                 peer->type_name, local->endpoint.type_name);
        bora_log_pair(BORA_WARNING, local, peer, "matched", reason);
        return;
    }
    if (!bora_is_by_name(&local->endpoint, peer, reason, sizeof reason)) {
        bora_log_pair(BORA_INFO, local, peer, "matched", "");
        return;
    }
    bora_count(local->participant->discovery->context, BORA_COUNT_MATCHED_BY_NAME);
    bool suspect = peer->type.failure && local->endpoint.type.own && peer->type.information.size;
    bora_log_pair(suspect ? BORA_WARNING : BORA_INFO, local, peer, "matched", reason);
}

static void open_match(struct bora_local_endpoint *local, struct bora_endpoint *peer, bool ignored)
{
    struct bora_discovery *discovery = local->participant->discovery;
    unsigned home = peer->topic->home;
    int encoding = ignored ? 0 : bora_encoding_of_match(local, peer);
    struct bora_match *match =
        encoding < 0 ? NULL
                     : bora_match_create(&discovery->homes[home]->mailbox, discovery->mailbox);
    struct bora_local_endpoint *fed = NULL; /* the reader that gets the samples */
    if (match) {
        match->local = &local->endpoint;
        match->peer = peer;
        fill_proxy(match, local, peer, (uint16_t)encoding);
        if (!ignored && (fed = local_reader_in(match)))
            fill_source(match, fed);
        if (!local->writer)
            match->writer_proxy.stream.encoding = (uint16_t)encoding;
        if (!ignored)
            bora_service_prepare_match(match);
    }
    if (!match || !bora_publisher_add_match(match, fed, writer_in(match)) ||
        (!peer->local &&
         !bora_match_table_add(discovery->table, bora_endpoint_key(peer), home, match))) {
        bora_publisher_remove_match(match, false);
        bora_match_free(match);
        bora_count(discovery->context, BORA_COUNT_OVER_LIMIT);
        bora_log_pair(BORA_WARNING, local, peer, "cannot match",
                      "memory ran out, or its GUID is in use on another topic");
        return;
    }
    bora_encoding_count(local, (unsigned)encoding, 1);
    bora_list_append(&local->matches, &match->local_link);
    bora_list_append(&peer->peer_matches, &match->peer_link);
    if (peer->local)
        bora_match_start(match, (struct bora_destination){0}, (struct bora_destination){0});
    else
        start_remote(match, bora_as_proxy(peer));
    if (ignored)
        return;
    count_for_reader(match, 1);
    report_match(local, peer);
}

void bora_match_open(struct bora_local_endpoint *local, struct bora_endpoint *peer)
{
    open_match(local, peer, false);
}

/* Whether the writer finds the two compatible is its own affair: only its heartbeats are answered.
 * A durability service is left out, since its acknowledgement says that a sample is stored. */
void bora_match_if_ignored(struct bora_local_endpoint *local, struct bora_endpoint *peer)
{
    if (peer->local || !bora_is_writer(peer) || !peer->qos.reliable || local->writer ||
        !local->endpoint.qos.reliable || local->endpoint.qos.of_service || local->hidden ||
        bora_as_proxy(peer)->participant->local != local->participant ||
        !bora_ignores_endpoint(local->participant, peer))
        return;
    BORA_LIST_EACH(struct bora_match, match, &peer->peer_matches, peer_link) {
        if (match->local == &local->endpoint)
            return;
    }
    open_match(local, peer, true);
}

static bool leaves_disposing_to_reader(struct bora_endpoint *writer)
{
    return !writer->local && !writer->qos.no_autodispose && !bora_outlives_writer(&writer->qos) &&
           bora_peer_has(bora_as_proxy(writer)->participant, BORA_PEER_LEAVES_DISPOSING_TO_READERS);
}

void bora_match_close(struct bora_match *match, bool may_return)
{
    struct bora_local_endpoint *local = bora_as_local(match->local);
    if (!match->peer->local)
        bora_match_table_remove(local->participant->discovery->table,
                                bora_endpoint_key(match->peer), match);
    if (match->writer)
        bora_encoding_count(local, match->reader_proxy.encoding, -1);
    bora_unlink(&match->local_link);
    bora_unlink(&match->peer_link);
    bora_unlink(&match->unconfirmed_link);
    if (bora_match_is_ignored(match)) {
        bora_match_end(match, false);
        return;
    }
    count_for_reader(match, -1);
    bora_log_pair(BORA_INFO, local, match->peer, "no longer matches", "");
    bora_membership_leave(match->membership);
    bora_publisher_remove_match(match, true);
    match->matched_writer.disposes_on_close =
        !may_return && leaves_disposing_to_reader(writer_in(match));
    if (match->peer->qos.of_service)
        bora_service_watch(local);
    /* A service must not take up again after samples that it has yet to store. */
    bora_match_end(match, may_return && !local->endpoint.qos.of_service);
}

void bora_relocate_matches(struct bora_proxy_endpoint *proxy)
{
    BORA_LIST_EACH(struct bora_match, match, &proxy->endpoint.peer_matches, peer_link) {
        bora_match_relocate(match, bora_path_to_endpoint(proxy), choose_group(match));
    }
}

void bora_relocate_peer(struct bora_proxy_participant *peer)
{
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        bora_relocate_matches(proxy);
    }
}

void bora_confirm_matches(struct bora_proxy_participant *peer)
{
    BORA_LIST_EACH(struct bora_match, match, &peer->unconfirmed, unconfirmed_link) {
        confirm_if_acknowledged(match, peer);
    }
}
