/* How ROS 2 spells its topics, services and types in DDS, and what it puts in user data. Any thread
 * may call these. */
#pragma once

#include <bora/participant.h>

typedef char bora_ros_name[BORA_MAX_NAME + 1];

enum bora_ros_role {
    BORA_ROS_VERBATIM, /* a DDS name that follows no convention */
    BORA_ROS_TOPIC,
    BORA_ROS_REQUEST,
    BORA_ROS_REPLY,
};

/* "/add" becomes "rq/addRequest". With `bare`, the prefix is left out. -EINVAL if it is too long.
 */
int bora_ros_dds_topic(enum bora_ros_role role, const char *name, bool bare, bora_ros_name dds);

/* The way back. Returns false if the DDS topic does not have that role. */
bool bora_ros_topic_of(enum bora_ros_role role, const char *dds, bora_ros_name name);

/* The scope "pkg::msg", or C's "pkg__msg", and "Name" become "pkg::msg::dds_::Name_". */
int bora_ros_dds_type(const char *scope, const char *name, bora_ros_name dds);

/* Gives "pkg/msg/Name", or for a request or reply the service's type. A name that does not follow
 * the convention is given as it is. */
void bora_ros_type_of(enum bora_ros_role role, const char *dds, bora_ros_name name);

/* Finds a value in user data of the form "key=value;key=value;". Returns false if the key is absent
 * or its value is too long. */
bool bora_ros_user_value(bora_bytes user_data, const char *key, bora_ros_name value);
