/* The peer on Cyclone DDS. CYCLONEDDS_URI configures it. */
#include "bench/peers/peer.h"
#include "keyed_seq.h"

#include <dds/dds.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static dds_entity_t endpoint;
static bool writes;

static dds_return_t check(dds_return_t result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", dds_strretcode(result));
    return result;
}

void peer_open(const struct peer_config *config)
{
    const char *given = getenv("CYCLONEDDS_URI");
    char settings[4096];
    snprintf(settings, sizeof settings,
             "<Discovery><LeaseDuration>%u s</LeaseDuration></Discovery>,%s", config->lease_seconds,
             given ? given : "");
    check(dds_create_domain(0, settings));
    if (config->second_participant)
        check(dds_create_participant(0, NULL, NULL));
    dds_entity_t participant = check(dds_create_participant(0, NULL, NULL));
    dds_entity_t topic =
        check(dds_create_topic(participant, &KeyedSeq_desc, config->topic, NULL, NULL));

    dds_qos_t *qos = dds_create_qos();
    dds_history_kind_t history = config->depth ? DDS_HISTORY_KEEP_LAST : DDS_HISTORY_KEEP_ALL;
    int32_t depth = config->depth ? (int32_t)config->depth : 1;
    dds_qset_reliability(
        qos, config->best_effort ? DDS_RELIABILITY_BEST_EFFORT : DDS_RELIABILITY_RELIABLE,
        DDS_SECS(PEER_BLOCKING_SECONDS));
    dds_qset_durability(qos, config->transient_local ? DDS_DURABILITY_TRANSIENT_LOCAL
                                                     : DDS_DURABILITY_VOLATILE);
    dds_qset_history(qos, history, depth);
    /* Cyclone takes what it keeps for late joiners from this policy. */
    dds_qset_durability_service(qos, 0, history, depth, DDS_LENGTH_UNLIMITED, DDS_LENGTH_UNLIMITED,
                                DDS_LENGTH_UNLIMITED);
    writes = config->writes;
    endpoint = check(writes ? dds_create_writer(participant, topic, qos, NULL)
                            : dds_create_reader(participant, topic, qos, NULL));
    dds_delete_qos(qos);
}

struct peer_status peer_get_status(void)
{
    if (writes) {
        dds_offered_incompatible_qos_status_t refused;
        check(dds_get_offered_incompatible_qos_status(endpoint, &refused));
        return (struct peer_status){check(dds_get_matched_subscriptions(endpoint, NULL, 0)),
                                    refused.last_policy_id};
    }
    dds_requested_incompatible_qos_status_t refused;
    check(dds_get_requested_incompatible_qos_status(endpoint, &refused));
    return (struct peer_status){check(dds_get_matched_publications(endpoint, NULL, 0)),
                                refused.last_policy_id};
}

void peer_write(const struct peer_sample *sample)
{
    KeyedSeq data = {
        sample->seq, sample->key, {sample->length, sample->length, sample->baggage, false}};
    check(dds_write(endpoint, &data));
}

void peer_take(void)
{
    dds_sample_info_t info;
    for (void *loan = NULL; check(dds_take(endpoint, &loan, &info, 1, 1)); loan = NULL) {
        const KeyedSeq *data = loan;
        struct peer_sample sample = {data->seq, data->keyval, data->baggage._buffer,
                                     data->baggage._length};
        if (info.valid_data)
            peer_received(&sample, &info.instance_handle, sizeof info.instance_handle);
        check(dds_return_loan(endpoint, &loan, 1));
    }
}

void peer_delete_endpoint(void)
{
    check(dds_delete(endpoint));
}

void peer_close(void)
{
    check(dds_delete(DDS_CYCLONEDDS_HANDLE));
}
