/* Statuses by polling, waitset and listener, and the built-in topics. */
#include "tests/sim/fixture.h"

#include <bora/builtin.h>

#include <poll.h>

static struct heard {
    unsigned count;
    uint32_t kinds;
    bora_status last;
} heard[2];

static void hear(const bora_status *status, void *context)
{
    struct heard *record = context;
    record->count++;
    record->kinds |= status->kind;
    record->last = *status;
}

static void listen_to(void *entity, uint32_t statuses, struct heard *record)
{
    MUST(bora_set_listener(entity, &(bora_listener){statuses, hear, record}));
}

SCENARIO(statuses, getting_a_status_resets_its_changes)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    bora_entity *reader = BORA_ENTITY(pair.reader);
    cr_assert_eq(bora_status_changes(reader), BORA_SUBSCRIPTION_MATCHED | BORA_LIVELINESS_CHANGED);
    bora_status matched = status_of(reader, BORA_SUBSCRIPTION_MATCHED);
    cr_assert(matched.current == 1 && matched.current_change == 1 && matched.reader == pair.reader);
    cr_assert_arr_eq(matched.peer.bytes, bora_writer_guid(pair.writer).bytes, 16);
    cr_assert_eq(status_of(reader, BORA_SUBSCRIPTION_MATCHED).current_change, 0);
    write_and_run(pair.writer, 0, 0, BORA_MS(1));
    write_and_run(pair.writer, 0, 1, BORA_MS(1));
    cr_assert_eq(bora_status_changes(reader), BORA_DATA_AVAILABLE | BORA_LIVELINESS_CHANGED);
    cr_assert_eq(bora_status_changes(BORA_ENTITY(b->participant)), BORA_DATA_ON_READERS);
    cr_assert(probe_take(pair.reader, &(struct probe){0}));
    cr_assert_eq(bora_status_changes(reader), BORA_LIVELINESS_CHANGED);
    cr_assert_eq(bora_get_status(reader, BORA_LIVELINESS_LOST, &matched), -EINVAL);

    bora_topic *other = make_topic(b->participant, "t", &demo_msg_SensorData_type);
    make_reader(other, RELIABLE);
    cr_assert(SIM_UNTIL(sim, status_of(other, BORA_INCONSISTENT_TOPIC).total == 1, BORA_MS(10)));
}

SCENARIO(statuses, a_participant_hears_what_its_endpoints_do_not_listen_for)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    listen_to(pair.reader, BORA_DATA_AVAILABLE, &heard[0]);
    listen_to(b->participant, BORA_DATA_AVAILABLE | BORA_SUBSCRIPTION_MATCHED, &heard[1]);
    write_and_run(pair.writer, 0, 0, BORA_MS(1));
    cr_assert(heard[0].count == 1 && heard[0].kinds == BORA_DATA_AVAILABLE);
    cr_assert(heard[1].count == 1 && heard[1].last.current == 1, "what had changed already");
    cr_assert_eq(bora_status_changes(BORA_ENTITY(pair.reader)), BORA_LIVELINESS_CHANGED);

    listen_to(b->participant, BORA_DATA_ON_READERS, &heard[1]);
    write_and_run(pair.writer, 0, 1, BORA_MS(1));
    cr_assert_eq(heard[0].count, 1);
    cr_assert(heard[1].last.kind == BORA_DATA_ON_READERS && heard[1].last.reader == pair.reader);
    cr_assert_eq(bora_set_listener(BORA_ENTITY(pair.reader),
                                   &(bora_listener){BORA_PUBLICATION_MATCHED, hear, NULL}),
                 -EINVAL);
}

static void block_for_a_second(const bora_status *status, void *pair)
{
    struct pair *other = pair;
    MUST(bora_set_listener(BORA_ENTITY(status->reader), NULL));
    *other = matched_pair("other", RELIABLE, RELIABLE);
    for (uint32_t number = 0, next = 0; number < 1000; number++) {
        write_and_run(other->writer, 0, number, BORA_MS(1));
        CHECK(probe_take_in_order(other->reader, &next) == number + 1);
    }
    MUST(bora_writer_wait_acknowledged(other->writer, BORA_MS(1)));
}

