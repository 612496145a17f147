/* Getting samples out of a reader. */
#include "api/dcps/listener.h"
#include "api/dcps/query_condition.h"
#include "api/dcps/sample_info.h"
#include "api/dcps/type_calls.h"
#include "engine/history/latest.h"

#include <bora/sample_array.h>

#include <limits.h>

/* Pins the reader and makes this thread its consumer. */
static inline int begin(bora_reader *handle, struct bora_dcps_reader **reader)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (bora_unlikely(result < 0))
        return result;
    *reader = bora_entity_of(handle);
    if (bora_unlikely((result = bora_lock_endpoint(&(*reader)->core.lock)) < 0))
        return bora_unpin(handle, bora_wait_result(result, NULL));
    struct bora_data_reader *core = &(*reader)->core;
    if (bora_unlikely(core->consumer != bora_known_thread_id))
        bora_leader_note_consumer(core->endpoint.home, core->consumer = bora_known_thread_id);
    return 0;
}

static inline void unlock(struct bora_dcps_reader *reader)
{
    bora_data_reader_unlock(&reader->core);
    if (bora_unlikely(atomic_load_explicit(&reader->notifies_on_access, memory_order_relaxed)))
        bora_notify_waitsets(&reader->entity);
}

static inline int finish(struct bora_dcps_reader *reader, int result)
{
    unlock(reader);
    return bora_unpin(reader->handle, result);
}

static int check_typed(const struct bora_dcps_reader *reader)
{
    return bora_type_has_samples(reader->type)
               ? 0
               : bora_refuse(-EINVAL, "an untyped reader can only lend its samples");
}

static inline void reset_data_statuses(struct bora_dcps_reader *reader)
{
    if (bora_unlikely(reader->in_subscriber))
        bora_reset_data_on_readers(&reader->entity);
    bora_reader_cache_reset_new_data(&reader->core.cache, &reader->core.admission.history);
}

/* The condition needs no pin afterwards, since destroying it takes the reader's lock. */
static int narrow_to(const struct bora_dcps_reader *reader, bora_query_condition *handle,
                     struct bora_query *query)
{
    int result = bora_handle_pin(handle, 0);
    if (result < 0)
        return result;
    struct bora_dcps_query_condition *condition = bora_entity_of(handle);
    if (condition->entity.parent != &reader->entity)
        return bora_unpin(handle, bora_refuse(-EINVAL, "the query condition is another reader's"));
    query->condition = &condition->core;
    query->states &= condition->core.states;
    return bora_unpin(handle, 0);
}

/* Returns the chosen samples as a list. After a failure it returns NULL and sets `*result`. */
static inline struct bora_sample *select_entries(struct bora_dcps_reader *reader,
                                                 const bora_selector *selector, bool take,
                                                 size_t capacity, int *result)
{
    struct bora_data_reader *core = &reader->core;
    struct bora_query query = {.states = BORA_ANY_STATE,
                               .take = take,
                               .capacity = bora_min(capacity, INT_MAX),
                               .now = bora_data_reader_now(core)};
    if (selector) {
        if (selector->states & ~BORA_ANY_STATE) {
            *result = bora_refuse(-EINVAL, "a selector's states are bora_state bits");
            return NULL;
        }
        query.states = bora_complete_states(selector->states);
        query.instance = selector->instance;
        query.next = selector->next_instance;
        if (selector->query && (*result = narrow_to(reader, selector->query, &query)) < 0)
            return NULL;
    }
    reset_data_statuses(reader);
    return bora_reader_cache_select(&core->cache, &query);
}

/* `compiled` says that the type is known not to have callbacks. */
static inline int decode(const bora_type *type, bool compiled, const struct bora_sample *entry,
                         void *into)
{
    int result = 0;
    if (bora_likely(bora_has_data(entry)))
        result = compiled ? type->decode(entry->payload, entry->size, into)
                          : BORA_TYPE_CALL(type, decode, entry->payload, entry->size, into);
    else if (type->keyed)
        result =
            BORA_TYPE_CALL(type, decode_key, entry->instance->key, entry->instance->key_size, into);
    if (bora_likely(result == 0))
        return 0;
    return bora_refuse_decode(result, "the type's decode refused what its check had passed");
}

