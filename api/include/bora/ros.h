/* Topic names and QoS profiles for exchanging topics with ROS 2 nodes. Any thread may call
 * these. */
#pragma once

#include <bora/participant.h>
#include <bora/qos.h>

BORA_BEGIN_DECLS

/* Gives the DDS name of a ROS topic: "/imu/data" and "imu/data" both become "rt/imu/data". -EINVAL
 * if ROS would not accept the name, or it has a ~ or {} that only a node could expand. */
BORA_API int bora_ros_topic_name(const char *ros_name, char name[BORA_MAX_NAME + 1]);

/* Reliable, volatile, keep last 10. */
BORA_API bora_qos bora_ros_qos_default(void);

/* Best effort, volatile, keep last 5. */
BORA_API bora_qos bora_ros_qos_sensor(void);

/* Reliable, transient local, keep last 1. */
BORA_API bora_qos bora_ros_qos_latched(void);

BORA_END_DECLS