SCENARIO(statuses, a_listener_that_blocks_stops_nothing_else_and_is_named)
{
    sim_close_host(b);
    sim_start_host(b, &(struct sim_host_options){.lease = BORA_MS(200)});
    struct pair pair = matched_pair("slow", RELIABLE, RELIABLE), other = {0};
    MUST(bora_set_listener(BORA_ENTITY(pair.reader),
                           &(bora_listener){BORA_DATA_AVAILABLE, block_for_a_second, &other}));
    write_and_run(pair.writer, 0, 0, BORA_MS(1));
    cr_assert(other.writer && sim_counter(a, "discovery.leases_expired") == 0);
    ASSERT_CONTAINS(b->log,
                    "topic 'slow': a listener for DATA_AVAILABLE held the dispatcher for 10");
    cr_assert_eq(sim_counter(b, "dispatcher.overruns"), 1);
}

static struct pair spare;
static int results[6];

static void try_everything(bora_reader *own)
{
    bora_topic *topic;
    results[0] = probe_write(spare.writer, 0, 1, 0);
    results[1] = probe_take(spare.reader, &(struct probe){0});
    results[2] = bora_topic_create(b->participant, "new", &Probe_type, NULL, &topic);
    results[3] = bora_reader_delete(own);
    results[4] = bora_participant_delete(b->participant);
    results[5] = bora_engine_close(b->engine);
}

static void try_from_listener(const bora_status *status, void *context)
{
    (void)context;
    try_everything(status->reader);
}

static void try_inline(bora_reader *reader, const bora_loan *sample, void *context)
{
    (void)sample;
    (void)context;
    try_everything(reader);
}

SCENARIO(statuses, in_a_callback_each_call_works_or_says_why_not)
{
    spare = (struct pair){probe_writer(b->participant, "spare", RELIABLE),
                          probe_reader(b->participant, "spare", RELIABLE)};
    write_and_run(spare.writer, 0, 0, BORA_MS(1));
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    bora_reader *reader = probe_reader_with(
        b->participant, "t",
        (bora_reader_options){.listener = {BORA_DATA_AVAILABLE, try_from_listener, NULL}});
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(10)));
    write_and_run(writer, 0, 0, BORA_MS(1));
    cr_assert_arr_eq(results, ((int[]){0, 1, 0, 0, -EDEADLK, -EDEADLK}), sizeof results);
    cr_assert_eq(bora_reader_wait(reader, BORA_FOREVER), -EIDRM);

    probe_reader_with(b->participant, "t", (bora_reader_options){.on_sample = try_inline});
    sim_run(sim, BORA_MS(10));
    write_and_run(writer, 0, 1, BORA_MS(1));
    cr_assert_arr_eq(results, ((int[]){0, 1, -EDEADLK, -EDEADLK, -EDEADLK, -EDEADLK}),
                     sizeof results);
}

SCENARIO(statuses, a_deleted_handle_stays_dead_when_its_slot_is_used_again)
{
    bora_topic *topic = make_topic(a->participant, "t", &Probe_type);
    bora_writer *first = make_writer(topic, RELIABLE);
    MUST(bora_writer_delete(first));
    bora_writer *second = make_writer(topic, RELIABLE);
    cr_assert(bora_slot_of(first) == bora_slot_of(second));
    cr_assert_eq(probe_write(first, 0, 0, 0), -EIDRM);
    cr_assert_eq(bora_writer_delete(first), -EIDRM);
    cr_assert_eq(bora_write(NULL, &(Probe){0}), -EINVAL);
    MUST(probe_write(second, 0, 0, 0));
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) == 1;
}

