/* The races that the design rests on, under every interleaving of the real code. */
#include "tests/unit/engine/explorer.h"

#include "engine/base/gate.h"
#include "engine/history/instance_ring.h"
#include "engine/history/writer_ring.h"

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
    const char *script; /* what the worker pushes: 's' for a sample and 'n' for a notice */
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

Test(interleavings, a_withdrawn_notice_is_never_also_taken)
{
    explore_ring("sns", 1, 2);
    explore_ring("nns", 1, 2);
}

/* ---- Replacing an unsent sample against sending it ---- */

static struct bora_writer_ring writer_ring;
static struct bora_change changes[3];
static struct bora_change *sent[3], *replaced;
static size_t sent_count;
static uint32_t replace_depth;

static void reset_writer_ring(void)
{
    for (size_t i = 0; i < BORA_LENGTH(changes); i++)
        writer_ring.slots[i] = NULL;
    writer_ring.pushed = writer_ring.popped = sent_count = 0;
}

static void write_three(void)
{
    bora_writer_ring_push(&writer_ring, &changes[0]);
    bora_writer_ring_push(&writer_ring, &changes[1]);
    if (!(replaced = bora_writer_ring_replace(&writer_ring, &changes[2], replace_depth)))
        bora_writer_ring_push(&writer_ring, &changes[2]);
}

static void send_three(void)
{
    for (int i = 0; i < 3; i++) {
        struct bora_change *change = bora_writer_ring_pop(&writer_ring, true);
        if (change)
            sent[sent_count++] = change;
    }
}

static bool newest_was_sent(void)
{
    send_three();
    if (sent_count != (replaced ? 2 : 3) || sent[sent_count - 1] != &changes[2])
        return false;
    for (size_t i = 0; i < sent_count; i++)
        if (sent[i] == replaced || (i && sent[i] <= sent[i - 1]))
            return false;
    return true;
}

Test(interleavings, a_replaced_sample_is_never_also_sent)
{
    for (replace_depth = 1; replace_depth <= 2; replace_depth++)
        expect_no_violation((struct exploration){
            reset_writer_ring, {write_three, send_three}, newest_was_sent, 0, 0});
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

/* The loop of worker_loop.c. It is over when it blocks for good. */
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
    bool must_wake = bora_gate_release(&agent.gate);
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
