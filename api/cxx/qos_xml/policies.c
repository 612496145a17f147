#include "api/cxx/qos_xml/policies.h"

#include <errno.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>

enum {
    PARTICIPANTS = 1 << BORA_QOS_XML_PARTICIPANT,
    PUBLISHERS = 1 << BORA_QOS_XML_PUBLISHER,
    SUBSCRIBERS = 1 << BORA_QOS_XML_SUBSCRIBER,
    TOPICS = 1 << BORA_QOS_XML_TOPIC,
    WRITERS = 1 << BORA_QOS_XML_WRITER,
    READERS = 1 << BORA_QOS_XML_READER,
    GROUPS = PUBLISHERS | SUBSCRIBERS,
    SENDING = TOPICS | WRITERS,
    DELIVERY = TOPICS | WRITERS | READERS,
};

/* What DURATION_INFINITE_SEC and DURATION_INFINITE_NSEC stand for. */
#define INFINITE INT32_MAX

/* One element that has a value, and where that goes. */
struct value {
    const struct bora_xml *element;
    const struct field *field;
    enum bora_qos_xml_kind kind;
    void *to;
    struct bora_xml_error *error;
};

struct field {
    const char *name;
    int (*read)(const struct value *value);
    size_t offset;
    /* An enumeration's constants, in the order of its values, with "" for a value that has none. */
    const char *const *constants;
    uint32_t bit; /* of bora_type_consistency */
};

/* The standard's IDL, and so some vendors' files, put DDS_ before each constant. */
static bool is_constant(const char *text, const char *constant)
{
    return strcmp(text + (strncmp(text, "DDS_", 4) == 0 ? 4 : 0), constant) == 0;
}

static int refuse_child(const struct bora_xml *child, struct bora_xml_error *error)
{
    return bora_xml_fail(error, child, "<%s> cannot have <%s>", child->parent->name, child->name);
}

static int refuse_repeat(const struct bora_xml *child, struct bora_xml_error *error)
{
    for (const struct bora_xml *other = child->parent->children; other != child;
         other = other->next)
        if (bora_xml_is(other, child->name))
            return bora_xml_fail(error, child, "<%s> is also on line %lu", child->name,
                                 other->line);
    return 0;
}

static int refuse_text(const struct bora_xml *element, struct bora_xml_error *error)
{
    if (!*element->text)
        return 0;
    return bora_xml_fail(error, element, "<%s> takes elements, not the text '%.60s'", element->name,
                         element->text);
}

static int refuse_value(const struct bora_xml *element, const char *expected,
                        struct bora_xml_error *error)
{
    if (element->children)
        return refuse_child(element->children, error);
    return bora_xml_fail(error, element, "<%s> must be %s, not '%.60s'", element->name, expected,
                         element->text);
}

static bool parse_integer(const struct bora_xml *element, int64_t least, int64_t most,
                          int64_t *number)
{
    const char *text = element->text;
    char *end;
    *number = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return !element->children && *text && !*end && *number >= least && *number <= most;
}

/* Returns the place of its constant. */
static int parse_constant(const struct bora_xml *element, const char *const *constants,
                          struct bora_xml_error *error)
{
    char expected[256] = "one of";
    for (int i = 0; constants[i]; i++) {
        if (!*constants[i])
            continue;
        if (!element->children && is_constant(element->text, constants[i]))
            return i;
        size_t used = strlen(expected);
        snprintf(expected + used, sizeof expected - used, " %s", constants[i]);
    }
    return refuse_value(element, expected, error);
}

int bora_qos_xml_boolean(const struct bora_xml *element, const char *text,
                         struct bora_xml_error *error)
{
    static const char *const words[] = {
        "false",
        "true",
        "0",
        "1",
        "no",
        "yes",
        "BOOLEAN_FALSE",
        "BOOLEAN_TRUE",
        "DDS_BOOLEAN_FALSE",
        "DDS_BOOLEAN_TRUE",
        NULL,
    };
    for (int i = 0; words[i]; i++)
        if (strcasecmp(text, words[i]) == 0)
            return i % 2;
    return bora_xml_fail(error, element, "<%s> needs true or false, not '%.60s'", element->name,
                         text);
}