SCENARIO(statuses, a_waitset_and_its_descriptor_follow_every_kind_of_condition)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    bora_waitset *waitset;
    bora_guard *guard;
    MUST(bora_waitset_create(b->engine, NULL, &waitset));
    MUST(bora_guard_create(b->engine, &guard));
    bora_condition conditions[] = {
        {BORA_ENTITY(guard), 0, 0, "guard"},
        {BORA_ENTITY(pair.reader), 0, BORA_NOT_READ, "unread"},
        {BORA_ENTITY(pair.reader), BORA_SUBSCRIPTION_MATCHED, 0, "match"}};
    for (size_t i = 0; i < BORA_LENGTH(conditions); i++)
        MUST(bora_waitset_attach(waitset, &conditions[i]));
    cr_assert_eq(bora_waitset_attach(waitset, &conditions[0]), -EEXIST);
    cr_assert_eq(
        bora_waitset_attach(waitset, &(bora_condition){.entity = BORA_ENTITY(pair.writer)}),
        -EINVAL);
    int fd = bora_waitset_fd(waitset);
    bora_condition got[2];
    cr_assert(is_readable(fd) && bora_waitset_wait(waitset, got, 2, BORA_NO_WAIT) == 1);
    cr_assert(got[0].context == conditions[2].context && is_readable(fd));
    status_of(pair.reader, BORA_SUBSCRIPTION_MATCHED);
    cr_assert(bora_waitset_wait(waitset, got, 2, BORA_MS(5)) == -ETIMEDOUT && !is_readable(fd));

    write_and_run(pair.writer, 0, 0, BORA_MS(1));
    cr_assert(is_readable(fd) && bora_guard_set(guard, true) == 0);
    cr_assert_eq(bora_waitset_wait(waitset, got, 1, BORA_FOREVER), 1);
    cr_assert_eq(bora_waitset_wait(waitset, NULL, 0, BORA_FOREVER), 2);
    cr_assert_eq(bora_guard_set(guard, false), 1);
    cr_assert_eq(Probe_read(pair.reader, &(Probe){0}, NULL, 1), 1);
    cr_assert(bora_waitset_wait(waitset, got, 2, BORA_NO_WAIT) == -ETIMEDOUT && !is_readable(fd));

    bora_condition read = {BORA_ENTITY(pair.reader), 0, BORA_READ, NULL};
    cr_assert(probe_take(pair.reader, &(struct probe){0}));
    MUST(bora_waitset_detach(waitset, &conditions[1]));
    MUST(bora_waitset_attach(waitset, &read));
    write_and_run(pair.writer, 0, 1, BORA_MS(1));
    cr_assert(bora_waitset_wait(waitset, got, 2, BORA_NO_WAIT) == -ETIMEDOUT && !is_readable(fd));
    cr_assert(Probe_read(pair.reader, &(Probe){0}, NULL, 1) == 1 && is_readable(fd));

    MUST(bora_waitset_detach(waitset, &conditions[2]));
    MUST(bora_reader_delete(pair.reader));
    cr_assert(is_readable(fd));
    cr_assert_eq(bora_waitset_wait(waitset, got, 2, BORA_FOREVER), -EIDRM);
    cr_assert_eq(bora_waitset_detach(waitset, &read), -ENOENT);
    cr_assert_eq(bora_waitset_wait(waitset, got, 2, BORA_NO_WAIT), -ETIMEDOUT);

    MUST(bora_guard_delete(guard));
    cr_assert_eq(bora_guard_set(guard, true), -EIDRM);
    cr_assert_eq(bora_waitset_wait(waitset, got, 2, BORA_FOREVER), -EIDRM);
}

