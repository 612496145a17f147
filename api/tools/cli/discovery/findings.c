/* Explains why a topic has no writer or no reader, or why a participant cannot be reached. */
#include "api/tools/cli/discovery/findings.h"

#include "api/tools/cli/base/stop.h"
#include "api/tools/cli/discovery/describe.h"
#include "engine/discovery/diagnosis.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/path_fault.h"

#include <netinet/in.h>

#define DOMAINS_EACH_SIDE 3
#define PROBE_TIMEOUT BORA_SECONDS(3)

void cli_add_finding(json_t *findings, const char *cause, const char *fix, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    json_t *text = cli_json_format_list(format, values);
    va_end(values);
    json_array_append_new(
        findings, json_pack("{ss so so}", "cause", cause, "text", text, "fix", cli_json_text(fix)));
}

static void report_unreachable(json_t *findings, const struct bora_proxy_participant *peer)
{
    json_auto_t *description = cli_describe_participant(peer);
    CLI_AUTO char *locators = cli_list_locators(description, false);
    bool routed = peer->metatraffic.ip && peer->unicast.address.ip;
    cli_add_finding(
        findings, "unreachable_locator",
        routed ? "Let UDP through both ways, in each host's firewall, and check that the addresses "
                 "are really its own: in a container, or behind NAT, they may not be."
               : "Have it announce an address on this network, or add a route to the one it has.",
        "participant %s (%s) is heard from %s, but %s %s%s", cli_text_of(description, "guid"),
        cli_text_of(description, "program"),
        bora_ip_text(peer->local->discovery->port->ip6, peer->paths[peer->member].source_ip).text,
        routed ? "does not answer at" : "there is no way to", locators,
        cli_peer_endpoints_overdue(peer) ? ", so its endpoints are unknown" : "");
}

void cli_find_unreachable(json_t *findings, const struct cli_domain *domain)
{
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &domain->local->peers, link) {
        char text[BORA_LOG_LINE];
        enum bora_path_fault fault = bora_path_fault_describe(peer, text, sizeof text);
        if (fault == BORA_PATH_TOO_NARROW)
            cli_add_finding(findings, "narrow_path",
                            "Raise the MTU of every hop between the two hosts to 576 or more, and "
                            "look for a firewall rule on the length of packets.",
                            "%s", text);
        else if (fault == BORA_PATH_ONE_WAY)
            cli_add_finding(
                findings, "one_way",
                "Let UDP through from this host to that one: check the firewalls, the "
                "routes and the cable. A second link in the port would be used instead.",
                "%s", text);
        else if (fault == BORA_PATH_NO_ROUTE || cli_peer_endpoints_overdue(peer))
            report_unreachable(findings, peer);
    }
}

static bool has_unproven_path(const struct cli_domain *domain)
{
    bool unproven = false;
    cli_domain_lock(domain);
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &domain->local->peers, link) {
        unproven |= bora_path_is_unproven(peer);
    }
    cli_domain_unlock(domain);
    return unproven;
}

bool cli_await_paths(const struct cli_domain *domain)
{
    bora_time latest = bora_after(bora_now(), PROBE_TIMEOUT);
    bool running = true;
    while (running && has_unproven_path(domain) && bora_before(bora_now(), latest))
        running = cli_sleep(CLI_POLL_PERIOD);
    return running;
}

/* Returns the cli_roles that the endpoints have, and frees the array. */
static unsigned roles_among(struct bora_proxy_endpoint **endpoints)
{
    unsigned roles = 0;
    for (struct bora_proxy_endpoint **at = endpoints; *at; at++)
        roles |= bora_is_writer(&(*at)->endpoint) ? CLI_WRITERS : CLI_READERS;
    free(endpoints);
    return roles;
}

static const char *name_roles(unsigned roles)
{
    return roles == CLI_WRITERS   ? "a writer"
           : roles == CLI_READERS ? "a reader"
                                  : "a writer and a reader";
}

static bool is_ros_name(const char *topic)
{
    return strncmp(topic, "rt/", 3) == 0;
}

