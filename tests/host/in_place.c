/* Large samples between two engines, which read them where their writer put them.
 * Usage: in-place CASE */
#include "api/dcps/entity.h"
#include "pmd/shm/queue.h"
#include "tests/host/holdings.h"
#include "tests/unit/pmd/sandbox.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define KIB 1024u
#define MIB (1024 * KIB)

static struct side sender, receiver;

static void open_sides(bora_worker_mode receiving)
{
    sender = open_side(BORA_WORKER_SLEEPING);
    receiver = open_side(receiving);
}

static void close_sides(void)
{
    MUST(bora_engine_close(receiver.engine));
    MUST(bora_engine_close(sender.engine));
    CHECK(shared_memory().mappings == 0);
}

static bool has_moved_to_shm(void)
{
    bora_engine_step(receiver.engine, 0); /* which an engine with its own worker refuses */
    return counter_of(sender, "port.shm_rx_datagrams") &&
           counter_of(receiver, "port.shm_rx_datagrams");
}

static void await_readers(bora_writer *writer, uint32_t count)
{
    AWAIT(has_moved_to_shm() && readers_of(writer) == count);
}

static bora_loan next_loan(bora_reader *reader, uint32_t number)
{
    bora_loan loan;
    MUST(bora_reader_wait(reader, PATIENCE));
    CHECK(bora_take_loans(reader, &loan, 1) == 1);
    CHECK(probe_read(&loan).number == number, "expected %u", number);
    return loan;
}

static void expect_in_place(bora_reader *reader, uint32_t number)
{
    bora_loan loan = next_loan(reader, number);
    CHECK(is_shared_read_only(loan.payload), "sample %u is a copy", number);
    CHECK(((uintptr_t)loan.payload + 4) % 8 == 0);
    bora_return_loans(reader, &loan, 1);
}

/* Returns where it was written. */
static const void *write_in_place(bora_writer *writer, uint32_t number, uint32_t size)
{
    Probe probe = probe_make(1, number, size), shape = {1, number, {._length = size}};
    Probe_draft draft;
    MUST(Probe_loan(writer, &shape, &draft));
    memcpy(Probe_edit_filler(&draft).data, probe.filler._buffer, size);
    MUST(Probe_commit(writer, &draft, BORA_TIMESTAMP_NOW));
    Probe_free(&probe);
    return draft.view.source.payload;
}

static void count_in_place(bora_reader *reader, const bora_loan *sample, void *count)
{
    (void)reader;
    probe_read(sample);
    *(_Atomic uint32_t *)count += is_shared_read_only(sample->payload);
}

/* Each size is new, so each sample comes before its memory is mapped. */
static void every_reader(void)
{
    static const uint32_t sizes[] = {3 * KIB,  KIB,      5000,    9001,
                                     63 * KIB, 70 * KIB, MIB + 1, 9 * MIB};
    static _Atomic uint32_t called;
    open_sides(BORA_WORKER_SLEEPING);
    bora_topic *topic = make_topic(receiver.participant, "Large", &Probe_type);
    bora_reader *reliable = make_reader(topic, RELIABLE), *filtered, *calling;
    bora_reader *best_effort = make_reader(topic, BEST_EFFORT);
    MUST(bora_reader_create(topic, &(bora_reader_options){RELIABLE, .filter = "number > 3"},
                            &filtered));
    MUST(bora_reader_create(topic, &(bora_reader_options){RELIABLE, count_in_place, &called},
                            &calling));
    topic = make_topic(sender.participant, "Large", &Probe_type);
    bora_reader *local = make_reader(topic, RELIABLE);
    bora_qos qos = RELIABLE;
    qos.max_blocking_time = PATIENCE;
    bora_writer *writer = make_writer(topic, qos);
    await_readers(writer, 5);

    for (uint32_t number = 0; number < BORA_LENGTH(sizes); number++) {
        const void *place = number % 2 ? write_in_place(writer, number, sizes[number]) : NULL;
        if (!place)
            MUST(probe_write(writer, 1, number, sizes[number]));
        expect_in_place(reliable, number);
        expect_in_place(best_effort, number);
        if (number > 3)
            expect_in_place(filtered, number);
        bora_loan loan = next_loan(local, number);
        CHECK(!place || loan.payload == place);
        bora_return_loans(local, &loan, 1);
    }
    AWAIT(called == BORA_LENGTH(sizes));
    CHECK(!counter_of(sender, "port.shm_not_lent") && !counter_of(sender, "reader.copied") &&
          !counter_of(receiver, "reader.copied"));
    close_sides();
}