/* More than fill one block in each row of its entries. */
SCENARIO(statuses, a_large_waitset_reports_exactly_what_holds)
{
    static bora_guard *guards[4200];
    static bora_condition conditions[BORA_LENGTH(guards)], got[BORA_LENGTH(guards)];
    bora_waitset *waitset;
    for (int life = 0; life < 2; life++) { /* the second has the memory of the first */
        MUST(bora_waitset_create(a->engine, NULL, &waitset));
        for (size_t i = 0; i < BORA_LENGTH(guards); i++) {
            if (!guards[i])
                MUST(bora_guard_create(a->engine, &guards[i]));
            conditions[i] = (bora_condition){BORA_ENTITY(guards[i]), 0, 0, &guards[i]};
            MUST(bora_waitset_attach(waitset, &conditions[i]));
        }
        for (size_t stride = 1; stride < BORA_LENGTH(guards); stride *= 8) {
            for (size_t i = 0; i < BORA_LENGTH(guards); i++)
                MUST(bora_guard_set(guards[i], i % stride == 0));
            int expected = (int)((BORA_LENGTH(guards) + stride - 1) / stride);
            cr_assert_eq(bora_waitset_wait(waitset, NULL, 0, BORA_NO_WAIT), expected);
            cr_assert_eq(bora_waitset_wait(waitset, got, BORA_LENGTH(got), BORA_NO_WAIT), expected);
            for (int i = 0; i < expected; i++)
                cr_assert_eq(((bora_guard **)got[i].context - guards) % stride, 0);
        }
        MUST(bora_waitset_detach(waitset, &conditions[0]));
        cr_assert_eq(bora_waitset_wait(waitset, got, 2, BORA_NO_WAIT), 1);
        MUST(bora_guard_delete(guards[4096]));
        guards[4096] = NULL;
        MUST(bora_waitset_detach(waitset, &conditions[4096]));
        cr_assert_eq(bora_waitset_wait(waitset, got, 2, BORA_NO_WAIT), -ETIMEDOUT);
        MUST(bora_waitset_delete(waitset));
    }
}

static bora_reader *builtin_reader(bora_builtin_kind kind)
{
    bora_topic *topic;
    bora_reader *reader;
    bora_writer *writer;
    MUST(bora_builtin_topic(b->participant, kind, &topic));
    MUST(bora_reader_create(topic, &(bora_reader_options){.instance_events = true}, &reader));
    cr_assert_eq(bora_writer_create(topic, NULL, &writer), -EINVAL);
    sim_run(sim, BORA_MS(20));
    return reader;
}

SCENARIO(statuses, the_built_in_topics_follow_endpoints_and_participants)
{
    bora_qos qos = {.deadline = BORA_MS(7),
                    .partitions = (const char *[]){"", "p", NULL},
                    .user_data = {"u", 1},
                    .topic_data = {"tt", 2},
                    .group_data = {"ggg", 3}};
    bora_writer *writer = probe_writer(a->participant, "t", qos);
    bora_reader *publications = builtin_reader(BORA_DCPS_PUBLICATIONS);
    bora_EndpointData endpoint = {0};
    bora_sample_info info;
    CHECK(bora_EndpointData_take(publications, &endpoint, &info, 1) == 1);
    cr_assert(strcmp(endpoint.topic_name, "t") == 0 && endpoint.qos.deadline == BORA_MS(7));
    cr_assert_str_eq(endpoint.qos.partitions._buffer[1], "p");
    cr_assert(endpoint.qos.user_data._length == 1 && endpoint.qos.topic_data._length == 2);
    cr_assert_arr_eq(endpoint.qos.group_data._buffer, "ggg", 3);
    bora_guid guid = bora_writer_guid(writer);
    MUST(bora_writer_delete(writer));
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(bora_EndpointData_take(publications, &endpoint, &info, 1), 1);
    cr_assert(info.kind == BORA_SAMPLE_DISPOSED && memcmp(endpoint.guid, &guid, 16) == 0);
    bora_EndpointData_free(&endpoint);

    bora_reader *participants = builtin_reader(BORA_DCPS_PARTICIPANTS);
    bora_ParticipantData data[3] = {0};
    bora_sample_info infos[3];
    cr_assert_eq(bora_ParticipantData_take(participants, data, infos, 3), 2, "a, and b itself");
    MUST(bora_participant_set_user_data(a->participant, "arm", 3));
    sim_run(sim, BORA_SECONDS(5));
    CHECK(bora_ParticipantData_take(participants, data, infos, 3) == 1 &&
          data[0].user_data._buffer);
    cr_assert_arr_eq(data[0].user_data._buffer, "arm", 3);
    sim_close_host(a);
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(bora_ParticipantData_take(participants, data, infos, 3), 1);
    cr_assert_eq(infos[0].instance_state, BORA_NOT_ALIVE_DISPOSED);
    bora_ParticipantData_free(&data[0]);
    bora_ParticipantData_free(&data[1]);
}

