/* Threads that wait for samples receive them, and what must hold meanwhile. Worth most under
 * ThreadSanitizer. */
#include "api/dcps/entity.h"
#include "tests/unit/engine/cases.h"
#include "tests/unit/pmd/sandbox.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>

#define ENOUGH_LED 30

/* The threads of `near` are under test. */
static struct side {
    bora_engine *engine;
    bora_participant *participant;
} near, far;

/* Samples from `far` to `near`, numbered from 0. */
struct stream {
    bora_writer *writer;
    bora_reader *reader;
    uint32_t written, next;
    _Atomic uint32_t taken;
    sem_t took;
    _Atomic bool blocks; /* its listener, until `go_on` */
    sem_t go_on;
    int niceness; /* of its thread */
    pthread_t thread;
};

static uint64_t led(void)
{
    uint64_t count;
    MUST(bora_engine_counter(near.engine, "worker.led", &count));
    return count;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) < 0) {
    }
}

static void take(struct stream *stream)
{
    for (uint32_t taken = probe_take_in_order(stream->reader, &stream->next); stream->taken < taken;
         stream->taken++)
        sem_post(&stream->took);
}

static void on_data(const bora_status *status, void *argument)
{
    (void)status;
    struct stream *stream = argument;
    bool blocks = stream->blocks;
    take(stream);
    if (blocks)
        await(&stream->go_on);
}

static void open_stream(struct stream *stream, const char *topic)
{
    sem_init(&stream->took, 0, 0);
    sem_init(&stream->go_on, 0, 0);
    stream->reader = probe_reader(near.participant, topic, RELIABLE);
    stream->writer = probe_writer(far.participant, topic, patient());
    MUST(bora_writer_wait_matched(stream->writer, 1, PATIENCE));
}

static void listen_to(struct stream *stream)
{
    MUST(bora_set_listener(BORA_ENTITY(stream->reader),
                           &(bora_listener){BORA_DATA_AVAILABLE, on_data, stream}));
}

/* Both run until the reader is deleted. */

static void *wait_on_reader(void *argument)
{
    struct stream *stream = argument;
    CHECK(setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + stream->niceness) == 0);
    int result;
    while ((result = bora_reader_wait(stream->reader, PATIENCE)) == 0)
        take(stream);
    CHECK(result == -EIDRM, "%s", bora_last_error());
    return NULL;
}

static void *wait_on_waitset(void *argument)
{
    struct stream *stream = argument;
    bora_waitset *waitset;
    MUST(bora_waitset_create(near.engine, NULL, &waitset));
    MUST(bora_waitset_attach(waitset, &(bora_condition){.entity = BORA_ENTITY(stream->reader),
                                                        .states = BORA_NOT_READ}));
    uint64_t seed = 1;
    for (int result; (result = bora_waitset_wait(waitset, NULL, 0,
                                                 BORA_US(bora_random(&seed) % 3000))) != -EIDRM;) {
        CHECK(result > 0 || result == -ETIMEDOUT, "%s", bora_last_error());
        if (result > 0)
            take(stream);
    }
    MUST(bora_waitset_delete(waitset));
    return NULL;
}

static void close_stream(struct stream *stream)
{
    MUST(bora_set_listener(BORA_ENTITY(stream->reader), NULL));
    int result;
    while ((result = bora_reader_delete(stream->reader)) == -EBUSY)
        sched_yield();
    MUST(result);
    if (stream->thread)
        pthread_join(stream->thread, NULL);
    MUST(bora_writer_delete(stream->writer));
}

static void pass_sample(struct stream *stream)
{
    MUST(probe_write(stream->writer, 0, stream->written++, 0));
    await(&stream->took);
}

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

/* The sandbox's alarm fails the test if nobody ever leads. */
static void pass_samples_until_led(struct stream *stream)
{
    for (bora_time until = {led() + ENOUGH_LED}; led() < until.ns; pause_briefly())
        pass_sample(stream);
}

static void receiving(void)
{
    static struct stream streams[3];
    open_stream(&streams[0], "reader");
    streams[0].thread = start(wait_on_reader, &streams[0]);
    pass_samples_until_led(&streams[0]);
    close_stream(&streams[0]);

    open_stream(&streams[1], "waitset");
    streams[1].thread = start(wait_on_waitset, &streams[1]);
    pass_samples_until_led(&streams[1]);
    close_stream(&streams[1]);

    open_stream(&streams[2], "listener");
    listen_to(&streams[2]);
    pass_samples_until_led(&streams[2]);
    close_stream(&streams[2]);
}

/* ---- A listener that has been leading blocks ---- */

static void poll_for_sample(struct stream *stream)
{
    MUST(probe_write(stream->writer, 0, stream->written++, 0));
    while (!probe_take(stream->reader, &(struct probe){0}))
        pause_briefly();
}

