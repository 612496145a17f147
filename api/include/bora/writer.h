/* Writers. Any number of threads may write through one. */
#pragma once

#include <bora/reader.h>

BORA_BEGIN_DECLS

#define BORA_MAX_PAYLOAD_SIZE (64u << 20)

typedef struct bora_writer_options {
    bora_qos qos;
    /* Unacknowledged bytes at which a reliable keep-all write waits; default 256 KiB. */
    uint32_t window;
    /* Bytes a second that it may send, repairs and every unicast copy included; default no limit.
     */
    uint64_t rate_limit;
    /* Sends each sample in a datagram of its own, so that a lost frame loses only one. By default,
     * samples that are waiting together share one. */
    bool unpacked;
    /* How long deletion waits for samples to be sent and acknowledged; default 1 s. */
    bora_duration linger;
    bora_listener listener;
    /* An inline callback for a missed deadline; see bora_sample_callback. */
    bora_status_callback *on_deadline;
    void *context;
    uint64_t reserved[24]; /* zero */
} bora_writer_options;

/* `options` may be NULL. Not from an inline callback. */
BORA_API int bora_writer_create(bora_topic *topic, const bora_writer_options *options,
                                bora_writer **writer);

/* Unregisters its instances, which disposes them unless it has no_autodispose. -EBUSY while a loan
 * is out. Not from an inline callback. NULL is ignored. */
BORA_API int bora_writer_delete(bora_writer *writer);

/* The QoS as it was given. What it points to lasts until the next change. */
BORA_API int bora_writer_qos(bora_writer *writer, bora_qos *qos);

/* Replaces all of it, and matches afresh. -EPERM if that would change a policy that is fixed. Not
 * from an inline callback, nor is getting it. */
BORA_API int bora_writer_set_qos(bora_writer *writer, const bora_qos *qos);

/* Serialises a sample and hands it to the worker. It waits only on a reliable keep-all writer that
 * is full, for up to max_blocking_time.
 *   -ETIMEDOUT  that time ran out
 *   -EAGAIN     it would have had to wait, in an inline callback
 *   -ENOBUFS    it is at max_samples, or is best-effort keep-all and its queue is full
 *   -EINVAL     the sample is no value of its type
 *   -EMSGSIZE   the payload is over the limit
 *   -ENOSPC     it is of a new instance, and the writer has max_instances
 * After a failure the sample has not been written. */
BORA_API int bora_write(bora_writer *writer, const void *sample);

/* The same, with the source timestamp given. */
BORA_API int bora_write_at(bora_writer *writer, const void *sample, bora_timestamp timestamp);

/* For `timestamp` below: the time of the call. */
#define BORA_TIMESTAMP_NOW INT64_MAX

/* Writes an array of samples in order, with one timestamp, for less than a call each would cost.
 * Each waits and fails as in bora_write(). Returns how many were written before the first failure,
 * which bora_last_error() names, or that failure if none was. Other threads' samples may come
 * between them. */
BORA_API int bora_write_many(bora_writer *writer, const void *samples, size_t count,
                             bora_timestamp timestamp);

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

/* Instances. Of a `sample`, only the key members are read. Writing registers an instance too, and
 * it stays registered until it is unregistered. Each fails with -ENOENT if it must be and is not.
 */
BORA_API int bora_register(bora_writer *writer, const void *sample, bora_instance *instance);
BORA_API int bora_writer_lookup(bora_writer *writer, const void *sample, bora_instance *instance);

/* Fills the key members of `sample`, as bora_take() would. */
BORA_API int bora_writer_key(bora_writer *writer, bora_instance instance, void *sample);

/* Disposing says that the instance no longer exists, and unregistering that this writer is done
 * with it. These wait and fail as bora_write() does. */
BORA_API int bora_dispose(bora_writer *writer, const void *sample);
BORA_API int bora_unregister(bora_writer *writer, const void *sample);
BORA_API int bora_dispose_instance(bora_writer *writer, bora_instance instance,
                                   bora_timestamp timestamp);
BORA_API int bora_unregister_instance(bora_writer *writer, bora_instance instance,
                                      bora_timestamp timestamp);

/* Passes on a sample without data that a reader has lent, as a bridge does. */
BORA_API int bora_write_event(bora_writer *writer, const bora_loan *event);

#define BORA_MAX_COHERENT_SET 16384 /* samples; a write past that fails with -E2BIG */

/* What any thread writes between these is one set. They nest, and need `coherent_access`. Ending
 * waits and fails as bora_write() does, and the set is then still open. */
BORA_API int bora_begin_coherent(bora_writer *writer);
BORA_API int bora_end_coherent(bora_writer *writer);

/* Waits until `count` readers will receive what is written next. On -ETIMEDOUT, bora_last_error()
 * says what was found instead. */
BORA_API int bora_writer_wait_matched(bora_writer *writer, uint32_t count, bora_duration timeout);

/* Waits until all that was written has been sent, and acknowledged by every reliable reader. */
BORA_API int bora_writer_wait_acknowledged(bora_writer *writer, bora_duration timeout);

/* These never wait. They give zero once the writer has been deleted. */
BORA_API bora_match_status bora_writer_match_status(const bora_writer *writer);
BORA_API bora_guid bora_writer_guid(const bora_writer *writer);
BORA_API const bora_type *bora_writer_type(const bora_writer *writer);
/* What it now serialises. If its QoS sets none and the type's is XCDR2, this is XCDR1 while all its
 * readers are Fast DDS, and it takes payloads in either at any time. */
BORA_API bora_representation bora_writer_representation(const bora_writer *writer);

BORA_END_DECLS
