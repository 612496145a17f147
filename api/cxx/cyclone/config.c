#include "api/cxx/cyclone/config.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MOST_INTERFACES 6
#define MOST_INDICES 120
#define USUAL_INDICES 32 /* what Bora tries at each peer */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define AUTO "auto"
#define NOT_A_BOOLEAN "use true or false"

/* In the order of increasing restriction, and as Bora's setting names them. */
enum multicast {
    ALL,
    DISCOVERY,
    NONE
};
static const char *const multicast_words[] = {"all", "discovery", "none"};

/* What has been read so far. */
struct reading {
    struct bora_cyclone_config *config;
    const struct bora_cyclone_uri *uri;
    const char *setting;        /* the one being read, by its full name */
    struct ifaddrs *interfaces; /* the host's */
    char chosen[MOST_INTERFACES][INET6_ADDRSTRLEN];
    unsigned chosen_count;
    bool has_blank_interface; /* as a variable that is not set leaves it */
    bool ip6;
    bool has_local_peer; /* this host is listed among the peers */
    bool is_verbose, has_categories;
    enum multicast multicast, interface_multicast;
    unsigned ttl, first_index, last_index;
};

/* Adds to a list with commas between, unless it is there already. False if it does not fit. */
static bool append(char *list, size_t size, const char *item)
{
    size_t used = strlen(list), length = strlen(item);
    for (const char *at = list; *at; at += strcspn(at, ","), at += strspn(at, ", "))
        if (strcspn(at, ",") == length && !strncmp(at, item, length))
            return true;
    if (used + length + 3 > size)
        return false;
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", item);
    return true;
}

static bool is(const char *value, const char *word)
{
    return !strcasecmp(value, word);
}

static bool read_number(const char *value, unsigned most, unsigned *number)
{
    char *end;
    unsigned long parsed = strtoul(value, &end, 10);
    *number = (unsigned)parsed;
    return isdigit((unsigned char)*value) && !*end && parsed <= most;
}

static const char *read_boolean(const char *value, bool *flag)
{
    *flag = is(value, "true");
    return *flag || is(value, "false") ? NULL : NOT_A_BOOLEAN;
}

static const char *ignore(struct reading *reading, const char *value)
{
    (void)value;
    append(reading->config->ignored, sizeof reading->config->ignored, reading->setting);
    return NULL;
}

/* Interfaces. */

static const char *choose(struct reading *reading, const char *name)
{
    if (strlen(name) >= sizeof *reading->chosen || name[strspn(name, NAME_CHARACTERS ":")])
        return "that is no interface's name";
    for (unsigned i = 0; i < reading->chosen_count; i++)
        if (!strcmp(reading->chosen[i], name))
            return NULL;
    if (reading->chosen_count == MOST_INTERFACES)
        return "Bora can use at most 6 interfaces";
    snprintf(reading->chosen[reading->chosen_count++], sizeof *reading->chosen, "%s", name);
    return NULL;
}

