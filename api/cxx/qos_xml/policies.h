/* Reads the policies in one entity's QoS element, such as <datawriter_qos> (DDS-XML 1.0, 7.3.2).
 * Any thread. Whether they agree with each other is decided when an entity is given them. */
#pragma once

#include <bora/qos.h>

BORA_BEGIN_DECLS

#include "api/cxx/xml/xml.h"

enum bora_qos_xml_kind {
    BORA_QOS_XML_PARTICIPANT,
    BORA_QOS_XML_PUBLISHER,
    BORA_QOS_XML_SUBSCRIBER,
    BORA_QOS_XML_TOPIC,
    BORA_QOS_XML_WRITER,
    BORA_QOS_XML_READER,
    BORA_QOS_XML_KINDS,
};

/* Zero it first, and release it afterwards. Its partitions' names are in the document. */
struct bora_qos_xml {
    bora_qos qos;
    /* `durability_depth` is made from these two, which are inherited separately. */
    bora_history service_history;
    uint32_t service_depth;
};

/* Overwrites the fields that the element gives, and leaves the others. */
int bora_qos_xml_apply(struct bora_qos_xml *target, enum bora_qos_xml_kind kind,
                       const struct bora_xml *element, struct bora_xml_error *error);

void bora_qos_xml_release(struct bora_qos_xml *target);

/* Returns the truth of `text`, which is in that element, or -EINVAL. */
int bora_qos_xml_boolean(const struct bora_xml *element, const char *text,
                         struct bora_xml_error *error);

BORA_END_DECLS
