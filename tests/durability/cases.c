/* `bora durability` with Bora's writers and readers: its policies, and its store.
 * Usage: durability-cases CASE DIRECTORY-OF-THIS-FILE */
#include "engine/base/util.h"
#include "tests/durability/service.h"
#include "tests/support/probe.h"
#include "tests/unit/pmd/sandbox.h"

#include <bora/presentation.h>

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

#define PATIENCE BORA_SECONDS(60)
#define KEPT(...)                              \
    ((bora_qos){.reliability = BORA_RELIABLE,  \
                .durability = BORA_PERSISTENT, \
                .history = BORA_KEEP_ALL,      \
                .max_blocking_time = PATIENCE, \
                __VA_ARGS__})
#define IN(...) .partitions = ((const char *const[]){__VA_ARGS__, NULL})

static bora_participant *node;
static const char *sources;

/* Words are such as "1=5", for key 1 and number 5, or "1D", which disposes it. */
static void play(bora_writer *writer, const char *words)
{
    for (char *end; *words; words = end + strspn(end, "D ")) {
        Probe probe = {.key = (uint32_t)strtoul(words, &end, 10)};
        if (*end == 'D')
            MUST(bora_dispose(writer, &probe));
        else
            MUST(probe_write(writer, probe.key, (uint32_t)strtoul(end + 1, &end, 10), 8));
    }
    MUST(bora_writer_wait_acknowledged(writer, PATIENCE));
}

static bora_writer *stored_writer(const char *topic, bora_qos qos, const char *words)
{
    bora_writer *writer = probe_writer(node, topic, qos);
    play(writer, words);
    MUST(bora_writer_wait_stored(writer, PATIENCE));
    return writer;
}

static void publish(const char *topic, bora_qos qos, const char *words)
{
    MUST(bora_writer_delete(stored_writer(topic, qos, words)));
}

/* What a late joiner gets from that many of the services' writers. It lasts until the next call. */
static const char *history_of(const char *topic, bora_qos qos, uint32_t writers)
{
    static char words[1024];
    bora_reader *reader =
        probe_reader_with(node, topic, (bora_reader_options){qos, .instance_events = true});
    MUST(bora_reader_wait_matched(reader, writers, PATIENCE));
    MUST(bora_reader_wait_history(reader, PATIENCE));
    size_t used = 0;
    Probe probe = {0};
    for (bora_sample_info info; Probe_take(reader, &probe, &info, 1) == 1;) {
        CHECK(used < sizeof words - 32 && info.write_time == BORA_TIMESTAMP_NONE);
        if (info.kind == BORA_SAMPLE_DATA)
            used += (size_t)sprintf(words + used, " %u=%u", probe.key, probe.number);
        else if (info.kind == BORA_SAMPLE_DISPOSED)
            used += (size_t)sprintf(words + used, " %uD", probe.key);
    }
    Probe_free(&probe);
    MUST(bora_reader_delete(reader));
    return used ? words + 1 : "";
}

#define EXPECT(topic, qos, writers, words)                   \
    do {                                                     \
        const char *found = history_of(topic, qos, writers); \
        CHECK(strcmp(found, words) == 0, "%s", found);       \
    } while (0)

/* For what the service drops in its own time. */
static void await_history(const char *topic, const char *words)
{
    while (strcmp(history_of(topic, KEPT(), 1), words) != 0)
        usleep(10000);
}

static void stop(pid_t service)
{
    CHECK(service_end(service, SIGTERM) == 0);
}

/* A reader must not mistake the last service for the next. */
static void await_no_peers(void)
{
    while (bora_participant_peers(node, NULL, 0))
        usleep(1000);
}

static void check_policies(void)
{
    EXPECT("Depth", KEPT(), 1, "1=2 2=1 1=3");
    EXPECT("All", KEPT(), 1, "1=1 1=2 1=3");
    EXPECT("Instances", KEPT(), 1, "1=2 3=1");
    EXPECT("Samples", KEPT(), 1, "2=1 1=3 1=4");
    EXPECT("Disposed", KEPT(), 1, "2=1 1D");
    await_history("Cleaned", "2=1");
    await_history("Expired", "1=1");
    EXPECT("Parts", KEPT(IN("left")), 1, "1=1");
    EXPECT("Parts", KEPT(IN("right")), 1, "1=2");
    EXPECT("Owned", KEPT(.ownership = BORA_EXCLUSIVE), 1, "1=1 2=2");
    EXPECT("Ordered", KEPT(.destination_order = BORA_BY_SOURCE_TIMESTAMP), 1, "0=1");
    EXPECT("Forms", KEPT(.representation = BORA_XCDR1), 1, "2=1");
    EXPECT("Forms", KEPT(.representation = BORA_XCDR2), 1, "1=2");
    EXPECT("Timed", KEPT(.deadline = BORA_MS(10), .liveliness = BORA_MANUAL_BY_TOPIC), 1, "1=1");
}

