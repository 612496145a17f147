#include "api/dcps/endpoint_qos.h"

#include "api/dcps/group.h"
#include "api/dcps/qos_fields.h"
#include "engine/discovery/compatibility.h"

#include <bora/type_objects.h>

// NOLINTNEXTLINE(misc-redundant-expression): two layers each state the limit
_Static_assert(BORA_MAX_PAYLOAD_SIZE == BORA_MAX_SAMPLE_SIZE, "readers accept what writers send");
_Static_assert((int)BORA_POLICY_RELIABILITY == BORA_BAD_RELIABILITY, "a verdict is a policy id");

_Static_assert(BORA_DISALLOW_TYPE_COERCION == 1 && BORA_IGNORE_MEMBER_NAMES == 1 << 3 &&
                   BORA_FORCE_TYPE_VALIDATION == BORA_FORCES_VALIDATION,
               "the bits are in the order of the wire");

#define SHORTEST_PERIOD BORA_US(100)
#define SHORTEST_LEASE BORA_MS(1)
#define LONGEST_DURATION BORA_SECONDS(INT32_MAX) /* what RTPS can carry: more is for ever */
#define RESERVED_KEY_SIZE 256                    /* for a key that has no bound */

_Static_assert(BORA_MAX_COHERENT_SET == BORA_MAX_COHERENT_SAMPLES,
               "readers hold what writers send");

const char *bora_policy_name(bora_policy policy)
{
    return bora_verdict_name((enum bora_verdict)policy);
}

static bora_duration duration_or(bora_duration given, bora_duration fallback)
{
    return given >= LONGEST_DURATION ? BORA_INFINITE : bora_duration_or(given, fallback);
}

int bora_check_period(const char *name, bora_duration period)
{
    return period && period < SHORTEST_PERIOD
               ? BORA_FAIL(-EINVAL, "%s must be at least 100 us; durations are in nanoseconds",
                           name)
               : 0;
}

static const char *field_about_instances(const bora_qos *qos)
{
#define REFUSE(field) \
    if (qos->field)   \
    return #field
    REFUSE(deadline);
    REFUSE(minimum_separation);
    REFUSE(max_instances);
    REFUSE(max_samples_per_instance);
    REFUSE(durability_depth);
    REFUSE(autopurge_disposed);
    REFUSE(autopurge_no_writers);
    return NULL;
}

static int check_ranges(const bora_qos *qos)
{
    if (qos->reliability > BORA_RELIABLE || qos->durability > BORA_PERSISTENT ||
        qos->history > BORA_KEEP_ALL || qos->representation > BORA_XCDR2 ||
        qos->liveliness > BORA_MANUAL_BY_TOPIC || qos->ownership > BORA_EXCLUSIVE ||
        qos->destination_order > BORA_BY_SOURCE_TIMESTAMP || qos->access_scope > BORA_GROUP_SCOPE ||
        qos->type_consistency >= 2 * BORA_FORCE_TYPE_VALIDATION)
        return bora_refuse(-EINVAL, "one of the QoS kinds is out of range");
    return bora_check_reserved(qos->reserved, sizeof qos->reserved);
}

/* Whether a keyed, untyped writer is given a key hash with each sample. */
static bool is_given_hashes(const bora_type *type, const bora_qos *qos)
{
    return bora_is_untyped_with_key(type) && qos->original_encoding & BORA_HASH_FORMS;
}

/* Payloads that were read with their type have been converted, so only the type keeps its origin.
 */
static uint16_t original_encoding(const bora_type *type, const bora_qos *qos)
{
    if (!type->check && !type->interpreter)
        return qos->original_encoding;
    return qos->original_encoding & (BORA_HASH_FAST_DDS | BORA_TYPE_OF_FAST_DDS)
               ? BORA_TYPE_OF_FAST_DDS
               : 0;
}

/* Stands for such a writer's type, so that the engine keeps its instances apart. */
// NOLINTNEXTLINE(readability-non-const-parameter): it has the signature of `check`
static int keep_given_hash(const void *payload, size_t size, uint8_t key_hash[BORA_KEY_HASH_SIZE])
{
    (void)payload;
    (void)size;
    (void)key_hash;
    return 0;
}