static void report_near_miss(json_t *findings, const char *topic, const char *other, unsigned roles)
{
    if (is_ros_name(topic) != is_ros_name(other))
        cli_add_finding(findings, "ros_prefix",
                        "ROS 2 puts rt before a topic's name, so /chatter is rt/chatter in DDS. "
                        "Use that name in the other program: bora_ros_topic_name() gives it.",
                        "there is %s on '%s', and only one of the two names starts with rt/",
                        name_roles(roles), other);
    else
        cli_add_finding(findings, "similar_topic",
                        "If that is meant to be this topic, spell both alike: case matters.",
                        "there is %s on '%s'", name_roles(roles), other);
}

/* Only the nearest are reported. */
static void find_near_misses(json_t *findings, const struct cli_domain *domain, const char *topic,
                             unsigned lacking)
{
    size_t before = json_array_size(findings);
    for (unsigned edits = 0; edits <= BORA_NEAR_MISS_EDITS && json_array_size(findings) == before;
         edits++) {
        BORA_LIST_EACH(struct bora_topic_entry, other, &domain->local->discovery->topics, link) {
            unsigned roles = bora_is_near_miss(other->name, topic, edits)
                                 ? roles_among(cli_endpoints_on(other, domain)) & lacking
                                 : 0;
            if (roles)
                report_near_miss(findings, topic, other->name, roles);
        }
    }
}

static void find_silence(json_t *findings, const struct cli_domain *domain,
                         const struct bora_port *network)
{
    if (!network->multicast && !domain->local->discovery->static_peer_count)
        cli_add_finding(findings, "no_multicast",
                        "List the other hosts in BORA_PEERS, on each host.",
                        "%s carries no multicast, so it finds nobody by itself", network->name);
    else if (bora_uses_ip6(network))
        cli_add_finding(
            findings, "silent_network",
            "The other programs must use IPv6 too. If they use IPv4, give the interface "
            "such an address, and the port no family=ipv6.",
            "nobody in domain %u is heard through %s, on IPv6 at %s", domain->local->domain,
            network->name, bora_ip_text(network->ip6, network->ip).text);
    else
        cli_add_finding(findings, "silent_network",
                        "Check that it is the right interface, and that firewalls let UDP through "
                        "from port 7400 up. Where multicast is blocked, as on much Wi-Fi, list the "
                        "other hosts in BORA_PEERS. Programs on Bora's default port are seen only "
                        "through shm+udp:lo.",
                        "nobody in domain %u is heard through %s, at %s", domain->local->domain,
                        network->name, bora_ip_text(network->ip6, network->ip).text);
}

static bool hears_anybody(const struct cli_domain *domain, unsigned member)
{
    BORA_LIST_EACH(struct bora_proxy_participant, peer, &domain->local->peers, link) {
        if (peer->paths[member].source_ip)
            return true;
    }
    return false;
}

static void find_port_problems(json_t *findings, const struct cli_domain *domain)
{
    const struct bora_discovery *discovery = domain->local->discovery;
    unsigned networks = 0;
    for (unsigned i = 0; i < bora_port_members(discovery->port); i++) {
        const struct bora_port *member = bora_port_member(discovery->port, i);
        if (member->host_local || member->ip == INADDR_LOOPBACK)
            continue;
        networks++;
        if (*member->trouble.text)
            cli_add_finding(findings, "interface",
                            "For a kernel interface, check its name in the port spec and 'ip "
                            "-brief address'. A running program resumes as soon as it can.",
                            "%s cannot be used: %s", member->name, member->trouble.text);
        else if (!member->link_up)
            cli_add_finding(findings, "link_down", "Check the cable, and that the interface is up.",
                            "the link of %s is down", member->name);
        else if (!hears_anybody(domain, i))
            find_silence(findings, domain, member);
    }
    if (!networks)
        cli_add_finding(findings, "local_port",
                        "To look there too, name the interface: --port shm+udp:lo+udp:eth0. A Bora "
                        "program needs the same in BORA_PORT.",
                        "the port %s sees no network, and so no other host", discovery->port->name);
    if (bora_counter_read(&discovery->context->counters[BORA_COUNT_OTHER_DOMAIN]))
        cli_add_finding(
            findings, "domain_tag", "Give both the same tag, as with BORA_DOMAIN_TAG, or neither.",
            "a participant was ignored, since it has a domain tag that differs, or uses these UDP "
            "ports for another domain");
}

