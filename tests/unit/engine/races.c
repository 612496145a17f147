/* The data-centric calls under real threads. Worth most under the sanitizers. */
#include "engine/base/util.h"
#include "tests/unit/engine/cases.h"
#include "tests/unit/pmd/sandbox.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <time.h>

#define KEYS 5

static bora_engine *engine;
static bora_participant *participant;
static bora_topic *topic;
static bora_writer *writer;
static bora_reader *reader;
static _Atomic bool finished;

/* ---- The worker evicts, disposes and frees instances while a consumer reads and takes ---- */

#define ROUNDS 20000

static void *write_lives(void *unused)
{
    uint64_t seed = 1;
    for (uint32_t number = 1; number <= ROUNDS; number++) {
        for (uint32_t key = 0; key < KEYS; key++) {
            MUST(probe_write(writer, key, number, 16));
            uint64_t dice = number < ROUNDS ? bora_random(&seed) % 8 : 7;
            if (dice < 3)
                MUST((dice ? bora_unregister : bora_dispose)(writer, &(Probe){.key = key}));
        }
    }
    return unused;
}

static void consume_lives(bora_qos qos)
{
    MUST(bora_reader_create(topic, &(bora_reader_options){.qos = qos, .instance_events = true},
                            &reader));
    writer = make_writer(topic, patient());
    pthread_t producer = start(write_lives, NULL);
    uint32_t newest[KEYS] = {0}, done = 0;
    for (uint64_t seed = 2; done < KEYS;) {
        uint64_t dice = bora_random(&seed) % 16;
        bora_selector selector = {.next_instance = dice == 1};
        bora_loan loans[3];
        int count =
            (dice ? bora_take_loans_where : bora_read_loans_where)(reader, &selector, loans, 3);
        for (int i = 0; dice && i < count; i++) {
            struct probe probe = probe_read(&loans[i]);
            if (probe.info.kind != BORA_SAMPLE_DATA)
                continue;
            CHECK(qos.depth ? probe.number > newest[probe.key]
                            : probe.number == newest[probe.key] + 1);
            done += (newest[probe.key] = probe.number) == ROUNDS;
        }
        bora_return_loans(reader, loans, (size_t)count);
        if (!count)
            MUST(bora_reader_wait(reader, PATIENCE));
    }
    pthread_join(producer, NULL);
    MUST(bora_writer_delete(writer));
    MUST(bora_reader_delete(reader));
}

static void eviction(void)
{
    consume_lives((bora_qos){.reliability = BORA_RELIABLE, .depth = 2});
    consume_lives(
        (bora_qos){.reliability = BORA_RELIABLE, .history = BORA_KEEP_ALL, .max_samples = 500});
}

/* ---- Sets enter, and evict each other, while a consumer takes ---- */

static void *write_sets(void *unused)
{
    for (uint32_t number = 1; number <= ROUNDS; number++) {
        MUST(bora_begin_coherent(writer));
        for (uint32_t key = 0; key < KEYS; key++)
            MUST(probe_write(writer, key, number, 0));
        MUST(bora_end_coherent(writer));
    }
    return unused;
}

static void coherence(void)
{
    bora_qos qos = patient();
    qos.access_scope = BORA_TOPIC_SCOPE;
    qos.coherent_access = qos.ordered_access = true;
    writer = make_writer(topic, qos);
    qos.history = BORA_KEEP_LAST;
    reader = make_reader(topic, qos);
    pthread_t producer = start(write_sets, NULL);
    Probe set[2 * KEYS] = {0};
    while (set[0].number < ROUNDS) {
        int count = Probe_take(reader, set, NULL, BORA_LENGTH(set));
        CHECK(count == 0 || count == KEYS, "%d samples", count);
        for (int i = 0; i < count; i++)
            CHECK(set[i].key == (uint32_t)i && set[i].number == set[0].number);
    }
    pthread_join(producer, NULL);
}

/* ---- A group's sets enter two readers on two workers, while a consumer waits and takes ---- */

static bora_publisher *publisher;
static bora_writer *group_writers[2];

