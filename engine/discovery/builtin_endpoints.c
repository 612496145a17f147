#include "engine/discovery/builtin_endpoints.h"

#include "engine/discovery/match_setup.h"
#include "engine/discovery/type_service.h"

#define ANNOUNCEMENTS_PER_BATCH 32
#define LOOKUP_DEPTH 256 /* requests or replies kept for repair */

static const struct {
    uint32_t writer, reader;
    uint32_t has_writer, has_reader;
} builtin[BORA_BUILTIN_PAIRS] = {
    [BORA_PUBLICATIONS] = {BORA_ENTITY_PUBLICATIONS_WRITER, BORA_ENTITY_PUBLICATIONS_READER,
                           BORA_HAS_PUBLICATIONS_WRITER, BORA_HAS_PUBLICATIONS_READER},
    [BORA_SUBSCRIPTIONS] = {BORA_ENTITY_SUBSCRIPTIONS_WRITER, BORA_ENTITY_SUBSCRIPTIONS_READER,
                            BORA_HAS_SUBSCRIPTIONS_WRITER, BORA_HAS_SUBSCRIPTIONS_READER},
    [BORA_PARTICIPANT_MESSAGES] = {BORA_ENTITY_MESSAGES_WRITER, BORA_ENTITY_MESSAGES_READER,
                                   BORA_HAS_MESSAGES_WRITER, BORA_HAS_MESSAGES_READER},
    [BORA_TYPE_REQUESTS] = {BORA_ENTITY_TYPE_REQUESTS_WRITER, BORA_ENTITY_TYPE_REQUESTS_READER,
                            BORA_HAS_TYPE_REQUESTS_WRITER, BORA_HAS_TYPE_REQUESTS_READER},
    [BORA_TYPE_REPLIES] = {BORA_ENTITY_TYPE_REPLIES_WRITER, BORA_ENTITY_TYPE_REPLIES_READER,
                           BORA_HAS_TYPE_REPLIES_WRITER, BORA_HAS_TYPE_REPLIES_READER},
};

static bool is_on_demand(enum bora_builtin_pair_kind kind)
{
    return kind >= BORA_TYPE_REQUESTS;
}

static void free_changes(struct bora_change **list)
{
    while (*list) {
        struct bora_change *change = *list;
        *list = change->next;
        free(change);
    }
}

static void run_writer(struct bora_job *job, struct bora_context *context)
{
    struct bora_builtin_pair *pair = BORA_CONTAINER(job, struct bora_builtin_pair, writer.job);
    for (int i = 0; pair->unsent && !pair->writer.batch_started && i < ANNOUNCEMENTS_PER_BATCH;
         i++) {
        struct bora_change *change = pair->unsent;
        if (!(pair->unsent = change->next))
            pair->unsent_end = &pair->unsent;
        pair->unsent_bytes -= bora_change_weight(change->size);
        bora_stateful_writer_add(&pair->writer, change);
    }
    bora_stateful_writer_run(&pair->writer, pair->unsent != NULL, context);
    free_changes(&pair->writer.history.released);
}

static enum bora_delivery deliver(struct bora_stateful_reader *reader, struct bora_stream *stream,
                                  struct bora_sample *sample, struct bora_context *context)
{
    (void)stream;
    struct bora_builtin_pair *pair = BORA_CONTAINER(reader, struct bora_builtin_pair, reader);
    struct bora_proxy_participant *peer =
        bora_proxy_participant_find(pair->participant, &sample->writer.prefix);
    bool understood = true;
    if (pair->kind == BORA_TYPE_REQUESTS)
        understood = sample->traits & BORA_NOT_ALIVE || bora_type_service_answer(peer, sample);
    else if (pair->kind == BORA_TYPE_REPLIES)
        bora_type_lookup_receive(peer, sample);
    else if (pair->kind == BORA_PARTICIPANT_MESSAGES)
        understood = bora_participant_message_receive(peer, sample, context->now);
    else
        understood = bora_sedp_take(peer, sample, pair->kind);
    if (!understood) {
        bora_count(context, BORA_COUNT_BAD_ANNOUNCEMENT);
        bora_proxy_participant_log(peer, BORA_WARNING,
                                   "sent an announcement that is malformed or too large");
    }
    return BORA_CONSUMED;
}

void bora_builtins_open(struct bora_local_participant *local)
{
    for (enum bora_builtin_pair_kind kind = 0; kind < BORA_BUILTIN_PAIRS; kind++) {
        struct bora_builtin_pair *pair = &local->builtins[kind];
        pair->participant = local;
        pair->kind = kind;
        pair->unsent_end = &pair->unsent;
        bora_stateful_writer_init(&pair->writer, is_on_demand(kind) ? LOOKUP_DEPTH : 1,
                                  !is_on_demand(kind), local->peers_by_prefix.seed);
        pair->writer.job.run = run_writer;
        pair->writer.heap = local->discovery->heap;
        pair->writer.origin = &local->metatraffic;
        pair->writer.entity = builtin[kind].writer;
        pair->reader = (struct bora_stateful_reader){.deliver = deliver,
                                                     .heap = local->discovery->heap,
                                                     .origin = &local->metatraffic,
                                                     .entity = builtin[kind].reader,
                                                     .max_sample_size = BORA_MAX_ANNOUNCEMENT,
                                                     .reliable = true,
                                                     .builtin = true};
        bora_list_init(&pair->reader.stalls);
    }
}

