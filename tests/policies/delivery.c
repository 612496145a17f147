/* The policies that decide which samples a reader ends up with. */
#include "tests/policies/harness.h"

#include <errno.h>

#include "tests/policies/sample.h"

void test_reliability(void)
{
    /* With a latency budget, a Cyclone DDS writer can hold a sample back until its next. */
    bora_qos urgent =
        LOSSLESS(.transport_priority = 9, .latency_budget = sender == &bora ? BORA_MS(1) : 0);
    struct pair sure = open_pair(urgent, LOSSLESS(.latency_budget = BORA_MS(1)));
    bora_qos best_effort = {.reliability = BORA_BEST_EFFORT, .history = BORA_KEEP_ALL};
    struct pair hasty = open_pair(best_effort, best_effort);
    play(sure.writer, "1=1");
    play(hasty.writer, "1=1");
    expect(hasty.reader, "1=1");
    cut_link();
    write_at(sure.writer, 1, 2, BORA_TIMESTAMP_NOW);
    play(hasty.writer, "1=2");
    mend_link();
    play(hasty.writer, "1=3");
    expect(hasty.reader, "1=3");
    expect(sure.reader, "1=1 1=2");
}

static void take_one(struct end *reader, int value)
{
    struct entry entry;
    AWAIT(reader->stack->take(reader, &entry));
    EXPECT(entry.has_data && entry.value == value);
}

void test_history(void)
{
    struct pair pair = open_pair(LOSSLESS(), (bora_qos){.reliability = BORA_RELIABLE, .depth = 2});
    play(pair.writer, "1=1 2=1 1=2 1=3 3=1 2=2 2=3 1=4");
    expect(pair.reader, "1=3 1=4 2=2 2=3 3=1");

    /* A writer repairs only what its own depth has kept. */
    pair = open_pair((bora_qos){.depth = 2}, LOSSLESS());
    struct end *witness = open_end(sender, false, LOSSLESS()); /* which needs no link */
    AWAIT(tally(witness).matched == 1 && tally(pair.writer).matched == 2);
    play(pair.writer, "1=0");
    expect(witness, "1=0");
    cut_link();
    for (int value = 1; value <= 5; value++) {
        write_at(pair.writer, 1, value, BORA_TIMESTAMP_NOW);
        take_one(witness, value); /* so the one before has been sent, and lost */
    }
    mend_link();
    act(pair.writer, FLUSH, 0);
    expect(pair.reader, "1=0 1=4 1=5");
}

static void fill_writer(void)
{
    struct pair pair = open_pair(LOSSLESS(.max_samples = 2, .max_payload_size = 64), LOSSLESS());
    cut_link();
    union sample sample = make_sample(SHAPE, 1, 3);
    write_at(pair.writer, 1, 1, BORA_TIMESTAMP_NOW);
    write_at(pair.writer, 1, 2, BORA_TIMESTAMP_NOW);
    EXPECT(bora_write(pair.writer->handle, &sample) == -ETIMEDOUT);
    mend_link();
    act(pair.writer, FLUSH, 0);
    play(pair.writer, "1=4");
    expect(pair.reader, "1=1 1=2 1=4");
}

void test_resource_limits(void)
{
    /* A full reliable reader loses nothing. */
    struct pair pair = open_pair(LOSSLESS(), LOSSLESS(.max_samples = 3));
    for (int value = 1; value <= 7; value++)
        write_at(pair.writer, 1, value, BORA_TIMESTAMP_NOW);
    AWAIT(tally(pair.reader).rejected > 0);
    for (int value = 1; value <= 7; value++)
        take_one(pair.reader, value);

    pair = open_pair(
        LOSSLESS(),
        (bora_qos){.history = BORA_KEEP_ALL, .max_instances = 2, .max_samples_per_instance = 2});
    play(pair.writer, "1=1 2=1 3=1 1=2 2=2 1=3");
    AWAIT(tally(pair.reader).rejected == 2);
    expect(pair.reader, "1=1 1=2 2=1 2=2");

    /* A Cyclone DDS writer has watermarks in bytes instead of these limits. */
    if (sender == &bora)
        fill_writer();
}

