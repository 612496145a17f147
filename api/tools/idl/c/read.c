/* The functions that scan and decode a struct or union. The same code writes both, so that they
 * accept the same payloads. */
#include "api/tools/idl/c/serialiser.h"

#include <inttypes.h>

static void note(struct bora_c *c, const struct bora_model_type *type,
                 const struct bora_member *member, size_t back)
{
    bora_c_line(c, "bora_cdr_note(in, at, %zu, %zu); /* %s */", bora_c_position(type, member), back,
                member->name);
}

static void scan_member(struct bora_c *c, const struct bora_model_type *type,
                        const struct bora_member *member)
{
    note(c, type, member, 0);
    bora_c_read_value(c, member->type, NULL);
}

static void get_member(struct bora_c *c, const struct bora_model_type *type,
                       const struct bora_member *member)
{
    bora_c_allocate_member(c, type, member);
    bora_c_read_value(c, member->type, bora_c_value(c, type, member));
}

static void read_member(struct bora_c *c, const struct bora_model_type *type,
                        const struct bora_member *member, enum bora_c_job job)
{
    (job == BORA_C_SCAN ? scan_member : get_member)(c, type, member);
}

/* Ends the block for a member that is present. */
static void otherwise_reset(struct bora_c *c, const struct bora_model_type *type,
                            const struct bora_member *member, enum bora_c_job job)
{
    if (job == BORA_C_GET) {
        bora_c_line(c, "} else {");
        bora_c_reset_member(c, type, member);
    }
    bora_c_line(c, "}");
}

static void read_plain_run(struct bora_c *c, const struct bora_model_type *type,
                           const struct bora_c_run *run, enum bora_c_job job)
{
    if (job == BORA_C_SCAN) {
        bora_c_try(c, "bora_cdr_skip(in, %zu, %zu)", run->alignment, run->size);
        for (size_t i = 0; i < run->count; i++)
            note(c, type, &run->first[i], run->size - (run->first[i].offset - run->first->offset));
        return;
    }
    bora_c_line(c, "BORA_TRY(bora_cdr_get(in, %zu, %s, %zu, %zu));%s", run->alignment, run->address,
                run->size, run->number_width, run->remark);
    if (run->number_width == 0) {
        bora_c_line(c, "if (in->swap) {");
        bora_c_swap_run(c, type, run);
        bora_c_line(c, "}");
    }
}

static void read_optional(struct bora_c *c, const struct bora_model_type *type,
                          const struct bora_member *member, enum bora_c_job job)
{
    const char *present = bora_c_local(c, "present");
    const char *header = bora_c_local(c, "member");
    bora_c_line(c, "bool %s = false;", present);
    if (c->parameters) {
        bora_c_line(c, "bora_cdr_member %s = {0, 0, false, false};", header);
        bora_c_try(c, "bora_cdr_open_optional(in, &%s, &%s)", header, present);
    } else {
        bora_c_try(c, "bora_cdr_get_bools(in, &%s, 1)", present);
    }
    bora_c_line(c, "if (%s) {", present);
    read_member(c, type, member, job);
    otherwise_reset(c, type, member, job);
    if (c->parameters)
        bora_c_try(c, "bora_cdr_close_member(in, &%s)", header);
}

static void read_run(struct bora_c *c, const struct bora_model_type *type,
                     const struct bora_c_run *run, enum bora_c_job job)
{
    if (run->plain) {
        read_plain_run(c, type, run, job);
    } else if (run->first->optional) {
        read_optional(c, type, run->first, job);
    } else {
        read_member(c, type, run->first, job);
    }
}

static const char *first_alignment(struct bora_c *c, const struct bora_member *member)
{
    size_t xcdr1 = bora_first_alignment(member, false), xcdr2 = bora_first_alignment(member, true);
    return xcdr1 == xcdr2 ? bora_c_format(c, "%zu", xcdr1)
                          : bora_c_format(c, "in->xcdr2 ? %zu : %zu", xcdr2, xcdr1);
}

static void read_in_order(struct bora_c *c, const struct bora_model_type *type, enum bora_c_job job)
{
    bool skippable = false; /* inside a block that a payload of only keys lacks */
    for (size_t i = 0; i < type->member_count;) {
        struct bora_c_run run = bora_c_run_at(c, type, i, job);
        const struct bora_member *first = run.first;
        if (skippable != (job == BORA_C_SCAN && !bora_is_in_key(type, first))) {
            skippable = !skippable;
            bora_c_line(c, skippable ? "if (!in->keys_only) {" : "}");
        }
        if (type->extensibility == BORA_APPENDABLE)
            bora_c_line(c, "if (bora_cdr_more(in, &scope, %s)) {", first_alignment(c, first));
        read_run(c, type, &run, job);
        if (type->extensibility == BORA_APPENDABLE)
            otherwise_reset(c, type, first, job);
        i += run.count;
    }
    bora_c_close(c, skippable);
}

/* Optional members differ between the versions. Choosing once keeps XCDR2's code straight. */
static void read_either_version(struct bora_c *c, const struct bora_model_type *type,
                                enum bora_c_job job)
{
    bora_c_line(c, "if (in->xcdr2) {");
    read_in_order(c, type, job);
    bora_c_line(c, "} else {");
    c->parameters = true;
    read_in_order(c, type, job);
    c->parameters = false;
    bora_c_line(c, "}");
}

