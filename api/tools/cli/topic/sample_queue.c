#include "api/tools/cli/topic/sample_queue.h"

#include "api/tools/cli/base/output.h"
#include "engine/base/util.h"

#include <bora/writer.h>

#include <sys/eventfd.h>
#include <unistd.h>

#define FULL (32u << 20) /* bytes at which a batch takes no more */

/* Only the pages that are used cost anything. */
static struct cli_batch new_batch(void)
{
    return (struct cli_batch){
        cli_need(malloc(FULL + sizeof(struct cli_queued_sample) + BORA_MAX_PAYLOAD_SIZE))};
}

bool cli_sample_queue_open(struct cli_sample_queue *inbox)
{
    int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd >= 0)
        *inbox =
            (struct cli_sample_queue){wake_fd, PTHREAD_MUTEX_INITIALIZER, new_batch(), new_batch()};
    return wake_fd >= 0;
}

void cli_sample_queue_close(struct cli_sample_queue *inbox)
{
    close(inbox->wake_fd);
    free(inbox->filling.bytes);
    free(inbox->collected.bytes);
}

static size_t footprint(size_t copied)
{
    return bora_round_up(sizeof(struct cli_queued_sample) + copied,
                         alignof(struct cli_queued_sample));
}

void cli_sample_queue_add(struct cli_sample_queue *inbox, void *tag, const bora_loan *sample,
                          bool copy)
{
    size_t size = sample->payload ? sample->size : sample->key_size, copied = copy ? size : 0;
    pthread_mutex_lock(&inbox->lock);
    bool is_first = !inbox->filling.size;
    if (inbox->filling.size < FULL) {
        struct cli_queued_sample *letter =
            (struct cli_queued_sample *)(inbox->filling.bytes + inbox->filling.size);
        inbox->filling.size += footprint(copied);
        *letter = (struct cli_queued_sample){tag, sample->info, size, copied};
        if (copied)
            memcpy(letter->bytes, sample->payload ? sample->payload : sample->key, copied);
    } else {
        inbox->filling.dropped++;
    }
    pthread_mutex_unlock(&inbox->lock);
    if (is_first)
        eventfd_write(inbox->wake_fd, 1);
}

void cli_sample_queue_collect(struct cli_sample_queue *inbox)
{
    struct cli_batch emptied = {inbox->collected.bytes};
    eventfd_read(inbox->wake_fd, &(eventfd_t){0});
    pthread_mutex_lock(&inbox->lock);
    inbox->collected = inbox->filling;
    inbox->filling = emptied;
    pthread_mutex_unlock(&inbox->lock);
}

const struct cli_queued_sample *cli_sample_queue_next(struct cli_sample_queue *inbox)
{
    struct cli_batch *batch = &inbox->collected;
    if (batch->taken == batch->size)
        return NULL;
    const struct cli_queued_sample *letter =
        (const struct cli_queued_sample *)(batch->bytes + batch->taken);
    batch->taken += footprint(letter->copied);
    return letter;
}
