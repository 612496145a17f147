/* Which parts of a value are handled together. */
#include "api/tools/idl/c/serialiser.h"

#include <inttypes.h>

#include "api/types/model/layout.h"

/* A payload may hold only keys, so a scan must look inside a struct that is one. */
static bool is_plain(const struct bora_model_type *type, const struct bora_member *member,
                     enum bora_c_job job)
{
    bool in_key = type->key_count && bora_is_in_key(type, member);
    return bora_is_plain_member(member) &&
           !(job == BORA_C_SCAN && in_key && bora_is_aggregate(bora_resolve(member->type)));
}

struct bora_c_run bora_c_run_at(struct bora_c *c, const struct bora_model_type *type, size_t index,
                                enum bora_c_job job)
{
    const struct bora_member *first = &type->members[index];
    const struct bora_layout *layout = &first->type->layout;
    struct bora_c_run run = {
        .first = first,
        .count = 1,
        .plain = is_plain(type, first, job),
        .size = layout->size,
        .alignment = layout->alignment,
        .number_width = layout->number_width,
        .address = bora_c_format(c, "&%s", bora_c_field(c, type, first)),
        .remark = "",
    };
    /* A writer's appendable struct may end after any member. */
    bool joins = type->extensibility == BORA_FINAL ||
                 (type->extensibility == BORA_APPENDABLE && job == BORA_C_PUT);
    for (; run.plain && joins && index + run.count < type->member_count; run.count++) {
        const struct bora_member *next = first + run.count;
        if (!is_plain(type, next, job) || !bora_continues_run(first, next, run.size) ||
            (job == BORA_C_SCAN && next->key != first->key))
            break;
        run.size += next->type->layout.size;
        if (next->type->layout.number_width != run.number_width)
            run.number_width = 0;
    }
    if (run.count > 1) {
        run.address = bora_c_format(c, "BORA_CDR_FROM(sample, %s)", bora_c_path(c, type, first));
        run.remark = bora_c_format(c, " /* %s to %s */", first->name, first[run.count - 1].name);
    }
    return run;
}

struct bora_c_contents bora_c_contents(struct bora_c *c, const struct bora_model_type *collection,
                                       const char *value, const char *length)
{
    if (collection->kind == BORA_KIND_ARRAY) {
        uint64_t count;
        const struct bora_model_type *element = bora_flatten(collection, &count);
        return (struct bora_c_contents){element, value ? value : "NULL",
                                        bora_c_format(c, "%" PRIu64, count),
                                        bora_c_format(c, "%zu", collection->layout.size)};
    }
    const struct bora_model_type *element = bora_resolve(collection->element);
    size_t size = element->layout.size;
    return (struct bora_c_contents){
        element,
        value ? bora_c_format(c, "%s._buffer", value) : "NULL",
        length,
        size == 1 ? length : bora_c_format(c, "(size_t)%s * %zu", length, size),
    };
}

bool bora_c_has_optional(const struct bora_model_type *type)
{
    for (size_t i = 0; i < type->member_count; i++) {
        if (type->members[i].optional)
            return true;
    }
    return false;
}

size_t bora_c_position_count(const struct bora_model_type *type)
{
    return type->member_count + (type->kind == BORA_KIND_UNION || type->member_count == 0);
}

size_t bora_c_position(const struct bora_model_type *type, const struct bora_member *member)
{
    return (size_t)(member - type->members) + (type->kind == BORA_KIND_UNION);
}
