/* The function that measures and encodes a sample. */
#include "api/tools/idl/backend/serialiser.h"

#include <inttypes.h>

const char *bora_gen_put_open(struct bora_generator *g, bool delimited)
{
    if (!delimited)
        return NULL;
    const char *start = bora_gen_local(g, "start");
    bora_gen_line(g, "size_t %s = bora_cdr_put_open(out);", start);
    return start;
}

void bora_gen_put_close(struct bora_generator *g, const char *start)
{
    if (start)
        bora_gen_line(g, "bora_cdr_put_close(out, %s);", start);
}

static void put_collection(struct bora_generator *g, const struct bora_model_type *type,
                           const char *value)
{
    struct bora_gen_contents contents =
        bora_gen_contents(g, type, value, g->language->length(g, value));
    const struct bora_layout *element = &contents.element->layout;
    const char *start = bora_gen_put_open(g, bora_is_delimited(type));
    if (type->kind == BORA_KIND_SEQUENCE) {
        bora_gen_try(g, "bora_cdr_put_length(out, %s, %s)", contents.count,
                     bora_gen_bound(g, type));
        if (!contents.plain && g->language->buffer_may_be_null)
            bora_gen_try(g, "%s || !%s", contents.buffer, contents.count);
    }
    if (contents.plain) {
        bora_gen_try(g, "bora_cdr_put_elements(out, %zu, %s, %s)", element->alignment,
                     contents.buffer, contents.size);
    } else if (contents.element->kind == BORA_KIND_BOOL) {
        bora_gen_try(g, "bora_cdr_put_bools(out, %s, %s)", contents.buffer, contents.count);
    } else {
        unsigned braces;
        bora_gen_put_value(g, contents.element,
                           bora_gen_loop(g, type, value, contents.count, &braces));
        bora_gen_close(g, braces);
    }
    bora_gen_put_close(g, start);
}

void bora_gen_put_value(struct bora_generator *g, const struct bora_model_type *type,
                        const char *value)
{
    type = bora_resolve(type);
    const char *address = bora_gen_address(g, value);
    if (type->layout.plain)
        bora_gen_line(g, "bora_cdr_put(out, %zu, %s, %zu);", type->layout.alignment, address,
                      type->layout.size);
    else if (type->kind == BORA_KIND_BOOL)
        bora_gen_try(g, "bora_cdr_put_bools(out, %s, 1)", address);
    else if (type->kind == BORA_KIND_WCHAR)
        bora_gen_try(g, "bora_cdr_put_wchar(out, %zu, %s)", type->width, value);
    else if (type->kind == BORA_KIND_FLOAT128)
        bora_gen_try(g, "bora_cdr_put_long_double(out, %s)", address);
    else if (type->kind == BORA_KIND_ENUM)
        bora_gen_try(g, "bora_cdr_put_enum(out, %zu, %s, %s)", type->width, address,
                     bora_gen_call(g, BORA_GEN_VALID, type));
    else if (type->kind == BORA_KIND_STRING)
        bora_gen_try(g, "bora_cdr_put_string(out, %s, %s)", value, bora_gen_bound(g, type));
    else if (type->kind == BORA_KIND_WSTRING)
        bora_gen_try(g, "bora_cdr_put_wstring(out, %s, %s, %zu)", value, bora_gen_bound(g, type),
                     type->width);
    else if (bora_is_collection(type))
        put_collection(g, type, value);
    else
        bora_gen_try(g, "%s(out, %s)", bora_gen_call(g, BORA_GEN_PUT, type), address);
}

/* The shortest way to give a mutable member's size (XTypes 7.4.3.4.2): codes 0 to 3 are sizes, 5 to
 * 7 reuse the length that the value starts with, and 4 adds a word for it. */
static unsigned length_code(const struct bora_model_type *type)
{
    type = bora_resolve(type);
    if (bora_is_string(type))
        return type->width == 4 ? 6 : 5;
    if (type->width)
        return (unsigned)__builtin_ctzl(type->width); /* a long double's is 4, as it must be */
    if (bora_is_collection(type) && bora_is_delimited(type))
        return 5;
    if (type->kind != BORA_KIND_SEQUENCE)
        return 4;
    size_t width = bora_resolve(type->element)->width;
    return width == 1 ? 5 : width == 4 ? 6 : width == 8 ? 7 : 4;
}

static const char *flagged_id(struct bora_generator *g, const struct bora_member *member)
{
    return bora_gen_format(g, "%s%" PRIu32,
                           bora_must_understand(member) ? "BORA_CDR_MUST_UNDERSTAND | " : "",
                           member->id);
}

static const char *open_parameter(struct bora_generator *g, const struct bora_member *member,
                                  const char *least)
{
    const char *header = bora_gen_local(g, "start");
    bora_gen_line(g, "bora_cdr_open_header %s = bora_cdr_put_parameter(out, %s, %s);", header,
                  flagged_id(g, member), least);
    return header;
}