void bora_builtins_close(struct bora_local_participant *local)
{
    for (enum bora_builtin_pair_kind kind = 0; kind < BORA_BUILTIN_PAIRS; kind++) {
        struct bora_builtin_pair *pair = &local->builtins[kind];
        bora_stateful_writer_close(&pair->writer, local->discovery->context);
        free_changes(&pair->writer.history.released);
        free_changes(&pair->writer.history.oldest);
        free_changes(&pair->unsent);
    }
}

static void add_writer_proxy(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    bora_writer_proxy_init(&peer->writers[kind], &peer->local->builtins[kind].reader,
                           &(struct bora_rtps_guid){peer->prefix, builtin[kind].writer},
                           peer->vendor.traits);
    peer->writers[kind].credit = &peer->validation.credit;
}

static void add_reader_proxy(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    uint16_t variants =
        (bora_peer_has(peer, BORA_PEER_REJECTS_RECURSION) ? BORA_VARIANT_NO_TYPE_INFORMATION : 0) |
        (bora_peer_has(peer, BORA_PEER_HAS_OLD_TYPE_OBJECTS) ? BORA_VARIANT_OLD_OBJECTS : 0) |
        (bora_peer_has(peer, BORA_PEER_PREFERS_XCDR1) ? BORA_VARIANT_XCDR1 : 0);
    peer->readers[kind] = (struct bora_reader_proxy){.guid = {peer->prefix, builtin[kind].reader},
                                                     .reliable = true,
                                                     .wants_history = true,
                                                     .variants = variants,
                                                     .credit = &peer->validation.credit};
    bora_reader_proxy_attach(&peer->readers[kind], &peer->local->builtins[kind].writer,
                             bora_context_of(peer));
}

static bool has_reader(const struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    return peer->builtin_endpoints & builtin[kind].has_reader;
}

struct bora_proxy_participant *bora_builtin_reader_owner(struct bora_proxy_participant *peer,
                                                         enum bora_builtin_pair_kind kind)
{
    if (has_reader(peer, kind))
        return peer;
    BORA_LIST_EACH(struct bora_proxy_participant, other, &peer->local->peers, link) {
        if (has_reader(other, kind) && (is_on_demand(kind) || bora_is_validated(other)) &&
            bora_address_equal(other->metatraffic, peer->metatraffic))
            return other;
    }
    return NULL;
}

const struct bora_reader_proxy *bora_publications_reader(struct bora_proxy_participant *peer)
{
    peer = bora_builtin_reader_owner(peer, BORA_PUBLICATIONS);
    return peer ? &peer->readers[BORA_PUBLICATIONS] : NULL;
}

/* Discovery keeps to Ethernet's size even on a path that carries more. */
static struct bora_destination destination_of(const struct bora_proxy_participant *peer)
{
    return (struct bora_destination){
        peer->metatraffic, (uint16_t)bora_min(peer->max_datagram, BORA_ETHERNET_DATAGRAM)};
}

static void locate_reader(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    if (kind != BORA_PARTICIPANT_MESSAGES || !peer->probing.holds_messages)
        bora_reader_proxy_locate(&peer->readers[kind], destination_of(peer),
                                 (struct bora_destination){0}, bora_context_of(peer));
}

void bora_builtin_attach_reader(struct bora_proxy_participant *peer,
                                enum bora_builtin_pair_kind kind)
{
    if (peer->readers[kind].writer || !has_reader(peer, kind))
        return;
    add_reader_proxy(peer, kind);
    locate_reader(peer, kind);
}

static void attach_writer(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    if (peer->writers[kind].reader || !(peer->builtin_endpoints & builtin[kind].has_writer))
        return;
    add_writer_proxy(peer, kind);
    bora_writer_proxy_locate(&peer->writers[kind], destination_of(peer), bora_context_of(peer));
}

void bora_builtins_add_peer(struct bora_proxy_participant *peer, uint32_t builtin_endpoints)
{
    peer->builtin_endpoints = builtin_endpoints;
    for (enum bora_builtin_pair_kind kind = 0; !is_on_demand(kind); kind++) {
        if (has_reader(peer, kind))
            add_reader_proxy(peer, kind);
        if (builtin_endpoints & builtin[kind].has_writer)
            add_writer_proxy(peer, kind);
    }
    if (!peer->readers[BORA_PUBLICATIONS].writer)
        bora_list_append(&peer->local->readerless, &peer->readerless_link);
}

