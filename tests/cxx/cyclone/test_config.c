#include "api/cxx/cyclone/config.h"
#include "engine/base/util.h"
#include "tests/support/check.h"
#include "tests/unit/pmd/sandbox.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define INTERFACES(attributes) \
    "<General><Interfaces><NetworkInterface " attributes "/></Interfaces></General>"
#define PEER(address) "<Discovery><Peers><Peer address='" address "'/></Peers></Discovery>"
#define TAG(text) "<Discovery><Tag>" text "</Tag></Discovery>"

TestSuite(cyclone, .init = sandbox_enter, .fini = sandbox_leave);

static struct bora_cyclone_config config;

static const char *setting(const char *key)
{
    const char **pair = config.settings;
    while (*pair && strcmp(*pair, key) != 0)
        pair += 2;
    CHECK(*pair, "%s", key);
    return pair[1];
}

/* Bora must take whatever comes of a configuration. */
static void expect(const char *text, const char *key, const char *value)
{
    CHECK(bora_cyclone_config_read(&config, text, 0), "%s: %s", text, config.error.text);
    CHECK(!strcmp(setting(key), value), "%s gives %s = %s", text, key, setting(key));
    bora_engine *engine;
    MUST(bora_engine_open(
        &(bora_engine_options){.log_level = BORA_LOG_OFF, .default_settings = config.settings},
        &engine));
    MUST(bora_engine_close(engine));
}

static void expect_refusal(const char *text, const char *cause)
{
    CHECK(!bora_cyclone_config_read(&config, text, 0), "%s", text);
    ASSERT_CONTAINS(config.error.text, cause);
    CHECK(!strchr(config.error.text, '\n'));
}

