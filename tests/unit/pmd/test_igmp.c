#include "tests/unit/pmd/rig.h"

#include <errno.h>

#define V3_ROUTERS 0xe0000016

TestSuite(igmp, .init = rig_open, .fini = rig_close);

/* `record` is the type of a version 3 report's one record, or 0 for an older message. */
static void expect_igmp(uint32_t to, uint8_t type, uint8_t record, uint32_t group)
{
    struct frame frame = rig_output();
    const uint8_t *ip = frame.bytes + IP_AT;
    const uint8_t *message = ip + 24;
    uint32_t size = record ? 16 : 8;
    cr_assert_eq(bora_net_get32(ip), 0x46000000 + 24 + size);
    cr_assert(ip[8] == 1 && ip[9] == 2 && bora_net_get32(ip + 20) == 0x94040000);
    cr_assert_eq(bora_net_get32(ip + 16), to);
    cr_assert(!plain_checksum(ip, 24, 0) && !plain_checksum(message, size, 0));
    cr_assert(message[0] == type && message[8] == record);
    cr_assert_eq(bora_net_get32(message + size - 4), group);
}

static void query(uint32_t size, uint8_t code, uint32_t group)
{
    uint8_t message[12] = {0x11, code};
    bora_net_put32(message + 4, group);
    struct frame frame = message_frame(group ? group : 0xe0000001, 2, message, size);
    bora_net_put32(frame.bytes + IP_AT + 12, 0); /* as from a snooping switch */
    fix_ip_checksum(&frame);
    rig_expect_counted(frame, BORA_PORT_RX_IGMP_QUERIES);
}

static void join(uint32_t group, uint16_t port)
{
    cr_assert_eq(bora_host_join(rig.host, (struct bora_address){group, port}, &rig.error), 0);
    rig_advance(0);
}

static void leave(uint32_t group, uint16_t port)
{
    bora_host_leave(rig.host, (struct bora_address){group, port});
    rig_advance(0);
}

Test(igmp, reports_a_group_twice_and_leaves_with_its_last_port)
{
    join(GROUP_IP + 1, 1);
    expect_igmp(V3_ROUTERS, 0x22, 4, GROUP_IP + 1);
    rig_advance(BORA_SECOND);
    expect_igmp(V3_ROUTERS, 0x22, 4, GROUP_IP + 1);
    join(GROUP_IP + 1, 2);
    leave(GROUP_IP + 1, 1);
    rig_advance(500 * BORA_SECOND);
    cr_assert_eq(rig_drain(), 0);
    leave(GROUP_IP + 1, 2);
    expect_igmp(V3_ROUTERS, 0x22, 3, GROUP_IP + 1);
}

Test(igmp, reports_again_on_link_up)
{
    bora_host_link_up(rig.host);
    rig_advance(0);
    cr_assert_eq(bora_net_get16(rig_output().bytes + 12), 0x0806);
    expect_igmp(V3_ROUTERS, 0x22, 4, GROUP_IP);
}

Test(igmp, answers_version_3_queries_in_time)
{
    query(12, 10, GROUP_IP + 1);
    rig_advance(BORA_SECOND);
    cr_assert_eq(rig_drain(), 0);
    for (unsigned i = 0; i < 20; i++) {
        query(12, 10, i % 2 ? GROUP_IP : 0);
        query(12, 0xff, 0); /* a later, slower query must not put the answer off */
        rig_advance(BORA_SECOND);
        expect_igmp(V3_ROUTERS, 0x22, 2, GROUP_IP);
        cr_assert_eq(rig_drain(), 0);
    }
}

Test(igmp, speaks_an_old_queriers_version_while_it_lasts)
{
    query(8, 100, 0);
    rig_advance(10 * BORA_SECOND);
    expect_igmp(GROUP_IP, 0x16, 0, GROUP_IP);
    leave(GROUP_IP, GROUP_PORT);
    expect_igmp(0xe0000002, 0x17, 0, GROUP_IP);
    query(8, 0, 0);
    join(GROUP_IP, GROUP_PORT);
    expect_igmp(GROUP_IP, 0x12, 0, GROUP_IP);
    rig_advance(260 * BORA_SECOND);
    rig_drain();
    leave(GROUP_IP, GROUP_PORT);
    expect_igmp(V3_ROUTERS, 0x22, 3, GROUP_IP);
}

static unsigned count_reports(void)
{
    unsigned count = 0;
    for (unsigned ms = 0; ms < 1100; ms++) {
        rig_advance(BORA_MILLISECOND);
        count += rig_drain();
    }
    return count;
}

Test(igmp, the_most_groups_lose_no_report)
{
    for (uint32_t i = 1; i < BORA_SET_MAX; i++)
        join(GROUP_IP + i, 1);
    cr_assert_eq(bora_host_join(rig.host, (struct bora_address){GROUP_IP, 1}, &rig.error), -ENOSPC);
    cr_assert_eq(count_reports(), 2 * (BORA_SET_MAX - 1));
    for (uint32_t i = 1; i < BORA_SET_MAX; i++)
        leave(GROUP_IP + i, 1);
    cr_assert_eq(count_reports(), BORA_SET_MAX - 1);
}
