/* Publishers and subscribers, which the standard calls groups. They are optional: a writer or
 * reader that names none in its options belongs directly to its participant. A group gives its
 * endpoints their presentation, partitions and group data, and hears what they do not listen for.
 * <bora/entity.h> has the calls for its QoS and its children.
 *
 * Any thread may call these. Unless they say otherwise they may allocate and lock, so they fail
 * with -EDEADLK in an inline callback. */
#pragma once

#include <bora/status.h>

BORA_BEGIN_DECLS

typedef struct bora_group_options {
    /* Only access_scope, coherent_access, ordered_access, partitions, group_data and
     * manual_enable. */
    bora_qos qos;
    bora_listener listener;
    uint64_t reserved[16]; /* zero */
} bora_group_options;

/* `options` may be NULL. */
BORA_API int bora_publisher_create(bora_participant *participant, const bora_group_options *options,
                                   bora_publisher **publisher);
BORA_API int bora_subscriber_create(bora_participant *participant,
                                    const bora_group_options *options,
                                    bora_subscriber **subscriber);

/* Deletes the group with its endpoints. Fails with -EBUSY, having deleted nothing, if one of them
 * has a loan out. NULL is ignored. */
BORA_API int bora_publisher_delete(bora_publisher *publisher);
BORA_API int bora_subscriber_delete(bora_subscriber *subscriber);

/* bora_writer_wait_acknowledged() for all of the publisher's writers, within one timeout. */
BORA_API int bora_publisher_wait_acknowledged(bora_publisher *publisher, bora_duration timeout);

/* Holds back what a writer, or each writer of a publisher, writes from now on, so that it is sent
 * together and costs fewer system calls and frames. It is sent by bora_flush(), or by the resume
 * that matches the first suspend. Suspending never makes a write wait or fail, and so samples go
 * sooner if 64 KiB or 256 of them are held, if the writer is short of room, or if its worker has to
 * attend to it anyway. Use a coherent set if readers must not see some without the rest.
 *
 * Resuming fails with -EINVAL unless the entity is suspended. For a writer these three follow the
 * real-time rules of bora_write(). */
BORA_API int bora_suspend_publications(bora_entity *entity);
BORA_API int bora_resume_publications(bora_entity *entity);
BORA_API int bora_flush(bora_entity *entity);

/* Flushes a writer, and waits until all that it has written has been sent once, and so offered to
 * the readers in its own engine. It does not wait for acknowledgements. Fails with -ETIMEDOUT. */
BORA_API int bora_writer_wait_sent(bora_writer *writer, bora_duration timeout);

/* Gives up to `capacity` of the subscriber's readers that have a sample in these `states`, and
 * returns how many there are. `states` is as in a bora_selector. With ordered access of
 * BORA_GROUP_SCOPE a reader is given once for each such sample, in the order of writing. */
BORA_API int bora_subscriber_readers(bora_subscriber *subscriber, uint32_t states,
                                     bora_reader **readers, size_t capacity);

/* Passes BORA_DATA_AVAILABLE to the listener of each of the subscriber's readers that has it. A
 * listener for BORA_DATA_ON_READERS calls this, and they have then run when it returns. If any
 * other thread calls it, they run later on the dispatcher. */
BORA_API int bora_subscriber_notify_readers(bora_subscriber *subscriber);

BORA_END_DECLS