static void save(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void add_network(void)
{
    sandbox_run(
        "ip link add eth0 type veth peer name eth1 && ip address add 192.0.2.1/24 dev eth0"
        " && ip link set eth0 up && ip link set eth1 up"
        " && timeout 30 sh -c 'until ip link show eth0 | grep -q \"state UP\"; do :; done'");
}

Test(cyclone, interfaces_become_ports)
{
    expect("", "port", "shm+udp:lo");
    add_network();
    expect("", "port", "shm+udp:lo+udp:auto");
    expect(INTERFACES("autodetermine='true'"), "port", "shm+udp:lo+udp:auto");
    expect(INTERFACES("name='lo'"), "port", "shm+udp:lo");
    expect(INTERFACES("address='127.0.0.1'"), "port", "shm+udp:lo");
    expect(INTERFACES("name='eth0' address='192.0.2.1'"), "port", "shm,name=eth0+udp:eth0");
    expect(INTERFACES("address='192.0.2.0'") INTERFACES("name='eth1'"), "port",
           "shm,name=eth0+udp:eth0+udp:eth1");
    expect("<General><NetworkInterfaceAddress>192.0.2.1</NetworkInterfaceAddress></General>",
           "port", "shm,name=eth0+udp:eth0");
    expect(INTERFACES("name='eth0'") "<General><Transport>udp6</Transport></General>", "port",
           "shm,name=eth0+udp:eth0,family=ipv6");
    expect(INTERFACES("name='eth0'") PEER("127.0.0.1"), "peers", "192.0.2.1");
    expect(INTERFACES("name='eth0' multicast='false'"), "peers", "192.0.2.1");
    expect_refusal(INTERFACES("name='lo+udp:eth0'"), "no interface's name");
    expect_refusal(INTERFACES("address='192.0.2.9'"), "no interface of this host has that address");
    setenv("BORA_PORT", "shm", 1);
    expect(INTERFACES("address='192.0.2.9'"), "multicast", "all");
}

Test(cyclone, discovery_and_multicast_are_followed)
{
    expect(PEER("192.0.2.7") PEER("[2001:db8::7]:7410") PEER("2001:db8::8") PEER("192.0.2.7:7412"),
           "peers", "192.0.2.7, 2001:db8::7, 2001:db8::8");
    cr_assert_str_empty(config.ignored);
    expect(PEER("192.0.2.7:7490"), "participant_indices", "41");
    expect(PEER("192.0.2.7") "<Discovery><ParticipantIndex>50</ParticipantIndex></Discovery>",
           "first_participant_index", "50");
    expect(PEER("192.0.2.7") "<Disc><MaxAuto>1000</MaxAuto></Disc>", "participant_indices", "120");
    expect("<General><AllowMulticast>false</AllowMulticast></General>", "multicast", "none");
    expect("<General><AllowMulticast>ssm,spdp</AllowMulticast></General>", "multicast",
           "discovery");
    expect("<General><AllowMulticast>spdp,asm</AllowMulticast></General>", "multicast", "all");
    expect(INTERFACES("name='lo' multicast='false'") "<Gen><AllowM>true</AllowM></Gen>",
           "multicast", "none");
    expect("<General><MulticastTimeToLive>0</MulticastTimeToLive></General>", "multicast", "none");
    expect("<General><MulticastTimeToLive>8</MulticastTimeToLive></General>", "multicast_ttl", "8");
    expect(TAG("left"), "domain_tag", "left");
}

Test(cyclone, tracing_turns_the_log_on)
{
    expect("<Tracing><Verbosity>warning</Verbosity><OutputFile>x</OutputFile></Tracing>", "log",
           "");
    cr_assert_str_empty(config.trace_file);
    expect("<Tracing><Verbosity>config</Verbosity></Tracing>", "log", "info");
    cr_assert_str_eq(config.trace_file, "cyclonedds.log");
    expect("<Tr><Category>trace</Category><Out>log.${CYCLONEDDS_PID}</Out></Tr>", "log", "info");
    cr_assert_eq(strtol(config.trace_file + 4, NULL, 10), getpid());
}

Test(cyclone, what_has_no_effect_is_listed_once)
{
    expect(
        "<Internal><Watermarks><WhcHigh>1MB</WhcHigh></Watermarks></Internal>"
        "<General><MaxMessageSize>1400B</MaxMessageSize><MaxMessageSize>2kB</MaxMessageSize>"
        "<DontRoute>false</DontRoute></General><Discovery><Peers/></Discovery>" PEER("239.255.0.1"),
        "peers", "");
    cr_assert_str_eq(config.ignored,
                     "Internal/Watermarks/WhcHigh, General/MaxMessageSize, a multicast peer");
}

Test(cyclone, a_restriction_that_cannot_be_followed_is_refused)
{
    expect_refusal("<Security><Authentication><IdentityCA>file:ca.pem</IdentityCA>"
                   "</Authentication></Security>",
                   "no security");
    expect_refusal("<SSL><Enable>true</Enable></SSL>", "no security");
    expect_refusal("<General>\n<Transport>tcp</Transport></General>", ":2: General/Transport");
    expect_refusal("<General><DontRoute>true</DontRoute></General>", "keeps apart");
    expect_refusal("<Discovery><Ports><Base>9400</Base></Ports></Discovery>", "keeps apart");
    expect_refusal("<Discovery><ExternalDomainId>3</ExternalDomainId></Discovery>", "keeps apart");
    expect_refusal("<Partitioning><IgnoredPartitions><IgnoredPartition DCPSPartitionTopic='*.Arm'/>"
                   "</IgnoredPartitions></Partitioning>",
                   "keeps apart");
    expect_refusal("<General><Firewall>a\nb</Firewall></General>", "does not know");
    expect_refusal("missing.xml", "missing.xml: No such file");
    expect_refusal("<Discovery><Tag>left</></>", "not well-formed");
    expect_refusal(TAG("${ROBOT:?name the robot}"), "name the robot}': the variable is not set");
}

#define PARTITION(attribute)                                                   \
    "<Partitioning><NetworkPartitions><NetworkPartition Name='arm' " attribute \
    "/></NetworkPartitions></Partitioning>"

Test(cyclone, an_abbreviated_restriction_is_refused)
{
    expect_refusal("<SSL><En>true</En></SSL>", "no security");
    expect_refusal("<TCP><En>true</En></TCP>", "only UDP");
    expect_refusal("<Partitioning><Ignored><Ignored DCPS='*.Arm'/></Ignored></Partitioning>",
                   "keeps apart");
    expect_refusal(PARTITION("Int='eth1'"), "keeps apart");
}

Test(cyclone, a_partition_may_only_choose_multicast_groups)
{
    expect(PARTITION("Address='239.255.0.13, ff02::13'"), "multicast", "all");
    expect_refusal(PARTITION("Address='239.255.0.13,192.0.2.0'"), "keeps apart");
    expect_refusal(PARTITION("Address='2001:db8::7'"), "keeps apart");
}

Test(cyclone, a_variable_that_is_not_set_lifts_no_restriction)
{
    expect_refusal(INTERFACES("name='${NO_SUCH}'"), "the name is empty");
    expect_refusal(INTERFACES("address='${NO_SUCH}'"), "the name is empty");
    expect(INTERFACES("name='lo' address=''"), "port", "shm+udp:lo");
    expect_refusal("<Security><Authentication><IdentityCA>${NO_SUCH}</IdentityCA>"
                   "</Authentication></Security>",
                   "no security");
}

Test(cyclone, only_the_domains_own_sections_count)
{
    const char *text = "<CycloneDDS><Domain Id='4'>" TAG("four") "</Domain><Domain id='any'>" PEER(
        "192.0.2.7") "</Domain><Domain><Id>5</Id><Security><Library>x</Library></Security></Domain>"
                     "</CycloneDDS>";
    cr_assert(bora_cyclone_config_read(&config, text, BORA_CYCLONE_ANY_DOMAIN));
    cr_assert(config.domain == 4 && !strcmp(config.domain_tag, "four"));
    cr_assert(bora_cyclone_config_read(&config, text, 3));
    cr_assert(config.domain == 3 && !*config.domain_tag && !strcmp(config.peers, "192.0.2.7"));
    cr_assert(!bora_cyclone_config_read(&config, text, 5));
}

Test(cyclone, variables_are_expanded_once)
{
    setenv("ROBOT", "${HOME}", 1);
    expect(TAG("a${ROBOT}b${NO_SUCH}"), "domain_tag", "a${HOME}b");
    setenv("ROBOT", "arm", 1);
    expect(TAG("${NO_SUCH:-${ROBOT:-leg}}${ROBOT:+s}${NO_SUCH:+x}"), "domain_tag", "arms");
}

static const char whole[] =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\r\n<!-- The robot, and its remote -->\r\n"
    "<CycloneDDS xmlns=\"https://cdds.io/config\">\r\n <Domain Id=\"any\">\r\n"
    "  <Discovery><Tag>\r\n   left\r\n  </Tag></Discovery>\r\n"
    "  <General><AllowMulticast>false</AllowMulticast></General>\r\n "
    "</Domain>\r\n</CycloneDDS>\r\n";

Test(cyclone, files_and_xml_mix_and_the_last_counts)
{
    expect(whole, "domain_tag", "left");
    save("a robot.xml", whole, strlen(whole));
    expect("a robot.xml", "domain_tag", "left");
    expect(TAG("first") " , file://a robot.xml ,", "domain_tag", "left");
    expect("a robot.xml," TAG("last"), "domain_tag", "last");
    cr_assert_str_eq(setting("multicast"), "none");
    char wide[2 * sizeof whole] = "\xff\xfe";
    const char *body = strchr(whole, '\n');
    for (size_t i = 0; body[i]; i++)
        wide[2 + 2 * i] = body[i];
    save("wide.xml", wide, 2 + 2 * strlen(body));
    expect("wide.xml", "domain_tag", "left");
}

/* A damaged file is refused, or still restricts: it never passes for one that allows multicast. */
Test(cyclone, damage_never_lifts_a_restriction)
{
    uint64_t seed = 1;
    unsigned accepted = 0, rounds = 3000;
    for (unsigned round = 0; round < rounds; round++) {
        char text[sizeof whole];
        size_t size = strlen(whole), at = bora_random(&seed) % size;
        memcpy(text, whole, sizeof whole);
        if (round % 3 == 0)
            size = at;
        else if (round % 3 == 1)
            text[at] = (char)bora_random(&seed);
        else
            memmove(text + at, text + at + 1, --size - at);
        save("damaged.xml", text, size);
        if (!bora_cyclone_config_read(&config, "damaged.xml", 0))
            continue;
        accepted++;
        CHECK(!strcmp(setting("multicast"), "none"), "round %u: %.*s", round, (int)size, text);
    }
    cr_assert(accepted > 0 && accepted < rounds);
}
