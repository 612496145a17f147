/* Writers take turns, and each of their changes can reach the reader by three paths: directly, and
 * from two services. Each path keeps its order, but may lag behind or miss changes. The model is
 * that the reader gets a change if, and only if, it is the newest of its instance so far. */
#include "tests/sim/cache_durable.h"

#include "tests/sim/network.h"
#include "tests/support/probe.h"

#define OPERATIONS 120
#define KEYS 3
#define SERVICES 2
#define TICK BORA_MS(1)
#define REPAIR_TIME BORA_SECONDS(3)
#define KEPT(...) \
    ((bora_qos){.reliability = BORA_RELIABLE, .durability = BORA_PERSISTENT, __VA_ARGS__})

/* Changes are numbered from 1, in the order of writing. */
struct change {
    unsigned key;
    bool disposes;
    bora_stored_sample stored;
    uint8_t bytes[64];
};

struct service {
    bora_topic *topic;
    bora_writer *writer;
    unsigned passed_on; /* its last change */
};

struct run {
    struct sim *sim;
    struct sim_host *writing, *reading;
    bora_topic *topic;
    bora_writer *writer;
    bora_reader *tap; /* beside the writer; it gives the changes as a service would store them */
    bora_reader *reader;
    struct service services[SERVICES];
    struct change changes[OPERATIONS + 1];
    unsigned written;
    unsigned sent; /* the last change that the direct path has delivered or lost */
    bool is_held;  /* the direct path */
    bool has_value[KEYS];

    /* The model. */
    unsigned newest[KEYS];
    bool expected[OPERATIONS + 1];
    bool seen_disposed[KEYS];
    uint64_t checked;
};

static unsigned below(struct run *run, unsigned bound)
{
    return (unsigned)sim_below(run->sim, bound);
}

static void arrive(struct run *run, unsigned number)
{
    const struct change *change = &run->changes[number];
    if (number <= run->newest[change->key])
        return;
    run->newest[change->key] = number;
    run->expected[number] = !change->disposes;
}

static void check(struct run *run)
{
    unsigned last[KEYS] = {0};
    Probe value = {0};
    for (bora_sample_info info; Probe_take(run->reader, &value, &info, 1) == 1;) {
        run->seen_disposed[value.key] = info.instance_state == BORA_NOT_ALIVE_DISPOSED;
        if (info.kind != BORA_SAMPLE_DATA)
            continue;
        CHECK(run->expected[value.number], "%u is a copy, or stale", value.number);
        CHECK(value.number > last[value.key], "%u is out of order", value.number);
        const bora_stored_sample *original = &run->changes[value.number].stored;
        CHECK(memcmp(&info.writer, &original->writer, sizeof info.writer) == 0 &&
              info.sequence == original->sequence && info.source_time == original->source_time);
        run->expected[last[value.key] = value.number] = false;
        run->checked++;
    }
    Probe_free(&value);
    for (unsigned number = 1; number <= run->written; number++)
        CHECK(!run->expected[number], "%u is missing", number);
    for (unsigned key = 0; key < KEYS; key++)
        CHECK(run->seen_disposed[key] == run->changes[run->newest[key]].disposes, "key %u", key);
}

static bool hold(const struct sim_crossing *crossing, void *argument)
{
    const struct run *run = argument;
    return run->is_held && crossing->from == run->writing && crossing->to == run->reading &&
           crossing->submessage->kind == BORA_DATA &&
           !bora_entity_is_builtin(crossing->submessage->writer);
}

static void deliver_directly(struct run *run)
{
    while (!run->is_held && run->sent < run->written)
        arrive(run, ++run->sent);
}

static void write_one(struct run *run)
{
    struct change *change = &run->changes[++run->written];
    change->key = below(run, KEYS);
    change->disposes = run->has_value[change->key] && !below(run, 3);
    run->has_value[change->key] = !change->disposes;
    MUST(change->disposes ? Probe_dispose(run->writer, &(Probe){.key = change->key})
                          : probe_write(run->writer, change->key, run->written, 0));
    sim_run(run->sim, TICK);
    bora_loan loan;
    do {
        CHECK(bora_take_loans(run->tap, &loan, 1) == 1);
        size_t size = loan.payload ? loan.size : loan.key_size;
        CHECK(size <= sizeof change->bytes);
        memcpy(change->bytes, loan.payload ? loan.payload : loan.key, size);
        change->stored = (bora_stored_sample){.kind = loan.info.kind,
                                              .bytes = {change->bytes, size},
                                              .writer = loan.info.writer,
                                              .sequence = loan.info.sequence,
                                              .source_time = loan.info.source_time};
        memcpy(change->stored.key_hash, loan.info.key_hash, sizeof loan.info.key_hash);
        bora_return_loans(run->tap, &loan, 1);
    } while (change->stored.kind == BORA_SAMPLE_UNREGISTERED);
    deliver_directly(run);
}

