/* A port moves UDP datagrams and knows nothing of what they carry.
 *
 * It has one queue per worker. A queue is used by one thread at a time, and its operations never
 * wait, lock or allocate. Port operations are for one control thread at a time, and may run while
 * the queues do. Addresses and ports are in host byte order. */
#pragma once

#include "pmd/os/counter.h"
#include "pmd/os/error.h"
#include "pmd/os/subnet.h"
#include "pmd/os/time.h"
#include "pmd/port/buffer.h"
#include "pmd/port/external_buffer.h"
#include "pmd/port/port_counters.h"

#include <stdbool.h>

#define BORA_BURST 32      /* most datagrams in one receive or send */
#define BORA_MAX_QUEUES 16 /* most queues on one port */
#define BORA_MAX_MEMBERS 8 /* most ports joined with '+' */

/* Half of what a ring of shared memory holds by default. See `huge_message`. */
#define BORA_HUGE_MESSAGE (2u << 20)

struct bora_address {
    uint32_t ip; /* IPv4, or a handle from pmd/port/ip6.h */
    uint16_t port;
    uint8_t member; /* through which of several joined ports; otherwise 0 */
    /* In a frame for an IPv4 group: 0, or n to leave from other_ips[n - 1] if the port can. */
    uint8_t source;
};

static inline bool bora_ip_is_multicast(uint32_t ip)
{
    return ip >> 28 == 0xe;
}

/* How many buffers of a datagram's kind the queue had left, and so how long it may be kept. */
enum bora_supply {
    BORA_SUPPLY_PLENTY,  /* keep it for as long as you like */
    BORA_SUPPLY_SCARCE,  /* keep it only on its way to another thread; copy what must last */
    BORA_SUPPLY_RESERVE, /* release it before the next receive */
};

struct bora_datagram {
    struct bora_buffer *buffer; /* one reference, which the receiver of the datagram owns */
    const uint8_t *data;        /* the UDP payload: contiguous, unaligned, checksums verified */
    uint32_t size;
    enum bora_supply supply;
    struct bora_address from;
    struct bora_address to;
};

/* Releases a burst's buffers. */
static inline void bora_datagrams_release(const struct bora_datagram *datagrams, unsigned count)
{
    struct bora_buffer_run run = {0};
    for (unsigned i = 0; i < count; i++)
        bora_buffer_run_release(&run, datagrams[i].buffer);
    bora_buffer_run_end(&run);
}

/* Lower effort (RFC 8622). On shared memory, such multicast waits for its reader's next poll. */
#define BORA_DSCP_LOWER_EFFORT 1

/* Room for one outgoing datagram, in memory that the port owns. */
struct bora_frame {
    void *handle;           /* the port's own */
    uint8_t *data;          /* max_datagram bytes */
    uint32_t size;          /* this and the rest are set by the sender */
    struct bora_address to; /* before reserve(), and not changed afterwards */
    uint16_t from_port;     /* a port bound with bind() */
    uint8_t dscp;           /* 0 to 63 */
    /* Before reserve(): it is part of a message too large for any queue on the way, all of which is
     * lost with it. So it is worth holding back for longer. */
    bool huge_message;
};

#define BORA_MAX_FUTEXES 8

/* Words in shared memory that are 0 until there is input. They are only for the kernel to read,
 * since they may be unmapped at any time. */
struct bora_futexes {
    unsigned count;
    const _Atomic uint32_t *words[BORA_MAX_FUTEXES];
};

struct bora_queue;

struct bora_queue_ops {
    /* Fills up to BORA_BURST datagrams and returns how many. Also takes back released buffers and
     * does the port's own timed work, so it must be called by deadline() even when idle. */
    unsigned (*receive)(struct bora_queue *queue, struct bora_datagram *datagrams, bora_time now);

    /* Sets `handle` and `data`; false if no frame is free just now, or the way to `to` is full.
     * The pool lets 2 * BORA_BURST be out at once, however many received buffers are held. */
    bool (*reserve)(struct bora_queue *queue, struct bora_frame *frame);

    /* Takes the first n of `count` (at most BORA_BURST) frames, in order, and returns n. The rest
     * met a full device and are still the caller's. A frame that can never leave (link down, no
     * route, no answer to ARP) is taken, dropped and counted. */
    unsigned (*send)(struct bora_queue *queue, const struct bora_frame *frames, unsigned count,
                     bora_time now);

