/* Each change to a type, under each extensibility and in both directions: between two Bora engines,
 * and between Bora and Cyclone DDS with either as the writer. Usage: xtypes-changes versions.idl */
#include "api/dcps/remote_type.h"
#include "api/types/xtypes/interpreter.h"
#include "api/types/xtypes/print.h"
#include "tests/types/support/catalog.h"
#include "tests/types/support/cyclone_peer.h"
#include "tests/types/support/require.h"
#include "tests/types/support/value.h"
#include "tests/xtypes/pattern.h"
#include "versions.h"

#define MUST(call) BORA_REQUIRE((call) >= 0, bora_last_error())
#define LENGTH(array) (sizeof(array) / sizeof *(array))

static const struct change {
    const char *old, *new;
    /* By XTypes 1.3, 7.2.4, for final, appendable and mutable: whether a reader of the new version
     * matches a writer of the old, and then the reverse. */
    const char *verdicts;
    const char *difference; /* from a refusal in the first direction, or else in the second */
    uint32_t consistency;
    /* Where Cyclone DDS 0.10 departs from that. With `a` it would accept, and Bora alone refuses.
     */
    const char *with_cyclone;
} changes[] = {
    {"Base", "Base", "yyy yyy", NULL, BORA_DISALLOW_TYPE_COERCION | BORA_FORCE_TYPE_VALIDATION},
    {"Base", "Twin", "yyy yyy"},
    {"Base", "Retyped", "nnn nnn",
     "member 'count' differs: the writer has long count and the reader has float count"},
    {"Base", "Positive", "nnn nnn", "long count and the reader has unsigned long count"},
    /* It describes an int8 as a char, so nobody can tell the two apart. */
    {"Base", "Lettered", "nnn nnn", "int8 trim and the reader has char trim", 0, "yyy yyy"},
    {"Base", "Reordered", "nny nny", "@id(2) long count and the reader has @id(3) float level"},
    /* It lets one name have two ids. */
    {"Base", "Renumbered", "nnn nnn", "@id(2) long count and the reader has @id(7) long count", 0,
     "nna nna"},
    {"Base", "Renamed", "nnn nnn", "long count and the reader has long total"},
    {"Base", "Renamed", "yyy yyy", NULL, BORA_IGNORE_MEMBER_NAMES},
    /* It asks only that a key member be in both types, and not that it be a key in both. */
    {"Base", "Rekeyed", "nnn nnn", "long count and the reader has @key long count", 0, "aaa aaa"},
    {"Base", "Keyless", "nnn nnn", "@key string<8> name and the reader has string<8> name"},
    {"Base", "LongerKey", "yyy nnn", "@key string<16> name and the reader has @key string<8> name"},
    {"Base", "Longer", "yyy yyy"},
    {"Base", "Longer", "yyy nnn", "string<16> label and the reader has string<8> label",
     BORA_CHECK_STRING_BOUNDS},
    {"Base", "Longer", "yyy nnn", "sequence<short, 8> list and the reader has sequence<short, 4>",
     BORA_CHECK_SEQUENCE_BOUNDS},
    {"Base", "Nullable", "nny nny", "long count and the reader has @optional long count"},
    {"Base", "Appended", "nyy nyy", "no such member and the reader has double extra"},
    {"Base", "Appended", "nnn nnn", "member 'extra'", BORA_PREVENT_TYPE_WIDENING},
    {"Base", "Appended", "nnn nnn", "member 'extra'", BORA_DISALLOW_TYPE_COERCION},
    {"Base", "Shortened", "nyy nyy", "trim and the reader has no such member"},
    {"Base", "Gapped", "nny nny", "long count and the reader has @id(3) float level"},
    {"WithClosed", "WithClosedMore", "nnn nnn", "member 'part.y' differs"},
    {"WithOpen", "WithOpenMore", "yyy yyy"},
    {"WithOpen", "WithOpenRetyped", "nnn nnn", "'part.x' differs: the writer has long x"},
    {"WithOpen", "WithClosed", "nnn nnn", "the writer's is appendable and the reader's is final"},
};

enum pairing {
    BORA_TO_BORA,
    CYCLONE_TO_BORA,
    BORA_TO_CYCLONE,
    PAIRINGS,
};

struct trial {
    char name[128];
    const struct bora_test_type *from, *to;
    char verdict;
    const char *difference;
    bora_writer *writer;
    bora_reader *reader;
    dds_entity_t their_writer, their_reader;
};

static struct bora_test_catalog catalog;
static struct bora_test_node node, other;
static dds_entity_t cyclone;
static size_t pairs;

static const struct bora_test_type *find(unsigned extensibility, const char *version)
{
    char name[64];
    snprintf(name, sizeof name, "as_%s::%s", bora_extensibility_name(extensibility), version);
    for (size_t i = 0; i < catalog.count; i++) {
        if (strcmp(catalog.types[i].bora->name, name) == 0)
            return &catalog.types[i];
    }
    errx(EXIT_FAILURE, "there is no %s", name);
}

