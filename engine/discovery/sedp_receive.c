#include "engine/discovery/sedp.h"

#include "engine/discovery/locator.h"
#include "engine/discovery/proxy_endpoint.h"

/* A restart of a peer's SEDP readers and a GAP in its announcements are one event if they come this
 * close together. A restart within STARTUP_TIME of discovery is only the first start. */
#define STATE_LOSS_WINDOW (5 * BORA_SECOND)
#define STARTUP_TIME (100 * BORA_MILLISECOND)

static bool on_withdrawal(struct bora_proxy_participant *peer, const struct bora_sample *sample)
{
    struct bora_rtps_guid guid = bora_guid_load(&sample->key_hash);
    if (!bora_announcement_key_decode(sample->payload, sample->size, &guid) &&
        !(sample->traits & BORA_HAS_KEY_HASH))
        return false;
    if (!bora_prefix_equal(&guid.prefix, &peer->prefix))
        return false;
    struct bora_proxy_endpoint *proxy = bora_proxy_endpoint_find(peer, guid.entity);
    if (proxy)
        bora_proxy_endpoint_delete(proxy, false);
    return true;
}

/* A participant may announce only its own endpoints. */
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
    bool is_news = sample->sequence >= peer->resyncs[kind].end;
    if (is_news && !bora_entity_is_builtin(data.guid.entity))
        bora_proxy_endpoint_announced(peer, &data);
    struct bora_proxy_endpoint *proxy = bora_proxy_endpoint_find(peer, data.guid.entity);
    if (proxy)
        proxy->in_doubt = false;
    if (proxy && is_news && writer)
        bora_type_lookup_hold_acknowledgement(proxy, sample->sequence);
    return true;
}

bool bora_sedp_take(struct bora_proxy_participant *peer, const struct bora_sample *sample,
                    enum bora_builtin_pair_kind kind)
{
    return sample->traits & BORA_NOT_ALIVE ? on_withdrawal(peer, sample)
                                           : on_announcement(peer, sample, kind);
}

static bool lost_its_state(const struct bora_proxy_participant *peer, bora_time around)
{
    bora_time at = bora_later(peer->readers[BORA_PUBLICATIONS].restarted_at,
                              peer->readers[BORA_SUBSCRIPTIONS].restarted_at);
    return bora_before(bora_after(peer->discovered_at, STARTUP_TIME), at) &&
           bora_before(at, bora_after(around, STATE_LOSS_WINDOW)) &&
           bora_before(around, bora_after(at, STATE_LOSS_WINDOW));
}

static void begin_resync(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind,
                         struct bora_context *context)
{
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        if (bora_sedp_kind_of(&proxy->endpoint) == kind)
            proxy->in_doubt = true;
    }
    bora_count(context, BORA_COUNT_REREADS);
    struct bora_writer_proxy *writer = &peer->writers[kind];
    peer->resyncs[kind] =
        (struct bora_resync){.running = true, .end = writer->next, .began_at = context->now};
    bora_writer_proxy_rewind(writer, context);
}

static void finish_resync(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        if (proxy->in_doubt && bora_sedp_kind_of(&proxy->endpoint) == kind)
            bora_proxy_endpoint_delete(proxy, false);
    }
    peer->resyncs[kind].running = false;
}

void bora_resync_review(struct bora_proxy_participant *peer)
{
    struct bora_context *context = bora_context_of(peer);
    /* Other peers repeat what was acknowledged only after they have lost their state. */
    bool always_repeats = bora_peer_has(peer, BORA_PEER_REPEATS_ANNOUNCEMENTS);
    for (enum bora_builtin_pair_kind kind = 0; kind <= BORA_SUBSCRIPTIONS; kind++) {
        struct bora_writer_proxy *writer = &peer->writers[kind];
        struct bora_resync *resync = &peer->resyncs[kind];
        bool caught_up = resync->running && bora_writer_proxy_is_caught_up(writer) &&
                         writer->next >= resync->end;
        /* Announcing an endpoint again also leaves a GAP. Only a later heartbeat shows whether the
         * new announcement is still to come. */
        if (caught_up && writer->gap_since_heartbeat)
            bora_writer_proxy_ask_for_heartbeat(writer, context);
        if (caught_up && !writer->gap_since_heartbeat) {
            finish_resync(peer, kind);
        } else if (resync->running && !always_repeats &&
                   bora_elapsed(resync->began_at, context->now) > STATE_LOSS_WINDOW) {
            /* The peer lost nothing after all, and its new announcements must not wait. */
            writer->skip_to = bora_max(writer->skip_to, resync->end);
            resync->running = false;
        }
        if (!resync->running && bora_is_set(writer->skipped_at) &&
            (always_repeats || lost_its_state(peer, writer->skipped_at)))
            begin_resync(peer, kind, context);
    }
}
