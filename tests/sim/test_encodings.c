/* A writer whose readers need different encodings. Every host is Bora, so two of them are made to
 * take each other for another stack. */
#include "encoded_types.h"
#include "engine/discovery/proxy_participant.h"
#include "tests/sim/fixture.h"

#define SETTLING_TIME BORA_MS(500)
#define ASTRAL 0x1f600
#define PADDED_XCDR2_SIZE 44

static struct bora_vendor *vendor_seen_by(struct sim_host *host, struct sim_host *peer)
{
    const struct bora_prefix *prefix = &sim_local(peer)->metatraffic.prefix;
    cr_assert(SIM_UNTIL(sim, bora_proxy_participant_find(sim_local(host), prefix), SETTLING_TIME));
    return &bora_proxy_participant_find(sim_local(host), prefix)->vendor;
}

static void use_short_wchars_with_b(void)
{
    vendor_seen_by(a, b)->encoding = BORA_WIDE_STANDARD;
    vendor_seen_by(b, a)->encoding = BORA_WIDE_STANDARD;
}

static bora_reader *letter_reader(struct sim_host *host)
{
    bora_reader *reader = make_reader(make_topic(host->participant, "t", &Letter_type), RELIABLE);
    sim_run(sim, SETTLING_TIME);
    return reader;
}

static void write_letter(bora_writer *writer, wchar_t letter)
{
    MUST(Letter_write(writer, &(Letter){letter}));
    sim_run(sim, BORA_US(200));
}

/* Returns how many samples were lost before it. */
static uint32_t expect_letter(bora_reader *reader, wchar_t letter)
{
    Letter sample = {0};
    bora_sample_info info;
    cr_assert_eq(Letter_take(reader, &sample, &info, 1), 1);
    cr_assert_eq(sample.letter, letter);
    return info.lost;
}

SCENARIO(encodings, multicast_is_used_only_while_its_readers_agree)
{
    use_short_wchars_with_b();
    bora_writer *writer = make_writer(make_topic(a->participant, "t", &Letter_type), RELIABLE);
    bora_reader *alike[] = {letter_reader(sim_add_host(sim, NULL)),
                            letter_reader(sim_add_host(sim, NULL))};
    bora_reader *other = NULL;
    struct sedp_block seen;
    for (wchar_t letter = 'a'; letter <= 'c'; letter++) {
        if (letter == 'b')
            other = letter_reader(b);
        seen = (struct sedp_block){0};
        block_sedp(&seen);
        write_letter(writer, letter);
        for (unsigned i = 0; i < BORA_LENGTH(alike); i++) {
            expect_letter(alike[i], letter);
            cr_assert_eq(seen.unicast_data[2 + i], other != NULL);
            cr_assert_eq(seen.multicast_data[2 + i], other == NULL);
        }
        if (other) {
            expect_letter(other, letter);
            MUST(bora_reader_delete(other));
            other = NULL;
            sim_run(sim, SETTLING_TIME);
        }
    }
    sim->filter = NULL;
}

static bool drop_one_gap(const struct sim_crossing *crossing, void *argument)
{
    bool *pending = argument;
    bool drops = *pending && crossing->submessage->kind == BORA_GAP &&
                 !bora_entity_is_builtin(crossing->submessage->writer);
    *pending &= !drops;
    return drops;
}

SCENARIO(encodings, a_value_that_a_reader_cannot_hold_is_a_gap_for_it_alone)
{
    use_short_wchars_with_b();
    bora_writer *writer = make_writer(make_topic(a->participant, "t", &Letter_type), RELIABLE);
    bora_reader *narrow = letter_reader(b), *wide = letter_reader(sim_add_host(sim, NULL));
    static bool pending;
    sim->filter = drop_one_gap;
    sim->filter_argument = &pending;
    for (int is_lost = 0; is_lost <= 1; is_lost++) {
        pending = is_lost;
        write_letter(writer, ASTRAL);
        cr_assert_not(pending);
        write_letter(writer, 'a');
        MUST(bora_writer_wait_acknowledged(writer, BORA_MS(5)));
        expect_letter(wide, ASTRAL);
        cr_assert_eq(expect_letter(wide, 'a'), 0);
        cr_assert_eq(expect_letter(narrow, 'a'), 1);
        cr_assert_gt(sim_counter(a, "writer.unconvertible"), (uint64_t)is_lost);
    }
    cr_assert_eq(sim_counter(b, "reader.bad_payload"), 0);
}

