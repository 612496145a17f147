/* Finding topics, listing what has been discovered and matched, and ignoring it. */
#include "tests/sim/fixture.h"

#include <bora/builtin.h>

static bora_reader *builtin_reader(bora_participant *participant, const char *name)
{
    bora_subscriber *subscriber;
    bora_reader *reader;
    MUST(bora_builtin_subscriber(participant, &subscriber));
    MUST(bora_lookup_reader(BORA_ENTITY(subscriber), name, &reader));
    return reader;
}

/* How many live instances a built-in topic has. */
static int shown(bora_participant *participant, const char *name)
{
    bora_reader *reader = builtin_reader(participant, name);
    sim_run(sim, BORA_MS(100));
    bora_loan loans[16];
    int count = bora_read_loans_where(reader, &(bora_selector){BORA_ALIVE}, loans, 16);
    MUST(count);
    bora_return_loans(reader, loans, (size_t)count);
    return count;
}

static void let_leases_expire_and_reconnect(void)
{
    cut(a, b, true);
    sim_run(sim, BORA_SECONDS(30));
    cut(a, b, false);
    sim_run(sim, BORA_SECONDS(30));
}

SCENARIO(discovered, a_topic_is_found_with_its_writers_qos)
{
    bora_topic *topic, *again;
    cr_assert_eq(bora_find_topic(b->participant, "t", NULL, BORA_MS(10), &topic), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), "no topic 't' was found in domain 0");
    probe_reader(a->participant, "t", BEST_EFFORT);
    write_and_run(probe_writer(a->participant, "t", LATCHED(2)), 0, 0, BORA_MS(100));
    MUST(bora_find_topic(b->participant, "t", &Probe_type, BORA_NO_WAIT, &topic));
    bora_reader *reader = make_reader(topic, (bora_qos){0});
    MUST(bora_reader_wait(reader, BORA_SECONDS(1)));
    MUST(bora_find_topic(b->participant, "t", NULL, BORA_NO_WAIT, &again));
    cr_assert(again != topic && bora_topic_type(again) == &Probe_type);

    probe_writer(a->participant, "new", RELIABLE);
    MUST(bora_find_topic(b->participant, "new", NULL, BORA_SECONDS(1), &topic));
    MUST(bora_find_topic(b->participant, "new", NULL, BORA_NO_WAIT, &again));
    MUST(bora_topic_delete(topic));
    const bora_type *untyped = bora_topic_type(again);
    cr_assert(untyped->keyed && !untyped->decode && strcmp(untyped->name, "Probe") == 0);
    MUST(bora_reader_wait_matched(make_reader(again, (bora_qos){0}), 1, BORA_SECONDS(1)));
}

SCENARIO(discovered, a_topic_is_shown_for_as_long_as_anything_uses_it)
{
    bora_reader *topics = builtin_reader(b->participant, "DCPSTopic");
    bora_reader *reader = probe_reader(a->participant, "t", BEST_EFFORT);
    bora_qos qos = LATCHED(2);
    qos.user_data = qos.topic_data = (bora_bytes){"data", 4};
    bora_writer *writer = probe_writer(a->participant, "t", qos);
    cr_assert_eq(shown(b->participant, "DCPSTopic"), 1);
    bora_TopicData data = {0};
    bora_sample_info info;
    cr_assert_eq(bora_TopicData_read(topics, &data, &info, 1), 1);
    cr_assert(strcmp(data.name, "t") == 0 && strcmp(data.type_name, "Probe") == 0 && data.keyed);
    cr_assert(data.qos.depth == 2 && data.qos.topic_data._length && !data.qos.user_data._length);

    bora_guid guid;
    cr_assert_eq(bora_discovered(b->participant, BORA_TOPIC, &guid, 1), 1);
    cr_assert_arr_eq(guid.bytes, data.guid, 16);
    MUST(bora_writer_delete(writer));
    cr_assert_eq(shown(b->participant, "DCPSTopic"), 1);
    cr_assert(bora_TopicData_read(topics, &data, &info, 1) == 1 && !data.qos.durability);

    bora_topic *own;
    MUST(bora_topic_create(b->participant, "t", &Probe_type,
                           &(bora_topic_options){.qos = &(bora_qos){.max_instances = 9}}, &own));
    MUST(bora_reader_delete(reader));
    cr_assert_eq(shown(b->participant, "DCPSTopic"), 1);
    cr_assert(bora_TopicData_read(topics, &data, &info, 1) == 1 && data.max_instances == 9);
    bora_entity_data *described;
    MUST(bora_discovered_data(b->participant, bora_get_guid(BORA_ENTITY(own)), &described));
    cr_assert(described->type == BORA_TOPIC && described->qos->max_instances == 9);
    bora_entity_data_free(described);
    MUST(bora_topic_delete(own));
    cr_assert_eq(shown(b->participant, "DCPSTopic"), 0);
    cr_assert_eq(bora_discovered_data(b->participant, guid, &described), -ENOENT);
    bora_TopicData_free(&data);
}

