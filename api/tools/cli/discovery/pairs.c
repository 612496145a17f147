/* Whether two other programs' endpoints match. The verdicts are the engine's; this adds the fixes,
 * and what only a third party can see: that the two have no wire in common. */
#include "api/tools/cli/discovery/describe.h"
#include "api/tools/cli/discovery/findings.h"
#include "engine/discovery/compatibility.h"
#include "pmd/os/interface_use.h"

#include <netinet/in.h>

static const struct {
    enum bora_verdict verdict;
    const char *cause;
    const char *fix;
} remedies[] = {
    {BORA_BAD_RELIABILITY, "reliability", "Make the writer RELIABLE, or the reader BEST_EFFORT."},
    {BORA_BAD_DURABILITY, "durability",
     "Raise the writer's durability to the reader's, or lower the reader's to the writer's."},
    {BORA_BAD_PRESENTATION, "presentation",
     "Give the writer's publisher at least the reader's scope, coherent and ordered access, or ask "
     "for less in the reader's subscriber."},
    {BORA_BAD_DEADLINE, "deadline", "Give the writer a deadline no longer than the reader's."},
    {BORA_BAD_LATENCY_BUDGET, "latency_budget",
     "Give the writer a latency budget no longer than the reader's."},
    {BORA_BAD_OWNERSHIP, "ownership", "Make both SHARED, or both EXCLUSIVE."},
    {BORA_BAD_LIVELINESS, "liveliness",
     "Give the writer the reader's kind of liveliness or a stricter one, and a lease no longer "
     "than the reader's."},
    {BORA_BAD_DESTINATION_ORDER, "destination_order",
     "Make the writer BY_SOURCE_TIMESTAMP, or the reader BY_RECEPTION_TIMESTAMP."},
    {BORA_BAD_REPRESENTATION, "encoding",
     "Set the writer's data representation to one that the reader accepts. Cyclone DDS takes "
     "appendable and mutable types only as XCDR2."},
    {BORA_OTHER_PARTITION, "partition",
     "If they are meant to talk, give them a partition in common. Two wildcards never match."},
    {BORA_OTHER_TYPE, "type_name",
     "Give the type the same name on both sides, with the same modules. For ROS 2's names, use "
     "the .msg file or bora-idl --ros."},
    {BORA_UNASSIGNABLE, "type",
     "Build both from the same IDL, with the same options. 'bora type TOPIC' prints what each "
     "has."},
    {BORA_UNVALIDATED_TYPE, "type_unchecked",
     "Build the writer with type information, or do not force type validation in the reader."},
    {BORA_TYPE_AWAITED, "type_awaited", "One of them has only just appeared: ask again."},
    {BORA_OTHER_KEY, "key", "Mark the same members with @key on both sides."},
};

enum wire {
    SHARED_MEMORY = 1,
    LOOPBACK = 2,
    NETWORK = 4,
};

/* A Bora peer that has only shared memory still lists the loopback address. So if this engine has a
 * loopback socket, it goes by whether that socket has reached the peer. */
static unsigned wires_of(const struct bora_proxy_participant *peer)
{
    struct bora_port *port = peer->local->discovery->port;
    const struct bora_locators *listed = &peer->announced.metatraffic_unicast;
    unsigned wires = 0;
    bool lists_loopback = false, can_try_loopback = false;
    for (unsigned i = 0; i < listed->count; i++) {
        bool is_loopback = listed->addresses[i].ip >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
        lists_loopback |= is_loopback;
        wires |= is_loopback ? 0 : NETWORK;
        /* Other stacks listen on loopback too. */
        if (!bora_peer_has(peer, BORA_PEER_IS_BORA) &&
            bora_kernel_has_address(listed->addresses[i].ip))
            wires |= LOOPBACK;
    }
    for (unsigned i = 0; i < bora_port_members(port); i++) {
        const struct bora_port *member = bora_port_member(port, i);
        unsigned wire = member->host_local              ? SHARED_MEMORY
                        : member->ip == INADDR_LOOPBACK ? LOOPBACK
                                                        : NETWORK;
        can_try_loopback |= wire == LOOPBACK;
        wires |= peer->paths[i].metatraffic.ip ? wire : 0;
    }
    return wires | (lists_loopback && !can_try_loopback && wires & SHARED_MEMORY ? LOOPBACK : 0);
}

static char *name_wires(const struct bora_proxy_participant *peer)
{
    unsigned wires = wires_of(peer);
    if (!(wires & NETWORK))
        return cli_format("this host's %s", wires & LOOPBACK ? "loopback" : "shared memory");
    json_auto_t *description = cli_describe_participant(peer);
    return cli_list_locators(description, false);
}

/* Two Bora programs may share memory without this engine being able to tell. */
static bool may_share_memory(const struct bora_proxy_participant *writer,
                             const struct bora_proxy_participant *reader)
{
    return bora_peer_has(writer, BORA_PEER_IS_BORA) && bora_peer_has(reader, BORA_PEER_IS_BORA) &&
           !((wires_of(writer) | wires_of(reader)) & SHARED_MEMORY) &&
           strcmp(writer->announced.process.host, reader->announced.process.host) == 0;
}

static void judge_wires(json_t *findings, const struct bora_proxy_participant *writer,
                        const struct bora_proxy_participant *reader)
{
    if (wires_of(writer) & wires_of(reader))
        return;
    CLI_AUTO char *ours = name_wires(writer), *theirs = name_wires(reader);
    cli_add_finding(
        findings, "unreachable",
        "Put both on one interface. For Bora, add it to the port, as in "
        "BORA_PORT=shm+udp:lo+udp:eth0.",
        "they cannot reach each other%s: the writer is only at %s and the reader only at %s",
        may_share_memory(writer, reader) ? ", unless by shared memory that this port does not see"
                                         : "",
        ours, theirs);
}

void cli_find_mismatches(json_t *findings, const struct bora_proxy_endpoint *writer,
                         const struct bora_proxy_endpoint *reader)
{
    enum bora_verdict faults[BORA_MAX_FAULTS];
    size_t count = bora_list_faults(&writer->endpoint, &reader->endpoint, faults);
    judge_wires(findings, writer->participant, reader->participant);
    for (size_t i = 0; i < count; i++) {
        char text[2 * BORA_LOG_LINE];
        size_t row = 0;
        while (row + 1 < BORA_LENGTH(remedies) && remedies[row].verdict != faults[i])
            row++;
        bora_explain_fault(faults[i], &writer->endpoint, &reader->endpoint, text, sizeof text);
        cli_add_finding(findings, remedies[row].cause, remedies[row].fix, "%s", text);
    }
}
