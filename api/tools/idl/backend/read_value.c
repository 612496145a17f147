/* Code that validates or decodes one value. */
#include "api/tools/idl/backend/serialiser.h"

#include <inttypes.h>

static void swap_value(struct bora_generator *g, const struct bora_model_type *type,
                       const char *value)
{
    const char *address = bora_gen_address(g, value);
    if (type->layout.number_width == 0)
        bora_gen_line(g, "%s(%s);", bora_gen_call(g, BORA_GEN_SWAP, bora_resolve(type)), address);
    else if (type->layout.number_width > 1)
        bora_gen_line(g, "bora_cdr_swap(%s, %zu, %zu);", address, type->layout.size,
                      type->layout.number_width);
}

void bora_gen_swap_run(struct bora_generator *g, const struct bora_model_type *type,
                       const struct bora_gen_run *run)
{
    for (size_t i = 0; i < run->count; i++)
        swap_value(g, run->first[i].type, bora_gen_field(g, type, &run->first[i]));
}

void bora_gen_swap(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_swap_run(g, type,
                      &(struct bora_gen_run){.first = type->members, .count = type->member_count});
}

void bora_gen_valid(struct bora_generator *g, const struct bora_model_type *type)
{
    size_t in_order = 0;
    while (in_order < type->literal_count && type->literals[in_order].value == (int64_t)in_order)
        in_order++;
    if (in_order == type->literal_count) {
        bora_gen_line(g, "return value < %zu;", in_order);
        return;
    }
    bora_gen_line(g, "switch ((int32_t)value) {");
    for (size_t i = 0; i < type->literal_count; i++)
        bora_gen_line(g, "case %s%s:", g->language->enum_cast,
                      g->language->enumerator(g, type, &type->literals[i]));
    bora_gen_line(g, "return true;\ndefault:\nreturn false;\n}");
}

/* A struct whose numbers differ in width is swapped afterwards, by its own function. */
static void get_plain(struct bora_generator *g, const struct bora_layout *layout,
                      const char *address, const char *size)
{
    bora_gen_try(g, "bora_cdr_get(in, %zu, %s, %s, %zu)", layout->alignment, address, size,
                 layout->number_width);
}

static void read_elements(struct bora_generator *g, const struct bora_model_type *type,
                          const char *value, const char *length)
{
    struct bora_gen_contents contents = bora_gen_contents(g, type, value, length);
    const struct bora_layout *element = &contents.element->layout;
    unsigned braces = 0;
    if (contents.element->kind == BORA_KIND_BOOL) {
        bora_gen_try(g, "bora_cdr_get_bools(in, %s, %s)", contents.buffer, contents.count);
    } else if (!contents.plain) {
        bora_gen_read_value(g, contents.element, bora_gen_loop(g, type, value, length, &braces));
    } else if (!value) {
        bora_gen_try(g, "bora_cdr_skip_elements(in, %zu, %s)", element->alignment, contents.size);
    } else {
        get_plain(g, element, contents.buffer, contents.size);
        if (element->number_width == 0) {
            bora_gen_line(g, "if (in->swap) {");
            swap_value(g, contents.element, bora_gen_loop(g, type, value, length, &braces));
            braces++;
        }
    }
    bora_gen_close(g, braces);
}

static void read_collection(struct bora_generator *g, const struct bora_model_type *type,
                            const char *value)
{
    const char *scope = bora_is_delimited(type) ? bora_gen_local(g, "scope") : NULL;
    if (scope) {
        bora_gen_line(g, "bora_cdr_scope %s;", scope);
        bora_gen_try(g, "bora_cdr_open(in, &%s)", scope);
    }
    const char *length = NULL;
    if (type->kind == BORA_KIND_SEQUENCE && value) {
        length = g->language->open_sequence(g, type, &value);
    } else if (type->kind == BORA_KIND_SEQUENCE) {
        length = bora_gen_local(g, "length");
        bora_gen_line(g, "uint32_t %s = 0;", length);
        bora_gen_try(g, "bora_cdr_get_length(in, %s, &%s)", bora_gen_bound(g, type), length);
    }
    read_elements(g, type, value, length);
    if (scope)
        bora_gen_line(g, "bora_cdr_close(in, &%s);", scope);
}

static void read_string(struct bora_generator *g, const struct bora_model_type *type,
                        const char *value)
{
    bool wide = type->kind == BORA_KIND_WSTRING;
    const char *kind = wide ? "wstring" : "string";
    const char *width = wide ? bora_gen_format(g, ", %zu", type->width) : "";
    if (!value)
        bora_gen_try(g, "bora_cdr_skip_%s(in, %s%s)", kind, bora_gen_bound(g, type), width);
    else if (type->bound)
        bora_gen_try(g, "bora_cdr_get_bounded_%s(in, %s, %s%s)", kind, value,
                     bora_gen_bound(g, type), width);
    else
        bora_gen_try(g, "bora_cdr_get_%s(in, &%s%s)", kind, value, width);
}

void bora_gen_read_value(struct bora_generator *g, const struct bora_model_type *type,
                         const char *value)
{
    type = bora_resolve(type);
    const struct bora_layout *layout = &type->layout;
    const char *address = bora_gen_address(g, value);
    if (bora_is_aggregate(type))
        bora_gen_try(g, "%s(in, %s)", bora_gen_call(g, value ? BORA_GEN_GET : BORA_GEN_SCAN, type),
                     address);
    else if (layout->plain && value)
        get_plain(g, layout, address, bora_gen_format(g, "%zu", layout->size));
    else if (layout->plain)
        bora_gen_try(g, "bora_cdr_skip(in, %zu, %zu)", layout->alignment, layout->size);
    else if (type->kind == BORA_KIND_BOOL)
        bora_gen_try(g, "bora_cdr_get_bools(in, %s, 1)", address);
    else if (type->kind == BORA_KIND_WCHAR)
        bora_gen_try(g, "bora_cdr_get_wchar(in, %zu, %s)", type->width, address);
    else if (type->kind == BORA_KIND_FLOAT128)
        bora_gen_try(g, "bora_cdr_get_long_double(in, %s)", address);
    else if (type->kind == BORA_KIND_ENUM)
        bora_gen_try(g, "bora_cdr_get_enum(in, %zu, %s, %s)", type->width, address,
                     bora_gen_call(g, BORA_GEN_VALID, type));
    else if (bora_is_string(type))
        read_string(g, type, value);
    else
        read_collection(g, type, value);
}