static void find_in_other_partitions(json_t *findings, const struct cli_domain *domain,
                                     const char *topic, unsigned lacking)
{
    struct cli_domain whole = cli_in_all_partitions(domain);
    CLI_EACH_ENDPOINT(proxy, &whole, topic) {
        const struct bora_endpoint *endpoint = &proxy->endpoint;
        unsigned role = bora_is_writer(endpoint) ? CLI_WRITERS : CLI_READERS;
        if (!(lacking & role) || cli_is_chosen(domain->partitions, &endpoint->qos))
            continue;
        CLI_AUTO char *where = cli_name_partitions(&endpoint->qos);
        cli_add_finding(findings, "other_partition",
                        "Give them a partition in common, or look there with --partition.",
                        "there is %s on '%s' in %s", name_roles(role), topic, where);
        lacking &= ~role;
    }
}

void cli_find_absent(json_t *findings, const struct cli_domain *domain, const char *topic,
                     unsigned lacking)
{
    find_in_other_partitions(findings, domain, topic, lacking);
    find_near_misses(findings, domain, topic, lacking);
    find_port_problems(findings, domain);
}

void cli_note_absence(const struct cli_domain *domain, const char *operand, unsigned lacking)
{
    json_auto_t *findings = json_array();
    cli_domain_lock(domain);
    CLI_AUTO char *topic = cli_resolve_topic(domain, operand);
    cli_find_unreachable(findings, domain);
    cli_find_absent(findings, domain, topic, lacking);
    cli_domain_unlock(domain);
    const json_t *finding;
    for (size_t i = 0; (finding = json_array_get(findings, i)); i++)
        cli_note("%s. %s", cli_text_of(finding, "text"), cli_text_of(finding, "fix"));
}

static bool is_likely_domain(uint32_t other, uint32_t own)
{
    const char *ros_domain = getenv("ROS_DOMAIN_ID");
    return other != own && (other == 0 || abs((int)other - (int)own) <= DOMAINS_EACH_SIDE ||
                            (ros_domain && strtoul(ros_domain, NULL, 10) == other));
}

/* With the lock. Participants that lack the topic are mentioned only if our own domain is empty. */
static void report_domain(json_t *findings, const struct cli_domain *own,
                          const struct cli_domain *other, const char *operand, unsigned lacking)
{
    static const char fix[] = "Give every program the same domain, which for ROS 2 is "
                              "ROS_DOMAIN_ID. To look at another, use --domain.";
    CLI_AUTO char *topic = cli_resolve_topic(other, operand);
    unsigned roles = roles_among(cli_endpoints_named(other, topic)) & lacking;
    if (roles)
        cli_add_finding(findings, "other_domain", fix, "there is %s on '%s' in domain %u",
                        name_roles(roles), topic, other->local->domain);
    else if (bora_list_empty(&own->local->peers) && !bora_list_empty(&other->local->peers))
        cli_add_finding(findings, "other_domain", fix,
                        "nobody is in domain %u, but somebody is in domain %u", own->local->domain,
                        other->local->domain);
}

bool cli_find_in_other_domains(json_t *findings, const struct cli_domain *domain,
                               const char *operand, unsigned lacking, bora_duration wait)
{
    struct cli_domain others[2 * DOMAINS_EACH_SIDE + 2];
    size_t count = 0;
    for (uint32_t number = 0; number <= BORA_MAX_DOMAIN; number++) {
        if (!is_likely_domain(number, domain->local->domain))
            continue;
        if (cli_domain_join(&others[count], domain->engine, number))
            count++;
        else
            cli_note("cannot look in domain %u: %s", number, bora_last_error());
    }
    for (size_t i = 0; i < count; i++) {
        if (!cli_domain_settle(&others[i], i == 0 ? wait : 0))
            return false;
        cli_domain_lock(domain);
        report_domain(findings, domain, &others[i], operand, lacking);
        cli_domain_unlock(domain);
    }
    return true;
}
