/* A TRANSIENT or PERSISTENT sample can reach a reader from its writer, and from each durability
 * service, in any order. This lets it in once, and never after a newer one of its instance.
 *
 * A reader forgets an instance that has neither writers nor samples, and a service that restarts
 * would then deliver it again. So what each has had is remembered apart from it. Everything here
 * belongs to the reader's worker. */
#pragma once

#include "engine/protocol/stateful_reader.h"

struct bora_admission;

struct bora_durable_order {
    struct bora_trie records;
    struct bora_link by_age[2]; /* oldest first; the second has those of disposed instances */
    uint32_t counts[2];

    struct bora_link services; /* their matched writers */
    bora_time holds_until;     /* for a service's history to come first; zero once it has */
    struct bora_timer hold_timer;
};

/* Any thread. A reader that `keeps_several` samples of an instance gets those of a service before
 * those of running writers, which are newer. It waits a short while for one to be discovered. */
void bora_durable_order_init(struct bora_durable_order *order, bool keeps_several, bora_time now,
                             uint64_t seed);

/* Frees a bounded amount. True once nothing is left. */
bool bora_durable_order_close(struct bora_admission *admission, struct bora_context *context);

/* For a sample of a `durable` matched writer, in the local encoding. If the reader should have it,
 * this passes it to `admit`, under its original writer's GUID and sequence number. */
enum bora_delivery bora_admit_durable(
    struct bora_stream *stream, struct bora_sample *sample, struct bora_context *context,
    enum bora_delivery (*admit)(struct bora_stream *, struct bora_sample *, struct bora_context *));

/* A sample that is staged is judged only by this, as it enters. Its set may yet be dropped, and
 * would break if a member were missing. True if the reader should have it. */
bool bora_durable_order_accepts(struct bora_matched_writer *writer, const struct bora_sample *entry,
                                struct bora_context *context);