static void publish_by_owners(void)
{
    bora_qos qos =
        KEPT(.durability_depth = 1, .ownership = BORA_EXCLUSIVE, .ownership_strength = 2);
    bora_writer *strong = stored_writer("Owned", qos, "1=1");
    qos.ownership_strength = 1;
    publish("Owned", qos, "1=2 2=2");
    MUST(bora_writer_delete(strong));
}

static void publish_with_times(void)
{
    bora_writer *writer =
        probe_writer(node, "Ordered", KEPT(.destination_order = BORA_BY_SOURCE_TIMESTAMP));
    MUST(Probe_write_at(writer, &(Probe){.number = 1}, BORA_SECONDS(20)));
    MUST(Probe_write_at(writer, &(Probe){.number = 2}, BORA_SECONDS(10)));
    MUST(bora_writer_wait_stored(writer, PATIENCE));
    MUST(bora_writer_delete(writer));

    /* The first has a second of its lifespan left. */
    writer = probe_writer(node, "Expired", KEPT(.lifespan = BORA_SECONDS(3600)));
    MUST(Probe_write_at(writer, &(Probe){0}, BORA_SECONDS(time(NULL) - 3599)));
    play(writer, "1=1");
    MUST(bora_writer_delete(writer));
}

static void policies(void)
{
    pid_t service = service_start("store");
    publish("Depth", KEPT(.durability_depth = 2), "1=1 1=2 2=1");
    publish("Depth", KEPT(.durability_depth = 2), "1=3");
    publish("All", KEPT(), "1=1 1=2 1=3");
    publish("Instances", KEPT(.durability_depth = 1, .service_max_instances = 2),
            "1=1 2=1 1=2 3=1");
    publish("Samples", KEPT(.service_max_samples = 3), "2=1 1=1 1=2 1=3 1=4");
    bora_qos last = KEPT(.durability_depth = 1), lasting = last, transient = last;
    lasting.service_cleanup_delay = BORA_FOREVER;
    transient.durability = BORA_TRANSIENT;
    publish("Disposed", lasting, "1=1 2=1 1D");
    publish("Cleaned", last, "1=1 2=1 1D");
    publish("Parts", KEPT(.durability_depth = 1, IN("left")), "1=1");
    publish("Parts", KEPT(.durability_depth = 1, IN("r*")), "1=2");
    publish("Forms", KEPT(.durability_depth = 1, .representation = BORA_XCDR1), "1=1 2=1");
    publish("Forms", KEPT(.durability_depth = 1, .representation = BORA_XCDR2), "1=2");
    publish("Timed", KEPT(.deadline = BORA_MS(1), .liveliness = BORA_MANUAL_BY_TOPIC), "1=1");
    publish("Transient", transient, "1=1");
    publish_by_owners();
    publish_with_times();
    check_policies();
    transient.durability_depth = 0;
    EXPECT("Transient", transient, 1, "1=1");

    service_end(service, SIGKILL);
    await_no_peers();
    service = service_start("store");
    check_policies();
    transient.durability_depth = 1;
    publish("Transient", transient, "2=1");
    transient.durability_depth = 0;
    EXPECT("Transient", transient, 1, "2=1");
    stop(service);
}

/* A writer that stays sends a restarted service all it has again, and so does the service to a
 * reader that stays. */