static void put_member_value(struct bora_generator *g, const struct bora_model_type *owner,
                             const struct bora_member *member)
{
    bora_gen_put_value(g, member->type, g->language->value(g, owner, member));
}

/* How many bytes a member of `sample` is sure to take, if it is present. */
static const char *least_size(struct bora_generator *g, const struct bora_model_type *owner,
                              const struct bora_member *member)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    if (type->kind != BORA_KIND_SEQUENCE)
        return bora_gen_format(g, "%" PRIu64, type->layout.min_wire_size);
    return bora_gen_format(g, "(size_t)%s * %" PRIu64,
                           g->language->length(g, g->language->value(g, owner, member)),
                           type->element->layout.min_wire_size);
}

void bora_gen_put_framed(struct bora_generator *g, const struct bora_model_type *owner,
                         const struct bora_member *member, bora_gen_member_writer *write)
{
    if (owner->extensibility != BORA_MUTABLE) {
        write(g, owner, member);
    } else if (g->parameters) {
        const char *header = open_parameter(
            g, member, write == put_member_value ? least_size(g, owner, member) : "0");
        write(g, owner, member);
        bora_gen_line(g, "bora_cdr_end_parameter(out, %s);", header);
    } else {
        unsigned code = length_code(member->type);
        bora_gen_line(g, "bora_cdr_put_uint(out, 4, BORA_CDR_LENGTH_CODE(%u) | %s);", code,
                      flagged_id(g, member));
        const char *start = bora_gen_put_open(g, code == 4);
        write(g, owner, member);
        bora_gen_put_close(g, start);
    }
}

static void put_member(struct bora_generator *g, const struct bora_model_type *owner,
                       const struct bora_member *member)
{
    const char *pointer = g->language->pointer(g, owner, member);
    bool says_if_present = member->optional && owner->extensibility != BORA_MUTABLE;
    const char *header = NULL;
    if (says_if_present && g->parameters)
        header = open_parameter(
            g, member, bora_gen_format(g, "%s ? %s : 0", pointer, least_size(g, owner, member)));
    else if (says_if_present)
        bora_gen_line(g, "bora_cdr_put_uint(out, 1, %s != NULL);", pointer);
    if (member->optional)
        bora_gen_line(g, "if (%s) {", pointer);
    else if (pointer)
        bora_gen_try(g, "%s", pointer);
    bora_gen_put_framed(g, owner, member, put_member_value);
    bora_gen_close(g, member->optional);
    if (header)
        bora_gen_line(g, "bora_cdr_end_optional(out, %s, %s != NULL);", header, pointer);
}

static void put_members(struct bora_generator *g, const struct bora_model_type *type)
{
    if (type->member_count == 0)
        bora_gen_line(g, "(void)out;\n(void)sample;");
    for (size_t i = 0; i < type->member_count;) {
        struct bora_gen_run run = bora_gen_run_at(g, type, i, BORA_GEN_PUT);
        if (run.count > 1)
            bora_gen_line(g, "bora_cdr_put(out, %zu, %s, %zu);%s", run.alignment, run.address,
                          run.size, run.remark);
        else
            put_member(g, type, run.first);
        i += run.count;
    }
}

static void put_discriminator(struct bora_generator *g, const struct bora_model_type *owner,
                              const struct bora_member *member)
{
    (void)owner;
    bora_gen_put_value(g, member->type, g->language->discriminator);
}

static void put_selection(struct bora_generator *g, const struct bora_model_type *type)
{
    struct bora_member discriminator = bora_discriminator_of(type);
    bora_gen_put_framed(g, type, &discriminator, put_discriminator);
    bora_gen_switch(g, type, g->language->discriminator, put_member);
}

void bora_gen_put_aggregate(struct bora_generator *g, const struct bora_model_type *type,
                            void (*members)(struct bora_generator *,
                                            const struct bora_model_type *))
{
    bool has_headers = type->extensibility == BORA_MUTABLE || bora_gen_has_optional(type);
    if (has_headers)
        bora_gen_line(g, "if (out->xcdr2) {");
    const char *start = bora_gen_put_open(g, type->extensibility != BORA_FINAL);
    members(g, type);
    bora_gen_put_close(g, start);
    if (!has_headers)
        return;
    bora_gen_line(g, "} else {");
    g->parameters = true;
    members(g, type);
    g->parameters = false;
    if (type->extensibility == BORA_MUTABLE)
        bora_gen_line(g, "bora_cdr_put_sentinel(out);");
    bora_gen_line(g, "}");
}

void bora_gen_put(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_descend(g, type, "out");
    bora_gen_put_aggregate(g, type, type->kind == BORA_KIND_UNION ? put_selection : put_members);
    bora_gen_ascend(g, type, "out");
}
