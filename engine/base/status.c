#include "engine/base/status.h"

#define REPORT_INTERVAL (5 * BORA_SECOND)

struct bora_key bora_guid_cell_load(const struct bora_guid_cell *cell)
{
    struct bora_key guid = {{atomic_load_explicit(&cell->words[0], memory_order_relaxed),
                             atomic_load_explicit(&cell->words[1], memory_order_relaxed)}};
    uint64_t checksum = atomic_load_explicit(&cell->words[2], memory_order_relaxed);
    return guid.half[0] + guid.half[1] == checksum ? guid : (struct bora_key){{0}};
}

/* Whether the event is worth a warning in the log. Control logs matches itself, in more detail. */
static bool is_trouble(enum bora_event event, const struct bora_occurrence *occurrence)
{
    return occurrence->total && event >= BORA_EVENT_DEADLINE && event <= BORA_EVENT_REJECTED;
}

BORA_NOINLINE void bora_status_raise(struct bora_statuses *statuses, enum bora_event event,
                                     const struct bora_occurrence *occurrence, bora_time now)
{
    struct bora_tally *tally = &statuses->tallies[event];
    bora_guid_cell_store(&tally->peer, occurrence->peer);
    atomic_store_explicit(&tally->detail, occurrence->detail, memory_order_relaxed);
    atomic_fetch_add_explicit(&tally->lapsed, (uint32_t)occurrence->lapsed, memory_order_relaxed);
    /* These three pair with the acquires of whoever reads the status. */
    atomic_fetch_add_explicit(&tally->total, occurrence->total, memory_order_release);
    atomic_fetch_add_explicit(&tally->current, (uint32_t)occurrence->current, memory_order_release);
    atomic_fetch_or_explicit(&statuses->changed, 1u << event, memory_order_release);
    bora_status_notify(statuses, event);

    if (statuses->reporter && is_trouble(event, occurrence) &&
        bora_reached(now, tally->quiet_until)) {
        tally->quiet_until = bora_after(now, REPORT_INTERVAL);
        bora_mailbox_post(statuses->reporter, &statuses->report, 1u << event);
    }
}
