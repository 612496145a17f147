/* Mistakes get one clear error, and the library is a good guest. On real threads and sockets. */
#include "tests/support/probe.h"
#include "tests/unit/pmd/sandbox.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>

TestSuite(api, .init = sandbox_enter, .fini = sandbox_leave, .timeout = 120);

#define REFUSED(call, code, cause)                         \
    do {                                                   \
        cr_assert_eq(call, code, "%s", bora_last_error()); \
        ASSERT_CONTAINS(bora_last_error(), cause);         \
        cr_assert_null(strchr(bora_last_error(), '\n'));   \
    } while (0)

static bora_engine *engine;
static bora_participant *participant;

static void open_default(void)
{
    MUST(bora_engine_open(NULL, &engine));
    MUST(bora_participant_create(engine, 0, NULL, &participant));
}

static int try_open(bora_engine_options options)
{
    return bora_engine_open(&options, &engine);
}

static int count_entries(const char *path)
{
    DIR *directory = opendir(path);
    int count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

Test(api, a_bad_setting_names_its_cause_and_leaves_nothing_open)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    unsigned cpu = (unsigned)sched_getcpu();
    CPU_SET(cpu, &mask);
    cr_assert_eq(sched_setaffinity(0, sizeof mask, &mask), 0);
    int descriptors = count_entries("/proc/self/fd");

    REFUSED(try_open((bora_engine_options){.port = "carrier-pigeon"}), -EINVAL, "carrier-pigeon");
    REFUSED(try_open((bora_engine_options){.port = "udp:no/such0"}), -ENODEV, "no/such0");
    REFUSED(try_open((bora_engine_options){.wake_ahead = 101}), -EINVAL, "wake_ahead");
    REFUSED(try_open((bora_engine_options){.multicast_ttl = 256}), -EINVAL, "multicast_ttl");
    REFUSED(try_open((bora_engine_options){.workers = {{BORA_WORKER_PINNED, cpu + 1}}}), -EINVAL,
            "outside the affinity mask");
    REFUSED(try_open((bora_engine_options){
                .workers = {{BORA_WORKER_PINNED, cpu}}, .pin_control = true, .control_cpu = cpu}),
            -EINVAL, "already has a spinning worker");
    REFUSED(try_open((bora_engine_options){.workers = {{.cpu = 1}}}), -EINVAL,
            "BORA_WORKER_PINNED");
    REFUSED(try_open((bora_engine_options){.worker_count = 17}), -EINVAL, "the most is 16");
    REFUSED(try_open((bora_engine_options){.peers = "127.0.0.1,robot"}), -EINVAL, "peer 'robot'");
    REFUSED(try_open((bora_engine_options){.peers = "192.0.2.7"}), -ENETUNREACH,
            "through shm+udp:lo");
    REFUSED(try_open((bora_engine_options){.reserved = {1}}), -EINVAL, "reserved");
    setenv("BORA_LOG", "loud", 1);
    REFUSED(bora_engine_open(NULL, &engine), -EINVAL, "BORA_LOG is 'loud'");
    cr_assert_null(engine);
    cr_assert_eq(count_entries("/proc/self/fd"), descriptors);
}

static int try_writer(bora_topic *topic, bora_qos qos)
{
    bora_writer *writer;
    return bora_writer_create(topic, &(bora_writer_options){.qos = qos}, &writer);
}

Test(api, bad_entities_are_refused)
{
    open_default();
    bora_participant *other;
    bora_topic *topic;
    REFUSED(bora_participant_create(engine, 233, NULL, &other), -EINVAL, "the most is 232");
    REFUSED(bora_topic_create(participant, "", &Probe_type, NULL, &topic), -EINVAL, "empty");
    REFUSED(bora_topic_create(participant, "t", &Probe_type,
                              &(bora_topic_options){.home_worker = 1}, &topic),
            -EINVAL, "the last worker is 0");
    topic = make_topic(participant, "t", &Probe_type);
    REFUSED(try_writer(topic, (bora_qos){.depth = 5, .max_samples = 4}), -EINVAL,
            "less than depth 5");
    REFUSED(try_writer(topic, (bora_qos){.history = BORA_KEEP_ALL, .depth = 5}), -EINVAL,
            "max_samples");
    REFUSED(try_writer(topic, (bora_qos){.depth = 70000}), -EINVAL, "the most is 65535");
    bora_writer *writer = make_writer(topic, (bora_qos){.max_samples = 1, .max_payload_size = 64});
    REFUSED(probe_write(writer, 0, 0, 100), -EMSGSIZE, "max_payload_size");
    REFUSED(bora_write_payload(writer, "\0\1\0\0", 4, 0), -EBADMSG,
            "no value of the writer's type");
    REFUSED(bora_topic_delete(topic), -EBUSY, "still has writers");
    REFUSED(bora_engine_step(engine, 0), -EINVAL, "BORA_WORKER_CALLER");
    MUST(bora_engine_close(engine));
}

