/* A data writer's life, and its worker's side. The writing threads' side is in write_path.c. */
#include "engine/runtime/data_writer.h"

#include "engine/discovery/locator.h"
#include "engine/discovery/participant_message.h"

#define CHANGES_PER_BATCH 64
#define WEIGHT_PER_BATCH (16 * 1024)

/* With max_samples, a keep-last writer has room for at least this many more. */
#define KEEP_LAST_BACKLOG 256

static void note_asserted(struct bora_data_writer *writer, struct bora_context *context)
{
    writer->protocol.asserted_at = context->now;
    bora_participant_assert(writer->assertions, context->now);
    if (bora_unlikely(writer->policies.liveliness.lapsed))
        bora_liveliness_review(&writer->policies.liveliness, context);
}

static void pull_batch(struct bora_data_writer *writer, struct bora_context *context)
{
    uint64_t weight = 0;
    for (int count = 0; count < CHANGES_PER_BATCH && weight < WEIGHT_PER_BATCH; count++) {
        struct bora_change *change = bora_writer_queue_pop(&writer->queue, &writer->protocol.last);
        if (!change)
            break;
        if (bora_unlikely(change->traits || writer->policies.deadlines.period)) {
            bora_writer_policies_note(writer, change, context);
            if (change->traits & BORA_IN_GROUP)
                writer->protocol.group.newest = bora_change_group_info(change).sequence;
        }
        bora_stateful_writer_add(&writer->protocol, change);
        weight += bora_change_weight(change->size);
    }
    if (!weight)
        return;
    bora_counter_add(&writer->pulled_weight, weight);
    note_asserted(writer, context);
}

static void count_for_writing_threads(struct bora_data_writer *writer, _Atomic uint32_t *pending,
                                      enum bora_counter_id id, struct bora_context *context)
{
    if (bora_unlikely(atomic_load_explicit(pending, memory_order_relaxed)))
        bora_writer_count(&writer->protocol, context, id,
                          atomic_exchange_explicit(pending, 0, memory_order_relaxed));
}

static void run_requests(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    struct bora_data_writer *writer = BORA_CONTAINER(task, struct bora_data_writer, requests);
    count_for_writing_threads(writer, &writer->refused, BORA_COUNT_REFUSED, context);
    if (orders & BORA_WRITER_START)
        bora_liveliness_start(&writer->policies.liveliness, context);
    if (orders & BORA_WRITER_SOLICIT)
        bora_stateful_writer_request_acks(&writer->protocol, context);
    if (orders & BORA_WRITER_ASSERT) {
        note_asserted(writer, context);
        if (writer->policies.liveliness.lease && !writer->policies.liveliness.shared)
            bora_stateful_writer_assert(&writer->protocol, context);
    }
}

static void name_laggard(struct bora_data_writer *writer)
{
    const struct bora_reader_proxy *proxy = writer->protocol.slowest_reader;
    struct bora_key guid =
        proxy ? bora_guid_key(&proxy->guid.prefix, proxy->guid.entity) : (struct bora_key){{0}};
    bora_guid_cell_store(&writer->laggard, guid);
}

bool bora_data_writer_laggard(struct bora_data_writer *writer, struct bora_rtps_guid *reader)
{
    struct bora_key guid = bora_guid_cell_load(&writer->laggard);
    *reader = bora_guid_load(&guid);
    return reader->entity;
}

static void warn_of_group(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    struct bora_data_writer *writer = BORA_CONTAINER(task, struct bora_data_writer, group_warning);
    bora_log(bora_control_of(context)->discovery.log, BORA_WARNING,
             "topic '%s': bulk data is going to the discovery group 239.255.0.1, which every DDS "
             "host receives: "
             "give its readers another group, or make the topic unicast",
             writer->endpoint.local.endpoint.topic->name);
}

