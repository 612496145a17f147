/* A durability service's reader, which acknowledges a sample only once the service has stored it.
 * Its writers are all remote. The state is the worker's, unless marked. */
#pragma once

#include "engine/protocol/stateful_reader.h"

struct bora_data_reader;

struct bora_unacknowledged {
    struct bora_link writers; /* matched writers that have such samples; needs bora_list_init() */
    uint64_t weight;
    uint64_t weight_at_checkpoint;
    _Atomic bool any; /* any thread reads; relaxed, as it is only a hint that is read again */
};

/* Its stateful reader's `deliver`. */
enum bora_delivery bora_service_reader_deliver(struct bora_stateful_reader *protocol,
                                               struct bora_stream *stream,
                                               struct bora_sample *sample,
                                               struct bora_context *context);

/* Application threads; see <bora/durability.h>. Each waits for the worker. */
bool bora_service_reader_checkpoint(struct bora_data_reader *reader);
void bora_service_reader_acknowledge(struct bora_data_reader *reader);