/* A sample that cannot be decoded for want of memory stays in the reader. */
static inline int copy_out(struct bora_dcps_reader *reader, bool compiled,
                           struct bora_sample *entry, bool take, void *samples,
                           bora_sample_info *infos)
{
    struct bora_reader_cache *cache = &reader->core.cache;
    int count = 0;
    for (struct bora_sample *next; entry; entry = next, count++) {
        next = entry->next;
        int result = decode(reader->type, compiled, entry,
                            (char *)samples + count * reader->type->sample_size);
        if (bora_unlikely(result < 0)) {
            bora_selection_abandon(entry);
            if (result != -ENOMEM)
                bora_reader_cache_discard(cache, entry);
            return count ? count : result;
        }
        struct bora_selection_info standing = bora_selection_access(cache, entry, take);
        if (infos)
            bora_describe_entry(entry, standing, &infos[count]);
        if (take)
            bora_reader_cache_release(cache, entry);
    }
    return count;
}

static inline int select_and_copy(struct bora_dcps_reader *reader, bool compiled,
                                  const bora_selector *selector, bool take, void *samples,
                                  bora_sample_info *infos, size_t capacity)
{
    if (bora_unlikely(!infos && reader->instance_events))
        return bora_refuse(-EINVAL,
                           "with instance_events, only the infos say which samples have data");
    int result = 0;
    struct bora_sample *first = select_entries(reader, selector, take, capacity, &result);
    return first ? copy_out(reader, compiled, first, take, samples, infos) : result;
}

BORA_NOINLINE static int copy_by_callbacks(struct bora_dcps_reader *reader,
                                           const bora_selector *selector, bool take, void *samples,
                                           bora_sample_info *infos, size_t capacity)
{
    int result = check_typed(reader);
    return result < 0 ? result
                      : select_and_copy(reader, false, selector, take, samples, infos, capacity);
}

static inline int copy(bora_reader *handle, const bora_selector *selector, bool take, void *samples,
                       bora_sample_info *infos, size_t capacity)
{
    struct bora_dcps_reader *reader;
    int result = begin(handle, &reader);
    if (bora_unlikely(result < 0))
        return result;
    if (bora_unlikely(!reader->type->decode))
        return finish(reader, copy_by_callbacks(reader, selector, take, samples, infos, capacity));
    return finish(reader, select_and_copy(reader, true, selector, take, samples, infos, capacity));
}

BORA_HOT_PATH int bora_take(bora_reader *reader, void *samples, bora_sample_info *infos,
                            size_t capacity)
{
    return copy(reader, NULL, true, samples, infos, capacity);
}

int bora_read(bora_reader *reader, void *samples, bora_sample_info *infos, size_t capacity)
{
    return bora_read_where(reader, NULL, samples, infos, capacity);
}

int bora_take_where(bora_reader *reader, const bora_selector *selector, void *samples,
                    bora_sample_info *infos, size_t capacity)
{
    return copy(reader, selector, true, samples, infos, capacity);
}

int bora_read_where(bora_reader *reader, const bora_selector *selector, void *samples,
                    bora_sample_info *infos, size_t capacity)
{
    return copy(reader, selector, false, samples, infos, capacity);
}

static inline int lend_out(struct bora_dcps_reader *reader, struct bora_sample *entry, bool take,
                           bora_loan *loans)
{
    int count = 0;
    for (struct bora_sample *next; entry; entry = next, count++) {
        next = entry->next;
        bora_describe_entry(entry, bora_selection_access(&reader->core.cache, entry, take),
                            &loans[count].info);
        bora_fill_loan(entry, &loans[count]);
        loans[count].handle = entry;
        if (!take)
            bora_sample_share(entry);
    }
    return count;
}

/* Turns the call's pin into its loans. */
static inline int finish_lending(struct bora_dcps_reader *reader, int count)
{
    struct bora_slot *slot = bora_slot_of(reader->handle);
    unlock(reader);
    bora_slot_unpin(slot, BORA_PIN - (count > 0 ? (uint64_t)count : 0) * BORA_LOAN);
    return count;
}

static inline int lend(bora_reader *handle, const bora_selector *selector, bool take,
                       bora_loan *loans, size_t capacity)
{
    struct bora_dcps_reader *reader;
    int result = begin(handle, &reader);
    if (bora_unlikely(result < 0))
        return result;
    struct bora_sample *first = select_entries(reader, selector, take, capacity, &result);
    return finish_lending(reader, first ? lend_out(reader, first, take, loans) : result);
}

BORA_HOT_PATH int bora_take_loans(bora_reader *reader, bora_loan *loans, size_t capacity)
{
    return lend(reader, NULL, true, loans, capacity);
}

