/* The table of <bora/description.h>, for a file's topic types and all that they contain. */
#include "api/tools/idl/backend/tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TABLE "bora_descriptions"

struct table {
    struct bora_code *code;
    struct bora_table first_rows; /* the number of each type's first row */
    size_t rows;                  /* so far */
    bool writing;                 /* the first pass only numbers the rows */
};

struct row {
    const char *kind;
    unsigned flags;
    const struct bora_model_type *link;
    int64_t number;
    const char *text; /* as C */
};

static size_t *first_row(struct table *table, const struct bora_model_type *type)
{
    void **slot = bora_table_slot_at(table->code->model, &table->first_rows, type);
    return *slot ? *slot : (*slot = bora_model_allocate(table->code->model, sizeof(size_t)));
}

static const char *flag_names(struct bora_model *model, unsigned flags)
{
    static const char *const names[] = {"APPENDABLE", "MUTABLE",         "NESTED",  "XCDR2_ONLY",
                                        "WCHAR32",    "VARIANT",         "KEY",     "OPTIONAL",
                                        "EXTERNAL",   "MUST_UNDERSTAND", "DEFAULT", "MAP_ENTRY"};
    const char *text = flags ? "" : "0";
    for (; flags; flags &= flags - 1)
        text = bora_model_format(model, "%s%sBORA_IS_%s", text, *text ? " | " : "",
                                 names[__builtin_ctz(flags)]);
    return text;
}

static void add_row(struct table *table, struct row row)
{
    struct bora_model *model = table->code->model;
    size_t here = table->rows++;
    if (!table->writing)
        return;
    long link = row.link ? (long)*first_row(table, row.link) - (long)here : 0;
    bora_code_line(
        table->code, "{BORA_%s, %s, %ld, %s, %s},", row.kind, flag_names(model, row.flags), link,
        row.number == INT64_MIN ? "INT64_MIN" : bora_model_format(model, "%" PRId64, row.number),
        row.text ? row.text : "NULL");
}

static const char *quoted(struct table *table, const char *text)
{
    return text && table->writing ? bora_code_string(table->code->model, text) : NULL;
}

static void add_value(struct table *table, const char *kind, const struct bora_model_type *type,
                      struct bora_value value)
{
    type = bora_resolve(type);
    if (bora_is_collection(type))
        type = bora_resolve(type->element);
    struct row row = {kind, .number = (int64_t)value.integer};
    if (bora_is_string(type))
        row.text = bora_code_literal(table->code->model, type, value);
    else if (bora_is_real(type))
        memcpy(&row.number, &value.real, sizeof row.number);
    add_row(table, row);
}

static void add_member(struct table *table, const struct bora_model_type *owner,
                       const struct bora_member *member)
{
    unsigned flags = member->key * BORA_IS_KEY | member->optional * BORA_IS_OPTIONAL |
                     member->external * BORA_IS_EXTERNAL |
                     member->must_understand * BORA_IS_MUST_UNDERSTAND |
                     member->is_default * BORA_IS_DEFAULT;
    add_row(table, (struct row){"ROW_MEMBER", flags, member->type, member->id,
                                quoted(table, member->name)});
    if (member->hashed_name)
        add_row(table, (struct row){"ROW_HASHED_NAME", .text = quoted(table, member->hashed_name)});
    for (size_t i = 0; i < member->label_count; i++)
        add_value(table, "ROW_LABEL", owner->element, member->labels[i]);
    for (size_t i = 0; i < member->default_count; i++)
        add_value(table, "ROW_DEFAULT", member->type, member->defaults[i]);
}

