/* A simulated network and clock. Whole engines run on it in one thread, through the public API,
 * under seeded loss, duplication, reordering and partition. Calls that wait advance the clock. */
#pragma once

#include "api/dcps/reader.h"
#include "api/dcps/writer.h"

#define SIM_MAX_HOSTS 160
#define SIM_MAX_BINDINGS 512

struct sim;
struct sim_host;

/* One submessage on its way to one host. */
struct sim_crossing {
    struct sim_host *from;
    struct sim_host *to;
    bool multicast;
    const struct bora_submessage *submessage;
    uint8_t *bytes; /* the submessage's, which a filter may change */
    size_t datagram_size;
};

/* True to drop the submessage. The rest of its datagram still arrives. */
typedef bool sim_filter(const struct sim_crossing *crossing, void *argument);

struct sim_faults {
    double loss; /* per datagram and receiver */
    double duplication;
    bora_duration jitter; /* added to the delay, so that datagrams overtake each other */
};

struct sim_queue {
    struct bora_queue queue;
    struct bora_buffer_returns returns;
    struct sim_host *host;
    struct bora_link arrived;
    unsigned arrived_count;
    unsigned buffers_out;
    unsigned frames_out;
};

struct sim_host {
    struct bora_port port;
    struct sim *sim;
    unsigned index;
    bora_engine *engine; /* NULL once closed */
    bora_participant *participant;
    /* Its port on a second network, or NULL. That is a host in all but the engine, with the same
     * index, so that it has faults of its own. */
    struct sim_host *spare;
    bool is_spare;

    /* For tests to set. */
    bool unreachable[SIM_MAX_HOSTS];  /* what this host sends to those is lost */
    uint32_t path_mtu[SIM_MAX_HOSTS]; /* and so is a larger datagram than this, unless it is 0 */
    uint32_t second_ip;               /* another address at which it receives, or 0 */
    uint32_t next_ip; /* the address that its port takes at its next maintenance, or 0 */
    uint32_t dead_ip; /* one of the two at which it no longer does, or 0 */
    bool workers_frozen;
    bool control_frozen;
    bool unplugged;
    unsigned buffers; /* in each queue's pool */
    bool hides_speed;
    uint64_t bytes_per_second; /* of its link; 0 is instant */

    /* For tests to read. */
    uint64_t datagrams_sent;
    uint64_t bytes_sent;
    bora_time link_busy_until;
    bora_duration longest_queue; /* the most time that was ever waiting for the link */
    uint64_t stray_bytes;        /* sent to addresses that no host has */
    char log[16384];
    const uint8_t *last_buffer; /* the payload of the last datagram that the port received */
    size_t last_buffer_size;

    struct bora_address bindings[SIM_MAX_BINDINGS]; /* a unicast port has address 0 */
    unsigned binding_count;
    bora_time last_landing;
    struct sim_queue queues[4];
};

struct sim {
    struct bora_simulation clock;
    uint64_t random;
    bora_duration delay;
    struct sim_faults faults;
    bool multicast;
    bool only_discovery_multicast; /* other groups and ports are dropped */
    sim_filter *filter;
    void *filter_argument;

    struct sim_host *hosts[SIM_MAX_HOSTS];
    unsigned host_count;
    struct bora_timers in_flight;
};

/* What a host is made with. Zero is the default. */
struct sim_host_options {
    unsigned workers; /* whose queues receive at random */
    uint32_t domain;
    bora_duration lease;
    const char *peers;
    unsigned participant_indices;
    uint32_t max_sample_size;
    uint32_t max_datagram; /* of what it sends and of what it receives */
    bool spare;            /* it also has a port at 198.51.100.(index + 1) */
    bool unplugged;
};

struct sim *sim_create(uint64_t seed);

/* Closes every engine, and fails the test unless every buffer, block and proxy came back. */
void sim_destroy(struct sim *sim);

/* A host at 192.0.2.(index + 1), with an engine and one participant. `options` may be NULL. */
struct sim_host *sim_add_host(struct sim *sim, const struct sim_host_options *options);

/* Closing says goodbye, and crashing does not. The host can then be started again. */
void sim_close_host(struct sim_host *host);
void sim_crash_host(struct sim_host *host);
void sim_start_host(struct sim_host *host, const struct sim_host_options *options);

/* Delivers a datagram that no engine sent. */
void sim_inject(struct sim_host *host, uint32_t from_ip, uint16_t to_port, const void *bytes,
                size_t size);

void sim_run(struct sim *sim, bora_duration duration);

/* Runs until the condition holds, or the time is up, and gives the condition. */
#define SIM_UNTIL(sim, condition, timeout)                                     \
    ({                                                                         \
        bora_time until_ = bora_after((sim)->clock.now, timeout);              \
        bool met_;                                                             \
        while (!(met_ = (condition)) && bora_before((sim)->clock.now, until_)) \
            (sim)->clock.advance(&(sim)->clock, until_);                       \
        met_;                                                                  \
    })

static inline uint64_t sim_below(struct sim *sim, uint64_t bound)
{
    return bora_random(&sim->random) % bound;
}

static inline bool sim_chance(struct sim *sim, double probability)
{
    return probability > 0 && (double)sim_below(sim, 1000000) < probability * 1e6;
}

uint64_t sim_counter(const struct sim_host *host, const char *name);

/* Between network.c and port.c. */
void sim_port_init(struct sim_host *host, unsigned queue_count, uint32_t max_datagram);
void sim_port_land(struct sim *sim);
void sim_port_drop_in_flight(struct sim *sim);

/* What lies behind a handle. */
static inline struct bora_local_participant *sim_local(const struct sim_host *host)
{
    return &((struct bora_dcps_participant *)bora_entity_of(host->participant))->local;
}

static inline struct bora_stateful_writer *sim_writer(const bora_writer *writer)
{
    return &((struct bora_dcps_writer *)bora_entity_of(writer))->core.protocol;
}

static inline struct bora_stateful_reader *sim_reader(const bora_reader *reader)
{
    return &((struct bora_dcps_reader *)bora_entity_of(reader))->core.protocol;
}
