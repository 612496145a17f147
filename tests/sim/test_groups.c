/* Publishers and subscribers. */
#include "tests/sim/fixture.h"

static const char *const left[] = {"left", NULL}, *const right[] = {"right", NULL};

static bora_publisher *publisher_with(struct sim_host *host, bora_qos qos)
{
    bora_publisher *publisher;
    MUST(bora_publisher_create(host->participant, &(bora_group_options){qos}, &publisher));
    return publisher;
}

static bora_subscriber *subscriber_with(struct sim_host *host, bora_qos qos)
{
    bora_subscriber *subscriber;
    MUST(bora_subscriber_create(host->participant, &(bora_group_options){qos}, &subscriber));
    return subscriber;
}

static bora_writer *writer_in(bora_publisher *publisher, const char *topic, bora_qos qos)
{
    bora_writer *writer;
    MUST(bora_writer_create(make_topic(a->participant, topic, &Probe_type),
                            &(bora_writer_options){qos, .publisher = publisher}, &writer));
    return writer;
}

static bora_reader *reader_in(bora_subscriber *subscriber, const char *topic)
{
    return probe_reader_with(b->participant, topic,
                             (bora_reader_options){RELIABLE, .subscriber = subscriber});
}

/* Topics "one" and "two", from a publisher on a to a subscriber on b. */
static struct {
    bora_publisher *publisher;
    bora_subscriber *subscriber;
    bora_writer *writers[2];
    bora_reader *readers[2];
} both;

static void connect_groups(bora_qos qos)
{
    both.publisher = publisher_with(a, qos);
    both.subscriber = subscriber_with(b, qos);
    for (int i = 0; i < 2; i++) {
        both.writers[i] = writer_in(both.publisher, i ? "two" : "one", RELIABLE);
        both.readers[i] = reader_in(both.subscriber, i ? "two" : "one");
        MUST(bora_writer_wait_matched(both.writers[i], 1, BORA_SECONDS(30)));
    }
    sim_run(sim, BORA_SECONDS(1));
}

static uint32_t matches(void)
{
    sim_run(sim, BORA_MS(100));
    return readers_of(both.writers[0]) + readers_of(both.writers[1]) + writers_of(both.readers[0]) +
           writers_of(both.readers[1]);
}

SCENARIO(groups, a_change_of_partition_rematches_every_endpoint)
{
    connect_groups((bora_qos){.partitions = left});
    bora_qos moved = {.partitions = right, .group_data = {"moved", 5}};
    MUST(bora_set_qos(BORA_ENTITY(both.publisher), &moved));
    cr_assert_eq(matches(), 0);
    MUST(bora_set_qos(BORA_ENTITY(both.subscriber), &moved));
    cr_assert_eq(matches(), 4);

    bora_entity_data *data;
    MUST(bora_matched_data(BORA_ENTITY(both.readers[1]), bora_writer_guid(both.writers[1]), &data));
    cr_assert_arr_eq(data->group.bytes, bora_get_guid(BORA_ENTITY(both.publisher)).bytes, 16);
    cr_assert_eq(data->group.bytes[15], BORA_KIND_WRITER_GROUP);
    cr_assert_str_eq(data->qos->partitions[0], "right");
    cr_assert_arr_eq(data->qos->group_data.data, "moved", 5);
    bora_entity_data_free(data);

    moved.coherent_access = true;
    cr_assert_eq(bora_set_qos(BORA_ENTITY(both.publisher), &moved), -EPERM);
    ASSERT_CONTAINS(bora_last_error(), "PRESENTATION cannot change once a publisher is enabled");
    cr_assert_eq(bora_set_qos(BORA_ENTITY(both.publisher), &(bora_qos){.depth = 2}), -EINVAL);
    bora_qos own = RELIABLE;
    own.partitions = left;
    cr_assert_eq(bora_writer_set_qos(both.writers[0], &own), -EINVAL);
    ASSERT_CONTAINS(bora_last_error(), "has the group's partitions");
    cr_assert_eq(matches(), 4);
}

