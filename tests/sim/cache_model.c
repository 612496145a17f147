#include "tests/sim/cache_model.h"

#include "tests/support/check.h"

void model_remove(struct model_instance *instance, unsigned index)
{
    memmove(&instance->samples[index], &instance->samples[index + 1],
            (--instance->count - index) * sizeof *instance->samples);
}

static bool has_writers(const struct model_instance *instance)
{
    return memchr(instance->registered, true, MODEL_WRITERS);
}

/* Registers the writer, and says whether it may change the instance. */
static bool speaks(struct model *model, struct model_instance *instance, unsigned writer)
{
    if (!instance->birth)
        *instance = (struct model_instance){.birth = model->number, .is_new = true};
    instance->registered[writer] = true;
    for (unsigned other = 0; model->qos.ownership && other < MODEL_WRITERS; other++)
        if (instance->registered[other] && model->strengths[other] > model->strengths[writer])
            return false;
    return true;
}

static void add(struct model *model, struct model_instance *instance, unsigned writer,
                bool has_data)
{
    if (instance->count && !instance->samples[instance->count - 1].has_data)
        instance->count--;
    if (!has_data && !model->instance_events)
        return;
    if (has_data && model->qos.history == BORA_KEEP_LAST && instance->count == model->qos.depth)
        model_remove(instance, 0);
    CHECK(instance->count < MODEL_SAMPLES);
    instance->samples[instance->count++] =
        (struct model_sample){.number = model->number,
                              .has_data = has_data,
                              .writer = writer,
                              .disposed_generation = instance->disposed_generation,
                              .no_writers_generation = instance->no_writers_generation,
                              .written_at = model->now};
}

void model_write(struct model *model, unsigned writer, unsigned key)
{
    struct model_instance *instance = &model->instances[key];
    model->number++;
    if (!speaks(model, instance, writer))
        return;
    instance->disposed_generation += instance->state == BORA_NOT_ALIVE_DISPOSED;
    instance->no_writers_generation += instance->state == BORA_NOT_ALIVE_NO_WRITERS;
    instance->is_new |= instance->state != BORA_ALIVE;
    instance->state = BORA_ALIVE;
    instance->purge_at = BORA_TIME_ZERO;
    instance->author = writer;
    add(model, instance, writer, true);
}

void model_end(struct model *model, unsigned writer, unsigned key, bool dispose, bool unregister)
{
    struct model_instance *instance = &model->instances[key];
    model->number++;
    if (!instance->birth && !dispose)
        return;
    uint8_t state =
        speaks(model, instance, writer) && dispose ? BORA_NOT_ALIVE_DISPOSED : instance->state;
    if (unregister) {
        instance->registered[writer] = false;
        if (instance->author == writer)
            instance->orphaned_until = model->number;
    }
    if (state == BORA_ALIVE && !has_writers(instance))
        state = BORA_NOT_ALIVE_NO_WRITERS;
    if (state == instance->state)
        return;
    instance->state = state;
    bora_duration delay = state == BORA_NOT_ALIVE_DISPOSED ? model->qos.autopurge_disposed
                                                           : model->qos.autopurge_no_writers;
    instance->purge_at = delay ? bora_after(model->now, delay) : BORA_TIME_ZERO;
    add(model, instance, writer, false);
}

void model_advance(struct model *model, bora_time now)
{
    model->now = now;
    for (struct model_instance *instance = model->instances;
         instance < model->instances + MODEL_KEYS; instance++) {
        if (bora_is_set(instance->purge_at) && bora_reached(now, instance->purge_at))
            instance->count = 0;
        while (model->lifespan && instance->count && instance->samples[0].has_data &&
               bora_reached(now, bora_after(instance->samples[0].written_at, model->lifespan)))
            model_remove(instance, 0);
        if (instance->birth && !instance->count && !has_writers(instance))
            *instance = (struct model_instance){.forgotten = true};
    }
}

static bool allows(uint32_t states, uint32_t kind, uint32_t state)
{
    return !(states & kind) || (states & state);
}

bool model_matches(const struct model_instance *instance, const struct model_sample *sample,
                   uint32_t states)
{
    return allows(states, BORA_READ | BORA_NOT_READ, sample->read ? BORA_READ : BORA_NOT_READ) &&
           allows(states, BORA_NEW | BORA_NOT_NEW, instance->is_new ? BORA_NEW : BORA_NOT_NEW) &&
           allows(states, BORA_ALIVE | BORA_NOT_ALIVE_DISPOSED | BORA_NOT_ALIVE_NO_WRITERS,
                  instance->state);
}

static bool passes(const struct model_query *query, unsigned key, const struct model_sample *value)
{
    return value->has_data && key != query->key && value->number % query->divisor == 0;
}

bool model_query_matches(const struct model *model, unsigned index, unsigned key,
                         const struct model_sample *sample)
{
    const struct model_query *query = &model->queries[index];
    const struct model_instance *instance = &model->instances[key];
    return model_matches(instance, sample, query->states) &&
           (!query->divisor ||
            (sample->has_data ? passes(query, key, sample) : instance->accepted[index]));
}

bool model_query_judge(struct model *model, unsigned index, bool afresh)
{
    bool holds = false;
    for (unsigned key = 0; key < MODEL_KEYS; key++) {
        struct model_instance *instance = &model->instances[key];
        instance->accepted[index] &= !afresh;
        for (unsigned i = 0; i < instance->count; i++) {
            instance->accepted[index] |= model->queries[index].divisor &&
                                         passes(&model->queries[index], key, &instance->samples[i]);
            holds |= model_query_matches(model, index, key, &instance->samples[i]);
        }
    }
    return holds;
}
