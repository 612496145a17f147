#include "engine/discovery/compatibility.h"

#include <fnmatch.h>
#include <stdio.h>

#define VALUE_SIZE 300
#define DETAIL_SIZE 64 /* what may follow a policy's kind in a value */

/* A bracket stands for itself unless it is closed, with at least one character inside. */
static bool is_pattern(const char *name)
{
    const char *bracket = strchr(name, '[');
    const char *inside = bracket ? bracket + 1 + (bracket[1] == '!' || bracket[1] == '^') : "";
    return strpbrk(name, "*?") || (*inside && strchr(inside + 1, ']'));
}

/* Two patterns never match each other. */
static bool names_match(const char *a, const char *b)
{
    if (is_pattern(a))
        return !is_pattern(b) && fnmatch(a, b, 0) == 0;
    return is_pattern(b) ? fnmatch(b, a, 0) == 0 : strcmp(a, b) == 0;
}

static const char *first_partition(const struct bora_endpoint_qos *qos)
{
    return qos->partitions_size ? qos->partitions : "";
}

static const char *next_partition(const struct bora_endpoint_qos *qos, const char *name)
{
    name += strlen(name) + 1;
    return qos->partitions_size && name < qos->partitions + qos->partitions_size ? name : NULL;
}

bool bora_share_a_partition(const struct bora_endpoint_qos *a, const struct bora_endpoint_qos *b)
{
    for (const char *one = first_partition(a); one; one = next_partition(a, one))
        for (const char *other = first_partition(b); other; other = next_partition(b, other))
            if (names_match(one, other))
                return true;
    return false;
}

static bool names_default_partition(const struct bora_endpoint_qos *qos)
{
    const char *name = first_partition(qos);
    while (name && *name)
        name = next_partition(qos, name);
    return name;
}

static bool are_in_one_partition(const struct bora_endpoint *one, const struct bora_endpoint *other)
{
    if ((one->type.vendor_traits | other->type.vendor_traits) & BORA_PEER_LACKS_DEFAULT_PARTITION &&
        (!one->qos.partitions_size || !other->qos.partitions_size))
        return names_default_partition(&one->qos) && names_default_partition(&other->qos);
    return bora_share_a_partition(&one->qos, &other->qos);
}

/* Fills in every policy that fails, and returns how many. */
static size_t judge_qos(const struct bora_endpoint *writer, const struct bora_endpoint *reader,
                        enum bora_verdict *faults)
{
    const struct bora_endpoint_qos *offered = &writer->qos, *requested = &reader->qos;
    size_t count = 0;
    if (offered->reliable < requested->reliable)
        faults[count++] = BORA_BAD_RELIABILITY;
    if (offered->durability < requested->durability)
        faults[count++] = BORA_BAD_DURABILITY;
    if (offered->access_scope < requested->access_scope ||
        offered->coherent_access < requested->coherent_access ||
        offered->ordered_access < requested->ordered_access)
        faults[count++] = BORA_BAD_PRESENTATION;
    if (offered->deadline > requested->deadline)
        faults[count++] = BORA_BAD_DEADLINE;
    if (offered->latency_budget > requested->latency_budget)
        faults[count++] = BORA_BAD_LATENCY_BUDGET;
    if (offered->ownership != requested->ownership)
        faults[count++] = BORA_BAD_OWNERSHIP;
    if (offered->liveliness < requested->liveliness ||
        offered->liveliness_lease > requested->liveliness_lease)
        faults[count++] = BORA_BAD_LIVELINESS;
    if (offered->destination_order < requested->destination_order)
        faults[count++] = BORA_BAD_DESTINATION_ORDER;
    if (!(bora_offered_to(writer, reader) & requested->representations))
        faults[count++] = BORA_BAD_REPRESENTATION;
    return count;
}

unsigned bora_assignability_rules(const struct bora_endpoint *endpoint)
{
    unsigned rules = endpoint->type.old_objects ? BORA_NO_INT8 : 0;
    if (!bora_is_writer(endpoint))
        return rules | endpoint->qos.type_consistency;
    return endpoint->qos.representations == BORA_REPRESENTS_XCDR1 ? rules | BORA_SENT_AS_XCDR1
                                                                  : rules;
}

enum bora_type_relation bora_relate_types(const struct bora_endpoint *one,
                                          const struct bora_endpoint *other, char *why,
                                          size_t capacity)
{
    const struct bora_endpoint *writer = bora_is_writer(one) ? one : other;
    const struct bora_endpoint *reader = bora_is_writer(one) ? other : one;
    unsigned rules = bora_assignability_rules(writer) | bora_assignability_rules(reader);
    if (bora_offered_to(writer, reader) == BORA_REPRESENTS_XCDR1)
        rules |= BORA_SENT_AS_XCDR1;
    if (bora_one_goes_by_name(writer, reader) &&
        (writer->type.vendor_traits | reader->type.vendor_traits) & BORA_PEER_IS_BORA)
        rules |= BORA_BY_BYTES;
    if (writer->qos.original_encoding & BORA_TYPE_OF_FAST_DDS)
        rules |= BORA_BY_BYTES;
    return one->type.system->relate(&writer->type, &reader->type, rules, why, capacity);
}

