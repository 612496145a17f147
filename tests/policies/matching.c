/* Which writers and readers match, and what each side is told. */
#include "tests/policies/harness.h"

#include <stdio.h>

#define MATCH BORA_POLICY_NONE
#define SILENCE (-1)
#define MAX_ROWS 120
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define QOS(...) ((bora_qos){__VA_ARGS__})

static struct row {
    struct pair pair;
    int verdict;
    int line;
} rows[MAX_ROWS];
static size_t row_count;

static void add(int line, enum form form, bora_qos offered, bora_qos requested, int verdict)
{
    EXPECT(row_count < MAX_ROWS);
    new_topic(form);
    rows[row_count++] = (struct row){
        {open_end(sender, true, offered), open_end(receiver, false, requested)}, verdict, line};
}

#define ROW(offered, requested, verdict) add(__LINE__, FINAL, offered, requested, verdict)

/* Every pair of a field's values from `first` to `last`. */
#define TABLE(field, first, last, matches, policy)                    \
    for (int offered = first; offered <= (last); offered++)           \
        for (int requested = first; requested <= (last); requested++) \
    ROW(QOS(.field = offered), QOS(.field = requested), (matches) ? MATCH : BORA_POLICY_##policy)

static void add_kinds(void)
{
    TABLE(reliability, BORA_BEST_EFFORT, BORA_RELIABLE, offered >= requested, RELIABILITY);
    TABLE(durability, BORA_VOLATILE, BORA_PERSISTENT, offered >= requested, DURABILITY);
    TABLE(liveliness, BORA_AUTOMATIC, BORA_MANUAL_BY_TOPIC, offered >= requested, LIVELINESS);
    TABLE(ownership, BORA_SHARED, BORA_EXCLUSIVE, offered == requested, OWNERSHIP);
    TABLE(destination_order, 0, BORA_BY_SOURCE_TIMESTAMP, offered >= requested, DESTINATION_ORDER);
    TABLE(access_scope, BORA_INSTANCE_SCOPE, BORA_GROUP_SCOPE, offered >= requested, PRESENTATION);
    TABLE(coherent_access, 0, 1, offered >= requested, PRESENTATION);
    TABLE(ordered_access, 0, 1, offered >= requested, PRESENTATION);
    TABLE(representation, BORA_XCDR1, BORA_XCDR2, offered == requested, DATA_REPRESENTATION);
}

/* The first two are a nanosecond apart, which must survive the wire's binary fractions. */
static void add_durations(void)
{
    const bora_duration periods[] = {BORA_MS(30100), BORA_MS(30100) + 1, BORA_FOREVER};
    for (int offered = 0; offered < 3; offered++) {
        for (int requested = 0; requested < 3; requested++) {
            bora_duration given = periods[offered], wanted = periods[requested];
            bool enough = offered <= requested;
            ROW(QOS(.deadline = given), QOS(.deadline = wanted),
                enough ? MATCH : BORA_POLICY_DEADLINE);
            ROW(QOS(.latency_budget = given), QOS(.latency_budget = wanted),
                enough ? MATCH : BORA_POLICY_LATENCY_BUDGET);
            ROW(QOS(.liveliness_lease = given), QOS(.liveliness_lease = wanted),
                enough ? MATCH : BORA_POLICY_LIVELINESS);
        }
    }
}

static void add_partitions(void)
{
    static const struct {
        const char *one[3], *other[3];
        int verdict;
    } cases[] = {{{"arm"}, {"arm"}, MATCH},  {{"arm"}, {"leg"}, SILENCE},
                 {{"arm"}, {NULL}, SILENCE}, {{""}, {NULL}, MATCH},
                 {{"*"}, {NULL}, MATCH},     {{"a*"}, {"arm"}, MATCH},
                 {{"a?m"}, {"arm"}, MATCH},  {{"a?"}, {"arm"}, SILENCE},
                 {{"a*"}, {"a*"}, SILENCE},  {{"arm", "leg"}, {"head", "l*"}, MATCH}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ROW(QOS(.partitions = cases[i].one), QOS(.partitions = cases[i].other), cases[i].verdict);
        ROW(QOS(.partitions = cases[i].other), QOS(.partitions = cases[i].one), cases[i].verdict);
    }
}

static void await_verdict(struct end *end, const struct row *row)
{
    /* The standard wants silence, but Cyclone DDS calls another partition incompatible. */
    int verdict = row->verdict;
    if (verdict == SILENCE && end->stack == &cyclone)
        verdict = DDS_PARTITION_QOS_POLICY_ID;
    for (unsigned polls = 0;;) {
        struct tally seen = tally(end);
        /* It counts a peer twice if discovery and creation overlap. */
        if (end->stack == &cyclone && seen.incompatible == 2)
            seen.incompatible = 1;
        if (seen.matched == (verdict == MATCH) && seen.incompatible == (verdict > 0) &&
            (verdict <= 0 || seen.policy == verdict))
            return;
        char what[128];
        sprintf(what, "row %td, from line %d: %s has %d matched, %d refused, policy %d", row - rows,
                row->line, end->stack->name, seen.matched, seen.incompatible, seen.policy);
        bora_test_poll(&polls, describe(what));
    }
}

void test_matching(void)
{
    row_count = 0;
    ROW(QOS(0), QOS(0), MATCH);
    ROW(QOS(.transport_priority = 7, .lifespan = BORA_SECONDS(9), .depth = 3),
        QOS(.minimum_separation = BORA_SECONDS(1), .history = BORA_KEEP_ALL), MATCH);
    add_kinds();
    add_durations();
    add_partitions();
    settle();
    for (const struct row *row = rows; row < rows + row_count; row++) {
        await_verdict(row->pair.writer, row);
        await_verdict(row->pair.reader, row);
    }
}

static void change(struct end *end, bora_qos qos)
{
    end->qos = qos;
    EXPECT(end->stack->set_qos(end));
}

/* Only Bora's end changes. Cyclone DDS 0.10 refuses to change a policy that decides matching, and
 * ignores a peer's change of one: so it keeps a match that Bora leaves and comes back to. */
void test_rematching(void)
{
    bora_qos agreed = LOSSLESS(.deadline = BORA_SECONDS(60));
    struct pair pair = open_pair(agreed, agreed);
    struct end *ours = sender == &bora ? pair.writer : pair.reader;
    struct end *theirs = sender == &bora ? pair.reader : pair.writer;
    bora_duration worse = ours->is_writer ? BORA_MS(1) : -BORA_MS(1);
    bora_qos changes[] = {agreed, agreed, agreed};
    changes[0].partitions = NAMES("elsewhere");
    changes[1].deadline += worse;
    changes[2].latency_budget = BORA_MS(1);
    const int policies[] = {BORA_POLICY_NONE, BORA_POLICY_DEADLINE, BORA_POLICY_LATENCY_BUDGET};

    for (int i = 0; i < (ours->is_writer ? 3 : 2); i++) {
        theirs->qos = changes[i];
        EXPECT(!theirs->stack->set_qos(theirs));
        play(pair.writer, "1=1");
        expect(pair.reader, "1=1");

        change(ours, changes[i]);
        AWAIT(tally(ours).matched == 0 && tally(ours).incompatible == i);
        EXPECT(tally(ours).policy == policies[i]);
        settle();
        EXPECT(tally(theirs).matched == 1);
        if (ours->is_writer)
            play(pair.writer, "1=2");
        expect(pair.reader, ours->is_writer ? "" : "1U");

        change(ours, agreed);
        meet(pair.writer, pair.reader, 1);
    }
    play(pair.writer, "1=3");
    expect(pair.reader, "1=3");
}
