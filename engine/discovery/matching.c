#include "engine/discovery/matching.h"

#include "engine/discovery/compatibility.h"
#include "engine/discovery/path.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/discovery/roll_call.h"

static struct bora_key route_key(const struct bora_endpoint *peer)
{
    return bora_guid_key(&peer->guid.prefix, peer->guid.entity);
}

static void log_pair(enum bora_severity severity, struct bora_local_endpoint *local,
                     const struct bora_endpoint *peer, const char *event, const char *reason)
{
    bora_log(local->participant->discovery->log, severity,
             "topic '%s': %s %s %s " BORA_GUID_FORMAT "%s%s", peer->topic->name,
             bora_role(local->writer), event, bora_role(bora_is_writer(peer)),
             BORA_GUID_WORDS(peer->guid.prefix, peer->guid.entity), *reason ? ": " : "", reason);
}

static struct bora_address unicast_of(const struct bora_proxy_endpoint *proxy)
{
    bool own = proxy->unicast.ip && proxy->unicast.member == proxy->participant->member;
    return own ? proxy->unicast : proxy->participant->unicast;
}

/* The group to send a remote reader's data to, or zero. This keeps the match on the right roll. */
static struct bora_address choose_group(struct bora_match *match)
{
    struct bora_proxy_endpoint *proxy = bora_as_proxy(match->peer);
    enum bora_fan_out fan_out =
        match->writer ? bora_as_local(match->local)->fan_out : BORA_FAN_OUT_UNICAST;
    struct bora_address group = bora_path_to_group(
        proxy->participant, proxy->has_locators ? proxy->multicast : proxy->participant->multicast);
    struct bora_membership *before = match->membership;
    match->membership = fan_out == BORA_FAN_OUT_AUTO && group.ip
                            ? bora_roll_call_join(proxy->participant, group)
                            : NULL;
    bora_roll_call_leave(before);
    bool usable =
        match->membership ? match->membership->reached : fan_out == BORA_FAN_OUT_MULTICAST;
    return usable ? group : (struct bora_address){0};
}

static void fill_proxy(struct bora_match *match, struct bora_local_endpoint *local,
                       struct bora_endpoint *peer)
{
    match->writer = local->writer;
    if (local->writer) {
        match->reader_proxy.guid = peer->guid;
        match->reader_proxy.reliable = peer->qos.reliable;
        match->reader_proxy.wants_history = peer->qos.durability > 0;
        match->reader_proxy.local = peer->local ? bora_as_local(peer)->reader : NULL;
        return;
    }
    uint16_t vendor = bora_as_proxy(peer)->participant->vendor;
    bora_writer_proxy_init(&match->writer_proxy, local->reader, &peer->guid, vendor);
    /* Cyclone leaves it to a volatile reader not to ask for a durable writer's history. */
    match->writer_proxy.skips_history =
        vendor == BORA_VENDOR_CYCLONE && peer->qos.durability && !local->endpoint.qos.durability;
}

/* The local reader in a match, if it has one. Control keeps its count; a worker keeps a writer's.
 */
static void count_for_reader(const struct bora_match *match, int change)
{
    struct bora_endpoint *reader = match->writer ? match->peer : match->local;
    if (reader->local)
        bora_match_counts_change(&bora_as_local(reader)->counts, change);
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
    bora_match_start(match, unicast_of(proxy), choose_group(match));
    if (match->writer && !proxy->endpoint.qos.reliable) {
        bora_list_append(&proxy->participant->unconfirmed, &match->unconfirmed_link);
        confirm_if_acknowledged(match, proxy->participant);
    }
}