static void start(struct trial *trial, enum pairing pairing, uint32_t consistency)
{
    static unsigned number;
    snprintf(trial->name, sizeof trial->name, "t%u_%u_%s_to_%s", number++, pairing,
             trial->from->bora->name, trial->to->bora->name);
    for (char *colon; (colon = strchr(trial->name, ':'));)
        *colon = '_';
    bora_qos qos = bora_test_qos(BORA_REPRESENTATION_DEFAULT);
    if (pairing == CYCLONE_TO_BORA)
        trial->their_writer = bora_cyclone_writer(cyclone, trial->name, trial->from->cyclone, qos);
    else
        trial->writer = bora_test_writer(node, trial->name, trial->from->bora, qos);
    qos.type_consistency = consistency;
    if (pairing == BORA_TO_CYCLONE)
        trial->their_reader = bora_cyclone_reader(cyclone, trial->name, trial->to->cyclone, qos);
    else
        trial->reader = bora_test_reader(other, trial->name, trial->to->bora, qos);
}

static bool names_the_difference(const struct trial *trial, int waited)
{
    BORA_REQUIRE(waited == -ETIMEDOUT, trial->name);
    if (!strstr(bora_last_error(), "is not assignable from"))
        return false;
    BORA_REQUIRE(!trial->difference || strstr(bora_last_error(), trial->difference),
                 bora_last_error());
    return true;
}

/* 'a' if it has matched, 'n' if it has refused, and otherwise 0. */
static int verdict_of_cyclone(const struct trial *trial)
{
    dds_requested_incompatible_qos_status_t requested = {0};
    dds_offered_incompatible_qos_status_t offered = {0};
    if (trial->their_reader)
        dds_get_requested_incompatible_qos_status(trial->their_reader, &requested);
    else
        dds_get_offered_incompatible_qos_status(trial->their_writer, &offered);
    if (requested.total_count + offered.total_count)
        return 'n';
    int matched = trial->their_reader ? dds_get_matched_publications(trial->their_reader, NULL, 0)
                                      : dds_get_matched_subscriptions(trial->their_writer, NULL, 0);
    return matched > 0 ? 'a' : 0;
}

static void expect_refusal(const struct trial *trial)
{
    unsigned polls = 0;
    while (trial->writer &&
           !names_the_difference(trial, bora_writer_wait_matched(trial->writer, 1, 0)))
        bora_test_poll(&polls, trial->name);
    while (trial->reader &&
           !names_the_difference(trial, bora_reader_wait_matched(trial->reader, 1, 0)))
        bora_test_poll(&polls, trial->name);
    /* Cyclone passes over an endpoint that is keyed unlike its own, and raises no status. */
    if ((trial->writer && trial->reader) || trial->from->bora->keyed != trial->to->bora->keyed)
        return;
    while (!verdict_of_cyclone(trial))
        bora_test_poll(&polls, trial->name);
    BORA_REQUIRE(verdict_of_cyclone(trial) == trial->verdict, trial->name);
}

static void expect_values(const struct trial *trial)
{
    void *sent = bora_test_blank(trial->from), *expected = bora_test_blank(trial->to);
    void *received = bora_test_blank(trial->to);
    bora_test_pattern(trial->from->model, trial->from->model, sent);
    bora_test_pattern(trial->to->model, trial->from->model, expected);
    if (trial->their_reader)
        bora_cyclone_meet_writer(trial->their_reader, trial->writer);
    else if (trial->their_writer)
        bora_cyclone_meet_reader(trial->their_writer, trial->reader);
    else
        MUST(bora_writer_wait_matched(trial->writer, 1, BORA_TEST_PATIENCE));
    MUST(trial->writer ? bora_write(trial->writer, sent) : dds_write(trial->their_writer, sent));
    if (trial->reader)
        bora_test_take(trial->reader, received);
    else
        bora_cyclone_take(trial->their_reader, received);
    BORA_REQUIRE_EQUAL(trial->to, expected, received, trial->name);
    bora_test_free(trial->from, sent);
    bora_test_free(trial->to, expected);
    bora_test_free(trial->to, received);
}

static uint64_t counted(const char *name)
{
    uint64_t ours = 0, others = 0;
    MUST(bora_engine_counter(node.engine, name, &ours));
    MUST(bora_engine_counter(other.engine, name, &others));
    return ours + others;
}

/* Cyclone then forgets its types, so that it has to ask Bora for the next. It must not be given one
 * while it asks for it, or it never matches. */
static void conclude(struct trial *trials, size_t count)
{
    for (size_t i = 0; i < count; i++)
        (trials[i].verdict == 'y' ? expect_values : expect_refusal)(&trials[i]);
    for (size_t i = 0; i < count; i++) {
        MUST(bora_writer_delete(trials[i].writer));
        MUST(bora_reader_delete(trials[i].reader));
    }
    dds_entity_t before = cyclone;
    cyclone = dds_create_participant(0, NULL, NULL);
    MUST(dds_delete(before));
    pairs += count;
}

