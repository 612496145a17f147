#include "pmd/os/wakeup.h"

#include "pmd/os/fd.h"

#include <sys/eventfd.h>

int bora_wakeup_open(struct bora_wakeup *wakeup, int device_fd, struct bora_error *error)
{
    *wakeup = (struct bora_wakeup){.event_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
                                   .fd = epoll_create1(EPOLL_CLOEXEC)};
    if (wakeup->event_fd < 0 || wakeup->fd < 0 || !bora_epoll_add(wakeup->fd, wakeup->event_fd) ||
        !bora_epoll_add(wakeup->fd, device_fd))
        return bora_fail_errno(error, "cannot watch the device");
    return 0;
}

void bora_wakeup_close(struct bora_wakeup *wakeup)
{
    bora_fd_close(wakeup->event_fd);
    bora_fd_close(wakeup->fd);
}

void bora_wakeup_arm(struct bora_wakeup *wakeup)
{
    eventfd_t signals;
    eventfd_read(wakeup->event_fd, &signals);
    /* Pairs with the exchange in bora_wakeup_signal(). If that came first, its work is now visible.
     */
    atomic_exchange_explicit(&wakeup->armed, 1, memory_order_acq_rel);
}

void bora_wakeup_signal(struct bora_wakeup *wakeup)
{
    /* Pairs with the exchange in bora_wakeup_arm(). If that came first, this one sees it. */
    if (atomic_exchange_explicit(&wakeup->armed, 0, memory_order_acq_rel))
        eventfd_write(wakeup->event_fd, 1);
}
