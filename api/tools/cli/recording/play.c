/* bora play: chooses and names the topics, and keeps time. A thread reads the file ahead, so that
 * the disk does not delay a sample. */
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/recording/event_ring.h"
#include "api/tools/cli/recording/player.h"
#include "api/tools/cli/recording/ros.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#define READ_AHEAD (32u << 20)
#define MAX_LATENESS BORA_MS(100) /* past this the rest is put off, and not sent in a burst */
#define SHORTEST_LOOP BORA_MS(100)
#define LONGEST_WAIT 1e18 /* nanoseconds, which keeps a damaged time from overflowing */

struct playback {
    /* Constant. */
    const struct cli_arguments *arguments;
    struct cli_bag bag;
    char **topics; /* see cli_player_create() */
    bool *chosen;
    double rate;
    bora_duration epoch; /* from the monotonic clock to the wall clock */
    struct cli_event_ring *ring;

    atomic_bool over; /* only a flag, which tells the reading thread to end */

    /* This time round, the recording's `first` is played at `start`. */
    bora_time start, due;
    bora_timestamp first;
    uint64_t changes;
    bora_duration put_off; /* in all */
};

static void fail_to_find(const struct cli_bag *bag, const char *path, const char *topic)
{
    cli_fail("%s has no topic '%s'; 'bora info' lists %s", path, topic,
             bag->writer_count ? "those that it has" : "none");
}

static bool choose_topics(struct playback *playback)
{
    const struct cli_arguments *arguments = playback->arguments;
    const struct cli_bag *bag = &playback->bag;
    for (size_t i = 0; i < bag->writer_count; i++)
        playback->chosen[i] = !arguments->operands[1];
    const char *pattern;
    for (size_t n = 1; (pattern = arguments->operands[n]); n++) {
        bool found = false;
        for (size_t i = 0; i < bag->writer_count; i++)
            if (cli_topic_matches(pattern, bag->writers[i].profile.topic))
                found = playback->chosen[i] = true;
        if (!found) {
            fail_to_find(bag, arguments->operands[0], pattern);
            return false;
        }
    }
    for (size_t n = 0; (pattern = cli_value(arguments, "exclude", n)); n++)
        for (size_t i = 0; i < bag->writer_count; i++)
            playback->chosen[i] &= !cli_topic_matches(pattern, bag->writers[i].profile.topic);
    for (size_t i = 0; i < bag->writer_count; i++)
        if (playback->chosen[i])
            playback->topics[i] = cli_format("%s", bag->writers[i].profile.topic);
    return true;
}

/* The length of OLD in OLD=NEW, or in ROS's OLD:=NEW. 0 if either name is missing. */
static size_t old_name_length(const char *rule)
{
    const char *equals = strchr(rule, '=');
    return equals && equals > rule && equals[1] ? (size_t)(equals - rule) - (equals[-1] == ':') : 0;
}

static bool rename_topic(struct playback *playback, const char *rule)
{
    char *old = cli_need(strndup(rule, old_name_length(rule)));
    const char *new = strchr(rule, '=') + 1;
    bool found = false;
    for (size_t i = 0; i < playback->bag.writer_count; i++) {
        const char *topic = playback->bag.writers[i].profile.topic;
        if (!cli_operand_names(old, topic))
            continue;
        found = true;
        if (!playback->chosen[i])
            continue;
        free(playback->topics[i]);
        playback->topics[i] = *topic == '/' ? cli_format("%s", new) : cli_topic_from_ros(new);
    }
    if (!found)
        fail_to_find(&playback->bag, playback->arguments->operands[0], old);
    free(old);
    return found;
}

static bool put_event(const struct cli_event *event, void *context)
{
    struct playback *playback = context;
    if (event->kind == CLI_EVENT_LOST || event->kind == CLI_EVENT_DROPPED)
        return true;
    while (!atomic_load(&playback->over)) {
        if (cli_event_ring_put(playback->ring, event, 0))
            return true;
        nanosleep(&(struct timespec){.tv_nsec = CLI_POLL_PERIOD}, NULL);
    }
    return false;
}

