/* One cache line each way, which is the least that two processes can exchange. It has no queue, so
 * it is only for ping and pong. */
#include "bench/floor/wire.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Far enough apart that no prefetcher takes one with the other. Relaxed: a tag is all there is. */
struct line {
    alignas(256) _Atomic bora_floor_tag tag;
};

static struct {
    struct bora_floor_wire base;
    struct line *in;
    struct line *out;
    bora_floor_tag seen;
    char name[32];
} wire;

static unsigned send_tag(bora_floor_tag tag, unsigned count)
{
    (void)count;
    atomic_store_explicit(&wire.out->tag, tag, memory_order_relaxed);
    return 1;
}

static struct bora_floor_burst receive(bool echo)
{
    bora_floor_tag tag = atomic_load_explicit(&wire.in->tag, memory_order_relaxed);
    if (tag == wire.seen)
        return (struct bora_floor_burst){0};
    if (echo)
        send_tag(tag, 1);
    wire.seen = tag;
    return (struct bora_floor_burst){1, sizeof tag, tag};
}

static bora_time maintain(bora_time now)
{
    (void)now;
    return BORA_NEVER;
}

static void close_wire(void)
{
    shm_unlink(wire.name);
}

struct bora_floor_wire *bora_floor_open_shm(const struct bora_floor_config *config,
                                            struct bora_error *error)
{
    snprintf(wire.name, sizeof wire.name, "/bora-floor-%u", geteuid());
    int fd = shm_open(wire.name, O_RDWR | O_CREAT, 0600);
    struct line *lines = MAP_FAILED;
    if (fd >= 0 && ftruncate(fd, 2 * sizeof *lines) == 0)
        lines = mmap(NULL, 2 * sizeof *lines, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (lines == MAP_FAILED)
        bora_fail_errno(error, "cannot share /dev/shm%s", wire.name);
    if (fd >= 0)
        close(fd);
    if (lines == MAP_FAILED)
        return NULL;
    wire.base = (struct bora_floor_wire){receive, send_tag, maintain, close_wire};
    wire.in = &lines[config->listens];
    wire.out = &lines[!config->listens];
    wire.seen = atomic_load_explicit(&wire.in->tag, memory_order_relaxed);
    return &wire.base;
}
