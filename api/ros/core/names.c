#include "api/ros/core/names.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "api/ros/core/error.h"

#define DDS_SCOPE "::dds_::"

static const struct {
    const char *prefix, *suffix, *type_suffix;
} spellings[] = {
    [BORA_ROS_VERBATIM] = {"", "", ""},
    [BORA_ROS_TOPIC] = {"rt", "", "_"},
    [BORA_ROS_REQUEST] = {"rq", "Request", "_Request_"},
    [BORA_ROS_REPLY] = {"rr", "Reply", "_Response_"},
};

static int check_length(int length, const char *name)
{
    if (length <= BORA_MAX_NAME)
        return 0;
    return bora_ros_fail(-EINVAL, "the DDS name of %s would be over %d bytes", name, BORA_MAX_NAME);
}

static bool cut_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text), cut = strlen(suffix);
    if (length <= cut || strcmp(text + length - cut, suffix) != 0)
        return false;
    text[length - cut] = '\0';
    return true;
}

int bora_ros_dds_topic(enum bora_ros_role role, const char *name, bool bare, bora_ros_name dds)
{
    return check_length(snprintf(dds, sizeof(bora_ros_name), "%s%s%s",
                                 bare ? "" : spellings[role].prefix, name, spellings[role].suffix),
                        name);
}

bool bora_ros_topic_of(enum bora_ros_role role, const char *dds, bora_ros_name name)
{
    size_t prefix = strlen(spellings[role].prefix);
    if (prefix && (strncmp(dds, spellings[role].prefix, prefix) != 0 || dds[prefix] != '/'))
        return false;
    snprintf(name, sizeof(bora_ros_name), "%s", dds + prefix);
    return cut_suffix(name, spellings[role].suffix);
}

int bora_ros_dds_type(const char *scope, const char *name, bora_ros_name dds)
{
    int length = snprintf(dds, sizeof(bora_ros_name), "%s" DDS_SCOPE "%s_", scope, name);
    for (char *at = dds; (at = strstr(at, "__")) && (size_t)(at - dds) < strlen(scope);)
        at[0] = at[1] = ':';
    return check_length(length, name);
}

void bora_ros_type_of(enum bora_ros_role role, const char *dds, bora_ros_name name)
{
    snprintf(name, sizeof(bora_ros_name), "%s", dds);
    if (role == BORA_ROS_VERBATIM || !strstr(name, DDS_SCOPE) ||
        !cut_suffix(name, spellings[role].type_suffix))
        return;
    char *to = name;
    for (const char *from = name; *from;) {
        size_t separator = strncmp(from, DDS_SCOPE, strlen(DDS_SCOPE)) == 0 ? strlen(DDS_SCOPE)
                           : strncmp(from, "::", 2) == 0                    ? 2
                                                                            : 0;
        *to++ = (char)(separator ? '/' : *from);
        from += separator ? separator : 1;
    }
    *to = '\0';
}

bool bora_ros_user_value(bora_bytes user_data, const char *key, bora_ros_name value)
{
    const char *text = user_data.data;
    size_t key_length = strlen(key);
    for (size_t start = 0, end; start < user_data.size; start = end + 1) {
        for (end = start; end < user_data.size && text[end] != ';';)
            end++;
        size_t first = start + key_length + 1;
        if (first > end || memcmp(text + start, key, key_length) != 0 || text[first - 1] != '=')
            continue;
        return snprintf(value, sizeof(bora_ros_name), "%.*s", (int)(end - first), text + first) <=
               BORA_MAX_NAME;
    }
    return false;
}
