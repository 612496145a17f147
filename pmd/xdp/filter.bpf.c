/* The XDP program of an xdp: port. It takes a frame only if that is a whole UDP datagram which
 * nobody but Bora wants. Every target has a kernel socket too, so passing is always safe. */
#include "pmd/xdp/filter_maps.h"

#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/udp.h>
#include <stdbool.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define MORE_FRAGMENTS 0x2000
#define FRAGMENT_OFFSET 0x1fff

/* A datagram that goes through the kernel must not be overtaken, so what its sender sends next
 * follows it: for this long, and then until a pause in which the port has caught up. */
#define FALLBACK_NS 20000000
#define PAUSE_NS 200000

struct {
    __uint(type, BPF_MAP_TYPE_XSKMAP);
    __uint(max_entries, BORA_XDP_QUEUES);
    __type(key, __u32);
    __type(value, __u32);
} xsks_map SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 4096);
    __type(key, struct bora_xdp_target);
    __type(value, struct bora_xdp_fallbacks);
} targets SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct bora_xdp_state);
} state SEC(".maps");

struct headers {
    struct ethhdr ethernet;
    struct iphdr ip;
    struct udphdr udp;
} __attribute__((packed, aligned(2)));

/* A sender on a virtual link leaves the pseudo-header's sum for a NIC to finish. Only the kernel
 * knows that such a datagram is sound. One finished checksum in 65,536 has that value too, and a
 * fallback for each would keep a busy stream in the kernel for good: hence `is_wire`. */
static __always_inline bool looks_unfinished(const struct headers *frame)
{
    __u64 sum = (__u64)frame->ip.saddr + frame->ip.daddr + bpf_htons(IPPROTO_UDP) + frame->udp.len;
    for (int i = 0; i < 4; i++)
        sum = (sum & 0xffff) + (sum >> 16);
    return frame->udp.check == sum;
}

/* DDS stacks receive their groups on a socket with no address, which Bora's never are. Looking for
 * one here protects them from their first datagram on, even while Bora is stopped. */
static __always_inline bool has_wildcard_socket(struct xdp_md *context, const struct headers *frame)
{
    struct bpf_sock_tuple tuple = {
        .ipv4 = {.saddr = frame->ip.saddr, .sport = frame->udp.source, .dport = frame->udp.dest}};
    struct bpf_sock *socket =
        bpf_sk_lookup_udp(context, &tuple, sizeof tuple.ipv4, BPF_F_CURRENT_NETNS, 0);
    if (!socket)
        return false;
    bpf_sk_release(socket);
    return true;
}

static __always_inline bool needs_kernel(struct xdp_md *context, const struct headers *frame,
                                         const struct bora_xdp_state *port)
{
    if (frame->ip.frag_off & bpf_htons(MORE_FRAGMENTS) ||
        bpf_ntohs(frame->ip.tot_len) > port->mtu || (looks_unfinished(frame) && !port->is_wire))
        return true;
    return IN_MULTICAST(bpf_ntohl(frame->ip.daddr)) &&
           (port->heard != port->checked || has_wildcard_socket(context, frame));
}

/* Queues can race here for one sender, but datagrams on different queues have no order to lose. */
static __always_inline bool falls_back(struct bora_xdp_fallback *fallback, bool starts,
                                       const struct bora_xdp_state *port)
{
    if (!starts && !fallback->until)
        return false;
    __u64 now = bpf_ktime_get_ns(), until = now + (starts ? FALLBACK_NS : PAUSE_NS);
    if (!starts && now >= fallback->until && fallback->caught_up != port->caught_up) {
        fallback->until = 0;
        return false;
    }
    if (until > fallback->until)
        fallback->until = until;
    fallback->caught_up = port->caught_up;
    return true;
}

int bora_filter(struct xdp_md *context);

SEC("xdp") int bora_filter(struct xdp_md *context)
{
    /* NOLINTBEGIN(performance-no-int-to-ptr): the verifier turns these into pointers */
    const struct headers *frame = (void *)(long)context->data;
    const void *end = (void *)(long)context->data_end;
    /* NOLINTEND(performance-no-int-to-ptr) */
    if ((const void *)(frame + 1) > end || frame->ethernet.h_proto != bpf_htons(ETH_P_IP) ||
        frame->ip.ihl != sizeof frame->ip / 4 || frame->ip.protocol != IPPROTO_UDP ||
        frame->ip.frag_off & bpf_htons(FRAGMENT_OFFSET))
        return XDP_PASS;
    struct bora_xdp_target target = {.ip = frame->ip.daddr, .udp_port = frame->udp.dest};
    struct bora_xdp_fallbacks *fallbacks = bpf_map_lookup_elem(&targets, &target);
    const struct bora_xdp_state *port = bpf_map_lookup_elem(&state, &(__u32){0});
    if (!fallbacks || !port)
        return XDP_PASS;

    __u32 sender = bpf_ntohl(frame->ip.saddr) + bpf_ntohs(frame->udp.source);
    if (falls_back(&fallbacks->senders[sender % BORA_XDP_FALLBACKS],
                   needs_kernel(context, frame, port), port))
        return XDP_PASS;
    return (int)bpf_redirect_map(&xsks_map, context->rx_queue_index, XDP_PASS);
}
