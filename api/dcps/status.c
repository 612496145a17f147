#include "api/dcps/status.h"

#include "api/dcps/group.h"
#include "api/dcps/reader.h"

_Static_assert((int)BORA_REJECTED_MALFORMED == BORA_MALFORMED, "a rejection is its reason");

const char *bora_status_name(bora_status_kind kind)
{
#define NAME(name)    \
    case BORA_##name: \
        return #name
    switch (kind) {
        NAME(INCONSISTENT_TOPIC);
        NAME(OFFERED_DEADLINE_MISSED);
        NAME(REQUESTED_DEADLINE_MISSED);
        NAME(OFFERED_INCOMPATIBLE_QOS);
        NAME(REQUESTED_INCOMPATIBLE_QOS);
        NAME(SAMPLE_LOST);
        NAME(SAMPLE_REJECTED);
        NAME(DATA_ON_READERS);
        NAME(DATA_AVAILABLE);
        NAME(LIVELINESS_LOST);
        NAME(LIVELINESS_CHANGED);
        NAME(PUBLICATION_MATCHED);
        NAME(SUBSCRIPTION_MATCHED);
        NAME(WATCHDOG_EXPIRED);
    }
    return "UNKNOWN";
}

uint32_t bora_statuses_of(const struct bora_dcps_entity *entity)
{
    uint32_t all = 0;
    for (enum bora_event event = 0; event <= BORA_EVENT_DATA; event++)
        all |= entity->ops->statuses[event];
    return all;
}

static bool has_new_data(struct bora_dcps_entity *entity)
{
    struct bora_data_reader *core = &((struct bora_dcps_reader *)entity)->core;
    return entity->kind == BORA_DCPS_READER &&
           bora_reader_cache_has_new_data(&core->cache, &core->admission.history);
}

/* With control's lock. */
static bool descendant_has_new_data(struct bora_dcps_entity *entity)
{
    BORA_LIST_EACH(struct bora_dcps_entity, child, &entity->children, link) {
        if (has_new_data(child) || descendant_has_new_data(child))
            return true;
    }
    return false;
}

void bora_reset_data_on_readers(struct bora_dcps_entity *reader)
{
    _Atomic bool *flag = &reader->parent->data_on_readers;
    if (atomic_load_explicit(flag, memory_order_relaxed))
        atomic_exchange_explicit(flag, false, memory_order_acquire);
}

/* A subscriber's flag alone is not enough: a take may come between a sample and its event. */
static int data_on_readers(struct bora_dcps_entity *entity)
{
    if (bora_current_worker)
        return bora_wait_result(-EAGAIN, NULL);
    if (entity->kind == BORA_DCPS_SUBSCRIBER &&
        !atomic_load_explicit(&entity->data_on_readers, memory_order_acquire))
        return 0;
    bora_control_lock(bora_control_in(entity));
    bool changed = descendant_has_new_data(entity);
    bora_control_unlock(bora_control_in(entity));
    return changed ? BORA_DATA_ON_READERS : 0;
}

int bora_changed_statuses(struct bora_dcps_entity *entity, uint32_t wanted)
{
    if (wanted & entity->ops->statuses[BORA_EVENT_DATA] & BORA_DATA_ON_READERS)
        return data_on_readers(entity);
    uint32_t changed = has_new_data(entity) ? BORA_DATA_AVAILABLE : 0;
    for (uint32_t events = atomic_load_explicit(&entity->statuses->changed, memory_order_acquire);
         events; events &= events - 1)
        changed |= entity->ops->statuses[__builtin_ctz(events)];
    return (int)(changed & wanted);
}

bora_status bora_blank_status(const struct bora_dcps_entity *entity, bora_status_kind kind)
{
    bora_status status = {.kind = kind};
    const struct bora_dcps_entity *topic = entity->topic ? &entity->topic->entity : entity;
    status.participant = bora_participant_of(entity)->entity.handle;
    status.topic = topic->kind == BORA_DCPS_TOPIC ? topic->handle : NULL;
    status.writer = entity->kind == BORA_DCPS_WRITER ? entity->handle : NULL;
    status.reader = entity->kind == BORA_DCPS_READER ? entity->handle : NULL;
    const struct bora_dcps_entity *group = bora_group_of(entity) ? entity->parent : entity;
    status.publisher = group->kind == BORA_DCPS_PUBLISHER ? group->handle : NULL;
    status.subscriber = group->kind == BORA_DCPS_SUBSCRIBER ? group->handle : NULL;
    return status;
}

static void add_last_event(bora_status *status, const struct bora_tally *tally,
                           enum bora_event event)
{
    struct bora_key peer = bora_guid_cell_load(&tally->peer);
    memcpy(&status->peer, &peer, sizeof status->peer);
    uint64_t detail = atomic_load_explicit(&tally->detail, memory_order_relaxed);
    if (event == BORA_EVENT_INCOMPATIBLE)
        status->policy = (bora_policy)detail;
    else if (event == BORA_EVENT_REJECTED)
        status->reason = (bora_rejection_reason)detail;
    else
        status->instance = detail;
}

