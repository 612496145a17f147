/* Query conditions, filtered topics and instance handles. The model test, cache.c, has the rules of
 * selection. */
#include "tests/sim/fixture.h"

#include <bora/builtin.h>

#define PARAMETERS(...) ((const char *[]){__VA_ARGS__, NULL})

static bora_query_condition *make_query(bora_reader *reader, uint32_t states,
                                        const char *expression)
{
    bora_query_condition *query;
    MUST(bora_query_condition_create(reader, states, &(bora_content_filter){expression}, &query));
    return query;
}

static bool count_call(const bora_loan *loan, void *calls)
{
    ++*(unsigned *)calls;
    return probe_read(loan).number % 100 == 99;
}

SCENARIO(queries, a_waitset_judges_each_sample_once)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    unsigned calls = 0, found = 0;
    bora_query_condition *query;
    MUST(bora_query_condition_create(
        pair.reader, BORA_NOT_READ,
        &(bora_content_filter){.function = count_call, .context = &calls}, &query));
    bora_waitset *waitset;
    MUST(bora_waitset_create(b->engine, NULL, &waitset));
    MUST(bora_waitset_attach(waitset, &(bora_condition){BORA_ENTITY(query)}));
    for (uint32_t number = 0; number < 300; number++) {
        MUST(probe_write(pair.writer, 0, number, 0));
        if (bora_waitset_wait(waitset, NULL, 0, BORA_MS(1)) < 0)
            continue;
        Probe value = {0};
        cr_assert_eq(
            Probe_read_where(pair.reader, &(bora_selector){.query = query}, &value, NULL, 1), 1);
        cr_assert_eq(value.number, 100 * found++ + 99);
    }
    cr_assert(found == 3 && calls == 300);
    bora_loan loan;
    cr_assert_eq(bora_read_loans_where(pair.reader, &(bora_selector){BORA_NOT_READ}, &loan, 1), 1);
    cr_assert_eq(probe_read(&loan).number, 0, "what the query passed over is still unread");
    bora_return_loans(pair.reader, &loan, 1);
}

SCENARIO(queries, a_deleted_condition_leaves_the_others_attached)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    bora_waitset *waitset;
    MUST(bora_waitset_create(b->engine, NULL, &waitset));
    bora_query_condition *queries[BORA_MAX_QUERY_CONDITIONS], *extra;
    for (size_t i = 0; i < BORA_LENGTH(queries); i++) {
        queries[i] = make_query(pair.reader, 0, i == 1 ? "number = 1" : "number = 2");
        MUST(bora_waitset_attach(waitset, &(bora_condition){BORA_ENTITY(queries[i])}));
    }
    cr_assert_eq(bora_query_condition_create(pair.reader, 0, NULL, &extra), -ENOSPC);
    MUST(bora_query_condition_delete(queries[0]));
    cr_assert_eq(bora_waitset_wait(waitset, NULL, 0, BORA_SECONDS(1)), -EIDRM);
    MUST(probe_write(pair.writer, 0, 1, 0));
    bora_condition triggered[2];
    cr_assert_eq(bora_waitset_wait(waitset, triggered, 2, BORA_SECONDS(1)), 1);
    cr_assert_eq(triggered[0].entity, BORA_ENTITY(queries[1]));

    MUST(bora_reader_delete(pair.reader));
    cr_assert_eq(bora_query_condition_holds(queries[1]), -EIDRM);
    cr_assert_eq(bora_waitset_wait(waitset, NULL, 0, BORA_NO_WAIT), -EIDRM);
    cr_assert_eq(bora_waitset_wait(waitset, NULL, 0, BORA_NO_WAIT), -ETIMEDOUT);
}

SCENARIO(queries, mistakes_change_nothing)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    bora_query_condition *query;
    cr_assert_eq(
        bora_query_condition_create(pair.reader, 0, &(bora_content_filter){"size > 1"}, &query),
        -EINVAL);
    ASSERT_CONTAINS(bora_last_error(), "no member 'size'");
    query = make_query(pair.reader, 0, "number = 1");
    write_and_run(pair.writer, 0, 1, BORA_MS(1));
    cr_assert_eq(bora_query_condition_set_expression(query, "number = %0", PARAMETERS("x")),
                 -EINVAL);
    bora_content_filter filter;
    MUST(bora_query_condition_filter(query, &filter));
    cr_assert_str_eq(filter.expression, "number = 1");
    cr_assert_eq(bora_query_condition_holds(query), 1);
    bora_reader *other = probe_reader(b->participant, "t", RELIABLE);
    cr_assert_eq(bora_take_loans_where(other, &(bora_selector){.query = query}, &(bora_loan){0}, 1),
                 -EINVAL);
}

