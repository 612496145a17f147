#include "pmd/os/read_section.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WAIT_US 20

int bora_read_section_prepare(struct bora_error *error)
{
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0)
        return 0;
    return bora_fail_errno(error, "the membarrier system call (Linux 4.14) must be allowed");
}

void bora_read_section_wait(const struct bora_read_section *section)
{
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    /* Both acquires pair with the queue's stores to `sequence`. */
    uint32_t sequence = atomic_load_explicit(&section->sequence, memory_order_acquire);
    while (sequence % 2 &&
           atomic_load_explicit(&section->sequence, memory_order_acquire) == sequence)
        usleep(WAIT_US);
}
