#include "engine/runtime/wait.h"

static bool step_own_workers(struct bora_runtime *runtime)
{
    bool stepped = false;
    for (unsigned i = 0; i < runtime->worker_count; i++) {
        if (bora_worker_is_mine(runtime->workers[i])) {
            bora_worker_poll(runtime->workers[i]);
            stepped = true;
        }
    }
    return stepped;
}

int bora_wait_more(struct bora_wait *wait)
{
    struct bora_simulation *simulation = wait->runtime->simulation;
    if (wait->cancelled && atomic_load_explicit(wait->cancelled, memory_order_relaxed))
        return -EIDRM;
    if (wait->timeout <= 0)
        return -ETIMEDOUT;
    if (bora_current_worker)
        return -EAGAIN;
    uint64_t now = bora_monotonic_time(simulation);
    if (!wait->deadline)
        wait->deadline = wait->timeout == INT64_MAX ? BORA_NEVER : now + (uint64_t)wait->timeout;
    if (now >= wait->deadline)
        return -ETIMEDOUT;

    if (simulation) {
        simulation->advance(simulation, wait->deadline);
    } else if (wait->ticket) {
        bora_signal_sleep(wait->signal, wait->ticket, wait->deadline);
        wait->ticket = 0;
    } else if (!step_own_workers(wait->runtime) && !wait->spin) {
        wait->ticket = bora_signal_prepare(wait->signal); /* which is odd, so never 0 */
    }
    return 0;
}
