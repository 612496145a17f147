#include "api/dcps/content_filter.h"

#include "api/dcps/sample_info.h"
#include "api/types/filter/filter.h"

static char *copy_text(char **at, const char *text)
{
    char *copy = *at;
    *at = stpcpy(copy, text) + 1;
    return copy;
}

static int copy_texts(struct bora_dcps_filter *filter, const bora_content_filter *given,
                      size_t count)
{
    size_t size = (count + 1) * sizeof(char *) + strlen(given->expression) + 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(given->parameters[i]) + 1;
    const char **parameters = filter->texts = malloc(size);
    if (!parameters)
        return bora_out_of_memory();
    char *at = (char *)(parameters + count + 1);
    for (size_t i = 0; i < count; i++)
        parameters[i] = copy_text(&at, given->parameters[i]);
    parameters[count] = NULL;
    filter->given.parameters = parameters;
    filter->given.expression = copy_text(&at, given->expression);
    return 0;
}

int bora_dcps_filter_init(struct bora_dcps_filter *filter, const bora_type *type,
                          const bora_content_filter *given)
{
    *filter = (struct bora_dcps_filter){0};
    int result = given ? bora_check_reserved(given->reserved, sizeof given->reserved) : 0;
    if (!given || result < 0)
        return result;
    filter->given.function = given->function;
    filter->given.context = given->context;
    size_t count = 0;
    while (given->parameters && given->parameters[count] && count <= BORA_FILTER_MAX_PARAMETERS)
        count++;
    if (!given->expression)
        return count ? bora_refuse(-EINVAL, "filter parameters need a filter") : 0;
    result = bora_filter_compile(type, given->expression, given->parameters, count,
                                 &filter->compiled, bora_thread_error());
    return result < 0 ? result : copy_texts(filter, given, count);
}

void bora_dcps_filter_free(struct bora_dcps_filter *filter)
{
    bora_filter_free(filter->compiled);
    free(filter->texts);
}

bool bora_dcps_filter_accepts(const struct bora_dcps_filter *filter,
                              const struct bora_sample *value)
{
    if (filter->compiled && !bora_filter_accepts(filter->compiled, value->payload, value->size))
        return false;
    if (!filter->given.function)
        return true;
    bora_loan loan = {
        .payload = value->payload, .size = value->size, .handle = bora_callback_loan_handle(value)};
    bora_describe_sample(value, &loan.info);
    return filter->given.function(&loan, filter->given.context);
}

void bora_dcps_filter_swap(struct bora_dcps_filter *one, struct bora_dcps_filter *other)
{
    struct bora_dcps_filter former = *one;
    one->given.expression = other->given.expression;
    one->given.parameters = other->given.parameters;
    one->texts = other->texts;
    one->compiled = other->compiled;
    *other = former;
}

static const struct bora_dcps_filter *filter_of(const struct bora_filter_owner *owner,
                                                const struct bora_dcps_entity *entity)
{
    return (const struct bora_dcps_filter *)((const char *)entity + owner->offset);
}

int bora_dcps_filter_set(const struct bora_filter_owner *owner, void *handle,
                         const char *const *expression, const char *const *parameters)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    const struct bora_dcps_topic *topic = entity->topic ? entity->topic : entity->parent->topic;
    pthread_mutex_lock(&entity->engine->qos_lock);
    bora_content_filter given = filter_of(owner, entity)->given;
    given.expression = expression ? *expression : given.expression;
    given.parameters = parameters;
    struct bora_dcps_filter other;
    if ((result = bora_dcps_filter_init(&other, topic->type, &given)) == 0)
        owner->install(entity, &other);
    pthread_mutex_unlock(&entity->engine->qos_lock);
    bora_dcps_filter_free(&other);
    return bora_unpin(handle, result);
}

int bora_dcps_filter_get(const struct bora_filter_owner *owner, void *handle,
                         bora_content_filter *filter)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    pthread_mutex_lock(&entity->engine->qos_lock);
    *filter = filter_of(owner, entity)->given;
    pthread_mutex_unlock(&entity->engine->qos_lock);
    return bora_unpin(handle, 0);
}
