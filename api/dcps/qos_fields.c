#include "api/dcps/qos_fields.h"

#include "engine/wire/qos.h"

enum {
    PARTICIPANTS = 1 << BORA_DCPS_PARTICIPANT,
    GROUPS = 1 << BORA_DCPS_PUBLISHER | 1 << BORA_DCPS_SUBSCRIBER,
    TOPICS = 1 << BORA_DCPS_TOPIC,
    WRITERS = 1 << BORA_DCPS_WRITER,
    READERS = 1 << BORA_DCPS_READER,
    ENDPOINTS = WRITERS | READERS,
};

static const struct field {
    const char *name;
    const char *policy;
    size_t offset;
    size_t size;
    unsigned kinds;
    bool fixed;
} fields[] = {
#define FIELD(name, policy, kinds, fixed)                                                  \
    {                                                                                      \
#name, #policy, offsetof(bora_qos, name), sizeof((bora_qos){0}.name), kinds, fixed \
    }
    FIELD(reliability, RELIABILITY, TOPICS | ENDPOINTS, true),
    FIELD(max_blocking_time, RELIABILITY, TOPICS | ENDPOINTS, true),
    FIELD(durability, DURABILITY, TOPICS | ENDPOINTS, true),
    FIELD(history, HISTORY, TOPICS | ENDPOINTS, true),
    FIELD(depth, HISTORY, TOPICS | ENDPOINTS, true),
    FIELD(durability_depth, DURABILITY_SERVICE, TOPICS | WRITERS, true),
    FIELD(service_cleanup_delay, DURABILITY_SERVICE, TOPICS | WRITERS, true),
    FIELD(service_max_samples, DURABILITY_SERVICE, TOPICS | WRITERS, true),
    FIELD(service_max_instances, DURABILITY_SERVICE, TOPICS | WRITERS, true),
    FIELD(service_max_samples_per_instance, DURABILITY_SERVICE, TOPICS | WRITERS, true),
    FIELD(of_service, DURABILITY, ENDPOINTS, true),
    FIELD(original_encoding, DURABILITY, WRITERS, true),
    FIELD(every_owner, OWNERSHIP, READERS, true),
    FIELD(max_samples, RESOURCE_LIMITS, TOPICS | ENDPOINTS, true),
    FIELD(max_payload_size, RESOURCE_LIMITS, TOPICS | ENDPOINTS, true),
    FIELD(max_instances, RESOURCE_LIMITS, TOPICS | ENDPOINTS, true),
    FIELD(max_samples_per_instance, RESOURCE_LIMITS, TOPICS | ENDPOINTS, true),
    FIELD(representation, DATA_REPRESENTATION, TOPICS | ENDPOINTS, true),
    FIELD(type_consistency, TYPE_CONSISTENCY_ENFORCEMENT, READERS, true),
    FIELD(liveliness, LIVELINESS, TOPICS | ENDPOINTS, true),
    FIELD(liveliness_lease, LIVELINESS, TOPICS | ENDPOINTS, true),
    FIELD(ownership, OWNERSHIP, TOPICS | ENDPOINTS, true),
    FIELD(destination_order, DESTINATION_ORDER, TOPICS | ENDPOINTS, true),
    FIELD(access_scope, PRESENTATION, GROUPS | ENDPOINTS, true),
    FIELD(coherent_access, PRESENTATION, GROUPS | ENDPOINTS, true),
    FIELD(ordered_access, PRESENTATION, GROUPS | ENDPOINTS, true),
    FIELD(partitions, PARTITION, GROUPS | ENDPOINTS, false),
    FIELD(deadline, DEADLINE, TOPICS | ENDPOINTS, false),
    FIELD(latency_budget, LATENCY_BUDGET, TOPICS | ENDPOINTS, false),
    FIELD(user_data, USER_DATA, PARTICIPANTS | ENDPOINTS, false),
    FIELD(topic_data, TOPIC_DATA, TOPICS | ENDPOINTS, false),
    FIELD(group_data, GROUP_DATA, GROUPS | ENDPOINTS, false),
    FIELD(ownership_strength, OWNERSHIP_STRENGTH, WRITERS, false),
    FIELD(transport_priority, TRANSPORT_PRIORITY, TOPICS | WRITERS, false),
    FIELD(lifespan, LIFESPAN, TOPICS | WRITERS, false),
    FIELD(no_autodispose, WRITER_DATA_LIFECYCLE, WRITERS, false),
    FIELD(minimum_separation, TIME_BASED_FILTER, READERS, false),
    FIELD(autopurge_disposed, READER_DATA_LIFECYCLE, READERS, false),
    FIELD(autopurge_no_writers, READER_DATA_LIFECYCLE, READERS, false),
    FIELD(manual_enable, ENTITY_FACTORY, PARTICIPANTS | GROUPS, false),
};

