/* What a participant has discovered, what its endpoints have matched, and what it is to ignore.
 * Entities are named by their GUIDs. A topic's stands for its name, and means the same to all
 * participants of one engine and domain, but nothing to other engines.
 *
 * Any thread may call these, for an entity that is enabled. They may allocate and lock, so they
 * fail with -EDEADLK in an inline callback. */
#pragma once

#include <bora/entity.h>

BORA_BEGIN_DECLS

/* What a participant, topic, writer or reader has announced. Fields that do not apply to its type
 * are zero. A topic that no participant of this engine has is described by one of its endpoints: a
 * writer, if there is one. */
typedef struct bora_entity_data {
    bora_entity_type type;
    bora_guid guid;
    bora_guid participant; /* an endpoint's */
    bora_guid group;       /* its publisher or subscriber, if it announces one */
    uint8_t vendor[2];     /* a participant's */
    bool keyed;
    const char *topic_name;
    const char *type_name;
    const bora_qos *qos; /* as from bora_get_qos(); policies that are not announced are default */
    uint64_t reserved[8];
} bora_entity_data;

/* NULL is ignored. */
BORA_API void bora_entity_data_free(bora_entity_data *data);

/* Gives up to `capacity` GUIDs of the domain's other participants, or of all its topics, writers or
 * readers, this engine's included. Returns how many there are. */
BORA_API int bora_discovered(bora_participant *participant, bora_entity_type type, bora_guid *guids,
                             size_t capacity);

/* Describes one of those, or the participant itself, or fails with -ENOENT. The caller frees the
 * data with bora_entity_data_free(). */
BORA_API int bora_discovered_data(bora_participant *participant, bora_guid guid,
                                  bora_entity_data **data);

/* The same two, for the readers that a writer has matched or the writers that a reader has. A
 * reader is listed as soon as it is found compatible, which is a round trip before
 * BORA_PUBLICATION_MATCHED counts it. */
BORA_API int bora_matched(bora_entity *endpoint, bora_guid *guids, size_t capacity);
BORA_API int bora_matched_data(bora_entity *endpoint, bora_guid guid, bora_entity_data **data);

/* Waits until a topic of that name is known, in this engine or from a peer's endpoint, or fails
 * with -ETIMEDOUT. It then creates that topic in the participant, with the QoS that was found; the
 * caller deletes it as any other. If `type` is NULL the topic has the type of the participant's own
 * topic of that name, or else is untyped with the type name that was found. */
BORA_API int bora_find_topic(bora_participant *participant, const char *name, const bora_type *type,
                             bora_duration timeout, bora_topic **topic);

/* From now on, and for as long as it exists, the participant behaves as if that entity did not: it
 * ends its matches with it, makes no more, and leaves it out of the built-in topics and the lists
 * above. Ignoring a participant or a topic ignores all its endpoints. The entity may be of this
 * engine, or yet to be discovered. -EINVAL if the GUID is of another type of entity.
 *
 * An ignored remote writer is not told. A reliable reader acknowledges its samples unread. */
BORA_API int bora_ignore_participant(bora_participant *participant, bora_guid guid);
BORA_API int bora_ignore_topic(bora_participant *participant, bora_guid guid);
BORA_API int bora_ignore_publication(bora_participant *participant, bora_guid guid);
BORA_API int bora_ignore_subscription(bora_participant *participant, bora_guid guid);

BORA_END_DECLS
