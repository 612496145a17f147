#include "engine/discovery/sedp.h"

#include "engine/discovery/address_validation.h"
#include "engine/discovery/builtin_sample.h"
#include "engine/discovery/locator.h"
#include "engine/discovery/matching.h"
#include "engine/discovery/participant_message.h"
#include "engine/discovery/path_probe.h"
#include "engine/discovery/peer_clock.h"
#include "engine/discovery/proxy_endpoint.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/discovery/sedp_resync.h"
#include "engine/discovery/type_lookup.h"
#include "engine/discovery/type_service.h"

#define ANNOUNCEMENTS_PER_BATCH 32
#define LOOKUP_DEPTH 256 /* requests or replies kept for repair */

/* Names and partitions are limited, so that every announcement fits. */
#define ANNOUNCEMENT_CAPACITY \
    (2048 + 8 * BORA_MAX_PARTITION_BYTES + BORA_ATTACHMENTS * BORA_MAX_ATTACHMENT)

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
    struct bora_builtin_pair *channel = BORA_CONTAINER(job, struct bora_builtin_pair, writer.job);
    for (int i = 0;
         channel->unsent && !channel->writer.batch_started && i < ANNOUNCEMENTS_PER_BATCH; i++) {
        struct bora_change *change = channel->unsent;
        if (!(channel->unsent = change->next))
            channel->unsent_end = &channel->unsent;
        channel->unsent_bytes -= bora_change_weight(change->size);
        bora_stateful_writer_add(&channel->writer, change);
    }
    bora_stateful_writer_run(&channel->writer, channel->unsent != NULL, context);
    free_changes(&channel->writer.history.released);
}

static bool on_withdrawal(struct bora_proxy_participant *peer, const struct bora_sample *sample)
{
    struct bora_rtps_guid guid = bora_guid_load(&sample->key_hash);
    if (!bora_announcement_key_decode(sample->payload, sample->size, false, &guid) &&
        !(sample->traits & BORA_HAS_KEY_HASH))
        return false;
    if (!bora_prefix_equal(&guid.prefix, &peer->prefix))
        return false;
    struct bora_proxy_endpoint *proxy = bora_proxy_endpoint_find(peer, guid.entity);
    if (proxy)
        bora_proxy_endpoint_delete(proxy, false);
    return true;
}

/* A participant speaks only for its own endpoints. */
static bool on_announcement(struct bora_proxy_participant *peer, const struct bora_sample *sample,
                            enum bora_builtin_pair_kind kind)
{
    bool writer = kind == BORA_PUBLICATIONS;
    struct bora_endpoint_data data;
    char partitions[BORA_MAX_PARTITION_BYTES];
    if (!bora_endpoint_data_decode(sample->payload, sample->size,
                                   bora_ip6_in_use(peer->local->discovery->port), writer, &data,
                                   partitions) ||
        !bora_prefix_equal(&data.guid.prefix, &peer->prefix))
        return false;
    bool is_news = !bora_resync_is_repeat(peer, kind, sample->sequence);
    if (is_news && !bora_entity_is_builtin(data.guid.entity))
        bora_proxy_endpoint_announced(peer, &data);
    struct bora_proxy_endpoint *proxy = bora_proxy_endpoint_find(peer, data.guid.entity);
    if (proxy)
        proxy->in_doubt = false;
    if (proxy && is_news && writer)
        bora_type_lookup_hold_acknowledgement(proxy, sample->sequence);
    return true;
}