static const struct field *const end_of_fields = fields + BORA_LENGTH(fields);
static const bora_qos unset;

static bool applies(const struct field *field, enum bora_dcps_kind kind)
{
    return field->kinds >> kind & 1;
}

static const void *value_of(const struct field *field, const bora_qos *qos)
{
    return (const char *)qos + field->offset;
}

static bool is_attached_data(const struct field *field)
{
    return field->size == sizeof(bora_bytes);
}

/* Attached data is compared by its contents, but partitions only by their address. */
static bool differs(const struct field *field, const bora_qos *one, const bora_qos *other)
{
    if (!is_attached_data(field))
        return memcmp(value_of(field, one), value_of(field, other), field->size) != 0;
    const bora_bytes *a = value_of(field, one), *b = value_of(field, other);
    return a->size != b->size || (a->size && memcmp(a->data, b->data, a->size) != 0);
}

static void copy_field(const struct field *field, bora_qos *to, const bora_qos *from)
{
    memcpy((char *)to + field->offset, value_of(field, from), field->size);
}

static const char *owners_of(const struct field *field)
{
    if ((field->kinds & ENDPOINTS) == ENDPOINTS)
        return "writers and readers";
    if (field->kinds & ENDPOINTS)
        return field->kinds & WRITERS ? "writers" : "readers";
    return "participants, publishers and subscribers";
}

int bora_check_qos_fields(const bora_qos *qos, enum bora_dcps_kind kind, bool in_group)
{
    for (const struct field *field = fields; field < end_of_fields; field++) {
        if (!differs(field, qos, &unset))
            continue;
        const bora_bytes *bytes = is_attached_data(field) ? value_of(field, qos) : NULL;
        if (bytes && (bytes->size > BORA_MAX_USER_DATA || !bytes->data))
            return BORA_FAIL(
                -EINVAL,
                "user, topic and group data may have %d bytes each, and need a pointer to them",
                BORA_MAX_USER_DATA);
        if (!applies(field, kind))
            return BORA_FAIL(-EINVAL, "%s is for %s, not a %s", field->name, owners_of(field),
                             bora_kind_name(kind));
        if (in_group && !qos->exact && field->kinds & GROUPS)
            return BORA_FAIL(-EINVAL, "a %s in a group has the group's %s: set it there",
                             bora_kind_name(kind), field->name);
    }
    return 0;
}

static const char *find_difference(const bora_qos *one, const bora_qos *other,
                                   enum bora_dcps_kind kind, bool only_fixed)
{
    bora_qos a = bora_fill_defaults(*one, kind), b = bora_fill_defaults(*other, kind);
    for (const struct field *field = fields; field < end_of_fields; field++) {
        if ((field->fixed || !only_fixed) && differs(field, &a, &b))
            return field->policy;
    }
    return NULL;
}

int bora_check_fixed_policies(const bora_qos *before, const bora_qos *after,
                              enum bora_dcps_kind kind)
{
    const char *policy = find_difference(before, after, kind, true);
    return policy ? BORA_FAIL(-EPERM, "%s cannot change once a %s is enabled", policy,
                              bora_kind_name(kind))
                  : 0;
}

const char *bora_qos_difference(const bora_qos *one, const bora_qos *other,
                                enum bora_dcps_kind kind)
{
    return find_difference(one, other, kind, false);
}

