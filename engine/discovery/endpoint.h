/* What discovery knows: topics, local participants and endpoints, and proxies for remote ones. All
 * of it is control's, unless a field says otherwise.
 *
 * Each local participant has proxies of its own. Proxy endpoints belong to their proxy participant,
 * and matches to the two endpoints; deleting an owner deletes what it owns. */
#pragma once

#include "engine/base/log.h"
#include "engine/discovery/path_mtu.h"
#include "engine/discovery/type_system.h"
#include "engine/match/lease.h"
#include "engine/match/match.h"
#include "engine/match/table.h"
#include "engine/wire/announcement.h"

#define BORA_MAX_STATIC_PEERS 64
#define BORA_MAX_PROXY_PARTICIPANTS 4096 /* in one engine */
#define BORA_MAX_UNVALIDATED 256         /* of those */
#define BORA_MAX_TOPIC_GROUPS 64         /* joined unasked: each costs a socket or a NIC filter */
#define BORA_PEER_ADDRESSES 16           /* that are kept of one peer, over all ports */
#define BORA_MAX_PROXY_ENDPOINTS 262144
#define BORA_MAX_ANNOUNCEMENT (256u << 10)

/* A bora_rtps_guid in a format string, as other stacks print it. */
#define BORA_GUID_FORMAT "%x:%x:%x:%x"
#define BORA_GUID_WORDS(prefix, entity)                                         \
    bora_load32((prefix).bytes, false), bora_load32((prefix).bytes + 4, false), \
        bora_load32((prefix).bytes + 8, false), (entity)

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
    struct bora_process process;
    uint64_t random;
    bora_wall_time wall_time;         /* as of this step */
    struct bora_peer_clock own_clock; /* the steady clock of this engine's writers */

    struct bora_link participants;
    struct bora_link topics;
    struct bora_trie topics_by_name;
    uint32_t last_entity_key;
    size_t proxy_participant_count;
    size_t proxy_endpoint_count;
    size_t learnt_memory;
    int peers_on_network;        /* as opposed to neighbours */
    struct bora_link unverified; /* oldest first */
    size_t unverified_count;
    bora_time next_warning_at;
    unsigned topic_groups;
};

/* A topic name in a domain. It exists while anything, local or remote, uses it. */
struct bora_topic_entry {
    struct bora_trie_node node;
    struct bora_link link;
    struct bora_link local_endpoints;
    struct bora_link proxy_endpoints;
    unsigned local_topics;
    unsigned grouped_readers; /* local ones that have joined a multicast group */
    unsigned home;            /* fixed while there are local topics */
    uint32_t domain;
    char name[];
};

/* What local and proxy endpoints have in common. */
struct bora_endpoint {
    struct bora_rtps_guid guid;
    bool local;
    struct bora_topic_entry *topic;
    struct bora_link topic_link;
    char *type_name; /* one allocation, with all else that the next two point to after it */
    struct bora_endpoint_type type;
    struct bora_endpoint_qos qos;
    struct bora_link peer_matches; /* in which it is the peer */
};

enum bora_fan_out {
    BORA_FAN_OUT_AUTO,
    BORA_FAN_OUT_UNICAST,
    BORA_FAN_OUT_MULTICAST,
};

struct bora_local_endpoint {
    struct bora_endpoint endpoint;
    struct bora_local_participant *participant;
    struct bora_stateful_writer *writer; /* one of the two; the home worker's */
    struct bora_stateful_reader *reader;
    struct bora_origin origin; /* theirs */
    enum bora_fan_out fan_out;
    struct bora_address group; /* that a reader has joined, or zero */
    bool asked_for_group;
    bool hidden; /* of a built-in topic: it is not announced, and matches only its own kind */
    struct bora_converter *converter; /* these two as in its description */
    _Atomic uint32_t *version;
    int xcdr1_readers; /* counted if it has a `version` */
    int xcdr2_readers;
    struct bora_admission *admission; /* a reader's */
    struct bora_statuses *topic_statuses;
    /* Control raises those of matching, but for a writer's matches; the worker raises the rest. */
    alignas(BORA_CACHE_LINE) struct bora_statuses statuses;
    struct bora_link matches;              /* between two local endpoints, the writer has it */
    uint64_t announced_as;                 /* its announcement's sequence number */
    struct bora_change *withdrawal;        /* made in advance, so that deleting cannot fail */
    struct bora_change *held_announcement; /* see type_lookup.h */
};

struct bora_proxy_endpoint {
    struct bora_endpoint endpoint;
    struct bora_proxy_participant *participant;
    struct bora_trie_node node;
    struct bora_link link;
    struct bora_type_lookup *lookup; /* or NULL */
    struct bora_link lookup_link;
    bool in_doubt;     /* an audit has yet to find its announcement */
    bool has_locators; /* of its own, in place of its participant's */
    struct bora_locators unicast;
    struct bora_address multicast;
};

