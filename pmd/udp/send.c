/* Gives a udp: port's frames to the kernel. */
#include "pmd/udp/queue.h"

#include <errno.h>
#include <netinet/udp.h>
#include <string.h>

#define GSO_MAX_SIZE 65487 /* of either family */

/* With UDP GSO a message holds several frames, which the kernel segments late, so that they pass
 * through its stack once. */
struct messages {
    unsigned count;
    struct mmsghdr headers[BORA_BURST];
    union bora_sockaddr to[BORA_BURST];
    struct iovec parts[BORA_BURST];
    struct {
        alignas(struct cmsghdr) char bytes[2 * CMSG_SPACE(sizeof(int)) +
                                           CMSG_SPACE(sizeof(struct in_pktinfo))];
    } controls[BORA_BURST];
};

/* False if no host on the port's network can have the address. A socket on loopback delivers within
 * the host whatever the address. */
static bool name_destination(const struct bora_udp_shared *shared,
                             const struct bora_udp_receiver *source, struct bora_address to,
                             union bora_sockaddr *name)
{
    if (source->is_ip6) {
        name->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(to.port)};
        return bora_ip6_destination(shared->ip6, to.ip, &name->v6.sin6_addr);
    }
    name->v4 = bora_udp_sockaddr(to);
    return shared->loopback || bora_ip_is_multicast(to.ip) ||
           bora_subnet_allows_host(&source->subnet, to.ip);
}

static enum bora_port_counter reason_for(int cause)
{
    switch (cause) {
    case EMSGSIZE:
        return BORA_PORT_TX_OVERSIZE;
    case ENETDOWN:
    case ENODEV:
    case ENXIO:
    case EADDRNOTAVAIL:
    case ENETUNREACH: /* a socket bound to an interface lacks a route only when that is down */
        return BORA_PORT_TX_LINK_DOWN;
    case EHOSTUNREACH:
        return BORA_PORT_TX_NO_ROUTE;
    default:
        return BORA_PORT_TX_ERRORS;
    }
}

/* How many leading frames can be one GSO message: they have one flow and one size, except that the
 * last may be shorter. */
static unsigned count_segments(const struct bora_frame *frames, unsigned count)
{
    unsigned length = 1;
    for (; length < count && (length + 1) * frames->size <= GSO_MAX_SIZE; length++) {
        const struct bora_frame *frame = &frames[length];
        if (frame[-1].size != frames->size || frame->size > frames->size || !frame->size ||
            frame->to.ip != frames->to.ip || frame->to.port != frames->to.port ||
            frame->to.source != frames->to.source || frame->from_port != frames->from_port ||
            frame->dscp != frames->dscp)
            break;
    }
    return length;
}

static void add_control(struct msghdr *message, int level, int type, const void *value, size_t size)
{
    struct cmsghdr *control = (void *)((char *)message->msg_control + message->msg_controllen);
    memset(control, 0, CMSG_SPACE(size));
    *control = (struct cmsghdr){CMSG_LEN(size), level, type};
    memcpy(CMSG_DATA(control), value, size);
    message->msg_controllen += CMSG_SPACE(size);
}

/* The caller has already put its destination in `to`. */
static void add_message(struct messages *messages, const struct bora_udp_receiver *source,
                        const struct bora_frame *frames, unsigned first, unsigned length)
{
    const struct bora_frame *frame = &frames[first];
    unsigned index = messages->count++;
    for (unsigned i = first; i < first + length; i++)
        messages->parts[i] = (struct iovec){frames[i].data, frames[i].size};
    bool is_ip6 = messages->to[index].any.sa_family == AF_INET6;
    struct msghdr *message = &messages->headers[index].msg_hdr;
    *message = (struct msghdr){.msg_name = &messages->to[index],
                               .msg_namelen = is_ip6 ? sizeof(struct sockaddr_in6)
                                                     : sizeof(struct sockaddr_in),
                               .msg_iov = &messages->parts[first],
                               .msg_iovlen = length,
                               .msg_control = messages->controls[index].bytes};
    if (frame->dscp) /* a socket serves writers of every priority */
        add_control(message, is_ip6 ? IPPROTO_IPV6 : IPPROTO_IP, is_ip6 ? IPV6_TCLASS : IP_TOS,
                    &(int){frame->dscp << 2}, sizeof(int));
    if (frame->to.source && !is_ip6) {
        struct in_pktinfo from = {
            .ipi_spec_dst.s_addr = htonl(source->sources[frame->to.source % BORA_MAX_ADDRESSES])};
        add_control(message, IPPROTO_IP, IP_PKTINFO, &from, sizeof from);
    }
    if (length > 1)
        add_control(message, SOL_UDP, UDP_SEGMENT, &(uint16_t){(uint16_t)frame->size},
                    sizeof(uint16_t));
}

static unsigned take(struct bora_udp_queue *queue, enum bora_port_counter counter, size_t frames)
{
    bora_counter_add(&queue->base.counters[counter], frames);
    return (unsigned)frames;
}

/* Like sendmmsg(), which costs the kernel more than a plain lone datagram needs. */
static int send_messages(int fd, struct messages *messages)
{
    const int flags = MSG_DONTWAIT | MSG_NOSIGNAL;
    const struct msghdr *first = &messages->headers->msg_hdr;
    if (messages->count > 1 || first->msg_controllen)
        return sendmmsg(fd, messages->headers, messages->count, flags);
    ssize_t size = sendto(fd, first->msg_iov->iov_base, first->msg_iov->iov_len, flags,
                          &messages->to->any, first->msg_namelen);
    return size < 0 ? -1 : 1;
}

unsigned bora_udp_send(struct bora_udp_queue *queue, const struct bora_frame *frames,
                       unsigned count)
{
    /* Pairs with the store in bora_udp_bindings_add(). */
    const struct bora_udp_receiver *source =
        atomic_load_explicit(&queue->shared->bound[frames->from_port], memory_order_acquire);
    int fd = source ? bora_udp_receiver_fd(source) : -1;
    if (fd < 0)
        return take(queue, source ? BORA_PORT_TX_LINK_DOWN : BORA_PORT_TX_NOT_BOUND, 1);
    struct messages messages;
    if (!name_destination(queue->shared, source, frames->to, messages.to))
        return take(queue, BORA_PORT_TX_NO_ROUTE, 1);

    messages.count = 0;
    unsigned next = 0;
    do {
        unsigned length = queue->gso ? count_segments(frames + next, count - next) : 1;
        add_message(&messages, source, frames, next, length);
        next += length;
    } while (
        next < count && frames[next].from_port == frames->from_port &&
        name_destination(queue->shared, source, frames[next].to, &messages.to[messages.count]));

    int sent = send_messages(fd, &messages);
    if (sent > 0) {
        const struct msghdr *last = &messages.headers[sent - 1].msg_hdr;
        return take(queue, BORA_PORT_TX_DATAGRAMS,
                    (size_t)(last->msg_iov - messages.parts) + last->msg_iovlen);
    }
    size_t refused = messages.headers->msg_hdr.msg_iovlen;
    /* Before Linux 6.11, GSO fails on a device without checksum offload. */
    if (refused > 1 && (errno == EIO || errno == EINVAL)) {
        queue->gso = false;
        return bora_udp_send(queue, frames, count);
    }
    return sent == 0 || errno == EAGAIN ? 0 : take(queue, reason_for(errno), refused);
}
