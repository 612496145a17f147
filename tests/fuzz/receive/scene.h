/* An engine with two workers, whose readers and writers of every kind are matched with a peer's.
 * The peer then falls silent, and a fuzzer speaks in its name. Every scene starts the same. */
#pragma once

#include "pmd/os/time.h"

#include <stddef.h>
#include <stdint.h>

#define SCENE_METATRAFFIC_PORT 7410
#define SCENE_USER_PORT 7411

struct example {
    size_t size;
    uint8_t bytes[1400]; /* which two of them fit in */
};

void scene_open(void);

/* Gives the engine a datagram from the peer's address. */
void scene_receive(uint16_t udp_port, const void *bytes, size_t size);

/* Lets the application act and time pass, as the low six bits say. Returns the time. */
bora_time scene_go_on(uint8_t control);

/* Aborts unless a newcomer is still served, and everything is given back at the end. */
void scene_close(void);

/* Records what the peer would have gone on to send. Call it once, with no scene open. */
void scene_rehearse(void);

/* One of those messages, or of a stranger's. Neighbouring numbers were sent one after another. */
struct example scene_example(uint64_t number);
