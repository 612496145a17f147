#include "pmd/dpdk/memif_socket.h"

#include "pmd/os/fd.h"

#include <errno.h>
#include <poll.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>

#define FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define BACKLOG 8
#define HANG_UP_MS 5000

/* All that is needed of the memif protocol: a message's size, and two values of its first field. */
#define MESSAGE_SIZE 128
#define MESSAGE_CONNECTED 7
#define MESSAGE_DISCONNECT 8

static struct sockaddr_un address_of(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return address;
}

static int fail_and_close(int fd)
{
    bora_fd_close(fd);
    return -errno;
}

static int listen_on(const struct sockaddr_un *address, socklen_t size)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | FLAGS, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)address, size) < 0 || listen(fd, BACKLOG) < 0)
        return fail_and_close(fd);
    return fd;
}

int bora_memif_connect(const char *path)
{
    struct sockaddr_un address = address_of(path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | FLAGS, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return fail_and_close(fd);
    return fd;
}

int bora_memif_clear(const char *path, struct bora_error *error)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISSOCK(status.st_mode))
        return bora_fail(error, -EEXIST, "%s exists and is not a socket; choose another path",
                         path);
    int fd = bora_memif_connect(path);
    bora_fd_close(fd);
    if (fd != -ECONNREFUSED)
        return bora_fail(error, -EADDRINUSE,
                         "another server has this socket; use role=client or another path");
    return unlink(path) < 0 ? bora_fail_errno(error, "cannot remove the stale %s", path) : 0;
}

int bora_memif_listen(const char *path, struct bora_error *error)
{
    int result = bora_memif_clear(path, error);
    if (result < 0)
        return result;
    struct sockaddr_un address = address_of(path);
    int fd = listen_on(&address, sizeof address);
    return fd < 0 ? bora_fail_errno(error, "cannot create the socket") : fd;
}

int bora_memif_listen_privately(char name[static 8], struct bora_error *error)
{
    /* Binding no name makes the kernel choose five hexadecimal digits. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = listen_on(&address, sizeof address.sun_family);
    socklen_t size = sizeof address;
    if (fd < 0 || getsockname(fd, (struct sockaddr *)&address, &size) < 0) {
        bora_fd_close(fd);
        return bora_fail_errno(error, "cannot create a socket for the driver");
    }
    snprintf(name, 8, "%.7s", address.sun_path + 1);
    return fd;
}

int bora_memif_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, FLAGS);
    return fd < 0 ? -errno : fd;
}

/* Abstract sockets have no permissions, so anybody could be calling. */
int bora_memif_accept_from_self(int listener)
{
    for (unsigned i = 0; i <= BACKLOG; i++) {
        int fd = bora_memif_accept(listener);
        struct ucred caller;
        socklen_t size = sizeof caller;
        if (fd < 0 || (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &size) == 0 &&
                       caller.pid == getpid()))
            return fd;
        close(fd);
    }
    return -EAGAIN;
}

static void close_descriptors(const struct msghdr *message)
{
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (!control || control->cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= control->cmsg_len; at += sizeof(int)) {
        int fd;
        memcpy(&fd, CMSG_DATA(control) + at, sizeof fd);
        close(fd);
    }
}

enum bora_memif_message bora_memif_pass(int from, int to)
{
    uint16_t words[MESSAGE_SIZE / sizeof(uint16_t)];
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct iovec part = {words, sizeof words};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(from, &message, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return errno == EAGAIN ? BORA_MEMIF_NOTHING : BORA_MEMIF_CLOSED;
    bool passed = size == MESSAGE_SIZE && words[0] != MESSAGE_DISCONNECT &&
                  sendmsg(to, &message, MSG_NOSIGNAL) == MESSAGE_SIZE;
    close_descriptors(&message);
    if (!passed)
        return size == MESSAGE_SIZE && words[0] == MESSAGE_DISCONNECT ? BORA_MEMIF_REFUSED
                                                                      : BORA_MEMIF_CLOSED;
    return words[0] == MESSAGE_CONNECTED ? BORA_MEMIF_CONNECTED : BORA_MEMIF_PASSED;
}

void bora_memif_refuse(int peer)
{
    uint16_t words[MESSAGE_SIZE / sizeof(uint16_t)] = {MESSAGE_DISCONNECT};
    send(peer, words, sizeof words, MSG_NOSIGNAL);
}

void bora_memif_hang_up(int driver)
{
    shutdown(driver, SHUT_WR);
    /* The driver closes its end last of all, on DPDK's interrupt thread. */
    struct pollfd hang_up = {.fd = driver, .events = POLLRDHUP};
    while (poll(&hang_up, 1, HANG_UP_MS) < 0 && errno == EINTR) {
    }
    close(driver);
}
