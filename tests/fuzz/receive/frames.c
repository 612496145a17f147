/* Fuzzes a DPDK port's receive path with Ethernet frames: ARP, IGMP, ICMP, IPv4 reassembly and UDP,
 * and then the engine with the datagrams that come of them. */
#include "tests/unit/pmd/frames.h"
#include "engine/base/util.h"
#include "pmd/net/stack.h"
#include "tests/fuzz/receive/scene.h"
#include "tests/fuzz/receive/script.h"
#include "tests/support/check.h"

#include <stdlib.h>

#define TO_SECOND_QUEUE 0x40
#define KEEP_CHECKSUMS 0x80 /* otherwise they are made good, so that a change gets past them */
#define QUEUES 2

static struct bora_stack *stack;
static struct bora_buffer_returns returns;

static void insert_frame(struct script *script, unsigned *position, struct frame frame,
                         uint64_t *random)
{
    script_insert(script, position, 2 | (bora_random(random) & TO_SECOND_QUEUE), frame.bytes,
                  frame.size);
}

/* Whole, or in IP fragments in either order. */
static void insert_datagram(struct script *script, unsigned *position, struct example message,
                            uint64_t *random)
{
    uint8_t udp[BORA_UDP_SIZE + sizeof message.bytes];
    memcpy(udp + BORA_UDP_SIZE, message.bytes, message.size);
    write_udp_header(udp, OWN_IP, SCENE_METATRAFFIC_PORT + bora_random(random) % 2,
                     (uint32_t)message.size);
    uint32_t size = BORA_UDP_SIZE + (uint32_t)message.size;
    uint32_t piece = (uint32_t)bora_round_up(size / (1 + bora_random(random) % 4), 8);
    uint16_t id = bora_random(random) % 32;
    bool backwards = bora_random(random) % 2;
    for (uint32_t start = 0; start < size; start += piece) {
        uint32_t end = (uint32_t)bora_min(start + piece, size);
        unsigned first = *position;
        insert_frame(script, backwards ? &first : position,
                     fragment_frame(udp, id, start, end, end < size), random);
    }
}

static void insert_examples(struct script *script, unsigned position, uint64_t *random)
{
    struct frame others[] = {
        arp_frame(1, PEER_MAC, PEER_IP, OWN_IP),
        arp_frame(2, PEER_MAC, PEER_IP, OWN_IP),
        message_frame(OWN_IP, BORA_PROTOCOL_ICMP, (uint8_t[16]){8}, 16),
        message_frame(0xe0000001, BORA_PROTOCOL_IGMP, (uint8_t[8]){0x11, 1}, 8),
        message_frame(GROUP_IP, BORA_PROTOCOL_IGMP, (uint8_t[12]){0x11, 1}, 12),
        udp_frame(GROUP_IP, GROUP_PORT, "RTPS"),
    };
    uint64_t number = (uint32_t)bora_random(random);
    if (bora_random(random) % 4 == 0)
        insert_frame(script, &position, others[number % BORA_LENGTH(others)], random);
    else
        for (uint64_t count = 1 + bora_random(random) % 4; count > 0; count--)
            insert_datagram(script, &position, scene_example(number++), random);
}

static void mend_checksums(uint8_t *frame, size_t size)
{
    uint8_t *ip = frame + BORA_ETH_SIZE;
    if (size < BORA_HEADERS_SIZE || bora_net_get16(frame + BORA_ETH_TYPE) != BORA_ETHERTYPE_IP)
        return;
    size_t header = (ip[0] & 15U) * 4;
    if (header < BORA_IP_SIZE || BORA_ETH_SIZE + header + BORA_UDP_SIZE > size)
        return;
    bora_net_put16(ip + BORA_IP_CHECKSUM, 0);
    bora_net_put16(ip + BORA_IP_CHECKSUM, plain_checksum(ip, header, 0));
    if (bora_net_get16(ip + BORA_IP_FRAGMENT) & BORA_IP_OFFSET_MASK)
        return;
    uint8_t *message = ip + header;
    if (ip[BORA_IP_PROTOCOL] == BORA_PROTOCOL_UDP) {
        bora_net_put16(message + BORA_UDP_CHECKSUM, 0); /* which means none */
    } else {
        bora_net_put16(message + 2, 0);
        bora_net_put16(message + 2, plain_checksum(message, size - BORA_ETH_SIZE - header, 0));
    }
}

