#include "tests/unit/pmd/rig.h"

#include <stdlib.h>

struct rig rig;

static struct bora_buffer_returns returns;
static unsigned lent;

void rig_open(void)
{
    struct bora_stack_config config = {
        .mac = OWN_MAC,
        .subnet = {OWN_IP, 0xffffff00, GATEWAY_IP},
        .mtu = 1500,
        .seed = 1,
        .queue_count = 2,
        .counters = {rig.counters[0], rig.counters[1]},
    };
    rig.stack = bora_stack_create(&config);
    cr_assert_not_null(rig.stack);
    rig.host = &rig.stack->host;
    rig.now = (bora_time){BORA_MILLISECOND};
    cr_assert_eq(bora_host_bind(rig.host, OWN_PORT, &rig.error), 0);
    cr_assert_eq(bora_host_join(rig.host, (struct bora_address){GROUP_IP, GROUP_PORT}, &rig.error),
                 0);
    rig_advance(2 * BORA_SECOND);
    rig_drain();
}

static void take_back(void)
{
    if (rig.datagram.buffer)
        bora_buffer_release(rig.datagram.buffer);
    rig.datagram.buffer = NULL;
    for (struct bora_buffer *buffer = bora_buffer_collect(&returns), *next; buffer; buffer = next) {
        next = buffer->next;
        free(buffer);
        lent--;
    }
}

void rig_close(void)
{
    take_back();
    bora_stack_destroy(rig.stack);
    /* Criterion does not fail a test for an assertion in its teardown, but does for a crash. */
    if (lent)
        abort();
}

bool rig_input(struct frame frame)
{
    take_back();
    struct bora_buffer *buffer = malloc(sizeof *buffer + frame.size);
    if (!buffer)
        abort();
    *buffer = (struct bora_buffer){.references = 1, .home = &returns};
    lent++;
    memcpy(buffer + 1, frame.bytes, frame.size);
    struct bora_datagram datagram = {.buffer = buffer, .supply = rig.supply};
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the datagram has it, until it is returned
    bool delivered = bora_stack_input(&rig.stack->queues[rig.queue], (uint8_t *)(buffer + 1),
                                      frame.size, false, &datagram, rig.now);
    if (delivered)
        rig.datagram = datagram;
    return delivered;
}

void rig_expect_counted(struct frame frame, enum bora_port_counter counter)
{
    uint64_t before = rig_count(counter);
    cr_assert_not(rig_input(frame), "delivered instead of counter %d", counter);
    cr_assert_eq(rig_count(counter), before + 1, "counter %d did not go up", counter);
}

enum bora_route rig_send(uint32_t to, const void *payload, uint32_t size, struct frame *sent)
{
    struct frame room = {.size = BORA_HEADERS_SIZE + size};
    struct bora_frame frame = {.data = room.bytes + BORA_HEADERS_SIZE,
                               .size = size,
                               .to = {to, PEER_PORT},
                               .from_port = OWN_PORT};
    memcpy(frame.data, payload, size);
    struct bora_stack_queue *queue = &rig.stack->queues[rig.queue];
    enum bora_route route = bora_stack_output(queue, &frame)
                                ? BORA_ROUTE_READY
                                : bora_stack_route(queue, &frame, rig.now);
    if (sent)
        *sent = room;
    return route;
}

unsigned rig_advance(bora_duration ns)
{
    bora_time end = bora_after(rig.now, ns);
    unsigned delivered = 0;
    for (;;) {
        struct bora_stack_queue *queue = rig.stack->queues;
        queue += bora_before(bora_stack_deadline(queue + 1), bora_stack_deadline(queue));
        bora_time due = bora_stack_deadline(queue);
        if (bora_before(end, due))
            break;
        rig.now = bora_later(rig.now, due);
        struct bora_datagram datagram;
        if (bora_stack_poll(queue, &datagram, 1, rig.now)) {
            take_back();
            rig.datagram = datagram;
            delivered++;
        }
    }
    rig.now = end;
    return delivered;
}

struct frame rig_output(void)
{
    struct bora_backlog *backlog = &rig.stack->queues[rig.queue].backlog;
    struct bora_backlog_frame *next = bora_backlog_next(backlog);
    struct frame frame = {0};
    if (next) {
        frame.size = next->size;
        memcpy(frame.bytes, next->bytes, next->size);
        bora_backlog_remove(backlog, next, BORA_PORT_TX_CONTROL);
    }
    return frame;
}

unsigned rig_drain(void)
{
    unsigned count = 0;
    while (rig_output().size)
        count++;
    return count;
}

uint64_t rig_count(enum bora_port_counter counter)
{
    return bora_counter_read(&rig.counters[0][counter]) +
           bora_counter_read(&rig.counters[1][counter]);
}
