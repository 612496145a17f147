#include "pmd/dpdk/steering.h"

#include "pmd/os/interface_use.h"

#include <errno.h>
#include <rte_ethdev.h>
#include <rte_flow.h>

#define DISCARD_PORT 9
#define MULTICAST_NETWORK 0xe0000000
#define MULTICAST_MASK 0xf0000000

/* What a rule matches beside the UDP port. Each family of NICs takes only some combinations. */
static const struct form {
    bool address;
    bool protocol;
} forms[] = {{true, false}, {true, true}, {false, true}};

/* Whatever is 0 matches anything. */
struct match {
    bool arp; /* and not IPv4 */
    uint32_t ip;
    uint32_t ip_mask;
    bool protocol;
    uint16_t udp_port;
};

/* Creates the rule, or with no `flow` only asks whether it could be. */
static bool try_rule(const struct bora_device *device, struct match match, unsigned queue,
                     struct rte_flow **flow)
{
    struct rte_flow_item_ipv4 ip = {.hdr.dst_addr = rte_cpu_to_be_32(match.ip & match.ip_mask),
                                    .hdr.next_proto_id = match.protocol ? IPPROTO_UDP : 0};
    struct rte_flow_item_ipv4 ip_mask = {.hdr.dst_addr = rte_cpu_to_be_32(match.ip_mask),
                                         .hdr.next_proto_id = match.protocol ? UINT8_MAX : 0};
    struct rte_flow_item_udp udp = {.hdr.dst_port = rte_cpu_to_be_16(match.udp_port)};
    struct rte_flow_item_udp udp_mask = {.hdr.dst_port = UINT16_MAX};
    uint16_t type = match.arp ? RTE_BE16(RTE_ETHER_TYPE_ARP) : 0,
             type_mask = match.arp ? UINT16_MAX : 0;
    struct rte_flow_item_eth ethernet = {.hdr.ether_type = type};
    struct rte_flow_item_eth ethernet_mask = {.hdr.ether_type = type_mask};
    struct rte_flow_item_vlan vlan = {.hdr = {rte_cpu_to_be_16(device->vlan), type}};
    struct rte_flow_item_vlan vlan_mask = {.hdr = {RTE_BE16(0x0fff), type_mask}};

    struct rte_flow_item pattern[5] = {{.type = RTE_FLOW_ITEM_TYPE_ETH}}, *last = pattern;
    if (device->quirks->bifurcated && device->vlan) /* other VLANs are the kernel's */
        *++last = (struct rte_flow_item){RTE_FLOW_ITEM_TYPE_VLAN, &vlan, NULL, &vlan_mask};
    else if (match.arp)
        *last = (struct rte_flow_item){RTE_FLOW_ITEM_TYPE_ETH, &ethernet, NULL, &ethernet_mask};
    if (!match.arp)
        *++last = (struct rte_flow_item){RTE_FLOW_ITEM_TYPE_IPV4, &ip, NULL, &ip_mask};
    if (match.udp_port)
        *++last = (struct rte_flow_item){RTE_FLOW_ITEM_TYPE_UDP, &udp, NULL, &udp_mask};
    last[1].type = RTE_FLOW_ITEM_TYPE_END;

    struct rte_flow_action actions[] = {
        {RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){(uint16_t)queue}},
        {RTE_FLOW_ACTION_TYPE_END}};
    /* The lower number wins. */
    struct rte_flow_attr attributes = {.priority = !match.udp_port, .ingress = 1};
    struct rte_flow_error error;
    if (!flow)
        return rte_flow_validate(device->id, &attributes, pattern, actions, &error) == 0;
    *flow = rte_flow_create(device->id, &attributes, pattern, actions, &error);
    return *flow;
}

static void destroy_rule(const struct bora_steering *steering, struct rte_flow **flow)
{
    if (*flow)
        rte_flow_destroy(steering->device->id, *flow, &(struct rte_flow_error){0});
    *flow = NULL;
}

static bool try_each_form(const struct bora_steering *steering, struct bora_address to,
                          unsigned queue, struct rte_flow **flow)
{
    /* Groups share their UDP port, and so may the kernel: only the address tells them apart. */
    bool needs_address = to.ip || steering->device->quirks->bifurcated;
    for (size_t i = 0; i < RTE_DIM(forms); i++) {
        struct match match = {.ip = to.ip ? to.ip : steering->own_ip,
                              .ip_mask = forms[i].address ? UINT32_MAX : 0,
                              .protocol = forms[i].protocol,
                              .udp_port = to.port};
        if ((forms[i].address || !needs_address) && try_rule(steering->device, match, queue, flow))
            return true;
    }
    return false;
}

