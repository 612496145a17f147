/* The parser against bytes written out from the standard, and against its own emitter. */
#include "engine/wire/announcement.h"
#include "engine/wire/emit.h"
#include "engine/wire/parse.h"
#include "tests/support/check.h"

#include <criterion/criterion.h>

#define PREFIX 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
#define HEADER 'R', 'T', 'P', 'S', 2, 5, 1, 16, PREFIX
#define READER 0, 0, 1, 7
#define WRITER 0, 0, 2, 2
#define BE(n) (n) >> 24, (n) >> 16 & 255, (n) >> 8 & 255, (n)&255

static uint64_t seed = 1;
static struct bora_parser parser;
static struct bora_envelope envelope;
static struct bora_submessage parsed;

static uint32_t below(uint32_t bound)
{
    bora_assume(bound > 0);
    return (uint32_t)(bora_random(&seed) % bound);
}

static void start(const uint8_t *message, size_t size)
{
    CHECK(bora_parse_header(&parser, &envelope, message, size) == BORA_PARSED);
}

static void next_is(enum bora_submessage_kind kind)
{
    cr_assert_eq(bora_parse_next(&parser, &envelope, &parsed), BORA_PARSED);
    cr_assert_eq(parsed.kind, kind);
    cr_assert(parsed.reader == 0x107 && parsed.writer == 0x202);
}

Test(wire, big_endian_submessages_are_read)
{
    // clang-format off
    static const uint8_t message[] = {
        HEADER,
        0x09, 0, 0, 8,  BE(5u), BE(0x80000000u),
        0x15, 6, 0, 52, 0, 0, 0, 16, READER, WRITER, BE(1u), BE(2u),
            0, 0x71, 0, 4, 0, 0, 0, 2,  0x80, 0x01, 0, 8, BE(0u), BE(0u),  0, 1, 0, 0,
            0, 0, 0, 0, BE(42u),
        0x07, 2, 0, 28, READER, WRITER, BE(0u), BE(3u), BE(0u), BE(9u), BE(77u),
        0x06, 0, 0, 28, READER, WRITER, BE(0u), BE(4u), BE(3u), BE(0xbfffffffu), BE(8u),
        0x08, 0, 0, 32, READER, WRITER, BE(0u), BE(2u), BE(0u), BE(6u), BE(2u), BE(0x40000000u),
        0x12, 0, 0, 32, READER, WRITER, BE(0u), BE(7u), BE(10u), BE(1u), BE(0x80000000u), BE(1u),
        0x13, 0, 0, 24, READER, WRITER, BE(0u), BE(7u), BE(12u), BE(1u),
        0x16, 0, 0, 40, 0, 0, 0, 28, READER, WRITER, BE(0u), BE(7u), BE(3u), 0, 2, 0, 4, BE(13u),
            'l', 'a', 's', 't', '!', 0, 0, 0,
    };
    // clang-format on
    start(message, sizeof message);
    cr_assert_eq(envelope.vendor, BORA_VENDOR_CYCLONE);
    next_is(BORA_DATA);
    cr_assert_eq(envelope.timestamp.ns, 5500000000);
    cr_assert_eq(parsed.data.sequence, 0x100000002);
    cr_assert(parsed.data.traits == BORA_UNREGISTERED && parsed.data.size == 8);
    cr_assert_eq(parsed.data.payload[7], 42);
    next_is(BORA_HEARTBEAT);
    cr_assert(parsed.heartbeat.first == 3 && parsed.heartbeat.last == 9);
    cr_assert(parsed.heartbeat.count == 77 && parsed.heartbeat.final);
    next_is(BORA_ACKNACK);
    cr_assert(parsed.acknack.missing.base == 4 && parsed.acknack.count == 8);
    cr_assert_eq(parsed.acknack.missing.words[0], 0xa0000000, "bits past the length are dropped");
    next_is(BORA_GAP);
    cr_assert(parsed.gap.first == 2 && bora_set_next(&parsed.gap.set, 0) == 7);
    next_is(BORA_NACK_FRAG);
    cr_assert(parsed.nack_frag.sequence == 7 && bora_set_next(&parsed.nack_frag.missing, 0) == 10);
    next_is(BORA_HEARTBEAT_FRAG);
    cr_assert_eq(parsed.heartbeat_frag.last_fragment, 12);
    next_is(BORA_DATA_FRAG);
    cr_assert(parsed.data.first_fragment == 3 && parsed.data.size == 5);
    cr_assert_eq(bora_parse_next(&parser, &envelope, &parsed), BORA_PARSE_END);
}

