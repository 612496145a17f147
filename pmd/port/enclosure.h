/* Bytes that go with a datagram by reference, and stay where they are. Only shm carries them. */
#pragma once

#include "pmd/port/buffer.h"

#define BORA_MAX_ENCLOSING 192 /* the largest datagram that has an enclosure */

struct bora_enclosure {
    struct bora_buffer *buffer; /* whose home is a region; the port takes a reference */
    const uint8_t *bytes;
    uint32_t size;
};

enum bora_enclosing {
    BORA_ENCLOSING_TAKEN,    /* sent, or dropped and counted */
    BORA_ENCLOSING_FULL,     /* try again later */
    BORA_ENCLOSING_DECLINED, /* send a copy instead */
};

enum bora_opening {
    BORA_OPENING_DONE,
    BORA_OPENING_EARLY,   /* control has yet to map its memory */
    BORA_OPENING_INVALID, /* there is none, or it lies outside its region */
};

/* Any thread that holds a received datagram's buffer. The bytes last as long as that does. A faulty
 * sender can change them meanwhile, so each length in them must be read once, and then checked. */
enum bora_opening bora_enclosure_open(const struct bora_buffer *datagram, const uint8_t **bytes,
                                      uint32_t *size);
