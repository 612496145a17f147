/* Reads an RTPS message in place, by the receiver's rules (RTPS 2.5, 8.3.4). The bytes may come
 * from anyone; nothing outside them is read. Any thread. */
#pragma once

#include "engine/base/counters.h"
#include "engine/wire/submessage.h"

/* Why parsing stopped. Each fault is also the id of its counter. */
enum bora_parse_result {
    BORA_PARSED = -1,
    BORA_PARSE_END = -2,
    BORA_PARSE_NOT_RTPS = BORA_COUNT_NOT_RTPS,
    BORA_PARSE_BAD_VERSION = BORA_COUNT_BAD_VERSION,
    BORA_PARSE_TRUNCATED = BORA_COUNT_TRUNCATED,
    BORA_PARSE_BAD_SEQUENCE = BORA_COUNT_BAD_SEQUENCE,
    BORA_PARSE_BAD_INLINE_QOS = BORA_COUNT_BAD_INLINE_QOS,
    BORA_PARSE_BAD_FLAGS = BORA_COUNT_BAD_FLAGS,
    BORA_PARSE_BAD_FRAGMENT = BORA_COUNT_BAD_FRAGMENT,
};

/* What the header and the INFO submessages have said so far. */
struct bora_envelope {
    struct bora_prefix source;
    struct bora_prefix destination; /* meaningful if `directed` */
    int64_t timestamp;              /* or BORA_NO_TIMESTAMP */
    uint16_t vendor;
    bool directed;
};

struct bora_parser {
    const uint8_t *current; /* the submessage last returned, which ends at `next` */
    const uint8_t *next;
    const uint8_t *end;
    unsigned skipped; /* submessages of unknown kinds */
};

enum bora_parse_result bora_parse_header(struct bora_parser *parser, struct bora_envelope *envelope,
                                         const uint8_t *datagram, size_t size);

/* Finds the next submessage for an endpoint. After a fault the rest of the message is void, and
 * what was returned before it stands. */
enum bora_parse_result bora_parse_next(struct bora_parser *parser, struct bora_envelope *envelope,
                                       struct bora_submessage *submessage);

/* Parses again the bytes from `current` to `next`, or a copy of them, on another thread. */
void bora_parse_again(const uint8_t *bytes, size_t size, struct bora_submessage *submessage);

/* The sender named in a message's header, in place; NULL if it is no RTPS message. */
static inline const struct bora_prefix *bora_message_source(const uint8_t *datagram, size_t size)
{
    if (size < BORA_HEADER_SIZE || memcmp(datagram, "RTPS", 4) != 0)
        return NULL;
    return (const struct bora_prefix *)(datagram + BORA_HEADER_SIZE - BORA_PREFIX_SIZE);
}