/* XTypes 7.6.3.4.2: with type information on both sides, names do not matter. */
static enum bora_verdict judge_types(const struct bora_endpoint *one,
                                     const struct bora_endpoint *other)
{
    switch (bora_relate_types(one, other, NULL, 0)) {
    case BORA_TYPES_AGREE:
        return bora_one_goes_by_name(one, other) && strcmp(one->type_name, other->type_name) != 0
                   ? BORA_OTHER_TYPE
                   : BORA_COMPATIBLE;
    case BORA_TYPES_DIFFER:
        return BORA_UNASSIGNABLE;
    case BORA_TYPES_UNLEARNT:
        return BORA_TYPE_AWAITED;
    default:
        if (strcmp(one->type_name, other->type_name) != 0)
            return BORA_OTHER_TYPE;
        return (bora_is_writer(one) ? other : one)->qos.type_consistency & BORA_FORCES_VALIDATION
                   ? BORA_UNVALIDATED_TYPE
                   : BORA_COMPATIBLE;
    }
}

bool bora_is_by_name(const struct bora_endpoint *one, const struct bora_endpoint *other, char *text,
                     size_t capacity)
{
    return bora_relate_types(one, other, NULL, 0) == BORA_TYPES_UNCHECKED &&
           (!capacity || bora_relate_types(one, other, text, capacity) == BORA_TYPES_UNCHECKED);
}

static size_t judge_in_partition(const struct bora_endpoint *one, const struct bora_endpoint *other,
                                 enum bora_verdict *faults)
{
    size_t count = (*faults = judge_types(one, other)) != BORA_COMPATIBLE;
    if (bora_entity_is_keyed(one->guid.entity) != bora_entity_is_keyed(other->guid.entity))
        faults[count++] = BORA_OTHER_KEY;
    return count + (bora_is_writer(one) ? judge_qos(one, other, faults + count)
                                        : judge_qos(other, one, faults + count));
}

enum bora_verdict bora_judge(const struct bora_endpoint *one, const struct bora_endpoint *other)
{
    enum bora_verdict faults[BORA_MAX_FAULTS];
    if (!are_in_one_partition(one, other))
        return BORA_OTHER_PARTITION;
    return judge_in_partition(one, other, faults) ? faults[0] : BORA_COMPATIBLE;
}

size_t bora_list_faults(const struct bora_endpoint *one, const struct bora_endpoint *other,
                        enum bora_verdict faults[BORA_MAX_FAULTS])
{
    size_t count = 0;
    if (!are_in_one_partition(one, other))
        faults[count++] = BORA_OTHER_PARTITION;
    return count + judge_in_partition(one, other, faults + count);
}

const char *bora_verdict_name(enum bora_verdict verdict)
{
    static const char *const names[] = {
        [BORA_BAD_DURABILITY] = "DURABILITY",
        [BORA_BAD_PRESENTATION] = "PRESENTATION",
        [BORA_BAD_DEADLINE] = "DEADLINE",
        [BORA_BAD_LATENCY_BUDGET] = "LATENCY_BUDGET",
        [BORA_BAD_OWNERSHIP] = "OWNERSHIP",
        [BORA_BAD_LIVELINESS] = "LIVELINESS",
        [BORA_BAD_RELIABILITY] = "RELIABILITY",
        [BORA_BAD_DESTINATION_ORDER] = "DESTINATION_ORDER",
        [BORA_BAD_REPRESENTATION] = "DATA_REPRESENTATION",
    };
    return verdict < BORA_LENGTH(names) && names[verdict] ? names[verdict] : "NONE";
}

static void print_duration(char *value, const char *before, bora_duration duration)
{
    if (duration == BORA_INFINITE)
        snprintf(value, DETAIL_SIZE, "%sinfinite", before);
    else
        snprintf(value, DETAIL_SIZE, "%s%.9g ms", before, (double)duration / BORA_MILLISECOND);
}

static void print_partitions(char *value, const struct bora_endpoint_qos *qos)
{
    size_t length = 0;
    for (const char *name = first_partition(qos); name && length < VALUE_SIZE;
         name = next_partition(qos, name))
        length += (size_t)snprintf(value + length, VALUE_SIZE - length, "%s'%s'",
                                   length ? ", " : "", name);
}

static const char *representation_names(uint32_t representations)
{
    static const char *const names[] = {"neither XCDR1 nor XCDR2", "XCDR1", "XCDR2",
                                        "XCDR1 or XCDR2"};
    return names[(representations & BORA_REPRESENTS_XCDR1 ? 1 : 0) +
                 (representations & BORA_REPRESENTS_XCDR2 ? 2 : 0)];
}