static void blocking(void)
{
    static struct stream listened, polled, later;
    open_stream(&listened, "listened");
    open_stream(&polled, "polled");
    listen_to(&listened);
    pass_samples_until_led(&listened);
    listened.blocks = true;
    pass_sample(&listened);

    poll_for_sample(&polled);
    open_stream(&later, "later");
    poll_for_sample(&later);
    MUST(bora_writer_wait_acknowledged(later.writer, PATIENCE));
    MUST(bora_set_listener(BORA_ENTITY(later.reader), NULL)); /* which shares no lock with it */

    listened.blocks = false;
    sem_post(&listened.go_on);
    pass_samples_until_led(&listened);
    close_stream(&listened);
}

/* ---- Inline callbacks come and go under a leader ---- */

static _Atomic unsigned callbacks;

static void note_callback(void)
{
    CHECK(pthread_equal(pthread_self(), near.engine->runtime.workers[0]->thread.id));
    callbacks++;
}

static void on_sample(bora_reader *reader, const bora_loan *sample, void *context)
{
    (void)reader, (void)sample, (void)context;
    note_callback();
}

static bool filter(const bora_loan *sample, void *context)
{
    on_sample(NULL, sample, context);
    return false;
}

static void on_deadline(const bora_status *status, void *context)
{
    (void)status, (void)context;
    note_callback();
}

static void inline_callbacks(void)
{
    static const bora_reader_options kinds[] = {
        {.on_sample = on_sample},
        {.filter_function = filter},
        {.on_deadline = on_deadline, .watchdog = BORA_US(100)}};
    static struct stream stream;
    open_stream(&stream, "t");
    stream.thread = start(wait_on_reader, &stream);
    for (size_t i = 0; i < BORA_LENGTH(kinds); i++) {
        pass_samples_until_led(&stream);
        bora_reader *reader = probe_reader_with(near.participant, "t", kinds[i]);
        uint64_t before = led();
        for (unsigned until = callbacks + 50; callbacks < until; pause_briefly())
            pass_sample(&stream);
        CHECK(led() == before);
        MUST(bora_reader_delete(reader));
    }
    close_stream(&stream);
}

/* ---- Nobody depends on a thread that gets less of the CPU than the worker's ---- */

static struct stream stopped;
static _Atomic bool was_asleep;

/* A leader that holds the gate does hold the worker up, as a claim does. */
static void stop_if_asleep(int signal_number)
{
    (void)signal_number;
    struct bora_worker *worker = near.engine->runtime.workers[0];
    bool asleep = worker->sleep.lead == BORA_LEAD_TAKEN &&
                  !(worker->home.mailbox.gate.word & BORA_GATE_CLAIMED);
    was_asleep = asleep;
    sem_post(&stopped.took);
    if (asleep)
        await(&stopped.go_on);
}

static void urgency(void)
{
    static struct stream idle = {.niceness = 1}, polled;
    if (getpriority(PRIO_PROCESS, 0) < 19) {
        open_stream(&idle, "idle");
        idle.thread = start(wait_on_reader, &idle);
        for (int i = 0; i < 2 * ENOUGH_LED; i++, pause_briefly())
            pass_sample(&idle);
        CHECK(led() == 0);
    }

    open_stream(&polled, "polled");
    poll_for_sample(&polled); /* a new consumer would dismiss the leader */
    open_stream(&stopped, "stopped");
    stopped.thread = start(wait_on_reader, &stopped);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = stop_if_asleep}, NULL);
    while (!was_asleep) {
        pass_samples_until_led(&stopped);
        pthread_kill(stopped.thread, SIGUSR1);
        await(&stopped.took);
    }
    for (int i = 0; i < ENOUGH_LED; i++)
        poll_for_sample(&polled);
    sem_post(&stopped.go_on);
    pass_samples_until_led(&stopped);
    close_stream(&stopped);
    if (idle.thread)
        close_stream(&idle);
}

static void pinned(void)
{
    static struct stream waited, polled;
    cpu_set_t all, one = {0};
    CHECK(sched_getaffinity(0, sizeof all, &all) == 0);
    CPU_SET(sched_getcpu(), &one);
    open_stream(&waited, "waited");
    open_stream(&polled, "polled");
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    waited.thread = start(wait_on_reader, &waited);
    CHECK(sched_setaffinity(0, sizeof all, &all) == 0);
    pass_samples_until_led(&waited);

    poll_for_sample(&polled);
    for (int i = 0; i < 2; i++) /* so that any wait which began before that has ended */
        pass_sample(&waited);
    uint64_t before = led();
    for (int i = 0; i < 2 * ENOUGH_LED; i++, pause_briefly())
        pass_sample(&waited);
    CHECK(led() == before || CPU_COUNT(&all) == 1);
    close_stream(&waited);
}

/* ---- A cancelled thread ends at a cancellation point of its own, and holds nothing ---- */

static bora_waitset *cancelled_waitset;
static bora_guard *cancelled_guard;

static void *wait_for_guard(void *unused)
{
    MUST(bora_waitset_wait(cancelled_waitset, NULL, 0, PATIENCE));
    return unused;
}

static void *set_guard_while_cancelled(void *returned)
{
    pthread_cancel(pthread_self());
    *(bool *)returned = bora_guard_set(cancelled_guard, true) == 0;
    return NULL;
}

