/* Sample identities, between the application's form and the wire's. For a writing thread that has
 * the writer pinned. */
#pragma once

#include "api/dcps/writer.h"

#include <bora/identity.h>

/* What a change must have to spare. `identities` may be NULL. */
static inline size_t bora_room_for(const bora_sample_identities *identities)
{
    return identities ? BORA_IDENTITIES_SIZE : 0;
}

/* bora_data_writer_finish() for a labelled change, which also sets bora_last_error(). `identities`
 * and `sequence` may be NULL. */
int bora_writer_finish_with(struct bora_dcps_writer *writer, struct bora_change *change,
                            const bora_sample_identities *identities, uint64_t *sequence);