SCENARIO(queries, a_condition_can_come_before_its_reader_is_enabled)
{
    bora_participant *participant;
    MUST(bora_participant_create(a->engine, 0, &(bora_participant_options){.manual_enable = true},
                                 &participant));
    bora_reader *reader = probe_reader(participant, "t", RELIABLE);
    bora_query_condition *query = make_query(reader, 0, "number = 1");
    cr_assert_eq(bora_query_condition_holds(query), 0);
    MUST(bora_enable(BORA_ENTITY(reader)));
    write_and_run(probe_writer(a->participant, "t", RELIABLE), 0, 1, BORA_MS(1));
    cr_assert_eq(bora_query_condition_holds(query), 1);
}

SCENARIO(queries, a_filtered_topic_changes_for_all_its_readers)
{
    bora_topic *topic = make_topic(b->participant, "t", &Probe_type);
    bora_filtered_topic *filtered;
    MUST(bora_filtered_topic_create(
        topic, "one key", &(bora_content_filter){"key = %0", PARAMETERS("1")}, &filtered));
    bora_reader_options options = {.qos = RELIABLE, .filtered_topic = filtered};
    bora_reader *readers[2];
    MUST(bora_reader_create(topic, &options, &readers[0]));
    MUST(bora_reader_create(topic, &options, &readers[1]));
    bora_writer *writer = probe_writer(a->participant, "t", RELIABLE);
    MUST(bora_writer_wait_matched(writer, 2, BORA_SECONDS(1)));
    write_and_run(writer, 1, 0, BORA_MS(1));
    write_and_run(writer, 2, 7, BORA_MS(1));
    MUST(bora_filtered_topic_set_parameters(filtered, PARAMETERS("2")));
    write_and_run(writer, 1, 7, BORA_MS(1));
    write_and_run(writer, 2, 1, BORA_MS(1));
    for (int i = 0; i < 2; i++)
        cr_assert_eq(probe_take_in_order(readers[i], &(uint32_t){0}), 2);

    cr_assert_eq(bora_filtered_topic_delete(filtered), -EBUSY);
    cr_assert_eq(bora_reader_create(make_topic(b->participant, "u", &Probe_type), &options,
                                    &(bora_reader *){0}),
                 -EINVAL);
    MUST(bora_reader_delete(readers[0]));
    MUST(bora_reader_delete(readers[1]));
    cr_assert_eq(bora_topic_delete(topic), -EBUSY);
    cr_assert_str_eq(bora_filtered_topic_name(filtered), "one key");
    MUST(bora_reader_create(topic, &options, &readers[0])); /* these go with their participant */
}

SCENARIO(handles, one_endpoints_handle_works_in_another_of_its_topic_only)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    bora_writer *own = probe_writer(b->participant, "t", RELIABLE);
    bora_writer *unrelated = probe_writer(b->participant, "u", RELIABLE);
    MUST(probe_write(own, 5, 0, 0));
    write_and_run(unrelated, 5, 0, BORA_MS(1));
    struct probe probe;
    cr_assert(probe_take(pair.reader, &probe));
    cr_assert_eq(bora_dispose_instance(unrelated, probe.info.instance, BORA_TIMESTAMP_NOW),
                 -ENOENT);
    MUST(bora_dispose_instance(own, probe.info.instance, BORA_TIMESTAMP_NOW));
}

SCENARIO(handles, an_entity_has_that_of_its_built_in_instance)
{
    struct pair pair = matched_pair("t", RELIABLE, RELIABLE);
    bora_topic *topic;
    MUST(bora_builtin_topic(b->participant, BORA_DCPS_PUBLICATIONS, &topic));
    bora_reader *publications = make_reader(topic, (bora_qos){0});
    write_and_run(pair.writer, 0, 0, BORA_MS(10));
    struct probe probe;
    cr_assert(probe_take(pair.reader, &probe));
    bora_selector selector = {.instance = bora_instance_of_guid(probe.info.writer)};
    cr_assert_eq(selector.instance, bora_instance_of_entity(BORA_ENTITY(pair.writer)));
    bora_EndpointData data = {0};
    cr_assert_eq(bora_take_where(publications, &selector, &data, NULL, 1), 1);
    cr_assert_arr_eq(data.guid, probe.info.writer.bytes, sizeof data.guid);
    bora_EndpointData_free(&data);

    bora_guid guids[] = {probe.info.writer, bora_reader_guid(pair.reader),
                         bora_participant_guid(a->participant),
                         bora_participant_guid(b->participant)};
    bora_guid found;
    for (size_t i = 0; i < BORA_LENGTH(guids); i++) {
        MUST(bora_guid_of_instance(b->participant, bora_instance_of_guid(guids[i]), &found));
        cr_assert_arr_eq(&found, &guids[i], sizeof found);
    }
    cr_assert_eq(bora_guid_of_instance(b->participant, probe.info.instance, &found), -ENOENT);
}
