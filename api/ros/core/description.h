/* A message's introspection table as the description that Bora's content filters need. */
#pragma once

#include "api/ros/core/plan.h"

/* `*rows` is for free(), and refers to the table's names. Returns the index of the message's own
 * row, or -ENOMEM. */
int bora_ros_describe(const bora_ros_members *members, bora_description **rows);
