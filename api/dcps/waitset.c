/* Creating a waitset, and attaching conditions to it. */
#include "api/dcps/waitset.h"

#include "api/dcps/listener.h"
#include "api/dcps/query_condition.h"
#include "api/dcps/sample_info.h"

static bool swap_entry(struct bora_dcps_entity *entity, struct bora_waitset_entry *from,
                       struct bora_waitset_entry *to)
{
    for (size_t i = 0; i < BORA_LENGTH(entity->waitsets); i++) {
        struct bora_waitset_entry *expected = from;
        /* Pairs with the acquire in bora_notify_waitsets(). */
        if (atomic_compare_exchange_strong_explicit(&entity->waitsets[i], &expected, to,
                                                    memory_order_release, memory_order_relaxed))
            return true;
    }
    return false;
}

static void remove_entry(struct bora_dcps_waitset *waitset, struct bora_waitset_entry *entry)
{
    const bora_entity *handle = entry->entity;
    if (bora_handle_pin(handle, 0) == 0) {
        swap_entry(bora_entity_of(handle), entry, NULL);
        bora_unpin(handle, 0);
    }
    bora_waitset_entries_remove(waitset->entries, entry);
}

void bora_waitset_remove(struct bora_dcps_waitset *waitset, struct bora_waitset_entry *entry,
                         bora_condition *condition)
{
    if (entry->count == 1)
        remove_entry(waitset, entry);
    else
        memmove(condition, condition + 1,
                (size_t)(entry->conditions + --entry->count - condition) * sizeof *condition);
}

static void destroy(struct bora_dcps_entity *entity)
{
    struct bora_dcps_waitset *waitset = (struct bora_dcps_waitset *)entity;
    if (!waitset->entries)
        return;
    for (struct bora_waitset_entry *left; (left = bora_waitset_entries_any(waitset->entries));)
        remove_entry(waitset, left);
    bora_control_lock(bora_control_in(entity));
    bora_waitset_entries_give(&entity->engine->spare_entries, waitset->entries);
    bora_control_unlock(bora_control_in(entity));
}

static int init(struct bora_dcps_entity *entity, const void *given)
{
    const bora_waitset_options *options = given;
    ((struct bora_dcps_waitset *)entity)->spin = options && options->spin;
    return options ? bora_check_reserved(options->reserved, sizeof options->reserved) : 0;
}

static const struct bora_entity_ops waitset_ops = {
    .kind = BORA_DCPS_WAITSET,
    .size = sizeof(struct bora_dcps_waitset),
    .statuses_offset = offsetof(struct bora_dcps_waitset, statuses),
    .init = init,
    .destroy = destroy,
};

int bora_waitset_create(bora_engine *engine, const bora_waitset_options *options,
                        bora_waitset **handle)
{
    return bora_entity_create(
        &(struct bora_entity_request){&waitset_ops, engine, .options = options}, handle);
}

int bora_waitset_delete(bora_waitset *waitset)
{
    return bora_entity_delete(waitset);
}

static struct bora_waitset_entry *entry_for(struct bora_dcps_waitset *waitset,
                                            const bora_entity *entity)
{
    return waitset->entries ? bora_waitset_entries_find(waitset->entries, entity) : NULL;
}

/* The entity whose events can make a condition hold. The condition's entity must be pinned. */
static struct bora_dcps_entity *notifier_of(const bora_condition *condition)
{
    struct bora_dcps_entity *entity = bora_entity_of(condition->entity);
    return entity->kind == BORA_DCPS_QUERY_CONDITION ? entity->parent : entity;
}

/* The states of the samples that a condition waits for; 0 if it waits for none. */
static uint32_t states_of(const bora_condition *condition)
{
    const struct bora_dcps_entity *entity = bora_entity_of(condition->entity);
    return entity->kind == BORA_DCPS_QUERY_CONDITION
               ? ((const struct bora_dcps_query_condition *)entity)->core.states
               : condition->states;
}

/* An equal condition, or NULL. `entry` may be NULL too. */
static bora_condition *find(const struct bora_waitset_entry *entry, const bora_condition *wanted)
{
    for (size_t i = 0; entry && i < entry->count; i++) {
        bora_condition *at = &entry->conditions[i];
        if (at->entity == wanted->entity && at->statuses == wanted->statuses &&
            at->states == wanted->states && at->context == wanted->context)
            return at;
    }
    return NULL;
}

static int check_condition(const struct bora_dcps_waitset *waitset, const bora_condition *condition,
                           const struct bora_dcps_entity *entity)
{
    if (entity->engine != waitset->entity.engine || entity->kind == BORA_DCPS_WAITSET)
        return bora_refuse(-EINVAL, "a condition cannot be on a waitset, or on another engine");
    if (condition->statuses & ~bora_statuses_of(entity) &&
        (condition->statuses != BORA_ALL_STATUSES || entity->kind == BORA_DCPS_GUARD))
        return bora_refuse(-EINVAL, "this kind of entity has no such status");
    if (condition->states && bora_check_states(entity, condition->states) < 0)
        return -EINVAL;
    if (!condition->statuses && !states_of(condition) && entity->kind != BORA_DCPS_GUARD)
        return bora_refuse(-EINVAL, "a condition needs statuses or states");
    return 0;
}

