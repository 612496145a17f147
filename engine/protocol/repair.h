/* Sends again what readers have asked for. Readers that lack the same data share one multicast, and
 * a reader that asks without ever making progress is slowed down. For the writer's agent. */
#pragma once

#include "engine/protocol/transmit.h"

#define BORA_FRAGMENT_REQUESTS 24 /* as many as a Bora reader makes at once */
#define BORA_RECENT_REPAIRS 64

struct bora_reader_proxy;

struct bora_recent_repair {
    uint64_t hash;       /* of its multicast group, sequence number and fragment numbers */
    uint64_t at_ns : 63; /* of a bora_time */
    uint64_t shared : 1; /* it was multicast */
};

struct bora_fragment_request {
    uint64_t sequence;
    struct bora_number_set missing; /* emptied as it is served */
    bora_time served_at;
};

/* One reader's repairs. acknack_receive.c enters the requests. */
struct bora_repair {
    struct bora_link link; /* in the writer's `repairs` */
    struct bora_number_set requested;
    struct bora_number_set sent; /* lately, and so perhaps still on its way */
    bora_time sent_at;
    uint32_t largest; /* the largest change asked for since the reader last made progress */
    uint64_t bytes;   /* sent again since then, less a credit for the time that has passed */
    bora_time credited_at;
    struct bora_fragment_request *fragments; /* NULL until the first NACK_FRAG */
};

/* Has the writer's next turn send the reader its repairs, and a heartbeat if it wants one. */
void bora_repair_schedule(struct bora_reader_proxy *proxy, struct bora_context *context);

/* Serves the scheduled readers. False if the turn ended first. */
bool bora_repair_send(struct bora_turn *turn);
