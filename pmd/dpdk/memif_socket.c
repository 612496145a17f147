#include "pmd/dpdk/memif_socket.h"

#include "pmd/os/fd.h"
#include "pmd/os/unix_socket.h"

#include <errno.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#define BACKLOG 8
#define HANG_UP_MS 5000

/* All that is needed of the memif protocol: a message's size, and two values of its first field. */
#define MESSAGE_SIZE 128
#define MESSAGE_CONNECTED 7
#define MESSAGE_DISCONNECT 8

int bora_memif_connect(const char *path)
{
    return bora_unix_connect(SOCK_SEQPACKET, bora_unix_address(false, "%s", path));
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
    int fd = bora_unix_listen(SOCK_SEQPACKET, bora_unix_address(false, "%s", path), BACKLOG);
    return fd < 0 ? bora_fail_errno(error, "cannot create the socket") : fd;
}

int bora_memif_listen_privately(char name[static 8], struct bora_error *error)
{
    /* Binding no name makes the kernel choose five hexadecimal digits. */
    struct bora_unix_address address = {.name.sun_family = AF_UNIX, .size = sizeof(sa_family_t)};
    int fd = bora_unix_listen(SOCK_SEQPACKET, address, BACKLOG);
    if (fd < 0 || getsockname(fd, &address.any, &(socklen_t){sizeof address.name}) < 0) {
        bora_fd_close(fd);
        return bora_fail_errno(error, "cannot create a socket for the driver");
    }
    snprintf(name, 8, "%.7s", address.name.sun_path + 1);
    return fd;
}

/* Abstract sockets have no permissions, so anybody could be calling. */
int bora_memif_accept_from_self(int listener)
{
    for (unsigned i = 0; i <= BACKLOG; i++) {
        int fd = bora_unix_accept(listener);
        if (fd < 0 || bora_unix_peer(fd).pid == getpid())
            return fd;
        close(fd);
    }
    return -EAGAIN;
}

enum bora_memif_message bora_memif_pass(int from, int to)
{
    uint16_t words[MESSAGE_SIZE / sizeof(uint16_t)];
    int fd;
    ssize_t size = bora_receive_with_fd(from, words, sizeof words, &fd);
    if (size < 0)
        return errno == EAGAIN ? BORA_MEMIF_NOTHING : BORA_MEMIF_CLOSED;
    bool passed = size == MESSAGE_SIZE && words[0] != MESSAGE_DISCONNECT &&
                  bora_send_with_fd(to, words, sizeof words, fd) == MESSAGE_SIZE;
    bora_fd_close(fd);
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
