/* A stack with two queues and no device, in simulated time. It has bound OWN_PORT, has joined
 * GROUP_IP on GROUP_PORT, and has nothing left to send. */
#pragma once

#include "pmd/net/stack.h"
#include "tests/unit/pmd/frames.h"

#include <criterion/criterion.h>

extern struct rig {
    struct bora_stack *stack;
    struct bora_host *host;
    bora_time now;
    unsigned queue;                /* the one that the calls below use */
    enum bora_supply supply;       /* of the frames given to rig_input() */
    struct bora_datagram datagram; /* the last delivered */
    struct bora_error error;
    bora_counter counters[2][BORA_PORT_COUNTER_COUNT];
} rig;

void rig_open(void);

/* Also checks that every frame's buffer came back. */
void rig_close(void);

/* Whether a datagram came of it. That is released by the next input, unless its `buffer` is
 * cleared. The frame is copied to a block of its exact size, for ASan to guard. */
bool rig_input(struct frame frame);

/* The frame must raise that counter by one and deliver nothing. */
void rig_expect_counted(struct frame frame, enum bora_port_counter counter);

/* Sends as a queue does. If the route is READY, `sent` (which may be NULL) gets the frame. */
enum bora_route rig_send(uint32_t to, const void *payload, uint32_t size, struct frame *sent);

/* Moves time on, polling the queues at their deadlines only. Returns how many datagrams came. */
unsigned rig_advance(bora_duration ns);

/* Takes the backlog's next frame. Its size is 0 if there is none. */
struct frame rig_output(void);

/* Takes all of them, and returns how many. */
unsigned rig_drain(void);

/* Over both queues. */
uint64_t rig_count(enum bora_port_counter counter);
