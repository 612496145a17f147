/* A document of QoS libraries and profiles (DDS-XML 1.0, 7.3.2), and the inheritance among them.
 * Once it is loaded, any thread may ask it for QoS. A failure is a negative errno, with its cause
 * in `error`. */
#pragma once

#include "api/cxx/qos_xml/policies.h"

BORA_BEGIN_DECLS

/* The most profiles and QoS elements that one QoS is made from. */
#define BORA_QOS_XML_MAX_BASES 256

struct bora_qos_profiles;

/* `uri` is a path, a file:// URI or the XML itself, and all of it is checked. `profile` is the one
 * to use, or "" for the document's default. The caller frees the result. */
int bora_qos_profiles_load(const char *uri, const char *profile, struct bora_qos_profiles **loaded,
                           struct bora_xml_error *error);

void bora_qos_profiles_free(struct bora_qos_profiles *profiles);

/* `id` is "" for the profile's own QoS of that kind. Otherwise it names a QoS element or another
 * profile, or else is a topic's name that a topic_filter matches. `target` must be released even if
 * this fails. */
int bora_qos_profiles_get(const struct bora_qos_profiles *profiles, enum bora_qos_xml_kind kind,
                          const char *id, struct bora_qos_xml *target,
                          struct bora_xml_error *error);

BORA_END_DECLS
