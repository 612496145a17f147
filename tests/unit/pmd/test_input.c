#include "tests/unit/pmd/random.h"
#include "tests/unit/pmd/rig.h"

#include <errno.h>

TestSuite(input, .init = rig_open, .fini = rig_close);

static struct frame hello(void)
{
    return udp_frame(OWN_IP, OWN_PORT, "hello");
}

static void expect_hello(struct frame frame)
{
    cr_assert(rig_input(frame));
    cr_assert_eq(rig.datagram.size, 5);
    cr_assert_arr_eq(rig.datagram.data, "hello", 5);
}

Test(input, a_datagram_stays_in_its_frame)
{
    expect_hello(hello());
    cr_assert_eq(rig.datagram.data, (uint8_t *)(rig.datagram.buffer + 1) + 42);
    cr_assert(rig.datagram.from.ip == PEER_IP && rig.datagram.from.port == PEER_PORT);
    cr_assert(rig.datagram.to.ip == OWN_IP && rig.datagram.to.port == OWN_PORT);
}

Test(input, accepts_padding_options_priority_tags_and_no_checksum)
{
    struct frame frame = hello();
    frame.size = 60;
    expect_hello(frame);

    insert_bytes(&frame, PAYLOAD_AT, 8);
    memset(frame.bytes + PAYLOAD_AT, 1, 8);
    frame.bytes[IP_AT] += 2;
    frame.bytes[IP_AT + 3] += 8;
    fix_ip_checksum(&frame);
    expect_hello(frame);

    insert_bytes(&frame, 12, 4);
    bora_net_put32(frame.bytes + 12, 0x8100e000);
    expect_hello(frame);

    frame = hello();
    bora_net_put16(frame.bytes + PAYLOAD_AT + 6, 0);
    expect_hello(frame);
}

/* The first counter that the frame raises, or BORA_PORT_COUNTER_COUNT. */
static int fate_of(struct frame frame)
{
    uint64_t before[BORA_PORT_COUNTER_COUNT];
    for (int id = 0; id < BORA_PORT_COUNTER_COUNT; id++)
        before[id] = rig_count(id);
    rig_input(frame);
    int id = 0;
    while (id < BORA_PORT_COUNTER_COUNT && rig_count(id) == before[id])
        id++;
    return id;
}

static bool is_same_datagram(const struct bora_datagram *one, const struct bora_datagram *other)
{
    return one->size == other->size && !memcmp(&one->from, &other->from, sizeof one->from) &&
           !memcmp(&one->to, &other->to, sizeof one->to);
}

/* Each bit is flipped with both checksums left wrong, with IP's mended, and with UDP's absent too.
 */
Test(input, a_known_senders_frames_are_judged_as_a_strangers_are)
{
    for (unsigned edit = 0; edit < 3 * 8 * hello().size; edit++) {
        struct frame frame = hello();
        if (edit % 3 == 2)
            bora_net_put16(frame.bytes + PAYLOAD_AT + 6, 0);
        frame.bytes[edit / 24] ^= (uint8_t)(1 << edit / 3 % 8);
        if (edit % 3)
            fix_ip_checksum(&frame);
        bora_host_changed(rig.host);
        int fate = fate_of(frame);
        struct bora_datagram parsed = rig.datagram;
        rig_advance(60 * BORA_SECOND); /* so that a fragment is forgotten */
        expect_hello(hello());
        cr_assert_eq(fate_of(frame), fate, "edit %u", edit);
        cr_assert(fate != BORA_ACCEPT || is_same_datagram(&rig.datagram, &parsed), "edit %u", edit);
        rig_advance(60 * BORA_SECOND);
    }
    struct frame frame = hello();
    expect_hello(frame);
    while (frame.size--)
        cr_assert_not(rig_input(frame));
}

Test(input, a_known_sender_is_not_heard_after_unbinding_or_leaving)
{
    struct frame to_group = udp_frame(GROUP_IP, GROUP_PORT, "hello");
    expect_hello(hello());
    bora_host_unbind(rig.host, OWN_PORT);
    rig_expect_counted(hello(), BORA_PORT_RX_NOT_BOUND);
    expect_hello(to_group);
    bora_host_leave(rig.host, (struct bora_address){GROUP_IP, GROUP_PORT});
    rig_expect_counted(to_group, BORA_PORT_RX_NOT_JOINED);
}

