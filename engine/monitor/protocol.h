/* What an engine's monitor and its viewers say to each other, in the host's byte order.
 *
 * Each engine listens on the abstract Unix socket BORA_MONITOR_PREFIX/PID/ID, where ID is eight
 * random hex digits. A viewer connects, sends one request, and reads until the engine hangs up. */
#pragma once

#include "pmd/os/time.h"

#include <netinet/in.h>
#include <stdint.h>

/* The number is this protocol's version, so a viewer finds only engines that it understands. */
#define BORA_MONITOR_PREFIX "bora-monitor/2"

enum bora_request_kind {
    BORA_REQUEST_SNAPSHOT = 1,
    BORA_REQUEST_CAPTURE,
};

#define BORA_CAPTURE_MAX_MEGABYTES 1024

struct bora_monitor_request {
    uint32_t kind;
    uint32_t snap_length; /* capture: the most that is kept of each UDP payload */
    uint32_t megabytes;   /* capture: each worker's buffer; rounded up to a power of two */
};

/* A snapshot describes itself, so an older viewer shows a newer library's counters. It is a run of
 * fields. Each is one of these letters, a name and a value; the last two are text that ends with a
 * NUL. */
enum bora_field_kind {
    BORA_FIELD_MEANING = 'M', /* of the counter or gauge with that name */
    BORA_FIELD_SCOPE = 'S',   /* what the next fields are about, such as a "worker"; no value */
    BORA_FIELD_LABEL = 'L',   /* which one it is */
    BORA_FIELD_COUNTER = 'C', /* a decimal number that only grows */
    BORA_FIELD_GAUGE = 'G',   /* one that goes up and down */
    BORA_FIELD_END = 'E',     /* the last, so that a snapshot that was cut short is known */
};

/* A capture is a run of records: one for each port, then datagrams, and at last the end. It ends
 * when the viewer shuts down its sending side, or the engine closes. */
enum bora_record_kind {
    BORA_RECORD_PORT = 1, /* its bytes are the name of `member` */
    BORA_RECORD_RECEIVED,
    BORA_RECORD_SENT,
    BORA_RECORD_END,
    BORA_RECORD_REFUSAL, /* in place of all these; its bytes say why */
};

struct bora_capture_record {
    bora_wall_time time; /* CLOCK_REALTIME, in nanoseconds */
    uint64_t dropped;    /* datagrams that did not fit in the buffer, since the last record */
    uint32_t size;       /* of the bytes that follow */
    uint32_t datagram_size;
    struct in6_addr from_ip; /* an IPv4 one is mapped, as ::ffff:192.0.2.1 */
    struct in6_addr to_ip;
    uint16_t from_port;
    uint16_t to_port;
    uint8_t kind;
    uint8_t member;
    uint16_t worker;
};
