/* QoS that is inherited, entities that start disabled, and the tree of a participant. */
#include "tests/sim/fixture.h"

static bora_topic *topic_with(bora_participant *participant, const char *name, bora_qos qos)
{
    bora_topic *topic;
    MUST(bora_topic_create(participant, name, &Probe_type, &(bora_topic_options){.qos = &qos},
                           &topic));
    return topic;
}

/* Without what it points to. */
static bora_qos in_force(void *entity)
{
    bora_qos *got;
    MUST(bora_get_qos(entity, &got));
    bora_qos qos = *got;
    bora_qos_free(got);
    return qos;
}

static void consume(bora_reader *reader, const bora_loan *sample, void *context)
{
    (void)reader, (void)sample, (void)context;
}

SCENARIO(entities, an_endpoint_inherits_from_its_topic_and_then_from_its_factory)
{
    MUST(bora_set_default_qos(
        BORA_ENTITY(a->participant), BORA_WRITER,
        &(bora_qos){.deadline = BORA_SECONDS(5), .lifespan = BORA_SECONDS(9)}));
    bora_qos of_topic = LATCHED(3);
    of_topic.lifespan = BORA_SECONDS(7);
    of_topic.max_instances = 4;
    bora_topic *topic = topic_with(a->participant, "t", of_topic);
    bora_writer *writer = make_writer(topic, (bora_qos){0});
    bora_qos qos = in_force(writer);
    cr_assert(qos.durability == BORA_TRANSIENT_LOCAL && qos.depth == 3 &&
              qos.durability_depth == 3);
    cr_assert(qos.lifespan == BORA_SECONDS(7) && qos.deadline == BORA_SECONDS(5));
    cr_assert(qos.liveliness_lease == BORA_FOREVER && qos.max_blocking_time == BORA_MS(100));

    for (uint32_t number = 0; number < 5; number++)
        write_and_run(writer, 0, number, BORA_MS(1));
    bora_reader *late = make_reader(topic_with(b->participant, "t", of_topic), (bora_qos){0});
    sim_run(sim, BORA_SECONDS(1));
    cr_assert_eq(probe_take_in_order(late, &(uint32_t){2}), 5);

    qos = in_force(make_writer(topic, (bora_qos){.history = BORA_KEEP_ALL}));
    cr_assert(qos.history == BORA_KEEP_ALL && qos.depth == 0, "a policy is inherited whole");
    qos = in_force(make_writer(topic, (bora_qos){.exact = true}));
    cr_assert(qos.durability == BORA_VOLATILE && qos.depth == 1 && qos.deadline == BORA_FOREVER);
    bora_reader *inline_reader;
    MUST(bora_reader_create(topic, &(bora_reader_options){.on_sample = consume}, &inline_reader));

    /* Later defaults do not reach a writer that exists, even when its QoS is set. */
    MUST(bora_set_default_qos(BORA_ENTITY(a->participant), BORA_WRITER,
                              &(bora_qos){.ownership = BORA_EXCLUSIVE}));
    MUST(bora_writer_set_qos(writer, &(bora_qos){.transport_priority = 1}));
    qos = in_force(writer);
    cr_assert(qos.ownership == BORA_SHARED && qos.deadline == BORA_SECONDS(5));
}

SCENARIO(entities, the_qos_in_force_can_always_be_set_again)
{
    static const bora_type untyped = {.name = "Probe", .keyed = true};
    bora_topic *topic = make_topic(a->participant, "t", &Probe_type);
    bora_qos limited = RELIABLE;
    limited.durability = BORA_TRANSIENT_LOCAL;
    limited.max_samples = 8;
    bora_subscriber *subscriber;
    MUST(bora_subscriber_create(
        a->participant, &(bora_group_options){.qos.partitions = (const char *[]){"p", NULL}},
        &subscriber));
    void *entities[] = {
        a->participant,
        subscriber,
        topic,
        make_writer(topic, limited),
        make_writer(topic, (bora_qos){.history = BORA_KEEP_ALL,
                                      .depth = 1,
                                      .ownership_strength = 3,
                                      .durability_depth = 1,
                                      .exact = true}),
        make_writer(make_topic(a->participant, "u", &untyped), limited),
        probe_reader_with(a->participant, "t",
                          (bora_reader_options){.on_sample = consume, .subscriber = subscriber})};
    for (size_t i = 0; i < BORA_LENGTH(entities); i++) {
        bora_qos *qos;
        MUST(bora_get_qos(entities[i], &qos));
        cr_assert_eq(bora_set_qos(entities[i], qos), 0, "%zu: %s", i, bora_last_error());
        bora_qos_free(qos);
    }
    cr_assert_eq(in_force(entities[4]).ownership_strength, 3);
    cr_assert_eq(in_force(make_writer(topic, (bora_qos){0})).reliability, BORA_RELIABLE);
}

