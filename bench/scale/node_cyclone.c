/* The node on Cyclone DDS. */
#include "bench/scale/node.h"
#include "keyed_seq.h"

#include <dds/dds.h>
#include <err.h>
#include <stdlib.h>

static dds_entity_t participant, writers[NODE_TOPICS], readers[NODE_TOPICS];

static dds_return_t check(dds_return_t result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "%s", dds_strretcode(result));
    return result;
}

void node_open(void)
{
    participant = check(dds_create_participant(0, NULL, NULL));
}

void node_add_topic(unsigned topic, const char *name)
{
    dds_entity_t created = check(dds_create_topic(participant, &KeyedSeq_desc, name, NULL, NULL));
    dds_qos_t *qos = dds_create_qos();
    dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, DDS_MSECS(100));
    writers[topic] = check(dds_create_writer(participant, created, qos, NULL));
    readers[topic] = check(dds_create_reader(participant, created, qos, NULL));
    dds_delete_qos(qos);
}

uint32_t node_matches(unsigned topic)
{
    dds_publication_matched_status_t writer;
    dds_subscription_matched_status_t reader;
    check(dds_get_publication_matched_status(writers[topic], &writer));
    check(dds_get_subscription_matched_status(readers[topic], &reader));
    return writer.current_count + reader.current_count;
}
