#include "engine/runtime/control_queue.h"

_Static_assert(BORA_BURST == 32, "`in_use` has a bit for each frame");

static struct bora_control_queue *control_queue_of(struct bora_queue *queue)
{
    return BORA_CONTAINER(queue, struct bora_control_queue, queue);
}

static bool reserve(struct bora_queue *queue, struct bora_frame *frame)
{
    struct bora_control_queue *control = control_queue_of(queue);
    if (control->in_use == UINT32_MAX)
        return false;
    int index = __builtin_ctz(~control->in_use);
    control->in_use |= 1u << index;
    frame->handle = frame->data = control->frames[index];
    return true;
}

static void discard(struct bora_queue *queue, const struct bora_frame *frame)
{
    struct bora_control_queue *control = control_queue_of(queue);
    control->in_use &= ~(1u << (frame->data - (uint8_t *)control->frames) / BORA_CONTROL_DATAGRAM);
}

static unsigned send_frames(struct bora_queue *queue, const struct bora_frame *frames,
                            unsigned count, bora_time now)
{
    (void)now;
    struct bora_control_queue *control = control_queue_of(queue);
    unsigned sent = 0;
    for (; sent < count; sent++) {
        const struct bora_frame *frame = &frames[sent];
        struct bora_frame *copy = bora_record_ring_add(control->ring, sizeof *copy + frame->size);
        if (!copy)
            break;
        *copy = *frame;
        copy->data = memcpy(copy + 1, frame->data, frame->size);
        if (frame->handle)
            discard(queue, frame);
    }
    if (bora_record_ring_publish(control->ring))
        bora_mailbox_flag_rings(control->worker);
    return sent;
}

void bora_control_queue_init(struct bora_control_queue *control, struct bora_record_ring *ring,
                             struct bora_mailbox *worker)
{
    static const struct bora_queue_ops ops = {
        .reserve = reserve, .send = send_frames, .discard = discard};
    control->queue.ops = &ops;
    control->ring = ring;
    control->worker = worker;
}