SCENARIO(entities, each_factory_has_defaults_for_what_it_creates)
{
    MUST(bora_set_default_participant_qos(a->engine, &(bora_qos){.user_data = {"robot", 5}}));
    bora_participant *participant, *plain;
    MUST(bora_participant_create(a->engine, 1, NULL, &participant));
    MUST(bora_participant_create(a->engine, 1, &(bora_participant_options){.exact = true}, &plain));
    cr_assert(in_force(participant).user_data.size == 5 && in_force(plain).user_data.size == 0);
    MUST(bora_participant_set_user_data(participant, NULL, 0));
    cr_assert_eq(in_force(participant).user_data.size, 0);

    bora_entity *factory = BORA_ENTITY(participant);
    MUST(bora_set_default_qos(factory, BORA_TOPIC, &(bora_qos){.depth = 6}));
    MUST(bora_set_default_qos(factory, BORA_SUBSCRIBER, &(bora_qos){.ordered_access = true}));
    bora_subscriber *subscriber;
    MUST(bora_subscriber_create(participant, NULL, &subscriber));
    MUST(bora_set_default_qos(BORA_ENTITY(subscriber), BORA_READER,
                              &(bora_qos){.reliability = BORA_RELIABLE}));
    bora_qos qos = in_force(
        probe_reader_with(participant, "t", (bora_reader_options){.subscriber = subscriber}));
    cr_assert(qos.depth == 6 && qos.ordered_access && qos.reliability == BORA_RELIABLE);

    bora_qos *defaults;
    MUST(bora_set_default_qos(BORA_ENTITY(subscriber), BORA_READER, NULL));
    MUST(bora_get_default_qos(BORA_ENTITY(subscriber), BORA_READER, &defaults));
    cr_assert_eq(defaults->reliability, BORA_BEST_EFFORT);
    MUST(bora_copy_from_topic_qos(defaults, BORA_READER,
                                  &(bora_qos){.depth = 4, .lifespan = BORA_MS(1)}));
    cr_assert(defaults->depth == 4 && !defaults->lifespan);
    bora_qos_free(defaults);
    cr_assert_eq(bora_set_default_qos(BORA_ENTITY(subscriber), BORA_WRITER, NULL), -EINVAL);
    cr_assert_eq(bora_set_default_qos(factory, BORA_READER, &(bora_qos){.lifespan = 1}), -EINVAL);
    cr_assert_eq(
        bora_set_default_qos(factory, BORA_TOPIC, &(bora_qos){.depth = 3, .max_samples = 2}),
        -EINVAL);
}

SCENARIO(entities, topics_of_one_name_share_their_qos_and_announce_its_data)
{
    bora_topic *first = topic_with(a->participant, "t", LATCHED(2)), *third;
    bora_topic *second = make_topic(a->participant, "t", &Probe_type);
    cr_assert_eq(in_force(second).depth, 2);
    cr_assert_eq(bora_topic_create(a->participant, "t", &Probe_type,
                                   &(bora_topic_options){.qos = &LATCHED(3)}, &third),
                 -EEXIST);
    ASSERT_CONTAINS(bora_last_error(), "with another HISTORY");
    cr_assert_eq(bora_set_qos(BORA_ENTITY(first), &LATCHED(3)), -EPERM);

    bora_writer *writer = make_writer(second, (bora_qos){0});
    bora_qos changed = LATCHED(2);
    changed.topic_data = (bora_bytes){"units", 5};
    changed.deadline = BORA_SECONDS(1);
    MUST(bora_set_qos(BORA_ENTITY(first), &changed));
    MUST(bora_topic_delete(first));
    cr_assert(in_force(second).deadline == BORA_SECONDS(1) &&
              in_force(writer).deadline == BORA_FOREVER);
    sim_run(sim, BORA_SECONDS(1));
    bora_entity_data *data;
    MUST(bora_discovered_data(b->participant, bora_writer_guid(writer), &data));
    cr_assert(data->qos->topic_data.size == 5 && !memcmp(data->qos->topic_data.data, "units", 5));
    bora_entity_data_free(data);
}