Test(wire, the_receiver_follows_the_standards_rules)
{
    // clang-format off
    static const uint8_t message[] = {
        HEADER,
        0x00, 0, 0, 4,  BE(0u),                         /* a later version's submessage */
        0x80, 0, 0, 4,  BE(0u),                         /* a vendor's */
        0x01, 0, 0, 0,                                  /* PAD, where 0 is a real length */
        0x09, 0, 0, 8,  BE(5u), BE(0u),
        0x0c, 0, 0, 20, BE(0u), 2, 1, 1, 15, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9,
        0x0d, 0, 0, 8,  BE(0xc0000209u), BE(7410u),
        0x0f, 2, 0, 8,  BE(0u), BE(0u),
        0x0e, 0, 0, 12, PREFIX,
        0x07, 0, 0, 32, READER, WRITER, BE(0u), BE(1u), BE(0u), BE(0u), BE(1u), BE(0u), /* longer */
        0x0e, 0, 0, 12, BE(0u), BE(0u), BE(0u),
        0x09, 0, 0, 8,  BE(6u), BE(0u),
        0x09, 2, 0, 0,
        0x15, 6, 0, 0,  0, 0, 0, 20, READER, WRITER, BE(0u), BE(1u), BE(0u), /* to the end */
            0x40, 0x99, 0, 0,  0, 1, 0, 0,  0, 0, 0, 0, 'x',
    };
    // clang-format on
    start(message, sizeof message);
    next_is(BORA_HEARTBEAT);
    cr_assert_eq(parser.skipped, 2);
    cr_assert(envelope.source.bytes[0] == 9 && envelope.vendor == BORA_VENDOR_FAST_DDS);
    cr_assert_eq(envelope.timestamp.ns, BORA_NO_TIMESTAMP.ns, "INFO_SRC forgets the timestamp");
    cr_assert(envelope.directed && envelope.destination.bytes[11] == 12);
    next_is(BORA_DATA);
    cr_assert(!envelope.directed && bora_same(envelope.timestamp, BORA_NO_TIMESTAMP));
    cr_assert(parsed.data.size == 5 && parsed.data.traits == BORA_NOT_UNDERSTOOD);
}

static struct bora_number_set random_set(void)
{
    struct bora_number_set set = {.base = 1 + below(1000)};
    for (uint32_t count = below(10); count > 0; count--)
        bora_set_add(&set, set.base + below(BORA_SET_SPAN));
    return set;
}

static struct bora_submessage random_submessage(void)
{
    static const uint8_t payload[64] = {0, 1, 0, 0, 5, 6, 7};
    static const enum bora_submessage_kind kinds[] = {
        BORA_DATA, BORA_DATA_FRAG, BORA_HEARTBEAT,     BORA_ACKNACK,
        BORA_GAP,  BORA_NACK_FRAG, BORA_HEARTBEAT_FRAG};
    struct bora_submessage made = {
        .kind = kinds[below(7)], .reader = below(~0u), .writer = below(~0u)};
    uint64_t sequence = 1 + (bora_random(&seed) >> (3 + below(60)));
    if (made.kind == BORA_HEARTBEAT)
        made.heartbeat = (struct bora_heartbeat){sequence, sequence - 1 + below(9), below(99),
                                                 below(2), below(2)};
    else if (made.kind == BORA_ACKNACK)
        made.acknack = (struct bora_acknack){random_set(), below(99), below(2)};
    else if (made.kind == BORA_GAP)
        made.gap = (struct bora_gap){sequence, random_set()};
    else if (made.kind == BORA_NACK_FRAG)
        made.nack_frag = (struct bora_nack_frag){sequence, random_set(), below(99)};
    else if (made.kind == BORA_HEARTBEAT_FRAG)
        made.heartbeat_frag = (struct bora_heartbeat_frag){sequence, 1 + below(99), below(99)};
    else
        made.data = (struct bora_data){sequence,
                                       payload,
                                       4 + 4 * below(16),
                                       below(16) | (below(2) ? BORA_IN_SET : 0) |
                                           (below(2) ? BORA_HAS_WRITE_TIME : 0),
                                       {{1, 2}},
                                       sequence,
                                       1 + below(9),
                                       4,
                                       400,
                                       (bora_steady_time){below(~0u)}};
    return made;
}

static size_t emit_message(uint8_t *message, const struct bora_submessage *submessage)
{
    uint8_t *end =
        bora_emit(bora_emit_header(message, &(struct bora_prefix){{PREFIX}}), submessage);
    CHECK((size_t)(end - message) == BORA_HEADER_SIZE + bora_submessage_size(submessage));
    return (size_t)(end - message);
}

Test(wire, what_is_emitted_parses_to_the_same)
{
    for (int i = 0; i < 20000; i++) {
        uint8_t first[256], second[256];
        struct bora_submessage made = random_submessage();
        size_t size = emit_message(first, &made);
        start(first, size);
        CHECK(bora_parse_next(&parser, &envelope, &parsed) == BORA_PARSED, "case %d", i);
        CHECK(emit_message(second, &parsed) == size && memcmp(first, second, size) == 0, "case %d",
              i);
    }
}

