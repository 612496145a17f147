/* A ROS context: one participant, which all its nodes share, and its view of the graph. Contexts
 * with equal settings share an engine. Any thread may call these. */
#pragma once

#include <stdatomic.h>

#include "api/ros/core/graph.h"
#include "api/ros/core/settings.h"

struct bora_ros_context_options {
    uint32_t domain;
    const char *enclave;
    size_t gid_size;
    struct bora_ros_settings settings;
    bora_log_callback *on_log;
};

struct bora_ros_context {
    atomic_uint references;
    bora_engine *engine;
    bora_participant *participant;
    bora_guard *graph_changed;
    struct bora_ros_graph *graph;
};

/* The caller has the first reference. */
int bora_ros_context_create(const struct bora_ros_context_options *options,
                            struct bora_ros_context **created);

/* Whatever is made in a context holds it, because ROS may finalise them in any order. */
struct bora_ros_context *bora_ros_context_hold(struct bora_ros_context *context);
void bora_ros_context_release(struct bora_ros_context *context);
