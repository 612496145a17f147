/* Small wrappers around the system calls that every kind of port makes on descriptors. Those that
 * return false have set errno. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

/* Accepts a negative descriptor, and leaves errno alone. */
static inline void bora_fd_close(int fd)
{
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
}

static inline bool bora_epoll_ctl(int epoll, int operation, int fd, uint32_t events, uint32_t data)
{
    return epoll_ctl(epoll, operation, fd, &(struct epoll_event){events, {.u32 = data}}) == 0;
}

static inline bool bora_epoll_add(int epoll, int fd)
{
    return bora_epoll_ctl(epoll, EPOLL_CTL_ADD, fd, EPOLLIN, 0);
}

static inline bool bora_socket_set(int fd, int level, int option, int value)
{
    return setsockopt(fd, level, option, &value, sizeof value) == 0;
}

/* Asks for an 8 MB buffer. Only a privileged process may use the `forced` option, which ignores the
 * system's limit; any other gets as much as the `limited` one allows. */
static inline bool bora_socket_enlarge(int fd, int forced, int limited)
{
    return bora_socket_set(fd, SOL_SOCKET, forced, 8 << 20) ||
           bora_socket_set(fd, SOL_SOCKET, limited, 8 << 20);
}