/* A large sample takes many turns, and most of them give a waiting writer nothing to wake for. */
static bool has_progressed(const struct bora_data_writer *writer, bool pulled)
{
    const struct bora_stateful_writer *protocol = &writer->protocol;
    return pulled || !protocol->batch ||
           atomic_load_explicit(&writer->released, memory_order_relaxed) !=
               protocol->history.released_count ||
           atomic_load_explicit(&writer->settled_weight, memory_order_relaxed) !=
               protocol->history.settled_weight ||
           atomic_load_explicit(&writer->done, memory_order_relaxed) !=
               bora_stateful_writer_done(protocol);
}

static void report_progress(struct bora_data_writer *writer, bool pulled,
                            struct bora_context *context)
{
    struct bora_writer_history *history = &writer->protocol.history;
    bool progressed = has_progressed(writer, pulled);
    if (history->released) {
        bora_change_pool_return(&writer->pool, history->released, history->last_released);
        history->released = NULL;
    }
    /* These pair with the acquires in has_capacity(), window_is_open() and waiting. */
    atomic_store_explicit(&writer->released, history->released_count, memory_order_release);
    atomic_store_explicit(&writer->settled_weight, history->settled_weight, memory_order_release);
    atomic_store_explicit(&writer->done, bora_stateful_writer_done(&writer->protocol),
                          memory_order_release);
    name_laggard(writer);
    if (progressed)
        bora_signal_raise(&writer->progress);

    count_for_writing_threads(writer, &writer->replaced, BORA_COUNT_REPLACED, context);
    if (bora_unlikely(writer->protocol.pacing.backlogged) && !writer->warned_of_group &&
        bora_stateful_writer_sends_to(&writer->protocol, BORA_DISCOVERY_GROUP)) {
        writer->warned_of_group = true;
        bora_mailbox_post(writer->home->control, &writer->group_warning, 1);
    }
}

/* The writing side is included only where it is the worker's own thread that writes. */
BORA_NOINLINE static void add_prefetches(struct bora_data_writer *writer,
                                         struct bora_prefetch_list *prefetch)
{
    const struct bora_stateful_writer *protocol = &writer->protocol;
    bora_prefetch_add_range(prefetch, protocol, protocol->recent_repairs);
    bora_prefetch_add(prefetch, protocol->origin, sizeof *protocol->origin);
    bora_prefetch_add(prefetch, &writer->policies, sizeof writer->policies);
    if (protocol->fan_out.targets)
        bora_prefetch_add_range(prefetch, protocol->fan_out.targets,
                                &protocol->fan_out.targets->replay);
    if (writer->home->mode != BORA_RUN_BY_CALLER && !writer->written_inline)
        return;
    bora_prefetch_add_range(prefetch, writer, writer->queue.slots);
    bora_prefetch_add_range(prefetch, &writer->wake, protocol);
    if (protocol->history.newest)
        bora_prefetch_add(prefetch, protocol->history.newest, BORA_PREFETCH_SAMPLE);
}

BORA_NOINLINE BORA_HOT_PATH static void run_job(struct bora_job *job, struct bora_context *context)
{
    struct bora_data_writer *writer = BORA_CONTAINER(job, struct bora_data_writer, protocol.job);
    if (bora_unlikely(writer->protocol.local_callers && !context->may_call)) {
        bora_schedule(context, job);
        return;
    }
    bool pulls = !writer->protocol.batch;
    if (pulls)
        pull_batch(writer, context);
    bora_stateful_writer_run(&writer->protocol, !bora_writer_queue_empty(&writer->queue), context);
    report_progress(writer, pulls, context);
    if (bora_unlikely(writer->policies.lifespan))
        bora_writer_policies_await_expiry(writer, context);
    if (writer->home->was_idle &&
        bora_prefetch_renewal_is_due(&writer->prefetch_added_at, context->now))
        add_prefetches(writer, &writer->home->prefetch);
}

/* Runs the job at once, so that what was written before a match was made is also sent before it. A
 * job that is already scheduled keeps its turn. */
static void on_wake(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    struct bora_job *job = &BORA_CONTAINER(task, struct bora_data_writer, wake)->protocol.job;
    if (!bora_linked(&job->link))
        run_job(job, context);
}