/* In an allocation of its exact size, so that ASan sees any overrun. */
static uint8_t *mangle(const uint8_t *bytes, size_t *size)
{
    *size = below(4) ? *size : 1 + below((uint32_t)*size);
    bora_assume(*size > 0);
    uint8_t *copy = memcpy(malloc(*size), bytes, *size);
    for (uint32_t count = below(4); count > 0; count--)
        copy[below((uint32_t)*size)] = (uint8_t)(below(2) ? below(256) : below(8));
    return copy;
}

Test(wire, a_mangled_message_never_yields_bytes_outside_it)
{
    size_t accepted = 0, refused = 0;
    for (int i = 0; i < 200000; i++) {
        uint8_t original[256];
        struct bora_submessage made = random_submessage();
        size_t size = emit_message(original, &made);
        uint8_t *message = mangle(original, &size);
        enum bora_parse_result result = bora_parse_header(&parser, &envelope, message, size);
        while (result == BORA_PARSED &&
               (result = bora_parse_next(&parser, &envelope, &parsed)) == BORA_PARSED)
            if (parsed.kind == BORA_DATA || parsed.kind == BORA_DATA_FRAG)
                CHECK(parsed.data.payload + parsed.data.size <= message + size, "case %d", i);
        *(result == BORA_PARSE_END ? &accepted : &refused) += 1;
        free(message);
    }
    cr_assert(accepted > 1000 && refused > 1000);
}

Test(wire, timestamps_survive_to_the_nanosecond)
{
    for (int i = 0; i < 200000; i++) {
        uint8_t bytes[8];
        int64_t time = (int64_t)(bora_random(&seed) % BORA_LAST_TIMESTAMP);
        bora_time_store(bytes, time);
        CHECK(bora_time_load(bytes, true) == time);
        uint64_t truncated = bora_load32(bytes + 4, true) * BORA_SECOND >> 32;
        CHECK(truncated == (uint64_t)time % BORA_SECOND, "a peer that truncates sees another time");
    }
}

Test(wire, a_big_endian_announcement_is_read_past_what_is_unknown)
{
    // clang-format off
    static const uint8_t payload[] = {
        0, 2, 0, 0,
        0x80, 0x50, 0, 4, BE(1u),                                   /* a vendor's own */
        0, 0x32, 0, 24, BE(16u), BE(7410u), BE(1u), BE(2u), BE(3u), BE(4u), /* of an unknown kind */
        0, 0x32, 0, 24, BE(1u), BE(7412u), BE(0u), BE(0u), BE(0u), 192, 0, 2, 9,
        0, 0x50, 0, 16, PREFIX, 0, 0, 1, 0xc1,
        0, 0x02, 0, 8, BE(3u), BE(0x40000000u),
        0, 0x01, 0, 0,
    };
    // clang-format on
    struct bora_participant_data data;
    cr_assert(bora_participant_data_decode(payload, sizeof payload, NULL, &data));
    cr_assert_eq(data.metatraffic_unicast.count, 1);
    cr_assert_eq(data.metatraffic_unicast.addresses[0].ip, 0xc0000209);
    cr_assert_eq(data.metatraffic_unicast.addresses[0].port, 7412);
    cr_assert(data.lease == 3250000000 && data.prefix.bytes[11] == 12);
    cr_assert_not(bora_participant_data_decode(payload, sizeof payload - 4, NULL, &data),
                  "no sentinel");
}

Test(wire, an_endpoint_announcement_round_trips_and_survives_mangling)
{
    struct bora_endpoint_data made = {.guid = {{{PREFIX}}, 0x102},
                                      .topic_name = "rt/imu",
                                      .type_name = "Imu",
                                      .qos = {.reliable = true,
                                              .ordered_access = true,
                                              .durability = 1,
                                              .liveliness = 2,
                                              .ownership = 1,
                                              .destination_order = 1,
                                              .access_scope = 1,
                                              .depth = 7,
                                              .representations = BORA_REPRESENTS_XCDR2,
                                              .max_blocking_time = 100 * BORA_MILLISECOND,
                                              .deadline = 2000001,
                                              .latency_budget = 5,
                                              .liveliness_lease = BORA_INFINITE,
                                              .partitions = "left\0\0r*",
                                              .partitions_size = 9},
                                      .unicast = {1, {{0xc0000201, 7411}}}},
                              decoded;
    uint8_t first[512], second[512];
    char partitions[BORA_MAX_PARTITION_BYTES];
    size_t size = bora_endpoint_data_encode(&made, first, sizeof first);
    cr_assert(bora_endpoint_data_decode(first, size, NULL, true, &decoded, partitions));
    cr_assert_eq(bora_endpoint_data_encode(&decoded, second, sizeof second), size);
    cr_assert_arr_eq(first, second, size);
    cr_assert(decoded.qos.deadline == 2000001 && decoded.qos.partitions_size == 9);
    cr_assert_eq(bora_endpoint_data_encode(&made, second, size - 1), 0);
    cr_assert_not(bora_endpoint_data_decode(first, size, NULL, false, &decoded, partitions));

    for (int i = 0; i < 100000; i++) {
        size_t mangled_size = size;
        uint8_t *payload = mangle(first, &mangled_size);
        if (bora_endpoint_data_decode(payload, mangled_size, NULL, true, &decoded, partitions))
            CHECK(strlen(decoded.topic_name) + strlen(decoded.type_name) < mangled_size);
        free(payload);
    }
}

