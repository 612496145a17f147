/* The function that measures and encodes a sample. */
#include "api/idl/c/generator.h"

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
        return (unsigned)__builtin_ctzl(type->width);
    if (bora_is_collection(type) && bora_is_delimited(type))
        return 5;
    if (type->kind != BORA_KIND_SEQUENCE)
        return 4;
    size_t width = bora_resolve(type->element)->width;
    return width == 1 ? 5 : width == 4 ? 6 : width == 8 ? 7 : 4;
}

const char *bora_c_put_header(struct bora_c *c, const struct bora_model_type *owner,
                              const struct bora_member *member)
{
    if (owner->extensibility != BORA_MUTABLE)
        return NULL;
    unsigned code = length_code(member->type);
    bora_c_line(c, "bora_cdr_put_uint(out, 4, %sBORA_CDR_LENGTH_CODE(%u) | %" PRIu32 ");",
                member->key || member->must_understand ? "BORA_CDR_MUST_UNDERSTAND | " : "", code,
                member->id);
    return bora_c_put_open(c, code == 4);
}

static void put_member(struct bora_c *c, const struct bora_model_type *owner,
                       const struct bora_member *member)
{
    bool is_mutable = owner->extensibility == BORA_MUTABLE;
    const char *field = bora_c_field(c, owner, member);
    if (member->optional && !is_mutable)
        bora_c_line(c, "bora_cdr_put_uint(out, 1, %s != NULL);", field);
    if (member->optional)
        bora_c_line(c, "if (%s) {", field);
    else if (bora_is_indirect(member))
        bora_c_try(c, "%s", field);

    const char *start = bora_c_put_header(c, owner, member);
    bora_c_put_value(c, member->type, bora_c_value(c, owner, member));
    bora_c_put_close(c, start);
    bora_c_close(c, member->optional);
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

void bora_c_put(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_descend(c, type, "out");
    const char *start = bora_c_put_open(c, type->extensibility != BORA_FINAL);
    if (type->kind == BORA_KIND_UNION) {
        bora_c_put_value(c, type->element, "sample->_d");
        bora_c_switch(c, type, "sample->_d", put_member);
    } else {
        put_members(c, type);
    }
    bora_c_put_close(c, start);
    bora_c_ascend(c, type, "out");
}