static int read_boolean(const struct value *value)
{
    if (value->element->children)
        return refuse_child(value->element->children, value->error);
    return bora_qos_xml_boolean(value->element, value->element->text, value->error);
}

static int read_flag(const struct value *value)
{
    int truth = read_boolean(value);
    *(bool *)value->to = truth > 0;
    return truth;
}

static int read_opposite_flag(const struct value *value)
{
    int truth = read_boolean(value);
    *(bool *)value->to = truth == 0;
    return truth;
}

static int set_bit(const struct value *value, int result, bool on)
{
    uint32_t *bits = value->to;
    *bits = on ? *bits | value->field->bit : *bits & ~value->field->bit;
    return result;
}

static int read_bit(const struct value *value)
{
    int truth = read_boolean(value);
    return set_bit(value, truth, truth > 0);
}

static int read_opposite_bit(const struct value *value)
{
    int truth = read_boolean(value);
    return set_bit(value, truth, truth == 0);
}

static int read_coercion(const struct value *value)
{
    static const char *const kinds[] = {"ALLOW_TYPE_COERCION", "DISALLOW_TYPE_COERCION", NULL};
    int place = parse_constant(value->element, kinds, value->error);
    return set_bit(value, place, place > 0);
}

static int read_enumeration(const struct value *value)
{
    int place = parse_constant(value->element, value->field->constants, value->error);
    if (place >= 0)
        *(unsigned *)value->to = place;
    return place;
}

static int read_integer(const struct value *value)
{
    int64_t number;
    if (!parse_integer(value->element, INT32_MIN, INT32_MAX, &number))
        return refuse_value(value->element, "a whole number of 32 bits", value->error);
    *(int32_t *)value->to = (int32_t)number;
    return 0;
}

static int read_limit(const struct value *value)
{
    int64_t number = -1;
    if (!is_constant(value->element->text, "LENGTH_UNLIMITED") &&
        (!parse_integer(value->element, -1, INT32_MAX, &number) || number == 0))
        return refuse_value(value->element, "a positive whole number or LENGTH_UNLIMITED",
                            value->error);
    *(uint32_t *)value->to = number < 0 ? 0 : (uint32_t)number;
    return 0;
}

static int read_depth(const struct value *value)
{
    /* Keep all has no use for a depth, and files give it 0 or -1. */
    int64_t least = 1, number = -1;
    BORA_XML_EACH(other, value->element->parent)
        if (is_constant(other->text, "KEEP_ALL_HISTORY_QOS"))
            least = -1;
    if (!is_constant(value->element->text, "LENGTH_UNLIMITED")
            ? !parse_integer(value->element, least, INT32_MAX, &number)
            : least > 0)
        return refuse_value(value->element, "a positive whole number", value->error);
    *(uint32_t *)value->to = number < 0 ? 0 : (uint32_t)number;
    return 0;
}

/* Sets `number` to -1 for the infinite constants. */
static int parse_duration_part(const struct bora_xml *part, int64_t *number,
                               struct bora_xml_error *error)
{
    bool seconds = bora_xml_is(part, "sec");
    if (!seconds && !bora_xml_is(part, "nanosec"))
        return refuse_child(part, error);
    if (is_constant(part->text, "DURATION_INFINITY") ||
        is_constant(part->text, seconds ? "DURATION_INFINITE_SEC" : "DURATION_INFINITE_NSEC"))
        *number = -1;
    else if (is_constant(part->text, seconds ? "DURATION_ZERO_SEC" : "DURATION_ZERO_NSEC"))
        *number = 0;
    else if (!parse_integer(part, 0, seconds ? INFINITE : INFINITE * BORA_SECONDS(1), number))
        return refuse_value(part, "DURATION_INFINITY or a whole number that is not negative",
                            error);
    return refuse_repeat(part, error);
}

