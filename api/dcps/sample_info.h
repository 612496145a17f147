/* Turns a sample in a reader's history into the application's bora_sample_info and bora_loan. */
#pragma once

#include "api/dcps/reader.h"

_Static_assert((int)BORA_NOT_READ == BORA_STATE_NOT_READ && (int)BORA_NEW == BORA_STATE_NEW &&
                   (int)BORA_NOT_ALIVE_NO_WRITERS == BORA_STATE_NO_WRITERS,
               "the engine's states are the application's");

/* If `states` has no sample state, adds them all; likewise for view and instance states. */
static inline uint32_t bora_complete_states(uint32_t states)
{
    return states | (states & BORA_SAMPLE_STATES ? 0 : BORA_SAMPLE_STATES) |
           (states & BORA_VIEW_STATES ? 0 : BORA_VIEW_STATES) |
           (states & BORA_INSTANCE_STATES ? 0 : BORA_INSTANCE_STATES);
}

static inline bool bora_has_data(const struct bora_sample *entry)
{
    return entry->size && !(entry->traits & BORA_KEY_ONLY);
}

/* Fills the part of the info that does not depend on the sample's instance. */
static inline void bora_describe_sample(const struct bora_sample *sample, bora_sample_info *info)
{
    *info = (bora_sample_info){.sequence = sample->sequence,
                               .source_time = sample->source_time.ns,
                               .receive_time = (int64_t)sample->receive_time.ns,
                               .write_time = sample->write_time.ns,
                               .lost = sample->lost};
    bora_guid_store(info->writer.bytes, &sample->writer);
    memcpy(info->key_hash, &sample->key_hash, sizeof info->key_hash);
}

static inline void bora_describe_entry(const struct bora_sample *entry,
                                       struct bora_selection_info standing, bora_sample_info *info)
{
    bora_describe_sample(entry, info);
    info->instance = entry->instance->handle;
    info->sample_state = standing.states & BORA_SAMPLE_STATES;
    info->view_state = standing.states & BORA_VIEW_STATES;
    info->instance_state = standing.states & BORA_INSTANCE_STATES;
    info->disposed_generation = bora_life_disposed_count(entry->life);
    info->no_writers_generation = bora_life_no_writers_count(entry->life);
    info->sample_rank = standing.sample_rank;
    info->generation_rank = standing.generation_rank;
    info->absolute_generation_rank = standing.absolute_generation_rank;
    if (bora_likely(!(entry->traits & BORA_NOT_ALIVE)))
        return;
    /* An untyped reader keeps no instance state, so the state is taken from the sample itself. */
    bool disposed = entry->traits & BORA_DISPOSED;
    if (!(entry->traits & BORA_ENTRY_STATE_CHANGE))
        info->instance_state = disposed ? BORA_NOT_ALIVE_DISPOSED : BORA_NOT_ALIVE_NO_WRITERS;
    if (!bora_has_data(entry))
        info->kind = disposed ? BORA_SAMPLE_DISPOSED : BORA_SAMPLE_UNREGISTERED;
}

/* The serialised key of a sample without data, or NULL if it is not known. */
static inline const void *bora_key_of(const struct bora_sample *entry, size_t *size)
{
    *size = entry->size ? entry->size : entry->instance->key_size;
    return !*size ? NULL : entry->size ? entry->payload : entry->instance->key;
}

/* The `handle` of a loan that ends with its callback. It is negative, unlike the address that any
 * other loan has, so that returning it does nothing. */
static inline void *bora_callback_loan_handle(const struct bora_sample *sample)
{
    return (void *)~(uintptr_t)sample; // NOLINT(performance-no-int-to-ptr)
}

static inline bool bora_loan_is_held(const bora_loan *loan)
{
    return (intptr_t)loan->handle > 0;
}

/* NULL once the loan has been returned. */
static inline const struct bora_sample *bora_sample_in_loan(const bora_loan *loan)
{
    return (intptr_t)loan->handle < 0 ? bora_callback_loan_handle(loan->handle) : loan->handle;
}

/* Fills all of the loan but its `info` and `handle`. */
static inline void bora_fill_loan(const struct bora_sample *entry, bora_loan *loan)
{
    bool has_data = bora_has_data(entry);
    loan->payload = bora_likely(has_data) ? entry->payload : NULL;
    loan->size = bora_likely(has_data) ? entry->size : 0;
    loan->key_size = 0;
    loan->key = bora_likely(has_data) ? NULL : bora_key_of(entry, &loan->key_size);
}