static enum bora_delivery deliver(struct bora_stateful_reader *reader, struct bora_stream *stream,
                                  struct bora_sample *sample, struct bora_context *context)
{
    (void)stream;
    struct bora_builtin_pair *channel = BORA_CONTAINER(reader, struct bora_builtin_pair, reader);
    struct bora_proxy_participant *peer =
        bora_proxy_participant_find(channel->participant, &sample->writer.prefix);
    bool understood = true;
    if (channel->kind == BORA_TYPE_REQUESTS)
        understood = sample->traits & BORA_NOT_ALIVE || bora_type_service_answer(peer, sample);
    else if (channel->kind == BORA_TYPE_REPLIES)
        bora_type_lookup_receive(peer, sample);
    else if (channel->kind == BORA_PARTICIPANT_MESSAGES)
        understood = bora_participant_message_receive(peer, sample, context->now);
    else if (sample->traits & BORA_NOT_ALIVE)
        understood = on_withdrawal(peer, sample);
    else
        understood = on_announcement(peer, sample, channel->kind);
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
        struct bora_builtin_pair *channel = &local->channels[kind];
        channel->participant = local;
        channel->kind = kind;
        channel->unsent_end = &channel->unsent;
        bora_stateful_writer_init(&channel->writer, is_on_demand(kind) ? LOOKUP_DEPTH : 1,
                                  !is_on_demand(kind), local->peers_by_prefix.seed);
        channel->writer.job.run = run_writer;
        channel->writer.heap = local->discovery->heap;
        channel->writer.origin = &local->metatraffic;
        channel->writer.entity = builtin[kind].writer;
        channel->reader = (struct bora_stateful_reader){.deliver = deliver,
                                                        .heap = local->discovery->heap,
                                                        .origin = &local->metatraffic,
                                                        .entity = builtin[kind].reader,
                                                        .max_sample_size = BORA_MAX_ANNOUNCEMENT,
                                                        .reliable = true,
                                                        .builtin = true};
        bora_list_init(&channel->reader.stalls);
    }
}

void bora_builtins_close(struct bora_local_participant *local)
{
    for (enum bora_builtin_pair_kind kind = 0; kind < BORA_BUILTIN_PAIRS; kind++) {
        struct bora_builtin_pair *channel = &local->channels[kind];
        bora_stateful_writer_close(&channel->writer, local->discovery->context);
        free_changes(&channel->writer.history.released);
        free_changes(&channel->writer.history.oldest);
        free_changes(&channel->unsent);
    }
}

static void add_writer_proxy(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    bora_writer_proxy_init(&peer->writers[kind], &peer->local->channels[kind].reader,
                           &(struct bora_rtps_guid){peer->prefix, builtin[kind].writer},
                           peer->vendor.traits);
    peer->writers[kind].credit = &peer->credit;
}

static void add_reader_proxy(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    uint16_t twins =
        (bora_peer_has(peer, BORA_PEER_REJECTS_RECURSION) ? BORA_VARIANT_NO_TYPE_INFORMATION : 0) |
        (bora_peer_has(peer, BORA_PEER_HAS_OLD_TYPE_OBJECTS) ? BORA_VARIANT_OLD_OBJECTS : 0) |
        (bora_peer_has(peer, BORA_PEER_PREFERS_XCDR1) ? BORA_VARIANT_XCDR1 : 0);
    peer->readers[kind] = (struct bora_reader_proxy){.guid = {peer->prefix, builtin[kind].reader},
                                                     .reliable = true,
                                                     .wants_history = true,
                                                     .variants = twins,
                                                     .credit = &peer->credit};
    bora_reader_proxy_attach(&peer->readers[kind], &peer->local->channels[kind].writer,
                             peer->local->discovery->context);
}

bool bora_builtin_has_reader(const struct bora_proxy_participant *peer,
                             enum bora_builtin_pair_kind kind)
{
    return peer->builtin_endpoints & builtin[kind].has_reader;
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
                                 (struct bora_destination){0}, peer->local->discovery->context);
}

void bora_builtin_attach_reader(struct bora_proxy_participant *peer,
                                enum bora_builtin_pair_kind kind)
{
    if (peer->readers[kind].writer || !bora_builtin_has_reader(peer, kind))
        return;
    add_reader_proxy(peer, kind);
    locate_reader(peer, kind);
}

