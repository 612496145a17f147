#include "api/dcps/filtered_topic.h"

#include "api/dcps/topic.h"

struct arguments {
    const char *name;
    const bora_content_filter *filter;
};

static int init(struct bora_dcps_entity *entity, const void *given)
{
    struct bora_dcps_filtered_topic *filtered = (struct bora_dcps_filtered_topic *)entity;
    const struct arguments *arguments = given;
    size_t length = arguments->name ? strnlen(arguments->name, sizeof filtered->name) : 0;
    if (!length || length > BORA_MAX_NAME)
        return BORA_FAIL(-EINVAL, "a filtered topic's name has from 1 to %d bytes", BORA_MAX_NAME);
    memcpy(filtered->name, arguments->name, length);
    return bora_dcps_filter_init(&filtered->filter, entity->topic->type, arguments->filter);
}

static void destroy(struct bora_dcps_entity *entity)
{
    bora_dcps_filter_free(&((struct bora_dcps_filtered_topic *)entity)->filter);
}

static const struct bora_entity_ops filtered_topic_ops = {
    .kind = BORA_DCPS_FILTERED_TOPIC,
    .size = sizeof(struct bora_dcps_filtered_topic),
    .statuses_offset = offsetof(struct bora_dcps_filtered_topic, statuses),
    .init = init,
    .destroy = destroy,
};

int bora_filtered_topic_create(bora_topic *handle, const char *name,
                               const bora_content_filter *filter, bora_filtered_topic **filtered)
{
    *filtered = NULL;
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_topic *topic = bora_entity_of(handle);
    struct bora_entity_request request = {&filtered_topic_ops, .parent = topic->entity.parent,
                                          .topic = topic,
                                          .options = &(struct arguments){name, filter}};
    return bora_unpin(handle, bora_entity_create(&request, filtered));
}

int bora_filtered_topic_delete(bora_filtered_topic *filtered)
{
    return bora_entity_delete(filtered);
}

int bora_filtered_topic_hold(bora_filtered_topic *handle, const struct bora_dcps_topic *topic,
                             struct bora_dcps_filtered_topic **filtered)
{
    int result = bora_handle_pin(handle, 0);
    if (result < 0)
        return result;
    struct bora_dcps_filtered_topic *found = bora_entity_of(handle);
    if (found->entity.topic != topic)
        return bora_unpin(
            handle, BORA_FAIL(-EINVAL, "filtered topic '%s' is of another topic", found->name));
    found->entity.dependents++;
    *filtered = found;
    return bora_unpin(handle, 0);
}

void bora_filtered_topic_release(struct bora_dcps_filtered_topic *filtered)
{
    if (!filtered)
        return;
    struct bora_control *control = bora_control_in(&filtered->entity);
    bora_control_lock(control);
    filtered->entity.dependents--;
    bora_control_unlock(control);
}

static bool swap_on_worker(void *argument, struct bora_context *context)
{
    (void)context;
    struct bora_dcps_filter **filters = argument;
    bora_dcps_filter_swap(filters[0], filters[1]);
    return true;
}

static void install(struct bora_dcps_entity *entity, struct bora_dcps_filter *replacement)
{
    struct bora_dcps_filter *filters[] = {&((struct bora_dcps_filtered_topic *)entity)->filter,
                                          replacement};
    bora_worker_call(bora_home_of(entity), swap_on_worker, filters);
}

static const struct bora_filter_owner owner = {offsetof(struct bora_dcps_filtered_topic, filter),
                                               install};

int bora_filtered_topic_set_parameters(bora_filtered_topic *filtered, const char *const *parameters)
{
    return bora_dcps_filter_set(&owner, filtered, NULL, parameters);
}

int bora_filtered_topic_set_expression(bora_filtered_topic *filtered, const char *expression,
                                       const char *const *parameters)
{
    return bora_dcps_filter_set(&owner, filtered, &expression, parameters);
}

int bora_filtered_topic_filter(bora_filtered_topic *filtered, bora_content_filter *filter)
{
    return bora_dcps_filter_get(&owner, filtered, filter);
}

const char *bora_filtered_topic_name(const bora_filtered_topic *handle)
{
    if (bora_handle_pin(handle, 0) < 0)
        return NULL;
    const char *name = ((struct bora_dcps_filtered_topic *)bora_entity_of(handle))->name;
    bora_unpin(handle, 0);
    return name;
}
