/* ROS names all that it waits for at each wait. This keeps a Bora waitset in step with that list,
 * and attaches nothing when it is the same as before. One thread uses it at a time. */
#pragma once

#include "api/ros/core/context.h"

struct bora_ros_wait {
    struct bora_ros_context *context;
    bora_waitset *waitset;
    size_t capacity; /* of each array */
    size_t wanted_count, attached_count, ready_count;
    bora_condition *wanted;   /* the caller fills this, leaving each `context` NULL */
    bora_condition *previous; /* `wanted`, as it was when `attached` was made */
    bora_condition *attached; /* these two are sorted */
    bora_condition *ready;
};

/* It must be closed even if this fails. */
int bora_ros_wait_open(struct bora_ros_wait *wait, struct bora_ros_context *context);
void bora_ros_wait_close(struct bora_ros_wait *wait);

/* Makes room in `wanted`. */
int bora_ros_wait_reserve(struct bora_ros_wait *wait, size_t count);

/* Waits for any of the first `count` in `wanted`, and clears the guards that it finds set.
 * -ETIMEDOUT leaves no cause. */
int bora_ros_wait_for(struct bora_ros_wait *wait, size_t count, bora_duration timeout);

/* Whether that one of `wanted` held. */
bool bora_ros_wait_is_ready(const struct bora_ros_wait *wait, size_t index);
