/* The functions that scan and decode a struct or union. The same code writes both, so that they
 * accept the same payloads. */
#include "api/tools/idl/backend/serialiser.h"

#include <inttypes.h>

static void note(struct bora_generator *g, const struct bora_model_type *type,
                 const struct bora_member *member, size_t back)
{
    bora_gen_line(g, "bora_cdr_note(in, at, %zu, %zu); /* %s */", bora_gen_position(type, member),
                  back, member->name);
}

static void scan_member(struct bora_generator *g, const struct bora_model_type *type,
                        const struct bora_member *member)
{
    note(g, type, member, 0);
    bora_gen_read_value(g, member->type, NULL);
}

static void get_member(struct bora_generator *g, const struct bora_model_type *type,
                       const struct bora_member *member)
{
    g->language->allocate_member(g, type, member);
    bora_gen_read_value(g, member->type, g->language->value(g, type, member));
}

static void read_member(struct bora_generator *g, const struct bora_model_type *type,
                        const struct bora_member *member, enum bora_gen_job job)
{
    (job == BORA_GEN_SCAN ? scan_member : get_member)(g, type, member);
}

/* Ends the block for a member that is present. */
static void otherwise_reset(struct bora_generator *g, const struct bora_model_type *type,
                            const struct bora_member *member, enum bora_gen_job job)
{
    if (job == BORA_GEN_GET) {
        bora_gen_line(g, "} else {");
        bora_gen_reset_member(g, type, member);
    }
    bora_gen_line(g, "}");
}

static void read_plain_run(struct bora_generator *g, const struct bora_model_type *type,
                           const struct bora_gen_run *run, enum bora_gen_job job)
{
    if (job == BORA_GEN_SCAN) {
        bora_gen_try(g, "bora_cdr_skip(in, %zu, %zu)", run->alignment, run->size);
        for (size_t i = 0; i < run->count; i++)
            note(g, type, &run->first[i], run->size - (run->first[i].offset - run->first->offset));
        return;
    }
    bora_gen_line(g, "BORA_TRY(bora_cdr_get(in, %zu, %s, %zu, %zu));%s", run->alignment,
                  run->address, run->size, run->number_width, run->remark);
    if (run->number_width == 0) {
        bora_gen_line(g, "if (in->swap) {");
        bora_gen_swap_run(g, type, run);
        bora_gen_line(g, "}");
    }
}

static void read_optional(struct bora_generator *g, const struct bora_model_type *type,
                          const struct bora_member *member, enum bora_gen_job job)
{
    const char *present = bora_gen_local(g, "present");
    const char *header = bora_gen_local(g, "member");
    bora_gen_line(g, "bool %s = false;", present);
    if (g->parameters) {
        bora_gen_line(g, "bora_cdr_member %s = {0, 0, false, false};", header);
        bora_gen_try(g, "bora_cdr_open_optional(in, &%s, &%s)", header, present);
    } else {
        bora_gen_try(g, "bora_cdr_get_bools(in, &%s, 1)", present);
    }
    bora_gen_line(g, "if (%s) {", present);
    read_member(g, type, member, job);
    otherwise_reset(g, type, member, job);
    if (g->parameters)
        bora_gen_try(g, "bora_cdr_close_member(in, &%s)", header);
}

static void read_run(struct bora_generator *g, const struct bora_model_type *type,
                     const struct bora_gen_run *run, enum bora_gen_job job)
{
    if (run->plain) {
        read_plain_run(g, type, run, job);
    } else if (run->first->optional) {
        read_optional(g, type, run->first, job);
    } else {
        read_member(g, type, run->first, job);
    }
}

static const char *first_alignment(struct bora_generator *g, const struct bora_member *member)
{
    size_t xcdr1 = bora_first_alignment(member, false), xcdr2 = bora_first_alignment(member, true);
    return xcdr1 == xcdr2 ? bora_gen_format(g, "%zu", xcdr1)
                          : bora_gen_format(g, "in->xcdr2 ? %zu : %zu", xcdr2, xcdr1);
}

static void read_in_order(struct bora_generator *g, const struct bora_model_type *type,
                          enum bora_gen_job job)
{
    bool skippable = false; /* inside a block that a payload of only keys lacks */
    for (size_t i = 0; i < type->member_count;) {
        struct bora_gen_run run = bora_gen_run_at(g, type, i, job);
        const struct bora_member *first = run.first;
        if (skippable != (job == BORA_GEN_SCAN && !bora_is_in_key(type, first))) {
            skippable = !skippable;
            bora_gen_line(g, skippable ? "if (!in->keys_only) {" : "}");
        }
        if (type->extensibility == BORA_APPENDABLE)
            bora_gen_line(g, "if (bora_cdr_more(in, &scope, %s)) {", first_alignment(g, first));
        read_run(g, type, &run, job);
        if (type->extensibility == BORA_APPENDABLE)
            otherwise_reset(g, type, first, job);
        i += run.count;
    }
    bora_gen_close(g, skippable);
}

