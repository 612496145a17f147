/* A writer or reader that belongs to a ROS node, with its events and the callbacks that tell of
 * them. Any thread may use an open endpoint. */
#pragma once

#include <bora/writer.h>
#include <pthread.h>

#include "api/ros/core/context.h"
#include "api/ros/core/type.h"

#define BORA_ROS_STATUS_COUNT 15 /* the bits of bora_status_kind that ROS uses are below this */

/* Told how many events or new samples there are. It may take them, but must not set a callback. */
typedef void bora_ros_callback(const void *context, size_t count);

struct bora_ros_endpoint_options {
    struct bora_ros_context *context;
    struct bora_ros_node *node;
    const struct bora_ros_type *type;
    enum bora_ros_role role;
    const char *name;
    bool bare_name; /* ROS's `avoid_ros_namespace_conventions` */
    bool writer;
    bora_qos qos;
    const char *type_hash; /* as "RIHS01_..."; NULL or empty if there is none */
    const char *user_data; /* further "key=value;" pairs, or NULL */

    /* For readers. */
    bool ignore_local;
    const char *filter;
    const char *const *filter_parameters;
    bora_filter_function *filter_function; /* not with `ignore_local` */
    void *filter_context;
};

struct bora_ros_endpoint {
    struct bora_ros_context *context;
    const struct bora_ros_type *type;
    bora_topic *topic;
    bora_writer *writer; /* one of these two is NULL */
    bora_reader *reader;
    bora_guid guid;
    bool bare_name;

    pthread_mutex_t listener_lock; /* held, before `lock`, while the listeners are replaced */
    _Atomic uint32_t listening;    /* the statuses that have a callback */

    pthread_mutex_t lock; /* guards the rest; recursive, as it is held during callbacks */
    struct {
        bora_ros_callback *callback;
        const void *context;
        bora_guard *untaken; /* stands in for the status, which a listener resets */
        uint64_t total;      /* these three are as last taken */
        uint32_t current, not_alive;
    } events[BORA_ROS_STATUS_COUNT];
};

/* Gives the reliability, durability, liveliness and deadline that suit all the endpoints now known
 * on the other side of a topic: the most that a reader can request, or what a writer must offer. */
int bora_ros_best_available(const struct bora_ros_endpoint_options *options, bora_qos *best);

/* The endpoint must not move while it is open. After a failure it is closed. */
int bora_ros_endpoint_open(struct bora_ros_endpoint *endpoint,
                           const struct bora_ros_endpoint_options *options);

/* Its loans must have ended. One that is zeroed or closed is ignored. */
void bora_ros_endpoint_close(struct bora_ros_endpoint *endpoint);

/* The entity that has a status: the writer or reader, or for BORA_INCONSISTENT_TOPIC its topic. */
bora_entity *bora_ros_endpoint_entity(const struct bora_ros_endpoint *endpoint,
                                      bora_status_kind kind);

/* The condition to wait on for an event that has not been taken. */
bora_condition bora_ros_endpoint_event(struct bora_ros_endpoint *endpoint, bora_status_kind kind);

/* Gets a status, with its changes since this was last called, whatever callbacks ran meanwhile. */
int bora_ros_endpoint_take_event(struct bora_ros_endpoint *endpoint, bora_status_kind kind,
                                 bora_status *status);

/* Sets, or with NULL removes, the callback for a status. It is told of what has happened already.
 * For BORA_DATA_AVAILABLE it is told of each sample once. */
int bora_ros_endpoint_set_callback(struct bora_ros_endpoint *endpoint, bora_status_kind kind,
                                   bora_ros_callback *callback, const void *context);

/* Takes one sample on loan. Returns 1, 0 if there is none, or a failure. */
int bora_ros_endpoint_take(struct bora_ros_endpoint *endpoint, bora_loan *loan);

/* When a sample arrived, by the wall clock. */
bora_timestamp bora_ros_received_at(const struct bora_ros_endpoint *endpoint,
                                    const bora_sample_info *info);

bool bora_ros_same_participant(bora_guid a, bora_guid b);