static int check_kinds(const bora_type *type, const bora_qos *qos, bool writer)
{
    if (qos->type_consistency && !type->information)
        return BORA_FAIL(-EINVAL, "type_consistency needs type information, which %s lacks",
                         type->name);
    if ((qos->every_owner && (writer || !bora_is_untyped_with_key(type))) ||
        (qos->original_encoding && !writer))
        return bora_refuse(-EINVAL, "every_owner is for keyed readers without a type, and "
                                    "original_encoding for writers");
    if (!bora_is_untyped_with_key(type) || qos->of_service || is_given_hashes(type, qos))
        return 0;
    const char *field = field_about_instances(qos);
    if (!field && !writer && qos->ownership && !qos->every_owner)
        field = "ownership";
    if (!field && !writer && qos->destination_order)
        field = "destination_order";
    return field ? BORA_FAIL(-EINVAL, "an untyped %s cannot tell instances apart, which %s needs",
                             bora_role(writer), field)
                 : 0;
}

static int check_agreement(const bora_qos *qos)
{
    if (qos->ownership_strength && qos->ownership != BORA_EXCLUSIVE)
        return bora_refuse(-EINVAL, "ownership_strength needs BORA_EXCLUSIVE");
    if (qos->durability_depth && !qos->durability)
        return bora_refuse(-EINVAL, "durability_depth needs BORA_TRANSIENT_LOCAL or more");
    if (qos->deadline > 0 && qos->minimum_separation > qos->deadline)
        return bora_refuse(-EINVAL, "minimum_separation is longer than the deadline");
    if (qos->minimum_separation > 0 && qos->coherent_access)
        return bora_refuse(-EINVAL,
                           "minimum_separation would break up the sets of coherent_access");
    if (qos->liveliness_lease && qos->liveliness_lease < SHORTEST_LEASE)
        return bora_refuse(-EINVAL,
                           "liveliness_lease must be at least 1 ms; durations are in nanoseconds");
    if (qos->lifespan < 0 || qos->minimum_separation >= LONGEST_DURATION)
        return bora_refuse(
            -EINVAL, "with no lifespan, or an endless minimum_separation, no sample would arrive");
    return bora_check_period("deadline", qos->deadline);
}

static void read_policies(const bora_qos *qos, struct bora_endpoint_config *config)
{
    struct bora_endpoint_qos *to = &config->description.qos;
    if (qos->reliability)
        to->reliable = qos->reliability == BORA_RELIABLE;
    to->max_blocking_time = bora_duration_or(qos->max_blocking_time, to->max_blocking_time);
    to->type_consistency = qos->type_consistency;
    to->durability = qos->durability;
    to->liveliness = qos->liveliness;
    to->liveliness_lease = duration_or(qos->liveliness_lease, BORA_INFINITE);
    to->ownership = qos->ownership;
    to->strength = qos->ownership_strength;
    to->destination_order = qos->destination_order;
    to->access_scope = qos->access_scope;
    to->coherent_access = qos->coherent_access;
    to->ordered_access = qos->ordered_access;
    to->transport_priority = qos->transport_priority;
    to->deadline = duration_or(qos->deadline, BORA_INFINITE);
    to->latency_budget = duration_or(qos->latency_budget, 0);
    to->lifespan = duration_or(qos->lifespan, BORA_INFINITE);
    to->separation = duration_or(qos->minimum_separation, 0);
    config->autodispose = !qos->no_autodispose;
    config->timing = (struct bora_reader_timing){
        .deadline = bora_period(to->deadline),
        .separation = to->separation,
        .purge_disposed = bora_period(duration_or(qos->autopurge_disposed, BORA_INFINITE)),
        .purge_no_writers = bora_period(duration_or(qos->autopurge_no_writers, BORA_INFINITE))};
}

static void read_attachments(const bora_qos *qos, struct bora_endpoint_qos *to)
{
    const bora_bytes given[] = {[BORA_USER_DATA] = qos->user_data,
                                [BORA_GROUP_DATA] = qos->group_data,
                                [BORA_TOPIC_DATA] = qos->topic_data};
    for (int i = 0; i < BORA_ATTACHMENTS; i++)
        to->attachments[i] = (struct bora_octets){given[i].data, given[i].size};
}