/* For a duration whose default is zero. A part that is left out is zero, and is not inherited. */
static int read_delay(const struct value *value)
{
    const struct bora_xml *element = value->element;
    if (!element->children || *element->text)
        return bora_xml_fail(value->error, element, "<%s> takes <sec>, <nanosec> or both",
                             element->name);
    int64_t seconds = 0, nanoseconds = 0;
    BORA_XML_EACH(part, element) {
        int result = parse_duration_part(part, bora_xml_is(part, "sec") ? &seconds : &nanoseconds,
                                         value->error);
        if (result < 0)
            return result;
    }
    if (nanoseconds < 0 && seconds > 0 && seconds != INFINITE)
        return bora_xml_fail(value->error, element,
                             "<%s> is infinite in <nanosec>, but not in <sec>", element->name);
    bool infinite = seconds < 0 || seconds == INFINITE || nanoseconds < 0;
    *(bora_duration *)value->to = infinite ? BORA_FOREVER : BORA_SECONDS(seconds) + nanoseconds;
    return 0;
}

/* For any other duration. */
static int read_period(const struct value *value)
{
    int result = read_delay(value);
    if (*(bora_duration *)value->to == 0)
        *(bora_duration *)value->to = BORA_NO_WAIT;
    return result;
}

static int read_bytes(const struct value *value)
{
    size_t capacity = strlen(value->element->text) + 1;
    uint8_t *data = malloc(capacity);
    if (!data)
        return bora_xml_out_of_memory(value->error);
    int size = b64_pton(value->element->text, data, capacity);
    bora_bytes *bytes = value->to;
    free((void *)bytes->data);
    *bytes = (bora_bytes){data, size < 0 ? 0 : size};
    if (size < 0 || value->element->children)
        return refuse_value(value->element, "base64", value->error);
    return 0;
}

/* Returns the length of a list of <element>s. */
static int check_list(const struct bora_xml *list, struct bora_xml_error *error)
{
    int length = 0;
    BORA_XML_EACH(item, list) {
        if (!bora_xml_is(item, "element") || item->children)
            return refuse_child(bora_xml_is(item, "element") ? item->children : item, error);
        length++;
    }
    return refuse_text(list, error) ?: length;
}

/* DDS-CCM's files give one name with no <element>. */
static int read_partitions(const struct value *value)
{
    const struct bora_xml *list = value->element;
    int length = list->children ? check_list(list, value->error) : 1;
    if (length < 0)
        return length;
    const char **names = calloc(length + 1, sizeof *names), ***to = value->to;
    if (!names)
        return bora_xml_out_of_memory(value->error);
    free(*to);
    *to = names;
    names[0] = list->text;
    BORA_XML_EACH(item, list)
        *names++ = item->text;
    return 0;
}

/* A writer sends the first that is listed, and a reader accepts any. */
static int read_representations(const struct value *value)
{
    static const char *const names[] = {"XCDR_DATA_REPRESENTATION", "XCDR2_DATA_REPRESENTATION",
                                        "XCDR1", "XCDR2", NULL};
    int result = check_list(value->element, value->error);
    bora_representation first = BORA_REPRESENTATION_DEFAULT;
    bool both = false;
    for (const struct bora_xml *item = value->element->children; item && result >= 0;
         item = item->next) {
        result = parse_constant(item, names, value->error);
        bora_representation next = result % 2 ? BORA_XCDR2 : BORA_XCDR1;
        first = first ? first : next;
        both |= next != first;
    }
    *(bora_representation *)value->to =
        both && value->kind != BORA_QOS_XML_WRITER ? BORA_REPRESENTATION_DEFAULT : first;
    return result;
}

/* For a label, or a hint about memory, neither of which changes what is delivered. */
static int read_unused(const struct value *value)
{
    return value->element->children ? refuse_child(value->element->children, value->error) : 0;
}

// clang-format off
#define AT(member) offsetof(struct bora_qos_xml, member)
#define ONE_OF(member, ...) read_enumeration, AT(member), (const char *const[]){__VA_ARGS__, NULL}
#define HISTORY(member) ONE_OF(member, "KEEP_LAST_HISTORY_QOS", "KEEP_ALL_HISTORY_QOS")
#define CONSISTENCY(read, flag) read, AT(qos.type_consistency), NULL, flag
#define LABELS {{"name", read_unused}, {"role_name", read_unused}}