struct bora_resync {
    bool running;
    uint64_t end; /* the first announcement that had not been acted on when it began */
    bora_time began_at;
};

enum bora_builtin_pair_kind {
    BORA_PUBLICATIONS,
    BORA_SUBSCRIPTIONS,
    BORA_PARTICIPANT_MESSAGES,
    BORA_TYPE_REQUESTS, /* these two are volatile, and joined to a peer on demand */
    BORA_TYPE_REPLIES,
    BORA_BUILTIN_PAIRS,
};

/* A pair of reliable built-in endpoints. */
struct bora_builtin_pair {
    struct bora_local_participant *participant;
    enum bora_builtin_pair_kind kind;
    struct bora_stateful_writer writer;
    struct bora_stateful_reader reader;
    struct bora_change *unsent;
    struct bora_change **unsent_end;
    size_t unsent_bytes; /* with what waits at its peers */
    uint64_t written;
};

struct bora_type_lookups {
    struct bora_link own_types;
    struct bora_trie own_by_address;
    struct bora_link open;
    uint64_t requests;
    struct bora_signal concluded; /* any thread */
};

struct bora_departure {
    struct bora_prefix prefix;
    bora_time remembered_until;
};

struct bora_multicast_probing {
    struct bora_link groups;
    struct bora_trie by_address;
    unsigned group_count;
    struct bora_group *calling;
    bora_time called_at;
    uint16_t called_size; /* what that call was padded to, or 0 */
    struct bora_timer timer;
};

/* The writers of one liveliness kind that a participant vouches for. */
struct bora_liveliness_group {
    unsigned writers;
    bora_duration lease; /* the shortest since there were none */
    struct bora_timer timer;
};

struct bora_assertions {
    /* Any thread; see bora_participant_assert(). */
    _Atomic bool wanted; /* relaxed: a new writer is alive for one lease anyway */
    _Atomic bool idle;
    struct bora_liveliness_times pulse;
    struct bora_mailbox *control;
    struct bora_task task;

    bora_time vouched_for;
    struct bora_liveliness_group vouchers[BORA_LIVES_BY_TOPIC];
};

/* See move.h. */
struct bora_address_change {
    struct bora_locators announced; /* for discovery's traffic */
    bora_time at;
    unsigned members; /* a bit for each whose peers may have old addresses */
    bool untold;      /* memory was short */
    struct bora_timer timer;
};

struct bora_local_participant {
    struct bora_discovery *discovery;
    struct bora_link link;
    uint32_t domain;
    unsigned index;
    bora_duration lease;
    bool ignore_local;
    struct bora_origin metatraffic;
    uint16_t user_port;
    uint16_t worker_ports[BORA_MAX_QUEUES]; /* see bora_local_participant_port(); 0 if none */
    struct bora_assertions assertions;
    bora_time round_trips_began; /* see peer_clock.h */
    struct bora_builtin_pair channels[BORA_BUILTIN_PAIRS];
    struct bora_type_lookups type_lookups;
    struct bora_discovery_listener *observer; /* or NULL */
    uint8_t user_data[BORA_MAX_ATTACHMENT];
    size_t user_data_size;

    struct bora_link peers;
    struct bora_trie peers_by_prefix;
    struct bora_link readerless; /* peers with no SEDP readers of their own */
    struct bora_multicast_probing multicast_probing;
    /* So that an announcement overtaken by a goodbye does not bring its sender back. */
    struct bora_departure departures[16];
    unsigned departure_count;

    struct bora_address_change move;
    struct bora_timer announce_timer;
    bora_duration announce_delay;
    unsigned announce_round;
    struct bora_change *announcement;
    struct bora_change *goodbye;
    struct bora_sample *partial_announcements[8];
};

/* The way to a peer through one member of the port. */
struct bora_path {
    uint32_t source_ip;   /* of its last announcement here; 0 if there has been none */
    bool heard_multicast; /* otherwise it is sent announcements of its own */
    uint8_t misses;       /* rounds of announcements that have since come only by other paths */
    bora_time judged_at;
    struct bora_address metatraffic; /* its best address here */
};

/* An address that a peer lists, as reached through one member of the port. */
struct bora_peer_address {
    struct bora_address address; /* with the UDP port of discovery */
    bool for_discovery;          /* otherwise it is listed only for user data */
    bool in_use;
    bool works;
    bool is_promising; /* it has answered before, or announcements come from it */
    bool wants_probe;
    uint8_t answers; /* this and the misses are of probes in a row */
    uint8_t misses;
    uint16_t logged_shortfall; /* of its size against the port's */
    struct bora_path_mtu mtu;
    bora_time probed_at;
    bora_time failed_at;
};

