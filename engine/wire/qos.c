#include "engine/wire/qos.h"

#include "engine/wire/vendor.h"

#define WIRE_BEST_EFFORT 1
#define WIRE_RELIABLE 2
#define UNKNOWN_REPRESENTATION 31

/* A kind of 2 bytes and then 5 booleans. By default it allows coercion and ignores both bounds. */
#define CONSISTENCY_FIELDS 6
#define CONSISTENCY_DEFAULTS 0x07u

struct bora_endpoint_qos bora_default_qos(bool writer)
{
    return (struct bora_endpoint_qos){
        .reliable = writer,
        .depth = 1,
        .durable_depth = 1,
        .representations = BORA_REPRESENTS_XCDR1,
        .max_blocking_time = 100 * BORA_MILLISECOND,
        .deadline = BORA_INFINITE,
        .liveliness_lease = BORA_INFINITE,
        .lifespan = BORA_INFINITE,
    };
}

static bool decode_kind(const struct bora_parameter *parameter, uint32_t highest, uint32_t *kind)
{
    return bora_parameter_word(parameter, kind) && *kind <= highest;
}

static bool decode_partitions(const struct bora_parameter *parameter, struct bora_endpoint_qos *qos,
                              char *partitions)
{
    uint32_t count;
    if (!decode_kind(parameter, UINT16_MAX, &count))
        return false;
    qos->partitions = partitions;
    qos->partitions_size = 0;
    for (size_t offset = 4; count > 0; count--) {
        const char *name = bora_parameter_string(parameter, &offset);
        if (!name || strlen(name) >= BORA_MAX_PARTITION_BYTES - qos->partitions_size)
            return false;
        memcpy(partitions + qos->partitions_size, name, strlen(name) + 1);
        qos->partitions_size += strlen(name) + 1;
    }
    return true;
}

/* A writer uses the first in its list, and an empty list means XCDR1. */
static bool decode_representations(const struct bora_parameter *parameter, bool writer,
                                   uint32_t *representations)
{
    uint32_t count;
    if (!decode_kind(parameter, UINT16_MAX, &count) || 4 + 2 * count > parameter->size)
        return false;
    *representations = count ? 0 : BORA_REPRESENTS_XCDR1;
    for (size_t i = 0; i < (writer ? bora_min(count, 1) : count); i++) {
        uint16_t id = bora_load16(parameter->value + 4 + 2 * i, parameter->little);
        *representations |= 1u << bora_min(id, UNKNOWN_REPRESENTATION);
    }
    return true;
}

static bool decode_presentation(const struct bora_parameter *parameter,
                                struct bora_endpoint_qos *qos)
{
    if (parameter->size < 8)
        return false;
    qos->coherent_access = parameter->value[4];
    qos->ordered_access = parameter->value[5];
    return decode_kind(parameter, 2, &qos->access_scope);
}

/* Stacks say "unlimited" with -1, and some with 0. */
static uint32_t load_limit(const struct bora_parameter *parameter, size_t offset)
{
    uint32_t limit = parameter->size < offset + 4
                         ? 0
                         : bora_load32(parameter->value + offset, parameter->little);
    return limit > INT32_MAX ? 0 : limit;
}

static bool decode_durability_service(const struct bora_parameter *parameter,
                                      struct bora_endpoint_qos *qos)
{
    if (parameter->size < 16)
        return false;
    bool keep_all = bora_load32(parameter->value + 8, parameter->little);
    qos->durable_depth = keep_all ? 0 : load_limit(parameter, 12);
    qos->service = (struct bora_service_policy){
        bora_longer(bora_duration_load(parameter->value, parameter->little), 0),
        load_limit(parameter, 16), load_limit(parameter, 20), load_limit(parameter, 24)};
    return true;
}

/* Before XTypes 1.2 it had only its kind, and perhaps padding. */
static bool decode_type_consistency(const struct bora_parameter *parameter, uint32_t *consistency)
{
    if (parameter->size < 2)
        return false;
    *consistency = bora_load16(parameter->value, parameter->little) == 0;
    for (unsigned i = 1; parameter->size > CONSISTENCY_FIELDS && i < CONSISTENCY_FIELDS; i++)
        *consistency |= ((parameter->value[i + 1] != 0) << i ^ CONSISTENCY_DEFAULTS) & 1u << i;
    return true;
}

/* Other vendors may use the ids of Bora's own policies, so those start with its vendor id. This
 * gives the word after that, or 0. */
static uint32_t own_word(const struct bora_parameter *parameter)
{
    return parameter->size == 8 &&
                   bora_load32(parameter->value, parameter->little) == BORA_VENDOR_ID
               ? bora_load32(parameter->value + 4, parameter->little)
               : 0;
}

