#include "api/ros/core/wait.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "api/ros/core/error.h"

static int compare(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(bora_condition));
}

static bool contains(const bora_condition *sorted, size_t count, const bora_condition *condition)
{
    return bsearch(condition, sorted, count, sizeof *sorted, compare);
}

int bora_ros_wait_open(struct bora_ros_wait *wait, struct bora_ros_context *context)
{
    *wait = (struct bora_ros_wait){.context = bora_ros_context_hold(context)};
    int result = bora_ros_check(bora_waitset_create(context->engine, NULL, &wait->waitset));
    return result < 0 ? result : bora_ros_wait_reserve(wait, 1);
}

void bora_ros_wait_close(struct bora_ros_wait *wait)
{
    if (wait->waitset)
        bora_waitset_delete(wait->waitset);
    free(wait->wanted);
    free(wait->previous);
    free(wait->attached);
    free(wait->ready);
    bora_ros_context_release(wait->context);
}

int bora_ros_wait_reserve(struct bora_ros_wait *wait, size_t count)
{
    if (count <= wait->capacity)
        return 0;
    bora_condition **arrays[] = {&wait->wanted, &wait->previous, &wait->attached, &wait->ready};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        bora_condition *grown = reallocarray(*arrays[i], 2 * count, sizeof *grown);
        if (!grown)
            return bora_ros_out_of_memory();
        *arrays[i] = grown;
    }
    wait->capacity = 2 * count;
    return 0;
}

static int attach_wanted(struct bora_ros_wait *wait, size_t count)
{
    bora_condition *sorted = wait->ready, *old = wait->attached;
    qsort(memcpy(sorted, wait->wanted, count * sizeof *sorted), count, sizeof *sorted, compare);
    for (size_t i = 0; i < wait->attached_count; i++)
        if (!contains(sorted, count, &old[i]))
            bora_waitset_detach(wait->waitset, &old[i]);

    int failure = 0;
    size_t attached = 0;
    for (size_t i = 0; i < count; i++) {
        int result = contains(old, wait->attached_count, &sorted[i])
                         ? 0
                         : bora_waitset_attach(wait->waitset, &sorted[i]);
        if (result == 0)
            sorted[attached++] = sorted[i];
        else if (result != -EEXIST)
            failure = bora_ros_check(result);
    }
    wait->attached = sorted;
    wait->attached_count = attached;
    wait->ready = old;
    memcpy(wait->previous, wait->wanted, count * sizeof *sorted);
    wait->wanted_count = failure ? SIZE_MAX : count;
    return failure;
}

int bora_ros_wait_for(struct bora_ros_wait *wait, size_t count, bora_duration timeout)
{
    wait->ready_count = 0;
    int result;
    if ((count != wait->wanted_count ||
         memcmp(wait->wanted, wait->previous, count * sizeof *wait->wanted) != 0) &&
        (result = attach_wanted(wait, count)) < 0)
        return result;

    /* Each deleted entity fails one wait, and is then detached. */
    size_t deletions = wait->capacity;
    do
        result = bora_waitset_wait(wait->waitset, wait->ready, wait->capacity, timeout);
    while (result == -EIDRM && deletions-- > 0);
    if (result < 0)
        return result == -ETIMEDOUT ? result : bora_ros_check(result);

    wait->ready_count = (size_t)result;
    qsort(wait->ready, wait->ready_count, sizeof *wait->ready, compare);
    for (size_t i = 0; i < wait->ready_count; i++)
        if (!wait->ready[i].statuses && !wait->ready[i].states)
            bora_guard_set((bora_guard *)wait->ready[i].entity, false);
    return 0;
}

bool bora_ros_wait_is_ready(const struct bora_ros_wait *wait, size_t index)
{
    return contains(wait->ready, wait->ready_count, &wait->wanted[index]);
}
