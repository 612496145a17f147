/* Raw Ethernet frames straight through the driver. Maintenance runs on the same thread, between
 * bursts, so the link cannot go down under one. */
#include "bench/floor/wire.h"

#include "pmd/dpdk/device.h"
#include "pmd/net/checksum.h"
#include "pmd/net/wire.h"
#include "pmd/os/memory.h"

#include <err.h>
#include <errno.h>
#include <rte_ethdev.h>
#include <rte_flow.h>

#define ETHERTYPE 0x88b5 /* IEEE 802's for local experiments */

#define SUM_AT (BORA_HEADERS_SIZE - 2)

static struct {
    struct bora_floor_wire base;
    uint32_t size;
    uint32_t starts; /* the device's, as of follow_start() */
    uint8_t header[BORA_ETH_SIZE];
    size_t sample_size, offset; /* of the next fragment */
    uint8_t *original, *serialised;
    struct bora_device device;
} wire;

static uint8_t *next_fragment(uint32_t size)
{
    uint8_t *fragment = wire.serialised + wire.offset;
    wire.offset = wire.offset + size < wire.sample_size ? wire.offset + size : 0;
    return fragment;
}

static uint16_t sum_of(const uint8_t *frame, uint32_t size)
{
    return bora_checksum_sum(frame + BORA_HEADERS_SIZE, size - BORA_HEADERS_SIZE);
}

/* What no DDS can avoid to send a large sample: serialising it, then copying and summing each
 * fragment. */
static void fill_fragment(uint8_t *frame)
{
    if (wire.offset == 0)
        memcpy(wire.serialised, wire.original, wire.sample_size);
    uint32_t payload = wire.size - BORA_FLOOR_FRAGMENT_OVERHEAD;
    memcpy(frame + BORA_FLOOR_FRAGMENT_OVERHEAD, next_fragment(payload), payload);
    bora_net_put16(frame + SUM_AT, sum_of(frame, wire.size));
}

/* The same to receive one. Returns the payload's size, or 0 if the sum is wrong. */
static uint32_t take_fragment(const uint8_t *frame, uint32_t size)
{
    if (size <= BORA_FLOOR_FRAGMENT_OVERHEAD ||
        sum_of(frame, size) != bora_net_get16(frame + SUM_AT))
        return 0;
    uint32_t payload = size - BORA_FLOOR_FRAGMENT_OVERHEAD;
    memcpy(next_fragment(payload), frame + BORA_FLOOR_FRAGMENT_OVERHEAD, payload);
    return payload;
}

static unsigned transmit(struct rte_mbuf **mbufs, unsigned count)
{
    unsigned sent = rte_eth_tx_burst(wire.device.id, 0, mbufs, (uint16_t)count);
    if (sent < count)
        rte_pktmbuf_free_bulk(mbufs + sent, count - sent);
    return sent;
}

static struct bora_floor_burst receive(bool echo)
{
    struct bora_floor_burst burst = {0};
    struct rte_mbuf *mbufs[BORA_BURST];
    unsigned total = bora_device_link_up(&wire.device)
                         ? rte_eth_rx_burst(wire.device.id, 0, mbufs, BORA_BURST)
                         : 0;
    for (unsigned i = 0; i < total; i++) {
        uint8_t *frame = rte_pktmbuf_mtod(mbufs[i], uint8_t *);
        if (mbufs[i]->data_len < BORA_ETH_SIZE + sizeof burst.last ||
            bora_net_get16(frame + BORA_ETH_TYPE) != ETHERTYPE) {
            rte_pktmbuf_free(mbufs[i]);
            continue;
        }
        memcpy(&burst.last, frame + BORA_ETH_SIZE, sizeof burst.last);
        if (echo)
            memcpy(frame, wire.header, sizeof wire.header);
        burst.bytes +=
            wire.sample_size ? take_fragment(frame, mbufs[i]->data_len) : mbufs[i]->pkt_len;
        mbufs[burst.count++] = mbufs[i];
    }
    if (burst.count && echo)
        transmit(mbufs, burst.count);
    else if (burst.count)
        rte_pktmbuf_free_bulk(mbufs, burst.count);
    return burst;
}