static void try_change(const struct change *change, bool cyclone_has_new)
{
    struct trial trials[PAIRINGS * 3] = {0};
    for (unsigned i = 0; i < LENGTH(trials); i++) {
        unsigned extensibility = i % 3, pairing = i / 3;
        bool backwards = cyclone_has_new != (pairing == BORA_TO_CYCLONE);
        const char *verdicts = pairing != BORA_TO_BORA && change->with_cyclone
                                   ? change->with_cyclone
                                   : change->verdicts;
        trials[i].from = find(extensibility, backwards ? change->new : change->old);
        trials[i].to = find(extensibility, backwards ? change->old : change->new);
        trials[i].verdict = verdicts[4 * backwards + extensibility];
        if (backwards == (strncmp(verdicts, "yyy", 3) == 0))
            trials[i].difference = change->difference;
        start(&trials[i], pairing, change->consistency);
    }
    conclude(trials, LENGTH(trials));
}

static void extensibilities_never_mix(unsigned cyclones)
{
    struct trial trials[PAIRINGS * 2] = {0};
    for (unsigned i = 0; i < LENGTH(trials); i++) {
        unsigned pairing = i / 2, others = (cyclones + 1 + i % 2) % 3;
        /* All three send this version as XCDR2. */
        trials[i].from = find(pairing == BORA_TO_CYCLONE ? others : cyclones, "Nullable");
        trials[i].to = find(pairing == BORA_TO_CYCLONE ? cyclones : others, "Nullable");
        trials[i].verdict = 'n';
        trials[i].difference = "and the reader's is";
        start(&trials[i], pairing, 0);
    }
    conclude(trials, LENGTH(trials));
}

/* What a tool does, with no code for the type. It is written by a second participant, which leaves
 * the lookup service to the first. */
static void a_type_is_learnt_from_cyclone(void)
{
    bora_qos qos = bora_test_qos(BORA_REPRESENTATION_DEFAULT);
    dds_entity_t writer = bora_cyclone_writer(dds_create_participant(0, NULL, NULL), "learnt",
                                              find(BORA_MUTABLE, "WithOpenMore")->cyclone, qos);
    dds_guid_t theirs;
    bora_guid guid;
    MUST(dds_get_guid(writer, &theirs));
    memcpy(&guid, &theirs, sizeof guid);
    struct bora_remote_type type;
    int result;
    for (unsigned polls = 0; (result = bora_fetch_remote_type(
                                  node.participant, guid, BORA_TEST_PATIENCE, &type)) == -ENOENT;)
        bora_test_poll(&polls, "the writer is discovered");
    MUST(result);

    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    MUST(bora_print_idl(out, type.loaded.type));
    fclose(out);
    BORA_REQUIRE(strcmp(text, "module parts {\n"
                              "    @appendable @nested struct OpenMore {\n"
                              "        long x;\n"
                              "        long y;\n"
                              "    };\n"
                              "};\n"
                              "module as_mutable {\n"
                              "    @mutable struct WithOpenMore {\n"
                              "        @id(1) ::parts::OpenMore part;\n"
                              "        long count;\n"
                              "    };\n"
                              "};\n") == 0,
                 text);

    const bora_type *descriptor;
    MUST(bora_interpret_type(type.loaded.model, type.loaded.type, &descriptor));
    bora_reader *reader = bora_test_reader(node, "learnt", descriptor, qos);
    bora_cyclone_meet_reader(writer, reader);
    as_mutable_WithOpenMore sent = {{1, 2}, 3}, received;
    MUST(dds_write(writer, &sent));
    bora_loan loan = bora_test_take_loan(reader);
    MUST(as_mutable_WithOpenMore_type.decode(loan.payload, loan.size, &received));
    BORA_REQUIRE(memcmp(&sent, &received, sizeof sent) == 0, "the learnt type's sample");
    bora_return_loans(reader, &loan, 1);
    MUST(bora_participant_delete(node.participant));
    bora_model_destroy(type.loaded.model);
}

int main(int argc, char **argv)
{
    (void)argc;
    catalog = bora_test_catalog_load(argv + 1);
    setenv("BORA_LOG", "off", 0);
    node = bora_test_node_open();
    MUST(bora_engine_open(&(bora_engine_options){.port = "udp:lo"}, &other.engine));
    MUST(bora_participant_create(other.engine, 0, NULL, &other.participant));
    cyclone = bora_cyclone_join(false);

    for (size_t i = 0; i < LENGTH(changes); i++) {
        try_change(&changes[i], false);
        try_change(&changes[i], true);
        BORA_REQUIRE(i > 1 || counted("discovery.type_requests") == 0,
                     "equal types need no lookup");
    }
    for (unsigned extensibility = 0; extensibility < 3; extensibility++)
        extensibilities_never_mix(extensibility);
    BORA_REQUIRE(counted("discovery.matched_by_name") + counted("reader.bad_payload") == 0, "all");
    a_type_is_learnt_from_cyclone();
    printf("%zu changes, %zu pairs\n", LENGTH(changes), pairs);

    bora_cyclone_leave();
    MUST(bora_engine_close(other.engine));
    bora_test_node_close(node);
    bora_test_catalog_free(&catalog);
    return EXIT_SUCCESS;
}
