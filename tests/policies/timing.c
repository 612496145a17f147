/* The policies that depend on time. A slow machine can make these take longer, but not fail. */
#include "tests/policies/harness.h"
#include "tests/policies/sample.h"

#define PERIOD BORA_MS(50)
#define LEASE BORA_MS(200)

struct steadiness {
    dds_time_t began;
    dds_time_t since; /* when the condition last did not hold */
};

/* True once the condition has held for three leases on end, which it cannot unless the two stacks
 * keep the policy together. A break is the right result whenever one of their threads is held up,
 * so that there is never one is for simulated time to show. */
static bool is_steady(struct steadiness *state, bool holds, const char *condition)
{
    dds_time_t now = dds_time();
    if (!state->began)
        state->began = state->since = now;
    if (!holds) {
        BORA_REQUIRE(now < state->began + BORA_TEST_PATIENCE, describe(condition));
        state->since = now;
    }
    return now - state->since >= 3 * LEASE;
}

/* `step` runs meanwhile. */
#define AWAIT_STEADY(step, condition)                                                     \
    for (struct steadiness state = {0}; step, !is_steady(&state, condition, #condition);) \
    pause_for(BORA_MS(5))

static bool misses_more(struct pair pair, int *misses)
{
    int before = *misses;
    *misses = tally(pair.writer).deadlines + tally(pair.reader).deadlines;
    return *misses > before;
}

void test_deadline(void)
{
    struct pair pair = open_pair(LOSSLESS(.deadline = PERIOD * 2), LOSSLESS(.deadline = LEASE));
    int misses = 0;
    pause_for(LEASE + PERIOD);
    EXPECT(!misses_more(pair, &misses)); /* there is no instance yet */
    play(pair.writer, "1=1");
    AWAIT(tally(pair.writer).deadlines >= 2 && tally(pair.reader).deadlines >= 2);
    AWAIT_STEADY(write_at(pair.writer, 1, 2, BORA_TIMESTAMP_NOW), !misses_more(pair, &misses));
    play(pair.writer, "1U");
    AWAIT_STEADY((void)0, !misses_more(pair, &misses));
}

static bool has_alive(struct end *reader, int alive)
{
    struct tally seen = tally(reader);
    return seen.alive == alive && seen.lapsed == 1 - alive;
}

/* Cyclone DDS lets any sign of life prolong a writer's liveliness, but only data restore it. */
static bool stays_alive(struct pair pair)
{
    bool alive = has_alive(pair.reader, 1);
    if (!alive && receiver == &cyclone)
        write_at(pair.writer, 1, 0, BORA_TIMESTAMP_NOW);
    return alive;
}

static void lapse_and_recover(bora_liveliness kind)
{
    bora_qos qos = LOSSLESS(.liveliness = kind, .liveliness_lease = LEASE);
    struct pair pair = open_pair(qos, qos);
    /* Cyclone DDS tells of a write only by its data, so this one needs a reader. */
    struct end *sibling = open_pair(LOSSLESS(), LOSSLESS()).writer;
    play(pair.writer, "1=1");
    AWAIT(has_alive(pair.reader, 0) && tally(pair.writer).lapsed > 0);

    AWAIT_STEADY(act(pair.writer, ASSERT_LIVELINESS, 0), stays_alive(pair));
    AWAIT(has_alive(pair.reader, 0));
    AWAIT_STEADY(write_at(sibling, 1, 1, BORA_TIMESTAMP_NOW), kind == BORA_MANUAL_BY_PARTICIPANT
                                                                  ? stays_alive(pair)
                                                                  : has_alive(pair.reader, 0));
    AWAIT(has_alive(pair.reader, 0));
    AWAIT((write_at(pair.writer, 1, 2, BORA_TIMESTAMP_NOW), pause_for(PERIOD),
           has_alive(pair.reader, 1)));
    close_all();
}

void test_manual_liveliness(void)
{
    lapse_and_recover(BORA_MANUAL_BY_TOPIC);
    lapse_and_recover(BORA_MANUAL_BY_PARTICIPANT);
}

void test_automatic_liveliness(void)
{
    bora_qos qos = LOSSLESS(.liveliness_lease = LEASE);
    struct pair pair = open_pair(qos, qos);
    AWAIT_STEADY((void)0, stays_alive(pair));
    cut_link();
    AWAIT(has_alive(pair.reader, 0));
    mend_link();
    AWAIT(stays_alive(pair));
}

void test_lifespan(void)
{
    bora_qos durable = LOSSLESS(.durability = BORA_TRANSIENT_LOCAL), offered = durable;
    offered.lifespan = LEASE;
    offered.durability_depth = 8;
    struct pair pair = open_pair(offered, durable);
    play(pair.writer, "1=1");
    pause_for(2 * LEASE);
    pair.writer->qos.lifespan = BORA_SECONDS(100);
    EXPECT(sender->set_qos(pair.writer));
    settle();
    play(pair.writer, "1=2");
    expect(pair.reader, "1=2");
    expect(open_end(receiver, false, durable), "1=2");

    /* Cyclone DDS counts from reception, and not from the source timestamp. */
    write_at(pair.writer, 1, 3, dds_time() - BORA_SECONDS(101));
    play(pair.writer, "1=4");
    expect(pair.reader, receiver == &cyclone ? "1=3 1=4" : "1=4");
}

void test_time_filter(void)
{
    struct pair pair = open_pair(LOSSLESS(), LOSSLESS(.minimum_separation = BORA_SECONDS(100)));
    play(pair.writer, "1=1 1=2 2=1 1=3");
    if (receiver == &cyclone) { /* version 0.10 announces the policy, but does not apply it */
        expect(pair.reader, "1=1 1=2 1=3 2=1");
        return;
    }
    expect(pair.reader, "1=1 2=1");
    /* A reliable reader still ends with the last value. */
    pair.reader->qos.minimum_separation = PERIOD;
    EXPECT(receiver->set_qos(pair.reader));
    expect(pair.reader, "1=3");
}

/* The value that Bora's reader gives as no older than that, or 0. */
static int latest(struct end *reader, bora_duration max_age)
{
    union sample sample = {0};
    return bora_latest(reader->handle, max_age, &sample, NULL) == 0 ? sample.shape.shapesize : 0;
}

/* Cyclone DDS is given timestamps, which stand for a wall clock that differs and then steps. */
void test_age(void)
{
    const bora_duration offsets[] = {0, -BORA_SECONDS(3600), BORA_SECONDS(3600)};
    bora_qos qos = {.reliability = BORA_RELIABLE};
    struct pair pair = open_pair(qos, qos);
    for (int i = 0; i < (sender == &cyclone ? 3 : 1); i++) {
        /* The reader learns the writer's clock from the quickest sample, and one may be held up. */
        int held = 4 * i + 4;
        for (int fresh = held - 3; fresh < held; fresh++)
            AWAIT((write_at(pair.writer, 1, fresh, dds_time() + offsets[i]), pause_for(BORA_MS(2)),
                   latest(pair.reader, PERIOD) == fresh));
        cut_link();
        write_at(pair.writer, 1, held, dds_time() + offsets[i]);
        pause_for(LEASE);
        mend_link();
        AWAIT(latest(pair.reader, BORA_SECONDS(60)) == held);
        EXPECT(!latest(pair.reader, LEASE));
    }
}
