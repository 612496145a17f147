#include "tests/unit/pmd/rig.h"

TestSuite(arp, .init = rig_open, .fini = rig_close);

static void expect_arp(uint16_t operation, uint64_t to, uint32_t target)
{
    struct frame frame = rig_output();
    struct frame model = arp_frame(operation, OWN_MAC, OWN_IP, target);
    bora_net_put_mac(model.bytes, to);
    bora_net_put_mac(model.bytes + 6, OWN_MAC);
    bora_net_put_mac(model.bytes + 32, operation == 2 ? to : 0);
    cr_assert_eq(frame.size, 60);
    cr_assert_arr_eq(frame.bytes, model.bytes, 60);
}

static void answer(uint64_t mac, uint32_t ip)
{
    rig_input(arp_frame(2, mac, ip, OWN_IP));
    rig_advance(0);
}

/* The Ethernet address that a datagram leaves for at once, or 0. */
static uint64_t send_to(uint32_t ip)
{
    struct frame frame;
    return rig_send(ip, "x", 1, &frame) == BORA_ROUTE_READY ? bora_net_get_mac(frame.bytes) : 0;
}

Test(arp, answers_for_its_own_address_and_learns_the_asker)
{
    rig_input(arp_frame(1, PEER_MAC, PEER_IP, GATEWAY_IP));
    cr_assert_eq(rig_drain(), 0);
    rig_input(arp_frame(1, PEER_MAC, PEER_IP, OWN_IP));
    expect_arp(2, PEER_MAC, PEER_IP);
    cr_assert_eq(send_to(PEER_IP), PEER_MAC);
}

Test(arp, refuses_nonsense_and_notices_a_rival)
{
    rig_expect_counted(arp_frame(3, PEER_MAC, PEER_IP, OWN_IP), BORA_PORT_RX_ARP_MALFORMED);
    rig_expect_counted(arp_frame(2, BORA_MAC_BROADCAST, PEER_IP, OWN_IP),
                       BORA_PORT_RX_ARP_MALFORMED);
    rig_expect_counted(arp_frame(1, PEER_MAC, OWN_IP, OWN_IP), BORA_PORT_RX_ADDRESS_CONFLICT);
    cr_assert_eq(rig_drain(), 0);
}

Test(arp, held_frames_leave_in_order_from_either_lane)
{
    for (unsigned queue = 0; queue < 2; queue++) {
        uint32_t ip = PEER_IP + queue;
        rig.queue = queue;
        for (uint8_t i = 0; i < 5; i++)
            cr_assert_eq(rig_send(ip, &i, 1, NULL), BORA_ROUTE_TAKEN);
        rig_advance(0);
        rig.queue = 0;
        expect_arp(1, BORA_MAC_BROADCAST, ip);
        cr_assert_eq(rig_drain(), 0);
        rig.queue = queue;
        answer(PEER_MAC, ip);
        cr_assert_eq(rig_send(ip, "x", 1, NULL), BORA_ROUTE_BUSY);
        for (uint8_t i = 0; i < 5; i++) {
            struct frame frame = rig_output();
            cr_assert_eq(bora_net_get_mac(frame.bytes), PEER_MAC);
            cr_assert_eq(frame.bytes[BORA_HEADERS_SIZE], i);
            cr_assert_eq(plain_udp_checksum(OWN_IP, ip, frame.bytes + PAYLOAD_AT, 9), 0);
        }
        cr_assert_eq(send_to(ip), PEER_MAC);
    }
}

Test(arp, silence_is_retried_then_given_up)
{
    for (unsigned i = 0; i < BORA_BACKLOG_PER_HOP + 3; i++)
        cr_assert_eq(rig_send(PEER_IP, "x", 1, NULL), BORA_ROUTE_TAKEN);
    cr_assert_eq(rig_count(BORA_PORT_TX_BACKLOG_FULL), 3);
    rig_advance(5 * BORA_SECOND);
    cr_assert_eq(rig_drain(), BORA_ARP_TRIES);
    cr_assert_eq(rig_count(BORA_PORT_TX_UNRESOLVED), BORA_BACKLOG_PER_HOP);
    cr_assert_eq(bora_stack_deadline(rig.stack->queues).ns, BORA_NEVER.ns);
}

