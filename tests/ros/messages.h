/* A message with every kind of member, laid out and described as rosidl does for C. The same type
 * is in reference.idl, whose generated code is the reference for its bytes. */
#pragma once

#include <rosidl_runtime_c/string.h>

#include "api/ros/core/language.h"

struct point {
    double x, y;
    float weight[2];
};

struct padded {
    uint8_t tag;
    bool on;
    uint32_t number;
};

struct everything {
    uint8_t first;
    struct point point;
    int16_t small[3];
    int64_t large;
    rosidl_runtime_c__String name; /* of up to 8 characters */
    struct {
        struct point *data; /* up to 3 */
        size_t size, capacity;
    } path;
    struct padded pair[2];
};

struct add {
    int64_t a, b;
};

extern const bora_ros_members padded_members, point_members, everything_members;
extern const bora_ros_members add_request_members, add_response_members;
