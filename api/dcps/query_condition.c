#include "api/dcps/query_condition.h"

#include "api/dcps/listener.h"
#include "api/dcps/sample_info.h"

_Static_assert(BORA_MAX_QUERY_CONDITIONS == BORA_MAX_READ_CONDITIONS, "the limit is the engine's");

struct arguments {
    uint32_t states;
    const bora_content_filter *filter;
};

static struct bora_dcps_reader *reader_of(const struct bora_dcps_query_condition *query)
{
    return (struct bora_dcps_reader *)query->entity.parent;
}

/* An untyped reader's state changes come as values that hold only a key. */
static bool accepts(struct bora_read_condition *core, const struct bora_sample *value)
{
    return !bora_has_data(value) ||
           bora_dcps_filter_accepts(
               &BORA_CONTAINER(core, struct bora_dcps_query_condition, core)->filter, value);
}

static void use_filter(struct bora_dcps_query_condition *query)
{
    query->core.accepts = bora_dcps_filter_is_set(&query->filter) ? accepts : NULL;
}

static int init(struct bora_dcps_entity *entity, const void *given)
{
    struct bora_dcps_query_condition *query = (struct bora_dcps_query_condition *)entity;
    struct bora_dcps_reader *reader = reader_of(query);
    const struct arguments *arguments = given;
    int result = bora_check_states(&reader->entity, arguments->states);
    if (result < 0 ||
        (result = bora_dcps_filter_init(&query->filter, reader->type, arguments->filter)) < 0)
        return result;
    query->core.states = bora_complete_states(arguments->states);
    use_filter(query);
    pthread_mutex_lock(&entity->engine->qos_lock); /* or the reader could be enabled meanwhile */
    bora_lock(&reader->core.lock);
    bool added = bora_read_condition_add(&reader->core.cache, &query->core,
                                         bora_data_reader_now(&reader->core));
    bora_data_reader_unlock(&reader->core);
    pthread_mutex_unlock(&entity->engine->qos_lock);
    return added ? 0
                 : BORA_FAIL(-ENOSPC, "a reader can have at most %d query conditions",
                             BORA_MAX_QUERY_CONDITIONS);
}

static void notify_waitsets(struct bora_dcps_entity *entity)
{
    bora_notify_waitsets(entity->parent);
}

static void destroy(struct bora_dcps_entity *entity)
{
    struct bora_dcps_query_condition *query = (struct bora_dcps_query_condition *)entity;
    struct bora_data_reader *reader = &reader_of(query)->core;
    if (query->core.bit) {
        bora_lock(&reader->lock);
        bora_read_condition_remove(&reader->cache, &query->core);
        bora_unlock(&reader->lock);
    }
    bora_dcps_filter_free(&query->filter);
}

static const struct bora_entity_ops query_condition_ops = {
    .kind = BORA_DCPS_QUERY_CONDITION,
    .size = sizeof(struct bora_dcps_query_condition),
    .statuses_offset = offsetof(struct bora_dcps_query_condition, statuses),
    .init = init,
    .wake = notify_waitsets,
    .destroy = destroy,
};

int bora_query_condition_create(bora_reader *reader, uint32_t states,
                                const bora_content_filter *filter, bora_query_condition **query)
{
    *query = NULL;
    int result = bora_pin_outside_callback(reader);
    if (result < 0)
        return result;
    struct bora_entity_request request = {&query_condition_ops, .parent = bora_entity_of(reader),
                                          .options = &(struct arguments){states, filter}};
    return bora_unpin(reader, bora_entity_create(&request, query));
}

int bora_query_condition_delete(bora_query_condition *query)
{
    return bora_entity_delete(query);
}

int bora_query_condition_test(struct bora_dcps_query_condition *query)
{
    void *handle = query->entity.parent->handle;
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result == -ENOTCONN ? 0 : result;
    struct bora_data_reader *reader = &reader_of(query)->core;
    if ((result = bora_lock_endpoint(&reader->lock)) == 0) {
        bora_time now = bora_data_reader_now(reader);
        bora_reader_cache_fill_all(&reader->cache, now);
        result = bora_read_condition_holds(&reader->cache, &query->core, now);
        bora_data_reader_unlock(reader);
    }
    return bora_unpin(handle, result);
}

int bora_query_condition_holds(bora_query_condition *handle)
{
    int result = bora_handle_pin(handle, 0);
    if (result < 0)
        return result;
    result = bora_query_condition_test(bora_entity_of(handle));
    return bora_unpin(handle, bora_wait_result(result, NULL));
}

static void install(struct bora_dcps_entity *entity, struct bora_dcps_filter *replacement)
{
    struct bora_dcps_query_condition *query = (struct bora_dcps_query_condition *)entity;
    struct bora_data_reader *reader = &reader_of(query)->core;
    bora_lock(&reader->lock);
    bora_dcps_filter_swap(&query->filter, replacement);
    use_filter(query);
    bora_read_condition_reset(&reader->cache, &query->core, bora_data_reader_now(reader));
    bora_data_reader_unlock(reader);
    notify_waitsets(entity);
}

static const struct bora_filter_owner owner = {offsetof(struct bora_dcps_query_condition, filter),
                                               install};

int bora_query_condition_set_parameters(bora_query_condition *query, const char *const *parameters)
{
    return bora_dcps_filter_set(&owner, query, NULL, parameters);
}

int bora_query_condition_set_expression(bora_query_condition *query, const char *expression,
                                        const char *const *parameters)
{
    return bora_dcps_filter_set(&owner, query, &expression, parameters);
}

int bora_query_condition_filter(bora_query_condition *query, bora_content_filter *filter)
{
    return bora_dcps_filter_get(&owner, query, filter);
}
