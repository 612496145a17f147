/* The pragmas with which OpenSplice, Cyclone DDS and OpenDDS name topic types and their keys. One
 * may come before its struct, and then waits for it. */
#include "api/tools/idl/parse/idl.h"

#include <inttypes.h>
#include <string.h>

#include "api/tools/idl/parse/expression.h"

struct bora_key_pragma {
    struct bora_cursor cursor; /* at the name of its type */
    bool done;
    struct bora_key_pragma *next, *next_of_name;
};

/* An array that is a key because its elements are named one by one. */
struct bora_key_array {
    struct bora_model_type *type;
    const char *path;
    uint64_t missing; /* elements */
    struct bora_table named;
    struct bora_key_array *next;
};

static const struct bora_model_type *type_at(const struct bora_model_type *type, const char *path)
{
    size_t length = strcspn(path, ".");
    type = bora_resolve(bora_find_member(type, path, length)->type);
    return path[length] ? type_at(type, path + length + 1) : type;
}

static struct bora_key_array *key_array(struct bora_model *model, struct bora_key_pragmas *pragmas,
                                        struct bora_model_type *type, const char *path)
{
    struct bora_key_array **slot = (struct bora_key_array **)bora_table_slot(
        model, &pragmas->arrays_by_path, bora_model_format(model, "%s %s", type->name, path));
    if (!*slot) {
        *slot = bora_model_allocate(model, sizeof **slot);
        **slot = (struct bora_key_array){.type = type, .path = path, .next = pragmas->arrays};
        bora_flatten(type_at(type, path), &(*slot)->missing);
        pragmas->arrays = *slot;
    }
    return *slot;
}

/* Reads the indices after `path`, which is already a key. */
static void parse_element(struct bora_cursor *cursor, struct bora_key_pragmas *pragmas,
                          struct bora_model_type *type, const char *path)
{
    struct bora_model *model = cursor->model;
    struct bora_key_array *array = key_array(model, pragmas, type, path);
    uint64_t index = 0;
    const struct bora_model_type *part = type_at(type, path);
    if (part->kind != BORA_KIND_ARRAY)
        bora_model_fail(model, cursor->at->where, "'%s' is not an array", path);
    for (; part->kind == BORA_KIND_ARRAY; part = bora_resolve(part->element)) {
        for (size_t i = 0; i < part->dimension_count; i++) {
            bora_expect(cursor, "[");
            index = index * part->dimensions[i] +
                    (uint64_t)bora_parse_integer(cursor, 0, part->dimensions[i] - 1, false);
            bora_expect(cursor, "]");
        }
    }
    void **named =
        bora_table_slot(model, &array->named, bora_model_format(model, "%" PRIu64, index));
    array->missing -= !*named;
    *named = array;
    /* A member of an element. No array of structs can be a key, so the type is left out anyway. */
    if (bora_token_is(cursor->at, ".")) {
        while (!bora_token_is(cursor->at, ";"))
            cursor->at++;
    }
}

static void parse_key(struct bora_cursor *cursor, struct bora_key_pragmas *pragmas,
                      struct bora_model_type *type)
{
    struct bora_model *model = cursor->model;
    struct bora_location where = cursor->at->where;
    const char *path = bora_expect_name(cursor);
    for (size_t depth = 1; bora_accept(cursor, "."); depth++) {
        bora_model_check_depth(model, where, depth, "keys");
        path = bora_model_format(model, "%s.%s", path, bora_expect_name(cursor));
    }
    bora_model_add_key(model, type, path, where);
    if (bora_token_is(cursor->at, "["))
        parse_element(cursor, pragmas, type, path);
}

/* Does nothing if its type is not defined yet. */
static void try_pragma(struct bora_key_pragmas *pragmas, struct bora_key_pragma *pragma)
{
    struct bora_cursor cursor = pragma->cursor;
    struct bora_location where = cursor.at->where;
    const char *name;
    const struct bora_symbol *symbol = bora_find_symbol(&cursor, &name);
    if (!symbol || symbol->kind != BORA_SYMBOL_TYPE || !symbol->type->defined)
        return;
    pragma->done = true;
    struct bora_model_type *type = bora_resolve(symbol->type);
    bool has_keys = !bora_token_is(cursor.at, ";");
    if (type->omitted || (!has_keys && type->where.file != where.file))
        return;
    if (has_keys && type->kind != BORA_KIND_STRUCT)
        bora_model_fail(cursor.model, where, "'%s' is not a struct", name);
    if (type->where.file != where.file)
        bora_model_fail(cursor.model, where, "a key list must be in the same file as its struct");
    const struct bora_model_type *derived = bora_table_get(&pragmas->derived, type->name);
    if (has_keys && derived)
        bora_idl_warn(cursor.model, where,
                      "'%s' does not inherit these keys; put the pragma before it", derived->name);
    type->nested = false;
    while (!bora_token_is(cursor.at, ";")) {
        parse_key(&cursor, pragmas, type);
        bora_accept(&cursor, ",");
    }
}

bool bora_parse_key_pragma(struct bora_idl_parser *parser)
{
    struct bora_cursor *cursor = &parser->cursor;
    struct bora_key_pragmas *pragmas = parser->pragmas;
    if (cursor->at->kind != BORA_TOKEN_KEYLIST)
        return false;
    cursor->at++;
    struct bora_key_pragma *pragma = bora_model_allocate(cursor->model, sizeof *pragma);
    pragma->cursor = *cursor;
    const char *name;
    bora_find_symbol(cursor, &name);
    while (!bora_accept(cursor, ";"))
        cursor->at++;

    try_pragma(pragmas, pragma);
    if (!pragma->done) {
        void **of_name =
            bora_table_slot(cursor->model, &pragmas->waiting_by_name, bora_unscoped(name));
        pragma->next_of_name = *of_name;
        pragma->next = pragmas->waiting;
        *of_name = pragmas->waiting = pragma;
    }
    return true;
}

void bora_apply_key_pragmas(struct bora_idl_parser *parser, const struct bora_model_type *type)
{
    if (type->base)
        *bora_table_slot(parser->cursor.model, &parser->pragmas->derived, type->base->name) =
            (void *)type;
    struct bora_key_pragma **link = (struct bora_key_pragma **)bora_table_slot(
        parser->cursor.model, &parser->pragmas->waiting_by_name, bora_unscoped(type->name));
    while (*link) {
        try_pragma(parser->pragmas, *link);
        if ((*link)->done)
            *link = (*link)->next_of_name;
        else
            link = &(*link)->next_of_name;
    }
}

void bora_finish_key_pragmas(struct bora_idl_parser *parser)
{
    struct bora_model *model = parser->cursor.model;
    for (struct bora_key_pragma *pragma = parser->pragmas->waiting; pragma; pragma = pragma->next) {
        if (!pragma->done)
            try_pragma(parser->pragmas, pragma);
        if (pragma->done)
            continue;
        struct bora_location where = pragma->cursor.at->where;
        const char *name;
        bora_expect_symbol(&pragma->cursor, &name);
        bora_model_fail(model, where, "'%s' is not a struct that has been defined", name);
    }
    for (const struct bora_key_array *array = parser->pragmas->arrays; array; array = array->next) {
        if (array->missing)
            array->type->omitted = bora_model_format(
                model, "only some elements of '%s' are keys, and a key is a whole member",
                array->path);
    }
}
