#include "pmd/share/connection.h"

#include "pmd/os/fd.h"
#include "pmd/os/unix_socket.h"

#include <errno.h>
#include <string.h>

static int watch(const struct bora_connection *connection, int fd, struct bora_error *error)
{
    if (!bora_epoll_add(connection->fd, fd))
        return bora_fail_errno(error, "cannot watch the owner");
    return 0;
}

static int connect_to_owner(struct bora_connection *connection, struct bora_error *error)
{
    int fd = bora_rendezvous_connect(&connection->rendezvous, connection->share);
    if (fd == -ECONNREFUSED)
        return bora_fail(error, fd,
                         "no process in this network namespace has a port with share=%s; start "
                         "one, such as 'bora serve'",
                         connection->share);
    if (fd < 0)
        return bora_fail(error, fd, "cannot call the owner: %s", strerror(-fd));
    bora_shm_link_open(&connection->link, fd, true, NULL, error);
    connection->connected = true;
    connection->requests = -1;
    /* Anybody can take a name, and an owner can forge any sample. */
    if (!bora_rendezvous_trusts(&connection->rendezvous, fd))
        return bora_fail(error, -EACCES,
                         "its owner, process %d, is neither root nor this user; to trust it, name "
                         "a group of its with group=",
                         bora_unix_peer(fd).pid);
    return watch(connection, fd, error);
}

static int receive_welcome(struct bora_connection *connection, struct bora_error *error)
{
    struct bora_share_welcome *welcome = &connection->welcome;
    ssize_t size =
        bora_receive_with_fd(connection->link.fd, welcome, sizeof *welcome, &connection->requests);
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
    if (connection->requests < 0 || !bora_share_addresses_are_valid(&welcome->addresses))
        return bora_fail(error, -EPROTO, "its owner's welcome is incomplete; check 'ulimit -n'");
    return 0;
}

static int link_up(struct bora_connection *connection, struct bora_error *error)
{
    struct bora_shm_link *link = &connection->link;
    struct bora_shm_offer offer = {.rings = (uint16_t)connection->queue_count,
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
    epoll_ctl(connection->fd, EPOLL_CTL_DEL, link->fd, NULL);
    connection->up = true;
    return watch(connection, connection->requests, error);
}

int bora_connection_proceed(struct bora_connection *connection, struct bora_error *error)
{
    int result = connection->connected ? 0 : connect_to_owner(connection, error);
    if (result == 0 && connection->requests < 0)
        result = receive_welcome(connection, error);
    if (result == 0 && connection->requests >= 0 && !connection->up)
        result = link_up(connection, error);
    return result;
}

void bora_connection_close(struct bora_connection *connection)
{
    if (!connection->connected)
        return;
    if (connection->requests >= 0) {
        epoll_ctl(connection->fd, EPOLL_CTL_DEL, connection->requests, NULL);
        close(connection->requests);
    }
    epoll_ctl(connection->fd, EPOLL_CTL_DEL, connection->link.fd, NULL);
    bora_shm_link_close(&connection->link);
    connection->connected = connection->up = false;
}

void bora_connection_send(const struct bora_connection *connection,
                          struct bora_share_request request)
{
    if (send(connection->requests, &request, sizeof request, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        shutdown(connection->requests, SHUT_RDWR);
}

int bora_connection_receive(const struct bora_connection *connection,
                            struct bora_share_status *status)
{
    ssize_t size = recv(connection->requests, status, sizeof *status, MSG_DONTWAIT);
    if (size == sizeof *status && bora_share_addresses_are_valid(&status->addresses))
        return 1;
    if (size < 0 && errno == EAGAIN)
        return 0;
    /* The hang-up is final, so stop the descriptor from reporting it again. */
    shutdown(connection->requests, SHUT_RDWR);
    epoll_ctl(connection->fd, EPOLL_CTL_DEL, connection->requests, NULL);
    return -ECONNRESET;
}
