/* IP reassembly (RFC 791) of UDP packets, each fragment copied once into one contiguous buffer.
 * Fragments come in any order and may repeat; any other overlap ends the datagram. For queue 0. */
#pragma once

#include "pmd/net/packet.h"
#include "pmd/port/pool.h"

#define BORA_REASSEMBLY_SLOTS 16
#define BORA_REASSEMBLY_RANGES 64
#define BORA_REASSEMBLY_TIMEOUT_NS (500 * BORA_MILLISECOND)

/* A sender's 16-bit identification can wrap well within the timeout, and only the UDP checksum
 * would then tell old fragments from new (RFC 4963). So a datagram also expires once this many
 * later ones have begun. */
#define BORA_REASSEMBLY_DISTANCE 256

struct bora_partial {
    uint64_t addresses;
    uint16_t id;
    uint16_t range_count;
    uint32_t size; /* 0 until the last fragment has come */
    uint32_t serial;
    bora_time expiry;
    struct bora_buffer *buffer;
    struct bora_pool *pool;
    struct bora_range {
        uint16_t start;
        uint16_t end;
    } ranges[BORA_REASSEMBLY_RANGES]; /* what has come: ascending, and never adjacent */
};

struct bora_reassembly {
    bora_time deadline;
    unsigned count;
    uint32_t serial;
    bora_counter *counters;
    struct bora_partial partials[BORA_REASSEMBLY_SLOTS]; /* the first `count` are in use */
    struct bora_pool small;
    struct bora_pool large;
};

/* On zeroed memory. After -ENOMEM it must still be destroyed. */
int bora_reassembly_init(struct bora_reassembly *reassembly, bora_counter *counters);
void bora_reassembly_destroy(struct bora_reassembly *reassembly);

/* Copies a fragment, or counts why not. If that completes the packet, returns true with `packet`
 * describing the whole, and sets the `buffer` and `supply` of `datagram`. */
bool bora_reassembly_add(struct bora_reassembly *reassembly, struct bora_packet *packet,
                         struct bora_datagram *datagram, bora_time now);

/* Due at `deadline`. */
void bora_reassembly_tick(struct bora_reassembly *reassembly, bora_time now);
