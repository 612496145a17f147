/* Unix sockets: their names, who is at the other end, and passing descriptors. Any thread; nothing
 * here waits. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

struct bora_unix_address {
    union {
        struct sockaddr any;
        struct sockaddr_un name;
    };
    socklen_t size;
};

/* A file's path, or else a name in the abstract namespace. */
struct bora_unix_address bora_unix_address(bool abstract, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* These return a non-blocking descriptor or a negative errno. */
int bora_unix_listen(int type, struct bora_unix_address address, int backlog);
int bora_unix_connect(int type, struct bora_unix_address address);
int bora_unix_accept(int listener);

/* The process at the other end. Its `pid` is 0 if it is in another PID namespace. If the kernel
 * does not say, that is 0 too, and its user and group are -1. */
struct ucred bora_unix_peer(int fd);

/* These return the size or -1, as sendmsg and recvmsg do. `passed_fd` is -1 for none. One that is
 * received is the caller's to close; it is also -1 if the process has no room for it. The kernel
 * closes any others. */
ssize_t bora_send_with_fd(int fd, const void *bytes, size_t size, int passed_fd);
ssize_t bora_receive_with_fd(int fd, void *bytes, size_t size, int *passed_fd);
