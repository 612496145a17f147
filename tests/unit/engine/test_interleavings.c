/* The races that the design rests on, under every interleaving of the real code. */
#include "tests/unit/engine/explorer.h"

#include "engine/base/gate.h"
#include "engine/history/reader_keep_last.h"
#include "engine/history/writer_queue.c" // NOLINT(bugprone-suspicious-include): for its atomics

#include <criterion/criterion.h>

static void expect_no_violation(struct exploration exploration)
{
    explore(&exploration);
    cr_assert_eq(exploration.violations, 0, "violated in run %zu", exploration.runs);
    cr_assert_gt(exploration.runs, 10);
    cr_log_info("%zu interleavings", exploration.runs);
}

/* ---- Eviction against taking ---- */

static struct {
    const char *script; /* what the worker pushes: 's' for a sample and 'n' for a change of state */
    uint32_t depth;
    int pops;
    struct bora_instance_ring *ring;
    int owners[8]; /* how often each entry came out of the ring */
    int *last_taken;
    bool told;
    bool broken;
} race;

static void reset_ring(void)
{
    static alignas(8) char memory[128];
    race.ring = (struct bora_instance_ring *)memory;
    bora_instance_ring_init(race.ring, race.depth);
    memset(race.owners, 0, sizeof race.owners);
    race.last_taken = NULL;
    race.told = race.broken = false;
}

static void push_script(void)
{
    for (int i = 0; race.script[i]; i++) {
        int *withdrawn = bora_instance_ring_withdraw(race.ring);
        void *evicted;
        if (bora_instance_ring_push(race.ring, race.depth, &race.owners[i], race.script[i] == 'n',
                                    &evicted)) {
            race.broken |= race.told; /* it would be queued twice */
            race.told = true;
        }
        if (withdrawn)
            race.broken |= ++*withdrawn && race.script[withdrawn - race.owners] != 'n';
        if (evicted)
            ++*(int *)evicted;
    }
}

static void pop_once(void)
{
    bool more;
    int *entry = bora_instance_ring_pop(race.ring, &more);
    race.told = more;
    if (entry) {
        race.broken |= race.last_taken && entry <= race.last_taken;
        race.last_taken = entry;
        ++*entry;
    }
}

static void consume(void)
{
    for (int i = 0; i < race.pops; i++) {
        if (!race.told)
            explorer_await(&race.told);
        pop_once();
    }
}

/* Each entry had exactly one owner, they were taken in order, and the newest was not lost. */
static bool ring_was_sound(void)
{
    size_t count = strlen(race.script);
    while (race.told)
        pop_once();
    for (size_t i = 0; i < count; i++)
        race.broken |= race.owners[i] != 1;
    return !race.broken && race.last_taken == &race.owners[count - 1];
}

static void explore_ring(const char *script, uint32_t depth, int pops)
{
    race.script = script;
    race.depth = depth;
    race.pops = pops;
    expect_no_violation(
        (struct exploration){reset_ring, {push_script, consume}, ring_was_sound, 0, 0});
}

Test(interleavings, an_evicted_sample_is_never_also_taken)
{
    explore_ring("ssss", 1, 2);
    explore_ring("ssss", 2, 1);
    explore_ring("ssss", 3, 2);
}

Test(interleavings, a_withdrawn_state_change_is_never_also_taken)
{
    explore_ring("sns", 1, 2);
    explore_ring("nns", 1, 2);
}

/* ---- Replacing an unsent sample against sending it ---- */

static struct {
    const char *keys; /* of the changes to write */
    uint32_t depth;
    struct bora_writer_queue queue;
    struct bora_change changes[5];
    struct bora_change *last_sent;
    int owners[5]; /* how often each was sent or dropped */
    bool dropped[5];
    bool broken;
} writing;

static void reset_writer_queue(void)
{
    memset(&writing.queue, 0, sizeof writing.queue);
    bora_writer_queue_init(&writing.queue, 1, writing.depth, 0);
    memset(writing.owners, 0, sizeof writing.owners);
    memset(writing.dropped, 0, sizeof writing.dropped);
    writing.last_sent = NULL;
    writing.broken = false;
}

static void write_keys(void)
{
    for (int i = 0; writing.keys[i]; i++) {
        struct bora_change *change = &writing.changes[i], *dropped = NULL;
        change->instance.key = (struct bora_key){{(uint64_t)writing.keys[i]}};
        if (bora_writer_queue_has_slot(&writing.queue))
            bora_writer_queue_push(&writing.queue, change);
        else
            bora_writer_queue_overflow(&writing.queue, change, 0, true, &dropped);
        if (dropped) {
            writing.owners[dropped - writing.changes]++;
            writing.dropped[dropped - writing.changes] = true;
        }
    }
}

