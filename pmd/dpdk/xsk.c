#include "pmd/dpdk/xsk.h"

#include "pmd/net/wire.h"
#include "pmd/os/fd.h"

#include <errno.h>
#include <linux/if_xdp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define PAGE 4096
#define FRAME_RING 1024
#define BUFFER_RING 2048   /* DPDK's driver has the same */
#define SEND_BUFFER 106496 /* which the kernel doubles, to its usual default */
#define RETRY_NS (100 * BORA_MICROSECOND)
#define LINK_DOWN_RETRY_NS (10 * BORA_MILLISECOND)
#define ETHERTYPE_LOOPBACK 0x9000

/* The data path. */

/* Pairs with the kernel's release: the entries up to here are written, or have been read. */
static uint32_t theirs(const _Atomic uint32_t *index)
{
    return atomic_load_explicit(index, memory_order_acquire);
}

static uint32_t ours(const _Atomic uint32_t *index)
{
    return atomic_load_explicit(index, memory_order_relaxed);
}

/* Pairs with the kernel's acquire. */
static void advance(_Atomic uint32_t *index, uint32_t count)
{
    atomic_store_explicit(index, ours(index) + count, memory_order_release);
}

static struct xdp_desc *frame_at(const struct bora_xsk_ring *ring, uint32_t index)
{
    return (struct xdp_desc *)ring->entries + (index & (ring->size - 1));
}

static uint64_t *buffer_at(const struct bora_xsk_ring *ring, uint32_t index)
{
    return (uint64_t *)ring->entries + (index & (ring->size - 1));
}

static struct rte_mbuf *mbuf_at(const struct bora_xsk *xsk, uint64_t address)
{
    return (struct rte_mbuf *)(xsk->memory + address / PAGE * PAGE + xsk->pool->header_size);
}

/* Returns how many buffers the pool could spare. */
static uint32_t refill(struct bora_xsk *xsk, uint32_t wanted)
{
    uint32_t first = ours(xsk->fill.producer), count = 0;
    for (struct rte_mbuf *mbuf; count < wanted && (mbuf = bora_mbufs_take(xsk->pool)); count++)
        *buffer_at(&xsk->fill, first + count) =
            (uint64_t)((char *)mbuf - xsk->memory) - xsk->pool->header_size;
    advance(xsk->fill.producer, count);
    return count;
}

unsigned bora_xsk_receive(struct bora_xsk *xsk, struct rte_mbuf **mbufs, unsigned room)
{
    uint32_t first = ours(xsk->receive.consumer);
    uint32_t count = theirs(xsk->receive.producer) - first;
    if (!count)
        return 0;
    count = refill(xsk, RTE_MIN(count, room));
    for (uint32_t i = 0; i < count; i++) {
        const struct xdp_desc *frame = frame_at(&xsk->receive, first + i);
        struct rte_mbuf *mbuf = mbufs[i] = mbuf_at(xsk, frame->addr);
        mbuf->data_off = (uint16_t)(xsk->memory + frame->addr - (char *)mbuf->buf_addr);
        mbuf->pkt_len = mbuf->data_len = (uint16_t)frame->len;
    }
    advance(xsk->receive.consumer, count);
    return count;
}

static uint32_t unsent(const struct bora_xsk *xsk)
{
    return ours(xsk->transmit.producer) - theirs(xsk->transmit.consumer);
}

/* A frame cannot be taken back from the ring, so it is turned into one that nobody receives. */
static void cancel_unsent(struct bora_xsk *xsk)
{
    uint32_t end = ours(xsk->transmit.producer);
    for (uint32_t i = theirs(xsk->transmit.consumer); i != end; i++) {
        uint8_t *frame = (uint8_t *)xsk->memory + frame_at(&xsk->transmit, i)->addr;
        bora_net_put_mac(frame + BORA_ETH_TO, bora_net_get_mac(frame + BORA_ETH_FROM));
        bora_net_put16(frame + BORA_ETH_TYPE, ETHERTYPE_LOOPBACK);
    }
}

static void collect_sent(struct bora_xsk *xsk)
{
    uint32_t first = ours(xsk->completion.consumer);
    uint32_t count = theirs(xsk->completion.producer) - first;
    for (uint32_t i = 0; i < count; i++)
        bora_mbufs_give(xsk->pool, mbuf_at(xsk, *buffer_at(&xsk->completion, first + i)));
    advance(xsk->completion.consumer, count);
}

static void kick(struct bora_xsk *xsk)
{
    /* EBUSY means that the device has dropped one frame. The ring has no more than a burst. */
    int cause = EBUSY;
    for (unsigned calls = 0; cause == EBUSY && calls <= BORA_BURST; calls++)
        cause = send(xsk->fd, NULL, 0, MSG_DONTWAIT) < 0 ? errno : 0;
    /* With zero copy, the NIC's driver empties the ring in its own time. */
    xsk->waiting = !xsk->zero_copy && unsent(xsk);
    if (cause == ENETDOWN && xsk->waiting)
        cancel_unsent(xsk);
    /* The kernel's index lags after a failure, so a frame can be both complete and "unsent". It
     * must not be reused while cancel_unsent() might write to it. */
    if (!xsk->waiting)
        collect_sent(xsk);
}

