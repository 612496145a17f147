#include "pmd/net/reassembly.h"

#define LARGEST (UINT16_MAX - BORA_IP_SIZE)
#define SMALL_SIZE 4096
#define SMALL_COUNT 512
#define LARGE_COUNT 112
#define RESERVE (BORA_BURST + BORA_REASSEMBLY_SLOTS)

enum fit {
    FITS,
    DUPLICATE,
    CONFLICT,
    TOO_MANY_HOLES
};

int bora_reassembly_init(struct bora_reassembly *reassembly, bora_counter *counters)
{
    reassembly->deadline = BORA_NEVER;
    reassembly->counters = counters;
    int result = bora_pool_init(&reassembly->small, SMALL_COUNT, SMALL_SIZE, RESERVE);
    return result < 0 ? result : bora_pool_init(&reassembly->large, LARGE_COUNT, LARGEST, RESERVE);
}

void bora_reassembly_destroy(struct bora_reassembly *reassembly)
{
    bora_pool_destroy(&reassembly->small);
    bora_pool_destroy(&reassembly->large);
}

static void count(struct bora_reassembly *reassembly, enum bora_port_counter counter)
{
    bora_counter_add(&reassembly->counters[counter], 1);
}

static void vacate(struct bora_reassembly *reassembly, struct bora_partial *partial)
{
    const struct bora_partial *last = &reassembly->partials[--reassembly->count];
    if (partial != last)
        *partial = *last;
    if (!reassembly->count)
        reassembly->deadline = BORA_NEVER;
}

static void abandon(struct bora_reassembly *reassembly, struct bora_partial *partial,
                    enum bora_port_counter reason)
{
    count(reassembly, reason);
    bora_pool_put(partial->pool, partial->buffer);
    vacate(reassembly, partial);
}

void bora_reassembly_tick(struct bora_reassembly *reassembly, bora_time now)
{
    reassembly->deadline = BORA_NEVER;
    for (unsigned i = reassembly->count; i-- > 0;) {
        struct bora_partial *partial = &reassembly->partials[i];
        if (bora_reached(now, partial->expiry))
            abandon(reassembly, partial, BORA_PORT_RX_FRAGMENT_TIMEOUT);
        else
            reassembly->deadline = bora_earlier(reassembly->deadline, partial->expiry);
    }
}

static uint64_t addresses_of(const struct bora_packet *packet)
{
    return (uint64_t)packet->from << 32 | packet->to;
}

static uint32_t age(const struct bora_reassembly *reassembly, const struct bora_partial *partial)
{
    return reassembly->serial - partial->serial;
}

static struct bora_partial *find(struct bora_reassembly *reassembly,
                                 const struct bora_packet *packet, bora_time now)
{
    for (unsigned i = reassembly->count; i-- > 0;) {
        struct bora_partial *partial = &reassembly->partials[i];
        if (partial->id != packet->id || partial->addresses != addresses_of(packet))
            continue;
        if (bora_before(now, partial->expiry) &&
            age(reassembly, partial) < BORA_REASSEMBLY_DISTANCE)
            return partial;
        abandon(reassembly, partial, BORA_PORT_RX_FRAGMENT_TIMEOUT);
        break;
    }
    return NULL;
}

static void evict_oldest(struct bora_reassembly *reassembly)
{
    struct bora_partial *oldest = reassembly->partials;
    for (unsigned i = 1; i < reassembly->count; i++)
        if (age(reassembly, &reassembly->partials[i]) > age(reassembly, oldest))
            oldest = &reassembly->partials[i];
    abandon(reassembly, oldest, BORA_PORT_RX_FRAGMENT_LIMIT);
}

static struct bora_partial *begin(struct bora_reassembly *reassembly,
                                  const struct bora_packet *packet, bora_time now)
{
    if (reassembly->count == BORA_REASSEMBLY_SLOTS)
        evict_oldest(reassembly);
    /* The first fragment nearly always comes first, and its UDP header tells the size. */
    bool small = !(packet->fragment & BORA_IP_OFFSET_MASK) &&
                 bora_net_get16(packet->payload + BORA_UDP_LENGTH) <= SMALL_SIZE;
    struct bora_pool *pool = small ? &reassembly->small : &reassembly->large;
    struct bora_buffer *buffer = bora_pool_take(pool);
    if (!buffer) {
        count(reassembly, BORA_PORT_RX_NO_BUFFER);
        return NULL;
    }
    struct bora_partial *partial = &reassembly->partials[reassembly->count++];
    partial->addresses = addresses_of(packet);
    partial->id = packet->id;
    partial->range_count = 0;
    partial->size = 0;
    partial->serial = ++reassembly->serial;
    partial->expiry = bora_after(now, BORA_REASSEMBLY_TIMEOUT_NS);
    partial->buffer = buffer;
    partial->pool = pool;
    reassembly->deadline = bora_earlier(reassembly->deadline, partial->expiry);
    return partial;
}

