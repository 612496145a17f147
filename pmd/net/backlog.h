/* Copies of Ethernet frames that a queue sends later, oldest first: its own ARP, IGMP and ICMP, and
 * datagrams that wait for ARP to resolve their next hop. For the queue's thread.
 *
 * Unlike in pmd/port/tx_buffer.h these hold none of the port's frames, and may leave out of order,
 * so a neighbour that never answers delays no other. */
#pragma once

#include "pmd/port/port.h"

#define BORA_BACKLOG_SLOTS 128
#define BORA_BACKLOG_PER_HOP 32
#define BORA_BACKLOG_HOLD_NS BORA_SECOND

struct bora_backlog_frame {
    uint8_t *bytes;
    uint32_t size;
    uint32_t hop; /* the neighbour that a datagram is for; 0 in the stack's own frames */
    bool ready;   /* has its Ethernet destination */
    bora_time expiry;
};

struct bora_backlog {
    unsigned count;
    unsigned ready;
    bora_counter *counters;
    struct bora_backlog_frame frames[BORA_BACKLOG_SLOTS]; /* the unused ones keep their bytes */
    void *memory;
    size_t memory_size;
};

/* -ENOMEM. */
int bora_backlog_init(struct bora_backlog *backlog, uint32_t max_frame, bora_counter *counters);
void bora_backlog_destroy(struct bora_backlog *backlog);

/* Both return room for the caller to fill at once, or NULL, having counted the drop. A full backlog
 * gives up the datagram that has waited longest, so dead neighbours cannot shut out live ones. */
uint8_t *bora_backlog_add(struct bora_backlog *backlog, uint32_t size);
uint8_t *bora_backlog_hold(struct bora_backlog *backlog, uint32_t size, uint32_t hop,
                           bora_time now);

unsigned bora_backlog_count_for(const struct bora_backlog *backlog, uint32_t hop);

/* Makes every frame that waits for `hop` ready. */
void bora_backlog_resolve(struct bora_backlog *backlog, uint32_t hop, uint64_t mac);

/* Drops what has waited too long for a neighbour, and returns when to look again. */
bora_time bora_backlog_expire(struct bora_backlog *backlog, bora_time now);

/* The oldest frame that is ready, or NULL. */
struct bora_backlog_frame *bora_backlog_next(struct bora_backlog *backlog);

/* Removes a frame and counts it under `fate`. */
void bora_backlog_remove(struct bora_backlog *backlog, struct bora_backlog_frame *frame,
                         enum bora_port_counter fate);
