/* The functions that feed a key hash, from a sample and from a payload. */
#include "api/tools/idl/backend/serialiser.h"

/* What XCDR2 puts before the elements of an array or sequence. */
static void key_prefix(struct bora_generator *g, const struct bora_model_type *type,
                       const struct bora_gen_contents *contents)
{
    bool is_sequence = type->kind == BORA_KIND_SEQUENCE;
    if (bora_is_delimited(type))
        bora_gen_line(g, "bora_cdr_key_uint(key, 4, %s%s * %zuu);", is_sequence ? "4 + " : "",
                      contents->count, contents->element->width);
    if (is_sequence)
        bora_gen_line(g, "bora_cdr_key_uint(key, 4, %s);", contents->count);
}

static void key_value(struct bora_generator *g, const struct bora_model_type *type,
                      const char *value)
{
    type = bora_resolve(type);
    if (type->kind == BORA_KIND_STRUCT) {
        bora_gen_line(g, "%s(key, &%s);", bora_gen_call(g, BORA_GEN_KEY, type), value);
    } else if (type->kind == BORA_KIND_STRING) {
        bora_gen_line(g, "bora_cdr_key_string(key, %s);", value);
    } else if (type->kind == BORA_KIND_WSTRING) {
        bora_gen_line(g, "bora_cdr_key_wstring(key, %s, %zu);", value, type->width);
    } else if (bora_is_collection(type)) {
        struct bora_gen_contents contents =
            bora_gen_contents(g, type, value, g->language->length(g, value));
        key_prefix(g, type, &contents);
        unsigned braces = 0;
        if (contents.element->layout.plain)
            bora_gen_line(g, "bora_cdr_key_numbers(key, %zu, %s, %s, false);",
                          contents.element->width, contents.buffer, contents.count);
        else
            key_value(g, contents.element, bora_gen_loop(g, type, value, contents.count, &braces));
        bora_gen_close(g, braces);
    } else if (type->layout.plain) {
        bora_gen_line(g, "bora_cdr_key_numbers(key, %zu, &%s, 1, false);", type->width, value);
    } else {
        bora_gen_line(g, "bora_cdr_key_uint(key, %zu, (uint32_t)%s);", type->width, value);
    }
}

void bora_gen_key(struct bora_generator *g, const struct bora_model_type *type)
{
    for (size_t i = 0; i < type->key_count; i++) {
        const struct bora_member *member = &type->members[type->key_order[i]];
        key_value(g, member->type, bora_gen_field(g, type, member));
    }
}

static void hash_scalars(struct bora_generator *g, const struct bora_model_type *type,
                         const char *count)
{
    if (type->kind == BORA_KIND_ENUM || type->kind == BORA_KIND_BOOL)
        bora_gen_try(g, "bora_cdr_hash_enums(key, in, %zu, %s, %s)", type->width, count,
                     type->kind == BORA_KIND_ENUM ? bora_gen_call(g, BORA_GEN_VALID, type)
                                                  : "bora_cdr_is_bool");
    else
        bora_gen_try(g, "bora_cdr_hash_numbers(key, in, %zu, %s)", type->width, count);
}

static void hash_collection(struct bora_generator *g, const struct bora_model_type *type)
{
    const char *length = bora_gen_local(g, "length");
    const char *scope = bora_is_delimited(type) ? bora_gen_local(g, "scope") : NULL;
    if (scope)
        bora_gen_line(g, "bora_cdr_scope %s;\nBORA_TRY(bora_cdr_open(in, &%s));", scope, scope);
    if (type->kind == BORA_KIND_SEQUENCE) {
        bora_gen_line(g, "uint32_t %s = 0;", length);
        bora_gen_try(g, "bora_cdr_get_length(in, %s, &%s)", bora_gen_bound(g, type), length);
    }
    struct bora_gen_contents contents = bora_gen_contents(g, type, NULL, length);
    key_prefix(g, type, &contents);
    hash_scalars(g, contents.element, contents.count);
    if (scope)
        bora_gen_line(g, "bora_cdr_close(in, &%s);", scope);
}

void bora_gen_find_keys(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_line(g, "uint32_t at[%zu] = {0};", bora_gen_position_count(type));
    bora_gen_try(g, "in->flat || %s(in, at)", bora_gen_call(g, BORA_GEN_SCAN, type));
}

void bora_gen_seek(struct bora_generator *g, const struct bora_model_type *owner,
                   const struct bora_member *member)
{
    bora_gen_line(g, "BORA_TRY(bora_cdr_seek(in, at, %zu)); /* %s */",
                  bora_gen_position(owner, member), member->name);
}

void bora_gen_hash(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_find_keys(g, type);
    for (size_t i = 0; i < type->key_count; i++) {
        const struct bora_member *member = &type->members[type->key_order[i]];
        const struct bora_model_type *part = bora_resolve(member->type);
        bora_gen_seek(g, type, member);
        if (part->kind == BORA_KIND_STRUCT)
            bora_gen_try(g, "%s(key, in)", bora_gen_call(g, BORA_GEN_HASH, part));
        else if (part->kind == BORA_KIND_STRING)
            bora_gen_try(g, "bora_cdr_hash_string(key, in, %s)", bora_gen_bound(g, part));
        else if (part->kind == BORA_KIND_WSTRING)
            bora_gen_try(g, "bora_cdr_hash_wstring(key, in, %s, %zu)", bora_gen_bound(g, part),
                         part->width);
        else if (bora_is_collection(part))
            hash_collection(g, part);
        else
            hash_scalars(g, part, "1");
    }
    bora_gen_line(g, "return true;");
}
