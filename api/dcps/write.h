/* What the ways of writing share. The writer is pinned. */
#pragma once

#include "api/dcps/entity.h"

/* -EINVAL if RTPS cannot carry the timestamp. */
static inline int bora_take_write_times(struct bora_dcps_writer *writer, bora_timestamp timestamp,
                                        struct bora_write_times *stamp)
{
    if (timestamp != BORA_TIMESTAMP_NOW && timestamp != BORA_TIMESTAMP_NONE &&
        (timestamp < 0 || timestamp > BORA_LAST_TIMESTAMP))
        return bora_refuse(-EINVAL, "RTPS can only carry timestamps from 1970 to 2106");
    *stamp = bora_write_times(&writer->core.clock, timestamp == BORA_TIMESTAMP_NOW
                                                       ? BORA_TIME_OF_WRITE
                                                       : (bora_wall_time){timestamp});
    return 0;
}

static inline int bora_write_result(struct bora_dcps_writer *writer, int result)
{
    return bora_likely(result == 0)
               ? 0
               : bora_writer_failure(writer, result,
                                     "the writer stayed full for max_blocking_time");
}

/* Pads a payload that the change holds, and labels it. */
void bora_label_payload(struct bora_change *change, size_t size, struct bora_key key,
                        const struct bora_write_times *stamp);