/* A reliable one has the history as repairs, and a best-effort one is walked through it. */
static void late_joiners(void)
{
    open_sides(BORA_WORKER_SLEEPING);
    bora_qos qos = LATCHED(3);
    bora_writer *writer = probe_writer(sender.participant, "Latched", qos);
    for (uint32_t number = 0; number < 5; number++)
        MUST(probe_write(writer, 1, number, 200 * KIB));
    await_readers(writer, 0);
    bora_topic *topic = make_topic(receiver.participant, "Latched", &Probe_type);
    for (int kind = 0; kind < 2; kind++, qos.reliability = BORA_BEST_EFFORT) {
        bora_reader *reader = make_reader(topic, qos);
        for (uint32_t number = 2; number < 5; number++)
            expect_in_place(reader, number);
    }
    close_sides();
}

/* Readers here and there keep every sample, and go on reading them when the writer has gone. */
static void hoard(bora_qos qos)
{
    enum {
        COUNT = BORA_SHM_TICKETS + 300
    };
    static bora_loan loans[2][COUNT];
    open_sides(BORA_WORKER_SLEEPING);
    bora_topic *topic = make_topic(sender.participant, "Kept", &Probe_type);
    bora_reader *readers[] = {probe_reader(receiver.participant, "Kept", RELIABLE),
                              make_reader(topic, RELIABLE)};
    bora_writer *writer = make_writer(topic, qos);
    await_readers(writer, 2);
    for (uint32_t number = 0; number < COUNT; number++) {
        MUST(probe_write(writer, 1, number, 5000));
        for (int i = 0; i < 2; i++)
            loans[i][number] = next_loan(readers[i], number);
    }
    CHECK(is_shared_read_only(loans[0][0].payload) &&
          !is_shared_read_only(loans[0][COUNT - 1].payload));
    char *payload = (char *)loans[0][0].payload;
    CHECK(mprotect(payload - (uintptr_t)payload % (uintptr_t)getpagesize(), 1, PROT_WRITE) < 0 &&
          errno == EACCES);

    MUST(bora_writer_delete(writer));
    for (uint32_t number = 0; number < COUNT; number++)
        CHECK(probe_read(&loans[1][number]).number == number);
    bora_return_loans(readers[1], loans[1], COUNT);
    MUST(bora_engine_close(sender.engine));
    AWAIT(!shared_memory().writable); /* the link has gone too */
    for (uint32_t number = 0; number < COUNT; number++)
        CHECK(probe_read(&loans[0][number]).number == number);
    bora_return_loans(readers[0], loans[0], COUNT);
    AWAIT(!shared_memory().mappings);
    MUST(bora_engine_close(receiver.engine));
}

static void hoarding(void)
{
    bora_qos qos = RELIABLE;
    qos.max_blocking_time = PATIENCE;
    hoard(qos);
    qos.max_samples = 4; /* and what readers hold must not use those up */
    qos.max_payload_size = 6000;
    hoard(qos);
}

static const struct bora_shm_shared *places_of(struct side side)
{
    return ((struct bora_shm_queue *)side.engine->runtime.port->queues[0])->shared;
}

/* The address that a side has for the other, or 0. */
static uint32_t neighbour_of(struct side side)
{
    bora_control_lock(&side.engine->runtime.control);
    const struct bora_neighbour *neighbour = bora_shm_place(places_of(side), 0);
    uint32_t ip = neighbour ? neighbour->ip : 0;
    bora_control_unlock(&side.engine->runtime.control);
    return ip;
}

