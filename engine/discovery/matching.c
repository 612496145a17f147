#include "engine/discovery/matching.h"

#include "engine/discovery/compatibility.h"
#include "engine/discovery/durability_service.h"
#include "engine/discovery/ignoring.h"
#include "engine/discovery/publisher_proxy.h"

_Static_assert(BORA_BAD_REPRESENTATION < BORA_POLICY_ID_LIMIT, "each policy has a count");

static void count_policies(struct bora_local_endpoint *local, const struct bora_endpoint *other)
{
    enum bora_verdict faults[BORA_MAX_FAULTS];
    for (size_t count = bora_list_faults(&local->endpoint, other, faults); count--;)
        if (bora_is_qos_fault(faults[count]))
            atomic_fetch_add_explicit(&local->incompatible[faults[count]], 1, memory_order_relaxed);
}

static void count_refusal(struct bora_endpoint *endpoint, const struct bora_endpoint *other,
                          enum bora_verdict verdict)
{
    if (!endpoint->local || verdict == BORA_OTHER_PARTITION)
        return;
    struct bora_local_endpoint *local = bora_as_local(endpoint);
    struct bora_occurrence occurrence = {.total = 1, .peer = bora_endpoint_key(other)};
    if (bora_is_qos_fault(verdict)) {
        occurrence.detail = verdict;
        count_policies(local, other);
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
            bora_match_open(bora_as_local(peer), &local->endpoint);
        else
            bora_match_open(local, peer);
        return;
    }
    /* A service has a reader for each kind of writer, and only one of them need match. */
    if ((local->writer ? peer : &local->endpoint)->qos.of_service)
        return;
    char reason[BORA_LOG_LINE];
    bora_explain(&local->endpoint, peer, reason, sizeof reason);
    /* Partitions exist to keep endpoints apart, so that is no fault. */
    bora_log_pair(verdict == BORA_OTHER_PARTITION ? BORA_INFO : BORA_WARNING, local, peer,
                  "does not match", reason);
    count_refusal(&local->endpoint, peer, verdict);
    count_refusal(peer, &local->endpoint, verdict);
}

/* The built-in topics go on even in a participant that ignores itself. */
static bool one_ignores_other(struct bora_local_endpoint *local, struct bora_endpoint *peer)
{
    if (!peer->local)
        return bora_ignores_endpoint(local->participant, peer);
    return !(local->hidden && bora_as_local(peer)->hidden) &&
           (bora_ignores_endpoint(local->participant, peer) ||
            bora_ignores_endpoint(bora_as_local(peer)->participant, &local->endpoint));
}

bool bora_are_counterparts(struct bora_local_endpoint *local, struct bora_endpoint *peer)
{
    if (bora_is_writer(peer) == bora_is_writer(&local->endpoint) ||
        one_ignores_other(local, peer) || !bora_service_may_match(&local->endpoint, peer))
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
        if (!bora_are_counterparts(local, peer)) {
            bora_match_if_ignored(local, peer);
            continue;
        }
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
    bool matched = match_against(endpoint, before, &endpoint->topic->local_endpoints);
    bora_publishers_review(endpoint);
    return matched;
}

bool bora_match_endpoint(struct bora_endpoint *endpoint)
{
    return match_in_topic(endpoint, NULL);
}

static void review_match(struct bora_match *match)
{
    if (bora_judge(match->local, match->peer) == BORA_COMPATIBLE)
        bora_match_update_qos(match);
    else
        bora_match_close(match, true);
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
        bora_match_close(match, may_return);
    }
    if (!endpoint->local)
        return;
    BORA_LIST_EACH(struct bora_match, match, &bora_as_local(endpoint)->matches, local_link) {
        bora_match_close(match, false);
    }
}
