/* Cyclone DDS as a peer of a bora_test_node, in the same process. Any failure ends it. */
#pragma once

#include <dds/dds.h>

#include "tests/types/support/node.h"

/* `key_hashes`: send them beside the keys, which by default Cyclone does not. */
dds_entity_t bora_cyclone_join(bool key_hashes);
void bora_cyclone_leave(void);

/* `qos` is translated. */
dds_entity_t bora_cyclone_writer(dds_entity_t participant, const char *topic,
                                 const dds_topic_descriptor_t *type, bora_qos qos);
dds_entity_t bora_cyclone_reader(dds_entity_t participant, const char *topic,
                                 const dds_topic_descriptor_t *type, bora_qos qos);

/* Wait until both ends have matched. */
void bora_cyclone_meet_reader(dds_entity_t writer, bora_reader *reader);
void bora_cyclone_meet_writer(dds_entity_t reader, bora_writer *writer);

/* Waits for one sample. */
dds_sample_info_t bora_cyclone_take(dds_entity_t reader, void *sample);