    /* Gives back a reserved frame unsent. */
    void (*discard)(struct bora_queue *queue, const struct bora_frame *frame);

    /* When receive() next has timed work, or BORA_NEVER. */
    bora_time (*deadline)(const struct bora_queue *queue);

    /* If not NULL, comes before each sleep on `fd`. False if receive() must be called instead. */
    bool (*prepare_sleep)(struct bora_queue *queue);

    /* May be NULL. Sends a frame at once with an external buffer. The frame is not reserved, but is
     * in the caller's memory. */
    enum bora_external_send (*send_external)(struct bora_queue *queue,
                                             const struct bora_frame *frame,
                                             const struct bora_external_buffer *external,
                                             bora_time now);

    /* May be NULL. Like prepare_sleep(), but adds to `futexes` the words of the sources that were
     * lately active. Until the next prepare_sleep(), such a source wakes a thread that sleeps on
     * its word, and makes `fd` readable only if there is none. So another thread must still watch
     * `fd`, and only prepare_sleep() clears it. */
    bool (*prepare_futex_sleep)(struct bora_queue *queue, struct bora_futexes *futexes);

    /* After that has given some words: their sources wake nobody, until either kind of
     * prepare_sleep. */
    void (*cancel_futex_sleep)(struct bora_queue *queue);
};

struct bora_queue {
    const struct bora_queue_ops *ops;
    /* Polls readable while receive() has something, unless deadline() says so instead; -1 if the
     * port cannot wake a sleeper. */
    int fd;
    bool partly_polled;             /* some arrivals do not show on `fd` */
    uint8_t external_members;       /* the members that send_external() is for, as bits */
    const struct bora_queue *inner; /* the queue that it wraps, and adds its counts to; or NULL */
    bora_counter counters[BORA_PORT_COUNTER_COUNT];
};

/* The queue's own thread. */
static inline void bora_queue_count(struct bora_queue *queue, enum bora_port_counter id,
                                    uint64_t amount)
{
    bora_counter_add(&queue->counters[id], amount);
}

/* Any thread. */
static inline uint64_t bora_queue_counter(const struct bora_queue *queue, enum bora_port_counter id)
{
    uint64_t sum = 0;
    for (; queue; queue = queue->inner)
        sum += bora_counter_read(&queue->counters[id]);
    return sum;
}

/* For ports: the operations of a queue that only sends, and of one that has no timed work. */

static inline unsigned bora_queue_receive_nothing(struct bora_queue *queue,
                                                  struct bora_datagram *datagrams, bora_time now)
{
    (void)queue, (void)datagrams, (void)now;
    return 0;
}

static inline bora_time bora_queue_never_due(const struct bora_queue *queue)
{
    (void)queue;
    return BORA_NEVER;
}

enum bora_reach {
    BORA_REACH_NONE,
    BORA_REACH_ROUTED,
    BORA_REACH_ON_LINK,
};

struct bora_port;

struct bora_port_ops {
    /* Takes a unicast UDP port. -EADDRINUSE if somebody has it. */
    int (*bind)(struct bora_port *port, uint16_t udp_port, struct bora_error *error);
    void (*unbind)(struct bora_port *port, uint16_t udp_port);

    /* Receives a multicast group on a UDP port, which other programs may share. Joins nest. */
    int (*join)(struct bora_port *port, struct bora_address group, struct bora_error *error);
    void (*leave)(struct bora_port *port, struct bora_address group);

    /* Whether a unicast address can be sent to. */
    enum bora_reach (*reach)(const struct bora_port *port, uint32_t ip);

    /* Slow work that may make system calls: link state, reconnecting. Updates the port's fields,
     * and returns when it wants to be called again, or BORA_NEVER. */
    bora_time (*maintain)(struct bora_port *port, bora_time now);

    /* No queue may be in use. Received buffers that are still held become invalid. */
    void (*close)(struct bora_port *port);

    /* The rest may be NULL. */

    /* Says whether any peer is reached through a network, and not shared memory. While none is, as
     * at first, members that take a system call to poll are polled only once they have input. */
    void (*poll_networks)(struct bora_port *port, bool heed);

    /* Asks for what comes to a joined group, or with no `ip` to a bound UDP port, to arrive on one
     * queue, for as long as it is joined or bound. It may still arrive on any. */
    void (*steer)(struct bora_port *port, struct bora_address to, unsigned queue);
};

