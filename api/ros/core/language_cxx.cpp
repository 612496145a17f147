#include <cstddef>
#include <exception>
#include <rosidl_typesupport_introspection_cpp/field_types.hpp>
#include <rosidl_typesupport_introspection_cpp/message_introspection.hpp>
#include <string>

#include "api/ros/core/language.h"

namespace
{

namespace introspection = rosidl_typesupport_introspection_cpp;
using Member = introspection::MessageMember;
using Members = introspection::MessageMembers;

static_assert(sizeof(Member) == sizeof(bora_ros_member) &&
              offsetof(Member, offset_) == offsetof(bora_ros_member, offset_) &&
              offsetof(Member, fetch_function) == offsetof(bora_ros_member, fetch_function));
static_assert(sizeof(Members) == sizeof(bora_ros_members) &&
              offsetof(Members, members_) == offsetof(bora_ros_members, members_));

// No exception may reach the C that calls these.
template <typename Action> bool succeeds(Action action)
{
    try {
        action();
        return true;
    } catch (const std::exception &) {
        return false;
    }
}

template <typename String> const void *text_of(const void *field, size_t *length)
{
    const auto *string = static_cast<const String *>(field);
    *length = string->size();
    return string->data();
}

const void *text(const void *string, bool wide, size_t *length)
{
    return wide ? text_of<std::u16string>(string, length) : text_of<std::string>(string, length);
}

bool set_string(void *string, const char *from, size_t length)
{
    return succeeds([&] { static_cast<std::string *>(string)->assign(from, length); });
}

bool resize_wstring(void *field, size_t length, uint16_t **units)
{
    auto *string = static_cast<std::u16string *>(field);
    bool resized = succeeds([&] { string->resize(length); });
    *units = reinterpret_cast<uint16_t *>(string->data());
    return resized;
}

bool has_elements(const bora_ros_member *member, size_t count)
{
    return count > 0 && member->type_id_ != introspection::ROS_TYPE_BOOLEAN;
}

size_t sequence(const bora_ros_member *member, const void *field, const void **elements)
{
    size_t count = member->size_function(field);
    *elements = has_elements(member, count) ? member->get_const_function(field, 0) : nullptr;
    return count;
}

bool resize(const bora_ros_member *member, void *field, size_t count, void **elements)
{
    if (!succeeds([&] { reinterpret_cast<const Member *>(member)->resize_function(field, count); }))
        return false;
    *elements = has_elements(member, count) ? member->get_function(field, 0) : nullptr;
    return true;
}

} // namespace

const bora_ros_language bora_ros_cxx = {
    sizeof(std::string), sizeof(std::u16string), true,     text,
    set_string,          resize_wstring,         sequence, resize};