SCENARIO(groups, an_endpoint_is_in_a_group_of_its_own_participant)
{
    bora_writer *writer;
    bora_topic *topic = make_topic(a->participant, "t", &Probe_type);
    bora_writer_options options = {.publisher = publisher_with(b, (bora_qos){0})};
    cr_assert_eq(bora_writer_create(topic, &options, &writer), -EINVAL);
    MUST(bora_publisher_delete(options.publisher));
    cr_assert_eq(bora_writer_create(topic, &options, &writer), -EIDRM);
}

static struct heard {
    uint32_t kinds;
    unsigned count;
    bora_status last;
} by_reader, by_group, by_participant;

static void hear(const bora_status *status, void *context)
{
    struct heard *heard = context;
    *heard = (struct heard){heard->kinds | status->kind, heard->count + 1, *status};
}

static void listen_to(void *entity, uint32_t statuses, bora_status_callback *callback,
                      void *context)
{
    MUST(bora_set_listener(entity, &(bora_listener){statuses, callback, context}));
}

SCENARIO(groups, a_status_goes_to_the_nearest_listener_that_asks_for_it)
{
    connect_groups((bora_qos){0});
    listen_to(both.readers[0], BORA_DATA_AVAILABLE, hear, &by_reader);
    listen_to(both.subscriber, BORA_DATA_AVAILABLE | BORA_SUBSCRIPTION_MATCHED, hear, &by_group);
    listen_to(b->participant, BORA_ALL_STATUSES & ~BORA_DATA_ON_READERS, hear, &by_participant);
    write_and_run(both.writers[0], 0, 0, BORA_MS(1));
    write_and_run(both.writers[1], 0, 0, BORA_MS(1));
    cr_assert(by_reader.count == 1 && by_reader.last.subscriber == both.subscriber);
    cr_assert(by_group.count == 3 && by_group.last.reader == both.readers[1]);
    cr_assert_eq(by_participant.kinds, BORA_LIVELINESS_CHANGED);

    by_group = (struct heard){0};
    listen_to(both.publisher, BORA_ALL_STATUSES, hear, &by_group);
    sim_run(sim, BORA_MS(1));
    cr_assert(by_group.kinds == BORA_PUBLICATION_MATCHED && by_group.count == 2);
    cr_assert_eq(by_group.last.publisher, both.publisher);
    cr_assert_eq(bora_set_listener(BORA_ENTITY(both.publisher),
                                   &(bora_listener){BORA_DATA_AVAILABLE, hear, NULL}),
                 -EINVAL);
}

static void notify(const bora_status *status, void *context)
{
    unsigned before = by_reader.count;
    hear(status, context);
    MUST(bora_subscriber_notify_readers(status->subscriber));
    CHECK(by_reader.count == before + 1);
}

SCENARIO(groups, data_on_readers_comes_first_and_can_be_passed_on)
{
    connect_groups((bora_qos){0});
    listen_to(both.readers[1], BORA_DATA_AVAILABLE, hear, &by_reader);
    listen_to(b->participant, BORA_DATA_ON_READERS, hear, &by_participant);
    listen_to(both.subscriber, BORA_DATA_ON_READERS, hear, &by_group);
    write_and_run(both.writers[1], 0, 0, BORA_MS(1));
    cr_assert(by_group.count == 1 && !by_reader.count && !by_participant.count);
    cr_assert_eq(bora_status_changes(BORA_ENTITY(both.subscriber)), 0);

    MUST(bora_subscriber_notify_readers(both.subscriber));
    sim_run(sim, BORA_MS(1));
    cr_assert(by_reader.count == 1 && by_reader.kinds == BORA_DATA_AVAILABLE);

    listen_to(both.subscriber, BORA_DATA_ON_READERS, notify, &by_group);
    write_and_run(both.writers[1], 0, 1, BORA_MS(1));
    cr_assert(by_group.count == 2 && by_reader.count == 2);
}

