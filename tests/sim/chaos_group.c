/* Publishers and subscribers with GROUP presentation, on the network and under the faults of a
 * chaos run. They have topics of their own. A sample's key names its publisher, and its number is
 * its place in all that the publisher wrote. */
#include "tests/sim/chaos.h"

#define TOPICS 3
#define GROUPS 6 /* of each kind, over a whole run */
#define MOST_WRITTEN 1024
#define KEYS 2
#define NO_SET (-1)

struct publisher {
    struct sim_host *host; /* NULL once it has gone */
    bora_publisher *handle;
    bora_qos qos;
    bora_writer *writers[TOPICS];
    unsigned written;
    int open_set;
    struct {
        unsigned topic;
        int set; /* the number of its first sample */
        bool ended;
    } samples[MOST_WRITTEN];
};

struct subscriber {
    struct sim_host *host;
    bora_subscriber *handle;
    bora_qos qos;
    bool ordered;
    bora_reader *readers[TOPICS]; /* NULL for a topic that it does not read */
    bool seen[GROUPS][MOST_WRITTEN];
};

static struct {
    struct publisher publishers[GROUPS];
    struct subscriber subscribers[GROUPS];
    unsigned publisher_count;
    unsigned subscriber_count;
    bora_topic *topics[CHAOS_HOSTS][TOPICS];
} groups;

static unsigned below(uint64_t bound)
{
    return (unsigned)sim_below(chaos.sim, bound);
}

void chaos_groups_reset(void)
{
    memset(&groups, 0, sizeof groups);
}

void chaos_groups_start_host(struct sim_host *host)
{
    for (unsigned i = 0; i < GROUPS; i++) {
        if (groups.publishers[i].host == host)
            groups.publishers[i].host = NULL;
        if (groups.subscribers[i].host == host)
            groups.subscribers[i].host = NULL;
    }
    for (unsigned i = 0; i < TOPICS; i++) {
        bora_topic_options options = {.home_worker = below(host->engine->runtime.worker_count)};
        MUST(bora_topic_create(host->participant, (const char[]){(char)('x' + i), 0}, &Probe_type,
                               &options, &groups.topics[host->index][i]));
    }
}

static void create_writer(struct publisher *publisher, unsigned topic)
{
    MUST(bora_writer_create(groups.topics[publisher->host->index][topic],
                            &(bora_writer_options){.qos = publisher->qos,
                                                   .linger = BORA_MS(5),
                                                   .publisher = publisher->handle},
                            &publisher->writers[topic]));
}

static void create_publisher(void)
{
    if (groups.publisher_count == GROUPS)
        return;
    struct publisher *publisher = &groups.publishers[groups.publisher_count++];
    publisher->host = chaos.sim->hosts[below(chaos.sim->host_count)];
    publisher->open_set = NO_SET;
    publisher->qos = below(2) ? RELIABLE : LATCHED(1 + below(3));
    publisher->qos.durability = below(2) ? BORA_VOLATILE : BORA_TRANSIENT_LOCAL;
    publisher->qos.max_blocking_time = BORA_MS(2);
    bora_group_options options = {
        {.access_scope = BORA_GROUP_SCOPE, .coherent_access = true, .ordered_access = true}};
    MUST(bora_publisher_create(publisher->host->participant, &options, &publisher->handle));
    for (unsigned topic = 0; topic < TOPICS; topic++)
        create_writer(publisher, topic);
}

/* The readers are enabled together, so that none is given a set before the others exist. */
static void create_subscriber(void)
{
    if (groups.subscriber_count == GROUPS)
        return;
    struct subscriber *subscriber = &groups.subscribers[groups.subscriber_count++];
    subscriber->host = chaos.sim->hosts[below(chaos.sim->host_count)];
    subscriber->qos = below(3) ? RELIABLE : BEST_EFFORT;
    subscriber->qos.durability = below(3) ? BORA_VOLATILE : BORA_TRANSIENT_LOCAL;
    subscriber->qos.max_samples = below(4) ? 0 : 6 + below(20);
    subscriber->ordered = below(3);
    bora_group_options options = {{.access_scope = BORA_GROUP_SCOPE,
                                   .coherent_access = true,
                                   .ordered_access = subscriber->ordered,
                                   .manual_enable = true}};
    MUST(bora_subscriber_create(subscriber->host->participant, &options, &subscriber->handle));
    for (unsigned topic = below(3) == 0; topic < TOPICS; topic++)
        MUST(bora_reader_create(
            groups.topics[subscriber->host->index][topic],
            &(bora_reader_options){.qos = subscriber->qos, .subscriber = subscriber->handle},
            &subscriber->readers[topic]));
    for (unsigned topic = 0; topic < TOPICS; topic++)
        if (subscriber->readers[topic])
            MUST(bora_enable(BORA_ENTITY(subscriber->readers[topic])));
}

static bool succeeded(int result)
{
    CHECK(result == 0 || result == -ETIMEDOUT || result == -ENOBUFS, "%s", bora_last_error());
    return result == 0;
}

static bool write_one(struct publisher *publisher, unsigned topic)
{
    unsigned number = publisher->written;
    uint32_t key = (uint32_t)(publisher - groups.publishers) * KEYS + below(KEYS);
    if (!succeeded(probe_write(publisher->writers[topic], key, number, below(20) ? 8 : 4000)))
        return false;
    publisher->samples[number].topic = topic;
    publisher->samples[number].set = publisher->open_set;
    publisher->written++;
    return true;
}

static void begin_set(struct publisher *publisher)
{
    MUST(bora_publisher_begin_coherent(publisher->handle));
    publisher->open_set = (int)publisher->written;
}