Test(input, a_port_on_a_vlan_hears_only_that_one)
{
    struct frame frame = hello();
    rig.host->vlan = 5;
    rig_expect_counted(frame, BORA_PORT_RX_VLAN);
    insert_bytes(&frame, 12, 4);
    for (uint32_t tag = 0x8100e000; tag <= 0x8100e006; tag += 3) {
        bora_net_put32(frame.bytes + 12, tag);
        rig_expect_counted(frame, BORA_PORT_RX_VLAN);
    }
    bora_net_put32(frame.bytes + 12, 0x8100b005);
    expect_hello(frame);
}

Test(input, each_bad_field_has_its_reason)
{
    static const struct {
        unsigned at;
        uint16_t value;
        enum bora_port_counter reason;
    } edits[] = {
        {4, 0x9999, BORA_PORT_RX_OTHER_MAC},
        {12, 0x86dd, BORA_PORT_RX_OTHER_ETHERTYPE},
        {12, 0x8100, BORA_PORT_RX_VLAN},
        {12, 0x88a8, BORA_PORT_RX_VLAN},
        {12, 0x0806, BORA_PORT_RX_ARP_MALFORMED},
        {IP_AT, 0x6500, BORA_PORT_RX_IP_MALFORMED},
        {IP_AT, 0x4400, BORA_PORT_RX_IP_MALFORMED},
        {IP_AT, 0x4f00, BORA_PORT_RX_IP_MALFORMED},
        {IP_AT + 2, 19, BORA_PORT_RX_IP_MALFORMED},
        {IP_AT + 2, 34, BORA_PORT_RX_IP_TRUNCATED},
        {IP_AT + 2, 27, BORA_PORT_RX_UDP_MALFORMED},
        {IP_AT + 6, 0x2000, BORA_PORT_RX_FRAGMENT_MALFORMED},
        {IP_AT + 6, 0x1fff, BORA_PORT_RX_FRAGMENT_MALFORMED},
        {IP_AT + 8, 0x4006, BORA_PORT_RX_OTHER_PROTOCOL},
        {IP_AT + 8, 0x4001, BORA_PORT_RX_ICMP_MALFORMED},
        {IP_AT + 8, 0x4002, BORA_PORT_RX_IGMP_MALFORMED},
        {IP_AT + 12, 0x7f00, BORA_PORT_RX_BAD_SOURCE},
        {IP_AT + 12, 0xe000, BORA_PORT_RX_BAD_SOURCE},
        {IP_AT + 14, 0x0201, BORA_PORT_RX_BAD_SOURCE},
        {IP_AT + 14, 0x02ff, BORA_PORT_RX_BAD_SOURCE},
        {IP_AT + 16, 0xef00, BORA_PORT_RX_NOT_JOINED},
        {IP_AT + 18, 0x0209, BORA_PORT_RX_OTHER_IP},
        {PAYLOAD_AT + 2, GROUP_PORT, BORA_PORT_RX_NOT_BOUND},
        {PAYLOAD_AT + 4, 7, BORA_PORT_RX_UDP_MALFORMED},
        {PAYLOAD_AT + 4, 14, BORA_PORT_RX_UDP_MALFORMED},
        {PAYLOAD_AT + 8, 0, BORA_PORT_RX_UDP_CHECKSUM},
    };
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        struct frame frame = hello();
        bora_net_put16(frame.bytes + edits[i].at, edits[i].value);
        fix_ip_checksum(&frame);
        rig_expect_counted(frame, edits[i].reason);
    }
    struct frame frame = hello();
    frame.bytes[IP_AT + 8]--;
    rig_expect_counted(frame, BORA_PORT_RX_IP_CHECKSUM);
    expect_hello(hello());
}

Test(input, every_truncation_is_counted)
{
    for (struct frame frame = hello(); frame.size-- > 0;)
        rig_expect_counted(frame, frame.size < 14 ? BORA_PORT_RX_RUNT : BORA_PORT_RX_IP_TRUNCATED);
    for (struct frame frame = arp_frame(1, PEER_MAC, PEER_IP, OWN_IP); frame.size-- > 14;)
        rig_expect_counted(frame, BORA_PORT_RX_ARP_MALFORMED);
}

Test(input, a_checksum_left_to_the_nic_is_told_apart)
{
    struct frame frame = hello();
    uint16_t seed = (uint16_t)~plain_udp_checksum(PEER_IP, OWN_IP, (uint8_t[13]){0}, 13);
    bora_net_put16(frame.bytes + PAYLOAD_AT + 6, seed);
    rig_expect_counted(frame, BORA_PORT_RX_UDP_CHECKSUM_UNFINISHED);
}

