#include "engine/discovery/diagnosis.h"

#include "engine/base/edit_distance.h"
#include "engine/discovery/compatibility.h"
#include "engine/discovery/matching.h"
#include "engine/discovery/path_fault.h"

#include <stdio.h>

struct survey {
    unsigned counterparts;
    unsigned compatible;
    unsigned by_name;                /* of those */
    struct bora_endpoint *unchecked; /* one of them */
    struct bora_endpoint *refused;   /* a fault is preferred to a mere difference of partition */
};

static void survey_list(struct survey *survey, struct bora_local_endpoint *local,
                        struct bora_link *endpoints)
{
    BORA_LIST_EACH(struct bora_endpoint, peer, endpoints, topic_link) {
        if (!bora_are_counterparts(local, peer))
            continue;
        survey->counterparts++;
        enum bora_verdict verdict = bora_judge(&local->endpoint, peer);
        if (verdict != BORA_COMPATIBLE) {
            if (!survey->refused || verdict != BORA_OTHER_PARTITION)
                survey->refused = peer;
            continue;
        }
        survey->compatible++;
        if (bora_is_by_name(&local->endpoint, peer, NULL, 0)) {
            survey->by_name++;
            survey->unchecked = peer;
        }
    }
}

static struct survey survey_topic(struct bora_local_endpoint *local, struct bora_topic_entry *topic)
{
    struct survey survey = {0};
    survey_list(&survey, local, &topic->proxy_endpoints);
    survey_list(&survey, local, &topic->local_endpoints);
    return survey;
}

/* Leaving out ROS 2's prefix is the commonest mistake in a topic name. */
static const char *without_ros_prefix(const char *name)
{
    return strncmp(name, "rt/", 3) == 0 ? name + 3 : name;
}

bool bora_is_near_miss(const char *one, const char *other, unsigned edits)
{
    return bora_within_edits(without_ros_prefix(one), without_ros_prefix(other), edits);
}

bool bora_has_listed(const struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    return bora_writer_proxy_is_caught_up(&peer->writers[kind]);
}

static const char *find_near_miss(struct bora_local_endpoint *local)
{
    const struct bora_topic_entry *own = local->endpoint.topic;
    for (unsigned edits = 0; edits <= BORA_NEAR_MISS_EDITS; edits++) {
        BORA_LIST_EACH(struct bora_topic_entry, topic, &local->participant->discovery->topics,
                       link) {
            if (topic != own && topic->domain == own->domain &&
                bora_is_near_miss(topic->name, own->name, edits) &&
                survey_topic(local, topic).counterparts)
                return topic->name;
        }
    }
    return NULL;
}

static const char *plural(unsigned count)
{
    return count == 1 ? "" : "s";
}

static const struct bora_port *troubled_member(struct bora_port *port)
{
    for (unsigned i = 0; i < bora_port_members(port); i++)
        if (*bora_port_member(port, i)->trouble.text)
            return bora_port_member(port, i);
    return NULL;
}

static void explain_absence(struct bora_local_endpoint *local, char *text, size_t capacity)
{
    struct bora_local_participant *participant = local->participant;
    const struct bora_port *port = participant->discovery->port;
    const char *topic = local->endpoint.topic->name;
    const char *role = bora_role(!local->writer);
    unsigned peers = 0, mute = 0;
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &participant->peers, link) {
        peers++;
        mute += !bora_has_listed(peer, local->writer ? BORA_SUBSCRIPTIONS : BORA_PUBLICATIONS);
    }

    const char *near_miss = find_near_miss(local);
    const struct bora_port *troubled = troubled_member(participant->discovery->port);
    if (near_miss)
        snprintf(text, capacity, "no %s on topic '%s', but there is one on '%s'", role, topic,
                 near_miss);
    else if (troubled)
        snprintf(text, capacity, "no %s on topic '%s': %s: %s", role, topic, troubled->name,
                 troubled->trouble.text);
    else if (!port->link_up)
        snprintf(text, capacity, "no %s on topic '%s': the link of %s is down", role, topic,
                 port->name);
    else if (!peers)
        snprintf(text, capacity,
                 "no %s on topic '%s': no other participant was seen in domain %u on %s", role,
                 topic, participant->domain, port->name);
    else if (mute)
        snprintf(text, capacity,
                 "no %s on topic '%s': %u of %u participant%s in domain %u did not list its "
                 "endpoints, so unicast may be blocked one way",
                 role, topic, mute, peers, plural(peers), participant->domain);
    else
        snprintf(text, capacity, "no %s on topic '%s' in the %u other participant%s of domain %u",
                 role, topic, peers, plural(peers), participant->domain);
}

/* A peer with an endpoint on the topic is the likeliest to be the one that is waited for. Failing
 * that, so is one that has not been able to list its endpoints. */
static bool describe_faulty_peer(struct bora_local_endpoint *local, char *text, size_t capacity)
{
    BORA_LIST_EACH(struct bora_endpoint, peer, &local->endpoint.topic->proxy_endpoints,
                   topic_link) {
        if (bora_are_counterparts(local, peer) &&
            bora_path_fault_describe(bora_as_proxy(peer)->participant, text, capacity))
            return true;
    }
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &local->participant->peers, link) {
        if (!bora_has_listed(peer, local->writer ? BORA_SUBSCRIPTIONS : BORA_PUBLICATIONS) &&
            bora_path_fault_describe(peer, text, capacity))
            return true;
    }
    return false;
}

void bora_diagnose(struct bora_local_endpoint *local, char *text, size_t capacity)
{
    char line[2 * BORA_LOG_LINE];
    const char *topic = local->endpoint.topic->name;
    const char *role = bora_role(!local->writer);
    struct survey survey = survey_topic(local, local->endpoint.topic);
    unsigned matched = bora_status_matched(&local->statuses);
    if (survey.compatible > matched) {
        snprintf(line, sizeof line,
                 "%u compatible %s%s on topic '%s', but only %u confirmed knowing this writer, so "
                 "traffic may be blocked one way",
                 survey.compatible, role, plural(survey.compatible), topic, matched);
    } else if (survey.refused) {
        char reason[BORA_LOG_LINE];
        bora_explain(&local->endpoint, survey.refused, reason, sizeof reason);
        snprintf(line, sizeof line, "%u %s%s on topic '%s', %u matched: %s", survey.counterparts,
                 role, plural(survey.counterparts), topic, matched, reason);
    } else if (survey.counterparts) {
        snprintf(line, sizeof line, "only %u %s%s on topic '%s'", matched, role, plural(matched),
                 topic);
    } else {
        explain_absence(local, line, sizeof line);
    }
    char fault[BORA_LOG_LINE];
    if (describe_faulty_peer(local, fault, sizeof fault)) {
        size_t length = strlen(line);
        snprintf(line + length, sizeof line - length, "; %s", fault);
    }
    if (survey.unchecked) {
        char reason[BORA_LOG_LINE];
        bora_is_by_name(&local->endpoint, survey.unchecked, reason, sizeof reason);
        size_t length = strlen(line);
        snprintf(line + length, sizeof line - length, "; %u by type name alone: %s", survey.by_name,
                 reason);
    }
    if (local->participant->ignored_count) {
        size_t length = strlen(line);
        snprintf(line + length, sizeof line - length,
                 "; this participant was told to ignore %zu of the domain's entities",
                 local->participant->ignored_count);
    }
    bora_escape(text, capacity, line);
}