SCENARIO(groups, any_read_or_data_listener_resets_data_on_readers)
{
    connect_groups((bora_qos){0});
    bora_entity *subscriber = BORA_ENTITY(both.subscriber);
    Probe probe = {0};
    for (uint32_t way = 0; way < 4; way++) {
        write_and_run(both.writers[1], 0, way, BORA_MS(1));
        cr_assert_eq(bora_status_changes(subscriber), BORA_DATA_ON_READERS);
        if (way == 0) {
            cr_assert_eq(bora_take(both.readers[0], &probe, NULL, 1), 0);
        } else if (way == 1) {
            cr_assert_eq(bora_read(both.readers[0], &probe, NULL, 1), 0);
        } else if (way == 2) {
            cr_assert_eq(bora_latest(both.readers[0], BORA_FOREVER, &probe, NULL), -ENODATA);
        } else {
            listen_to(both.readers[0], BORA_DATA_AVAILABLE, hear, &by_reader);
            write_and_run(both.writers[0], 0, 0, BORA_MS(1));
        }
        cr_assert_eq(bora_status_changes(subscriber), 0, "way %u", way);
        cr_assert(bora_status_changes(BORA_ENTITY(both.readers[1])) & BORA_DATA_AVAILABLE);
    }
}

SCENARIO(groups, a_subscriber_wakes_a_waitset_and_lists_its_readers_by_state)
{
    connect_groups((bora_qos){0});
    bora_waitset *waitset;
    MUST(bora_waitset_create(b->engine, NULL, &waitset));
    MUST(bora_waitset_attach(
        waitset, &(bora_condition){BORA_ENTITY(both.subscriber), BORA_DATA_ON_READERS}));
    cr_assert_eq(bora_waitset_wait(waitset, NULL, 0, BORA_MS(1)), -ETIMEDOUT);
    MUST(probe_write(both.writers[1], 0, 0, 0));
    cr_assert_eq(bora_waitset_wait(waitset, NULL, 0, BORA_MS(1)), 1);

    bora_reader *found[2] = {0};
    cr_assert_eq(bora_subscriber_readers(both.subscriber, BORA_NOT_READ, found, 2), 1);
    cr_assert_eq(found[0], both.readers[1]);
    cr_assert_eq(bora_subscriber_readers(both.subscriber, BORA_READ, found, 2), 0);
    write_and_run(both.writers[0], 0, 0, BORA_MS(1));
    cr_assert_eq(bora_subscriber_readers(both.subscriber, 0, NULL, 0), 2);
}

SCENARIO(groups, a_coherent_set_comes_without_its_ignored_writer)
{
    connect_groups((bora_qos){.access_scope = BORA_GROUP_SCOPE, .coherent_access = true});
    MUST(bora_ignore_publication(b->participant, bora_writer_guid(both.writers[0])));
    MUST(bora_publisher_begin_coherent(both.publisher));
    for (int i = 0; i < 2; i++)
        MUST(probe_write(both.writers[i], 0, 0, 0));
    MUST(bora_publisher_end_coherent(both.publisher));
    MUST(bora_publisher_wait_acknowledged(both.publisher, BORA_MS(100)));
    sim_run(sim, BORA_MS(100));
    cr_assert_eq(bora_status_changes(BORA_ENTITY(both.subscriber)), BORA_DATA_ON_READERS);
    MUST(bora_subscriber_begin_access(both.subscriber));
    for (int i = 0; i < 2; i++)
        cr_assert_eq(probe_take(both.readers[i], &(struct probe){0}), i == 1);
    MUST(bora_subscriber_end_access(both.subscriber));
}

static void delete_subscriber(const bora_status *status, void *context)
{
    hear(status, context);
    MUST(bora_subscriber_delete(status->subscriber));
}

SCENARIO(groups, a_listener_that_was_notified_may_delete_the_whole_subscriber)
{
    connect_groups((bora_qos){0});
    listen_to(both.readers[0], BORA_DATA_AVAILABLE, delete_subscriber, &by_reader);
    listen_to(both.subscriber, BORA_DATA_ON_READERS, notify, &by_group);
    write_and_run(both.writers[0], 0, 0, BORA_MS(100));
    cr_assert_eq(bora_is_enabled(BORA_ENTITY(both.readers[1])), -EIDRM);
    cr_assert_eq(readers_of(both.writers[0]) + readers_of(both.writers[1]), 0);
}