const char *bora_policy_kind(enum bora_verdict policy, const struct bora_endpoint_qos *qos)
{
    static const char *const durabilities[] = {"VOLATILE", "TRANSIENT_LOCAL", "TRANSIENT",
                                               "PERSISTENT"};
    static const char *const livelinesses[] = {"AUTOMATIC", "MANUAL_BY_PARTICIPANT",
                                               "MANUAL_BY_TOPIC"};
    static const char *const scopes[] = {"INSTANCE", "TOPIC", "GROUP"};
    switch (policy) {
    case BORA_BAD_RELIABILITY:
        return qos->reliable ? "RELIABLE" : "BEST_EFFORT";
    case BORA_BAD_DURABILITY:
        return durabilities[qos->durability];
    case BORA_BAD_PRESENTATION:
        return scopes[qos->access_scope];
    case BORA_BAD_OWNERSHIP:
        return qos->ownership ? "EXCLUSIVE" : "SHARED";
    case BORA_BAD_LIVELINESS:
        return livelinesses[qos->liveliness];
    case BORA_BAD_DESTINATION_ORDER:
        return qos->destination_order ? "BY_SOURCE_TIMESTAMP" : "BY_RECEPTION_TIMESTAMP";
    case BORA_BAD_REPRESENTATION:
        return representation_names(qos->representations);
    default:
        return "";
    }
}

/* Prints the endpoint's value for what the verdict is about, and returns the name of that. */
static const char *print_value(char *value, enum bora_verdict verdict,
                               const struct bora_endpoint *endpoint)
{
    const struct bora_endpoint_qos *qos = &endpoint->qos;
    char *after_kind = stpcpy(value, bora_policy_kind(verdict, qos));
    switch (verdict) {
    case BORA_BAD_PRESENTATION:
        snprintf(after_kind, DETAIL_SIZE, "%s%s", qos->coherent_access ? ", coherent" : "",
                 qos->ordered_access ? ", ordered" : "");
        break;
    case BORA_BAD_DEADLINE:
        print_duration(value, "", qos->deadline);
        break;
    case BORA_BAD_LATENCY_BUDGET:
        print_duration(value, "", qos->latency_budget);
        break;
    case BORA_BAD_LIVELINESS:
        print_duration(after_kind, ", lease ", qos->liveliness_lease);
        break;
    case BORA_OTHER_PARTITION:
        print_partitions(value, qos);
        return "partition";
    case BORA_OTHER_KEY:
        snprintf(value, VALUE_SIZE, "%s",
                 bora_entity_is_keyed(endpoint->guid.entity) ? "keyed" : "keyless");
        return "type";
    default:
        if (!bora_is_qos_fault(verdict))
            snprintf(value, VALUE_SIZE, "%s", endpoint->type_name);
    }
    return bora_is_qos_fault(verdict) ? bora_verdict_name(verdict) : "type";
}

void bora_explain(const struct bora_endpoint *one, const struct bora_endpoint *other, char *text,
                  size_t capacity)
{
    bora_explain_fault(bora_judge(one, other), one, other, text, capacity);
}

void bora_explain_fault(enum bora_verdict verdict, const struct bora_endpoint *one,
                        const struct bora_endpoint *other, char *text, size_t capacity)
{
    char writer[VALUE_SIZE], reader[VALUE_SIZE];
    const char *what = print_value(bora_is_writer(one) ? writer : reader, verdict, one);
    print_value(bora_is_writer(one) ? reader : writer, verdict, other);
    char why[2 * VALUE_SIZE] = "";
    if (verdict == BORA_OTHER_TYPE || verdict == BORA_UNASSIGNABLE ||
        verdict == BORA_UNVALIDATED_TYPE)
        bora_relate_types(one, other, why, sizeof why);
    if (verdict == BORA_OTHER_TYPE && !*why && bora_one_goes_by_name(one, other))
        snprintf(why, sizeof why, "Fast DDS ignores other vendors' type information");
    if (verdict == BORA_BAD_REPRESENTATION)
        snprintf(writer, sizeof writer, "%s",
                 representation_names(bora_is_writer(one) ? bora_offered_to(one, other)
                                                          : bora_offered_to(other, one)));
    if (verdict == BORA_UNASSIGNABLE)
        snprintf(text, capacity, "the reader's type %s is not assignable from the writer's %s: %s",
                 reader, writer, why);
    else if (verdict == BORA_UNVALIDATED_TYPE)
        snprintf(text, capacity, "the reader forces type validation, and %s", why);
    else if (verdict == BORA_TYPE_AWAITED)
        snprintf(text, capacity, "the types' identifiers differ, and a lookup is under way");
    else if (verdict == BORA_OTHER_PARTITION && bora_share_a_partition(&one->qos, &other->qos))
        snprintf(text, capacity,
                 "the writer's partition is %s and the reader's is %s; to Fast DDS no wildcard "
                 "matches the default partition",
                 writer, reader);
    else if (bora_is_qos_fault(verdict))
        snprintf(text, capacity,
                 "%s is incompatible: the writer offers %s and the reader requests %s", what,
                 writer, reader);
    else
        snprintf(text, capacity, "the writer's %s is %s and the reader's is %s%s%s", what, writer,
                 reader, *why ? "; names must match because " : "", why);
}
