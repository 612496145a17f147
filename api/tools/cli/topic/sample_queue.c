#include "api/tools/cli/topic/sample_queue.h"

#include "api/tools/cli/base/output.h"
#include "engine/base/util.h"

#include <bora/writer.h>

#include <sys/eventfd.h>
#include <unistd.h>

#define MAX_BATCH_SIZE (32u << 20) /* bytes at which a batch takes no more */

/* Only the pages that are used cost anything. */
static struct cli_batch new_batch(void)
{
    return (struct cli_batch){cli_need(
        malloc(MAX_BATCH_SIZE + sizeof(struct cli_queued_sample) + BORA_MAX_PAYLOAD_SIZE))};
}

bool cli_sample_queue_open(struct cli_sample_queue *queue)
{
    int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd >= 0)
        *queue =
            (struct cli_sample_queue){wake_fd, PTHREAD_MUTEX_INITIALIZER, new_batch(), new_batch()};
    return wake_fd >= 0;
}

void cli_sample_queue_close(struct cli_sample_queue *queue)
{
    close(queue->wake_fd);
    free(queue->filling.bytes);
    free(queue->collected.bytes);
}

static size_t footprint(size_t copied)
{
    return bora_round_up(sizeof(struct cli_queued_sample) + copied,
                         alignof(struct cli_queued_sample));
}

void cli_sample_queue_add(struct cli_sample_queue *queue, void *tag, const bora_loan *sample,
                          bool copy)
{
    size_t size = sample->payload ? sample->size : sample->key_size, copied = copy ? size : 0;
    pthread_mutex_lock(&queue->lock);
    bool is_first = !queue->filling.size;
    if (queue->filling.size < MAX_BATCH_SIZE) {
        struct cli_queued_sample *queued =
            (struct cli_queued_sample *)(queue->filling.bytes + queue->filling.size);
        queue->filling.size += footprint(copied);
        *queued = (struct cli_queued_sample){tag, sample->info, size, copied};
        if (copied)
            memcpy(queued->bytes, sample->payload ? sample->payload : sample->key, copied);
    } else {
        queue->filling.dropped++;
    }
    pthread_mutex_unlock(&queue->lock);
    if (is_first)
        eventfd_write(queue->wake_fd, 1);
}

void cli_sample_queue_collect(struct cli_sample_queue *queue)
{
    struct cli_batch emptied = {queue->collected.bytes};
    eventfd_read(queue->wake_fd, &(eventfd_t){0});
    pthread_mutex_lock(&queue->lock);
    queue->collected = queue->filling;
    queue->filling = emptied;
    pthread_mutex_unlock(&queue->lock);
}

const struct cli_queued_sample *cli_sample_queue_next(struct cli_sample_queue *queue)
{
    struct cli_batch *batch = &queue->collected;
    if (batch->taken == batch->size)
        return NULL;
    const struct cli_queued_sample *queued =
        (const struct cli_queued_sample *)(batch->bytes + batch->taken);
    batch->taken += footprint(queued->copied);
    return queued;
}
