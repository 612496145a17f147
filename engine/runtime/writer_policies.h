/* The policies that a writer's worker carries out: deadline, lifespan and liveliness. The worker
 * only, but for setting up. */
#pragma once

#include "engine/history/aging.h"
#include "engine/protocol/liveliness.h"
#include "engine/protocol/writer_history.h"
#include "engine/wire/qos.h"

struct bora_data_writer;

struct bora_writer_policies {
    bora_duration lifespan; /* 0: none */
    struct bora_aging deadlines;
    struct bora_liveliness_monitor liveliness; /* of the manual kinds only */
    struct bora_trie instances;                /* instances with a deadline, by key */
    struct bora_timer expiry;
};

void bora_writer_policies_init(struct bora_data_writer *writer, const struct bora_endpoint_qos *qos,
                               uint64_t seed);

/* Takes on the policies that can change. */
void bora_writer_policies_update(struct bora_data_writer *writer,
                                 const struct bora_endpoint_qos *qos, struct bora_context *context);

/* Frees a bounded amount; true once nothing is left. */
bool bora_writer_policies_close(struct bora_data_writer *writer, struct bora_context *context);

/* For each change that ends its instance, and with a deadline for all. */
void bora_writer_policies_note(struct bora_data_writer *writer, const struct bora_change *change,
                               struct bora_context *context);

/* With a lifespan, after sending. */
void bora_writer_policies_await_expiry(struct bora_data_writer *writer,
                                       struct bora_context *context);
