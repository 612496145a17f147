/* GROUP presentation. A publisher on host a writes three topics, which have different home workers
 * on the hosts that read them. */
#include "engine/discovery/proxy_participant.h"
#include "tests/sim/fixture.h"

#define TOPICS 3

static const bora_qos both = {
    .access_scope = BORA_GROUP_SCOPE, .coherent_access = true, .ordered_access = true};

struct side {
    struct sim_host *host;
    bora_topic *topics[TOPICS];
    bora_publisher *publisher;
    bora_writer *writers[TOPICS];
    bora_subscriber *subscriber;
    bora_reader *readers[TOPICS];
};

static struct side from, to;

static struct side new_side(void)
{
    struct side side = {sim_add_host(sim, &(struct sim_host_options){.workers = 2})};
    for (unsigned i = 0; i < TOPICS; i++)
        MUST(bora_topic_create(side.host->participant, (const char[]){(char)('x' + i), 0},
                               &Probe_type, &(bora_topic_options){.home_worker = i % 2},
                               &side.topics[i]));
    return side;
}

static void add_writer(unsigned topic, bora_qos qos)
{
    MUST(bora_writer_create(from.topics[topic],
                            &(bora_writer_options){.qos = qos, .publisher = from.publisher},
                            &from.writers[topic]));
}

static void publish(bora_qos presentation, unsigned count, bora_qos qos)
{
    from = new_side();
    MUST(bora_publisher_create(from.host->participant, &(bora_group_options){presentation},
                               &from.publisher));
    for (unsigned i = 0; i < count; i++)
        add_writer(i, qos);
}

static void subscribe(struct side side, bora_qos presentation, unsigned count,
                      bora_reader_options options)
{
    to = side;
    MUST(bora_subscriber_create(to.host->participant, &(bora_group_options){presentation},
                                &to.subscriber));
    options.subscriber = to.subscriber;
    for (unsigned i = 0; i < count; i++)
        MUST(bora_reader_create(to.topics[i], &options, &to.readers[i]));
}

static void connect_all(bora_qos qos)
{
    publish(both, TOPICS, qos);
    subscribe(new_side(), both, TOPICS, (bora_reader_options){qos});
    sim_run(sim, BORA_MS(100));
}

/* Each letter is a topic, and is written with the next number. Brackets begin and end sets. */
static void write_text(const char *text)
{
    static uint32_t number;
    for (; *text; text++) {
        if (*text == '[')
            MUST(bora_publisher_begin_coherent(from.publisher));
        else if (*text == ']')
            MUST(bora_publisher_end_coherent(from.publisher));
        else
            MUST(probe_write(from.writers[*text - 'x'], 0, number++, *text == 'y' ? 3000 : 0));
    }
}

/* The topics of what one access finds, in the order that the subscriber gives. */
static const char *take_text(void)
{
    static char text[65];
    bora_reader *order[sizeof text - 1];
    MUST(bora_subscriber_begin_access(to.subscriber));
    int count = bora_subscriber_readers(to.subscriber, 0, order, BORA_LENGTH(order));
    cr_assert(count >= 0 && count < (int)sizeof text);
    for (int i = 0; i < count; i++) {
        bora_loan loans[2];
        int taken = bora_take_loans(order[i], loans, 2);
        cr_assert_eq(taken, 1);
        probe_read(loans);
        bora_return_loans(order[i], loans, 1);
        text[i] = (char)(order[i] == to.readers[0] ? 'x' : order[i] == to.readers[1] ? 'y' : 'z');
    }
    text[count] = '\0';
    MUST(bora_subscriber_end_access(to.subscriber));
    return text;
}

#define EXPECT_AFTER(time, expected)                            \
    do {                                                        \
        sim_run(sim, time);                                     \
        const char *found = take_text();                        \
        cr_assert_str_eq(found, expected, "found '%s'", found); \
    } while (0)
#define EXPECT(expected) EXPECT_AFTER(BORA_MS(10), expected)

static uint64_t dropped(void)
{
    return sim_counter(to.host, "reader.incomplete_set");
}

static bool loses_topic(const struct sim_crossing *crossing, void *writer)
{
    return writer && is_user_data(crossing) &&
           crossing->submessage->writer == sim_writer(writer)->entity;
}

static void lose(bora_writer *writer)
{
    sim->filter = loses_topic;
    sim->filter_argument = writer;
}

static void check_sets_and_order(void)
{
    write_text("[zxy");
    EXPECT("");
    write_text("[x]");
    EXPECT("");
    write_text("]");
    EXPECT("zxyx");
    write_text("y[x][]zzx[yx]");
    EXPECT("yxzzxyx");
    cr_assert_eq(dropped(), 0);
    cr_assert_eq(bora_publisher_end_coherent(from.publisher), -EINVAL);
    cr_assert_eq(bora_subscriber_end_access(to.subscriber), -EINVAL);
}

