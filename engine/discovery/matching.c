#include "engine/discovery/matching.h"

#include "engine/discovery/compatibility.h"
#include "engine/discovery/encodings.h"
#include "engine/discovery/multicast_probe.h"
#include "engine/discovery/path.h"
#include "engine/discovery/peer_clock.h"
#include "engine/discovery/peer_name.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/discovery/type_lookup.h"

static struct bora_key route_key(const struct bora_endpoint *peer)
{
    return bora_guid_key(&peer->guid.prefix, peer->guid.entity);
}

static void log_pair(enum bora_severity severity, struct bora_local_endpoint *local,
                     const struct bora_endpoint *peer, const char *event, const char *reason)
{
    struct bora_log *log = local->participant->discovery->log;
    if (severity <= log->verbosity)
        bora_log(log, severity, "topic '%s': %s %s %s %s%s%s", peer->topic->name,
                 bora_role(local->writer), event, bora_role(bora_is_writer(peer)),
                 bora_name_peer(local->participant, &peer->guid).text, *reason ? ": " : "", reason);
}

/* The group to send a remote reader's data to, or zero. This keeps the match on the right roll. */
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
    if (match->membership && bora_membership_is_usable(match->membership))
        return (struct bora_destination){group, match->membership->max_datagram};
    if (fan_out == BORA_FAN_OUT_MULTICAST)
        return (struct bora_destination){group, proxy->participant->max_datagram};
    return (struct bora_destination){0};
}

static void note_quirks(struct bora_reader_proxy *proxy, const struct bora_proxy_participant *peer)
{
    proxy->detects_late_samples = bora_peer_has(peer, BORA_PEER_DETECTS_LATE_SAMPLES);
    proxy->wants_flat_keys = bora_peer_has(peer, BORA_PEER_FLATTENS_KEYS);
    if (bora_peer_has(peer, BORA_PEER_NEEDS_LONG_KEYS) && bora_entity_is_keyed(proxy->guid.entity))
        proxy->variants = BORA_VARIANT_XCDR1; /* which has its keys padded */
    proxy->shares_stream = bora_peer_has(peer, BORA_PEER_SHARES_STREAM);
}

static bool names_a_group(const struct bora_proxy_endpoint *proxy)
{
    return proxy->multicast.ip || proxy->participant->multicast.ip;
}

