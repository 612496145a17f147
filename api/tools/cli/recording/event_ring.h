/* A ring of events with one producer and one consumer, neither of which ever waits for the other.
 * It is shared across fork(), so either may be a process that is stopped or killed at any point. */
#pragma once

#include "api/tools/cli/recording/event.h"

struct cli_event_ring;

/* It holds `capacity` bytes, and any one event while it is empty. Only the memory that a backlog
 * reaches is ever resident. NULL after a message. */
struct cli_event_ring *cli_event_ring_create(size_t capacity);
void cli_event_ring_destroy(struct cli_event_ring *ring);

/* The producer's. Copies an event of at most BORA_MAX_PAYLOAD_SIZE bytes. False if that would leave
 * less than `spare` bytes free. */
bool cli_event_ring_put(struct cli_event_ring *ring, const struct cli_event *event, size_t spare);

/* The consumer's. The first gives the oldest event, or NULL, and the second removes that. */
const struct cli_event *cli_event_ring_peek(struct cli_event_ring *ring);
void cli_event_ring_pop(struct cli_event_ring *ring);
