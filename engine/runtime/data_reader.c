#include "engine/runtime/data_reader.h"

#define RECLAIMS_PER_TASK 1024

/* Long enough for another worker to finish a commit, so that a woken thread seldom finds nothing.
 */
#define ANNOUNCEMENT_DELAY (50 * BORA_MICROSECOND)

enum {
    START = 1,
    RECLAIM = 2,
    SWEEP = 4,
    ANNOUNCE = 8,
};

static struct bora_data_reader *reader_of(struct bora_admission *admission)
{
    return BORA_CONTAINER(admission, struct bora_data_reader, admission);
}

static bora_wall_time wall_time(struct bora_admission *admission)
{
    return bora_wall_clock_time(reader_of(admission)->endpoint.runtime->simulation);
}

static void on_overdue(struct bora_admission *admission, enum bora_event event)
{
    bora_endpoint_call_overdue(&reader_of(admission)->endpoint, event);
}

static void ask_worker(struct bora_data_reader *reader, uint32_t orders)
{
    bora_mailbox_post(&reader->endpoint.home->home.mailbox, &reader->requests, orders);
}

static void run_requests(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    struct bora_data_reader *reader = BORA_CONTAINER(task, struct bora_data_reader, requests);
    if (bora_is_closing(reader->admission.statuses))
        return;
    if (orders & START)
        bora_admission_start(&reader->admission, context);
    if (orders & ANNOUNCE)
        bora_timer_reduce(&context->timers, &reader->admission.timers.expiry,
                          bora_after(context->now, ANNOUNCEMENT_DELAY));
    struct bora_reader_history *history = &reader->admission.history;
    if (!bora_reader_history_reclaim(history, RECLAIMS_PER_TASK) ||
        !bora_ready_queue_trim(&history->ready, history->heap, RECLAIMS_PER_TASK))
        ask_worker(reader, RECLAIM);
    if (orders & SWEEP && !bora_heap_sweep(&reader->own_heap))
        ask_worker(reader, SWEEP);
    bora_stateful_reader_resume(&reader->protocol, context);
}

/* Entries that have been given back are otherwise freed only as more samples come. */
static void trim(struct bora_trimmer *trimmer)
{
    struct bora_data_reader *reader =
        BORA_CONTAINER(trimmer, struct bora_data_reader, endpoint.trimmer);
    if (bora_heap_has_grown(reader->protocol.heap))
        ask_worker(reader, reader->protocol.heap == &reader->own_heap ? RECLAIM | SWEEP : RECLAIM);
}

static bool close_on_worker(void *argument, struct bora_context *context)
{
    struct bora_data_reader *reader = argument;
    bora_unlink(&reader->admission.statuses->data_link);
    bora_former_writers_clear(&reader->protocol.former, reader->protocol.heap);
    /* A task that posted itself again just before the closing began is still to run. */
    return bora_admission_close(&reader->admission, context) &&
           !atomic_load_explicit(&reader->requests.orders, memory_order_relaxed);
}

static void free_memory(struct bora_data_reader *reader)
{
    bora_control_lock(&reader->endpoint.runtime->control);
    bora_unlink(&reader->own_heap.link);
    bora_control_unlock(&reader->endpoint.runtime->control);
    bora_heap_destroy(&reader->own_heap);
}

static int reserve(struct bora_data_reader *reader, const struct bora_endpoint_config *config,
                   struct bora_error *error)
{
    if (!bora_reader_history_reserve(&reader->admission.history, config->max_payload_size,
                                     bora_reserved_instances(config), config->max_key_size))
        return bora_fail(error, -ENOMEM, "cannot reserve %u samples of %zu bytes",
                         config->limits.samples, config->max_payload_size);
    bora_control_lock(&config->runtime->control);
    bora_control_adopt_heap(&config->runtime->control, &reader->own_heap);
    bora_control_unlock(&config->runtime->control);
    return 0;
}

/* A best-effort sample that finds no memory is lost for good, so a burst must find enough. */
static int prepare_for_bursts(struct bora_data_reader *reader, struct bora_error *error)
{
    bora_control_lock(&reader->endpoint.runtime->control);
    bool primed = bora_heap_prime(reader->protocol.heap, BORA_HEAP_LARGE_SPARE);
    bora_control_unlock(&reader->endpoint.runtime->control);
    return primed ? 0 : bora_fail(error, -ENOMEM, "out of memory");
}

