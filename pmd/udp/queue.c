#include "pmd/udp/queue.h"

#include "pmd/os/fd.h"

#include <errno.h>

#define SMALL_COUNT 1024
#define LARGE_COUNT 128 /* of which the slots always have a burst */
#define FRAME_COUNT (2 * BORA_BURST)

static bool reserve(struct bora_queue *base, struct bora_frame *frame)
{
    return bora_pool_reserve(&((struct bora_udp_queue *)base)->frames, frame);
}

static void discard(struct bora_queue *base, const struct bora_frame *frame)
{
    bora_pool_put(&((struct bora_udp_queue *)base)->frames, frame->handle);
}

static unsigned send_frames(struct bora_queue *base, const struct bora_frame *frames,
                            unsigned frame_count, bora_time now)
{
    (void)now;
    struct bora_udp_queue *queue = (struct bora_udp_queue *)base;
    unsigned taken = 0;
    bora_read_section_enter(&queue->section);
    for (unsigned run = 1; run && taken < frame_count; taken += run)
        run = bora_udp_send(queue, frames + taken, frame_count - taken);
    bora_read_section_leave(&queue->section);
    for (unsigned i = 0; i < taken; i++)
        discard(base, &frames[i]);
    return taken;
}

int bora_udp_queue_init(struct bora_udp_queue *queue, const struct bora_udp_shared *shared,
                        bool receives)
{
    static const struct bora_queue_ops both = {bora_udp_receive, reserve, send_frames, discard,
                                               bora_udp_receive_deadline};
    static const struct bora_queue_ops send_only = {bora_queue_receive_nothing, reserve,
                                                    send_frames, discard, bora_queue_never_due};
    queue->base.ops = receives ? &both : &send_only;
    queue->shared = shared;
    queue->gso = !shared->loopback; /* loopback takes 64 KB datagrams as they are */
    queue->base.fd = epoll_create1(EPOLL_CLOEXEC);
    if (queue->base.fd < 0)
        return -errno;
    /* Loopback's frames are 64 KB each, and it mostly carries only discovery, beside shm. */
    int (*init_pool)(struct bora_pool *, unsigned, uint32_t, unsigned) =
        shared->loopback ? bora_pool_init_lazy : bora_pool_init;
    if (init_pool(&queue->frames, FRAME_COUNT, shared->frame_size, 0) < 0)
        return -ENOMEM;
    if (!receives)
        return 0;
    if (init_pool(&queue->small, SMALL_COUNT, BORA_UDP_SMALL_SIZE, BORA_BURST) < 0 ||
        init_pool(&queue->large, LARGE_COUNT, BORA_UDP_LARGE_SIZE, BORA_BURST) < 0)
        return -ENOMEM;
    bora_udp_receive_prepare(queue);
    return 0;
}

void bora_udp_queue_destroy(struct bora_udp_queue *queue)
{
    bora_fd_close(queue->base.fd);
    bora_pool_destroy(&queue->frames);
    bora_pool_destroy(&queue->small);
    bora_pool_destroy(&queue->large);
}