/* The last probe that one built-in writer sent to a peer. */
struct bora_probe {
    struct bora_address address;
    uint16_t size; /* 0 if it was not padded */
    bool open;     /* it has had no answer */
    bora_time sent_at;
};

struct bora_probing {
    struct bora_timer timer;
    struct bora_probe probes[BORA_BUILTIN_PAIRS];
    struct bora_probe *awaited; /* or NULL */
    bool holds_messages;        /* see bora_path_probe_open() */
    bora_duration round_trip;
    bora_time next_round;
    bora_time waiting_since; /* for a quiet writer, or 0 */
    bora_time sized_at;      /* the size in use was last put in doubt */
    uint64_t bytes_when_sized;
    bora_time grown_at; /* a larger size was last tried */
};

/* See peer_clock.h. */
struct bora_peer_timing {
    struct bora_timer timer;
    bora_duration period;
    bora_time asked_at;
    uint64_t awaited; /* the participant message whose acknowledgement ends a round trip, or 0 */
    bora_duration steady_offset;
};

struct bora_proxy_participant {
    struct bora_local_participant *local;
    struct bora_trie_node node;
    struct bora_link link;
    struct bora_prefix prefix;
    struct bora_vendor vendor;
    uint8_t *user_data;
    size_t user_data_size;
    struct bora_participant_data announced; /* last, less its user data; for tools to show */

    int64_t credit; /* see verification.h */
    struct bora_link unverified_link;
    struct bora_link readerless_link;
    bora_time discovered_at;
    bora_time heard_directly_at; /* by unicast; kept only after a move */
    bool held_back;              /* something from it was ignored, or to it not sent */
    bool warned;

    struct bora_path paths[BORA_MAX_MEMBERS];
    unsigned member; /* the path in use */
    bool on_network;
    struct bora_address metatraffic;
    uint16_t max_datagram; /* on the way there */
    bool tried_next;       /* it was moved on from an address before it was verified */
    bora_time moved_at;
    struct bora_destination unicast;
    struct bora_address multicast;
    struct bora_peer_address addresses[BORA_PEER_ADDRESSES]; /* best first */
    unsigned address_count;
    struct bora_probing probing;

    bora_duration lease_duration;
    struct bora_lease *lease;
    struct bora_timer lease_timer;
    struct bora_peer_timing timing;
    bora_listening_time listened_at_end; /* these two once its process is known to have ended */
    unsigned steps_since_end;

    /* Its built-in endpoints. One that it lacks is left zeroed. */
    struct bora_reader_proxy readers[BORA_BUILTIN_PAIRS];
    struct bora_writer_proxy writers[BORA_BUILTIN_PAIRS];
    struct bora_resync audits[BORA_SUBSCRIPTIONS + 1];
    uint32_t builtin_endpoints;
    struct bora_change *waiting[BORA_BUILTIN_PAIRS]; /* for its reader to be confirmed */

    struct bora_trie lookups; /* by type information */
    unsigned awaited_lookups;

    struct bora_link endpoints;
    struct bora_trie endpoints_by_guid;
    uint32_t endpoint_counts[BORA_BUILTIN_PAIRS];
    struct bora_link unconfirmed; /* matches with its best-effort readers */
    struct bora_link memberships;
};

static inline bool bora_peer_has(const struct bora_proxy_participant *peer,
                                 enum bora_vendor_trait trait)
{
    return peer->vendor.traits & trait;
}

static inline bool bora_is_writer(const struct bora_endpoint *endpoint)
{
    return bora_entity_is_writer(endpoint->guid.entity);
}

static inline enum bora_builtin_pair_kind bora_sedp_kind_of(const struct bora_endpoint *endpoint)
{
    return bora_is_writer(endpoint) ? BORA_PUBLICATIONS : BORA_SUBSCRIPTIONS;
}

static inline const char *bora_role(bool writer)
{
    return writer ? "writer" : "reader";
}

static inline struct bora_local_endpoint *bora_as_local(struct bora_endpoint *endpoint)
{
    return BORA_CONTAINER(endpoint, struct bora_local_endpoint, endpoint);
}

static inline struct bora_proxy_endpoint *bora_as_proxy(struct bora_endpoint *endpoint)
{
    return BORA_CONTAINER(endpoint, struct bora_proxy_endpoint, endpoint);
}

/* Any thread. How far the engine's steady clock is ahead of the monotonic one. */
static inline bora_duration bora_steady_offset(const struct bora_discovery *discovery)
{
    return atomic_load_explicit(&discovery->own_clock.offset, memory_order_relaxed);
}