SCENARIO(group, sets_are_whole_and_in_order_across_workers)
{
    connect_all(RELIABLE);
    check_sets_and_order();
}

SCENARIO(group, sets_are_whole_and_in_order_in_one_engine)
{
    publish(both, TOPICS, RELIABLE);
    subscribe(from, both, TOPICS, (bora_reader_options){RELIABLE});
    check_sets_and_order();
}

SCENARIO(group, nothing_appears_during_an_access_and_waiters_hear_afterwards)
{
    connect_all(RELIABLE);
    MUST(bora_subscriber_begin_access(to.subscriber));
    write_text("[xy]");
    EXPECT("");
    cr_assert_eq(bora_take_loans(to.readers[0], &(bora_loan){0}, 1), 0);
    cr_assert(!(bora_status_changes(BORA_ENTITY(to.readers[0])) & BORA_DATA_AVAILABLE));
    MUST(bora_subscriber_end_access(to.subscriber));
    sim_run(sim, BORA_MS(1));
    cr_assert(bora_status_changes(BORA_ENTITY(to.readers[0])) & BORA_DATA_AVAILABLE);
    EXPECT("xy");
}

SCENARIO(group, a_repair_holds_back_what_follows_it_and_loses_nothing)
{
    connect_all(RELIABLE);
    lose(from.writers[1]);
    write_text("x[xy]z");
    EXPECT_AFTER(BORA_SECONDS(4), "x");
    lose(NULL);
    EXPECT_AFTER(BORA_SECONDS(1), "xyz");
}

SCENARIO(group, best_effort_drops_only_the_set_that_lost_a_member)
{
    connect_all(BEST_EFFORT);
    lose(from.writers[1]);
    write_text("[xyz]");
    EXPECT("");
    lose(NULL);
    write_text("[zy]");
    EXPECT("zy");
    cr_assert_eq(dropped(), 2);
    cr_assert_eq(status_of(to.readers[0], BORA_SAMPLE_LOST).total, 1);

    /* A lost marker alone is made up for by what comes next. */
    lose(from.writers[2]);
    write_text("[xy]");
    EXPECT("");
    lose(NULL);
    write_text("[x]");
    EXPECT("xyx");

    /* With nothing to make up for it, the set is given up, and what follows goes on. */
    lose(from.writers[2]);
    write_text("[xy]x");
    EXPECT_AFTER(BORA_SECONDS(3), "x");
}

/* Gives Bora's own parameter, which comes last, an id that means nothing. */
static bool makes_plain(const struct sim_crossing *crossing, void *lost_writer)
{
    const struct bora_data *data = &crossing->submessage->data;
    if (is_user_data(crossing) && (data->traits & BORA_IN_GROUP)) {
        uint8_t id[4];
        bora_store16(bora_store16(id, BORA_PID_PREVIOUS_MEMBER), 8);
        uint8_t *found = memmem(crossing->bytes, bora_submessage_size(crossing->submessage), id, 4);
        cr_assert(found || data->group.previous_member == BORA_MEMBER_UNSTATED);
        if (found)
            bora_store16(found, 0xbfff);
    }
    return loses_topic(crossing, lost_writer);
}

SCENARIO(group, the_standards_plain_form_is_whole_and_in_order)
{
    connect_all(RELIABLE);
    sim->filter = makes_plain;
    check_sets_and_order();
    sim->filter_argument = from.writers[1];
    write_text("[xy]z");
    EXPECT("");
    sim->filter_argument = NULL;
    EXPECT_AFTER(BORA_SECONDS(1), "xyz");
}

static void check_any_loss_spoils_a_set(sim_filter *filter)
{
    sim->filter = filter;
    for (int is_member = 0; is_member < 2; is_member++) {
        sim->filter_argument = from.writers[2];
        write_text(is_member ? "[z" : "z[");
        EXPECT("");
        sim->filter_argument = NULL;
        /* One at a time, since best effort loses what is overtaken. */
        for (const char *step = "xz][yz]"; *step; step++) {
            write_text((const char[]){*step, 0});
            sim_run(sim, BORA_MS(1));
        }
        EXPECT("yz");
    }
    cr_assert_eq(dropped(), 4);
}

SCENARIO(group, in_the_plain_form_whatever_is_missed_may_have_been_a_member)
{
    connect_all(BEST_EFFORT);
    check_any_loss_spoils_a_set(makes_plain);
}

