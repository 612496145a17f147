/* What differs between ROS's C and C++ messages: how their strings and sequences are stored. Their
 * introspection tables have one layout, so C's declarations serve for both. */
#pragma once

#include <bora/base.h>
#include <rosidl_typesupport_introspection_c/message_introspection.h>

BORA_BEGIN_DECLS

typedef rosidl_typesupport_introspection_c__MessageMembers bora_ros_members;
typedef rosidl_typesupport_introspection_c__MessageMember bora_ros_member;

/* The functions that return bool fail only for want of memory. */
struct bora_ros_language {
    size_t string_size, wstring_size;
    bool packed_bools; /* a sequence of them is reached through the member's fetch and assign */

    const void *(*text)(const void *string, bool wide, size_t *length);
    bool (*set_string)(void *string, const char *text, size_t length);
    bool (*resize_wstring)(void *string, size_t length, uint16_t **units);

    /* `elements` is NULL for packed bools, and may be for an empty sequence. */
    size_t (*sequence)(const bora_ros_member *member, const void *field, const void **elements);
    bool (*resize)(const bora_ros_member *member, void *field, size_t count, void **elements);
};

extern const struct bora_ros_language bora_ros_c, bora_ros_cxx;

BORA_END_DECLS
