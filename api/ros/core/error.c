#include "api/ros/core/error.h"

#include <bora/base.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char cause[512];

int bora_ros_fail(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return code;
}

int bora_ros_out_of_memory(void)
{
    return bora_ros_fail(-ENOMEM, "out of memory");
}

int bora_ros_check(int result)
{
    return result < 0 ? bora_ros_fail(result, "%s", bora_last_error()) : result;
}

const char *bora_ros_last_error(void)
{
    return cause;
}
