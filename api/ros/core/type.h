/* The Bora types of ROS messages. Each is compiled once, and kept for the life of the process. Any
 * thread may call this. */
#pragma once

#include "api/ros/core/names.h"
#include "api/ros/core/serialiser.h"

struct bora_ros_type {
    const bora_ros_members *members;
    bora_ros_name name;
    struct bora_ros_plan *plan;
    bora_description *rows;
    const bora_type *of_topic; /* its samples are messages */
    /* Its samples are bora_ros_call, and can only be written. A reader must take loans and check
     * them again, since only a sample's identities tell whether it has a header. */
    const bora_type *of_service;
};

struct bora_ros_call {
    const struct bora_ros_call_header *header;
    const void *message;
};

int bora_ros_type_get(const bora_ros_members *members, const struct bora_ros_language *language,
                      const struct bora_ros_type **type);
