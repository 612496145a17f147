/* Turns changes into submessages, in fragments where they do not fit a datagram. */
#pragma once

#include "engine/protocol/fragment_size.h"

/* One turn of a writer: it ends when its bytes have been sent, or when the port is full. */
struct bora_turn {
    struct bora_context *context;
    struct bora_stateful_writer *writer; /* NULL for a stateless one */
    uint32_t entity;
    int64_t bytes_left;
};

/* Whether a change can go as one DATA. */
static inline bool bora_fits(uint32_t max_datagram, const struct bora_change *change)
{
    return change->size <= bora_payload_room(max_datagram, change, BORA_DATA_HEADER_SIZE);
}

/* How a change goes in fragments on one path. */
struct bora_fragmentation {
    uint32_t fragments;
    uint32_t per_datagram;
    uint32_t fragment_size;
};

struct bora_fragmentation bora_fragment_change(const struct bora_turn *turn,
                                               const struct bora_change *change,
                                               uint32_t max_datagram);

/* Fragments that go in one submessage. They are numbered from 1, and the count may run past the
 * last. A count of 0 stands for the whole change, as a DATA. */
struct bora_fragment_range {
    uint32_t first;
    uint32_t count;
};

/* Each of these is false if the turn ended first, and can then be called again to go on. */
bool bora_transmit_range(struct bora_turn *turn, const struct bora_target *target,
                         const struct bora_change *change, struct bora_fragment_range range);
bool bora_transmit_change(struct bora_turn *turn, const struct bora_target *target,
                          const struct bora_change *change, uint32_t *fragments_sent);

/* All that first transmissions to one address need, compiled when the writer's readers change. */
struct bora_send_plan {
    struct bora_target target;
    uint32_t reader; /* the entity id that they name */
    uint32_t room;   /* for the payload of a change without traits, and too small to lend */
};

static inline void bora_send_plan_compile(struct bora_send_plan *plan, struct bora_target target)
{
    uint32_t room =
        bora_payload_room(target.max_datagram, &(struct bora_change){0}, BORA_DATA_HEADER_SIZE);
    *plan = (struct bora_send_plan){target, bora_target_entity(&target),
                                    (uint32_t)bora_min(room, BORA_LARGE_PAYLOAD - 1)};
}

/* As bora_transmit_change(), for `*next` and all that follow it, as many to a datagram as fit. */
bool bora_transmit_changes(struct bora_turn *turn, const struct bora_send_plan *plan,
                           struct bora_change **next, uint32_t *fragments_sent);

/* Says that `first` up to but not including `end` will never come. False if the port is full. */
bool bora_transmit_gap(struct bora_turn *turn, const struct bora_target *target, uint64_t first,
                       uint64_t end, enum bora_counter_id reason);

/* Any other submessage, whatever is left of the turn. Fills in the entity ids. */
bool bora_transmit(struct bora_turn *turn, const struct bora_target *target,
                   struct bora_submessage *submessage);
