/* Reads an RTPS message in place, by the receiver's rules (RTPS 2.5, 8.3.4). The bytes may come
 * from anyone; nothing outside them is read. Any thread. */
#pragma once

#include "engine/base/counters.h"
#include "engine/wire/submessage.h"
#include "engine/wire/timestamp.h"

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
    bora_wall_time timestamp;       /* or BORA_NO_TIMESTAMP */
    uint16_t vendor;
    bool directed;
};

static inline bool bora_envelope_is_for(const struct bora_envelope *envelope,
                                        const struct bora_prefix *participant)
{
    return !envelope->directed || bora_prefix_equal(&envelope->destination, participant);
}

struct bora_parser {
    const uint8_t *current; /* the submessage last returned, which ends at `next` */
    const uint8_t *next;
    const uint8_t *end;
    unsigned skipped; /* submessages of unknown kinds */
};

enum bora_parse_result bora_parse_header(struct bora_parser *parser, struct bora_envelope *envelope,
                                         const uint8_t *datagram, size_t size);

enum bora_parse_result bora_parse_any(struct bora_parser *parser, struct bora_envelope *envelope,
                                      struct bora_submessage *submessage);

/* The first word of a little-endian submessage with no other flag but these, less its length. */
#define BORA_PLAIN(kind, flags) ((kind) | ((flags) | BORA_FLAG_LITTLE_ENDIAN) << 8)

#define BORA_DATA_ENTITIES_AT 8 /* the reader's id, and then the writer's */

/* The fast path, which the instruction budgets need: a little-endian DATA without inline QoS,
 * perhaps after an INFO_TS. False, with nothing changed, for all else. */
static inline bool bora_parse_plain_sample(struct bora_parser *parser,
                                           struct bora_envelope *envelope,
                                           struct bora_submessage *submessage)
{
    enum {
        TIME_SIZE = 12,
        FIXED_SIZE = 24,
        SHORTEST = FIXED_SIZE + BORA_ENCAPSULATION_SIZE
    };
    const uint8_t *first = parser->next;
    if (parser->end - first < SHORTEST)
        return false;
    bool timed = bora_load32(first, true) == (BORA_PLAIN(BORA_INFO_TS, 0) | (TIME_SIZE - 4) << 16);
    const uint8_t *at = timed ? first + TIME_SIZE : first;
    uint32_t header = bora_load32(at, true), size = (header >> 16) + BORA_SUBMESSAGE_HEADER_SIZE;
    if ((uint16_t)header != BORA_PLAIN(BORA_DATA, BORA_FLAG_DATA) || size < SHORTEST ||
        size > (size_t)(parser->end - at) || bora_load16(at + 6, true) != FIXED_SIZE - 8)
        return false;
    uint64_t sequence = (uint64_t)bora_load32(at + 16, true) << 32 | bora_load32(at + 20, true);
    if (sequence - 1 >= BORA_MAX_SEQUENCE)
        return false;

    if (timed)
        envelope->timestamp = bora_timestamp_load(first + BORA_SUBMESSAGE_HEADER_SIZE, true);
    submessage->kind = BORA_DATA;
    submessage->reader = bora_load32(at + BORA_DATA_ENTITIES_AT, false);
    submessage->writer = bora_load32(at + BORA_DATA_ENTITIES_AT + 4, false);
    submessage->data.sequence = sequence;
    submessage->data.payload = at + FIXED_SIZE;
    submessage->data.size = size - FIXED_SIZE;
    submessage->data.traits = 0;
    submessage->data.key_hash = (struct bora_key){{0}};
    parser->current = at;
    parser->next = at + size;
    return true;
}

/* Finds the next submessage for an endpoint. After a fault the rest of the message is void, and
 * what was returned before it stands. */
static inline enum bora_parse_result bora_parse_next(struct bora_parser *parser,
                                                     struct bora_envelope *envelope,
                                                     struct bora_submessage *submessage)
{
    if (bora_parse_plain_sample(parser, envelope, submessage))
        return BORA_PARSED;
    return parser->next == parser->end ? BORA_PARSE_END
                                       : bora_parse_any(parser, envelope, submessage);
}

/* Parses again the bytes from `current` to `next`, or a copy of them, on another thread. */
void bora_parse_again(const uint8_t *bytes, size_t size, struct bora_submessage *submessage);

/* The sender named in a message's header, in place; NULL if it is no RTPS message. */
static inline const struct bora_prefix *bora_message_source(const uint8_t *datagram, size_t size)
{
    if (size < BORA_HEADER_SIZE || memcmp(datagram, "RTPS", 4) != 0)
        return NULL;
    return (const struct bora_prefix *)(datagram + BORA_HEADER_SIZE - BORA_PREFIX_SIZE);
}
