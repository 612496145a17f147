/* Type lookup and matching between engines, in simulated time. */
#include "api/dcps/remote_type.h"
#include "api/types/xtypes/interpreter.h"
#include "api/types/xtypes/lookup_message.h"
#include "api/types/xtypes/type_system.h"
#include "engine/protocol/writer_history.h"
#include "tests/sim/fixture.h"
#include "tests/xtypes/text.h"
#include "versions.h"

static struct pair make_pair(const char *topic, const bora_type *from, const bora_type *to,
                             bora_qos qos)
{
    bora_qos offered = qos;
    offered.type_consistency = 0;
    return (struct pair){make_writer(make_topic(a->participant, topic, from), offered),
                         make_reader(make_topic(b->participant, topic, to), qos)};
}

static const bora_type *nameless(const bora_type *type, const char *name)
{
    static bora_type copies[8];
    static size_t count;
    bora_type *copy = &copies[count++];
    *copy = *type;
    copy->name = name;
    copy->information = NULL;
    return copy;
}

static const char *diagnose(bora_reader *reader, uint32_t count)
{
    CHECK(bora_reader_wait_matched(reader, count, 0) == -ETIMEDOUT);
    return bora_last_error();
}

static struct {
    unsigned submessages;
    bool drops_replies;
    bool garbles_information;
} lookups;

static bool watch(const struct sim_crossing *crossing, void *argument)
{
    (void)argument;
    const struct bora_submessage *submessage = crossing->submessage;
    bool reply = submessage->writer == BORA_ENTITY_TYPE_REPLIES_WRITER;
    lookups.submessages += reply || submessage->writer == BORA_ENTITY_TYPE_REQUESTS_WRITER;
    if (lookups.garbles_information && submessage->kind == BORA_DATA) {
        uint8_t *at = memmem(crossing->bytes, submessage->data.size, "\x75\x00\x64\x00", 4);
        if (at)
            memcpy(at + 4, (uint8_t[]){0, 1, 0, 0}, 4); /* how Fast DDS 2 starts its own form */
    }
    return reply && lookups.drops_replies;
}

static bora_duration time_to_match(const char *topic, const bora_type *from, const bora_type *to)
{
    sim_run(sim, BORA_SECONDS(1));
    bora_time start = sim->clock.now;
    struct pair pair = make_pair(topic, from, to, RELIABLE);
    MUST(bora_writer_wait_matched(pair.writer, 1, BORA_SECONDS(1)));
    return bora_elapsed(start, sim->clock.now);
}

SCENARIO(lookup, equal_types_take_no_extra_round_trip)
{
    sim->filter = watch;
    const bora_type *plain = nameless(&as_final_Base_type, "Plain");
    bora_duration by_name = time_to_match("1", plain, plain);
    cr_assert_gt(by_name, 0);
    cr_assert_eq(time_to_match("2", &as_final_Base_type, &as_final_Base_type), by_name);
    cr_assert_eq(time_to_match("3", &as_final_Base_type, &as_final_Twin_type), by_name);
    cr_assert_eq(lookups.submessages, 0);
    cr_assert_gt(time_to_match("4", &as_final_Base_type, &as_final_Longer_type), by_name);
    cr_assert_gt(lookups.submessages, 0);

    /* The peer's type is asked for once, however many endpoints have it. */
    cr_assert_eq(time_to_match("5", &as_final_Base_type, &as_final_Longer_type), by_name);
    cr_assert_eq(sim_counter(a, "discovery.type_requests"), 1);
}

