#include "engine/runtime/runtime.h"

#include "engine/discovery/locator.h"
#include "engine/runtime/worker_thread.h"

#include <errno.h>
#include <stdio.h>

#define CONTROL_RING_SIZE ((size_t)256 << 10) /* over twice the largest submessage */
#define FROM_CONTROL_RING_SIZE ((size_t)128 << 10)
#define ARRIVAL_RING_SIZE ((size_t)256 << 10) /* about 2,700 submessages */
#define LOG_RING_SIZE ((size_t)64 << 10)
#define FIRST_HEAP_SIZE ((size_t)256 << 10)

static void log_stall(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    struct bora_worker *worker = BORA_CONTAINER(task, struct bora_worker, stall.task);
    bora_duration duration = atomic_load_explicit(&worker->stall.duration, memory_order_relaxed);
    bora_log(bora_control_of(context)->discovery.log, BORA_WARNING,
             "worker %u did not poll for %.0f ms; that time is not held against any peer's lease",
             worker->index, (double)duration / BORA_MILLISECOND);
}

static bora_time read_clock(const struct bora_context *context)
{
    return bora_monotonic_time(BORA_CONTAINER(context, struct bora_worker, context)->simulation);
}

static bool create_rings(struct bora_worker *worker)
{
    bool created = (worker->to_control = bora_record_ring_create(CONTROL_RING_SIZE)) &&
                   (worker->parked = bora_record_ring_create(ARRIVAL_RING_SIZE));
    if (created && worker->index == 0)
        created = (worker->from_control = bora_record_ring_create(FROM_CONTROL_RING_SIZE));
    for (unsigned other = 0; created && other < worker->worker_count; other++)
        if (other != worker->index)
            created = (worker->handed_over[other] = bora_record_ring_create(ARRIVAL_RING_SIZE));
    return created;
}

static int create_worker(struct bora_runtime *runtime, unsigned index, enum bora_run_mode mode)
{
    struct bora_worker *worker = runtime->workers[index] = bora_allocate(sizeof *worker);
    if (!worker)
        return -ENOMEM;
    worker->index = (uint8_t)index;
    worker->mode = (uint8_t)mode;
    worker->queue = runtime->port->queues[index];
    worker->table = &runtime->table;
    worker->simulation = runtime->simulation;
    worker->control = &runtime->control.mailbox;
    worker->workers = runtime->workers;
    worker->worker_count = runtime->worker_count;
    worker->stall.task.run = log_stall;
    worker->sleep = BORA_SLEEP_CLOSED;

    bora_context_init(&worker->context, worker->queue, bora_least_datagram(runtime->port));
    worker->context.read_clock = read_clock;
    worker->context.mailbox = &worker->home.mailbox;
    worker->context.tx.link = &runtime->control.link;
    if (mode == BORA_RUN_BY_CALLER)
        bora_worker_adopt(worker);

    int result = bora_mailbox_init(&worker->home.mailbox, mode == BORA_RUN_SLEEPING);
    if (result < 0 || (mode == BORA_RUN_SLEEPING && (result = bora_sleep_open(worker)) < 0))
        return result;
    /* A large sample from a network must be assembled as it arrives. A neighbour's is read in
     * place. */
    size_t spare = bora_has_network(runtime->port) ? BORA_HEAP_LARGE_SPARE : BORA_HEAP_SMALL_SPARE;
    bool created = create_rings(worker) &&
                   bora_heap_reserve(&worker->heap, bora_min(spare, FIRST_HEAP_SIZE), 1) &&
                   bora_heap_prime(&worker->heap, spare);
    return created ? 0 : -ENOMEM;
}

static void destroy_arrivals(struct bora_record_ring *ring)
{
    for (const struct bora_arrival *arrival; ring && (arrival = bora_record_ring_peek(ring));) {
        bora_buffer_release(arrival->buffer);
        bora_record_ring_drop(ring, arrival);
    }
    free(ring);
}

static void destroy_worker(struct bora_worker *worker)
{
    if (!worker)
        return;
    bora_tx_burst_discard(&worker->context.tx);
    for (unsigned other = 0; other < worker->worker_count; other++)
        destroy_arrivals(worker->handed_over[other]);
    destroy_arrivals(worker->parked);
    free(worker->to_control);
    free(worker->from_control);
    bora_heap_destroy(&worker->heap);
    bora_mailbox_destroy(&worker->home.mailbox);
    bora_sleep_close(&worker->sleep);
    free(worker);
}

static void init_control(struct bora_runtime *runtime, const struct bora_runtime_config *config,
                         uint64_t seed)
{
    struct bora_control *control = &runtime->control;
    struct bora_discovery *discovery = &control->discovery;
    control->simulation = runtime->simulation;
    control->workers = runtime->workers;
    discovery->port = runtime->port;
    discovery->table = &runtime->table;
    discovery->log = &runtime->dispatcher.log;
    discovery->types = config->types;
    discovery->process = config->process;
    discovery->random = seed;
    discovery->home_count = runtime->worker_count;
    discovery->static_peer_count = config->static_peer_count;
    discovery->participant_indices = config->participant_indices;
    discovery->first_participant_index = config->first_participant_index;
    snprintf(discovery->domain_tag, sizeof discovery->domain_tag, "%s", config->domain_tag);
    memcpy(discovery->static_peers, config->static_peers, sizeof config->static_peers);
    bora_control_init(control);
    for (unsigned i = 0; i < runtime->worker_count; i++) {
        discovery->homes[i] = &runtime->workers[i]->home;
        bora_control_adopt_heap(control, &runtime->workers[i]->heap);
    }
}

