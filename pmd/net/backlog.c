#include "pmd/net/backlog.h"

#include "pmd/net/wire.h"
#include "pmd/os/memory.h"

#include <errno.h>

#define SHORTEST_FRAME 60

int bora_backlog_init(struct bora_backlog *backlog, uint32_t max_frame, bora_counter *counters)
{
    size_t size = (size_t)BORA_BACKLOG_SLOTS * max_frame;
    *backlog = (struct bora_backlog){
        .counters = counters, .memory = bora_memory_map(size), .memory_size = size};
    if (!backlog->memory)
        return -ENOMEM;
    for (size_t i = 0; i < BORA_BACKLOG_SLOTS; i++)
        backlog->frames[i].bytes = (uint8_t *)backlog->memory + i * max_frame;
    return 0;
}

void bora_backlog_destroy(struct bora_backlog *backlog)
{
    bora_memory_unmap(backlog->memory, backlog->memory_size);
}

void bora_backlog_remove(struct bora_backlog *backlog, struct bora_backlog_frame *frame,
                         enum bora_port_counter fate)
{
    bora_counter_add(&backlog->counters[fate], 1);
    backlog->ready -= frame->ready;
    uint8_t *bytes = frame->bytes;
    struct bora_backlog_frame *last = &backlog->frames[--backlog->count];
    memmove(frame, frame + 1, (size_t)(last - frame) * sizeof *frame);
    last->bytes = bytes;
}

static struct bora_backlog_frame *oldest(struct bora_backlog *backlog, bool ready)
{
    for (unsigned i = 0; i < backlog->count; i++)
        if (backlog->frames[i].ready == ready)
            return &backlog->frames[i];
    return NULL;
}

struct bora_backlog_frame *bora_backlog_next(struct bora_backlog *backlog)
{
    return oldest(backlog, true);
}

static uint8_t *append(struct bora_backlog *backlog, struct bora_backlog_frame frame)
{
    if (backlog->count == BORA_BACKLOG_SLOTS) {
        struct bora_backlog_frame *victim = oldest(backlog, false);
        if (!victim) {
            bora_counter_add(&backlog->counters[BORA_PORT_TX_BACKLOG_FULL], 1);
            return NULL;
        }
        bora_backlog_remove(backlog, victim, BORA_PORT_TX_BACKLOG_FULL);
    }
    frame.bytes = backlog->frames[backlog->count].bytes;
    if (frame.size < SHORTEST_FRAME)
        frame.size = SHORTEST_FRAME;
    memset(frame.bytes, 0, SHORTEST_FRAME);
    backlog->frames[backlog->count++] = frame;
    backlog->ready += frame.ready;
    return frame.bytes;
}

uint8_t *bora_backlog_add(struct bora_backlog *backlog, uint32_t size)
{
    return append(backlog, (struct bora_backlog_frame){.size = size, .ready = true});
}

uint8_t *bora_backlog_hold(struct bora_backlog *backlog, uint32_t size, uint32_t hop, bora_time now)
{
    if (bora_backlog_count_for(backlog, hop) >= BORA_BACKLOG_PER_HOP) {
        bora_counter_add(&backlog->counters[BORA_PORT_TX_BACKLOG_FULL], 1);
        return NULL;
    }
    return append(backlog,
                  (struct bora_backlog_frame){
                      .size = size, .hop = hop, .expiry = bora_after(now, BORA_BACKLOG_HOLD_NS)});
}

unsigned bora_backlog_count_for(const struct bora_backlog *backlog, uint32_t hop)
{
    unsigned count = 0;
    for (unsigned i = 0; i < backlog->count; i++)
        count += backlog->frames[i].hop == hop;
    return count;
}

void bora_backlog_resolve(struct bora_backlog *backlog, uint32_t hop, uint64_t mac)
{
    for (unsigned i = 0; i < backlog->count; i++) {
        struct bora_backlog_frame *frame = &backlog->frames[i];
        if (frame->ready || frame->hop != hop)
            continue;
        bora_net_put_mac(frame->bytes + BORA_ETH_TO, mac);
        frame->ready = true;
        backlog->ready++;
    }
}

bora_time bora_backlog_expire(struct bora_backlog *backlog, bora_time now)
{
    struct bora_backlog_frame *frame;
    while ((frame = oldest(backlog, false)) && bora_reached(now, frame->expiry))
        bora_backlog_remove(backlog, frame, BORA_PORT_TX_UNRESOLVED);
    return frame ? frame->expiry : BORA_NEVER;
}
