#include <bora/ros.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "api/dcps/error.h"

#define PREFIX "rt/"
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* Why ROS would refuse a name without its first slash, or NULL. */
static const char *flaw(const char *name)
{
    if (strlen(name) > BORA_MAX_NAME - strlen(PREFIX))
        return "it is too long";
    if (name[strspn(name, LETTERS DIGITS "/")])
        return "only letters, digits, underscores and slashes are allowed";
    for (const char *part = name; part; part = strchr(part, '/')) {
        part += part != name;
        if (strspn(part, LETTERS) == 0)
            return "each part must start with a letter or an underscore";
    }
    return NULL;
}

int bora_ros_topic_name(const char *ros_name, char name[BORA_MAX_NAME + 1])
{
    const char *relative = ros_name + (*ros_name == '/');
    if (flaw(relative))
        return BORA_FAIL(-EINVAL, "not a ROS topic name: %s", flaw(relative));
    snprintf(name, BORA_MAX_NAME + 1, PREFIX "%s", relative);
    return 0;
}

bora_qos bora_ros_qos_default(void)
{
    return (bora_qos){.reliability = BORA_RELIABLE, .depth = 10};
}

bora_qos bora_ros_qos_sensor(void)
{
    return (bora_qos){.reliability = BORA_BEST_EFFORT, .depth = 5};
}

bora_qos bora_ros_qos_latched(void)
{
    return (bora_qos){.reliability = BORA_RELIABLE, .durability = BORA_TRANSIENT_LOCAL, .depth = 1};
}