static void *wait_while_cancelled(void *returned)
{
    int timeouts = 0;
    pthread_cancel(pthread_self());
    for (int i = 0; i < ENOUGH_LED; i++)
        timeouts += bora_waitset_wait(cancelled_waitset, NULL, 0, BORA_MS(1)) == -ETIMEDOUT;
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    *(bool *)returned = timeouts == ENOUGH_LED && state == PTHREAD_CANCEL_ENABLE;
    return NULL;
}

static void cancelled(void)
{
    static struct stream stream;
    open_stream(&stream, "t");
    MUST(bora_waitset_create(near.engine, NULL, &cancelled_waitset));
    MUST(bora_guard_create(near.engine, &cancelled_guard));
    const bora_condition conditions[] = {
        {.entity = BORA_ENTITY(stream.reader), .states = BORA_NOT_READ},
        {.entity = BORA_ENTITY(cancelled_guard)}};
    for (size_t i = 0; i < BORA_LENGTH(conditions); i++)
        MUST(bora_waitset_attach(cancelled_waitset, &conditions[i]));

    bool waited = false, set = false;
    pthread_join(start(wait_while_cancelled, &waited), NULL);
    CHECK(waited);

    pthread_t leader = start(wait_for_guard, NULL);
    while (!(bora_slot_of(cancelled_waitset)->signal.word & BORA_SIGNAL_LEADER))
        pause_briefly();
    pthread_join(start(set_guard_while_cancelled, &set), NULL);
    CHECK(set);
    pthread_join(leader, NULL);

    MUST(bora_waitset_delete(cancelled_waitset));
    poll_for_sample(&stream);
    close_stream(&stream);
}

/* ---- Deleting a participant waits for its listener, even one that has deleted its reader ---- */

static _Atomic bool listener_has_returned;

static void delete_reader(const bora_status *status, void *argument)
{
    struct stream *stream = argument;
    MUST(bora_reader_delete(status->reader));
    sem_post(&stream->took);
    nanosleep(&(struct timespec){.tv_nsec = BORA_MS(200)}, NULL);
    listener_has_returned = true;
}

static void deleting(void)
{
    static struct stream stream;
    open_stream(&stream, "t");
    MUST(bora_set_listener(BORA_ENTITY(near.participant),
                           &(bora_listener){BORA_DATA_AVAILABLE, delete_reader, &stream}));
    pass_sample(&stream);
    MUST(bora_participant_delete(near.participant));
    CHECK(listener_has_returned);
}

/* ---- Waiters of every kind take turns, while other threads write through their worker ---- */

#define CROWD_SAMPLES 1500

static void *feed(void *argument)
{
    struct stream *stream = argument;
    bora_writer *outward = probe_writer(near.participant, "outward", (bora_qos){0});
    uint64_t seed = (uintptr_t)stream;
    for (uint32_t i = 0; i < CROWD_SAMPLES; i++) {
        MUST(probe_write(outward, 0, i, 0));
        pass_sample(stream);
        /* Spells of a steady period, which it wakes ahead of, and of none. */
        long pause = i / 100 % 2 ? 500000 : (long)(bora_random(&seed) % 4 * 30000);
        if (pause)
            nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    }
    return NULL;
}

static void crowd(void)
{
    static struct stream streams[4];
    pthread_t feeders[BORA_LENGTH(streams)];
    probe_reader(far.participant, "outward", (bora_qos){.reliability = BORA_RELIABLE});
    for (size_t i = 0; i < BORA_LENGTH(streams); i++) {
        open_stream(&streams[i], (char[]){(char)('a' + i), '\0'});
        if (i == 0)
            listen_to(&streams[i]);
        else
            streams[i].thread = start(i == 1 ? wait_on_reader : wait_on_waitset, &streams[i]);
        feeders[i] = start(feed, &streams[i]);
    }
    for (size_t i = 0; i < BORA_LENGTH(streams); i++)
        pthread_join(feeders[i], NULL);
    for (size_t i = 0; i < BORA_LENGTH(streams); i++)
        close_stream(&streams[i]);
    CHECK(led() > 0);
}

static void open_side(struct side *side)
{
    MUST(bora_engine_open(&(bora_engine_options){.log_level = BORA_LOG_OFF, .wake_ahead = 50},
                          &side->engine));
    MUST(bora_participant_create(side->engine, 0, NULL, &side->participant));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"receiving", receiving}, {"blocking", blocking}, {"inline", inline_callbacks},
        {"urgency", urgency},     {"pinned", pinned},     {"crowd", crowd},
        {"cancelled", cancelled}, {"deleting", deleting}, {0}};
    const struct test_case *chosen = chosen_case(cases, argc, argv);
    sandbox_prepare();
    sandbox_enter();
    open_side(&near);
    open_side(&far);
    chosen->run();
    MUST(bora_engine_close(near.engine));
    MUST(bora_engine_close(far.engine));
    sandbox_leave();
    return EXIT_SUCCESS;
}
