/* Samples that name other samples, in their inline QoS. <bora/request.h> is built on this. */
#pragma once

#include <bora/writer.h>

BORA_BEGIN_DECLS

/* A sample's own is the `writer` and `sequence` of its info. A GUID of zeros means none, and a
 * sequence number of 0 that it is unknown. */
typedef struct bora_sample_identity {
    bora_guid writer;
    uint64_t sequence;
} bora_sample_identity;

typedef struct bora_sample_identities {
    bora_sample_identity related;  /* the sample that this one answers */
    bora_sample_identity original; /* the sample that this one repeats, for its first writer */
} bora_sample_identities;

/* As bora_write_at(), bora_write_payload() and bora_write_event(), with identities that go wherever
 * the sample does. `sequence` is given the sample's own number. Either may be NULL. */
BORA_API int bora_write_with(bora_writer *writer, const void *sample, bora_timestamp timestamp,
                             const bora_sample_identities *identities, uint64_t *sequence);
BORA_API int bora_write_payload_with(bora_writer *writer, const void *payload, size_t size,
                                     bora_timestamp timestamp,
                                     const bora_sample_identities *identities, uint64_t *sequence);
BORA_API int bora_write_event_with(bora_writer *writer, const bora_loan *event,
                                   const bora_sample_identities *identities, uint64_t *sequence);

/* Those that came with a sample that is on loan, also to an inline callback or a filter function.
 * Zero once the loan has been returned. Never waits. */
BORA_API bora_sample_identities bora_loan_identities(const bora_loan *loan);

BORA_END_DECLS