/* The bytes of an IP address, or NULL. */
static const uint8_t *bytes_of(const struct sockaddr *address, int family)
{
    if (!address || address->sa_family != family)
        return NULL;
    return family == AF_INET ? (const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr
                             : ((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr;
}

/* The interface that has this address or, with `or_network`, is on this network. */
static const char *interface_at(const struct reading *reading, const char *text, bool or_network)
{
    uint8_t wanted[16];
    int family = strchr(text, ':') ? AF_INET6 : AF_INET;
    size_t size = family == AF_INET ? 4 : 16;
    if (inet_pton(family, text, wanted) != 1)
        return NULL;
    for (const struct ifaddrs *one = reading->interfaces; one; one = one->ifa_next) {
        const uint8_t *own = bytes_of(one->ifa_addr, family);
        const uint8_t *mask = or_network ? bytes_of(one->ifa_netmask, family) : NULL;
        size_t same = 0;
        while (own && same < size && (own[same] & (mask ? mask[same] : 0xff)) == wanted[same])
            same++;
        if (same == size)
            return one->ifa_name;
    }
    return NULL;
}

static const char *set_name(struct reading *reading, const char *value)
{
    reading->has_blank_interface |= !*value;
    return *value ? choose(reading, value) : NULL;
}

/* A NIC that has been given to DPDK has no address, and Bora's own settings then name the port. If
 * they turn out not to, the address stands for an interface that is missing. */
static const char *set_address(struct reading *reading, const char *value)
{
    const char *name = interface_at(reading, value, false);
    if (name || (name = interface_at(reading, value, true)))
        return choose(reading, name);
    if (!*value || getenv("BORA_PORT") || getenv("BORA_CONFIG"))
        return set_name(reading, value);
    return "no interface of this host has that address";
}

static const char *set_name_or_address(struct reading *reading, const char *value)
{
    if (is(value, AUTO))
        return NULL;
    return if_nametoindex(value) || !strpbrk(value, ".:") ? set_name(reading, value)
                                                          : set_address(reading, value);
}

static const char *set_autodetermine(struct reading *reading, const char *value)
{
    bool automatic;
    const char *refusal = read_boolean(value, &automatic);
    return refusal || !automatic ? refusal : choose(reading, AUTO);
}

static const char *set_transport(struct reading *reading, const char *value)
{
    if (is(value, "udp6") || is(value, "udp"))
        reading->ip6 = is(value, "udp6");
    else if (!is(value, "default"))
        return "Bora has only udp and udp6";
    return NULL;
}

static const char *set_ip6(struct reading *reading, const char *value)
{
    return is(value, "default") ? NULL : read_boolean(value, &reading->ip6);
}

/* Multicast. */

/* Source-specific multicast is not Bora's kind, so it allows nothing. */
static const char *read_multicast(const char *value, enum multicast *allowed)
{
    *allowed = *value ? NONE : ALL;
    for (size_t length; *(value += strspn(value, ", ")); value += length) {
        char word[16];
        length = strcspn(value, ", ");
        snprintf(word, sizeof word, "%.*s", (int)length, value);
        if (is(word, "true") || is(word, "default") || is(word, "asm"))
            *allowed = ALL;
        else if (is(word, "spdp"))
            *allowed = *allowed == ALL ? ALL : DISCOVERY;
        else if (!is(word, "false") && !is(word, "ssm"))
            return "use true, false, default, or a list of spdp, asm and ssm";
    }
    return NULL;
}

static const char *set_multicast(struct reading *reading, const char *value)
{
    return read_multicast(value, &reading->multicast);
}

/* Bora has one setting for all interfaces, so the strictest counts. */
static const char *set_interface_multicast(struct reading *reading, const char *value)
{
    enum multicast allowed;
    const char *refusal = read_multicast(value, &allowed);
    if (allowed > reading->interface_multicast)
        reading->interface_multicast = allowed;
    return refusal;
}

static const char *set_multicast_interfaces(struct reading *reading, const char *value)
{
    if (is(value, "preferred"))
        return NULL;
    if (is(value, "all") || is(value, "any"))
        return ignore(reading, value);
    return is(value, "none") ? set_interface_multicast(reading, "false")
                             : "Bora hears multicast on the interfaces that it uses, or on none";
}

/* A TTL of 0 keeps multicast off the network. */
static const char *set_ttl(struct reading *reading, const char *value)
{
    if (!read_number(value, UINT8_MAX, &reading->ttl))
        return "use a number from 0 to 255";
    return reading->ttl ? NULL : set_interface_multicast(reading, "false");
}

/* Discovery. */

static void reach_index(struct reading *reading, unsigned index)
{
    if (index > reading->last_index)
        reading->last_index = index < MOST_INDICES ? index : MOST_INDICES - 1;
}

/* Bora tries the UDP port of each participant index at a peer, and no other. */
static void note_peer_port(struct reading *reading, const char *text)
{
    uint32_t domain = reading->uri->domain == BORA_CYCLONE_ANY_DOMAIN ? 0 : reading->uri->domain;
    unsigned port, offset = read_number(text, UINT16_MAX, &port) ? port - 7410 - 250 * domain : 1;
    if (offset % 2 == 0 && offset / 2 < MOST_INDICES)
        reach_index(reading, offset / 2);
    else
        append(reading->config->ignored, sizeof reading->config->ignored, "a peer's UDP port");
}

static bool append_peer(struct reading *reading, int family, const uint8_t *bytes)
{
    char address[INET6_ADDRSTRLEN];
    return inet_ntop(family, bytes, address, sizeof address) &&
           append(reading->config->peers, sizeof reading->config->peers, address);
}

/* The forms are HOST, HOST:PORT, an IPv6 address and [ADDRESS]:PORT. */
static const char *add_peer(struct reading *reading, const char *value)
{
    char host[NI_MAXHOST];
    const char *colon = strrchr(value, ':');
    bool bracketed = *value == '[';
    bool has_port = colon && (bracketed ? colon[-1] == ']' : colon == strchr(value, ':'));
    snprintf(host, sizeof host, "%.*s",
             (int)strcspn(value + bracketed, has_port && !bracketed ? ":" : "]"),
             value + bracketed);
    if (!*host)
        return NULL;
    struct addrinfo hints = {.ai_socktype = SOCK_DGRAM}, *found;
    int result = getaddrinfo(host, NULL, &hints, &found);
    if (result)
        return gai_strerror(result);
    const char *refusal = NULL;
    for (const struct addrinfo *one = found; one && !refusal; one = one->ai_next) {
        const uint8_t *bytes = bytes_of(one->ai_addr, one->ai_family);
        if (one->ai_family == AF_INET ? *bytes >= 224 : *bytes == 0xff)
            append(reading->config->ignored, sizeof reading->config->ignored, "a multicast peer");
        else if (one->ai_family == AF_INET ? *bytes == 127 : !memcmp(bytes, &in6addr_loopback, 16))
            reading->has_local_peer = true;
        else if (!append_peer(reading, one->ai_family, bytes))
            refusal = "there are too many peers";
    }
    freeaddrinfo(found);
    if (has_port)
        note_peer_port(reading, colon + 1);
    return refusal;
}

static const char *add_localhost(struct reading *reading, const char *value)
{
    reading->has_local_peer |= is(value, "true");
    return NULL;
}

static const char *set_index(struct reading *reading, const char *value)
{
    reading->first_index = 0;
    if (is(value, AUTO) || is(value, "none") || is(value, "default"))
        return NULL;
    return read_number(value, MOST_INDICES - 1, &reading->first_index)
               ? NULL
               : "use auto, none, or a number from 0 to 119";
}

static const char *set_last_index(struct reading *reading, const char *value)
{
    unsigned index;
    if (!read_number(value, INT_MAX, &index))
        return "use a number";
    reach_index(reading, index);
    return NULL;
}

static const char *set_tag(struct reading *reading, const char *value)
{
    char *tag = reading->config->domain_tag;
    return snprintf(tag, BORA_MAX_DOMAIN_TAG + 1, "%s", value) <= BORA_MAX_DOMAIN_TAG
               ? NULL
               : "Bora's tags have at most 64 bytes";
}

/* Tracing. Warnings go to stderr whatever it says. */

static const char *set_verbosity(struct reading *reading, const char *value)
{
    reading->is_verbose = !is(value, "none") && !is(value, "severe") && !is(value, "warning");
    return NULL;
}

static const char *set_categories(struct reading *reading, const char *value)
{
    reading->has_categories = *value;
    return NULL;
}

static const char *set_trace_file(struct reading *reading, const char *value)
{
    snprintf(reading->config->trace_file, sizeof reading->config->trace_file, "%s", value);
    return NULL;
}

static const char *set_appending(struct reading *reading, const char *value)
{
    return read_boolean(value, &reading->config->appends_trace);
}

#define INTERFACE "General/Interfaces/NetworkInterface/"
#define SEPARATES "Bora cannot follow that, and would otherwise reach programs that it keeps apart"
#define PROTECTS "Bora has no security, and will not run without it when it is asked for"

/* A unicast address keeps the partition's data to one interface. */
static const char *check_partition_addresses(struct reading *reading, const char *value)
{
    for (const char *at = value; *(at += strspn(at, ", ")); at += strcspn(at, ", ")) {
        char *end;
        unsigned long first = strtoul(at, &end, 10);
        bool is_group =
            *end == '.' ? first >= 224 : strcspn(at, ":") == 4 && !strncasecmp(at, "ff", 2);
        if (!is_group)
            return SEPARATES;
    }
    return ignore(reading, value);
}

static const char *refuse_security(struct reading *reading, const char *value)
{
    (void)reading, (void)value;
    return PROTECTS;
}

/* The first row that fits counts. A name that ends with a slash is a whole section. */
static const struct setting {
    const char *name;
    /* Returns NULL, or why the value is refused. */
    const char *(*read)(struct reading *reading, const char *value);
    /* Without that: why any value but the default is refused. */
    const char *refusal;
    const char *default_value;
} settings[] = {
    {INTERFACE "name", set_name},
    {INTERFACE "address", set_address},
    {INTERFACE "autodetermine", set_autodetermine},
    {INTERFACE "multicast", set_interface_multicast},
    {INTERFACE "allow_multicast", set_interface_multicast},
    {INTERFACE "priority", ignore},
    {INTERFACE "prefer_multicast", ignore},
    {INTERFACE "presence_required", ignore},
    {INTERFACE "AddrsetCosts/", ignore},
    {"General/Interfaces/PubSubMessageExchange/", ignore},
    {"General/NetworkInterfaceAddress", set_name_or_address},
    {"General/Transport", set_transport},
    {"General/UseIPv6", set_ip6},
    {"General/AllowMulticast", set_multicast},
    {"General/MulticastRecvNetworkInterfaceAddresses", set_multicast_interfaces},
    {"General/MulticastTimeToLive", set_ttl},
    {"General/DontRoute", NULL, SEPARATES, "false"},
    {"General/AddrsetCosts/", ignore},
    {"General/EnableMulticastLoopback", ignore},
    {"General/EntityAutoNaming/", ignore},
    {"General/ExternalNetworkAddress", ignore},
    {"General/ExternalNetworkMask", ignore},
    {"General/FragmentSize", ignore},
    {"General/MaxMessageSize", ignore},
    {"General/MaxRexmitMessageSize", ignore},
    {"General/PreferMulticast", ignore},
    {"General/RedundantNetworking", ignore},

    {"Discovery/Peers/Peer/Address", add_peer},
    {"Discovery/Peers/Group/Peer/Address", add_peer},
    {"Discovery/Peers/AddLocalhost", add_localhost},
    {"Discovery/Peers/Peer/PruneDelay", ignore},
    {"Discovery/ParticipantIndex", set_index},
    {"Discovery/MaxAutoParticipantIndex", set_last_index},
    {"Discovery/Tag", set_tag},
    {"Discovery/ExternalDomainId", NULL, SEPARATES, "default"},
    {"Discovery/SPDPMulticastAddress", NULL, SEPARATES, "239.255.0.1"},
    {"Discovery/DefaultMulticastAddress", ignore},
    {"Discovery/Ports/Base", NULL, SEPARATES, "7400"},
    {"Discovery/Ports/DomainGain", NULL, SEPARATES, "250"},
    {"Discovery/Ports/ParticipantGain", NULL, SEPARATES, "2"},
    {"Discovery/Ports/MulticastMetaOffset", NULL, SEPARATES, "0"},
    {"Discovery/Ports/MulticastDataOffset", NULL, SEPARATES, "1"},
    {"Discovery/Ports/UnicastMetaOffset", NULL, SEPARATES, "10"},
    {"Discovery/Ports/UnicastDataOffset", NULL, SEPARATES, "11"},
    {"Discovery/DSGracePeriod", ignore},
    {"Discovery/DiscoveredLocatorPruneDelay", ignore},
    {"Discovery/EnableTopicDiscoveryEndpoints", ignore},
    {"Discovery/InitialLocatorPruneDelay", ignore},
    {"Discovery/LeaseDuration", ignore},
    {"Discovery/SPDPInterval", ignore},

    {"Tracing/Verbosity", set_verbosity},
    {"Tracing/Category", set_categories},
    {"Tracing/EnableCategory", set_categories},
    {"Tracing/OutputFile", set_trace_file},
    {"Tracing/AppendToFile", set_appending},
    {"Tracing/PacketCaptureFile", ignore},

    {"Partitioning/IgnoredPartitions/", NULL, SEPARATES, ""},
    {"Partitioning/NetworkPartitions/NetworkPartition/Interface", NULL, SEPARATES, ""},
    {"Partitioning/NetworkPartitions/NetworkPartition/Address", check_partition_addresses},
    {"Partitioning/", ignore},
    {"Security/", refuse_security},
    {"DDSSecurity/", refuse_security},
    {"SSL/Enable", NULL, PROTECTS, "false"},
    {"SSL/", ignore},
    {"TCP/Enable", NULL, "Bora has only UDP", "false"},
    {"TCP/", ignore},
    {"Compatibility/", ignore},
    {"Internal/", ignore},
    {"SharedMemory/", ignore},
    {"Sizing/", ignore},
    {"Threads/", ignore},
};

static const struct setting *find(const char *path, bool abbreviated)
{
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (bora_cyclone_path_is(path, settings[i].name, abbreviated))
            return &settings[i];
    return NULL;
}

/* An empty element, such as <Peers/>, leaves everything as it is. */
static const char *visit(void *context, const char *path, const char *value)
{
    struct reading *reading = context;
    const struct setting *setting = find(path, false);
    /* A section's row must not hide an abbreviation of one of its settings that has its own. */
    if (!setting || setting->name[strlen(setting->name) - 1] == '/')
        setting = find(path, true);
    if (!setting)
        return *value ? "Bora does not know that setting, which may restrict access" : NULL;
    reading->setting = path;
    if (setting->read)
        return setting->read(reading, value);
    return !*value || is(value, setting->default_value) || is(value, "default") ? NULL
                                                                                : setting->refusal;
}

/* Bora's settings. */

static bool has_network(const struct reading *reading)
{
    for (const struct ifaddrs *one = reading->interfaces; one; one = one->ifa_next)
        if (one->ifa_flags & IFF_RUNNING && !(one->ifa_flags & IFF_LOOPBACK) &&
            bytes_of(one->ifa_addr, reading->ip6 ? AF_INET6 : AF_INET))
            return true;
    return false;
}

/* Programs that name different interfaces must not meet through shared memory, as a simulator on
 * loopback and a robot's controller would. One that names none meets all on its host. */
static void write_port(struct reading *reading)
{
    if (!reading->chosen_count)
        choose(reading, AUTO);
    FILE *port = fmemopen(reading->config->port, sizeof reading->config->port, "w");
    if (!port)
        return;
    bool on_host = false;
    for (unsigned i = 0; i < reading->chosen_count; i++)
        on_host |= !strcmp(reading->chosen[i], AUTO) || !strcmp(reading->chosen[i], "lo");
    const char *first = reading->chosen[0], *family = reading->ip6 ? ",family=ipv6" : "";
    if (on_host)
        fputs("shm+udp:lo", port);
    else
        fprintf(port, "shm,name=%.*s", (int)strspn(first, NAME_CHARACTERS), first);
    for (unsigned i = 0; i < reading->chosen_count; i++) {
        const char *name = reading->chosen[i];
        if (!strcmp(name, AUTO) ? has_network(reading) : strcmp(name, "lo") != 0 || reading->ip6)
            fprintf(port, "+udp:%s%s", name, family);
    }
    fclose(port);
}

/* A port hears only its own interface, so this host is a peer at that interface's address. Loopback
 * needs no entry: its port always looks for the programs there. */
static void add_own_addresses(struct reading *reading)
{
    int family = reading->ip6 ? AF_INET6 : AF_INET;
    for (const struct ifaddrs *one = reading->interfaces; one; one = one->ifa_next)
        for (unsigned i = 0; i < reading->chosen_count; i++)
            if (!strcmp(one->ifa_name, reading->chosen[i]) && !(one->ifa_flags & IFF_LOOPBACK) &&
                bytes_of(one->ifa_addr, family))
                append_peer(reading, family, bytes_of(one->ifa_addr, family));
}

static void write_settings(struct reading *reading)
{
    struct bora_cyclone_config *config = reading->config;
    enum multicast multicast = reading->multicast > reading->interface_multicast
                                   ? reading->multicast
                                   : reading->interface_multicast;
    bool traces = reading->is_verbose || reading->has_categories;
    write_port(reading);
    if (reading->has_local_peer || (multicast == NONE && !*config->peers))
        add_own_addresses(reading);
    reach_index(reading, reading->first_index);
    if (reading->ttl)
        snprintf(config->ttl, sizeof config->ttl, "%u", reading->ttl);
    if (reading->first_index)
        snprintf(config->first_index, sizeof config->first_index, "%u", reading->first_index);
    if (*config->peers && reading->last_index >= USUAL_INDICES)
        snprintf(config->indices, sizeof config->indices, "%u", reading->last_index + 1);
    if (!traces)
        *config->trace_file = '\0';
    const char *pairs[] = {"port",
                           config->port,
                           "peers",
                           config->peers,
                           "multicast",
                           multicast_words[multicast],
                           "multicast_ttl",
                           config->ttl,
                           "first_participant_index",
                           config->first_index,
                           "participant_indices",
                           config->indices,
                           "domain_tag",
                           config->domain_tag,
                           "log",
                           traces ? "info" : "",
                           NULL};
    _Static_assert(sizeof pairs == sizeof config->settings, "each setting has its place");
    memcpy(config->settings, pairs, sizeof pairs);
}

bool bora_cyclone_config_read(struct bora_cyclone_config *config, const char *text, uint32_t domain)
{
    *config = (struct bora_cyclone_config){.trace_file = "cyclonedds.log"};
    struct reading reading = {.config = config};
    struct bora_cyclone_uri uri = {.domain = domain, .visit = visit, .context = &reading};
    reading.uri = &uri;
    if (getifaddrs(&reading.interfaces) < 0)
        reading.interfaces = NULL;
    bool good = bora_cyclone_uri_read(&uri, text) == 0;
    if (good && reading.has_blank_interface && !reading.chosen_count) {
        snprintf(uri.error.text, sizeof uri.error.text,
                 "the Cyclone DDS configuration names an interface, but the name is empty");
        good = false;
    }
    if (good)
        write_settings(&reading);
    freeifaddrs(reading.interfaces);
    config->domain = uri.domain == BORA_CYCLONE_ANY_DOMAIN ? 0 : uri.domain;
    config->error = uri.error;
    return good;
}
