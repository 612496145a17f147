#include "api/dcps/qos.h"

#include "engine/discovery/compatibility.h"

_Static_assert(BORA_MAX_PAYLOAD_SIZE == BORA_MAX_SAMPLE_SIZE, "readers accept what writers send");
_Static_assert((int)BORA_POLICY_RELIABILITY == BORA_BAD_RELIABILITY, "a verdict is a policy id");

static int read_history(const bora_qos *qos, struct bora_endpoint_config *config)
{
    config->description.qos.keep_all = qos->history == BORA_KEEP_ALL;
    config->description.qos.depth = qos->depth ? qos->depth : 1;
    if (config->description.qos.keep_all && qos->depth)
        return bora_refuse(-EINVAL, "depth is for BORA_KEEP_LAST: limit keep-all with max_samples");
    if (qos->depth > BORA_MAX_DEPTH)
        return BORA_FAIL(-EINVAL, "depth %u is too high: the most is %d", qos->depth,
                         BORA_MAX_DEPTH);
    if (qos->max_samples && qos->max_samples < qos->depth)
        return BORA_FAIL(-EINVAL, "max_samples %u is less than depth %u", qos->max_samples,
                         qos->depth);
    return 0;
}

static int read_limits(const bora_type *type, const bora_qos *qos,
                       struct bora_endpoint_config *config)
{
    if (qos->max_payload_size && !qos->max_samples)
        return bora_refuse(-EINVAL, "max_payload_size needs max_samples");
    uint32_t limit = config->runtime->max_sample_size;
    if (qos->max_payload_size > limit)
        return BORA_FAIL(-EINVAL, "max_payload_size %u is over the engine's max_sample_size, %u",
                         qos->max_payload_size, limit);
    size_t size = qos->max_payload_size ? qos->max_payload_size : type->max_payload_size;
    config->max_sample_size = qos->max_payload_size ? (uint32_t)bora_round_up(size, 4) : limit;
    config->max_samples = qos->max_samples;
    config->max_payload_size = size <= limit ? bora_round_up(size, 4) : 0;
    return 0;
}

static int read_representation(const bora_type *type, const bora_qos *qos, bool writer,
                               struct bora_endpoint_settings *settings)
{
    if (qos->representation == BORA_XCDR1 && type->xcdr2_only)
        return BORA_FAIL(-EINVAL, "type %s has no XCDR1 form", type->name);
    bora_representation chosen = qos->representation;
    if (!chosen && type->xcdr2_only)
        chosen = BORA_XCDR2;
    if (!chosen && writer)
        chosen = type->representation ? type->representation : BORA_XCDR1;
    settings->representation = chosen;
    settings->config.description.qos.representations =
        (chosen != BORA_XCDR2 ? BORA_REPRESENTS_XCDR1 : 0) |
        (chosen != BORA_XCDR1 ? BORA_REPRESENTS_XCDR2 : 0);
    return 0;
}

static int read_partitions(const bora_qos *qos, struct bora_endpoint_settings *settings)
{
    size_t used = 0;
    for (const char *const *name = qos->partitions; name && *name; name++) {
        size_t size = strlen(*name) + 1;
        if (size > BORA_MAX_NAME + 1 || size > sizeof settings->partitions - used)
            return BORA_FAIL(-EINVAL, "partition names may have %d bytes each, and %zu together",
                             BORA_MAX_NAME, sizeof settings->partitions);
        memcpy(settings->partitions + used, *name, size);
        used += size;
    }
    settings->config.description.qos.partitions = settings->partitions;
    settings->config.description.qos.partitions_size = used;
    return 0;
}

int bora_read_qos(const bora_topic *topic, const bora_qos *qos, bool writer,
                  struct bora_endpoint_settings *settings)
{
    if (qos->reliability > BORA_RELIABLE || qos->durability > BORA_TRANSIENT_LOCAL ||
        qos->history > BORA_KEEP_ALL || qos->representation > BORA_XCDR2)
        return bora_refuse(-EINVAL,
                           "reliability, durability, history or representation is out of range");
    struct bora_endpoint_config *config = &settings->config;
    *config = (struct bora_endpoint_config){.runtime = &topic->participant->engine->runtime,
                                            .participant = &topic->participant->local,
                                            .description = {.topic = topic->entry,
                                                            .type_name = topic->type->name,
                                                            .keyed = topic->type->keyed,
                                                            .qos = bora_default_qos(writer),
                                                            .fan_out = topic->fan_out,
                                                            .group = topic->group}};
    if (qos->transport_priority && !writer)
        return bora_refuse(-EINVAL, "transport_priority is for writers");
    config->description.qos.transport_priority = qos->transport_priority;
    if (qos->reliability)
        config->description.qos.reliable = qos->reliability == BORA_RELIABLE;
    config->description.qos.durability = qos->durability;
    config->description.qos.max_blocking_time =
        bora_duration_or(qos->max_blocking_time, config->description.qos.max_blocking_time);

    int result = bora_check_reserved(qos->reserved, sizeof qos->reserved);
    if (result == 0)
        result = read_history(qos, config);
    if (result == 0)
        result = read_limits(topic->type, qos, config);
    if (result == 0)
        result = read_representation(topic->type, qos, writer, settings);
    return result < 0 ? result : read_partitions(qos, settings);
}

bora_match_status bora_read_match_status(const struct bora_match_counts *counts)
{
    /* The acquires pair with the releases that raise these two, and cover the other two. */
    bora_match_status status = {0};
    status.matched = atomic_load_explicit(&counts->matched, memory_order_acquire);
    status.incompatible_total =
        atomic_load_explicit(&counts->incompatible_total, memory_order_acquire);
    status.matched_total = atomic_load_explicit(&counts->matched_total, memory_order_relaxed);
    status.last_policy = atomic_load_explicit(&counts->last_policy, memory_order_relaxed);
    return status;
}
