/* What the ways of writing share. The writer is pinned. */
#pragma once

#include "api/dcps/entities.h"

/* Replaces BORA_TIMESTAMP_NOW. -EINVAL if RTPS cannot carry it. */
static inline int bora_resolve_timestamp(const struct bora_dcps_writer *writer,
                                         bora_timestamp *timestamp)
{
    if (*timestamp == BORA_TIMESTAMP_NOW)
        *timestamp = bora_wall_time(writer->core.simulation);
    else if (*timestamp != BORA_TIMESTAMP_NONE &&
             (*timestamp < 0 || *timestamp > BORA_LAST_TIMESTAMP))
        return bora_refuse(-EINVAL, "RTPS can only carry timestamps from 1970 to 2106");
    return 0;
}

static inline int bora_explain_write(struct bora_dcps_writer *writer, int result)
{
    return bora_likely(result == 0)
               ? 0
               : bora_writer_explain(writer, result,
                                     "the writer stayed full for max_blocking_time");
}

static inline void bora_label_change(struct bora_change *change, size_t size,
                                     bora_timestamp timestamp)
{
    change->size = (uint32_t)size;
    change->timestamp = timestamp;
    change->traits = 0;
}

/* Pads a payload that the change holds, and labels it. */
void bora_label_payload(struct bora_change *change, size_t size, struct bora_key key,
                        bora_timestamp timestamp);