static void *read_ahead(void *context)
{
    struct playback *playback = context;
    for (bool goes_on = true; goes_on;) {
        bool sound =
            cli_bag_read(&playback->bag, playback->chosen, CLI_WITH_PAYLOADS, put_event, playback);
        goes_on = put_event(&(struct cli_event){CLI_EVENT_END, .count = sound}, playback) &&
                  sound && cli_flag(playback->arguments, "loop");
    }
    return NULL;
}

static bora_duration scaled(const struct playback *playback, bora_timestamp from, bora_timestamp to)
{
    double duration = (double)((__int128)to - from) / playback->rate;
    return (bora_duration)(duration > LONGEST_WAIT    ? LONGEST_WAIT
                           : duration < -LONGEST_WAIT ? -LONGEST_WAIT
                                                      : duration);
}

/* The time of playing, or readers would find the sample stale. Where they order samples by their
 * timestamps, those keep their distances. */
static bora_timestamp source_time_of(const struct playback *playback, const struct cli_event *event)
{
    if (cli_flag(playback->arguments, "keep-timestamps"))
        return event->source_time;
    if (!playback->bag.writers[event->writer].profile.qos.destination_order ||
        event->source_time == BORA_TIMESTAMP_NONE)
        return BORA_TIMESTAMP_NOW;
    bora_timestamp start = (bora_timestamp)playback->start.ns + playback->epoch;
    return bora_longer(start + scaled(playback, playback->first, event->source_time), 0);
}

/* Time starts with the first change. */
static void schedule(struct playback *playback, const struct cli_event *event)
{
    bora_time now = bora_now();
    if (event->kind <= CLI_EVENT_UNREGISTERED && !playback->changes++) {
        playback->first = event->timestamp;
        playback->start = now;
    }
    bora_duration offset =
        playback->changes ? scaled(playback, playback->first, event->timestamp) : 0;
    playback->due = playback->changes ? bora_after(playback->start, bora_longer(offset, 0)) : now;
    bora_duration lateness = bora_elapsed(playback->due, now);
    if (lateness > MAX_LATENESS) {
        playback->start = bora_after(playback->start, lateness);
        playback->due = now;
        playback->put_off += lateness;
    }
}

/* Returns the event that ends the recording, or NULL if the command should stop. */
static const struct cli_event *play_once(struct playback *playback, struct cli_player *player)
{
    playback->changes = 0;
    for (;;) {
        const struct cli_event *event = cli_event_ring_peek(playback->ring);
        if (event && event->kind == CLI_EVENT_END)
            return event;
        if (event)
            schedule(playback, event);
        if (event ? !cli_player_play(player, event, playback->due, source_time_of(playback, event))
                  : !cli_sleep(BORA_US(200)))
            return NULL;
        if (event)
            cli_event_ring_pop(playback->ring);
    }
}

/* Between the last sample and the first comes the mean time between samples. */
static bool await_next_round(const struct playback *playback)
{
    bora_duration span = bora_elapsed(playback->start, playback->due);
    span += span / (bora_duration)bora_max(playback->changes - 1, 1);
    return cli_wait(-1, bora_after(playback->start, bora_longer(span, SHORTEST_LOOP)));
}

/* Being interrupted is no failure. */
static bool play(struct playback *playback, struct cli_player *player)
{
    const struct cli_arguments *arguments = playback->arguments;
    prctl(PR_SET_TIMERSLACK, 1);
    bool sound;
    do {
        const struct cli_event *end =
            cli_player_rewind(player) ? play_once(playback, player) : NULL;
        if (!end)
            return cli_stopping();
        sound = end->count;
        cli_event_ring_pop(playback->ring);
        if (sound && !playback->changes)
            return !cli_fail("%s has no sample to play", arguments->operands[0]);
    } while (sound && cli_flag(arguments, "loop") && await_next_round(playback));
    if (cli_stopping())
        return sound;
    if (!cli_player_flush(player))
        return false;
    if (sound)
        cli_sleep(cli_duration(arguments, "linger", 0));
    return sound;
}

