/* What the log, and errors, say of a user's endpoints. */
#pragma once

#include "engine/discovery/peer_name.h"
#include "engine/runtime/data_writer.h"

/* Has control log what the worker reports. Before the worker sees the endpoint. */
void bora_endpoint_log_init(struct bora_data_endpoint *endpoint);

/* Counts and logs the samples that a writer holds, unsent or unacknowledged, as it is deleted. Once
 * nobody writes to it, and not from an inline callback. */
void bora_log_abandoned(struct bora_data_writer *writer, enum bora_severity severity);

/* bora_name_peer() for a writing thread, which must not wait for control. It gives only the GUID if
 * control is busy. Not from an inline callback. */
struct bora_name bora_name_without_waiting(struct bora_data_endpoint *endpoint,
                                           const struct bora_rtps_guid *guid);

/* A shorter overrun may only be the host's noise, and is logged as information. */
#define BORA_ALARMING_OVERRUN (100 * BORA_MILLISECOND)
