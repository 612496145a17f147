/* Passes a descriptor over a Unix socket, with a short message. Any thread; nothing here waits.
 * Both calls return the size or -1, as sendmsg and recvmsg do. */
#pragma once

#include <sys/types.h>

ssize_t bora_send_with_fd(int fd, const void *bytes, size_t size, int passed_fd);

/* `passed_fd` becomes the caller's to close, or -1 if none came or the process has no room for it.
 * The kernel closes any others. */
ssize_t bora_receive_with_fd(int fd, void *bytes, size_t size, int *passed_fd);