/* Optional members differ between the versions. Choosing once keeps XCDR2's code straight. */
static void read_either_version(struct bora_generator *g, const struct bora_model_type *type,
                                enum bora_gen_job job)
{
    bora_gen_line(g, "if (in->xcdr2) {");
    read_in_order(g, type, job);
    bora_gen_line(g, "} else {");
    g->parameters = true;
    read_in_order(g, type, job);
    g->parameters = false;
    bora_gen_line(g, "}");
}

static void read_by_id(struct bora_generator *g, const struct bora_model_type *type,
                       enum bora_gen_job job)
{
    if (type->member_count)
        bora_gen_line(g, "bool seen[%zu] = {false};", type->member_count);
    bora_gen_line(g, "while (bora_cdr_more_members(in)) {\nbora_cdr_member member;");
    bora_gen_try(g, "bora_cdr_next_member(in, &member)");
    bora_gen_line(g, "switch (member.id) {");
    for (size_t i = 0; i < type->member_count; i++) {
        bora_gen_line(g, "case %" PRIu32 ":\n{", type->members[i].id);
        bora_gen_try(g, "!seen[%zu]", i);
        bora_gen_line(g, "seen[%zu] = true;", i);
        read_member(g, type, &type->members[i], job);
        bora_gen_line(g, "break;\n}");
    }
    bora_gen_line(g, "default:");
    bora_gen_try(g, "bora_cdr_ignore_member(in, &member)");
    bora_gen_line(g, "}");
    bora_gen_try(g, "bora_cdr_close_member(in, &member)");
    bora_gen_line(g, "}");
    for (size_t i = 0; job == BORA_GEN_GET && i < type->member_count; i++) {
        bora_gen_line(g, "if (!seen[%zu]) {", i);
        bora_gen_reset_member(g, type, &type->members[i]);
        bora_gen_line(g, "}");
    }
}

/* These two bracket the discriminator, and then the member, of a union that is mutable. Ids are not
 * checked, since the discriminator says which member follows. */
static void open_part(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->extensibility == BORA_MUTABLE)
        bora_gen_try(g, "bora_cdr_next_member(in, &member)");
}

static void close_part(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->extensibility == BORA_MUTABLE)
        bora_gen_try(g, "bora_cdr_close_member(in, &member)");
}

static void scan_branch(struct bora_generator *g, const struct bora_model_type *type,
                        const struct bora_member *member)
{
    open_part(g, type);
    scan_member(g, type, member);
    close_part(g, type);
}

static void get_branch(struct bora_generator *g, const struct bora_model_type *type,
                       const struct bora_member *member)
{
    open_part(g, type);
    get_member(g, type, member);
    close_part(g, type);
}

static void read_union(struct bora_generator *g, const struct bora_model_type *type,
                       enum bora_gen_job job)
{
    if (type->extensibility == BORA_MUTABLE)
        bora_gen_line(g, "bora_cdr_member member;");
    open_part(g, type);
    if (job == BORA_GEN_SCAN)
        bora_gen_line(g, "bora_cdr_note(in, at, 0, 0);");
    bora_gen_line(g, "%s;", g->language->declare(g, type->element, "discriminator"));
    bora_gen_read_value(g, type->element, "discriminator");
    close_part(g, type);
    if (job == BORA_GEN_GET)
        g->language->select(g, type, "discriminator", true);
    bora_gen_switch(g, type, "discriminator", job == BORA_GEN_SCAN ? scan_branch : get_branch);
    if (type->extensibility == BORA_MUTABLE)
        bora_gen_try(g, "bora_cdr_ignore_members(in)");
}

static void read_aggregate(struct bora_generator *g, const struct bora_model_type *type,
                           enum bora_gen_job job)
{
    bora_gen_descend(g, type, "in");
    if (type->extensibility != BORA_FINAL) {
        bora_gen_line(g, "bora_cdr_scope scope;");
        bora_gen_try(g, "bora_cdr_open(in, &scope)");
    }
    if (type->kind == BORA_KIND_UNION)
        read_union(g, type, job);
    else if (type->extensibility == BORA_MUTABLE)
        read_by_id(g, type, job);
    else if (bora_gen_has_optional(type))
        read_either_version(g, type, job);
    else if (type->member_count)
        read_in_order(g, type, job);
    else
        bora_gen_line(g, "(void)in;");
    if (type->extensibility != BORA_FINAL)
        bora_gen_line(g, "bora_cdr_close(in, &scope);");
    bora_gen_ascend(g, type, "in");
}

void bora_gen_scan(struct bora_generator *g, const struct bora_model_type *type)
{
    bool all_present = type->kind == BORA_KIND_STRUCT && type->extensibility == BORA_FINAL &&
                       type->member_count && !bora_gen_has_optional(type);
    if (!all_present)
        bora_gen_line(g, "bora_cdr_note_none(at, %zu);", bora_gen_position_count(type));
    read_aggregate(g, type, BORA_GEN_SCAN);
}

void bora_gen_get(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->kind == BORA_KIND_STRUCT && g->language->zero_padding)
        g->language->zero_padding(g, type);
    else if (type->member_count == 0)
        bora_gen_line(g, "(void)sample;");
    read_aggregate(g, type, BORA_GEN_GET);
}
