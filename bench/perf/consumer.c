#include "bench/perf/consumer.h"

#include "bench/common/check.h"

#define LOANS 256

/* False if there may be more. */
static bool take(const struct bora_perf_source *source)
{
    bora_loan loans[LOANS];
    int count = check(bora_take_loans(source->reader, loans, LOANS));
    for (int i = 0; i < count; i++)
        source->on_sample(source->reader, &loans[i], source->context);
    bora_return_loans(source->reader, loans, (size_t)count);
    return count < LOANS;
}

static void on_data(const bora_status *status, void *source)
{
    (void)status;
    while (!take(source)) {
    }
}

static void *consume(void *waitset)
{
    for (;;) {
        bora_condition held[BORA_PERF_MAX_READERS + 1];
        int count =
            check(bora_waitset_wait(waitset, held, sizeof held / sizeof *held, BORA_FOREVER));
        for (int i = 0; i < count; i++) {
            if (!held[i].context)
                return NULL;
            take(held[i].context);
        }
    }
}

void bora_perf_consumer_open(struct bora_perf_consumer *consumer, bora_engine *engine)
{
    check(bora_waitset_create(engine, NULL, &consumer->waitset));
    check(bora_guard_create(engine, &consumer->stop));
    check(bora_waitset_attach(consumer->waitset,
                              &(bora_condition){.entity = BORA_ENTITY(consumer->stop)}));
    if (pthread_create(&consumer->thread, NULL, consume, consumer->waitset) != 0)
        errx(EXIT_FAILURE, "cannot start the application thread");
}

void bora_perf_consumer_add(struct bora_perf_consumer *consumer, struct bora_perf_source source)
{
    struct bora_perf_source *kept = &consumer->sources[consumer->count++];
    *kept = source;
    if (consumer->listens) {
        check(bora_set_listener(BORA_ENTITY(source.reader),
                                &(bora_listener){BORA_DATA_AVAILABLE, on_data, kept}));
        return;
    }
    bora_condition has_samples = {
        .entity = BORA_ENTITY(source.reader), .states = BORA_NOT_READ, .context = kept};
    check(bora_waitset_attach(consumer->waitset, &has_samples));
}

void bora_perf_consumer_close(struct bora_perf_consumer *consumer)
{
    for (size_t i = 0; consumer->listens && i < consumer->count; i++)
        check(bora_set_listener(BORA_ENTITY(consumer->sources[i].reader), NULL));
    if (!consumer->waitset)
        return;
    check(bora_guard_set(consumer->stop, true));
    pthread_join(consumer->thread, NULL);
}
