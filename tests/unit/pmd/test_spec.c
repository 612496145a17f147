#include "pmd/open.h"
#include "pmd/xdp/port.h"
#include "tests/unit/pmd/ports.h"

#include <errno.h>

TestSuite(spec, .init = sandbox_enter, .fini = ports_finish);

Test(spec, keys_are_read_and_the_drivers_are_passed_on)
{
    struct bora_spec spec;
    cr_assert_eq(bora_spec_parse("memif:/a:b,role=server,ip=192.0.2.1/24,gateway=192.0.2.254,"
                                 "mac=02:00:00:00:00:Fe,mtu=9000",
                                 &spec, &port_error),
                 0);
    cr_assert_str_eq(spec.target, "/a:b");
    cr_assert(spec.server && spec.mtu == 9000 && bora_net_get_mac(spec.mac) == 0x0200000000fe);
    cr_assert(spec.subnet.ip == OWN_IP && spec.subnet.mask == 0xffffff00 &&
              spec.subnet.gateway == GATEWAY_IP);
    cr_assert_eq(
        bora_spec_parse("vdev:net_x0,iface=a,ip=192.0.2.0/31,mac=b,i=c", &spec, &port_error), 0);
    cr_assert_str_eq(spec.driver_args, ",iface=a,mac=b,i=c");
}

Test(spec, the_speed_is_the_given_one_or_else_a_real_links)
{
    static const struct {
        const char *spec;
        uint64_t megabits;
    } cases[] = {
        {"udp:lo", 0},
        {"udp:near", 0},
        {"udp:upper", 10000},
        {"udp:upper,speed=100", 100},
        {"vdev:net_ring0,ip=192.0.2.1/24", 0},
        {"vdev:net_ring0,speed=25000,ip=192.0.2.1/24", 25000},
    };
    /* A macvlan stands in for a NIC: it reports the speed of the device below it. */
    sandbox_run("ip link add near up type veth peer name far; ip link set far up;"
                "ip link add upper up link far type macvlan;"
                "ip address add 192.0.2.1/24 dev near; ip address add 198.51.100.1/24 dev upper");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct bora_port *port = port_open(cases[i].spec, 1, OWN_PORT);
        STEP_UNTIL(port->link_up);
        cr_expect_eq(port->bits_per_second, cases[i].megabits * 1000000, "%s", cases[i].spec);
        port_close(port);
    }
}

/* VLANs of one NIC have the same link-local address too. */
Test(spec, joined_ports_open_while_their_interfaces_have_only_a_link_local_address)
{
    sandbox_run("ip link add near type veth peer name far; for end in near far; do"
                " ip link set $end addrgenmode none; ip link set $end up;"
                " ip address add fe80::1/64 dev $end nodad; done");
    struct bora_port *both = port_open("udp:near+udp:near,family=ipv6", 1, OWN_PORT);
    struct bora_port *pair = port_open("udp:near+udp:far", 1, PEER_PORT);
    STEP_UNTIL(both->members[1]->link_up && pair->members[0]->link_up && pair->members[1]->link_up);
    cr_assert(strstr(both->members[0]->trouble.text, "no IPv4 address"));
    port_expect_refusal("udp:auto+udp:near+udp:far", 1, -EINVAL, "address of");

    sandbox_run("ip address add 192.0.2.1/24 dev near");
    STEP_UNTIL(both->members[0]->ip == OWN_IP && both->members[0]->link_up &&
               pair->members[0]->ip == OWN_IP && pair->members[0]->link_up);
}

Test(spec, bad_ones_get_one_line_that_names_the_cause)
{
    static const struct {
        const char *spec;
        int code;
        const char *words;
    } cases[] = {
        {"", -EINVAL, "empty"},
        {"eth0", -EINVAL, "unknown kind of port 'eth0'"},
        {"udp", -EINVAL, "nothing follows"},
        {"udp:", -EINVAL, "nothing follows"},
        {"udp:lo\nx", -EINVAL, "control character"},
        {"udp:lo,mtu=900", -EINVAL, "it takes speed"},
        {"udp:lo,speed=1G", -EINVAL, "megabits per second"},
        {"udp:lo,speed=0", -EINVAL, "megabits per second"},
        {"udp:lo,family=6", -EINVAL, "ipv4 or ipv6"},
        {"udp:%s%n/", -ENODEV, "'%s%n/'"},
        {"shm:robot", -EINVAL, "follow a comma"},
        {"shm,ring=17", -EINVAL, "from 1 to 16"},
        {"shm,ip=192.0.2.1/24", -EINVAL, "it takes group, ring, name"},
        {"shm,group=no-such-group", -ENOENT, "no group 'no-such-group'"},
        {"shm,group=54321", -EACCES, "not in the group"},
        {"via:a/b", -EINVAL, "letters, digits"},
        {"via:a,share=b", -EINVAL, "it takes group, wait"},
        {"xdp:eth0,share=", -EINVAL, "letters, digits"},
        {"xdp:eth0,ring=2", -EINVAL, "go with share="},
        {"pci:ffff:ff:1f.7,ip=192.0.2.1/24,driver.x=1", -ENODEV, "no such device"},
        {"pci:eth0,ip=192.0.2.1/24", -EINVAL, "such as 0000:03:00.0"},
        {"pci:ffff:ff:1f.7,ip=192.0.2.1/24,vlna=5", -EINVAL, "unknown key 'vlna'"},
        {"memif:s,vlan=4095", -EINVAL, "1 to 4094"},
        {"udp:lo+shm+udp:lo", -EINVAL, "udp:lo is named twice"},
        {"shm+", -EINVAL, "both sides"},
        {"shm + udp:sixteen-or-longer", -ENODEV, "none can have that name"},
        {"udp:a+udp:b+udp:c+udp:d+udp:e+udp:f+udp:g+udp:h+shm", -EINVAL, "at most 8"},
        {"memif:s,ip=192.0.2.1/24", -EINVAL, "role= is missing"},
        {"memif:s,role=client", -EINVAL, "ip= is missing"},
        {"memif:s,role=master", -EINVAL, "server or client"},
        {"memif:s,role", -EINVAL, "server or client"},
        {"memif:s,role=client,", -EINVAL, "KEY=VALUE"},
        {"memif:s,role=client,role=client", -EINVAL, "twice"},
        {"memif:s,rol=client", -EINVAL, "unknown key 'rol'"},
        {"memif:s,ip=192.0.2.1", -EINVAL, "prefix length"},
        {"memif:s,ip=192.0.2.1/33", -EINVAL, "prefix length"},
        {"memif:s,ip=192.0.2.255/24", -EINVAL, "a host's address"},
        {"memif:s,ip=239.0.0.1/24", -EINVAL, "a host's address"},
        {"memif:s,mtu=-1", -EINVAL, "576 to 9000"},
        {"memif:s,mac=01:00:00:00:00:01", -EINVAL, "unicast"},
        {"memif:s,mac=02:00:00:00:00", -EINVAL, "unicast"},
        {"vdev:net_ring0,ip=192.0.2.1/24,gateway=198.51.100.1", -EINVAL, "subnet"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        port_expect_refusal(cases[i].spec, 1, cases[i].code, cases[i].words);
    port_expect_refusal("udp:lo", 0, -EINVAL, "1 to 16 queues");

    char spec[1100] = "memif:";
    memset(spec + 6, 'x', 200);
    port_expect_refusal(spec, 1, -EINVAL, "over 100 bytes");
    memset(spec + 6, 'x', 1090);
    port_expect_refusal(spec, 1, -EINVAL, "over 1023 bytes");
}
