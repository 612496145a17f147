#include "bench/common/load.h"

#include "bench/common/clock.h"

#include <err.h>
#include <stdlib.h>

#define LONGEST_SLEEP (BORA_SECOND / 10)

/* What is late is made up, so that the load falls short only if it cannot be carried. */
static void *repeat(void *argument)
{
    struct bora_chore *chore = argument;
    int64_t start = bora_bench_now(), now = start;
    uint64_t done = 0;
    for (; !chore->stopping; now = bora_bench_now()) {
        int64_t due = start + (int64_t)((double)(done + 1) * BORA_SECOND / chore->hz);
        if (now >= due)
            done += chore->run(chore->context, done);
        else
            bora_bench_sleep_until(due < now + LONGEST_SLEEP ? due : now + LONGEST_SLEEP);
    }
    chore->achieved_hz = done ? (double)done * BORA_SECOND / (double)(now - start) : 0;
    return NULL;
}

static void start(struct bora_chore *chore)
{
    if (chore->hz > 0 && pthread_create(&chore->thread, NULL, repeat, chore) != 0)
        errx(EXIT_FAILURE, "cannot start a thread for the load");
}

void bora_load_start(struct bora_load *load)
{
    start(&load->stream);
    start(&load->joins);
}

void bora_load_stop(struct bora_load *load)
{
    load->stream.stopping = load->joins.stopping = true;
    if (load->stream.hz > 0)
        pthread_join(load->stream.thread, NULL);
    if (load->joins.hz > 0)
        pthread_join(load->joins.thread, NULL);
}

void bora_load_report(const struct bora_load *load, json_t *report)
{
    if (load->stream.hz > 0)
        json_object_set_new(report, "load_mbit_per_s",
                            json_real(load->stream.achieved_hz / bora_load_stream_hz(1)));
    if (load->joins.hz > 0)
        json_object_set_new(report, "joins_per_s", json_real(load->joins.achieved_hz));
}
