#include "tests/unit/pmd/frames.h"

uint16_t plain_checksum(const uint8_t *bytes, size_t size, uint32_t sum)
{
    for (size_t i = 0; i < size; i++)
        sum += i % 2 ? bytes[i] : bytes[i] * 256U;
    while (sum > 0xffff)
        sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)~sum;
}

uint16_t plain_udp_checksum(uint32_t from, uint32_t to, const uint8_t *udp, uint32_t size)
{
    return plain_checksum(udp, size,
                          (from >> 16) + (from & 0xffff) + (to >> 16) + (to & 0xffff) + 17 + size);
}

void write_udp_header(uint8_t *udp, uint32_t to, uint16_t port, uint32_t size)
{
    bora_net_put16(udp, PEER_PORT);
    bora_net_put16(udp + 2, port);
    bora_net_put32(udp + 4, (8 + size) << 16);
    uint16_t checksum = plain_udp_checksum(PEER_IP, to, udp, 8 + size);
    bora_net_put16(udp + 6, checksum ? checksum : 0xffff);
}

void fix_ip_checksum(struct frame *frame)
{
    uint8_t *ip = frame->bytes + IP_AT;
    bora_net_put16(ip + 10, 0);
    bora_net_put16(ip + 10, plain_checksum(ip, (ip[0] & 15U) * 4, 0));
}

static struct frame ethernet_frame(uint64_t to, uint16_t type, uint32_t size)
{
    struct frame frame = {.size = size};
    bora_net_put_mac(frame.bytes, to);
    bora_net_put_mac(frame.bytes + 6, PEER_MAC);
    bora_net_put16(frame.bytes + 12, type);
    return frame;
}

struct frame ip_frame(uint32_t to, uint8_t protocol, const void *payload, uint32_t size)
{
    struct frame frame =
        ethernet_frame(to >> 28 == 14 ? bora_mac_of_group(to) : OWN_MAC, 0x0800, PAYLOAD_AT + size);
    uint8_t *ip = frame.bytes + IP_AT;
    bora_net_put32(ip, 0x45000000 + 20 + size);
    ip[8] = 64;
    ip[9] = protocol;
    bora_net_put32(ip + 12, PEER_IP);
    bora_net_put32(ip + 16, to);
    memcpy(ip + 20, payload, size);
    fix_ip_checksum(&frame);
    return frame;
}

struct frame udp_frame(uint32_t to, uint16_t port, const char *text)
{
    uint8_t udp[1480];
    uint32_t size = (uint32_t)strlen(text);
    memcpy(udp + 8, text, size + 1);
    write_udp_header(udp, to, port, size);
    return ip_frame(to, 17, udp, 8 + size);
}

struct frame fragment_frame(const uint8_t *udp, uint16_t id, uint32_t start, uint32_t end,
                            bool more)
{
    struct frame frame = ip_frame(OWN_IP, 17, udp + start, end - start);
    bora_net_put16(frame.bytes + IP_AT + 4, id);
    bora_net_put16(frame.bytes + IP_AT + 6, start / 8 | (more ? 0x2000 : 0));
    fix_ip_checksum(&frame);
    return frame;
}

struct frame message_frame(uint32_t to, uint8_t protocol, const void *message, uint32_t size)
{
    struct frame frame = ip_frame(to, protocol, message, size);
    bora_net_put16(frame.bytes + PAYLOAD_AT + 2, plain_checksum(message, size, 0));
    return frame;
}

struct frame arp_frame(uint16_t operation, uint64_t mac, uint32_t sender, uint32_t target)
{
    struct frame frame = ethernet_frame(BORA_MAC_BROADCAST, 0x0806, 42);
    bora_net_put32(frame.bytes + 14, 0x00010800);
    bora_net_put32(frame.bytes + 18, 0x06040000U | operation);
    bora_net_put_mac(frame.bytes + 22, mac);
    bora_net_put32(frame.bytes + 28, sender);
    bora_net_put32(frame.bytes + 38, target);
    return frame;
}

void insert_bytes(struct frame *frame, uint32_t at, uint32_t count)
{
    memmove(frame->bytes + at + count, frame->bytes + at, frame->size - at);
    memset(frame->bytes + at, 0, count);
    frame->size += count;
}
