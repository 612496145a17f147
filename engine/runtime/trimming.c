#include "engine/runtime/trimming.h"

#include "engine/runtime/control.h"
#include "pmd/os/memory.h"

static void start_sweep(struct bora_heap_sweep *sweep)
{
    bora_mailbox_post(&sweep->worker->home.mailbox, &sweep->task, 1);
}

static void sweep_on_worker(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders, (void)context;
    struct bora_heap_sweep *sweep = BORA_CONTAINER(task, struct bora_heap_sweep, task);
    if (!bora_heap_sweep(&sweep->worker->heap))
        start_sweep(sweep);
}

static void trim(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_control *control = bora_control_of(context);
    struct bora_trimming *trimming = &control->trimming;
    bora_timer_set(&context->timers, timer, bora_after(context->now, BORA_TRIM_PERIOD_NS));
    BORA_LIST_EACH(struct bora_trimmer, trimmer, &trimming->trimmers, link) {
        trimmer->trim(trimmer);
    }
    bora_change_store_trim(&trimming->store);
    for (unsigned i = 0; i < control->discovery.home_count; i++)
        if (bora_heap_has_grown(&control->workers[i]->heap))
            start_sweep(&trimming->sweeps[i]);
    while (bora_heap_has_grown(&control->heap) && !bora_heap_sweep(&control->heap)) {
    }
}

void bora_trimming_start(struct bora_control *control)
{
    struct bora_trimming *trimming = &control->trimming;
    bora_list_init(&trimming->trimmers);
    trimming->store.shares = control->discovery.port->queues[0]->external_members;
    for (unsigned i = 0; i < control->discovery.home_count; i++) {
        trimming->sweeps[i].task.run = sweep_on_worker;
        trimming->sweeps[i].worker = control->workers[i];
    }
    trimming->timer.fire = trim;
    bora_timer_set(&control->context.timers, &trimming->timer,
                   bora_after(control->context.now, BORA_TRIM_PERIOD_NS));
}
