#include "engine/discovery/path_probe.h"

#include "engine/discovery/path_fault.h"
#include "engine/discovery/proxy_endpoint.h"
#include "engine/protocol/acknack_send.h"

#include <stdio.h>

/* A participant looks at all its peers together, this often, so that one wake-up serves them. */
#define ROUND (500 * BORA_MILLISECOND)

#define LONGEST_ROUND_TRIP (500 * BORA_MILLISECOND)

/* How long a probe waits for a built-in writer to fall quiet. */
#define QUIET_TIMEOUT (250 * BORA_MILLISECOND)

/* The size in use is probed in each round by which so many times that size have been sent. With
 * less traffic, or none, it is probed at the longer intervals. */
#define TRAFFIC_PER_PROBE 8
#define LIGHT_TRAFFIC_INTERVAL (2 * BORA_SECOND)
#define IDLE_INTERVAL (10 * BORA_SECOND)

#define GROWTH_INTERVAL (2 * BORA_SECOND) /* between probes of a larger size */
#define RETURN_INTERVAL BORA_SECOND       /* between probes of a better address */
#define UNMATCHED_INTERVAL (4 * BORA_SECOND)

/* After so many losses a small probe is sent, to tell a narrow path from a dead one. */
#define MISSES_BEFORE_SMALL 2

/* One answer could be a late one to a probe of another address. */
#define ANSWERS_TO_MOVE 2

bool bora_send_probe(struct bora_builtin_pair *pair, struct bora_address address,
                     const struct bora_rtps_guid *reader, uint16_t size)
{
    struct bora_local_participant *local = pair->participant;
    struct bora_context *context = local->discovery->context;
    struct bora_submessage heartbeat = bora_stateful_writer_heartbeat(&pair->writer);
    heartbeat.reader = reader ? reader->entity : BORA_ENTITY_UNKNOWN;
    size_t bare =
        BORA_HEADER_SIZE + (reader ? BORA_INFO_DST_SIZE : 0) + bora_submessage_size(&heartbeat);
    size_t padding = size > bare ? size - bare : 0;
    /* From the UDP port of user data, so that the kernel cannot merge it with the announcements
     * that follow: a merged datagram crosses virtual links whatever their MTU. */
    struct bora_frame frame = {.data = calloc(1, bare + padding),
                               .size = (uint32_t)(bare + padding),
                               .to = address,
                               .from_port = local->user_port};
    if (!frame.data)
        return false;
    uint8_t *at = bora_emit_header(frame.data, &local->metatraffic.prefix);
    if (reader)
        at = bora_emit_info_dst(at, &reader->prefix);
    /* A receiver skips what a submessage has beyond the fields that it knows (RTPS 2.5, 8.6). A PAD
     * submessage would make some stacks, and Wireshark, log a warning. */
    bora_emit(at, &heartbeat);
    bora_emit_submessage_header(at, BORA_HEARTBEAT, 0, bora_submessage_size(&heartbeat) + padding);

    /* Heartbeats must leave in the order of their counts. */
    struct bora_tx_burst *outbox = &context->tx;
    bora_tx_burst_flush(outbox, context->now);
    bool sent = !outbox->count && outbox->queue->ops->send(outbox->queue, &frame, 1, context->now);
    free(frame.data);
    return sent;
}

static bool can_probe(const struct bora_proxy_participant *peer,
                      const struct bora_peer_address *known)
{
    const struct bora_port *port = bora_path_port(peer, known->address.member);
    return !bora_stays_on_host(port) && port->link_up;
}

static bora_duration answer_time(const struct bora_proxy_participant *peer)
{
    return BORA_ANSWER_TIME + 2 * peer->probing.round_trip;
}

static bora_time last_other_heartbeat(const struct bora_reader_proxy *reader)
{
    return reader->unicast.ip ? bora_later(reader->heartbeat_at, reader->writer->heartbeat_at)
                              : BORA_TIME_ZERO;
}

/* What can be learnt from an answer to a probe by one built-in writer. */
enum certainty {
    UNCLEAR,   /* the reader lacks something, and asks for it unprompted */
    CAUGHT_UP, /* an answer shows that some heartbeat arrived */
    QUIET,     /* an answer shows that the probe arrived */
};

