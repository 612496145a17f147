/* The writer liveliness protocol (RTPS 2.5, 8.4.13): a participant vouches for its automatic and
 * manual-by-participant writers in messages on a built-in channel. Control only, unless marked. */
#pragma once

#include "engine/discovery/endpoint.h"

void bora_participant_messages_open(struct bora_local_participant *local);

/* Once no thread can assert, and control's mailbox has been drained. */
void bora_participant_messages_close(struct bora_local_participant *local);

/* A writer has come (1) or gone (-1). */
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
    /* Sequentially consistent, like their partners in vouch_manually(): either that sees this
     * assertion, or this sees that control is idle. */
    atomic_store(&assertions->pulse.asserted_at, now);
    if (atomic_load(&assertions->idle) && atomic_exchange(&assertions->idle, false))
        bora_mailbox_post(assertions->control, &assertions->task, 1);
}
