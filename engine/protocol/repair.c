#include "engine/protocol/by_reference.h"
#include "engine/protocol/stateful_writer.h"

/* Without acknowledging anything new, a reader can have the largest change that it asks for three
 * times over, and this much more. After that it is held to the rate, in bytes per second. */
#define REPAIR_ALLOWANCE (1u << 20)
#define CAPPED_REPAIR_RATE (4u << 20)

static bool is_capped(struct bora_reader_proxy *proxy, const struct bora_change *change,
                      struct bora_context *context)
{
    uint64_t credit =
        bora_shorter(bora_elapsed(proxy->repair.credited_at, context->now), BORA_SECOND) *
        CAPPED_REPAIR_RATE / BORA_SECOND;
    if (credit) {
        proxy->repair.bytes -= bora_min(proxy->repair.bytes, credit);
        proxy->repair.credited_at = context->now;
    }
    proxy->repair.largest = (uint32_t)bora_max(proxy->repair.largest, change->size);
    if (proxy->repair.bytes < REPAIR_ALLOWANCE + 3 * (uint64_t)proxy->repair.largest)
        return false;
    bora_writer_count(proxy->writer, context, BORA_COUNT_REPAIRS_CAPPED, 1);
    return true;
}

/* The first reader to ask for some data gets it by unicast. If another of its group asks within a
 * round trip they probably all lack it, so it is multicast, and the rest need nothing more. */
static bool resend_range(struct bora_turn *turn, struct bora_reader_proxy *proxy,
                         const struct bora_change *change, struct bora_fragment_range range)
{
    struct bora_stateful_writer *writer = proxy->writer;
    bora_time now = turn->context->now;
    struct bora_key key = {{change->sequence, (uint64_t)range.first << 32 | range.count}};
    uint64_t hash = bora_key_path(key, proxy->multicast.ip);
    struct bora_recent_repair *recent = &writer->recent_repairs[hash % BORA_RECENT_REPAIRS];
    bool may_share = proxy->in_group && change->sequence >= writer->newest_live_from;
    bool repeat = may_share && recent->hash == hash &&
                  bora_elapsed((bora_time){recent->at_ns}, now) < proxy->round_trip;
    if (repeat && recent->shared)
        return true;

    struct bora_target target = bora_reader_target(proxy);
    if (repeat)
        target = (struct bora_target){.origin = writer->origin,
                                      .address = proxy->multicast,
                                      .variants = proxy->variants,
                                      .max_datagram = proxy->target_size};
    int64_t bytes_before = turn->bytes_left;
    if (!bora_transmit_range(turn, &target, change, range))
        return false;
    if (may_share)
        *recent = (struct bora_recent_repair){.hash = hash, .at_ns = now.ns, .shared = repeat};
    proxy->repair.bytes += (uint64_t)(bytes_before - turn->bytes_left);
    bora_writer_count(proxy->writer, turn->context, BORA_COUNT_REPAIRS, 1);
    return true;
}

static bool send_gap(struct bora_turn *turn, struct bora_reader_proxy *proxy, uint64_t first,
                     uint64_t end)
{
    struct bora_target target = bora_reader_target(proxy);
    return bora_transmit_gap(turn, &target, first, end, BORA_COUNT_GAPS);
}

/* The first change at or after `sequence` that the reader may have. */
static struct bora_change *find_relevant(struct bora_reader_proxy *proxy, uint64_t sequence)
{
    return bora_writer_history_seek(&proxy->writer->history, &proxy->cursor,
                                    bora_max(sequence, bora_reader_first_relevant(proxy)));
}

/* A repair must suit the reader's group too, since it may be shared. */
static uint32_t repair_size(const struct bora_reader_proxy *proxy)
{
    return (uint32_t)bora_min(proxy->unicast_size,
                              proxy->in_group ? proxy->target_size : UINT16_MAX);
}

/* The missing fragments in a row from `first` on, as far as they fit a datagram. */
static struct bora_fragment_range first_run(const struct bora_number_set *missing, uint32_t first,
                                            struct bora_fragmentation fragmentation)
{
    uint32_t count = 1;
    while (count < fragmentation.per_datagram && first + count <= fragmentation.fragments &&
           bora_set_has(missing, first + count))
        count++;
    return (struct bora_fragment_range){first, count};
}

static bool resend_fragments(struct bora_turn *turn, struct bora_reader_proxy *proxy,
                             struct bora_fragment_request *request)
{
    if (bora_set_empty(&request->missing))
        return true;
    const struct bora_change *change = find_relevant(proxy, request->sequence);
    if (!change || change->sequence != request->sequence) {
        if (!send_gap(turn, proxy, request->sequence, request->sequence + 1))
            return false;
        proxy->wants_heartbeat = true;
    } else if (!is_capped(proxy, change, turn->context)) {
        if (!(change = bora_change_for(proxy, change)))
            return false;
        struct bora_fragmentation fragmentation =
            bora_fragment_change(turn, change, repair_size(proxy));
        for (uint64_t number = 0; (number = bora_set_next(&request->missing, number)) &&
                                  number <= fragmentation.fragments;) {
            struct bora_fragment_range range =
                first_run(&request->missing, (uint32_t)number, fragmentation);
            if (!resend_range(turn, proxy, change, range))
                return false;
            for (uint32_t i = 0; i < range.count; i++)
                bora_set_remove(&request->missing, number + i);
            proxy->wants_heartbeat = true;
        }
    }
    request->missing = (struct bora_number_set){.base = request->missing.base};
    request->served_at = turn->context->now;
    return true;
}

