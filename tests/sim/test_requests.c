/* Sample identities, and request and reply. */
#include "tests/sim/fixture.h"

#define PATIENCE BORA_SECONDS(30)

static const bora_sample_identities both = {{{{1, 2, 3}}, UINT64_C(5) << 32 | 6}, {{{9, 8}}, 7}};

static void expect_identities(bora_reader *reader, const bora_sample_identities *expected,
                              uint64_t sequence)
{
    bora_loan loan;
    MUST(bora_reader_wait(reader, PATIENCE));
    cr_assert_eq(bora_take_loans(reader, &loan, 1), 1);
    if (loan.payload)
        probe_read(&loan);
    bora_sample_identities got = bora_loan_identities(&loan);
    cr_assert_arr_eq(&got, expected, sizeof got);
    cr_assert_eq(loan.info.sequence, sequence);
    bora_return_loans(reader, &loan, 1);
}

static bool drop_a_third(const struct sim_crossing *crossing, void *argument)
{
    (void)argument;
    return is_user_data(crossing) && sim_below(sim, 3) == 0;
}

SCENARIO(identities, go_with_repairs_fragments_events_and_history)
{
    bora_qos durable = RELIABLE;
    durable.durability = BORA_TRANSIENT_LOCAL;
    bora_writer *writer = probe_writer(a->participant, "t", durable);
    const bora_sample_identities each[] = {
        both, {.related = both.related}, {.original = both.original}};
    for (uint32_t i = 0; i < 12; i++) {
        Probe probe = probe_make(0, i, i % 4 * 700 + (i > 8) * 50000);
        uint64_t sequence;
        MUST(bora_write_with(writer, &probe, BORA_TIMESTAMP_NOW, &each[i % 3], &sequence));
        cr_assert_eq(sequence, i + 1);
        Probe_free(&probe);
    }
    MUST(probe_write(writer, 0, 12, 0));
    bora_loan event = {.key = "\0\1\0\0\0\0\0", .key_size = 8, .info.kind = BORA_SAMPLE_DISPOSED};
    MUST(bora_write_event_with(writer, &event, &both, NULL));

    sim->filter = drop_a_third;
    struct sim_host *hosts[] = {a, b};
    for (int host = 0; host < 2; host++) {
        bora_reader *reader =
            probe_reader_with(hosts[host]->participant, "t",
                              (bora_reader_options){.qos = durable, .instance_events = true});
        for (uint32_t i = 0; i < 12; i++)
            expect_identities(reader, &each[i % 3], i + 1);
        expect_identities(reader, &(bora_sample_identities){0}, 13);
        expect_identities(reader, &both, 14);
    }
}

static bora_requester *make_requester(struct sim_host *host)
{
    bora_requester *requester;
    MUST(bora_requester_create(make_topic(host->participant, "ask", &Probe_type),
                               make_topic(host->participant, "answer", &Probe_type), NULL,
                               &requester));
    return requester;
}

static bora_replier *make_replier(struct sim_host *host)
{
    bora_replier *replier;
    MUST(bora_replier_create(make_topic(host->participant, "ask", &Probe_type),
                             make_topic(host->participant, "answer", &Probe_type), NULL, &replier));
    return replier;
}

static void answer(bora_replier *replier)
{
    Probe probe = {0};
    bora_request_id id;
    MUST(bora_take_request(replier, &probe, &id, PATIENCE));
    probe.number *= 2;
    MUST(bora_send_reply(replier, &id, &probe, PATIENCE));
}

static void expect_reply(bora_requester *requester, uint64_t sequence, uint32_t number)
{
    Probe probe = {0};
    uint64_t answered;
    MUST(bora_take_reply(requester, &probe, &answered, PATIENCE));
    cr_assert(answered == sequence && probe.number == number);
}

static bool hide_readers_of_a(const struct sim_crossing *crossing, void *argument)
{
    (void)argument;
    return crossing->from == a && crossing->submessage->writer == BORA_ENTITY_SUBSCRIPTIONS_WRITER;
}

SCENARIO(requests, the_first_reply_waits_for_its_own_reader)
{
    bora_replier *replier = make_replier(b);
    bora_requester *earlier = make_requester(a);
    sim_run(sim, BORA_MS(100));
    sim->filter = hide_readers_of_a;
    bora_requester *requester = make_requester(a);
    uint64_t sequence;
    MUST(bora_send_request(requester, &(Probe){.number = 4}, &sequence, PATIENCE));
    Probe probe = {0};
    bora_request_id id;
    MUST(bora_take_request(replier, &probe, &id, PATIENCE));
    cr_assert_eq(bora_send_reply(replier, &id, &probe, BORA_MS(200)), -ETIMEDOUT);
    sim->filter = NULL;
    MUST(bora_send_reply(replier, &id, &probe, PATIENCE));
    expect_reply(requester, sequence, 4);
    cr_assert_eq(bora_take_reply(earlier, &probe, NULL, BORA_MS(10)), -ETIMEDOUT);
}