static void on_matched(struct bora_reader_proxy *proxy, int change)
{
    struct bora_data_writer *writer =
        BORA_CONTAINER(proxy->writer, struct bora_data_writer, protocol);
    struct bora_occurrence occurrence = {
        .total = change > 0,
        .current = change,
        .peer = bora_guid_key(&proxy->guid.prefix, proxy->guid.entity)};
    bora_status_raise(&writer->endpoint.local.statuses, BORA_EVENT_MATCHED, &occurrence,
                      BORA_TIME_ZERO);
}

static bool close_on_worker(void *argument, struct bora_context *context)
{
    struct bora_data_writer *writer = argument;
    bora_stateful_writer_close(&writer->protocol, context);
    return bora_writer_policies_close(writer, context);
}

static void trim(struct bora_trimmer *trimmer)
{
    bora_change_pool_trim(
        &BORA_CONTAINER(trimmer, struct bora_data_writer, endpoint.trimmer)->pool);
}

static void free_memory(struct bora_data_writer *writer)
{
    bora_change_pool_destroy(&writer->pool);
    bora_writer_instances_destroy(&writer->instances);
}

static void init_limits(struct bora_data_writer *writer, const struct bora_endpoint_config *config,
                        uint32_t window)
{
    const struct bora_endpoint_qos *qos = &config->description.qos;
    const struct bora_resource_limits *limits = &config->limits;
    bool blocks = qos->reliable && qos->keep_all;
    writer->keep_all = qos->keep_all;
    writer->max_blocking_time = blocks ? qos->max_blocking_time : 0;
    writer->window = blocks ? window : UINT64_MAX;
    writer->max_instances = limits->instances ? limits->instances : UINT64_MAX;
    writer->keeps_for_ever = qos->durability && !qos->durable_depth;
    if (limits->samples_per_instance && qos->keep_all)
        writer->instance_capacity =
            limits->samples_per_instance - (qos->durability ? qos->durable_depth : 0);
}

/* The history keeps the larger of what repair and late joiners need, and trims it once settled. */
static void init_history(struct bora_data_writer *writer, const struct bora_endpoint_qos *qos,
                         uint64_t seed)
{
    uint32_t depth = qos->keep_all ? 0 : qos->depth;
    if (qos->durability)
        depth = qos->durable_depth
                    ? (uint32_t)bora_max(depth ? depth : UINT32_MAX, qos->durable_depth)
                    : 0;
    bora_stateful_writer_init(&writer->protocol, depth, qos->durability, seed);
    if (qos->durability && qos->durable_depth < depth)
        writer->protocol.history.durable_depth = qos->durable_depth;
}

/* A keep-last writer must not refuse what its history could hold. That much can be in the history,
 * again on an overflow list that the worker is sending, and again on the next. The ring and the
 * batch in transmission share the rest. */
static void init_queue(struct bora_data_writer *writer, uint64_t max_samples, uint64_t seed)
{
    uint64_t ring_room = UINT64_MAX;
    writer->capacity = max_samples ? max_samples : UINT64_MAX;
    if (max_samples && !writer->keep_all) {
        uint64_t beyond_ring = 3 * max_samples + CHANGES_PER_BATCH;
        writer->capacity =
            bora_max(max_samples + KEEP_LAST_BACKLOG, beyond_ring + CHANGES_PER_BATCH);
        ring_room = writer->capacity - beyond_ring;
    }
    bora_writer_queue_init(&writer->queue, ring_room, writer->protocol.history.depth, seed);
}

static bool has_waiting(struct bora_stateful_writer *protocol)
{
    return bora_writer_queue_holds_any(
        &BORA_CONTAINER(protocol, struct bora_data_writer, protocol)->queue);
}

static void init_group(struct bora_data_writer *writer)
{
    struct bora_writer_group *group = writer->membership.group;
    if (!group || !group->is_numbered)
        return;
    writer->is_numbered = true;
    writer->pool.overhead = sizeof(struct bora_group_info);
    writer->protocol.group.shared = &group->sequence;
    writer->protocol.group.has_waiting = has_waiting;
}