int bora_take_loans_where(bora_reader *reader, const bora_selector *selector, bora_loan *loans,
                          size_t capacity)
{
    return lend(reader, selector, true, loans, capacity);
}

int bora_read_loans_where(bora_reader *reader, const bora_selector *selector, bora_loan *loans,
                          size_t capacity)
{
    return lend(reader, selector, false, loans, capacity);
}

int bora_reader_borrow(struct bora_dcps_reader *reader, bora_loan *loan)
{
    int result = begin(reader->handle, &reader);
    if (result < 0)
        return result;
    struct bora_sample *first = select_entries(reader, NULL, true, 1, &result);
    return finish(reader, first ? lend_out(reader, first, true, loan) : result);
}

void bora_reader_give_back(struct bora_dcps_reader *reader, const bora_loan *loan)
{
    struct bora_sample *entry = loan->handle;
    if (!bora_sample_unshare(entry))
        return;
    entry->next = NULL;
    bora_data_reader_return(&reader->core, entry);
}

static inline int make_room(bora_sample_array *array, struct bora_sample *first)
{
    size_t count = 0;
    for (const struct bora_sample *entry = first; entry; entry = entry->next)
        count++;
    if (bora_likely(count <= array->capacity))
        return 0;
    int result = array->grow(array, count);
    if (result >= 0 && count <= array->capacity)
        return 0;
    bora_selection_abandon(first);
    return bora_refuse(result < 0 ? result : -EINVAL, "the array of samples did not grow");
}

static inline int fill_array(bora_reader *handle, const bora_selector *selector, bool take,
                             bora_sample_array *array, size_t most)
{
    if (bora_unlikely(!array->grow || array->reserved[0] || array->reserved[1]))
        return bora_refuse(-EINVAL, "an array of samples has `grow`, and zero in `reserved`");
    struct bora_dcps_reader *reader;
    int result = begin(handle, &reader);
    if (bora_unlikely(result < 0))
        return result;
    if (!array->lends && bora_unlikely((result = check_typed(reader)) < 0))
        return finish(reader, result);
    struct bora_sample *first = select_entries(reader, selector, take, most, &result);
    if (!first || bora_unlikely((result = make_room(array, first)) < 0))
        return finish(reader, result);
    if (array->lends)
        return finish_lending(reader, lend_out(reader, first, take, array->samples));
    return finish(reader, copy_out(reader, reader->type->decode != NULL, first, take,
                                   array->samples, array->infos));
}

BORA_HOT_PATH int bora_take_all(bora_reader *reader, const bora_selector *selector,
                                bora_sample_array *array, size_t most)
{
    return fill_array(reader, selector, true, array, most);
}

int bora_read_all(bora_reader *reader, const bora_selector *selector, bora_sample_array *array,
                  size_t most)
{
    return fill_array(reader, selector, false, array, most);
}

/* This needs no pin, since the reader cannot be deleted while the loans are out. */
void bora_return_loans(bora_reader *handle, bora_loan *loans, size_t count)
{
    struct bora_sample *returned = NULL;
    uint64_t ended = 0;
    for (size_t i = 0; i < count; i++) {
        struct bora_sample *entry = loans[i].handle;
        if (!bora_loan_is_held(&loans[i]))
            continue;
        loans[i].handle = NULL;
        loans[i].payload = loans[i].key = NULL;
        ended++;
        if (bora_sample_unshare(entry)) {
            entry->next = returned;
            returned = entry;
        }
    }
    if (returned)
        bora_data_reader_return(&((struct bora_dcps_reader *)bora_entity_of(handle))->core,
                                returned);
    if (ended)
        bora_slot_unpin(bora_slot_of(handle), ended * BORA_LOAN);
}

static int judge_latest(const struct bora_sample *value, bora_past_time fresh_from)
{
    if (!bora_value_is_current(value))
        return bora_refuse(-EPIPE, "the latest value's writer has gone, or has disposed it");
    if (value->traits & BORA_STORED &&
        !atomic_load_explicit(&value->instance->adopted, memory_order_relaxed))
        return bora_refuse(-EPIPE, "the latest value is a stored one: read or take it instead");
    if (bora_before(value->write_time, fresh_from))
        return bora_refuse(
            -ESTALE,
            bora_same(value->write_time, BORA_UNDATED)
                ? "the latest value's age is not known: its writer's clock has yet to be learnt"
                : "the latest value is older than max_age");
    return 0;
}

