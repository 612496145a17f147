#include "api/ros/core/plan.h"

#include <bora/cdr/base.h>
#include <rosidl_typesupport_introspection_c/field_types.h>
#include <stdlib.h>

#include "api/ros/core/error.h"

#define ROS(name) rosidl_typesupport_introspection_c__ROS_TYPE_##name

struct bora_ros_kind bora_ros_kind_of(const bora_ros_member *member)
{
    static const struct bora_ros_kind kinds[] = {
        [ROS(FLOAT)] = {BORA_KIND_FLOAT32, 4},     [ROS(DOUBLE)] = {BORA_KIND_FLOAT64, 8},
        [ROS(LONG_DOUBLE)] = {BORA_KIND_FLOAT128}, [ROS(CHAR)] = {BORA_KIND_CHAR, 1},
        [ROS(WCHAR)] = {BORA_KIND_WCHAR, 2},       [ROS(BOOLEAN)] = {BORA_KIND_BOOL, 1},
        [ROS(OCTET)] = {BORA_KIND_OCTET, 1},       [ROS(UINT8)] = {BORA_KIND_UINT8, 1},
        [ROS(INT8)] = {BORA_KIND_INT8, 1},         [ROS(UINT16)] = {BORA_KIND_UINT16, 2},
        [ROS(INT16)] = {BORA_KIND_INT16, 2},       [ROS(UINT32)] = {BORA_KIND_UINT32, 4},
        [ROS(INT32)] = {BORA_KIND_INT32, 4},       [ROS(UINT64)] = {BORA_KIND_UINT64, 8},
        [ROS(INT64)] = {BORA_KIND_INT64, 8},       [ROS(STRING)] = {BORA_KIND_STRING},
        [ROS(WSTRING)] = {BORA_KIND_WSTRING},      [ROS(MESSAGE)] = {BORA_KIND_STRUCT},
    };
    return kinds[member->type_id_];
}

static uint32_t bound_of(size_t bound)
{
    return bound ? (uint32_t)bound : BORA_CDR_UNBOUNDED;
}

/* Messages can be copied whole if each is one run, which ends aligned for the next. */
static unsigned whole_alignment_of(const struct bora_ros_plan *plan)
{
    const struct bora_ros_step *first = plan->steps;
    bool whole = plan->step_count && first->run_size == plan->message_size &&
                 first->run_size % first->whole_alignment == 0;
    return whole ? first->whole_alignment : 0;
}

static int set_element(struct bora_ros_step *step, const struct bora_ros_language *language)
{
    struct bora_ros_kind kind = bora_ros_kind_of(step->member);
    step->element_size = kind.width;
    switch (kind.kind) {
    case BORA_KIND_FLOAT128:
        return bora_ros_fail(-ENOTSUP, "%s is a long double, which ROS 2 has no wire form for",
                             step->member->name_);
    case BORA_KIND_BOOL:
        step->element = BORA_ROS_BOOL;
        return 0;
    case BORA_KIND_STRING:
        step->element = BORA_ROS_STRING;
        step->element_size = language->string_size;
        return 0;
    case BORA_KIND_WSTRING:
        step->element = BORA_ROS_WSTRING;
        step->element_size = language->wstring_size;
        return 0;
    case BORA_KIND_STRUCT:
        step->element = BORA_ROS_MESSAGE;
        int result = bora_ros_plan_create(step->member->members_->data, language, &step->nested);
        if (step->nested) {
            step->element_size = step->nested->message_size;
            step->whole_alignment = whole_alignment_of(step->nested);
        }
        return result;
    default:
        step->element = BORA_ROS_NUMBER;
        step->whole_alignment = kind.width;
        return 0;
    }
}

static int add_steps(struct bora_ros_plan *plan, const bora_ros_members *members, size_t base)
{
    int result = 0;
    for (uint32_t i = 0; i < members->member_count_ && result == 0; i++) {
        const bora_ros_member *member = &members->members_[i];
        if (member->type_id_ == ROS(MESSAGE) && !member->is_array_) {
            result = add_steps(plan, member->members_->data, base + member->offset_);
            continue;
        }
        struct bora_ros_step *steps =
            reallocarray(plan->steps, plan->step_count + 1, sizeof *steps);
        if (!steps)
            return bora_ros_out_of_memory();
        plan->steps = steps;
        struct bora_ros_step *step = &steps[plan->step_count++];
        *step = (struct bora_ros_step){
            .sequence = bora_ros_is_sequence(member),
            .count = member->is_array_ ? bound_of(member->array_size_) : 1,
            .string_bound = bound_of(member->string_upper_bound_),
            .offset = base + member->offset_,
            .member = member,
        };
        result = set_element(step, plan->language);
    }
    return result;
}

/* A field joins a run if it needs no padding wherever the run starts, and has none in memory. */
static void find_runs(struct bora_ros_plan *plan)
{
    struct bora_ros_step *run = NULL;
    for (size_t i = 0; i < plan->step_count; i++) {
        struct bora_ros_step *step = &plan->steps[i];
        if (step->sequence || !step->whole_alignment) {
            run = NULL;
            continue;
        }
        if (!run || step->whole_alignment > run->whole_alignment ||
            run->run_size % step->whole_alignment || step->offset != run->offset + run->run_size)
            run = step;
        run->run_steps++;
        run->run_size += step->count * step->element_size;
    }
}

static size_t in_place_size_of(const struct bora_ros_plan *plan)
{
    size_t at = 0;
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct bora_ros_step *step = &plan->steps[i];
        unsigned alignment = step->element == BORA_ROS_BOOL ? 1 : step->whole_alignment;
        if (step->sequence || !alignment || step->offset != bora_cdr_align(at, alignment, false))
            return 0;
        at = step->offset + step->count * step->element_size;
    }
    return at;
}

int bora_ros_plan_create(const bora_ros_members *members, const struct bora_ros_language *language,
                         struct bora_ros_plan **created)
{
    *created = NULL;
    struct bora_ros_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return bora_ros_out_of_memory();
    plan->language = language;
    plan->message_size = members->size_of_;
    int result = add_steps(plan, members, 0);
    if (result < 0) {
        bora_ros_plan_delete(plan);
        return result;
    }
    find_runs(plan);
    plan->in_place_size = in_place_size_of(plan);
    *created = plan;
    return 0;
}

void bora_ros_plan_delete(struct bora_ros_plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->step_count; i++)
        bora_ros_plan_delete(plan->steps[i].nested);
    free(plan->steps);
    free(plan);
}