SCENARIO(lookup, a_field_appended_to_a_final_type)
{
    struct pair pair = make_pair("t", &as_final_Base_type, &as_final_Appended_type, RELIABLE);
    sim_run(sim, BORA_SECONDS(5));
    cr_assert_eq(readers_of(pair.writer) + writers_of(pair.reader), 0);
    const char *reason =
        "the reader's type as_final::Appended is not assignable from the writer's "
        "as_final::Base: member 'extra' differs: the writer has no such member and "
        "the reader has double extra; as_final::Appended is final";
    ASSERT_CONTAINS(diagnose(pair.reader, 1), reason);
    ASSERT_CONTAINS(a->log, reason);
    ASSERT_CONTAINS(b->log, reason);

    pair = make_pair("u", nameless(&as_final_Base_type, "as_final::Appended"),
                     &as_final_Appended_type, RELIABLE);
    MUST(bora_writer_wait_matched(pair.writer, 1, BORA_SECONDS(1)));
    MUST(bora_write(pair.writer, &(as_final_Base){.count = 1}));
    cr_assert_eq(bora_reader_wait(pair.reader, BORA_SECONDS(1)), -ETIMEDOUT);
    cr_assert_eq(sim_counter(b, "reader.bad_payload"), 1);
    cr_assert_eq(sim_counter(b, "discovery.matched_by_name"), 1);
    ASSERT_CONTAINS(diagnose(pair.reader, 2),
                    "1 by type name alone: the writer's type is unchecked, "
                    "since it announces no type information");
}

SCENARIO(lookup, no_filter_hides_a_sample_of_another_type)
{
    bora_reader *reader;
    MUST(bora_reader_create(make_topic(b->participant, "t", &as_final_Appended_type),
                            &(bora_reader_options){.qos = RELIABLE, .filter = "count = 0"},
                            &reader));
    const bora_type *shorter = nameless(&as_final_Base_type, "as_final::Appended");
    bora_writer *writer = make_writer(make_topic(a->participant, "t", shorter), RELIABLE);
    MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(1)));
    MUST(bora_write(writer, &(as_final_Base){.count = 1}));
    MUST(bora_writer_wait_acknowledged(writer, BORA_SECONDS(1)));
    cr_assert_eq(sim_counter(b, "reader.bad_payload"), 1);
    cr_assert_eq(sim_counter(b, "reader.filtered"), 0);
}

SCENARIO(lookup, endpoints_of_one_engine_are_judged_at_once)
{
    bora_writer *writer =
        make_writer(make_topic(a->participant, "t", &as_mutable_Base_type), RELIABLE);
    make_reader(make_topic(a->participant, "t", &as_mutable_Gapped_type), RELIABLE);
    bora_reader *wrong =
        make_reader(make_topic(a->participant, "t", &as_mutable_Retyped_type), RELIABLE);
    cr_assert_eq(readers_of(writer), 1);
    ASSERT_CONTAINS(diagnose(wrong, 1), "the writer has long count and the reader has float count");
}

SCENARIO(lookup, a_type_that_never_comes_is_matched_by_name_until_it_does)
{
    static bora_type retyped;
    retyped = as_final_Retyped_type;
    retyped.name = as_final_Base_type.name;
    sim->filter = watch;
    lookups.drops_replies = true;
    struct pair pair = make_pair("t", &as_final_Base_type, &retyped, RELIABLE);
    bora_qos strict = {.type_consistency = BORA_FORCE_TYPE_VALIDATION};
    bora_reader *careful = make_reader(make_topic(b->participant, "t", &retyped), strict);
    sim_run(sim, BORA_MS(2900));
    ASSERT_CONTAINS(diagnose(pair.reader, 1), "a lookup is under way");
    MUST(bora_writer_wait_matched(pair.writer, 1, BORA_MS(500)));
    const char *reason =
        "the writer's type is unchecked, since it did not supply its type within 3 s";
    ASSERT_CONTAINS(diagnose(pair.reader, 2), reason);
    ASSERT_CONTAINS(b->log, reason);
    ASSERT_CONTAINS(diagnose(careful, 1), "the reader forces type validation");

    lookups.drops_replies = false;
    cr_assert(
        SIM_UNTIL(sim, readers_of(pair.writer) + writers_of(pair.reader) == 0, BORA_SECONDS(2)));
    ASSERT_CONTAINS(diagnose(pair.reader, 1), "member 'count' differs");
}

SCENARIO(lookup, information_that_cannot_be_parsed_is_matched_by_name)
{
    sim->filter = watch;
    lookups.garbles_information = true;
    struct pair same = make_pair("t", &as_final_Base_type, &as_final_Base_type, RELIABLE);
    struct pair renamed = make_pair("u", &as_final_Base_type, &as_final_Twin_type, RELIABLE);
    MUST(bora_writer_wait_matched(same.writer, 1, BORA_MS(100)));
    ASSERT_CONTAINS(diagnose(same.reader, 2), "since its type information cannot be parsed");
    ASSERT_CONTAINS(
        diagnose(renamed.reader, 1),
        "the writer's type is as_final::Base and the reader's is as_final::Twin; names must match");
    cr_assert_eq(lookups.submessages, 0);
}

