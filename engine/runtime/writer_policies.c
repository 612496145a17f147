#include "engine/runtime/data_writer.h"

#define FREES_PER_CLOSE 1024

/* Expired changes are let go in batches, since readers drop them anyway. */
#define EXPIRY_INTERVAL BORA_MILLISECOND

struct deadline {
    struct bora_trie_node node;
    struct bora_age age;
    uint64_t handle;
};

static void miss_deadline(struct bora_aging *aging, struct bora_age *age,
                          struct bora_context *context)
{
    struct bora_data_writer *writer =
        BORA_CONTAINER(aging, struct bora_data_writer, policies.deadlines);
    struct bora_occurrence occurrence = {
        .total = 1, .detail = BORA_CONTAINER(age, struct deadline, age)->handle};
    bora_aging_renew(aging, age, context);
    bora_status_raise(&writer->endpoint.local.statuses, BORA_EVENT_DEADLINE, &occurrence,
                      context->now);
    bora_endpoint_call_overdue(&writer->endpoint, BORA_EVENT_DEADLINE);
}

static void end_deadline(struct bora_data_writer *writer, struct bora_trie_node **slot)
{
    struct deadline *deadline = BORA_CONTAINER(*slot, struct deadline, node);
    bora_trie_remove(slot);
    bora_unlink(&deadline->age.link);
    bora_heap_free(&writer->home->heap, deadline, sizeof *deadline);
}

static void renew_deadline(struct bora_data_writer *writer, const struct bora_change *change,
                           struct bora_context *context)
{
    struct bora_trie_node **slot =
        bora_trie_slot(&writer->policies.instances, change->instance.key);
    if (!*slot) {
        struct deadline *deadline = bora_heap_allocate(&writer->home->heap, sizeof *deadline);
        if (!deadline) { /* the next write tries again */
            bora_count(context, BORA_COUNT_NO_MEMORY);
            return;
        }
        *deadline = (struct deadline){.node.key = change->instance.key, .handle = change->handle};
        bora_trie_put(slot, &deadline->node);
    }
    bora_aging_renew(&writer->policies.deadlines,
                     &BORA_CONTAINER(*slot, struct deadline, node)->age, context);
}

BORA_NOINLINE void bora_writer_policies_note(struct bora_data_writer *writer,
                                             const struct bora_change *change,
                                             struct bora_context *context)
{
    struct bora_writer_policies *policies = &writer->policies;
    if (change->traits & BORA_ENDS_SET)
        return;
    if (change->traits & BORA_NOT_ALIVE) {
        struct bora_trie_node **slot = bora_trie_slot(&policies->instances, change->instance.key);
        if (*slot)
            end_deadline(writer, slot);
    } else if (policies->deadlines.period) {
        renew_deadline(writer, change, context);
    }
}

static bora_wall_time written_before(const struct bora_data_writer *writer)
{
    return bora_after(bora_wall_clock_time(writer->simulation), -writer->policies.lifespan);
}

static void expire(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_data_writer *writer =
        BORA_CONTAINER(timer, struct bora_data_writer, policies.expiry);
    bora_writer_history_expire(&writer->protocol.history, written_before(writer),
                               writer->protocol.sent);
    bora_schedule(context, &writer->protocol.job);
}

BORA_NOINLINE void bora_writer_policies_await_expiry(struct bora_data_writer *writer,
                                                     struct bora_context *context)
{
    struct bora_writer_policies *policies = &writer->policies;
    const struct bora_change *oldest = writer->protocol.history.oldest;
    if (bora_timer_armed(&policies->expiry) || !oldest ||
        bora_same(oldest->timestamp, BORA_NO_TIMESTAMP))
        return;
    bora_duration left = bora_elapsed(written_before(writer), oldest->timestamp);
    bora_duration delay = bora_shorter(left > 0 ? left : 0, policies->lifespan);
    bora_timer_set(&context->timers, &policies->expiry,
                   bora_after(context->now, bora_longer(delay, EXPIRY_INTERVAL)));
}

static void on_liveliness(struct bora_liveliness_monitor *monitor, struct bora_context *context)
{
    struct bora_data_writer *writer =
        BORA_CONTAINER(monitor, struct bora_data_writer, policies.liveliness);
    if (monitor->lapsed)
        bora_status_raise(&writer->endpoint.local.statuses, BORA_EVENT_LIVELINESS,
                          &(struct bora_occurrence){.total = 1}, context->now);
}

/* A durability service offers its originals' deadline only in order to match. */
static bora_duration deadline_of(const struct bora_endpoint_qos *qos)
{
    return qos->of_service ? 0 : bora_period(qos->deadline);
}

void bora_writer_policies_init(struct bora_data_writer *writer, const struct bora_endpoint_qos *qos,
                               uint64_t seed)
{
    struct bora_writer_policies *policies = &writer->policies;
    policies->lifespan = bora_period(qos->lifespan);
    policies->instances.seed = seed;
    policies->expiry.fire = expire;
    bora_aging_init(&policies->deadlines, deadline_of(qos), miss_deadline);
    policies->liveliness = (struct bora_liveliness_monitor){
        .lease =
            qos->liveliness == BORA_LIVES_AUTOMATICALLY ? 0 : bora_period(qos->liveliness_lease),
        .own = &writer->protocol.asserted_at,
        .shared = bora_liveliness_time_for(&writer->assertions->pulse, qos->liveliness),
        .on_change = on_liveliness};
}

void bora_writer_policies_update(struct bora_data_writer *writer,
                                 const struct bora_endpoint_qos *qos, struct bora_context *context)
{
    bora_aging_set_period(&writer->policies.deadlines, deadline_of(qos), context);
    writer->policies.lifespan = bora_period(qos->lifespan);
    bora_timer_cancel(&context->timers, &writer->policies.expiry);
    bora_unlink(&writer->protocol.job.link);
    writer->protocol.job.priority = qos->transport_priority;
    writer->endpoint.local.origin.dscp = bora_dscp_of(qos->transport_priority);
    bora_schedule(context, &writer->protocol.job);
}

bool bora_writer_policies_close(struct bora_data_writer *writer, struct bora_context *context)
{
    struct bora_writer_policies *policies = &writer->policies;
    bora_aging_set_period(&policies->deadlines, 0, context);
    policies->lifespan = 0;
    bora_timer_cancel(&context->timers, &policies->expiry);
    bora_liveliness_stop(&policies->liveliness, context);
    for (int i = 0; policies->instances.root && i < FREES_PER_CLOSE; i++)
        end_deadline(writer, &policies->instances.root);
    return !policies->instances.root;
}