bool bora_qos_decode(const struct bora_parameter *parameter, bool writer,
                     struct bora_endpoint_qos *qos, char partitions[BORA_MAX_PARTITION_BYTES])
{
    uint32_t kind = 0;
    bool valid;
    switch (parameter->id) {
    case BORA_PID_RELIABILITY: /* RTPS before 2.2 numbered "reliable" 3 */
        valid = decode_kind(parameter, 3, &kind);
        qos->reliable = kind >= WIRE_RELIABLE;
        if (parameter->size >= 12) /* only ever shown, so no value is malformed */
            qos->max_blocking_time =
                bora_longer(bora_duration_load(parameter->value + 4, parameter->little), 0);
        return valid;
    case BORA_PID_HISTORY:
        valid = parameter->size >= 8 && decode_kind(parameter, 1, &kind);
        qos->keep_all = kind;
        qos->depth = valid ? bora_load32(parameter->value + 4, parameter->little) : 1;
        return valid;
    case BORA_PID_DURABILITY:
        return decode_kind(parameter, 3, &qos->durability);
    case BORA_PID_TRANSPORT_PRIORITY:
        return bora_parameter_word(parameter, (uint32_t *)&qos->transport_priority);
    case BORA_PID_CYCLONE_WRITER_LIFECYCLE: /* other vendors use this id, so nothing is malformed */
        qos->no_autodispose = parameter->size && !parameter->value[0];
        return true;
    case BORA_PID_OWNERSHIP_STRENGTH:
        return bora_parameter_word(parameter, (uint32_t *)&qos->strength);
    case BORA_PID_DURABILITY_SERVICE:
        return decode_durability_service(parameter, qos);
    case BORA_PID_OF_SERVICE:
        qos->of_service = own_word(parameter);
        return true;
    case BORA_PID_ORIGINAL_ENCODING:
        qos->original_encoding = (uint16_t)own_word(parameter);
        return true;
    case BORA_PID_LIFESPAN:
        return bora_parameter_duration(parameter, 0, &qos->lifespan);
    case BORA_PID_TIME_BASED_FILTER:
        return bora_parameter_duration(parameter, 0, &qos->separation);
    case BORA_PID_USER_DATA:
    case BORA_PID_GROUP_DATA:
    case BORA_PID_TOPIC_DATA:
        return bora_parameter_octets(parameter,
                                     &qos->attachments[parameter->id - BORA_PID_USER_DATA]);
    case BORA_PID_OWNERSHIP:
        return decode_kind(parameter, 1, &qos->ownership);
    case BORA_PID_DESTINATION_ORDER:
        return decode_kind(parameter, 1, &qos->destination_order);
    case BORA_PID_LIVELINESS:
        return decode_kind(parameter, 2, &qos->liveliness) &&
               bora_parameter_duration(parameter, 4, &qos->liveliness_lease);
    case BORA_PID_DEADLINE:
        return bora_parameter_duration(parameter, 0, &qos->deadline);
    case BORA_PID_LATENCY_BUDGET:
        return bora_parameter_duration(parameter, 0, &qos->latency_budget);
    case BORA_PID_PRESENTATION:
        return decode_presentation(parameter, qos);
    case BORA_PID_PARTITION:
        return decode_partitions(parameter, qos, partitions);
    case BORA_PID_DATA_REPRESENTATION:
        return decode_representations(parameter, writer, &qos->representations);
    case BORA_PID_TYPE_CONSISTENCY:
        return decode_type_consistency(parameter, &qos->type_consistency);
    default:
        return !bora_parameter_must_understand(parameter->id);
    }
}

static void encode_duration(struct bora_parameter_builder *builder, enum bora_parameter_id id,
                            bora_duration duration, bora_duration unless)
{
    if (duration == unless)
        return;
    bora_builder_open(builder, id);
    bora_builder_duration(builder, duration);
}

static void encode_durability_service(struct bora_parameter_builder *builder,
                                      const struct bora_endpoint_qos *qos)
{
    const struct bora_service_policy *service = &qos->service;
    if (qos->durable_depth == 1 &&
        bora_service_policy_equal(service, &(struct bora_service_policy){0}))
        return;
    bora_builder_open(builder, BORA_PID_DURABILITY_SERVICE);
    bora_builder_duration(builder, service->cleanup_delay);
    bora_builder_word(builder, qos->durable_depth == 0);
    bora_builder_word(builder, qos->durable_depth ? qos->durable_depth : 1);
    const uint32_t limits[] = {service->max_samples, service->max_instances,
                               service->max_samples_per_instance};
    for (size_t i = 0; i < BORA_LENGTH(limits); i++)
        bora_builder_word(builder, limits[i] ? limits[i] : UINT32_MAX);
}

