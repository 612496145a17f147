/* This engine's writers and readers, as discovery sees them. Control only. */
#pragma once

#include "engine/discovery/endpoint.h"

struct bora_endpoint_description {
    struct bora_topic_entry *topic;
    const char *type_name;
    const struct bora_type_information *type_information; /* or NULL */
    uint32_t wchar_size;
    struct bora_converter *converter; /* or NULL */
    /* For a writer that has a converter, announces XCDR2 and may send XCDR1 too: where control says
     * which of BORA_ENCODING_VERSIONS it had best serialise. Otherwise NULL. */
    _Atomic uint32_t *version;
    bool keyed;
    bool hidden;
    struct bora_statuses *topic_statuses;
    struct bora_endpoint_qos qos;
    enum bora_fan_out fan_out;
    uint32_t group; /* for readers to join; 0 is the topic's own */
};

/* Gives the endpoint and its state machine their identity, and announces it. It is matched by
 * bora_match_local_endpoint(). `participant`, and `writer` or `reader`, must be set. */
int bora_local_endpoint_open(struct bora_local_endpoint *local,
                             const struct bora_endpoint_description *description,
                             struct bora_error *error);

/* Announces changed QoS, and matches afresh. False, with nothing changed, if memory is short. */
bool bora_local_endpoint_update(struct bora_local_endpoint *local,
                                const struct bora_endpoint_qos *qos);

/* Ends its matches and withdraws it. Its home worker has orders for it until it has run all that
 * was posted before this returned. */
void bora_local_endpoint_close(struct bora_local_endpoint *local);