SCENARIO(discovered, participants_and_matches_are_listed_with_their_data)
{
    MUST(bora_participant_set_user_data(a->participant, "arm", 3));
    bora_qos offered = RELIABLE;
    offered.max_blocking_time = BORA_MS(250);
    offered.lifespan = BORA_SECONDS(3);
    struct pair pair = matched_pair("t", offered, RELIABLE);
    bora_reader *near = probe_reader(a->participant, "t", RELIABLE);
    bora_reader *refused = probe_reader(b->participant, "t", LATCHED(1));
    sim_run(sim, BORA_MS(100));

    bora_guid guids[4];
    bora_entity_data *data;
    cr_assert_eq(bora_discovered(b->participant, BORA_PARTICIPANT, guids, 4), 1);
    MUST(bora_discovered_data(b->participant, guids[0], &data));
    cr_assert(data->type == BORA_PARTICIPANT && data->qos->user_data.size == 3);
    bora_entity_data_free(data);
    cr_assert_eq(bora_discovered(a->participant, BORA_READER, NULL, 0), 3);
    cr_assert_eq(bora_matched(BORA_ENTITY(pair.writer), guids, 4), 2);
    cr_assert_arr_eq(guids[1].bytes, bora_reader_guid(near).bytes, 16);
    cr_assert_eq(bora_matched_data(BORA_ENTITY(pair.writer), bora_reader_guid(refused), &data),
                 -ENOENT);
    for (int i = 0; i < 2; i++) {
        bora_entity *reader = BORA_ENTITY(i ? near : pair.reader);
        cr_assert_eq(bora_matched(reader, guids, 4), 1);
        MUST(bora_matched_data(reader, guids[0], &data));
        cr_assert(data->type == BORA_WRITER && strcmp(data->topic_name, "t") == 0);
        cr_assert_arr_eq(data->participant.bytes, bora_participant_guid(a->participant).bytes, 16);
        cr_assert_eq(data->qos->max_blocking_time, BORA_MS(250));
        cr_assert(data->qos->lifespan == BORA_SECONDS(3) && data->qos->deadline == BORA_FOREVER);
        bora_entity_data_free(data);
    }
}

SCENARIO(discovered, every_policy_that_fails_is_counted)
{
    bora_writer *writer = probe_writer(a->participant, "t", BEST_EFFORT);
    bora_reader *reader = probe_reader(b->participant, "t", LATCHED(1));
    probe_reader(b->participant, "t", RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    uint32_t counts[BORA_POLICY_IDS];
    uint32_t wanted[BORA_POLICY_IDS] = {
        [BORA_POLICY_RELIABILITY] = 2, [BORA_POLICY_DURABILITY] = 1};
    MUST(bora_incompatible_counts(BORA_ENTITY(writer), counts));
    cr_assert_arr_eq(counts, wanted, sizeof counts);
    wanted[BORA_POLICY_RELIABILITY] = 1;
    MUST(bora_incompatible_counts(BORA_ENTITY(reader), counts));
    cr_assert_arr_eq(counts, wanted, sizeof counts);
}

SCENARIO(discovered, an_ignored_endpoint_stays_ignored_when_it_is_rediscovered)
{
    struct pair pair = matched_pair("t", RELIABLE, BEST_EFFORT);
    struct pair other = matched_pair("u", RELIABLE, BEST_EFFORT);
    bora_writer *second = probe_writer(a->participant, "t", RELIABLE);
    cr_assert_eq(shown(b->participant, "DCPSPublication"), 3);
    cr_assert_eq(bora_ignore_subscription(b->participant, bora_writer_guid(pair.writer)), -EINVAL);
    MUST(bora_ignore_publication(b->participant, bora_writer_guid(pair.writer)));
    MUST(bora_ignore_subscription(a->participant, bora_reader_guid(other.reader)));
    for (uint32_t round = 0; round < 2; round++) {
        write_and_run(pair.writer, 0, 99, BORA_MS(1));
        write_and_run(other.writer, 0, 99, BORA_MS(1));
        write_and_run(second, 0, round, BORA_MS(1));
        cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){round}), round + 1);
        cr_assert(!probe_take(other.reader, &(struct probe){0}) && !readers_of(other.writer));
        cr_assert_eq(shown(b->participant, "DCPSPublication"), 2);
        cr_assert_eq(bora_discovered(b->participant, BORA_WRITER, NULL, 0), 2);
        let_leases_expire_and_reconnect();
    }
    cr_assert_eq(bora_reader_wait_matched(pair.reader, 2, BORA_MS(1)), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), "was told to ignore 1 of");
}