SCENARIO(statuses, a_built_in_topic_holds_every_one_of_a_crowd_and_announces_nothing)
{
    bora_topic *topic;
    MUST(bora_topic_create(a->participant, "t", &Probe_type,
                           &(bora_topic_options){.fan_out = BORA_UNICAST}, &topic));
    for (int i = 0; i < 3000; i++)
        make_reader(topic, RELIABLE);
    sim_run(sim, BORA_MS(200));
    bora_reader *subscriptions = builtin_reader(BORA_DCPS_SUBSCRIPTIONS);
    int count = 0;
    for (bora_loan loan; bora_take_loans(subscriptions, &loan, 1) == 1; count++)
        bora_return_loans(subscriptions, &loan, 1);
    cr_assert_eq(count, 3000);
    cr_assert_eq(discovery_of(a)->proxy_endpoint_count, 0);
}

SCENARIO(statuses, samples_that_outlast_the_linger_are_counted_and_named)
{
    bora_qos qos = RELIABLE;
    qos.no_autodispose = true;
    struct pair pair = matched_pair("t", qos, RELIABLE);
    b->workers_frozen = true;
    write_and_run(pair.writer, 0, 0, BORA_MS(1));
    write_and_run(pair.writer, 0, 1, BORA_MS(1));
    MUST(bora_writer_delete(pair.writer));
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(sim_counter(a, "writer.abandoned"), 2);
    ASSERT_CONTAINS(a->log, "deleted with 2 samples unsent or unacknowledged; the slowest reader");
}

/* Instances that were acknowledged stay in a durable history, and are not lost either. */
SCENARIO(statuses, what_keep_last_has_replaced_is_not_counted_as_abandoned)
{
    bora_qos qos = {.depth = 2, .durability = BORA_TRANSIENT_LOCAL, .no_autodispose = true};
    struct pair pair = matched_pair("t", qos, RELIABLE);
    for (uint32_t key = 0; key < 20; key++)
        write_and_run(pair.writer, key, 0, BORA_MS(1));
    MUST(bora_writer_wait_acknowledged(pair.writer, BORA_SECONDS(1)));
    b->workers_frozen = true;
    for (uint32_t i = 0; i < 3000; i++)
        write_and_run(pair.writer, i % 3, i, BORA_US(100));
    cr_assert_eq(bora_writer_wait_acknowledged(pair.writer, BORA_MS(1)), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), "at 192.0.2.2, Bora)");
    MUST(bora_writer_delete(pair.writer));
    sim_run(sim, BORA_MS(1));
    cr_assert_eq(sim_counter(a, "writer.abandoned"), 6);
    ASSERT_CONTAINS(strstr(a->log, "deleted with 6 samples"), "at 192.0.2.2, Bora)");
}

SCENARIO(statuses, a_long_history_is_counted_whole_when_it_is_abandoned)
{
    struct pair pair = matched_pair("t", (bora_qos){.no_autodispose = true}, RELIABLE);
    b->workers_frozen = true;
    for (uint32_t i = 0; i < 5000; i++)
        write_and_run(pair.writer, i % 2500, i, BORA_US(100));
    MUST(bora_writer_delete(pair.writer));
    cr_assert_eq(sim_counter(a, "writer.abandoned"), 2500);
}
