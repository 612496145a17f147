#include "engine/discovery/compatibility.h"

#include <fnmatch.h>
#include <stdio.h>

#define VALUE_SIZE 300

static bool is_pattern(const char *name)
{
    return strpbrk(name, "*?[") != NULL;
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

static bool share_a_partition(const struct bora_endpoint_qos *a, const struct bora_endpoint_qos *b)
{
    for (const char *one = first_partition(a); one; one = next_partition(a, one))
        for (const char *other = first_partition(b); other; other = next_partition(b, other))
            if (names_match(one, other))
                return true;
    return false;
}

static enum bora_verdict judge_qos(const struct bora_endpoint_qos *offered,
                                   const struct bora_endpoint_qos *requested)
{
    if (offered->reliable < requested->reliable)
        return BORA_BAD_RELIABILITY;
    if (offered->durability < requested->durability)
        return BORA_BAD_DURABILITY;
    if (offered->access_scope < requested->access_scope ||
        offered->coherent_access < requested->coherent_access ||
        offered->ordered_access < requested->ordered_access)
        return BORA_BAD_PRESENTATION;
    if (offered->deadline > requested->deadline)
        return BORA_BAD_DEADLINE;
    if (offered->latency_budget > requested->latency_budget)
        return BORA_BAD_LATENCY_BUDGET;
    if (offered->ownership != requested->ownership)
        return BORA_BAD_OWNERSHIP;
    if (offered->liveliness < requested->liveliness ||
        offered->liveliness_lease > requested->liveliness_lease)
        return BORA_BAD_LIVELINESS;
    if (offered->destination_order < requested->destination_order)
        return BORA_BAD_DESTINATION_ORDER;
    if (!(offered->representations & requested->representations))
        return BORA_BAD_REPRESENTATION;
    return BORA_COMPATIBLE;
}

static enum bora_type_relation relate(const struct bora_endpoint *one,
                                      const struct bora_endpoint *other, char *why, size_t capacity)
{
    return bora_is_writer(one) ? one->type.system->relate(one, other, why, capacity)
                               : one->type.system->relate(other, one, why, capacity);
}

/* XTypes 7.6.3.4.2: with type information on both sides, names do not matter. */
static enum bora_verdict judge_types(const struct bora_endpoint *one,
                                     const struct bora_endpoint *other)
{
    switch (relate(one, other, NULL, 0)) {
    case BORA_TYPES_AGREE:
        return BORA_COMPATIBLE;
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
    return relate(one, other, NULL, 0) == BORA_TYPES_UNCHECKED &&
           (!capacity || relate(one, other, text, capacity) == BORA_TYPES_UNCHECKED);
}

enum bora_verdict bora_judge(const struct bora_endpoint *one, const struct bora_endpoint *other)
{
    if (!share_a_partition(&one->qos, &other->qos))
        return BORA_OTHER_PARTITION;
    enum bora_verdict verdict = judge_types(one, other);
    if (verdict != BORA_COMPATIBLE)
        return verdict;
    if (bora_entity_is_keyed(one->guid.entity) != bora_entity_is_keyed(other->guid.entity))
        return BORA_OTHER_KEY;
    return bora_is_writer(one) ? judge_qos(&one->qos, &other->qos)
                               : judge_qos(&other->qos, &one->qos);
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

static void print_duration(char *value, const char *before, int64_t duration)
{
    if (duration == BORA_INFINITE)
        snprintf(value, VALUE_SIZE, "%sinfinite", before);
    else
        snprintf(value, VALUE_SIZE, "%s%.9g ms", before, (double)duration / BORA_MILLISECOND);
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

/* Prints the endpoint's value for what the verdict is about, and returns the name of that. */
static const char *print_value(char *value, enum bora_verdict verdict,
                               const struct bora_endpoint *endpoint)
{
    static const char *const durabilities[] = {"VOLATILE", "TRANSIENT_LOCAL", "TRANSIENT",
                                               "PERSISTENT"};
    static const char *const livelinesses[] = {"AUTOMATIC, lease ", "MANUAL_BY_PARTICIPANT, lease ",
                                               "MANUAL_BY_TOPIC, lease "};
    static const char *const scopes[] = {"INSTANCE", "TOPIC", "GROUP"};
    const struct bora_endpoint_qos *qos = &endpoint->qos;
    switch (verdict) {
    case BORA_BAD_RELIABILITY:
        snprintf(value, VALUE_SIZE, "%s", qos->reliable ? "RELIABLE" : "BEST_EFFORT");
        return bora_verdict_name(verdict);
    case BORA_BAD_DURABILITY:
        snprintf(value, VALUE_SIZE, "%s", durabilities[qos->durability]);
        return bora_verdict_name(verdict);
    case BORA_BAD_PRESENTATION:
        snprintf(value, VALUE_SIZE, "%s%s%s", scopes[qos->access_scope],
                 qos->coherent_access ? ", coherent" : "", qos->ordered_access ? ", ordered" : "");
        return bora_verdict_name(verdict);
    case BORA_BAD_DEADLINE:
        print_duration(value, "", qos->deadline);
        return bora_verdict_name(verdict);
    case BORA_BAD_LATENCY_BUDGET:
        print_duration(value, "", qos->latency_budget);
        return bora_verdict_name(verdict);
    case BORA_BAD_OWNERSHIP:
        snprintf(value, VALUE_SIZE, "%s", qos->ownership ? "EXCLUSIVE" : "SHARED");
        return bora_verdict_name(verdict);
    case BORA_BAD_LIVELINESS:
        print_duration(value, livelinesses[qos->liveliness], qos->liveliness_lease);
        return bora_verdict_name(verdict);
    case BORA_BAD_DESTINATION_ORDER:
        snprintf(value, VALUE_SIZE, "BY_%s_TIMESTAMP",
                 qos->destination_order ? "SOURCE" : "RECEPTION");
        return bora_verdict_name(verdict);
    case BORA_BAD_REPRESENTATION:
        snprintf(value, VALUE_SIZE, "%s", representation_names(qos->representations));
        return bora_verdict_name(verdict);
    case BORA_OTHER_PARTITION:
        print_partitions(value, qos);
        return "partition";
    case BORA_OTHER_KEY:
        snprintf(value, VALUE_SIZE, "%s",
                 bora_entity_is_keyed(endpoint->guid.entity) ? "keyed" : "keyless");
        return "type";
    default:
        snprintf(value, VALUE_SIZE, "%s", endpoint->type_name);
        return "type";
    }
}

void bora_explain(const struct bora_endpoint *one, const struct bora_endpoint *other, char *text,
                  size_t capacity)
{
    enum bora_verdict verdict = bora_judge(one, other);
    char writer[VALUE_SIZE], reader[VALUE_SIZE];
    const char *what = print_value(bora_is_writer(one) ? writer : reader, verdict, one);
    print_value(bora_is_writer(one) ? reader : writer, verdict, other);
    char why[2 * VALUE_SIZE] = "";
    if (verdict == BORA_OTHER_TYPE || verdict == BORA_UNASSIGNABLE ||
        verdict == BORA_UNVALIDATED_TYPE)
        relate(one, other, why, sizeof why);
    if (verdict == BORA_UNASSIGNABLE)
        snprintf(text, capacity, "the reader's type %s is not assignable from the writer's %s: %s",
                 reader, writer, why);
    else if (verdict == BORA_UNVALIDATED_TYPE)
        snprintf(text, capacity, "the reader forces type validation, and %s", why);
    else if (verdict == BORA_TYPE_AWAITED)
        snprintf(text, capacity, "the types' identifiers differ, and a lookup is under way");
    else if (bora_is_qos_fault(verdict))
        snprintf(text, capacity,
                 "%s is incompatible: the writer offers %s and the reader requests %s", what,
                 writer, reader);
    else
        snprintf(text, capacity, "the writer's %s is %s and the reader's is %s%s%s", what, writer,
                 reader, *why ? "; names must match because " : "", why);
}
