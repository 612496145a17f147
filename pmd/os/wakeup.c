#include "pmd/os/wakeup.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

int bora_wakeup_open(struct bora_wakeup *bell, int device_fd, struct bora_error *error)
{
    struct epoll_event readable = {.events = EPOLLIN};
    *bell = (struct bora_wakeup){.event_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
                                 .fd = epoll_create1(EPOLL_CLOEXEC)};
    if (bell->event_fd < 0 || bell->fd < 0 ||
        epoll_ctl(bell->fd, EPOLL_CTL_ADD, bell->event_fd, &readable) < 0 ||
        epoll_ctl(bell->fd, EPOLL_CTL_ADD, device_fd, &readable) < 0)
        return bora_fail_errno(error, "cannot watch the device");
    return 0;
}

void bora_wakeup_close(struct bora_wakeup *bell)
{
    if (bell->event_fd >= 0)
        close(bell->event_fd);
    if (bell->fd >= 0)
        close(bell->fd);
}

void bora_wakeup_arm(struct bora_wakeup *bell)
{
    eventfd_t rings;
    eventfd_read(bell->event_fd, &rings);
    /* Pairs with the exchange in bora_wakeup_signal(). If that came first, its work is now visible.
     */
    atomic_exchange_explicit(&bell->listening, 1, memory_order_acq_rel);
}

void bora_wakeup_signal(struct bora_wakeup *bell)
{
    /* Pairs with the exchange in bora_wakeup_arm(). If that came first, this one sees it. */
    if (atomic_exchange_explicit(&bell->listening, 0, memory_order_acq_rel))
        eventfd_write(bell->event_fd, 1);
}
