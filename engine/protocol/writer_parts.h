/* How the parts of the stateful writer call each other. */
#pragma once

#include "engine/protocol/stateful_writer.h"

/* One turn of a writer: it ends when this much has been sent, or when the port is full. */
struct bora_turn {
    struct bora_context *context;
    struct bora_stateful_writer *writer;
    int64_t bytes_left;
};

static inline struct bora_target bora_reader_target(const struct bora_reader_proxy *proxy)
{
    return (struct bora_target){proxy->writer->origin, proxy->unicast, &proxy->guid};
}

/* A volatile reader may be sent nothing that it has acknowledged, or that predates it. */
static inline uint64_t bora_reader_first_relevant(const struct bora_reader_proxy *proxy)
{
    return proxy->wants_history ? 1 : proxy->acknowledged + 1;
}

/* transmit.c. Each is false if the turn ended first, and can then be called again to go on. */
bool bora_transmit_change(struct bora_turn *turn, const struct bora_target *target,
                          const struct bora_change *change, uint32_t *fragments_sent);
bool bora_transmit_fragments(struct bora_turn *turn, const struct bora_target *target,
                             const struct bora_change *change, struct bora_number_set *numbers);
bool bora_transmit_heartbeat(struct bora_turn *turn, const struct bora_target *target,
                             uint64_t first_relevant, uint64_t last);
bool bora_transmit_gap(struct bora_turn *turn, const struct bora_target *target, uint64_t first,
                       uint64_t end);

/* fan_out.c: chooses the fewest destinations that reach every remote reader. */
void bora_fan_out_plan(struct bora_stateful_writer *writer);

/* follow.c: feeds local readers, and history to best-effort late joiners. False if more is left. */
bool bora_follow(struct bora_turn *turn);

/* repair.c */
bool bora_repair(struct bora_turn *turn);
void bora_repair_attach(struct bora_reader_proxy *proxy, struct bora_context *context);
void bora_repair_probe(struct bora_timer *timer, struct bora_context *context);
/* After a proxy's `acknowledged` has changed, or the set of proxies. */
void bora_repair_review(struct bora_stateful_writer *writer, struct bora_context *context);