SCENARIO(lookup, matched_means_that_a_best_effort_sample_will_arrive)
{
    const bora_type *from = &as_appendable_WithOpen_type, *to = &as_appendable_WithOpenMore_type;
    for (unsigned round = 0; round < 90; round++) {
        sim->faults.loss = 0.3;
        bora_topic *topics[] = {make_topic(a->participant, "t", from),
                                make_topic(b->participant, "t", to)};
        bora_reader *reader = round % 3 == 0 ? make_reader(topics[1], BEST_EFFORT) : NULL;
        sim_run(sim, reader ? BORA_SECONDS(1) : 0);
        bora_writer *writer = make_writer(topics[0], BEST_EFFORT);
        sim_run(sim, round % 3 == 1 ? BORA_SECONDS(1) : 0);
        reader = reader ? reader : make_reader(topics[1], BEST_EFFORT);
        MUST(bora_writer_wait_matched(writer, 1, BORA_SECONDS(10)));
        sim->faults.loss = 0;
        MUST(bora_write(writer, &(as_appendable_WithOpen){{1}, 2}));
        MUST(bora_reader_wait(reader, BORA_MS(10)));
        as_appendable_WithOpenMore sample = {{9, 9}, 9};
        cr_assert_eq(bora_take(reader, &sample, NULL, 1), 1);
        cr_assert(sample.part.x == 1 && sample.part.y == 0 && sample.count == 2);
        MUST(bora_writer_delete(writer));
        MUST(bora_reader_delete(reader));
        sim_run(sim, BORA_SECONDS(1));
        cr_assert_eq(discovery_of(a)->learnt_memory + discovery_of(b)->learnt_memory, 0);
    }
    cr_assert_eq(sim_counter(a, "discovery.matched_by_name"), 0);
}

SCENARIO(lookup, a_reader_is_announced_once_the_writer_that_it_waited_for_has_gone)
{
    sim->filter = watch;
    lookups.drops_replies = true;
    bora_writer *other =
        make_writer(make_topic(a->participant, "t", &as_mutable_Gapped_type), RELIABLE);
    sim_run(sim, BORA_SECONDS(1));
    struct pair pair = make_pair("t", &as_mutable_Base_type, &as_mutable_Base_type, BEST_EFFORT);
    cr_assert_eq(bora_writer_wait_matched(pair.writer, 1, BORA_MS(100)), -ETIMEDOUT);
    MUST(bora_writer_delete(other));
    MUST(bora_writer_wait_matched(pair.writer, 1, BORA_MS(100)));
}

SCENARIO(lookup, recursive_and_large_types_are_looked_up)
{
    static char wide[2][4096 * 16];
    for (int side = 0; side < 2; side++) {
        char *end = stpcpy(wide[side], "@appendable struct T {");
        for (int i = 0; i < 4095 + side; i++)
            end += sprintf(end, "long m%d;", i);
        stpcpy(end, "};");
    }
    sim->faults.loss = 0.05;
    struct pair pairs[] = {
        make_pair("t", descriptor_in(wide[0]), descriptor_in(wide[1]), RELIABLE),
        make_pair(
            "u", descriptor_in("struct T; typedef sequence<T> S; @appendable struct T { S s; };"),
            descriptor_in("struct T; @appendable struct T { sequence<T> s; @optional T t; };"),
            RELIABLE)};
    for (size_t i = 0; i < BORA_LENGTH(pairs); i++)
        MUST(bora_writer_wait_matched(pairs[i].writer, 1, BORA_SECONDS(2)));
    cr_assert_eq(sim_counter(b, "discovery.matched_by_name"), 0);
}