unsigned bora_xsk_transmit(struct bora_xsk *xsk, struct rte_mbuf **mbufs, unsigned count)
{
    if (unlikely(xsk->waiting))
        kick(xsk);
    if (unlikely(xsk->waiting))
        return 0;
    uint32_t first = ours(xsk->transmit.producer), room = xsk->transmit.size - unsent(xsk);
    count = RTE_MIN(count, room);
    for (unsigned i = 0; i < count; i++)
        *frame_at(&xsk->transmit, first + i) =
            (struct xdp_desc){.addr = (uint64_t)(rte_pktmbuf_mtod(mbufs[i], char *) - xsk->memory),
                              .len = mbufs[i]->data_len};
    advance(xsk->transmit.producer, count);
    kick(xsk);
    return count;
}

void bora_xsk_retry(struct bora_xsk *xsk, bool link_up, bora_time now)
{
    if (!link_up)
        cancel_unsent(xsk);
    kick(xsk);
    xsk->retry_at = bora_after(now, link_up ? RETRY_NS : LINK_DOWN_RETRY_NS);
}

/* Setting up. */

/* Busy polling takes CAP_NET_ADMIN in the first user namespace, as attaching a program does. */
int bora_xsk_check_privilege(struct bora_error *error)
{
    int fd = socket(AF_XDP, SOCK_RAW | SOCK_CLOEXEC, 0);
    int result = 0;
    if (fd < 0 || !bora_socket_set(fd, SOL_SOCKET, SO_PREFER_BUSY_POLL, 1))
        result = bora_fail_errno(error, "af_xdp needs Linux 5.11 and root (or CAP_NET_RAW, "
                                        "CAP_NET_ADMIN, CAP_BPF and CAP_IPC_LOCK); udp: does not");
    bora_fd_close(fd);
    return result;
}

static bool ask(const struct bora_xsk *xsk, int option, void *answer, socklen_t size)
{
    return getsockopt(xsk->fd, SOL_XDP, option, answer, &size) == 0;
}

uint64_t bora_xsk_missed(const struct bora_xsk *xsk)
{
    struct xdp_statistics statistics = {0};
    ask(xsk, XDP_STATISTICS, &statistics, sizeof statistics);
    return statistics.rx_dropped + statistics.rx_ring_full;
}

/* The send buffer limits the frames that a NIC has yet to send. With a large net.core.wmem_default
 * they could fill the completion ring, which kick() does not empty while any frame waits. */
static int limit_sending(const struct bora_xsk *xsk, struct bora_error *error)
{
    if (setsockopt(xsk->fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER}, sizeof(int)) < 0)
        return bora_fail_errno(error, "cannot size an AF_XDP socket's send buffer");
    return 0;
}

static struct bora_xsk describe(struct rte_mempool *pool, int fd)
{
    return (struct bora_xsk){.fd = fd, .pool = pool, .memory = STAILQ_FIRST(&pool->mem_list)->addr};
}

static bool place(struct bora_xsk_ring *ring, char *mapping, const struct xdp_ring_offset *offsets,
                  uint32_t size)
{
    if (!mapping)
        return false;
    ring->producer = (_Atomic uint32_t *)(mapping + offsets->producer);
    ring->consumer = (_Atomic uint32_t *)(mapping + offsets->consumer);
    ring->entries = mapping + offsets->desc;
    ring->size = size;
    return true;
}

static bool make_ring(struct bora_xsk *xsk, struct bora_xsk_ring *ring, int option, uint64_t page,
                      const struct xdp_ring_offset *offsets)
{
    bool of_frames = option == XDP_RX_RING || option == XDP_TX_RING;
    uint32_t size = of_frames ? FRAME_RING : BUFFER_RING;
    if (setsockopt(xsk->fd, SOL_XDP, option, &size, sizeof size) < 0)
        return false;
    ring->mapping_size =
        offsets->desc + size * (of_frames ? sizeof(struct xdp_desc) : sizeof(uint64_t));
    void *mapping = mmap(NULL, ring->mapping_size, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_POPULATE, xsk->fd, (off_t)page);
    if (mapping == MAP_FAILED)
        return false;
    madvise(mapping, ring->mapping_size, MADV_DONTFORK); /* a child would keep the queue taken */
    return place(ring, ring->mapping = mapping, offsets, size);
}

