/* bora_latest() gives no sample that was held up, and finds a fresh one wherever there is one. */
#include "tests/sim/fixture.h"

#define MAX_AGE BORA_MS(4)
#define HOLD BORA_MS(300)
#define HOUR BORA_SECONDS(3600)

static const bora_qos last_one = {.reliability = BORA_RELIABLE};
static Probe value;
static bora_sample_info info;

static int latest(bora_reader *reader, bora_duration max_age)
{
    int result = Probe_latest(reader, max_age, &value, &info);
    Probe whole = value;
    value = (Probe){.key = whole.key, .number = whole.number};
    Probe_free(&whole);
    return result;
}

static int64_t now(void)
{
    return (int64_t)sim->clock.now.ns;
}

static void write_at(bora_writer *writer, uint32_t size, bora_timestamp timestamp)
{
    Probe probe = probe_make(0, 0, size);
    MUST(Probe_write_at(writer, &probe, timestamp));
    Probe_free(&probe);
}

/* The write time may be early by a one-way delay and some drift, and is never late. */
static void expect_written_at(int64_t time)
{
    cr_assert(info.write_time <= time && info.write_time > time - BORA_MS(1),
              "%jd ns from the write", (intmax_t)(info.write_time - time));
}

static void expect_fresh_then_held(struct pair pair, uint32_t size, bora_timestamp timestamp)
{
    int64_t written = now();
    write_at(pair.writer, size, timestamp);
    sim_run(sim, BORA_MS(1));
    MUST(latest(pair.reader, MAX_AGE));
    expect_written_at(written);

    for (int by_repair = 0; by_repair <= 1; by_repair++) {
        b->workers_frozen = !by_repair;
        cut(a, b, by_repair);
        written = now();
        write_at(pair.writer, size, timestamp);
        sim_run(sim, HOLD);
        b->workers_frozen = false;
        cut(a, b, false);
        MUST(bora_reader_wait(pair.reader, BORA_SECONDS(1)));
        cr_assert_eq(latest(pair.reader, HOLD - BORA_MS(1)), -ESTALE);
        MUST(latest(pair.reader, BORA_SECONDS(2)));
        expect_written_at(written);
        sim_run(sim, BORA_SECONDS(1));
    }
}

SCENARIO(latest, age_counts_from_the_write_whatever_the_size_and_the_timestamp)
{
    struct pair pair = matched_pair("t", last_one, last_one);
    int64_t wall = now() + sim->clock.wall_offset;
    const bora_timestamp timestamps[] = {BORA_TIMESTAMP_NOW, BORA_TIMESTAMP_NONE, 0, wall + HOUR,
                                         wall - HOUR};
    for (size_t i = 0; i < BORA_LENGTH(timestamps); i++) {
        expect_fresh_then_held(pair, 0, timestamps[i]);
        expect_fresh_then_held(pair, 5000, timestamps[i]);
    }
}

SCENARIO(latest, wall_clocks_may_differ_and_may_step_at_any_moment)
{
    sim_close_host(a);
    sim->clock.wall_offset += HOUR;
    sim_start_host(a, NULL);
    struct pair pair = matched_pair("t", last_one, last_one);
    const int64_t steps[] = {0, HOLD, -HOLD, -2 * HOUR, 3 * HOUR, BORA_MS(2)};
    for (size_t i = 0; i < BORA_LENGTH(steps); i++) {
        sim->clock.wall_offset += steps[i];
        expect_fresh_then_held(pair, 0, BORA_TIMESTAMP_NOW);
    }
}

SCENARIO(latest, a_path_that_is_always_slow_never_passes_for_a_clock_that_is_behind)
{
    sim->delay = HOLD;
    struct pair pair = matched_pair("t", last_one, last_one);
    for (uint32_t number = 0; number < 2000; number++) {
        write_and_run(pair.writer, 0, number, BORA_MS(5));
        cr_assert_neq(latest(pair.reader, HOLD - BORA_MS(1)), 0);
    }
    sim->delay = BORA_US(50);
    for (uint32_t number = 0; number < 1000; number++)
        write_and_run(pair.writer, 0, number, BORA_MS(2));
    MUST(latest(pair.reader, MAX_AGE));
}

