#include "api/dcps/error.h"

#include "engine/runtime/worker.h"

#include <bora/base.h>

#include <errno.h>

static _Thread_local struct bora_error last_error;

const char *bora_last_error(void)
{
    return last_error.text;
}

struct bora_error *bora_thread_error(void)
{
    return &last_error;
}

BORA_NOINLINE int bora_refuse(int code, const char *message)
{
    *stpncpy(last_error.text, message, sizeof last_error.text - 1) = '\0';
    return code;
}

int bora_refuse_in_callback(void)
{
    if (!bora_current_worker)
        return 0;
    return bora_refuse(-EDEADLK, "this call is not allowed in an inline callback");
}

BORA_NOINLINE int bora_wait_result(int result, const char *timeout_message)
{
    if (result == -EIDRM)
        return bora_refuse(result, "the entity has been deleted");
    if (result == -EAGAIN)
        return bora_refuse(result, "the call would have to wait, which an inline callback may not");
    return result == -ETIMEDOUT && timeout_message ? bora_refuse(result, timeout_message) : result;
}

int bora_refuse_decode(int result, const char *bad_message)
{
    return bora_refuse(result, result == -ENOMEM
                                   ? "out of memory for the sample's strings or sequences"
                                   : bad_message);
}

int bora_check_reserved(const void *reserved, unsigned long size)
{
    for (const uint8_t *byte = reserved; size > 0; size--)
        if (*byte++)
            return bora_refuse(-EINVAL, "reserved option fields are set: zero the struct, or "
                                        "upgrade Bora to the release that it was written for");
    return 0;
}