/* With a volatile reader beside it, since Cyclone DDS tells both what it hears for either. */
static struct end *join_late(bora_qos offered)
{
    new_topic(SHAPE);
    struct end *writer = open_end(sender, true, offered);
    play(writer, "1=1 1=2 1=3 2=1");
    struct end *reader = open_end(receiver, false, LOSSLESS(.durability = BORA_TRANSIENT_LOCAL));
    struct end *forgetful = open_end(receiver, false, LOSSLESS());
    AWAIT(tally(writer).matched == 2 && tally(reader).matched && tally(forgetful).matched);
    act(writer, FLUSH, 0);
    play(writer, "3=1");
    expect(forgetful, "3=1");
    return reader;
}

void test_durability(void)
{
    expect(join_late(LOSSLESS(.durability = BORA_TRANSIENT_LOCAL, .durability_depth = 2)),
           "1=2 1=3 2=1 3=1");
    /* Left alone, Cyclone DDS keeps one sample whatever its history. */
    expect(join_late((bora_qos){.durability = BORA_TRANSIENT_LOCAL, .depth = 3}),
           sender == &bora ? "1=1 1=2 1=3 2=1 3=1" : "1=3 2=1 3=1");
    /* Cyclone DDS has no durability service either, so it keeps nothing for these. */
    for (int kind = BORA_TRANSIENT; sender != &bora && kind <= BORA_PERSISTENT; kind++)
        expect(join_late(LOSSLESS(.durability = kind)), "3=1");
}

#define OWNER(strength) \
    LOSSLESS(.ownership = BORA_EXCLUSIVE, .ownership_strength = (strength), .no_autodispose = true)

/* The rival is of the reader's own stack. */
void test_ownership(void)
{
    struct pair pair = open_pair(OWNER(5), LOSSLESS(.ownership = BORA_EXCLUSIVE));
    struct end *rival = open_end(receiver, true, OWNER(3)), *reader = pair.reader;
    meet(rival, reader, 2);
    play(rival, "1=1 2=1");
    play(pair.writer, "1=2");
    play(rival, "1=3 2=3");
    expect(reader, "1=1 1=2 2=1 2=3");

    play(pair.writer, "1U");
    play(rival, "1=4");
    expect(reader, "1=4");

    pair.writer->qos.ownership_strength = 2;
    EXPECT(sender->set_qos(pair.writer));
    settle();
    play(pair.writer, "1=5");
    play(rival, "1=6");
    expect(reader, "1=6");

    play(pair.writer, "2=7");
    close_end(rival);
    AWAIT(tally(reader).matched == 1);
    struct entry entry;
    while (receiver->take(reader, &entry))
        EXPECT(!entry.has_data);
    play(pair.writer, "2=8");
    do
        AWAIT(receiver->take(reader, &entry));
    while (!entry.has_data);
    EXPECT(entry.key == 2 && entry.value == 8);
}

void test_destination_order(void)
{
    for (int order = 0; order <= BORA_BY_SOURCE_TIMESTAMP; order++) {
        struct pair pair = open_pair(LOSSLESS(.destination_order = BORA_BY_SOURCE_TIMESTAMP),
                                     LOSSLESS(.destination_order = order));
        struct end *other = open_end(sender, true, pair.writer->qos);
        meet(other, pair.reader, 2);
        bora_timestamp now = dds_time();
        write_at(pair.writer, 1, 2, now - 1);
        act(pair.writer, FLUSH, 0);
        write_at(other, 1, 1, now - 2);
        write_at(other, 2, 1, now - 2);
        write_at(other, 1, 3, now);
        act(other, FLUSH, 0);
        expect(pair.reader, order ? "1=2 1=3 2=1" : "1=2 1=1 1=3 2=1");
    }
}