static const struct policy {
    const char *name;
    unsigned kinds;
    struct field fields[7]; /* the last has no name */
} policies[] = {
    {"deadline", DELIVERY, {{"period", read_period, AT(qos.deadline)}}},
    {"destination_order", DELIVERY, {
        {"kind", ONE_OF(qos.destination_order, "BY_RECEPTION_TIMESTAMP_DESTINATIONORDER_QOS",
                        "BY_SOURCE_TIMESTAMP_DESTINATIONORDER_QOS")}}},
    {"durability", DELIVERY, {
        {"kind", ONE_OF(qos.durability, "VOLATILE_DURABILITY_QOS", "TRANSIENT_LOCAL_DURABILITY_QOS",
                        "TRANSIENT_DURABILITY_QOS", "PERSISTENT_DURABILITY_QOS")}}},
    {"durability_service", SENDING, {
        {"service_cleanup_delay", read_delay, AT(qos.service_cleanup_delay)},
        {"history_kind", HISTORY(service_history)},
        {"history_depth", read_depth, AT(service_depth)},
        {"max_samples", read_limit, AT(qos.service_max_samples)},
        {"max_instances", read_limit, AT(qos.service_max_instances)},
        {"max_samples_per_instance", read_limit, AT(qos.service_max_samples_per_instance)}}},
    {"entity_factory", PARTICIPANTS | GROUPS, {
        {"autoenable_created_entities", read_opposite_flag, AT(qos.manual_enable)}}},
    {"group_data", GROUPS, {{"value", read_bytes, AT(qos.group_data)}}},
    {"history", DELIVERY, {{"kind", HISTORY(qos.history)}, {"depth", read_depth, AT(qos.depth)}}},
    {"latency_budget", DELIVERY, {{"duration", read_delay, AT(qos.latency_budget)}}},
    {"lifespan", SENDING, {{"duration", read_period, AT(qos.lifespan)}}},
    {"liveliness", DELIVERY, {
        {"kind", ONE_OF(qos.liveliness, "AUTOMATIC_LIVELINESS_QOS",
                        "MANUAL_BY_PARTICIPANT_LIVELINESS_QOS", "MANUAL_BY_TOPIC_LIVELINESS_QOS")},
        {"lease_duration", read_period, AT(qos.liveliness_lease)}}},
    {"ownership", DELIVERY, {
        {"kind", ONE_OF(qos.ownership, "SHARED_OWNERSHIP_QOS", "EXCLUSIVE_OWNERSHIP_QOS")}}},
    {"ownership_strength", WRITERS, {{"value", read_integer, AT(qos.ownership_strength)}}},
    {"partition", GROUPS, {{"name", read_partitions, AT(qos.partitions)}}},
    {"presentation", GROUPS, {
        {"access_scope", ONE_OF(qos.access_scope, "INSTANCE_PRESENTATION_QOS",
                                "TOPIC_PRESENTATION_QOS", "GROUP_PRESENTATION_QOS")},
        {"coherent_access", read_flag, AT(qos.coherent_access)},
        {"ordered_access", read_flag, AT(qos.ordered_access)}}},
    {"reader_data_lifecycle", READERS, {
        {"autopurge_nowriter_samples_delay", read_period, AT(qos.autopurge_no_writers)},
        {"autopurge_disposed_samples_delay", read_period, AT(qos.autopurge_disposed)}}},
    {"reliability", DELIVERY, {
        {"kind", ONE_OF(qos.reliability, "", "BEST_EFFORT_RELIABILITY_QOS",
                        "RELIABLE_RELIABILITY_QOS")},
        {"max_blocking_time", read_period, AT(qos.max_blocking_time)}}},
    {"representation", DELIVERY, {{"value", read_representations, AT(qos.representation)}}},
    {"resource_limits", DELIVERY, {
        {"max_samples", read_limit, AT(qos.max_samples)},
        {"max_instances", read_limit, AT(qos.max_instances)},
        {"max_samples_per_instance", read_limit, AT(qos.max_samples_per_instance)},
        {"initial_samples", read_unused},
        {"initial_instances", read_unused}}},
    {"time_based_filter", READERS, {
        {"minimum_separation", read_delay, AT(qos.minimum_separation)}}},
    {"topic_data", TOPICS, {{"value", read_bytes, AT(qos.topic_data)}}},
    {"transport_priority", SENDING, {{"value", read_integer, AT(qos.transport_priority)}}},
    {"type_consistency", DELIVERY, {
        {"kind", CONSISTENCY(read_coercion, BORA_DISALLOW_TYPE_COERCION)},
        {"ignore_sequence_bounds", CONSISTENCY(read_opposite_bit, BORA_CHECK_SEQUENCE_BOUNDS)},
        {"ignore_string_bounds", CONSISTENCY(read_opposite_bit, BORA_CHECK_STRING_BOUNDS)},
        {"ignore_member_names", CONSISTENCY(read_bit, BORA_IGNORE_MEMBER_NAMES)},
        {"prevent_type_widening", CONSISTENCY(read_bit, BORA_PREVENT_TYPE_WIDENING)},
        {"force_type_validation", CONSISTENCY(read_bit, BORA_FORCE_TYPE_VALIDATION)}}},
    {"user_data", PARTICIPANTS | WRITERS | READERS, {{"value", read_bytes, AT(qos.user_data)}}},
    {"writer_data_lifecycle", WRITERS, {
        {"autodispose_unregistered_instances", read_opposite_flag, AT(qos.no_autodispose)}}},

    /* Cyclone DDS's own. Bora always batches the samples that are waiting together. */
    {"data_representation", DELIVERY, {{"id", read_representations, AT(qos.representation)}}},
    {"writer_batching", WRITERS, {{"batch_updates", read_boolean}}},

    /* RTI Connext's own. */
    {"participant_name", PARTICIPANTS, LABELS},
    {"publisher_name", PUBLISHERS, LABELS},
    {"subscriber_name", SUBSCRIBERS, LABELS},
    {"publication_name", WRITERS, LABELS},
    {"subscription_name", READERS, LABELS},
    {0},
};
// clang-format on