/* NULL if memory is short. */
static struct bora_waitset_entry *add_entry(struct bora_dcps_waitset *waitset,
                                            const bora_entity *entity)
{
    if (!waitset->entries) {
        bora_control_lock(bora_control_in(&waitset->entity));
        waitset->entries = bora_waitset_entries_take(&waitset->entity.engine->spare_entries,
                                                     bora_slot_of(waitset->entity.handle));
        bora_control_unlock(bora_control_in(&waitset->entity));
    }
    return waitset->entries ? bora_waitset_entries_add(waitset->entries, entity) : NULL;
}

static int add_condition(struct bora_waitset_entry *entry, const bora_condition *condition)
{
    void *grown = reallocarray(entry->conditions, entry->count + 1, sizeof *condition);
    if (!grown)
        return bora_out_of_memory();
    entry->conditions = grown;
    if (!entry->count && !swap_entry(notifier_of(condition), NULL, entry))
        return BORA_FAIL(-ENOSPC, "an entity can be in at most %d waitsets",
                         BORA_MAX_WAITSETS_PER_ENTITY);
    entry->conditions[entry->count++] = *condition;
    return 0;
}

/* A thread that may wait for control's lock must not lead, or the worker would wait too. */
static void note_source(struct bora_dcps_waitset *waitset, const bora_condition *condition)
{
    const struct bora_dcps_entity *entity = notifier_of(condition);
    struct bora_worker *source = atomic_load_explicit(&waitset->source, memory_order_relaxed);
    waitset->locks_control |= (bora_statuses_of(entity) & BORA_DATA_ON_READERS) != 0;
    if (!source && entity->kind == BORA_DCPS_READER &&
        (states_of(condition) || condition->statuses & BORA_DATA_AVAILABLE))
        source = bora_home_of(entity);
    atomic_store_explicit(&waitset->source, waitset->locks_control ? NULL : source,
                          memory_order_relaxed);
}

static int attach(struct bora_dcps_waitset *waitset, const bora_condition *condition)
{
    struct bora_dcps_entity *entity = notifier_of(condition);
    int result = check_condition(waitset, condition, bora_entity_of(condition->entity));
    if (result < 0)
        return result;
    struct bora_waitset_entry *entry = entry_for(waitset, entity->handle);
    if (find(entry, condition))
        return bora_refuse(-EEXIST, "that condition is attached already");
    if (!entry && !(entry = add_entry(waitset, entity->handle)))
        return bora_out_of_memory();
    if ((result = add_condition(entry, condition)) < 0) {
        if (!entry->count)
            bora_waitset_entries_remove(waitset->entries, entry);
        return result;
    }
    note_source(waitset, condition);
    if (~bora_complete_states(states_of(condition)) & (BORA_NOT_READ | BORA_NEW))
        atomic_store_explicit(&((struct bora_dcps_reader *)entity)->notifies_on_access, true,
                              memory_order_relaxed);
    return 0;
}

int bora_waitset_attach(bora_waitset *handle, const bora_condition *condition)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    if ((result = bora_handle_pin(condition->entity, 0)) < 0)
        return bora_unpin(handle, result);
    struct bora_dcps_waitset *waitset = bora_entity_of(handle);
    bora_lock(&waitset->lock);
    result = attach(waitset, condition);
    bora_unlock(&waitset->lock);
    if (result == 0)
        bora_entity_watch(notifier_of(condition));
    return bora_unpin(handle, bora_unpin(condition->entity, result));
}

/* A query condition that has been deleted no longer leads to its reader. */
static struct bora_waitset_entry *entry_with(struct bora_dcps_waitset *waitset,
                                             const bora_condition *condition)
{
    struct bora_waitset_entry *entry = entry_for(waitset, condition->entity);
    if (entry || !waitset->entries)
        return entry;
    if (bora_handle_pin(condition->entity, 0) < 0)
        return bora_waitset_entries_search(waitset->entries, condition->entity);
    entry = entry_for(waitset, notifier_of(condition)->handle);
    bora_unpin(condition->entity, 0);
    return entry;
}

int bora_waitset_detach(bora_waitset *handle, const bora_condition *condition)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_waitset *waitset = bora_entity_of(handle);
    bora_lock(&waitset->lock);
    struct bora_waitset_entry *entry = entry_with(waitset, condition);
    bora_condition *at = find(entry, condition);
    if (!at)
        result = bora_refuse(-ENOENT, "that condition is not attached");
    else
        bora_waitset_remove(waitset, entry, at);
    bora_unlock(&waitset->lock);
    return bora_unpin(handle, result);
}
