/* An external buffer, as in DPDK: bytes that go with a datagram by reference, and stay where they
 * are. Only shm carries them. */
#pragma once

#include "pmd/port/buffer.h"

#define BORA_MAX_DATAGRAM_WITH_EXTERNAL 192 /* bytes in such a datagram itself */

struct bora_external_buffer {
    struct bora_buffer *buffer; /* whose home is a region; the port takes a reference */
    const uint8_t *bytes;
    uint32_t size;
};

enum bora_external_send {
    BORA_EXTERNAL_TAKEN,    /* sent, or dropped and counted */
    BORA_EXTERNAL_FULL,     /* try again later */
    BORA_EXTERNAL_DECLINED, /* send a copy instead */
};

enum bora_external_lookup {
    BORA_EXTERNAL_FOUND,
    BORA_EXTERNAL_UNMAPPED, /* control has yet to map its memory */
    BORA_EXTERNAL_INVALID,  /* there is none, or it lies outside its region */
};

/* Any thread that holds a received datagram's buffer. The bytes last as long as that does. A faulty
 * sender can change them meanwhile, so each length in them must be read once, and then checked. */
enum bora_external_lookup bora_external_buffer_find(const struct bora_buffer *datagram,
                                                    const uint8_t **bytes, uint32_t *size);