static int apply_policy(struct bora_qos_xml *target, enum bora_qos_xml_kind kind,
                        const struct bora_xml *element, struct bora_xml_error *error)
{
    const struct policy *policy = policies;
    while (policy->name && !bora_xml_is(element, policy->name))
        policy++;
    if (!(policy->kinds >> kind & 1))
        return refuse_child(element, error);
    int result = refuse_repeat(element, error) ?: refuse_text(element, error);
    for (const struct bora_xml *child = element->children; child && result >= 0;
         child = child->next) {
        const struct field *field = policy->fields;
        while (field->name && !bora_xml_is(child, field->name))
            field++;
        if (!field->name)
            return refuse_child(child, error);
        result = refuse_repeat(child, error)
                     ?: field->read(&(struct value){child, field, kind,
                                                    (char *)target + field->offset, error});
    }
    return result < 0 ? result : 0;
}

int bora_qos_xml_apply(struct bora_qos_xml *target, enum bora_qos_xml_kind kind,
                       const struct bora_xml *element, struct bora_xml_error *error)
{
    int result = refuse_text(element, error);
    for (const struct bora_xml *child = element->children; child && result == 0;
         child = child->next) {
        if (bora_xml_is(child, "base_name"))
            result = refuse_repeat(child, error);
        else
            result = apply_policy(target, kind, child, error);
    }
    target->qos.durability_depth =
        target->service_history == BORA_KEEP_ALL ? BORA_DEPTH_ALL : target->service_depth;
    return result;
}

void bora_qos_xml_release(struct bora_qos_xml *target)
{
    free((void *)target->qos.partitions);
    free((void *)target->qos.user_data.data);
    free((void *)target->qos.topic_data.data);
    free((void *)target->qos.group_data.data);
}
