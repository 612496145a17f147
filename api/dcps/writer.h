/* A DataWriter. writer.c creates, changes and deletes one, write.c writes its samples, and
 * write_instance.c manages its instances. These calls need the writer to be pinned. */
#pragma once

#include "api/dcps/endpoint.h"
#include "engine/runtime/data_writer.h"

struct bora_dcps_writer {
    struct bora_dcps_entity entity;
    struct bora_flow_control flow;
    bora_duration linger;
    bool disposed_all; /* only for the thread that deletes it */
    bora_status_callback *on_deadline;
    void *context;
    /* Fingerprints of the requesters that it is known to reach; see reader_reach.c. Each stands
     * alone, so they are relaxed. */
    _Atomic uint64_t reached[64];
    _Atomic uint32_t next_reached;

    /* Constant once enabled. */
    alignas(BORA_CACHE_LINE) const bora_type *type;
    bora_representation representation; /* as announced */
    /* What samples are serialised as. If the writer `adapts`, control stores it at any time; see
     * bora_encoding_count(). */
    _Atomic uint32_t version;
    bool adapts;
    size_t max_payload_size;
    size_t max_change_size;
    bool coherent;
    struct bora_data_writer core;
};

/* Control may change the version at any time, so read it only once for each sample. */
static inline bora_representation bora_version_to_write(const struct bora_dcps_writer *writer)
{
    return (bora_representation)atomic_load_explicit(&writer->version, memory_order_relaxed);
}

/* bora_writer_create(), for any topic that is pinned, even a built-in one. */
int bora_writer_add(struct bora_dcps_topic *topic, const bora_writer_options *options,
                    bora_writer **handle);

/* For deletion: unregisters and disposes every instance. False if there was nothing to dispose. */
bool bora_writer_dispose_all(struct bora_dcps_writer *writer);

/* Sets bora_last_error() for a failed write or wait, naming any reader that held the writer back.
 * Returns `result`. */
int bora_writer_failure(struct bora_dcps_writer *writer, int result, const char *timeout_message);

/* Reads the clocks for a write. -EINVAL if RTPS cannot carry `timestamp`. */
static inline int bora_take_write_times(struct bora_dcps_writer *writer, bora_timestamp timestamp,
                                        struct bora_write_times *times)
{
    if (timestamp != BORA_TIMESTAMP_NOW && timestamp != BORA_TIMESTAMP_NONE &&
        (timestamp < 0 || timestamp > BORA_LAST_TIMESTAMP))
        return bora_refuse(-EINVAL, "RTPS can only carry timestamps from 1970 to 2106");
    *times = bora_write_times(&writer->core.clock, timestamp == BORA_TIMESTAMP_NOW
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

/* Pads the payload in `change` to a multiple of 4 bytes, and sets the change's size, key and
 * times. */
void bora_label_payload(struct bora_change *change, size_t size, struct bora_key key,
                        const struct bora_write_times *times);