/* Cyclone DDS announces and matches presentation, but neither makes sets nor holds them back, and
 * keeps no order across instances. So the peers need only take Bora's markers in their stride. */
void test_presentation(void)
{
    bora_qos qos =
        LOSSLESS(.access_scope = BORA_TOPIC_SCOPE, .coherent_access = true, .ordered_access = true);
    struct pair pair = open_pair(qos, qos);
    if (sender != &bora) {
        play(pair.writer, "2=1 1=2 2=3 3=4 1=5");
        expect_in_order(pair.reader, "2=1 1=2 2=3 3=4 1=5");
        return;
    }
    struct end *strict = open_end(&bora, false, qos);
    AWAIT(tally(pair.writer).matched == 2);
    for (int round = 0; round < 2; round++) {
        act(pair.writer, BEGIN_SET, 0);
        play(pair.writer, "2=1 1=2");
        expect(pair.reader, "1=2 2=1");
        expect(strict, "");
        play(pair.writer, "2=3");
        act(pair.writer, END_SET, 0);
        play(pair.writer, "3=4");
        expect(pair.reader, "2=3 3=4");
        expect_in_order(strict, "2=1 1=2 2=3 3=4");
    }
}

static const bora_qos group_scope = {
    .access_scope = BORA_GROUP_SCOPE, .coherent_access = true, .ordered_access = true};

/* The peers apply no GROUP presentation, and so get each sample at once. The second writer's
 * history has holes, so a late joiner is sent a GAP. */
static void send_group_set(void)
{
    bora_group_options options = {.qos = group_scope};
    EXPECT(bora_publisher_create(bora_node.participant, &options, &bora_node_publisher) == 0);
    EXPECT(bora_subscriber_create(bora_node.participant, &options, &bora_node_subscriber) == 0);
    struct pair pairs[2];
    struct end *strict[2];
    bora_qos latched = {.reliability = BORA_RELIABLE, .durability = BORA_TRANSIENT_LOCAL};
    bora_qos requested = LOSSLESS(.access_scope = BORA_GROUP_SCOPE, .coherent_access = true);
    for (int i = 0; i < 2; i++) {
        pairs[i] = open_pair(i ? latched : LOSSLESS(), requested);
        strict[i] = open_end(&bora, false, LOSSLESS());
        AWAIT(tally(pairs[i].writer).matched == 2);
    }
    for (int round = 0; round < 2; round++) {
        act(pairs[0].writer, BEGIN_SET, 0);
        play(pairs[0].writer, "1=1 2=2");
        play(pairs[1].writer, round ? "1=4" : "3=3");
        expect(pairs[0].reader, "1=1 2=2");
        expect(pairs[1].reader, round ? "1=4" : "3=3");
        expect(strict[0], "");
        act(pairs[0].writer, END_SET, 0);
        act(pairs[1].writer, FLUSH, 0);
        expect_in_order(strict[0], "1=1 2=2");
        expect(strict[1], round ? "1=4" : "3=3");
    }
    expect(open_end(receiver, false, latched), "1=4 3=3");
}

/* Cyclone DDS offers GROUP and numbers nothing. */
static void receive_without_numbers(void)
{
    bora_group_options options = {.qos = group_scope};
    EXPECT(bora_subscriber_create(bora_node.participant, &options, &bora_node_subscriber) == 0);
    bora_qos offered =
        LOSSLESS(.access_scope = BORA_GROUP_SCOPE, .coherent_access = true, .ordered_access = true);
    struct pair pair = open_pair(offered, LOSSLESS());
    play(pair.writer, "2=1 1=2 2=3");
    expect_in_order(pair.reader, "2=1 1=2 2=3");
}

void test_group(void)
{
    (sender == &bora ? send_group_set : receive_without_numbers)();
    close_all();
    EXPECT(bora_publisher_delete(bora_node_publisher) == 0);
    EXPECT(bora_subscriber_delete(bora_node_subscriber) == 0);
    bora_node_publisher = NULL;
    bora_node_subscriber = NULL;
}
