/* Turns the text of port specs into checked structs. */
#include "pmd/open.h"

#include "pmd/os/sysfs.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_WAIT_SECONDS 3
#define SHARE_NAME "1 to 32 letters, digits, '-', '_' or '.'"
#define FOR_DRIVER "driver."
#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static bool parse_number(const char *text, uint32_t least, uint32_t most, uint32_t *number)
{
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    *number = (uint32_t)value;
    return isdigit((unsigned char)*text) && !*end && value >= least && value <= most;
}

static bool parse_ip(const char *text, uint32_t *ip)
{
    struct in_addr address;
    if (inet_pton(AF_INET, text, &address) != 1)
        return false;
    *ip = ntohl(address.s_addr);
    return true;
}

static bool set_ip(struct bora_spec *spec, const char *value)
{
    char address[INET_ADDRSTRLEN] = "";
    size_t length = strcspn(value, "/");
    uint32_t prefix;
    if (length >= sizeof address || !value[length] ||
        !parse_number(value + length + 1, 1, 31, &prefix))
        return false;
    memcpy(address, value, length);
    spec->subnet.mask = UINT32_MAX << (32 - prefix);
    return parse_ip(address, &spec->subnet.ip) &&
           bora_subnet_allows_host(&spec->subnet, spec->subnet.ip);
}

static bool set_gateway(struct bora_spec *spec, const char *value)
{
    return parse_ip(value, &spec->subnet.gateway) && spec->subnet.gateway;
}

static bool set_mtu(struct bora_spec *spec, const char *value)
{
    return parse_number(value, 576, 9000, &spec->mtu);
}

static bool set_vlan(struct bora_spec *spec, const char *value)
{
    uint32_t vlan;
    spec->tagged = parse_number(value, 0, 4094, &vlan);
    spec->vlan = (uint16_t)vlan;
    return spec->tagged;
}

static bool set_speed(struct bora_spec *spec, const char *value)
{
    uint32_t megabits;
    bool valid = parse_number(value, 1, 1000000, &megabits);
    spec->bits_per_second = megabits * UINT64_C(1000000);
    return valid;
}

static bool set_group(struct bora_spec *spec, const char *value)
{
    return *value &&
           (size_t)snprintf(spec->group, sizeof spec->group, "%s", value) < sizeof spec->group;
}

static bool set_ring(struct bora_spec *spec, const char *value)
{
    return parse_number(value, 1, BORA_SPEC_MAX_RING, &spec->ring_megabytes);
}