/* Records a range that overlaps none, and belongs just before the one at `index`. */
static bool cover(struct bora_partial *partial, unsigned index, struct bora_range added)
{
    struct bora_range *next = &partial->ranges[index];
    size_t later = partial->range_count - index;
    bool joins_previous = index && next[-1].end == added.start;
    bool joins_next = later && next->start == added.end;
    if (joins_previous && joins_next) {
        next[-1].end = next->end;
        memmove(next, next + 1, (later - 1) * sizeof *next);
        partial->range_count--;
    } else if (joins_previous) {
        next[-1].end = added.end;
    } else if (joins_next) {
        next->start = added.start;
    } else if (partial->range_count < BORA_REASSEMBLY_RANGES) {
        if (later)
            memmove(next + 1, next, later * sizeof *next);
        *next = added;
        partial->range_count++;
    } else {
        return false;
    }
    return true;
}

static enum fit insert(struct bora_partial *partial, struct bora_range range, bool last,
                       const uint8_t *bytes)
{
    uint32_t reached = partial->range_count ? partial->ranges[partial->range_count - 1].end : 0;
    if (range.end > (partial->size ? partial->size : partial->pool->capacity) ||
        (last && range.end < reached))
        return CONFLICT;
    uint8_t *place = bora_pool_bytes(partial->buffer) + range.start;
    size_t size = (size_t)range.end - range.start;
    unsigned index = partial->range_count;
    while (index && partial->ranges[index - 1].start >= range.end)
        index--;
    if (index && partial->ranges[index - 1].end > range.start) {
        const struct bora_range *met = &partial->ranges[index - 1];
        bool repeated = met->start <= range.start && range.end <= met->end &&
                        (!last || partial->size) && !memcmp(place, bytes, size);
        return repeated ? DUPLICATE : CONFLICT;
    }
    if (!cover(partial, index, range))
        return TOO_MANY_HOLES;
    memcpy(place, bytes, size);
    if (last)
        partial->size = range.end;
    return FITS;
}

bool bora_reassembly_add(struct bora_reassembly *reassembly, struct bora_packet *packet,
                         struct bora_datagram *datagram, bora_time now)
{
    bool last = !(packet->fragment & BORA_IP_MORE_FRAGMENTS);
    uint32_t start = (packet->fragment & BORA_IP_OFFSET_MASK) * 8U;
    uint32_t end = start + packet->size;
    if (!packet->size || end > LARGEST || (!last && packet->size % 8)) {
        count(reassembly, BORA_PORT_RX_FRAGMENT_MALFORMED);
        return false;
    }
    struct bora_partial *partial = find(reassembly, packet, now);
    if (!partial)
        partial = begin(reassembly, packet, now);
    if (!partial)
        return false;

    struct bora_range range = {(uint16_t)start, (uint16_t)end};
    switch (insert(partial, range, last, packet->payload)) {
    case DUPLICATE:
        count(reassembly, BORA_PORT_RX_FRAGMENT_DUPLICATE);
        return false;
    case CONFLICT:
        abandon(reassembly, partial, BORA_PORT_RX_FRAGMENT_CONFLICT);
        return false;
    case TOO_MANY_HOLES:
        abandon(reassembly, partial, BORA_PORT_RX_FRAGMENT_LIMIT);
        return false;
    case FITS:
        break;
    }
    if (partial->ranges[0].start || partial->ranges[0].end != partial->size)
        return false;

    packet->payload = bora_pool_bytes(partial->buffer);
    packet->size = partial->size;
    packet->fragment = 0;
    datagram->buffer = partial->buffer;
    datagram->supply = bora_pool_supply(partial->pool);
    count(reassembly, BORA_PORT_RX_REASSEMBLED);
    vacate(reassembly, partial);
    return true;
}