Test(input, binds_are_exclusive_and_joins_nest)
{
    cr_assert_eq(bora_host_bind(rig.host, OWN_PORT, &rig.error), -EADDRINUSE);
    bora_host_unbind(rig.host, OWN_PORT);
    rig_expect_counted(hello(), BORA_PORT_RX_NOT_BOUND);

    struct bora_address group = {GROUP_IP, GROUP_PORT};
    struct frame frame = udp_frame(GROUP_IP, GROUP_PORT, "hello");
    rig_expect_counted(udp_frame(GROUP_IP, OWN_PORT, "hello"), BORA_PORT_RX_NOT_BOUND);
    cr_assert_eq(bora_host_join(rig.host, group, &rig.error), 0);
    bora_host_leave(rig.host, group);
    expect_hello(frame);
    cr_assert_eq(rig.datagram.to.ip, GROUP_IP);
    bora_host_leave(rig.host, group);
    rig_expect_counted(frame, BORA_PORT_RX_NOT_JOINED);
}

Test(input, answers_a_ping_to_its_own_address_only)
{
    uint8_t request[1481] = {8, 0, 0, 0, 0x12, 0x34, 0, 7, 'a', 'b', 'c'};
    rig_expect_counted(message_frame(GROUP_IP, 1, request, 11), BORA_PORT_RX_OTHER_PROTOCOL);
    rig_expect_counted(message_frame(OWN_IP, 1, request, 1481), BORA_PORT_RX_OVERSIZE);
    rig_expect_counted(message_frame(OWN_IP, 1, request, 11), BORA_PORT_RX_ECHO_REQUESTS);
    struct frame reply = rig_output();
    cr_assert_eq(bora_net_get_mac(reply.bytes), PEER_MAC);
    cr_assert_eq(bora_net_get32(reply.bytes + IP_AT + 16), PEER_IP);
    cr_assert_eq(reply.bytes[PAYLOAD_AT], 0);
    cr_assert_arr_eq(reply.bytes + PAYLOAD_AT + 4, request + 4, 7);
    cr_assert_eq(plain_checksum(reply.bytes + PAYLOAD_AT, 11, 0), 0);

    for (unsigned i = 0; i < 1000; i++)
        rig_input(message_frame(OWN_IP, 1, request, 11));
    cr_assert_eq(rig_drain(), BORA_BURST);
    cr_assert_eq(rig_count(BORA_PORT_TX_BACKLOG_FULL), 1000 - BORA_BURST);
}

Test(input, another_lane_hands_over_within_bounds)
{
    struct frame request = arp_frame(1, PEER_MAC, PEER_IP, PEER_IP);
    rig.queue = 1;
    for (unsigned i = 0; i < BORA_SLOW_RING_SLOTS; i++)
        rig_input(request);
    rig_expect_counted(request, BORA_PORT_RX_HANDOVER_FULL);
    rig_advance(0);
    cr_assert_eq(bora_counter_read(&rig.counters[0][BORA_PORT_RX_ARP]), BORA_SLOW_RING_SLOTS);
    rig.supply = BORA_SUPPLY_RESERVE;
    rig_expect_counted(request, BORA_PORT_RX_NO_BUFFER);
}

Test(input, random_damage_never_alters_a_delivered_payload)
{
    static const uint8_t udp[64];
    const struct frame originals[] = {
        hello(),
        arp_frame(1, PEER_MAC, PEER_IP, OWN_IP),
        fragment_frame(udp, 1, 8, 32, true),
        message_frame(OWN_IP, 1, (uint8_t[8]){8}, 8),
        message_frame(0xe0000001, 2, (uint8_t[12]){0x11, 10}, 12),
    };
    unsigned seed = 3;
    for (unsigned round = 0; round < 50000; round++) {
        struct frame frame = originals[round % 5];
        random_fill(&seed, frame.bytes + random_below(&seed, frame.size), 1);
        if (round % 2)
            fix_ip_checksum(&frame);
        if (rig_input(frame) &&
            (rig.datagram.size != 5 || memcmp(rig.datagram.data, "hello", 5) != 0))
            cr_assert_fail("round %u", round);
        rig_advance(BORA_MILLISECOND);
        rig_drain();
    }
    cr_assert_gt(rig_count(BORA_PORT_RX_DATAGRAMS), 0);
    expect_hello(hello());
}
