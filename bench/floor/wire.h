/* The barest way to move frames over a port: no protocol and no checksums. One wire, one thread. */
#pragma once

#include "pmd/port/spec.h"

/* Ethernet, IP, UDP, and RTPS with a timestamp and one DATA_FRAG. */
#define BORA_FLOOR_FRAGMENT_OVERHEAD 110

/* What the benchmark writes in each frame. The rest is whatever the buffer held. */
typedef uint64_t bora_floor_tag;

struct bora_floor_burst {
    unsigned count;
    uint64_t bytes;
    bora_floor_tag last;
};

struct bora_floor_wire {
    /* Polls once. With `echo`, sends every frame straight back. */
    struct bora_floor_burst (*receive)(bool echo);

    /* Sends up to `count` (at most BORA_BURST) frames, and returns how many. */
    unsigned (*send)(bora_floor_tag tag, unsigned count);

    /* Returns when it wants to be called again. */
    bora_time (*maintain)(bora_time now);

    void (*close)(void);
};

struct bora_floor_config {
    struct bora_spec spec;
    uint32_t size;      /* of a whole Ethernet frame, without its CRC */
    bool listens;       /* pong and sub, which the other two send to */
    size_t sample_size; /* DPDK only; if not 0, samples of this size are copied and summed */
    uint32_t peer;      /* udp: only; 0 for the interface's own address */
};

/* NULL on failure. */
struct bora_floor_wire *bora_floor_open_dpdk(const struct bora_floor_config *config,
                                             struct bora_error *error);
struct bora_floor_wire *bora_floor_open_udp(const struct bora_floor_config *config,
                                            struct bora_error *error);
struct bora_floor_wire *bora_floor_open_shm(const struct bora_floor_config *config,
                                            struct bora_error *error);