static bool send_one(void)
{
    struct bora_change *change = bora_writer_queue_pop(&writing.queue, &(uint64_t){0});
    if (!change)
        return false;
    writing.broken |= writing.last_sent && change <= writing.last_sent;
    writing.last_sent = change;
    writing.owners[change - writing.changes]++;
    return true;
}

static void send_two(void)
{
    send_one();
    send_one();
}

static bool newest_were_sent_in_order(void)
{
    while (send_one()) {
    }
    uint64_t sent = 0;
    for (int i = 0; writing.keys[i]; i++) {
        uint32_t newer = 0;
        for (int j = i + 1; writing.keys[j]; j++)
            newer += writing.keys[j] == writing.keys[i];
        writing.broken |= writing.owners[i] != 1 || (writing.dropped[i] && newer < writing.depth);
        sent += !writing.dropped[i];
    }
    return !writing.broken && writing.queue.written == sent;
}

Test(interleavings, a_change_is_sent_in_order_or_replaced_and_never_both)
{
    static const char *const scripts[] = {"aaaa", "aaba", "abab"};
    for (size_t i = 0; i < BORA_LENGTH(scripts); i++) {
        writing.keys = scripts[i];
        for (writing.depth = 1; writing.depth <= 2; writing.depth++)
            expect_no_violation((struct exploration){
                reset_writer_queue, {write_keys, send_two}, newest_were_sent_in_order, 0, 0});
    }
}

/* ---- Sleeping, waking and claiming ---- */

static struct {
    struct bora_gate gate;
    _Atomic bool posted; /* the mailbox */
    bool event;          /* the eventfd */
    bool packet;
    bool awake; /* what the sleeper polls: either of those two */
    int holders;
    bool broken;
} agent;

static void reset_agent(void)
{
    memset(&agent, 0, sizeof agent);
    agent.gate.word = BORA_GATE_RUNNING;
    agent.holders = 1;
}

static void wake(void)
{
    explorer_yield();
    agent.event = agent.awake = true;
}

static void become_holder(void)
{
    agent.broken |= ++agent.holders != 1;
}

/* An agent's loop. It is over when it blocks for good. test_hand_over.c runs the worker's own. */
static void sleeper(void)
{
    for (;;) {
        if (atomic_exchange_explicit(&agent.posted, false, memory_order_acquire))
            continue;
        agent.packet = false;
        if (!bora_gate_sleep(&agent.gate))
            continue;
        agent.holders--;
        agent.awake = agent.event || agent.packet;
        explorer_await(&agent.awake);
        agent.event = false;
        while (!bora_gate_enter(&agent.gate)) {
            explorer_await(&agent.event);
            agent.event = false;
        }
        become_holder();
    }
}

static void producer(void)
{
    atomic_store_explicit(&agent.posted, true, memory_order_release);
    if (bora_gate_notify(&agent.gate))
        wake();
}

static void careless_producer(void)
{
    if (bora_gate_notify(&agent.gate))
        wake();
    atomic_store_explicit(&agent.posted, true, memory_order_release);
}

static void writer(void)
{
    if (!bora_gate_claim(&agent.gate)) {
        producer();
        return;
    }
    become_holder();
    bool must_wake = bora_gate_release(&agent.gate) & BORA_GATE_PENDING;
    agent.holders--;
    if (must_wake)
        wake();
}

static void two_writes(void)
{
    writer();
    writer();
}

static void network(void)
{
    explorer_yield();
    agent.packet = agent.awake = true;
}

/* Nobody shared the worker, it did not sleep on work, and it can be claimed and woken again. */
static bool agent_was_sound(void)
{
    return !agent.broken && !agent.posted && !agent.packet && agent.gate.word == BORA_GATE_ASLEEP;
}

Test(interleavings, no_work_is_slept_on_and_a_claim_is_exclusive)
{
    void (*const others[][2])(void) = {
        {writer, producer}, {writer, network}, {writer, writer}, {two_writes, NULL}};
    for (size_t i = 0; i < BORA_LENGTH(others); i++)
        expect_no_violation((struct exploration){
            reset_agent, {sleeper, others[i][0], others[i][1]}, agent_was_sound, 0, 0});
}

Test(interleavings, the_explorer_finds_a_lost_wake_up)
{
    struct exploration exploration = {
        reset_agent, {sleeper, careless_producer}, agent_was_sound, 0, 0};
    explore(&exploration);
    cr_assert_eq(exploration.violations, 1);
}
