#include "pmd/udp_send.h"

#include "pmd/udp_socket.h"

#include <errno.h>
#include <netinet/udp.h>
#include <string.h>

#define LARGEST_TRAIN 65507

/* Each message is a train: frames that the kernel takes as one and cuts apart again late, so that
 * they pass through its stack once. */
struct messages {
    unsigned count;
    struct mmsghdr headers[BORA_BURST];
    struct sockaddr_in to[BORA_BURST];
    struct iovec parts[BORA_BURST];
    struct {
        alignas(struct cmsghdr) char bytes[2 * CMSG_SPACE(sizeof(int))];
    } controls[BORA_BURST];
};

static bool is_routable(const struct bora_interface *interface, uint32_t ip)
{
    if (bora_ip_is_multicast(ip))
        return true;
    return interface->loopback ? bora_subnet_contains(&interface->subnet, ip)
                               : bora_subnet_allows_host(&interface->subnet, ip);
}

static enum bora_port_counter reason_for(int cause)
{
    switch (cause) {
    case EMSGSIZE:
        return BORA_PORT_TX_OVERSIZE;
    case ENETDOWN:
    case ENODEV:
    case ENETUNREACH: /* a socket bound to an interface lacks a route only when that is down */
        return BORA_PORT_TX_LINK_DOWN;
    case EHOSTUNREACH:
        return BORA_PORT_TX_NO_ROUTE;
    default:
        return BORA_PORT_TX_ERRORS;
    }
}

/* All go the same way and have one size, but that the last may be shorter. */
static unsigned train_length(const struct bora_frame *frames, unsigned count)
{
    unsigned length = 1;
    for (; length < count && (length + 1) * frames->size <= LARGEST_TRAIN; length++) {
        const struct bora_frame *frame = &frames[length];
        if (frame[-1].size != frames->size || frame->size > frames->size || !frame->size ||
            frame->to.ip != frames->to.ip || frame->to.port != frames->to.port ||
            frame->from_port != frames->from_port || frame->dscp != frames->dscp)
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

static void add_train(struct messages *messages, const struct bora_frame *frames, unsigned first,
                      unsigned length)
{
    const struct bora_frame *frame = &frames[first];
    unsigned index = messages->count++;
    for (unsigned i = first; i < first + length; i++)
        messages->parts[i] = (struct iovec){frames[i].data, frames[i].size};
    messages->to[index] = bora_udp_sockaddr(frame->to);
    struct msghdr *message = &messages->headers[index].msg_hdr;
    *message = (struct msghdr){.msg_name = &messages->to[index],
                               .msg_namelen = sizeof messages->to[index],
                               .msg_iov = &messages->parts[first],
                               .msg_iovlen = length,
                               .msg_control = messages->controls[index].bytes};
    if (frame->dscp) /* a socket serves writers of every priority */
        add_control(message, IPPROTO_IP, IP_TOS, &(int){frame->dscp << 2}, sizeof(int));
    if (length > 1)
        add_control(message, SOL_UDP, UDP_SEGMENT, &(uint16_t){(uint16_t)frame->size},
                    sizeof(uint16_t));
}

static unsigned take(struct bora_udp_queue *queue, enum bora_port_counter counter, size_t frames)
{
    bora_counter_add(&queue->base.counters[counter], frames);
    return (unsigned)frames;
}

unsigned bora_udp_send(struct bora_udp_queue *queue, const struct bora_frame *frames,
                       unsigned count)
{
    const struct bora_interface *interface = &queue->shared->interface;
    /* Pairs with the store in bind_port(). */
    const struct bora_udp_receiver *source =
        atomic_load_explicit(&queue->shared->bound[frames->from_port], memory_order_acquire);
    if (!source || !is_routable(interface, frames->to.ip))
        return take(queue, source ? BORA_PORT_TX_NO_ROUTE : BORA_PORT_TX_NOT_BOUND, 1);

    struct messages messages;
    messages.count = 0;
    unsigned next = 0;
    do {
        unsigned length = queue->sends_trains ? train_length(frames + next, count - next) : 1;
        add_train(&messages, frames, next, length);
        next += length;
    } while (next < count && frames[next].from_port == frames->from_port &&
             is_routable(interface, frames[next].to.ip));

    int sent = sendmmsg(source->fd, messages.headers, messages.count, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) {
        const struct msghdr *last = &messages.headers[sent - 1].msg_hdr;
        return take(queue, BORA_PORT_TX_DATAGRAMS,
                    (size_t)(last->msg_iov - messages.parts) + last->msg_iovlen);
    }
    size_t refused = messages.headers->msg_hdr.msg_iovlen;
    /* Before Linux 6.11, a device that cannot make checksums is given no trains. */
    if (refused > 1 && (errno == EIO || errno == EINVAL)) {
        queue->sends_trains = false;
        return bora_udp_send(queue, frames, count);
    }
    return sent == 0 || errno == EAGAIN ? 0 : take(queue, reason_for(errno), refused);
}