SCENARIO(latest, a_late_joiner_knows_how_old_the_history_is)
{
    bora_writer *writer = probe_writer(a->participant, "t", LATCHED(1));
    int64_t written = now();
    write_and_run(writer, 0, 0, HOUR);
    struct sim_host *hosts[] = {a, b, sim_add_host(sim, NULL)};
    for (size_t i = 0; i < BORA_LENGTH(hosts); i++) {
        bora_reader *reader = probe_reader(hosts[i]->participant, "t", LATCHED(1));
        MUST(bora_reader_wait(reader, BORA_SECONDS(1)));
        cr_assert_eq(latest(reader, HOUR - BORA_MS(1)), -ESTALE);
        MUST(latest(reader, HOUR + BORA_SECONDS(1)));
        expect_written_at(written);
    }
}

SCENARIO(latest, the_first_sample_is_fresh_however_much_of_discovery_was_lost)
{
    for (int round = 0; round < 40; round++) {
        sim_close_host(b);
        sim->faults.loss = 0.3;
        sim_start_host(b, NULL);
        struct pair pair = matched_pair("t", last_one, BEST_EFFORT);
        sim->faults.loss = 0;
        write_and_run(pair.writer, 0, 0, BORA_MS(1));
        MUST(latest(pair.reader, MAX_AGE));
        MUST(bora_writer_delete(pair.writer));
    }
}

SCENARIO(latest, another_instance_serves_once_the_newest_is_taken_expires_or_ends)
{
    struct pair pair = matched_pair("t", last_one, last_one);
    bora_writer *brief = probe_writer(a->participant, "t", (bora_qos){.lifespan = BORA_MS(10)});
    MUST(bora_writer_wait_matched(brief, 1, BORA_SECONDS(1)));
    for (uint32_t key = 1; key <= 3; key++)
        write_and_run(pair.writer, key, 0, BORA_MS(1));
    write_and_run(brief, 4, 0, BORA_MS(1));
    cr_assert(latest(pair.reader, HOLD) == 0 && value.key == 4);

    sim_run(sim, BORA_MS(10));
    cr_assert(latest(pair.reader, HOLD) == 0 && value.key == 3);
    bora_loan loan;
    cr_assert_eq(
        bora_take_loans_where(pair.reader, &(bora_selector){.instance = info.instance}, &loan, 1),
        1);
    bora_return_loans(pair.reader, &loan, 1);
    cr_assert(latest(pair.reader, HOLD) == 0 && value.key == 2);
    MUST(Probe_dispose(pair.writer, &(Probe){.key = 2}));
    sim_run(sim, BORA_MS(1));
    cr_assert(latest(pair.reader, HOLD) == 0 && value.key == 1);
    cr_assert_eq(latest(pair.reader, MAX_AGE), -EPIPE, "with nothing fresh, the newest is judged");
}

SCENARIO(latest, an_old_sample_that_comes_late_hides_no_fresh_one)
{
    struct pair pair = matched_pair("t", last_one, last_one);
    bora_writer *local = probe_writer(b->participant, "t", last_one);
    cut(a, b, true);
    write_and_run(pair.writer, 1, 0, HOLD);
    write_and_run(local, 2, 0, BORA_MS(1));
    cut(a, b, false);
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_SECONDS(1)));
    cr_assert(latest(pair.reader, BORA_FOREVER) == 0 && value.key == 2);
}

SCENARIO(latest, of_samples_with_one_timestamp_the_last_is_the_newest)
{
    struct pair pair = matched_pair("t", last_one, last_one);
    static Probe many[500];
    for (uint32_t i = 0; i < BORA_LENGTH(many); i++)
        many[i] = probe_make(i * 7 % 100, i, 0);
    cr_assert_eq(Probe_write_many(pair.writer, many, BORA_LENGTH(many), BORA_TIMESTAMP_NOW), 500);
    sim_run(sim, BORA_MS(1));
    cr_assert(latest(pair.reader, MAX_AGE) == 0 && value.number == 499);
    for (uint32_t i = 0; i < BORA_LENGTH(many); i++)
        Probe_free(&many[i]);
}