static enum certainty certainty_of(const struct bora_proxy_participant *peer,
                                   enum bora_builtin_pair_kind kind)
{
    const struct bora_reader_proxy *reader = &peer->readers[kind];
    if (!reader->unicast.ip)
        return QUIET;
    if (reader->acknowledged < reader->writer->sent)
        return UNCLEAR;
    return bora_reached(bora_context_of(peer)->now,
                        bora_after(last_other_heartbeat(reader), answer_time(peer)))
               ? QUIET
               : CAUGHT_UP;
}

/* The built-in writer whose answer would be more certain, or else the one that probed longer ago.
 * The writer of publications is left to multicast_probe.c, unless the peer reads no other. */
static enum bora_builtin_pair_kind choose_writer(const struct bora_proxy_participant *peer)
{
    enum bora_builtin_pair_kind one = BORA_PARTICIPANT_MESSAGES, other = BORA_SUBSCRIPTIONS;
    if (!peer->readers[one].writer)
        return peer->readers[other].writer ? other : BORA_PUBLICATIONS;
    if (!peer->readers[other].writer)
        return one;
    if (certainty_of(peer, one) != certainty_of(peer, other))
        return certainty_of(peer, one) > certainty_of(peer, other) ? one : other;
    return bora_before(peer->probing.probes[other].sent_at, peer->probing.probes[one].sent_at)
               ? other
               : one;
}

/* Ordinary heartbeats go to the address in use. An answer to one of them is as good as an answer to
 * a small probe of that address, and cannot come at all if that address has failed. */
static bool any_answer_will_do(struct bora_proxy_participant *peer,
                               const struct bora_peer_address *known)
{
    const struct bora_peer_address *current = bora_path_find(peer, peer->metatraffic);
    return current == known || !current || !current->works;
}

/* 0 for the smallest probe there is. */
static uint16_t size_to_probe(const struct bora_peer_address *known)
{
    return known->in_use && known->works && known->misses < MISSES_BEFORE_SMALL
               ? bora_path_mtu_next(&known->mtu)
               : 0;
}

static struct bora_peer_address *next_to_probe(struct bora_proxy_participant *peer)
{
    struct bora_peer_address *next = NULL;
    BORA_EACH_ADDRESS(known, peer) {
        if (can_probe(peer, known) && (known->wants_probe || size_to_probe(known)) &&
            (!next || bora_before(known->probed_at, next->probed_at)))
            next = known;
    }
    return next;
}

static void release_messages(struct bora_proxy_participant *peer)
{
    if (!peer->probing.holds_messages)
        return;
    peer->probing.holds_messages = false;
    bora_builtins_locate_readers(peer);
}

/* Without a quiet writer no size can be confirmed, and the writers may be stuck on datagrams that
 * are too large. So go back to the base size, which is safe. */
static void fall_back(struct bora_proxy_participant *peer, struct bora_peer_address *known)
{
    if (known->mtu.size <= BORA_BASE_DATAGRAM || !known->mtu.in_doubt)
        return;
    known->mtu = (struct bora_path_mtu){0};
    bora_path_review(peer);
}

/* Sends a probe if it can. Returns when the timer should fire next. */
static bora_time send_next(struct bora_proxy_participant *peer, struct bora_peer_address *known)
{
    struct bora_probing *probing = &peer->probing;
    bora_time now = bora_context_of(peer)->now;
    enum bora_builtin_pair_kind kind = choose_writer(peer);
    bool quiet = certainty_of(peer, kind) == QUIET;
    if (!quiet && (size_to_probe(known) || !any_answer_will_do(peer, known))) {
        probing->waiting_since = bora_is_set(probing->waiting_since) ? probing->waiting_since : now;
        if (bora_before(now, bora_after(probing->waiting_since, QUIET_TIMEOUT)))
            return bora_after(now, BORA_HEARTBEAT_PAUSE);
    }
    uint16_t size = quiet ? size_to_probe(known) : 0;
    if (!bora_send_probe(&peer->local->builtins[kind], known->address, &peer->readers[kind].guid,
                         size))
        return bora_after(now, BORA_HEARTBEAT_PAUSE);
    probing->waiting_since = BORA_TIME_ZERO;
    probing->probes[kind] = (struct bora_probe){known->address, size, .sent_at = now, .open = true};
    probing->awaited = &probing->probes[kind];
    known->wants_probe = false;
    known->probed_at = now;
    /* More is allowed where the round trip may have grown, or has never been measured. */
    bora_duration timeout = (BORA_ANSWER_TIME << (known->works ? bora_min(known->misses, 2) : 2)) +
                            2 * probing->round_trip;
    if (!quiet && size_to_probe(known))
        fall_back(peer, known);
    return bora_after(now, timeout);
}

