/* Waiting for a durability service, for a thread that has the writer pinned. */
#pragma once

#include "api/dcps/writer.h"

/* bora_data_writer_wait_done(), but a TRANSIENT or PERSISTENT writer also waits for a service if
 * there is one, if it has had one, or if one could still be discovered. Sets bora_last_error(). */
int bora_writer_wait_delivered(struct bora_dcps_writer *writer, bora_duration timeout,
                               bool lingering);
