#include "api/types/payload/locate.h"

#include "api/types/model/extent.h"

void bora_plan_step(struct bora_step *step)
{
    step->delimited = bora_has_size_header(step->whole);
    if (step->whole->kind != BORA_KIND_STRUCT)
        return;
    for (const struct bora_member *member = step->whole->members;
         member < step->member && !member->optional && member->type->layout.fixed_size[0] &&
         member->type->layout.fixed_size[1];
         member++, step->fixed_count++) {
        for (size_t v = 0; v < 2; v++)
            step->fixed[v] = bora_extent_then(step->fixed[v], member->type->layout.wire[v]);
    }
}

static enum bora_presence find_in_order(bora_cdr_reader *in, const bora_cdr_scope *scope,
                                        const struct bora_step *step)
{
    const struct bora_member *member = step->whole->members;
    if (bora_cdr_skip(in, 1, step->fixed[in->xcdr2].from[(in->at + in->origin) % 8]))
        member += step->fixed_count;
    for (; member < step->member; member++) {
        if (bora_was_written(in, scope, member) && !bora_skip_member(in, member))
            return BORA_PART_ABSENT;
    }
    if (!bora_was_written(in, scope, member))
        return BORA_PART_DEFAULTED;
    bool present = true;
    if (member->optional && !bora_cdr_open_optional(in, &(bora_cdr_member){0}, &present))
        return BORA_PART_ABSENT;
    return present ? BORA_PART_PRESENT : BORA_PART_ABSENT;
}

static bool find_branch(bora_cdr_reader *in, const struct bora_step *step)
{
    const struct bora_member *selected = NULL;
    BORA_TRY(!step->member ||
             (bora_read_selection(in, step->whole, &selected) && selected == step->member));
    return step->whole->extensibility != BORA_MUTABLE ||
           bora_cdr_next_member(in, &(bora_cdr_member){0});
}

static bool find_element(bora_cdr_reader *in, const struct bora_step *step)
{
    uint32_t length = 0;
    BORA_TRY(step->whole->kind == BORA_KIND_ARRAY ||
             (bora_cdr_get_uint(in, 4, &length) && step->index < length));
    return bora_skip_elements(in, step->part, step->index);
}

enum bora_presence bora_take_step(bora_cdr_reader *in, const struct bora_step *step)
{
    const struct bora_model_type *whole = step->whole;
    bora_cdr_scope scope = {0};
    if (step->delimited && !bora_cdr_open(in, &scope))
        return BORA_PART_ABSENT;
    if (whole->kind == BORA_KIND_STRUCT && whole->extensibility == BORA_MUTABLE)
        return bora_cdr_find_member(in, step->member->id) ? BORA_PART_PRESENT : BORA_PART_DEFAULTED;
    if (whole->kind == BORA_KIND_STRUCT)
        return find_in_order(in, &scope, step);
    bool found = whole->kind == BORA_KIND_UNION ? find_branch(in, step) : find_element(in, step);
    return found ? BORA_PART_PRESENT : BORA_PART_ABSENT;
}
