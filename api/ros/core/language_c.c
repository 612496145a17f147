#include <rosidl_runtime_c/string_functions.h>
#include <rosidl_runtime_c/u16string_functions.h>
#include <string.h>

#include "api/ros/core/language.h"

/* Every string and sequence has this form. A string's capacity counts its terminator, and each
 * element of a sequence is initialised up to its capacity, so both can be reused. */
struct __attribute__((may_alias)) storage {
    void *data;
    size_t size, capacity;
};

static const void *text(const void *string, bool wide, size_t *length)
{
    (void)wide;
    const struct storage *storage = string;
    *length = storage->size;
    return storage->data;
}

static bool set_string(void *field, const char *from, size_t length)
{
    rosidl_runtime_c__String *string = field;
    if (length >= string->capacity)
        return rosidl_runtime_c__String__assignn(string, from, length);
    memcpy(string->data, from, length);
    string->data[string->size = length] = '\0';
    return true;
}

static bool resize_wstring(void *field, size_t length, uint16_t **units)
{
    rosidl_runtime_c__U16String *string = field;
    bool resized = rosidl_runtime_c__U16String__resize(string, length);
    *units = string->data;
    return resized;
}

static size_t sequence(const bora_ros_member *member, const void *field, const void **elements)
{
    (void)member;
    const struct storage *storage = field;
    *elements = storage->data;
    return storage->size;
}

static bool resize(const bora_ros_member *member, void *field, size_t count, void **elements)
{
    struct storage *storage = field;
    if (count > storage->capacity && !member->resize_function(field, count))
        return false;
    storage->size = count;
    *elements = storage->data;
    return true;
}

const struct bora_ros_language bora_ros_c = {
    .string_size = sizeof(rosidl_runtime_c__String),
    .wstring_size = sizeof(rosidl_runtime_c__U16String),
    .text = text,
    .set_string = set_string,
    .resize_wstring = resize_wstring,
    .sequence = sequence,
    .resize = resize,
};