static void restarts(void)
{
    pid_t first = service_start("first");
    bora_reader *reader = probe_reader(node, "Log", KEPT());
    bora_writer *writer = stored_writer("Log", KEPT(), "0=0 0=1");
    service_end(first, SIGKILL);
    await_no_peers();
    MUST(probe_write(writer, 0, 2, 0));
    CHECK(bora_writer_wait_acknowledged(writer, BORA_MS(100)) == -ETIMEDOUT);
    first = service_start("first");
    pid_t second = service_start("second");
    MUST(bora_writer_wait_matched(writer, 3, PATIENCE));
    play(writer, "0=3");
    MUST(bora_writer_delete(writer));
    uint32_t next = 0;
    CHECK(probe_take_in_order(reader, &next) == 4);
    EXPECT("Log", KEPT(), 2, "0=0 0=1 0=2 0=3");
    stop(first);
    stop(second);
    await_no_peers();
    first = service_start("first");
    CHECK(service_said("first", "has 4 samples"));
    MUST(bora_reader_wait_matched(reader, 1, PATIENCE));
    MUST(bora_reader_wait_history(reader, PATIENCE));
    CHECK(!probe_take(reader, &(struct probe){0}));
    stop(first);
}

static void expect_number(bora_reader *reader, uint32_t number)
{
    struct probe probe;
    MUST(bora_reader_wait(reader, PATIENCE));
    CHECK(probe_take(reader, &probe) && probe.number == number);
}

/* A set across a publisher's topics is stored and recorded, and its subscribers get it later. */
static void groups(void)
{
    static const char *const topics[] = {"Pose", "Map"};
    bora_group_options group = {
        .qos = {.access_scope = BORA_GROUP_SCOPE, .coherent_access = true, .ordered_access = true}};
    bora_writer_options writing = {KEPT()};
    bora_reader_options reading = {KEPT()};
    bora_writer *writers[2];
    pid_t service = service_start("store");
    MUST(bora_publisher_create(node, &group, &writing.publisher));
    MUST(bora_subscriber_create(node, &group, &reading.subscriber));
    for (int i = 0; i < 2; i++)
        MUST(bora_writer_create(make_topic(node, topics[i], &Probe_type), &writing, &writers[i]));
    MUST(bora_publisher_begin_coherent(writing.publisher));
    for (uint32_t i = 0; i < 2; i++)
        MUST(probe_write(writers[i], 1, i, 0));
    MUST(bora_publisher_end_coherent(writing.publisher));
    for (int i = 0; i < 2; i++)
        MUST(bora_writer_wait_stored(writers[i], PATIENCE));
    stop(service);
    sandbox_run("$BORA record run.db3 Pose Map 2>/dev/null & "
                "until $BORA info run.db3 2>/dev/null | grep -q 'recording of 2 samples'; do "
                "kill -0 $! || exit; sleep 0.05; done; kill $! && wait $!");
    for (int i = 0; i < 2; i++)
        MUST(bora_writer_delete(writers[i]));

    service = service_start("store");
    for (uint32_t i = 0; i < 2; i++)
        expect_number(probe_reader_with(node, topics[i], reading), i);
    stop(service);
    bora_reader *reader = probe_reader_with(node, "Played", reading);
    sandbox_run("$BORA play run.db3 --expect %d --readers 1 --rename Map=Played", getpid());
    expect_number(reader, 1);
}

static void expect_refusal(const char *damage, const char *message)
{
    sandbox_run("rm -rf bad before; cp -r store bad; (cd bad && %s); cp -r bad before", damage);
    CHECK(service_end(service_spawn("bad"), 0) == 1, "%s", damage);
    CHECK(service_said("bad", message), "%s", damage);
    sandbox_run("cmp bad/durability.db before/durability.db");
}

static void refusals(void)
{
    pid_t service = service_start("store");
    publish("T", KEPT(), "1=1 2=2");
    sandbox_run("ln -s store alias");
    CHECK(service_end(service_spawn("alias"), 0) == 1);
    CHECK(service_said("alias", "in use by another durability service"));
    EXPECT("T", KEPT(), 1, "1=1 2=2");
    stop(service);

    expect_refusal("sqlite3 durability.db 'PRAGMA user_version = 99'", "from a newer Bora");
    expect_refusal("sqlite3 durability.db 'PRAGMA application_id = 1'", "is no durability store");
    expect_refusal("sqlite3 durability.db 'UPDATE sample SET bytes = zeroblob(length(bytes))'",
                   "is damaged: sample 1");
    expect_refusal("sqlite3 durability.db \"UPDATE profile SET topic = 'U'\"",
                   "is damaged: profile");
    expect_refusal("sqlite3 durability.db 'UPDATE writer SET sequence = 9'", "is damaged");
    expect_refusal("truncate -s 0 durability.db", "is damaged");
    expect_refusal("truncate -s 8192 durability.db", "is damaged");
    expect_refusal("seq 9999 >durability.db", "is damaged");
    expect_refusal("seq 9999 | dd of=durability.db bs=4096 seek=2 count=1 conv=notrunc status=none",
                   "is damaged");
    sandbox_run("touch file");
    CHECK(service_end(service_spawn("file"), 0) == 1 && service_said("file", "Not a directory"));
}