static void *write_group_sets(void *unused)
{
    for (uint32_t number = 1; number <= ROUNDS; number++) {
        MUST(bora_publisher_begin_coherent(publisher));
        for (int i = 0; i < 2; i++)
            MUST(probe_write(group_writers[i], 0, number, 0));
        MUST(bora_publisher_end_coherent(publisher));
    }
    return unused;
}

static bora_subscriber *create_groups(bora_reader *readers[2])
{
    bora_group_options options = {{.access_scope = BORA_GROUP_SCOPE, .coherent_access = true}};
    bora_subscriber *subscriber;
    MUST(bora_publisher_create(participant, &options, &publisher));
    MUST(bora_subscriber_create(participant, &options, &subscriber));
    for (unsigned i = 0; i < 2; i++) {
        MUST(bora_topic_create(participant, i ? "y" : "x", &Probe_type,
                               &(bora_topic_options){.home_worker = i}, &topic));
        MUST(bora_writer_create(topic, &(bora_writer_options){patient(), .publisher = publisher},
                                &group_writers[i]));
        MUST(bora_reader_create(
            topic, &(bora_reader_options){{.reliability = BORA_RELIABLE}, .subscriber = subscriber},
            &readers[i]));
    }
    return subscriber;
}

/* A reader that is deleted during a set takes nothing from the others. */
static void delete_readers_during_sets(bora_subscriber *subscriber, bora_reader *readers[2])
{
    for (uint32_t number = 1; number <= 50; number++) {
        MUST(bora_reader_create(
            topic, &(bora_reader_options){{.reliability = BORA_RELIABLE}, .subscriber = subscriber},
            &reader));
        MUST(bora_writer_wait_matched(group_writers[1], 2, PATIENCE));
        MUST(bora_publisher_begin_coherent(publisher));
        for (int i = 0; i < 2; i++)
            MUST(probe_write(group_writers[i], 0, number, 0));
        MUST(bora_reader_delete(reader));
        MUST(bora_publisher_end_coherent(publisher));
        for (int i = 0; i < 2; i++) {
            struct probe probe;
            MUST(bora_reader_wait(readers[i], PATIENCE));
            CHECK(probe_take(readers[i], &probe) && probe.number == number);
        }
    }
}

static void group_coherence(void)
{
    bora_reader *readers[2];
    bora_subscriber *subscriber = create_groups(readers);
    delete_readers_during_sets(subscriber, readers);
    pthread_t producer = start(write_group_sets, NULL);
    for (struct probe one = {0}, other; one.number < ROUNDS;) {
        MUST(bora_reader_wait(readers[one.number % 2], PATIENCE));
        MUST(bora_subscriber_begin_access(subscriber));
        CHECK(probe_take(readers[0], &one) && probe_take(readers[1], &other));
        CHECK(one.number == other.number, "%u and %u", one.number, other.number);
        MUST(bora_subscriber_end_access(subscriber));
    }
    pthread_join(producer, NULL);
}

/* ---- Two threads share a reader, by a sleeping and a polled waitset; another reader has all ----
 */

static _Atomic uint8_t times_taken[ROUNDS];
static _Atomic uint32_t taken_count;
static bora_guard *all_taken;

static void *share_reader(void *polls)
{
    bora_waitset *waitset;
    MUST(bora_waitset_create(engine, NULL, &waitset));
    MUST(bora_waitset_attach(waitset,
                             &(bora_condition){BORA_ENTITY(reader), 0, BORA_NOT_READ, NULL}));
    MUST(bora_waitset_attach(waitset, &(bora_condition){.entity = BORA_ENTITY(all_taken)}));
    struct pollfd source = {.fd = polls ? bora_waitset_fd(waitset) : -1, .events = POLLIN};
    while (taken_count < ROUNDS) {
        CHECK(!polls || poll(&source, 1, PATIENCE / BORA_MS(1)) == 1);
        CHECK(bora_waitset_wait(waitset, NULL, 0, polls ? BORA_NO_WAIT : PATIENCE) > 0 || polls);
        struct probe probe;
        if (!probe_take(reader, &probe))
            continue;
        CHECK(++times_taken[probe.number] == 1);
        if (++taken_count == ROUNDS)
            MUST(bora_guard_set(all_taken, true));
    }
    MUST(bora_waitset_delete(waitset));
    return NULL;
}