static bool point_rss_at_first(uint16_t device)
{
    struct rte_eth_rss_reta_entry64 table[2048 / RTE_ETH_RETA_GROUP_SIZE] = {0};
    for (size_t i = 0; i < RTE_DIM(table); i++)
        table[i].mask = UINT64_MAX;
    struct rte_eth_dev_info info;
    return rte_eth_dev_info_get(device, &info) == 0 &&
           info.reta_size <= RTE_DIM(table) * RTE_ETH_RETA_GROUP_SIZE &&
           rte_eth_dev_rss_reta_update(device, table, info.reta_size) == 0;
}

bool bora_steering_follow_kernel(struct bora_steering *steering)
{
    const struct bora_device *device = steering->device;
    if (!device->quirks->bifurcated ||
        steering->shared == bora_interface_is_in_use(device->interface))
        return false;
    steering->shared = !steering->shared;
    if (steering->shared) {
        destroy_rule(steering, &steering->arp);
        destroy_rule(steering, &steering->multicast);
    } else {
        /* If these are refused, the frames still come as pmd/dpdk/packet_socket.h says. */
        try_rule(device, (struct match){.arp = true}, 0, &steering->arp);
        try_rule(device, (struct match){.ip = MULTICAST_NETWORK, .ip_mask = MULTICAST_MASK}, 0,
                 &steering->multicast);
    }
    return true;
}

int bora_steering_open(struct bora_steering *steering, const struct bora_device *device,
                       uint32_t own_ip, struct bora_error *error)
{
    bool bifurcated = device->quirks->bifurcated;
    *steering = (struct bora_steering){.device = device, .own_ip = own_ip, .shared = bifurcated};
    steering->available =
        device->queue_count > 1 &&
        try_each_form(steering, (struct bora_address){.port = DISCARD_PORT}, 1, NULL);
    steering->rest_to_first = bifurcated || (steering->available && device->offloads.rss &&
                                             point_rss_at_first(device->id));
    if (bifurcated &&
        !try_rule(device, (struct match){.ip = own_ip, .ip_mask = UINT32_MAX}, 0, &steering->own))
        return bora_fail(error, -ENOTSUP,
                         "the NIC refuses the flow rule for this port's address; use xdp: or udp: "
                         "on its interface");
    bora_steering_follow_kernel(steering);
    return 0;
}

int bora_steering_find(const struct bora_steering_requests *steered, struct bora_address to)
{
    for (unsigned i = 0; i < steered->count; i++)
        if (steered->list[i].to.ip == to.ip && steered->list[i].to.port == to.port)
            return (int)i;
    return -1;
}

static bool needs_rule(const struct bora_steering *steering, struct bora_steering_request request)
{
    return steering->available && (request.queue || !steering->rest_to_first) &&
           !(request.to.ip && steering->shared);
}

void bora_steering_follow(struct bora_steering *steering,
                          const struct bora_steering_requests *steered)
{
    struct bora_steering_requests *tried = &steering->tried;
    for (unsigned i = tried->count; i-- > 0;) {
        int index = bora_steering_find(steered, tried->list[i].to);
        if (index >= 0 && steered->list[index].queue == tried->list[i].queue &&
            needs_rule(steering, tried->list[i]))
            continue;
        destroy_rule(steering, &steering->flows[i]);
        tried->list[i] = tried->list[--tried->count];
        steering->flows[i] = steering->flows[tried->count];
    }
    for (unsigned i = 0; i < steered->count; i++) {
        struct bora_steering_request request = steered->list[i];
        if (!needs_rule(steering, request) || bora_steering_find(tried, request.to) >= 0)
            continue;
        try_each_form(steering, request.to, request.queue, &steering->flows[tried->count]);
        tried->list[tried->count++] = request;
    }
}

void bora_steering_close(struct bora_steering *steering)
{
    while (steering->tried.count)
        destroy_rule(steering, &steering->flows[--steering->tried.count]);
    destroy_rule(steering, &steering->own);
    destroy_rule(steering, &steering->arp);
    destroy_rule(steering, &steering->multicast);
}
