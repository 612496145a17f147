/* The text behind bora_last_error(). It is the calling thread's own. */
#pragma once

#include "pmd/os/error.h"

#include <errno.h>

struct bora_error *bora_thread_error(void);

/* Sets a fixed message and returns `code`. It formats nothing, so it suits an inline callback. */
int bora_refuse(int code, const char *message);

static inline int bora_out_of_memory(void)
{
    return bora_refuse(-ENOMEM, "out of memory");
}

/* The same with a printf() format. */
#define BORA_FAIL(code, ...) bora_fail(bora_thread_error(), code, __VA_ARGS__)

/* For calls that lock or allocate: 0, or -EDEADLK inside an inline callback. */
int bora_refuse_in_callback(void);

/* Returns a wait's result, having set the message for -ETIMEDOUT, -EAGAIN or -EIDRM. A NULL
 * `timeout_message` keeps the message that the wait has set. */
int bora_wait_result(int result, const char *timeout_message);

/* Returns the failure of a type's `decode`, having set `bad_message` unless that is -ENOMEM. */
int bora_refuse_decode(int result, const char *bad_message);

/* 0, or -EINVAL if an options struct has a later release's fields set. */
int bora_check_reserved(const void *reserved, unsigned long size);