static void pass_on(const struct bora_datagram *datagram)
{
    scene_receive(datagram->to.port, datagram->data, datagram->size);
    bora_buffer_release(datagram->buffer);
}

/* In a block of its exact size, for ASan to guard. */
static void receive(const struct step *step, bora_time now)
{
    struct bora_buffer *buffer = malloc(sizeof *buffer + step->size);
    CHECK(buffer);
    *buffer = (struct bora_buffer){.references = 1, .home = &returns};
    uint8_t *frame = memcpy(buffer + 1, step->packet, step->size);
    if (!(step->control & KEEP_CHECKSUMS))
        mend_checksums(frame, step->size);
    struct bora_datagram datagram = {.buffer = buffer};
    if (bora_stack_input(&stack->queues[step->control & TO_SECOND_QUEUE ? 1 : 0], frame,
                         (uint32_t)step->size, false, &datagram, now))
        pass_on(&datagram); // NOLINT(clang-analyzer-unix.Malloc): that releases it
}

static void poll_lanes(bora_time now)
{
    for (struct bora_stack_queue *queue = stack->queues; queue < stack->queues + QUEUES; queue++) {
        struct bora_datagram datagram;
        if (bora_reached(now, bora_stack_deadline(queue)) &&
            bora_stack_poll(queue, &datagram, 1, now))
            pass_on(&datagram);
        for (struct bora_backlog_frame *frame; (frame = bora_backlog_next(&queue->backlog));) {
            CHECK(frame->size <= BORA_ETH_SIZE + stack->host.mtu);
            bora_backlog_remove(&queue->backlog, frame, BORA_PORT_TX_CONTROL);
        }
    }
}

/* With a datagram waiting for the peer's Ethernet address. */
static void open_stack(bora_time now)
{
    static bora_counter counters[QUEUES][BORA_PORT_COUNTER_COUNT];
    struct bora_error error;
    stack = bora_stack_create(&(struct bora_stack_config){.mac = OWN_MAC,
                                                          .subnet = {OWN_IP, 0xffffff00},
                                                          .mtu = 1000,
                                                          .queue_count = QUEUES,
                                                          .counters = {counters[0], counters[1]}});
    CHECK(stack && bora_host_bind(&stack->host, SCENE_METATRAFFIC_PORT, &error) == 0 &&
          bora_host_bind(&stack->host, SCENE_USER_PORT, &error) == 0 &&
          bora_host_join(&stack->host, (struct bora_address){GROUP_IP, GROUP_PORT}, &error) == 0);
    uint8_t room[BORA_HEADERS_SIZE + 1] = {0};
    bora_stack_route(stack->queues,
                     &(struct bora_frame){.data = room + BORA_HEADERS_SIZE,
                                          .size = 1,
                                          .to = {PEER_IP, PEER_PORT},
                                          .from_port = SCENE_USER_PORT},
                     now);
}

static void play(const struct script *script)
{
    bora_time now = scene_go_on(0);
    open_stack(now);
    for (const struct step *step = script->steps; step < script->steps + script->count; step++) {
        receive(step, now);
        poll_lanes(now);
        now = scene_go_on(step->control);
    }
    bora_stack_destroy(stack);
    unsigned released = 0;
    for (struct bora_buffer *buffer = bora_buffer_collect(&returns), *next; buffer; buffer = next) {
        next = buffer->next;
        free(buffer);
        released++;
    }
    CHECK(released == script->count, "a frame's buffer was kept");
}

const struct target frames_target = {insert_examples, play};
