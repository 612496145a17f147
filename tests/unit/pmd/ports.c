#include "tests/unit/pmd/ports.h"

#include "pmd/open.h"
#include "pmd/udp/socket.h"

#include <sched.h>

#define MOST_PORTS 6
#define INBOX 4096

struct bora_error port_error;

static struct entry {
    struct bora_port *port;
    uint16_t udp_port;
    bool paused;
    unsigned first, end;
    struct bora_datagram inbox[INBOX];
} entries[MOST_PORTS];

static struct entry *entry_of(const struct bora_port *port)
{
    for (unsigned i = 0; i < MOST_PORTS; i++)
        if (entries[i].port == port)
            return &entries[i];
    abort();
}

struct bora_port *port_open(const char *spec, unsigned queue_count, uint16_t udp_port)
{
    struct entry *entry = entry_of(NULL);
    struct bora_port_config config = {.spec = spec, .queue_count = queue_count};
    cr_assert_eq(bora_port_open(&config, &entry->port, &port_error), 0, "%s", port_error.text);
    cr_assert_eq(entry->port->ops->bind(entry->port, udp_port, &port_error), 0);
    entry->udp_port = udp_port;
    entry->paused = false;
    entry->first = entry->end = 0;
    return entry->port;
}

void port_close(struct bora_port *port)
{
    entry_of(port)->port = NULL;
    port->ops->close(port);
}

void ports_finish(void)
{
    for (unsigned i = MOST_PORTS; i-- > 0;)
        if (entries[i].port)
            port_close(entries[i].port);
    sandbox_leave();
}

void port_pause(struct bora_port *port, bool paused)
{
    entry_of(port)->paused = paused;
}

void port_expect_refusal(const char *spec, unsigned queue_count, int code, const char *words)
{
    struct bora_port *port;
    struct bora_port_config config = {.spec = spec, .queue_count = queue_count};
    int result = bora_port_open(&config, &port, &port_error);
    cr_expect(result == code && strstr(port_error.text, words) && !strchr(port_error.text, '\n'),
              "%s gave %d: %s", spec, result, port_error.text);
}

void ports_step(void)
{
    for (struct entry *entry = entries; entry < entries + MOST_PORTS; entry++) {
        struct bora_port *port = entry->port;
        if (!port || entry->paused)
            continue;
        port->ops->maintain(port, bora_now());
        for (unsigned i = 0; i < port->queue_count; i++) {
            struct bora_datagram burst[BORA_BURST];
            unsigned count = port->queues[i]->ops->receive(port->queues[i], burst, bora_now());
            for (unsigned j = 0; j < count; j++)
                entry->inbox[entry->end++ % INBOX] = burst[j];
        }
    }
    sched_yield();
}

void port_send(struct bora_port *port, unsigned queue_index, struct bora_address to,
               const void *payload, uint32_t size)
{
    struct bora_queue *queue = port->queues[queue_index];
    struct bora_frame frame = {.size = size, .to = to, .from_port = entry_of(port)->udp_port};
    STEP_UNTIL(queue->ops->reserve(queue, &frame));
    memcpy(frame.data, payload, size);
    STEP_UNTIL(queue->ops->send(queue, &frame, 1, bora_now()));
}

struct bora_datagram port_receive(struct bora_port *port)
{
    struct entry *entry = entry_of(port);
    STEP_UNTIL(entry->first != entry->end);
    return entry->inbox[entry->first++ % INBOX];
}

void port_expect(struct bora_port *port, struct bora_address to, const void *payload, uint32_t size)
{
    struct bora_datagram datagram = port_receive(port);
    if (datagram.size != size || memcmp(datagram.data, payload, size) != 0 ||
        datagram.to.ip != to.ip || datagram.to.port != to.port)
        cr_assert_fail("expected %u bytes for %x:%u, got %u others for %x:%u", size, to.ip, to.port,
                       datagram.size, datagram.to.ip, datagram.to.port);
    bora_buffer_release(datagram.buffer);
}

