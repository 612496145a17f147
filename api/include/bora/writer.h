/* Writers. Any number of threads may write through one. */
#pragma once

#include <bora/reader.h>

BORA_BEGIN_DECLS

#define BORA_MAX_PAYLOAD_SIZE (64u << 20)

typedef struct bora_writer_options {
    bora_qos qos;
    /* A reliable keep-all write waits once this many bytes are unacknowledged; default 256 KiB. */
    uint32_t window;
    /* The most bytes to send each second, counting repairs and each unicast copy; default no
     * limit. */
    uint64_t rate_limit;
    /* Sends each sample in a datagram of its own, so that a lost frame loses only one. By default,
     * samples that are waiting together share one. */
    bool unpacked;
    /* How long deletion waits for samples to be sent and acknowledged; default 1 s. */
    bora_duration linger;
    bora_listener listener;
    /* An inline callback for a missed deadline; see bora_sample_callback. */
    bora_status_callback *on_deadline;
    void *context;             /* passed to on_deadline */
    bora_publisher *publisher; /* of the topic's participant; default none */
    /* A larger sample is sent in fragments of at most this many bytes, rounded up to a multiple of
     * 4. Default: only what does not fit a datagram is, in fragments that suit the path. */
    uint32_t fragment_size;
    uint64_t reserved[22]; /* zero */
} bora_writer_options;

/* Creates a writer of the topic. `options` may be NULL. Not allowed in an inline callback. */
BORA_API int bora_writer_create(bora_topic *topic, const bora_writer_options *options,
                                bora_writer **writer);

/* Deletes the writer, after waiting up to `linger` for its samples to be delivered. Its instances
 * are unregistered, and also disposed unless it has no_autodispose. Fails with -EBUSY while a loan
 * is out. Not allowed in an inline callback. NULL is ignored. */
BORA_API int bora_writer_delete(bora_writer *writer);

/* Gets the QoS as it was given, without what it inherits; see bora_get_qos(). Its pointers are
 * valid until the QoS is next set or the writer is deleted. Not allowed in an inline callback. */
BORA_API int bora_writer_qos(bora_writer *writer, bora_qos *qos);

/* Replaces the whole QoS, and matches the writer again. Fails with -EPERM if that would change a
 * policy that is fixed. Not allowed in an inline callback. */
BORA_API int bora_writer_set_qos(bora_writer *writer, const bora_qos *qos);

/* Serialises a sample and hands it to the worker. It waits only on a reliable keep-all writer that
 * is full, for up to max_blocking_time.
 *   -ETIMEDOUT  that time ran out
 *   -EAGAIN     it would have had to wait, in an inline callback
 *   -ENOBUFS    it is at max_samples, or is best-effort keep-all and its queue is full
 *   -EINVAL     the sample is not a valid value of its type
 *   -EMSGSIZE   the payload is over the limit
 *   -ENOSPC     it is of a new instance, and the writer has max_instances
 * After a failure the sample has not been written. */
BORA_API int bora_write(bora_writer *writer, const void *sample);

/* Like bora_write(), with the source timestamp given. */
BORA_API int bora_write_at(bora_writer *writer, const void *sample, bora_timestamp timestamp);

/* As a `timestamp` argument: the time of the call. */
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

/* The first registers the instance that has the key members of `sample`. The second only finds it,
 * and fails with -ENOENT if it is not registered. Writing a sample registers its instance too, and
 * an instance stays registered until it is unregistered. */
BORA_API int bora_register(bora_writer *writer, const void *sample, bora_instance *instance);
BORA_API int bora_writer_lookup(bora_writer *writer, const void *sample, bora_instance *instance);

/* Fills the key members of `sample` from a registered instance, as bora_take() would. Fails with
 * -ENOENT if the instance is not registered. */
BORA_API int bora_writer_key(bora_writer *writer, bora_instance instance, void *sample);

/* Disposing tells readers that the instance no longer exists. Unregistering tells them that this
 * writer is done with it. Only the key members of `sample` are read. These wait and fail as
 * bora_write() does, and fail with -ENOENT if they need the instance to be registered and it is
 * not. */
BORA_API int bora_dispose(bora_writer *writer, const void *sample);
BORA_API int bora_unregister(bora_writer *writer, const void *sample);
BORA_API int bora_dispose_instance(bora_writer *writer, bora_instance instance,
                                   bora_timestamp timestamp);
BORA_API int bora_unregister_instance(bora_writer *writer, bora_instance instance,
                                      bora_timestamp timestamp);

/* Writes the dispose or unregister that a reader has lent as a sample without data. A bridge uses
 * this to forward them. */
BORA_API int bora_write_event(bora_writer *writer, const bora_loan *event);

/* Writes whatever a reader has lent, with its source timestamp: as bora_write_event() does, or as
 * bora_write_payload() does and with its key hash, if an untyped writer has an `original_encoding`.
 */
BORA_API int bora_forward(bora_writer *writer, const bora_loan *loan);

#define BORA_MAX_COHERENT_SET 16384 /* samples; a write past that fails with -E2BIG */

/* The samples that any thread writes between these calls are one coherent set, which readers get
 * whole or not at all. The calls nest, and need `coherent_access`. Ending waits and fails as
 * bora_write() does; after a failure the set is still open. In a publisher with BORA_GROUP_SCOPE,
 * they begin and end the publisher's set. */
BORA_API int bora_begin_coherent(bora_writer *writer);
BORA_API int bora_end_coherent(bora_writer *writer);

/* Waits until `count` readers will receive what is written next. On -ETIMEDOUT, bora_last_error()
 * says what was found instead. */
BORA_API int bora_writer_wait_matched(bora_writer *writer, uint32_t count, bora_duration timeout);

/* Waits until all that was written has been sent, and acknowledged by every reliable reader. On
 * -ETIMEDOUT, bora_last_error() names any reader that was behind. */
BORA_API int bora_writer_wait_acknowledged(bora_writer *writer, bora_duration timeout);

/* These never wait. Once the writer has been deleted, they return zeroes or NULL. */
BORA_API bora_match_status bora_writer_match_status(const bora_writer *writer);
BORA_API bora_guid bora_writer_guid(const bora_writer *writer);
BORA_API const bora_type *bora_writer_type(const bora_writer *writer);
/* The representation that the writer now serialises samples in. It can change only if the QoS sets
 * none and the type prefers XCDR2: it is then XCDR1 while every reader is Fast DDS's. Such a writer
 * accepts payloads in either representation at any time. */
BORA_API bora_representation bora_writer_representation(const bora_writer *writer);

BORA_END_DECLS
