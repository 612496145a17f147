/* What ROS 2 adds to a file: the types that it derives for an action, and implied includes. */
#pragma once

#include "api/tools/idl/parse/symbols.h"

/* `action` is such as "arm::action::Move". Its three types must be defined, and so must
 * unique_identifier_msgs::msg::UUID and builtin_interfaces::msg::Time. */
void bora_derive_action(struct bora_model *model, const char *action, struct bora_location where);

/* Includes the IDL of a type such as "std_msgs::msg::Header", if there is any. */
void bora_load_ros_idl(struct bora_model *model, const char *type, struct bora_location where);

/* For the IDL that ROS 2 makes of an action file, which has only the three types. */
void bora_complete_action_idl(struct bora_model *model, struct bora_model_file *file);
