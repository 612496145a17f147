#include "tests/types/support/cyclone_peer.h"

#include <stdio.h>

#include "tests/types/support/require.h"

static dds_entity_t made(dds_entity_t entity, const char *what)
{
    if (entity < 0)
        errx(EXIT_FAILURE, "%s: %s", what, dds_strretcode(entity));
    return entity;
}

dds_entity_t bora_cyclone_join(bool key_hashes)
{
    char config[256];
    snprintf(config, sizeof config,
             "<General><Interfaces><NetworkInterface name='lo' multicast='true'/></Interfaces>"
             "</General><Internal><GenerateKeyhash>%s</GenerateKeyhash></Internal>",
             key_hashes ? "true" : "false");
    made(dds_create_domain(0, config), "domain");
    return made(dds_create_participant(0, NULL, NULL), "participant");
}

void bora_cyclone_leave(void)
{
    made(dds_delete(DDS_CYCLONEDDS_HANDLE), "leaving");
}

static dds_entity_t make_endpoint(dds_entity_t participant, const char *topic,
                                  const dds_topic_descriptor_t *type, bora_qos from,
                                  __typeof__(dds_create_writer) *create)
{
    dds_qos_t *qos = dds_create_qos();
    dds_qset_reliability(qos,
                         from.reliability == BORA_RELIABLE ? DDS_RELIABILITY_RELIABLE
                                                           : DDS_RELIABILITY_BEST_EFFORT,
                         BORA_TEST_PATIENCE);
    dds_qset_history(qos,
                     from.history == BORA_KEEP_ALL ? DDS_HISTORY_KEEP_ALL : DDS_HISTORY_KEEP_LAST,
                     from.depth ? (int32_t)from.depth : 1);
    if (from.durability == BORA_TRANSIENT_LOCAL)
        dds_qset_durability(qos, DDS_DURABILITY_TRANSIENT_LOCAL);
    dds_data_representation_id_t id = from.representation == BORA_XCDR1
                                          ? DDS_DATA_REPRESENTATION_XCDR1
                                          : DDS_DATA_REPRESENTATION_XCDR2;
    if (from.representation != BORA_REPRESENTATION_DEFAULT)
        dds_qset_data_representation(qos, 1, &id);
    uint32_t bits = from.type_consistency;
    if (bits)
        dds_qset_type_consistency(
            qos,
            bits & BORA_DISALLOW_TYPE_COERCION ? DDS_TYPE_CONSISTENCY_DISALLOW_TYPE_COERCION
                                               : DDS_TYPE_CONSISTENCY_ALLOW_TYPE_COERCION,
            !(bits & BORA_CHECK_SEQUENCE_BOUNDS), !(bits & BORA_CHECK_STRING_BOUNDS),
            bits & BORA_IGNORE_MEMBER_NAMES, bits & BORA_PREVENT_TYPE_WIDENING,
            bits & BORA_FORCE_TYPE_VALIDATION);
    dds_entity_t endpoint = create(
        participant, made(dds_create_topic(participant, type, topic, NULL, NULL), type->m_typename),
        qos, NULL);
    dds_delete_qos(qos);
    return made(endpoint, type->m_typename);
}

dds_entity_t bora_cyclone_writer(dds_entity_t participant, const char *topic,
                                 const dds_topic_descriptor_t *type, bora_qos qos)
{
    return make_endpoint(participant, topic, type, qos, dds_create_writer);
}

dds_entity_t bora_cyclone_reader(dds_entity_t participant, const char *topic,
                                 const dds_topic_descriptor_t *type, bora_qos qos)
{
    return make_endpoint(participant, topic, type, qos, dds_create_reader);
}

void bora_cyclone_meet_reader(dds_entity_t writer, bora_reader *reader)
{
    BORA_REQUIRE(bora_reader_wait_matched(reader, 1, BORA_TEST_PATIENCE) == 0, bora_last_error());
    for (unsigned polls = 0; dds_get_matched_subscriptions(writer, NULL, 0) < 1;)
        bora_test_poll(&polls, "Cyclone's writer matches");
}

void bora_cyclone_meet_writer(dds_entity_t reader, bora_writer *writer)
{
    BORA_REQUIRE(bora_writer_wait_matched(writer, 1, BORA_TEST_PATIENCE) == 0, bora_last_error());
    for (unsigned polls = 0; dds_get_matched_publications(reader, NULL, 0) < 1;)
        bora_test_poll(&polls, "Cyclone's reader matches");
}

dds_sample_info_t bora_cyclone_take(dds_entity_t reader, void *sample)
{
    dds_sample_info_t info;
    for (unsigned polls = 0; made(dds_take(reader, &sample, &info, 1, 1), "take") == 0;)
        bora_test_poll(&polls, "a sample reaches Cyclone");
    return info;
}