static void expect_same_sample(const struct bora_submessage *one,
                               const struct bora_submessage *other)
{
    CHECK(one->kind == other->kind && one->reader == other->reader && one->writer == other->writer);
    CHECK(one->data.sequence == other->data.sequence && one->data.traits == other->data.traits);
    CHECK(one->data.payload == other->data.payload && one->data.size == other->data.size);
}

Test(wire, the_short_path_takes_only_what_the_full_parser_reads_the_same)
{
    unsigned taken = 0;
    for (int i = 0; i < 200000; i++) {
        uint8_t message[128], *end = bora_emit_header(message, &(struct bora_prefix){{PREFIX}});
        if (below(2))
            end = bora_emit_info_ts(end, (bora_wall_time){(int64_t)(bora_random(&seed) >> 3)});
        struct bora_data data = {1 + below(9), (const uint8_t[16]){0}, 4 * below(5)};
        size_t size = (size_t)(bora_emit_data(end, below(9), below(9), &data) - message);
        for (uint32_t damage = below(3); damage > 0; damage--)
            message[BORA_HEADER_SIZE + below((uint32_t)size - BORA_HEADER_SIZE)] ^= 1 << below(8);
        start(message, size - (below(4) ? 0 : below(8)));
        struct bora_parser full = parser;
        struct bora_envelope full_envelope = envelope;
        struct bora_submessage expected;
        if (!bora_parse_plain_sample(&parser, &envelope, &parsed))
            continue;
        taken++;
        CHECK(bora_parse_any(&full, &full_envelope, &expected) == BORA_PARSED, "case %d", i);
        CHECK(parser.current == full.current && parser.next == full.next &&
                  bora_same(envelope.timestamp, full_envelope.timestamp),
              "case %d", i);
        expect_same_sample(&parsed, &expected);
    }
    cr_assert_gt(taken, 50000);
}

static struct bora_vendor vendor_of(uint16_t id, struct bora_participant_data sent)
{
    uint8_t payload[512];
    struct bora_participant_data received;
    sent.prefix.bytes[5] = 1;
    sent.lease = BORA_SECOND;
    cr_assert(bora_participant_data_decode(
        payload, bora_participant_data_encode(&sent, payload, sizeof payload), NULL, &received));
    return bora_vendor_find(id, received.release);
}

Test(vendor, an_unknown_id_alone_is_not_bora)
{
    struct bora_participant_data first_release = {.builtin_endpoints = 0xfc3f,
                                                  .process = {"host", "program", 1}};
    cr_assert(vendor_of(BORA_VENDOR_UNKNOWN, first_release).traits & BORA_PEER_IS_BORA);
    cr_assert(vendor_of(BORA_VENDOR_ID, (struct bora_participant_data){0}).traits &
              BORA_PEER_IS_BORA);
    struct bora_participant_data others[] = {{.builtin_endpoints = 0xfc3f},
                                             {.process = first_release.process}};
    for (size_t i = 0; i < BORA_LENGTH(others); i++) {
        struct bora_vendor vendor = vendor_of(BORA_VENDOR_UNKNOWN, others[i]);
        cr_assert(!vendor.name && !vendor.traits);
    }
}

Test(vendor, a_release_counts_only_for_its_own_vendor)
{
    struct bora_release_hints hints = {.cyclone = BORA_RELEASE(0, 10), .bora_0_1 = true};
    cr_assert(bora_vendor_find(BORA_VENDOR_CYCLONE, hints).traits & BORA_PEER_FLATTENS_KEYS);
    cr_assert_eq(bora_vendor_find(0x0101, hints).traits, 0);
    hints.cyclone = BORA_RELEASE(11, 0);
    cr_assert_not(bora_vendor_find(BORA_VENDOR_CYCLONE, hints).traits & BORA_PEER_FLATTENS_KEYS);
}
