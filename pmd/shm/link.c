#include "pmd/shm/link.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define FLAGS (MSG_DONTWAIT | MSG_NOSIGNAL)

/* An offer with its segment. The kernel closes any descriptors that there is no room for. */
struct message {
    struct bora_shm_offer offer;
    struct iovec part;
    struct msghdr header;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare(struct message *message)
{
    *message = (struct message){.part = {&message->offer, sizeof message->offer},
                                .header = {.msg_iov = &message->part,
                                           .msg_iovlen = 1,
                                           .msg_control = message->control,
                                           .msg_controllen = CMSG_LEN(sizeof(int))}};
}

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

    struct message message;
    prepare(&message);
    message.offer = *own;
    struct cmsghdr rights = {
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(message.control, &rights, sizeof rights);
    memcpy(message.control + CMSG_LEN(0), &fd, sizeof fd);
    ssize_t sent = sendmsg(link->fd, &message.header, FLAGS);
    int result = sent > 0 ? BORA_SHM_WAITING : explain(sent, "offer shared memory", error);
    close(fd);
    return result;
}

int bora_shm_link_open(struct bora_shm_link *link, int fd, bool dialled,
                       const struct bora_shm_offer *own, struct bora_error *error)
{
    *link = (struct bora_shm_link){.fd = fd, .dialled = dialled};
    return dialled ? BORA_SHM_WAITING : offer(link, own, error);
}

static int hear_offer(struct bora_shm_link *link, struct bora_error *error)
{
    struct message message;
    prepare(&message);
    ssize_t size = recvmsg(link->fd, &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size <= 0)
        return size < 0 && errno == EAGAIN ? BORA_SHM_WAITING : explain(size, "hear it", error);
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    int fd = -1;
    if (!rights || rights->cmsg_type != SCM_RIGHTS || rights->cmsg_len != CMSG_LEN(sizeof fd))
        return bora_fail(error, -EPROTO, "its shared memory did not arrive; check 'ulimit -n'");
    memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    link->peer = message.offer;
    int result = size == sizeof message.offer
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
int bora_shm_link_hear(struct bora_shm_link *link, struct bora_error *error)
{
    if (!link->in.memory)
        return hear_offer(link, error);
    ssize_t size = recv(link->fd, &(char){0}, 1, MSG_DONTWAIT);
    if (size > 0)
        return BORA_SHM_UP;
    return size < 0 && errno == EAGAIN ? BORA_SHM_WAITING : explain(size, "hear it", error);
}

int bora_shm_link_agree(struct bora_shm_link *link, const struct bora_shm_offer *own,
                        struct bora_error *error)
{
    if (link->dialled)
        return offer(link, own, error);
    ssize_t sent = send(link->fd, "", 1, FLAGS);
    return sent > 0 ? BORA_SHM_UP : explain(sent, "confirm", error);
}

void bora_shm_link_close(struct bora_shm_link *link)
{
    bora_shm_link_hang_up(link); /* a forked child may hold the socket open */
    close(link->fd);
    bora_segment_leave(&link->in);
    bora_segment_leave(&link->out);
    free(link->writers);
}

/* A socket, because the peer could make a shared eventfd block. If it is full it is readable. */
void bora_shm_link_wake(const struct bora_shm_link *link)
{
    send(link->fd, "", 1, FLAGS);
}

void bora_shm_link_woken(const struct bora_shm_link *link)
{
    char wake_ups[1024];
    recv(link->fd, wake_ups, sizeof wake_ups, MSG_DONTWAIT);
}

void bora_shm_link_hang_up(const struct bora_shm_link *link)
{
    shutdown(link->fd, SHUT_RDWR);
}

bool bora_shm_link_is_drained(const struct bora_shm_link *link)
{
    for (unsigned i = 0; i < link->in.rings; i++)
        if (!bora_ring_is_empty(&link->readers[i]))
            return false;
    return true;
}