/* Whom maintain() tells of events. */
struct bora_port_watcher {
    /* Why something does not work, in one line. It is not repeated while nothing changes. */
    void (*warn)(struct bora_port_watcher *watcher, const struct bora_port *port, const char *text);

    /* A host-local port has come to reach an address both ways; or the process there has gone, and
     * all that it sent has been received. */
    void (*neighbour)(struct bora_port_watcher *watcher, const struct bora_port *port, uint32_t ip,
                      bool present);
};

struct bora_port {
    const struct bora_port_ops *ops;
    char name[128];     /* for messages, such as "udp:eth0" */
    char features[192]; /* what its device has agreed to, for the log; may be empty */
    /* The address that peers send to, and any more that it has. maintain() may change them, and
     * then counts a link-up. A port whose link is down keeps its last ones, or has 0 if there were
     * none. */
    uint32_t ip;
    uint32_t other_ips[BORA_MAX_ADDRESSES - 1]; /* the unused ones are 0 */
    struct bora_ip6_table *ip6;                 /* constant; NULL if it can never use IPv6 */
    /* The largest UDP payload that needs no IP fragments, as of the last maintain(). A frame has
     * room for any size that this has been or will be. */
    uint32_t max_datagram;
    bool multicast;     /* the link carries multicast */
    bool sorts_by_port; /* the UDP port has a say in which queue a datagram arrives on */
    /* It links processes on this host. It names each with an address that means nothing elsewhere,
     * and that is learnt from what the process sends. */
    bool host_local;
    bool link_up;      /* as of the last maintain() */
    uint32_t link_ups; /* how often the link has come up, as of the last maintain() */
    /* While the link is down for more than a lack of carrier: why, and the remedy. Else empty. */
    struct bora_error trouble;
    /* The link's speed, as of the last maintain(); 0 if it has no fixed one. */
    uint64_t bits_per_second;
    /* Polls readable when maintain() should be called ahead of its time; or -1. Constant. */
    int maintain_fd;
    unsigned queue_count;
    struct bora_queue *queues[BORA_MAX_QUEUES];
    struct bora_port_watcher *watcher; /* set by the user, on each member; may be NULL */

    /* The ports that were joined to make this one, best first; none if it stands alone. Their
     * fields and reach() may be used. Its own `max_datagram` is the least of theirs. */
    unsigned member_count;
    struct bora_port *members[BORA_MAX_MEMBERS];
};

/* These treat a port that stands alone as its own only member. */
static inline unsigned bora_port_members(const struct bora_port *port)
{
    return port->member_count ? port->member_count : 1;
}

static inline struct bora_port *bora_port_member(struct bora_port *port, unsigned member)
{
    return port->member_count ? port->members[member] : port;
}

static inline void bora_port_steer(struct bora_port *port, struct bora_address to, unsigned queue)
{
    if (port->ops->steer)
        port->ops->steer(port, to, queue);
}

/* The last step of opening a port: hands it over if `result` is 0, and otherwise closes it. Returns
 * `result`. */
int bora_port_finish_open(struct bora_port *port, int result, struct bora_port **opened);

/* For a port that is built on another, in maintain(): takes on the state of its link. */
void bora_port_mirror(struct bora_port *port, const struct bora_port *inner);

/* For ports, in maintain(). */
static inline void bora_port_warn(const struct bora_port *port, const char *text)
{
    if (port->watcher)
        port->watcher->warn(port->watcher, port, text);
}

/* Warns unless the text equals `last`, and then stores it in `last`. */
void bora_port_warn_once(const struct bora_port *port, const struct bora_error *warning,
                         struct bora_error *last);

/* Whether a port is shared memory or loopback, so that no network lies between it and a peer. */
static inline bool bora_stays_on_host(const struct bora_port *member)
{
    return member->host_local || member->ip >> 24 == 127;
}

struct bora_port_config {
    const char *spec; /* such as "udp:lo"; docs/ports.md has the grammar */
    unsigned queue_count;
    bool attach_eal;       /* the application has called rte_eal_init itself */
    bool nobody_sleeps;    /* on a queue's descriptor, so a NIC needs no interrupts */
    bool no_multicast;     /* on the ports that leave the host */
    uint8_t multicast_ttl; /* 0 for the default, which is 1 */
    /* These two are bora_port_open()'s to set. */
    bool host_only;             /* no port that this one is joined to leaves the host */
    struct bora_ip6_table *ip6; /* of those that it is joined to, or NULL */
    uint64_t seed;              /* for protocol jitter and identifiers */
};