/* What the last one had yet to deliver is lost. */
static void replace_writer(struct run *run)
{
    MUST(bora_writer_delete(run->writer));
    sim_run(run->sim, BORA_MS(100));
    for (bora_loan loan; bora_take_loans(run->tap, &loan, 1) == 1;)
        bora_return_loans(run->tap, &loan, 1);
    run->sent = run->written;
    bora_writer_options options = {KEPT(.history = BORA_KEEP_ALL), .linger = BORA_NO_WAIT};
    MUST(bora_writer_create(run->topic, &options, &run->writer));
    MUST(bora_writer_wait_matched(run->writer, 2, REPAIR_TIME));
    sim_run(run->sim, BORA_MS(100));
}

static void pass_on(struct run *run, struct service *service, unsigned number)
{
    MUST(bora_write_stored(service->writer, &run->changes[number].stored, BORA_DEPTH_ALL));
    arrive(run, number);
}

static void catch_up(struct run *run, struct service *service)
{
    for (unsigned count = below(run, 8); count-- && service->passed_on < run->written;)
        pass_on(run, service, ++service->passed_on);
}

/* It comes back with all that it had, and some more; or with only the newest of each instance. */
static void restart(struct run *run, struct service *service)
{
    MUST(bora_writer_delete(service->writer));
    service->writer =
        make_writer(service->topic, KEPT(.durability_depth = BORA_DEPTH_ALL, .of_service = true));
    service->passed_on += below(run, run->written - service->passed_on + 1);
    unsigned newest[KEYS] = {0};
    for (unsigned number = 1; number <= service->passed_on; number++)
        newest[run->changes[number].key] = number;
    bool keeps_all = below(run, 2);
    for (unsigned number = 1; number <= service->passed_on; number++)
        if (keeps_all || number == newest[run->changes[number].key])
            pass_on(run, service, number);
    sim_run(run->sim, TICK);
    MUST(bora_writer_serve(service->writer));
    sim_run(run->sim, REPAIR_TIME);
}

static void set_up(struct run *run, uint64_t seed)
{
    run->sim = sim_create(seed);
    run->writing = sim_add_host(run->sim, NULL);
    run->reading = sim_add_host(run->sim, NULL);
    run->sim->filter = hold;
    run->sim->filter_argument = run;
    bora_reader_options options = {RELIABLE, .instance_events = true};
    run->topic = make_topic(run->writing->participant, "t", &Probe_type);
    MUST(bora_reader_create(run->topic, &options, &run->tap));
    options.qos.durability = below(run, 2) ? BORA_PERSISTENT : BORA_TRANSIENT_LOCAL;
    run->reader = probe_reader_with(run->reading->participant, "t", options);
    for (unsigned i = 0; i < SERVICES; i++) {
        run->services[i].topic =
            make_topic(sim_add_host(run->sim, NULL)->participant, "t", &Probe_type);
        restart(run, &run->services[i]);
    }
    replace_writer(run);
}

uint64_t cache_run_durable(uint64_t seed)
{
    struct run run = {0};
    set_up(&run, seed);
    for (int i = 0; i < OPERATIONS; i++) {
        unsigned choice = below(&run, 20);
        struct service *service = &run.services[below(&run, SERVICES)];
        if (choice < 10) {
            write_one(&run);
        } else if (choice < 15) {
            catch_up(&run, service);
        } else if (choice < 17) {
            run.is_held = !run.is_held;
            deliver_directly(&run);
            sim_run(run.sim, run.is_held ? TICK : REPAIR_TIME);
        } else if (choice < 19) {
            replace_writer(&run);
        } else {
            restart(&run, service);
        }
        sim_run(run.sim, TICK);
        check(&run);
    }
    sim_destroy(run.sim);
    return run.checked;
}
