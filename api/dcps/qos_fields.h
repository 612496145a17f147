/* What each field of bora_qos applies to, and how one QoS inherits from another (DDS 1.4, 2.2.3).
 * Any thread. A failure is a negative errno, and sets bora_last_error(). */
#pragma once

#include "api/dcps/entity.h"

/* -EINVAL if a field is set that this kind of entity does not have, or if attached data is too
 * long. An endpoint that is `in_group` has none of its group's. */
int bora_check_qos_fields(const bora_qos *qos, enum bora_dcps_kind kind, bool in_group);

/* -EPERM, naming the policy, if the two differ in one that is fixed. */
int bora_check_fixed_policies(const bora_qos *before, const bora_qos *after,
                              enum bora_dcps_kind kind);

/* The name of a policy in which the two differ, or NULL. */
const char *bora_qos_difference(const bora_qos *one, const bora_qos *other,
                                enum bora_dcps_kind kind);

/* Gives each zeroed field that the kind has the value that it has in `from`, which may be NULL. */
void bora_inherit_qos(bora_qos *qos, const bora_qos *from, enum bora_dcps_kind kind);

/* Overwrites the fields that both kinds have. */
void bora_copy_shared_policies(bora_qos *qos, enum bora_dcps_kind kind, const bora_qos *from,
                               enum bora_dcps_kind from_kind);

/* Zeroes the fields that have no effect beside the others, except those that are set in `kept`.
 * The standard allows such fields, but an endpoint's checks take them for mistakes. */
void bora_drop_idle_fields(bora_qos *qos, const bora_qos *kept);

/* Returns the QoS with its defaults spelt out, and `exact`. */
bora_qos bora_fill_defaults(bora_qos qos, enum bora_dcps_kind kind);

/* The copy and all that it points to are one allocation. NULL if memory is short. */
bora_qos *bora_clone_qos(const bora_qos *qos);