static void probe_unused_addresses(struct bora_proxy_participant *peer)
{
    BORA_EACH_ADDRESS(known, peer) {
        known->wants_probe |= !known->in_use;
    }
}

static void note_miss(struct bora_proxy_participant *peer, struct bora_peer_address *known)
{
    known->answers = 0;
    if (bora_address_has_failed(known))
        return;
    known->misses++;
    known->wants_probe = known->in_use && !bora_address_has_failed(known);
    if (!bora_address_has_failed(known))
        return;
    known->works = false;
    known->failed_at = bora_context_of(peer)->now;
    if (known->in_use)
        probe_unused_addresses(peer);
}

static void note_answer(struct bora_peer_address *known)
{
    known->answers += known->answers < ANSWERS_TO_MOVE;
    known->is_promising = true;
    known->works |=
        (known->in_use && !bora_address_has_failed(known)) || known->answers == ANSWERS_TO_MOVE;
    known->wants_probe = !known->works;
    if (known->works)
        known->misses = 0;
}

static void log_size(struct bora_proxy_participant *peer, struct bora_peer_address *known)
{
    const struct bora_path_mtu *mtu = &known->mtu;
    uint16_t shortfall = mtu->ceiling - mtu->size;
    if (!mtu->confirmed || bora_path_mtu_next(mtu) || shortfall == known->logged_shortfall)
        return;
    known->logged_shortfall = shortfall;
    char event[128];
    snprintf(event, sizeof event, "is on a path that carries datagrams of up to %u bytes",
             mtu->size);
    bora_proxy_participant_log(peer, BORA_INFO, event);
}

enum outcome {
    LOST,
    ANSWERED,
    ANSWERED_PERHAPS, /* another heartbeat may have drawn the answer */
};

static void conclude(struct bora_proxy_participant *peer, const struct bora_probe *probe,
                     enum outcome outcome)
{
    release_messages(peer);
    struct bora_peer_address *known = bora_path_find(peer, probe->address);
    if (!known)
        return;
    const struct bora_peer_address before = *known;
    if (outcome == LOST) {
        if (probe->size <= known->mtu.size)
            note_miss(peer, known);
        if (probe->size)
            bora_path_mtu_lost(&known->mtu, probe->size);
        else
            bora_path_mtu_forget_losses(&known->mtu);
    } else {
        if (outcome == ANSWERED || any_answer_will_do(peer, known))
            note_answer(known);
        if (outcome == ANSWERED && probe->size)
            bora_path_mtu_passed(&known->mtu, probe->size);
    }
    log_size(peer, known);
    if (known->works != before.works || known->mtu.size != before.mtu.size ||
        bora_address_has_failed(known) != bora_address_has_failed(&before))
        bora_path_review(peer);
}

/* What passes between this participant and the peer. */
struct usage {
    bool matched;
    bool is_written_to;
    uint64_t bytes; /* a running total, which also jumps when a match comes or goes */
};

/* A repair counts for much, since it may be the first sign that the path has shrunk. */
static void add_usage(struct usage *usage, struct bora_proxy_participant *peer)
{
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        BORA_LIST_EACH(struct bora_match, match, &proxy->endpoint.peer_matches, peer_link) {
            usage->matched = true;
            if (!match->writer)
                continue;
            const bora_counter *repairs =
                &match->writer->counters[BORA_COUNT_REPAIRS - BORA_FIRST_WRITER_COUNTER];
            usage->is_written_to = true;
            usage->bytes += bora_gauge_read(&match->writer->weight) +
                            bora_counter_read(repairs) * TRAFFIC_PER_PROBE * BORA_LARGEST_DATAGRAM;
        }
    }
}

static struct usage survey_usage(struct bora_proxy_participant *peer)
{
    struct usage usage = {0};
    add_usage(&usage, peer);
    BORA_EACH_READERLESS(other, peer->local) {
        if (bora_path_is_shared(peer, other))
            add_usage(&usage, other);
    }
    return usage;
}

static bool owes_acknowledgement(const struct bora_proxy_participant *peer)
{
    for (enum bora_builtin_pair_kind kind = 0; kind < BORA_BUILTIN_PAIRS; kind++) {
        const struct bora_reader_proxy *reader = &peer->readers[kind];
        if (reader->unicast.ip &&
            (!reader->confirmed || reader->acknowledged < reader->writer->sent))
            return true;
    }
    return false;
}