void bora_inherit_qos(bora_qos *qos, const bora_qos *from, enum bora_dcps_kind kind)
{
    if (!from)
        return;
    bora_qos offered = *from;
    if (qos->history || qos->depth) { /* a depth alone means keep last */
        offered.history = BORA_KEEP_LAST;
        offered.depth = 0;
    }
    for (const struct field *field = fields; field < end_of_fields; field++) {
        if (applies(field, kind) && !differs(field, qos, &unset))
            copy_field(field, qos, &offered);
    }
}

void bora_copy_shared_policies(bora_qos *qos, enum bora_dcps_kind kind, const bora_qos *from,
                               enum bora_dcps_kind from_kind)
{
    for (const struct field *field = fields; field < end_of_fields; field++) {
        if (applies(field, kind) && applies(field, from_kind))
            copy_field(field, qos, from);
    }
}

static uint32_t default_durability_depth(const bora_qos *qos)
{
    if (qos->history == BORA_KEEP_ALL)
        return BORA_DEPTH_ALL;
    return qos->depth ? qos->depth : 1;
}

void bora_drop_idle_fields(bora_qos *qos, const bora_qos *kept)
{
#define DROP_IF(field, idle)    \
    if (!kept->field && (idle)) \
    qos->field = 0
    DROP_IF(depth, qos->history == BORA_KEEP_ALL);
    DROP_IF(durability_depth,
            !qos->durability || qos->durability_depth == default_durability_depth(qos));
    DROP_IF(service_cleanup_delay, qos->durability < BORA_TRANSIENT);
    DROP_IF(service_max_samples, qos->durability < BORA_TRANSIENT);
    DROP_IF(service_max_instances, qos->durability < BORA_TRANSIENT);
    DROP_IF(service_max_samples_per_instance, qos->durability < BORA_TRANSIENT);
    DROP_IF(ownership_strength, qos->ownership == BORA_SHARED);
    DROP_IF(deadline, qos->deadline == BORA_FOREVER);
    DROP_IF(minimum_separation, qos->minimum_separation < 0);
    DROP_IF(autopurge_disposed, qos->autopurge_disposed == BORA_FOREVER);
    DROP_IF(autopurge_no_writers, qos->autopurge_no_writers == BORA_FOREVER);
}

bora_qos bora_fill_defaults(bora_qos qos, enum bora_dcps_kind kind)
{
    bora_qos defaults = {.depth = 1,
                         .max_blocking_time = bora_default_qos(true).max_blocking_time,
                         .liveliness_lease = BORA_FOREVER,
                         .deadline = BORA_FOREVER,
                         .lifespan = BORA_FOREVER,
                         .autopurge_disposed = BORA_FOREVER,
                         .autopurge_no_writers = BORA_FOREVER};
    if (kind != BORA_DCPS_TOPIC) {
        defaults.reliability = kind == BORA_DCPS_WRITER ? BORA_RELIABLE : BORA_BEST_EFFORT;
        defaults.durability_depth = qos.durability ? default_durability_depth(&qos) : 0;
    }
    bora_inherit_qos(&qos, &defaults, kind);
    qos.exact = true;
    return qos;
}

static const void *keep(uint8_t **end, const void *bytes, size_t size)
{
    const void *copy = size ? *end : NULL;
    if (size)
        *end = bora_store(*end, bytes, size);
    return copy;
}

bora_qos *bora_clone_qos(const bora_qos *qos)
{
    size_t count = 0, size = qos->user_data.size + qos->topic_data.size + qos->group_data.size;
    for (; qos->partitions && qos->partitions[count]; count++)
        size += strlen(qos->partitions[count]) + 1;
    bora_qos *copy = calloc(1, sizeof *copy + (count + 1) * sizeof(char *) + size);
    if (!copy)
        return NULL;
    const char **names = (const char **)(copy + 1);
    uint8_t *end = (uint8_t *)(names + count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = keep(&end, qos->partitions[i], strlen(qos->partitions[i]) + 1);
    *copy = *qos;
    copy->partitions = count ? names : NULL;
    copy->user_data.data = keep(&end, qos->user_data.data, qos->user_data.size);
    copy->topic_data.data = keep(&end, qos->topic_data.data, qos->topic_data.size);
    copy->group_data.data = keep(&end, qos->group_data.data, qos->group_data.size);
    return copy;
}
