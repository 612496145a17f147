/* A receive flow is a short cut, and must give just what the state machines give. */
#include "tests/sim/fixture.h"

#define SEEDS 60
#define OPERATIONS 300
#define UNUSED_FLAG 0x80

struct transcript {
    bool by_state_machines;
    unsigned count;
    struct probe seen[16 * OPERATIONS];
    uint64_t counters[BORA_COUNTER_COUNT];
};

/* Receivers ignore the flag, but a DATA that has it gets no flow. Some payloads are spoilt. */
static bool mark(const struct sim_crossing *crossing, void *argument)
{
    const struct transcript *transcript = argument;
    const struct bora_submessage *submessage = crossing->submessage;
    if (!is_user_data(crossing) || submessage->kind != BORA_DATA)
        return false;
    if (transcript->by_state_machines)
        crossing->bytes[1] |= UNUSED_FLAG;
    if (!submessage->data.traits && submessage->data.sequence % 41 == 0)
        crossing->bytes[BORA_DATA_HEADER_SIZE + 1] = 0x7f;
    return false;
}

static void record(bora_reader *reader, const bora_loan *loan, void *context)
{
    (void)reader;
    struct transcript *transcript = context;
    cr_assert_lt(transcript->count, BORA_LENGTH(transcript->seen));
    transcript->seen[transcript->count++] = probe_read(loan);
}

static bora_reader_options choose_options(struct transcript *transcript)
{
    bora_reader_options options = {.qos = sim_chance(sim, 0.6) ? RELIABLE : BEST_EFFORT};
    if (sim_chance(sim, 0.3)) {
        options.on_sample = record;
        options.context = transcript;
    } else if (sim_chance(sim, 0.5)) {
        options.qos.history = BORA_KEEP_LAST;
        options.qos.depth = 2;
    } else if (sim_chance(sim, 0.5)) {
        options.qos.max_samples = 8;
    }
    if (sim_chance(sim, 0.15))
        options.qos.deadline = BORA_MS(5);
    return options;
}

static void operate(bora_writer *writer, uint32_t *number)
{
    uint32_t key = (uint32_t)sim_below(sim, 3);
    if (sim_chance(sim, 0.05)) {
        int result = Probe_unregister(writer, &(Probe){.key = key});
        cr_assert(result == 0 || result == -ENOENT);
        return;
    }
    for (uint64_t count = sim_chance(sim, 0.2) ? 1 + sim_below(sim, 12) : 1; count; count--)
        MUST(probe_write(writer, key, (*number)++, sim_chance(sim, 0.02) ? 2000 : 8));
}

static void transcribe(uint64_t seed, struct transcript *transcript)
{
    sim = sim_create(seed);
    a = sim_add_host(sim, NULL);
    b = sim_add_host(sim, NULL);
    bora_reader_options options = choose_options(transcript);
    bora_reader *reader = probe_reader_with(b->participant, "t", options);
    bora_qos offered = RELIABLE;
    offered.deadline = options.qos.deadline;
    bora_writer *writers[2];
    for (size_t i = 0; i < BORA_LENGTH(writers); i++) {
        writers[i] = probe_writer(a->participant, "t", offered);
        MUST(bora_writer_wait_matched(writers[i], 1, BORA_SECONDS(1)));
    }
    sim->faults = (struct sim_faults){0.05, 0.05, seed % 2 ? BORA_US(100) : 0};
    sim->filter = mark;
    sim->filter_argument = transcript;

    uint32_t number = 0;
    for (unsigned i = 0; i < OPERATIONS; i++) {
        operate(writers[sim_chance(sim, 0.2)], &number);
        sim_run(sim, sim_chance(sim, 0.8) ? BORA_MS(1) : (bora_duration)sim_below(sim, BORA_MS(1)));
        while (!options.on_sample && sim_chance(sim, 0.8) &&
               probe_take(reader, &transcript->seen[transcript->count]))
            transcript->count++;
    }
    for (unsigned id = 0; id < BORA_COUNTER_COUNT; id++)
        transcript->counters[id] = bora_runtime_counter(&b->engine->runtime, id);
    sim->faults = (struct sim_faults){0};
    sim_destroy(sim);
}

static bool is_same(const struct probe *one, const struct probe *other)
{
    const bora_sample_info *x = &one->info, *y = &other->info;
    return one->number == other->number && x->sequence == y->sequence && x->lost == y->lost &&
           x->source_time == y->source_time && x->receive_time == y->receive_time &&
           x->write_time == y->write_time && x->instance == y->instance &&
           x->view_state == y->view_state && x->instance_state == y->instance_state &&
           x->no_writers_generation == y->no_writers_generation &&
           !memcmp(&x->writer, &y->writer, sizeof x->writer) &&
           !memcmp(x->key_hash, y->key_hash, sizeof x->key_hash);
}

Test(receive_flows, give_what_the_state_machines_give, .timeout = 300)
{
    static struct transcript quick, general;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        quick = (struct transcript){0};
        general = (struct transcript){.by_state_machines = true};
        transcribe(seed, &quick);
        transcribe(seed, &general);
        cr_assert_gt(quick.count, OPERATIONS / 4, "seed %u", seed);
        cr_assert_eq(quick.count, general.count, "seed %u", seed);
        for (unsigned i = 0; i < quick.count; i++)
            cr_assert(is_same(&quick.seen[i], &general.seen[i]), "seed %u, sample %u", seed, i);
        cr_assert_arr_eq(quick.counters, general.counters, sizeof quick.counters, "seed %u", seed);
    }
}

SCENARIO(receive_flows, follow_readers_that_come_and_go)
{
    struct pair pair = matched_pair("t", BEST_EFFORT, BEST_EFFORT);
    write_and_run(pair.writer, 0, 0, BORA_MS(1));

    bora_reader *second = probe_reader(b->participant, "t", BEST_EFFORT);
    MUST(bora_writer_wait_matched(pair.writer, 2, BORA_SECONDS(1)));
    write_and_run(pair.writer, 0, 1, BORA_MS(1));
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 2);

    MUST(bora_reader_delete(pair.reader));
    write_and_run(pair.writer, 0, 2, BORA_MS(1));
    cr_assert_eq(probe_take_in_order(second, &(uint32_t){1}), 3);

    MUST(probe_write(pair.writer, 0, 3, 0));
    bora_engine_step(a->engine, 0);
    uint64_t unmatched = sim_counter(b, "rtps.unmatched");
    MUST(bora_reader_delete(second));
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(sim_counter(b, "rtps.unmatched"), unmatched + 1);
}
