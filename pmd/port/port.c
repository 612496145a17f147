#include "pmd/port/port.h"

#include "pmd/dpdk/ethdev.h"
#include "pmd/multi/port.h"
#include "pmd/port/ip6.h"
#include "pmd/share/guest.h"
#include "pmd/share/owner.h"
#include "pmd/shm/port.h"
#include "pmd/udp/port.h"
#include "pmd/xdp/port.h"

#include <errno.h>
#include <string.h>

/* The kinds that can be shared. */
static int open_device(const struct bora_spec *spec, const struct bora_port_config *config,
                       struct bora_port **port, struct bora_error *error)
{
    if (spec->kind != BORA_SPEC_XDP)
        return bora_ethdev_open(spec, config, port, error);
#ifdef BORA_XDP_LEFT_OUT
    return bora_fail(error, -ENOTSUP, BORA_XDP_LEFT_OUT "; use udp:%s", spec->target);
#else
    return bora_xdp_open(spec, config, port, error);
#endif
}

static int open_spec(const struct bora_spec *spec, const struct bora_port_config *config,
                     struct bora_port **port, struct bora_error *error)
{
    if (config->queue_count < 1 || config->queue_count > BORA_MAX_QUEUES)
        return bora_fail(error, -EINVAL, "a port has 1 to %d queues, not %u", BORA_MAX_QUEUES,
                         config->queue_count);
    if (spec->kind == BORA_SPEC_VIA)
        return bora_guest_open(spec, config, port, error);
    if (spec->kind == BORA_SPEC_UDP)
        return bora_udp_open(spec, config, port, error);
    if (spec->kind == BORA_SPEC_SHM)
        return bora_shm_open(spec, config, port, error);
    struct bora_port *inner = NULL;
    int result = open_device(spec, config, *spec->share ? &inner : port, error);
    return result == 0 && *spec->share ? bora_owner_open(spec, config, inner, port, error) : result;
}

/* Interfaces can have the same link-local IPv6 address, as the VLANs of one NIC do. */
static bool clash(const struct bora_port *one, const struct bora_port *other)
{
    return !one->neighbourly && one->ip && one->ip == other->ip &&
           (!bora_ip_is_ip6_host(one->ip) || !strcmp(one->name, other->name));
}

/* Returns the new member, or NULL with `result` set. */
static struct bora_port *open_member(const struct bora_spec *spec,
                                     const struct bora_port_config *config,
                                     struct bora_port *const *others, unsigned index, int *result,
                                     struct bora_error *error)
{
    struct bora_error cause;
    struct bora_port_config own = *config;
    struct bora_port *member = NULL;
    own.seed += index;
    for (unsigned i = 0; i < BORA_MAX_MEMBERS; i++)
        own.ip6 = others[i] && others[i]->ip6 ? others[i]->ip6 : own.ip6;
    *result = open_spec(spec, &own, &member, &cause);
    for (unsigned i = 0; member && i < BORA_MAX_MEMBERS; i++) {
        if (others[i] && clash(others[i], member)) {
            *result = bora_fail(&cause, -EINVAL, "it has the address of %s", others[i]->name);
            member->ops->close(member);
            member = NULL;
        }
    }
    if (!member)
        bora_fail(error, *result, "%s: %s", spec->name, cause.text);
    return member;
}

int bora_port_open(const struct bora_port_config *config, struct bora_port **port,
                   struct bora_error *error)
{
    struct bora_spec specs[BORA_MAX_MEMBERS];
    int count = bora_specs_parse(config->spec, specs, error);
    if (count < 0)
        return count;
    struct bora_port *members[BORA_MAX_MEMBERS] = {0};
    struct bora_port_config common = *config;
    common.host_only = true;
    for (int i = 0; i < count; i++)
        common.host_only &= specs[i].kind == BORA_SPEC_SHM || !strcmp(specs[i].name, "udp:lo");
    unsigned costly = 0;
    int result = 0;
    /* NICs go first, since the first DPDK port decides whether the EAL has hugepages. */
    for (unsigned turn = 0; result == 0 && turn < 2 * (unsigned)count; turn++) {
        unsigned i = turn % (unsigned)count;
        if (!members[i] && (turn != i || specs[i].kind == BORA_SPEC_PCI))
            members[i] = open_member(&specs[i], &common, members, i, &result, error);
        costly |= (unsigned)(specs[i].kind == BORA_SPEC_UDP) << i;
    }
    for (int i = count; result < 0 && i-- > 0;)
        if (members[i])
            members[i]->ops->close(members[i]);
    if (result < 0)
        return result;
    if (count > 1)
        return bora_multi_open(members, (unsigned)count, costly, port, error);
    *port = members[0];
    return 0;
}

void bora_port_mirror(struct bora_port *port, const struct bora_port *inner)
{
    port->ip = inner->ip;
    memcpy(port->other_ips, inner->other_ips, sizeof port->other_ips);
    port->max_datagram = inner->max_datagram;
    port->link_up = inner->link_up;
    port->link_ups = inner->link_ups;
    port->trouble = inner->trouble;
    port->bits_per_second = inner->bits_per_second;
}

void bora_port_warn_once(const struct bora_port *port, const struct bora_error *warning,
                         struct bora_error *last)
{
    if (!port->watcher)
        return;
    if (strcmp(warning->text, last->text) != 0)
        bora_port_warn(port, warning->text);
    *last = *warning;
}
