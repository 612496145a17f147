/* A message's introspection table, compiled into the steps that serialise it. A nested message is
 * flattened into its parent, and numbers that lie in memory as they do on the wire form runs, which
 * are copied whole. A plan never changes, so any thread may use it. */
#pragma once

#include <bora/description.h>

#include "api/ros/core/language.h"

enum bora_ros_element {
    BORA_ROS_NUMBER,
    BORA_ROS_BOOL,
    BORA_ROS_STRING,
    BORA_ROS_WSTRING,
    BORA_ROS_MESSAGE,
};

/* One field: a single element, an array or a sequence. */
struct bora_ros_step {
    enum bora_ros_element element;
    bool sequence;
    uint32_t count;        /* of elements; for a sequence, its bound */
    uint32_t string_bound; /* both bounds may be BORA_CDR_UNBOUNDED */
    uint32_t run_steps;    /* if a run starts here, how many steps it covers; otherwise 0 */
    size_t run_size;
    size_t offset;
    size_t element_size;      /* in memory */
    unsigned whole_alignment; /* if the elements can be copied whole, that of the first; else 0 */
    struct bora_ros_plan *nested;
    const bora_ros_member *member;
};

struct bora_ros_plan {
    const struct bora_ros_language *language;
    size_t message_size;
    /* If the whole message lies in memory as on the wire, its size there; otherwise 0. */
    size_t in_place_size;
    size_t step_count;
    struct bora_ros_step *steps;
};

/* The table must outlive the plan. -ENOTSUP if a member is a long double. */
int bora_ros_plan_create(const bora_ros_members *members, const struct bora_ros_language *language,
                         struct bora_ros_plan **created);
void bora_ros_plan_delete(struct bora_ros_plan *plan);

/* The kind of a member's elements, and their size if they are primitive. */
struct bora_ros_kind {
    enum bora_kind kind;
    unsigned width;
};
struct bora_ros_kind bora_ros_kind_of(const bora_ros_member *member);

static inline bool bora_ros_is_sequence(const bora_ros_member *member)
{
    return member->is_array_ && (member->array_size_ == 0 || member->is_upper_bound_);
}
