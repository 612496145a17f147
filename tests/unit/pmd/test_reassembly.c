#include "tests/unit/pmd/random.h"
#include "tests/unit/pmd/rig.h"

TestSuite(reassembly, .init = rig_open, .fini = rig_close);

static uint8_t udp[UINT16_MAX];
static unsigned seed = 1;

/* Sizes here include the UDP header. */
static void make_packet(uint32_t size)
{
    random_fill(&seed, udp + 8, size - 8);
    write_udp_header(udp, OWN_IP, OWN_PORT, size - 8);
}

static bool give(uint16_t id, uint32_t start, uint32_t end, bool more)
{
    return rig_input(fragment_frame(udp, id, start, end, more));
}

static void expect_packet(uint32_t size)
{
    cr_assert_eq(rig.datagram.size, size - 8);
    cr_assert(!memcmp(rig.datagram.data, udp + 8, size - 8));
}

Test(reassembly, any_size_in_any_order_with_duplicates)
{
    uint64_t duplicates = 0;
    for (uint16_t id = 0; id < 400; id++) {
        uint32_t step = 8 * (69 + random_below(&seed, 117));
        uint32_t size = id < 4 ? 65515 : step + 1 + random_below(&seed, id % 2 ? 3000 : 64000);
        uint32_t starts[128] = {0};
        unsigned count = 0;
        for (uint32_t start = 0; start < size; start += step, count++) {
            unsigned place = id % 3 ? random_below(&seed, count + 1) : count;
            starts[count] = starts[place];
            starts[place] = start;
        }
        make_packet(size);
        for (unsigned next = 0; next < count;) {
            bool repeat = next && !random_below(&seed, 4);
            uint32_t start = starts[repeat ? random_below(&seed, next) : next++];
            bool more = start + step < size;
            duplicates += repeat;
            if (give(id, start, more ? start + step : size, more) != (next == count))
                cr_assert_fail("datagram %u", id);
        }
        expect_packet(size);
    }
    cr_assert_eq(rig_count(BORA_PORT_RX_FRAGMENT_DUPLICATE), duplicates);
    cr_assert_eq(rig_count(BORA_PORT_RX_REASSEMBLED), 400);
}

Test(reassembly, random_overlaps_deliver_the_original_or_nothing)
{
    make_packet(64);
    bora_net_put16(udp + 6, 0); /* so that no checksum hides a hole */
    for (unsigned round = 0; round < 30000; round++) {
        uint32_t start = 8 * random_below(&seed, 8);
        uint32_t end = start + 8 + 8 * random_below(&seed, (64 - start) / 8);
        if (give((uint16_t)random_below(&seed, 20), start, end, end < 64)) {
            expect_packet(64);
            memset((uint8_t *)rig.datagram.data, 0, 56);
        }
    }
    cr_assert_gt(rig_count(BORA_PORT_RX_REASSEMBLED), 100);
    cr_assert_gt(rig_count(BORA_PORT_RX_FRAGMENT_CONFLICT), 100);
}

Test(reassembly, disagreement_ends_the_datagram)
{
    static const struct {
        uint32_t start, end;
        bool more;
    } cases[][2] = {
        {{0, 16, true}, {8, 24, true}},     /* overlap */
        {{16, 24, false}, {24, 32, true}},  /* past the end */
        {{16, 24, false}, {24, 32, false}}, /* two ends */
        {{16, 32, true}, {8, 16, false}},   /* an end before data */
        {{16, 32, true}, {16, 32, false}},  /* the same bytes, now as the end */
        {{0, 16, true}, {8000, 8008, true}} /* far past the UDP length */
    };
    make_packet(64);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        give(1, cases[i][0].start, cases[i][0].end, cases[i][0].more);
        rig_expect_counted(
            fragment_frame(udp, 1, cases[i][1].start, cases[i][1].end, cases[i][1].more),
            BORA_PORT_RX_FRAGMENT_CONFLICT);
    }
    give(1, 0, 16, true);
    udp[9]++;
    rig_expect_counted(fragment_frame(udp, 1, 0, 16, true), BORA_PORT_RX_FRAGMENT_CONFLICT);
    give(1, 0, 16, true);
    rig_expect_counted(fragment_frame(udp, 1, 16, 64, false), BORA_PORT_RX_UDP_CHECKSUM);
}

Test(reassembly, times_out)
{
    make_packet(64);
    give(1, 0, 32, true);
    rig_advance(BORA_REASSEMBLY_TIMEOUT_NS - 1);
    cr_assert_eq(rig_count(BORA_PORT_RX_FRAGMENT_TIMEOUT), 0);
    rig_advance(1);
    cr_assert_eq(rig_count(BORA_PORT_RX_FRAGMENT_TIMEOUT), 1);
    cr_assert_not(give(1, 32, 64, false));
}

Test(reassembly, a_reused_identification_does_not_meet_old_fragments)
{
    make_packet(64);
    give(0, 32, 64, false);
    make_packet(64);
    for (uint16_t id = BORA_REASSEMBLY_DISTANCE + 1; id-- > 0;) {
        give(id, 0, 32, true);
        cr_assert(give(id, 32, 64, false));
    }
    expect_packet(64);
    cr_assert_eq(rig_count(BORA_PORT_RX_FRAGMENT_TIMEOUT), 1);
}

Test(reassembly, limits_cost_only_the_oldest)
{
    make_packet(2000);
    for (uint16_t id = 0; id <= BORA_REASSEMBLY_SLOTS; id++)
        give(id, 0, 1480, true);
    cr_assert_eq(rig_count(BORA_PORT_RX_FRAGMENT_LIMIT), 1);
    for (uint16_t id = 1; id <= BORA_REASSEMBLY_SLOTS; id++)
        cr_assert(give(id, 1480, 2000, false));
    for (uint32_t i = 0; i <= BORA_REASSEMBLY_RANGES; i++)
        give(0, 16 * i, 16 * i + 8, true);
    cr_assert_eq(rig_count(BORA_PORT_RX_FRAGMENT_LIMIT), 2);
}

Test(reassembly, supply_runs_down_before_buffers_do)
{
    unsigned seen[3] = {0};
    make_packet(2000);
    while (give(1, 1480, 2000, false), give(1, 0, 1480, true)) {
        seen[rig.datagram.supply]++;
        rig.datagram.buffer = NULL;
    }
    cr_assert(seen[BORA_SUPPLY_PLENTY] > 0 && seen[BORA_SUPPLY_SCARCE] > 0);
    cr_assert_geq(seen[BORA_SUPPLY_RESERVE], BORA_BURST + BORA_REASSEMBLY_SLOTS);
    cr_assert_eq(rig_count(BORA_PORT_RX_NO_BUFFER), 1);
}

Test(reassembly, fragments_may_come_on_different_lanes)
{
    make_packet(2000);
    give(1, 0, 1480, true);
    rig.queue = 1;
    cr_assert_not(give(1, 1480, 2000, false));
    cr_assert_eq(rig_advance(0), 1);
    expect_packet(2000);
}