SCENARIO(requests, each_requester_gets_only_its_own_replies)
{
    bora_replier *replier = make_replier(b);
    bora_requester *requesters[] = {make_requester(a), make_requester(a), make_requester(b)};
    sim->filter = drop_a_third;
    for (uint32_t i = 0; i < 30; i++)
        MUST(bora_send_request(requesters[i % 3], &(Probe){.number = i}, NULL, PATIENCE));
    for (uint32_t i = 0; i < 30; i++)
        answer(replier);
    for (uint32_t i = 0; i < 30; i++)
        expect_reply(requesters[i % 3], i / 3 + 1, 2 * i);
    MUST(bora_requester_delete(requesters[0]));
    cr_assert_eq(bora_take_reply(requesters[0], &(Probe){0}, NULL, PATIENCE), -EIDRM);
}

SCENARIO(requests, a_call_says_why_it_failed_and_never_takes_a_late_reply)
{
    bora_requester *requester = make_requester(a);
    Probe reply = {0};
    probe_reader(b->participant, "ask", RELIABLE); /* it only listens, so it is no replier */
    cr_assert_eq(bora_call(requester, &(Probe){0}, &reply, BORA_MS(200)), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), "no replier was found");
    bora_replier *replier = make_replier(b);
    cr_assert_eq(bora_call(requester, &(Probe){.number = 1}, &reply, BORA_MS(200)), -ETIMEDOUT);
    answer(replier);
    cr_assert_eq(bora_call(requester, &(Probe){.number = 2}, &reply, BORA_MS(200)), -ETIMEDOUT);
    ASSERT_CONTAINS(bora_last_error(), "no reply came");
    cr_assert_eq(reply.number, 0);
}

SCENARIO(requests, a_loan_keeps_the_whole_replier)
{
    bora_requester *requester = make_requester(a);
    bora_replier *replier = make_replier(b);
    bora_reader *reader = bora_replier_reader(replier);
    for (uint32_t i = 0; i < 2; i++)
        MUST(bora_send_request(requester, &(Probe){.number = i}, NULL, PATIENCE));
    bora_loan loan;
    MUST(bora_reader_wait(reader, PATIENCE));
    cr_assert_eq(bora_take_loans(reader, &loan, 1), 1);
    cr_assert_eq(bora_replier_delete(replier), -EBUSY);
    bora_return_loans(reader, &loan, 1);
    answer(replier);
    expect_reply(requester, 2, 2);
    MUST(bora_replier_delete(replier));
    cr_assert_eq(bora_is_enabled(BORA_ENTITY(reader)), -EIDRM);
}

SCENARIO(requests, a_replier_can_crash_and_start_again)
{
    bora_requester *requester = make_requester(a);
    make_replier(b);
    MUST(bora_requester_wait_replier(requester, PATIENCE));
    sim_crash_host(b);
    sim_start_host(b, NULL);
    bora_replier *replier = make_replier(b);
    Probe probe = {0};
    cr_assert_eq(bora_call(requester, &probe, &probe, BORA_FOREVER), -EPIPE);
    bora_request_id id;
    bora_take_request(replier, &probe, &id, BORA_NO_WAIT); /* if it was matched in time */
    uint64_t sequence;
    MUST(bora_send_request(requester, &(Probe){.number = 3}, &sequence, PATIENCE));
    answer(replier);
    expect_reply(requester, sequence, 6);
}

SCENARIO(requests, a_requester_that_has_gone_holds_up_no_other)
{
    bora_replier *replier = make_replier(b);
    bora_requester *leaver = make_requester(a), *stayer = make_requester(b);
    make_requester(a);
    Probe probe = {0};
    bora_request_id id;
    MUST(bora_send_request(leaver, &probe, NULL, PATIENCE));
    MUST(bora_take_request(replier, &probe, &id, PATIENCE));
    MUST(bora_requester_delete(leaver));
    sim_run(sim, BORA_MS(10));
    cr_assert_eq(bora_send_reply(replier, &id, &probe, BORA_FOREVER), -EPIPE);

    sim_crash_host(a);
    for (uint32_t i = 1; i <= 10000; i++) { /* more than a default window holds */
        MUST(bora_send_request(stayer, &(Probe){.number = i}, NULL, PATIENCE));
        answer(replier);
        expect_reply(stayer, i, 2 * i);
    }
}
