#include "engine/discovery/path_fault.h"

#include "engine/discovery/peer_name.h"

#include <stdio.h>

#define WARNING_INTERVAL BORA_SECOND

/* Time enough for the peer to answer, or for its other addresses to be tried. */
#define GRACE (250 * BORA_MILLISECOND)
#define ONE_WAY_GRACE BORA_SECOND

static enum bora_path_fault find_fault(struct bora_proxy_participant *peer)
{
    const struct bora_peer_address *current = bora_path_find(peer, peer->metatraffic);
    if (!current || (peer->announced.default_unicast.count && !peer->unicast.address.ip))
        return BORA_PATH_NO_ROUTE;
    if (!bora_is_validated(peer))
        return bora_reached(bora_context_of(peer)->now, bora_after(peer->discovered_at, GRACE))
                   ? BORA_PATH_UNANSWERED
                   : BORA_PATH_SOUND;
    if (!bora_address_has_failed(current))
        return current->mtu.too_narrow ? BORA_PATH_TOO_NARROW : BORA_PATH_SOUND;
    /* Relaxed: workers store it, and nothing else is read on the strength of it. */
    bora_time heard_at =
        atomic_load_explicit(&peer->lease->liveliness_times.heard_at, memory_order_relaxed);
    return bora_reached(heard_at, bora_after(current->failed_at, ONE_WAY_GRACE)) ? BORA_PATH_ONE_WAY
                                                                                 : BORA_PATH_SOUND;
}

enum bora_path_fault bora_path_fault_describe(struct bora_proxy_participant *peer, char *text,
                                              size_t capacity)
{
    static const char *const clauses[] = {
        [BORA_PATH_NO_ROUTE] = "lists no address that can be reached through",
        [BORA_PATH_UNANSWERED] = "does not answer at any address that it lists, through",
        [BORA_PATH_ONE_WAY] = "no longer hears this host at any address that it lists, through",
        [BORA_PATH_TOO_NARROW] = "packets of 576 bytes do not reach it through",
    };
    enum bora_path_fault fault = find_fault(peer);
    if (fault)
        snprintf(
            text, capacity, "participant %s is heard from %s, but %s %s",
            bora_name_proxy(peer, BORA_ENTITY_PARTICIPANT).text,
            bora_ip_text(peer->local->discovery->port->ip6, peer->paths[peer->member].source_ip)
                .text,
            clauses[fault], bora_path_port(peer, peer->member)->name);
    return fault;
}

bool bora_path_is_unproven(struct bora_proxy_participant *peer)
{
    const struct bora_peer_address *current = bora_path_find(peer, peer->metatraffic);
    return current && bora_is_validated(peer) && !current->mtu.confirmed &&
           !current->mtu.too_narrow && !bora_stays_on_host(bora_path_port(peer, peer->member));
}

void bora_path_fault_warn(struct bora_proxy_participant *peer)
{
    struct bora_discovery *discovery = peer->local->discovery;
    char text[BORA_LOG_LINE];
    if (!bora_path_fault_describe(peer, text, sizeof text)) {
        peer->warned = false;
    } else if (!peer->warned && bora_reached(discovery->context->now, discovery->next_warning_at)) {
        discovery->next_warning_at = bora_after(discovery->context->now, WARNING_INTERVAL);
        peer->warned = true;
        bora_log(discovery->log, BORA_WARNING, "%s", text);
    }
}