static bool end_set(struct publisher *publisher)
{
    if (!succeeded(bora_publisher_end_coherent(publisher->handle)))
        return false;
    for (unsigned i = (unsigned)publisher->open_set; i < publisher->written; i++)
        publisher->samples[i].ended = true;
    publisher->open_set = NO_SET;
    return true;
}

static void write_some(struct publisher *publisher)
{
    for (unsigned count = 1 + below(10); count && publisher->written < MOST_WRITTEN - TOPICS;
         count--) {
        if (below(3))
            write_one(publisher, below(TOPICS));
        else if (publisher->open_set == NO_SET)
            begin_set(publisher);
        else
            end_set(publisher);
    }
}

static void replace_writer(struct publisher *publisher)
{
    unsigned topic = below(TOPICS);
    MUST(bora_writer_delete(publisher->writers[topic]));
    create_writer(publisher, topic);
}

static void note_sample(struct subscriber *subscriber, const struct probe *probe, unsigned *next)
{
    unsigned index = probe->key / KEYS;
    const struct publisher *publisher = &groups.publishers[index];
    CHECK(probe->number < publisher->written && !subscriber->seen[index][probe->number]);
    CHECK(publisher->samples[probe->number].set == NO_SET ||
              publisher->samples[probe->number].ended,
          "sample %u of publisher %u is of a set that has not ended", probe->number, index);
    subscriber->seen[index][probe->number] = true;
    CHECK(!next || probe->number >= next[index], "sample %u of publisher %u came after %u",
          probe->number, index, next[index] - 1);
    if (next)
        next[index] = probe->number + 1;
    chaos.samples_checked++;
}

static void check_sets(const struct subscriber *subscriber, unsigned index)
{
    const struct publisher *publisher = &groups.publishers[index];
    for (unsigned i = 0, before = 0, any = false; i < publisher->written; i++) {
        int set = publisher->samples[i].set;
        if (set == NO_SET || !subscriber->readers[publisher->samples[i].topic])
            continue;
        CHECK(!any || publisher->samples[before].set != set ||
                  subscriber->seen[index][before] == subscriber->seen[index][i],
              "subscriber %td has only one of samples %u and %u of publisher %u, of one set",
              subscriber - groups.subscribers, before, i, index);
        before = i;
        any = true;
    }
}

/* A writer that is slow to be discovered or to answer is given up on, and its samples then come
 * late. So order is checked only once the faults have stopped. */
static void access_all(struct subscriber *subscriber, bool checks_order)
{
    static bora_reader *order[GROUPS * MOST_WRITTEN];
    unsigned next[GROUPS] = {0};
    MUST(bora_subscriber_begin_access(subscriber->handle));
    int count = bora_subscriber_readers(subscriber->handle, 0, order, BORA_LENGTH(order));
    for (int i = 0; i < count; i++) {
        if (below(8) == 0)
            sim_run(chaos.sim, BORA_US(below(500)));
        for (struct probe probe; probe_take(order[i], &probe);) {
            note_sample(subscriber, &probe, subscriber->ordered && checks_order ? next : NULL);
            if (subscriber->ordered)
                break;
        }
    }
    MUST(bora_subscriber_end_access(subscriber->handle));
    for (unsigned i = 0; i < groups.publisher_count; i++)
        check_sets(subscriber, i);
}

void chaos_groups_operate(void)
{
    unsigned dice = below(100);
    if (dice < 3 || !groups.publisher_count) {
        create_publisher();
    } else if (dice < 8 || !groups.subscriber_count) {
        create_subscriber();
    } else if (dice < 65) {
        struct publisher *publisher = &groups.publishers[below(groups.publisher_count)];
        if (publisher->host)
            (dice < 12 ? replace_writer : write_some)(publisher);
    } else {
        struct subscriber *subscriber = &groups.subscribers[below(groups.subscriber_count)];
        if (subscriber->host)
            access_all(subscriber, false);
    }
}

static void settle(int rounds, bora_duration pause, bool checks_order)
{
    for (; rounds > 0; rounds--) {
        sim_run(chaos.sim, pause);
        for (unsigned i = 0; i < groups.subscriber_count; i++)
            if (groups.subscribers[i].host)
                access_all(&groups.subscribers[i], checks_order);
    }
}

/* Open sets end first, since they take up room in readers. */
static bool end_all_sets(void)
{
    bool ended = true;
    for (struct publisher *publisher = groups.publishers;
         publisher < groups.publishers + groups.publisher_count; publisher++)
        ended &= !publisher->host || publisher->open_set == NO_SET || end_set(publisher);
    return ended;
}

void chaos_groups_check_complete(void)
{
    for (uint64_t before = UINT64_MAX; !end_all_sets() || before != chaos.samples_checked;) {
        CHECK(before != chaos.samples_checked, "a set cannot be ended");
        before = chaos.samples_checked;
        settle(3, BORA_SECONDS(1), false);
    }
    for (unsigned index = 0; index < groups.publisher_count; index++) {
        struct publisher *publisher = &groups.publishers[index];
        if (!publisher->host)
            continue;
        begin_set(publisher);
        for (unsigned topic = TOPICS; topic-- > 0;)
            CHECK(write_one(publisher, topic));
        CHECK(end_set(publisher));
        settle(3, BORA_MS(20), true);
        for (unsigned i = 0; i < groups.subscriber_count; i++) {
            const struct subscriber *subscriber = &groups.subscribers[i];
            if (!subscriber->host || subscriber->qos.durability > publisher->qos.durability)
                continue;
            /* With several queues a marker can overtake a member, which best effort then loses. */
            CHECK((subscriber->qos.reliability == BORA_BEST_EFFORT &&
                   subscriber->host->engine->runtime.worker_count > 1) ||
                      subscriber->seen[index][publisher->written - TOPICS],
                  "subscriber %u did not get publisher %u's last set", i, index);
        }
    }
}