SCENARIO(lookup, a_learnt_type_validates_samples_and_tells_instances_apart)
{
    bora_writer *writer =
        make_writer(make_topic(a->participant, "t", &as_mutable_Base_type), RELIABLE);
    static const bora_type raw = {
        .name = "as_mutable::Base", .keyed = true, .representation = BORA_XCDR2};
    bora_writer *untyped = make_writer(make_topic(a->participant, "t", &raw), RELIABLE);
    struct bora_remote_type type;
    cr_assert_eq(bora_fetch_remote_type(b->participant, bora_writer_guid(writer), 0, &type),
                 -ENOENT);
    sim_run(sim, BORA_MS(100));
    cr_assert_eq(bora_fetch_remote_type(b->participant, bora_writer_guid(untyped), 0, &type),
                 -ENODATA);
    cr_assert_eq(bora_fetch_remote_type(b->participant, bora_writer_guid(writer), 0, &type),
                 -ETIMEDOUT);
    MUST(bora_fetch_remote_type(b->participant, bora_writer_guid(writer), BORA_MS(100), &type));
    ASSERT_CONTAINS(idl_of(type.loaded.type), "@id(1) @key string<8> name;");

    const bora_type *descriptor;
    MUST(bora_interpret_type(type.loaded.model, type.loaded.type, &descriptor));
    bora_reader *reader = make_reader(make_topic(b->participant, "t", descriptor),
                                      (bora_qos){.reliability = BORA_RELIABLE});
    MUST(bora_writer_wait_matched(writer, 1, BORA_MS(100)));
    MUST(bora_writer_wait_matched(untyped, 1, BORA_MS(100)));
    for (int32_t i = 0; i < 6; i++)
        MUST(bora_write(writer, &(as_mutable_Base){.name = {(char)('a' + i % 2)}, .count = i}));
    MUST(bora_write_payload(untyped, "\0\x0b\0\0\xff\0\0\0", 8, BORA_TIMESTAMP_NOW));
    MUST(bora_dispose(writer, &(as_mutable_Base){.name = "b"}));
    sim_run(sim, BORA_MS(100));
    bora_loan loans[3];
    cr_assert_eq(bora_take_loans(reader, loans, 3), 2);
    cr_assert(loans[0].info.instance_state == BORA_ALIVE &&
              loans[1].info.instance_state == BORA_NOT_ALIVE_DISPOSED);
    cr_assert_eq(sim_counter(b, "reader.bad_payload"), 1);
    bora_return_loans(reader, loans, 2);
    sim_close_host(b);
    bora_model_destroy(type.loaded.model);
}

/* Its complete object is too large for a reply. */
SCENARIO(lookup, minimal_objects_will_do_if_complete_ones_do_not_come)
{
    static char idl[2][1000 * 256];
    for (int side = 0; side < 2; side++) {
        char *end = stpcpy(idl[side], "struct T {");
        for (int i = 0; i < 1000; i++)
            end += sprintf(end, "%s m%0200d;", side && i == 999 ? "float" : "long", i);
        stpcpy(end, "};");
    }
    struct pair pair = make_pair("t", descriptor_in(idl[0]), descriptor_in(idl[1]), RELIABLE);
    sim_run(sim, BORA_SECONDS(5));
    ASSERT_CONTAINS(diagnose(pair.reader, 1), "the writer has long name1_");
}

/* Other stacks ask for a list of dependencies first. */
SCENARIO(lookup, the_server_lists_dependencies)
{
    const bora_type_information *type = as_final_WithOpen_type.information;
    make_writer(make_topic(a->participant, "t", &as_final_WithOpen_type), RELIABLE);
    static struct bora_type_request request = {.count = 1};
    request.ids[0] = bora_own_object(type, 0)->id;
    uint8_t payload[256];
    size_t size = bora_type_request_encode(&request, payload);
    memcpy(payload + 84, &(uint32_t){0x05aafb31}, 4);
    struct bora_local_participant *local = sim_local(a);
    struct bora_change *reply;
    cr_assert(bora_xtypes.answer(payload, size, &local->metatraffic.prefix,
                                 &local->type_lookups.own_types, &reply));
    struct bora_loaded_type loaded;
    MUST(bora_type_load(type->library, request.ids, &loaded));
    cr_assert_eq(bora_load32(reply->payload + 32, true), 0x05aafb31);
    cr_assert_eq(bora_load32(reply->payload + 56, true), 1);
    cr_assert_arr_eq(reply->payload + 64, loaded.parts, 15);
    cr_assert_eq(bora_load32(reply->payload + 80, true),
                 bora_library_find(type->library, loaded.parts)->size);
    bora_model_destroy(loaded.model);
    free(reply);
}