static void take_all_in_listener(const bora_status *status, void *next)
{
    if (probe_take_in_order(status->reader, next) == ROUNDS)
        finished = true;
}

static void sharing(void)
{
    static uint32_t next;
    MUST(bora_guard_create(engine, &all_taken));
    reader = make_reader(topic, RELIABLE);
    probe_reader_with(
        participant, "t",
        (bora_reader_options){.qos = RELIABLE,
                              .listener = {BORA_DATA_AVAILABLE, take_all_in_listener, &next}});
    writer = make_writer(topic, patient());
    pthread_t threads[] = {start(share_reader, NULL), start(share_reader, "polls")};
    for (uint32_t number = 0; number < ROUNDS; number++) {
        MUST(probe_write(writer, 0, number, 0));
        if (number % 16 == 0) /* so that they all get to fall asleep */
            nanosleep(&(struct timespec){.tv_nsec = number % 50000}, NULL);
    }
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    while (!finished)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

/* ---- Entities are deleted under the threads that use them ---- */

static bora_waitset *shared_waitset;
static _Atomic unsigned calls;

static int keep_writing(void)
{
    return probe_write(writer, calls % KEYS, 0, 3000);
}

static int keep_lending(void)
{
    void *payload;
    int result = bora_writer_loan(writer, 64, &payload);
    return result < 0 ? result : bora_writer_cancel(writer, memset(payload, 0, 64));
}

static int keep_borrowing(void)
{
    bora_loan loan;
    int result = bora_reader_wait(reader, BORA_FOREVER);
    if (result == 0 && (result = bora_take_loans(reader, &loan, 1)) > 0) {
        probe_read(&loan);
        bora_return_loans(reader, &loan, 1);
    }
    return result;
}

static int keep_waiting_for_a_match(void)
{
    calls++;
    return bora_reader_wait_matched(reader, 99, BORA_FOREVER);
}

static int keep_waiting_on_the_waitset(void)
{
    return bora_waitset_wait(shared_waitset, NULL, 0, BORA_FOREVER);
}

static int keep_changing(void)
{
    bora_reader *extra;
    bora_qos qos = patient();
    qos.deadline = BORA_US(100 + calls % 2);
    int result = bora_writer_set_qos(writer, &qos);
    if (result == 0 && (result = bora_reader_create(topic, NULL, &extra)) == 0)
        result = bora_reader_delete(extra);
    return result;
}

static void notify_readers(const bora_status *status, void *context)
{
    (void)context;
    int result = bora_subscriber_notify_readers(status->subscriber);
    CHECK(result == 0 || result == -EIDRM);
}

static void delete_subscriber(const bora_status *status, void *context)
{
    (void)context;
    int result = bora_subscriber_delete(status->subscriber);
    CHECK(result == 0 || result == -EIDRM || result == -EDEADLK);
}

/* The group and its reader come and go, while listeners may be deleting either. */
static int keep_regrouping(void)
{
    bora_subscriber *subscriber;
    bora_reader *extra;
    bora_group_options options = {.listener = {BORA_DATA_ON_READERS, notify_readers}};
    int result = bora_subscriber_create(participant, &options, &subscriber);
    if (result < 0)
        return result;
    bora_reader_options member = {.listener = {BORA_DATA_AVAILABLE, delete_subscriber},
                                  .subscriber = subscriber};
    if ((result = bora_reader_create(topic, &member, &extra)) == 0 &&
        (result = bora_set_qos(BORA_ENTITY(subscriber), &(bora_qos){.group_data = {"g", 1}})) == 0)
        result = bora_reader_delete(calls % 2 ? extra : NULL);
    CHECK(result == 0 || result == -EIDRM, "%s", bora_last_error());
    result = bora_subscriber_delete(subscriber);
    return result == -EIDRM ? 0 : result;
}

static int (*const uses[])(void) = {keep_regrouping,
                                    keep_writing,
                                    keep_lending,
                                    keep_borrowing,
                                    keep_waiting_for_a_match,
                                    keep_changing,
                                    keep_waiting_on_the_waitset};

static void *use_until_deleted(void *use)
{
    int result;
    while ((result = (*(int (*const *)(void))use)()) >= 0)
        calls++;
    CHECK(result == -EIDRM, "%s", bora_last_error());
    return NULL;
}

static void leave_now_and_then(const bora_status *status, void *context)
{
    ++*(unsigned *)context; /* which is freed as soon as the deletion returns */
    if (calls % 64 == 0) {
        int result = bora_reader_delete(status->reader);
        CHECK(result == 0 || result == -EIDRM);
    }
}

#define DELETE_WHEN_IDLE(delete, handle)              \
    do {                                              \
        int result_;                                  \
        while ((result_ = delete (handle)) == -EBUSY) \
            sched_yield();                            \
        CHECK(result_ == 0, "%s", bora_last_error()); \
    } while (0)

static void delete_under_use(unsigned round)
{
    MUST(bora_participant_create(engine, 1, NULL, &participant));
    topic = make_topic(participant, "t", &Probe_type);
    bora_qos small = RELIABLE;
    small.max_samples = 4;
    reader = make_reader(topic, small);
    MUST(bora_writer_create(
        topic, &(bora_writer_options){.qos = patient(), .window = 10000, .linger = BORA_US(round)},
        &writer));
    unsigned *heard = calloc(1, sizeof *heard);
    probe_reader_with(
        participant, "t",
        (bora_reader_options){.listener = {BORA_ALL_STATUSES, leave_now_and_then, heard}});
    MUST(bora_waitset_create(engine, NULL, &shared_waitset));
    MUST(bora_waitset_attach(shared_waitset,
                             &(bora_condition){BORA_ENTITY(reader), BORA_SAMPLE_LOST, 0, NULL}));

    pthread_t threads[BORA_LENGTH(uses)];
    unsigned until = calls + 10 + round;
    for (size_t i = 0; i < BORA_LENGTH(uses); i++)
        threads[i] = start(use_until_deleted, (void *)&uses[i]);
    while (calls < until)
        sched_yield();
    if (round % 2)
        MUST(bora_waitset_delete(shared_waitset));
    if (round % 3 == 0)
        DELETE_WHEN_IDLE(bora_reader_delete, reader);
    if (round % 5 == 0)
        DELETE_WHEN_IDLE(bora_writer_delete, writer);
    DELETE_WHEN_IDLE(bora_participant_delete, participant);
    for (size_t i = 0; i < BORA_LENGTH(uses); i++)
        pthread_join(threads[i], NULL);
    MUST(bora_waitset_delete(round % 2 ? NULL : shared_waitset));
    free(heard);
}

static void deletion(void)
{
    for (unsigned round = 0; round < 60; round++)
        delete_under_use(round);
}

/* ---- Requesters, conditions, filtered topics and found topics, under deletion ---- */

static bora_topic *replies;
static bora_filtered_topic *filtered;
static bora_requester *requester;
static bora_replier *replier;

static int keep_calling(void)
{
    Probe probe = {0};
    int result = bora_call(requester, &probe, &probe, BORA_FOREVER);
    return result == -EPIPE ? 0 : result;
}

static int keep_replying(void)
{
    Probe probe = {0};
    bora_request_id id;
    int result = bora_take_request(replier, &probe, &id, BORA_FOREVER);
    if (result == 0)
        result = bora_send_reply(replier, &id, &probe, BORA_FOREVER);
    return result == -EPIPE ? 0 : result;
}

static int keep_refiltering(void)
{
    return bora_filtered_topic_set_parameters(filtered, (const char *[]){"1", NULL});
}

static void *enable_reader(void *extra)
{
    int result = bora_enable(extra);
    CHECK(result == 0 || result == -EIDRM, "%s", bora_last_error());
    return NULL;
}

/* A condition is deleted while its reader is being enabled. */
static int keep_querying(void)
{
    bora_subscriber *subscriber;
    bora_reader *extra;
    bora_query_condition *query;
    int result = bora_subscriber_create(
        participant, &(bora_group_options){.qos.manual_enable = true}, &subscriber);
    bora_reader_options options = {.subscriber = subscriber, .filtered_topic = filtered};
    if (result < 0 || (result = bora_reader_create(topic, &options, &extra)) < 0 ||
        (result = bora_query_condition_create(extra, BORA_NOT_READ, NULL, &query)) < 0)
        return result;
    pthread_t enabler = start(enable_reader, extra);
    sched_yield();
    result = bora_query_condition_delete(query);
    pthread_join(enabler, NULL);
    return result < 0 ? result : bora_subscriber_delete(subscriber);
}

/* Only another participant made the topic, so a find borrows the type of another thread's. */
static int keep_finding(void)
{
    bora_topic *found;
    int result = bora_find_topic(participant, "t", NULL, BORA_FOREVER, &found);
    return result < 0 ? result : bora_topic_delete(found);
}

static void delete_model_under_use(unsigned round)
{
    static int (*const model_uses[])(void) = {keep_calling,  keep_replying, keep_refiltering,
                                              keep_querying, keep_finding,  keep_finding};
    MUST(bora_participant_create(engine, 0, NULL, &participant));
    topic = make_topic(participant, "ask", &Probe_type);
    replies = make_topic(participant, "answer", &Probe_type);
    MUST(bora_requester_create(topic, replies, NULL, &requester));
    MUST(bora_replier_create(topic, replies, NULL, &replier));
    MUST(bora_filtered_topic_create(
        topic, "few", &(bora_content_filter){"number < %0", (const char *[]){"9", NULL}},
        &filtered));
    pthread_t threads[BORA_LENGTH(model_uses)];
    unsigned until = calls + 100 + round;
    for (size_t i = 0; i < BORA_LENGTH(threads); i++)
        threads[i] = start(use_until_deleted, (void *)&model_uses[i]);
    while (calls < until)
        sched_yield();
    if (round % 2)
        MUST(bora_requester_delete(requester));
    if (round % 3 == 0)
        MUST(bora_replier_delete(replier));
    if (round % 5 == 0)
        MUST(bora_delete_contained(BORA_ENTITY(participant)));
    MUST(bora_participant_delete(participant));
    for (size_t i = 0; i < BORA_LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}

static _Atomic bool decoding;

static int decode_once_deleted(const void *payload, size_t size, void *sample)
{
    decoding = true;
    while (bora_is_enabled(BORA_ENTITY(participant)) > 0)
        sched_yield();
    return Probe_type.decode(payload, size, sample);
}

/* The request that is being decoded is no loan of the program's, so it is waited for. */
static void delete_while_taking_a_request(void)
{
    static int (*const use)(void) = keep_replying;
    bora_type slow = Probe_type;
    slow.decode = decode_once_deleted;
    MUST(bora_participant_create(engine, 0, NULL, &participant));
    topic = make_topic(participant, "ask", &slow);
    replies = make_topic(participant, "answer", &Probe_type);
    MUST(bora_requester_create(topic, replies, NULL, &requester));
    MUST(bora_replier_create(topic, replies, NULL, &replier));
    pthread_t thread = start(use_until_deleted, (void *)&use);
    MUST(bora_send_request(requester, &(Probe){0}, NULL, BORA_FOREVER));
    while (!decoding)
        sched_yield();
    MUST(bora_participant_delete(participant));
    pthread_join(thread, NULL);
}

static void model(void)
{
    make_writer(topic, RELIABLE);
    delete_while_taking_a_request();
    for (unsigned round = 0; round < 30; round++)
        delete_model_under_use(round);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"eviction", eviction},
                                             {"coherence", coherence},
                                             {"group", group_coherence},
                                             {"sharing", sharing},
                                             {"deletion", deletion},
                                             {"model", model},
                                             {0}};
    const struct test_case *chosen = chosen_case(cases, argc, argv);
    sandbox_prepare();
    sandbox_enter();
    MUST(bora_engine_open(
        &(bora_engine_options){.port = "udp:lo",
                               .worker_count = chosen->run == group_coherence ? 2 : 0,
                               .log_level = BORA_LOG_OFF},
        &engine));
    MUST(bora_participant_create(engine, 0, NULL, &participant));
    topic = make_topic(participant, "t", &Probe_type);
    chosen->run();
    MUST(bora_engine_close(engine));
    sandbox_leave();
    return EXIT_SUCCESS;
}
