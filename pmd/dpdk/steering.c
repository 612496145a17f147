#include "pmd/dpdk/steering.h"

#include "pmd/numa.h"

#include <rte_ethdev.h>
#include <rte_flow.h>

#define DISCARD_PORT 9

/* What a rule matches beside the UDP port. Each family of NICs takes only some combinations. */
static const struct form {
    bool address;
    bool protocol;
} forms[] = {{true, false}, {true, true}, {false, true}};

/* Creates the rule, or with no `flow` only asks whether it could be. */
static bool offer(const struct bora_steering *steering, struct form form, struct bora_address to,
                  unsigned queue, struct rte_flow **flow)
{
    struct rte_flow_item_ipv4 ip = {0}, ip_mask = {0};
    if (form.address) {
        ip.hdr.dst_addr = rte_cpu_to_be_32(to.ip ? to.ip : steering->own_ip);
        ip_mask.hdr.dst_addr = UINT32_MAX;
    }
    if (form.protocol) {
        ip.hdr.next_proto_id = IPPROTO_UDP;
        ip_mask.hdr.next_proto_id = UINT8_MAX;
    }
    struct rte_flow_item_udp udp = {.hdr.dst_port = rte_cpu_to_be_16(to.port)};
    struct rte_flow_item_udp udp_mask = {.hdr.dst_port = UINT16_MAX};
    struct rte_flow_item pattern[] = {
        {.type = RTE_FLOW_ITEM_TYPE_ETH},
        {.type = RTE_FLOW_ITEM_TYPE_IPV4, .spec = &ip, .mask = &ip_mask},
        {.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &udp, .mask = &udp_mask},
        {.type = RTE_FLOW_ITEM_TYPE_END}};
    struct rte_flow_action actions[] = {
        {RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){(uint16_t)queue}},
        {RTE_FLOW_ACTION_TYPE_END}};
    struct rte_flow_attr attributes = {.ingress = 1};
    struct rte_flow_error error;
    if (!flow)
        return rte_flow_validate(steering->device, &attributes, pattern, actions, &error) == 0;
    *flow = rte_flow_create(steering->device, &attributes, pattern, actions, &error);
    return *flow;
}

static bool offer_each_form(const struct bora_steering *steering, struct bora_address to,
                            unsigned queue, struct rte_flow **flow)
{
    /* Groups share their UDP port, so only the address tells them apart. */
    for (size_t i = 0; i < RTE_DIM(forms); i++)
        if ((forms[i].address || !to.ip) && offer(steering, forms[i], to, queue, flow))
            return true;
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

void bora_steering_open(struct bora_steering *steering, const struct bora_device *device,
                        uint32_t own_ip)
{
    steering->device = device->id;
    steering->own_ip = own_ip;
    steering->available =
        device->queue_count > 1 &&
        offer_each_form(steering, (struct bora_address){.port = DISCARD_PORT}, 1, NULL);
    steering->rest_to_first =
        steering->available && device->offloads.rss && point_rss_at_first(device->id);
}

static struct bora_steering_rule *find(struct bora_steering *steering, struct bora_address to)
{
    for (unsigned i = 0; i < steering->count; i++)
        if (steering->rules[i].to.ip == to.ip && steering->rules[i].to.port == to.port)
            return &steering->rules[i];
    return NULL;
}

void bora_steering_add(struct bora_steering *steering, struct bora_address to, unsigned queue)
{
    if (!steering->available || steering->count == BORA_STEERING_RULES ||
        (queue == 0 && steering->rest_to_first) || find(steering, to))
        return;
    struct bora_steering_rule *rule = &steering->rules[steering->count];
    rule->to = to;
    bool had_no_policy = bora_numa_is_unset();
    steering->count += offer_each_form(steering, to, queue, &rule->flow);
    bora_numa_leave(had_no_policy);
}

void bora_steering_remove(struct bora_steering *steering, struct bora_address to)
{
    struct bora_steering_rule *rule = find(steering, to);
    if (!rule)
        return;
    rte_flow_destroy(steering->device, rule->flow, &(struct rte_flow_error){0});
    *rule = steering->rules[--steering->count];
}

void bora_steering_close(struct bora_steering *steering)
{
    while (steering->count)
        bora_steering_remove(steering, steering->rules[0].to);
}