SCENARIO(discovered, an_ignored_participant_lets_go_of_our_readers_too)
{
    struct sim_host *c = sim_add_host(sim, NULL);
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    bora_writer *welcome = probe_writer(c->participant, "t", RELIABLE);
    MUST(bora_writer_wait_matched(welcome, 1, BORA_SECONDS(30)));
    cr_assert_eq(shown(b->participant, "DCPSParticipant"), 3);
    MUST(bora_ignore_participant(b->participant, bora_participant_guid(a->participant)));
    for (int round = 0; round < 2; round++) {
        cr_assert_eq(shown(b->participant, "DCPSParticipant"), 2);
        cr_assert_eq(shown(b->participant, "DCPSPublication"), 1);
        cr_assert(writers_of(pair.reader) == 1 && !readers_of(pair.writer));
        cr_assert_eq(bora_writer_match_status(welcome).matched_total, 1, "others are undisturbed");
        let_leases_expire_and_reconnect();
    }
}

static bool note_newest_announcement(const struct sim_crossing *crossing, void *argument)
{
    const struct bora_submessage *submessage = crossing->submessage;
    uint64_t *newest = argument;
    if (crossing->from == b && submessage->kind == BORA_DATA &&
        submessage->writer == BORA_ENTITY_SPDP_WRITER) {
        newest[0] = bora_max(newest[0], submessage->data.sequence);
        newest[1] = submessage->data.sequence;
    }
    return false;
}

SCENARIO(discovered, no_announcement_outranks_the_goodbye_to_an_ignored_participant)
{
    matched_pair("t", RELIABLE, RELIABLE);
    static uint64_t sequences[2]; /* the highest, and the last */
    sim->filter = note_newest_announcement;
    sim->filter_argument = sequences;
    MUST(bora_ignore_participant(b->participant, bora_participant_guid(a->participant)));
    sim_run(sim, BORA_SECONDS(5));
    cr_assert(sequences[1] && sequences[1] < sequences[0]);
}

SCENARIO(discovered, a_topic_or_a_participant_of_this_engine_can_be_ignored)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    bora_participant *neighbour;
    MUST(bora_participant_create(b->engine, 0, NULL, &neighbour));
    bora_writer *near = probe_writer(neighbour, "u", RELIABLE);
    bora_reader *reader = probe_reader(b->participant, "u", RELIABLE);
    probe_writer(neighbour, "only there", RELIABLE);
    cr_assert_eq(shown(b->participant, "DCPSTopic"), 3);

    bora_guid topic = bora_get_guid(BORA_ENTITY(bora_get_topic(BORA_ENTITY(pair.reader))));
    cr_assert_eq(bora_ignore_topic(b->participant, bora_writer_guid(pair.writer)), -EINVAL);
    MUST(bora_ignore_topic(b->participant, topic));
    probe_writer(a->participant, "t", RELIABLE);
    cr_assert(shown(b->participant, "DCPSTopic") == 2 && writers_of(pair.reader) == 0);

    MUST(bora_ignore_participant(b->participant, bora_participant_guid(neighbour)));
    write_and_run(near, 0, 0, BORA_MS(1));
    cr_assert(!probe_take(reader, &(struct probe){0}) && !readers_of(near));
    cr_assert_eq(shown(b->participant, "DCPSTopic"), 1);
    cr_assert_eq(shown(b->participant, "DCPSPublication"), 0);
    cr_assert_eq(shown(b->participant, "DCPSParticipant"), 2);
    cr_assert_eq(shown(neighbour, "DCPSTopic"), 3, "the others see what they did");
}