static enum bora_external_send resend_by_reference(struct bora_turn *turn,
                                                   struct bora_reader_proxy *proxy,
                                                   const struct bora_change *change)
{
    struct bora_target target = bora_reader_target(proxy);
    int64_t bytes_before = turn->bytes_left;
    enum bora_external_send result = bora_transmit_by_reference(turn, &target, change);
    proxy->repair.bytes += (uint64_t)(bytes_before - turn->bytes_left);
    bora_writer_count(proxy->writer, turn->context, BORA_COUNT_REPAIRS,
                      result == BORA_EXTERNAL_TAKEN);
    return result;
}

static bool resend_change(struct bora_turn *turn, struct bora_reader_proxy *proxy,
                          const struct bora_change *change)
{
    uint32_t *sent = bora_reader_fragments_sent(proxy, change);
    if (!(change = bora_change_for(proxy, change)))
        return false;
    enum bora_external_send result =
        *sent ? BORA_EXTERNAL_DECLINED : resend_by_reference(turn, proxy, change);
    if (result != BORA_EXTERNAL_DECLINED)
        return result == BORA_EXTERNAL_TAKEN;
    if (!*sent && bora_goes_whole(proxy->writer, repair_size(proxy), change))
        return resend_range(turn, proxy, change, (struct bora_fragment_range){1, 0});
    struct bora_fragmentation fragmentation =
        bora_fragment_change(turn, change, repair_size(proxy));
    for (; *sent < fragmentation.fragments; *sent += fragmentation.per_datagram)
        if (!resend_range(turn, proxy, change,
                          (struct bora_fragment_range){*sent + 1, fragmentation.per_datagram}))
            return false;
    *sent = 0;
    return true;
}

static void note_repaired(struct bora_reader_proxy *proxy, uint64_t first, uint64_t end,
                          bora_time now)
{
    if (bora_set_empty(&proxy->repair.sent))
        proxy->repair.sent_at = now;
    for (; first < end && bora_set_covers(&proxy->repair.requested, first); first++) {
        bora_set_remove(&proxy->repair.requested, first);
        bora_set_add(&proxy->repair.sent, first);
    }
    proxy->wants_heartbeat = true;
}

static bool resend_changes(struct bora_turn *turn, struct bora_reader_proxy *proxy)
{
    struct bora_stateful_writer *writer = proxy->writer;
    uint64_t sequence = bora_set_next(&proxy->repair.requested, 0);
    struct bora_change *change = sequence ? find_relevant(proxy, sequence) : NULL;
    for (; sequence && sequence <= writer->sent;
         sequence = bora_set_next(&proxy->repair.requested, sequence)) {
        while (change && change->sequence < sequence)
            change = change->next;
        change = bora_first_for_reader(proxy, change);
        uint64_t end = sequence + 1;
        if (!change || change->sequence != sequence) {
            end = change ? change->sequence : writer->last + 1;
            if (!send_gap(turn, proxy, sequence, end))
                return false;
        } else if (!*bora_reader_fragments_sent(proxy, change) &&
                   is_capped(proxy, change, turn->context)) {
            break;
        } else if (!resend_change(turn, proxy, change)) {
            return false;
        }
        note_repaired(proxy, sequence, end, turn->context->now);
    }
    proxy->repair.requested = (struct bora_number_set){0};
    return true;
}

/* A heartbeat follows the repairs, so that the reader says at once what it still lacks. */
static bool serve(struct bora_turn *turn, struct bora_reader_proxy *proxy)
{
    for (size_t i = 0; proxy->repair.fragments && i < BORA_FRAGMENT_REQUESTS; i++)
        if (!resend_fragments(turn, proxy, &proxy->repair.fragments[i]))
            return false;
    return resend_changes(turn, proxy) &&
           (!proxy->wants_heartbeat || bora_heartbeat_send_to(turn, proxy));
}

BORA_NOINLINE bool bora_repair_send(struct bora_turn *turn)
{
    struct bora_link *repairs = &turn->writer->repairs;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, repairs, repair.link) {
        bora_unlink(&proxy->repair.link);
        if (!serve(turn, proxy)) {
            bora_list_append(repairs, &proxy->repair.link); /* readers take turns */
            return false;
        }
    }
    return true;
}

void bora_repair_schedule(struct bora_reader_proxy *proxy, struct bora_context *context)
{
    if (!bora_linked(&proxy->repair.link))
        bora_list_append(&proxy->writer->repairs, &proxy->repair.link);
    bora_schedule(context, &proxy->writer->job);
}
