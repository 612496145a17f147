#include "api/cli/inbox.h"

#include "api/cli/output.h"
#include "engine/base/util.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define FULL (32u << 20) /* bytes at which a batch takes no more */

bool cli_inbox_open(struct cli_inbox *inbox)
{
    *inbox = (struct cli_inbox){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), PTHREAD_MUTEX_INITIALIZER};
    return inbox->wake_fd >= 0;
}

void cli_inbox_close(struct cli_inbox *inbox)
{
    close(inbox->wake_fd);
    free(inbox->filling.bytes);
    free(inbox->collected.bytes);
}

static size_t footprint(size_t copied)
{
    return bora_round_up(sizeof(struct cli_letter) + copied, alignof(struct cli_letter));
}

static struct cli_letter *append(struct cli_batch *batch, size_t size)
{
    if (size > batch->capacity - batch->size) {
        batch->capacity = bora_max(2 * batch->capacity, batch->size + size);
        batch->bytes = cli_need(realloc(batch->bytes, batch->capacity));
    }
    batch->size += size;
    return (struct cli_letter *)(batch->bytes + batch->size - size);
}

void cli_inbox_post(struct cli_inbox *inbox, void *tag, const bora_loan *sample, bool copy)
{
    size_t size = sample->payload ? sample->size : sample->key_size, copied = copy ? size : 0;
    pthread_mutex_lock(&inbox->lock);
    bool is_first = !inbox->filling.size;
    if (inbox->filling.size < FULL) {
        struct cli_letter *letter = append(&inbox->filling, footprint(copied));
        *letter = (struct cli_letter){tag, sample->info, size, copied};
        if (copied)
            memcpy(letter->bytes, sample->payload ? sample->payload : sample->key, copied);
    } else {
        inbox->filling.dropped++;
    }
    pthread_mutex_unlock(&inbox->lock);
    if (is_first)
        eventfd_write(inbox->wake_fd, 1);
}

void cli_inbox_collect(struct cli_inbox *inbox)
{
    struct cli_batch emptied = {inbox->collected.bytes, .capacity = inbox->collected.capacity};
    eventfd_read(inbox->wake_fd, &(eventfd_t){0});
    pthread_mutex_lock(&inbox->lock);
    inbox->collected = inbox->filling;
    inbox->filling = emptied;
    pthread_mutex_unlock(&inbox->lock);
}

const struct cli_letter *cli_inbox_next(struct cli_inbox *inbox)
{
    struct cli_batch *batch = &inbox->collected;
    if (batch->taken == batch->size)
        return NULL;
    const struct cli_letter *letter = (const struct cli_letter *)(batch->bytes + batch->taken);
    batch->taken += footprint(letter->copied);
    return letter;
}
