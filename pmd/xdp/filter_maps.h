/* What the XDP program and the port share. It is compiled for both, so it has only kernel types. */
#pragma once

#include <linux/types.h>

#define BORA_XDP_QUEUES 16
#define BORA_XDP_FALLBACKS 8

/* An address whose datagrams are Bora's. Network byte order. */
struct bora_xdp_target {
    __be32 ip;
    __be16 udp_port;
    __u16 zero;
};

/* While a sender falls back, all its datagrams go through the kernel, so that they stay in order.
 */
struct bora_xdp_fallback {
    __u64 until;     /* the earliest end of the fallback; 0 if there is none */
    __u32 caught_up; /* the port's count when the last one went */
};

/* For one target. Senders share these by hash. Only the program uses them. */
struct bora_xdp_fallbacks {
    struct bora_xdp_fallback senders[BORA_XDP_FALLBACKS];
};

/* Mapped into the port. While the two counts differ, another program on this host may have joined a
 * group without control knowing, and so all multicast goes through the kernel, in both directions.
 */
struct bora_xdp_state {
    __u32 heard;   /* queue 0 raises it on hearing from such a program */
    __u32 checked; /* its value when control last began to read the host's memberships */
    __u32 mtu;
    /* Senders finish their checksums. Control sets it once, for a link that has a speed, and a
     * queue that finds otherwise clears it. Relaxed: it guards no other data. */
    __u32 is_wire;
    /* How often queue 0 has found the kernel's sockets empty. It changes all the time. */
    _Alignas(64) __u32 caught_up;
};
