#include "engine/discovery/peer_name.h"

#include "pmd/port/ip6.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <stdio.h>

__attribute__((format(printf, 2, 3))) static void append(struct bora_name *name, const char *format,
                                                         ...)
{
    size_t length = strlen(name->text);
    BORA_FORMAT_INTO(name->text + length, sizeof name->text - length, format);
}

struct bora_name bora_name_vendor(const struct bora_proxy_participant *peer)
{
    struct bora_name name = {""};
    if (peer->vendor.name)
        append(&name, "%s", peer->vendor.name);
    else
        append(&name, "vendor %02x.%02x", peer->vendor.id >> 8, peer->vendor.id & 255);
    return name;
}

struct bora_name bora_name_program(const struct bora_proxy_participant *peer)
{
    const struct bora_process *process = &peer->announced.process;
    uint32_t ip = peer->metatraffic.ip ? peer->metatraffic.ip : peer->paths[peer->member].source_ip;
    struct bora_name name = {""};
    append(&name, "%s", process->name);
    if (process->id)
        append(&name, *process->name ? "[%" PRIu32 "]" : "process %" PRIu32, process->id);
    if (*process->host)
        append(&name, "%son %s", *name.text ? " " : "", process->host);
    if (ip && !(ip == INADDR_LOOPBACK && *process->host))
        append(&name, "%sat %s", *name.text ? " " : "",
               bora_ip_text(peer->local->discovery->port->ip6, ip).text);
    append(&name, "%s%s", *name.text ? ", " : "", bora_name_vendor(peer).text);
    return name;
}

struct bora_name bora_name_guid(const struct bora_rtps_guid *guid)
{
    struct bora_name name = {""};
    append(&name, BORA_GUID_FORMAT, BORA_GUID_WORDS(guid->prefix, guid->entity));
    return name;
}

struct bora_name bora_name_proxy(const struct bora_proxy_participant *peer, uint32_t entity)
{
    struct bora_name name = bora_name_guid(&(struct bora_rtps_guid){peer->prefix, entity});
    append(&name, " (%s)", bora_name_program(peer).text);
    for (char *at = name.text; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return name;
}

struct bora_name bora_name_peer(struct bora_local_participant *local,
                                const struct bora_rtps_guid *guid)
{
    const struct bora_proxy_participant *peer = bora_proxy_participant_find(local, &guid->prefix);
    if (peer)
        return bora_name_proxy(peer, guid->entity);
    struct bora_name name = bora_name_guid(guid);
    if (bora_is_local_prefix(local->discovery, &guid->prefix))
        append(&name, " (in this process)");
    return name;
}