/* The link ends while both ends live. The writer leaves a held sample alone until it is back. */
static void dropped_link(void)
{
    open_sides(BORA_WORKER_SLEEPING);
    unsigned descriptors = open_descriptors();
    bora_reader *reader = probe_reader(receiver.participant, "Large", RELIABLE);
    bora_writer *writer = probe_writer(sender.participant, "Large", RELIABLE);
    await_readers(writer, 1);
    const void *place = write_in_place(writer, 0, 100 * KIB);
    bora_loan loan = next_loan(reader, 0);
    CHECK(is_shared_read_only(loan.payload));
    MUST(bora_writer_wait_acknowledged(writer, PATIENCE));

    uint32_t ip = neighbour_of(sender);
    CHECK(ip && neighbour_of(receiver));
    bora_control_lock(&receiver.engine->runtime.control);
    bora_shm_link_hang_up(&bora_shm_place(places_of(receiver), 0)->link);
    bora_control_unlock(&receiver.engine->runtime.control);
    AWAIT(neighbour_of(sender) != ip);
    for (uint32_t number = 1; number < 5; number++)
        write_in_place(writer, number, 100 * KIB);
    CHECK(probe_read(&loan).number == 0, "a held sample has changed");

    bora_return_loans(reader, &loan, 1);
    MUST(bora_reader_delete(reader));
    AWAIT(write_in_place(writer, 5, 100 * KIB) == place);
    MUST(bora_writer_delete(writer));
    AWAIT(!shared_memory().mappings && open_descriptors() <= descriptors);
    close_sides();
}

/* Far more comes behind a region's first sample than the reader has buffers for. */
static void slow_mapping(void)
{
    enum {
        COUNT = 2000
    };
    open_sides(BORA_WORKER_SLEEPING);
    bora_reader *reader = probe_reader(receiver.participant, "Mixed", BEST_EFFORT);
    bora_writer *writer;
    bora_qos qos = {.reliability = BORA_BEST_EFFORT, .depth = COUNT};
    MUST(bora_writer_create(make_topic(sender.participant, "Mixed", &Probe_type),
                            &(bora_writer_options){qos, .unpacked = true}, &writer));
    await_readers(writer, 1);
    bora_control_lock(&receiver.engine->runtime.control);
    for (uint32_t number = 0; number < COUNT; number++)
        MUST(probe_write(writer, 1, number, number ? 100 : 100 * KIB));
    AWAIT(counter_of(receiver, "worker.parked") > 400);
    bora_control_unlock(&receiver.engine->runtime.control);
    uint32_t taken = 0;
    AWAIT(probe_take_in_order(reader, &taken) == COUNT);
    close_sides();
}

/* A faulty writer goes on changing a sample that its reader has already checked. */
static void spoilt_length(void)
{
    open_sides(BORA_WORKER_SLEEPING);
    bora_reader *reader = probe_reader(receiver.participant, "Large", RELIABLE);
    bora_writer *writer = probe_writer(sender.participant, "Large", RELIABLE);
    await_readers(writer, 1);
    uint8_t *payload = (uint8_t *)write_in_place(writer, 0, 10 * KIB);
    bora_loan loan = next_loan(reader, 0);
    Probe_view view;
    MUST(Probe_view_open(&view, loan.payload, loan.size));
    ptrdiff_t filler = Probe_get_filler(&view).bytes - (const uint8_t *)loan.payload;
    memcpy(payload + filler - 4, &(uint32_t){10 * KIB + 1}, 4);
    Probe copy = {0};
    CHECK(Probe_get_filler(&view).length == 0 && Probe_from_loan(&loan, &copy) < 0);
    Probe_free(&copy);
    bora_return_loans(reader, &loan, 1);
    close_sides();
}

/* The receiving worker stops being stepped. */
static void stopped_reader(void)
{
    open_sides(BORA_WORKER_CALLER);
    bora_qos latest = {.reliability = BORA_RELIABLE};
    bora_reader *reader = probe_reader(receiver.participant, "Frames", latest);
    bora_writer *writer = probe_writer(sender.participant, "Frames", latest);
    await_readers(writer, 1);
    size_t before = shared_memory().writable;
    Probe shape = {1, 0, {._length = 2 * MIB - KIB}};
    for (int64_t give_up = clock_now() + PATIENCE;
         counter_of(sender, "port.shm_ring_full") < 300;) {
        Probe_draft draft;
        MUST(Probe_loan(writer, &shape, &draft));
        MUST(Probe_commit(writer, &draft, BORA_TIMESTAMP_NOW));
        CHECK(clock_now() < give_up);
    }
    CHECK(shared_memory().writable - before < 2 * (size_t)BORA_LENDER_BYTES);
    CHECK(!counter_of(sender, "port.shm_not_lent"));

    write_in_place(writer, 7, 2 * MIB);
    bora_loan loan;
    for (bool newest = false; !newest; bora_return_loans(reader, &loan, 1)) {
        MUST(bora_reader_wait(reader, PATIENCE));
        CHECK(bora_take_loans(reader, &loan, 1) == 1);
        newest = loan.size > 2 * MIB && probe_read(&loan).number == 7;
    }
    close_sides();
}

