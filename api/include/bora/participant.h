/* Participants and topics. These calls may allocate and lock, so they fail with -EDEADLK in an
 * inline callback (see bora_sample_callback).
 *
 * Deleting an entity ends the waits on it, and returns once no call or callback is using it. It
 * fails with -EBUSY while a loan is out. If a loan is taken just as the deletion begins, the
 * deletion waits for that loan to end. */
#pragma once

#include <bora/status.h>

BORA_BEGIN_DECLS

#define BORA_MAX_DOMAIN 232
#define BORA_MAX_NAME 255 /* bytes in a topic, type or partition name */

typedef struct bora_participant_options {
    const void *user_data; /* announced to peers; copied */
    size_t user_data_size;
    bora_duration lease; /* peers drop it after this long a silence; default 10 s */
    bool ignore_local;   /* its writers and readers do not match each other */
    bool manual_enable;  /* what is created in it waits for bora_enable() */
    bora_listener listener;
    bool disabled; /* it does not join its domain until bora_enable() */
    bool exact;    /* it inherits nothing from bora_set_default_participant_qos() */
    /* How often it is announced, after a few quicker times at first. At most a fifth of the lease;
     * default that, or 2 s if it is less. */
    bora_duration announcement_period;
    uint64_t reserved[14]; /* zero */
} bora_participant_options;

/* `options` may be NULL. */
BORA_API int bora_participant_create(bora_engine *engine, uint32_t domain,
                                     const bora_participant_options *options,
                                     bora_participant **participant);

/* Deletes the participant with all that is in it. Fails, having deleted nothing, with
 * -EBUSY if any of them has a loan out, or with -EDEADLK in a listener. NULL is ignored. */
BORA_API int bora_participant_delete(bora_participant *participant);

/* All zeroes once the participant has been deleted. */
BORA_API bora_guid bora_participant_guid(const bora_participant *participant);

/* Returns the domain id, or a negative errno. Never waits. */
BORA_API int bora_participant_domain(const bora_participant *participant);

/* Replaces the user data with a copy of up to BORA_MAX_USER_DATA bytes, and announces it. */
BORA_API int bora_participant_set_user_data(bora_participant *participant, const void *data,
                                            size_t size);

/* A participant that has been discovered. */
typedef struct bora_peer {
    bora_guid guid;
    uint8_t vendor[2];
    uint32_t writers; /* endpoints that it has announced */
    uint32_t readers;
    size_t user_data_size; /* as announced; `user_data` has the first BORA_MAX_USER_DATA bytes */
    uint8_t user_data[BORA_MAX_USER_DATA];
    uint64_t reserved[16];
} bora_peer;

/* Describes up to `capacity` of the participants that it has discovered in other engines, and
 * returns how many it knows. */
BORA_API int bora_participant_peers(bora_participant *participant, bora_peer *peers,
                                    size_t capacity);

/* How a topic's samples reach readers on several hosts. */
typedef enum bora_fan_out_mode {
    BORA_FAN_OUT_DEFAULT, /* multicast where it saves frames and is seen to arrive, else unicast */
    BORA_UNICAST,         /* writers never multicast, and readers join no group */
    BORA_MULTICAST,       /* writers multicast to any reader that has a group, without checking */
} bora_fan_out_mode;

typedef struct bora_topic_options {
    unsigned home_worker; /* runs its endpoints; topics of one name and domain must agree */
    bora_fan_out_mode fan_out;
    /* The IPv4 group that readers join; default: one in 239.255.0.0/16, from the topic's name. */
    const char *multicast_group;
    bora_listener listener;
    const bora_qos *qos;   /* for its writers and readers to inherit; copied; may be NULL */
    uint64_t reserved[15]; /* zero */
} bora_topic_options;

/* Creates a topic. The name is copied, but `type` must outlive the topic. `options` may be NULL.
 *
 * A participant's topics of one name share their QoS, though each is deleted on its own. So a
 * second one fails with -EEXIST if it is given a QoS that differs from the first's. */
BORA_API int bora_topic_create(bora_participant *participant, const char *name,
                               const bora_type *type, const bora_topic_options *options,
                               bora_topic **topic);

typedef enum bora_builtin_kind {
    BORA_DCPS_PARTICIPANTS, /* samples are bora_ParticipantData, from <bora/builtin.h> */
    BORA_DCPS_PUBLICATIONS, /* samples of these two are bora_EndpointData */
    BORA_DCPS_SUBSCRIPTIONS,
    BORA_DCPS_TOPICS, /* samples are bora_TopicData */
} bora_builtin_kind;

/* Creates a built-in topic, which describes every participant, writer, reader or topic in the
 * domain, this engine's included. Each is one instance, which is disposed when it goes. Readers of
 * the topic are always reliable and transient local. */
BORA_API int bora_builtin_topic(bora_participant *participant, bora_builtin_kind kind,
                                bora_topic **topic);

/* Gives the participant's built-in subscriber, which is created when it is first asked for. It has
 * a reader with `instance_events` of each built-in topic, which bora_lookup_reader() finds by the
 * names "DCPSParticipant", "DCPSPublication", "DCPSSubscription" and "DCPSTopic". They are not
 * among the participant's children, and bora_delete_contained() leaves them. */
BORA_API int bora_builtin_subscriber(bora_participant *participant, bora_subscriber **subscriber);

/* The topic's name, which lasts as long as the topic. NULL once the topic has been deleted. */
BORA_API const char *bora_topic_name(const bora_topic *topic);

/* The topic's type. NULL once the topic has been deleted. */
BORA_API const bora_type *bora_topic_type(const bora_topic *topic);

/* Fails with -EBUSY while the topic has writers or readers. NULL is ignored. */
BORA_API int bora_topic_delete(bora_topic *topic);

BORA_END_DECLS