/* Intervals are whole rounds, so half of one allows for a late wake-up. */
static bool has_passed(const struct bora_proxy_participant *peer, bora_duration interval,
                       bora_time since)
{
    return bora_reached(bora_after(bora_context_of(peer)->now, ROUND / 2),
                        bora_after(since, interval));
}

static bool is_size_due(const struct bora_proxy_participant *peer, const struct usage *usage)
{
    const struct bora_probing *probing = &peer->probing;
    uint64_t bytes = usage->bytes - probing->bytes_when_sized;
    if (bytes >= (uint64_t)TRAFFIC_PER_PROBE * peer->max_datagram || owes_acknowledgement(peer))
        return true;
    if (bytes > BORA_BASE_DATAGRAM - BORA_MESSAGE_OVERHEAD)
        return has_passed(peer, LIGHT_TRAFFIC_INTERVAL, probing->sized_at);
    return usage->is_written_to && has_passed(peer, IDLE_INTERVAL, probing->sized_at);
}

static bool is_address_due(const struct bora_proxy_participant *peer,
                           const struct bora_peer_address *known, const struct usage *usage,
                           bool is_better)
{
    if (!known->in_use)
        return is_better && known->is_promising &&
               has_passed(peer, RETURN_INTERVAL, known->probed_at);
    /* With nowhere else to go, nothing is gained by knowing before the lease runs out. */
    return peer->address_count > 1 &&
           (usage->matched || has_passed(peer, UNMATCHED_INTERVAL, known->probed_at));
}

static void plan_round(struct bora_proxy_participant *peer)
{
    struct bora_probing *probing = &peer->probing;
    bora_time now = bora_context_of(peer)->now;
    struct usage usage = survey_usage(peer);
    bool size_due = is_size_due(peer, &usage);
    bool growth_due = size_due && has_passed(peer, GROWTH_INTERVAL, probing->grown_at);
    if (size_due) {
        probing->sized_at = now;
        probing->bytes_when_sized = usage.bytes;
    }
    if (growth_due)
        probing->grown_at = now;

    bool is_better = true;
    BORA_EACH_ADDRESS(known, peer) {
        is_better &= !bora_address_equal(known->address, peer->metatraffic);
        known->wants_probe |= is_address_due(peer, known, &usage, is_better);
        if (!known->in_use || !can_probe(peer, known))
            continue;
        known->mtu.in_doubt |= (size_due && known->mtu.confirmed) || known->mtu.too_narrow;
        known->mtu.may_grow |= growth_due;
        if (!known->works) {
            known->wants_probe = true;
            probe_unused_addresses(peer);
        }
    }
    bora_path_fault_warn(peer);
}

/* Whether the peer is reached through a network, or might better be. */
static bool needs_rounds(struct bora_proxy_participant *peer)
{
    bool is_better = true;
    BORA_EACH_ADDRESS(known, peer) {
        if ((known->in_use || is_better) &&
            !bora_stays_on_host(bora_path_port(peer, known->address.member)))
            return true;
        is_better &= !known->in_use;
    }
    return false;
}

/* Each local participant has its own phase, so that a host's processes do not probe at once. */
static bora_time next_round(const struct bora_proxy_participant *peer)
{
    bora_time now = bora_context_of(peer)->now;
    uint32_t phase = bora_load32(peer->local->metatraffic.prefix.bytes + 8, true); /* random */
    return bora_after(now, ROUND - (now.ns + phase) % ROUND);
}

static void on_timer(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_proxy_participant *peer =
        BORA_CONTAINER(timer, struct bora_proxy_participant, probing.timer);
    struct bora_probing *probing = &peer->probing;
    if (probing->awaited)
        conclude(peer, probing->awaited, LOST);
    probing->awaited = NULL;
    if (bora_reached(context->now, probing->next_round)) {
        probing->next_round = next_round(peer);
        plan_round(peer);
    }
    struct bora_peer_address *next = next_to_probe(peer);
    bora_time due = needs_rounds(peer) ? probing->next_round : BORA_NEVER;
    if (next)
        due = send_next(peer, next);
    if (!probing->awaited)
        release_messages(peer);
    bora_timer_set(&context->timers, timer, due);
}

/* The other built-in writers are busy while a peer is being discovered. So that the first probe can
 * go at once, the writer of participant messages waits for it, unless it has any to send. */