SCENARIO(entities, enabling_a_factory_enables_what_is_in_it_unless_it_is_manual)
{
    bora_participant *participant;
    MUST(bora_participant_create(a->engine, 0, &(bora_participant_options){.disabled = true},
                                 &participant));
    bora_topic *topic = make_topic(participant, "t", &Probe_type);
    bora_publisher *publishers[2];
    bora_writer *writers[2];
    for (int i = 0; i < 2; i++) {
        MUST(bora_publisher_create(participant, &(bora_group_options){.qos.manual_enable = i},
                                   &publishers[i]));
        MUST(bora_writer_create(topic, &(bora_writer_options){.publisher = publishers[i]},
                                &writers[i]));
        MUST(bora_set_qos(BORA_ENTITY(publishers[i]),
                          &(bora_qos){.coherent_access = true, .manual_enable = i}));
    }
    MUST(bora_set_qos(BORA_ENTITY(topic), &LATCHED(1)));
    bora_reader *reader = probe_reader(b->participant, "t", (bora_qos){.coherent_access = true});
    sim_run(sim, BORA_SECONDS(1));
    cr_assert_eq(bora_participant_peers(b->participant, NULL, 0), 1);
    cr_assert_eq(bora_participant_peers(participant, NULL, 0), -ENOTCONN);
    cr_assert_eq(bora_enable(BORA_ENTITY(writers[0])), -ENOTCONN);
    ASSERT_CONTAINS(bora_last_error(), "its publisher is not enabled");

    MUST(bora_enable(BORA_ENTITY(participant)));
    sim_run(sim, BORA_SECONDS(1));
    cr_assert(writers_of(reader) == 1 && bora_is_enabled(BORA_ENTITY(topic)) == 1);
    cr_assert_eq(probe_write(writers[1], 0, 0, 0), -ENOTCONN);
    MUST(bora_enable(BORA_ENTITY(writers[1])));
    MUST(bora_reader_wait_matched(reader, 2, BORA_SECONDS(1)));

    MUST(bora_set_qos(BORA_ENTITY(participant), &(bora_qos){.manual_enable = true}));
    topic = make_topic(participant, "later", &Probe_type);
    bora_writer *writer = make_writer(topic, RELIABLE);
    cr_assert_eq(bora_is_enabled(BORA_ENTITY(topic)) + bora_is_enabled(BORA_ENTITY(writer)), 0);
    MUST(bora_enable(BORA_ENTITY(writer)));
    cr_assert_eq(bora_is_enabled(BORA_ENTITY(topic)), 1);

    MUST(bora_participant_create(a->engine, 0, &(bora_participant_options){.disabled = true},
                                 &participant));
    probe_writer(participant, "never", RELIABLE);
    MUST(bora_participant_delete(participant));
}

SCENARIO(entities, the_tree_can_be_walked_searched_and_emptied)
{
    bora_participant *participant;
    MUST(bora_lookup_participant(a->engine, 0, &participant));
    cr_assert(participant == a->participant && bora_participant_domain(participant) == 0);
    cr_assert_eq(bora_lookup_participant(a->engine, 7, &participant), -ENOENT);

    bora_entity *top = BORA_ENTITY(a->participant), *children[4];
    bora_subscriber *subscriber, *builtin;
    MUST(bora_builtin_subscriber(a->participant, &builtin));
    MUST(bora_subscriber_create(a->participant, NULL, &subscriber));
    bora_topic *topic = make_topic(a->participant, "t", &Probe_type), *found_topic;
    bora_writer *writer = make_writer(topic, RELIABLE), *found_writer;
    bora_reader *reader, *found_reader;
    MUST(bora_reader_create(topic, &(bora_reader_options){.subscriber = subscriber}, &reader));
    MUST(bora_reader_create(topic, &(bora_reader_options){.subscriber = builtin}, &found_reader));

    cr_assert_eq(bora_get_children(top, 0, children, 4), 3);
    cr_assert(children[0] == BORA_ENTITY(subscriber) && children[2] == BORA_ENTITY(writer));
    cr_assert_eq(bora_get_children(top, BORA_READER, NULL, 0), 0);
    cr_assert_eq(bora_get_entity_type(children[1]), BORA_TOPIC);
    cr_assert(bora_get_parent(BORA_ENTITY(reader)) == children[0] && !bora_get_parent(top));
    cr_assert(bora_get_topic(BORA_ENTITY(reader)) == topic &&
              bora_topic_type(topic) == &Probe_type);
    cr_assert(bora_lookup_topic(a->participant, "t", &found_topic) == 0 && found_topic == topic);
    cr_assert(bora_lookup_writer(top, "t", &found_writer) == 0 && found_writer == writer);
    cr_assert(bora_lookup_reader(children[0], "t", &found_reader) == 0 && found_reader == reader);
    cr_assert_eq(bora_lookup_reader(top, "u", &found_reader), -ENOENT);
    cr_assert_eq(bora_contains_entity(top, bora_reader_guid(reader)), 1);
    cr_assert_eq(bora_contains_entity(children[0], bora_writer_guid(writer)), 0);

    MUST(bora_delete_contained(children[0]));
    cr_assert(bora_is_enabled(BORA_ENTITY(reader)) == -EIDRM && bora_is_enabled(children[0]) == 1);
    MUST(bora_delete_contained(top));
    cr_assert_eq(bora_get_children(top, 0, NULL, 0), 0);
    cr_assert_eq(bora_get_children(BORA_ENTITY(builtin), 0, NULL, 0), 4);
    matched_pair("t", RELIABLE, RELIABLE);
}