static bool reserve(struct bora_data_writer *writer, const struct bora_endpoint_config *config)
{
    /* One more than the capacity, to hold a sample while it replaces another. */
    return (!writer->membership.group || bora_writer_group_reserve(writer->membership.group)) &&
           bora_writer_instances_reserve(&writer->instances, bora_reserved_instances(config),
                                         config->max_key_size) &&
           (!config->limits.samples || !config->max_payload_size ||
            bora_change_pool_reserve(&writer->pool, config->max_payload_size + BORA_IDENTITIES_SIZE,
                                     writer->capacity + 1));
}

int bora_data_writer_open(struct bora_data_writer *writer,
                          const struct bora_endpoint_config *config,
                          const struct bora_flow_control *flow, struct bora_error *error)
{
    const struct bora_endpoint_qos *qos = &config->description.qos;
    uint64_t seed = writer->instances.by_key.seed = bora_endpoint_init(&writer->endpoint, config);
    writer->home = writer->endpoint.home;
    writer->hand_over = bora_usual_hand_over(writer);
    writer->simulation = config->runtime->simulation;
    writer->clock.simulation = writer->simulation;
    writer->clock.offset = bora_steady_offset(&config->runtime->control.discovery);
    writer->assertions = &config->participant->assertions;
    writer->type = config->type;
    writer->instances.handle_salt = bora_handle_salt(config);
    writer->tells_instances =
        !config->description.keyed || config->type.check || config->type.interpreter;
    writer->autodispose = config->autodispose;
    writer->pool.store = &config->runtime->control.trimming.store;
    writer->endpoint.trimmer.trim = trim;
    writer->wake.run = on_wake;
    writer->requests.run = run_requests;
    writer->group_warning.run = warn_of_group;
    init_limits(writer, config, flow->window);
    init_history(writer, qos, seed);
    init_queue(writer, config->limits.samples, seed);
    init_group(writer);
    bora_writer_policies_init(writer, qos, seed);
    writer->protocol.job.run = run_job;
    writer->protocol.job.priority = qos->transport_priority;
    writer->protocol.bytes_per_second = flow->bytes_per_second;
    if (flow->fragment_size)
        writer->protocol.fragment_sizing.limit =
            (uint32_t)bora_round_up(bora_min(flow->fragment_size, BORA_MAX_SAMPLE_SIZE), 4);
    writer->protocol.unpacked = flow->unpacked;
    writer->protocol.on_matched = on_matched;
    writer->protocol.times_out_readers = true;
    /* Heartbeats ask for acknowledgements well before either limit is reached. */
    writer->protocol.heartbeat_weight = flow->window / 4;
    writer->protocol.heartbeat_samples =
        (writer->instance_capacity ? writer->instance_capacity : writer->capacity) / 4;
    writer->endpoint.local.writer = &writer->protocol;

    int result = reserve(writer, config)
                     ? bora_endpoint_publish(&writer->endpoint, config, error)
                     : bora_fail(error, -ENOMEM, "cannot reserve %u samples of %zu bytes",
                                 config->limits.samples, config->max_payload_size);
    if (result < 0) {
        free_memory(writer);
        return result;
    }
    if (writer->membership.group)
        bora_writer_group_join(writer);
    if (writer->policies.liveliness.lease)
        bora_data_writer_ask(writer, BORA_WRITER_START);
    return 0;
}

struct update {
    struct bora_data_writer *writer;
    const struct bora_endpoint_qos *qos;
};

static bool update_on_worker(void *argument, struct bora_context *context)
{
    struct update *update = argument;
    bora_writer_policies_update(update->writer, update->qos, context);
    return true;
}

int bora_data_writer_update(struct bora_data_writer *writer,
                            const struct bora_endpoint_config *config)
{
    const struct bora_endpoint_qos *qos = &config->description.qos;
    int result = bora_endpoint_update(&writer->endpoint, qos, update_on_worker,
                                      &(struct update){writer, qos});
    bora_lock(&writer->lock);
    if (result == 0)
        writer->autodispose = config->autodispose;
    bora_unlock(&writer->lock);
    return result;
}

void bora_data_writer_close(struct bora_data_writer *writer)
{
    bora_endpoint_retract(&writer->endpoint, close_on_worker, writer);
    free_memory(writer);
}
