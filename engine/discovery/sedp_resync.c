#include "engine/discovery/sedp_resync.h"

#include "engine/discovery/proxy_endpoint.h"

/* Within this time of each other, a peer's loss of state and a hole in its announcements are taken
 * for one event; and a greeting this soon after discovery is no loss of state. */
#define AMNESIA_WINDOW (5 * BORA_SECOND)
#define LATE_MATCH_TIME (100 * BORA_MILLISECOND)

/* Others may send again what was acknowledged only if they have lost their state. */
static bool always_repeats(const struct bora_proxy_participant *peer)
{
    return bora_peer_has(peer, BORA_PEER_REPEATS_ANNOUNCEMENTS);
}

static bool lost_its_state(const struct bora_proxy_participant *peer, bora_time around)
{
    bora_time at = bora_later(peer->readers[BORA_PUBLICATIONS].restarted_at,
                              peer->readers[BORA_SUBSCRIPTIONS].restarted_at);
    return bora_before(bora_after(peer->discovered_at, LATE_MATCH_TIME), at) &&
           bora_before(at, bora_after(around, AMNESIA_WINDOW)) &&
           bora_before(around, bora_after(at, AMNESIA_WINDOW));
}

static void begin(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind,
                  struct bora_context *context)
{
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        if (bora_sedp_kind_of(&proxy->endpoint) == kind)
            proxy->in_doubt = true;
    }
    bora_count(context, BORA_COUNT_AUDITS);
    struct bora_writer_proxy *writer = &peer->writers[kind];
    peer->audits[kind] =
        (struct bora_resync){.running = true, .end = writer->next, .began_at = context->now};
    bora_writer_proxy_rewind(writer, context);
}

static void conclude(struct bora_proxy_participant *peer, enum bora_builtin_pair_kind kind)
{
    BORA_LIST_EACH(struct bora_proxy_endpoint, proxy, &peer->endpoints, link) {
        if (proxy->in_doubt && bora_sedp_kind_of(&proxy->endpoint) == kind)
            bora_proxy_endpoint_delete(proxy, false);
    }
    peer->audits[kind].running = false;
}

void bora_resync_review(struct bora_proxy_participant *peer)
{
    struct bora_context *context = peer->local->discovery->context;
    for (enum bora_builtin_pair_kind kind = 0; kind <= BORA_SUBSCRIPTIONS; kind++) {
        struct bora_writer_proxy *writer = &peer->writers[kind];
        struct bora_resync *audit = &peer->audits[kind];
        bool caught_up =
            audit->running && bora_writer_proxy_is_caught_up(writer) && writer->next >= audit->end;
        /* An endpoint that is announced again leaves a gap, and only a heartbeat shows that more is
         * to come. */
        if (caught_up && writer->gap_since_heartbeat)
            bora_writer_proxy_ask_for_heartbeat(writer, context);
        if (caught_up && !writer->gap_since_heartbeat) {
            conclude(peer, kind);
        } else if (audit->running && !always_repeats(peer) &&
                   bora_elapsed(audit->began_at, context->now) > AMNESIA_WINDOW) {
            /* It had lost nothing after all, and what it announces next must not wait. */
            writer->skip_to = bora_max(writer->skip_to, audit->end);
            audit->running = false;
        }
        if (!audit->running && bora_is_set(writer->skipped_at) &&
            (always_repeats(peer) || lost_its_state(peer, writer->skipped_at)))
            begin(peer, kind, context);
    }
}