static int read_durable_depth(const bora_qos *qos, struct bora_endpoint_qos *to)
{
    uint32_t depth = qos->durability_depth;
    if (!depth) {
        to->durable_depth = to->keep_all ? 0 : to->depth;
        return 0;
    }
    if (depth > BORA_MAX_DEPTH && depth != BORA_DEPTH_ALL)
        return BORA_FAIL(-EINVAL, "durability_depth %u is too high: the most is %d", depth,
                         BORA_MAX_DEPTH);
    /* A keep-all writer needs room for one more, which is yet to be acknowledged. */
    uint64_t needed = (uint64_t)depth + to->keep_all;
    if ((qos->max_samples && qos->max_samples < needed) ||
        (qos->max_samples_per_instance && qos->max_samples_per_instance < needed))
        return bora_refuse(-EINVAL, "durability_depth leaves no room within the resource limits");
    to->durable_depth = depth == BORA_DEPTH_ALL ? 0 : depth;
    return 0;
}

static int read_service_policy(const bora_qos *qos, bool writer, struct bora_endpoint_qos *to)
{
    const struct bora_service_policy *service = &to->service;
    to->service = (struct bora_service_policy){duration_or(qos->service_cleanup_delay, 0),
                                               qos->service_max_samples, qos->service_max_instances,
                                               qos->service_max_samples_per_instance};
    to->of_service = qos->of_service;
    if (writer && qos->of_service) {
        if (qos->durability < BORA_TRANSIENT || to->keep_all)
            return bora_refuse(-EINVAL,
                               "a service's writer is TRANSIENT or PERSISTENT, and keep last");
        /* Its history goes by instance even if it keeps all, so that one can be removed. */
        to->durable_depth = to->durable_depth ? to->durable_depth : INT32_MAX;
    }
    if (!bora_service_policy_equal(service, &(struct bora_service_policy){0}) &&
        (!writer || qos->durability < BORA_TRANSIENT))
        return bora_refuse(-EINVAL, "the service_ fields are for TRANSIENT and PERSISTENT writers");
    if ((service->max_samples | service->max_instances | service->max_samples_per_instance) >
        INT32_MAX)
        return bora_refuse(-EINVAL, "a service_ limit is over 2^31 - 1: 0 means none");
    if ((service->max_samples && service->max_samples < to->durable_depth) ||
        (service->max_samples_per_instance &&
         service->max_samples_per_instance < to->durable_depth))
        return BORA_FAIL(-EINVAL, "a service_ limit is less than the durability depth, %u",
                         to->durable_depth);
    return 0;
}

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
    if (qos->max_samples_per_instance && qos->max_samples_per_instance < qos->depth)
        return BORA_FAIL(-EINVAL, "max_samples_per_instance %u is less than depth %u",
                         qos->max_samples_per_instance, qos->depth);
    if (qos->max_samples && qos->max_samples < qos->max_samples_per_instance)
        return BORA_FAIL(-EINVAL, "max_samples %u is less than max_samples_per_instance %u",
                         qos->max_samples, qos->max_samples_per_instance);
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
    config->limits = (struct bora_resource_limits){qos->max_samples, qos->max_instances,
                                                   qos->max_samples_per_instance};
    if (type->keyed)
        config->max_key_size =
            type->max_key_size ? bora_min(type->max_key_size, limit) : RESERVED_KEY_SIZE;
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
    settings->adapts = writer && chosen == BORA_XCDR2 && !qos->representation &&
                       !type->xcdr2_only && settings->config.description.converter;
    settings->config.description.qos.representations = bora_representations_for(chosen);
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