static void attach_writer(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    if (peer->writers[kind].reader || !(peer->builtin_endpoints & builtin[kind].has_writer))
        return;
    add_writer_proxy(peer, kind);
    bora_writer_proxy_locate(&peer->writers[kind], destination_of(peer),
                             peer->local->discovery->context);
}

void bora_builtins_add_peer(struct bora_proxy_participant *peer, uint32_t builtin_endpoints)
{
    peer->builtin_endpoints = builtin_endpoints;
    for (enum bora_builtin_pair_kind kind = 0; !is_on_demand(kind); kind++) {
        if (bora_builtin_has_reader(peer, kind))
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
                                     peer->local->discovery->context);
}

void bora_builtins_resume_peer(struct bora_proxy_participant *peer)
{
    if (peer->held_back)
        bora_builtins_locate_peer(peer);
}

void bora_builtins_remove_peer(struct bora_proxy_participant *peer)
{
    for (enum bora_builtin_pair_kind kind = 0; kind < BORA_BUILTIN_PAIRS; kind++) {
        bora_type_service_release(peer, kind);
        if (peer->readers[kind].writer)
            bora_reader_proxy_detach(&peer->readers[kind], peer->local->discovery->context);
        if (peer->writers[kind].reader)
            bora_writer_proxy_detach(&peer->writers[kind], false, peer->local->discovery->context);
    }
    bora_unlink(&peer->readerless_link);
}

uint64_t bora_builtin_write(struct bora_local_participant *local, enum bora_builtin_pair_kind kind,
                            struct bora_change *change)
{
    struct bora_discovery *discovery = local->discovery;
    struct bora_builtin_pair *channel = &local->channels[kind];
    change->timestamp = discovery->wall_time;
    *channel->unsent_end = change;
    channel->unsent_end = &change->next;
    channel->unsent_bytes += bora_change_weight(change->size);
    bora_schedule(discovery->context, &channel->writer.job);
    return ++channel->written;
}

static void encode_twin(struct bora_change *change, uint16_t twin,
                        const struct bora_endpoint_data *data)
{
    bora_endpoint_data_encode(
        data, change->payload + change->size * bora_variant_index(change->traits, twin),
        change->size);
}

/* Changes an announcement into what Fast DDS is told. False if that is the same. */
static bool adapt_to_fast_dds(const struct bora_local_endpoint *local,
                              struct bora_endpoint_data *data)
{
    bool groupless =
        local->group.ip && !local->asked_for_group; /* BORA_PEER_FAILS_ON_SHARED_GROUP */
    if (groupless)
        data->multicast.count = 0;
    if (data->offers_xcdr1)
        data->qos.representations = BORA_REPRESENTS_XCDR1;
    if (data->inline_qos)
        data->inline_qos = BORA_EXPECTS_INLINE_QOS;
    return groupless || data->offers_xcdr1 || data->inline_qos;
}

/* Cyclone DDS may need other type information than the standard's, and then gets a twin. */
static struct bora_change *make_announcement(const struct bora_local_endpoint *local,
                                             struct bora_endpoint_data data)
{
    const struct bora_endpoint *endpoint = &local->endpoint;
    const struct bora_endpoint_type *type = &endpoint->type;
    uint8_t standard[BORA_MAX_OWN_INFORMATION], other[BORA_MAX_OWN_INFORMATION];
    size_t size = type->own ? type->system->inform(type->own, BORA_STANDARD_DIALECT, standard) : 0;
    uint16_t twin = 0;
    if (size && !type->system->inform(type->own, BORA_NONRECURSIVE_DIALECT, other))
        twin = BORA_VARIANT_NO_TYPE_INFORMATION;
    else if (size && type->system->inform(type->own, BORA_OLD_OBJECTS_DIALECT, other) &&
             memcmp(standard, other, size) != 0)
        twin = BORA_VARIANT_OLD_OBJECTS;