static void encode_partitions(struct bora_parameter_builder *builder,
                              const struct bora_endpoint_qos *qos)
{
    const char *end = qos->partitions + qos->partitions_size;
    uint32_t count = 0;
    for (const char *name = qos->partitions; name < end; name += strlen(name) + 1)
        count++;
    bora_builder_put(builder, BORA_PID_PARTITION, count);
    for (const char *name = qos->partitions; name < end; name += strlen(name) + 1)
        bora_builder_string(builder, name);
}

static void encode_representations(struct bora_parameter_builder *builder, uint32_t representations)
{
    uint8_t ids[2 * 32];
    uint8_t *end = ids;
    for (uint16_t id = 0; id < 32; id++)
        if (representations >> id & 1)
            end = bora_store16(end, id);
    bora_builder_put(builder, BORA_PID_DATA_REPRESENTATION, (uint32_t)(end - ids) / 2);
    bora_builder_bytes(builder, ids, (size_t)(end - ids));
}

static void encode_own_word(struct bora_parameter_builder *builder, enum bora_parameter_id id,
                            uint32_t word)
{
    if (!word)
        return;
    bora_builder_put(builder, id, BORA_VENDOR_ID);
    bora_builder_word(builder, word);
}

void bora_qos_encode(struct bora_parameter_builder *builder, const struct bora_endpoint_qos *qos)
{
    bora_builder_put(builder, BORA_PID_RELIABILITY,
                     qos->reliable ? WIRE_RELIABLE : WIRE_BEST_EFFORT);
    bora_builder_duration(builder, qos->max_blocking_time);
    bora_builder_put(builder, BORA_PID_DURABILITY, qos->durability);
    bora_builder_put(builder, BORA_PID_HISTORY, qos->keep_all);
    bora_builder_word(builder, qos->depth);
    encode_representations(builder, qos->representations);

    /* The rest is left out at its default. */
    if (qos->partitions_size)
        encode_partitions(builder, qos);
    if (qos->transport_priority)
        bora_builder_put(builder, BORA_PID_TRANSPORT_PRIORITY, (uint32_t)qos->transport_priority);
    if (qos->ownership)
        bora_builder_put(builder, BORA_PID_OWNERSHIP, qos->ownership);
    if (qos->destination_order)
        bora_builder_put(builder, BORA_PID_DESTINATION_ORDER, qos->destination_order);
    if (qos->liveliness || qos->liveliness_lease != BORA_INFINITE) {
        bora_builder_put(builder, BORA_PID_LIVELINESS, qos->liveliness);
        bora_builder_duration(builder, qos->liveliness_lease);
    }
    encode_duration(builder, BORA_PID_DEADLINE, qos->deadline, BORA_INFINITE);
    encode_duration(builder, BORA_PID_LATENCY_BUDGET, qos->latency_budget, 0);
    encode_duration(builder, BORA_PID_LIFESPAN, qos->lifespan, BORA_INFINITE);
    encode_duration(builder, BORA_PID_TIME_BASED_FILTER, qos->separation, 0);
    if (qos->strength)
        bora_builder_put(builder, BORA_PID_OWNERSHIP_STRENGTH, (uint32_t)qos->strength);
    encode_durability_service(builder, qos);
    encode_own_word(builder, BORA_PID_OF_SERVICE, qos->of_service);
    encode_own_word(builder, BORA_PID_ORIGINAL_ENCODING, qos->original_encoding);
    for (enum bora_attachment i = 0; i < BORA_ATTACHMENTS; i++) {
        if (!qos->attachments[i].size)
            continue;
        bora_builder_put(builder, BORA_PID_USER_DATA + i, (uint32_t)qos->attachments[i].size);
        bora_builder_bytes(builder, qos->attachments[i].bytes, qos->attachments[i].size);
    }
    if (qos->access_scope || qos->coherent_access || qos->ordered_access) {
        bora_builder_put(builder, BORA_PID_PRESENTATION, qos->access_scope);
        bora_builder_bytes(builder, (const uint8_t[]){qos->coherent_access, qos->ordered_access},
                           2);
    }
}

void bora_type_consistency_encode(struct bora_parameter_builder *builder, uint32_t consistency)
{
    uint8_t value[CONSISTENCY_FIELDS + 1] = {0};
    for (unsigned i = 0; i < CONSISTENCY_FIELDS; i++)
        value[i ? i + 1 : 0] = (consistency ^ CONSISTENCY_DEFAULTS) >> i & 1;
    bora_builder_open(builder, BORA_PID_TYPE_CONSISTENCY);
    bora_builder_bytes(builder, value, sizeof value);
}