void bora_path_probe_open(struct bora_proxy_participant *peer)
{
    peer->probing.holds_messages = !bora_stays_on_host(bora_path_port(peer, peer->member)) &&
                                   !bora_linked(&peer->readerless_link) &&
                                   !peer->local->builtins[BORA_PARTICIPANT_MESSAGES].written;
}

void bora_path_probe_start(struct bora_proxy_participant *peer)
{
    struct bora_context *context = bora_context_of(peer);
    struct bora_probing *probing = &peer->probing;
    probing->timer.fire = on_timer;
    probing->round_trip =
        bora_shorter(bora_elapsed(peer->moved_at, context->now), LONGEST_ROUND_TRIP / 2);
    probing->sized_at = context->now;
    probing->next_round = next_round(peer);
    on_timer(&probing->timer, context);
}

void bora_path_probe_close(struct bora_proxy_participant *peer)
{
    bora_timer_cancel(&bora_context_of(peer)->timers, &peer->probing.timer);
}

void bora_path_probe_soon(struct bora_proxy_participant *peer, struct bora_peer_address *known)
{
    struct bora_context *context = bora_context_of(peer);
    if (!peer->probing.timer.fire ||
        bora_stays_on_host(bora_path_port(peer, known->address.member)))
        return;
    known->wants_probe |= !known->works && !bora_address_has_failed(known);
    known->mtu.in_doubt |= known->mtu.confirmed && has_passed(peer, ROUND, known->probed_at);
    if (!peer->probing.awaited)
        bora_timer_reduce(&context->timers, &peer->probing.timer,
                          bora_after(context->now, BORA_HEARTBEAT_PAUSE));
}

/* An answer that comes after its time shows only that more time may be needed. */
void bora_path_probe_on_acknack(struct bora_proxy_participant *peer,
                                enum bora_builtin_pair_kind kind)
{
    struct bora_context *context = bora_context_of(peer);
    struct bora_probing *probing = &peer->probing;
    struct bora_probe *probe = &probing->probes[kind];
    if (!probe->open)
        return;
    probe->open = false;
    bool certain = bora_reached(
        probe->sent_at, bora_after(last_other_heartbeat(&peer->readers[kind]), BORA_ANSWER_TIME));
    if (certain) {
        bora_duration took =
            bora_shorter(bora_elapsed(probe->sent_at, context->now), answer_time(peer));
        probing->round_trip =
            bora_shorter(bora_longer(took, (probing->round_trip + took) / 2), LONGEST_ROUND_TRIP);
    }
    if (probe != probing->awaited)
        return;
    conclude(peer, probe, certain ? ANSWERED : ANSWERED_PERHAPS);
    probing->awaited = NULL;
    bora_timer_set(&context->timers, &probing->timer,
                   next_to_probe(peer) ? bora_after(context->now, BORA_HEARTBEAT_PAUSE)
                                       : probing->next_round);
}

/* Whether the peer may be looking for a way that works, and not be getting our answers. */
static bool may_be_searching(struct bora_proxy_participant *peer, struct bora_address from)
{
    const struct bora_peer_address *current = bora_path_find(peer, peer->metatraffic),
                                   *source = bora_path_find(peer, from);
    return bora_peer_has(peer, BORA_PEER_IS_BORA) && bora_is_validated(peer) && current &&
           can_probe(peer, current) && (!current->works || (source && source != current));
}

/* If both ends have lost the addresses that they use, each would answer the other's probes where
 * they cannot arrive. The copies share a count, so that the peer takes only the first. */
void bora_path_probe_on_heartbeat(struct bora_proxy_participant *peer,
                                  struct bora_writer_proxy *writer, struct bora_address from)
{
    if (!bora_linked(&writer->reply.link) || !bora_writer_proxy_is_caught_up(writer) ||
        !may_be_searching(peer, from))
        return;
    bora_unlink(&writer->reply.link);
    bora_timer_cancel(&bora_context_of(peer)->timers, &writer->retry);
    uint32_t count = writer->reader->acknack_count;
    BORA_EACH_ADDRESS(known, peer) {
        if (!known->for_discovery || !can_probe(peer, known))
            continue;
        writer->reader->acknack_count = count;
        writer->destination.address = known->address;
        bora_acknack_send(writer, false, bora_context_of(peer));
    }
    writer->destination.address = peer->metatraffic;
    writer->wants_heartbeat = false; /* or each answer would draw the next heartbeat */
}
