#include "api/dcps/engine.h"

/* The engine's counters, and then the port's. */
static const bora_counter_value all[] = {
#define X(id, name, description) {name, description, 0},
    BORA_COUNTERS(X) BORA_PORT_COUNTERS(X)
#undef X
};

static uint64_t value_of(const bora_engine *engine, size_t index)
{
    if (index < BORA_COUNTER_COUNT)
        return bora_runtime_counter(&engine->runtime, (enum bora_counter_id)index);
    return bora_runtime_port_counter(&engine->runtime,
                                     (enum bora_port_counter)(index - BORA_COUNTER_COUNT));
}

size_t bora_engine_counters(const bora_engine *engine, bora_counter_value *counters,
                            size_t capacity)
{
    for (size_t i = 0; i < capacity && i < BORA_LENGTH(all); i++) {
        counters[i] = all[i];
        counters[i].value = value_of(engine, i);
    }
    return BORA_LENGTH(all);
}

int bora_engine_counter(const bora_engine *engine, const char *name, uint64_t *value)
{
    for (size_t i = 0; i < BORA_LENGTH(all); i++) {
        if (strcmp(all[i].name, name) == 0) {
            *value = value_of(engine, i);
            return 0;
        }
    }
    return BORA_FAIL(-ENOENT, "there is no counter '%s'", name);
}
