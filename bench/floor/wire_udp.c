/* One spinning kernel socket, with the port's own socket options. */
#include "bench/floor/wire.h"

#include "pmd/net/wire.h"
#include "pmd/udp/socket.h"

#include <errno.h>
#include <unistd.h>

#define LISTENER_PORT 7398 /* both just below RTPS's range */
#define SENDER_PORT 7399

static struct {
    struct bora_floor_wire base;
    int fd;
    bool listens;
    uint32_t size; /* of a UDP payload */
    struct sockaddr_in peer;
    struct iovec part;
    struct mmsghdr messages[BORA_BURST];
    uint8_t payload[UINT16_MAX]; /* shared by the messages, since only the last is looked at */
} wire;

static struct bora_floor_burst receive(bool echo)
{
    struct bora_floor_burst burst = {0};
    /* Only a sub gains from bursts: they cost a second look at the socket. */
    if (wire.listens && !echo) {
        int count = recvmmsg(wire.fd, wire.messages, BORA_BURST, 0, NULL);
        for (; (int)burst.count < count; burst.count++)
            burst.bytes += BORA_HEADERS_SIZE + wire.messages[burst.count].msg_len;
    } else {
        struct sockaddr_in from;
        socklen_t from_size = sizeof from;
        ssize_t size = recvfrom(wire.fd, wire.payload, sizeof wire.payload, 0,
                                (struct sockaddr *)&from, &from_size);
        if (size < 0)
            return burst;
        if (echo)
            sendto(wire.fd, wire.payload, (size_t)size, 0, (struct sockaddr *)&from, from_size);
        burst = (struct bora_floor_burst){1, BORA_HEADERS_SIZE + (uint64_t)size, 0};
    }
    memcpy(&burst.last, wire.payload, sizeof burst.last);
    return burst;
}

static unsigned send_frames(bora_floor_tag tag, unsigned count)
{
    memcpy(wire.payload, &tag, sizeof tag);
    if (count == 1)
        return send(wire.fd, wire.payload, wire.size, 0) >= 0;
    int sent = sendmmsg(wire.fd, wire.messages, count, 0);
    return sent < 0 ? 0 : (unsigned)sent;
}

/* Connecting saves a route lookup for each send. It is tried until the link is up. */
static bora_time maintain(bora_time now)
{
    if (wire.listens || connect(wire.fd, (struct sockaddr *)&wire.peer, sizeof wire.peer) == 0)
        return BORA_NEVER;
    return bora_after(now, 10 * BORA_MILLISECOND);
}

static void close_wire(void)
{
    close(wire.fd);
}

struct bora_floor_wire *bora_floor_open_udp(const struct bora_floor_config *config,
                                            struct bora_error *error)
{
    struct bora_interface interface;
    if (bora_interface_find(config->spec.target, &interface, error) < 0)
        return NULL;
    uint32_t most = BORA_ETH_SIZE + interface.mtu;
    if (config->size > most) {
        bora_fail(error, -EMSGSIZE, "frames are at most %u bytes", most);
        return NULL;
    }
    if (!config->listens && !config->peer && !interface.loopback) {
        bora_fail(error, -EINVAL, "give the other end's address with --peer");
        return NULL;
    }
    struct bora_address own = {interface.subnet.ip, config->listens ? LISTENER_PORT : SENDER_PORT};
    wire.fd = bora_udp_socket_open(&interface, (union bora_sockaddr){.v4 = bora_udp_sockaddr(own)},
                                   (struct bora_udp_options){0}, error);
    if (wire.fd < 0)
        return NULL;
    wire.base = (struct bora_floor_wire){receive, send_frames, maintain, close_wire};
    wire.listens = config->listens;
    wire.size = config->size - BORA_HEADERS_SIZE;
    wire.peer = bora_udp_sockaddr(
        (struct bora_address){config->peer ? config->peer : own.ip, LISTENER_PORT});
    wire.part = (struct iovec){wire.payload, config->listens ? sizeof wire.payload : wire.size};
    for (unsigned i = 0; i < BORA_BURST; i++)
        wire.messages[i].msg_hdr = (struct msghdr){.msg_iov = &wire.part, .msg_iovlen = 1};
    return &wire.base;
}
