#include "tests/ros/messages.h"

#include <rosidl_typesupport_introspection_c/field_types.h>
#include <stdlib.h>

#define MEMBER(parent, name, type)                                                   \
    .name_ = #name, .type_id_ = rosidl_typesupport_introspection_c__ROS_TYPE_##type, \
    .offset_ = offsetof(struct parent, name)
#define ARRAY(size) .is_array_ = true, .array_size_ = (size)
#define OF(members)                                    \
    .members_ = &(const rosidl_message_type_support_t) \
    {                                                  \
        .data = &(members)                             \
    }
#define MESSAGE(scope, name, type, fields)                                                       \
    {                                                                                            \
        .message_namespace_ = (scope), .message_name_ = (name), .size_of_ = sizeof(struct type), \
        .member_count_ = sizeof(fields) / sizeof *(fields), .members_ = (fields)                 \
    }

static const bora_ros_member point[] = {{MEMBER(point, x, DOUBLE)},
                                        {MEMBER(point, y, DOUBLE)},
                                        {MEMBER(point, weight, FLOAT), ARRAY(2)}};
const bora_ros_members point_members = MESSAGE("demo__msg", "Point", point, point);

static const bora_ros_member padded[] = {
    {MEMBER(padded, tag, UINT8)}, {MEMBER(padded, on, BOOLEAN)}, {MEMBER(padded, number, UINT32)}};
const bora_ros_members padded_members = MESSAGE("demo__msg", "Padded", padded, padded);

static bool resize_path(void *field, size_t size)
{
    __typeof__(((struct everything *)0)->path) *path = field;
    free(path->data);
    path->size = path->capacity = size;
    return (path->data = calloc(size, sizeof *path->data));
}

static const bora_ros_member everything[] = {
    {MEMBER(everything, first, UINT8)},
    {MEMBER(everything, point, MESSAGE), OF(point_members)},
    {MEMBER(everything, small, INT16), ARRAY(3)},
    {MEMBER(everything, large, INT64)},
    {MEMBER(everything, name, STRING), .string_upper_bound_ = 8},
    {MEMBER(everything, path, MESSAGE), OF(point_members), ARRAY(3), .is_upper_bound_ = true,
     .resize_function = resize_path},
    {MEMBER(everything, pair, MESSAGE), OF(padded_members), ARRAY(2)},
};
const bora_ros_members everything_members =
    MESSAGE("demo__msg", "Everything", everything, everything);

static const bora_ros_member add[] = {{MEMBER(add, a, INT64)}, {MEMBER(add, b, INT64)}};
const bora_ros_members add_request_members = MESSAGE("demo__srv", "Add_Request", add, add);
const bora_ros_members add_response_members = MESSAGE("demo__srv", "Add_Response", add, add);
