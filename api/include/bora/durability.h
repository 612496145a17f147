/* TRANSIENT and PERSISTENT data, which a durability service keeps after its writers have gone.
 * Programs need only the first call. The rest is what a service, such as `bora durability`, is made
 * of. None is for an inline callback. */
#pragma once

#include <bora/writer.h>

BORA_BEGIN_DECLS

/* Waits until a service has stored all that the writer has written. Unlike
 * bora_writer_wait_acknowledged(), it never succeeds without one. -ETIMEDOUT, or -EINVAL unless the
 * writer is reliable, and TRANSIENT or PERSISTENT. */
BORA_API int bora_writer_wait_stored(bora_writer *writer, bora_duration timeout);

/* A service's endpoints have `of_service` in their QoS, and match only other engines' endpoints
 * that are no service's. It says that it is there with such a reader on this topic. */
#define BORA_SERVICE_TOPIC "BoraDurabilityService"

/* A service's reader acknowledges a sample only when it is told to, and stops accepting more once
 * many are waiting for that. So the service makes a checkpoint, takes until nothing is left, stores
 * what it took, and acknowledges. One thread at a time.
 *
 * The first notes how far each writer has got, and returns whether there is anything to
 * acknowledge: 1 or 0. That may be so although there is nothing to take. */
BORA_API int bora_reader_checkpoint(bora_reader *reader);
BORA_API int bora_reader_acknowledge(bora_reader *reader);

/* Each byte of the key hash that an untyped reader of a service gives, if the writer sent none. */
#define BORA_UNKNOWN_KEY_BYTE 0xff

typedef struct bora_stored_sample {
    /* BORA_SAMPLE_UNREGISTERED only removes the instance from the writer. */
    bora_sample_kind kind;
    bora_bytes bytes; /* the payload or, without data, the key if it is known */
    uint8_t key_hash[BORA_KEY_HASH_SIZE];
    bool made_up_hash; /* readers are not sent it */
    bora_guid writer;  /* these three are the original's */
    uint64_t sequence;
    bora_timestamp source_time;
    uint64_t reserved[4]; /* zero */
} bora_stored_sample;

/* Adds to the history of a service's writer, which then keeps the newest `depth` samples of the
 * instance. It never waits, and fails as bora_write_payload() does.
 *
 * Bora's readers are sent every sample, and drop what they have had. Other stacks' cannot do that,
 * so they get only what predates their match, and no instance whose writer can serve it itself. */
BORA_API int bora_write_stored(bora_writer *writer, const bora_stored_sample *sample,
                               uint32_t depth);

/* Such a writer is not announced until this is called, so that no reader sees half a history. */
BORA_API int bora_writer_serve(bora_writer *writer);

BORA_END_DECLS
