/* Discovery finds the participants and endpoints of a domain, and matches them (RTPS 2.5, 8.5).
 * This is its state in one engine. Everything in this folder is for the control thread only, unless
 * it is marked otherwise.
 *
 * A "peer" is a remote participant. Each local participant has a proxy for each of its peers. Proxy
 * endpoints belong to their proxy participant, and matches to their two endpoints; deleting an
 * owner deletes what it owns. */
#pragma once

#include "engine/base/log.h"
#include "engine/discovery/type_system.h"
#include "engine/match/arrival.h"
#include "engine/match/match.h"
#include "engine/match/table.h"
#include "engine/wire/announcement.h"

#define BORA_MAX_STATIC_PEERS 64
#define BORA_DOMAIN_TAG_SIZE 65
#define BORA_MAX_ANNOUNCEMENT (256u << 10)

struct bora_local_endpoint;
struct bora_local_participant;
struct bora_proxy_endpoint;
struct bora_proxy_participant;

struct bora_discovery {
    /* Set by the owner. */
    struct bora_context *context;
    struct bora_heap *heap;
    struct bora_mailbox *mailbox;
    struct bora_port *port;
    struct bora_match_table *table;
    struct bora_log *log;
    const struct bora_type_system *types;
    struct bora_home *homes[BORA_MAX_QUEUES];
    unsigned home_count;
    uint32_t static_peers[BORA_MAX_STATIC_PEERS];
    unsigned static_peer_count;
    unsigned participant_indices; /* to choose from, and to try at each static peer */
    unsigned first_participant_index;
    char domain_tag[BORA_DOMAIN_TAG_SIZE]; /* RTPS 2.5, 8.5.3.2; empty for none */
    struct bora_process process;
    uint64_t random;
    bora_wall_time wall_time;         /* as of this step */
    struct bora_peer_clock own_clock; /* the steady clock of this engine's writers */

    struct bora_link participants;
    struct bora_link publishers; /* publisher_proxy.c's */
    struct bora_link topics;
    struct bora_trie topics_by_name;
    struct bora_signal topic_appeared; /* raised whenever one may have; any thread waits on it */
    uint32_t last_entity_key;
    size_t proxy_participant_count;
    size_t proxy_endpoint_count;
    size_t learnt_memory;
    int peers_on_network;         /* those not reached through shared memory */
    struct bora_link unvalidated; /* peers, oldest first */
    size_t unvalidated_count;
    bora_time next_warning_at;
    unsigned topic_groups;
};

/* After the owner has set its fields. */
void bora_discovery_init(struct bora_discovery *discovery);

/* Any thread. Whether a worker passes the submessages of this writer and its readers to control. */
static inline bool bora_is_discovery_writer(uint32_t entity)
{
    return entity == BORA_ENTITY_SPDP_WRITER || entity == BORA_ENTITY_PUBLICATIONS_WRITER ||
           entity == BORA_ENTITY_SUBSCRIPTIONS_WRITER || entity == BORA_ENTITY_MESSAGES_WRITER ||
           entity == BORA_ENTITY_TYPE_REQUESTS_WRITER ||
           entity == BORA_ENTITY_TYPE_REPLIES_WRITER || entity == BORA_ENTITY_CLOCK_WRITER;
}

/* Acts on a submessage from such a writer, or to one. A submessage of no use is counted. */
void bora_discovery_receive(struct bora_discovery *discovery, const struct bora_arrival *arrival,
                            const struct bora_submessage *submessage);

/* Has every participant announce itself again. */
void bora_discovery_links_changed(struct bora_discovery *discovery);

/* Any thread. How far the engine's steady clock is ahead of the monotonic one. */
static inline bora_duration bora_steady_offset(const struct bora_discovery *discovery)
{
    return atomic_load_explicit(&discovery->own_clock.offset, memory_order_relaxed);
}

static inline void bora_timer_start(struct bora_context *context, struct bora_timer *timer,
                                    bora_duration delay)
{
    bora_timer_set(&context->timers, timer, bora_after(context->now, delay));
}
