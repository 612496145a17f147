/* Truncated and corrupt packets are dropped and counted by reason, and nothing else is lost. */
#include "tests/sim/fixture.h"
#include "tests/sim/forge.h"

#define USER_PORT 7411

static struct pair pair;

static struct bora_submessage from_writer(enum bora_submessage_kind kind)
{
    return (struct bora_submessage){.kind = kind, .writer = sim_writer(pair.writer)->entity};
}

static struct bora_submessage data(uint64_t sequence)
{
    static const uint8_t probe[] = {0, 1, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    struct bora_submessage submessage = from_writer(BORA_DATA);
    submessage.data =
        (struct bora_data){.sequence = sequence, .payload = probe, .size = sizeof probe};
    return submessage;
}

static struct forged message_of(const struct bora_submessage *submessage)
{
    return forge_message(&sim_local(a)->metatraffic.prefix, submessage);
}

static void inject(const struct forged *message)
{
    sim_inject(b, a->port.ip, USER_PORT, message->bytes, message->size);
    sim_run(sim, BORA_US(10));
}

static void expect_count(const char *counter, struct forged message)
{
    uint64_t before = sim_counter(b, counter);
    inject(&message);
    cr_assert_eq(sim_counter(b, counter), before + 1, "%s", counter);
    cr_assert_eq(bora_reader_wait(pair.reader, 0), -ETIMEDOUT, "%s was delivered", counter);
}

static struct forged patched(struct bora_submessage submessage, size_t offset, uint8_t byte)
{
    struct forged message = message_of(&submessage);
    message.bytes[offset] = byte;
    return message;
}

static void expect_traffic_still_flows(void)
{
    MUST(probe_write(pair.writer, 0, 0, 0));
    MUST(bora_reader_wait(pair.reader, BORA_MS(1)));
}

SCENARIO(bad_packets, each_fault_has_its_counter)
{
    pair = matched_pair("t", RELIABLE, RELIABLE);
    expect_count("rtps.not_rtps", patched(data(1), 3, 'X'));
    expect_count("rtps.bad_version", patched(data(1), 4, 3));
    expect_count("rtps.truncated", patched(data(1), 22, 200));  /* octetsToNextHeader */
    expect_count("rtps.truncated", patched(data(1), 26, 200));  /* octetsToInlineQos */
    expect_count("rtps.bad_flags", patched(data(1), 21, 0x0d)); /* both data and key */
    expect_count("rtps.bad_inline_qos", patched(data(1), 21, 0x07));
    expect_count("rtps.bad_sequence", patched(data(1), 40, 0));
    expect_count("rtps.bad_sequence", patched(data(1), 39, 0x80));
    expect_count("rtps.unknown_submessage", patched(data(1), 20, 0x80));
    expect_count("rtps.unmatched",
                 patched(data(1), 19, ~sim_local(a)->metatraffic.prefix.bytes[11]));

    struct bora_submessage heartbeat = from_writer(BORA_HEARTBEAT);
    heartbeat.heartbeat = (struct bora_heartbeat){.first = 5, .last = 3};
    expect_count("rtps.bad_sequence", message_of(&heartbeat));
    struct bora_submessage fragment = data(1);
    fragment.kind = BORA_DATA_FRAG;
    fragment.data.first_fragment = 3;
    fragment.data.fragment_size = 16;
    fragment.data.sample_size = 32;
    expect_count("rtps.bad_fragment", message_of(&fragment));
    expect_traffic_still_flows();
}

SCENARIO(bad_packets, every_truncation_is_counted)
{
    pair = matched_pair("t", RELIABLE, RELIABLE);
    struct bora_submessage submessage = data(1);
    struct forged message = message_of(&submessage);
    for (message.size--; message.size > 0; message.size--)
        if (message.size != BORA_HEADER_SIZE) /* which is a whole, empty message */
            expect_count(message.size < 4 ? "rtps.not_rtps" : "rtps.truncated", message);
    expect_traffic_still_flows();
}

SCENARIO(bad_packets, what_came_before_a_fault_stands)
{
    pair = matched_pair("t", RELIABLE, RELIABLE);
    struct bora_submessage submessage = data(1);
    struct forged message = message_of(&submessage);
    message.size += 2;
    inject(&message);
    cr_assert_eq(sim_counter(b, "rtps.truncated"), 1);
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 1);
}