    uint8_t payload[ANNOUNCEMENT_CAPACITY];
    data.type_information = (struct bora_octets){standard, size};
    size = bora_endpoint_data_encode(&data, payload, sizeof payload);
    struct bora_endpoint_data adapted = data;
    uint16_t fast = adapt_to_fast_dds(local, &adapted) ? BORA_VARIANT_XCDR1 : 0;
    struct bora_change *change =
        bora_change_with_variants(&endpoint->guid, payload, size, twin | fast);
    if (change && fast)
        encode_twin(change, fast, &adapted);
    if (change && twin) {
        data.withholds_information = twin == BORA_VARIANT_NO_TYPE_INFORMATION;
        data.type_information.bytes = data.withholds_information ? standard : other;
        encode_twin(change, twin, &data);
    }
    return change;
}

bool bora_sedp_announce(struct bora_local_endpoint *local)
{
    if (local->hidden)
        return true;
    const struct bora_endpoint *endpoint = &local->endpoint;
    struct bora_endpoint_data data = {.guid = endpoint->guid,
                                      .topic_name = endpoint->topic->name,
                                      .type_name = endpoint->type_name,
                                      .wchar_size = endpoint->type.wchar_size,
                                      .offers_xcdr1 = endpoint->type.offers_xcdr1,
                                      .qos = endpoint->qos};
    /* Fast DDS 2 sends a value's key hash only if it is asked to; see engine/history/vendor_hash.h.
     */
    if (local->reader && local->converter && bora_entity_is_keyed(endpoint->guid.entity))
        data.inline_qos = BORA_ROOM_FOR_INLINE_QOS;
    if (local->group.ip)
        data.multicast = bora_group_locators(local->participant->discovery->port, local->group);
    /* An endpoint that lists any locator must list them all. */
    if (local->group.ip || local->origin.port != local->participant->user_port)
        data.unicast = bora_own_locators(local->participant->discovery->port, local->origin.port);
    struct bora_change *announcement = make_announcement(local, data);
    if (announcement && !local->withdrawal)
        local->withdrawal = bora_withdrawal_change(&endpoint->guid);
    if (!announcement || !local->withdrawal) {
        free(announcement);
        return false;
    }
    free(local->held_announcement);
    local->held_announcement = announcement;
    if (!bora_type_lookup_holds_announcement(local))
        bora_sedp_release(local);
    return true;
}

void bora_sedp_release(struct bora_local_endpoint *local)
{
    local->announced_as = bora_builtin_write(
        local->participant, bora_sedp_kind_of(&local->endpoint), local->held_announcement);
    local->held_announcement = NULL;
}

void bora_sedp_withdraw(struct bora_local_endpoint *local)
{
    free(local->held_announcement);
    if (!local->hidden)
        bora_builtin_write(local->participant, bora_sedp_kind_of(&local->endpoint),
                           local->withdrawal);
}

static void hear_reader(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind,
                        const struct bora_submessage *submessage, struct bora_context *context)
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
    BORA_LIST_EACH(struct bora_proxy_participant, other, &peer->local->readerless,
                   readerless_link) {
        if (bora_address_equal(other->metatraffic, peer->metatraffic))
            bora_confirm_matches(other);
    }
}

static void hear_writer(struct bora_proxy_participant *peer, struct bora_writer_proxy *writer,
                        const struct bora_submessage *submessage, struct bora_context *context)
{
    bool ready = bora_peer_clock_is_ready(peer) || writer != &peer->writers[BORA_PUBLICATIONS];
    if (!(ready && bora_is_validated(peer)) && submessage->kind != BORA_HEARTBEAT) {
        peer->held_back = true;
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
        hear_reader(peer, kind, submessage, context);
    } else {
        attach_writer(peer, kind);
        if (peer->writers[kind].reader)
            hear_writer(peer, &peer->writers[kind], submessage, context);
    }
    bora_validation_credit(peer, arrival->size);
    bora_resync_review(peer);
    if (submessage->kind == BORA_HEARTBEAT)
        bora_path_probe_on_heartbeat(peer, &peer->writers[kind], arrival->from);
    return true;
}
