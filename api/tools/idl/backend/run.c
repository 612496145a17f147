/* Which parts of a value are handled together. */
#include "api/tools/idl/backend/serialiser.h"

#include <inttypes.h>

#include "api/types/model/layout.h"

/* A payload may hold only keys, so a scan must look inside a struct that is one. */
static bool is_plain(const struct bora_model_type *type, const struct bora_member *member,
                     enum bora_gen_job job)
{
    bool in_key = type->key_count && bora_is_in_key(type, member);
    return bora_is_plain_member(member) &&
           !(job == BORA_GEN_SCAN && in_key && bora_is_aggregate(bora_resolve(member->type)));
}

struct bora_gen_run bora_gen_run_at(struct bora_generator *g, const struct bora_model_type *type,
                                    size_t index, enum bora_gen_job job)
{
    const struct bora_member *first = &type->members[index];
    const struct bora_layout *layout = &first->type->layout;
    struct bora_gen_run run = {
        .first = first,
        .count = 1,
        .plain = is_plain(type, first, job),
        .size = layout->size,
        .alignment = layout->alignment,
        .number_width = layout->number_width,
        .address = bora_gen_format(g, "&%s", bora_gen_field(g, type, first)),
        .remark = "",
    };
    /* A writer's appendable struct may end after any member. */
    bool joins = type->extensibility == BORA_FINAL ||
                 (type->extensibility == BORA_APPENDABLE && job == BORA_GEN_PUT);
    for (; run.plain && joins && index + run.count < type->member_count; run.count++) {
        const struct bora_member *next = first + run.count;
        if (!is_plain(type, next, job) || !bora_continues_run(first, next, run.size) ||
            (job == BORA_GEN_SCAN && next->key != first->key))
            break;
        run.size += next->type->layout.size;
        if (next->type->layout.number_width != run.number_width)
            run.number_width = 0;
    }
    if (run.count > 1) {
        run.address =
            bora_gen_format(g, "BORA_CDR_FROM(sample, %s)", g->language->path(g, type, first));
        run.remark = bora_gen_format(g, " /* %s to %s */", first->name, first[run.count - 1].name);
    }
    return run;
}

struct bora_gen_contents bora_gen_contents(struct bora_generator *g,
                                           const struct bora_model_type *collection,
                                           const char *value, const char *length)
{
    struct bora_gen_contents contents = {
        .element = bora_element_of(collection),
        .buffer = value ? g->language->buffer(g, collection, value) : "NULL",
        .count = length,
    };
    size_t size = contents.element->layout.size;
    contents.plain = contents.element->layout.plain && contents.buffer;
    if (collection->kind == BORA_KIND_ARRAY) {
        uint64_t count;
        bora_flatten(collection, &count);
        contents.count = bora_gen_format(g, "%" PRIu64, count);
        contents.size = bora_gen_format(g, "%zu", collection->layout.size);
    } else {
        contents.size = size == 1 ? length : bora_gen_format(g, "(size_t)%s * %zu", length, size);
    }
    return contents;
}

bool bora_gen_has_optional(const struct bora_model_type *type)
{
    for (size_t i = 0; i < type->member_count; i++) {
        if (type->members[i].optional)
            return true;
    }
    return false;
}

size_t bora_gen_position_count(const struct bora_model_type *type)
{
    return type->member_count + (type->kind == BORA_KIND_UNION || type->member_count == 0);
}

size_t bora_gen_position(const struct bora_model_type *type, const struct bora_member *member)
{
    return (size_t)(member - type->members) + (type->kind == BORA_KIND_UNION);
}
