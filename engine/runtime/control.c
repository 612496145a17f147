#include "engine/runtime/control.h"

#include "engine/runtime/write_time.h"

#include <limits.h>
#include <poll.h>

#define ARRIVALS_PER_STEP 256
#define TASKS_PER_STEP 256
#define RECLAIM_DELAY BORA_MILLISECOND

static void supply_heaps(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)task;
    (void)orders;
    BORA_LIST_EACH(struct bora_heap, heap, &bora_control_of(context)->heaps, link) {
        bora_heap_supply(heap);
    }
}

static void ask_control(struct bora_heap *heap, void *argument)
{
    (void)heap;
    struct bora_control *control = argument;
    bora_mailbox_post(&control->mailbox, &control->supply, 1);
}

/* Control keeps no spare segment, since it can allocate at the moment that it runs short. */
static void supply_own_heap(struct bora_heap *heap, void *argument)
{
    (void)argument;
    if (heap->uncarved_size < atomic_load_explicit(&heap->wanted, memory_order_relaxed))
        bora_heap_supply(heap);
}

void bora_control_adopt_heap(struct bora_control *control, struct bora_heap *heap)
{
    heap->ask = ask_control;
    heap->argument = control;
    bora_list_append(&control->heaps, &heap->link);
}

static void reclaim(struct bora_timer *timer, struct bora_context *context)
{
    if (bora_rcu_reclaim(&bora_control_of(context)->discovery.table->rcu))
        bora_timer_reduce(&context->timers, timer, bora_after(context->now, RECLAIM_DELAY));
}

static bora_time read_clock(const struct bora_context *context)
{
    return bora_monotonic_time(BORA_CONTAINER(context, struct bora_control, context)->simulation);
}

void bora_control_init(struct bora_control *control)
{
    struct bora_discovery *discovery = &control->discovery;
    bora_mutex_init(&control->lock);
    bora_list_init(&control->heaps);
    bora_control_queue_init(&control->tx_queue, control->workers[0]->from_control,
                            &control->workers[0]->home.mailbox);
    bora_context_init(&control->context, &control->tx_queue.queue, BORA_BASE_DATAGRAM);
    control->context.read_clock = read_clock;
    control->supply.run = supply_heaps;
    control->heap.ask = supply_own_heap;
    control->reclaim_timer.fire = reclaim;
    discovery->context = &control->context;
    discovery->heap = &control->heap;
    discovery->mailbox = &control->mailbox;
    bora_peer_clock_init(&discovery->own_clock, true,
                         bora_measure_wall_offset(control->simulation));
    bora_discovery_init(discovery);

    control->context.now = bora_monotonic_time(control->simulation);
    bora_port_maintenance_start(&control->maintenance, discovery, &control->link);
    bora_trimming_start(control);
}

void bora_control_destroy(struct bora_control *control)
{
    bora_control_drain(control);
    bora_heap_destroy(&control->heap);
    pthread_mutex_destroy(&control->lock);
}

void bora_control_lock(struct bora_control *control)
{
    pthread_mutex_lock(&control->lock);
    control->context.now = bora_monotonic_time(control->simulation);
    control->discovery.wall_time = bora_wall_clock_time(control->simulation);
    bora_tx_burst_retry(&control->context.tx, control->context.now);
}

static unsigned send_and_reclaim(struct bora_control *control)
{
    unsigned work = bora_context_run_jobs(&control->context);
    bora_tx_burst_flush(&control->context.tx, control->context.now);
    reclaim(&control->reclaim_timer, &control->context);
    return work;
}

void bora_control_unlock(struct bora_control *control)
{
    send_and_reclaim(control);
    bool sooner = bora_before(bora_context_deadline(&control->context), control->wakes_at);
    pthread_mutex_unlock(&control->lock);
    if (sooner)
        bora_mailbox_notify(&control->mailbox);
}

void bora_control_drain(struct bora_control *control)
{
    /* Twice: for the tasks already taken from the mailbox, and for those still in it. */
    for (int round = 0; round < 2; round++)
        bora_mailbox_run(&control->mailbox, &control->context, UINT_MAX);
}

static unsigned receive_from(struct bora_control *control, struct bora_record_ring *ring)
{
    unsigned count = 0;
    for (const struct bora_arrival *arrival;
         count < ARRIVALS_PER_STEP && (arrival = bora_record_ring_peek(ring)); count++) {
        struct bora_submessage submessage;
        bora_parse_again(arrival->bytes, arrival->size, &submessage);
        bora_discovery_receive(&control->discovery, arrival, &submessage);
        bora_record_ring_drop(ring, arrival);
    }
    return count;
}

unsigned bora_control_step(struct bora_control *control, bora_time *deadline)
{
    bora_control_lock(control);
    bora_port_maintenance_step(&control->maintenance);
    unsigned work = 0;
    if (bora_mailbox_has_tasks(&control->mailbox))
        work += bora_mailbox_run(&control->mailbox, &control->context, TASKS_PER_STEP);
    for (unsigned i = 0; i < control->discovery.home_count; i++)
        work += receive_from(control, control->workers[i]->to_control);
    work += bora_context_run_timers(&control->context);
    work += send_and_reclaim(control);
    *deadline = control->wakes_at = bora_context_deadline(&control->context);
    pthread_mutex_unlock(&control->lock);
    return work;
}

/* The port's descriptor is polled even if there is no time to sleep. */
static void sleep_until(struct bora_control *control, bora_time deadline)
{
    struct bora_mailbox *mailbox = &control->mailbox;
    bora_time now = bora_now();
    bool sleeps = bora_before(now, deadline) && bora_gate_sleep(&mailbox->gate);
    if (!sleeps && control->maintenance.fd < 0)
        return;
    struct timespec timeout = bora_timespec(sleeps ? bora_time_left(now, deadline) : 0);
    struct pollfd sources[] = {{.fd = mailbox->wake_fd, .events = POLLIN},
                               {.fd = control->maintenance.fd, .events = POLLIN}};
    ppoll(sources, BORA_LENGTH(sources), sleeps && bora_is_never(deadline) ? NULL : &timeout, NULL);
    if (sources[0].revents)
        bora_eventfd_clear(mailbox->wake_fd);
    control->maintenance.fd_is_readable = sources[1].revents;
    if (sleeps)
        bora_gate_enter(&mailbox->gate); /* which succeeds, since nobody claims control */
}

void *bora_control_main(void *argument)
{
    struct bora_control *control = argument;
    bora_gate_enter(&control->mailbox.gate);
    while (!atomic_load_explicit(&control->stopping, memory_order_relaxed)) {
        bora_time deadline;
        unsigned work = bora_control_step(control, &deadline);
        sleep_until(control, work ? BORA_TIME_ZERO : deadline);
    }
    return NULL;
}

void bora_control_stop(struct bora_control *control)
{
    atomic_store_explicit(&control->stopping, true, memory_order_relaxed);
    bora_mailbox_notify(&control->mailbox);
    bora_thread_join(&control->thread);
}
