/* A DataReader. reader.c creates and changes one, and read.c gets samples out of it. */
#pragma once

#include "api/dcps/endpoint.h"
#include "api/dcps/filtered_topic.h"
#include "engine/runtime/data_reader.h"

struct bora_dcps_reader {
    struct bora_dcps_entity entity;
    bora_duration watchdog;
    bora_status_callback *on_deadline;
    struct bora_dcps_filter filter;                  /* the worker's once enabled */
    struct bora_dcps_filtered_topic *filtered_topic; /* or NULL; constant */

    /* Constant. */
    alignas(BORA_CACHE_LINE) const bora_type *type;
    bora_reader *handle;
    bora_sample_callback *on_sample;
    void *context;
    bool instance_events;
    bool in_subscriber;
    /* Set once a waitset has a condition that a read or take can make true. Relaxed: the reader's
     * lock orders it. */
    _Atomic bool notifies_on_access;
    struct bora_data_reader core;
};

/* 0, or -EINVAL unless the entity is a reader that holds samples and `states` are bora_state bits.
 */
int bora_check_states(const struct bora_dcps_entity *entity, uint32_t states);

/* For a reader that is enabled, and stays pinned until the sample is given back. Takes one as
 * bora_take_loans() does, but a deletion waits for the pin where a loan would make it fail. */
int bora_reader_borrow(struct bora_dcps_reader *reader, bora_loan *loan);
void bora_reader_give_back(struct bora_dcps_reader *reader, const bora_loan *loan);
