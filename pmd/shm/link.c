#include "pmd/shm/link.h"

#include "pmd/os/fd.h"
#include "pmd/os/inlining.h"
#include "pmd/os/unix_socket.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

#define FLAGS (MSG_DONTWAIT | MSG_NOSIGNAL)
#define LONGEST_WAKE_UP BORA_MILLISECOND

static int explain(ssize_t result, const char *action, struct bora_error *error)
{
    if (result == 0 || errno == EPIPE || errno == ECONNRESET)
        return bora_fail(error, -ECONNRESET, "it hung up");
    return bora_fail_errno(error, "cannot %s", action);
}

static int offer(struct bora_shm_link *link, const struct bora_shm_offer *own,
                 struct bora_error *error)
{
    if (!(link->writers = calloc(own->rings, sizeof *link->writers)))
        return bora_fail(error, -ENOMEM, "out of memory");
    int fd = bora_segment_create(&link->out, own->rings, own->chunks, error);
    if (fd < 0)
        return fd;
    for (unsigned i = 0; i < own->rings; i++)
        bora_ring_writer_init(&link->writers[i], bora_segment_ring(&link->out, i), own->chunks);

    ssize_t sent = bora_send_with_fd(link->fd, own, sizeof *own, fd);
    int result = sent > 0 ? BORA_SHM_WAITING : explain(sent, "offer shared memory", error);
    close(fd);
    return result;
}

int bora_shm_link_open(struct bora_shm_link *link, int fd, bool initiator,
                       const struct bora_shm_offer *own, struct bora_error *error)
{
    *link = (struct bora_shm_link){.fd = fd, .initiator = initiator, .regions_fd = -1};
    return initiator ? BORA_SHM_WAITING : offer(link, own, error);
}

static int read_offer(struct bora_shm_link *link, struct bora_error *error)
{
    int fd;
    ssize_t size = bora_receive_with_fd(link->fd, &link->peer, sizeof link->peer, &fd);
    if (size <= 0)
        return size < 0 && errno == EAGAIN ? BORA_SHM_WAITING : explain(size, "hear it", error);
    if (fd < 0)
        return bora_fail(error, -EPROTO, "its shared memory did not arrive; check 'ulimit -n'");
    int result = size == sizeof link->peer
                     ? bora_segment_join(&link->in, fd, link->peer.rings, link->peer.chunks, error)
                     : bora_fail(error, -EPROTO, "its offer is cut short");
    close(fd);
    if (result < 0)
        return result;
    for (unsigned i = 0; i < link->in.rings; i++)
        bora_ring_reader_init(&link->readers[i], bora_segment_ring(&link->in, i), link->in.chunks);
    return BORA_SHM_OFFERED;
}

/* The confirmation is one byte, like the wake-ups that follow it. */
int bora_shm_link_read_handshake(struct bora_shm_link *link, struct bora_error *error)
{
    if (!link->in.memory)
        return read_offer(link, error);
    ssize_t size = link->lends ? bora_receive_with_fd(link->fd, &(char){0}, 1, &link->regions_fd)
                               : recv(link->fd, &(char){0}, 1, MSG_DONTWAIT);
    if (size > 0)
        return BORA_SHM_UP;
    return size < 0 && errno == EAGAIN ? BORA_SHM_WAITING : explain(size, "hear it", error);
}

static int confirm(struct bora_shm_link *link, struct bora_error *error)
{
    int pair[2];
    bool paired = link->lends &&
                  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) == 0;
    ssize_t sent = bora_send_with_fd(link->fd, "", 1, paired ? pair[1] : -1);
    int result = sent > 0 ? BORA_SHM_UP : explain(sent, "confirm", error);
    if (paired) {
        link->regions_fd = pair[0];
        close(pair[1]);
    }
    return result;
}

int bora_shm_link_agree(struct bora_shm_link *link, const struct bora_shm_offer *own,
                        struct bora_error *error)
{
    return link->initiator ? offer(link, own, error) : confirm(link, error);
}

void bora_shm_link_empty_unused(struct bora_shm_link *link)
{
    for (unsigned i = 0; i < link->out.rings; i++)
        bora_ring_empty_unused(&link->writers[i]);
}

void bora_shm_link_end(struct bora_shm_link *link)
{
    if (link->fd < 0)
        return;
    bora_shm_link_hang_up(link); /* a forked child may hold the socket open */
    close(link->fd);
    link->fd = -1;
    bora_segment_leave(&link->in);
    bora_segment_leave(&link->out);
    free(link->writers);
}

void bora_shm_link_end_borrowing(const struct bora_shm_link *link)
{
    if (link->regions_fd >= 0)
        shutdown(link->regions_fd, SHUT_WR);
}

bool bora_shm_link_peer_is_done(const struct bora_shm_link *link)
{
    return poll(&(struct pollfd){link->regions_fd, POLLRDHUP, 0}, 1, 0) > 0;
}

void bora_shm_link_close(struct bora_shm_link *link)
{
    bora_shm_link_end_borrowing(link);
    bora_fd_close(link->regions_fd);
    bora_shm_link_end(link);
}

/* A socket, because the peer could make a shared eventfd block. If it is full it is readable. */
void bora_shm_link_wake(const struct bora_shm_link *link)
{
    send(link->fd, "", 1, FLAGS);
}

BORA_NOINLINE void bora_shm_link_wake_reader(const struct bora_shm_link *link,
                                             struct bora_ring_writer *writer, bora_time now)
{
    bool woken = bora_ring_wake_futex(writer);
    writer->reader_due_at = woken ? bora_after(now, LONGEST_WAKE_UP) : BORA_NEVER;
    if (!woken)
        bora_shm_link_wake(link);
}

BORA_NOINLINE void bora_shm_link_check_reader(const struct bora_shm_link *link,
                                              struct bora_ring_writer *writer)
{
    writer->reader_due_at = BORA_NEVER;
    if (atomic_load(&writer->header->notified) == BORA_RING_NOTIFIED)
        bora_shm_link_wake(link);
}

void bora_shm_link_clear_wake_ups(const struct bora_shm_link *link)
{
    char wake_ups[1024];
    recv(link->fd, wake_ups, sizeof wake_ups, MSG_DONTWAIT);
}

void bora_shm_link_hang_up(const struct bora_shm_link *link)
{
    shutdown(link->fd, SHUT_RDWR);
}

void bora_shm_link_mark_corrupt(const struct bora_shm_link *link, _Atomic bool *corrupt,
                                bora_counter *counters)
{
    /* Relaxed: control looks at it after the hang-up, which the socket orders. */
    if (atomic_exchange_explicit(corrupt, true, memory_order_relaxed))
        return;
    bora_counter_add(&counters[BORA_PORT_SHM_CORRUPT], 1);
    bora_shm_link_hang_up(link);
}

bool bora_shm_link_is_drained(const struct bora_shm_link *link)
{
    for (unsigned i = 0; i < link->in.rings; i++)
        if (!bora_ring_is_empty(&link->readers[i]))
            return false;
    return true;
}

bool bora_shm_link_prepare_sleep(struct bora_shm_link *link)
{
    bool empty = true;
    for (unsigned i = 0; i < link->in.rings; i++) {
        bora_ring_set_on_futex(&link->readers[i], false);
        empty &= bora_ring_prepare_sleep(&link->readers[i]);
    }
    return empty;
}