static void expect_frames_to_spare(struct bora_queue *queue)
{
    struct bora_frame frames[2 * BORA_BURST] = {0};
    for (unsigned i = 0; i < 2 * BORA_BURST; i++)
        cr_assert(queue->ops->reserve(queue, &frames[i]));
    for (unsigned i = 0; i < 2 * BORA_BURST; i++)
        queue->ops->discard(queue, &frames[i]);
}

void port_check_supply(struct bora_port *from, struct bora_port *to, uint32_t size)
{
    static uint32_t payload[UINT16_MAX / 4];
    struct entry *entry = entry_of(to);
    struct bora_address address = {to->ip, entry->udp_port};
    for (payload[0] = 0; !port_count(to, BORA_PORT_RX_NO_BUFFER); payload[0]++) {
        port_send(from, 0, address, payload, size);
        STEP_UNTIL(entry->end - entry->first + port_count(to, BORA_PORT_RX_NO_BUFFER) > payload[0]);
    }
    expect_frames_to_spare(to->queues[0]);

    unsigned seen[3] = {0};
    enum bora_supply last = BORA_SUPPLY_PLENTY;
    for (uint32_t i = 0; entry->first != entry->end; i++) {
        struct bora_datagram datagram = port_receive(to);
        cr_assert(datagram.supply >= last && !memcmp(datagram.data, &i, sizeof i));
        seen[last = datagram.supply]++;
        bora_buffer_release(datagram.buffer);
    }
    cr_assert(seen[BORA_SUPPLY_PLENTY] >= BORA_BURST / 2 && seen[BORA_SUPPLY_SCARCE] > 0);
    cr_assert_geq(seen[BORA_SUPPLY_RESERVE], BORA_BURST);
    port_send(from, 0, address, payload, size);
    cr_assert_eq(port_receive(to).supply, BORA_SUPPLY_PLENTY);
}

void port_check_dscp(struct bora_port *port, struct bora_address to, int fd)
{
    static const uint8_t marks[] = {46, 0, 63, 46};
    struct bora_queue *queue = port->queues[0];
    cr_assert_eq(setsockopt(fd, IPPROTO_IP, IP_RECVTOS, &(int){1}, sizeof(int)), 0);
    struct bora_frame frames[sizeof marks] = {0};
    for (size_t i = 0; i < sizeof marks; i++) {
        frames[i] = (struct bora_frame){
            .to = to, .from_port = entry_of(port)->udp_port, .dscp = marks[i], .size = 8};
        cr_assert(queue->ops->reserve(queue, &frames[i]));
    }
    cr_assert_eq(queue->ops->send(queue, frames, sizeof marks, bora_now()), sizeof marks);
    for (size_t i = 0; i < sizeof marks; i++) {
        union {
            struct cmsghdr header;
            unsigned char bytes[CMSG_SPACE(sizeof(int))];
        } control;
        struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
        STEP_UNTIL(recvmsg(fd, &message, MSG_DONTWAIT) >= 0);
        cr_expect_eq(control.header.cmsg_type, IP_TOS);
        cr_expect_eq(control.bytes[CMSG_LEN(0)], marks[i] << 2);
    }
}

int socket_open(struct bora_address address)
{
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in local = bora_udp_sockaddr(address);
    cr_assert_eq(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    cr_assert_eq(bind(fd, (struct sockaddr *)&local, sizeof local), 0);
    return fd;
}

void socket_send(int fd, struct bora_address to, const void *payload, size_t size)
{
    struct sockaddr_in remote = bora_udp_sockaddr(to);
    if (sendto(fd, payload, size, 0, (struct sockaddr *)&remote, sizeof remote) != (ssize_t)size)
        cr_assert_fail("the kernel did not send %zu bytes to %x", size, to.ip);
}

size_t socket_receive(int fd, void *payload, size_t room)
{
    ssize_t size;
    STEP_UNTIL((size = recv(fd, payload, room, MSG_DONTWAIT)) >= 0);
    return (size_t)size;
}