bora_status bora_take_status(struct bora_dcps_entity *entity, enum bora_event event)
{
    bora_status status = bora_blank_status(entity, entity->ops->statuses[event]);
    if (event == BORA_EVENT_DATA) {
        struct bora_data_reader *core = &((struct bora_dcps_reader *)entity)->core;
        bora_reader_cache_reset_new_data(&core->cache, &core->admission.history);
        return status;
    }
    /* The flag is cleared first, so that an event which comes meanwhile sets it again. */
    atomic_fetch_and_explicit(&entity->statuses->changed, ~(1u << event), memory_order_acquire);
    const struct bora_tally *tally = &entity->statuses->tallies[event];
    status.current = atomic_load_explicit(&tally->current, memory_order_acquire);
    status.total = atomic_load_explicit(&tally->total, memory_order_acquire);
    status.not_alive = atomic_load_explicit(&tally->lapsed, memory_order_relaxed);
#define CHANGE(field, now) \
    ((now)-atomic_exchange_explicit(&entity->reported[event].field, now, memory_order_relaxed))
    status.total_change = (int64_t)CHANGE(total, status.total);
    status.current_change = (int32_t)CHANGE(current, status.current);
    status.not_alive_change = (int32_t)CHANGE(lapsed, status.not_alive);

    add_last_event(&status, tally, event);
    return status;
}

bora_status bora_overdue_status(const struct bora_dcps_entity *entity, enum bora_event event)
{
    const struct bora_tally *tally = &entity->statuses->tallies[event];
    bora_status status = bora_blank_status(entity, entity->ops->statuses[event]);
    status.total = atomic_load_explicit(&tally->total, memory_order_relaxed);
    status.total_change = 1;
    add_last_event(&status, tally, event);
    return status;
}

int bora_status_changes(bora_entity *handle)
{
    int result = bora_handle_pin(handle, 0);
    return result < 0 ? result
                      : bora_unpin(handle, bora_changed_statuses(bora_entity_of(handle),
                                                                 BORA_ALL_STATUSES));
}

static int get_status(struct bora_dcps_entity *entity, bora_status_kind kind, bora_status *status)
{
    enum bora_event event = 0;
    while (event <= BORA_EVENT_DATA && entity->ops->statuses[event] != (uint32_t)kind)
        event++;
    if (!kind || event > BORA_EVENT_DATA)
        return bora_refuse(-EINVAL, "this kind of entity has no such status");
    int changed = event == BORA_EVENT_DATA ? bora_changed_statuses(entity, kind) : 0;
    if (changed < 0)
        return changed;
    *status = kind == BORA_DATA_ON_READERS ? bora_blank_status(entity, kind)
                                           : bora_take_status(entity, event);
    status->current += changed != 0;
    return 0;
}

int bora_get_status(bora_entity *handle, bora_status_kind kind, bora_status *status)
{
    int result = bora_handle_pin(handle, 0);
    return result < 0 ? result
                      : bora_unpin(handle, get_status(bora_entity_of(handle), kind, status));
}

int bora_incompatible_counts(bora_entity *handle, uint32_t counts[BORA_POLICY_IDS])
{
    int result = bora_handle_pin(handle, 0);
    if (result < 0)
        return result;
    if (!((struct bora_dcps_entity *)bora_entity_of(handle))->topic)
        return bora_unpin(handle, bora_refuse(-EINVAL, "only writers and readers have matches"));
    const struct bora_local_endpoint *local = &bora_endpoint_of(handle)->local;
    for (size_t id = 0; id < BORA_POLICY_IDS; id++)
        counts[id] = id < BORA_LENGTH(local->incompatible)
                         ? atomic_load_explicit(&local->incompatible[id], memory_order_relaxed)
                         : 0;
    return bora_unpin(handle, 0);
}

static bora_match_status match_status_of(const void *handle)
{
    bora_match_status status = {0};
    if (bora_handle_pin(handle, 0) < 0)
        return status;
    const struct bora_dcps_entity *entity = bora_entity_of(handle);
    const struct bora_tally *matched = &entity->statuses->tallies[BORA_EVENT_MATCHED];
    const struct bora_tally *refused = &entity->statuses->tallies[BORA_EVENT_INCOMPATIBLE];
    status.matched = bora_status_matched(entity->statuses);
    status.matched_total = (uint32_t)atomic_load_explicit(&matched->total, memory_order_acquire);
    status.incompatible_total =
        (uint32_t)atomic_load_explicit(&refused->total, memory_order_acquire);
    status.last_policy = (bora_policy)atomic_load_explicit(&refused->detail, memory_order_relaxed);
    bora_unpin(handle, 0);
    return status;
}

bora_match_status bora_writer_match_status(const bora_writer *writer)
{
    return match_status_of(writer);
}

bora_match_status bora_reader_match_status(const bora_reader *reader)
{
    return match_status_of(reader);
}
