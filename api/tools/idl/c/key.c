/* The functions that feed a key hash, from a sample and from a payload. */
#include "api/tools/idl/c/serialiser.h"

/* What XCDR2 puts before the elements of an array or sequence. */
static void key_prefix(struct bora_c *c, const struct bora_model_type *type,
                       const struct bora_c_contents *contents)
{
    bool is_sequence = type->kind == BORA_KIND_SEQUENCE;
    if (bora_is_delimited(type))
        bora_c_line(c, "bora_cdr_key_uint(key, 4, %s%s * %zuu);", is_sequence ? "4 + " : "",
                    contents->count, contents->element->width);
    if (is_sequence)
        bora_c_line(c, "bora_cdr_key_uint(key, 4, %s);", contents->count);
}

static void key_value(struct bora_c *c, const struct bora_model_type *type, const char *value)
{
    type = bora_resolve(type);
    if (type->kind == BORA_KIND_STRUCT) {
        bora_c_line(c, "%s(key, &%s);", bora_c_call(c, BORA_C_KEY, type), value);
    } else if (type->kind == BORA_KIND_STRING) {
        bora_c_line(c, "bora_cdr_key_string(key, %s);", value);
    } else if (type->kind == BORA_KIND_WSTRING) {
        bora_c_line(c, "bora_cdr_key_wstring(key, %s, %zu);", value, type->width);
    } else if (bora_is_collection(type)) {
        struct bora_c_contents contents =
            bora_c_contents(c, type, value, bora_c_format(c, "%s._length", value));
        key_prefix(c, type, &contents);
        unsigned braces = 0;
        if (contents.element->layout.plain)
            bora_c_line(c, "bora_cdr_key_numbers(key, %zu, %s, %s, false);",
                        contents.element->width, contents.buffer, contents.count);
        else
            key_value(c, contents.element, bora_c_loop(c, type, value, contents.count, &braces));
        bora_c_close(c, braces);
    } else if (type->layout.plain) {
        bora_c_line(c, "bora_cdr_key_numbers(key, %zu, &%s, 1, false);", type->width, value);
    } else {
        bora_c_line(c, "bora_cdr_key_uint(key, %zu, (uint32_t)%s);", type->width, value);
    }
}

void bora_c_key(struct bora_c *c, const struct bora_model_type *type)
{
    for (size_t i = 0; i < type->key_count; i++) {
        const struct bora_member *member = &type->members[type->key_order[i]];
        key_value(c, member->type, bora_c_field(c, type, member));
    }
}

static void hash_scalars(struct bora_c *c, const struct bora_model_type *type, const char *count)
{
    if (type->kind == BORA_KIND_ENUM || type->kind == BORA_KIND_BOOL)
        bora_c_try(c, "bora_cdr_hash_enums(key, in, %zu, %s, %s)", type->width, count,
                   type->kind == BORA_KIND_ENUM ? bora_c_call(c, BORA_C_VALID, type)
                                                : "bora_cdr_is_bool");
    else
        bora_c_try(c, "bora_cdr_hash_numbers(key, in, %zu, %s)", type->width, count);
}

static void hash_collection(struct bora_c *c, const struct bora_model_type *type)
{
    const char *length = bora_c_local(c, "length");
    const char *scope = bora_is_delimited(type) ? bora_c_local(c, "scope") : NULL;
    if (scope)
        bora_c_line(c, "bora_cdr_scope %s;\nBORA_TRY(bora_cdr_open(in, &%s));", scope, scope);
    if (type->kind == BORA_KIND_SEQUENCE) {
        bora_c_line(c, "uint32_t %s = 0;", length);
        bora_c_try(c, "bora_cdr_get_length(in, %s, &%s)", bora_c_bound(c, type), length);
    }
    struct bora_c_contents contents = bora_c_contents(c, type, NULL, length);
    key_prefix(c, type, &contents);
    hash_scalars(c, contents.element, contents.count);
    if (scope)
        bora_c_line(c, "bora_cdr_close(in, &%s);", scope);
}

void bora_c_find_keys(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_line(c, "uint32_t at[%zu] = {0};", bora_c_position_count(type));
    bora_c_try(c, "in->flat || %s(in, at)", bora_c_call(c, BORA_C_SCAN, type));
}

void bora_c_seek(struct bora_c *c, const struct bora_model_type *owner,
                 const struct bora_member *member)
{
    bora_c_line(c, "BORA_TRY(bora_cdr_seek(in, at, %zu)); /* %s */", bora_c_position(owner, member),
                member->name);
}

void bora_c_hash(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_find_keys(c, type);
    for (size_t i = 0; i < type->key_count; i++) {
        const struct bora_member *member = &type->members[type->key_order[i]];
        const struct bora_model_type *part = bora_resolve(member->type);
        bora_c_seek(c, type, member);
        if (part->kind == BORA_KIND_STRUCT)
            bora_c_try(c, "%s(key, in)", bora_c_call(c, BORA_C_HASH, part));
        else if (part->kind == BORA_KIND_STRING)
            bora_c_try(c, "bora_cdr_hash_string(key, in, %s)", bora_c_bound(c, part));
        else if (part->kind == BORA_KIND_WSTRING)
            bora_c_try(c, "bora_cdr_hash_wstring(key, in, %s, %zu)", bora_c_bound(c, part),
                       part->width);
        else if (bora_is_collection(part))
            hash_collection(c, part);
        else
            hash_scalars(c, part, "1");
    }
    bora_c_line(c, "return true;");
}