/* If both are local, `local` is the writer. */
static void make_match(struct bora_local_endpoint *local, struct bora_endpoint *peer)
{
    struct bora_discovery *discovery = local->participant->discovery;
    unsigned home = peer->topic->home;
    struct bora_match *match =
        bora_match_create(&discovery->homes[home]->mailbox, discovery->mailbox);
    if (match)
        fill_proxy(match, local, peer);
    if (!match ||
        (!peer->local && !bora_match_table_add(discovery->table, route_key(peer), home, match))) {
        free(match);
        bora_count(discovery->context, BORA_COUNT_OVER_LIMIT);
        log_pair(BORA_WARNING, local, peer, "cannot match",
                 "memory ran out, or its GUID is in use on another topic");
        return;
    }
    match->local = &local->endpoint;
    match->peer = peer;
    bora_list_append(&local->matches, &match->local_link);
    bora_list_append(&peer->peer_matches, &match->peer_link);
    if (peer->local)
        bora_match_start(match, (struct bora_address){0}, (struct bora_address){0});
    else
        start_remote(match, bora_as_proxy(peer));
    count_for_reader(match, 1);
    log_pair(BORA_INFO, local, peer, "matched", "");
}

static void end_match(struct bora_match *match, bool may_return)
{
    struct bora_local_endpoint *local = bora_as_local(match->local);
    if (!match->peer->local)
        bora_match_table_remove(local->participant->discovery->table, route_key(match->peer),
                                match);
    bora_unlink(&match->local_link);
    bora_unlink(&match->peer_link);
    bora_unlink(&match->unconfirmed_link);
    count_for_reader(match, -1);
    log_pair(BORA_INFO, local, match->peer, "no longer matches", "");
    bora_roll_call_leave(match->membership);
    bora_match_end(match, may_return);
}

static void count_incompatible(struct bora_endpoint *endpoint, enum bora_verdict verdict)
{
    if (!endpoint->local || !bora_is_qos_fault(verdict))
        return;
    struct bora_match_counts *counts = &bora_as_local(endpoint)->counts;
    atomic_store_explicit(&counts->last_policy, verdict, memory_order_relaxed);
    /* Publishes the policy to whoever reads the total with acquire. */
    atomic_fetch_add_explicit(&counts->incompatible_total, 1, memory_order_release);
    bora_signal_raise(&counts->changed);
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
    count_incompatible(&local->endpoint, verdict);
    count_incompatible(peer, verdict);
}

bool bora_are_counterparts(struct bora_local_endpoint *local, struct bora_endpoint *peer)
{
    if (bora_is_writer(peer) == bora_is_writer(&local->endpoint))
        return false;
    if (!peer->local)
        return bora_as_proxy(peer)->participant->local == local->participant;
    return !local->participant->ignore_local ||
           bora_as_local(peer)->participant != local->participant;
}

static bool match_against(struct bora_local_endpoint *local, struct bora_link *peers)
{
    bool matched = false;
    BORA_LIST_EACH(struct bora_endpoint, peer, peers, topic_link) {
        if (!bora_are_counterparts(local, peer))
            continue;
        enum bora_verdict verdict = bora_judge(&local->endpoint, peer);
        act_on(verdict, local, peer);
        matched |= verdict == BORA_COMPATIBLE;
    }
    return matched;
}

bool bora_match_local_endpoint(struct bora_local_endpoint *local)
{
    match_against(local, &local->endpoint.topic->proxy_endpoints);
    return match_against(local, &local->endpoint.topic->local_endpoints);
}

void bora_rematch_proxy_endpoint(struct bora_proxy_endpoint *proxy,
                                 const struct bora_endpoint *before)
{
    struct bora_endpoint *peer = &proxy->endpoint;
    BORA_LIST_EACH(struct bora_match, match, &peer->peer_matches, peer_link) {
        if (bora_judge(match->local, peer) != BORA_COMPATIBLE)
            end_match(match, true);
    }
    BORA_LIST_EACH(struct bora_endpoint, local, &peer->topic->local_endpoints, topic_link) {
        if (!bora_are_counterparts(bora_as_local(local), peer))
            continue;
        enum bora_verdict verdict = bora_judge(local, peer);
        if (!before || verdict != bora_judge(local, before))
            act_on(verdict, bora_as_local(local), peer);
    }
}

void bora_match_proxy_endpoint(struct bora_proxy_endpoint *proxy)
{
    bora_rematch_proxy_endpoint(proxy, NULL);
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
        bora_match_relocate(match, unicast_of(proxy), choose_group(match));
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