static void fill_proxy(struct bora_match *match, struct bora_local_endpoint *local,
                       struct bora_endpoint *peer, uint16_t encoding)
{
    match->writer = local->writer;
    if (local->writer) {
        match->reader_proxy.encoding = encoding;
        match->reader_proxy.hears_a_group = !peer->local && names_a_group(bora_as_proxy(peer));
        match->reader_proxy.guid = peer->guid;
        match->reader_proxy.reliable = peer->qos.reliable;
        match->reader_proxy.wants_history = peer->qos.durability > 0;
        if (peer->local)
            match->reader_proxy.local = bora_as_local(peer)->reader;
        else
            note_quirks(&match->reader_proxy, bora_as_proxy(peer)->participant);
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

static void update_source(struct bora_match *match)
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
    update_source(match);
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

/* Control keeps a reader's count; a worker keeps a writer's. */
static void count_for_reader(const struct bora_match *match, int change)
{
    struct bora_local_endpoint *reader = local_reader_in(match);
    struct bora_occurrence occurrence = {
        .total = change > 0, .current = change, .peer = route_key(writer_in(match))};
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

/* A failed lookup means that the types are known not to be equal, which deserves a warning. */
static void report_match(struct bora_local_endpoint *local, const struct bora_endpoint *peer)
{
    char reason[BORA_LOG_LINE];
    if (!bora_is_by_name(&local->endpoint, peer, reason, sizeof reason)) {
        log_pair(BORA_INFO, local, peer, "matched", "");
        return;
    }
    bora_count(local->participant->discovery->context, BORA_COUNT_MATCHED_BY_NAME);
    bool suspect = peer->type.failure && local->endpoint.type.own && peer->type.information.size;
    log_pair(suspect ? BORA_WARNING : BORA_INFO, local, peer, "matched", reason);
}

/* If both are local, `local` is the writer. */
static void make_match(struct bora_local_endpoint *local, struct bora_endpoint *peer)
{
    struct bora_discovery *discovery = local->participant->discovery;
    unsigned home = peer->topic->home;
    int encoding = bora_encoding_of_match(local, peer);
    struct bora_match *match =
        encoding < 0 ? NULL
                     : bora_match_create(&discovery->homes[home]->mailbox, discovery->mailbox);
    if (match) {
        match->local = &local->endpoint;
        match->peer = peer;
        fill_proxy(match, local, peer, (uint16_t)encoding);
        if (local_reader_in(match))
            fill_source(match, local_reader_in(match));
        if (!local->writer)
            match->writer_proxy.stream.encoding = (uint16_t)encoding;
    }
    if (!match ||
        (!peer->local && !bora_match_table_add(discovery->table, route_key(peer), home, match))) {
        if (match)
            bora_lease_release(match->lease);
        free(match);
        bora_count(discovery->context, BORA_COUNT_OVER_LIMIT);
        log_pair(BORA_WARNING, local, peer, "cannot match",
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
    count_for_reader(match, 1);
    report_match(local, peer);
}

static bool leaves_disposing_to_reader(struct bora_endpoint *writer)
{
    return !writer->local && !writer->qos.no_autodispose &&
           bora_peer_has(bora_as_proxy(writer)->participant, BORA_PEER_LEAVES_DISPOSING_TO_READERS);
}

static void end_match(struct bora_match *match, bool may_return)
{
    struct bora_local_endpoint *local = bora_as_local(match->local);
    if (!match->peer->local)
        bora_match_table_remove(local->participant->discovery->table, route_key(match->peer),
                                match);
    if (match->writer)
        bora_encoding_count(local, match->reader_proxy.encoding, -1);
    bora_unlink(&match->local_link);
    bora_unlink(&match->peer_link);
    bora_unlink(&match->unconfirmed_link);
    count_for_reader(match, -1);
    log_pair(BORA_INFO, local, match->peer, "no longer matches", "");
    bora_membership_leave(match->membership);
    match->matched_writer.disposes_on_close =
        !may_return && leaves_disposing_to_reader(writer_in(match));
    bora_match_end(match, may_return);
}

static void count_refusal(struct bora_endpoint *endpoint, const struct bora_endpoint *other,
                          enum bora_verdict verdict)
{
    if (!endpoint->local || verdict == BORA_OTHER_PARTITION)
        return;
    struct bora_local_endpoint *local = bora_as_local(endpoint);
    struct bora_occurrence occurrence = {.total = 1, .peer = route_key(other)};
    if (bora_is_qos_fault(verdict)) {
        occurrence.detail = verdict;
        bora_status_raise(&local->statuses, BORA_EVENT_INCOMPATIBLE, &occurrence, BORA_TIME_ZERO);
    } else {
        bora_status_raise(local->topic_statuses, BORA_EVENT_INCONSISTENT, &occurrence,
                          BORA_TIME_ZERO);
    }
}

static void act_on(enum bora_verdict verdict, struct bora_local_endpoint *local,
                   struct bora_endpoint *peer)
{
    if (verdict == BORA_COMPATIBLE) {
        if (peer->local && !local->writer)
            make_match(bora_as_local(peer), &local->endpoint);
        else
            make_match(local, peer);
        return;
    }
    char reason[BORA_LOG_LINE];
    bora_explain(&local->endpoint, peer, reason, sizeof reason);
    /* Partitions exist to keep endpoints apart, so that is no fault. */
    log_pair(verdict == BORA_OTHER_PARTITION ? BORA_INFO : BORA_WARNING, local, peer,
             "does not match", reason);
    count_refusal(&local->endpoint, peer, verdict);
    count_refusal(peer, &local->endpoint, verdict);
}

bool bora_are_counterparts(struct bora_local_endpoint *local, struct bora_endpoint *peer)
{
    if (bora_is_writer(peer) == bora_is_writer(&local->endpoint))
        return false;
    if (!peer->local)
        return !local->hidden && bora_as_proxy(peer)->participant->local == local->participant;
    if (local->hidden || bora_as_local(peer)->hidden)
        return local->hidden == bora_as_local(peer)->hidden &&
               local->participant == bora_as_local(peer)->participant;
    return !local->participant->ignore_local ||
           bora_as_local(peer)->participant != local->participant;
}

/* Acts on every verdict that is not what it was `before`. True if one of them was a match. */
static bool match_against(struct bora_endpoint *endpoint, const struct bora_endpoint *before,
                          struct bora_link *others)
{
    bool matched = false;
    BORA_LIST_EACH(struct bora_endpoint, other, others, topic_link) {
        struct bora_local_endpoint *local = bora_as_local(endpoint->local ? endpoint : other);
        struct bora_endpoint *peer = endpoint->local ? other : endpoint;
        if (!bora_are_counterparts(local, peer))
            continue;
        enum bora_verdict verdict = bora_judge(endpoint, other);
        if (before && verdict == bora_judge(before, other))
            continue;
        if (verdict == BORA_TYPE_AWAITED) {
            bora_type_lookup_need(bora_as_proxy(peer));
            if ((verdict = bora_judge(endpoint, other)) == BORA_TYPE_AWAITED)
                continue;
        }
        act_on(verdict, local, peer);
        matched |= verdict == BORA_COMPATIBLE;
    }
    return matched;
}

static bool match_in_topic(struct bora_endpoint *endpoint, const struct bora_endpoint *before)
{
    if (endpoint->local)
        match_against(endpoint, before, &endpoint->topic->proxy_endpoints);
    return match_against(endpoint, before, &endpoint->topic->local_endpoints);
}

bool bora_match_local_endpoint(struct bora_local_endpoint *local)
{
    return match_in_topic(&local->endpoint, NULL);
}

void bora_match_proxy_endpoint(struct bora_proxy_endpoint *proxy)
{
    match_in_topic(&proxy->endpoint, NULL);
}

static void review_match(struct bora_match *match)
{
    if (bora_judge(match->local, match->peer) == BORA_COMPATIBLE)
        update_source(match);
    else
        end_match(match, true);
}

void bora_rematch_endpoint(struct bora_endpoint *endpoint, const struct bora_endpoint *before)
{
    BORA_LIST_EACH(struct bora_match, match, &endpoint->peer_matches, peer_link) {
        review_match(match);
    }
    if (endpoint->local) {
        BORA_LIST_EACH(struct bora_match, match, &bora_as_local(endpoint)->matches, local_link) {
            review_match(match);
        }
    }
    match_in_topic(endpoint, before);
}

void bora_unmatch_endpoint(struct bora_endpoint *endpoint, bool may_return)
{
    BORA_LIST_EACH(struct bora_match, match, &endpoint->peer_matches, peer_link) {
        end_match(match, may_return);
    }
    if (!endpoint->local)
        return;
    BORA_LIST_EACH(struct bora_match, match, &bora_as_local(endpoint)->matches, local_link) {
        end_match(match, false);
    }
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
