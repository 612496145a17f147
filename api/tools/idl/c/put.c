/* The function that measures and encodes a sample. */
#include "api/tools/idl/c/serialiser.h"

#include <inttypes.h>

const char *bora_c_put_open(struct bora_c *c, bool delimited)
{
    if (!delimited)
        return NULL;
    const char *start = bora_c_local(c, "start");
    bora_c_line(c, "size_t %s = bora_cdr_put_open(out);", start);
    return start;
}

void bora_c_put_close(struct bora_c *c, const char *start)
{
    if (start)
        bora_c_line(c, "bora_cdr_put_close(out, %s);", start);
}

static void put_collection(struct bora_c *c, const struct bora_model_type *type, const char *value)
{
    struct bora_c_contents contents =
        bora_c_contents(c, type, value, bora_c_format(c, "%s._length", value));
    const struct bora_layout *element = &contents.element->layout;
    const char *start = bora_c_put_open(c, bora_is_delimited(type));
    if (type->kind == BORA_KIND_SEQUENCE) {
        bora_c_try(c, "bora_cdr_put_length(out, %s, %s)", contents.count, bora_c_bound(c, type));
        if (!element->plain)
            bora_c_try(c, "%s || !%s", contents.buffer, contents.count);
    }
    if (element->plain) {
        bora_c_try(c, "bora_cdr_put_elements(out, %zu, %s, %s)", element->alignment,
                   contents.buffer, contents.size);
    } else if (contents.element->kind == BORA_KIND_BOOL) {
        bora_c_try(c, "bora_cdr_put_bools(out, %s, %s)", contents.buffer, contents.count);
    } else {
        unsigned braces;
        bora_c_put_value(c, contents.element, bora_c_loop(c, type, value, contents.count, &braces));
        bora_c_close(c, braces);
    }
    bora_c_put_close(c, start);
}

