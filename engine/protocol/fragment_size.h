/* How large a change's fragments are.
 *
 * A reader that has part of a sample can finish it only from fragments of the same size, and a path
 * may shrink at any time. So a change keeps one fragment size for all readers and all repairs,
 * small enough for any path, and each DATA_FRAG carries as many fragments as its own path has room
 * for. */
#pragma once

#include "engine/protocol/change.h"
#include "engine/protocol/context.h"

struct bora_stateful_writer;

/* The datagram size that a writer's fragments are cut to fill exactly. Zeroed at first, but
 * for `limit`. */
struct bora_fragment_sizing {
    uint16_t datagram;
    uint16_t former_datagram; /* for changes before `from` */
    uint32_t limit;           /* on a fragment, and on a change that goes whole; constant */
    uint64_t from;
    uint64_t newest_cut; /* no later change has been cut yet */
};

/* The payload that fits a datagram after a submessage header of that size. */
static inline uint32_t bora_payload_room(uint32_t datagram, const struct bora_change *change,
                                         size_t header_size)
{
    return (uint32_t)(datagram - BORA_MESSAGE_OVERHEAD - header_size -
                      bora_inline_qos_size(change->traits));
}

/* Always the same for one change. `writer` is NULL for a stateless one. */
uint32_t bora_fragment_size(struct bora_stateful_writer *writer, const struct bora_change *change,
                            const struct bora_context *context);