static int create_agents(struct bora_runtime *runtime, const struct bora_runtime_config *config)
{
    int result = bora_mailbox_init(&runtime->control.mailbox, !runtime->simulation);
    for (unsigned i = 0; result == 0 && i < runtime->worker_count; i++)
        result = create_worker(runtime, i, config->modes[i]);
    if (result < 0)
        return result;

    struct bora_dispatcher *dispatcher = &runtime->dispatcher;
    bora_mailbox_init(&dispatcher->mailbox, false);
    dispatcher->sink = config->log_sink;
    dispatcher->argument = config->log_argument;
    dispatcher->log.verbosity = config->verbosity;
    dispatcher->log.dropped = &runtime->control.context.counters[BORA_COUNT_LOG_FULL];
    uint64_t random = config->seed;
    if (!(dispatcher->log.ring = bora_record_ring_create(LOG_RING_SIZE)) ||
        !bora_match_table_init(&runtime->table, runtime->worker_count, bora_random(&random)))
        return -ENOMEM;
    init_control(runtime, config, bora_random(&random));
    return 0;
}

static int start_threads(struct bora_runtime *runtime, const struct bora_runtime_config *config,
                         struct bora_error *error)
{
    int result =
        bora_thread_start(&runtime->dispatcher.thread, "bora-dispatch", &config->dispatcher,
                          bora_dispatcher_main, &runtime->dispatcher, error);
    if (result == 0)
        result = bora_thread_start(&runtime->control.thread, "bora-control", &config->control,
                                   bora_control_main, &runtime->control, error);
    for (unsigned i = 0; result == 0 && i < runtime->worker_count; i++) {
        char name[24];
        snprintf(name, sizeof name, "bora-worker-%u", i);
        if (config->modes[i] != BORA_RUN_BY_CALLER)
            result = bora_thread_start(&runtime->workers[i]->thread, name, &config->workers[i],
                                       bora_worker_main, runtime->workers[i], error);
    }
    return result;
}

static void free_parts(struct bora_runtime *runtime)
{
    for (unsigned i = 0; i < runtime->worker_count; i++)
        destroy_worker(runtime->workers[i]);
    bora_match_table_destroy(&runtime->table);
    bora_mailbox_destroy(&runtime->control.mailbox);
    free(runtime->dispatcher.log.ring);
    runtime->port->ops->close(runtime->port);
    bora_change_store_destroy(&runtime->control.trimming.store);
}

int bora_runtime_open(struct bora_runtime *runtime, struct bora_port *port,
                      const struct bora_runtime_config *config, struct bora_error *error)
{
    runtime->port = port;
    runtime->simulation = config->simulation;
    runtime->worker_count = config->worker_count;
    runtime->max_sample_size = config->max_sample_size;
    runtime->spin_budget.percent = config->wake_ahead;
    runtime->opened_at = bora_monotonic_time(runtime->simulation);
    int result = create_agents(runtime, config);
    if (result < 0) {
        free_parts(runtime);
        return bora_fail(error, result, "cannot create the engine: %s", strerror(-result));
    }
    if (!runtime->simulation && (result = start_threads(runtime, config, error)) < 0)
        bora_runtime_close(runtime);
    return result;
}

void bora_runtime_stop_workers(struct bora_runtime *runtime)
{
    for (unsigned i = 0; i < runtime->worker_count; i++)
        bora_worker_stop(runtime->workers[i]);
}

void bora_runtime_close(struct bora_runtime *runtime)
{
    bora_runtime_stop_workers(runtime);
    bora_control_stop(&runtime->control);
    bora_control_destroy(&runtime->control);
    bora_dispatcher_stop(&runtime->dispatcher);
    free_parts(runtime);
}

static bool send_all_for_control(void *argument, struct bora_context *context)
{
    bora_worker_send_for_control(argument, FROM_CONTROL_RING_SIZE / BORA_HEADER_SIZE);
    bora_tx_burst_flush(&context->tx, context->now);
    return true;
}

void bora_runtime_flush_control(struct bora_runtime *runtime)
{
    bora_worker_call(runtime->workers[0], send_all_for_control, runtime->workers[0]);
}

uint64_t bora_runtime_counter(const struct bora_runtime *runtime, enum bora_counter_id id)
{
    bool routine = bora_is_routine_for_control(id);
    uint64_t sum = routine ? 0 : bora_counter_read(&runtime->control.context.counters[id]);
    for (unsigned i = 0; i < runtime->worker_count; i++)
        sum += bora_counter_read(&runtime->workers[i]->context.counters[id]);
    return sum;
}

uint64_t bora_runtime_port_counter(const struct bora_runtime *runtime, enum bora_port_counter id)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < runtime->worker_count; i++) {
        sum += bora_queue_counter(runtime->port->queues[i], id);
        for (unsigned member = 0; member < runtime->port->member_count; member++)
            sum += bora_queue_counter(runtime->port->members[member]->queues[i], id);
    }
    return sum;
}