static unsigned send_frames(bora_floor_tag tag, unsigned count)
{
    struct rte_mbuf *mbufs[BORA_BURST];
    if (!bora_device_link_up(&wire.device) ||
        rte_pktmbuf_alloc_bulk(wire.device.queues[0].pool, mbufs, count) < 0)
        return 0;
    for (unsigned i = 0; i < count; i++) {
        uint8_t *frame = rte_pktmbuf_mtod(mbufs[i], uint8_t *);
        memcpy(frame, wire.header, sizeof wire.header);
        memcpy(frame + BORA_ETH_SIZE, &tag, sizeof tag);
        if (wire.sample_size)
            fill_fragment(frame);
        mbufs[i]->pkt_len = mbufs[i]->data_len = (uint16_t)wire.size;
    }
    return transmit(mbufs, count);
}

/* A NIC that the kernel also drives gives DPDK only what a flow rule matches. */
static bool claim_frames(void)
{
    struct rte_flow_item_eth type = {.hdr.ether_type = RTE_BE16(ETHERTYPE)};
    struct rte_flow_item_eth mask = {.hdr.ether_type = UINT16_MAX};
    struct rte_flow_item pattern[] = {{RTE_FLOW_ITEM_TYPE_ETH, &type, NULL, &mask},
                                      {RTE_FLOW_ITEM_TYPE_END}};
    struct rte_flow_action actions[] = {
        {RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){0}},
        {RTE_FLOW_ACTION_TYPE_END}};
    return rte_flow_create(wire.device.id, &(struct rte_flow_attr){.ingress = 1}, pattern, actions,
                           &(struct rte_flow_error){0});
}

/* A NIC forgets its rules when it is restarted. False if it refuses the new one. */
static bool follow_start(void)
{
    if (wire.starts == wire.device.starts || !bora_device_is_running(&wire.device))
        return true;
    bora_mbufs_refill_reserve(wire.device.queues[0].pool);
    if (wire.device.quirks->bifurcated && !claim_frames())
        return false;
    wire.starts = wire.device.starts;
    return true;
}

static bora_time maintain(bora_time now)
{
    bora_time next = bora_device_maintain(&wire.device, now);
    follow_start();
    return next;
}

static void close_wire(void)
{
    bora_device_close(&wire.device);
}

struct bora_floor_wire *bora_floor_open_dpdk(const struct bora_floor_config *config,
                                             struct bora_error *error)
{
    struct bora_port_config port = {.queue_count = 1};
    if (bora_device_open(&wire.device, &config->spec, &port, error) < 0)
        return NULL;
    if (config->size > BORA_ETH_SIZE + wire.device.mtu) {
        bora_fail(error, -EMSGSIZE, "frames are at most %u bytes", BORA_ETH_SIZE + wire.device.mtu);
        bora_device_close(&wire.device);
        return NULL;
    }
    if (!follow_start()) {
        bora_fail(error, -ENOTSUP,
                  "the NIC refuses the flow rule for raw frames; use udp: on its interface");
        bora_device_close(&wire.device);
        return NULL;
    }
    wire.base = (struct bora_floor_wire){receive, send_frames, maintain, close_wire};
    wire.size = config->size;
    if ((wire.sample_size = config->sample_size) && /* the last fragment may run over */
        (!(wire.original = bora_memory_map(wire.sample_size)) ||
         !(wire.serialised = bora_memory_map(wire.sample_size + UINT16_MAX))))
        errx(EXIT_FAILURE, "out of memory");
    bora_net_put_mac(wire.header + BORA_ETH_TO, BORA_MAC_BROADCAST);
    bora_net_put_mac(wire.header + BORA_ETH_FROM, wire.device.status.mac);
    bora_net_put16(wire.header + BORA_ETH_TYPE, ETHERTYPE);
    return &wire.base;
}
