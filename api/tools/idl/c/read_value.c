/* Code that validates or decodes one value. */
#include "api/tools/idl/c/serialiser.h"

#include <inttypes.h>

static void swap_value(struct bora_c *c, const struct bora_model_type *type, const char *value)
{
    const char *address = bora_c_address(c, value);
    if (type->layout.number_width == 0)
        bora_c_line(c, "%s(%s);", bora_c_call(c, BORA_C_SWAP, bora_resolve(type)), address);
    else if (type->layout.number_width > 1)
        bora_c_line(c, "bora_cdr_swap(%s, %zu, %zu);", address, type->layout.size,
                    type->layout.number_width);
}

void bora_c_swap_run(struct bora_c *c, const struct bora_model_type *type,
                     const struct bora_c_run *run)
{
    for (size_t i = 0; i < run->count; i++)
        swap_value(c, run->first[i].type, bora_c_field(c, type, &run->first[i]));
}

void bora_c_swap(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_swap_run(c, type,
                    &(struct bora_c_run){.first = type->members, .count = type->member_count});
}

void bora_c_valid(struct bora_c *c, const struct bora_model_type *type)
{
    size_t in_order = 0;
    while (in_order < type->literal_count && type->literals[in_order].value == (int64_t)in_order)
        in_order++;
    if (in_order == type->literal_count) {
        bora_c_line(c, "return value < %zu;", in_order);
        return;
    }
    bora_c_line(c, "switch ((int32_t)value) {");
    for (size_t i = 0; i < type->literal_count; i++)
        bora_c_line(c, "case %s:", bora_c_name(c, type->literals[i].scoped_name));
    bora_c_line(c, "return true;\ndefault:\nreturn false;\n}");
}

/* A struct whose numbers differ in width is swapped afterwards, by its own function. */
static void get_plain(struct bora_c *c, const struct bora_layout *layout, const char *address,
                      const char *size)
{
    bora_c_try(c, "bora_cdr_get(in, %zu, %s, %s, %zu)", layout->alignment, address, size,
               layout->number_width);
}

static void read_elements(struct bora_c *c, const struct bora_model_type *type, const char *value,
                          const char *length)
{
    struct bora_c_contents contents = bora_c_contents(c, type, value, length);
    const struct bora_layout *element = &contents.element->layout;
    unsigned braces = 0;
    if (contents.element->kind == BORA_KIND_BOOL) {
        bora_c_try(c, "bora_cdr_get_bools(in, %s, %s)", contents.buffer, contents.count);
    } else if (!element->plain) {
        bora_c_read_value(c, contents.element, bora_c_loop(c, type, value, length, &braces));
    } else if (!value) {
        bora_c_try(c, "bora_cdr_skip_elements(in, %zu, %s)", element->alignment, contents.size);
    } else {
        get_plain(c, element, contents.buffer, contents.size);
        if (element->number_width == 0) {
            bora_c_line(c, "if (in->swap) {");
            swap_value(c, contents.element, bora_c_loop(c, type, value, length, &braces));
            braces++;
        }
    }
    bora_c_close(c, braces);
}

static void read_collection(struct bora_c *c, const struct bora_model_type *type, const char *value)
{
    const char *scope = bora_is_delimited(type) ? bora_c_local(c, "scope") : NULL;
    if (scope) {
        bora_c_line(c, "bora_cdr_scope %s;", scope);
        bora_c_try(c, "bora_cdr_open(in, &%s)", scope);
    }
    const char *length = NULL;
    if (type->kind == BORA_KIND_SEQUENCE && value) {
        length = bora_c_format(c, "%s._length", value);
        bora_c_try(c, "bora_cdr_get_sequence(in, %s, %s, %" PRIu64 ", sizeof *%s._buffer)",
                   bora_c_address(c, value), bora_c_bound(c, type),
                   type->element->layout.min_wire_size, value);
    } else if (type->kind == BORA_KIND_SEQUENCE) {
        length = bora_c_local(c, "length");
        bora_c_line(c, "uint32_t %s = 0;", length);
        bora_c_try(c, "bora_cdr_get_length(in, %s, &%s)", bora_c_bound(c, type), length);
    }
    read_elements(c, type, value, length);
    if (scope)
        bora_c_line(c, "bora_cdr_close(in, &%s);", scope);
}

static void read_string(struct bora_c *c, const struct bora_model_type *type, const char *value)
{
    bool wide = type->kind == BORA_KIND_WSTRING;
    const char *kind = wide ? "wstring" : "string";
    const char *width = wide ? bora_c_format(c, ", %zu", type->width) : "";
    if (!value)
        bora_c_try(c, "bora_cdr_skip_%s(in, %s%s)", kind, bora_c_bound(c, type), width);
    else if (type->bound)
        bora_c_try(c, "bora_cdr_get_bounded_%s(in, %s, %s%s)", kind, value, bora_c_bound(c, type),
                   width);
    else
        bora_c_try(c, "bora_cdr_get_%s(in, &%s%s)", kind, value, width);
}

void bora_c_read_value(struct bora_c *c, const struct bora_model_type *type, const char *value)
{
    type = bora_resolve(type);
    const struct bora_layout *layout = &type->layout;
    const char *address = bora_c_address(c, value);
    if (bora_is_aggregate(type))
        bora_c_try(c, "%s(in, %s)", bora_c_call(c, value ? BORA_C_GET : BORA_C_SCAN, type),
                   address);
    else if (layout->plain && value)
        get_plain(c, layout, address, bora_c_format(c, "%zu", layout->size));
    else if (layout->plain)
        bora_c_try(c, "bora_cdr_skip(in, %zu, %zu)", layout->alignment, layout->size);
    else if (type->kind == BORA_KIND_BOOL)
        bora_c_try(c, "bora_cdr_get_bools(in, %s, 1)", address);
    else if (type->kind == BORA_KIND_WCHAR)
        bora_c_try(c, "bora_cdr_get_wchar(in, %zu, %s)", type->width, address);
    else if (type->kind == BORA_KIND_FLOAT128)
        bora_c_try(c, "bora_cdr_get_long_double(in, %s)", address);
    else if (type->kind == BORA_KIND_ENUM)
        bora_c_try(c, "bora_cdr_get_enum(in, %zu, %s, %s)", type->width, address,
                   bora_c_call(c, BORA_C_VALID, type));
    else if (bora_is_string(type))
        read_string(c, type, value);
    else
        read_collection(c, type, value);
}