Test(api, reopening_leaves_the_process_as_it_was)
{
    cpu_set_t before, after;
    cr_assert_eq(sched_getaffinity(0, sizeof before, &before), 0);
    int descriptors = count_entries("/proc/self/fd");
    for (int round = 0; round < 3; round++) {
        MUST(try_open(
            (bora_engine_options){.workers = {{BORA_WORKER_PINNED, (unsigned)sched_getcpu()}}}));
        MUST(bora_participant_create(engine, 0, NULL, &participant));
        bora_reader *reader = probe_reader(participant, "t", RELIABLE);
        MUST(probe_write(probe_writer(participant, "t", RELIABLE), 0, 0, 0));
        MUST(bora_reader_wait(reader, BORA_SECONDS(30)));
        MUST(bora_engine_close(engine));
    }
    cr_assert_eq(sched_getaffinity(0, sizeof after, &after), 0);
    cr_assert(CPU_EQUAL(&before, &after));
    cr_assert_eq(count_entries("/proc/self/fd"), descriptors);
}

static void ignore_sample(bora_reader *reader, const bora_loan *sample, void *context)
{
    (void)reader;
    (void)sample;
    (void)context;
}

struct attempts {
    bora_writer *echo;
    int create, delete, close, wait, write;
};

static void try_everything(bora_reader *reader, const bora_loan *sample, void *context)
{
    struct attempts *attempts = context;
    bora_topic *topic;
    attempts->create = bora_topic_create(participant, "new", &Probe_type, NULL, &topic);
    attempts->delete = bora_reader_delete(reader);
    attempts->close = bora_engine_close(engine);
    attempts->wait = bora_reader_wait_matched(reader, 2, BORA_FOREVER);
    attempts->write = bora_write_payload(attempts->echo, sample->payload, sample->size, 7);
}

Test(api, an_inline_callback_may_write_but_never_waits)
{
    open_default();
    struct attempts attempts = {.echo = probe_writer(participant, "echo", RELIABLE)};
    bora_reader *echoes = probe_reader(participant, "echo", RELIABLE), *reader;
    MUST(bora_reader_create(
        make_topic(participant, "t", &Probe_type),
        &(bora_reader_options){.on_sample = try_everything, .context = &attempts}, &reader));
    MUST(probe_write(probe_writer(participant, "t", RELIABLE), 0, 0, 5));
    MUST(bora_reader_wait(echoes, BORA_SECONDS(30)));
    cr_assert_eq(probe_take_in_order(echoes, &(uint32_t){0}), 1);
    cr_assert(attempts.create == -EDEADLK && attempts.delete == -EDEADLK &&
              attempts.close == -EDEADLK);
    cr_assert(attempts.wait == -EAGAIN && attempts.write == 0);
    MUST(bora_engine_close(engine));
}

Test(api, keep_last_replaces_within_an_instance_when_its_worker_is_not_run)
{
    MUST(try_open((bora_engine_options){.workers = {{.mode = BORA_WORKER_CALLER}}}));
    MUST(bora_participant_create(engine, 0, NULL, &participant));
    bora_reader *reader = probe_reader(participant, "t", RELIABLE), *caller;
    /* With an inline reader, a write cannot transmit for itself. */
    MUST(bora_reader_create(make_topic(participant, "t", &Probe_type),
                            &(bora_reader_options){.on_sample = ignore_sample}, &caller));
    bora_writer *writer = probe_writer(participant, "t", (bora_qos){0});
    for (uint32_t number = 0; number < 2000; number++)
        MUST(probe_write(writer, number % 2, number, 0));
    MUST(probe_write(writer, 2, 2000, 0));
    MUST(bora_writer_wait_acknowledged(writer, BORA_SECONDS(30)));

    uint32_t newest[3] = {0}, count = 0;
    for (struct probe probe; probe_take(reader, &probe); count++)
        newest[probe.key] = probe.number;
    cr_assert(newest[0] == 1998 && newest[1] == 1999 && newest[2] == 2000);
    uint64_t replaced;
    MUST(bora_engine_counter(engine, "writer.replaced", &replaced));
    cr_assert(replaced > 0 && replaced + count == 2001);
    MUST(bora_engine_close(engine));
}
