#include "engine/discovery/participant_message.h"

#include "engine/discovery/builtin_sample.h"
#include "engine/discovery/proxy_participant.h"

#define AUTOMATIC_UPDATE 1
#define MANUAL_UPDATE 2
#define MESSAGE_SIZE (BORA_ENCAPSULATION_SIZE + BORA_GUID_SIZE + 4)

#define UPDATES_PER_LEASE 3
/* Manual assertions that come faster are merged, so peers may learn of one this much later. */
#define MANUAL_UPDATES_PER_LEASE 16

/* A message's key is its sender's prefix and its kind, which has the shape of a GUID. */
static bool send_update(struct bora_local_participant *local, uint32_t kind)
{
    struct bora_rtps_guid key = {local->metatraffic.prefix, kind};
    uint8_t payload[MESSAGE_SIZE] = {0, 1}; /* CDR_LE, and no data */
    bora_guid_store(payload + BORA_ENCAPSULATION_SIZE, &key);
    struct bora_change *change = bora_announcement_change(&key, payload, sizeof payload, 0);
    if (change)
        bora_builtin_write(local, BORA_PARTICIPANT_MESSAGES, change);
    else
        bora_count(local->discovery->context, BORA_COUNT_OVER_LIMIT);
    return change;
}

bool bora_participant_message_send(struct bora_local_participant *local)
{
    return send_update(local, AUTOMATIC_UPDATE);
}

static void send_automatic(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_local_participant *local =
        BORA_CONTAINER(timer, struct bora_local_participant, assertions.groups[0].timer);
    send_update(local, AUTOMATIC_UPDATE);
    bora_timer_start(context, timer, local->assertions.groups[0].lease / UPDATES_PER_LEASE);
}

static void send_manual(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_local_participant *local =
        BORA_CONTAINER(timer, struct bora_local_participant, assertions.groups[1].timer);
    struct bora_assertions *assertions = &local->assertions;
    atomic_store(&assertions->idle, true); /* see bora_participant_assert() */
    bora_time asserted_at = atomic_load(&assertions->pulse.asserted_at);
    if (bora_same(asserted_at, assertions->sent_assertion) ||
        !atomic_exchange(&assertions->idle, false))
        return;
    assertions->sent_assertion = asserted_at;
    send_update(local, MANUAL_UPDATE);
    bora_timer_start(context, timer, assertions->groups[1].lease / MANUAL_UPDATES_PER_LEASE);
}

static void on_assertion(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    send_manual(&BORA_CONTAINER(task, struct bora_assertions, task)->groups[1].timer, context);
}

void bora_participant_messages_open(struct bora_local_participant *local)
{
    struct bora_assertions *assertions = &local->assertions;
    atomic_init(&assertions->idle, true);
    assertions->control = local->discovery->mailbox;
    assertions->task.run = on_assertion;
    assertions->groups[BORA_LIVES_AUTOMATICALLY].timer.fire = send_automatic;
    assertions->groups[BORA_LIVES_BY_PARTICIPANT].timer.fire = send_manual;
}

void bora_participant_messages_close(struct bora_local_participant *local)
{
    for (size_t i = 0; i < BORA_LENGTH(local->assertions.groups); i++)
        bora_timer_cancel(&local->discovery->context->timers, &local->assertions.groups[i].timer);
}

void bora_participant_messages_count_writer(struct bora_local_participant *local,
                                            const struct bora_endpoint_qos *qos, int change)
{
    bora_duration lease = bora_period(qos->liveliness_lease);
    if (!lease || qos->liveliness == BORA_LIVES_BY_TOPIC)
        return;
    struct bora_context *context = local->discovery->context;
    struct bora_liveliness_group *group = &local->assertions.groups[qos->liveliness];
    if (change > 0)
        group->lease = group->writers ? bora_shorter(group->lease, lease) : lease;
    group->writers += (unsigned)change;
    if (qos->liveliness == BORA_LIVES_BY_PARTICIPANT)
        atomic_store_explicit(&local->assertions.wanted, group->writers, memory_order_relaxed);
    else if (group->writers)
        bora_timer_reduce(&context->timers, &group->timer,
                          bora_after(context->now, group->lease / UPDATES_PER_LEASE));
    else
        bora_timer_cancel(&context->timers, &group->timer);
}

/* An automatic update needs nothing here: any traffic renews automatic writers. */
bool bora_participant_message_receive(struct bora_proxy_participant *peer,
                                      const struct bora_sample *message, bora_time now)
{
    if (message->traits & BORA_NOT_ALIVE)
        return true;
    if (message->size < BORA_ENCAPSULATION_SIZE + BORA_GUID_SIZE)
        return false;
    struct bora_rtps_guid key = bora_guid_load(message->payload + BORA_ENCAPSULATION_SIZE);
    if (key.entity == MANUAL_UPDATE && bora_prefix_equal(&key.prefix, &peer->prefix))
        atomic_store_explicit(&peer->lease->liveliness_times.asserted_at, now,
                              memory_order_relaxed);
    return true;
}