int bora_read_qos(struct bora_dcps_entity *endpoint, const bora_qos *qos,
                  struct bora_endpoint_settings *settings)
{
    struct bora_dcps_topic *topic = endpoint->topic;
    bool writer = endpoint->kind == BORA_DCPS_WRITER;
    const bora_type *type = topic->type;
    struct bora_endpoint_config *config = &settings->config;
    struct bora_endpoint_qos *announced = &config->description.qos;
    *config = (struct bora_endpoint_config){
        .runtime = &topic->entity.engine->runtime,
        .participant = &bora_participant_of(endpoint)->local,
        .type = {type->check, type->check_key, type->extract_key, type->interpreter},
        .description = {.topic = topic->entry,
                        .type_name = type->name,
                        .type_information = type->information,
                        .wchar_size = type->information ? type->information->wchar_size : 0,
                        .converter = topic->converter,
                        .keyed = type->keyed,
                        .hidden = topic->builtin,
                        .topic_statuses = &topic->statuses,
                        .qos = bora_default_qos(writer),
                        .fan_out = topic->fan_out,
                        .group = topic->group}};
    read_policies(qos, config);
    announced->original_encoding = original_encoding(type, qos);
    if (writer && qos->of_service) { /* which is given each key hash, and registers nothing */
        config->type = (struct bora_payload_functions){0};
        config->description.hidden = true;
    } else if (is_given_hashes(type, qos)) {
        config->type.check = keep_given_hash;
    }
    read_attachments(qos, announced);
    if (bora_group_of(endpoint))
        config->description.group_entity = bora_group_of(endpoint)->entity_id;
    if (topic->builtin) {
        announced->reliable = true;
        announced->durability = BORA_TRANSIENT_LOCAL;
    }
    int result;
    if ((result = check_ranges(qos)) < 0 || (result = check_kinds(type, qos, writer)) < 0 ||
        (result = check_agreement(qos)) < 0 || (result = read_history(qos, config)) < 0 ||
        (writer && qos->durability && (result = read_durable_depth(qos, announced)) < 0) ||
        (result = read_service_policy(qos, writer, announced)) < 0 ||
        (result = read_limits(type, qos, config)) < 0 ||
        (result = read_representation(type, qos, writer, settings)) < 0)
        return result;
    return read_partitions(qos, settings);
}

int bora_check_policies(const bora_qos *given)
{
    bora_qos qos = *given;
    bora_drop_idle_fields(&qos, given->exact ? &(bora_qos){0} : given);
    struct bora_endpoint_settings settings;
    int result;
    if ((result = check_ranges(&qos)) < 0 || (result = check_agreement(&qos)) < 0 ||
        (result = read_history(&qos, &settings.config)) < 0)
        return result;
    return read_partitions(&qos, &settings);
}

static const char *changed_policy(const struct bora_endpoint_config *one,
                                  const struct bora_endpoint_config *other)
{
#define DIFFERS(field) (one->description.qos.field != other->description.qos.field)
    if (DIFFERS(reliable) || DIFFERS(max_blocking_time))
        return "RELIABILITY";
    if (DIFFERS(durability) || DIFFERS(of_service) || DIFFERS(original_encoding))
        return "DURABILITY";
    if (DIFFERS(keep_all) || DIFFERS(depth))
        return "HISTORY";
    if (DIFFERS(durable_depth) ||
        !bora_service_policy_equal(&one->description.qos.service, &other->description.qos.service))
        return "DURABILITY_SERVICE";
    if (DIFFERS(liveliness) || DIFFERS(liveliness_lease))
        return "LIVELINESS";
    if (DIFFERS(ownership))
        return "OWNERSHIP";
    if (DIFFERS(destination_order))
        return "DESTINATION_ORDER";
    if (DIFFERS(access_scope) || DIFFERS(coherent_access) || DIFFERS(ordered_access))
        return "PRESENTATION";
    if (DIFFERS(type_consistency))
        return "TYPE_CONSISTENCY_ENFORCEMENT";
    if (DIFFERS(representations))
        return "DATA_REPRESENTATION";
    if (memcmp(&one->limits, &other->limits, sizeof one->limits) != 0 ||
        one->max_sample_size != other->max_sample_size)
        return "RESOURCE_LIMITS";
    return NULL;
}

int bora_check_immutable_qos(struct bora_dcps_entity *endpoint,
                             const struct bora_endpoint_settings *settings)
{
    if (!endpoint->enabled)
        return 0;
    struct bora_endpoint_settings old;
    int result = bora_read_qos(endpoint, endpoint->qos, &old);
    const char *policy = result < 0 ? NULL : changed_policy(&old.config, &settings->config);
    return policy ? BORA_FAIL(-EPERM, "%s cannot change once an endpoint is enabled", policy)
                  : result;
}
