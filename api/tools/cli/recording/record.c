/* bora record: stores what the receiver's process puts into the ring. */
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/discovery/partitions.h"
#include "api/tools/cli/recording/bag_writer.h"
#include "api/tools/cli/recording/receiver.h"
#include "api/tools/cli/recording/source.h"

#include <inttypes.h>
#include <signal.h>

#define DEFAULT_BUFFER_MIB 256
#define COMMIT_PERIOD BORA_MS(50)
#define SYNC_PERIOD BORA_SECONDS(1) /* and of the reports of missed samples */

struct misses {
    uint64_t lost, dropped;
};

struct recorder {
    struct cli_event_ring *ring;
    struct cli_bag_writer bag;
    struct writer {
        char *label;
        struct misses total, unreported;
    } * writers;
    uint64_t samples, committed;
    bool unsynced;
};

static void add_writer(struct recorder *recorder, const struct cli_event *event)
{
    struct cli_profile profile;
    const char *name = cli_description_unpack(event, &profile);
    cli_bag_add_writer(&recorder->bag, name, &profile);
    recorder->writers =
        cli_need(reallocarray(recorder->writers, event->writer + 1, sizeof *recorder->writers));
    recorder->writers[event->writer] =
        (struct writer){cli_format("'%s' from writer %s", profile.topic, name)};
    cli_note("recording %s", recorder->writers[event->writer].label);
    cli_profile_free(&profile);
}

static void store(struct recorder *recorder, struct cli_event event)
{
    if (event.writer == recorder->bag.writers)
        add_writer(recorder, &event);
    if (event.kind == CLI_EVENT_DESCRIBED)
        event.size = strlen((const char *)event.bytes) + 1;
    cli_bag_add_event(&recorder->bag, &event);
    struct misses *misses = &recorder->writers[event.writer].unreported;
    misses->lost += event.kind == CLI_EVENT_LOST ? event.count : 0;
    misses->dropped += event.kind == CLI_EVENT_DROPPED ? event.count : 0;
    recorder->samples += event.kind == CLI_EVENT_DATA;
    recorder->unsynced = true;
}

/* Stores events for one period at most. Returns whether that has emptied the ring. */
static bool store_some(struct recorder *recorder)
{
    bora_time end = bora_after(bora_now(), COMMIT_PERIOD);
    const struct cli_event *event;
    while ((event = cli_event_ring_peek(recorder->ring)) && bora_before(bora_now(), end)) {
        if (!recorder->bag.database.error)
            store(recorder, *event);
        cli_event_ring_pop(recorder->ring);
    }
    if (cli_bag_commit(&recorder->bag, false))
        recorder->committed = recorder->samples;
    return !event;
}

static void note_misses(const struct writer *writer, struct misses misses, const char *when)
{
    if (misses.dropped)
        cli_note("%s %" PRIu64 " sample%s of %s: the buffer was full, since the file was not "
                 "written in time; see --buffer",
                 when, misses.dropped, cli_plural(misses.dropped), writer->label);
    if (misses.lost)
        cli_note("%s %" PRIu64 " sample%s of %s: lost on the way, and not sent again", when,
                 misses.lost, cli_plural(misses.lost), writer->label);
}

static void report_misses(struct recorder *recorder, bool is_last)
{
    for (size_t i = 0; i < recorder->bag.writers; i++) {
        struct writer *writer = &recorder->writers[i];
        writer->total.lost += writer->unreported.lost;
        writer->total.dropped += writer->unreported.dropped;
        note_misses(writer, is_last ? writer->total : writer->unreported,
                    is_last ? "in all, missed" : "missed");
        writer->unreported = (struct misses){0};
    }
}

static void record(struct recorder *recorder, struct cli_receiver *receiver)
{
    bora_time sync_at = bora_after(bora_now(), SYNC_PERIOD);
    for (bool emptied = true; cli_receiver_wait(receiver, emptied ? COMMIT_PERIOD : 0);) {
        emptied = store_some(recorder);
        if (recorder->unsynced && bora_reached(bora_now(), sync_at)) {
            cli_bag_commit(&recorder->bag, true);
            report_misses(recorder, false);
            recorder->unsynced = false;
            sync_at = bora_after(bora_now(), SYNC_PERIOD);
        }
        if (cli_stopping() || recorder->bag.database.error)
            cli_receiver_stop(receiver);
    }
    while (!store_some(recorder)) {
    }
    cli_bag_commit(&recorder->bag, true);
    report_misses(recorder, true);
}

static int run(const struct cli_arguments *arguments)
{
    const char *path = arguments->operands[0];
    if (!arguments->operands[1] == !cli_flag(arguments, "all"))
        return cli_misuse("expected either topics after the file's name, or --all");
    size_t capacity = (size_t)cli_number(arguments, "buffer", DEFAULT_BUFFER_MIB) << 20;
    struct recorder recorder = {cli_event_ring_create(capacity)};
    if (!recorder.ring)
        return EXIT_FAILURE;
    signal(SIGXFSZ, SIG_IGN);
    struct cli_receiver receiver;
    bool succeeded = cli_receiver_start(&receiver, arguments, recorder.ring, capacity);
    if (succeeded) {
        bool created = cli_bag_writer_create(&recorder.bag, path, cli_flag(arguments, "overwrite"));
        record(&recorder, &receiver);
        if (recorder.bag.database.error)
            cli_fail("%s", recorder.bag.database.error);
        if (created)
            cli_note("%s has %" PRIu64 " sample%s from %zu writer%s", path, recorder.committed,
                     cli_plural(recorder.committed), recorder.bag.writers,
                     cli_plural(recorder.bag.writers));
        succeeded = !recorder.bag.database.error && !receiver.failed;
    }
    for (size_t i = 0; i < recorder.bag.writers; i++)
        free(recorder.writers[i].label);
    free(recorder.writers);
    cli_bag_writer_close(&recorder.bag);
    cli_event_ring_destroy(recorder.ring);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command cli_recorder = {
    .name = "record",
    .summary = "record topics to a file",
    .description =
        "Records the samples, disposes, types and QoS of every writer on the topics, of any "
        "vendor, until it is interrupted. A topic may hold * ? and [], and need not exist yet. The "
        "file is a ROS 2 bag in SQLite, for bora play and bora info.\n"
        "It holds up no writer when its disk stalls or it is suspended. Once its buffer is full it "
        "drops samples, and says how many. If it is killed, the file can still be read.",
    .operands = "FILE [TOPIC]...",
    .options =
        (const struct cli_option[]){
            {"all", CLI_FLAG, NULL, "record every topic", .letter = 'a'},
            {"exclude", CLI_TEXT, "TOPIC", "leave out these topics", .letter = 'x',
             .repeatable = true},
            CLI_PARTITION_FILTER,
            {"duration", CLI_REAL, "SECONDS", "end after this long", 0.001, 1e9},
            {"overwrite", CLI_FLAG, NULL, "replace the file if it exists"},
            {"buffer", CLI_INTEGER, "MIB", "the most that waits for the disk (default: 256)", 1,
             65536},
            {"lease", CLI_REAL, "SECONDS",
             "how long writers wait for it if its host is frozen or cut off (default: 2)", 0.1,
             1e6},
            {"best-effort", CLI_FLAG, NULL, "ask no writer for repairs"},
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora record run.db3 Demo/SensorData 'Robot/*'", "Until Ctrl-C."},
            {"bora record run.db3 --all -x '/camera/*' --duration 60",
             "A minute of all but some ROS 2 topics."},
            {0},
        },
    .run = run,
};
