#include "engine/discovery/peer_address.h"

#include "engine/discovery/proxy_participant.h"

static enum bora_reach reach_of(const struct bora_port *port, uint32_t ip)
{
    return bora_ip_is_multicast(ip) ? BORA_REACH_NONE : port->ops->reach(port, ip);
}

struct bora_address bora_listed_at(const struct bora_proxy_participant *peer,
                                   const struct bora_locators *listed, struct bora_address at)
{
    bool host_local = bora_path_port(peer, at.member)->host_local;
    for (unsigned i = 0; at.ip && i < listed->count; i++) {
        if (host_local || listed->addresses[i].ip == at.ip) {
            at.port = listed->addresses[i].port;
            return at;
        }
    }
    return (struct bora_address){0};
}

struct bora_peer_address *bora_path_find(struct bora_proxy_participant *peer,
                                         struct bora_address address)
{
    BORA_EACH_ADDRESS(known, peer) {
        if (bora_same_host(known->address, address))
            return known;
    }
    return NULL;
}

static void remove_address(struct bora_proxy_participant *peer, struct bora_peer_address *known)
{
    struct bora_peer_address *end = &peer->addresses[--peer->address_count];
    memmove(known, known + 1, (size_t)(end - known) * sizeof *known);
}

/* If the list is full, drops the last unused address that is neither on `member` nor the best on
 * its own port. False if there is none. */
static bool make_room(struct bora_proxy_participant *peer, unsigned member)
{
    for (unsigned i = peer->address_count; peer->address_count == BORA_PEER_ADDRESSES && i-- > 0;) {
        struct bora_peer_address *known = &peer->addresses[i];
        bool is_first = !i || known[-1].address.member != known->address.member;
        if (!known->in_use && !is_first && known->address.member != member)
            remove_address(peer, known);
    }
    return peer->address_count < BORA_PEER_ADDRESSES;
}

/* Addresses are kept best first: by port, and then in the order that they were learnt. */
static struct bora_peer_address *add_address(struct bora_proxy_participant *peer,
                                             struct bora_address address)
{
    struct bora_peer_address *known = bora_path_find(peer, address);
    if (known || !make_room(peer, address.member))
        return known;
    for (known = &peer->addresses[peer->address_count++];
         known > peer->addresses && known[-1].address.member > address.member; known--)
        known[0] = known[-1];
    *known = (struct bora_peer_address){.address = address};
    bora_path_mtu_limit(&known->mtu, bora_largest_datagram(bora_path_port(peer, address.member)));
    return known;
}

static void add_for_discovery(struct bora_proxy_participant *peer, struct bora_address address)
{
    struct bora_peer_address *known = add_address(peer, address);
    if (!known)
        return;
    known->address = address;
    known->for_discovery = true;
    known->is_promising |= address.ip == peer->paths[address.member].source_ip;
}

/* The address that the announcement came from is ranked first, and then those on the same link. */
void bora_addresses_learn(struct bora_proxy_participant *peer, unsigned member,
                          const struct bora_locators *listed)
{
    const struct bora_port *port = bora_path_port(peer, member);
    struct bora_address source = bora_listed_at(
        peer, listed, bora_via((struct bora_address){peer->paths[member].source_ip}, member));
    for (unsigned i = peer->address_count; i-- > 0;) {
        struct bora_peer_address *known = &peer->addresses[i];
        if (known->address.member == member &&
            ((known->for_discovery && !bora_listed_at(peer, listed, known->address).ip) ||
             !reach_of(port, known->address.ip)))
            remove_address(peer, known);
    }
    if (source.ip && (bora_path_find(peer, source) || reach_of(port, source.ip)))
        add_for_discovery(peer, source);
    enum bora_reach reaches[BORA_MAX_LOCATORS] = {0};
    for (unsigned i = 0; !port->host_local && i < listed->count; i++) {
        struct bora_address address = bora_via(listed->addresses[i], member);
        reaches[i] =
            bora_path_find(peer, address) ? BORA_REACH_ON_LINK : reach_of(port, address.ip);
    }
    for (enum bora_reach reach = BORA_REACH_ON_LINK; reach > BORA_REACH_NONE; reach--)
        for (unsigned i = 0; i < listed->count; i++)
            if (reaches[i] == reach)
                add_for_discovery(
                    peer, bora_listed_at(peer, listed, bora_via(listed->addresses[i], member)));
}

void bora_addresses_add_for_data(struct bora_proxy_participant *peer,
                                 const struct bora_locators *listed)
{
    for (unsigned member = 0; member < bora_port_members(peer->local->discovery->port); member++) {
        const struct bora_port *port = bora_path_port(peer, member);
        uint16_t udp_port = peer->paths[member].metatraffic.port;
        for (unsigned i = 0; udp_port && !port->host_local && i < listed->count; i++) {
            struct bora_address address = bora_via(listed->addresses[i], member);
            address.port = udp_port;
            if (!bora_path_find(peer, address) && reach_of(port, address.ip))
                add_address(peer, address);
        }
    }
}