static int get_latest(struct bora_dcps_reader *reader, bora_instance instance,
                      bora_duration max_age, void *sample, bora_sample_info *info)
{
    struct bora_data_reader *core = &reader->core;
    bora_time now = bora_time_of(reader->entity.engine);
    reset_data_statuses(reader);
    bora_past_time fresh_from = max_age == BORA_FOREVER ? BORA_UNDATED
                                : max_age < 0           ? (bora_past_time){INT64_MAX}
                                                        : bora_after(bora_as_past(now), -max_age);
    struct bora_sample *value =
        bora_reader_cache_select_latest(&core->cache, instance, fresh_from, now);
    if (!value)
        return bora_refuse(-ENODATA, "the reader holds no value");
    struct bora_selection_info standing = bora_selection_access(&core->cache, value, false);
    if (info)
        bora_describe_entry(value, standing, info);
    int result = judge_latest(value, fresh_from);
    return result < 0 ? result : decode(reader->type, false, value, sample);
}

int bora_latest_of(bora_reader *handle, bora_instance instance, bora_duration max_age, void *sample,
                   bora_sample_info *info)
{
    struct bora_dcps_reader *reader;
    int result = begin(handle, &reader);
    if (result < 0)
        return result;
    result = instance ? check_typed(reader) : bora_refuse(-ENODATA, "there is no such instance");
    return finish(reader,
                  result < 0 ? result : get_latest(reader, instance, max_age, sample, info));
}

int bora_latest(bora_reader *handle, bora_duration max_age, void *sample, bora_sample_info *info)
{
    struct bora_dcps_reader *reader;
    int result = begin(handle, &reader);
    if (result < 0)
        return result;
    result = check_typed(reader);
    return finish(reader, result < 0 ? result : get_latest(reader, 0, max_age, sample, info));
}

static int begin_with_instances(bora_reader *handle, struct bora_dcps_reader **reader)
{
    int result = begin(handle, reader);
    if (result < 0)
        return result;
    if ((*reader)->on_sample)
        return finish(*reader, bora_refuse(-EINVAL, "a reader with on_sample holds no instances"));
    if ((result = check_typed(*reader)) < 0)
        return finish(*reader, result);
    bora_reader_cache_fill_all(&(*reader)->core.cache, bora_data_reader_now(&(*reader)->core));
    return 0;
}

int bora_reader_lookup(bora_reader *handle, const void *sample, bora_instance *instance)
{
    *instance = BORA_NO_INSTANCE;
    struct bora_dcps_reader *reader;
    int result = begin_with_instances(handle, &reader);
    if (result < 0)
        return result;
    struct bora_key key = {{0}};
    const struct bora_instance *found = NULL;
    if (!reader->type->keyed ||
        BORA_TYPE_CALL(reader->type, encode_key, sample, BORA_XCDR2, NULL, 0, (uint8_t *)&key))
        found = bora_reader_cache_find_key(&reader->core.cache, key);
    if (!found)
        return finish(reader, bora_refuse(-ENOENT, "there is no such instance"));
    *instance = found->handle;
    return finish(reader, 0);
}

int bora_reader_key(bora_reader *handle, bora_instance instance, void *sample)
{
    struct bora_dcps_reader *reader;
    int result = begin_with_instances(handle, &reader);
    if (result < 0)
        return result;
    struct bora_instance *found = bora_reader_cache_find_handle(&reader->core.cache, instance);
    if (!found)
        return finish(reader, bora_refuse(-ENOENT, "there is no such instance"));
    return finish(reader,
                  decode(reader->type, false, &(struct bora_sample){.instance = found}, sample));
}

int bora_reader_wait(bora_reader *handle, bora_duration timeout)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    struct bora_dcps_reader *reader = bora_entity_of(handle);
    if (reader->on_sample)
        return bora_unpin(
            handle, bora_refuse(-EINVAL, "a reader with on_sample never has a sample to wait for"));
    struct bora_data_endpoint *endpoint = &reader->core.endpoint;
    struct bora_wait wait = bora_endpoint_wait(endpoint, &endpoint->local.statuses.signal, timeout);
    wait.source = endpoint->home;
    struct bora_query unread = {.states = bora_complete_states(BORA_NOT_READ)};
    while ((result = bora_data_reader_has(&reader->core, unread)) == 0 &&
           (result = bora_wait_more(&wait)) == 0) {
    }
    bora_wait_end(&wait, result > 0);
    return bora_unpin(handle, result > 0 ? 0 : bora_wait_result(result, "no sample came in time"));
}