void bora_builtins_locate_readers(struct bora_proxy_participant *peer)
{
    for (enum bora_builtin_pair_kind kind = 0; kind < BORA_BUILTIN_PAIRS; kind++)
        if (peer->readers[kind].writer)
            locate_reader(peer, kind);
}

void bora_builtins_locate_peer(struct bora_proxy_participant *peer)
{
    bora_builtins_locate_readers(peer);
    for (enum bora_builtin_pair_kind kind = 0; kind < BORA_BUILTIN_PAIRS; kind++)
        if (peer->writers[kind].reader)
            bora_writer_proxy_locate(&peer->writers[kind], destination_of(peer),
                                     bora_context_of(peer));
}

void bora_builtins_resume_peer(struct bora_proxy_participant *peer)
{
    if (peer->validation.held_back)
        bora_builtins_locate_peer(peer);
}

void bora_builtins_remove_peer(struct bora_proxy_participant *peer)
{
    for (enum bora_builtin_pair_kind kind = 0; kind < BORA_BUILTIN_PAIRS; kind++) {
        bora_type_service_release(peer, kind);
        if (peer->readers[kind].writer)
            bora_reader_proxy_detach(&peer->readers[kind], bora_context_of(peer));
        if (peer->writers[kind].reader)
            bora_writer_proxy_detach(&peer->writers[kind], false, bora_context_of(peer));
    }
    bora_unlink(&peer->readerless_link);
}

uint64_t bora_builtin_write(struct bora_local_participant *local, enum bora_builtin_pair_kind kind,
                            struct bora_change *change)
{
    struct bora_discovery *discovery = local->discovery;
    struct bora_builtin_pair *pair = &local->builtins[kind];
    change->timestamp = discovery->wall_time;
    *pair->unsent_end = change;
    pair->unsent_end = &change->next;
    pair->unsent_bytes += bora_change_weight(change->size);
    bora_schedule(discovery->context, &pair->writer.job);
    return ++pair->written;
}

static void receive_from_reader(struct bora_proxy_participant *peer,
                                enum bora_builtin_pair_kind kind,
                                const struct bora_submessage *submessage,
                                struct bora_context *context)
{
    struct bora_reader_proxy *reader = &peer->readers[kind];
    bora_builtin_attach_reader(peer, kind);
    bora_time answered_before = reader->answered_at;
    bora_reader_proxy_receive(reader, submessage, context);
    if (!reader->confirmed)
        return;
    if (!bora_same(reader->answered_at, answered_before))
        bora_path_probe_on_acknack(peer, kind);
    bora_peer_clock_on_acknack(peer);
    bora_validation_pass(peer);
    bora_type_service_release(peer, kind);
    bora_confirm_matches(peer);
    BORA_EACH_READERLESS(other, peer->local) {
        if (bora_address_equal(other->metatraffic, peer->metatraffic))
            bora_confirm_matches(other);
    }
}

static void receive_from_writer(struct bora_proxy_participant *peer,
                                struct bora_writer_proxy *writer,
                                const struct bora_submessage *submessage,
                                struct bora_context *context)
{
    bool ready = bora_peer_clock_is_ready(peer) || writer != &peer->writers[BORA_PUBLICATIONS];
    if (!(ready && bora_is_validated(peer)) && submessage->kind != BORA_HEARTBEAT) {
        peer->validation.held_back = true;
        bora_count(context, BORA_COUNT_UNVERIFIED_DATA);
    } else if (!bora_writer_proxy_receive(
                   writer, submessage, &(struct bora_reception){.time = context->now}, context)) {
        bora_count(context, BORA_COUNT_NO_MEMORY);
    }
}

bool bora_builtins_receive(struct bora_local_participant *local, const struct bora_arrival *arrival,
                           const struct bora_submessage *submessage)
{
    struct bora_context *context = local->discovery->context;
    struct bora_proxy_participant *peer =
        bora_proxy_participant_find(local, &arrival->envelope.source);
    enum bora_builtin_pair_kind kind = BORA_PUBLICATIONS;
    while (kind < BORA_BUILTIN_PAIRS - 1 && submessage->writer != builtin[kind].writer)
        kind++;
    if (!peer ||
        (submessage->reader != builtin[kind].reader && submessage->reader != BORA_ENTITY_UNKNOWN))
        return false;
    if (bora_sent_by_reader(submessage)) {
        receive_from_reader(peer, kind, submessage, context);
    } else {
        attach_writer(peer, kind);
        if (peer->writers[kind].reader)
            receive_from_writer(peer, &peer->writers[kind], submessage, context);
    }
    bora_validation_credit(peer, arrival->size);
    bora_resync_review(peer);
    if (submessage->kind == BORA_HEARTBEAT)
        bora_path_probe_on_heartbeat(peer, &peer->writers[kind], arrival->from);
    return true;
}