/* Whichever end cannot have a descriptor for a region, the samples arrive as copies. */
static void short_of_descriptors(void)
{
    open_sides(BORA_WORKER_SLEEPING);
    bora_reader *reader = probe_reader(receiver.participant, "Large", RELIABLE);
    bora_writer *writer = probe_writer(sender.participant, "Large", RELIABLE);
    await_readers(writer, 1);
    Probe_draft draft;
    MUST(Probe_loan(writer, &(Probe){.filler._length = 100 * KIB}, &draft));
    MUST(Probe_cancel(writer, &draft));

    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    int lowest_free = dup(STDERR_FILENO);
    close(lowest_free);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free, limit.rlim_max}) == 0);
    for (uint32_t number = 0; number < 2; number++) {
        MUST(probe_write(writer, 1, number, (100 * KIB) << number));
        bora_loan loan = next_loan(reader, number);
        bora_return_loans(reader, &loan, 1);
    }
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK(counter_of(sender, "port.shm_not_lent") >= 2);
    close_sides();
}

static size_t heap_size(struct side side)
{
    struct bora_runtime *runtime = &side.engine->runtime;
    bora_control_lock(&runtime->control);
    size_t size = runtime->workers[0]->heap.total_size;
    bora_control_unlock(&runtime->control);
    return size;
}

static bool carry_one(bora_writer *writer, bora_reader *reader, uint32_t *number)
{
    MUST(probe_write(writer, 1, *number, 50 * KIB));
    expect_in_place(reader, (*number)++);
    return true;
}

/* A steady stream goes on throughout, and keeps what it uses. */
static void memory_goes_back(void)
{
    static const struct {
        uint32_t count, size;
    } bursts[] = {{20000, 1500}, {100, MIB}};
    open_sides(BORA_WORKER_SLEEPING);
    bora_qos qos = RELIABLE;
    qos.max_blocking_time = PATIENCE;
    bora_reader *steady_reader = probe_reader(receiver.participant, "Steady", RELIABLE);
    bora_writer *steady = probe_writer(sender.participant, "Steady", qos), *writer;
    bora_reader *reader = probe_reader(receiver.participant, "Burst", RELIABLE);
    MUST(bora_writer_create(make_topic(sender.participant, "Burst", &Probe_type),
                            &(bora_writer_options){qos, .window = 16 * MIB}, &writer));
    await_readers(steady, 1);
    await_readers(writer, 1);
    uint32_t carried = 0, written = 0, taken = 0;
    while (carried < 100)
        carry_one(steady, steady_reader, &carried);
    size_t shared = shared_memory().writable, heap = heap_size(receiver), before = resident_bytes();

    for (size_t i = 0; i < BORA_LENGTH(bursts); i++)
        for (uint32_t left = bursts[i].count; left > 0; left--)
            MUST(probe_write(writer, 1, written++, bursts[i].size));
    MUST(bora_writer_wait_acknowledged(writer, PATIENCE));
    size_t peak = resident_bytes();
    CHECK(heap_size(receiver) > heap + 30 * MIB && shared_memory().writable > shared + 30 * MIB);
    AWAIT(probe_take_in_order(reader, &taken) == written);

    AWAIT(carry_one(steady, steady_reader, &carried) && heap_size(receiver) <= heap + 16 * MIB &&
          shared_memory().writable <= shared + MIB);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* whose shadows stay */
    AWAIT(carry_one(steady, steady_reader, &carried) &&
          resident_bytes() < before + (peak - before) / 10);
#endif
    CHECK(peak > before);
    close_sides();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"readers", every_reader},   {"late", late_joiners},
                 {"hoarding", hoarding},      {"dropped", dropped_link},
                 {"stopped", stopped_reader}, {"descriptors", short_of_descriptors},
                 {"mapping", slow_mapping},   {"spoilt", spoilt_length},
                 {"memory", memory_goes_back}};
    size_t i = 0;
    while (argc == 2 && i < BORA_LENGTH(cases) && strcmp(argv[1], cases[i].name) != 0)
        i++;
    CHECK(argc == 2 && i < BORA_LENGTH(cases), "there is no such case");
    sandbox_prepare();
    sandbox_enter();
    setenv("BORA_PORT", "shm", 1);
    cases[i].run();
    sandbox_leave();
    return EXIT_SUCCESS;
}
