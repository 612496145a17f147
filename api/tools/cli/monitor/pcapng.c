#include "api/tools/cli/monitor/pcapng.h"

#include "engine/base/util.h"
#include "pmd/net/headers.h"

#include <netinet/ip6.h>

enum {
    SECTION_HEADER = 0x0a0d0d0a,
    INTERFACE_DESCRIPTION = 1,
    INTERFACE_STATISTICS = 5,
    ENHANCED_PACKET = 6,
};

enum {
    OPT_ENDOFOPT = 0,
    OPT_COMMENT = 1,
    SHB_USERAPPL = 4,
    IF_NAME = 2,
    IF_TSRESOL = 9,
    EPB_FLAGS = 2,
    EPB_DROPCOUNT = 4,
    EPB_QUEUE = 6,
    ISB_OSDROP = 7,
};

#define BYTE_ORDER_MAGIC 0x1a2b3c4d
#define LINKTYPE_RAW 101 /* IPv4 or IPv6 */
#define INBOUND 1
#define OUTBOUND 2
#define HOP_LIMIT 64
#define LONGEST_TEXT 512

/* The part of a block before its payload, or the options after it. */
struct part {
    size_t size;
    uint8_t bytes[2 * LONGEST_TEXT + 64];
};

static void put(struct part *part, const void *bytes, size_t size)
{
    memset(mempcpy(part->bytes + part->size, bytes, size), 0, -size % 4);
    part->size += bora_round_up(size, 4);
}

static void put32(struct part *part, uint32_t value)
{
    put(part, &value, sizeof value);
}

static void put_pair(struct part *part, uint16_t first, uint16_t second)
{
    put(part, (uint16_t[]){first, second}, 4);
}

static void put_time(struct part *part, bora_wall_time time)
{
    put32(part, (uint32_t)(time.ns >> 32));
    put32(part, (uint32_t)time.ns);
}

static void put_option(struct part *part, uint16_t code, const void *value, size_t size)
{
    put_pair(part, code, (uint16_t)size);
    put(part, value, size);
}

static void put_text(struct part *part, uint16_t code, const char *text)
{
    put_option(part, code, text, strnlen(text, LONGEST_TEXT));
}

static void write_block(FILE *file, uint32_t type, const struct part *head, const uint8_t *payload,
                        size_t size, struct part *options)
{
    put_pair(options, OPT_ENDOFOPT, 0);
    uint32_t length = (uint32_t)(12 + head->size + bora_round_up(size, 4) + options->size);
    put32(options, length);
    fwrite((uint32_t[]){type, length}, 8, 1, file);
    fwrite(head->bytes, head->size, 1, file);
    if (size)
        fwrite(payload, size, 1, file);
    fwrite("\0\0", -size % 4, 1, file);
    fwrite(options->bytes, options->size, 1, file);
}

void cli_pcapng_begin(FILE *file, const char *comment)
{
    struct part head = {0}, options = {0};
    put32(&head, BYTE_ORDER_MAGIC);
    put_pair(&head, 1, 0);         /* the version */
    put(&head, &(int64_t){-1}, 8); /* the section's length is not known */
    put_text(&options, OPT_COMMENT, comment);
    put_text(&options, SHB_USERAPPL, "bora " BORA_VERSION);
    write_block(file, SECTION_HEADER, &head, NULL, 0, &options);
}

void cli_pcapng_add_interface(FILE *file, const char *name)
{
    struct part head = {0}, options = {0};
    put_pair(&head, LINKTYPE_RAW, 0);
    put32(&head, 0); /* no snap length is promised */
    put_text(&options, IF_NAME, name);
    put_option(&options, IF_TSRESOL, &(uint8_t){9}, 1); /* nanoseconds */
    write_block(file, INTERFACE_DESCRIPTION, &head, NULL, 0, &options);
}

/* These two return where the UDP header goes. */

static uint8_t *write_ip4(uint8_t *at, const struct bora_capture_record *record, uint32_t length)
{
    static struct bora_host sender; /* too large to clear for each datagram */
    sender.subnet.ip = ntohl(record->from_ip.s6_addr32[3]);
    return bora_headers_ip(at, &sender, ntohl(record->to_ip.s6_addr32[3]), BORA_PROTOCOL_UDP,
                           length);
}

static uint8_t *write_ip6(uint8_t *at, const struct bora_capture_record *record, uint32_t length)
{
    struct ip6_hdr header = {.ip6_flow = htonl(6u << 28),
                             .ip6_plen = htons((uint16_t)length),
                             .ip6_nxt = BORA_PROTOCOL_UDP,
                             .ip6_hlim = HOP_LIMIT,
                             .ip6_src = record->from_ip,
                             .ip6_dst = record->to_ip};
    return mempcpy(at, &header, sizeof header);
}

/* Returns their size. Only IPv6 demands a UDP checksum, which means nothing if the payload is cut.
 */
static uint32_t write_headers(uint8_t *at, const struct bora_capture_record *record,
                              const uint8_t *payload)
{
    bool is_ip4 = IN6_IS_ADDR_V4MAPPED(&record->from_ip);
    uint32_t length = BORA_UDP_SIZE + record->datagram_size;
    uint8_t *udp = (is_ip4 ? write_ip4 : write_ip6)(at, record, length);
    bora_net_put16(udp + BORA_UDP_FROM, record->from_port);
    bora_net_put16(udp + BORA_UDP_TO, record->to_port);
    bora_net_put32(udp + BORA_UDP_LENGTH, length << 16);
    if (!is_ip4) {
        const uint8_t *addresses = at + offsetof(struct ip6_hdr, ip6_src);
        uint16_t checksum = bora_checksum_finish(
            (uint64_t)bora_checksum_sum(addresses, (uint32_t)(udp + BORA_UDP_SIZE - addresses)) +
            BORA_PROTOCOL_UDP + length + bora_checksum_sum(payload, record->size));
        bora_net_put32(udp + BORA_UDP_LENGTH, length << 16 | (checksum ? checksum : 0xffff));
    }
    return (uint32_t)(udp + BORA_UDP_SIZE - at);
}

void cli_pcapng_add_datagram(FILE *file, const struct bora_capture_record *record,
                             const uint8_t *payload)
{
    struct part head, options;
    head.size = options.size = 0;
    put32(&head, record->member);
    put_time(&head, record->time);
    uint8_t headers[sizeof(struct ip6_hdr) + BORA_UDP_SIZE];
    uint32_t headers_size = write_headers(headers, record, payload);
    put32(&head, headers_size + record->size);
    put32(&head, headers_size + record->datagram_size);
    put(&head, headers, headers_size);
    put_option(&options, EPB_FLAGS,
               &(uint32_t){record->kind == BORA_RECORD_SENT ? OUTBOUND : INBOUND}, 4);
    put_option(&options, EPB_QUEUE, &(uint32_t){record->worker}, 4);
    if (record->dropped)
        put_option(&options, EPB_DROPCOUNT, &record->dropped, 8);
    write_block(file, ENHANCED_PACKET, &head, payload, record->size, &options);
}

void cli_pcapng_end(FILE *file, bora_wall_time time, uint64_t dropped)
{
    struct part head = {0}, options = {0};
    put32(&head, 0);
    put_time(&head, time);
    put_option(&options, ISB_OSDROP, &dropped, 8);
    write_block(file, INTERFACE_STATISTICS, &head, NULL, 0, &options);
}