static void add_type(struct table *table, const struct bora_model_type *type)
{
    static const char *const kinds[] = {
        "KIND_BOOL",    "KIND_OCTET",  "KIND_CHAR",    "KIND_WCHAR",    "KIND_INT8",
        "KIND_UINT8",   "KIND_INT16",  "KIND_UINT16",  "KIND_INT32",    "KIND_UINT32",
        "KIND_INT64",   "KIND_UINT64", "KIND_FLOAT32", "KIND_FLOAT64",  "KIND_STRING",
        "KIND_WSTRING", "KIND_ENUM",   "KIND_BITMASK", "KIND_ALIAS",    "KIND_SEQUENCE",
        "KIND_ARRAY",   "KIND_STRUCT", "KIND_UNION",   "KIND_FLOAT128", "KIND_BITSET",
    };
    bool is_wide = type->kind == BORA_KIND_WCHAR || type->kind == BORA_KIND_WSTRING;
    unsigned flags =
        (type->extensibility == BORA_APPENDABLE) * BORA_IS_APPENDABLE |
        (type->extensibility == BORA_MUTABLE) * BORA_IS_MUTABLE | type->nested * BORA_IS_NESTED |
        (type->traits & BORA_NEEDS_XCDR2 ? BORA_IS_XCDR2_ONLY : 0) |
        (is_wide && type->width == 4) * BORA_IS_WCHAR32 | (type->variant != 0) * BORA_IS_VARIANT |
        type->is_map_entry * BORA_IS_MAP_ENTRY;
    add_row(table, (struct row){kinds[type->kind], flags, type->base ? type->base : type->element,
                                type->bound, quoted(table, type->name)});
    if (type->wire_name != type->name)
        add_row(table, (struct row){"ROW_WIRE_NAME", .text = quoted(table, type->wire_name)});
    for (size_t i = 0; i < type->dimension_count; i++)
        add_row(table, (struct row){"ROW_DIMENSION", .number = type->dimensions[i]});
    for (size_t i = 0; i < type->literal_count; i++) {
        const struct bora_literal *literal = &type->literals[i];
        bool is_default = type->kind == BORA_KIND_ENUM && literal->value == type->default_literal;
        add_row(table, (struct row){"ROW_LITERAL", is_default * BORA_IS_DEFAULT, NULL,
                                    literal->value, quoted(table, literal->scoped_name)});
    }
    for (size_t i = 0; i < type->bitfield_count; i++) {
        const struct bora_bitfield *field = &type->bitfields[i];
        add_row(table,
                (struct row){"ROW_BITFIELD",
                             .number = field->position | field->bits << 8 | field->holder << 16,
                             .text = quoted(table, field->name)});
    }
    for (size_t i = 0; i < type->member_count; i++)
        add_member(table, type, &type->members[i]);
}

/* A key list's copy of a struct sorts just after the original. */
static int by_definition(const void *a, const void *b)
{
    const struct bora_model_type *first = *(const struct bora_model_type *const *)a;
    const struct bora_model_type *second = *(const struct bora_model_type *const *)b;
    if (first->order != second->order)
        return first->order < second->order ? -1 : 1;
    return (first->variant > second->variant) - (first->variant < second->variant);
}

struct bora_table bora_write_descriptions(struct bora_code *code,
                                          const struct bora_model_type *const *types, size_t count)
{
    struct table table = {.code = code};
    struct bora_table addresses = {0};
    struct bora_type_set set = {0};
    for (size_t i = 0; i < count; i++)
        bora_type_set_add(code->model, &set, types[i]);
    if (set.count > 1)
        qsort(set.types, set.count, sizeof(void *), by_definition);
    for (size_t i = 0; i < set.count; i++) {
        *first_row(&table, set.types[i]) = table.rows;
        add_type(&table, set.types[i]);
    }
    for (size_t i = 0; i < count; i++)
        *bora_table_slot_at(code->model, &addresses, types[i]) =
            bora_model_format(code->model, "&" TABLE "[%zu]", *first_row(&table, types[i]));

    table.writing = true;
    table.rows = 0;
    bora_code_line(code, "static const bora_description " TABLE "[] = {");
    for (size_t i = 0; i < set.count; i++)
        add_type(&table, set.types[i]);
    add_row(&table, (struct row){.kind = "ROW_END"});
    bora_code_line(code, "};\n");
    return addresses;
}