SCENARIO(group, boras_parameter_means_nothing_from_another_vendor)
{
    publish(both, TOPICS, BEST_EFFORT);
    struct side side = new_side();
    sim_run(sim, BORA_MS(100));
    bora_proxy_participant_find(sim_local(side.host), &sim_local(from.host)->metatraffic.prefix)
        ->vendor.traits &= ~(uint32_t)BORA_PEER_IS_BORA;
    subscribe(side, both, TOPICS, (bora_reader_options){BEST_EFFORT});
    sim_run(sim, BORA_MS(100));
    check_any_loss_spoils_a_set(loses_topic);
}

static bool loses_all_of(const struct sim_crossing *crossing, void *writer)
{
    return crossing->submessage->writer == sim_writer(writer)->entity;
}

SCENARIO(group, the_first_set_waits_for_a_silent_reliable_writer_as_any_other_does)
{
    connect_all(RELIABLE);
    sim->filter = loses_all_of;
    sim->filter_argument = from.writers[1];
    write_text("[xy]");
    EXPECT_AFTER(BORA_SECONDS(4), "");
    lose(NULL);
    EXPECT_AFTER(BORA_SECONDS(2), "xy");
}

static void check_some_topics(bora_qos qos, bool in_one_engine, bora_duration delay)
{
    publish(both, TOPICS, qos);
    write_text("[xyz]y");
    sim_run(sim, BORA_MS(100));
    subscribe(in_one_engine ? from : new_side(), both, 2, (bora_reader_options){qos});
    sim_run(sim, BORA_MS(100));
    write_text("[zx]");
    EXPECT("x");
    write_text("zx"); /* only the silent y can say that it has nothing before this */
    EXPECT_AFTER(delay, "x");
}

SCENARIO(group, a_subscriber_of_some_topics_asks_a_silent_writer)
{
    check_some_topics(RELIABLE, false, BORA_MS(2));
}

SCENARIO(group, a_subscriber_of_some_topics_asks_a_silent_writer_in_its_engine)
{
    check_some_topics(BEST_EFFORT, true, BORA_MS(2));
}

SCENARIO(group, best_effort_waits_only_briefly_for_a_silent_writer)
{
    check_some_topics(BEST_EFFORT, false, BORA_MS(30));
}

SCENARIO(group, a_set_waits_until_all_its_writers_are_discovered)
{
    publish(both, 1, RELIABLE);
    subscribe(new_side(), both, TOPICS, (bora_reader_options){RELIABLE});
    sim_run(sim, BORA_MS(100));
    block_sedp(&(struct sedp_block){from.host, to.host});
    write_text("[x");
    add_writer(1, RELIABLE);
    sim_run(sim, BORA_MS(1));
    write_text("y]");
    EXPECT_AFTER(BORA_MS(100), "");
    sim->filter = NULL;
    EXPECT_AFTER(BORA_SECONDS(1), "xy");
}

SCENARIO(group, a_subscriber_that_joins_during_a_set_starts_with_the_next)
{
    publish(both, TOPICS, RELIABLE);
    write_text("[y");
    sim_run(sim, BORA_MS(10));
    subscribe(new_side(), both, TOPICS, (bora_reader_options){RELIABLE});
    sim_run(sim, BORA_MS(100));
    write_text("x][yx]");
    EXPECT("yx");
    cr_assert_eq(dropped(), 1);
}

SCENARIO(group, a_late_joiner_gets_the_sets_that_history_still_has_whole)
{
    publish(both, TOPICS, LATCHED(1));
    write_text("[xy][z][y]");
    sim_run(sim, BORA_MS(10));
    subscribe(new_side(), both, TOPICS, (bora_reader_options){LATCHED(1)});
    EXPECT_AFTER(BORA_MS(200), "zy");
    cr_assert_eq(dropped(), 1);
}

SCENARIO(group, deleting_a_writer_loses_a_set_only_if_it_wrote_in_it)
{
    connect_all(RELIABLE);
    write_text("z[x");
    MUST(bora_writer_delete(from.writers[2]));
    write_text("y]");
    EXPECT_AFTER(BORA_MS(100), "zxy");
    write_text("[xy");
    MUST(bora_writer_delete(from.writers[1]));
    write_text("x][x]");
    EXPECT_AFTER(BORA_MS(100), "x");
    cr_assert_eq(dropped(), 3);
}

SCENARIO(group, the_last_set_arrives_although_its_publisher_is_deleted_at_once)
{
    connect_all(RELIABLE);
    sim->faults.loss = 0.3;
    write_text("[xyz]");
    MUST(bora_publisher_delete(from.publisher));
    EXPECT_AFTER(BORA_SECONDS(1), "xyz");
}

SCENARIO(group, a_publisher_that_dies_during_a_set_leaves_none_of_it)
{
    connect_all(RELIABLE);
    write_text("[x][xy");
    sim_run(sim, BORA_MS(10));
    sim_crash_host(from.host);
    EXPECT_AFTER(BORA_SECONDS(12), "x");
    cr_assert_eq(dropped(), 2);
    cr_assert_eq(writers_of(to.readers[0]), 0);
}

