#include "engine/protocol/fragment_size.h"

#include "engine/protocol/assembly.h"
#include "engine/protocol/stateful_writer.h"

/* Where no path leaves the host, a fragment can be a whole datagram. Otherwise fragments fill the
 * widest path up to Ethernet's, since on a wider one the room left over hardly counts. */
static uint16_t datagram_to_fill(struct bora_stateful_writer *writer, uint32_t least_datagram)
{
    uint32_t narrowest = least_datagram, widest = 0;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        if (!proxy->unicast.ip)
            continue;
        narrowest = (uint32_t)bora_min(narrowest, proxy->unicast_size);
        if (proxy->unicast_size <= BORA_ETHERNET_DATAGRAM)
            widest = (uint32_t)bora_max(widest, proxy->unicast_size);
    }
    if (narrowest > BORA_ETHERNET_DATAGRAM)
        return (uint16_t)narrowest;
    return widest > BORA_BASE_DATAGRAM ? (uint16_t)widest : BORA_ETHERNET_DATAGRAM;
}

/* Two sizes are remembered, so a third waits until the history holds nothing of the first. */
static uint16_t datagram_for(struct bora_stateful_writer *writer, uint64_t sequence,
                             uint32_t least_datagram)
{
    struct bora_fragment_sizing *sizing = &writer->fragment_sizing;
    if (sequence > sizing->newest_cut) {
        uint16_t wanted = datagram_to_fill(writer, least_datagram);
        if (wanted != sizing->datagram && writer->history.oldest->sequence >= sizing->from) {
            sizing->former_datagram = sizing->datagram;
            sizing->datagram = wanted;
            sizing->from = sizing->newest_cut + 1;
        }
        sizing->newest_cut = sequence;
    }
    return sequence >= sizing->from ? sizing->datagram : sizing->former_datagram;
}

static uint32_t size_for_paths(struct bora_stateful_writer *writer,
                               const struct bora_change *change, const struct bora_context *context)
{
    uint32_t datagram = writer ? datagram_for(writer, change->sequence, context->tx.least_datagram)
                               : BORA_ETHERNET_DATAGRAM;
    uint32_t room = bora_payload_room(datagram, change, BORA_DATA_FRAG_HEADER_SIZE);
    if (datagram > BORA_ETHERNET_DATAGRAM)
        return room;
    uint32_t most = bora_payload_room(BORA_BASE_DATAGRAM, change, BORA_DATA_FRAG_HEADER_SIZE);
    return room / bora_fragment_count(room, most) & ~3u;
}

/* The limit gives way where it would make more fragments than a reader takes. */
uint32_t bora_fragment_size(struct bora_stateful_writer *writer, const struct bora_change *change,
                            const struct bora_context *context)
{
    uint32_t size = size_for_paths(writer, change, context);
    if (bora_likely(!writer || size <= writer->fragment_sizing.limit))
        return size;
    return (uint32_t)bora_max(
        writer->fragment_sizing.limit,
        bora_round_up(bora_fragment_count(change->size, BORA_MAX_FRAGMENTS), 4));
}