static void init_admission(struct bora_data_reader *reader,
                           const struct bora_endpoint_config *config, uint64_t seed)
{
    const struct bora_endpoint_qos *qos = &config->description.qos;
    struct bora_admission *admission = &reader->admission;
    admission->type = config->type;
    admission->reader = &reader->protocol;
    admission->statuses = &reader->endpoint.local.statuses;
    admission->keyed = config->description.keyed;
    admission->reliable = qos->reliable;
    admission->exclusive = qos->ownership;
    admission->by_source_time = qos->destination_order;
    admission->coherent = qos->coherent_access;
    struct bora_reader_group *group = reader->membership.group;
    if (group && group->has_group_scope) {
        reader->endpoint.local.subscriber = &group->subscriber;
        reader->protocol.on_group_heartbeat = bora_group_stream_hear;
    }
    admission->stages = admission->coherent || reader->endpoint.local.subscriber;
    admission->of_service = qos->of_service;
    admission->wall_time = wall_time;
    admission->on_overdue = on_overdue;
    bora_reader_history_init(&admission->history, reader->protocol.heap,
                             qos->keep_all ? 0 : qos->depth, config->limits, seed);
    admission->history.handle_salt = bora_handle_salt(config);
    bora_admission_init(admission, &config->timing, config->watchdog);
    /* A service that cannot tell instances apart here chooses between owners itself. */
    admission->exclusive &= !admission->opaque;
    bora_durable_order_init(&admission->durable, qos->reliable && (qos->keep_all || qos->depth > 1),
                            bora_monotonic_time(config->runtime->simulation), seed);
    /* A service goes by each writer's highest sequence number, so it needs them in order. */
    bool ordered = (qos->ordered_access && qos->access_scope) || qos->of_service;
    bora_reader_cache_init(&reader->cache, &admission->history, ordered || qos->coherent_access,
                           ordered, seed);
}

int bora_data_reader_open(struct bora_data_reader *reader,
                          const struct bora_endpoint_config *config, struct bora_error *error)
{
    uint64_t seed = bora_endpoint_init(&reader->endpoint, config);
    reader->requests.run = run_requests;
    reader->endpoint.trimmer.trim = trim;
    reader->durable = config->description.qos.durability;
    reader->endpoint.local.reader = &reader->protocol;
    reader->endpoint.local.admission = &reader->admission;

    struct bora_stateful_reader *protocol = &reader->protocol;
    protocol->deliver =
        config->description.qos.of_service ? bora_service_reader_deliver : bora_admit;
    bora_list_init(&reader->unacknowledged.writers);
    protocol->heap = config->limits.samples ? &reader->own_heap : &reader->endpoint.home->heap;
    protocol->statuses = &reader->endpoint.local.statuses;
    protocol->max_sample_size = config->max_sample_size;
    protocol->reliable = config->description.qos.reliable;
    protocol->former.by_guid.seed = seed;
    bora_list_init(&protocol->stalls);
    init_admission(reader, config, seed);

    int result = config->limits.samples ? reserve(reader, config, error)
                 : protocol->reliable   ? 0
                                        : prepare_for_bursts(reader, error);
    bora_reader_group_join(reader);
    if (result == 0)
        result = bora_endpoint_publish(&reader->endpoint, config, error);
    if (result < 0) {
        bora_reader_group_leave(reader);
        free_memory(reader);
    } else if (config->watchdog) {
        ask_worker(reader, START);
    }
    return result;
}

struct update {
    struct bora_admission *admission;
    const struct bora_reader_timing *timing;
};

static bool update_on_worker(void *argument, struct bora_context *context)
{
    struct update *update = argument;
    bora_admission_set_timing(update->admission, update->timing, context);
    return true;
}

int bora_data_reader_update(struct bora_data_reader *reader,
                            const struct bora_endpoint_config *config)
{
    return bora_endpoint_update(&reader->endpoint, &config->description.qos, update_on_worker,
                                &(struct update){&reader->admission, &config->timing});
}

void bora_data_reader_close(struct bora_data_reader *reader)
{
    bora_reader_group_leave(reader);
    bora_lock(&reader->lock);
    bora_reader_cache_clear(&reader->cache);
    bora_data_reader_unlock(reader);
    bora_endpoint_retract(&reader->endpoint, close_on_worker, reader);
    free_memory(reader);
}

void bora_data_reader_return(struct bora_data_reader *reader, struct bora_sample *first)
{
    if (bora_unlikely(bora_reader_history_return(&reader->admission.history, first)))
        ask_worker(reader, RECLAIM);
}

void bora_data_reader_announce_again(struct bora_data_reader *reader)
{
    ask_worker(reader, ANNOUNCE);
}

int bora_data_reader_has(struct bora_data_reader *reader, struct bora_query query)
{
    int result = bora_lock_endpoint(&reader->lock);
    if (result < 0)
        return result;
    query.capacity = 1;
    query.now = bora_data_reader_now(reader);
    struct bora_sample *first = bora_reader_cache_select(&reader->cache, &query);
    bora_selection_abandon(first);
    bora_data_reader_unlock(reader);
    return first != NULL;
}