void bora_c_put_value(struct bora_c *c, const struct bora_model_type *type, const char *value)
{
    type = bora_resolve(type);
    const char *address = bora_c_address(c, value);
    if (type->layout.plain)
        bora_c_line(c, "bora_cdr_put(out, %zu, %s, %zu);", type->layout.alignment, address,
                    type->layout.size);
    else if (type->kind == BORA_KIND_BOOL)
        bora_c_try(c, "bora_cdr_put_bools(out, %s, 1)", address);
    else if (type->kind == BORA_KIND_WCHAR)
        bora_c_try(c, "bora_cdr_put_wchar(out, %zu, %s)", type->width, value);
    else if (type->kind == BORA_KIND_FLOAT128)
        bora_c_try(c, "bora_cdr_put_long_double(out, %s)", address);
    else if (type->kind == BORA_KIND_ENUM)
        bora_c_try(c, "bora_cdr_put_enum(out, %zu, %s, %s)", type->width, address,
                   bora_c_call(c, BORA_C_VALID, type));
    else if (type->kind == BORA_KIND_STRING)
        bora_c_try(c, "bora_cdr_put_string(out, %s, %s)", value, bora_c_bound(c, type));
    else if (type->kind == BORA_KIND_WSTRING)
        bora_c_try(c, "bora_cdr_put_wstring(out, %s, %s, %zu)", value, bora_c_bound(c, type),
                   type->width);
    else if (bora_is_collection(type))
        put_collection(c, type, value);
    else
        bora_c_try(c, "%s(out, %s)", bora_c_call(c, BORA_C_PUT, type), address);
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

static const char *flagged_id(struct bora_c *c, const struct bora_member *member)
{
    return bora_c_format(c, "%s%" PRIu32,
                         bora_must_understand(member) ? "BORA_CDR_MUST_UNDERSTAND | " : "",
                         member->id);
}

static const char *open_parameter(struct bora_c *c, const struct bora_member *member,
                                  const char *least)
{
    const char *header = bora_c_local(c, "start");
    bora_c_line(c, "bora_cdr_open_header %s = bora_cdr_put_parameter(out, %s, %s);", header,
                flagged_id(c, member), least);
    return header;
}

static void put_member_value(struct bora_c *c, const struct bora_model_type *owner,
                             const struct bora_member *member)
{
    bora_c_put_value(c, member->type, bora_c_value(c, owner, member));
}

/* How many bytes a member of `sample` is sure to take, if it is present. */
static const char *least_size(struct bora_c *c, const struct bora_model_type *owner,
                              const struct bora_member *member)
{
    const struct bora_model_type *type = bora_resolve(member->type);
    if (type->kind != BORA_KIND_SEQUENCE)
        return bora_c_format(c, "%" PRIu64, type->layout.min_wire_size);
    return bora_c_format(c, "(size_t)%s._length * %" PRIu64, bora_c_value(c, owner, member),
                         type->element->layout.min_wire_size);
}

void bora_c_put_framed(struct bora_c *c, const struct bora_model_type *owner,
                       const struct bora_member *member, bora_c_member_writer *write)
{
    if (owner->extensibility != BORA_MUTABLE) {
        write(c, owner, member);
    } else if (c->parameters) {
        const char *header = open_parameter(
            c, member, write == put_member_value ? least_size(c, owner, member) : "0");
        write(c, owner, member);
        bora_c_line(c, "bora_cdr_end_parameter(out, %s);", header);
    } else {
        unsigned code = length_code(member->type);
        bora_c_line(c, "bora_cdr_put_uint(out, 4, BORA_CDR_LENGTH_CODE(%u) | %s);", code,
                    flagged_id(c, member));
        const char *start = bora_c_put_open(c, code == 4);
        write(c, owner, member);
        bora_c_put_close(c, start);
    }
}

static void put_member(struct bora_c *c, const struct bora_model_type *owner,
                       const struct bora_member *member)
{
    const char *field = bora_c_field(c, owner, member);
    bool says_if_present = member->optional && owner->extensibility != BORA_MUTABLE;
    const char *header = NULL;
    if (says_if_present && c->parameters)
        header = open_parameter(
            c, member, bora_c_format(c, "%s ? %s : 0", field, least_size(c, owner, member)));
    else if (says_if_present)
        bora_c_line(c, "bora_cdr_put_uint(out, 1, %s != NULL);", field);
    if (member->optional)
        bora_c_line(c, "if (%s) {", field);
    else if (bora_is_indirect(member))
        bora_c_try(c, "%s", field);
    bora_c_put_framed(c, owner, member, put_member_value);
    bora_c_close(c, member->optional);
    if (header)
        bora_c_line(c, "bora_cdr_end_optional(out, %s, %s != NULL);", header, field);
}

static void put_members(struct bora_c *c, const struct bora_model_type *type)
{
    if (type->member_count == 0)
        bora_c_line(c, "(void)out;\n(void)sample;");
    for (size_t i = 0; i < type->member_count;) {
        struct bora_c_run run = bora_c_run_at(c, type, i, BORA_C_PUT);
        if (run.count > 1)
            bora_c_line(c, "bora_cdr_put(out, %zu, %s, %zu);%s", run.alignment, run.address,
                        run.size, run.remark);
        else
            put_member(c, type, run.first);
        i += run.count;
    }
}

static void put_discriminator(struct bora_c *c, const struct bora_model_type *owner,
                              const struct bora_member *member)
{
    (void)owner;
    bora_c_put_value(c, member->type, "sample->_d");
}

static void put_selection(struct bora_c *c, const struct bora_model_type *type)
{
    struct bora_member discriminator = bora_discriminator_of(type);
    bora_c_put_framed(c, type, &discriminator, put_discriminator);
    bora_c_switch(c, type, "sample->_d", put_member);
}

void bora_c_put_aggregate(struct bora_c *c, const struct bora_model_type *type,
                          void (*members)(struct bora_c *, const struct bora_model_type *))
{
    bool has_headers = type->extensibility == BORA_MUTABLE || bora_c_has_optional(type);
    if (has_headers)
        bora_c_line(c, "if (out->xcdr2) {");
    const char *start = bora_c_put_open(c, type->extensibility != BORA_FINAL);
    members(c, type);
    bora_c_put_close(c, start);
    if (!has_headers)
        return;
    bora_c_line(c, "} else {");
    c->parameters = true;
    members(c, type);
    c->parameters = false;
    if (type->extensibility == BORA_MUTABLE)
        bora_c_line(c, "bora_cdr_put_sentinel(out);");
    bora_c_line(c, "}");
}

void bora_c_put(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_descend(c, type, "out");
    bora_c_put_aggregate(c, type, type->kind == BORA_KIND_UNION ? put_selection : put_members);
    bora_c_ascend(c, type, "out");
}
