/* Whether a writer and a reader of one topic may talk (DDS 1.4, 2.2.3), and if not, why. Pure. */
#pragma once

#include "engine/discovery/endpoint.h"

/* A policy's value is its id in the standards. */
enum bora_verdict {
    BORA_COMPATIBLE = 0,
    BORA_BAD_DURABILITY = 2,
    BORA_BAD_PRESENTATION = 3,
    BORA_BAD_DEADLINE = 4,
    BORA_BAD_LATENCY_BUDGET = 5,
    BORA_BAD_OWNERSHIP = 6,
    BORA_BAD_LIVELINESS = 8,
    BORA_BAD_RELIABILITY = 11,
    BORA_BAD_DESTINATION_ORDER = 12,
    BORA_BAD_REPRESENTATION = 23,
    BORA_OTHER_PARTITION = 100,
    BORA_OTHER_TYPE,       /* by name, which is all there is to go by */
    BORA_UNASSIGNABLE,     /* by type information */
    BORA_UNVALIDATED_TYPE, /* the reader will not go by name */
    BORA_TYPE_AWAITED,     /* no verdict until a lookup concludes */
    BORA_OTHER_KEY,
};

static inline bool bora_is_qos_fault(enum bora_verdict verdict)
{
    return verdict != BORA_COMPATIBLE && verdict < BORA_OTHER_PARTITION;
}

/* The name of the policy, for a fault of QoS. */
const char *bora_verdict_name(enum bora_verdict verdict);

/* The name of a policy's kind, such as "RELIABLE"; empty for one that is only a duration. */
const char *bora_policy_kind(enum bora_verdict policy, const struct bora_endpoint_qos *qos);

bool bora_share_a_partition(const struct bora_endpoint_qos *a, const struct bora_endpoint_qos *b);

/* The one representation that a reader is told that a writer sends. */
static inline uint32_t bora_offered_to(const struct bora_endpoint *writer,
                                       const struct bora_endpoint *reader)
{
    return writer->type.offers_xcdr1 && reader->type.vendor_traits & BORA_PEER_PREFERS_XCDR1
               ? BORA_REPRESENTS_XCDR1
               : writer->qos.representations;
}

/* Whether one's stack goes by the type's name where the other's would check the type. */
static inline bool bora_one_goes_by_name(const struct bora_endpoint *one,
                                         const struct bora_endpoint *other)
{
    return (one->type.vendor_traits ^ other->type.vendor_traits) & BORA_PEER_MATCHES_BY_NAME;
}

/* What one endpoint adds to the rules by which its type is compared with another's. */
unsigned bora_assignability_rules(const struct bora_endpoint *endpoint);

/* Compares the types of a writer and a reader, in either order, as bora_type_system's `relate`. */
enum bora_type_relation bora_relate_types(const struct bora_endpoint *one,
                                          const struct bora_endpoint *other, char *why,
                                          size_t capacity);

/* One is a writer and the other a reader, in either order. */
enum bora_verdict bora_judge(const struct bora_endpoint *one, const struct bora_endpoint *other);

#define BORA_MAX_FAULTS 12

/* All that is wrong, of which the verdict is the first. Returns how many. */
size_t bora_list_faults(const struct bora_endpoint *one, const struct bora_endpoint *other,
                        enum bora_verdict faults[BORA_MAX_FAULTS]);

/* Whether the type's name is all that a pair can be judged by. If so, `text` gets a clause that
 * says why. `capacity` may be 0. */
bool bora_is_by_name(const struct bora_endpoint *one, const struct bora_endpoint *other, char *text,
                     size_t capacity);

/* A clause that names what differs and both values. It quotes the endpoints' names unescaped. */
void bora_explain(const struct bora_endpoint *one, const struct bora_endpoint *other, char *text,
                  size_t capacity);

/* The same for any of the pair's faults. */
void bora_explain_fault(enum bora_verdict verdict, const struct bora_endpoint *one,
                        const struct bora_endpoint *other, char *text, size_t capacity);