Test(arp, dead_neighbours_do_not_shut_out_a_live_one)
{
    for (uint32_t i = 0; i < 1000; i++)
        send_to(PEER_IP + 1 + i % 20);
    send_to(PEER_IP);
    rig_drain();
    answer(PEER_MAC, PEER_IP);
    cr_assert_eq(bora_net_get_mac(rig_output().bytes), PEER_MAC);
}

Test(arp, a_neighbour_in_use_is_refreshed_without_a_gap)
{
    answer(PEER_MAC, PEER_IP);
    for (unsigned i = 0; i < 3; i++) {
        send_to(PEER_IP);
        rig_advance(BORA_ARP_LIFETIME_NS);
        expect_arp(1, BORA_MAC_BROADCAST, PEER_IP);
        cr_assert_eq(send_to(PEER_IP), PEER_MAC);
        answer(PEER_MAC, PEER_IP);
    }
    send_to(PEER_IP);
    rig_advance(BORA_ARP_LIFETIME_NS + BORA_ARP_TRIES * BORA_ARP_RETRY_NS);
    cr_assert_eq(send_to(PEER_IP), 0);
}

Test(arp, an_unused_neighbour_is_forgotten_quietly)
{
    answer(PEER_MAC, PEER_IP);
    rig_advance(BORA_ARP_LIFETIME_NS);
    cr_assert_eq(rig_drain(), 0);
    cr_assert_eq(send_to(PEER_IP), 0);
}

Test(arp, a_full_table_keeps_the_neighbour_in_use)
{
    rig.host->subnet.mask = 0xffff0000;
    answer(PEER_MAC, PEER_IP);
    send_to(PEER_IP);
    for (uint32_t i = 1024; i < 5000; i++)
        answer(PEER_MAC + i, 0xc0000000 + i);
    cr_assert_eq(send_to(PEER_IP), PEER_MAC);
    cr_assert_eq(send_to(0xc0000000 + 4999), PEER_MAC + 4999);
}

Test(arp, announces_on_link_up_and_follows_announcements)
{
    bora_host_link_up(rig.host);
    rig_advance(0);
    expect_arp(1, BORA_MAC_BROADCAST, OWN_IP);
    answer(PEER_MAC, PEER_IP);
    cr_assert_eq(send_to(PEER_IP), PEER_MAC);
    rig_input(arp_frame(1, PEER_MAC + 1, PEER_IP, PEER_IP));
    cr_assert_eq(send_to(PEER_IP), PEER_MAC + 1);
}

Test(arp, an_answer_that_overtakes_link_up_still_frees_held_frames)
{
    bora_host_link_up(rig.host);
    send_to(PEER_IP);
    expect_arp(1, BORA_MAC_BROADCAST, PEER_IP);
    answer(PEER_MAC, PEER_IP);
    cr_assert_eq(bora_net_get_mac(rig_output().bytes), PEER_MAC);
}

Test(arp, other_subnets_go_through_the_gateway)
{
    cr_assert_eq(bora_host_reach(rig.host, PEER_IP), BORA_REACH_ON_LINK);
    cr_assert_eq(bora_host_reach(rig.host, FAR_IP), BORA_REACH_ROUTED);
    cr_assert_eq(bora_host_reach(rig.host, 0x7f000001), BORA_REACH_NONE);
    send_to(FAR_IP);
    expect_arp(1, BORA_MAC_BROADCAST, GATEWAY_IP);
    answer(PEER_MAC, GATEWAY_IP);
    struct frame frame = rig_output();
    cr_assert_eq(bora_net_get_mac(frame.bytes), PEER_MAC);
    cr_assert_eq(bora_net_get32(frame.bytes + IP_AT + 16), FAR_IP);
}

Test(arp, what_cannot_leave_is_counted)
{
    rig.host->subnet.gateway = 0;
    send_to(FAR_IP);
    send_to(0xc00002ff);
    cr_assert_eq(rig_count(BORA_PORT_TX_NO_ROUTE), 2);
    send_to(OWN_IP);
    cr_assert_eq(rig_count(BORA_PORT_TX_TO_SELF), 1);
    cr_assert(send_to(GROUP_IP));
    rig_send(GROUP_IP, (uint8_t[1473]){0}, 1473, NULL);
    cr_assert_eq(rig_count(BORA_PORT_TX_OVERSIZE), 1);
    bora_host_unbind(rig.host, OWN_PORT);
    send_to(GROUP_IP);
    cr_assert_eq(rig_count(BORA_PORT_TX_NOT_BOUND), 1);
    cr_assert_eq(rig_drain(), 0);
}