static bool set_share(struct bora_spec *spec, const char *value)
{
    size_t length =
        strspn(value, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
    if (!length || length >= sizeof spec->share || value[length])
        return false;
    memcpy(spec->share, value, length + 1);
    return true;
}

static bool set_wait(struct bora_spec *spec, const char *value)
{
    return parse_number(value, 0, 3600, &spec->wait_seconds);
}

static bool set_role(struct bora_spec *spec, const char *value)
{
    spec->server = !strcmp(value, "server");
    return spec->server || !strcmp(value, "client");
}

static bool set_family(struct bora_spec *spec, const char *value)
{
    spec->family = !strcmp(value, "ipv4") ? AF_INET : !strcmp(value, "ipv6") ? AF_INET6 : AF_UNSPEC;
    /* An interface can have a port of each family, and their names must differ. */
    if (spec->family == AF_INET6)
        snprintf(spec->name, sizeof spec->name, "udp:%s" BORA_SPEC_IPV6, spec->target);
    return spec->family != AF_UNSPEC;
}

static bool set_mac(struct bora_spec *spec, const char *value)
{
    unsigned any = 0;
    for (unsigned i = 0; i < 6; i++, value += 3) {
        if (strspn(value, "0123456789abcdefABCDEF") != 2 || value[2] != (i < 5 ? ':' : '\0'))
            return false;
        spec->mac[i] = (uint8_t)strtoul(value, NULL, 16);
        any |= spec->mac[i];
    }
    return any && !(spec->mac[0] & 1);
}

static const struct key {
    const char *name;
    bool (*set)(struct bora_spec *spec, const char *value);
    bool required;
    const char *expected;
} keys[] = {
    {"ip", set_ip, true, "a host's address and prefix length, such as 192.0.2.1/24"},
    {"gateway", set_gateway, false, "an address, such as 192.0.2.254"},
    {"mtu", set_mtu, false, "a number from 576 to 9000"},
    {"vlan", set_vlan, false, "a number from 1 to 4094, or 0 for priority tags only"},
    {"speed", set_speed, false, "megabits per second, from 1 to 1000000"},
    {"family", set_family, false, "ipv4 or ipv6"},
    {"role", set_role, true, "server or client"},
    {"mac", set_mac, false, "a unicast Ethernet address, such as 02:00:00:00:00:01"},
    {"group", set_group, false, "a Unix group's name or number"},
    {"ring", set_ring, false, "megabytes, from 1 to 16"},
    {"share", set_share, false, SHARE_NAME},
    {"name", set_share, false, SHARE_NAME},
    {"wait", set_wait, false, "seconds, from 0 to 3600"},
};

static bool key_applies(const char *key, const struct bora_spec *spec)
{
    size_t length = strlen(key);
    for (const char *at = bora_port_kinds[spec->kind].keys; *at; at += strspn(at, ", ")) {
        size_t word = strcspn(at, ",");
        if (word == length && !strncmp(at, key, length))
            return true;
        at += word;
    }
    return false;
}

static int parse_option(struct bora_spec *spec, const char *option, bool *seen,
                        struct bora_error *error)
{
    size_t length = strcspn(option, "=");
    if (!length)
        return bora_fail(error, -EINVAL, "%s: expected KEY=VALUE after each comma", spec->name);
    for (size_t i = 0; i < COUNT(keys); i++) {
        const struct key *key = &keys[i];
        if (!key_applies(key->name, spec) || strncmp(option, key->name, length) != 0 ||
            key->name[length])
            continue;
        if (seen[i])
            return bora_fail(error, -EINVAL, "%s: %s= is given twice", spec->name, key->name);
        seen[i] = true;
        if (option[length] && key->set(spec, option + length + 1))
            return 0;
        return bora_fail(error, -EINVAL, "%s: bad '%s'; expected %s", spec->name, option,
                         key->expected);
    }
    /* Most NICs' drivers ignore a key that they do not know, and so would hide a misspelling. */
    if (spec->kind == BORA_SPEC_PCI && !strncmp(option, FOR_DRIVER, strlen(FOR_DRIVER)))
        option += strlen(FOR_DRIVER);
    else if (spec->kind != BORA_SPEC_VDEV)
        return bora_fail(error, -EINVAL, "%s: unknown key '%.*s'; it takes %s", spec->name,
                         (int)length, option, bora_port_kinds[spec->kind].keys);
    size_t used = strlen(spec->driver_args);
    snprintf(spec->driver_args + used, sizeof spec->driver_args - used, ",%s", option);
    return 0;
}

static int parse_options(struct bora_spec *spec, char *options, struct bora_error *error)
{
    bool seen[COUNT(keys)] = {false};
    while (options) {
        int result = parse_option(spec, strsep(&options, ","), seen, error);
        if (result < 0)
            return result;
    }
    for (size_t i = 0; i < COUNT(keys); i++)
        if (keys[i].required && key_applies(keys[i].name, spec) && !seen[i])
            return bora_fail(error, -EINVAL, "%s: %s= is missing; give %s", spec->name,
                             keys[i].name, keys[i].expected);

    if (key_applies("share", spec) && !*spec->share && (*spec->group || spec->ring_megabytes))
        return bora_fail(error, -EINVAL, "%s: group= and ring= go with share=", spec->name);

    const struct bora_subnet *subnet = &spec->subnet;
    if (subnet->gateway &&
        (subnet->gateway == subnet->ip || !bora_subnet_contains(subnet, subnet->gateway) ||
         !bora_subnet_allows_host(subnet, subnet->gateway)))
        return bora_fail(error, -EINVAL, "%s: the gateway must be another host in the ip= subnet",
                         spec->name);
    if (!memcmp(spec->mac, (uint8_t[6]){0}, 6)) {
        /* Locally administered, as unique as the IP address, and the same after a restart. */
        uint32_t ip = htonl(subnet->ip);
        spec->mac[0] = 2;
        memcpy(spec->mac + 2, &ip, sizeof ip);
    }
    return 0;
}

/* Appends the kinds that there are to a failure's message. */
static int suggest_kinds(struct bora_error *error, int code)
{
    for (int i = 0; i < BORA_SPEC_KIND_COUNT; i++) {
        size_t used = strlen(error->text);
        const char *separator = i == 0 ? "; use " : i < BORA_SPEC_KIND_COUNT - 1 ? ", " : " or ";
        snprintf(error->text + used, sizeof error->text - used, "%s%s", separator,
                 bora_port_kinds[i].usage);
    }
    return code;
}

static int copy_text(char *copy, size_t size, const char *text, struct bora_error *error)
{
    if (!text || !*text)
        return suggest_kinds(error, bora_fail(error, -EINVAL, "the port spec is empty"));
    if ((size_t)snprintf(copy, size, "%s", text) >= size)
        return bora_fail(error, -EINVAL, "the port spec is over %zu bytes long", size - 1);
    for (const char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            return bora_fail(error, -EINVAL, "the port spec contains a control character");
    return 0;
}

int bora_spec_parse(const char *text, struct bora_spec *spec, struct bora_error *error)
{
    *spec = (struct bora_spec){0};
    char copy[BORA_SPEC_MAX] = "";
    int result = copy_text(copy, sizeof copy, text, error);
    if (result < 0)
        return result;
    if (strchr(copy, '+'))
        return bora_fail(error, -EINVAL, "name one port here, with no '+'");

    char *options = copy;
    char *target = strsep(&options, ",");
    const char *kind = strsep(&target, ":");
    while (strcmp(kind, bora_port_kinds[spec->kind].name) != 0)
        if (++spec->kind == BORA_SPEC_KIND_COUNT)
            return suggest_kinds(error,
                                 bora_fail(error, -EINVAL, "unknown kind of port '%.64s'", kind));
    if (spec->kind == BORA_SPEC_SHM) {
        snprintf(spec->name, sizeof spec->name, "shm");
        return target ? bora_fail(error, -EINVAL, "shm has no name; its keys follow a comma")
                      : parse_options(spec, options, error);
    }
    if (!target || !*target)
        return suggest_kinds(error, bora_fail(error, -EINVAL, "nothing follows '%s'", kind));
    if ((size_t)snprintf(spec->target, sizeof spec->target, "%s", target) >= sizeof spec->target)
        return bora_fail(error, -EINVAL, "the name after '%s:' is over %zu bytes long", kind,
                         sizeof spec->target - 1);
    if (spec->kind == BORA_SPEC_PCI && !bora_pci_parse_address(target, spec->target))
        return bora_fail(error, -EINVAL,
                         "pci:%.100s: expected an address such as 0000:03:00.0; "
                         "'lspci -D' lists them",
                         target);
    snprintf(spec->name, sizeof spec->name, "%.8s:%s", kind, spec->target);
    if (spec->kind == BORA_SPEC_VIA && !set_share(spec, target))
        return bora_fail(error, -EINVAL, "%s: a shared port's name is " SHARE_NAME, spec->name);
    spec->wait_seconds = DEFAULT_WAIT_SECONDS;
    return parse_options(spec, options, error);
}

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        text[--length] = '\0';
    return text + strspn(text, " ");
}

/* A udp: port uses IPv6 until it has an IPv4 address, but not if another is there for IPv6. */
static void divide_families(struct bora_spec *specs, int count)
{
    for (struct bora_spec *spec = specs; spec < specs + count; spec++)
        for (int i = 0; spec->kind == BORA_SPEC_UDP && spec->family == AF_UNSPEC && i < count; i++)
            if (specs[i].family == AF_INET6 && !strcmp(specs[i].target, spec->target))
                spec->family = AF_INET;
}

int bora_specs_parse(const char *text, struct bora_spec specs[static BORA_MAX_MEMBERS],
                     struct bora_error *error)
{
    char copy[BORA_SPECS_MAX] = "";
    int result = copy_text(copy, sizeof copy, text, error);
    int count = 0;
    for (char *rest = copy; result == 0 && rest; count++) {
        if (count == BORA_MAX_MEMBERS)
            return bora_fail(error, -EINVAL, "at most %d ports can be joined", BORA_MAX_MEMBERS);
        const char *one = trim(strsep(&rest, "+"));
        if (!*one && (rest || count))
            return bora_fail(error, -EINVAL, "each '+' needs a port on both sides");
        struct bora_spec spec;
        if ((result = bora_spec_parse(one, &spec, error)) < 0)
            break;
        for (int i = 0; i < count; i++)
            if (!strcmp(specs[i].name, spec.name))
                return bora_fail(error, -EINVAL, "%s is named twice", spec.name);
        int at = spec.kind == BORA_SPEC_SHM ? 0 : count;
        memmove(specs + at + 1, specs + at, (size_t)(count - at) * sizeof *specs);
        specs[at] = spec;
    }
    if (result < 0)
        return result;
    divide_families(specs, count);
    return count;
}
