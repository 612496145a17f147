#include "engine/runtime/control_queue.h"

_Static_assert(BORA_BURST == 32, "`in_use` has a bit for each frame");

static struct bora_control_queue *relay_of(struct bora_queue *queue)
{
    return BORA_CONTAINER(queue, struct bora_control_queue, queue);
}

static bool reserve(struct bora_queue *queue, struct bora_frame *frame)
{
    struct bora_control_queue *relay = relay_of(queue);
    if (relay->in_use == UINT32_MAX)
        return false;
    int index = __builtin_ctz(~relay->in_use);
    relay->in_use |= 1u << index;
    frame->handle = frame->data = relay->frames[index];
    return true;
}

static void discard(struct bora_queue *queue, const struct bora_frame *frame)
{
    struct bora_control_queue *relay = relay_of(queue);
    relay->in_use &= ~(1u << (frame->data - (uint8_t *)relay->frames) / BORA_CONTROL_DATAGRAM);
}

static unsigned send_frames(struct bora_queue *queue, const struct bora_frame *frames,
                            unsigned count, bora_time now)
{
    (void)now;
    struct bora_control_queue *relay = relay_of(queue);
    unsigned sent = 0;
    for (; sent < count; sent++) {
        const struct bora_frame *frame = &frames[sent];
        struct bora_frame *copy = bora_record_ring_add(relay->ring, sizeof *copy + frame->size);
        if (!copy)
            break;
        *copy = *frame;
        copy->data = memcpy(copy + 1, frame->data, frame->size);
        if (frame->handle)
            discard(queue, frame);
    }
    if (bora_record_ring_publish(relay->ring))
        bora_mailbox_flag_rings(relay->worker);
    return sent;
}

void bora_control_queue_init(struct bora_control_queue *relay, struct bora_record_ring *ring,
                             struct bora_mailbox *worker)
{
    static const struct bora_queue_ops ops = {
        .reserve = reserve, .send = send_frames, .discard = discard};
    relay->queue.ops = &ops;
    relay->ring = ring;
    relay->worker = worker;
}
