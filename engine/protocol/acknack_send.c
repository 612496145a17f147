#include "engine/protocol/acknack_send.h"

#include "engine/protocol/assembly.h"

/* A reply asks about some 3 MB of a network's fragments. Those that Bora cuts go three to an
 * Ethernet frame, so a request for any larger ones counts three times. */
#define NACK_FRAGS_PER_REPLY 24
#define LARGE_FRAGMENT_WEIGHT 3

/* Partial samples are left out: asked for a whole one, a stack may send just one fragment. */
static void find_missing(const struct bora_writer_proxy *proxy, struct bora_number_set *missing)
{
    uint64_t end = bora_min(proxy->last + 1, missing->base + BORA_SET_SPAN);
    uint64_t sequence = bora_max(proxy->next, proxy->skip_to);
    for (const struct bora_sample *held = proxy->held.first; sequence < end; held = held->next) {
        for (; sequence < (held ? bora_min(held->sequence, end) : end); sequence++)
            bora_set_add(missing, sequence);
        if (!held)
            break;
        sequence = bora_max(sequence, bora_max(held->sequence + 1, held->gap_end));
    }
}

static bool send_nack_frags(struct bora_writer_proxy *proxy, const struct bora_target *target,
                            struct bora_context *context)
{
    struct bora_submessage nack = {
        .kind = BORA_NACK_FRAG, .reader = proxy->reader->entity, .writer = proxy->guid.entity};
    unsigned sent = 0;
    for (const struct bora_sample *held = proxy->held.first;
         held && held->sequence < proxy->next + BORA_SET_SPAN; held = held->next) {
        if (!held->assembly)
            continue;
        uint32_t last = held->sequence <= proxy->last ? UINT32_MAX : held->assembly->announced;
        for (uint32_t from = 1;
             bora_assembly_missing(held->assembly, from, last, &nack.nack_frag.missing);
             from = (uint32_t)nack.nack_frag.missing.base + BORA_SET_SPAN) {
            if (sent >= NACK_FRAGS_PER_REPLY)
                return true;
            sent += held->assembly->fragment_size > BORA_BASE_DATAGRAM ? LARGE_FRAGMENT_WEIGHT : 1;
            nack.nack_frag.sequence = held->sequence;
            nack.nack_frag.count = ++proxy->reader->nack_frag_count;
            if (!bora_send(context, target, BORA_ANY_TIMESTAMP, &nack))
                return false;
        }
    }
    return true;
}

bool bora_acknack_send(struct bora_writer_proxy *proxy, bool ask, struct bora_context *context)
{
    struct bora_stateful_reader *reader = proxy->reader;
    /* A path that carries only replies is not watched for narrowing. */
    uint64_t most = bora_min(proxy->destination.max_datagram, context->tx.least_datagram);
    struct bora_target target = {reader->origin, proxy->destination.address, &proxy->guid,
                                 proxy->credit, .max_datagram = (uint16_t)most};
    struct bora_submessage submessage = {
        .kind = BORA_ACKNACK,
        .reader = reader->entity,
        .writer = proxy->guid.entity,
        .acknack = {.missing.base = proxy->next,
                    .count = ++reader->acknack_count,
                    .final = proxy->heard_heartbeat && !proxy->wants_heartbeat}};
    if (!proxy->heard_heartbeat) {
        submessage.acknack.missing.base =
            proxy->vendor_traits & BORA_PEER_NEEDS_ACKNACK_BASE_ZERO ? 0 : 1;
        ask = false;
    } else if (proxy->withheld_from && proxy->withheld_from < proxy->next) {
        submessage.acknack.missing.base = proxy->withheld_from;
        ask = false;
    }
    if (ask) {
        find_missing(proxy, &submessage.acknack.missing);
        if (proxy->next + BORA_SET_SPAN <= proxy->last)
            proxy->asked_until = proxy->next + BORA_SET_SPAN;
    }
    return bora_send(context, &target, BORA_ANY_TIMESTAMP, &submessage) &&
           (!ask || send_nack_frags(proxy, &target, context));
}

void bora_acknowledge_unread(struct bora_writer_proxy *proxy,
                             const struct bora_heartbeat *heartbeat, struct bora_context *context)
{
    if (!bora_count_is_fresh(context, &proxy->heartbeat, heartbeat->count))
        return;
    if (!proxy->heard_heartbeat || !heartbeat->final || heartbeat->last >= proxy->next)
        bora_schedule(context, &proxy->reply);
    proxy->heard_heartbeat = true;
    proxy->next = heartbeat->last + 1;
}