SCENARIO(group, a_set_waits_for_room_unless_it_can_never_fit)
{
    bora_qos limited = RELIABLE;
    limited.max_samples = 2;
    publish(both, TOPICS, RELIABLE);
    subscribe(new_side(), both, TOPICS, (bora_reader_options){limited});
    sim_run(sim, BORA_MS(100));
    write_text("[xxy][zx][xxxy][y]");
    EXPECT_AFTER(BORA_SECONDS(3), "xxy");
    EXPECT("zx");
    EXPECT("y");
    cr_assert_eq(dropped(), 4);
}

SCENARIO(group, a_set_stays_open_for_all_writers_while_one_is_full)
{
    bora_qos limited = RELIABLE;
    limited.max_samples = 2;
    connect_all(limited);
    lose(from.writers[2]);
    write_text("[xzz");
    cr_assert_eq(bora_publisher_end_coherent(from.publisher), -ETIMEDOUT);
    lose(NULL);
    EXPECT_AFTER(BORA_SECONDS(1), "");
    write_text("y]");
    EXPECT("xzzy");
}

static bool passes_nothing(const bora_loan *sample, void *context)
{
    (void)sample, (void)context;
    return false;
}

SCENARIO(group, what_a_filter_stops_leaves_a_set_whole)
{
    publish(both, TOPICS, RELIABLE);
    subscribe(new_side(), both, 2, (bora_reader_options){RELIABLE});
    MUST(bora_reader_create(to.topics[2],
                            &(bora_reader_options){RELIABLE, .filter_function = passes_nothing,
                                                   .subscriber = to.subscriber},
                            &to.readers[2]));
    sim_run(sim, BORA_MS(100));
    write_text("[zxzy]zx");
    EXPECT("xyx");
}

static unsigned count_of(bora_reader *reader)
{
    unsigned count = 0;
    while (probe_take(reader, &(struct probe){0}))
        count++;
    return count;
}

/* The slow writer's backlog replaces its whole part of the first set, before that is sent. */
SCENARIO(group, a_heartbeat_does_not_hide_members_that_were_replaced_unsent)
{
    publish(both, 1, RELIABLE);
    MUST(bora_writer_create(from.topics[1],
                            &(bora_writer_options){{.reliability = BORA_RELIABLE, .depth = 1},
                                                   .rate_limit = 100000,
                                                   .publisher = from.publisher},
                            &from.writers[1]));
    subscribe(new_side(), both, 2, (bora_reader_options){RELIABLE});
    sim_run(sim, BORA_MS(100));
    for (int i = 0; i < 1200; i++)
        write_text("y");
    write_text("[xy][xy]");
    sim_run(sim, BORA_SECONDS(60));
    cr_assert_eq(count_of(to.readers[0]), 1);
    cr_assert_eq(dropped(), 1);
}

SCENARIO(group, a_full_reader_holds_a_set_back_for_as_long_as_it_takes)
{
    bora_qos limited = RELIABLE;
    limited.max_samples = 2;
    publish(both, TOPICS, RELIABLE);
    subscribe(new_side(), both, TOPICS, (bora_reader_options){limited});
    sim_run(sim, BORA_MS(100));
    write_text("[xx][zx]");
    EXPECT_AFTER(BORA_SECONDS(20), "xx");
    EXPECT("zx");
}

static void check_sets_of_each_writer(bora_access_scope offered)
{
    bora_qos presentation = {.access_scope = offered, .coherent_access = true};
    publish(presentation, TOPICS, BEST_EFFORT);
    presentation.access_scope = BORA_TOPIC_SCOPE;
    subscribe(new_side(), presentation, TOPICS, (bora_reader_options){BEST_EFFORT});
    sim_run(sim, BORA_MS(100));
    lose(from.writers[1]);
    write_text("[xyx");
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(count_of(to.readers[0]), 0);
    lose(NULL);
    write_text("y]");
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(count_of(to.readers[0]), 2);
    cr_assert_eq(count_of(to.readers[1]), 0);
}

SCENARIO(group, topic_scope_makes_a_set_of_each_writer)
{
    check_sets_of_each_writer(BORA_TOPIC_SCOPE);
}

SCENARIO(group, a_topic_scope_subscriber_judges_each_writer_of_a_group_alone)
{
    check_sets_of_each_writer(BORA_GROUP_SCOPE);
}

/* This was worked out with md5sum, from the definition in RTPS 2.5, 9.3.2.5. */
Test(group, the_digest_of_a_writer_set_is_the_standards)
{
    cr_assert_eq(bora_group_digest(NULL, 0), 0);
    cr_assert_eq(bora_group_digest((uint32_t[]){0x703, 0x10002, 0x502}, 3), 0x05ae618e);
}
