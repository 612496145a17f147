/* The Writer Liveliness Protocol (RTPS 2.5, 8.4.13): a participant asserts the liveliness of its
 * automatic and manual-by-participant writers in messages on a built-in topic. */
#pragma once

#include "engine/discovery/discovery.h"

/* A participant's writers of one liveliness kind. */
struct bora_liveliness_group {
    unsigned writers;
    bora_duration lease; /* the shortest of any since `writers` was 0 */
    struct bora_timer timer;
};

struct bora_assertions {
    /* Any thread; see bora_participant_assert(). */
    _Atomic bool wanted; /* relaxed: a new writer is alive for one lease anyway */
    _Atomic bool idle;
    struct bora_liveliness_times pulse;
    struct bora_mailbox *control;
    struct bora_task task;

    bora_time sent_assertion; /* the `pulse.asserted_at` that peers were last told of */
    struct bora_liveliness_group groups[BORA_LIVES_BY_TOPIC];
};

void bora_participant_messages_open(struct bora_local_participant *local);

/* Call it once no thread can assert, and control's mailbox has been drained. */
void bora_participant_messages_close(struct bora_local_participant *local);

/* Counts a writer that has been created (1) or deleted (-1). */
void bora_participant_messages_count_writer(struct bora_local_participant *local,
                                            const struct bora_endpoint_qos *qos, int change);

/* Sends an automatic update out of turn. False if memory is short. */
bool bora_participant_message_send(struct bora_local_participant *local);

/* False if the message is malformed. */
bool bora_participant_message_receive(struct bora_proxy_participant *peer,
                                      const struct bora_sample *message, bora_time now);

/* Any thread; never waits. Renews the participant's manual-by-participant writers. */
static inline void bora_participant_assert(struct bora_assertions *assertions, bora_time now)
{
    if (bora_likely(!atomic_load_explicit(&assertions->wanted, memory_order_relaxed)))
        return;
    /* Sequentially consistent, like their partners in send_manual(): either that sees this
     * assertion, or this sees that control is idle. */
    atomic_store(&assertions->pulse.asserted_at, now);
    if (atomic_load(&assertions->idle) && atomic_exchange(&assertions->idle, false))
        bora_mailbox_post(assertions->control, &assertions->task, 1);
}