static void full_disk(void)
{
    sandbox_run("mkdir disk");
    CHECK(mount("tmpfs", "disk", "tmpfs", 0, "size=4m") == 0);
    pid_t service = service_start("disk/store");
    bora_writer *writer = stored_writer("T", KEPT(), "1=1");
    sandbox_run("! head -c 8M /dev/zero >disk/filler 2>/dev/null");
    MUST(probe_write(writer, 2, 2, 200000));
    service_await("store", "the disk is full");
    CHECK(bora_writer_wait_acknowledged(writer, BORA_MS(300)) == -ETIMEDOUT);

    /* It starts on a full disk too, and serves what it has. */
    service_end(service, SIGKILL);
    await_no_peers();
    service = service_start("disk/store");
    service_await("store", "the disk is full");
    CHECK(bora_writer_wait_acknowledged(writer, BORA_MS(300)) == -ETIMEDOUT);
    sandbox_run("rm disk/filler");
    MUST(bora_writer_wait_acknowledged(writer, PATIENCE));
    MUST(bora_writer_delete(writer));
    service_end(service, SIGKILL);
    await_no_peers();
    service = service_start("disk/store");
    EXPECT("T", KEPT(), 1, "1=1 2=2");
    stop(service);
    CHECK(umount("disk") == 0);
}

/* With the directory that is to keep it, this makes the store of a new format. */
static void make_format(void)
{
    pid_t service = service_start("store");
    publish("Calibration",
            KEPT(.durability_depth = 1, .service_cleanup_delay = BORA_FOREVER, IN("arm")),
            "1=1 2=1 3=1 1=2 3D");
    stop(service);
    sandbox_run(
        "cp store/durability.db %s/format_$(sqlite3 store/durability.db 'PRAGMA user_version').db",
        sources);
}

static void formats(void)
{
    stop(service_start("new"));
    sandbox_run("test -e %s/format_$(sqlite3 new/durability.db 'PRAGMA user_version').db", sources);
    char path[4096];
    for (int format = 1;
         snprintf(path, sizeof path, "%s/format_%d.db", sources, format), access(path, R_OK) == 0;
         format++) {
        await_no_peers();
        sandbox_run("rm -rf old; mkdir old; cat %s >old/durability.db", path);
        pid_t service = service_start("old");
        EXPECT("Calibration", KEPT(IN("arm")), 1, "2=1 1=2 3D");
        stop(service);
    }
}

static void commands(void)
{
    bora_reader *reader = probe_reader(node, "T", KEPT());
    sandbox_run("$BORA why --expect %d T | grep -q 'no durability service is running'", getpid());
    pid_t service = service_start("store");
    sandbox_run("$BORA pub --expect %d --expect %d --durability persistent T "
                "'{\"key\": 7, \"number\": 8, \"filler\": []}'",
                getpid(), service);
    sandbox_run("$BORA why --expect %d --expect %d T >why && ! grep -q 'no durability' why",
                getpid(), service);
    MUST(bora_reader_delete(reader));
    sandbox_run("$BORA echo --count 1 T | grep -q '\"number\": *8'");
    probe_reader(node, "T", RELIABLE);
    sandbox_run("$BORA why --expect %d --expect %d T | grep -q 'only stored samples'", getpid(),
                service);
    stop(service);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"policies", policies},   {"restarts", restarts}, {"refusals", refusals},
                 {"full-disk", full_disk}, {"formats", formats},   {"make-format", make_format},
                 {"commands", commands},   {"groups", groups}};
    CHECK(argc == 3);
    sources = argv[2];
    sandbox_prepare();
    CHECK(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    sandbox_enter();
    alarm(240);
    size_t chosen = 0;
    while (strcmp(cases[chosen].name, argv[1]) != 0)
        CHECK(++chosen < BORA_LENGTH(cases));
    bora_engine *engine;
    MUST(bora_engine_open(NULL, &engine));
    MUST(bora_participant_create(engine, 0, NULL, &node));
    cases[chosen].run();
    MUST(bora_engine_close(engine));
    sandbox_leave();
    return EXIT_SUCCESS;
}
