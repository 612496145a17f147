/* Writers. Any number of threads may write through one. */
#pragma once

#include <bora/qos.h>

BORA_BEGIN_DECLS

#define BORA_MAX_PAYLOAD_SIZE (64u << 20)

typedef struct bora_writer_options {
    bora_qos qos;
    /* Unacknowledged bytes at which a reliable keep-all write waits; default 256 KiB. */
    uint32_t window;
    /* Bytes a second that it may send, repairs and every unicast copy included; default no limit.
     */
    uint64_t rate_limit;
    /* How long deletion waits for samples to be sent and acknowledged; default 1 s. */
    bora_duration linger;
    uint64_t reserved[24]; /* zero */
} bora_writer_options;

/* `options` may be NULL. Not from an inline callback. */
BORA_API int bora_writer_create(bora_topic *topic, const bora_writer_options *options,
                                bora_writer **writer);

/* -EBUSY while a loan is out. Not from an inline callback. NULL is ignored. */
BORA_API int bora_writer_delete(bora_writer *writer);

/* Serialises a sample and hands it to the worker. It waits only on a reliable keep-all writer that
 * is full, for up to max_blocking_time.
 *   -ETIMEDOUT  that time ran out
 *   -EAGAIN     it would have had to wait, in an inline callback
 *   -ENOBUFS    the worker is not keeping up, and no unsent sample could be replaced
 *   -EINVAL     the sample is no value of its type
 *   -EMSGSIZE   the payload is over the limit
 * After a failure the sample has not been written. */
BORA_API int bora_write(bora_writer *writer, const void *sample);

/* The same, with the source timestamp given. */
BORA_API int bora_write_at(bora_writer *writer, const void *sample, bora_timestamp timestamp);

/* For `timestamp` below: the time of the call. */
#define BORA_TIMESTAMP_NOW INT64_MAX

/* Writes a sample that is already serialised, encapsulation header included. -EBADMSG if it fails
 * the type's check or is not in the writer's representation. */
BORA_API int bora_write_payload(bora_writer *writer, const void *payload, size_t size,
                                bora_timestamp timestamp);

/* Lends `size` bytes of the writer's own memory, to serialise a payload in place. The bytes after
 * the 4-byte header are 8-byte aligned. Waits and fails as bora_write() does. */
BORA_API int bora_writer_loan(bora_writer *writer, size_t size, void **payload);

/* Writes the first `size` bytes of a loan, as bora_write_payload() would. Success ends the loan;
 * after a failure it is still the caller's. */
BORA_API int bora_writer_commit(bora_writer *writer, void *payload, size_t size,
                                bora_timestamp timestamp);

/* Ends a loan without writing. Fails only with -EAGAIN, in an inline callback while another thread
 * is using the writer. */
BORA_API int bora_writer_cancel(bora_writer *writer, void *payload);

/* Waits until `count` readers will receive what is written next. On -ETIMEDOUT, bora_last_error()
 * says what was found instead. */
BORA_API int bora_writer_wait_matched(bora_writer *writer, uint32_t count, bora_duration timeout);

/* Waits until all that was written has been sent, and acknowledged by every reliable reader. */
BORA_API int bora_writer_wait_acknowledged(bora_writer *writer, bora_duration timeout);

/* These never wait, and work from any thread. */
BORA_API bora_match_status bora_writer_match_status(const bora_writer *writer);
BORA_API bora_guid bora_writer_guid(const bora_writer *writer);
BORA_API const bora_type *bora_writer_type(const bora_writer *writer);
BORA_API bora_representation bora_writer_representation(const bora_writer *writer);

BORA_END_DECLS
