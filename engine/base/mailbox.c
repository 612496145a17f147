#include "engine/base/mailbox.h"

#include "pmd/os/fd.h"

#include <errno.h>
#include <sys/eventfd.h>

int bora_mailbox_init(struct bora_mailbox *mailbox, bool sleeps)
{
    *mailbox = (struct bora_mailbox){.wake_fd = -1};
    if (!sleeps)
        return 0;
    mailbox->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return mailbox->wake_fd < 0 ? -errno : 0;
}

void bora_mailbox_destroy(struct bora_mailbox *mailbox)
{
    bora_fd_close(mailbox->wake_fd);
}

void bora_mailbox_post(struct bora_mailbox *mailbox, struct bora_task *task, uint32_t orders)
{
    /* Pairs with the exchange in bora_mailbox_run(): either that sees these orders and what was
     * published before them, or this sees that the task has left the mailbox. */
    if (atomic_fetch_or_explicit(&task->orders, orders, memory_order_acq_rel))
        return;
    task->next = atomic_load_explicit(&mailbox->posted, memory_order_relaxed);
    /* Hands the link to the acquire in take_posted(). */
    while (!atomic_compare_exchange_weak_explicit(&mailbox->posted, &task->next, task,
                                                  memory_order_release, memory_order_relaxed)) {
    }
    bora_mailbox_notify(mailbox);
}

static void take_posted(struct bora_mailbox *mailbox)
{
    /* Pairs with the push in bora_mailbox_post(). */
    struct bora_task *task = atomic_exchange_explicit(&mailbox->posted, NULL, memory_order_acquire);
    while (task) {
        struct bora_task *older = task->next;
        task->next = mailbox->taken;
        mailbox->taken = task;
        task = older;
    }
}

unsigned bora_mailbox_run(struct bora_mailbox *mailbox, struct bora_context *context,
                          unsigned limit)
{
    if (!mailbox->taken)
        take_posted(mailbox);
    unsigned count = 0;
    for (; mailbox->taken && count < limit; count++) {
        struct bora_task *task = mailbox->taken;
        mailbox->taken = task->next;
        /* Pairs with the fetch-or in bora_mailbox_post(). */
        task->run(task, atomic_exchange_explicit(&task->orders, 0, memory_order_acq_rel), context);
    }
    return count;
}