SCENARIO(encodings, a_reader_of_xcdr1_makes_no_sample_too_large_to_write)
{
    vendor_seen_by(a, b)->traits |= BORA_PEER_PREFERS_XCDR1;
    bora_qos tight = RELIABLE;
    tight.max_samples = 8;
    tight.max_payload_size = PADDED_XCDR2_SIZE;
    bora_writer *writer = make_writer(make_topic(a->participant, "t", &Padded_type), tight);
    Padded samples[] = {{.f = 1}, {.f = 2}, {.f = 3}};
    MUST(Padded_write(writer, samples));

    bora_reader *reader = make_reader(make_topic(b->participant, "t", &Padded_type), RELIABLE);
    sim_run(sim, SETTLING_TIME);
    cr_assert_eq(bora_writer_representation(writer), BORA_XCDR1);
    MUST(Padded_write(writer, samples));
    cr_assert_eq(bora_write_many(writer, samples + 1, 2, BORA_TIMESTAMP_NOW), 2);
    sim_run(sim, BORA_MS(1));
    Padded taken[4] = {0};
    cr_assert_eq(Padded_take(reader, taken, NULL, 4), 3);
    for (unsigned i = 0; i < BORA_LENGTH(samples); i++)
        cr_assert_eq(taken[i].f, samples[i].f);
}

SCENARIO(encodings, a_payload_in_xcdr1_is_converted_for_readers_that_were_offered_xcdr2)
{
    bora_topic *topic = make_topic(a->participant, "t", &Padded_type);
    bora_writer *writer = make_writer(topic, RELIABLE);
    bora_reader *readers[] = {make_reader(topic, RELIABLE),
                              make_reader(make_topic(b->participant, "t", &Padded_type), RELIABLE)};
    sim_run(sim, SETTLING_TIME);
    const Padded sample = {.a = 1, .f = 2};
    uint8_t payload[64];
    size_t size = Padded_type.measure(&sample, BORA_XCDR1);
    Padded_type.encode(&sample, BORA_XCDR1, payload, size, (uint8_t[16]){0});
    MUST(bora_write_payload(writer, payload, size, BORA_TIMESTAMP_NOW));
    sim_run(sim, BORA_MS(1));
    for (unsigned i = 0; i < BORA_LENGTH(readers); i++) {
        Padded taken = {0};
        cr_assert_eq(Padded_take(readers[i], &taken, NULL, 1), 1);
        cr_assert(taken.a == sample.a && taken.f == sample.f);
    }
}

SCENARIO(encodings, a_converted_copy_is_not_lent_to_readers)
{
    bora_topic *topic = make_topic(a->participant, "t", &Bulk_type);
    bora_writer *writer = make_writer(topic, RELIABLE);
    bora_reader *reader = make_reader(topic, RELIABLE);
    sim_run(sim, BORA_MS(1));
    static Bulk sample;
    static uint8_t payload[4 + sizeof sample];
    for (int number = 1; number <= 3; number++) {
        memset(&sample, number, sizeof sample);
        Bulk_type.encode(&sample, BORA_XCDR1, payload, sizeof payload, (uint8_t[16]){0});
        MUST(bora_write_payload(writer, payload, sizeof payload, BORA_TIMESTAMP_NOW));
        sim_run(sim, BORA_MS(1));
    }
    for (int number = 1; number <= 3; number++) {
        cr_assert_eq(Bulk_take(reader, &sample, NULL, 1), 1);
        cr_assert_eq(sample.bytes[sizeof sample - 1], number);
    }
}