static bool join_and_play(struct playback *playback)
{
    struct cli_domain domain;
    if (!cli_domain_open(&domain, playback->arguments, cli_write_log))
        return false;
    struct cli_player *player =
        cli_player_create(&domain, playback->arguments, &playback->bag, playback->topics);
    pthread_t reader;
    int error = pthread_create(&reader, NULL, read_ahead, playback);
    bool played =
        error ? !cli_fail("cannot start a thread: %s", strerror(error)) : play(playback, player);
    atomic_store(&playback->over, true);
    cli_domain_close(&domain);
    if (!error)
        pthread_join(reader, NULL);
    if (playback->put_off)
        cli_note("playing was held up for %.1f s in all, by a reader, the disk or the CPU",
                 (double)playback->put_off / (double)BORA_SECOND);
    return cli_player_destroy(player) && played;
}

static int run(const struct cli_arguments *arguments)
{
    const char *rule;
    for (size_t i = 0; (rule = cli_value(arguments, "rename", i)); i++)
        if (!old_name_length(rule))
            return cli_misuse("--rename takes OLD=NEW, not '%s'", rule);
    if (cli_flag(arguments, "loop") && cli_flag(arguments, "linger"))
        return cli_misuse("--loop has no end at which to --linger");
    struct playback playback = {arguments, .rate = cli_number(arguments, "rate", 1),
                                .epoch = bora_wall_now().ns - (bora_duration)bora_now().ns};
    bool succeeded = cli_bag_open(&playback.bag, arguments->operands[0]);
    playback.topics = cli_need(calloc(playback.bag.writer_count + 1, sizeof *playback.topics));
    playback.chosen = cli_need(calloc(playback.bag.writer_count + 1, sizeof *playback.chosen));
    succeeded = succeeded && choose_topics(&playback);
    for (size_t i = 0; succeeded && (rule = cli_value(arguments, "rename", i)); i++)
        succeeded = rename_topic(&playback, rule);
    succeeded = succeeded && (playback.ring = cli_event_ring_create(READ_AHEAD));
    if (succeeded) {
        succeeded = join_and_play(&playback);
        cli_event_ring_destroy(playback.ring);
    }
    for (size_t i = 0; i < playback.bag.writer_count; i++)
        free(playback.topics[i]);
    free(playback.topics);
    free(playback.chosen);
    cli_bag_close(&playback.bag);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command cli_play = {
    .name = "play",
    .summary = "play a recording back",
    .description =
        "Writes what bora record has recorded, with its timing, types, QoS, partitions and "
        "disposes. FILE can also be a ROS 2 bag in SQLite, or its folder. With topics, which may "
        "hold * ? and [], it plays only those.\n"
        "It first waits until the readers that are there have matched, so that they get the first "
        "samples. Samples get new source timestamps.",
    .operands = "FILE [TOPIC]...",
    .options =
        (const struct cli_option[]){
            {"rate", CLI_REAL, "FACTOR", "play this many times as fast (default: 1)", 0.001, 1e6},
            {"loop", CLI_FLAG, NULL, "start again at the end, until interrupted"},
            {"rename", CLI_TEXT, "OLD=NEW", "play a topic under another name", .repeatable = true},
            {"exclude", CLI_TEXT, "TOPIC", "leave out these topics", .letter = 'x',
             .repeatable = true},
            CLI_PARTITION_OPTION("write in this partition, and not in the recorded ones"),
            {"keep-timestamps", CLI_FLAG, NULL,
             "send the recorded source timestamps, and let no sample expire"},
            {"readers", CLI_INTEGER, "N", "wait for this many matches with readers first", 1, 1e6},
            CLI_EXPECT_OPTION,
            {"timeout", CLI_REAL, "SECONDS",
             "how long to wait for a known reader to match, and at the end for acknowledgements "
             "(default: 10)",
             0, 1e6},
            {"linger", CLI_REAL, "SECONDS",
             "stay this long at the end, for late readers of latched topics (default: 0)", 0, 1e9},
            {0},
        },
    .examples =
        (const struct cli_example[]){
            {"bora play run.db3", "As it was recorded."},
            {"bora play run.db3 'Robot/*' --rate 0.5 --loop",
             "Some topics, slowly, over and over."},
            {"bora play rosbag2_2026_01_01 --rename /cmd_vel=/old/cmd_vel --readers 1",
             "A ROS 2 bag, once somebody listens."},
            {0},
        },
    .run = run,
};