SCENARIO(bad_packets, an_unusable_sample_evicts_nothing_and_does_not_stall_the_stream)
{
    pair = matched_pair("t", RELIABLE, (bora_qos){.reliability = BORA_RELIABLE});
    struct bora_submessage good = data(1), too_short = data(2), too_large = data(3), next = data(4);
    too_short.data.size = 8;
    too_large.kind = BORA_DATA_FRAG;
    too_large.data.first_fragment = 1;
    too_large.data.fragment_size = 16;
    too_large.data.sample_size = BORA_MAX_SAMPLE_SIZE + 1;
    const struct bora_submessage *stream[] = {&good, &too_short, &too_large};
    for (size_t i = 0; i < BORA_LENGTH(stream); i++) {
        struct forged message = message_of(stream[i]);
        inject(&message);
    }
    cr_assert_eq(sim_counter(b, "reader.bad_payload"), 1);
    cr_assert_eq(sim_counter(b, "reader.too_large"), 1);
    struct probe probe;
    cr_assert(probe_take(pair.reader, &probe) && probe.info.sequence == 1);
    struct forged message = message_of(&next);
    inject(&message);
    cr_assert(probe_take(pair.reader, &probe) && probe.info.sequence == 4 && probe.info.lost == 2);
}

SCENARIO(bad_packets, a_dispose_neither_evicts_a_value_nor_is_taken_for_one)
{
    pair = matched_pair("t", RELIABLE, (bora_qos){.reliability = BORA_RELIABLE});
    bora_reader *watcher;
    MUST(bora_reader_create(make_topic(b->participant, "t", &Probe_type),
                            &(bora_reader_options){.instance_events = true}, &watcher));
    struct bora_submessage value = data(1), dispose = data(2);
    dispose.data.size = 8;
    dispose.data.traits = BORA_DISPOSED | BORA_KEY_ONLY;
    struct forged messages[] = {message_of(&value), message_of(&dispose)};
    inject(&messages[0]);
    inject(&messages[1]);
    cr_assert_eq(probe_take_in_order(pair.reader, &(uint32_t){0}), 1);
    struct probe first, second;
    cr_assert(probe_take(watcher, &first) && probe_take(watcher, &second));
    cr_assert(first.info.kind == BORA_SAMPLE_DATA && second.info.kind == BORA_SAMPLE_DISPOSED);
    cr_assert_arr_eq(first.info.key_hash, second.info.key_hash, BORA_KEY_HASH_SIZE);
}

SCENARIO(bad_packets, an_acknowledgement_of_what_was_never_written_is_ignored)
{
    pair = matched_pair("t", RELIABLE, RELIABLE);
    cut(a, b, true);
    MUST(probe_write(pair.writer, 0, 0, 0));
    struct bora_submessage acknack = from_writer(BORA_ACKNACK);
    acknack.reader = sim_reader(pair.reader)->entity;
    acknack.acknack = (struct bora_acknack){.missing.base = 100, .count = 1000, .final = true};
    struct forged message = message_of(&acknack);
    bora_emit_header(message.bytes, &sim_local(b)->metatraffic.prefix);
    sim_inject(a, b->port.ip, USER_PORT, message.bytes, message.size);
    cr_assert_eq(bora_writer_wait_acknowledged(pair.writer, BORA_MS(10)), -ETIMEDOUT);
    cr_assert_eq(sim_counter(a, "writer.bad_acknack"), 1);
    cut(a, b, false);
    MUST(bora_reader_wait(pair.reader, BORA_MS(100)));
}

SCENARIO(bad_packets, a_malformed_announcement_makes_no_proxy)
{
    pair = matched_pair("t", RELIABLE, RELIABLE);
    struct bora_submessage announcement = data(1);
    announcement.writer = BORA_ENTITY_SPDP_WRITER;
    struct forged message = message_of(&announcement);
    inject(&message);
    cr_assert_eq(sim_counter(b, "discovery.bad_announcement"), 1);
    cr_assert_eq(bora_participant_peers(b->participant, NULL, 0), 1);
}