static void read_by_id(struct bora_c *c, const struct bora_model_type *type, enum bora_c_job job)
{
    if (type->member_count)
        bora_c_line(c, "bool seen[%zu] = {false};", type->member_count);
    bora_c_line(c, "while (bora_cdr_more_members(in)) {\nbora_cdr_member member;");
    bora_c_try(c, "bora_cdr_next_member(in, &member)");
    bora_c_line(c, "switch (member.id) {");
    for (size_t i = 0; i < type->member_count; i++) {
        bora_c_line(c, "case %" PRIu32 ":\n{", type->members[i].id);
        bora_c_try(c, "!seen[%zu]", i);
        bora_c_line(c, "seen[%zu] = true;", i);
        read_member(c, type, &type->members[i], job);
        bora_c_line(c, "break;\n}");
    }
    bora_c_line(c, "default:");
    bora_c_try(c, "bora_cdr_ignore_member(in, &member)");
    bora_c_line(c, "}");
    bora_c_try(c, "bora_cdr_close_member(in, &member)");
    bora_c_line(c, "}");
    for (size_t i = 0; job == BORA_C_GET && i < type->member_count; i++) {
        bora_c_line(c, "if (!seen[%zu]) {", i);
        bora_c_reset_member(c, type, &type->members[i]);
        bora_c_line(c, "}");
    }
}

/* These two bracket the discriminator, and then the member, of a union that is mutable. Ids are not
 * checked, since the discriminator says which member follows. */
static void open_part(struct bora_c *c, const struct bora_model_type *type)
{
    if (type->extensibility == BORA_MUTABLE)
        bora_c_try(c, "bora_cdr_next_member(in, &member)");
}

static void close_part(struct bora_c *c, const struct bora_model_type *type)
{
    if (type->extensibility == BORA_MUTABLE)
        bora_c_try(c, "bora_cdr_close_member(in, &member)");
}

static void scan_branch(struct bora_c *c, const struct bora_model_type *type,
                        const struct bora_member *member)
{
    open_part(c, type);
    scan_member(c, type, member);
    close_part(c, type);
}

static void get_branch(struct bora_c *c, const struct bora_model_type *type,
                       const struct bora_member *member)
{
    open_part(c, type);
    get_member(c, type, member);
    close_part(c, type);
}

static void read_union(struct bora_c *c, const struct bora_model_type *type, enum bora_c_job job)
{
    if (type->extensibility == BORA_MUTABLE)
        bora_c_line(c, "bora_cdr_member member;");
    open_part(c, type);
    if (job == BORA_C_SCAN)
        bora_c_line(c, "bora_cdr_note(in, at, 0, 0);");
    bora_c_line(c, "%s;", bora_c_declare(c, type->element, "discriminator", false));
    bora_c_read_value(c, type->element, "discriminator");
    close_part(c, type);
    if (job == BORA_C_GET) {
        if (type->layout.heap)
            bora_c_line(c, "if (sample->_d != discriminator) {");
        bora_c_clear_union(c, type);
        bora_c_line(c, "sample->_d = discriminator;");
        bora_c_close(c, type->layout.heap);
    }
    bora_c_switch(c, type, "discriminator", job == BORA_C_SCAN ? scan_branch : get_branch);
    if (type->extensibility == BORA_MUTABLE)
        bora_c_try(c, "bora_cdr_ignore_members(in)");
}

static void read_aggregate(struct bora_c *c, const struct bora_model_type *type,
                           enum bora_c_job job)
{
    bora_c_descend(c, type, "in");
    if (type->extensibility != BORA_FINAL) {
        bora_c_line(c, "bora_cdr_scope scope;");
        bora_c_try(c, "bora_cdr_open(in, &scope)");
    }
    if (type->kind == BORA_KIND_UNION)
        read_union(c, type, job);
    else if (type->extensibility == BORA_MUTABLE)
        read_by_id(c, type, job);
    else if (bora_c_has_optional(type))
        read_either_version(c, type, job);
    else if (type->member_count)
        read_in_order(c, type, job);
    else
        bora_c_line(c, "(void)in;");
    if (type->extensibility != BORA_FINAL)
        bora_c_line(c, "bora_cdr_close(in, &scope);");
    bora_c_ascend(c, type, "in");
}

void bora_c_scan(struct bora_c *c, const struct bora_model_type *type)
{
    bool all_present = type->kind == BORA_KIND_STRUCT && type->extensibility == BORA_FINAL &&
                       type->member_count && !bora_c_has_optional(type);
    if (!all_present)
        bora_c_line(c, "bora_cdr_note_none(at, %zu);", bora_c_position_count(type));
    read_aggregate(c, type, BORA_C_SCAN);
}

void bora_c_get(struct bora_c *c, const struct bora_model_type *type)
{
    if (type->kind == BORA_KIND_STRUCT)
        bora_c_zero_padding(c, type);
    read_aggregate(c, type, BORA_C_GET);
}
