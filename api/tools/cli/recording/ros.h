/* The names and the YAML of a ROS 2 bag. Any thread. */
#pragma once

#include <bora/qos.h>

/* "rt/imu" is "/imu" in a bag, and "sensor_msgs::msg::dds_::Imu_" is "sensor_msgs/msg/Imu". A name
 * that is not ROS's stays as it is. Each result is for free(). */
char *cli_topic_to_ros(const char *name);
char *cli_topic_from_ros(const char *name);
char *cli_type_to_ros(const char *name);
char *cli_type_from_ros(const char *name);

/* One entry of a topic's offered_qos_profiles, for free(). Entries are joined by appending. */
char *cli_qos_to_ros(const bora_qos *qos);

/* A QoS that offers at least what each of the profiles did, or ROS's default if there is none.
 * False if the text is no list of profiles. */
bool cli_qos_from_ros(const char *profiles, bora_qos *qos);

/* The names of the files that a folder's metadata.yaml lists, in an array that ends with NULL. It
 * and each name are for free(). NULL if it lists none, or is not YAML. */
char **cli_files_from_ros(const char *metadata);

/* Whether a pattern with * ? and [] matches a topic's DDS name, or its name in ROS. */
bool cli_topic_matches(const char *pattern, const char *topic);
