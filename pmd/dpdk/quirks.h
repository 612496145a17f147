/* What DPDK's drivers do differently, and do not report. quirks.c names the source of each. */
#pragma once

#include <stdbool.h>

enum bora_interrupt_kind {
    BORA_INTERRUPT_PLAIN,        /* an eventfd; on while the worker sleeps */
    BORA_INTERRUPT_DRIVER_READS, /* the driver must read the descriptor, when it turns it off */
    BORA_INTERRUPT_NEVER_OFF,    /* turning one off silences another queue's */
    BORA_INTERRUPT_RENEWED,      /* the NIC shows a lone frame only while its interrupt is on */
};

struct bora_quirks {
    const char *driver;
    const char *key; /* "name=value", given to the driver unless the user has that key; or NULL */
    enum bora_interrupt_kind interrupts;
    bool no_link_events;
    bool pauses;             /* it asks for PAUSE frames at each start */
    bool drops_without_link; /* so it has no old frames to send when the link returns */
    bool power_of_two_buffers;
    bool bifurcated;       /* the kernel keeps its interface on the NIC */
    bool virtual_function; /* it is told that it has all multicast, trusted or not */
    bool list_has_gap;     /* no multicast is received while the list is replaced */
    bool keeps_addresses;  /* removing some of its further addresses loses others */
    unsigned list_room;    /* it silently ignores the rest of a longer list; 0 if it refuses one */
};

/* By the name in rte_eth_dev_info. Never NULL. */
const struct bora_quirks *bora_quirks_of(const char *driver);
