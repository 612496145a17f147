/* What every entity has: QoS, and a place in the tree of its participant. An entity's factory is
 * its parent: the publisher or subscriber of an endpoint that has one, and otherwise the
 * participant.
 *
 * Any thread may call these. Unless they say otherwise they may allocate and lock, so they fail
 * with -EDEADLK in an inline callback. */
#pragma once

#include <bora/status.h>

BORA_BEGIN_DECLS

typedef enum bora_entity_type {
    BORA_PARTICIPANT = 1,
    BORA_PUBLISHER,
    BORA_SUBSCRIBER,
    BORA_TOPIC,
    BORA_WRITER,
    BORA_READER,
} bora_entity_type;

/* Gets the QoS that is in force, with `exact` set and all that is inherited or default filled in.
 * Only `representation`, and a topic's `reliability` and `durability_depth`, may be left at zero,
 * since their defaults are no one value. The caller frees it with bora_qos_free(). */
BORA_API int bora_get_qos(bora_entity *entity, bora_qos **qos);

/* NULL is ignored. */
BORA_API void bora_qos_free(bora_qos *qos);

/* Replaces the whole QoS. Unless it is `exact`, zeroed fields again take what the entity inherited
 * when it was created. Endpoints that this affects are announced and matched afresh. Fails with
 * -EPERM if the entity is enabled and a fixed policy would change. After -ENOMEM some endpoints of
 * a group or topic may not have followed, until it is set again. */
BORA_API int bora_set_qos(bora_entity *entity, const bora_qos *qos);

/* Get and replace the QoS that the factory's entities of one type inherit, if they are created from
 * now on. Getting is as for bora_get_qos(). Setting NULL restores the DDS defaults. */
BORA_API int bora_get_default_qos(bora_entity *factory, bora_entity_type type, bora_qos **qos);
BORA_API int bora_set_default_qos(bora_entity *factory, bora_entity_type type, const bora_qos *qos);

/* The same for the engine, which is the factory of participants. */
BORA_API int bora_get_default_participant_qos(bora_engine *engine, bora_qos **qos);
BORA_API int bora_set_default_participant_qos(bora_engine *engine, const bora_qos *qos);

/* Overwrites each policy in `qos` that a topic shares with a BORA_WRITER or BORA_READER. It copies
 * no pointer and never waits. */
BORA_API int bora_copy_from_topic_qos(bora_qos *qos, bora_entity_type type,
                                      const bora_qos *topic_qos);

/* These five never wait. The first returns a bora_entity_type, and the second 0 or 1; or else a
 * negative errno. The others return zeroes or NULL if the entity has no such thing, or has been
 * deleted. An entity has no GUID until it is enabled. */
BORA_API int bora_get_entity_type(const bora_entity *entity);
BORA_API int bora_is_enabled(const bora_entity *entity);
BORA_API bora_guid bora_get_guid(const bora_entity *entity);
BORA_API bora_entity *bora_get_parent(const bora_entity *entity);
BORA_API bora_topic *bora_get_topic(const bora_entity *endpoint);

/* Gives up to `capacity` of the entity's children of one type, or of all if `type` is 0, oldest
 * first. Returns how many there are. */
BORA_API int bora_get_children(bora_entity *entity, bora_entity_type type, bora_entity **children,
                               size_t capacity);

/* Returns 1 if the GUID is that of something in the entity, at any depth, and otherwise 0. */
BORA_API int bora_contains_entity(bora_entity *entity, bora_guid guid);

/* Deletes all that is in the entity. Fails with -EBUSY, having deleted nothing, if any of it has a
 * loan out. */
BORA_API int bora_delete_contained(bora_entity *entity);

/* Each gives the oldest that fits, or fails with -ENOENT. The handle is the one that creating it
 * gave. Writers and readers are looked for in a group, or anywhere in a participant. */
BORA_API int bora_lookup_participant(bora_engine *engine, uint32_t domain,
                                     bora_participant **participant);
BORA_API int bora_lookup_topic(bora_participant *participant, const char *name, bora_topic **topic);
BORA_API int bora_lookup_writer(bora_entity *entity, const char *topic_name, bora_writer **writer);
BORA_API int bora_lookup_reader(bora_entity *entity, const char *topic_name, bora_reader **reader);

BORA_END_DECLS
