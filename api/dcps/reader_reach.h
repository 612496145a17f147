/* Whether a writer reaches one particular reader, which its count of matches cannot tell. For
 * application threads that have the writer pinned, outside inline callbacks. */
#pragma once

#include "api/dcps/writer.h"

/* Whether what the writer writes next will arrive at that reader. If the GUID is a participant's,
 * whether it will at all the matched readers there, and there is one. It asks the worker. */
bool bora_writer_reaches(struct bora_dcps_writer *writer, bora_guid reader);

/* Waits until `test` gives something other than 0, and returns that, -ETIMEDOUT or -EIDRM. It is
 * tried at each event of the writer's, and now and then, for what discovery tells no writer. */
int bora_writer_await(struct bora_dcps_writer *writer, int (*test)(void *argument), void *argument,
                      bora_duration timeout);

/* What is left now of a timeout that began at `began`. */
static inline bora_duration bora_timeout_left(const bora_engine *engine, bora_time began,
                                              bora_duration timeout)
{
    return timeout == BORA_FOREVER || timeout <= 0
               ? timeout
               : timeout - bora_elapsed(began, bora_time_of(engine));
}