SCENARIO(groups, a_loan_keeps_the_whole_group)
{
    connect_groups((bora_qos){0});
    write_and_run(both.writers[1], 0, 0, BORA_MS(1));
    bora_loan loan;
    cr_assert_eq(bora_take_loans(both.readers[1], &loan, 1), 1);
    cr_assert_eq(bora_subscriber_delete(both.subscriber), -EBUSY);
    cr_assert_eq(bora_delete_contained(BORA_ENTITY(b->participant)), -EBUSY);
    cr_assert_eq(matches(), 4);
    bora_return_loans(both.readers[1], &loan, 1);
    MUST(bora_subscriber_delete(both.subscriber));
}

SCENARIO(groups, a_publisher_waits_for_all_its_writers_within_one_timeout)
{
    connect_groups((bora_qos){0});
    cut(a, b, true);
    MUST(probe_write(both.writers[1], 0, 0, 0));
    bora_time began = sim->clock.now;
    cr_assert_eq(bora_publisher_wait_acknowledged(both.publisher, BORA_MS(50)), -ETIMEDOUT);
    cr_assert_eq(bora_elapsed(began, sim->clock.now), BORA_MS(50));
    cut(a, b, false);
    MUST(bora_publisher_wait_acknowledged(both.publisher, BORA_SECONDS(5)));
    cr_assert(probe_take(both.readers[1], &(struct probe){0}));
}

static uint32_t arrived(bora_reader *reader, uint32_t *next)
{
    sim_run(sim, BORA_MS(1));
    return probe_take_in_order(reader, next);
}

SCENARIO(groups, suspended_samples_are_sent_by_flushing_or_by_the_last_resume)
{
    connect_groups((bora_qos){0});
    bora_entity *publisher = BORA_ENTITY(both.publisher), *writer = BORA_ENTITY(both.writers[0]);
    uint32_t next[2] = {0};
    cr_assert(bora_resume_publications(publisher) == -EINVAL &&
              bora_resume_publications(writer) == -EINVAL);
    MUST(bora_suspend_publications(publisher));
    MUST(bora_suspend_publications(publisher));
    MUST(bora_suspend_publications(writer));
    for (uint32_t number = 0; number < 20; number++)
        write_and_run(both.writers[number % 2], 0, number / 2, BORA_MS(1));
    MUST(bora_resume_publications(publisher));
    cr_assert_eq(arrived(both.readers[0], &next[0]) + arrived(both.readers[1], &next[1]), 0);
    MUST(bora_resume_publications(publisher));
    cr_assert_eq(arrived(both.readers[0], &next[0]), 0, "the writer itself is still suspended");
    cr_assert_eq(arrived(both.readers[1], &next[1]), 10);
    MUST(bora_flush(writer));
    cr_assert_eq(arrived(both.readers[0], &next[0]), 10);

    MUST(probe_write(both.writers[0], 0, 10, 0));
    MUST(bora_writer_wait_acknowledged(both.writers[0], BORA_SECONDS(1)));
    MUST(probe_write(both.writers[0], 0, 11, 0));
    MUST(bora_publisher_delete(both.publisher));
    cr_assert_eq(arrived(both.readers[0], &next[0]), 12, "waiting and deleting flush too");
}

SCENARIO(groups, suspending_loses_nothing_and_fails_no_write)
{
    const bora_qos kinds[] = {
        {.reliability = BORA_RELIABLE},
        RELIABLE,
        {.reliability = BORA_RELIABLE, .history = BORA_KEEP_ALL, .max_samples = 3},
        {.reliability = BORA_RELIABLE, .history = BORA_KEEP_ALL, .max_samples_per_instance = 2}};
    bora_publisher *publisher = publisher_with(a, (bora_qos){0});
    MUST(bora_suspend_publications(BORA_ENTITY(publisher)));
    for (size_t i = 0; i < BORA_LENGTH(kinds); i++) {
        bora_writer *writer = writer_in(publisher, "t", kinds[i]);
        bora_reader *reader = reader_in(NULL, "t");
        MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(30)));
        for (uint32_t number = 0; number < 3000; number++) {
            MUST(probe_write(writer, 0, number, number % 500 ? 0 : 30000));
            sim_run(sim, BORA_US(20));
        }
        MUST(bora_writer_delete(writer));
        cr_assert_eq(arrived(reader, &(uint32_t){0}), 3000, "kind %zu", i);
        MUST(bora_reader_delete(reader));
    }
}
