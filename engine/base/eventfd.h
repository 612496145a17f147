/* A non-blocking eventfd as a flag that wakes a sleeper. Unlike the C library's calls these are no
 * cancellation points, so an application's thread cannot end in them with an entity pinned or a
 * wake-up owed. Any thread, or a signal handler. */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline void bora_eventfd_set(int fd)
{
    syscall(SYS_write, fd, &(uint64_t){1}, sizeof(uint64_t));
}

static inline void bora_eventfd_clear(int fd)
{
    syscall(SYS_read, fd, &(uint64_t){0}, sizeof(uint64_t));
}