static bool make_rings(struct bora_xsk *xsk)
{
    struct xdp_mmap_offsets offsets;
    return ask(xsk, XDP_MMAP_OFFSETS, &offsets, sizeof offsets) &&
           make_ring(xsk, &xsk->receive, XDP_RX_RING, XDP_PGOFF_RX_RING, &offsets.rx) &&
           make_ring(xsk, &xsk->transmit, XDP_TX_RING, XDP_PGOFF_TX_RING, &offsets.tx) &&
           make_ring(xsk, &xsk->fill, XDP_UMEM_FILL_RING, XDP_UMEM_PGOFF_FILL_RING, &offsets.fr) &&
           make_ring(xsk, &xsk->completion, XDP_UMEM_COMPLETION_RING,
                     XDP_UMEM_PGOFF_COMPLETION_RING, &offsets.cr);
}

static int bind_queue(struct bora_xsk *xsk, unsigned interface, unsigned queue,
                      struct bora_error *error)
{
    struct sockaddr_xdp address = {.sxdp_family = AF_XDP,
                                   .sxdp_flags = XDP_COPY,
                                   .sxdp_ifindex = interface,
                                   .sxdp_queue_id = queue};
    for (unsigned tries = 0; tries < BORA_XSK_BUSY_TRIES; tries++) {
        if (bind(xsk->fd, (struct sockaddr *)&address, sizeof address) == 0)
            return 0;
        if (errno != EBUSY)
            return bora_fail_errno(error, "cannot bind to the interface's queue %u", queue);
        usleep(BORA_XSK_BUSY_WAIT_US);
    }
    return bora_fail(error, -EBUSY, "another AF_XDP program has the interface; stop it");
}

int bora_xsk_open(struct bora_xsk *xsk, struct rte_mempool *pool, unsigned interface,
                  unsigned queue, struct bora_error *error)
{
    *xsk = describe(pool, socket(AF_XDP, SOCK_RAW | SOCK_CLOEXEC, 0));
    if (xsk->fd < 0)
        return bora_fail_errno(error, "cannot make an AF_XDP socket");
    /* Any padding is a field to newer kernels. */
    struct xdp_umem_reg memory;
    memset(&memory, 0, sizeof memory);
    memory.addr = (uintptr_t)xsk->memory;
    memory.len = (uint64_t)pool->size * PAGE;
    memory.chunk_size = PAGE;
    memory.headroom = pool->header_size + sizeof(struct rte_mbuf) + BORA_MBUF_PRIVATE;
    if (setsockopt(xsk->fd, SOL_XDP, XDP_UMEM_REG, &memory, sizeof memory) < 0)
        return bora_fail_errno(error, "cannot lock %llu MB for a queue (give it CAP_IPC_LOCK)",
                               (unsigned long long)memory.len >> 20);
    if (!make_rings(xsk))
        return bora_fail_errno(error, "cannot make an AF_XDP socket's rings");
    /* Each buffer that is received is replaced by one, so the ring never overflows. */
    refill(xsk, BUFFER_RING);
    int result = limit_sending(xsk, error);
    return result < 0 ? result : bind_queue(xsk, interface, queue, error);
}

void bora_xsk_close(struct bora_xsk *xsk)
{
    const struct bora_xsk_ring *rings[] = {&xsk->receive, &xsk->fill, &xsk->transmit,
                                           &xsk->completion};
    for (size_t i = 0; i < RTE_DIM(rings); i++)
        if (rings[i]->mapping)
            munmap(rings[i]->mapping, rings[i]->mapping_size);
    bora_fd_close(xsk->fd);
}

/* Before Linux 6.4 a bound socket's rings cannot be mapped again, so the driver's are used. */
static char *find_ring(int fd, uint64_t page)
{
    struct stat status;
    FILE *maps = fstat(fd, &status) == 0 ? fopen("/proc/self/maps", "re") : NULL;
    if (!maps)
        return NULL;
    char name[32], offset[32], line[512];
    snprintf(name, sizeof name, "socket:[%llu]", (unsigned long long)status.st_ino);
    snprintf(offset, sizeof offset, "s %08llx ", (unsigned long long)page);
    void *start = NULL;
    while (!start && fgets(line, sizeof line, maps))
        if (!strstr(line, name) || !strstr(line, offset) || sscanf(line, "%p", &start) != 1)
            start = NULL;
    fclose(maps);
    return start;
}

int bora_xsk_borrow(struct bora_xsk *xsk, struct rte_mempool *pool, int fd, uint32_t transmit_size,
                    struct bora_error *error)
{
    *xsk = describe(pool, fd);
    struct xdp_mmap_offsets offsets;
    struct xdp_options options;
    if (!ask(xsk, XDP_MMAP_OFFSETS, &offsets, sizeof offsets) ||
        !ask(xsk, XDP_OPTIONS, &options, sizeof options) ||
        !place(&xsk->transmit, find_ring(fd, XDP_PGOFF_TX_RING), &offsets.tx, transmit_size) ||
        !place(&xsk->completion, find_ring(fd, XDP_UMEM_PGOFF_COMPLETION_RING), &offsets.cr,
               BUFFER_RING))
        return bora_fail(error, -ENOENT, "cannot find the driver's socket; mount /proc");
    xsk->zero_copy = options.flags & XDP_OPTIONS_ZEROCOPY;
    return limit_sending(xsk, error);
}
