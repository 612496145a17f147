#include "pmd/share/connection.h"

#include "pmd/shm/fd_passing.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static int watch(const struct bora_attachment *attachment, int fd, struct bora_error *error)
{
    struct epoll_event readable = {.events = EPOLLIN};
    if (epoll_ctl(attachment->fd, EPOLL_CTL_ADD, fd, &readable) < 0)
        return bora_fail_errno(error, "cannot watch the owner");
    return 0;
}

static int dial(struct bora_attachment *attachment, struct bora_error *error)
{
    int fd = bora_rendezvous_connect(&attachment->circle, attachment->share);
    if (fd == -ECONNREFUSED)
        return bora_fail(error, fd,
                         "no process in this network namespace has a port with share=%s; start "
                         "one, such as 'bora serve'",
                         attachment->share);
    if (fd < 0)
        return bora_fail(error, fd, "cannot call the owner: %s", strerror(-fd));
    bora_shm_link_open(&attachment->link, fd, true, NULL, error);
    attachment->dialled = true;
    attachment->requests = -1;
    /* Anybody can take a name, and an owner can forge any sample. */
    if (!bora_rendezvous_trusts(&attachment->circle, fd))
        return bora_fail(error, -EACCES,
                         "its owner, process %d, is neither root nor this user; to trust it, name "
                         "a group of its with group=",
                         bora_socket_peer_pid(fd));
    return watch(attachment, fd, error);
}

static int hear_welcome(struct bora_attachment *attachment, struct bora_error *error)
{
    struct bora_share_welcome *welcome = &attachment->welcome;
    ssize_t size =
        bora_receive_with_fd(attachment->link.fd, welcome, sizeof *welcome, &attachment->requests);
    if (size < 0 && errno == EAGAIN)
        return 0;
    if (size != sizeof *welcome)
        return bora_fail(error, -ECONNRESET, "its owner hung up");
    if (welcome->refusal == -EACCES)
        return bora_fail(error, -EACCES, "its owner takes only the members of its group=");
    if (welcome->refusal == -EUSERS)
        return bora_fail(error, -EUSERS, "its owner has as many guests as it can take");
    if (welcome->refusal)
        return bora_fail(error, -EIO, "its owner cannot take a guest; its log says why");
    if (attachment->requests < 0 || !bora_share_addresses_are_valid(&welcome->addresses))
        return bora_fail(error, -EPROTO, "its owner's welcome is incomplete; check 'ulimit -n'");
    return 0;
}

static int link_up(struct bora_attachment *attachment, struct bora_error *error)
{
    struct bora_shm_link *link = &attachment->link;
    struct bora_shm_offer offer = {.rings = (uint16_t)attachment->queue_count,
                                   .chunks = BORA_SHARE_GUEST_CHUNKS};
    struct bora_error cause;
    int progress = bora_shm_link_read_handshake(link, &cause);
    if (progress == BORA_SHM_OFFERED)
        progress = bora_shm_link_agree(link, &offer, &cause);
    if (progress < 0)
        return bora_fail(error, progress, "cannot share memory with its owner: %s", cause.text);
    if (progress != BORA_SHM_UP)
        return 0;
    bora_segment_populate(&link->in);
    bora_segment_populate(&link->out);
    /* From here on the link's socket is queue 0's to read. */
    epoll_ctl(attachment->fd, EPOLL_CTL_DEL, link->fd, NULL);
    attachment->up = true;
    return watch(attachment, attachment->requests, error);
}

int bora_connection_proceed(struct bora_attachment *attachment, struct bora_error *error)
{
    int result = attachment->dialled ? 0 : dial(attachment, error);
    if (result == 0 && attachment->requests < 0)
        result = hear_welcome(attachment, error);
    if (result == 0 && attachment->requests >= 0 && !attachment->up)
        result = link_up(attachment, error);
    return result;
}

void bora_connection_close(struct bora_attachment *attachment)
{
    if (!attachment->dialled)
        return;
    if (attachment->requests >= 0) {
        epoll_ctl(attachment->fd, EPOLL_CTL_DEL, attachment->requests, NULL);
        close(attachment->requests);
    }
    epoll_ctl(attachment->fd, EPOLL_CTL_DEL, attachment->link.fd, NULL);
    bora_shm_link_close(&attachment->link);
    attachment->dialled = attachment->up = false;
}

void bora_connection_send(const struct bora_attachment *attachment,
                          struct bora_share_request request)
{
    if (send(attachment->requests, &request, sizeof request, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        shutdown(attachment->requests, SHUT_RDWR);
}

int bora_connection_receive(const struct bora_attachment *attachment,
                            struct bora_share_status *notice)
{
    ssize_t size = recv(attachment->requests, notice, sizeof *notice, MSG_DONTWAIT);
    if (size == sizeof *notice && bora_share_addresses_are_valid(&notice->addresses))
        return 1;
    if (size < 0 && errno == EAGAIN)
        return 0;
    /* It is for good, and is not news again. */
    shutdown(attachment->requests, SHUT_RDWR);
    epoll_ctl(attachment->fd, EPOLL_CTL_DEL, attachment->requests, NULL);
    return -ECONNRESET;
}
